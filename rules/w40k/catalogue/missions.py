"""Mission cards from the data set, turned into the form that a game embeds."""

from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import replace

import assets
from rules.core.stored import InputError
from rules.w40k.catalogue.data import table_data
from rules.w40k.state.missions import Card, Condition, Operation, Redraw, ScoringLine, Subject, Things
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS

DEFAULT_DISPOSITIONS = ("take-and-hold", "take-and-hold")
_Raw = dict[str, Any]
_Term = tuple[str, Condition]
"""A condition with its wording."""

_MOMENTS = {"end-of-phase": "command_end", "end-of-turn": "turn_end", "end-of-battle": "battle_end"}
_TURNS = {"your-turn": "own", "opponent-turn": "enemy", "either": "either"}
_OBJECTIVES = {
    ("objective", "your-home"): ("your home objective", "own_home"),
    ("objective", "opponent-home"): ("the enemy's home objective", "enemy_home"),
    ("objective", "tempting-target"): ("your tempting target", "tagged:tempting"),
    ("objective_role", "central"): ("a central objective", "central"),
    ("objective_role", "expansion"): ("an expansion objective", "expansion"),
}


class _Terms(msgspec.Struct):
    counters: dict[str, list[str]]
    lines: dict[str, dict[int, _Raw]]
    operations: dict[str, tuple[Operation, ...]]
    texts: dict[str, str]
    optional_redraws: list[str]


def dispositions() -> dict[str, str]:
    """Each force disposition's id and name."""
    return {each["id"]: each["name"] for each in table_data().force_dispositions.all}


def primary_for(own: str, opposing: str) -> Card:
    for disposition in (own, opposing):
        if disposition not in dispositions():
            raise InputError(
                f'"{disposition[:40]}" is not a force disposition; it may be {", ".join(dispositions())}'
            )
    return cards()[table_data().mission_matchups.get(f"{own}-vs-{opposing}")["mission_id"]]


def with_missions(position: Position, chosen: tuple[str, ...] = ()) -> Position:
    """With the two primaries and the secondary deck embedded.

    The dispositions are those chosen, else the position's, else the layout's, else Take and Hold.
    """
    missions = position.missions
    pair = chosen or missions.dispositions or position.terrain.source.dispositions or DEFAULT_DISPOSITIONS
    attacker, defender = primary_for(pair[0], pair[-1]), primary_for(pair[-1], pair[0])
    needed = {each.card for each in missions.attempts} | {each.card for each in missions.tasks}
    needed |= {each.card for each in missions.awards}
    kept = (card for card in missions.cards if card.kind == "secondary" or card.id in needed)
    deck = (card for card in cards().values() if card.kind == "secondary")
    return replace(
        position,
        missions=replace(
            missions,
            dispositions=(pair[0], pair[-1]),
            cards=tuple({card.id: card for card in (attacker, defender, *deck, *kept)}.values()),
            attacker=replace(missions.attacker, primary=attacker.id),
            defender=replace(missions.defender, primary=defender.id),
        ),
    )


@cache
def cards() -> dict[str, Card]:
    terms = msgspec.json.decode(assets.read("mission_terms.json"), type=_Terms)
    return {raw["id"]: _card(raw, terms) for raw in table_data().mission_cards.all}


def _card(raw: _Raw, terms: _Terms) -> Card:
    additions = terms.lines.get(raw["id"], {})
    lines = (_line(award, terms, additions.get(index, {})) for index, award in enumerate(raw["awards"]))
    return Card(
        raw["id"],
        raw["name"],
        raw["card_type"],
        terms.texts.get(raw["id"]) or raw["text"],
        tuple(lines),
        terms.operations.get(raw["id"], ()),
        _redraw(raw["when_drawn"], raw["id"] in terms.optional_redraws) if "when_drawn" in raw else None,
    )


def _line(award: _Raw, terms: _Terms, addition: _Raw) -> ScoringLine:
    trigger, when = award["trigger"], award.get("when")
    rounds = trigger.get("battle_round", {})
    parts = _terms(when) if when else []
    either = bool(when) and award["when"].get("operator") == "or"
    text = (" or " if either else " and ").join(words for words, _ in parts)
    fields: _Raw = {
        "vp": award.get("vp", award.get("vp_per")),
        "moment": _MOMENTS[trigger["timing"]],
        "turn": _TURNS[trigger["player_turn"]],
        "rounds": (rounds.get("min", 1), rounds.get("max", ROUNDS)),
        "most": award.get("vp_max"),
        "needs_one" if either else "needs": [condition for _, condition in parts],
        "tier": award.get("exclusive_group", ""),
        "approach": award.get("mode"),
        "last_turn": trigger["timing"] == "end-of-phase" and "max" not in rounds,
    }
    if "per" in award:
        each, subject, *where = terms.counters[award["per"]]
        fields["per"] = {"of": subject, "where": where}
        text = f"each {each}{', if ' if text else ''}{text}"
    return msgspec.convert(msgspec.to_builtins({"text": text, **fields, **addition}), ScoringLine)


def _terms(raw: _Raw) -> list[_Term]:
    if "operands" in raw:
        return [term for operand in raw["operands"] for term in _terms(operand)]
    given = raw["parameters"]
    words, condition = _CONDITIONS[raw["type"]](given)
    if not given.get("friendly_unit_in_same_terrain_area"):
        return [(words, condition)]
    alone = Condition(Things(condition.count.of, ("occupied", "not contested")))
    return [(words, condition), ("your units are alone in its area", alone)]


def _counted(given: _Raw, subject: Subject, *where: str) -> Condition:
    most = given.get("count_max")
    return Condition(Things(subject, where), given.get("count_min", 1 if most is None else 0), most)


