"""The expected result, on a table with one objective between two units."""

import pytest
from msgspec.structs import replace

from rules.core.stored import BySide
from rules.record.game import Game
from rules.w40k.analysis.evaluation.result import Forecast, chance_of_winning, expected_result
from rules.w40k.analysis.evaluation.weights import RESULT
from rules.w40k.analysis.review.debrief import debrief
from rules.w40k.catalogue.missions import cards, with_missions
from rules.w40k.engine import driver
from rules.w40k.engine.missions import tasks
from rules.w40k.engine.missions.awards import add_award
from rules.w40k.ruleset import RULESET
from rules.w40k.state.missions import Award, Hand
from rules.w40k.state.turn import Turn
from tests.support.attacking import body, gun
from tests.support.tables import table, unit

ON, NEAR, FAR = 30, 22, 2


def field(ours=ON, theirs=58, primary="purge-and-secure", weapons=(), their_body=None, **turn):
    """Purge and Secure pays 4 VP for the objective in each Command phase from round 2."""
    position = table(
        unit("a", "attacker", (ours, 22), profile=body(OC=2, W=5), points=100, weapons=list(weapons)),
        unit("d", "defender", (theirs, 22), profile=their_body or body(OC=2, W=5), points=100),
        markers=[{"id": "flag", "at": [30, 24]}],
    )
    hand = Hand(primary)
    missions = replace(position.missions, cards=(cards()[primary],), attacker=hand, defender=hand)
    return replace(position, missions=missions, turn=Turn(**turn))


def chance(position):
    return chance_of_winning(position, "attacker")


def primary_to_come(position, side="attacker"):
    forecast = Forecast(position)
    return forecast.primary[side].pay(forecast.outcomes(RESULT, []), RESULT)[0]


def test_equal_armies_have_even_chances_before_the_battle():
    assert chance(field(10, 50)) == pytest.approx(0.5)


@pytest.mark.parametrize(("theirs", "expected"), [(40, 1.0), (41, 0.5), (42, 0.0)])
def test_a_finished_battle_goes_by_its_score_alone(theirs, expected):
    assert chance(field(round=5, phase="end", finished=True, vp=BySide(41, theirs))) == expected


def test_the_two_sides_chances_sum_to_one():
    position = field(round=3, phase="shooting", side="defender", vp=BySide(30, 22))
    assert chance(position) + chance_of_winning(position, "defender") == pytest.approx(1)


def test_a_lead_is_safer_late_than_early():
    early, late = (field(10, 50, round=each, phase="command", vp=BySide(30, 20)) for each in (2, 5))
    assert 0.5 < chance(early) < chance(late)


def test_a_tie_in_mid_round_favours_the_side_with_a_turn_in_hand():
    assert chance(field(10, 50, round=4, phase="end", vp=BySide(30, 30))) < 0.5


def test_standing_on_the_objective_beats_standing_near_it_and_that_beats_standing_far_off():
    on, near, far = (chance(field(x, round=2, side="defender", phase="command")) for x in (ON, NEAR, FAR))
    assert on > near > far


def test_the_last_turn_pays_what_the_card_says():
    last = {"round": 5, "first": "defender", "phase": "fight"}
    assert primary_to_come(field(ON, primary="outmanoeuvre", **last)) == 6
    assert primary_to_come(field(NEAR, primary="outmanoeuvre", **last)) == 0


def test_a_primary_that_is_near_its_cap_adds_only_what_is_left():
    position = field(primary="outmanoeuvre", round=5, first="defender", phase="fight")
    for number, vp in (2, 15), (3, 15), (4, 13):
        position = add_award(position, Award("new", "attacker", "primary", round=number, earned=vp))
    assert primary_to_come(position) == 2


def test_scoring_that_was_expected_changes_nothing():
    before = field(round=3, phase="command")
    after = tasks.next_phase(tasks.new_turn(before))
    assert after.turn.vp == BySide(4, 0)
    assert expected_result(after).lead == pytest.approx(expected_result(before).lead)


def test_guns_count_for_what_they_do_to_this_enemy_and_not_for_their_points():
    rifles, turn = [gun(A=10, S=4, range=36)], {"round": 2, "phase": "command"}
    soft, hard = (field(NEAR, ON, weapons=rifles, their_body=body(OC=2, W=5, T=t), **turn) for t in (2, 12))
    assert chance(soft) > chance(hard) + 0.05


def test_an_army_that_is_wiped_out_is_expected_to_lose():
    position = field(round=2, phase="command")
    gone = position.with_units(position.unit("a").with_models(lambda each: replace(each, destroyed=True)))
    assert chance(gone) < 0.2 < 0.5 < chance(position)
    assert expected_result(position).prices["a"] > 0 > expected_result(position).prices["d"]


@pytest.mark.parametrize("name", [name for name, card in cards().items() if card.kind == "primary"])
def test_every_primary_pays_more_to_the_side_that_holds_the_objective(name):
    position = field(primary=name, round=2, phase="command")
    assert 0 <= primary_to_come(position, "defender") < primary_to_come(position) <= 45


def test_a_record_with_no_mission_and_no_objectives_still_has_a_chance():
    position = replace(table(unit("a", "attacker", (5, 5), points=100)), turn=Turn(2, phase="movement"))
    assert chance(position) > 0.5


def test_a_played_turn_leaves_nothing_unexplained():
    start = with_missions(field(NEAR, ON, weapons=[gun(A=10, range=36)]))
    played = Game(RULESET, start)
    node = driver.begin(played, 0, round=4, side="attacker")
    driver.run_on(played, node, player=lambda _, decision: driver.Answer(decision.default))
    swings = debrief(played, played.line(played.end)).swings
    assert [each.by_rest for each in swings] == [0] * len(swings)
    assert swings[0].chance + sum(each.change for each in swings) == pytest.approx(swings[-1].chance)
