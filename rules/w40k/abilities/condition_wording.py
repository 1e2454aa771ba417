"""Conditions in words: what they ask of a unit, of the battle and of an attack."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rules.w40k.state.conditions import ALWAYS, ATTACK_KEYS, Condition, State, keys_of, only, without

STATES: dict[State, str] = {
    "attached": "is an attached unit",
    "led": "is led by a character",
    "below_starting_strength": "is below starting strength",
    "below_half_strength": "is below half strength",
    "half_strength_or_less": "is at half strength or below",
    "wounded": "is wounded",
    "shocked": "is battle-shocked",
    "stationary": "has stood still this turn",
    "normal_move": "has made a normal move this turn",
    "advanced": "has advanced this turn",
    "fell_back": "has fallen back this turn",
    "arrived": "has arrived from reserves this turn",
    "set_up": "has been set up this turn",
    "disembarked": "has disembarked this turn",
    "charged": "has charged this turn",
    "shot": "has shot this turn",
    "fought": "has fought this turn",
    "selected": "has been chosen in this phase",
    "in_action": "is doing an action",
    "on_table": "is on the table",
    "in_reserves": "is in reserves",
    "embarked": "is embarked",
    "carrying": "is carrying passengers",
    "engaged": "is engaged",
    "in_fight": "is eligible to fight this phase",
    "can_shoot": "is eligible to shoot",
    "hidden": "is Hidden",
    "in_terrain": "is in a terrain area",
    "on_objective": "is on an objective",
    "on_your_objective": "is on an objective that you hold",
    "on_enemy_objective": "is on an objective that the enemy holds",
    "on_forward_objective": "is on an objective outside your zone",
    "in_your_zone": "is in your zone",
    "in_enemy_zone": "is in the enemy zone",
    "in_no_mans_land": "is in No Man’s Land",
    "wholly_in_your_zone": "is wholly in your zone",
    "wholly_in_enemy_zone": "is wholly in the enemy zone",
    "wholly_in_no_mans_land": "is wholly in No Man’s Land",
    "wholly_outside_enemy_zone": "is wholly outside the enemy zone",
    "wholly_outside_your_zone": "is wholly outside your zone",
}
STRENGTHS = {"higher": "above", "not_higher": "not above", "lower": "below", "not_lower": "not below"}
_HOLDS = {
    "no_mans_land": "half the objectives in No Man’s Land",
    "enemy_zone": "half the objectives in the enemy zone",
    "home": "an objective in your zone",
    "one_forward": "an objective outside your zone",
    "two_forward": "two objectives outside your zone",
    "more": "more objectives than the enemy",
}
_VERBS = (
    "is ",
    "has ",
    "have ",
    "may ",
    "re-roll ",
    "re-rolls ",
    "ignore penalties to ",
    "ignores penalties to ",
)
_DISTANCES = ("within", "wholly_within", "beyond")
_PLACES = ("is on ", "is in a terrain", "is within", "is wholly", "is more than", "is in sight")


def _listed(names: Iterable[str], last: str) -> str:
    *first, end = list(names) or [""]
    return f"{', '.join(first)} {last} {end}" if first else end


def either(names: Iterable[str]) -> str:
    return _listed(names, "or")


def in_capitals(keywords: Iterable[str]) -> str:
    return either(each.replace("+", " ").upper() for each in keywords)


def so_many(count: int | str, plural: str) -> str:
    return f"{count} {plural.removesuffix('s') if count == 1 else plural}"


def joined(predicates: Iterable[str]) -> str:
    """Such as "is engaged and wounded": a verb is not repeated."""
    words, last = [], ""
    for each in dict.fromkeys(predicates):
        verb = next((verb for verb in _VERBS if each.startswith(verb)), "")
        rest = each.removeprefix(verb)
        words.append(rest if verb == last else each)
        # What follows a "not" would seem to be denied too.
        last = "" if rest.startswith("not ") else verb
    return _listed(words, "and")


def _denied(predicate: str) -> str:
    return predicate.replace(" ", " not ", 1)


def _distances(c: Condition) -> list[str]:
    words = {"within": "within", "wholly_within": "wholly within", "beyond": "more than"}
    return [f'{words[key]} {getattr(c, key):g}"' for key in _DISTANCES if getattr(c, key) is not None]


def _near(near: Condition, side: str) -> str:
    some = f"{near.count} or more" if near.count > 1 else "a"
    whom = units(without(near, *_DISTANCES), some, side, plural=near.count > 1)
    notes = {"measured from the bearer": near.from_bearer, "to those models only": near.to_models}
    whom += f" ({', '.join(text for text in notes if notes[text])})" * any(notes.values())
    if near.within is not None and len(_distances(near)) == 1:
        return f'is within {near.within:g}" of {whom}'
    return (
        f"has {whom} {' and '.join(_distances(near))} from it"
        if _distances(near)
        else f"has {whom} in the battle"
    )


def _marked(mark: str) -> str:
    """`grants` names a mark for what the table must show of a foe, such as "it is engaged (attacker)"."""
    made = re.fullmatch(r"(it (?=is |has |either ))?(.*) \((?:attacker|defender)\)", mark)
    return f"is {mark}" if not made else made[2] if made[1] else f"is there while {made[2]}"


def _qualities(c: Condition) -> list[str]:
    """What it asks of its unit, each with its verb."""
    found = {
        f"is {in_capitals(c.has)}": c.has,
        f"is not {in_capitals(c.lacks)}": c.lacks,
        _marked(either(c.marked)): c.marked,
        f"is not {either(c.unmarked)}": c.unmarked,
        f"is {c.own_mark}, by the rule’s own unit": c.own_mark,
        **{STATES[state]: True for state in c.state},
        **{_denied(STATES[state]): True for state in c.not_state},
        f"has at most {so_many(c.most_wounds or 0, 'wounds')} left": c.most_wounds is not None,
        f"has at least {so_many(c.least_models or 0, 'models')}": c.least_models is not None,
        f"has at most {so_many(c.most_models or 0, 'models')}": c.most_models is not None,
        f"has Toughness {c.least_toughness} or more": c.least_toughness is not None,
        f"has Toughness {c.most_toughness} or less": c.most_toughness is not None,
        f"has a model with {c.least_wielded} or more {either(c.wields)} weapons": c.wields,
        "is another unit": c.other,
        "is the rule’s own unit": c.itself,
        f"is on the objective picked for {c.objective}": c.objective,
        f"is carrying {c.carrying and units(c.carrying)}": c.carrying,
        "is in sight": c.visible,
        **{f"is {each}{' away' * each.startswith('more')}": True for each in _distances(c)},
        f'is within {c.from_edge or 0:g}" of a table edge': c.from_edge is not None,
        f'is within {c.from_enemy_zone or 0:g}" of the enemy’s zone': c.from_enemy_zone is not None,
    }
    words = [text for text, asked in found.items() if asked]
    sides = ((c.near_friend, "friendly"), (c.near_enemy, "enemy"))
    words += [_near(near, side) for near, side in sides if near]
    if c.any and not any(map(_is_about_battle, c.any)):
        options = [joined(_qualities(each)) for each in c.any]
        plain = all(len(_qualities(each)) == 1 and " or " not in _qualities(each)[0] for each in c.any)
        verb = "is " * (plain and all(each.startswith("is ") for each in options))
        words.append(
            f"{verb}either {(' or ' if plain else ', or ').join(e.removeprefix(verb) for e in options)}"
        )
    return words + [_denied(_qualities(each)[0]) for each in c.none if _is_deniable(each)]


def _is_about_battle(c: Condition) -> bool:
    return bool(_facts(c))


def _is_deniable(c: Condition) -> bool:
    found = _qualities(c)
    return not _facts(c) and len(found) == 1 and found[0].startswith("is ") and " not " not in found[0]


def _facts(c: Condition) -> list[str]:
    """What it asks of the battle, each a whole statement."""
    found = {
        f"it is round {either(map(str, c.round))}": c.round,
        f"your army has {in_capitals(c.army_has)}": c.army_has,
        f"you hold {_HOLDS.get(c.holds_half or '')}": c.holds_half,
        f"you hold {_HOLDS.get(c.holds or '')} ": c.holds,
        f"you have at least {so_many(c.least_tokens, c.token)}": c.token,
        f"{c.ask} (you are asked)": c.ask,
    }
    words = [text.strip() for text, asked in found.items() if asked]
    if any(map(_is_about_battle, c.any)):
        words.append(f"either {', or '.join(stated([each]) for each in c.any)}")
    for each in (each for each in c.none if not _is_deniable(each)):
        tokens = each.token and only(each, "token", "least_tokens") == each
        few = "no" if each.least_tokens == 1 else f"fewer than {each.least_tokens}"
        if tokens:
            words.append(f"you have {few} {each.token}")
        elif (near := each.near_friend) and keys_of(each) == ("near_friend",) and near.count == 1:
            words.append(f"there is {units(near, 'no', 'friendly')}")
        else:
            words.append(f"it is not so that ({stated([each])})")
    return words


def asks_of_unit(conditions: Iterable[Condition]) -> bool:
    return any(map(_qualities, conditions))


def stated(conditions: Sequence[Condition], who: str = "it") -> str:
    """Such as "it is on an objective and it is round 2". An attack's conditions are left to `attacks`."""
    own = joined(each for condition in conditions for each in _qualities(condition))
    facts = (each for condition in conditions for each in _facts(condition))
    return " and ".join(filter(None, (own and f"{who} {own}", *facts)))


