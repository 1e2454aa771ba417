"""A lattice of spots at which `evaluation` weighs standing, and what can be seen from each.

It only steers choices: whatever is chosen then passes the engine's exact rulings.
"""

from functools import cached_property, lru_cache

import numpy as np
import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.caches import per_table
from geometry.shapes import Flags, Floats, Indices, Point
from rules.core.terrain import Terrain
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.abilities.sense import bears_on_attacks
from rules.w40k.rulings.moves.passage import STEP_OVER, Gait, terrain_barriers
from rules.w40k.rulings.objectives import objectives
from rules.w40k.rulings.sight import blockers
from rules.w40k.rulings.sight.visibility import Crowd, Sightlines, party
from rules.w40k.state.turn import Activity
from rules.w40k.state.units import Model, Unit

SPACING = 2.5
MOST_STATIONS = 450
HULL_HEIGHT = 3.0
DETOURS = ((0.2, 7.0), (1.4, 1.5))
"""The inches added to a leg that passes so near a wall. The lattice is too coarse to rule one out."""
WATCHED_MODELS = 4
"""How many of a unit's models stand for it as a target."""


@lru_cache(maxsize=1024)
def spots_of(unit: Unit) -> Floats:
    return np.array([model.at for model in unit.living])


def centre(unit: Unit) -> Point:
    x, y = spots_of(unit).mean(axis=0).tolist()
    return x, y


@lru_cache(maxsize=1024)
def base_radius(unit: Unit) -> float:
    return max(model.footprint.shape.width for model in unit.living) / 2


@lru_cache(maxsize=1024)
def spread(unit: Unit) -> float:
    """The radius of the unit when it is drawn up tight."""
    return float(np.sqrt(sum(model.footprint.shape.reach**2 for model in unit.living) / 0.8))


def is_stopped_by_walls(unit: Unit) -> bool:
    return not has_keyword(unit, "Infantry", "Beast", "Swarm", "Fly")


class Stations:
    def __init__(self, terrain: Terrain) -> None:
        width, depth = terrain.table
        step = max(SPACING, (width * depth / MOST_STATIONS) ** 0.5)
        columns, rows = (max(1, round(side / step)) for side in (width, depth))
        spots = [
            ((i + 0.5) * width / columns, (j + 0.5) * depth / rows)
            for i in range(columns)
            for j in range(rows)
        ]
        spots += [objective.at for objective in objectives(terrain)]
        self.terrain = terrain
        self.at: Floats = np.array(spots)
        self._points = shapely.points(self.at)
        self.apart: Floats = np.linalg.norm(self.at[:, None] - self.at, axis=2)
        nearest = np.argsort(self.apart, axis=1, kind="stable")
        self._step, self._round = step, (nearest[:, 1:5] if len(spots) > 1 else nearest).T.copy()
        scouts = tuple(Model(str(n), at, height=2.0, keywords=("Infantry",)) for n, at in enumerate(spots))
        self.crowd = Crowd([party(terrain, Unit("", "attacker", scouts))])
        self.clear = self.look_at(self.crowd).clear
        self.lines: Floats = np.where(self.clear, self.apart, np.inf)

    def look_at(self, targets: Crowd) -> Sightlines:
        return Sightlines(blockers.terrain_scenery(self.terrain), self.crowd, targets)

    def gaps(self, region: BaseGeometry) -> Floats:
        return _gaps(self, region)

    def distances(self, spots: Floats) -> Floats:
        """From each station to the nearest of the spots."""
        return np.asarray(np.sqrt(self._squares(spots).min(axis=0)))

    def _squares(self, spots: Floats) -> Floats:
        return np.asarray((spots[:, :1] - self.at[:, 0]) ** 2 + (spots[:, 1:] - self.at[:, 1]) ** 2)

    def under(self, unit: Unit) -> Indices:
        """The station nearest to each of its models."""
        return np.asarray(self._squares(spots_of(unit)).argmin(axis=1))

    def blurred(self, values: Floats, radius: float) -> Floats:
        """For a unit so wide, which stands partly on the stations round its own."""
        share = min(0.6, radius / (2 * SPACING))
        around = values[self._round].sum(axis=0) / len(self._round)
        return np.asarray(np.maximum(values, (1 - share) * values + share * around))

    def walks(self, unit: Unit) -> Floats:
        """The inches between each two stations, round the walls if these stop the unit."""
        return self.round_walls if is_stopped_by_walls(unit) else self.apart

    @cached_property
    def round_walls(self) -> Floats:
        walls = terrain_barriers(self.terrain, Gait(HULL_HEIGHT, STEP_OVER), 0.0)
        pairs = np.argwhere(np.triu(self.apart <= 2.4 * self._step, 1))
        legs, inches = shapely.linestrings(self.at[pairs]), self.apart[tuple(pairs.T)]
        for margin, detour in DETOURS:
            near = shapely.STRtree([wall.footprint.grown(margin) for wall in walls]).query(legs, "intersects")
            inches[np.unique(near[0])] += detour
        found = np.where(self.apart > 0, 1e3, 0.0).astype(np.float32)
        found[tuple(pairs.T)] = found[tuple(pairs.T[::-1])] = inches
        for by in range(len(found)):
            np.minimum(found, found[by, :, None] + found[by], out=found)
        return found.astype(float)

    def point(self, station: int) -> Point:
        x, y = self.at[station].tolist()
        return x, y


