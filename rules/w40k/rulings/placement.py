"""Where a model may stand: on the table, clear of bases and walls, on a floor that bears it, in its zone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

import shapely
from shapely.geometry.base import BaseGeometry

from geometry.distance import Footprints, widest_circle
from geometry.shapes import OUTLINE_ERROR, Box, Outline, Shape
from rules.core.pieces import Violation, merged
from rules.core.stored import Side, opponent
from rules.core.terrain import Feature, Floor, Terrain, polygon, table_region
from rules.w40k.abilities.in_force import all_have, model_is
from rules.w40k.rulings.limits import (
    LEVEL,
    Apart,
    AtEdge,
    Inside,
    Limit,
    OnTable,
    Outside,
    areas,
    crowded,
    more_than,
    trimmed,
)
from rules.w40k.rulings.ranges import bounds, is_frame, measured, near
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

INFILTRATION = 8.0
SOLID_HEIGHT = 3.0
"""Windows and doors up to here are shut (13.11)."""


def is_deploying(position: Position, side: Side) -> bool:
    """Whether its units must keep to their zone: unless the player has said, while most of them do.

    Never under the engine, which checks its own deployments, and lets a Scout move leave the zone.
    """
    outline = position.terrain.zones.of(side)
    if position.turn.round or position.agenda is not None or not outline:
        return False
    if position.turn.deploying is not None:
        return position.turn.deploying
    units = [unit for unit in position.army(side) if not (unit.on_table and all_have(unit, "Infiltrators"))]
    return not units or 2 * sum(_at_home(unit, outline) for unit in units) > len(units)


@lru_cache(maxsize=1024)
def _at_home(unit: Unit, zone: Outline) -> bool:
    bases = Footprints.of([model.footprint for model in unit.living])
    return not unit.on_table or bool(bases.within(polygon(zone)).any())


def placement(position: Position, unit: Unit, *, zone: bool, slack: float = 0.0) -> list[Violation]:
    """What is wrong with where the unit stands, one violation for each cause.

    It need not be in the position yet; a unit there with its id is left out. With `zone` it is judged as a
    deployment. `slack` asks for that much room from walls, zone edges and an Infiltrator's enemies.
    """
    if not unit.on_table:
        return []
    models = unit.living
    found = standing(position.terrain, unit, *models, slack=slack)
    bases = [model.footprint for model in models]
    for i, j, over in crowded(bases, bases) if len(models) > 1 else ():
        if not stacked(models[i], models[j]):
            found.append(Violation("03.01", "On top of another model of its unit", (models[i].id,), over))
    found += broken(models, lambda model: base_limits(position, unit, model, bounds(unit)))
    if zone:
        outside = broken(models, lambda model: zone_limits(position.terrain, unit.side, model, slack))
        if outside and all_have(unit, "Infiltrators"):
            outside = broken(models, lambda model: infiltration_limits(position, unit, model, slack))
        found += outside
    return merged(found)


def standing(terrain: Terrain, unit: Unit, *models: Model, slack: float = 0.0) -> list[Violation]:
    """Some of the unit's models against the table's edge, the walls and the floors."""
    found = broken(models, lambda model: terrain_limits(terrain, model, slack))
    text = "Only infantry, beasts, swarms, monsters and flyers may stand above the ground"
    perched = tuple(model.id for model in models if model.elevation > LEVEL and not may_climb(unit, model))
    return [Violation("13.06", text, perched), *found] if perched else found


def may_climb(unit: Unit, model: Model) -> bool:
    """Whether it may stand above ground level (13.06)."""
    return model_is(unit, model, "Infantry", "Beast", "Swarm", "Fly", "Monster")


def blank(model: Model) -> Model:
    """The model with only what decides its limits, so that like models share the work."""
    frame = ("Frame",) if is_frame(model.keywords) else ()
    return Model(
        "", (0.0, 0.0), 0.0, model.elevation, "", model.base, model.silhouette, model.height, keywords=frame
    )


def broken(models: Iterable[Model], limits: Callable[[Model], Iterable[Limit]]) -> list[Violation]:
    kinds: dict[Model, list[Model]] = {}
    for model in models:
        kinds.setdefault(blank(model), []).append(model)
    return [
        each for kind, alike in kinds.items() for limit in limits(kind) for each in limit.violations(alike)
    ]


def turns_freely(model: Model) -> bool:
    """Whether its facing makes no difference to where it may stand."""
    return bool(model.footprint.radius and model.outline.radius)


def footing(terrain: Terrain, model: Model, within: BaseGeometry | None = None) -> BaseGeometry:
    """The centres at which the terrain lets the model stand, at its level and facing."""
    limits = terrain_limits(terrain, blank(model), 0.0)
    if within is not None and not turns_freely(model):
        # A facing is seldom asked about twice, so the rest of the table is not worth working out.
        return trimmed(within, limits, model.facing)
    whole = _footing(terrain.table, limits, 0.0 if turns_freely(model) else model.facing)
    return whole if within is None else areas(whole & within)


def overhang_limits(terrain: Terrain, model: Model) -> list[Limit]:
    """Those of the terrain's that bind more of the model than its base."""
    return [
        each for each in terrain_limits(terrain, blank(model), 0.0) if each.shape != model.footprint.shape
    ]


