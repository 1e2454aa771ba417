"""The table as sight geometry: what blocks a line, what only spoils full visibility, and who ignores what."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.caches import TABLES, per_table, weighed
from geometry.shapes import EPSILON, MM, Floats
from geometry.sight.scene import Blocker, Prism, Scene
from rules.core.landmarks import area_name, feature_name
from rules.core.notation import shape_of
from rules.core.terrain import Feature, Terrain, WholeArea, polygon, whole_areas
from rules.w40k.rulings.placement import shut_height
from rules.w40k.rulings.ranges import Stands
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

LINE_WIDTH = MM
_BOTH_WAYS = np.array([[1.0, 0, -1, 0], [0, 1, 0, -1]])
"""Turns x and y into x, y, minus x and minus y."""

OBSCURING, WALL, WINDOWS, CLUTTER, HULL = 1, 2, 4, 8, 16
BLOCKS = OBSCURING | WALL | HULL
GIVES_COVER = OBSCURING | WALL | WINDOWS | CLUTTER
DENSE = WALL | WINDOWS


class Reason(Struct, frozen=True):
    """Why one model sees another, or does not."""

    reason: str
    rule: str
    blocker: str | None = None
    """The id of the area, feature, floor or model in the way."""
    margin: float | None = None
    """How far beyond the rule's range the observer is, where a range decides."""

    def __str__(self) -> str:
        return f"{self.reason} ({self.rule})"


Obstacle = tuple[Blocker, Reason]


class Scenery:
    """Obstacles, on top of any that are `under` them."""

    def __init__(self, obstacles: Sequence[Obstacle], under: "Scenery | None" = None) -> None:
        self.scene: Scene = Scene((each for each, _ in obstacles), LINE_WIDTH, under.scene if under else None)
        self.obstacles: tuple[Obstacle, ...] = (*(under.obstacles if under else ()), *obstacles)
        named = (why for _, why in self.obstacles)
        self.denials: tuple[Reason, ...] = (*named, Reason("No clear line", "06.01"))
        """One for each of the scene's blockers, and last one for lines that no single blocker stops."""
        self.screens = under is not None
        """Whether any of them is a model."""


def area_group(area: WholeArea) -> str:
    return f"area {area.id}"


def _unit_group(unit: Unit) -> str:
    return f"unit {unit.id}"


def is_feature(blocker: Blocker) -> bool:
    """Not an area, a floor or a hull."""
    return bool(blocker.kind & (DENSE | CLUTTER)) and blocker.low < blocker.high


def feature_obstacles(terrain: Terrain, feature: Feature, height: float | None = None) -> Iterable[Obstacle]:
    """At its own height, or a supposed one."""
    name, region = feature_name(terrain, feature), polygon(feature.outline)
    feature = replace(feature, height=height) if height else feature
    dense = feature.category == "dense"
    open_above = shut_height(feature) < feature.height
    if open_above or not dense:
        spoiler = Blocker(region, high=feature.height, kind=WINDOWS if dense else CLUTTER)
        yield spoiler, Reason(f"Partly behind {name}", "13.08", feature.id)
    if dense:
        wall = Blocker(region, high=shut_height(feature), kind=WALL)
        yield wall, Reason(f"Blocked by {name}", "13.11", feature.id)


@lru_cache(maxsize=TABLES)
def terrain_scenery(terrain: Terrain) -> Scenery:
    obstacles = []
    for area in (each for each in whole_areas(terrain) if each.category != "exposed"):
        blocker = Blocker(area.region, kind=OBSCURING, group=area_group(area))
        obstacles.append((blocker, Reason(f"Obscured by {area_name(terrain, area.id)}", "13.10", area.id)))
    obstacles += (each for feature in terrain.features for each in feature_obstacles(terrain, feature))
    for floor in terrain.floors:
        slab = Blocker(polygon(floor.outline), floor.height, floor.height, WALL)
        why = f'Blocked by {feature_name(terrain, floor)}, {floor.height:g}" up'
        obstacles.append((slab, Reason(why, "06.01", floor.id)))
    return Scenery(obstacles)


