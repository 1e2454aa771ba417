"""One step of a game: what was done, what the dice said, and what it changed."""

from typing import Any

from rules.core.pieces import Mark
from rules.core.stored import Coordinate, Side, Stored
from rules.core.terrain import Terrain

ROOT = 0
Path = tuple[tuple[Coordinate, Coordinate, Coordinate], ...]


class Roll(Stored, frozen=True):
    name: str
    """Such as "hit", "wound", "save", "damage" or "charge"."""
    faces: tuple[int, ...]
    side: Side | None = None
    need: int | None = None
    why: str = ""
    passed: int | None = None
    """How many of the dice, or of a summed roll's one result, succeeded."""
    chance: float | None = None
    """The chance that each had of succeeding, for telling luck from choices."""
    sides: int = 6
    weapon: str = ""
    target: str = ""
    """The id of the unit that the roll may harm."""


class Action(Stored, frozen=True):
    """What was done, in terms that any ruleset's replay can show."""

    kind: str
    """"place", "move", "shoot", "charge", "fight", "phase" and "edit" are known to the replay."""
    text: str
    side: Side | None = None
    unit: str = ""
    targets: tuple[str, ...] = ()
    paths: dict[str, Path] = {}
    """The x, y and elevation that each model passed through, where it did not go straight."""
    rolls: tuple[Roll, ...] = ()
    marks: tuple[Mark, ...] = ()
    """What the action itself puts on the table, such as a template."""
    override: bool = False
    why: str = ""
    """The computer player's reason."""
    detail: Any = None
    """The ruleset's own account of the action, as plain JSON. Loading never reads it."""


WAITING = Action("wait", "The game stands here")
"""Ends the main line where a variation would otherwise carry it on. The next real action takes its place."""


class Node(Stored, frozen=True):
    id: int
    parent: int | None = None
    action: Action = Action("start", "The table is set")
    changes: dict[str, Any] = {}
    name: str = ""
    """Names the variation or plan that starts here."""
    note: str = ""
    marks: tuple[Mark, ...] = ()
    conflicts: tuple[str, ...] = ()
    """What no longer fits here since an earlier moment was corrected."""
    terrain: Terrain | None = None
    """The terrain from here on, where it is not the parent's."""

    @property
    def has_words(self) -> bool:
        """A name, a note or a drawing."""
        return bool(self.name or self.note or self.marks)
