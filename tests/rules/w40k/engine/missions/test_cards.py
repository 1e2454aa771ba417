"""Expected values are read from the cards, as the official app's data release 912 has them."""

import pytest
from msgspec.structs import replace

from rules.w40k.catalogue.missions import cards
from rules.w40k.engine.attacks.harm import MortalWounds
from rules.w40k.engine.decisions import DONE
from rules.w40k.engine.missions import tasks
from rules.w40k.engine.missions.actions import note_return
from rules.w40k.engine.missions.questions import with_tag
from rules.w40k.state.missions import Hand, Missions
from tests.support import referee
from tests.support.missions import (
    CENTRE,
    ELSEWHERE,
    FAR,
    HOME,
    NEAR,
    NOWHERE,
    TERRAIN,
    THEIRS,
    acting,
    after,
    destroyed,
    new_turn,
    ours,
    playing,
    settled,
    theirs,
    vp,
)
from tests.support.ruled import having
from tests.support.tables import box, unit

# Each line: VP, x if for each, and any cap; when it is due; rounds, unless all; approach, unless both.
PRINTED = {
    "battlefield-dominance": "2 own 1-2, 3x command 2-5, 2x command 2-5",
    "consecrate": "3 own, 6 own, 4 command 2-5, 4 command 2-5, 5 battle",
    "death-trap": "2x own, 3x own, 3 own, 4 command 2-5",
    "delaying-action": "2x own, 4 command 2-5, 3 own 2-5",
    "destroyers-wrath": "3 own, 4 command 2-5, 6 command 2-5, 4 own 2-5",
    "determined-acquisition": "2x own, 3x command 2-5, 3x command 2-5",
    "extract-relic": "4 own, 3 own, 4 own, 4 command 2-5, 5 battle",
    "gather-intel": "6 own 1-1, 4 command 2-5, 7x own 2-5, 5 battle, 5 battle",
    "immovable-object": "3 own, 5x command 2-4, 5x own 5-5",
    "inescapable-dominion": "4 own, 5 command 2-5, 4 command 2-5, 5 battle",
    "locate-and-deny": "4 own, 4 own, 4 command 2-5, 5 battle",
    "meatgrinder": "3 own, 4 command 2-5, 5 own 2-5, 5 own 2-5",
    "outmanoeuvre": "10 own, 4x own 1-1, 5x command 2-3, 6x own 4-5",
    "punishment": "5 either, 4 command 2-5, 5 command 2-5, 8 battle",
    "purge-and-secure": "3 own, 3 own, 4x command 2-5, 3 own 2-5",
    "reconnaissance-sweep": "3 own, 6 own, 1x own, 3 command 2-5",
    "sabotage": "3x own, 2x own, 4 command 2-5",
    "search-and-scour": "3 own, 2 own, 4x command 2-5, 5 battle",
    "secure-asset": "4 own, 2 own, 4 command 2-5, 4 command 2-5",
    "smoke-and-mirrors": "2x own, 2x own, 4 command 2-5, 10 battle",
    "surveil-the-foe": "4 own, 4 command 2-5, 4 command 2-5, 5 own 2-5",
    "triangulation": "4 command 2-5, 3 own 2-5, 6 own 2-5, 10 own 2-5, 10 battle",
    "unstoppable-force": "3 own, 4x command 2-5, 3 own 2-5, 5 battle",
    "vanguard-operation": "4 own, 2 own, 4 command 2-5, 10 battle",
    "vital-link": "2 own, 1x own, 4 command 2-5, 4 command 2-5, 10 battle",
    "a-grievous-blow": "4x either fixed, 5x5 either tactical",
    "a-tempting-target": "5 own",
    "assassination": "3x either fixed, 1x either fixed, 5 either tactical",
    "beacon": "3x enemy, 5x enemy",  # For each beacon unit, of which there is one.
    "behind-enemy-lines": "3x5 own",
    "bring-it-down": "4x either fixed, 5x5 either tactical",
    "burden-of-trust": "2x5 enemy",
    "centre-ground": "3 own, 5 own",
    "cleanse": "2 own, 5 own",
    "defend-stronghold": "3 enemy 2-5, 2 enemy 2-5",
    "display-of-might": "2 own, 5 enemy",
    "engage-on-all-fronts": "2 own fixed, 4 own fixed, 3 own tactical, 5 own tactical",
    "forward-position": "5 own",
    "no-prisoners": "2x5 either",
    "outflank": "3 own, 5 own",
    "overwhelming-force": "3x5 either",
    "plunder": "5 own",
    "secure-no-mans-land": "5 own",
}


def test_every_card_has_its_printed_amounts_caps_moments_and_rounds():
    def short(line):
        amount = f"{line.vp}{'x' * bool(line.per)}{line.most or ''}"
        due = line.turn if line.moment == "turn_end" else line.moment.removesuffix("_end")
        rounds = "{}-{}".format(*line.rounds) * (line.rounds != (1, 5))
        return " ".join(filter(None, (amount, due, rounds, line.approach)))

    assert {card.id: ", ".join(map(short, card.lines)) for card in cards().values()} == PRINTED


@pytest.mark.parametrize("card", ["bring-it-down", "a-grievous-blow"])
@pytest.mark.parametrize(("approach", "expected"), [("fixed", 3 * 4), ("tactical", 5)])
def test_only_the_tactical_rate_for_big_kills_has_a_cap(card, approach, expected):
    rows = {f"d{y}": [(35 + 1.5 * i, y) for i in range(13)] for y in (12, 14, 16)}
    big = [{"at": list(spots[0]), "profile": {"W": 10}} for spots in rows.values()]
    units = [unit(n, "defender", one, *spots[1:]) for one, (n, spots) in zip(big, rows.items(), strict=True)]
    assert vp(destroyed(playing(card, units, approach=approach), *rows)) == expected


