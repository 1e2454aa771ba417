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
        Swing(5, 0, -0.25, 0),
    )
    found = told(four_turns((10, 30)), *swings)
    assert found.headline == "Red lost the game in round 2, mostly by the dice."
    assert (
        found.because == "Its chance of winning fell from 55% to 25% in its own turn: decisions −5, dice −25."
    )
    assert (found.node, found.result) == (4, "Blue wins, 30 to 10")


def test_the_defenders_figures_are_its_own():
    found = told(four_turns((30, 10)), Swing(2, 0.9, 0.5, -0.1), Swing(5, 1, 0.1, 0))
    assert found.headline == "Blue lost the game in round 1, mostly by decisions."
    assert found.because.endswith("fell from 50% to 10% in the turn of Red: decisions −50, dice +10.")
    assert found.swings[0].text == "Red goes from 50% to 90%: decisions +50, dice −10."
    assert [each.name for each in found.sides] == ["Blue", "Red"]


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
