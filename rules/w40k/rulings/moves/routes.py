"""The shortest legal routes round barriers, up and down floors and over terrain.

A base that is not round is routed as the widest circle that fits in it, which no real route can beat. `route`
then finds the facings that take the true base along, and has the ruling confirm them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from geometry.clearance import Clearance, apart, centres_near, centres_on, lattice, points_along
from geometry.routes import Roadmap, Spread
from geometry.shapes import EPSILON, Floats, Footprint, Point, Shape, waist
from geometry.sweeps import turn_between
from geometry.traced import grown
from rules.core.pieces import Pose
from rules.core.terrain import Terrain, polygon
from rules.w40k.rulings.limits import LEVEL
from rules.w40k.rulings.moves.passage import Gait, Passage, gait_of, ledge, terrain_barriers
from rules.w40k.rulings.moves.spec import Move, Path, path_length
from rules.w40k.rulings.placement import (
    may_climb,
    solids,
    surface_at,
)
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

_RUNG_SPACING = 0.5


@lru_cache(maxsize=16)
def _heights(terrain: Terrain) -> tuple[float, ...]:
    return tuple(sorted({solid.height for solid in solids(terrain)}))


def levels(terrain: Terrain, unit: Unit, model: Model) -> tuple[float, ...]:
    """The heights at which the model may be able to end, from the ground up."""
    return (0.0, *_bearing(terrain, model.footprint.shape)) if may_climb(unit, model) else (0.0,)


@lru_cache(maxsize=256)
def _bearing(terrain: Terrain, shape: Shape) -> tuple[float, ...]:
    radius = waist(shape).radius
    return tuple(h for h in _heights(terrain) if not grown(surface_at(terrain, h), -radius).is_empty)


@lru_cache(maxsize=256)
def _ladders(terrain: Terrain, base: Footprint, level: float) -> Floats:
    """Where a base that cannot pass through floors gets up to, or down from, this level."""
    beside = points_along(centres_near(surface_at(terrain, level), base, 0.05), _RUNG_SPACING)
    floors = shapely.union_all([polygon(floor.outline) for floor in terrain.floors if floor.height <= level])
    return beside[~shapely.intersects_xy(centres_near(floors, base), beside[:, 0], beside[:, 1])]


@dataclass(frozen=True)
class _Stage:
    """Travel on one level. Its starts are where the stage before left off, or else the models' own."""

    level: float
    spread: Spread
    before: "_Stage | None" = None

    def way_to(self, goal: Point) -> list[tuple[Point, float]] | None:
        way = self.spread.way_to(goal)
        if way is None:
            return None
        earlier = (self.before.way_to(way[0]) or []) if self.before else []
        return [*earlier, *((point, self.level) for point in way)]


