"""Effects in words, made from their encoding so that what is read is what is computed."""

from collections.abc import Callable, Iterable, Iterator

from rules.w40k.abilities.condition_wording import attacks, joined, of_attack, so_many, stated, units
from rules.w40k.abilities.sense import OF_WEAPONS, asks
from rules.w40k.state.conditions import ATTACK_KEYS, Condition, without
from rules.w40k.state.effects import ROLLS, WEAPON_CHARACTERISTICS, Duration, Effect, EffectKind

FIGURES = {
    "A": "Attacks",
    "skill": "BS or WS",
    "S": "Strength",
    "AP": "AP",
    "D": "Damage",
    "range": "range",
    "M": "Move",
    "T": "Toughness",
    "Sv": "Save",
    "InSv": "invulnerable save",
    "W": "Wounds",
    "Ld": "Leadership",
    "OC": "OC",
    "InSv_ranged": "ranged invulnerable save",
    "InSv_melee": "melee invulnerable save",
}
_ROLLED = ("skill", "Sv", "InSv", "InSv_ranged", "InSv_melee", "Ld")
_OF_ATTACKS = (*WEAPON_CHARACTERISTICS, "hit", "wound", "damage", "attacks")
_GUARDS = ("save", "T", "Sv", "InSv", "W")
_WOUNDS = {"mortal": " against mortal wounds", "psychic": " against psychic attacks"}
_SPANS: dict[Duration, str] = {
    "attack": "for one attack",
    "phase": "this phase",
    "turn": "this turn",
    "round": "this round",
    "always": "",
}
ALLOWED = {
    "shoot_after_fall_back": "shoot after falling back",
    "charge_after_fall_back": "charge after falling back",
    "charge_after_disembark": "charge however it got out of a transport",
    "shoot_while_engaged": "shoot any weapon while engaged",
    "no_engaged_penalty": "shoot while engaged with no penalty",
    "shoot_into_combat": "shoot at enemies that only it is engaged with, Blast weapons too",
    "shoot_at_engaged": "shoot at a target even though it is engaged",
    "ignore_lone_operative": "see and shoot Lone Operatives from any distance",
    "screen_friends": "give cover to friendly units that it partly hides",
    "screen_all": "give cover to any unit that it partly hides",
    "through_friends": "move, advance and fall back through all friendly models",
    "arrive_in_enemy_zone": "arrive in the enemy zone before round 3",
    "counts_stationary": "shoot as if it had stood still",
    "stay_hidden": "shoot and stay Hidden",
    "action_after_advance": "start an action after advancing",
    "action_after_fall_back": "start an action after falling back",
    "shoot_in_action": "shoot after starting an action",
    "charge_in_action": "charge after starting an action",
    "through_models": "move, advance and fall back through models",
    "through_terrain": "move, advance and fall back through terrain",
    "charge_through_models": "charge through models",
    "charge_through_terrain": "charge through terrain",
    "ignore_height": "move without counting height",
    "safe_escape": "fall back with no hazard rolls",
    "early_arrival": "arrive from reserves as if it were one round later",
    "ignore_denial": "arrive within the distances that enemy rules deny",
    "embark_after_set_up": "embark in the turn that it was set up",
    "pass_shock": "pass battle-shock rolls without rolling",
    "shock_on_3d6": "make battle-shock rolls on 3D6",
    "stratagems_while_shocked": "be given stratagems while battle-shocked",
    "miracle_dice": "use a Miracle die in place of one roll in each phase",
}
BANNED = {
    "fall_back": "fall back",
    "ordered_retreat": "fall back except by Desperate Escape",
    "action": "start an action",
    "overwatch": "fire Overwatch",
    "being_overwatched": "be fired on by Overwatch",
    "cover": "have cover",
    "hidden": "be Hidden",
    "stratagems": "be given stratagems",
    "fights_first": "fight first",
    "blast": "use [BLAST]",
    "through_titanic": "cross TITANIC models",
}
DISTANCES = {
    "pile_in": 'piles in up to {}"',
    "consolidate": 'consolidates up to {}"',
    "disembark": 'gets out within {}" of its transport',
    "embark": 'embarks from {}" away',
    "step_over": 'moves through terrain up to {}" high',
    "arrival": 'may arrive anywhere more than {}" from the enemy',
    "arrival_without_charge": 'may arrive anywhere more than {}" from the enemy, at the price of its charge',
    "denial": 'keeps enemy reserves from arriving within {}"',
    "strike": 'fights with each model within {}" of a unit that it is engaged with',
    "targeting": 'can be shot only from within {}"',
}
Name = Callable[[], str]
"""What to call a unit at its next mention: in full at first, and then "it"."""


def _is_attacks(effect: Effect) -> bool:
    """Whether it is said of attacks, rather than of the unit."""
    named = effect.kind in ("ability", "keyword", "mark", "aura", "extra_uses", "allow", "forbid")
    anything = effect.kind == "ignore" and effect.against
    return effect.kind == "weapon_ability" or anything or (effect.subject in _OF_ATTACKS and not named)


