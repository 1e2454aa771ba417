"""The numbers that an attack needs after every modifier and cap (02.02.01), each with its reasons.

The engine, the exact odds and the quick estimates all take their numbers from here.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from rules.battle.attacks.abilities import NO_DICE, Abilities, abilities_of
from rules.board.dice import Dice, dice_of
from rules.board.stored import Stored
from rules.table.effects import Effect, EffectKind
from rules.table.profiles import Weapon, keyword
from rules.table.units import Model, Unit

NEVER = 7
Reroll = Literal["", "ones", "failures"]
_Modifiers = list[tuple[int, str]]


class Circumstances(Stored, frozen=True):
    """What the table says about one weapon's attacks when its target is chosen."""

    cover: bool = False
    plunging: bool = False
    half_range: bool = False
    steady: bool = False
    """The unit has moved little enough for Heavy (24.16)."""
    charged: bool = False
    damaged: bool = False
    firing_engaged: bool = False
    """An engaged monster or vehicle takes its penalty (10.06)."""
    target_engaged: bool = False
    """Shots at an engaged monster or vehicle take theirs (17.03)."""
    indirect: int = 0
    """For indirect fire, the lowest die that can hit (10.07)."""
    snap: bool = False
    epic: bool = False
    """The model has issued an Epic Challenge (15.03)."""


class Arm(Struct, frozen=True, cache_hash=True):
    """A weapon, with all that an attack's numbers ask of the unit that uses it."""

    weapon: Weapon
    effects: tuple[Effect, ...] = ()
    keywords: frozenset[str] = frozenset()


class Target(Struct, frozen=True, cache_hash=True):
    """All that an attack's numbers ask of the unit that it is aimed at."""

    T: int
    keywords: frozenset[str]
    effects: tuple[Effect, ...]


class Test(Struct, frozen=True):
    """A roll of one die for each attack, reduced to what the bare die must show."""

    need: int
    critical: int = NEVER
    reroll: Reroll = ""
    why: str = ""

    def rerolls(self, face: int) -> bool:
        return face == 1 if self.reroll == "ones" else self.reroll == "failures" and face < self.need

    def faces(self) -> list[float]:
        """The chance of ending on each face from 1 to 6, after any re-roll."""
        again = sum(map(self.rerolls, range(1, 7))) / 36
        return [again + (0 if self.rerolls(face) else 1 / 6) for face in range(1, 7)]

    @property
    def chance(self) -> float:
        return sum(self.faces()[self.need - 1 :])

    @property
    def critical_chance(self) -> float:
        return sum(self.faces()[self.critical - 1 :])


class Amount(Struct, frozen=True):
    """A number of attacks or of damage: dice, then modifiers, which leave at least 1."""

    dice: Dice
    bonus: int = 0
    reroll: Reroll = ""
    """"ones" re-rolls the lowest possible result, and "failures" any below the mean."""

    def rerolls(self, rolled: int) -> bool:
        if self.reroll == "ones":
            return rolled == self.dice.count + self.dice.plus
        return self.reroll == "failures" and rolled < self.dice.mean

    def modified(self, rolled: int) -> int:
        return max(1, rolled + self.bonus) if self.bonus else rolled

    def __str__(self) -> str:
        if not self.dice.count:
            return str(self.modified(self.dice.plus))
        return f"{self.dice}{self.bonus:+}" if self.bonus else str(self.dice)


class Attack(Struct, frozen=True, cache_hash=True):
    """Attacks that are equal in all of this are identical, and are rolled together (04.03.01)."""

    melee: bool
    hit: Test | None
    """None if it hits without a roll."""
    wound: Test
    S: int
    AP: int
    D: Amount
    lethal: bool = False
    sustained: Dice = NO_DICE
    devastating: bool = False
    precision: bool = False
    psychic: bool = False
    save_bonus: int = 0
    save_reroll: Reroll = ""
    damage_why: str = ""


def defends(effect: Effect) -> bool:
    """Whether the effect matters when its unit is attacked, rather than when it attacks."""
    return effect.against or effect.kind == "ability" or effect.subject in ("save", "T", "Sv", "InSv", "W")


class _Effects:
    """The player's effects that bear on an attack: the attacker's own, and the target's against it."""

    def __init__(self, arm: Arm, target: Target | None) -> None:
        def bears(effect: Effect, foe: frozenset[str]) -> bool:
            fits = not effect.versus or not foe.isdisjoint(map(keyword, effect.versus))
            return fits and effect.scope != ("ranged" if arm.weapon.melee else "melee")

        self.effects = [e for e in arm.effects if bears(e, target.keywords if target else frozenset())]
        self.effects += [e for e in (target.effects if target else ()) if bears(e, arm.keywords)]

    def of(self, kind: EffectKind, subject: str) -> Iterator[Effect]:
        return (effect for effect in self.effects if effect.kind == kind and effect.subject == subject)

    def modifiers(self, kind: EffectKind, subject: str) -> _Modifiers:
        return [(effect.value, effect.name or "an effect") for effect in self.of(kind, subject)]

    def better(self, characteristic: str) -> int:
        return sum(effect.value for effect in self.of("characteristic", characteristic))

    def reroll(self, roll: str) -> Reroll:
        values = {effect.value for effect in self.of("reroll", roll)}
        return "" if not values else "ones" if values == {1} else "failures"

    def critical(self, roll: str) -> int:
        return max(2, min([6, *(effect.value for effect in self.of("critical", roll))]))

    def granted(self) -> tuple[str, ...]:
        return tuple(effect.subject for effect in self.effects if effect.kind == "weapon_ability")


