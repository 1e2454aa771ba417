"""The seam between a ruleset and the record, the canvas and the commands."""

import json
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Protocol, TypeVar

import msgspec
from msgspec import Struct

from geometry.shapes import Point
from rules.core.measuring import Link, Route
from rules.core.pieces import Board, Pose, Status, Violation
from rules.core.stored import Side, Stored
from rules.core.terrain import Terrain


class State(Stored, frozen=True):
    """Every ruleset's position starts with the terrain."""

    terrain: Terrain = Terrain()


S = TypeVar("S", bound=State)


class Report(Struct, frozen=True):
    """A command's answer, for scripts and for people."""

    data: Any
    text: str


Entry = dict[str, Any]
BATCH = 100
"""About how many pairs of models are written at once."""


class Measurement(Struct, frozen=True):
    """The answer to `measure`. Its pairs and lines may be millions, so each is made as it is read."""

    units: dict[str, Entry]
    objectives: dict[str, Entry]
    pairs: Callable[[], Iterator[Entry]]
    lines: Callable[[], Iterator[str]]

    @property
    def data(self) -> Entry:
        return {"units": self.units, "pairs": list(self.pairs()), "objectives": self.objectives}

    def json(self) -> Iterator[str]:
        """`data`, a piece at a time."""
        yield f'{{"units":{_ascii(self.units)},"pairs":['
        pairs = self.pairs()
        largest = max((len(unit["models"]) for unit in self.units.values()), default=1)
        batches = iter(lambda: list(islice(pairs, 1 + BATCH // largest**2)), [])
        yield from ("," * (n > 0) + _ascii(batch)[1:-1] for n, batch in enumerate(batches))
        yield f'],"objectives":{_ascii(self.objectives)}}}'


def _ascii(value: object) -> str:
    """As JSON that any console can carry. msgspec is many times quicker, but escapes no letters."""
    quick = msgspec.json.encode(value)
    return quick.decode() if quick.isascii() else json.dumps(value)


class Ruleset(Protocol[S]):
    id: str
    title: str
    coherency: tuple[float, float] = (2.0, math.inf)
    """How far a model may be from its nearest mate, and from its furthest."""

    def read(self, table: dict[str, Any]) -> S:
        """The position in a file's top-level keys. Raises InputError."""

    def write(self, position: S) -> dict[str, Any]: ...

    def resolved(self, position: S) -> S:
        """With whatever follows from where its units stand. The record gives out only such positions."""
        return position

    def stored(self, position: S) -> S:
        """Without that."""
        return position

    def ready_for_battle(self, position: S) -> S:
        """With anything that the engine needs and a table written by hand may lack."""
        return position

    def board(self, position: S) -> Board: ...

    def names(self, position: S) -> dict[Side, str]:
        """What each player is called."""

    def named(self, position: S, names: Mapping[Side, str]) -> S:
        """With the players called these. An empty name leaves the default."""

    def status(self, position: S) -> Status:
        """As in its board, but cheap enough to ask of every node."""

    def placed(self, position: S, poses: Mapping[str, Pose]) -> S:
        """The position with these models put there, legal or not."""

    def violations(self, position: S, units: Collection[str]) -> list[Violation]:
        """What is wrong with where these units stand."""

    def links(self, position: S, unit: str, *, if_broken: bool) -> Sequence[Link]:
        """The gaps that decide whether the unit holds together; with `if_broken`, none while it does."""
        return ()

    def settled(self, position: S, poses: Mapping[str, Pose]) -> Mapping[str, Pose]:
        """The nearest poses to these that break no rule, where there are such."""
        return poses

    def filling(self, position: S, unit: str, level: float, near: Point) -> Mapping[str, Pose]:
        """The unit with as many models as fit on the floor nearest a point. Empty if none can stand there."""
        return {}

    def route(self, position: S, model: str, stops: Sequence[Pose]) -> Route | None:
        """The model's shortest way through the stops, if the ruleset has rules for moving."""
        return None

    def refereed(self, position: S) -> bool:
        """Whether the rules engine is running the game here, so that moving a model by hand overrides it."""

    def measure(self, position: S) -> Measurement: ...

    def odds(
        self, position: S, attacker: str, target: str, fight: bool, using: Sequence[str] = ()
    ) -> Report: ...

    def play(self, game: Any, seed: int) -> None:
        """Adds to the Game's main line until it is finished, with the computer on both sides."""
