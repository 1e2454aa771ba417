import math

import pytest
import shapely
from PySide6.QtCore import Qt

from desktop.play.desk import Desk
from desktop.play.move_tool import MoveTool
from rules.w40k.engine.decisions import Choice
from rules.w40k.rulings.ranges import engaged_with
from tests.desktop.player import RIGHT
from tests.support.moves import floor, foe, us, wall
from tests.support.tables import game, unit

FAR = foe((55, 40))


@pytest.fixture
def play(make_window):
    def begin(*units, phase="movement", **keys):
        player = make_window(game(*units, **keys))
        player.do("mode.play")
        player.desk, player.tool = player.find(Desk), player.find(MoveTool)
        player.desk.begin(round=2, side="attacker", phase=phase)
        while not player.desk.asked.kind.startswith("select_"):
            player.desk.choose(player.desk.asked.default)
        return player

    return begin


def shown(player, index=0):
    return player.session.shown.unit("us").models[index]


def made(player, index=0):
    return player.session.position.unit("us").models[index]


def test_a_drag_begins_a_normal_move_and_stops_at_the_limit(play):
    player = play(us((10, 20), (10, 22)), FAR)
    player.drag((10, 20), (12, 20), (30, 20))
    assert [shown(player, i).at[0] for i in (0, 1)] == pytest.approx([16, 16], abs=0.01)
    assert made(player).at == (10, 20)
    player.push("Confirm")
    assert made(player).at[0] == pytest.approx(16, abs=0.01)
    assert player.session.position.unit("us").activity.move == "normal"


def test_a_drag_finds_its_way_round_a_wall_and_the_reach_is_shaded(play):
    player = play(us((18, 20), kind="Vehicle", M=8), FAR, features=[wall(19.9, 10, 20.1, 22)])
    player.drag((18, 20), (19, 20), (22, 20))
    (path,) = player.tool.draft.paths.values()
    assert max(pose.at[1] for pose in path) > 22.6
    assert math.dist(path[-1].at, (22, 20)) < 0.1
    player.settle()
    shaded = player.tool.shading.query.answer[0.0]
    assert shaded.contains(shapely.Point(22, 20))
    assert not shaded.contains(shapely.Point(22, 15))


def test_a_drag_stops_short_of_engagement_range(play):
    player = play(us((10, 20)), foe((17, 20)))
    player.drag((10, 20), (12, 20), (15, 20))
    assert math.dist(shown(player).at, (17, 20)) == pytest.approx(2 + 32 / 25.4, abs=0.06)
    assert not player.tool.violations


def test_a_waypoint_spends_the_distance_to_it(play):
    player = play(us((10, 20)), FAR)
    player.press((10, 20))
    player.hover((10, 24))
    player.click((10, 24), RIGHT)
    player.hover((20, 24))
    player.release((20, 24))
    assert shown(player).at == pytest.approx((12, 24), abs=0.15)


def test_a_broken_rule_shows_at_once_and_can_be_overridden(play):
    player = play(us((10, 20), (10, 22)), FAR)
    player.drag((10, 20), (12, 20), (15, 20), keys=Qt.AltModifier)
    assert shown(player, 1).at == (10, 22)
    assert "Out of coherency" in player.reads()
    player.key("Return")
    assert made(player).at == (10, 20)
    player.push("Override", player.window.panels)
    assert made(player).at[0] == pytest.approx(15, abs=0.1)


def test_keys_turn_a_hull(play):
    player = play(us((10, 20), kind="Vehicle", base="hull 120x80"), FAR)
    player.drag((10, 20), (11, 20), (12, 20))
    player.key("E", "E")
    assert shown(player).facing == 30


def test_page_up_takes_infantry_upstairs(play):
    player = play(us((10, 20)), FAR, floors=[floor(11, 15, 20, 25)])
    player.drag((10, 20), (11, 20), (12.5, 20))
    player.key("PgUp", "Return")
    assert made(player).elevation == 3