@lru_cache(maxsize=2048)
def target_of(unit: Unit) -> Target:
    """An attached unit is as tough as its toughest bodyguard, while it has any (05.02.01, 19.02)."""
    models = [model for model in unit.living if unit.role(model) == "bodyguard"] or unit.living
    parts = {model.part for model in unit.living}
    effects = (e for e in unit.effects if e.on and defends(e) and (e.part is None or parts == {e.part}))
    return Target(max((unit.profile(model).T for model in models), default=1), unit.keywords, tuple(effects))


def arm_of(unit: Unit, model: Model, weapon: Weapon) -> Arm:
    """A weapon lent by a passenger counts as the transport's own (24.14)."""
    return arm_of_part(unit, part_of(unit, model), weapon)


def part_of(unit: Unit, model: Model) -> int:
    return model.part if model.part and model in unit.models else 0


def arm_of_part(unit: Unit, part: int, weapon: Weapon) -> Arm:
    effects = (e for e in unit.effects if e.on and not defends(e) and e.part in (None, part))
    return Arm(weapon, tuple(effects) if unit.effects else (), unit.keywords)


@lru_cache(maxsize=16384)
def weapon_abilities(arm: Arm, target: Target | None = None) -> Abilities:
    """The weapon's abilities with those that effects grant, against this target or against any."""
    return abilities_of(
        arm.weapon.abilities + _Effects(arm, target).granted(), target.keywords if target else None
    )


@lru_cache(maxsize=8192)
def weapon_range(arm: Arm, target: Target | None = None) -> float:
    """In inches, after effects. A melee weapon has none."""
    weapon, longer = arm.weapon, _Effects(arm, target).better("range")
    return max(1.0, weapon.inches + longer) if longer and not weapon.melee else weapon.inches


def _told(modifiers: _Modifiers) -> list[str]:
    return [f"{value:+} for {cause}" for value, cause in modifiers]


def _capped(modifiers: _Modifiers) -> tuple[int, list[str]]:
    """The net modifier to a hit or wound roll, which is at most 1 either way."""
    total = sum(value for value, _ in modifiers)
    net = max(-1, min(1, total))
    return net, _told(modifiers) + ([f"capped at {net:+} (02.02.01)"] if net != total else [])


def _test(need: int, critical: int, reroll: Reroll, why: list[str]) -> Test:
    if critical < 6:
        why.append(f"critical on {critical}+")
    if reroll:
        why.append("re-roll 1s" if reroll == "ones" else "re-roll failures")
    return Test(max(2, min(need, critical)), critical, reroll, "; ".join(why))


def _hit(weapon: Weapon, has: Abilities, effects: _Effects, where: Circumstances) -> Test | None:
    if has.torrent or weapon.skill is None:
        return None
    if where.snap:
        return Test(6, why="Snap shooting hits only on a 6, and never critically (15.09)")
    skills, rolls = effects.modifiers("characteristic", "skill"), effects.modifiers("roll", "hit")
    if not weapon.melee:
        if (where.cover or where.indirect) and not has.ignores_cover:
            skills.append((-1, "cover (13.08)"))
        if where.plunging:
            skills.append((1, "Plunging Fire (22.05)"))
    for applies, value, cause in (
        (has.heavy and where.steady, 1, "Heavy (24.16)"),
        (where.firing_engaged, -1, "firing while engaged (10.06)"),
        (where.target_engaged, -1, "an engaged target (17.03)"),
        (where.damaged, -1, "Damaged (24.39)"),
    ):
        if applies:
            rolls.append((value, cause))
    name = "WS" if weapon.melee else "BS"
    why = [f"{name} {weapon.skill}+"]
    if has.psychic and (penalties := [cause for value, cause in skills + rolls if value < 0]):
        why.append(f"Psychic (24.29) ignores {', '.join(penalties)}")
        skills, rolls = ([each for each in kept if each[0] > 0] for kept in (skills, rolls))
    skill = weapon.skill
    if skills:
        skill = max(2, min(6, skill - sum(value for value, _ in skills)))
        causes = (f"{abs(value)} {'better' if value > 0 else 'worse'} for {cause}" for value, cause in skills)
        why.append(f"{', '.join(causes)}, so {name} {skill}+")
    net, told = _capped(rolls)
    need, critical, reroll = skill - net, effects.critical("hit"), effects.reroll("hit")
    if where.indirect:
        told.append(f"indirect fire misses below {where.indirect}, with no re-rolls (10.07)")
        need, critical, reroll = max(need, where.indirect), max(critical, where.indirect), ""
    return _test(need, critical, reroll, why + told)


