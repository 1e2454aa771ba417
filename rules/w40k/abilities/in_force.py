"""A unit with its effects counted in: its keywords, abilities and characteristics as they are now."""

import math
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Literal

from msgspec.structs import replace

from rules.core.notation import Dice
from rules.core.stored import Stored
from rules.w40k.abilities.printed import AbilityName, CoreAbility, core_ability_of
from rules.w40k.state.conditions import Condition, State, parted
from rules.w40k.state.effects import Ban, Distance, Effect, EffectKind, Permission
from rules.w40k.state.units import Model, Profile, Unit, keyword

MODIFIERS = ("replace", "multiply", "characteristic", "roll", "divide")
WARLORD = "Warlord"
"""Conditions ask for it as they do for a keyword."""


class Change(Stored, frozen=True):
    """All the modifiers to one value (02.02.01). Adding makes it better, whichever way its number goes."""

    to: int | None = None
    times: int = 1
    plus: int = 0
    over: int = 1
    minus: int = 0

    def raising(self, printed: float, least: int = 1) -> float:
        """For a value that is better the larger it is. Replaced by 0, it stays 0."""
        if self == UNCHANGED:
            return printed
        if self.to == 0:
            return 0
        value = (printed if self.to is None else self.to) * self.times + self.plus
        return max(least, (math.ceil(value / self.over) if self.over > 1 else value) - self.minus)

    def whole(self, printed: int, least: int = 1) -> int:
        return int(self.raising(printed, least))

    def lowering(self, printed: int, best: int, worst: int) -> int:
        """For a value that is better the smaller it is: a save, Ld, BS, WS or AP."""
        if self == UNCHANGED:
            return printed
        value = printed if self.to is None else self.to
        return max(best, min(worst, value if self.to == 0 else value - self.plus + self.minus))


UNCHANGED = Change()


def change_of(effects: Iterable[Effect], *subjects: str) -> Change:
    """Of several replacements, the last stands."""
    to, times, plus, over, minus = None, 1, 0, 1, 0
    for effect in effects:
        if effect.subject in subjects:
            if effect.kind == "replace":
                to = effect.value
            elif effect.kind == "multiply":
                times *= max(1, effect.value)
            elif effect.kind == "divide":
                over *= max(1, effect.value)
            elif effect.kind in MODIFIERS:
                plus, minus = plus + max(0, effect.value), minus + max(0, -effect.value)
    return Change(to, times, plus, over, minus)


def hinders(effect: Effect) -> bool:
    """Whether it is a modifier that a unit would ignore if it could (02.02.02)."""
    if effect.kind in ("characteristic", "roll"):
        return effect.value < 0
    return effect.kind == "divide" or (effect.kind == "replace" and effect.against)


def ignores(effect: Effect, subject: str) -> bool:
    return effect.kind == "ignore" and effect.subject in ("", "D" if subject == "damage" else subject)


NUMBERED: dict[EffectKind, AbilityName] = {
    "feel_no_pain": "Feel No Pain",
    "invulnerable_save": "Invulnerable Save",
    "scouts": "Scouts",
}
"""The effects that grant a core ability with their `value` as its number."""
UnitRoll = Literal["advance", "charge", "battle-shock", "hazard", "heal", "leadership"]


def in_force(unit: Unit) -> tuple[Effect, ...]:
    """Its own effects and those that `resolve` has conferred, less those switched off, ended or ignored."""
    return (unit.effects or unit.conferred) and _in_force(unit)


def effects_of(unit: Unit, kind: EffectKind) -> Iterator[Effect]:
    return (effect for effect in in_force(unit) if effect.kind == kind)


def effects_for(unit: Unit, model: Model) -> tuple[Effect, ...]:
    """Those in force that reach the model, whatever the attack."""
    effects = in_force(unit)
    return effects and _reaching(effects, model.part, model.id if _singles_out(effects) else "")


def reaches(effect: Effect, part: int, model: str) -> bool:
    return effect.part in (None, part) and (not effect.models or model in effect.models)


@lru_cache(maxsize=2048)
def _singles_out(effects: tuple[Effect, ...]) -> bool:
    return any(effect.models for effect in effects)


@lru_cache(maxsize=4096)
def _reaching(effects: tuple[Effect, ...], part: int, model: str) -> tuple[Effect, ...]:
    return tuple(each for each in effects if reaches(each, part, model) and not depends_on_attack(each))


