"""The coach on fights and transports: each plain blunder, beside its sound twin."""

import pytest

from rules.w40k.analysis.review.debrief import debrief
from rules.w40k.analysis.review.retry import play_better, retry
from rules.w40k.engine import driver
from rules.w40k.engine.decisions import DONE, Choice
from rules.w40k.engine.moving import along
from rules.w40k.engine.phases.movement import STATIONARY
from rules.w40k.rulings.moves.spec import Move
from tests.rules.w40k.analysis.test_debrief import WALK, WALL, at, play, shifted, troopers, turret, walk
from tests.support.attacking import blade, body, gun
from tests.support.tables import game, unit

CLAWS = [blade(A=4, AP=-3)]
"""Four models with these slay 16 * 2/3 * 1/2, or more than all four troopers."""
FLAG = [{"id": "flag", "at": [12, 17]}]


def judged(played, node, name="a"):
    """Its mistakes. The engine must take each better move."""
    found = debrief(played, played.line(node))
    assert not any("move" in each or "fight" in each for each in found.unjudged)
    own = [each for each in found.mistakes if each.unit == name and each.kind == "move"]
    for each in own:
        end, whole = play_better(played, retry(played, each, driver.QUICK), each, driver.QUICK)
        poses = {model.id: model.pose for model in played.position(end).unit(name).living}
        assert whole
        assert each.ghost.items() <= poses.items()
    return own


def moved(position, name, dx, dy):
    return along({model: (pose,) for model, pose in shifted(position, name, dx, dy).items()})


def ended(played, node):
    return driver.take(played, node, DONE, pace=driver.QUICK)


def fight(mine, theirs):
    """The enemy cannot follow."""
    foe = troopers("d", "defender", 15.5, 18, weapons=theirs, profile=body(M=0))
    return game(troopers("a", "attacker", 12, 18, weapons=mine), foe, turn=at("movement"))


def stay(played):
    return judged(played, ended(played, play(played, 0, Choice("select", "a"), STATIONARY)))


def fall_back(played):
    way = Choice("ordered_retreat", move=Move("ordered_retreat"))
    return judged(played, play(played, 0, Choice("select", "a"), way, moved(played.start, "a", -6, 0)))


def test_a_unit_with_no_blows_to_strike_should_fall_back():
    (found,) = stay(fight([], CLAWS))
    assert "deal about 0 points for a loss of up to 100" in found.did
    assert found.move.kind == "ordered_retreat"
    assert 50 < found.cost <= 100
    assert fall_back(fight([], CLAWS)) == []


def test_a_unit_that_is_winning_its_fight_should_stay():
    (found,) = fall_back(fight(CLAWS, []))
    assert "deal about 100 points for a loss of up to 0" in found.better
    assert 50 < found.cost <= 100
    assert stay(fight(CLAWS, [])) == []


@pytest.mark.parametrize("relieved", [False, True])
def test_falling_back_leaves_an_objective_unless_a_friend_takes_it_over(relieved):
    foe = troopers("d", "defender", 15.5, 18, profile=body(M=0, OC=0))
    units = troopers("a", "attacker", 12, 18), troopers("b", "attacker", 11, 10, points=400), foe
    played = game(*units, markers=FLAG, turn=at("movement"))
    way = Choice("ordered_retreat", move=Move("ordered_retreat"))
    node = play(played, 0, Choice("select", "a"), way, moved(played.start, "a", -6, 0))
    found = judged(played, walk(played, node, "b", 0, 5) if relieved else node)
    assert ["held flag" in each.better for each in found] == [True] * (not relieved)


def truck(x, y, **keys):
    hull = {"profile": body(T=12, Sv=2, W=30, M=10, OC=0), "points": 60, **keys}
    return unit("truck", "attacker", (x, y), keywords=["Vehicle", "Transport"], capacity={"space": 6}, **hull)


def riders(**keys):
    return troopers("a", "attacker", 12, 18, place="embarked", aboard="truck", **keys)


def get_out(played, node):
    kind = "rapid_disembark" if node else "tactical_disembark"
    node = play(played, node, Choice("select", "a"), Choice(kind, move=Move(kind)))
    return driver.take(played, node, driver.pending(played.position(node)).default)


@pytest.mark.parametrize(("enemy", "wrong"), [(turret(), True), (turret(weapons=[]), False)])
def test_unarmed_passengers_should_not_get_out_under_a_gun(enemy, wrong):
    played = game(truck(12, 18), riders(), enemy, turn=at("movement"))
    found = judged(played, get_out(played, 0))
    assert len(found) == wrong
    assert all("for 99 points" in each.did and "Staying aboard" in each.better for each in found)


@pytest.mark.parametrize(("guns", "wrong"), [([gun(A=4, AP=-2, range=36)], True), ([], False)])
def test_passengers_with_a_fine_shot_should_get_out(guns, wrong):
    prey = troopers("d", "defender", 30, 18, points=200)
    played = game(truck(12, 18), riders(weapons=guns), prey, turn=at("movement"))
    found = judged(played, ended(played, walk(played, 0, "truck", 1, 0)))
    assert [each.move.kind for each in found] == ["rapid_disembark"] * wrong


@pytest.mark.parametrize(("markers", "wrong"), [(FLAG, True), ([], False)])
def test_getting_in_should_not_leave_an_objective(markers, wrong):
    units = truck(11, 20.5), troopers("a", "attacker", 12, 18), turret(weapons=[])
    played = game(*units, markers=markers, turn=at("movement"))
    node = driver.take(played, walk(played, 0, "a", 0, 0.5), Choice("embark", "truck"))
    found = judged(played, node)
    assert ["left flag unheld" in each.did for each in found] == [True] * wrong


@pytest.mark.parametrize(("dy", "wrong"), [(9, True), (-5, False)])
def test_a_drive_that_lets_passengers_out_is_judged_as_a_move(dy, wrong):
    frail = truck(10, 15, profile=body(W=4, M=10), points=150)
    played = game(frail, riders(), turret(), features=[WALL], turn=at("movement"))
    drive = Choice("select", "truck"), Choice("normal", move=WALK), moved(played.start, "truck", 0, dy)
    assert len(judged(played, get_out(played, play(played, 0, *drive)), "truck")) == wrong
