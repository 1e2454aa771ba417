"""What a unit is worth, and what one would take off another, wherever they stand."""

from collections import Counter
from functools import lru_cache
from typing import cast

import numpy as np
from msgspec.structs import replace

from geometry.shapes import Floats
from rules.w40k.abilities.attacks import Target, defends, longest_shot, target_of
from rules.w40k.abilities.in_force import profile_of
from rules.w40k.abilities.sense import bears_on_attacks
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.next_turn import chances_by_inches
from rules.w40k.rulings.attacks.pools import volley_wounds, wound_worth, wounds_left
from rules.w40k.rulings.attacks.weapons import supposed_shots, usable_weapons
from rules.w40k.rulings.objectives import objective_control
from rules.w40k.state.turn import Activity
from rules.w40k.state.units import Unit

FRONTAGE = 10
"""Of more models than this, some do not get to strike."""


@lru_cache(maxsize=2048)
def wound_price(unit: Unit) -> float:
    return wound_worth(unit) or WEIGHTS.unpriced_wound


@lru_cache(maxsize=2048)
def worth(unit: Unit) -> float:
    return wound_price(unit) * max(1, wounds_left(unit))


@lru_cache(maxsize=2048)
def pace_of(unit: Unit) -> float:
    return min(profile_of(unit, model).M for model in unit.living)


def share_taken(unit: Unit, points: Floats | float) -> Floats:
    """The mean share of the unit that is lost to attacks with so much mean harm. Some of that is overkill."""
    share = points / worth(unit)
    return cast(Floats, share / (1 + share**3) ** (1 / 3))


def kill_chance(unit: Unit, points: Floats | float) -> Floats:
    """That attacks with so much mean harm destroy it. The fewer its wounds, the more the dice decide."""
    wounds, mean = worth(unit) / wound_price(unit), points / wound_price(unit)
    hit = 0.8 + 0.25 * min(wounds / max(1, len(unit.living)), 10.0)
    return cast(Floats, 0.5 + 0.5 * np.tanh((mean - wounds + 0.5) / (1.1 * (mean * hit) ** 0.5 + 1e-9)))


@lru_cache(maxsize=2048)
def oc_of(unit: Unit) -> int:
    return sum(objective_control(unit, model) for model in unit.living)


@lru_cache(maxsize=2048)
def anywhere(unit: Unit) -> Unit:
    """The unit without its place, so that estimates outlive its moves. Equal ones are one object."""
    models = tuple(replace(model, at=(0.0, 0.0), facing=0.0, elevation=0.0) for model in unit.models)
    moved = Activity("advance" if unit.activity.move == "advance" else "normal", set_up=True)
    return _shared(replace(unit, models=models, activity=moved, fired=False, place="table", aboard=None))


@lru_cache(maxsize=2048)
def as_target(unit: Unit) -> Unit:
    """The same, without what only bears on its own attacks and changes as its friends move."""
    kept = tuple(each for each in unit.conferred if defends(each) or not bears_on_attacks(each))
    return anywhere(replace(unit, conferred=kept, activity=Activity()))


@lru_cache(maxsize=2048)
def _shared(unit: Unit) -> Unit:
    return unit


@lru_cache(maxsize=8192)
def _bands(unit: Unit, target: Target) -> Floats:
    """Up to three ranges at which its firepower changes: the longest, the shortest and the commonest."""
    ranges = Counter(longest_shot(each, target) for _, _, each in usable_weapons(unit, unit.living, target))
    return np.array(sorted({max(ranges), min(ranges), ranges.most_common(1)[0][0]}) if ranges else [])


@lru_cache(maxsize=16384)
def _harm(unit: Unit, target: Unit, inches: float | None) -> float:
    return volley_wounds(target, supposed_shots(unit, target, inches)) * wound_price(target)


@lru_cache(maxsize=8192)
def _harms(unit: Unit, target: Unit, nearest: int, capped: bool) -> Floats:
    """In each band from the nearest that is wanted, and beyond the last."""
    bands = _bands(unit, target_of(target))[nearest:].tolist()
    harm = np.array([*[0.0] * nearest, *(_harm(unit, target, band) for band in bands), 0.0])
    return np.minimum(harm, worth(target)) if capped else harm


def fire(unit: Unit, target: Unit, inches: Floats, capped: bool = True) -> Floats:
    """What the unit's shooting would take off the target from each of these distances, once it has moved."""
    unit, target = anywhere(unit), as_target(target)
    bands = _bands(unit, target_of(target))
    band = bands.searchsorted(inches)
    found: Floats = _harms(unit, target, int(band.min()), capped)[band]
    return found


@lru_cache(maxsize=256)
def _steadiness(unit: Unit) -> float:
    still = replace(unit, activity=Activity("stationary"))
    return max(0.0, _harm(still, unit, 18.0) / (_harm(unit, unit, 18.0) + 1e-9) - 1)


def steadiness(unit: Unit) -> float:
    """The share that its guns gain if it keeps still, as with Heavy (24.16)."""
    return min(0.5, _steadiness(anywhere(unit)))


def flames(unit: Unit, target: Unit, inches: Floats) -> Floats:
    """As `fire`, for the weapons that make no hit roll, and so lose nothing in Overwatch."""
    return fire(_flamers(anywhere(unit)), target, inches)


@lru_cache(maxsize=256)
def _flamers(unit: Unit) -> Unit:
    return unit.with_models(
        lambda model: replace(model, weapons=tuple(w for w in model.weapons if w.skill is None), spent=())
    )


def blows(unit: Unit, target: Unit, capped: bool = True) -> float:
    """What the unit would take off the target in a fight."""
    harm = (
        _harm(anywhere(unit), as_target(target), None) * min(1.0, FRONTAGE / max(1, len(unit.living))) ** 0.5
    )
    return min(harm, worth(target)) if capped else harm


def brawl(unit: Unit, target: Unit) -> float:
    """What charging gains, less what the survivors strike back."""
    dealt = blows(unit, target)
    return dealt - blows(target, unit) * (1 - dealt / worth(target))


@lru_cache(maxsize=1024)
def prefers_shooting(unit: Unit) -> bool:
    """Whether its guns would hurt its like far more than its blows would."""
    return float(fire(unit, unit, np.array([12.0]), False)[0]) > 1.5 * blows(unit, unit, False)


def charge_odds(unit: Unit, inches: Floats) -> Floats:
    """For a unit that has just moved, and has so far still to go."""
    found: Floats = _charge_chances(unit).take(np.ceil(inches).astype(int), mode="clip")
    return found


@lru_cache(maxsize=1024)
def _charge_chances(unit: Unit) -> Floats:
    return np.array(chances_by_inches(replace(anywhere(unit), activity=unit.activity, place=unit.place)))
