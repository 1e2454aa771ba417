import pytest

from rules.core.pieces import Pose
from rules.games import game_from
from rules.record.game_file import encode_game
from rules.record.node import ROOT, Action
from rules.w40k.analysis.deployment.anchors import Seat
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.plans import keep_plan, plans, side_in, taped, turned_round
from rules.w40k.catalogue.armies import sample_army
from rules.w40k.new_game import game_on
from tests.support.tables import BASE, game, table, unit


def test_plans_keep_their_own_placements_through_a_save():
    made = game(unit("a", "attacker", (5, 40)))
    keep_plan(made, ROOT, "Going first")
    moved = made.start.placed({made.start.units[0].models[0].id: Pose((9, 41))})
    keep_plan(made, made.play(ROOT, Action("place", "Moved"), moved), "Going second")
    loaded = game_from(encode_game(made))
    kept = {loaded.nodes[node].name: loaded.position(node).units[0].models[0].at for node in plans(loaded)}
    assert kept == {"Going first": (5, 40), "Going second": (9, 41)}


def test_a_second_name_for_one_deployment_leaves_the_first_and_a_reused_name_moves():
    made = game(unit("a", "attacker", (5, 40)))
    keep_plan(made, ROOT, "A")
    second = keep_plan(made, ROOT, "B")
    assert [made.nodes[node].name for node in plans(made)] == ["A", "B"]
    third = keep_plan(made, second, "A")
    assert plans(made) == [second, third]


def test_a_plan_turned_round_is_legal_in_the_other_zone_and_keeps_its_mission():
    position = game_on("bm-take-vs-purge-02", (), sample_army("knights"), sample_army("necrons")).start
    turned = turned_round(position)
    x, y = position.units[0].models[0].at
    assert turned.units[0].models[0].at == pytest.approx((60 - x, 44 - y))
    assert side_in(turned, position, "attacker") == "defender"
    assert all(is_legal(turned, each.id) for each in turned.on_table())
    assert turned.missions.defender.primary == position.missions.attacker.primary
    assert turned_round(turned) == position


def test_the_tape_runs_from_the_two_nearer_edges_to_the_edge_of_the_base():
    position = table(
        unit("a", "attacker", (50, 5)),
        unit("b", "attacker", {"at": [10, 40], "facing": 90}, base="hull 127x76.2"),
    )
    round_, hull = (taped((60, 44), each, Seat("bottom")) for each in position.units)
    assert (round_.edges, hull.edges) == (("right", "their edge"), ("left", "my edge"))
    assert round_.models[0][1:] == pytest.approx((10 - BASE / 2, 5 - BASE / 2))
    assert hull.models[0][1:] == pytest.approx((8.5, 1.5))
    from_the_left = taped((60, 44), position.units[1], Seat("left"))
    assert from_the_left.edges == ("right", "my edge")
    assert from_the_left.models[0][1:] == pytest.approx((1.5, 8.5))
