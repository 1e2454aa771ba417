import pytest
from msgspec.structs import replace

from rules.core.stored import BySide
from rules.record.game import Game
from rules.record.node import Action, Roll
from rules.w40k.analysis.review.ledger import Toll, ledger
from rules.w40k.analysis.review.luck import luck_of, overall, verdict
from rules.w40k.analysis.review.turning_points import turning_points
from rules.w40k.engine import driver
from rules.w40k.engine.attacks.declaring import Shoot
from rules.w40k.engine.decisions import Choice
from rules.w40k.ruleset import RULESET
from rules.w40k.state.missions import Award
from tests.support.attacking import blade, body, duel, gun, line, shoot
from tests.support.games import with_turn


def hits(passed, count=9, **keys):
    return Roll(
        **{"name": "hit", "faces": (4,) * count, "side": "attacker", "passed": passed, "chance": 0.5, **keys}
    )


def test_luck_is_successes_against_their_chances_in_standard_deviations():
    rolls = [hits(8), hits(6, 7, name="hit re-roll"), hits(0, side="defender")]
    (luck,) = luck_of(rolls, "attacker")
    assert (luck.rolls, luck.got, luck.expected, luck.deviations) == (16, 14, 8, 3)
    assert verdict(luck) == "very lucky"


def test_a_summed_roll_is_one_try_and_damage_is_judged_by_its_pips():
    rolls = [
        Roll("charge", (1, 2), "attacker", passed=0, chance=0.5),
        Roll("damage", (3, 3), "attacker", sides=3),
    ]
    damage, charge = luck_of(rolls, "attacker")
    assert (charge.rolls, charge.expected, damage.got, damage.expected) == (1, 0.5, 6, 4)
    assert overall([damage, charge]).rolls == 1


def test_rolls_with_no_chance_recorded_or_none_of_passing_are_left_out():
    assert luck_of([hits(0, chance=0.0), hits(3, chance=None)], "attacker") == []


def played(position, *script):
    game = Game(RULESET, position)
    result = shoot(position, *script)
    game.play(0, result.action, result.position)
    return game


def test_the_ledger_credits_the_attacker_but_not_for_its_own_hazards():
    position = duel(
        gun("Torrent", "Hazardous", A=3, AP=-4), profile=body(W=2), points=100, mine={"points": 30}
    )
    game = played(position, [6, 6, 6], [1])
    mine, theirs = ledger(game, game.line()).accounts
    assert (mine.dealt, mine.taken) == (Toll(3, 1, 30), Toll(1, 1, 30))
    assert (theirs.dealt, theirs.taken) == (Toll(), Toll(3, 1, 30))


def test_dice_typed_one_roll_at_a_time_are_still_one_blow():
    game = Game(RULESET, duel(gun("Torrent", A=2, AP=-4, D="D6"), targets=1, profile=body(W=20)))
    node = driver.take(game, driver.intervene(game, 0, Shoot("a")), Choice("attack", targets=("d",)))
    for faces in ((6, 6), (5,), (6,)):
        node = driver.take(game, node, Choice(faces=faces))
    found = ledger(game, game.line())
    assert [(blow.node, blow.toll.wounds) for blow in found.blows] == [(node, 11)]
    assert found.against_expectation("attacker") == (11, pytest.approx(2 * 1 / 2 * 3.5))
    (upset,) = turning_points(game, game.line(), found.blows)
    assert (upset.title, found.blows[0].chance) == ("Hot dice", pytest.approx(1 / 4 * 3 / 36))
    assert "1 in 48" in upset.text


def test_losses_recorded_by_hand_go_to_the_unit_that_attacked():
    game = Game(RULESET, duel(points=50))
    slain = game.start.unit("d").with_models(lambda model: replace(model, destroyed=True))
    action = Action("shoot", "a shoots", "attacker", "a", ("d",), detail=[{"harm": 3}, "anything"])
    game.play(0, action, game.start.with_units(slain))
    found = ledger(game, game.line())
    assert found.accounts[0].dealt == Toll(5, 5, 50)
    (point,) = turning_points(game, game.line(), found.blows)
    assert (point.node, point.title, point.text) == (1, "50 points destroyed", "a destroys d")


def test_units_share_the_awards_that_they_earned():
    position = duel()
    awards = (
        Award("1", "attacker", "primary", vp=5, units=("a", "d")),
        Award("2", "attacker", "primary", vp=3, units=("a",)),
    )
    game = Game(RULESET, replace(position, missions=replace(position.missions, awards=awards)))
    assert [account.scored for account in ledger(game, game.line()).accounts] == [5.5, 2.5]


def scored(*rounds):
    """Each round has the totals after the attacker's turn, and after the defender's."""
    game, node = Game(RULESET, with_turn(duel(), round=1)), 0
    for number, totals in enumerate(rounds, 1):
        for vp, then in zip(totals, (number, number + 1), strict=True):
            node = game.play(node, Action("edit", "Score"), with_turn(game.start, round=then, vp=BySide(*vp)))
    return {point.title: (point.node, point.side) for point in turning_points(game, game.line(), [])}


def test_the_lead_changes_only_from_one_whole_round_to_another():
    assert scored(((5, 0), (5, 15)), ((16, 15), (16, 16)), ((20, 16), (20, 18))) == {
        "The biggest score": (2, "defender"),
        "The lead changes for good": (6, "attacker"),
    }
    assert "The lead changes for good" not in scored(
        ((0, 0), (0, 5)), ((5, 5), (5, 10)), ((12, 10), (12, 15))
    )


def test_a_heavy_round_is_told_though_no_attack_was_recorded():
    game = Game(RULESET, with_turn(duel(points=415), round=1))
    slain = game.start.unit("d").with_models(lambda model: replace(model, destroyed=True))
    game.play(0, Action("damage", "d takes damage"), game.start.with_units(slain))
    (point,) = turning_points(game, game.line(), [])
    assert (point.side, point.title) == ("attacker", "415 points lost in round 1")


@pytest.mark.parametrize(("weapon", "titles"), [(blade(A=8), ["A failed charge"]), (blade(A=1), [])])
def test_a_failed_charge_is_a_turning_point_only_if_its_blows_would_have_told(weapon, titles):
    """An attack slays 2/3 * 1/2 * 2/3 of a 20-point model, in an army of 600 points."""
    rest = [line("rest", "defender", 50, points=500)]
    game = Game(RULESET, duel(weapon, gap=5, points=100, others=rest))
    short = Roll("charge", (1, 2), "attacker", passed=0, chance=0.72)
    game.play(0, Action("charge", "a falls short", "attacker", "a", rolls=(short,)), game.start)
    assert [point.title for point in turning_points(game, game.line(), [])] == titles