@lru_cache(maxsize=2)
def stations_of(terrain: Terrain) -> Stations:
    return Stations(terrain)


@per_table(lru_cache(256))
def station_of(stations: Stations, unit: Unit) -> int:
    return int(stations.distances(np.array([centre(unit)])).argmin())


@per_table(lru_cache(256))
def _gaps(stations: Stations, region: BaseGeometry) -> Floats:
    return np.asarray(shapely.distance(stations._points, region))


class Bearing:
    """One unit from every station."""

    def __init__(self, stations: Stations, unit: Unit) -> None:
        living = unit.living
        self.gap: Floats = np.maximum(stations.distances(spots_of(unit)) - base_radius(unit), 0.0)
        self._watched = tuple(living[n] for n in _outermost(spots_of(unit)))
        self._stations, self._unit, self._radius = stations, unit, base_radius(unit)
        self._lines: dict[float, Floats] = {}

    def _look(self) -> Sightlines:
        """It takes 100 kB, so it is not kept."""
        return self._stations.look_at(Crowd([party(self._stations.terrain, self._unit, self._watched)]))

    @cached_property
    def clear(self) -> Flags:
        return np.asarray(self._look().clear.any(axis=1))

    @cached_property
    def seen(self) -> Flags:
        look = self._look()
        return look.by_party(look.visible)[:, 0]

    def starts(self, inches: float) -> Flags:
        """The stations that it can get to by going so far."""
        return self.gap <= max(inches - self._radius, self.gap.min())

    def line_after(self, inches: float) -> Floats:
        """The shortest clear shot that it would have after going so far."""
        if inches not in self._lines:
            stations, starts = self._stations, self.starts(inches)
            lines = stations.lines[starts].min(axis=0)
            self._lines[inches] = np.minimum(np.where(self.clear, self.gap, np.inf), lines - self._radius)
        return self._lines[inches]


def _outermost(spots: Floats) -> list[int]:
    """Those furthest each way, which are the first to be seen."""
    if len(spots) <= WATCHED_MODELS:
        return list(range(len(spots)))
    return sorted({*spots.argmin(axis=0).tolist(), *spots.argmax(axis=0).tolist()})


@per_table(lru_cache(1024))
def bearing(stations: Stations, unit: Unit) -> Bearing:
    """Units that differ only in their wounds, or in what they have done, share one."""
    unhurt = unit.with_models(lambda model: replace(model, wounds_lost=0, spent=()))
    shot = Activity(shot=unit.activity.shot, stayed_hidden=unit.activity.stayed_hidden)
    given = tuple(each for each in unit.conferred if not bears_on_attacks(each))
    plain = replace(unhurt, activity=shot, under_fire=(), battle_shocked=False, conferred=given)
    return _bearing(stations, plain)


@per_table(lru_cache(256))
def _bearing(stations: Stations, unit: Unit) -> Bearing:
    return Bearing(stations, unit)
