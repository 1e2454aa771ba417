"""Which weapons a unit may use (04.01, 10), and the best of them: for the engine, odds and planner."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Literal

from msgspec.structs import replace

from geometry.distance import within
from geometry.shapes import EPSILON
from rules.core.pieces import Violation
from rules.w40k.abilities.attacks import (
    Circumstances,
    Equipped,
    Target,
    asks_where,
    bearer_of,
    equipped_by,
    longest_shot,
    makes_no_attacks,
    target_of,
    weapon_abilities,
    weapon_range,
)
from rules.w40k.abilities.in_force import (
    ability_numbers,
    all_have,
    allows,
    effects_of,
    forbidding,
    has_keyword,
    is_in,
)
from rules.w40k.abilities.printed import AbilityName, WeaponAbilities
from rules.w40k.rulings.attacks.pools import (
    Estimate,
    Shot,
    estimate,
    hazard_cost,
    is_big,
    is_damaged,
    shot_wounds,
    wound_worth,
)
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.units import Model, Unit

Manner = Literal["normal", "assault", "close-quarters", "indirect", "snap", "fight"]
Occasion = Literal["shoot", "snap", "fight"]
MANNER_RULES: dict[Manner, str] = {
    "normal": "10.04",
    "assault": "10.05",
    "close-quarters": "10.06",
    "indirect": "10.07",
    "snap": "15.09",
    "fight": "12.05",
}
HEAVY_MOVE = 3.0


def firing_deck(unit: Unit) -> tuple[Model, int] | None:
    """The transport's model, and how many passengers may fire from it (24.14)."""
    decks = ((model, ability_numbers(unit, model, "Firing Deck")) for model in unit.living if unit.capacity)
    return next(((model, max(sizes)) for model, sizes in decks if sizes), None)


def lenders(position: Position, unit: Unit) -> list[Model]:
    """The passengers that could lend the unit a weapon."""
    if not firing_deck(unit):
        return []
    free = (each for each in passengers(position, unit) if "selected" not in each.activity.this_phase)
    return [model for each in free for model in each.living]


def must_assault(unit: Unit) -> bool:
    """Whether advancing has left it only its Assault weapons (10.05)."""
    return unit.activity.move == "advance" and not any(effects_of(unit, "shoot_after_advance"))


def is_steady(unit: Unit) -> bool:
    """Whether it has moved little enough for Heavy (24.16)."""
    done = unit.activity
    return (not done.set_up and within(done.furthest, HEAVY_MOVE)) or allows(unit, "counts_stationary")


def stood_still(unit: Unit) -> bool:
    """For indirect fire (10.07)."""
    return is_in(unit, "stationary") or allows(unit, "counts_stationary")


def fires_freely(unit: Unit, model: Model) -> bool:
    """Whether it may use any weapon, at any target, while its unit is engaged (10.06)."""
    return is_big(unit, model) or allows(unit, "shoot_while_engaged", model)


def _carried(unit: Unit, lent: Sequence[Model]) -> Iterator[WeaponAbilities]:
    for model in {(model.weapons, model.part): model for model in (*unit.living, *lent)}.values():
        yield from (weapon_abilities(equipped_by(unit, model, w)) for w in model.weapons if not w.melee)


def manners(position: Position, unit: Unit, occasion: Occasion) -> tuple[Manner, ...]:
    """The types of shooting that fit the unit's state, or the nearest where it may use none."""
    if occasion != "shoot":
        return (occasion,)
    if engaged_with(position, unit):
        return ("close-quarters",)
    if must_assault(unit):
        return ("assault",)
    indirect = any(has.indirect for has in _carried(unit, lenders(position, unit)))
    return ("normal", "indirect") if indirect else ("normal",)


