"""The effects that bear on an attack. Conditions on an attack are judged here, where it is built."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rules.core.notation import dice_of
from rules.core.stored import Stored
from rules.w40k.abilities.in_force import (
    MODIFIERS,
    NUMBERED,
    Change,
    change_of,
    depends_on_attack,
    has_any,
    hinders,
    ignores,
    in_force,
    profile_of,
    reaches,
    shared_distance,
    traits_fit,
    traits_of,
)
from rules.w40k.abilities.printed import WeaponAbilities, printed_weapon_abilities
from rules.w40k.abilities.sense import asks, bears_on_attacks
from rules.w40k.state.conditions import Condition, without
from rules.w40k.state.effects import Effect, EffectKind
from rules.w40k.state.units import Model, Unit, Weapon, folded, keyword

Reroll = Literal["", "ones", "twos", "failures"]
Modifiers = list[tuple[int, str]]
ENGAGED = 2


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
    critical: bool = False
    """These are the critical wounds of a pool, which an effect has given another profile (05.03.02)."""
    inches: int | None = None
    """The distance, rounded up, where an effect asks it."""
    closest: bool = False
    unseen: bool = False
    """It is indirect fire at a unit that the model cannot see."""


ANYWHERE = Circumstances()


class Equipped(Struct, frozen=True, cache_hash=True):
    """A weapon, with all that an attack's numbers ask of the unit that uses it."""

    weapon: Weapon
    effects: tuple[Effect, ...] = ()
    keywords: frozenset[str] = frozenset()


class Target(Struct, frozen=True, cache_hash=True):
    """All that an attack's numbers ask of the unit that it is aimed at."""

    T: int
    keywords: frozenset[str]
    effects: tuple[Effect, ...]
    within: int | None = None
    """It can be shot only from so near."""


def defends(effect: Effect) -> bool:
    """Whether the effect matters when its unit is attacked, rather than when it attacks."""
    return (
        effect.against
        or effect.kind in ("ability", "cover", "negate", *NUMBERED)
        or effect.subject in ("save", "T", "Sv", "InSv", "W", "cover")
    )


def _in_attacks(effect: Effect) -> bool:
    """Whether an attack's numbers can read it. Those without the rest share their answers."""
    if effect.kind in NUMBERED or effect.subject in ("T", "Sv"):
        return depends_on_attack(effect)
    special = effect.kind == "overwatch" or effect.subject == "cover"
    return special or bears_on_attacks(effect)


@lru_cache(maxsize=4096)
def named_in(weapon: str, names: tuple[str, ...]) -> bool:
    """Whether a weapon's name holds the words of any of these."""

    def words(name: str) -> str:
        return f" {' '.join(map(keyword, folded(name).split()))} "

    return any(words(name) in words(weapon) for name in names)


@lru_cache(maxsize=4096)
def _weapon_has(abilities: tuple[str, ...], names: tuple[str, ...]) -> bool:
    def plain(name: str) -> str:
        return folded(name).replace("pistol", "close quarters")

    return any(plain(each).startswith(plain(name)) for each in abilities for name in names)


def wielded(model: Model, names: tuple[str, ...]) -> int:
    """How many of its weapons have any of these words in their names, or as abilities."""
    found = Counter(w for w in model.weapons if named_in(w.name, names) or _weapon_has(w.abilities, names))
    # The profiles of one weapon count once.
    return sum({weapon.choice or weapon: copies for weapon, copies in found.items()}.values())


def _asks_abilities(effect: Effect) -> bool:
    return any(each.weapon_has or each.weapon_lacks for each in effect.when)


def _asks_strength(effect: Effect) -> bool:
    return any(asks(each, "strength", "least_strength", "most_strength") for each in effect.when)


def _strength_fits(condition: Condition, strength: int, toughness: int) -> bool:
    higher, lower = strength > toughness, strength < toughness
    beside = {None: True, "higher": higher, "not_higher": not higher, "lower": lower, "not_lower": not lower}
    least, most = condition.least_strength or 0, condition.most_strength or strength
    return beside[condition.strength] and least <= strength <= most


@lru_cache(maxsize=8192)
def asks_where(equipped: Equipped, target: Target) -> tuple[bool, bool]:
    """Whether an effect asks the attack's distance, and whether one asks if the target is the closest."""
    asked = [each for effect in (*equipped.effects, *target.effects) for each in effect.when]
    far = any(each.foe and asks(each.foe, "within", "beyond") for each in asked)
    return far, any(each.closest for each in asked)