def wound_need(strength: int, toughness: int) -> int:
    """05.02"""
    if strength >= 2 * toughness:
        return 2
    if 2 * strength <= toughness:
        return 6
    return 3 if strength > toughness else 4 if strength == toughness else 5


def _wound(strength: int, toughness: int, has: Abilities, effects: _Effects, where: Circumstances) -> Test:
    need = wound_need(strength, toughness)
    rolls = effects.modifiers("roll", "wound")
    if has.lance and where.charged:
        rolls.append((1, "Lance (24.21)"))
    net, told = _capped(rolls)
    why = [f"S{strength} against T{toughness} needs {need}+ (05.02)", *told]
    if has.anti < 6:
        why.append(f"Anti {has.anti}+ (24.03)")
    if has.twin_linked:
        why.append("Twin-linked (24.38)")
    reroll = "failures" if has.twin_linked else effects.reroll("wound")
    return _test(need - net, min(has.anti, effects.critical("wound")), reroll, why)


@lru_cache(maxsize=32768)
def attack_of(arm: Arm, target: Target, where: Circumstances) -> Attack:
    weapon, has, effects = arm.weapon, weapon_abilities(arm, target), _Effects(arm, target)
    hit = _hit(weapon, has, effects, where)
    can_be_critical = hit is not None and hit.critical < NEVER
    strength = max(1, weapon.S + effects.better("S"))
    damage = effects.modifiers("characteristic", "D") + effects.modifiers("roll", "damage")
    if has.melta and where.half_range:
        damage.append((has.melta, "Melta (24.25)"))
    return Attack(
        weapon.melee,
        hit,
        _wound(strength, target.T, has, effects, where),
        strength,
        AP=min(0, weapon.AP - effects.better("AP")),
        D=Amount(dice_of(weapon.D), sum(value for value, _ in damage), effects.reroll("damage")),
        lethal=has.lethal and can_be_critical,
        sustained=has.sustained if can_be_critical else NO_DICE,
        devastating=has.devastating,
        precision=has.precision or (where.epic and weapon.melee),
        psychic=has.psychic,
        save_bonus=sum(value for value, _ in effects.modifiers("roll", "save")),
        save_reroll=effects.reroll("save"),
        damage_why="; ".join([f"Damage {dice_of(weapon.D)}", *_told(damage)]),
    )


@lru_cache(maxsize=8192)
def attacks_characteristic(arm: Arm, target: Target) -> Amount:
    effects = _Effects(arm, target)
    return Amount(dice_of(arm.weapon.A), effects.better("A"), effects.reroll("attacks"))


def extra_dice(
    has: Abilities, where: Circumstances, models: int, split: bool = False
) -> list[tuple[Amount, str]]:
    """What a weapon adds to its A against a unit of this many models, and why."""
    added = []
    if has.rapid_fire != NO_DICE and where.half_range:
        added.append((Amount(has.rapid_fire), "Rapid Fire (24.30)"))
    for each, cause in ((has.blast, "Blast (24.05)"), (0 if split else has.cleave, "Cleave (24.06)")):
        if each and models >= 5:
            added.append((Amount(Dice(0, 6, each * (models // 5))), cause))
    return added


@lru_cache(maxsize=4096)
def save_test(attack: Attack, armour: int, invulnerable: int | None) -> Test:
    """One die is tested against both saves. AP touches only the armour, and a 6 may fail (05.04)."""
    need = armour - attack.AP
    why = [f"Sv {armour}+" if armour < NEVER else "No armour"]
    if attack.AP and armour < NEVER:
        why.append(f"AP {attack.AP}")
    if invulnerable is not None and invulnerable < need:
        need, why = invulnerable, [f"Invulnerable save {invulnerable}+"]
    if attack.save_bonus:
        why.append(f"{attack.save_bonus:+} for an effect")
    return _test(need - attack.save_bonus, NEVER, attack.save_reroll, why)


@lru_cache(maxsize=1024)
def chances(amount: Amount) -> tuple[float, ...]:
    """The chance of each final value, from 0 up."""
    sums = {amount.dice.plus: 1.0}
    for _ in range(amount.dice.count):
        before, sums = sums, {}
        for total, chance in before.items():
            for face in range(1, amount.dice.sides + 1):
                sums[total + face] = sums.get(total + face, 0.0) + chance / amount.dice.sides
    again = sum(chance for total, chance in sums.items() if amount.rerolls(total))
    found = [0.0] * (amount.modified(max(sums)) + 1)
    for total, chance in sums.items():
        found[amount.modified(total)] += chance * (again + (not amount.rerolls(total)))
    return tuple(found)


@lru_cache(maxsize=1024)
def mean_of(amount: Amount) -> float:
    return sum(value * chance for value, chance in enumerate(chances(amount)))