@lru_cache(maxsize=512)
def _footing(table: tuple[float, float], limits: Sequence[Limit], facing: float) -> BaseGeometry:
    found = trimmed(shapely.box(0, 0, *table), limits, facing)
    shapely.prepare(found)
    return found


@lru_cache(maxsize=512)
def terrain_limits(terrain: Terrain, model: Model, slack: float) -> tuple[Limit, ...]:
    base, foot = model.footprint.shape, model.elevation
    limits: list[Limit] = [OnTable("03.01", "Over the table's edge", base, terrain.table)]
    if foot > LEVEL:
        nothing = f'Nothing to stand on {foot:g}" up'
        limits.append(
            Inside("13.06", "The base overhangs its floor", base, surface_at(terrain, foot), nothing)
        )

    def clear_of(some: Iterable[Feature | Floor], rule: str, text: str, shape: Shape = base) -> None:
        if outlines := tuple(solid.outline for solid in some):
            limits.append(Outside(rule, text, shape, outlines, slack))

    walls = [each for each in solids(terrain) if isinstance(each, Feature) and each.height > foot + LEVEL]
    clear_of(walls, "03.01", "Partway through a wall")
    for height in sorted({floor.height for floor in terrain.floors}):
        if foot + LEVEL < height < foot + model.height - LEVEL:
            floors = (floor for floor in terrain.floors if floor.height == height)
            clear_of(floors, "03.01", f'Too tall to stand under the {height:g}" floor')
    if model.outline.shape != base:
        # What overhangs the base is taken to be half way up: a sponson is low, and an aircraft's wing is not.
        shut = (w for w in walls if w.category == "dense" and foot + model.height / 2 <= shut_height(w))
        clear_of(shut, "13.06.01", "Part of the model is through a solid wall", model.outline.shape)
    return tuple(limits)


def solids(terrain: Terrain) -> list[Feature | Floor]:
    """What a model may climb and stand on, and may not end partway through."""
    return [*(feature for feature in terrain.features if feature.category != "exposed"), *terrain.floors]


def shut_height(wall: Feature) -> float:
    """How far up a dense feature has no opening."""
    return min(wall.height, SOLID_HEIGHT) if wall.windows else wall.height


@lru_cache(maxsize=64)
def surface_at(terrain: Terrain, height: float) -> BaseGeometry:
    """All that bears a base at this height: floors, and the tops of features."""
    return shapely.union_all(
        [polygon(top.outline) for top in solids(terrain) if abs(top.height - height) <= LEVEL]
    )


def stacked(a: Model, b: Model) -> bool:
    return a.elevation >= b.elevation + b.height - LEVEL or b.elevation >= a.elevation + a.height - LEVEL


def base_limits(position: Position, unit: Unit, model: Model, box: Box, spacing: float = 0.0) -> list[Apart]:
    """Off the bases of the other units that are near the box."""
    others = near((other for other in position.on_table() if other.id != unit.id), box, spacing)
    return [off_bases(other, model, spacing) for other in others]


@lru_cache(maxsize=1024)
def off_bases(other: Unit, model: Model, spacing: float) -> Apart:
    bases = tuple(each.footprint for each in other.living if not stacked(model, each))
    return Apart("03.01", f"On top of {other.title}", model.footprint.shape, bases, spacing)


def away_from(enemies: Iterable[Model], model: Model, inches: float, rule: str, text: str) -> Apart:
    """More than `inches` from each, horizontally."""
    return Apart(rule, text, measured(model).shape, tuple(map(measured, enemies)), more_than(inches))


def part_within(model: Model, width: float) -> Shape | None:
    """What must lie wholly in a strip this wide: all that is measured to, or else the base (03.02.02)."""
    shapes = measured(model).shape, model.footprint.shape
    return next((shape for shape in shapes if min(shape.length, shape.width) <= width + OUTLINE_ERROR), None)


@lru_cache(maxsize=512)
def zone_limits(terrain: Terrain, side: Side, model: Model, slack: float = 0.0) -> tuple[Limit, ...]:
    """Wholly in its zone. A base too large for that stands against its own table edge instead."""
    if not (outline := terrain.zones.of(side)):
        return ()
    zone, edge = polygon(outline), table_region(terrain).boundary
    part, base = part_within(model, _width(outline)), model.footprint.shape
    if part is None and (own_edge := edge & zone).length:
        text = "Too large for its zone, so it must touch its own table edge"
        return (AtEdge("03.02.02", text, base, terrain.table, own_edge),)
    inner = zone - (zone.boundary - edge.buffer(OUTLINE_ERROR)).buffer(slack) if slack else zone
    return (Inside("03.02", "Outside its deployment zone", part or base, inner),)


@lru_cache(maxsize=16)
def _width(zone: Outline) -> float:
    return widest_circle(polygon(zone))


def infiltration_limits(position: Position, unit: Unit, model: Model, slack: float = 0.0) -> Iterator[Limit]:
    inches, text = INFILTRATION + slack, f'Infiltrating within {INFILTRATION:g}" of'
    if theirs := position.terrain.zones.of(opponent(unit.side)):
        yield Outside("24.20", f"{text} the enemy zone", measured(model).shape, (theirs,), more_than(inches))
    for enemy in position.enemies(unit):
        yield away_from(enemy.living, model, inches, "24.20", f"{text} {enemy.title}")