def depends_on_attack(effect: Effect) -> bool:
    """Such an effect is no part of a profile. It is judged where the attack is built."""
    return bool(effect.when or effect.versus) or (effect.scope != "all" and effect.kind != "detection")


def allows(unit: Unit, permission: Permission, model: Model | None = None) -> bool:
    effects = effects_for(unit, model) if model else in_force(unit)
    return any(each.kind == "allow" and each.subject == permission for each in effects)


def forbidding(unit: Unit, ban: Ban) -> str:
    """The name of a rule that forbids it this, if any does."""
    return next((each.name or "An effect" for each in effects_of(unit, "forbid") if each.subject == ban), "")


def distances_given(unit: Unit, distance: Distance, model: Model | None = None) -> list[int]:
    effects = effects_for(unit, model) if model else in_force(unit)
    return [each.value for each in effects if each.kind == "distance" and each.subject == distance]


def shared_distance(unit: Unit, *distances: Distance) -> int | None:
    """The shortest of these that every model can claim."""
    if not any(distances_given(unit, each) for each in distances):
        return None
    given = [[n for each in distances for n in distances_given(unit, each, model)] for model in unit.living]
    return max(map(min, given), default=None) if all(given) else None


def marks_of(unit: Unit) -> tuple[str, ...]:
    """Those that rules have given it by name."""
    return tuple(dict.fromkeys(effect.subject for effect in effects_of(unit, "mark") if effect.name))


def mark_by(mark: str, giver: str) -> str:
    return f"{mark} by {giver}"


def mark_trait(mark: str) -> str:
    return f"marked {mark}"


@lru_cache(maxsize=2048)
def traits_of(unit: Unit) -> frozenset[str]:
    """What `has` and `marked` ask about: its keywords, datasheets, printed abilities and marks."""
    models = unit.living or unit.models
    parts = [unit.parts[part] for part in {m.part for m in models} if part < len(unit.parts)]
    names = map(keyword, (name for part in parts for name in (part.name, *[WARLORD] * part.warlord)))
    marks = (mark_trait(effect.subject) for effect in effects_of(unit, "mark"))
    keywords = (_keywords(model.keywords, effects_for(unit, model)) for model in models)
    printed = [{each.name for each in map(core_ability_of, model.abilities) if each} for model in models]
    return frozenset((*names, *marks, *map(keyword, set.intersection(*printed)))).union(*keywords)


@lru_cache(maxsize=16384)
def has_any(traits: frozenset[str], wanted: tuple[str, ...]) -> bool:
    return any(traits.issuperset(map(keyword, each.split("+"))) for each in wanted)


@lru_cache(maxsize=16384)
def traits_fit(traits: frozenset[str], condition: Condition) -> bool:
    """Whether they meet what the condition asks of keywords and marks."""
    return (
        (not condition.has or has_any(traits, condition.has))
        and not has_any(traits, condition.lacks)
        and (not condition.marked or not traits.isdisjoint(map(mark_trait, condition.marked)))
        and traits.isdisjoint(map(mark_trait, condition.unmarked))
    )


@lru_cache(maxsize=8192)
def model_named(unit: Unit, model: Model, wanted: tuple[str, ...]) -> bool:
    """Whether it has any of these as a keyword, a name or a datasheet."""
    sheet = unit.parts[model.part].name if model.part < len(unit.parts) else ""
    kin = sum(each.part == model.part and each.name != model.name for each in unit.models)
    # A datasheet that is named for one of its models does not name that model's companions.
    namesake = kin and any(keyword(each.name) == keyword(sheet) for each in unit.models)
    names = {keyword(model.name), keyword(sheet)}
    traits = _keywords(model.keywords, effects_for(unit, model)) | names
    return has_any(traits - {keyword(sheet)} | {keyword(model.name)} if namesake else traits, wanted)


def _wounds_now(unit: Unit) -> tuple[int, int]:
    """Its toughest model's wounds left and in all. An effect that has a condition cannot count here."""
    model = max(unit.living or unit.models, key=lambda each: each.profile.W)
    plain = (
        e
        for e in (*unit.effects, *unit.conferred)
        if e.on and not e.when and reaches(e, model.part, model.id)
    )
    full = max(1, change_of(plain, "W").whole(model.profile.W))
    return 0 if model.destroyed else max(1, full - model.wounds_lost), full


