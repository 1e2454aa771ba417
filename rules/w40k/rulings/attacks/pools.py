"""Weapons with their targets chosen, the pools of identical attacks that they make (04.03), and estimates.

The estimates are for choosing among many: they count every modifier, Feel No Pain and wasted damage, but take
the whole target to be like its first allocation group. `analysis.odds` is exact.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import astuple, replace

from rules.core.stored import Stored
from rules.w40k.abilities.attacks import (
    Circumstances,
    Equipped,
    Target,
    bearer_of,
    equipped_by_part,
    part_of,
    target_of,
    weapon_abilities,
)
from rules.w40k.abilities.in_force import ability_numbers, model_is, profile_of, wounds_of
from rules.w40k.rulings.attacks.allocation import Body, defence_of, group_order, next_struck
from rules.w40k.rulings.attacks.modifiers import (
    Amount,
    Attack,
    Once,
    attack_of,
    attacks_characteristic,
    chances,
    damage_chances,
    extra_dice,
    mean_of,
    save_test,
)
from rules.w40k.state.units import Count, Model, Unit, Weapon


class Estimate(Struct, frozen=True):
    wounds: float = 0.0
    """Wounds that the target loses: at most all that it has."""
    points: float = 0.0
    """What those wounds are worth, as their share of the target's points."""
    share: float = 0.0
    """Their share of the wounds that it has left."""


class TypicalTarget(Struct, frozen=True, cache_hash=True):
    """A target reduced to what estimates ask of it. Equal ones share their answers."""

    target: Target
    body: Body
    models: int


def _wound_rolls(attack: Attack) -> float:
    hits, critical = (attack.hit.chance, attack.hit.critical_chance) if attack.hit else (1.0, 0.0)
    return hits + critical * (attack.sustained.mean - attack.lethal)


def wound_chances(attack: Attack) -> tuple[float, float]:
    """How many wounds one attack makes on average: ordinary ones, and criticals that are resolved apart."""
    automatic, rolls = (
        attack.hit.critical_chance if attack.hit and attack.lethal else 0.0,
        _wound_rolls(attack),
    )
    apart = rolls * attack.wound.critical_chance if attack.criticals_apart else 0.0
    return rolls * attack.wound.chance + automatic - apart, apart


def suffering(attack: Attack, body: Body, mortal: bool) -> tuple[Amount, int | None]:
    """The attack's damage to that model, and the Feel No Pain that it has against it."""
    needs = (
        body.feel_no_pain(mortal, attack.psychic),
        attack.feel_no_pain,
        mortal and attack.mortal_feel_no_pain,
    )
    return attack.damage_to(body.part), min(filter(None, needs), default=None)


@lru_cache(maxsize=2048)
def loss_chances(damage: Amount, feel_no_pain: int | None) -> tuple[float, ...]:
    """The chance that one damaging attack takes each number of wounds, from 0 up (24.12)."""
    return felt(chances(damage), feel_no_pain)


@lru_cache(maxsize=2048)
def felt(damage: tuple[float, ...], feel_no_pain: int | None) -> tuple[float, ...]:
    """The same, from the chance of each amount of damage."""
    if feel_no_pain is None:
        return damage
    hurts = (feel_no_pain - 1) / 6
    found, row = [0.0] * len(damage), [1.0]
    for chance in damage:
        for lost, share in enumerate(row):
            found[lost] += chance * share
        row = [kept * (1 - hurts) + more * hurts for kept, more in zip([*row, 0.0], [0.0, *row], strict=True)]
    return tuple(found)


@lru_cache(maxsize=2048)
def _useful_damage(damage: Amount, feel_no_pain: int | None, wounds: int) -> float:
    """A model's wounds over the mean number of damaging attacks that kill it, which leaves out the waste."""
    loss = loss_chances(damage, feel_no_pain)
    if len(loss) == 1:
        return 0.0
    blows = [0.0]
    for left in range(1, wounds + 1):
        after = sum(loss[lost] * blows[left - lost] for lost in range(1, min(left, len(loss))))
        blows.append((1 + after) / (1 - loss[0]))
    return wounds / blows[-1]


@lru_cache(maxsize=2048)
def typical_target(unit: Unit, melee: bool = False) -> TypicalTarget | None:
    _, bodies, wounds = astuple(defence_of(unit, melee))
    first = next_struck(bodies, wounds, group_order(bodies, wounds))
    return None if first is None else TypicalTarget(target_of(unit), bodies[first], len(bodies))


def attack_wounds(attack: Attack, body: Body) -> float:
    ordinary, apart = wound_chances(attack)

    def taken(each: Attack, mortal: bool) -> float:
        unsaved = 1.0 if mortal else 1 - save_test(each, body.Sv, body.InSv).chance
        return unsaved * _useful_damage(*suffering(each, body, mortal), body.W)

    return ordinary * taken(attack, False) + (
        apart and apart * taken(attack.critical or attack, attack.devastating)
    )