class Routes:
    """Routes for one unit in one move. `thorough` ones also climb over terrain and turn in mid-leg."""

    def __init__(self, position: Position, unit: Unit, move: Move, *, thorough: bool = True) -> None:
        self.passage = Passage(position, unit, move)
        self.terrain, self.thorough = position.terrain, thorough
        self._roadmaps: dict[tuple[Gait, Footprint, float], tuple[Roadmap, Floats, float]] = {}
        self._journeys: dict[tuple[Model, float, Footprint], Journey] = {}

    def roadmap(self, gait: Gait, base: Footprint, level: float, starts: Floats, limit: float) -> Roadmap:
        """One roadmap serves every model of the unit that is alike."""
        if known := self._roadmaps.get((gait, base, level)):
            roadmap, around, covered = known
            if apart(starts, around).min(axis=1).max() + limit <= covered + EPSILON:
                return roadmap
        unit = self.passage.unit
        around = np.vstack([starts, *(m.at for m in unit.living if unit.on_table and len(starts) == 1)])
        every = Clearance([barrier.footprint for barrier in self.passage.barriers(gait, level)[0]], base)
        nearby = every.only(np.asarray((apart(around, every.centres) < limit + every.reach).any(axis=0)))
        if unit.on_table and (nearby.gaps(around, 0.0) < -0.1).any():
            left_in = self._left_in(gait, level)
            nearby = nearby.only(np.array([each not in left_in for each in nearby.obstacles]))
        bounds = ledge(self.terrain, level, waist(base.shape).radius) if level > LEVEL else None
        roadmap = Roadmap(nearby, centres_on(*self.terrain.table, base), around, limit, bounds)
        self._roadmaps[gait, base, level] = roadmap, around, limit
        return roadmap

    def _left_in(self, gait: Gait, level: float) -> set[Footprint]:
        obstacles = self.passage.barriers(gait, level)[1]
        here = (model for model in self.passage.unit.living if model.elevation == level)
        return {obstacles.footprints[i] for model in here for i in obstacles.under(model.footprint)}

    def journey(self, model: Model, budget: float, base: Footprint | None = None) -> "Journey":
        """The routes from where `model` stands."""
        key = model, budget, base or waist(model.footprint.shape)
        if key not in self._journeys:
            self._journeys[key] = Journey(self, model, np.array([model.at]), np.array([budget]), key[2])
        return self._journeys[key]

    def route(self, model: Model, budget: float, end: Pose) -> Path | None:
        """A path to `end` that is legal along its length and no longer than `budget`."""
        if math.dist(model.at, end.at) > budget + EPSILON:
            return None
        unit, move = self.passage.unit, self.passage.move
        short_enough = []
        for way in self._candidates(model, budget, end):
            stops = [Pose(at, end.facing, level) for at, level in way]
            if stops not in short_enough and path_length(unit, model, move, tuple(stops)) <= budget + EPSILON:
                if path := self._steered(model, stops):
                    return path
                short_enough.append(stops)
        # A base with no room to turn at either end of a leg may have some along it.
        for stops in short_enough[:2] if self.thorough and not model.footprint.radius else ():
            if path := self._steered(model, _with_pauses(model.pose, stops)):
                return path
        return None

    def _candidates(self, model: Model, budget: float, end: Pose) -> Iterator[list[tuple[Point, float]]]:
        yield [(end.at, end.elevation)]
        shape = model.footprint.shape
        bases = [waist(shape)]
        if shape.kind != "round":
            roomy = (bases[0].radius + 0.05, (bases[0].radius + shape.reach) / 2)
            bases += [Footprint(Shape.round(2 * radius), (0.0, 0.0)) for radius in roomy]
            bases += [Footprint(shape, (0.0, 0.0), facing) for facing in {model.facing, end.facing}]
        for index, base in enumerate(bases):
            way = self.journey(model, budget, base).way_to(end.at, end.elevation)
            if way is not None:
                yield way
            elif index == 0:
                return

    def _steered(self, model: Model, stops: Sequence[Pose]) -> Path | None:
        """The stops with a facing for each leg that gets the base through, ending at theirs."""
        gait = gait_of(self.passage.unit, model, self.passage.move)
        final = stops[-1]
        dead_ends: set[tuple[int, float]] = set()

        def clear(start: Pose, end: Pose) -> bool:
            return next(self.passage.leg_violations(model, gait, start, end), None) is None

        def onward(start: Pose, index: int) -> Path | None:
            if index == len(stops):
                return () if start == final else (final,) if clear(start, final) else None
            if (index, start.facing) not in dead_ends:
                for facing in _facings(model, start, stops[index]):
                    end = Pose(stops[index].at, facing, stops[index].elevation)
                    if clear(start, end) and (rest := onward(end, index + 1)) is not None:
                        return (end, *rest)
                dead_ends.add((index, start.facing))
            return None

        return onward(model.pose, 0)


def _with_pauses(start: Pose, stops: Sequence[Pose]) -> list[Pose]:
    """The stops, and more along each level leg."""
    found = []
    for a, b in pairwise((start, *stops)):
        pieces = min(4, math.ceil(math.dist(a.at, b.at))) if a.elevation == b.elevation else 1
        pauses = np.linspace(a.at, b.at, pieces + 1)[1:-1].tolist()
        found += [*(Pose((x, y), b.facing, b.elevation) for x, y in pauses), b]
    return found


def _facings(model: Model, start: Pose, stop: Pose) -> list[float]:
    """Worth trying on a leg: the final facing, the present one, and the narrow way along it."""
    shape = model.footprint.shape
    if shape.kind == "round":
        return [stop.facing]
    along = math.degrees(math.atan2(stop.at[1] - start.at[1], stop.at[0] - start.at[0]))
    along += 90 if shape.width > shape.length else 0
    narrow = min(along, along + 180, key=lambda facing: abs(turn_between(start.facing, facing)))
    return list(dict.fromkeys([stop.facing, start.facing, narrow % 360]))


