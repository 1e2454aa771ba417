"""What each model must do in a move that is made toward something.

An end's `rank` is lower the better it is. A model may not stop at one rank if it could reach one that is
`BETTER` lower: that is the rules' "if it can".
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import shapely
from msgspec import Struct
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from geometry.clearance import Clearance
from geometry.shapes import EPSILON, Flags, Floats, waist
from rules.core.pieces import Violation
from rules.w40k.rulings.moves.aims import objective_of, targets_of
from rules.w40k.rulings.moves.spec import TARGETED, Move
from rules.w40k.rulings.objectives import Objective, in_range, objective_distance
from rules.w40k.rulings.ranges import (
    ENGAGEMENT,
    VERTICAL_REACH,
    engaged,
    horizontals,
    may_be_within,
    measured,
    verticals,
)
from rules.w40k.state.position import Position, transport_of, wreck_of
from rules.w40k.state.units import Model, Unit

BETTER = 0.5
CLOSE_IN = 1.0
CONTACT = 0.01
"""Bases this near are touching."""


class Gaps(Struct, frozen=True):
    """For some ends (rows) and the things aimed at (columns): how far apart, and whether in range."""

    apart: Floats
    reached: Flags

    def rows(self, rows: Flags | NDArray[np.intp]) -> "Gaps":
        return Gaps(self.apart[rows], self.reached[rows])


class Closing(ABC):
    every_model = True
    """Whether the models that do not move are held to it too."""
    needs_all = True
    """Whether the unit must end in range of everything that it aims at."""

    cores: list[tuple[BaseGeometry, float]]
    """What is aimed at: every point within a radius of each of these."""
    _run_on = -0.1
    """How far past touching a straight run goes."""

    def __init__(self, unit: Unit, move: Move) -> None:
        self.unit, self.move = unit, move

    @abstractmethod
    def gaps(self, models: Sequence[Model]) -> Gaps:
        """For models where they stand."""

    @abstractmethod
    def gaps_at(self, model: Model, points: Floats) -> Gaps:
        """For the model at each point, never flattering."""

    def runs(self, model: Model, budget: float) -> Floats:
        """Where the model's centre stops if it goes straight at each of the nearest things aimed at."""
        whole = measured(model)
        shapes, radii = (np.array(each) for each in zip(*self.cores, strict=True))
        gaps = shapely.distance(whole.core, shapes) - radii
        nearest = np.argsort(gaps, kind="stable")[:3]
        lines = shapely.get_coordinates(shapely.shortest_line(whole.core, shapes[nearest]))
        routes = lines[1::2] - lines[::2]
        lengths = np.minimum(gaps[nearest] - whole.radius + self._run_on, budget - 1e-4)
        found: Floats = model.at + routes * (lengths / np.maximum(np.hypot(*routes.T), EPSILON))[:, None]
        return found

    @abstractmethod
    def rank(self, model: Model, ends: Gaps) -> Floats: ...

    @abstractmethod
    def shortfall(self, model: Model, better: Gaps) -> str:
        """What the model is told when it could have ended at `better`."""

    def demands(self, model: Model, ends: Gaps) -> Iterator[tuple[Flags, str]]:
        """Which ends meet each thing that the model must do whatever it costs, and the words for failing."""
        return iter(())

    def frozen(self, model: Model) -> bool:
        return False

    def unit_violations(self, after: Unit) -> Iterator[Violation]:
        return iter(())

    def start(self, model: Model) -> Gaps:
        return self._starts[model.id]

    @cached_property
    def _starts(self) -> dict[str, Gaps]:
        gaps = self.gaps(self.unit.living)
        return {model.id: gaps.rows(np.array([row])) for row, model in enumerate(self.unit.living)}


class _AtUnits(Closing):
    def __init__(self, unit: Unit, move: Move, targets: Sequence[Unit]) -> None:
        super().__init__(unit, move)
        self.targets = targets
        self._models = [model for target in targets for model in target.living]
        self._firsts = np.cumsum([0, *(len(target.living) for target in targets[:-1])])
        self.cores = [(whole.core, whole.radius) for whole in map(measured, self._models)]

    def _by_target(self, across: Floats, up: Floats) -> Gaps:
        reached = (across <= ENGAGEMENT + EPSILON) & (up <= VERTICAL_REACH + EPSILON)
        apart = np.minimum.reduceat(np.sqrt(across * across + up * up), self._firsts, axis=1)
        return Gaps(apart, np.logical_or.reduceat(reached, self._firsts, axis=1))

    def gaps(self, models: Sequence[Model]) -> Gaps:
        return self._by_target(horizontals(models, self._models), verticals(models, self._models))

    def gaps_at(self, model: Model, points: Floats) -> Gaps:
        targets = Clearance([measured(each) for each in self._models], measured(model))
        across = np.maximum(targets.at_most(targets.gaps(points)), 0.0)
        return self._by_target(across, verticals([model], self._models))

    def unit_violations(self, after: Unit) -> Iterator[Violation]:
        for target in self.targets if self.needs_all else ():
            if not engaged(after, target):
                over = float(horizontals(after.living, target.living).min()) - ENGAGEMENT
                yield Violation(self.move.rule, f"Must end engaged with {target.title}", (), max(over, 0.0))


