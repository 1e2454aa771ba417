"""Who rides in which transport, and who must wait in reserves, before anything is set down (18.01, 20.01)."""

from collections.abc import Collection

from msgspec.structs import replace

from rules.core.stored import InputError, Side
from rules.w40k.abilities.in_force import has_keyword, profile_of
from rules.w40k.analysis.deployment.roles import roles
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.engine.moving import embarked, to_reserves
from rules.w40k.engine.phases.muster import reserves_violations
from rules.w40k.rulings.moves.spec import arrives_anywhere
from rules.w40k.rulings.permissions import boarding_violations
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.units import Unit

FAST = 10.0
"""A unit with this Move has no need of a lift."""
_PLACES = {"ride": "embarked", "reserve": "reserves"}


def declared(position: Position, side: Side, units: Collection[str]) -> Position:
    """With these units where the player's roles ask, and their transports filled.

    One that is embarked or in reserves stays so, unless the player has given it another role.
    """
    for unit in map(position.unit, units):
        if unit.role == "reserve" and unit.place != "reserves":
            position = position.with_units(replace(to_reserves(unit), provisional=False))
            if broken := reserves_violations(position, side):
                raise InputError(f"{unit.title} cannot start in reserves. {broken[0].text}")
        elif unit.role and unit.place not in ("table", _PLACES.get(unit.role)):
            position = position.with_units(replace(unit, place="undeployed", aboard=None))
    free = [unit for unit in map(position.unit, units) if unit.place in ("table", "undeployed")]
    fleet = [each for each in position.army(side) if each.capacity and each.place in ("table", "undeployed")]
    for unit in (each for each in free if each.role == "ride"):
        able = (
            ride for ride in fleet if ride.id != unit.id and not boarding_violations(position, unit, ride)
        )
        if not (ride := min(able, key=lambda each: len(passengers(position, each)), default=None)):
            raise InputError(f"{unit.title} is to ride, but no transport has room for it")
        position = _aboard(position, unit, ride)
    given = roles(position, side)
    waiting = sorted((u for u in free if not (u.role or u.capacity)), key=lambda u: -_need(u, given[u.id]))
    fleet = [each for each in fleet if each.id in units]
    # A large transport takes first those that fit no other, and each has one unit before any has two.
    for second in (False, True):
        for ride in sorted(fleet, key=lambda each: -worth(each)):
            if second or not passengers(position, ride):
                # A dedicated transport that starts empty is destroyed.
                must = has_keyword(ride, "Dedicated Transport") and not passengers(position, ride)
                fitting = (u for u in waiting if not boarding_violations(position, u, ride))
                if rider := next((u for u in fitting if must or _need(u, given[u.id]) > 0), None):
                    waiting.remove(rider)
                    position = _aboard(position, rider, ride)
    return position


def _aboard(position: Position, unit: Unit, ride: Unit) -> Position:
    return position.with_units(replace(embarked(unit, ride.id), provisional=False))


def _need(unit: Unit, role: str) -> float:
    """Slow troops that work up close gain most. Below 0, it has a better use on foot."""
    pace = min(profile_of(unit, model).M for model in unit.living)
    if role not in ("stage", "shoot") or pace >= FAST:
        return -1 - 2 * (role == "hold_home") - (role == "infiltrate")
    longest = max((weapon.inches for model in unit.living for weapon in model.weapons), default=0.0)
    if role == "shoot" and longest > 24:
        return -0.5
    return worth(unit) * (0.7 if arrives_anywhere(unit) or role == "shoot" else 1.0)
