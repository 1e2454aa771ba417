"""Things drawn on the table over the pieces: annotations, templates and pinned measurements."""

from typing import Literal

from rules.board.stored import Length, Spots, Stored

Ink = Literal["yellow", "green", "red", "white", "attacker", "defender"]


class Mark(Stored, frozen=True):
    """
    arrow, line: along `points`.  circle: `radius` round one point.  text: at one point.
    region: a filled outline.  ruler: between two ends; an end whose entry in `pieces` is not empty
    follows that model.  range: `radius` round `pieces`.  sight: from one of `pieces` to the other.
    """

    kind: Literal["arrow", "line", "circle", "text", "region", "ruler", "range", "sight"]
    points: Spots = ()
    ink: Ink = "yellow"
    text: str = ""
    radius: Length = 0.0
    pieces: tuple[str, ...] = ()
