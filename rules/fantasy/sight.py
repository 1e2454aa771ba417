"""Who sees whom: the front arc, and the models and scenery in the way."""

from functools import lru_cache
from itertools import accumulate
from typing import Literal

import numpy as np
import shapely
from msgspec import Struct
from shapely.geometry.base import BaseGeometry

from geometry.caches import TABLES, per_table, weighed
from geometry.distance import gap_to
from geometry.shapes import EPSILON, Flags, Floats, Indices, Point
from geometry.sight.from_a_point import SEEN, Edges, Points, seen_from
from geometry.traced import plainer
from rules.core.evidence import Obstacle
from rules.core.landmarks import area_name, feature_name
from rules.core.stored import SIDES, Side
from rules.core.terrain import Terrain, polygon, whole_areas
from rules.fantasy.formation import rank_of
from rules.fantasy.position import Model, Position, Unit, ground

Cover = Literal["", "soft", "hard"]
SEAM = 0.002
"""Blockers are grown by this, so that no line slips between bases that touch."""
FAR = 400.0
OUT_OF_ARC = "outside its front arc"
OWN_RANKS = "blocked by its own ranks"
_OUT, _OWN = -2, -3
"""In place of an obstacle's number: out of arc, and its own ranks."""


class Sighting(Struct, frozen=True):
    """The clear line to a model, or why there is none."""

    model: Model
    distance: float
    line: tuple[Point, Point] | None = None
    reason: str = ""
    cover: Cover = ""
    obstacles: tuple[Obstacle, ...] = ()
    """What blocks it, or gives the cover."""
    tried: tuple[Point, Point] | None = None
    """The shortest line, where something blocks it."""


class _Obstacle(Struct, frozen=True):
    name: str
    region: BaseGeometry
    kind: str
    level: float
    """The ground that it stands on, or for a hill its own height."""
    height: float = 0.0
    unit: str = ""
    large: bool = False


def all_round(unit: Unit, model: Model) -> bool:
    return unit.formation == "skirmish" or model.role == "machine"


@lru_cache(maxsize=1024)
def arc(model: Model) -> shapely.Polygon:
    """Between the lines at 45 degrees from its two front corners."""
    front, side = model.depth / 2, model.frontage / 2
    corners = (front, -side), (front + FAR, -side - FAR), (front + FAR, side + FAR), (front, side)
    found = shapely.Polygon([model.ahead(*corner) for corner in corners])
    shapely.prepare(found)
    return found


@lru_cache(maxsize=TABLES)
def _scenery(terrain: Terrain) -> tuple[_Obstacle, ...]:
    def standing(name: str, region: BaseGeometry, kind: str, height: float = 0.0) -> _Obstacle:
        spot = region.representative_point()
        level = height if kind == "hill" else ground(terrain, (spot.x, spot.y))
        return _Obstacle(name, plainer(region, -1, error=SEAM), kind, level, height)

    kinds = {"hedge": "hedge", "wall": "wall"}
    woods = (area for area in whole_areas(terrain) if area.parts[0].kind == "wood")
    return (
        *(standing(feature_name(terrain, h), polygon(h.outline), "hill", h.height) for h in terrain.floors),
        *(standing(area_name(terrain, wood.id), wood.region, "wood") for wood in woods),
        *(
            standing(feature_name(terrain, f), polygon(f.outline), kinds.get(f.kind, "solid"), f.height)
            for f in terrain.features
        ),
    )


@per_table(weighed(256, lambda found: 1500 * len(found)))
def _ranks_in_the_way(terrain: Terrain, unit: Unit) -> tuple[_Obstacle, ...]:
    """One for each base, and last the ground between skirmishers."""
    found = []
    for model in unit.bodies:
        region, level = model.footprint.core.buffer(SEAM, join_style="mitre"), ground(terrain, model.at)
        found.append(_Obstacle(unit.title, region, "model", level, 0, unit.id, model.large_monster))
    if unit.formation == "skirmish" and len(found) > 1:
        hull = shapely.union_all([each.region for each in found]).convex_hull
        found.append(_Obstacle(unit.title, hull, "screen", min(each.level for each in found), 0, unit.id))
    return tuple(found)


class _Army:
    """One side's bases, numbered in one run."""

    def __init__(self, units: tuple[Unit, ...], first: int) -> None:
        self.bodies = [model for unit in units for model in unit.bodies]
        self.places = np.arange(len(self.bodies)) + first
        self.cores = np.array([model.footprint.core for model in self.bodies], object)
        self.unit_of = np.repeat(np.arange(len(units)), [len(unit.bodies) for unit in units])
        self.starts = list(accumulate((len(unit.bodies) for unit in units), initial=0))[:-1]
        self.units = {unit.id: number for number, unit in enumerate(units)}
        self.columns = {model.id: column for column, model in enumerate(self.bodies)}
        self.living = [
            [(n, model, self.columns[unit.body(model).id]) for n, model in enumerate(unit.living)]
            for unit in units
        ]
        """Each unit's models, with their numbers in it and the columns of their bases."""