@lru_cache(maxsize=16384)
def _mean_attacks(equipped: Equipped, typical: TypicalTarget, where: Circumstances) -> float:
    added = extra_dice(weapon_abilities(equipped, typical.target, where), where, typical.models)
    return mean_of(attacks_characteristic(equipped, typical.target, where)) + sum(
        mean_of(a) for a, _ in added
    )


@lru_cache(maxsize=65536)
def weapon_wounds(equipped: Equipped, typical: TypicalTarget, where: Circumstances) -> float:
    """The mean wounds that one weapon takes from a target that does not run out of them."""
    attack = attack_of(equipped, typical.target, where)
    return _mean_attacks(equipped, typical, where) * attack_wounds(attack, typical.body)


def _once_worth(attack: Attack, once: Once, body: Body) -> tuple[float, float]:
    """The chance that one attack gives it a die to change, and the wounds that this gains or spares."""
    if once.roll == "hit" and attack.hit:
        return once.chance(attack.hit), attack_wounds(replace(attack, hit=once.changed(attack.hit)), body)
    ordinary, apart = wound_chances(attack)
    if once.roll == "wound":
        again = replace(attack, hit=None, wound=once.changed(attack.wound))
        return _wound_rolls(attack) * once.chance(attack.wound), attack_wounds(again, body)
    save, (damage, feel_no_pain) = save_test(attack, body.Sv, body.InSv), suffering(attack, body, False)
    failed = (ordinary + apart * (not attack.devastating)) * (1 - save.chance)
    if once.roll != "damage":
        return failed, once.spares(save.need) * _useful_damage(damage, feel_no_pain, body.W)
    kept, changed = damage_chances(damage, once, body.W)

    def lost(values: tuple[float, ...]) -> float:
        return sum(min(n, body.W) * chance for n, chance in enumerate(felt(values, feel_no_pain)))

    gain, used = lost(kept) + lost(changed) - lost(chances(damage)), sum(changed)
    return (failed + apart * attack.devastating) * used, used and gain / used


@lru_cache(maxsize=4096)
def _spending(
    pools: tuple[tuple[Attack, float], ...], body: Body
) -> tuple[float, tuple[tuple[str, ...], ...]]:
    """For pools of so many attacks, what their `once` rules add, and the rolls that each keeps for later.

    From the last pool back, each uses a rule only if that is worth more than what the rest would make of it.
    """
    later: dict[str, float] = {}
    held: list[tuple[str, ...]] = []
    for attack, count in reversed(pools):
        held.insert(0, ())
        plain = wounds = count * attack_wounds(attack, body)
        for once in attack.once:
            (chance, worth), rest = _once_worth(attack, once, body), later.get(once.roll, 0.0)
            if worth < rest and once.roll != "negate":
                held[0] += (once.roll,)
            else:
                # A changed hit roll leads to more wound rolls, and so on.
                used = 1 - (1 - min(1.0, chance * (wounds / plain if plain else 1))) ** count
                later[once.roll] = used * worth + (1 - used) * rest
                wounds += used * worth * (once.roll in ("hit", "wound"))
    return sum(-gain if roll in ("save", "negate") else gain for roll, gain in later.items()), tuple(held)


@lru_cache(maxsize=4096)
def _has_once(side: Equipped | Target) -> bool:
    return any(effect.kind in ("reroll_one", "six", "negate") for effect in side.effects)


@lru_cache(maxsize=2048)
def wounds_left(unit: Unit) -> int:
    return sum(wounds_of(unit, model) for model in unit.living)


@lru_cache(maxsize=2048)
def wound_worth(unit: Unit) -> float:
    """The unit's points for each wound that it started with."""
    return unit.points / sum(profile_of(unit, model).W for model in unit.models)


def estimate_of(target: Unit, wounds: Iterable[float]) -> Estimate:
    """Adds up what several weapons take from a target, which can lose no more than it has."""
    left, worth = wounds_left(target), wound_worth(target)
    lost = min(sum(wounds), left)
    return Estimate(lost, lost * worth, lost / left) if left else Estimate()


class Shot(Struct, frozen=True):
    """One weapon's attacks, ranged or melee, on one target."""

    model: Model
    """The weapon's bearer, who is a passenger if it is lent through a Firing Deck."""
    index: int
    equipped: Equipped
    where: Circumstances
    share: Amount | None = None
    """Its part of the weapon's A, if that is split between targets."""

    @property
    def weapon(self) -> Weapon:
        return self.equipped.weapon


