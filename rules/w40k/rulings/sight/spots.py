"""The sight ruling for one model set down at very many spots, which shaded maps are made from."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.caches import bytes_of, weighed
from geometry.clearance import centres_near
from geometry.grids import Grid, region_of, trace
from geometry.proof.prover import Prover
from geometry.shapes import Flags, Floats, Footprint, Indices, Point
from geometry.sight.scene import Prism, Prisms
from geometry.sight.watch import Figures, Spots, Watch
from geometry.traced import is_traced
from rules.core.terrain import Terrain, WholeArea, whole_areas
from rules.w40k.rulings.placement import surface_at, turns_freely
from rules.w40k.rulings.ranges import measured, measured_span
from rules.w40k.rulings.sight import blockers
from rules.w40k.rulings.sight.blockers import BLOCKS, DENSE, GIVES_COVER, Scenery
from rules.w40k.rulings.sight.visibility import Party, detection_range, going_to_ground, party, party_in
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

MOST_NODES = 300_000
_TILES = (3.2, 0.8)
_FACETS = 28
_STEP = 0.1
_POST = Model("", (0.0, 0.0), base="2")


class Probes(Struct, frozen=True):
    """A model at many spots. Spots that are alike in level and in the areas round them share a stand-in."""

    spots: Spots
    party: Party
    """The stand-ins, which are all at the origin."""
    grid: Grid


@lru_cache(maxsize=1)
def terrain_prover(terrain: Terrain) -> Prover:
    obscuring = (area for area in whole_areas(terrain) if area.category != "exposed")
    areas = [(blockers.area_group(area), area.region) for area in obscuring]
    return Prover(blockers.terrain_scenery(terrain).scene, areas, terrain.table, DENSE)


def table_grid(terrain: Terrain, step: float) -> Grid:
    """With a longer step where the table is so large that this one would take too long."""
    width, depth = terrain.table
    return Grid.over((0.0, 0.0, width, depth), max(step, (width * depth / MOST_NODES) ** 0.5))


@weighed(512, bytes_of)
def centres_within(area: BaseGeometry, base: Footprint) -> BaseGeometry:
    """Where the centre of a base, given at the origin, puts it within the area."""
    found = centres_near(area if base.radius or is_traced(area) else area.simplify(0.01), base)
    shapely.prepare(found)
    return found


def at_origin(model: Model) -> Model:
    return replace(model, at=(0.0, 0.0), facing=0.0 if turns_freely(model) else model.facing)


def stood_at(terrain: Terrain, model: Model, spot: Point) -> Model:
    """The model at that spot: on its own level where that has a floor, else on the ground."""
    upstairs = model.elevation and shapely.intersects_xy(surface_at(terrain, model.elevation), *spot)
    return replace(model, at=spot, elevation=model.elevation if upstairs else 0.0)


Footing = tuple[float, tuple[WholeArea, ...]]


def grid_probes(terrain: Terrain, unit: Unit, model: Model, grid: Grid) -> Probes:
    spots, footings = _sorted_grid(terrain, measured(at_origin(model)), model.elevation, grid)
    return Probes(spots, _stand_ins(unit, _faceted(model), footings), grid)


def _faceted(model: Model) -> Model:
    """With an oval silhouette as a polygon of few sides, which is near enough for a map and much quicker."""
    shape = model.outline.shape
    if shape.kind != "oval":
        return model
    angles = np.arange(_FACETS) * math.tau / _FACETS
    ring = np.column_stack([shape.length * np.cos(angles), shape.width * np.sin(angles)])
    ring /= 1 + math.cos(math.pi / _FACETS)
    return replace(model, silhouette=tuple((x, y) for x, y in ring.tolist()))


def _stand_ins(unit: Unit, model: Model, footings: Sequence[Footing]) -> Party:
    models = tuple(replace(at_origin(model), elevation=level) for level, _ in footings)
    return party_in(unit, models, [areas for _, areas in footings])


@lru_cache(maxsize=3)
def _sorted_grid(terrain: Terrain, base: Footprint, level: float, grid: Grid) -> tuple[Spots, list[Footing]]:
    points = grid.points()
    kinds, footings = _sorted_out(terrain, base, level, points)
    return Spots(points, kinds, [size for size in _TILES if size > 1.5 * grid.step]), footings


def _sorted_out(
    terrain: Terrain, base: Footprint, level: float, spots: Floats
) -> tuple[Indices, list[Footing]]:
    x, y = np.ascontiguousarray(spots.T)
    kinds = np.zeros(len(spots), np.int64)
    footings: list[Footing] = [(0.0, ())]
    if level:
        kinds[shapely.intersects_xy(surface_at(terrain, level), x, y)] = 1
        footings.append((level, ()))
    reach = base.shape.reach
    for area in blockers.areas_near(terrain, spots.min(axis=0) - reach, spots.max(axis=0) + reach):
        left, top, right, bottom = area.region.bounds
        boxed = (x >= left - reach) & (x <= right + reach) & (y >= top - reach) & (y <= bottom + reach)
        if len(near := np.flatnonzero(boxed)):
            inside = near[shapely.intersects_xy(centres_within(area.region, base), x[near], y[near])]
            before, which = np.unique(kinds[inside], return_inverse=True)
            kinds[inside] = len(footings) + which
            footings += [(footings[kind][0], (*footings[kind][1], area)) for kind in before.tolist()]
    return kinds, footings


@weighed(256, lambda found: 1000 * len(found))
def _bases(models: tuple[Model, ...]) -> Prisms:
    return Prisms.of(Prism(measured(model), *measured_span(model)) for model in models)


class Watchers:
    """Which spots a party sees, each of its models no further than its entry in `ranges`.

    `in_the_open` counts only those that terrain hides no part of.
    """

    def __init__(
        self,
        scenery: Scenery,
        watchers: Party,
        ranges: Floats,
        targets: Probes,
        *,
        in_the_open: bool = False,
    ) -> None:
        them, self._targets = targets.party, targets
        hidden = np.array(them.hidden)
        change = np.array(them.detection, dtype=float) + max(watchers.spotting)
        lone = them.lone if watchers.heeds_lone else None
        furthest = np.minimum(np.where(hidden, detection_range(change), np.inf), lone or np.inf)
        sure = np.where(hidden, detection_range(change - going_to_ground(them.unit)), np.inf)
        self._watch = Watch(
            scenery.scene,
            Figures(watchers.eyes, _bases(watchers.models), ranges),
            Figures(them.prisms, _bases(them.models), furthest, sure),
            targets.spots,
            kinds=BLOCKS,
            veiling=DENSE,
            spoiling=GIVES_COVER if in_the_open else 0,
        )

    def shade(self, among: Flags | None = None, finely: Flags | None = None) -> Flags:
        """The nodes of the probes' grid that are seen. The masks are those of `trace`."""
        grid = self._targets.grid
        return trace(grid, self._watch.sees, self._targets.spots.targets.reshape(grid.shape), among, finely)


def seen_region(position: Position, unit: Unit | None, models: Sequence[Model]) -> BaseGeometry:
    """The ground on which these models would see some part of a thin post as tall as a trooper.

    Hulls block, as in the ruling; Hidden does not count. Without a unit, the models belong to nobody.
    """
    terrain, nobody = position.terrain, Unit("", "attacker", ())
    grid = table_grid(terrain, _STEP)
    posts = grid_probes(terrain, nobody, _POST, grid)
    watchers = party(terrain, unit or nobody, tuple(models))
    seen = Watchers(blockers.scenery(position), watchers, np.full(len(models), np.inf), posts)
    return region_of(grid, seen.shade())


def seen_from(position: Position, spot: Point) -> BaseGeometry:
    """What a trooper on a 32 mm base would see from there."""
    return seen_region(position, None, [Model("", spot)])
