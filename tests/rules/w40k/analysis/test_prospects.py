"""The figure beside each choice, and the step that Enter takes."""

import pytest

from rules.w40k.analysis.prospects import next_step, prospects
from rules.w40k.engine.decisions import DONE, PASS, Choice, Decision, Option
from tests.support.referee import RIFLE, Battle, gap, ours, theirs


def prospect(battle, key, unit=""):
    return prospects(battle.position, battle.asked)[battle.asked.options.index(battle.option(key, unit))]


def proposed(battle, selected=None):
    return next_step(battle.asked, prospects(battle.position, battle.asked), selected)


def test_the_likeliest_charge_is_proposed_with_its_distance_its_roll_and_its_odds():
    units = ours("far", gap(9.5)), ours("near", (10, 17.76)), theirs("them", (10, 10))
    battle = Battle(*units, phase="charge").until("select_charge")
    near = prospect(battle, "select", "near")
    assert (near.figure, near.chance) == ("58%", pytest.approx(21 / 36))
    assert "Needs 7+" in near.detail and '6.5"' in near.detail
    assert prospect(battle, "select", "far").chance == pytest.approx(6 / 36)
    assert (proposed(battle).unit, proposed(battle, "far").unit) == ("near", "far")
    assert proposed(battle.select("near").roll(1, 1)) == DONE


def test_a_units_own_reroll_counts_in_its_charge():
    us = ours(effects=[{"kind": "reroll", "subject": "charge"}])
    battle = Battle(us, theirs("them", gap(8.5)), phase="charge").until("select_charge")
    assert prospect(battle, "select").chance == pytest.approx(1 - (26 / 36) ** 2)


def test_a_command_reroll_says_what_it_needs_and_enter_keeps_the_cp():
    battle = Battle(ours(), theirs("them", gap(7.5)), phase="charge", cp=(1, 0)).until("select_charge")
    battle.select().roll(2, 3)
    again = prospect(battle, "use 5")
    assert (again.detail, again.chance) == ("Needs 8+", pytest.approx(15 / 36))
    assert prospect(battle, "pass").detail.startswith("5 falls short")
    assert proposed(battle, "us") == PASS


def test_an_advance_says_what_it_gives_up_and_its_reroll_the_odds_of_more():
    battle = Battle(ours(weapons=[RIFLE]), theirs(), cp=(1, 0)).until("select_move").select()
    assert prospect(battle, "advance").detail == "It cannot then shoot or charge"
    assert prospect(battle.pick("advance").roll(2), "use 2").chance == pytest.approx(4 / 6)
    assault = Battle(ours(weapons=[RIFLE | {"abilities": ["Assault"]}]), theirs()).until("select_move")
    assert prospect(assault.select(), "advance").detail == "It cannot then charge"


def test_an_engaged_unit_is_not_made_to_fall_back():
    battle = Battle(ours(), theirs("them", gap(1))).until("select_move").select()
    assert proposed(battle, "us").key == "stationary"
    assert prospect(battle, "ordered_retreat").detail == "It cannot then shoot or charge"


@pytest.mark.parametrize(
    ("kind", "costly", "safe"),
    [
        ("mission", Choice("choose", targets=("beacon",)), Choice("choose")),
        ("select_shoot", Choice("explosives", "troopers"), Choice("done")),
    ],
)
def test_the_next_step_discards_no_card_and_spends_no_cp(kind, costly, safe):
    options = Option("Costly", costly, costly.unit), Option("Safe", safe)
    decision = Decision(kind, "attacker", "", "", options, costly if kind == "mission" else safe)
    assert next_step(decision, [], "troopers") == safe
