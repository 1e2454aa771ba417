"""The figure beside each choice, and the step that Enter takes."""

import pytest

from rules.w40k.analysis.prospects import next_step, prospects
from rules.w40k.engine.decisions import DONE, PASS, Choice, Decision, Option
from rules.w40k.engine.missions.questions import Question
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


def test_the_next_step_spends_no_cp():
    options = Option("Costly", Choice("explosives", "troopers"), "troopers"), Option("Safe", DONE)
    assert next_step(Decision("select_shoot", "attacker", "", "", options, DONE), [], "troopers") == DONE


@pytest.mark.parametrize(("kind", "taken"), [("discard", ()), ("swap", ()), ("choose", ("it",))])
def test_the_next_step_gives_up_no_card_and_makes_a_cards_free_choice(kind, taken):
    ask = Question(kind, "attacker", "", {"it": "It"}, 0, 1, ("it",))
    options = tuple(Option("", Choice("chosen", targets=each)) for each in (("it",), ()))
    decision = Decision("mission", "attacker", "", "", options, options[0].choice, mission=ask)
    assert next_step(decision, []).targets == taken


def test_getting_out_says_when_it_bars_a_charge():
    truck = ours("truck", (10, 10), keywords=["Vehicle", "Transport"], capacity={"space": 5})
    riders = ours("riders", (0, 0), place="embarked", aboard="truck")
    battle = Battle(truck, riders, theirs("them", (50, 30))).until("select_move").select("riders")
    assert prospect(battle, "tactical_disembark").detail == ""
    assert battle.option("stationary").label == "Stay aboard"
    battle = Battle(truck, riders, theirs("them", (50, 30)))
    battle.until("select_move").select("truck").pick("normal").shift(1).until("select_move")
    assert prospect(battle.select("riders"), "rapid_disembark").detail == "It cannot then charge"