def is_solid(model: Model) -> bool:
    """Hulls block sight. Models on bases do not: they are mostly air."""
    return shape_of(model.base).kind in ("rectangle", "outline") if model.solid is None else model.solid


def model_obstacle(unit: Unit, model: Model) -> Obstacle:
    top = model.elevation + model.height
    hull = Blocker(model.footprint.grown(), model.elevation, top, HULL, _unit_group(unit))
    return hull, Reason(f"Screened by {unit.title}", "06.01", model.id)


@lru_cache(maxsize=2048)
def _hulls(unit: Unit) -> tuple[Obstacle, ...]:
    return tuple(model_obstacle(unit, model) for model in unit.living if is_solid(model))


def scenery(position: Position) -> Scenery:
    """The terrain, and the models that block sight."""
    return _with_hulls(position.terrain, tuple(unit for unit in position.on_table() if _hulls(unit)))


@per_table(weighed(8, lambda found: sum(each.nbytes for each in found.scene.arrays)))
def _with_hulls(terrain: Terrain, units: tuple[Unit, ...]) -> Scenery:
    hulls = [hull for unit in units for hull in _hulls(unit)]
    return Scenery(hulls, terrain_scenery(terrain)) if hulls else terrain_scenery(terrain)


@lru_cache(maxsize=TABLES)
def _area_boxes(terrain: Terrain) -> Floats:
    """For each area its left, top, minus right and minus bottom."""
    boxes: Floats = np.array([area.region.bounds for area in whole_areas(terrain)]).reshape(-1, 4)
    return boxes * (1, 1, -1, -1)


def areas_near(terrain: Terrain, low: Floats, high: Floats) -> list[WholeArea]:
    """Those that may reach into the box with these corners."""
    meeting = (_area_boxes(terrain) <= (*high, -low[0], -low[1])).all(axis=1)
    return [whole_areas(terrain)[i] for i in np.flatnonzero(meeting)]


def areas_of(terrain: Terrain, models: Sequence[Model]) -> list[list[WholeArea]]:
    """The areas that each model is within. A toe is enough, and so is touching the edge (01.04.01)."""
    areas, bases = whole_areas(terrain), Stands.of(models).footprints
    reach = np.array([base.shape.reach + EPSILON for base in bases.each])
    boxes = bases.circles[:, :2] @ _BOTH_WAYS + reach[:, None]
    which, where = (_area_boxes(terrain) <= boxes[:, None]).all(axis=2).nonzero()
    found: list[list[WholeArea]] = [[] for _ in models]
    if len(which):
        inside = bases.some(which).within(np.fromiter((areas[i].region for i in where.tolist()), object))
        for model, area in zip(which[inside].tolist(), where[inside].tolist(), strict=True):
            found[model].append(areas[area])
    return found


@per_table(lru_cache(2048))
def _areas_known(terrain: Terrain, unit: Unit) -> list[list[WholeArea]]:
    """Empty until `areas_of_units` fills it."""
    return []


def areas_of_units(terrain: Terrain, units: Sequence[Unit]) -> list[list[list[WholeArea]]]:
    """The same for each unit's living models, remembered. An army at once costs little more than a unit."""
    known = [_areas_known(terrain, unit) for unit in units]
    if new := [(unit.living, each) for unit, each in zip(units, known, strict=True) if not each]:
        found = iter(areas_of(terrain, [model for models, _ in new for model in models]))
        for models, each in new:
            each[:] = list(islice(found, len(models)))
    return known


def prism(unit: Unit, model: Model, areas: Iterable[WholeArea]) -> Prism:
    """The model as it sees and is seen, given the areas that it is within."""
    ignores = (_unit_group(unit), *map(area_group, areas))
    return Prism(model.outline, model.elevation, model.elevation + model.height, ignores)