class _Charge(_AtUnits):
    def rank(self, model: Model, ends: Gaps) -> Floats:
        close = ends.apart.min(axis=1) <= CLOSE_IN + EPSILON
        return np.where(close, 0.0, np.where(ends.reached.any(axis=1), 1.0, 2.0))

    def demands(self, model: Model, ends: Gaps) -> Iterator[tuple[Flags, str]]:
        nearer = (ends.apart < self.start(model).apart - EPSILON).any(axis=1)
        yield np.asarray(nearer), "Must end nearer to a target"

    def shortfall(self, model: Model, better: Gaps) -> str:
        if better.apart.min() <= CLOSE_IN + EPSILON:
            return f'Can end within {CLOSE_IN:g}" of a target, so it must'
        return "Can end engaged with a target, so it must"


class _Surge(_AtUnits):
    needs_all = False

    def rank(self, model: Model, ends: Gaps) -> Floats:
        return np.where(ends.reached.any(axis=1), 0.0, 1.0 + ends.apart.min(axis=1))

    def shortfall(self, model: Model, better: Gaps) -> str:
        if better.reached.any():
            return "Can end engaged with the target, so it must"
        return "Must end as near to the target as it can"


class _PileIn(_AtUnits):
    """Also the two consolidations that are made toward enemies."""

    every_model = False

    def __init__(self, unit: Unit, move: Move, targets: Sequence[Unit]) -> None:
        super().__init__(unit, move, targets)
        self.needs_all = move.kind == "engaging_consolidation"

    def _closest(self, model: Model) -> Flags:
        apart = self.start(model).apart[0]
        return np.asarray(apart <= apart.min() + EPSILON)

    def frozen(self, model: Model) -> bool:
        return bool(self.start(model).apart.min() <= CONTACT)

    def rank(self, model: Model, ends: Gaps) -> Floats:
        return np.where(ends.reached[:, self._closest(model)].any(axis=1), 0.0, 1.0)

    def demands(self, model: Model, ends: Gaps) -> Iterator[tuple[Flags, str]]:
        start = self.start(model)
        nearer = (ends.apart < start.apart - EPSILON)[:, self._closest(model)].any(axis=1)
        yield np.asarray(nearer), "Must end nearer to its closest target"
        for column in np.flatnonzero(start.reached[0]).tolist():
            yield ends.reached[:, column], f"Must stay engaged with {self.targets[column].title}"

    def shortfall(self, model: Model, better: Gaps) -> str:
        return "Can end engaged with its closest target, so it must"

    def unit_violations(self, after: Unit) -> Iterator[Violation]:
        yield from super().unit_violations(after)
        if not self.needs_all and not any(engaged(after, target) for target in self.targets):
            yield Violation(self.move.rule, "Must end engaged")


class _ToObjective(Closing):
    every_model = False
    _run_on = 0.5

    def __init__(self, unit: Unit, move: Move, objective: Objective) -> None:
        super().__init__(unit, move)
        self.objective, self.cores = objective, [(objective.region, objective.radius)]

    def gaps(self, models: Sequence[Model]) -> Gaps:
        apart = np.array([[objective_distance(self.objective, model)] for model in models])
        return Gaps(apart, np.array([[in_range(self.objective, model)] for model in models]))

    def gaps_at(self, model: Model, points: Floats) -> Gaps:
        objective = self.objective
        between = shapely.distance(shapely.points(points), objective.region)
        apart = np.maximum(between - objective.radius - waist(measured(model).shape).radius, 0.0)[:, None]
        level = not objective.marker or model.elevation <= VERTICAL_REACH
        return Gaps(apart, (apart <= objective.range) & level)

    def rank(self, model: Model, ends: Gaps) -> Floats:
        return np.where(ends.reached[:, 0], 0.0, 1.0)

    def demands(self, model: Model, ends: Gaps) -> Iterator[tuple[Flags, str]]:
        start = self.start(model)
        if start.reached[0, 0]:
            yield ends.reached[:, 0], "Must stay in range of the objective"
        else:
            nearer = ends.apart[:, 0] < start.apart[0, 0] - EPSILON
            yield nearer | ends.reached[:, 0], "Must end nearer to the objective"

    def shortfall(self, model: Model, better: Gaps) -> str:
        return "Can end in range of the objective, so it must"

    def unit_violations(self, after: Unit) -> Iterator[Violation]:
        if not any(in_range(self.objective, model) for model in after.living):
            yield Violation(self.move.rule, "Must end in range of the objective")


class _BailOut(_AtUnits):
    """An emergency disembark. The first target is the wreck, and the rest are the enemy."""

    needs_all = False
    _ENGAGED = 100.0

    def rank(self, model: Model, ends: Gaps) -> Floats:
        found: Floats = ends.apart[:, 0] + self._ENGAGED * ends.reached[:, 1:].any(axis=1)
        return found

    def shortfall(self, model: Model, better: Gaps) -> str:
        return "Must be as near to the transport as it can, and unengaged if it can"


def aim_of(position: Position, unit: Unit, move: Move) -> Closing | None:
    """None for a move that is not made toward anything, or that has nothing to be made toward."""
    if move.kind == "objective_consolidation":
        objective = objective_of(position, unit, move)
        return _ToObjective(unit, move, objective) if objective else None
    if move.kind == "emergency_disembark":
        if (transport := transport_of(position, unit)) is None:
            return None
        wreck = wreck_of(transport)
        near = [e for e in position.enemies(unit) if may_be_within(wreck, e, 6 + ENGAGEMENT + move.bonus)]
        return _BailOut(unit, move, [wreck, *near])
    if move.kind not in TARGETED or not (targets := targets_of(position, unit, move)):
        return None
    return {"charge": _Charge, "surge": _Surge}.get(move.kind, _PileIn)(unit, move, targets)