def _change(effect: Effect) -> str:
    """With its verb: the plural one for attacks, and the singular for a unit."""
    subject, value = FIGURES.get(effect.subject, effect.subject), effect.value
    has, s = ("have", "") if _is_attacks(effect) else ("has", "s")
    inches = '"' * (effect.subject in ("M", "range"))
    rolls = f"{subject} rolls" if effect.subject in ROLLS else subject
    words: dict[EffectKind, str] = {
        "characteristic": f"{has} {subject} {'improved' if value >= 0 else 'worsened'} by {abs(value)}"
        if effect.subject in (*_ROLLED, "AP")
        else f"{has} {value:+}{inches} {subject}",
        "replace": f"{has} {subject} set to {value}{inches}{'+' * (effect.subject in _ROLLED)}",
        "multiply": f"{has} {subject} {'doubled' if value == 2 else f'multiplied by {value}'}",
        "divide": f"{has} {subject} {'halved' if value == 2 else f'divided by {value}'}",
        "ignore": f"ignore{s} penalties to {rolls or 'all rolls and characteristics'}",
        "roll": f"{has} {value:+} to {subject}{' rolls' * (subject not in ('hit', 'wound'))}",
        "detection": f'detects Hidden units from {abs(value)}" {"further" if value >= 0 else "nearer"}'
        if effect.against
        else f'has {value:+}" detection range',
        "reroll": f"re-roll{s} {subject} rolls{' of 1' * (value == 1)}{' or 2' * bool(effect.limit)}",
        "critical": f"score critical {subject}s on {value}+",
        "ability": f"has {subject}",
        "feel_no_pain": f"has Feel No Pain {value}+{_WOUNDS.get(subject, '')}",
        "invulnerable_save": f"has a {value}+ invulnerable save",
        "scouts": f'has Scouts {value}"',
        "weapon_ability": f"have [{subject.upper()}]",
        "keyword": f"has the {subject.upper()} keyword",
        "fixed_advance": f'advances {value}" with no roll',
        "shoot_after_advance": "may shoot after advancing",
        "charge_after_advance": "may charge after advancing",
        "mark": f"is {effect.subject}",
        "allow": f"may {ALLOWED.get(subject)}",
        "forbid": f"cannot {BANNED.get(subject, subject)}",
        "distance": DISTANCES.get(subject, "").format(value),
        "reroll_one": f"re-roll{s} {f'one {subject} roll' if value < 2 else f'{value} {subject} rolls'}",
        "all_critical": f"count every successful {subject} roll as critical",
        "six": f"count{s} one {subject} roll as a 6",
        "fails_below": f"fail to {subject} on an unmodified roll below {value}",
        "negate": "loses no wounds to its first failed save",
        "cover": "has cover",
        "overwatch": f"hits on {value}+ in Overwatch",
        "explodes": f"sets off Deadly Demise on {value}+",
        "aura": f'adds {value}" to the range of {subject or "its auras"}',
        "extra_uses": f"has {so_many(value, 'more uses')} of {subject}",
        "stratagem_cost": f"makes stratagems on it cost {abs(value)} CP {'more' if value >= 0 else 'less'}",
    }
    stops = effect.limit is not None and effect.kind != "reroll"
    return words[effect.kind] + f" (but not past {effect.limit})" * stops + _place(effect.where)


def _place(where: Condition | None) -> str:
    if where is None:
        return ""
    if where.near_enemy:
        return f" (if that is {units(where.near_enemy)})"
    if near := where.near_friend:
        return (
            f' (if wholly within {near.within or 0:g}" of {units(without(near, "within"), "a", "friendly")})'
        )
    return f" (if {stated([where])})"


def _conditions(effect: Effect) -> tuple[Condition, ...]:
    scope = None if effect.scope == "all" else effect.scope
    foe = Condition(has=effect.versus) if effect.versus else None
    return Condition(attack=scope, foe=foe, critical_wound=effect.on_critical), *effect.when


def _voice(effect: Effect, in_attack: bool) -> str:
    if _is_attacks(effect) or (effect.subject in OF_WEAPONS and (in_attack or effect.against)):
        return "attacks against" if effect.against else "attacks by"
    if not in_attack:
        return ""
    return "in" if effect.kind == "ignore" and effect.subject not in _GUARDS else "against"


def statements(effects: Iterable[Effect], name: Name, outer: tuple[Condition, ...] = ()) -> Iterator[str]:
    """One for each run of effects that share their conditions. `outer` are their clause's, on the attack."""
    groups: dict[tuple[str, tuple[str, str], str], list[Effect]] = {}
    plain = {}
    for effect in effects:
        asked = of_attack((*outer, *_conditions(effect)))
        voice = _voice(effect, bool(asked))
        only_while = stated([without(each, *ATTACK_KEYS) for each in effect.when])
        key = voice, attacks(asked, "against" in voice), only_while
        groups.setdefault(key, []).append(effect)
        plain[key] = not any(asks(each, *ATTACK_KEYS[1:]) for each in asked)
    for key, group in groups.items():
        (voice, (kind, which), only_while), who, does = key, name(), joined(map(_change, group))
        arms = all(each.kind == "weapon_ability" or each.subject in WEAPON_CHARACTERISTICS for each in group)
        noun = kind + ("weapons" if arms and plain[key] and voice == "attacks by" else "attacks")
        if voice == "attacks by" and len(who.split()) <= 2:
            words = f"{'its' if who == 'it' else f'{who}’s'} {noun}{which} {does}"
        elif voice == "attacks by" and noun.endswith("weapons"):
            words = f"the {noun} of {who} {does}"
        elif voice.startswith("attacks"):
            words = f"{kind}{voice} {who}{which} {does}"
        elif voice and len(group) > 1:
            words = f"{voice} {noun}{which}, {who} {does}"
        else:
            words = f"{who} {does}" + f" {voice} {noun}{which}" * bool(voice)
        yield words + f", while {only_while}" * bool(only_while)


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def summary(effects: Iterable[Effect]) -> str:
    """Of effects that one unit has, such as "Has Stealth; its melee attacks have +1 to wound"."""
    return capitalised("; ".join(each.removeprefix("it ") for each in statements(effects, lambda: "it")))


def described(effect: Effect) -> str:
    """Such as "Its melee attacks have +1 to wound, this phase"."""
    return ", ".join(filter(None, (summary([effect]), _SPANS[effect.until])))
