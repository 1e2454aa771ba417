"""What is wrong with a rule whose keys are each right, but cannot act together."""

from collections.abc import Iterator

from rules.w40k.abilities.printed import core_ability_of, printed_weapon_abilities
from rules.w40k.state.conditions import ALWAYS, ATTACK_KEYS, Condition, keys_of
from rules.w40k.state.effects import Effect, EffectKind
from rules.w40k.state.rules import PICKED, TIMES, Clause, Rule

_IN_ATTACKS: tuple[EffectKind, ...] = (
    "ignore", "reroll_one", "six", "critical", "fails_below", "negate", "cover", "weapon_ability",
    "all_critical", "feel_no_pain", "invulnerable_save",
)  # fmt: skip
_ATTACK_SUBJECTS = (
    "A",
    "skill",
    "S",
    "AP",
    "D",
    "range",
    "T",
    "Sv",
    "hit",
    "wound",
    "save",
    "damage",
    "attacks",
)
OF_WEAPONS = ("no_engaged_penalty", "shoot_into_combat", "shoot_at_engaged", "blast")
"""What may be allowed or forbidden to single attacks."""
ARRIVAL_ZONES = {
    "wholly_in_your_zone": "own_zone",
    "wholly_in_no_mans_land": "no_mans_land",
    "wholly_in_enemy_zone": "enemy_zone",
}
OF_HOLDER = ("within", "wholly_within", "beyond", "visible", "other", "itself")


def asks(condition: Condition, *keys: str) -> bool:
    return not set(keys).isdisjoint(keys_of(condition))


def bears_on_attacks(effect: Effect) -> bool:
    """Whether an attack's conditions can decide it."""
    if effect.kind in ("allow", "forbid"):
        return effect.subject in OF_WEAPONS
    figures = effect.kind in ("characteristic", "replace", "multiply", "divide", "roll", "reroll")
    return effect.kind in _IN_ATTACKS or (figures and effect.subject in _ATTACK_SUBJECTS)


def conditions_in(condition: Condition | None) -> Iterator[Condition]:
    """Itself, and all that it holds."""
    if condition:
        yield condition
        for each in (
            condition.near_friend,
            condition.near_enemy,
            condition.carrying,
            condition.foe,
            *condition.any,
            *condition.none,
        ):
            yield from conditions_in(each)


def conditions_of(clause: Clause) -> Iterator[Condition]:
    own = (*clause.when, *(each for effect in clause.effects for each in effect.when))
    for each in (clause.who, clause.subject, clause.other, clause.among, clause.replaces, *own):
        yield from conditions_in(each)


def is_shooting(clause: Clause) -> bool:
    """Whether it is used as its holder shoots, in its own turn."""
    return clause.at in ("selected", "attacked") and (clause.whose, clause.phase) == (
        "own",
        ("your_shooting",),
    )


def _is_a_place(where: Condition) -> bool:
    traits = {"has", "lacks", "marked", "unmarked"}
    if len(keys_of(where)) != 1:
        return False
    if friend := where.near_friend:
        return set(keys_of(friend)) - traits == {"within"}
    if enemy := where.near_enemy:
        return set(keys_of(enemy)) <= traits
    return len(where.state) == 1 and where.state[0] in ARRIVAL_ZONES


def _effect_faults(effect: Effect, inherited: tuple[Condition, ...]) -> Iterator[str]:
    if not bears_on_attacks(effect) and any(asks(each, *ATTACK_KEYS) for each in (*inherited, *effect.when)):
        yield f'"{effect.subject or effect.kind}" cannot depend on an attack'
    if effect.where and not (effect.subject.startswith("arrival") and _is_a_place(effect.where)):
        yield '"where" gives an arrival one zone, the friends that it is within, or the enemies that it nears'
    twos = (effect.value, effect.limit) == (1, 2) and effect.subject in ("hit", "wound")
    if effect.kind == "reroll" and effect.limit is not None and not twos:
        yield 'only a re-roll of 1s to hit or wound has a "limit", which is 2'
    if effect.kind == "ability" and not core_ability_of(effect.subject):
        yield f'"{effect.subject}" is no core ability'
    if effect.kind == "weapon_ability" and printed_weapon_abilities((effect.subject,)).unknown:
        yield f'"{effect.subject}" is no weapon ability'
    if effect.against and not (bears_on_attacks(effect) or effect.kind == "detection"):
        yield f'"{effect.subject or effect.kind}" cannot be "against"'