def shooting_violations(position: Position, unit: Unit, lent: Sequence[Model] = ()) -> list[Violation]:
    """Why the unit can use no type of shooting (10.02)."""
    if not unit.on_table:
        return [Violation("10.02", f"{unit.title} is not on the table")]
    done, violations = unit.activity, []
    if rule := forbidding(unit, "shoot"):
        violations.append(Violation("10.02", f"{rule} keeps {unit.title} from shooting"))
    if done.move == "fall_back" and not allows(unit, "shoot_after_fall_back"):
        violations.append(Violation("09.07", f"{unit.title} fell back in this turn"))
    if done.action and not (has_keyword(unit, "Titanic") or allows(unit, "shoot_in_action")):
        violations.append(Violation("16.01", f"{unit.title} has started an action in this turn"))
    if done.no_shooting:
        violations.append(Violation(done.no_shooting, f"{unit.title} may not shoot in this turn"))
    advanced, carried = must_assault(unit), _carried(unit, (*lent, *lenders(position, unit)))
    if engaged_with(position, unit):
        any_weapon = has_keyword(unit, "Monster", "Vehicle") or allows(unit, "shoot_while_engaged")
        if advanced:
            violations.append(Violation("10.06", f"{unit.title} advanced and is engaged"))
        elif not any_weapon and not any(has.close_quarters for has in carried):
            violations.append(Violation("10.06", f"{unit.title} is engaged and has no Close-quarters weapon"))
    elif advanced and not any(has.assault for has in carried):
        violations.append(Violation("10.05", f"{unit.title} advanced and has no Assault weapon"))
    return violations


def weapon_refusal(
    unit: Unit, model: Model, index: int, target: Target, manner: Manner
) -> tuple[str, str] | None:
    """The rule, and the words, that keep a weapon from such a target at any distance."""
    weapon = model.weapons[index]
    if weapon.melee != (manner == "fight"):
        return "04.01", f"is {'a melee' if weapon.melee else 'a ranged'} weapon"
    equipped = equipped_by(unit, model, weapon)
    has = weapon_abilities(equipped, target)
    if makes_no_attacks(equipped, target):
        return "04.01", "is barred by a rule that leaves it no attacks"
    if index in model.spent:
        return "24.26", "has used its one shot"
    if has.one_shot and model not in unit.models:
        return "24.14", "is One Shot, and cannot be fired from a Firing Deck"
    if has.hunts_others:
        return "04.01.03", "is a Hunter profile, and that unit is not its prey"
    if manner == "assault" and not has.assault:
        return "10.05", "is not an Assault weapon, and the unit advanced"
    return None


def usable_weapons(
    unit: Unit, models: Iterable[Model], target: Target, melee: bool = False
) -> Iterator[tuple[Model, int, Equipped]]:
    """Those of these models, its own or its passengers', that it may use after what it has done this turn."""
    manner: Manner = "fight" if melee else "assault" if must_assault(unit) else "normal"
    for model in models:
        for index, weapon in enumerate(model.weapons):
            if not weapon_refusal(unit, model, index, target, manner):
                yield model, index, equipped_by(unit, model, weapon)


def rated(unit: Unit, target: Unit, shot: Shot) -> tuple[Shot, float]:
    """The shot's worth in the target's wounds. A Hazardous profile that has a safer one pays for its risk."""
    wounds = shot_wounds(target, shot)
    if shot.weapon.choice and weapon_abilities(shot.equipped).hazardous:
        mine, theirs = wound_worth(unit), wound_worth(target)
        wounds -= hazard_cost(unit) / 3 * (mine / theirs if mine and theirs else 1.0)
    return shot, wounds


def _best_for_model(
    unit: Unit, shots: Sequence[tuple[Shot, float]], close_quarters: bool = False
) -> list[Shot]:
    """The best that a model may select together, of shots each legal alone (04.01, 24.07, 24.11)."""
    if len(shots) < 2:
        return [shot for shot, _ in shots]
    weapons: dict[str | int, tuple[Shot, float]] = {}
    for shot, worth in shots:
        key = shot.weapon.choice or shot.index
        if key not in weapons or worth > weapons[key][1]:
            weapons[key] = shot, worth
    first = shots[0][0]
    marked: list[tuple[Shot, float]] = []
    others: list[tuple[Shot, float]] = []
    for each in weapons.values():
        has = weapon_abilities(each[0].equipped)
        (marked if (has.extra_attacks if first.weapon.melee else has.close_quarters) else others).append(each)
    if first.weapon.melee:
        chosen = marked + sorted(others, key=lambda each: -each[1])[:1]
    elif close_quarters or is_big(unit, first.model):
        chosen = marked + others
    else:
        chosen = max(others, marked, key=lambda kept: (bool(kept), sum(worth for _, worth in kept)))
    return sorted((shot for shot, _ in chosen), key=lambda shot: shot.index)