def _some(given: _Raw, noun: str) -> str:
    least, most = given.get("count_min", 0), given.get("count_max")
    if most is None:
        return f"{least}+ {noun}s" if least > 1 else f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
    count = f"{least}-{most}" if least < most else f"exactly {most}" if most else "no"
    return f"{count} {noun}{'' if most == 1 else 's'}"


def _objectives(given: _Raw, noun: str) -> tuple[str, list[str]]:
    for (key, value), (words, test) in _OBJECTIVES.items():
        if given.get(key) == value:
            return words, [test]
    words, tests = _some(given, noun), []
    if given.get("scope") == "no-mans-land":
        words, tests = f"{words} in No Man's Land", ["in:no_mans_land"]
    if given.get("exclude") == "home":
        return f"{words} other than your home", [*tests, "not own_home"]
    return words, tests


def _controls(given: _Raw) -> _Term:
    words, tests = _objectives(given, "objective")
    return f"you control {words}", _counted(given, "objective", "controlled", *tests)


def _tagged_objectives(given: _Raw) -> _Term:
    words, tests = _objectives(given, "objective")
    return f"you have {given['tag']} {words}", _counted(given, "objective", f"tagged:{given['tag']}", *tests)


def _majority(_: _Raw) -> _Term:
    own, theirs = Things("objective", ("controlled",)), Things("objective", ("enemy_controlled",))
    return "you control more objectives than the enemy", Condition(own, more_than=theirs)


def _newly_controlled(given: _Raw) -> _Term:
    condition = _counted(given, "objective", "controlled", "not held_at_start", "not own_home")
    return f"you took {_some(given, 'objective')} this turn, other than your home", condition


def _destroyed(given: _Raw, how: str = "", *tests: str) -> _Term:
    words = f"you destroyed {_some(given, 'enemy unit')} {how or 'this turn'}"
    return words, _counted(given, "enemy", "destroyed", *tests)


def _destroyed_on_objective(given: _Raw) -> _Term:
    if given.get("destroyer_on_objective"):
        return _destroyed(given, "with a unit on an objective", "killed_from_objective")
    if given.get("objective_role") == "central":
        return _destroyed(given, "that began the turn on a central objective", "began_on:central")
    return _destroyed(given, "that began the turn on an objective", "began_on:objective")


def _destroyed_in_terrain(given: _Raw) -> _Term:
    if tag := given.get("tag"):
        return _destroyed(given, f"that began the turn in a {tag} area", f"began_in:tagged:{tag}")
    return _destroyed(given, "that began the turn in a terrain area", "began_in:area")


def _out_killed(_: _Raw) -> _Term:
    kills, losses = Things("enemy", ("destroyed",)), Things("friend", ("destroyed_last_turn",))
    return "you destroyed more units this turn than you lost in the last", Condition(kills, more_than=losses)


def _tagged_units(given: _Raw) -> _Term:
    tag, left = given["tag"], given.get("window") == "left-battlefield-this-turn"
    words = f"{_some(given, f'{tag} unit')} {'left the battlefield' if left else 'is there'} this turn"
    return words, _counted(given, "enemy", f"tagged:{tag}", *(["left"] if left else []))


def _markers(given: _Raw) -> _Term:
    own = given["side"] == "friendly"
    subject: Subject = "own_marker" if own else "enemy_marker"
    words = f"{'you have' if own else 'the enemy has'} {_some(given, 'marker')}"
    if "within_range_of" in given:
        return f"{words} on the enemy's home objective", _counted(given, subject, "enemy_home")
    return f"{words} on the table", _counted(given, subject)


def _completed(given: _Raw) -> _Term:
    name = given["action_id"].replace("-", " ").title()
    return f"you completed {name} this turn", _counted(given, "action", f"is:{given['action_id']}")


def _fronts(given: _Raw) -> _Term:
    words = f'you have units wholly in {given["count_min"]} quarters, over 6" from the centre'
    return words, _counted(given, "quarter", "presence:6")


def _kept_clear(given: _Raw) -> _Term:
    zone = given["territory_ref"] == "your-deployment-zone"
    words, test = (
        ("in your zone", "in:own_zone") if zone else ("wholly in your territory", "wholly_in:own_territory")
    )
    return f"no enemy unit is {words}", Condition(Things("enemy", (test,)), 0, given["enemy_units_max"])


_CONDITIONS: dict[str, Callable[[_Raw], _Term]] = {
    "action-completed": _completed,
    "controls-objective": _controls,
    "destroyed-in-tagged-terrain": _destroyed_in_terrain,
    "destroyed-while-on-objective": _destroyed_on_objective,
    "engagement-fronts": _fronts,
    "new-objective-controlled": _newly_controlled,
    "objective-has-tag": _tagged_objectives,
    "objective-majority": _majority,
    "operation-markers": _markers,
    "territory-control": _kept_clear,
    "unit-has-tag": _tagged_units,
    "units-destroyed": _destroyed,
    "units-destroyed-comparison": _out_killed,
}


def _redraw(raw: _Raw, optional: bool) -> Redraw:
    wanted = raw.get("condition", {}).get("unit_filter", {})
    if "wounds_min" in wanted:
        return Redraw(without=Things("enemy_model", ("on_table", f"wounds:{wanted['wounds_min']}")))
    if "model_count_min" in wanted:
        return Redraw(without=Things("enemy", ("on_table", f"strength:{wanted['model_count_min']}")))
    return Redraw(raw.get("battle_round", {}).get("max", 0), tuple(raw.get("card_ids", ())), optional)
