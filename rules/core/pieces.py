"""A position as the canvas, the replay and the exports see it, whatever its ruleset."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from geometry.shapes import Footprint, Point
from rules.core.stored import SIDES, BySide, InputError, Length, Side, Spots, Stored
from rules.core.terrain import Terrain

Ink = Literal["yellow", "green", "red", "white", "attacker", "defender"]
_LEAST_POINTS = {"circle": 1, "text": 1, "arrow": 2, "line": 2, "ruler": 2, "region": 3}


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

    def __post_init__(self) -> None:
        if len(self.points) < (least := _LEAST_POINTS.get(self.kind, 0)):
            raise InputError(f'a mark of kind "{self.kind}" needs at least {least} point{"s" * (least > 1)}')
        if self.kind == "sight" and len(self.pieces) != 2:
            raise InputError('a mark of kind "sight" needs two pieces, for its two end points')


class ScoreLine(Struct, frozen=True):
    side: Side
    round: int
    """0 for points that belong to no round."""
    group: str
    """Its row of the sheet, such as "Primary"."""
    name: str
    vp: int
    why: str = ""


def score_table(
    lines: Sequence[ScoreLine], names: Mapping[Side, str], rounds: int = 5
) -> list[tuple[str, ...]]:
    """A header, then for each player a row of totals followed by a row for each group."""
    columns = (*range(1, rounds + 1), 0)

    def row(title: str, scored: list[ScoreLine]) -> tuple[str, ...]:
        cells = ([line.vp for line in scored if line.round == column] for column in columns)
        return title, *(str(sum(cell)) if cell else "" for cell in cells), str(sum(x.vp for x in scored))

    rows = [("", *(f"R{number}" for number in columns[:-1]), "End", "Total")]
    for side in SIDES:
        own = [line for line in lines if line.side == side]
        rows.append(row(names[side], own))
        for group in dict.fromkeys(line.group for line in own):
            rows.append(row(group, [line for line in own if line.group == group]))
    return rows


class Pose(Struct, frozen=True):
    at: Point
    facing: float = 0.0
    elevation: float = 0.0


class Piece(Struct, frozen=True):
    """One model on the table. Its id is unique in the game."""

    id: str
    unit: str
    side: Side
    name: str
    base: Footprint
    elevation: float = 0.0
    height: float = 1.0
    silhouette: Footprint | None = None
    """Given only where it differs from the base."""
    leader: bool = False
    wounds: int = 1
    wounds_lost: int = 0
    stand_in: bool = False
    provisional: bool = False

    @property
    def pose(self) -> Pose:
        return Pose(self.base.at, self.base.facing, self.elevation)


class Squad(Struct, frozen=True):
    """One unit. It has no pieces while it is off the table."""

    id: str
    name: str
    side: Side
    pieces: tuple[Piece, ...]
    alive: int
    size: int
    points: int = 0
    away: str = ""
    """Where it is when off the table, such as "Reserves" or "Destroyed"."""
    badges: tuple[str, ...] = ()
    move: float = 0.0
    ranges: tuple[tuple[str, float], ...] = ()
    """Its weapons' names and ranges."""
    block: bool = False
    """Its models move and turn only together."""


class Status(Struct, frozen=True):
    round: int = 0
    """0 before the battle."""
    side: Side = "attacker"
    phase: str = "Deployment"
    vp: BySide = BySide()
    cp: BySide | None = None
    finished: bool = False


class Board(Struct, frozen=True):
    terrain: Terrain
    squads: tuple[Squad, ...]
    names: dict[Side, str]
    status: Status = Status()
    control: dict[str, Side | None] = {}
    """Who holds each objective."""
    measuring: bool = True
    """False while the rules forbid measuring, which hides rulers and read-outs."""
    score: tuple[ScoreLine, ...] = ()
    marks: tuple[Mark, ...] = ()
    """Tokens that are part of the position, such as operation markers."""
    control_totals: dict[str, BySide] = {}
    """Each side's level of control, for the objectives that anyone is in range of."""

    def pieces(self) -> Iterator[Piece]:
        return (piece for squad in self.squads for piece in squad.pieces)

    def squad(self, unit: str) -> Squad | None:
        return next((squad for squad in self.squads if squad.id == unit), None)


class Violation(Struct, frozen=True):
    """A rule that a position or an action breaks."""

    rule: str
    text: str
    models: tuple[str, ...] = ()
    over: float = 0.0
    """By how many inches, where that means something."""

    def __str__(self) -> str:
        return f"{self.text} ({self.rule})" if self.rule else self.text


def merged(violations: Iterable[Violation]) -> list[Violation]:
    """One for each cause, with all the models that share it and the worst of their distances."""
    causes: dict[tuple[str, str], Violation] = {}
    for each in violations:
        same = causes.get((each.rule, each.text), each)
        models = tuple(dict.fromkeys((*same.models, *each.models)))
        causes[each.rule, each.text] = Violation(each.rule, each.text, models, max(same.over, each.over))
    return list(causes.values())
