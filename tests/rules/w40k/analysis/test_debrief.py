"""The coach, on tables small enough to work out by hand."""

import json

import pytest

from desktop.cli import main
from rules import api
from rules.core.pieces import Pose
from rules.record.game import Game
from rules.record.node import Action
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import checklist
from rules.w40k.analysis.review.debrief import debrief
from rules.w40k.analysis.review.retry import play_better, retry
from rules.w40k.engine import driver, engine, recording
from rules.w40k.engine.decisions import DONE, Choice, DiceToRoll
from rules.w40k.engine.moving import along
from rules.w40k.engine.phases.movement import STATIONARY
from rules.w40k.rulings.moves.spec import Move
from tests.support.attacking import blade, body, gun, line
from tests.support.ruled import with_army_rule
from tests.support.tables import box, game, released, unit

WALK = Move("normal")
WALL = {"id": "wall", "category": "dense", "height": 9, "outline": box(14, 0, 15, 20)}
CANNON = gun(A=12, range=60, S=8, AP=-4)
"""It slays 12 * 2/3 * 5/6, or about 6.7, of the troopers."""


def troopers(id, side, x, y, **keys):
    spots = [(x - 1.5 * (n % 2), y - 1.5 * (n // 2)) for n in range(4)]
    return unit(id, side, *spots, **{"profile": body(), "points": 100, "keywords": ["Infantry"], **keys})


def turret(id="gun", x=40, y=18, **keys):
    return unit(id, "defender", (x, y), **{"profile": body(M=0), "weapons": [CANNON], "points": 100, **keys})


def at(phase, **keys):
    return {"round": 2, "side": "attacker", "phase": phase, **keys}


def walled(y=18, **keys):
    return game(
        troopers("a", "attacker", 12, y), turret(), features=[WALL], **{"turn": at("movement"), **keys}
    )


def shifted(position, name, dx, dy):
    return {m.id: Pose((m.at[0] + dx, m.at[1] + dy)) for m in position.unit(name).living}


def play(played, node, *choices):
    node = driver.run_on(
        played, node, player=lambda _, ask: driver.Answer(ask.default) if ask.mission else None
    )
    return driver.take(played, node, *choices)


def walk(played, node, name, dx, dy):
    poses = shifted(played.position(node), name, dx, dy)
    paths = {model: (pose,) for model, pose in poses.items()}
    return play(played, node, Choice("select", name), Choice("normal", move=WALK), along(paths))


def place(played, node, name, dx, dy):
    position = played.position(node)
    return played.play(node, Action("place", "Place"), position.placed(shifted(position, name, dx, dy)))


def mistakes(played, node):
    return debrief(played, played.line(node)).mistakes


def test_a_walk_into_the_open_is_a_mistake_before_any_die_is_rolled():
    played = walled()
    (found,) = mistakes(played, node := walk(played, 0, "a", 0, 6))
    assert (found.node, found.side, found.unit, found.kind) == (node, "attacker", "a", "move")
    # All four die unless fewer than 4 of 12 attacks at 5/9 get through, which takes off 1 point.
    assert "let gun shoot it for 99 points" in found.did
    assert 60 < found.cost < 120
    assert "was safe" in found.better
    better = played.position(found.before).placed(found.ghost)
    assert checklist(better, "attacker", Aims()).units[0].verdict == "safe"
    assert [mark.ink for mark in found.marks] == ["red"]


def test_a_doubtful_move_beyond_the_quota_is_still_judged_if_it_could_lead_the_debrief(monkeypatch):
    monkeypatch.setattr("rules.w40k.analysis.review.debrief.MOST_DOUBTFUL", 0)
    played = walled()
    assert [each.unit for each in mistakes(played, place(played, 0, "a", 0, 6))] == ["a"]


@pytest.mark.parametrize("destroyed", [False, True])
def test_a_move_that_the_rough_check_passes_is_owned_up_to_or_judged_if_its_unit_is_mauled(
    monkeypatch, destroyed
):
    monkeypatch.setattr("rules.w40k.analysis.review.debrief.MOST_DOUBTFUL", 0)
    monkeypatch.setattr("rules.w40k.analysis.review.moves.Case.suspicion", 0.0)
    played = walled()
    node = place(played, 0, "a", 0, 6)
    node = played.play(node, *recording.advanced(played.position(node), "command"))
    losses = recording.Losses(models=4 * destroyed)
    node = played.play(node, *recording.struck(played.position(node), "shoot", "gun", "a", losses))
    found = debrief(played, played.line(node))
    assert [each.unit for each in found.mistakes] == ["a"] * destroyed
    assert any("1 move had only a rough check" in each for each in found.unjudged) != destroyed


def test_one_side_can_be_judged_alone():
    played = walled()
    line = played.line(place(played, 0, "a", 0, 6))
    assert [len(debrief(played, line, sides=[side]).mistakes) for side in ("attacker", "defender")] == [1, 0]


def test_a_table_with_no_points_is_judged_by_wounds():
    units = troopers("a", "attacker", 12, 18, points=0), turret(points=0)
    played = game(*units, features=[WALL], turn=at("movement"))
    (found,) = mistakes(played, place(played, 0, "a", 0, 6))
    assert "for 48 points" in found.did  # 3.96 of its four wounds, at 12 each.


def test_a_walk_into_the_open_is_not_excused_by_a_better_target():
    bait = troopers("b", "attacker", 12, 36, profile=body(M=0), points=300)
    played = game(troopers("a", "attacker", 12, 18), bait, turret(), features=[WALL], turn=at("movement"))
    (found,) = mistakes(played, place(played, 0, "a", 0, 6))
    assert found.unit == "a" and "was safe" in found.better
    assert 30 < found.cost < 60


def test_a_unit_that_is_dragged_straight_into_a_charge_did_not_stay():
    units = troopers("a", "attacker", 12, 18, weapons=[blade(A=4, AP=-3)]), troopers("b", "attacker", 5, 40)
    foe = troopers("d", "defender", 27, 18, weapons=[], profile=body(M=0))
    played, node = game(*units, foe, turn=at("movement")), 0
    for name, dx, phase in (("b", 1, "movement"), ("a", 12, "charge")):
        for _ in range(2 * (phase == "charge")):
            node = played.play(node, *recording.advanced(played.position(node)))
        position = played.position(node)
        node = played.play(node, *recording.moved(position, name, shifted(position, name, dx, 0), phase))
    node = played.play(node, *recording.advanced(played.position(node), "command"))
    assert mistakes(played, node) == ()


def test_a_move_that_stays_in_shelter_is_none():
    played = walled()
    assert mistakes(played, walk(played, 0, "a", 0, -5)) == ()


def test_staying_in_the_open_is_a_mistake_and_the_engine_takes_the_better_move():
    played = walled(y=22)
    node = play(played, 0, Choice("select", "a"), STATIONARY)
    (found,) = mistakes(played, driver.take(played, node, DONE, pace=driver.QUICK))
    assert (found.node, found.move.kind) == (node, "normal")
    chosen = driver.take(played, found.before, Choice("select", "a"), Choice("normal", move=WALK))
    assert engine.check(played.position(chosen), along(found.paths)) == []


def test_a_deployment_in_the_open_costs_half_as_the_enemy_may_go_second():
    played = walled(turn={}, zones={"attacker": box(0, 0, 13, 44), "defender": box(38, 0, 60, 44)})
    (found,) = mistakes(played, place(played, 0, "a", 0, 12))
    assert found.kind == "deployment"
    assert 30 < found.cost < 60


def test_an_objective_that_a_friend_takes_over_later_in_the_turn_was_not_left():
    def table():
        units = troopers("a", "attacker", 12, 18), troopers("b", "attacker", 12, 10)
        return game(*units, turret(weapons=[]), markers=[{"id": "flag", "at": [12, 17]}], turn=at("movement"))

    played = table()
    left = place(played, 0, "a", -6, 0)
    left = place(played, left, "a", 0, 1)
    (found,) = mistakes(played, left)
    assert (found.node, found.before) == (left, 0)
    assert "left flag unheld" in found.did
    assert mistakes(played, place(played, left, "b", 0, 6)) == ()


def shooting(target, faces):
    tank = turret("tank", 30, 30, profile=body(T=12, Sv=2, W=12), weapons=[])
    shooters = troopers("a", "attacker", 12, 18, weapons=[gun(A=4, AP=-2, range=36)])
    played = game(shooters, troopers("d", "defender", 30, 18, points=200), tank, turn=at("shooting"))
    node = end = play(played, 0, Choice("select", "a"), Choice("attack", targets=(target,)))
    while isinstance(dice := engine.pending(played.position(end)), DiceToRoll):
        end = driver.take(played, end, Choice(faces=(faces.get(dice.name, 1),) * dice.count))
    return debrief(played, played.line(end)), node


def test_a_wrong_target_costs_the_same_whatever_the_dice_and_bad_dice_are_no_mistake():
    (lucky, node), (unlucky, _) = shooting("tank", {"hit": 6, "wound": 6}), shooting("tank", {})
    assert [(each.node, each.kind, each.target) for each in lucky.mistakes] == [(node, "target", "d")]
    assert lucky.mistakes[0].cost == unlucky.mistakes[0].cost
    assert lucky.swings[-1].by_dice > 0 > unlucky.swings[-1].by_dice
    missed, _ = shooting("d", {})
    assert missed.mistakes == ()
    assert missed.swings[-1].by_dice < 0
    assert all(each.swings[-1].by_decisions < missed.swings[-1].by_decisions for each in (lucky, unlucky))


def test_a_recorded_kill_is_judged_by_its_odds():
    shooters = troopers("a", "attacker", 12, 18, weapons=[gun(A=4, AP=-2, range=36)])
    cheap, dear = troopers("c", "defender", 30, 28, points=20), troopers("d", "defender", 30, 18, points=200)
    played = game(shooters, cheap, dear, turn=at("command"))
    kill = recording.struck(played.start, "shoot", "a", "c", recording.Losses(models=4))
    found = debrief(played, played.line(played.play(0, *kill)))
    assert [(each.kind, each.target) for each in found.mistakes] == [("target", "d")]
    assert any("no dice" in each for each in found.unjudged)


def brawl(mine, theirs):
    """The enemy cannot move, so only a charge brings on the fight."""
    foe = troopers("d", "defender", 18, 18, weapons=theirs, profile=body(M=0))
    units = troopers("a", "attacker", 12, 18, weapons=mine), foe
    return game(*units, turn=at("charge"))


def test_a_plain_charge_that_was_not_made_and_a_hopeless_one_that_was():
    played = brawl([blade(A=4, AP=-3)], [])
    ended = driver.run_on(
        played, play(played, 0, DONE), until=lambda position: position.turn.phase != "charge"
    )
    assert [(each.kind, each.target) for each in mistakes(played, ended)] == [("charge", "d")]
    played = brawl([], [blade(A=4, AP=-3)])
    (found,) = mistakes(played, played.play(0, *recording.struck(played.start, "charge", "a", "d")))
    assert (found.kind, found.better) == ("charge", "Not charging kept it out of that fight.")


def two_foes(phase, weapon):
    """The nearer is tough and hits back. The other is dear and unarmed."""
    hard = troopers("d", "defender", 17, 18, weapons=[blade(A=6, AP=-3)], profile=body(M=0, T=9, Sv=2))
    soft = troopers("e", "defender", 12, 24, weapons=[], profile=body(M=0), points=200)
    return game(troopers("a", "attacker", 12, 18, weapons=[weapon]), hard, soft, turn=at(phase))


def retried(played, mistake):
    end, _ = play_better(played, retry(played, mistake, driver.QUICK), mistake, driver.QUICK)
    return [played.nodes[node].action for node in played.ancestors(end)]


@pytest.mark.parametrize(("phase", "weapon"), [("charge", blade), ("shooting", gun)])
def test_what_was_left_undone_is_retried_before_its_phase_was_ended(phase, weapon):
    played = two_foes(phase, weapon(A=4, AP=-3))
    ended = driver.run_on(played, play(played, 0, DONE), until=lambda position: position.turn.phase != phase)
    (found,) = mistakes(played, ended)
    assert any(each.unit == "a" and phase.startswith(each.kind) for each in retried(played, found))


def test_a_charge_made_step_by_step_is_set_beside_all_that_its_roll_reached_and_retried_on_that_roll():
    played = two_foes("charge", blade(A=4, AP=-3))
    node = play(played, 0, Choice("select", "a"), Choice(faces=(4, 4)))
    options = engine.pending(played.position(node)).options
    node = driver.take(played, node, next(each.choice for each in options if each.choice.targets == ("d",)))
    (found,) = mistakes(played, driver.take(played, node, engine.pending(played.position(node)).default))
    charge = next(each for each in retried(played, found) if each.kind == "charge")
    assert found.target == "e" and charge.targets == ("e",)


def test_overwatch_with_a_feeble_gun_wastes_a_cp():
    guard = troopers("d", "defender", 30, 18, weapons=[gun(S=1)])
    played = game(troopers("a", "attacker", 12, 18), guard, turn=at("movement", cp={"defender": 1}))
    node = driver.take(played, play(played, 0, DONE), Choice("use", "d"))
    (found,) = (each for each in mistakes(played, node) if each.side == "defender")
    assert (found.node, found.kind) == (node, "cp")


@pytest.mark.parametrize(("weapon", "kinds"), [(gun(S=1), ["cp"]), (gun(A=8, S=3, AP=-3), [])])
def test_a_factions_stratagem_is_wasted_on_feeble_guns_alone(weapon, kinds):
    """With +1 to wound, 4 attacks slay 0.3 more of the 20-point models, and 32 attacks 3.6 more."""
    horde = line("d", "defender", 30, 20, points=400)
    played = game(
        troopers("a", "attacker", 12, 18, weapons=[weapon]), horde, turn=at("shooting", cp={"attacker": 1})
    )
    keys = {"kind": "stratagem", "cp": 1, "at": "selected", "phase": ["shooting"], "effects": [{"wound": 1}]}
    played = Game(played.ruleset, with_army_rule(played.start, **keys))
    node = play(played, 0, Choice("select", "a"))
    (use,) = (each.choice for each in engine.pending(played.position(node)).options if each.choice.use)
    found = debrief(played, played.line(driver.take(played, node, use)))
    assert [each.kind for each in found.mistakes] == kinds
    assert not any("stratagem" in each for each in found.unjudged)


def test_vp_that_a_normal_move_would_have_scored_are_missed():
    played = game(
        troopers("a", "attacker", 12, 10),
        turret(weapons=[]),
        markers=[{"id": "flag", "at": [12, 17]}],
        turn=at("movement"),
    )
    node = play(played, 0, Choice("select", "a"), STATIONARY)
    node = driver.take(played, node, DONE, pace=driver.QUICK)
    (missed,) = debrief(played, played.line(node)).missed
    assert (missed.side, missed.vp > 0) == ("attacker", True)


@pytest.mark.parametrize("name", ["plan", "played", "recorded"])
def test_the_first_releases_games_are_judged_and_their_swings_add_up(name):
    played = released(name)
    nodes = played.line()[:25]
    found = debrief(played, nodes)
    first, *rest = found.swings
    swung = sum(each.change for each in rest)
    assert first.chance + swung == pytest.approx(rest[-1].chance)
    assert rest[-1].node == nodes[-1]
    assert all(each.node in nodes and each.before in nodes for each in found.mistakes)


def reviewed(capsys, path, *more):
    with pytest.raises(SystemExit) as ended:
        main(["review", str(path), *more])
    assert not ended.value.code
    return capsys.readouterr().out


def test_the_command_reviews_a_game_made_through_the_api(capsys, tmp_path):
    table = {"format": 1, "units": [troopers("a", "attacker", 12, 18), turret()], "features": [WALL]}
    played = api.loads(json.dumps(table | {"turn": at("movement")}))
    played.save(path := tmp_path / "game.warboard")
    assert json.loads(reviewed(capsys, path, "--json"))["mistakes"] == []
    played.place("a", [(12, 24), (10.5, 24), (12, 22.5), (10.5, 22.5)])
    played.save(path)
    (found,) = json.loads(reviewed(capsys, path, "--json"))["mistakes"]
    assert [found[key] for key in ("node", "side", "unit", "kind")] == [1, "attacker", "a", "move"]
    assert found["better"] in reviewed(capsys, path)


def test_the_command_says_that_it_does_not_judge_a_fantasy_game(capsys, tmp_path):
    with pytest.raises(SystemExit):
        main(["new", "--ruleset", "fantasy-5", "-o", str(path := tmp_path / "game.warboard")])
    capsys.readouterr()
    assert "only in Warhammer 40,000" in reviewed(capsys, path)
    assert json.loads(reviewed(capsys, path, "--json"))["mistakes"] == []


def test_a_game_with_one_army_is_not_blamed_for_the_planners_stand_in():
    zones = {"attacker": box(0, 0, 14, 44), "defender": box(40, 0, 60, 44)}
    played = game(troopers("a", "attacker", 12, 18), features=[WALL], zones=zones, turn=at("movement"))
    assert mistakes(played, walk(played, 0, "a", 6, 0)) == ()