def best_selection(
    unit: Unit, shots: Iterable[tuple[Shot, float]], lent: Sequence[Model], close_quarters: bool = False
) -> list[Shot]:
    """The best that the whole unit may select together. Each passenger lends one weapon (24.14)."""
    by_model: dict[str, list[tuple[Shot, float]]] = {}
    for each in shots:
        by_model.setdefault(each[0].model.id, []).append(each)
    borrowed = [max(by_model.pop(m.id), key=lambda each: each[1]) for m in lent if m.id in by_model]
    deck = firing_deck(unit) if borrowed else None
    chosen = sorted(borrowed, key=lambda each: -each[1])[: deck[1] if deck else 0]
    own = (_best_for_model(unit, each, close_quarters) for each in by_model.values())
    return [*(shot for shots in own for shot in shots), *(shot for shot, _ in chosen)]


def with_distance(
    where: Circumstances, equipped: Equipped, target: Target, inches: float, closest: Callable[[], bool]
) -> Circumstances:
    """Only what an effect asks is noted, so that attacks which differ in nothing else share their answers."""
    far, near = asks_where(equipped, target)
    if not (far or near):
        return where
    return replace(where, inches=math.ceil(inches - EPSILON) if far else None, closest=near and closest())


def supposed_shots(
    unit: Unit, target: Unit, inches: float | None, *, cover: bool = False, lent: Sequence[Model] = ()
) -> list[Shot]:
    """What the unit would use if every model saw the target from that far, or with None, had charged it."""
    if inches is None:
        unit = replace(unit, activity=replace(unit.activity, charged=True))
    aimed, steady, shots = target_of(target), is_steady(unit), []
    cover = cover or all_have(target, "Stealth")

    def rated_for(model: Model) -> Iterator[tuple[Shot, float]]:
        damaged = is_damaged(unit, model if model not in lent else unit.living[0])
        for _, index, equipped in usable_weapons(unit, (model,), aimed, inches is None):
            if inches is None:
                where = Circumstances(charged=True, damaged=damaged)
            elif within(inches, longest_shot(equipped, aimed)):
                half_range = within(inches, weapon_range(equipped, aimed) / 2)
                where = Circumstances(cover, half_range=half_range, steady=steady, damaged=damaged)
                where = with_distance(where, equipped, aimed, inches, lambda: True)
            else:
                continue
            yield rated(unit, target, Shot(model, index, equipped, where))

    for first, *rest in _alike(unit):
        own = _best_for_model(unit, list(rated_for(first)))
        shots += own + [replace(shot, model=model) for model in rest for shot in own]
    return shots + best_selection(unit, (each for model in lent for each in rated_for(model)), lent)


@lru_cache(maxsize=1024)
def _alike(unit: Unit) -> list[list[Model]]:
    """Its living models in order, in runs that differ only in their place and name."""

    def kind(model: Model) -> Model:
        return replace(model, id=bearer_of(unit, model), at=(0.0, 0.0), facing=0.0, elevation=0.0, name="")

    return [list(run) for _, run in groupby(unit.living, kind)]


def supposed(
    unit: Unit, target: Unit, inches: float | None, *, cover: bool = False, lent: Sequence[Model] = ()
) -> Estimate:
    """A quick estimate of every model shooting from that far, or with None, fighting on the charge."""
    return estimate(target, supposed_shots(unit, target, inches, cover=cover, lent=lent))


SMOKESCREEN: AbilityName = "Smokescreen"


def lowest_indirect_hit(still_and_spotted: bool) -> int:
    """10.07"""
    return 4 if still_and_spotted else 6
