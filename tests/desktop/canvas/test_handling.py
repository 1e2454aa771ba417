import math

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtWidgets import QApplication

from desktop.canvas.selection import Selection
from tests.desktop.player import RIGHT
from tests.support.tables import BASE, box, game, unit

PIXEL = 0.12


@pytest.fixture
def player(make_window):
    squad = unit("squad", "attacker", *[(5 + 1.5 * i, 10) for i in range(5)], keywords=["Infantry"])
    others = unit("tank", "attacker", (10, 30), base="hull 150x90"), unit("hero", "defender", (50, 30))
    walls = [{"id": "wall", "outline": box(30, 5, 30.5, 20), "height": 5}]
    floors = [{"outline": box(20, 20, 23.9, 21.4), "height": 3}]
    return make_window(game(squad, *others, features=walls, floors=floors))


def models(player, name="squad"):
    return player.session.position.unit(name).living


@pytest.mark.parametrize(
    ("near", "touching"),
    [
        ((29.2, 12), (30 - BASE / 2, 12)),
        ((0.8, 0.8), (BASE / 2, BASE / 2)),
        ((5, 11.4), (5, 10 + BASE)),
    ],
)
def test_a_base_snaps_to_a_wall_a_corner_or_another_base_unless_ctrl_is_held(player, near, touching):
    player.drag((50, 30), near)
    assert math.dist(models(player, "hero")[0].at, touching) < PIXEL
    assert min(abs(a - b) for a, b in zip(models(player, "hero")[0].at, touching, strict=True)) < 0.005
    player.key("Ctrl+Z")
    player.drag((50, 30), near, keys=Qt.ControlModifier)
    assert math.dist(models(player, "hero")[0].at, near) < PIXEL < math.dist(near, touching)


def test_a_squad_dropped_on_a_wall_settles_in_one_step(player):
    player.drag((8, 10), (30.2, 12))
    assert player.find(Selection).violations["squad"] == []
    assert len(player.session.game.nodes) == 2
    player.key("Ctrl+Z")
    player.drag((8, 10), (30.2, 12), keys=Qt.ControlModifier)
    assert [each.text for each in player.find(Selection).violations["squad"]] == ["Partway through a wall"]


def test_the_handle_turns_a_hull_and_rests_on_round_angles(player):
    player.click((10, 30))
    player.drag(player.window.select_tool.handle.at, (10.1, 36))
    assert (models(player, "tank")[0].at, models(player, "tank")[0].facing) == ((10, 30), 90)
    player.click((50, 30))
    assert player.window.select_tool.handle is None


def test_a_floor_is_filled_and_each_level_can_be_picked(player):
    player.click((8, 10))
    player.key("Shift+U")
    assert sorted(model.elevation for model in models(player)) == [0, 0, 3, 3, 3]
    below = next(model for model in models(player) if not model.elevation)
    player.key("U")
    player.click(below.at, keys=Qt.AltModifier)
    assert player.session.selection == {below.id}
    player.key("U", "Esc")
    player.drag((18, 18), (26, 24))
    assert {piece.elevation for piece in player.session.selected_pieces} == {3}


def test_a_spread_line_is_the_widest_legal_one(player):
    player.click((8, 10))
    player.key("1", "4")
    player.drag((5, 20), (9, 20), button=RIGHT)
    assert math.dist(models(player)[0].at, models(player)[4].at) - BASE == pytest.approx(9, abs=0.03)
    assert player.find(Selection).violations["squad"] == []


def test_backspace_removes_the_selected_models_of_every_unit(player):
    player.drag((10.5, 8), (14, 32))
    player.key("Backspace")
    assert (len(models(player)), len(models(player, "tank"))) == (4, 0)


def test_two_fingers_pan_and_a_pinch_zooms(player):
    canvas, spot = player.canvas, QPointF(player.pixel((30, 20)))
    scale, still = canvas.view().m11(), (Qt.NoButton, Qt.NoModifier, Qt.ScrollUpdate, False)
    QApplication.sendEvent(canvas.viewport(), QWheelEvent(spot, spot, QPoint(30, 20), QPoint(60, 40), *still))
    assert canvas.view().m11() == pytest.approx(scale)
    assert (player.pixel((30, 20)) - spot.toPoint()).toTuple() == (30, 20)
    pad = QPointingDevice.primaryPointingDevice()
    pinch = QNativeGestureEvent(Qt.ZoomNativeGesture, pad, 2, spot, spot, spot, 0.5, QPointF())
    QApplication.sendEvent(canvas.viewport(), pinch)
    assert canvas.view().m11() == pytest.approx(1.5 * scale)


@pytest.mark.parametrize(
    ("turns", "zooms"),
    [
        ([(0, 120)], True),
        ([(0, 15), (0, 30), (0, 15)], True),
        ([(0, 8), (0, 16)], True),
        ([(0, 3), (0, 15), (0, 120)], False),
        ([(5, 30), (0, 30)], False),
    ],
)
def test_a_fine_wheel_zooms_and_a_trackpad_that_windows_calls_a_wheel_pans(player, turns, zooms):
    canvas, spot = player.canvas, QPointF(player.pixel((30, 20)))
    scale, plain = canvas.view().m11(), (Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False)
    for turn in turns:
        QApplication.sendEvent(canvas.viewport(), QWheelEvent(spot, spot, QPoint(), QPoint(*turn), *plain))
    assert canvas.view().m11() > 1.02 * scale if zooms else canvas.view().m11() == pytest.approx(scale)
    assert ((player.pixel((30, 20)) - spot.toPoint()).manhattanLength() <= 1) == zooms
