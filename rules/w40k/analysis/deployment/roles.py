"""What each unit is for in a deployment, and the order in which an army is set down."""

from typing import get_args

import numpy as np
from msgspec.structs import replace

from rules.core.stored import Side, opponent
from rules.w40k.abilities.in_force import all_have, has_keyword, model_is, profile_of
from rules.w40k.analysis.evaluation.strikes import blows, fire, oc_of, worth
from rules.w40k.rulings.moves.spec import arrives_anywhere
from rules.w40k.rulings.objectives import control, models_in_range
from rules.w40k.rulings.permissions import boarding_violations
from rules.w40k.rulings.regions import places
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.units import Model, Profile, Unit, UnitRole

ROLE_NAMES: dict[UnitRole, str] = {
    "hold_home": "Hold home",
    "screen": "Screen",
    "stage": "Stage",
    "shoot": "Shoot a lane",
    "infiltrate": "Infiltrate",
    "ride": "Ride",
    "reserve": "Reserve",
}
LANE = 24.0
"""Guns that reach this far have a lane to shoot down in the first turn."""
CHEAP = 0.06
CHAFF = 30.0
"""The share of an army that one screen may cost, and the points of each of its models."""
MOST_SCREENS = 2
_DROPS: tuple[UnitRole, ...] = ("infiltrate", "hold_home", "screen", "stage", "shoot")
_YARDSTICKS = tuple(
    Unit("", "defender", tuple(Model(str(n), (0.0, 0.0), profile=profile) for n in range(count)), points=200)
    for count, profile in ((10, Profile(T=4, Sv=3, W=2)), (1, Profile(T=10, Sv=3, W=14)))
)
"""A squad and a tank, so that a unit's role does not change with the opponent."""


def homes(position: Position, side: Side) -> list[str]:
    """The objectives in the side's own zone."""
    return [place.id for place in places(position.terrain).values() if place.home == side]


def holds_home(position: Position, side: Side) -> bool:
    held = control(position)
    return all(held[each].side == side for each in homes(position, side))


def role_of(position: Position, unit: Unit) -> UnitRole:
    """The player's choice, or else one from its datasheet, the mission and where it has been put."""
    return roles(position, unit.side).get(unit.id, "stage")


def roles(position: Position, side: Side) -> dict[str, UnitRole]:
    """For each living unit of the side."""
    army = position.army(side)
    found = {unit.id: role for unit in army if (role := unit.role or _plain_role(unit))}
    free = [unit for unit in army if not unit.role and unit.place in ("table", "undeployed")]
    holders = [unit for unit in free if oc_of(unit) and found.get(unit.id) != "reserve"]
    for home in homes(position, side)[list(found.values()).count("hold_home") :]:
        if holders:
            holders.remove(holder := min(holders, key=lambda unit: _cost_at_home(position, unit, home)))
            found[holder.id] = "hold_home"
    if arrivals_of(position, opponent(side)):
        most = CHEAP * sum(map(worth, army))
        cheap = (u for u in free if u.id not in found and worth(u) <= most and _is_chaff(u))
        wanted = max(0, MOST_SCREENS - list(found.values()).count("screen"))
        for unit in sorted(cheap, key=lambda unit: worth(unit) / len(unit.living) ** 0.5)[:wanted]:
            found[unit.id] = "screen"
    return {unit.id: found.get(unit.id) or ("shoot" if is_gunner(unit) else "stage") for unit in army}


def _is_chaff(unit: Unit) -> bool:
    special = unit.capacity or any(model_is(unit, model, "Character") for model in unit.living)
    return not special and worth(unit) <= CHAFF * max(2, len(unit.living))


def _plain_role(unit: Unit) -> UnitRole | None:
    if unit.place == "embarked":
        return "ride"
    if unit.place == "reserves" or has_keyword(unit, "Aircraft"):
        return "reserve"
    return "infiltrate" if all_have(unit, "Infiltrators") else None


def _cost_at_home(position: Position, unit: Unit, home: str) -> tuple[bool, float]:
    """One that has been put there comes first. Otherwise, the one that the rest of the table misses least."""
    there = not unit.provisional and home in models_in_range(position.terrain, unit)
    pace = max(profile_of(unit, model).M for model in unit.living)
    missed = worth(unit) * (1 + pace / 12) * (0.8 if is_gunner(unit) else 1.0)
    needed = bool(unit.capacity) + all_have(unit, "Infiltrators") + (len(unit.living) == 1) / 2
    needed += has_keyword(unit, "Character") / 2
    return not there, missed * (1 + needed)


def arrivals_of(position: Position, side: Side) -> list[Unit]:
    """Its units that could land in the other side's back field: in reserves, or yet to say."""
    open_ = (u for u in position.army(side) if u.place in ("reserves", "undeployed") or u.provisional)
    return [unit for unit in open_ if arrives_anywhere(unit)]


def is_gunner(unit: Unit) -> bool:
    """Whether it does more down a lane than half of what it does in a fight."""
    far = sum(float(fire(unit, each, np.array([LANE]))[0]) for each in _YARDSTICKS)
    melee = sum(blows(unit, each) for each in _YARDSTICKS)
    return not unit.capacity and far > max(0.08 * worth(unit), melee / 2)


def possible_roles(position: Position, unit: Unit) -> list[UnitRole]:
    """Those that the player may give it."""
    empty = Position(units=tuple(each for each in position.army(unit.side) if each.place != "embarked"))
    able = {
        "hold_home": oc_of(unit) and homes(position, unit.side),
        "infiltrate": all_have(unit, "Infiltrators"),
        "ride": any(not boarding_violations(empty, unit, e) for e in empty.units if e.id != unit.id),
        "reserve": not has_keyword(unit, "Fortification"),
    }
    every: tuple[UnitRole, ...] = ("reserve",) if has_keyword(unit, "Aircraft") else get_args(UnitRole)
    return [role for role in every if able.get(role, True)]


def with_role(position: Position, unit: Unit, role: UnitRole | None) -> Position:
    """None leaves the choice to Warboard."""
    return position.with_units(replace(unit, role=role))


def drop_order(position: Position, side: Side) -> list[str]:
    """The units that start on the table or are yet to. Those that give least away go first.

    Infiltrators take their ground before the enemy's can. The costliest guns wait to see their targets.
    """
    given = roles(position, side)

    def turn(unit: Unit) -> tuple[int, float]:
        role = given[unit.id] if given[unit.id] in _DROPS else "stage"
        return _DROPS.index(role), sum(map(worth, (unit, *passengers(position, unit))))

    army = (unit for unit in position.army(side) if unit.place in ("table", "undeployed"))
    return [unit.id for unit in sorted(army, key=turn)]
