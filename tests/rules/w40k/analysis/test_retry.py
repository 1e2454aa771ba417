"""A mistake tried again, in games that were recorded by hand."""

from rules.core.pieces import Pose
from rules.record.node import ROOT, Action
from rules.w40k.analysis.review.findings import Mistake
from rules.w40k.analysis.review.retry import play_better, retry
from rules.w40k.engine.decisions import legal
from rules.w40k.engine.driver import QUICK
from rules.w40k.engine.engine import pending
from rules.w40k.rulings.moves.spec import Move
from tests.support.games import move, phase
from tests.support.tables import game, unit

GUN = {"name": "Gun", "range": 36, "A": 1, "skill": 3, "S": 4, "AP": 0, "D": 1}


def recorded():
    """The whole turn is filed under Command. Node 2 moves a, 3 moves b, and in 4 b shoots at x."""
    played = game(
        unit("a", "attacker", (10, 10)),
        unit("b", "attacker", (20, 10), weapons=[GUN]),
        unit("x", "defender", (20, 30)),
        unit("y", "defender", (30, 30)),
    )
    at = phase(played, ROOT, round=1, phase="command")
    at = move(played, move(played, at, {"a.0": (10, 14)}), {"b.0": (20, 14)})
    played.play(at, Action("shoot", "b shoots", "attacker", "b", ("x",)), played.position(at))
    return played


def mistake(node, kind, **keys):
    return Mistake(node, node - 1, "attacker", "b", kind, 50, "", "", **keys)


def test_a_unit_that_has_moved_does_not_move_again_and_each_retry_is_its_own_line():
    played = recorded()
    first, second = (retry(played, mistake(3, "move"), QUICK) for _ in range(2))
    asked = pending(played.position(first))
    assert (asked.kind, [each.unit for each in legal(asked.options) if each.unit]) == ("select_move", ["b"])
    assert first != second and len(played.children(2)) == 3 and played.line() == [0, 1, 2, 3, 4]


def test_the_better_move_may_be_to_stay():
    played, stay = recorded(), mistake(3, "move", ghost={"b.0": Pose((20, 10))})
    node, whole = play_better(played, retry(played, stay, QUICK), stay, QUICK)
    b = played.position(node).unit("b")
    assert (whole, b.models[0].at, b.activity.move) == (True, (20, 10), "stationary")


def test_an_advance_goes_as_far_as_its_new_roll_allows():
    goal = {"b.0": Pose((33, 10))}
    run = mistake(3, "move", ghost=goal, move=Move("advance", bonus=6), paths={"b.0": (goal["b.0"],)})
    played = recorded()
    node, whole = play_better(played, retry(played, run, QUICK), run, QUICK)
    (rolled,) = (r.faces[0] for at in played.ancestors(node) for r in played.nodes[at].action.rolls)
    assert whole and abs(played.position(node).unit("b").models[0].at[0] - (26 + rolled)) < 0.05


def test_the_better_target_is_shot():
    played, wrong = recorded(), mistake(4, "target", target="y")
    node, whole = play_better(played, retry(played, wrong, QUICK), wrong, QUICK)
    assert whole and ("y",) in [played.nodes[at].action.targets for at in played.ancestors(node)]


def test_a_deployment_is_mended_before_the_battle_starts():
    played = game(unit("b", "attacker", (20, 10)), unit("x", "defender", (20, 30)))
    phase(played, move(played, ROOT, {"b.0": (20, 12)}), round=1, phase="command")
    open_ground = mistake(1, "deployment", ghost={"b.0": Pose((5, 5))})
    node, whole = play_better(played, retry(played, open_ground, QUICK), open_ground, QUICK)
    position = played.position(node)
    assert (whole, position.turn.round, position.unit("b").models[0].at) == (True, 0, (5, 5))
