"""The search behind "Suggest a deployment": it sets units down, lifts a few, and keeps what is better."""

import random
from collections.abc import Callable, Collection, Iterator
from itertools import product

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Floats
from rules.analysis.deployment.aims import Aims
from rules.analysis.deployment.danger import Danger, Hazard
from rules.analysis.deployment.formations import facings, grown, largest_first, seeds
from rules.analysis.deployment.ground import ground_of, is_legal
from rules.analysis.plain_deployment import BULKY, rooms_for
from rules.board.pieces import Pose
from rules.board.stored import Side
from rules.table.objectives import objective_distance, objectives
from rules.table.position import Position
from rules.table.units import Model, Unit

SPACING = 0.1
EXPOSED = 0.65
"""The share of a unit's points at stake once anything can shoot it. The rest grows with the guns."""
RUSHED = 0.6
"""How much less it matters to be shot only by a unit that has advanced."""
CHARGED = 0.8
FAR = 16.0
"""A unit that ends its first move this far from every forward objective is out of the game."""
SEEDS = 6
RESTARTS = 6
REPAIRS = 110
UNPLACED = 1e9
MAPPING = 0.5
"""About how much of the time goes on exposure maps."""


class Stand(Struct, frozen=True):
    """One unit's place, and what the search makes of it."""

    unit: Unit
    cost: float
    safe: bool
    reaches: frozenset[int]


Stands = dict[str, Stand]


def worth(unit: Unit) -> int:
    """A unit with no points given still wants to be safe."""
    return unit.points or 1