def units(condition: Condition | None, some: str = "a", side: str = "", plural: bool = False) -> str:
    """Such as 'each friendly NECRONS unit (not MONSTER) within 6"'."""
    c = condition or ALWAYS
    kind = " ".join(filter(None, ("other" * c.other, side, in_capitals(c.has), "unit" + "s" * plural)))
    if some == "a":
        kind = f"an{kind}" if c.other else f"a{'n' * (kind[0] in 'AEIOeo')} {kind}"
    elif some:
        kind = f"{some} {kind}"
    asked = _qualities(without(c, "has", "other"))
    places = [each.removeprefix("is ") for each in asked if each.startswith(_PLACES)]
    rest = [each.removeprefix("is ") for each in asked if not each.startswith(_PLACES)]
    rest += [f"if {each}" for each in _facts(c)]
    aside = f"({'; '.join(rest)})" * bool(rest)
    return " ".join(filter(None, (kind, aside, " and ".join(places))))


def _foes(foe: Condition) -> str:
    rest = without(foe, "has", *_DISTANCES)
    if _facts(foe) or not _qualities(rest):
        return units(foe, "", plural=True)
    return f"{units(only(foe, 'has', *_DISTANCES))} that {joined(_qualities(rest))}"


def _in_attack(c: Condition, against: bool) -> Iterator[str]:
    whose = "its" if against else "the target’s"
    found = {
        f"{'from' if against else 'against'} {c.foe and _foes(c.foe)}": c.foe,
        f"with {either(c.weapon)}": c.weapon,
        f"{'but not' if c.weapon else 'with any weapon but'} {either(c.not_weapon)}": c.not_weapon,
        f"with {either(f'[{each.upper()}]' for each in c.weapon_has)} weapons": c.weapon_has,
        f"with weapons that lack {' and '.join(f'[{e.upper()}]' for e in c.weapon_lacks)}": c.weapon_lacks,
        f"of Strength {c.least_strength} or more": c.least_strength is not None,
        f"of Strength {c.most_strength} or less": c.most_strength is not None,
        f"of Damage {c.damage}": c.damage is not None,
        "within half range": c.half_range,
        "at the closest target": c.closest,
        "at a target in sight": c.seen,
        "in Overwatch": c.overwatch,
        f"at a target with {'no ' * (not c.cover)}cover": c.cover is not None,
        f"with Strength {STRENGTHS.get(c.strength or '')} {whose} Toughness": c.strength,
        "that score a critical wound": c.critical_wound,
    }
    return (text for text, asked in found.items() if asked)


def attacks(conditions: Sequence[Condition], against: bool) -> tuple[str, str]:
    """What stands before the word "attacks", such as "ranged ", and what follows it."""
    kinds = dict.fromkeys(each.attack for each in conditions if each.attack)
    after = dict.fromkeys(words for each in conditions for words in _in_attack(each, against))
    return "".join(f"{each} " for each in kinds), "".join(f" {each}" for each in after)


def of_attack(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(only(each, *ATTACK_KEYS) for each in conditions if set(keys_of(each)) & set(ATTACK_KEYS))
