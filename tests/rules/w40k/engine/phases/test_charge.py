import math

import pytest

from rules.w40k.engine import engine
from rules.w40k.engine.decisions import Choice
from rules.w40k.rulings.ranges import engaged, unit_distance
from tests.support.referee import Battle, gap, ours, theirs
from tests.support.tables import box


def charging(*units, **keys):
    return Battle(*units, phase="charge", **keys)


@pytest.mark.parametrize(("inches", "may"), [(12, True), (12.01, False), (2, False)])
def test_a_charge_is_declared_unengaged_within_twelve_inches(inches, may):
    assert bool(charging(ours(), theirs("them", gap(inches))).pickable()) == may


@pytest.mark.parametrize(("faces", "kind"), [((3, 4), "select_charge"), ((4, 4), "charge_targets")])
def test_engagement_range_takes_nothing_off_the_roll_needed(faces, kind):
    battle = charging(ours(), theirs("them", gap(7.5))).select()
    assert battle.asked.need == 8
    assert battle.roll(*faces).kind == kind


def test_targets_are_picked_after_the_roll_among_those_that_it_reaches():
    battle = charging(ours(), theirs("near", gap(4)), theirs("far", (10, 20))).select().roll(3, 3)
    assert [option.unit for option in battle.asked.options if option.unit] == ["near"]
    assert engine.check(battle.position, Choice("charge", targets=("near", "far")))[0].rule == "11.04"
    battle.take().take()
    assert battle["us"].activity.charged
    assert unit_distance(battle["us"], battle["near"]) <= 1


def test_a_charge_may_be_declined_after_the_roll_but_not_tried_again():
    battle = charging(ours(), theirs("them", gap(4))).select().roll(6, 6).pick("pass")
    assert (battle["us"].models[0].at, battle.barred("select", "us")) == ((10, 10), ["11.02"])


@pytest.mark.parametrize(("bonus", "kind"), [(0, "select_charge"), (1, "charge_targets")])
def test_a_double_one_reaches_only_with_a_modifier(bonus, kind):
    unit = ours(effects=[{"kind": "roll", "subject": "charge", "value": bonus}])
    assert charging(unit, theirs("them", gap(2.5))).select().roll(1, 1).kind == kind


def test_a_modified_charge_stops_at_twelve():
    unit = ours(effects=[{"kind": "roll", "subject": "charge", "value": 3}])
    assert charging(unit, theirs("them", gap(3))).select().roll(6, 6).take().asked.move.distance == 12


def test_a_flying_charge_needs_two_more():
    assert charging(ours(keywords=["Fly"]), theirs("them", gap(5))).pick("select flying").asked.need == 7


def test_command_re_roll_rolls_both_charge_dice_again():
    battle = charging(ours(), theirs("them", gap(7)), cp=(1, 0)).select().roll(6, 1).pick("use 7")
    assert battle.roll(1, 2).kind == "select_charge"


def test_aircraft_neither_charge_nor_are_charged_except_by_flyers():
    plane = theirs("them", gap(5), keywords=["Aircraft", "Fly"])
    assert charging(ours(), plane).pickable() == []
    assert "us" in charging(ours(keywords=["Fly"]), plane).pickable()
    assert "23.04" in charging(ours(), plane, side="defender").barred("select", "them")


def test_crushing_impact_rolls_toughness_dice_and_hurts_both_up_to_six():
    tank = ours(keywords=["Vehicle"], profile={"T": 10, "W": 12})
    battle = (
        charging(tank, theirs("them", gap(4), profile={"W": 12}), cp=(1, 0)).select().roll(6, 6).take().take()
    )
    battle.pick("use").roll(1, 1, 4, 5, 5, 5, 6, 6, 6, 6)
    assert (battle["them"].models[0].wounds_lost, battle["us"].models[0].wounds_lost) == (6, 2)


def after_a_charge(*others, cp):
    battle = charging(ours(), theirs("them", gap(4)), *others, cp=(0, cp))
    return battle.select().roll(3, 3).take().take().pick("done")


def test_leap_to_defend_charges_only_this_phases_chargers():
    battle = after_a_charge(theirs("hero", (14, 18)), ours("idle", (14, 23)), cp=1)
    assert battle.allowed() == ["leap", "pass"]
    battle.pick("leap", "hero").roll(6, 6)
    assert [option.unit for option in battle.asked.options if option.unit] == ["us"]
    assert engaged(battle.take().take()["hero"], battle["us"])


def test_into_the_fray_costs_two_and_caps_the_roll_at_six():
    battle = charging(ours(), theirs("them", gap(5)), cp=(0, 2)).pick("done").pick("fray")
    assert (battle.roll(6, 6).take().asked.move.distance, battle.turn.cp.defender) == (6, 0)


@pytest.mark.parametrize(("keywords", "may"), [(["Vehicle"], False), (["Vehicle", "Walker"], True)])
def test_a_vehicle_intervenes_only_if_a_character_or_walker(keywords, may):
    battle = after_a_charge(theirs("hero", (14, 18), keywords=keywords), cp=1)
    assert (battle.kind == "heroic_intervention") == may


def behind_a_wall(kind):
    """A 32 mm base, 4.74" from its enemy, with the middle of a tall wall 8" long between them."""
    wall = {"id": "wall", "outline": box(12.95, 6, 13.05, 14), "height": 9}
    return charging(ours(keywords=[kind]), theirs("them", (16, 10)), features=[wall])


def test_the_roll_needed_is_that_of_the_way_round_a_wall():
    # A tangent of 4.93" to the wall's end, 1.44" round it, and 1.67" on into engagement range: 8.04".
    # A charger may stop against the wall, but that is 3.68" from the centre, and it must come within 3.26".
    asked = behind_a_wall("Vehicle").select().asked
    assert asked.need == 9
    assert "the way there is longer" in asked.why
    assert behind_a_wall("Infantry").select().asked.need == 5


def test_every_roll_from_the_one_needed_charges_and_a_lower_one_says_why_not():
    need = behind_a_wall("Vehicle").select().asked.need
    for total in range(5, 13):
        battle = behind_a_wall("Vehicle").select().roll(total // 2, total - total // 2).take()
        if total < need:
            assert battle.log[-1].text.endswith("as terrain is in the way")
        else:
            assert battle.take()["us"].activity.charged


def test_a_failed_charge_blames_the_friends_that_leave_no_room():
    ring = [(10 + 2.3 * math.cos(n * math.pi / 5), 20 + 2.3 * math.sin(n * math.pi / 5)) for n in range(10)]
    battle = charging(ours(base="100"), ours("friends", *ring), theirs("them", (10, 20))).select("us")
    assert (battle.asked.need, battle.asked.good) == (None, ())
    assert battle.roll(6, 6).take().log[-1].text.endswith("as its own side's models are in the way")


def test_a_short_roll_names_the_distance():
    battle = charging(ours(), theirs("them", gap(7.5))).select().roll(3, 4)
    assert battle.log[-1].text.endswith('is 7.5" away')