class Search:
    def __init__(self, position: Position, side: Side, aims: Aims) -> None:
        self._position, self._side, self._aims, boldness = position, side, aims, aims.boldness
        self._ground = ground = ground_of(position.terrain, side)
        self._random = random.Random(0)
        goals = objectives(position.terrain)
        self._gaps = [ground.distance_to(goal.region) - goal.radius - goal.range for goal in goals]
        ahead = [
            gap
            for goal, gap in zip(goals, self._gaps, strict=True)
            if not ground.zone.covers(goal.region.centroid)
        ]
        self._ahead: Floats = np.min(ahead, axis=0) if ahead else ground.depth
        self._haste = 0.04 + 1.8 * boldness**2
        mine = [unit for unit in position.units if unit.side == side and unit.living]
        self._prize = sum(map(worth, mine)) * (0.004 + 0.06 * boldness**2)
        self._stake = {u.id: worth(u) + sum(worth(p) for p in mine if p.aboard == u.id) / 2 for u in mine}
        self._prices: dict[tuple[Hazard, float], Floats] = {}

    def best(self, movers: Collection[str], progress: Callable[[float], object]) -> Position:
        """With these units in their best places. They stay as they are if nothing better is found."""
        if not (movers and self._ground.x.size):
            return self._position
        self._danger = Danger(self._position, self._side, self._aims)
        for index, unit in enumerate(map(self._position.unit, movers)):
            progress(MAPPING * index / len(movers))
            for model, facing in product(unit.living, facings(self._ground, unit.living)[:2]):
                self._danger.hazard(unit, model, facing)
        stay = self._position.on_table(self._side)
        best = {unit.id: self._as_it_stands(unit, unit.id in movers) for unit in stay}
        steps = RESTARTS + REPAIRS * (len(movers) > 1)
        for step in range(steps if len(movers) > 1 else 1):
            progress(MAPPING + (1 - MAPPING) * step / steps)
            lifted = list(movers) if step < RESTARTS else self._some(best, movers)
            tried = self._set_down({k: v for k, v in best.items() if k not in lifted}, lifted, step)
            if tried and self._total(tried) < self._total(best):
                position = self._position.with_units(*(stand.unit for stand in tried.values()))
                if all(is_legal(position, name) for name in lifted):
                    best = tried
        return self._position.with_units(*(stand.unit for stand in best.values()))

    def _total(self, stands: Stands) -> float:
        reached = frozenset[int]().union(*(stand.reaches for stand in stands.values()))
        return sum(stand.cost for stand in stands.values()) - self._prize * len(reached)

    def _some(self, stands: Stands, movers: Collection[str]) -> list[str]:
        """A costly unit, with a few neighbours whose places it might take."""
        ids = list(movers)
        (first,) = self._random.choices(ids, [stands[unit].cost + 1e-6 for unit in ids])
        safe = [unit for unit in ids if stands[unit].safe and unit != first]
        x, y = stands[self._random.choice(safe or ids)].unit.living[0].at
        ids.sort(key=lambda unit: min(np.hypot(m.at[0] - x, m.at[1] - y) for m in stands[unit].unit.living))
        return list(dict.fromkeys([first, *ids[: self._random.randint(1, 3)]]))

    def _set_down(self, stands: Stands, lifted: list[str], step: int) -> Stands | None:
        """Those that can be safe choose first, so that the others take no shelter from them."""
        units = [self._position.unit(unit) for unit in lifted]
        if step < RESTARTS:
            units.sort(key=lambda unit: self._rank(unit, step))
        position = self._position.with_units(
            *(stand.unit for stand in stands.values()), *(replace(unit, place="undeployed") for unit in units)
        )
        waiting = [(unit, len(units) > 1) for unit in units]
        for unit, may_wait in waiting:
            reached = frozenset[int]().union(*(stand.reaches for stand in stands.values()))
            tries = self._tries(
                position, unit, reached, only_safe=may_wait and not (step == 0 and _bulky(unit))
            )
            stand = min(tries, key=lambda s: s.cost - self._prize * len(s.reaches - reached), default=None)
            if stand:
                stands[unit.id], position = stand, position.with_units(stand.unit)
            elif may_wait:
                waiting.append((unit, False))
            else:
                return None
        return stands

    def _rank(self, unit: Unit, step: int) -> tuple[bool, float]:
        """Large bases first, as few spots hide them; then the most points for the room that they take."""
        room = sum(model.footprint.shape.length * model.footprint.shape.width for model in unit.living)
        luck = self._random.uniform(0.5, 2) if step > 1 else 1
        return not (_bulky(unit) and step % 3 < 2), -luck * self._stake[unit.id] / room ** (0.5 * (step % 2))

    def _tries(
        self, position: Position, unit: Unit, reached: frozenset[int], only_safe: bool
    ) -> Iterator[Stand]:
        ground, models = self._ground, largest_first(unit.living)
        wanted = [gap for index, gap in enumerate(self._gaps) if index not in reached]
        for facing in facings(ground, models)[:2]:
            hazards = [self._danger.hazard(unit, model, facing) for model in models]
            rooms = rooms_for(ground, position, unit, models, facing, SPACING)
            made: dict[tuple[int, Hazard], Floats] = {}
            for model, hazard, room in zip(models, hazards, rooms, strict=True):
                if (id(room), hazard) not in made:
                    free = room & (hazard.guns == 0) if only_safe else room
                    made[id(room), hazard] = np.where(free, self._price(hazard, _stride(unit, model)), np.inf)
            costs = [made[id(room), hazard] for room, hazard in zip(rooms, hazards, strict=True)]
            starts = list(seeds(ground, costs[0], SEEDS if len(models) > 1 else 2, 2.5))
            for gap in wanted if starts and _holds(unit) else ():
                starts += seeds(ground, np.where(gap <= _stride(unit, models[0]), costs[0], np.inf), 1, 0)
            for seed in dict.fromkeys(starts):
                if cells := grown(ground, models, costs, facing, seed):
                    poses = {
                        m.id: Pose(ground.spot(*cell), facing) for m, cell in zip(models, cells, strict=True)
                    }
                    placed = replace(unit, place="table").with_models(
                        lambda model, poses=poses: model.posed(poses.get(model.id, model.pose))  # type: ignore[misc]
                    )
                    yield self._judge(placed, models, hazards, cells)

    def _price(self, hazard: Hazard, stride: float) -> Floats:
        """What each spot costs one model. One exposed model exposes its unit, so danger weighs heavily."""
        if (hazard, stride) not in self._prices:
            risk = self._risk(hazard.guns, hazard.rushes, hazard.charge)
            self._prices[hazard, stride] = 10 * (risk + self._lag(self._ahead - stride))
        return self._prices[hazard, stride]

    def _risk(self, guns: Floats, rushes: Floats, charge: Floats) -> Floats:
        shot = np.where(guns > 0, EXPOSED + (1 - EXPOSED) * guns, RUSHED * EXPOSED * (rushes > 0))
        return np.asarray(shot + CHARGED * np.where(charge > 0, 0.1 + 0.9 * charge, 0))

    def _lag(self, short: Floats) -> Floats:
        return np.asarray(self._haste * np.maximum(short, 0) / FAR)

    def _judge(
        self, unit: Unit, models: list[Model], hazards: list[Hazard], cells: list[tuple[int, int]]
    ) -> Stand:
        worst = np.max(
            [(h.guns[c], h.rushes[c], h.charge[c]) for h, c in zip(hazards, cells, strict=True)], axis=0
        )
        at, strides = tuple(np.array(cells).T), np.array([_stride(unit, model) for model in models])
        lag = self._lag(self._ahead[at] - strides).mean()
        reaches = frozenset(
            i for i, gap in enumerate(self._gaps) if _holds(unit) and (gap[at] <= strides).any()
        )
        return Stand(unit, self._stake[unit.id] * float(self._risk(*worst) + lag), not worst[0], reaches)

    def _as_it_stands(self, unit: Unit, may_move: bool) -> Stand:
        """Any legal place that the search finds beats the one that a unit starts from."""
        if may_move:
            return Stand(unit, UNPLACED, False, frozenset())
        near = (
            any(
                objective_distance(goal, model) <= unit.profile(model).M + goal.range for model in unit.living
            )
            for goal in objectives(self._position.terrain)
        )
        return Stand(unit, 0.0, False, frozenset(index for index, is_near in enumerate(near) if is_near))


def _stride(unit: Unit, model: Model) -> float:
    """From its centre to the furthest that its base gets in a normal move."""
    shape = model.footprint.shape
    return unit.profile(model).M + min(shape.length, shape.width) / 2


def _holds(unit: Unit) -> bool:
    return any(unit.profile(model).OC for model in unit.living)


def _bulky(unit: Unit) -> bool:
    return any(model.footprint.shape.reach >= BULKY for model in unit.living)
