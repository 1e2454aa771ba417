import pytest
from msgspec.structs import replace

from rules.core.stored import BySide
from rules.w40k.analysis.evaluation.result import chance_of_winning, standing
from rules.w40k.state.turn import Turn
from tests.support.whole_games import seeded_game


@pytest.fixture(scope="module")
def mirror():
    game = seeded_game(1, "necrons", "necrons")
    return game.position(game.end)


def at(position, **turn):
    return replace(position, turn=Turn(**turn))


def test_equal_armies_have_even_chances_before_the_battle(mirror):
    assert chance_of_winning(mirror, "attacker") == pytest.approx(0.5)


@pytest.mark.parametrize(("theirs", "chance"), [(40, 1.0), (41, 0.5), (42, 0.0)])
def test_a_finished_battle_goes_by_its_score_alone(mirror, theirs, chance):
    over = at(mirror, round=5, phase="end", finished=True, vp=BySide(41, theirs))
    assert chance_of_winning(over, "attacker") == chance


def test_the_two_sides_chances_sum_to_one(mirror):
    position = at(mirror, round=3, phase="shooting", side="defender", vp=BySide(30, 22))
    assert chance_of_winning(position, "attacker") + chance_of_winning(position, "defender") == pytest.approx(
        1
    )


def test_a_lead_is_safer_late_than_early(mirror):
    early, late = (at(mirror, round=each, phase="command", vp=BySide(30, 20)) for each in (2, 5))
    assert 0.5 < chance_of_winning(early, "attacker") < chance_of_winning(late, "attacker")


def test_a_tie_in_mid_round_favours_the_side_with_a_turn_in_hand(mirror):
    position = at(mirror, round=4, phase="end", vp=BySide(30, 30))
    assert standing(position, "defender").turns == 1
    assert chance_of_winning(position, "defender") > 0.5


def test_losing_a_unit_lowers_the_chance(mirror):
    position = at(mirror, round=2, phase="command")
    unit = position.army("attacker")[0]
    lost = position.with_units(replace(unit, models=tuple(replace(m, destroyed=True) for m in unit.models)))
    assert chance_of_winning(lost, "attacker") < chance_of_winning(position, "attacker")
