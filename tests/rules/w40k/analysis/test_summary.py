"""The debrief's words, from findings that are made by hand."""

from msgspec.structs import replace

from rules.core.stored import BySide
from rules.record.game import Game
from rules.record.node import Action
from rules.w40k.analysis.review.findings import Debrief, MissedVp, Mistake, Swing
from rules.w40k.analysis.review.summary import summary
from rules.w40k.ruleset import RULESET
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Turn
from tests.support.tables import game as table
from tests.support.tables import unit


def four_turns(vp, finished=True):
    """Nodes 1 to 4 open the turns of two rounds, and so end the swings before them. Node 5 is the end."""
    start = RULESET.named(Position(), {"attacker": "Red", "defender": "Blue"})
    game = Game(RULESET, start)
    for round_, side in ((1, "attacker"), (1, "defender"), (2, "attacker"), (2, "defender")):
        game.play(game.end, Action("phase", "A turn"), replace(start, turn=Turn(round_, side, "movement")))
    end = replace(game.position(game.end).turn, vp=BySide(*vp), finished=finished)
    game.play(game.end, Action("edit", "The score"), replace(start, turn=end))
    return game


def told(game, *swings, mistakes=(), missed=()):
    return summary(game, game.line(), Debrief(mistakes, swings, missed, ()))


def test_a_fall_that_was_made_good_is_not_where_the_game_was_lost():
    swings = (
        Swing(2, 0.1, -0.4, 0),
        Swing(3, 0.55, 0.45, 0),
        Swing(4, 0.25, -0.05, -0.25),
        Swing(5, 0, 0, -0.25),
    )
    found = told(four_turns((10, 30)), *swings)
    assert found.headline == "Red lost the game in round 2, mostly by the dice."
    assert found.because == "Its chance of winning fell from 55% to 0% in round 2: decisions −5, dice −50."
    assert (found.node, found.result) == (4, "Blue wins, 30 to 10")


def test_the_defenders_figures_are_its_own():
    found = told(four_turns((30, 10)), Swing(2, 0.9, 0.5, -0.1), Swing(5, 1, 0.1, 0))
    assert found.headline == "Blue lost the game in round 1, mostly by decisions."
    assert "fell from 50% to 10% in round 1: decisions −50, dice +10." in found.because
    assert found.swings[0].text == "Red goes from 50% to 90%: decisions +50, dice −10."
    assert [each.name for each in found.sides] == ["Blue", "Red"]


def test_cards_are_told_apart_and_a_record_with_no_dice_claims_none():
    drawn, recorded = Swing(2, 0.7, 0.1, 0, by_cards=0.1), Swing(5, 1, 0.05, 0, by_rest=0.25)
    assert [each.text.partition(": ")[2] for each in told(four_turns((30, 10)), drawn, recorded).swings] == [
        "decisions +10, dice 0, cards drawn +10.",
        "decisions +5, play with no dice on record +25.",
    ]


def five_rounds():
    """Node n + 1 ends round n. Red's 415-point unit falls in the first, and Red loses."""
    start = table(unit("a", "attacker", (5, 5), points=415), unit("b", "attacker", (9, 5), points=85)).start
    played = Game(RULESET, start := RULESET.named(start, {"attacker": "Red", "defender": "Blue"}))
    played.play(0, Action("place", "Deploy"), replace(start, turn=Turn(1, "attacker", "command")))
    after = start.with_units(start.unit("a").with_models(lambda each: replace(each, destroyed=True)))
    for round_ in (2, 3, 4, 5):
        played.play(played.end, Action("phase", ""), replace(after, turn=Turn(round_, "attacker", "command")))
    end = replace(Turn(5, "defender", "end"), vp=BySide(50, 70), finished=True)
    played.play(played.end, Action("phase", ""), replace(after, turn=end))
    return played


def test_the_final_scoring_is_not_blamed_for_an_earlier_loss():
    swings = Swing(2, 0.4, 0, 0, -0.1), Swing(5, 0.15, 0, 0, -0.25), Swing(6, 0, 0, 0, -0.15)
    found = told(five_rounds(), *swings)
    assert found.headline == "Red lost the game in round 1."
    assert found.because.endswith("no dice on record −10. In round 1 it lost 415 points, and destroyed 0.")
    found = told(five_rounds(), Swing(2, 0.6, 0, 0, 0.1), Swing(6, 0, 0, 0, -0.6))
    assert found.headline == "Red lost, but that showed only in the last round's scoring."
    assert "415 points" in found.because


def test_a_lead_that_is_kept_through_the_last_round_is_not_put_down_to_decisions():
    found = told(five_rounds(), Swing(2, 0.6, 0.1, 0), Swing(5, 0.35, -0.25, 0), Swing(6, 0, -0.35, 0))
    assert found.headline == "Red lost the game in round 4, mostly by decisions."
    assert found.because.endswith("No one mistake stands out.")


def test_a_round_that_pays_for_a_deployment_is_put_down_to_it():
    swings = Swing(1, 0.5, -0.2, 0, 0.2), Swing(2, 0.2, 0, 0, -0.3), Swing(6, 0, 0, 0, -0.2)
    exposed = Mistake(1, 0, "attacker", "a", "deployment", 200, "", "")
    found = told(five_rounds(), *swings, mistakes=(exposed,))
    assert (found.headline, found.node) == ("Red lost the game in deployment, mostly by decisions.", 1)
    assert "round 1: decisions 0, earlier decisions −20, play with no dice on record −10." in found.because
    assert found.because.startswith("Its chance") and found.because.endswith("The worst mistake was with a.")


def test_decisions_are_not_blamed_beside_a_larger_part():
    swings = Swing(2, 0.34, -0.1, 0, by_rest=-0.31, by_cards=0.25), Swing(6, 0, 0, 0, -0.34)
    assert told(five_rounds(), *swings).headline == "Red lost the game in round 1."


def test_an_unfinished_game_goes_by_the_chance_and_not_by_the_score():
    game = four_turns((10, 5), finished=False)
    assert told(game, Swing(3, 0.2, -0.3, 0)).headline.startswith("The game turned against Red in round 1")
    assert told(game, Swing(3, 0.52, 0.02, 0)).headline == "The game is in the balance."


def test_each_side_has_its_own_mistakes_numbered_and_its_missed_vp():
    mistakes = tuple(
        Mistake(node, node - 1, side, "", "move", cost, "it walked out", "staying was safe")
        for node, side, cost in ((2, "defender", 195.4), (1, "attacker", 80), (4, "defender", 30))
    )
    missed = MissedVp(2, "defender", 3, "a"), MissedVp(4, "defender", 5, "b")
    blue = told(four_turns((30, 10)), mistakes=mistakes, missed=missed).of("defender")
    assert [(each.number, each.when, each.cost) for each in blue.mistakes] == [
        (1, "Round 1 · Move", "−195 pts"),
        (2, "Round 2 · Move", "−30 pts"),
    ]
    assert (blue.total, blue.missed_vp, blue.mistakes[0].did) == ("2 mistakes, 225 pts", 8, "It walked out.")
