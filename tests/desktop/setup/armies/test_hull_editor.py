import pytest
import shapely
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from geometry.shapes import MM
from rules.w40k.rulings.ranges import horizontal
from rules.w40k.rulings.sight.visibility import unit_visible
from tests.desktop.setup.armies.test_review import dialog, pick
from tests.desktop.setup.armies.test_unit_editor import edit
from tests.support.tables import box, game, unit

TANK = {"base": "hull 101.6x50.8", "height": 3, "keywords": ["Vehicle"]}


@pytest.fixture
def shaping(make_window):
    """A hull of 4" by 2" is open as an outline. It stands just behind a wall's end from a trooper."""
    wall = {"id": "wall", "outline": box(0, 25, 25, 26), "height": 5}
    units = unit("tank", "attacker", (20, 22), **TANK), unit("foe", "defender", (24.3, 30), base="25.4")
    player = make_window(game(*units, features=[wall]))
    player.push("Shape", edit(player, "tank"))
    pick(dialog().kind, "Free")
    return player


def drag(start, end):
    view = dialog().view
    start, end = (view.view().map(QPointF(*at)).toPoint() for at in (start, end))
    QTest.mousePress(view, Qt.LeftButton, pos=start)
    for at in ((start + end) / 2, end):
        QTest.mouseMove(view, at)
    QTest.mouseRelease(view, Qt.LeftButton, pos=end)


def saved(player):
    player.push("Use this shape", dialog())
    player.push("Save", dialog())
    return player.session.position.unit("tank").models[0]


def test_a_drawn_nose_is_measured_to_and_seen(shaping):
    def seen():
        position = shaping.session.position
        return unit_visible(position, position.unit("foe"), position.unit("tank"))

    assert not seen()
    drag((2, 0), (2.5, 0))
    dialog().ahead.setValue(6 / MM)
    tank = saved(shaping)
    assert set(tank.base) == {(2, 1), (-2, 1), (-2, -1), (2, -1), (6, 0)}
    nose = shapely.LineString([(22, 23), (26, 22)])
    foe = shaping.session.position.unit("foe").models[0]
    assert horizontal(tank, foe) == pytest.approx(nose.distance(shapely.Point(24.3, 30)) - 0.5)
    assert seen()


def test_a_mirrored_drag_moves_both_sides_and_undoes_in_one_step(shaping):
    before = dialog().shapes()
    drag((2, 1), (25 * MM, 13 * MM))
    assert set(dialog().shapes()[0]) == {(0.9843, 0.5118), (0.9843, -0.5118), (-2, 1), (-2, -1)}
    shaping.push("Undo", dialog())
    assert dialog().shapes() == before


def test_a_dent_is_filled_in_and_the_player_is_told(shaping):
    drag((2, 0), (1, 0))
    assert "Dents are filled in" in shaping.reads(dialog())
    assert set(saved(shaping).base) == {(2, 1), (-2, 1), (-2, -1), (2, -1)}


def test_a_bad_outline_names_its_fault_and_cannot_be_used(shaping):
    editor = dialog()
    shaping.push("Mirror", editor)
    drag((2, 1), (0, -1.2))
    assert "Base: two sides of the outline cross" in editor.error.text() and not editor.confirm.isEnabled()
    shaping.push("Remove", editor)
    assert "must go round the cross" in editor.error.text()
    shaping.push("Remove", editor)
    assert "at least three corners" in editor.error.text()


def test_a_silhouette_takes_in_the_base(shaping):
    dialog().tabs.setCurrentIndex(1)
    pick(dialog().kind, "Box")
    dialog().length.setValue(25.4)
    dialog().breadth.setValue(152.4)
    assert "widened" in shaping.reads(dialog())
    wings = {(x, y) for x in (0.5, -0.5) for y in (3, -3)}
    assert set(saved(shaping).silhouette) == wings | {(2, 1), (-2, 1), (-2, -1), (2, -1)}