class Row(Struct, frozen=True):
    """What one model sees of each base of an army."""

    eye: Point
    gaps: Floats
    blockers: Indices
    ends: Points
    nearest: Indices
    """For each unit, its nearest base in sight, or failing that in the arc, or failing that at all."""


class Sightlines:
    """All that can be seen in one position. Each model's row is worked out once."""

    def __init__(self, position: Position) -> None:
        self.position, terrain, numbers = position, position.terrain, position.numbers
        self.armies: dict[Side, _Army] = {}
        bodies: list[Model] = []
        for side in SIDES:
            self.armies[side] = _Army(position.on_table(side), len(bodies))
            bodies += self.armies[side].bodies
        self._places = {model.id: place for place, model in enumerate(bodies)}
        self._levels = np.array([ground(terrain, model.at) for model in bodies])
        self._large = np.array([model.large_monster for model in bodies], bool)
        self._rows: dict[tuple[Model, Side], Row] = {}
        self._glades: dict[tuple[int, BaseGeometry], Edges] = {}

        every = self._obstacles = [*_scenery(terrain)]
        index = shapely.STRtree([each.region for each in every])
        own = []
        for unit in position.on_table():
            first, places = len(every), [self._places[model.id] for model in unit.bodies]
            every += _ranks_in_the_way(terrain, unit)
            own += [(place, first + n) for n, place in enumerate(places)]
            own += [(place, len(every) - 1) for place in places if unit.formation == "skirmish"]
        self._edges = Edges.of([each.region for each in every])
        self._kinds, self._units = np.array([o.kind for o in every]), np.array([o.unit for o in every])
        self._footings = np.array([each.level for each in every])
        self._hills, self._monsters = self._kinds == "hill", np.array([each.large for each in every], bool)
        self._troops = self._units != ""
        # Woods and buildings block below their tops, and all else up to the ground that it stands on.
        tops = ({"wood": numbers.wood_height, "solid": each.height}.get(each.kind, EPSILON) for each in every)
        self._tops = self._footings + np.fromiter(tops, float)
        self._reasons = [*(f"blocked by {each.name}" for each in every), OWN_RANKS, OUT_OF_ARC, ""]

        self._woods: list[list[int]] = [[] for _ in bodies]
        self._shelters: list[list[_Obstacle]] = [[] for _ in bodies]
        cores = np.concatenate([army.cores for army in self.armies.values()])
        for place, n in index.query(cores, "dwithin", numbers.behind_obstacle + EPSILON).T.tolist():
            kind, region = every[n].kind, every[n].region
            on_it = shapely.intersects_xy(region, *bodies[place].at)
            if kind == "wood" and region.intersects(cores[place]):
                self._woods[place].append(n)
            if kind != "hill" and (kind != "wood" or on_it):
                self._shelters[place].append(every[n])
            if kind in ("hedge", "wall") or (kind == "hill" and on_it) or n in self._woods[place]:
                own.append((place, n))
        self._ignored = np.zeros((len(bodies), len(every)), bool)
        """What blocks no line to or from each base: itself, its screen, and the scenery that it is at."""
        self._ignored[tuple(np.array(own, np.int64).reshape(-1, 2).T)] = True

    def nearest(self, unit: Unit, model: Model, target: Unit) -> Sighting:
        """The nearest model of the target that this one sees, or why it sees none."""
        row, army = self.row(unit, model, target.side), self.armies[target.side]
        return self._sighting(unit.body(model), row, army, row.nearest.item(army.units[target.id]))

    def sees(self, unit: Unit, model: Model, target: Unit, other: Model) -> Sighting:
        row, army = self.row(unit, model, target.side), self.armies[target.side]
        return self._sighting(unit.body(model), row, army, army.columns[target.body(other).id])

    def reason(self, blocker: int) -> str:
        return self._reasons[blocker]

    def _sighting(self, model: Model, row: Row, army: _Army, column: int) -> Sighting:
        other, distance, end = army.bodies[column], row.gaps.item(column), row.ends.item(column)
        if model.role == "machine":  # It pivots, and measures from its front.
            distance = max(0.0, gap_to(other.footprint, shapely.Point(model.at)) - model.depth / 2)
        line, blocker = (row.eye, (end.real, end.imag)), row.blockers.item(column)
        if blocker >= 0:
            stop = Obstacle(self._obstacles[blocker].name, self._obstacles[blocker].region)
            return Sighting(other, distance, reason=self.reason(blocker), obstacles=(stop,), tried=line)
        if reason := self.reason(blocker):
            return Sighting(other, distance, reason=reason)
        shelters = [
            each
            for each in self._shelters[self._places[other.id]]
            if each.kind == "wood" or each.region.intersects(shapely.LineString([model.at, other.at]))
        ]
        # Hard cover takes the place of soft (F13).
        hard = [each for each in shelters if each.kind not in ("hedge", "wood")]
        cover: Cover = "hard" if hard else "soft" if shelters else ""
        givers = tuple(Obstacle(each.name, each.region) for each in hard or shelters)
        return Sighting(other, distance, line, cover=cover, obstacles=givers)

    def row(self, unit: Unit, model: Model, side: Side) -> Row:
        model = unit.body(model)
        if (model, side) not in self._rows:
            self._rows[model, side] = self._row(unit, model, self.armies[side])
        return self._rows[model, side]

    def _row(self, unit: Unit, model: Model, army: _Army) -> Row:
        eye, parts = model.at, army.cores.copy()
        if not all_round(unit, model):
            eye, ahead = model.front, arc(model)
            cut = ~shapely.covers(ahead, parts)
            crossing = cut & shapely.intersects(ahead, parts)
            parts[cut] = shapely.Polygon()
            parts[crossing] = shapely.intersection(ahead, army.cores[crossing])
        blockers, ends = np.full(len(parts), _OUT), np.zeros(len(parts), complex)
        me = self._places[model.id]
        woods = [(wood, -1, self._beyond(wood, shapely.Point(eye))) for wood in self._woods[me]]
        asked = np.flatnonzero(shapely.area(parts) >= EPSILON)
        blockers[asked], ends[asked] = self._look(unit, model, eye, parts[asked], army.places[asked], woods)
        # Few are left in sight, so only now does each bring the wood that it stands in.
        asked = np.array([c for c in np.flatnonzero(blockers == SEEN) if self._woods[army.places[c]]], int)
        if len(asked):
            places = army.places[asked]
            woods += [
                (wood, place, self._beyond(wood, core))
                for place, core in zip(places, army.cores[asked], strict=True)
                for wood in self._woods[place]
            ]
            blockers[asked], ends[asked] = self._look(unit, model, eye, parts[asked], places, woods)
        gaps = shapely.distance(model.footprint.core, army.cores)
        order = np.lexsort((gaps, blockers == _OUT, blockers != SEEN, army.unit_of))
        return Row(eye, gaps, blockers, ends, order[army.starts])

    def _beyond(self, wood: int, end: BaseGeometry) -> Edges:
        """The wood that is too far from this end of a line to see through."""
        if (wood, end) not in self._glades:
            glade = end.buffer(self.position.numbers.wood_depth, 32)
            self._glades[wood, end] = Edges.of([self._obstacles[wood].region.difference(glade)])
        return self._glades[wood, end]

    def _look(
        self,
        unit: Unit,
        model: Model,
        eye: Point,
        parts: np.ndarray,
        places: Indices,
        woods: list[tuple[int, int, Edges]],
    ) -> tuple[Indices, Points]:
        """`woods` stand in for those that an end is within: each has the target that it is for, or -1."""
        rules, me, count = self.position.house_rules, self._places[model.id], len(self._obstacles)
        level, own = self._levels[me], self._units == unit.id
        usual = np.ones(count, bool)
        if model.role == "machine" and rules.machines_over_enemies:  # F16
            usual = ~np.isin(self._units, [each.id for each in self.position.enemies(unit)])
        over_ranks = level > 0 and rank_of(unit, model) < self.position.numbers.hill_ranks
        usual[own] = unit.formation == "ranked" and not over_ranks
        stands_for = np.array([*range(count), *(wood for wood, _, _ in woods)])
        only_for = np.array([-1] * count + [place for _, place, _ in woods])

        def blocks(targets: Indices, walls: Indices) -> Flags:
            them, n = places[targets], stands_for[walls]
            high = self._tops[n] > np.maximum(level, self._levels[them])
            high &= ~self._hills[n] | (self._footings[n] > np.minimum(level, self._levels[them]))
            ignored = self._ignored[me, n] | self._ignored[them, n]
            counts = np.where(walls < count, ~ignored, (only_for[walls] < 0) | (only_for[walls] == them))
            large = rules.large_monsters_see_over & (self._large[me] | self._large[them])  # F5
            tall = np.where(large & self._troops[n], self._monsters[n], usual[n])
            return np.asarray(high & counts & tall)

        walls = Edges.joined([self._edges, *(edges for _, _, edges in woods)])
        found, ends = seen_from(eye, Edges.of_simple(parts), walls, blocks, SEAM)
        blocker = stands_for[found]
        return np.where(found == SEEN, SEEN, np.where(own[blocker], _OWN, blocker)), ends


_last: list[tuple[Position, Sightlines]] = []


def sightlines(position: Position) -> Sightlines:
    """The same are kept for as long as no model has moved or died."""

    def scene(each: Position) -> tuple[object, ...]:
        units = [(unit.id, unit.name, unit.side, unit.formation, unit.models) for unit in each.units]
        return each.terrain, each.numbers, each.house_rules, units

    kept = (lines for known, lines in _last if known is position or scene(known) == scene(position))
    found = next(kept, None) or Sightlines(position)
    _last[:] = [(position, found)]
    return found
