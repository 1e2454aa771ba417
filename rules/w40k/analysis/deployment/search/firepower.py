"""What one unit's guns and blades take from another, for every distance at once."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from geometry.rasters import NEVER
from geometry.shapes import Floats
from rules.w40k.abilities.attacks import longest_shot, target_of, weapon_abilities
from rules.w40k.analysis.choices import Tried, at_best
from rules.w40k.analysis.evaluation.strikes import anywhere, wound_price
from rules.w40k.analysis.situation import Situation
from rules.w40k.rulings.attacks.pools import Shot, shot_wounds
from rules.w40k.rulings.attacks.weapons import supposed_shots
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

_TYPICAL_RANGE = 12.0


@lru_cache(maxsize=256)
def _one_of_each(unit: Unit) -> tuple[Unit, dict[str, int]]:
    """With one model of each kind, and how many that stands for."""
    first = {replace(model, id=""): model for model in unit.living}
    counts = Counter(first[replace(model, id="")].id for model in unit.living)
    return replace(unit, models=tuple(first.values())), counts


def _points(unit: Unit, target: Unit, shot: Shot) -> float:
    return _one_of_each(unit)[1].get(shot.model.id, 1) * shot_wounds(target, shot) * wound_price(target)


def _through_cover(shot: Shot) -> float:
    """About what is left of it when its skill is one worse (13.08)."""
    has, hits = weapon_abilities(shot.equipped), 7 - (shot.weapon.skill or 6)
    return (
        1.0
        if has.torrent or has.ignores_cover or has.psychic or shot.where.cover
        else max(1, hits - 1) / hits
    )


@lru_cache(maxsize=4096)
def _volley(unit: Unit, target: Unit, step: float, lent: tuple[Model, ...]) -> Floats:
    inches, found = step * np.arange(NEVER + 1), np.zeros((3, NEVER + 1))
    for shot in supposed_shots(_one_of_each(unit)[0], target, 1.0, lent=lent):
        has, longest = weapon_abilities(shot.equipped), longest_shot(shot.equipped, target_of(target))
        far = near = _points(unit, target, shot)
        if has.rapid_fire or has.melta:
            far = _points(unit, target, replace(shot, where=replace(shot.where, half_range=False)))
        points = np.where(inches <= longest / 2, near, far) * (inches <= longest)
        covered = points * _through_cover(shot)
        found += points, covered, covered * has.indirect
    found[:2, NEVER] = 0.0
    return found


def volley(unit: Unit, target: Unit, step: float, lent: Sequence[Model] = ()) -> Floats:
    """The points for each number of steps: down a clear line, the same into cover, and by indirect fire."""
    return _volley(anywhere(unit), anywhere(target), step, tuple(lent))


def boost(position: Position, unit: Unit, targets: Sequence[Unit], step: float, tried: Tried) -> float:
    """How many times its `volley` it does with its army's free choices and re-rolls, to its best target."""
    at = int(_TYPICAL_RANGE / step)
    target = max(targets, key=lambda each: volley(unit, each, step)[0, at])
    plain = sum(shot_wounds(target, shot) for shot in supposed_shots(unit, target, _TYPICAL_RANGE))
    situation = Situation(supposed=True, inches=_TYPICAL_RANGE, hopeful=True)
    return max(1.0, at_best(position, unit, target, situation, tried).wounds / plain) if plain else 1.0


@lru_cache(maxsize=4096)
def _melee(unit: Unit, target: Unit) -> float:
    return sum(_points(unit, target, shot) for shot in supposed_shots(_one_of_each(unit)[0], target, None))


def melee(unit: Unit, target: Unit) -> float:
    return _melee(anywhere(unit), anywhere(target))