class AttackEffects:
    """The effects that bear on an attack: the attacker's own, and the target's against it.

    Those that guard one `part` of the target count only when that part is asked about.
    """

    def __init__(
        self,
        equipped: Equipped,
        target: Target | None,
        where: Circumstances = ANYWHERE,
        part: int | None = None,
    ) -> None:
        self._weapon, self._where = equipped.weapon, where
        self._abilities, foe = equipped.weapon.abilities, target.keywords if target else None
        # A grant that itself asks for an ability is not seen, or it could undo its own condition.
        grants = (e for e in equipped.effects if e.kind == "weapon_ability" and not _asks_abilities(e))
        self._abilities += tuple(e.subject for e in grants if not _asks_strength(e) and self._bears(e, foe))
        own = [e for e in equipped.effects if self._bears(e, foe)]
        theirs = [e for e in (target.effects if target else ()) if e.part in (None, part)]
        self._ignores = [effect for effect in own if effect.kind == "ignore"]
        every = [e for e in own + [e for e in theirs if self._bears(e, equipped.keywords)] if self._heeded(e)]
        self.effects = [effect for effect in every if not _asks_strength(effect)]
        self.strength = max(1, self.change("S").whole(equipped.weapon.S))
        self.toughness = max(1, self.change("T").whole(target.T)) if target else 0
        self.effects += [
            effect
            for effect in every
            if target and _asks_strength(effect)
            if all(_strength_fits(each, self.strength, self.toughness) for each in effect.when)
        ]
        self.strength = max(1, self.change("S").whole(equipped.weapon.S))

    def _bears(self, effect: Effect, foe: frozenset[str] | None) -> bool:
        return (
            effect.scope != ("ranged" if self._weapon.melee else "melee")
            and (self._where.critical or not effect.on_critical)
            and (not effect.versus or has_any(foe or frozenset(), effect.versus))
            and all(self._meets(each, foe) for each in effect.when)
        )

    def _meets(self, condition: Condition, foe: frozenset[str] | None) -> bool:
        weapon, where = self._weapon, self._where
        if asked := condition.foe:
            inches = ENGAGED if weapon.melee else where.inches
            if (
                foe is None
                or not traits_fit(foe, asked)
                or (inches is None and (asked.within or asked.beyond))
            ):
                return False
            if inches is not None and not (asked.beyond or -1) < inches <= (asked.within or inches):
                return False
        return (
            (not condition.weapon or named_in(weapon.name, condition.weapon))
            and not named_in(weapon.name, condition.not_weapon)
            and (not condition.weapon_has or _weapon_has(self._abilities, condition.weapon_has))
            and not _weapon_has(self._abilities, condition.weapon_lacks)
            and (condition.damage is None or dice_of(weapon.D) == dice_of(condition.damage))
            and (where.half_range or not condition.half_range)
            and (where.closest or not condition.closest)
            and not (where.unseen and condition.seen)
            and (where.snap or not condition.overwatch)
            and condition.cover in (None, where.cover)
        )

    def _heeded(self, effect: Effect) -> bool:
        """Saves are the target's own, and the hit roll tells what it ignores."""
        return effect.subject in ("save", "hit", "skill") or not (
            hinders(effect) and self.ignoring(effect.subject)
        )

    def ignoring(self, subject: str) -> str:
        """The name of what lets the attack ignore modifiers to this, if anything does."""
        return next((f"{e.name or 'an effect'} (02.02.02)" for e in self._ignores if ignores(e, subject)), "")

    def of(self, kind: EffectKind, subject: str) -> Iterator[Effect]:
        return (effect for effect in self.effects if effect.kind == kind and effect.subject == subject)

    def modifiers(self, kind: EffectKind, subject: str) -> Modifiers:
        return [(effect.value, effect.name or "an effect") for effect in self.of(kind, subject)]

    def best(self, kind: EffectKind, *subjects: str) -> int | None:
        """The lowest of the rolls that such effects give."""
        return min(
            (each.value for subject in subjects or ("",) for each in self.of(kind, subject)), default=None
        )

    def change(self, characteristic: str) -> Change:
        return change_of(self.effects, characteristic)

    def reroll(self, roll: str) -> Reroll:
        given = list(self.of("reroll", roll))
        if any(effect.value != 1 for effect in given):
            return "failures"
        return "twos" if any(effect.limit for effect in given) else "ones" if given else ""

    def critical(self, roll: str) -> int:
        return max(2, min([6, *(effect.value for effect in self.of("critical", roll))]))

    def damage_modifiers(self) -> list[Effect]:
        return [e for e in self.effects if e.kind in MODIFIERS and e.subject in ("D", "damage")]

    def granted(self) -> tuple[str, ...]:
        return tuple(effect.subject for effect in self.effects if effect.kind == "weapon_ability")


