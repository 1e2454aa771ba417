"""Benefit of Cover (13.08), Stealth (24.33), Smokescreen (15.10) and Plunging Fire (22.05)."""

from geometry.distance import within
from rules.w40k.abilities.in_force import allows, has_keyword, model_is
from rules.w40k.rulings.limits import LEVEL
from rules.w40k.rulings.ranges import distances
from rules.w40k.rulings.sight import blockers
from rules.w40k.rulings.sight.visibility import Sightlines, crowd, sees, unit_sightlines
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

PLUNGING_HEIGHT = 3.0
TOWERING_RANGE = 12.0


def cover(position: Position, shooter: Unit, target: Unit) -> tuple[bool, ...]:
    """For each living model of the shooter, whether the target unit has cover against it."""
    return tuple(unit_sightlines(position, shooter, target).cover[:, 0].tolist())


def screened(position: Position, shooter: Unit, target: Unit, smoke: Unit) -> tuple[bool, ...]:
    """For each living shooter, whether the smoke unit is the target or keeps it from being fully visible."""
    if smoke.id == target.id:
        return (True,) * len(shooter.living)
    terrain, screens = position.terrain, [blockers.model_obstacle(smoke, m) for m in smoke.living]
    scenery = blockers.Scenery(screens, blockers.terrain_scenery(terrain))
    seen = Sightlines(scenery, crowd(terrain, (shooter,)), crowd(terrain, (target,)))
    return tuple(not all(row) for row in seen.fully_visible(blockers.HULL))


def screening(position: Position, shooter: Unit, target: Unit) -> list[Unit]:
    """The other units whose rules give the target cover wherever they partly hide it."""
    return [
        unit
        for unit in position.on_table()
        if allows(unit, "screen_all") or (unit.side == target.side and allows(unit, "screen_friends"))
        if unit.id not in (shooter.id, target.id)
    ]


def has_high_ground(model: Model) -> bool:
    return model.elevation >= PLUNGING_HEIGHT - LEVEL


def plunging_fire(position: Position, unit: Unit, model: Model, target: Unit) -> bool:
    """Whether the model's ranged attacks on the target have their BS improved by 1."""
    upstairs = has_high_ground(model)
    if not (upstairs or model_is(unit, model, "Towering")):
        return False
    if has_keyword(unit, "Aircraft") or has_keyword(target, "Aircraft"):
        return False
    return (
        any(each.elevation <= LEVEL for each in target.living)
        and (upstairs or within(float(distances([model], target.living).min()), TOWERING_RANGE))
        and bool(sees(position, unit, target)[[each.id for each in unit.living].index(model.id)].any())
    )
