"""What the coach says of a line of play. The window, the exports and the command all show these."""

from typing import Literal

from msgspec import Struct

from rules.core.pieces import Mark, Pose
from rules.core.stored import Side
from rules.w40k.rulings.moves.spec import Move, Path

Kind = Literal["deployment", "move", "target", "charge", "cp"]


class Mistake(Struct, frozen=True):
    node: int
    """The action at fault."""
    before: int
    """Where the unit had yet to commit itself, and so where a retry begins."""
    side: Side
    unit: str
    kind: Kind
    cost: float
    """The army points given away on average, beside the better option."""
    did: str
    """What was done and what it allowed, in plain words."""
    better: str
    ghost: dict[str, Pose] = {}
    """Where each model would better have stood."""
    marks: tuple[Mark, ...] = ()
    """The evidence, such as the line by which it was shot, or the better target."""
    move: Move | None = None
    paths: dict[str, Path] = {}
    """The better move, as the engine takes it. There is none where it should have stayed."""
    target: str = ""
    """The unit that it should have attacked."""


class Swing(Struct, frozen=True):
    """A stretch of the game, ending at `node`. Figures are the attacker's chance of winning."""

    node: int
    chance: float
    by_decisions: float
    """What both players' choices were worth before the dice. With no dice on record, only their mistakes."""
    by_dice: float
    by_rest: float = 0.0
    """All else in a turn that has no dice on record."""
    by_cards: float = 0.0
    """The secondaries that were drawn."""

    @property
    def change(self) -> float:
        return self.by_decisions + self.by_dice + self.by_rest + self.by_cards


class MissedVp(Struct, frozen=True):
    node: int
    side: Side
    vp: int
    text: str


class Debrief(Struct, frozen=True):
    mistakes: tuple[Mistake, ...]
    """The costliest first."""
    swings: tuple[Swing, ...]
    missed: tuple[MissedVp, ...]
    unjudged: tuple[str, ...]
    """What could not be judged, and why."""