def is_in(unit: Unit, state: State) -> bool:
    """For the states that the unit alone decides."""
    done = unit.activity
    if state.endswith(("strength", "or_less")):
        left, full = (len(unit.living), len(unit.models)) if len(unit.models) > 1 else _wounds_now(unit)
        half = 2 * left < full or (2 * left == full and state == "half_strength_or_less")
        return left < full if state == "below_starting_strength" else half
    if state == "led":
        leaders = {index for index, part in enumerate(unit.parts) if part.role != "bodyguard"}
        return len(unit.parts) > 1 and not leaders.isdisjoint(
            (*unit.under_fire, *(m.part for m in unit.living))
        )
    states: dict[State, object] = {
        "attached": len(unit.parts) > 1,
        "wounded": any(model.wounds_lost for model in unit.living),
        "shocked": unit.battle_shocked,
        "stationary": done.move in ("none", "stationary") and not done.set_up,
        "normal_move": done.move == "normal",
        "advanced": done.move == "advance",
        "fell_back": done.move == "fall_back",
        "arrived": done.move == "ingress",
        "set_up": done.set_up,
        "disembarked": done.disembarked,
        "charged": done.charged,
        "shot": done.shot,
        "fought": done.fought,
        "selected": "selected" in done.this_phase,
        "in_action": done.action,
    }
    return bool(states[state])


def own_state_fits(unit: Unit, own: Condition) -> bool:
    """For the part of a condition that the unit alone decides."""
    return (
        all(is_in(unit, state) for state in own.state)
        and not any(is_in(unit, state) for state in own.not_state)
        and (own.most_wounds is None or _wounds_now(unit)[0] <= own.most_wounds)
        and (own.least_models is None or len(unit.living) >= own.least_models)
        and (own.most_models is None or len(unit.living) <= own.most_models)
        and (not own.any or any(own_state_fits(unit, each) for each in own.any))
        and not any(own_state_fits(unit, each) for each in own.none)
    )


def _settled(unit: Unit, effect: Effect) -> Effect | None:
    """With only its attack's conditions left. The unit's own are judged here, so a plan may suppose them."""
    if not effect.when:
        return effect
    own = [each for each in effect.when if each == parted(each)[1]]
    if not all(own_state_fits(unit, each) for each in own):
        return None
    return replace(effect, when=tuple(each for each in effect.when if each not in own)) if own else effect


def model_is(unit: Unit, model: Model, *keywords: str) -> bool:
    """Whether the model has any of these keywords."""
    return not _keywords(keywords, ()).isdisjoint(_keywords(model.keywords, effects_for(unit, model)))


def has_keyword(unit: Unit, *keywords: str) -> bool:
    """Whether a living model has any of these keywords (02.05.01)."""
    return not _keywords(keywords, ()).isdisjoint(keywords_of(unit))


def copies_of(unit: Unit, model: Model, name: AbilityName) -> tuple[CoreAbility, ...]:
    """Each copy that the model has of an ability, printed or granted."""
    return _abilities(model.abilities, effects_for(unit, model)).get(name, ())


def all_have(unit: Unit, name: AbilityName) -> bool:
    return bool(unit.living) and all(copies_of(unit, model, name) for model in unit.living)


def ability_numbers(unit: Unit, model: Model, name: AbilityName, usual: int = 0) -> list[int]:
    """The number of each copy, or the `usual` one. Duplicates never stack, so take the best (24.02)."""
    return [number for each in copies_of(unit, model, name) if (number := each.number or usual)]


def profile_of(unit: Unit, model: Model) -> Profile:
    """The model's characteristics after effects, within their limits (02.02.01)."""
    return _modified(model.profile, effects) if (effects := effects_for(unit, model)) else model.profile


def wounds_of(unit: Unit, model: Model) -> int:
    """How many wounds the model has left."""
    return 0 if model.destroyed or model.dying else max(1, profile_of(unit, model).W - model.wounds_lost)


@lru_cache(maxsize=2048)
def _in_force(unit: Unit) -> tuple[Effect, ...]:
    # A destroyed unit keeps them all, for the rules that its destruction sets off.
    sources = {None, *unit.under_fire, *(model.part for model in unit.standing or unit.models)}
    switched_on = (each for each in (*unit.effects, *unit.conferred) if each.on and each.source in sources)
    live = [effect for each in switched_on if (effect := _settled(unit, each))]
    # An ignore that depends on the attack is applied to each attack instead.
    always = [e for e in live if e.kind == "ignore" and not depends_on_attack(e) and not e.models]

    def ignored(effect: Effect) -> bool:
        covering = (each for each in always if each.part in (None, effect.part))
        return hinders(effect) and not effect.against and any(ignores(e, effect.subject) for e in covering)

    return tuple(effect for effect in live if not ignored(effect))