@lru_cache(maxsize=2048)
def target_of(unit: Unit) -> Target:
    """An attached unit is as tough as its toughest bodyguard, while it has any (05.02.01, 19.02)."""
    if unit.standing and unit.standing != unit.living:
        unit = replace(unit, models=unit.standing)
    models = [model for model in unit.living if unit.part_role(model) == "bodyguard"] or unit.living
    parts = {model.part for model in unit.living}
    effects = (
        _guarding(unit, effect, parts) for effect in in_force(unit) if defends(effect) and _in_attacks(effect)
    )
    toughness = max((profile_of(unit, model).T for model in models), default=1)
    return Target(
        toughness, traits_of(unit), tuple(filter(None, effects)), shared_distance(unit, "targeting")
    )


def _guarding(unit: Unit, effect: Effect, parts: set[int]) -> Effect | None:
    """One that guards only some models of a part counts once they are all that is left of it."""
    if effect.models:
        bare = {model.part for model in unit.living if model.id not in effect.models}
        if not (whole := parts - bare):
            return None
        effect = replace(effect, models=(), part=min(whole) if bare else None)
    return replace(effect, part=None) if parts == {effect.part} else effect


def equipped_by(unit: Unit, model: Model, weapon: Weapon) -> Equipped:
    """A weapon lent by a passenger counts as the transport's own (24.14)."""
    return equipped_by_part(unit, part_of(unit, model), weapon, bearer_of(unit, model))


def part_of(unit: Unit, model: Model) -> int:
    return model.part if model.part and model in unit.models else 0


def bearer_of(unit: Unit, model: Model) -> str:
    """Its id, if an effect singles it out."""
    return model.id if model.id in _singled_out(unit) else ""


@lru_cache(maxsize=2048)
def _singled_out(unit: Unit) -> frozenset[str]:
    return frozenset(model for effect in in_force(unit) for model in effect.models)


def equipped_by_part(unit: Unit, part: int, weapon: Weapon, bearer: str = "") -> Equipped:
    return Equipped(weapon, _wielding(unit, part, bearer), traits_of(unit))


@lru_cache(maxsize=4096)
def _wielding(unit: Unit, part: int, bearer: str) -> tuple[Effect, ...]:
    return tuple(e for e in in_force(unit) if not defends(e) and _in_attacks(e) and reaches(e, part, bearer))


@lru_cache(maxsize=16384)
def weapon_abilities(
    equipped: Equipped, target: Target | None = None, where: Circumstances = ANYWHERE
) -> WeaponAbilities:
    """The weapon's abilities with those that effects grant, against this target or against any."""
    effects = AttackEffects(equipped, target, where)
    has = printed_weapon_abilities(
        equipped.weapon.abilities + effects.granted(), target.keywords if target else None
    )
    return replace(has, blast=0) if any(effects.of("forbid", "blast")) else has


@lru_cache(maxsize=8192)
def weapon_range(equipped: Equipped, target: Target | None = None) -> float:
    """In inches, after effects. A melee weapon has none."""
    if equipped.weapon.melee:
        return 0.0
    return float(AttackEffects(equipped, target).change("range").raising(equipped.weapon.inches))


def longest_shot(equipped: Equipped, target: Target) -> float:
    """Its range, or less if the target can be shot only from nearer."""
    return float(min(weapon_range(equipped, target), target.within or 999))


@lru_cache(maxsize=8192)
def makes_no_attacks(equipped: Equipped, target: Target) -> bool:
    """An effect has set its A to 0."""
    return bool(equipped.effects) and AttackEffects(equipped, target).change("A").to == 0


@lru_cache(maxsize=4096)
def longest_range(equipped: Equipped) -> float:
    """Against whichever target its effects favour."""
    favoured = (
        replace(effect, versus=(), when=tuple(without(each, "foe") for each in effect.when))
        for effect in equipped.effects
        if effect.subject == "range" and effect.value > 0
    )
    return max(weapon_range(equipped), weapon_range(replace(equipped, effects=tuple(favoured))))