class Pool(Stored, frozen=True):
    """Identical attacks on one unit. `weapon` and `where` are those of the first, and stand for all."""

    title: str
    weapon: Weapon
    where: Circumstances
    part: int = 0
    """The part of an attached unit whose effects they have."""
    fixed: Count = 0
    """The attacks that need no roll."""
    random: tuple[Amount, ...] = ()
    why: str = ""
    """What has added to their number."""
    seen: tuple[str, ...] = ()
    """For Precision, the target's characters that one of the attacking models can see."""
    bearer: str = ""
    """The model whose own effects they have."""
    held: tuple[str, ...] = ()
    """The rolls whose one re-roll or 6 is kept for a later pool."""

    def attack(self, unit: Unit, target: Target) -> Attack:
        equipped = equipped_by_part(unit, self.part, self.weapon, self.bearer)
        return attack_of(equipped, target, self.where).without_once(self.held)

    @property
    def criticals(self) -> "Pool":
        """Its critical wounds, where they have a profile of their own (05.03.02)."""
        return replace(self, title=f"{self.title}, critical", where=replace(self.where, critical=True))


def is_big(unit: Unit, model: Model) -> bool:
    return model_is(unit, model, "Monster", "Vehicle")


def hazard_cost(unit: Unit) -> int:
    """The mortal wounds for each failed hazard roll (06.03)."""
    return 3 if all(is_big(unit, model) for model in unit.living) else 1


def is_damaged(unit: Unit, model: Model) -> bool:
    """24.39"""
    limits = ability_numbers(unit, model, "Damaged") if model.wounds_lost else ()
    return any(wounds_of(unit, model) <= limit for limit in limits)


def shot_wounds(target: Unit, shot: Shot) -> float:
    typical = typical_target(target, shot.weapon.melee)
    return weapon_wounds(shot.equipped, typical, shot.where) if typical else 0.0


def volley_wounds(target: Unit, shots: Iterable[Shot]) -> float:
    """The mean wounds that a unit's attacks take from a target that does not run out of them."""
    if not (shots := list(shots)) or not (typical := typical_target(target, shots[0].weapon.melee)):
        return 0.0
    wounds = sum(weapon_wounds(shot.equipped, typical, shot.where) for shot in shots)
    return wounds + _once_in(typical, shots)[0]


def _once_in(typical: TypicalTarget, shots: list[Shot]) -> tuple[float, tuple[tuple[str, ...], ...]]:
    if not (_has_once(typical.target) or any(_has_once(shot.equipped) for shot in shots)):
        return 0.0, ()
    counts: dict[Attack, float] = {}
    for shot in shots:
        attack = attack_of(shot.equipped, typical.target, shot.where)
        count = mean_of(shot.share) if shot.share else _mean_attacks(shot.equipped, typical, shot.where)
        counts[attack] = counts.get(attack, 0.0) + count
    return _spending(tuple(counts.items()), typical.body)


def estimate(target: Unit, shots: Iterable[Shot]) -> Estimate:
    return estimate_of(target, [volley_wounds(target, shots)])


def pools_of(
    unit: Unit, target: Unit, shots: Iterable[Shot], seen: Callable[[list[Model]], tuple[str, ...]]
) -> list[Pool]:
    """In the order of their first weapons. `seen` gives the characters that some bearers can see."""
    aimed, shots = target_of(target), list(shots)
    alike: dict[Attack, list[Shot]] = {}
    for shot in shots:
        alike.setdefault(attack_of(shot.equipped, aimed, shot.where), []).append(shot)
    pools = []
    for attack, pooled in alike.items():
        amounts, causes = [], {}
        for shot in pooled:
            has = weapon_abilities(shot.equipped, aimed, shot.where)
            amounts.append(shot.share or attacks_characteristic(shot.equipped, aimed, shot.where))
            for amount, cause in extra_dice(has, shot.where, len(target.standing), shot.share is not None):
                amounts.append(amount)
                causes[cause] = True
        names = Counter(shot.weapon.name for shot in pooled)
        pools.append(
            Pool(
                ", ".join(f"{count} × {name}" if count > 1 else name for name, count in names.items()),
                pooled[0].weapon,
                pooled[0].where,
                part_of(unit, pooled[0].model),
                sum(amount.least for amount in amounts if not amount.dice.count),
                tuple(amount for amount in amounts if amount.dice.count),
                ", ".join(causes),
                seen([shot.model for shot in pooled]) if attack.precision else (),
                bearer_of(unit, pooled[0].model),
            )
        )
    typical = typical_target(target, shots[0].weapon.melee) if shots else None
    held = _once_in(typical, shots)[1] if typical else ()
    return [replace(pool, held=rolls) for pool, rolls in zip(pools, held, strict=True)] if held else pools