@lru_cache(maxsize=4096)
def _abilities(
    printed: tuple[str, ...], effects: tuple[Effect, ...]
) -> dict[AbilityName, tuple[CoreAbility, ...]]:
    every = [*map(core_ability_of, printed), *map(_granted, effects)]
    return {one.name: tuple(each for each in every if each and each.name == one.name) for one in every if one}


def _granted(effect: Effect) -> CoreAbility | None:
    if name := NUMBERED.get(effect.kind):
        return CoreAbility(
            name, Dice(0, 6, effect.value), effect.subject == "mortal", effect.subject == "psychic"
        )
    return core_ability_of(effect.subject) if effect.kind == "ability" else None


@lru_cache(maxsize=4096)
def _keywords(printed: tuple[str, ...], effects: tuple[Effect, ...]) -> frozenset[str]:
    granted = (effect.subject for effect in effects if effect.kind == "keyword")
    return frozenset(map(keyword, (*printed, *granted)))


@lru_cache(maxsize=2048)
def keywords_of(unit: Unit) -> frozenset[str]:
    """Those of all its living models, in the form that `keyword` gives."""
    return frozenset().union(*(_keywords(model.keywords, effects_for(unit, model)) for model in unit.living))


@lru_cache(maxsize=1024)
def _modified(profile: Profile, effects: tuple[Effect, ...]) -> Profile:
    def save(target: int | None, *also: str) -> int | None:
        return None if target is None else change_of(effects, "InSv", *also).lowering(target, 2, 7)

    def limited(subject: str, printed: float, value: float) -> float:
        """A limit stops the figure from falling further, and never raises it past where it began."""
        for limit in (each.limit for each in effects if each.subject == subject and each.limit is not None):
            value = max(value, min(printed, limit)) if value < printed else value
        return value

    return Profile(
        M=profile.M and float(limited("M", profile.M, change_of(effects, "M").raising(profile.M))),
        T=max(1, change_of(effects, "T").whole(profile.T)),
        Sv=int(limited("Sv", profile.Sv, change_of(effects, "Sv").lowering(profile.Sv, 2, 7))),
        W=max(1, change_of(effects, "W").whole(profile.W)),
        Ld=change_of(effects, "Ld").lowering(profile.Ld, 5, 8),
        OC=int(limited("OC", profile.OC, change_of(effects, "OC").whole(profile.OC, least=0))),
        InSv=save(profile.InSv),
        InSv_ranged=save(profile.InSv_ranged, "InSv_ranged"),
        InSv_melee=save(profile.InSv_melee, "InSv_melee"),
    )


def roll_bonus(unit: Unit, roll: UnitRoll) -> int:
    return sum(effect.value for effect in effects_of(unit, "roll") if effect.subject == roll)


def rolled_again(unit: Unit, roll: UnitRoll, results: range, good: Collection[int]) -> tuple[int, ...]:
    """The results that the unit re-rolls: every failure, or just the lowest."""
    values = [effect.value for effect in effects_of(unit, "reroll") if effect.subject == roll]
    failures = tuple(result for result in results if result not in good)
    return failures if any(value != 1 for value in values) else failures[: bool(values)]


def fixed_advance(unit: Unit) -> int | None:
    return max((effect.value for effect in effects_of(unit, "fixed_advance")), default=None)


def detection_change(unit: Unit, model: Model, *, looking: bool) -> int:
    """What effects add to the model's own detection range, or to that of the models that it looks at."""
    effects = effects_for(unit, model)
    return sum(e.value for e in effects if e.kind == "detection" and e.against == looking) if effects else 0


def scout_distance(unit: Unit) -> int:
    """The longest Scouts distance that every model can claim, or 0 (24.02)."""
    return min((max([0, *ability_numbers(unit, model, "Scouts")]) for model in unit.living), default=0)


def invulnerable_against(unit: Unit, model: Model, melee: bool) -> list[int]:
    """The saves that effects give the model against every ranged attack, or every melee one."""
    scope, saves = "melee" if melee else "ranged", effects_of(unit, "invulnerable_save")
    plain = (each for each in saves if each.scope == scope and not (each.when or each.versus))
    return [each.value for each in plain if reaches(each, model.part, model.id)]