class Journey:
    """The routes for models like `model`, from starts on its level, each with a distance to spend."""

    def __init__(
        self, routes: Routes, model: Model, starts: Floats, budgets: Floats, base: Footprint
    ) -> None:
        self._routes, self._model, self._base = routes, model, base
        self._starts, self._budgets = starts, budgets
        self._gait = gait_of(routes.passage.unit, model, routes.passage.move)
        self._known: dict[float, list[_Stage]] = {}
        self._on_foot: list[_Stage] | None = None

    def _stage(
        self, level: float, starts: Floats, budgets: Floats, before: _Stage | None = None
    ) -> list[_Stage]:
        going = budgets >= 0
        if not going.any():
            return []
        roadmap = self._routes.roadmap(self._gait, self._base, level, self._starts, self._budgets.max())
        return [_Stage(level, Spread(roadmap, starts[going], budgets[going]), before)]

    def _climbed(self, stage: _Stage, level: float, spare: float = 0.0) -> list[_Stage]:
        """On from a stage to another level, at the edge of the higher one, with `spare` still to spend."""
        base = self._model.footprint
        base = Footprint(base.shape, (0.0, 0.0), 0.0 if base.radius else base.facing)
        cost = abs(level - stage.level)
        if stage.spread.budgets.max() < cost + spare:
            return []
        ladders = _ladders(self._routes.terrain, base, max(level, stage.level))
        hopeful = (stage.spread.budgets - apart(ladders, stage.spread.starts)).max(axis=1) >= cost + spare
        if not hopeful.any():
            return []
        left = stage.spread.left_at(ladders[hopeful]) - cost
        return self._stage(level, ladders[hopeful], np.where(left >= spare, left, -1.0), stage)

    def _ground(self) -> list[_Stage]:
        if self._on_foot is None:
            start = self._model.elevation
            own = self._stage(start, self._starts, self._budgets)
            self._on_foot = own if start <= LEVEL else [s for each in own for s in self._climbed(each, 0.0)]
        return self._on_foot

    def _vaults(self) -> Iterator[_Stage]:
        """Up one side of terrain and down the other, where that beats going round."""
        for ground in self._ground():
            for height in _heights(self._routes.terrain):
                if height <= self._gait.step:
                    continue
                for top in self._climbed(ground, height, height + 2 * waist(self._base.shape).radius):
                    for down in self._climbed(top, 0.0):
                        starts, budgets = down.spread.starts, down.spread.budgets
                        gain = budgets > ground.spread.left_at(starts) + LEVEL
                        gain &= down.spread.roadmap.obstacles.free(starts)
                        yield from self._stage(0.0, starts[gain], budgets[gain], top)

    def _stages(self, level: float) -> list[_Stage]:
        """The last stages of the routes that end at this level. Their budgets have paid for all climbing."""
        if level in self._known:
            return self._known[level]
        start = self._model.elevation
        if self._gait.flying:
            found = self._stage(0.0, self._starts, self._budgets)
        elif self._gait.through_floors:
            vias, left = sorted({0.0, min(start, level)}), self._budgets - start - level
            found = [stage for via in vias for stage in self._stage(via, self._starts, left + 2 * via)]
        elif level <= LEVEL:
            found = [*self._ground(), *(self._vaults() if self._routes.thorough else ())]
        else:
            found = self._stage(level, self._starts, self._budgets) if abs(level - start) <= LEVEL else []
            found += [stage for ground in self._ground() for stage in self._climbed(ground, level)]
        self._known[level] = found
        return found

    def left_at(self, points: Floats, level: float) -> Floats:
        """The distance to spare at each point. Negative where it is out of reach."""
        found = np.full(len(points), -np.inf)
        for stage in self._stages(level):
            found = np.maximum(found, stage.spread.left_at(points))
        return found

    def way_to(self, goal: Point, level: float) -> list[tuple[Point, float]] | None:
        """The stops after the start, each with its level."""
        stages = self._stages(level)
        if len(stages) > 1:
            stages = [max(stages, key=lambda stage: float(stage.spread.left_at(np.array([goal]))[0]))]
        way = stages[0].way_to(goal) if stages else None
        if way is None:
            return None
        stops = list(dict.fromkeys([(self._model.at, self._model.elevation), *way, (goal, level)]))
        return stops[1:] or stops

    def region(self, level: float, unspent: float = 0.0) -> BaseGeometry:
        """Every centre in reach at this level, whether or not a model may end there."""
        return shapely.union_all([stage.spread.region(unspent) for stage in self._stages(level)])


@lru_cache(maxsize=32)
def _table_roadmap(terrain: Terrain, gait: Gait, base: Footprint) -> Roadmap:
    walls = Clearance([barrier.footprint for barrier in terrain_barriers(terrain, gait, 0.0)], base)
    return Roadmap(walls, centres_on(*terrain.table, base), np.zeros((1, 2)), math.inf)


def long_way(terrain: Terrain, gait: Gait, model: Model, goal: Point) -> list[Point] | None:
    """The way round the terrain to the goal or a spot beside it, over as many turns as it takes."""
    roadmap = _table_roadmap(terrain, gait, waist(model.footprint.shape))
    beside = lattice((-6.0, -6.0, 6.0, 6.0), 1.0)
    spots = beside[np.argsort(np.hypot(*beside.T), kind="stable")] + goal
    spots = spots[roadmap.inside(spots) & roadmap.obstacles.free(spots)]
    if not len(spots):
        return None
    spread = Spread(roadmap, np.array([model.at]), np.array([4 * sum(terrain.table)]))
    return spread.way_to((float(spots[0, 0]), float(spots[0, 1])))