def _clause_faults(clause: Clause, top: Clause, parents: tuple[Clause, ...]) -> Iterator[str]:
    line, own = (*parents, clause), (*clause.when, *(c for effect in clause.effects for c in effect.when))
    happening = top.at is not None and top.at not in TIMES
    used = clause.do or clause.modes or clause.roll or clause.cp or clause.spend or clause.limit
    nested = [c for c in conditions_of(clause) if not any(c is each for each in own)]
    is_mode = bool(parents) and clause in parents[-1].modes
    faults = {
        "what is done, chosen, rolled, paid for or limited needs a moment": top.at is None and used,
        "picking a unit needs a moment": top.at is None and clause.to in PICKED,
        '"until" needs a moment': top.at is None and clause.until,
        'a clause within another has no "at" or "who" of its own': parents and (clause.at or clause.who),
        "only a clause or its modes may pick units": parents and not is_mode and clause.to in PICKED,
        "a clause and its mode cannot both pick units": parents and {clause.to, top.to} <= set(PICKED),
        "only the outermost clause has modes or rolls": parents and (clause.modes or clause.roll),
        "only a clause or its modes have costs": parents and not is_mode and (clause.cp or clause.spend),
        "a mode needs a name": is_mode and not clause.name,
        "only a happening has a subject or another unit": not happening
        and (clause.to in ("subject", "other") or clause.subject or clause.other or clause.whose != "own"),
        '"on" and "needs" need a roll': (clause.on or clause.needs) and not top.roll,
        '"spend" needs a token': bool(clause.spend) != bool(clause.token),
        'an attack’s conditions belong at the top of "when"': any(asks(c, *ATTACK_KEYS) for c in nested),
        'a distance needs another unit, in "foe", "among" or "near_friend"': any(
            asks(c, *OF_HOLDER) for c in (*own, clause.who or ALWAYS)
        ),
        'a foe’s distance is "within" or "beyond"': any(
            asks(c.foe, "wholly_within", "visible", "other")
            or any(asks(each, *OF_HOLDER) for each in (*c.foe.any, *c.foe.none))
            for c in own
            if c.foe
        ),
        '"changes" belongs to a reminder': clause.changes and not clause.reminder,
        'a reminder’s "wounds" need a moment, and go "to" an enemy or enemies': "wounds" in clause.changes
        and not (top.at and any(each.to in ("enemy", "enemies") for each in line)),
        '"splash" belongs to a reminder, or to the enemies that are picked after an attack': clause.splash
        and not (clause.reminder or clause.picks_the_splashed),
        '"splash" needs your shooting, or an enemy that is picked at a time': clause.splash
        and not (is_shooting(top) or (top.at in TIMES and any(each.to == "enemy" for each in line))),
        'only the "splash" of your shooting has a weapon': clause.splash
        and clause.splash.weapon
        and not is_shooting(top),
    }
    yield from (text for text, found in faults.items() if found)
    for effect in clause.effects:
        yield from _effect_faults(effect, tuple(each for outer in line for each in outer.when))
    for each in (*clause.plus, *clause.modes):
        yield from _clause_faults(each, top, line)


def faults(rule: Rule) -> list[str]:
    found = [fault for clause in rule.clauses for fault in _clause_faults(clause, clause, ())]
    if rule.kind == "stratagem" and not all(clause.at or clause.free for clause in rule.clauses):
        found.append("each clause of a stratagem needs a moment")
    for clause in rule.clauses:
        if is_armys(rule, clause) and clause.effects and clause.to in (None, "unit", "model", "led_unit"):
            found.append('with no "who", it is used once for the army, so say whom it goes "to"')
    return list(dict.fromkeys(found))


def is_armys(rule: Rule, clause: Clause) -> bool:
    """Whether the army uses it as a whole, so that no unit is its holder."""
    shared = rule.kind in ("army", "detachment", "stratagem") and clause.who is None
    return shared and clause.at is not None and (clause.at in TIMES or clause.whose != "own")
