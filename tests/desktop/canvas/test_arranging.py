import math

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from desktop.canvas.by_tape import ByTape
from desktop.canvas.selection import Selection
from tests.desktop.player import MIDDLE, RIGHT
from tests.support.tables import BASE, box, game, unit

PIXEL = 0.12


@pytest.fixture
def player(make_window):
    squad = unit("squad", "attacker", *[(10 + 2 * i, 10) for i in range(5)])
    tank = unit("tank", "attacker", (10, 20), base="170x109")
    enemy = unit("enemy", "defender", (50, 30))
    floors = [{"outline": box(8, 8, 11, 12), "height": 4}]
    zones = {"attacker": box(0, 0, 24, 44), "defender": box(40, 0, 60, 44)}
    return make_window(game(squad, tank, enemy, floors=floors, zones=zones))


def models(player, name="squad"):
    return player.session.position.unit(name).models


def faults(player, name="squad"):
    return [fault.rule for fault in player.find(Selection).violations[name]]


def test_a_click_selects_the_unit_and_alt_or_a_double_click_one_model(player):
    player.click((12, 10))
    assert len(player.session.selection) == 5
    player.click((14, 10), keys=Qt.AltModifier)
    assert player.session.selection == {"squad.2"}
    player.double_click((16, 10))
    assert player.session.selection == {"squad.3"}
    player.click((30, 40))
    assert not player.session.selection


def test_a_box_selects_what_it_touches_and_shift_adds(player):
    player.drag((5, 5), (12, 13))
    assert player.session.selection == {"squad.0", "squad.1"}
    player.click((10, 20), keys=Qt.ShiftModifier)
    assert player.session.selection == {"squad.0", "squad.1", "tank.0"}


def test_a_drag_previews_and_commits_once(player):
    player.press((12, 10))
    for y in range(11, 16):
        player.hover((12, y))
    assert len(player.session.game.nodes) == 1
    assert player.session.shown.unit("squad").models[0].at == pytest.approx((10, 15), abs=PIXEL)
    player.release((12, 15))
    assert len(player.session.game.nodes) == 2
    assert models(player)[4].at == pytest.approx((18, 15), abs=PIXEL)


@pytest.mark.parametrize("key", ["Esc", "Ctrl+Z"])
def test_escape_or_undo_in_mid_drag_puts_the_unit_back(player, key):
    player.press((12, 10))
    player.hover((20, 30))
    player.key(key)
    player.hover((21, 30))
    player.release((21, 30))
    assert player.session.shown == player.session.game.start


def test_faults_are_marked_live_and_not_forbidden(player):
    player.press((18, 10), keys=Qt.AltModifier)
    player.hover((30, 10))
    assert set(faults(player)) == {"03.02", "03.03"}
    player.release((30, 10))
    assert models(player)[4].at == pytest.approx((30, 10), abs=PIXEL)


def test_nudges_merge_into_one_step(player):
    player.click((12, 10))
    player.key("D", "D", "Shift+S")
    assert models(player)[0].at == pytest.approx((12, 10.1))
    player.key("Ctrl+Z")
    assert player.session.position == player.session.game.start


def test_nudges_follow_the_screen_when_the_table_is_turned_round(player):
    player.key("F")
    player.click((10, 20))
    player.key("D")
    assert models(player, "tank")[0].at == (9, 20)


def test_undoing_a_rotation_restores_the_pose(player):
    player.click((10, 20))
    player.key("E", "E", "Shift+Q")
    assert models(player, "tank")[0].facing == 29
    player.key("Ctrl+Z")
    assert models(player, "tank")[0].facing == 0
    player.key("Ctrl+Y")
    assert models(player, "tank")[0].facing == 29


def test_a_model_climbs_its_floor_and_drops_when_dragged_off(player):
    player.click((12, 10))
    player.key("PgUp")
    assert [model.elevation for model in models(player)] == [4, 0, 0, 0, 0]
    player.drag((12, 10), (12, 16))
    assert models(player)[0].elevation == 0


@pytest.mark.parametrize(("key", "ranks"), [("1", 1), ("2", 2)])
def test_a_right_drag_draws_out_a_line_or_a_block(player, key, ranks):
    player.click((12, 10))
    player.key(key)
    player.drag((5, 30), (8, 30), button=RIGHT)
    assert len({round(model.at[1], 3) for model in models(player)}) == ranks
    assert math.dist(models(player)[0].at, models(player)[1].at) == pytest.approx(BASE, abs=0.03)
    assert not faults(player)


def test_a_spread_ring_keeps_neighbours_two_inches_apart(player):
    player.click((12, 10))
    player.key("3", "4")
    player.drag((12, 32), (14, 32), button=RIGHT)
    ring = [model.at for model in models(player)]
    assert [math.dist(ring[i - 1], ring[i]) - BASE for i in range(5)] == pytest.approx([2] * 5, abs=0.02)
    assert not faults(player)


def test_a_model_is_placed_by_tape_from_two_edges(player):
    player.click((10, 20))
    player.key("T")
    dialog = player.window.findChild(ByTape)
    dialog.edges[1].setCurrentIndex(1)
    for distance, typed in zip(dialog.distances, ("4", "6"), strict=True):
        distance.selectAll()
        QTest.keyClicks(distance, typed)
    QTest.keyClick(dialog, Qt.Key_Return)
    assert models(player, "tank")[0].at == pytest.approx((4 + 85 / 25.4, 44 - 6 - 54.5 / 25.4), abs=0.002)


def test_the_wheel_zooms_at_the_pointer_and_zero_fits(player):
    fitted, spot = player.canvas.view(), QPointF(player.pixel((50, 30)))
    wheel = QWheelEvent(
        spot, spot, QPoint(), QPoint(0, 480), Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
    )
    QApplication.sendEvent(player.canvas.viewport(), wheel)
    assert player.canvas.view().m11() > 1.5 * fitted.m11()
    assert player.canvas.table_point(spot) == pytest.approx((50, 30), abs=PIXEL)
    player.drag((50, 30), (45, 30), button=MIDDLE)
    assert player.canvas.table_point(spot) == pytest.approx((55, 30), abs=PIXEL)
    player.key("0")
    assert player.canvas.view() == fitted