@pytest.mark.parametrize("keys", [{"battle_shocked": True}, {"keywords": ["Aircraft"]}])
def test_any_unit_sweeps_a_quarter(keys):
    spots = (10, 10), (50, 10), (10, 34), (50, 34)
    (award,) = after(playing("reconnaissance-sweep", ours(*spots, **keys))).missions.awards
    assert (award.vp, set(award.units)) == (6, {"a0", "a1", "a2", "a3"})
    assert vp(playing("reconnaissance-sweep", ours(*spots[:3], (34, 26), **keys))) == 3


@pytest.mark.parametrize(("spot", "expected"), [(HOME, 0), (THEIRS, 0), (NEAR, 4)])
def test_a_delaying_action_counts_neither_home(spot, expected):
    assert vp(playing("delaying-action", ours(spot)), "command_end") == expected


def test_a_saboteur_earns_the_bonus_from_any_objective_that_it_is_on():
    across = {"id": "across", "outline": box(31, 4, 35, 10), "objective": True, "role": "expansion"}
    terrain = TERRAIN | {"areas": [*TERRAIN["areas"], across]}
    line = unit("a0", "attacker", *((22 + 3 * i, 7) for i in range(4)))
    position = acting(playing("sabotage", [line], terrain=terrain), "a0")
    assert (position.missions.attempts[0].target, vp(position)) == ("near", 3 + 2)


def test_a_passenger_cannot_be_picked_to_guard():
    ride, rider = ours(NEAR, NEAR)
    units = [ride | {"capacity": {"space": 6}}, rider | {"place": "embarked", "aboard": "a0"}]
    assert set(tasks.pending(playing("burden-of-trust", units)).options) == {"a0"}


def test_destroying_any_unit_lets_a_unit_consecrate():
    assert vp(destroyed(playing("consecrate", ours(NEAR, NOWHERE)), "a1", by="a0")) == 3


def changed(position, name, *, set_up=False, **keys):
    before = position.unit(name)
    return position.with_units(replace(before, activity=replace(before.activity, set_up=set_up), **keys))


def test_a_condemned_unit_pays_each_turn_that_it_leaves_even_if_it_is_back_or_began_away():
    position = settled(playing("punishment", ours(NOWHERE) + theirs(FAR)))
    assert vp(changed(new_turn(position, side="defender"), "d0", set_up=True)) == 5
    away = new_turn(changed(position, "d0", place="reserves"), side="defender")
    landed = changed(away, "d0", set_up=True, place="table")
    assert (vp(away), vp(landed)) == (0, 0)
    assert vp(destroyed(landed, "d0")) == 5
    assert vp(changed(landed, "d0", set_up=True, place="reserves")) == 5


def dealt(card, approach="fixed"):
    hand = Hand(card, approach) if cards()[card].kind == "primary" else Hand("", approach, (card,))
    used = cards()[card], cards()["smoke-and-mirrors"]
    return Missions(cards=used, attacker=hand, defender=Hand("smoke-and-mirrors", "fixed"))


@pytest.mark.parametrize("act", [{"resurrect": "half"}, {"reinforce": True}])
@pytest.mark.parametrize(
    ("card", "expected"), [("assassination", 4), ("bring-it-down", 4), ("delaying-action", 2)]
)
def test_what_a_rule_brings_back_was_still_destroyed(act, card, expected):
    lord = referee.theirs(keywords=["Character"], profile={"W": 10})
    rule = having(them={"at": "destroyed", "do": act})
    battle = referee.Battle(
        referee.ours(), lord, first="defender", ruled=lambda p: replace(rule(p), missions=dealt(card))
    )
    position = battle.interpose(MortalWounds("them", 10, "us")).take(DONE).position
    assert position.unit("them").living
    assert sum(award.vp for award in tasks.forecast(position, "attacker")) == expected
    assert tasks.forecast(new_turn(position, side="defender"), "attacker") == []


def test_a_model_that_fell_earlier_and_returns_counts_only_if_it_falls_again():
    position = playing("bring-it-down", theirs(ELSEWHERE, profile={"W": 10}), approach="fixed")
    whole = position.unit("d0")
    position = new_turn(destroyed(position, "d0"), side="defender").with_units(whole)
    position = note_return(position, "d0", {whole.models[0].id})
    assert (vp(position), vp(destroyed(position, "d0"))) == (0, 4)


def decoyed(position):
    card = cards()["smoke-and-mirrors"]
    return with_tag(position, "defender", card, card.operations[0], "centre")


def test_a_pile_in_clears_a_decoy():
    def ruled(position):
        return decoyed(replace(position, missions=dealt("surveil-the-foe")))

    units = referee.ours("us", (26, 22)), referee.theirs("them", referee.gap(1.5, 26, 22))
    battle = referee.Battle(*units, phase="fight", ruled=ruled, **TERRAIN)
    assert battle.kind == "pile_in" and battle.position.missions.tags
    assert not battle.pick("all").position.missions.tags


@pytest.mark.parametrize(("start", "expected"), [(NOWHERE, 5), (CENTRE, 0)])
def test_in_a_recorded_turn_a_unit_that_arrives_on_a_decoy_clears_it(start, expected):
    position = decoyed(playing("surveil-the-foe", ours(start), against="smoke-and-mirrors"))
    there = position.unit("a0").with_models(lambda model: replace(model, at=CENTRE))
    assert vp(position.with_units(there)) == expected