def test_escape_puts_the_draft_back_but_the_ruler_does_not(play):
    player = play(us((10, 20)), FAR)
    player.drag((10, 20), (11, 20), (14, 20))
    player.key("M", "Esc")
    assert shown(player).at[0] == pytest.approx(14, abs=0.1)
    player.key("Esc")
    assert shown(player).at == (10, 20)


def test_one_click_proposes_a_charge_which_may_be_adjusted(play):
    player = play(us((10, 20), (10, 22)), foe((16, 21)), phase="charge")
    player.desk.set_pace(roll=False, defaults=False)
    player.desk.choose(Choice("select", "us"))
    player.desk.choose(Choice(faces=(5, 5)))
    while not player.desk.asked.move:
        player.desk.choose(player.desk.asked.default)
    player.push("Propose a move")
    player.drag(shown(player).at, (15, 19), (16, 19.5), keys=Qt.AltModifier)
    player.push("Confirm")
    assert math.dist(made(player).at, (16, 19.5)) < 0.15
    assert engaged_with(player.session.position, player.session.position.unit("us"))


def test_a_click_sets_passengers_down_on_that_side(play):
    truck = unit("truck", "attacker", (20, 20), base="hull 150x100", keywords=["Vehicle", "Transport"])
    player = play(us(*[(0, 0)] * 5, place="embarked", aboard="truck"), truck, FAR)
    player.desk.choose(Choice("select", "us"))
    while not player.desk.asked.move:
        player.desk.choose(player.desk.asked.default)
    player.click((15, 20))
    player.settle()
    player.drag(shown(player).at, (15, 19), (15, 18))
    player.key("Return")
    assert player.session.position.unit("us").on_table
    assert all(made(player, index).at[0] < 19 for index in range(5))


def arriving(play):
    player = play(us(*[(0, 0)] * 3, place="reserves"), FAR)
    player.desk.choose(Choice("select", "us"))
    while not player.desk.asked.move:
        player.desk.choose(player.desk.asked.default)
    player.click((30, 12))
    player.settle()
    return player


def test_reserves_are_set_up_by_a_click_at_the_nearest_legal_place(play):
    player = arriving(play)
    player.push("Confirm")
    assert all(math.dist(made(player, index).at, (30, 5)) < 2 for index in range(3))


def test_while_a_place_is_sought_enter_does_not_take_the_last_one_and_escape_gives_it_up(play, monkeypatch):
    player = arriving(play)
    monkeypatch.setattr(player.window.worker, "_dispatch", lambda: None)
    player.click((10, 12))
    player.key("Return")
    assert player.tool.placing
    assert not player.session.position.unit("us").on_table
    player.key("Escape")
    assert not player.tool.placing


@pytest.mark.parametrize(("again", "place"), [(False, "table"), (True, "reserves")])
def test_enter_straight_after_a_click_sets_the_unit_up_unless_another_click_follows(
    play, monkeypatch, again, place
):
    player = play(us(*[(0, 0)] * 3, place="reserves"), FAR)
    player.desk.choose(Choice("select", "us"))
    while not player.desk.asked.move:
        player.desk.choose(player.desk.asked.default)
    with monkeypatch.context() as held:
        held.setattr(player.window.worker, "_dispatch", lambda: None)
        player.click((30, 12))
        player.key("Return")
        if again:
            player.click((45, 12))
    player.window.worker._dispatch()
    player.settle()
    assert player.session.position.unit("us").place == place
    assert math.dist(shown(player).at, (45 if again else 30, 5)) < 2


def test_a_tank_dragged_at_a_wall_stops_with_its_sponson_against_it(play):
    tank = us((30, 12), base="hull 120x80", silhouette="hull 125x115", height=3, kind="Vehicle", M=10)
    player = play(tank, FAR, features=[wall(20, 20, 40, 20.2)])
    player.drag((30, 12), (30, 14), (30, 18.4))
    assert shown(player).at[1] == pytest.approx(20 - 57.5 / 25.4, abs=0.05)
