"""Slips of the hand that must change nothing unseen."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QInputDialog,
    QLineEdit,
    QSlider,
    QTabBar,
    QToolTip,
)

from desktop.canvas.by_tape import ByTape
from desktop.fantasy.unit_section import UnitSection
from desktop.plan.assumptions import Assumed
from desktop.plan.exposure.planner import ExposurePlanner
from desktop.plan.threats.maps import GapMap
from desktop.plan.threats.sections import GapSection
from desktop.plan.whereabouts import Whereabouts
from desktop.play.desk import Desk
from desktop.review.recording.bar import RecordBar
from desktop.setup.armies.model_form import ModelForm
from desktop.shell.fields import inch_box, number_box
from tests.desktop.player import LEFT, RIGHT, story_of
from tests.support.fantasy import archers, fantasy_game, theirs
from tests.support.tables import game, table, unit


def skirmish():
    rhino = unit("a", "attacker", {"at": [10, 10], "wounds_lost": 8}, base="hull 117x78", profile={"W": 10})
    waiting = unit("r", "attacker", (0, 0), place="reserves")
    return game(rhino, waiting, unit("d", "defender", (50, 35)))


def volley():
    return fantasy_game(archers(10), theirs(inches=12), turn={"round": 1, "stage": "shoot"})


@pytest.fixture
def player(make_window):
    player = make_window(skirmish())
    player.click((10, 10))
    return player


def type_in(box, text):
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, text)


def state(widget):
    return widget.currentIndex() if isinstance(widget, QComboBox | QTabBar) else widget.value()


@pytest.mark.parametrize("made", [skirmish, volley])
def test_the_wheel_changes_no_field_in_any_panel(make_window, made):
    player = make_window(made())
    player.key("]", "G")
    panels, turned = player.window.panels, 0
    for index in filter(panels.isTabVisible, range(panels.count())):
        panels.setCurrentIndex(index)
        kinds = (QAbstractSpinBox, QComboBox, QSlider, QTabBar)
        for field in (
            each for kind in kinds for each in player.window.findChildren(kind) if each.isVisible()
        ):
            before, turned = state(field), turned + 1
            for notch in (-120, 120):
                still = Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
                QApplication.sendEvent(
                    field, QWheelEvent(QPointF(), QPointF(), QPoint(), QPoint(0, notch), *still)
                )
                assert state(field) == before
            assert field.focusPolicy() != Qt.WheelFocus
    assert turned > 5 and not player.session.dirty


def test_the_wheel_over_a_field_scrolls_its_panel(player):
    player.window.resize(1366, 500)
    player.settle()
    box, window = player.find(Whereabouts).place, player.window
    window.inspector.area.ensureWidgetVisible(box)
    before = window.inspector.area.verticalScrollBar().value()
    QTest.wheelEvent(window.windowHandle(), box.mapTo(window, QPointF(9, 9)), QPoint(0, 120))
    assert window.inspector.area.verticalScrollBar().value() < before
    assert player.session.position.unit("a").place == "table"


def by_tape(player):
    player.key("T")
    dialog = player.window.findChildren(ByTape)[-1]
    dialog.distances[0].setValue(20)
    dialog.accept()
    with player.qtbot.waitActive(player.window):
        player.window.activateWindow()


def set_down(player):
    player.session.select_unit("r")
    player.key("B")
    player.click((20, 20))


WAYS = {
    "drag": lambda player: player.drag((10, 10), (12, 10), (18, 10)),
    "nudge": lambda player: player.key("D", "D"),
    "rotate": lambda player: player.key("E"),
    "formation": lambda player: player.drag((20, 10), (22, 10), (26, 10), button=RIGHT),
    "nudge with the ruler": lambda player: (player.do("tool.ruler"), player.key("D")),
    "by tape": by_tape,
    "set down": set_down,
}


@pytest.mark.parametrize("way", WAYS)
def test_a_move_that_the_engine_has_not_asked_for_waits_for_an_override(player, way):
    player.do("mode.play")
    player.find(Desk).begin(round=2, side="attacker", phase="shooting")
    session, before = player.session, player.session.position
    for mode in ("play", "plan"):
        player.do(f"mode.{mode}")
        session.select_unit("a")
        WAYS[way](player)
        assert session.position is before and session.shown != before
        player.key("Esc")
        assert session.shown is before and not player.window.banner.isVisible()
    WAYS[way](player)
    wanted = session.shown
    player.push("Override")
    assert session.position == wanted and session.game.nodes[session.game.end].action.override


def test_a_held_move_can_be_tried_beside_the_game(player):
    player.do("mode.play")
    desk = player.find(Desk)
    desk.begin(round=2, side="attacker", phase="movement")
    before = player.session.position
    player.drag((50, 35), (48, 35), (40, 35))
    player.push("Try as a what-if")
    assert player.session.game.position(player.session.game.end) == before != player.session.position
    player.push("Back to main")
    desk.choose(desk.asked.default)
    assert player.session.game.end == player.session.node


def test_fantasy_moves_wait_for_an_override_once_the_shooting_has_begun(make_window):
    player = make_window(volley())
    player.key("]", "D")
    assert player.session.held and not player.session.dirty
    player.key("Esc")
    player.window.panels.setCurrentIndex(2)
    player.find(UnitSection)._wheel(1)
    assert player.session.held and not player.session.dirty


def test_heal_rolls_dice_and_asks_again_about_what_it_cannot_read(player, monkeypatch):
    answers = iter(["2.5", "0", "D3+4"])
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, text: (next(answers), True))
    player.do("mode.play")
    player.do("hand.heal")
    healed = 8 - player.session.position.unit("a").models[0].wounds_lost
    assert healed in (5, 6, 7) and f"D3+4 rolled {healed}" in player.reads()


@pytest.mark.parametrize("typed", ["D3", "2D6", "2.5", "1,5", "-1", "150", "3+1"])
def test_a_number_dialog_refuses_what_it_cannot_take(player, qtbot, typed):
    dialog = QInputDialog(player.window, intMinimum=1, intMaximum=99, intValue=7)
    dialog.show()
    qtbot.waitUntil((box := dialog.findChild(QAbstractSpinBox)).hasFocus)
    type_in(box, typed)
    QTest.keyClick(box, Qt.Key_Return)
    assert dialog.isVisible() and box.text() == typed and "from 1 to 99" in QToolTip.text()
    QTest.keyClick(box, Qt.Key_Tab)
    assert box.value() == 7
    type_in(box, "12")
    QTest.keyClick(box, Qt.Key_Return)
    assert (dialog.result(), dialog.intValue()) == (1, 12)


def test_a_click_on_ok_does_not_pass_a_number_that_was_not_taken(player, qtbot):
    player.key("T")
    dialog = player.window.findChild(ByTape)
    qtbot.waitUntil(dialog.distances[0].hasFocus)
    type_in(dialog.distances[0], "2D6")
    player.push("OK", dialog)
    assert dialog.isVisible() and not player.session.dirty
    dialog.reject()


@pytest.mark.parametrize(
    ("make", "typed", "value"),
    [(lambda: inch_box("", 0, 1000), "1,5", 1.5), (lambda: number_box("", 2, 12, 7, "+"), "10", 10)],
)
def test_a_number_is_taken_as_people_type_it(player, make, typed, value):
    player.window.column.addWidget(box := make())
    box.show()
    type_in(box, typed)
    QTest.keyClick(box, Qt.Key_Return)
    assert box.value() == value and player.canvas.hasFocus()


@pytest.mark.parametrize(
    ("typed", "base", "kind"),
    [("125x80", "hull 125x80", "rectangle"), ("oval 125x80", "125x80", "oval"), ("100mm", "100", "round")],
)
def test_a_hull_stays_a_hull_unless_told_otherwise(qtbot, typed, base, kind):
    qtbot.addWidget(form := ModelForm(lambda: None))
    form.show_model(table(unit("a", "attacker", (9, 9), base="hull 117x78")).units[0].models[0], 1)
    for box in (form.base, form.silhouette):
        type_in(box, typed)
    assert (form.model().base, form.model().silhouette, form.kinds[0].text()) == (base, base, kind)


def test_a_hull_typed_over_in_the_threats_tab_stays_a_hull(player):
    player.key("Shift+G")
    box = player.find(GapSection).base
    for typed in ("hull 117x78", "125x80"):
        type_in(box.lineEdit(), typed)
        QTest.keyClick(box, Qt.Key_Return)
    assert player.find(GapMap).base == box.currentText() == "hull 125x80"
    assert player.canvas.hasFocus()


def test_no_toggle_that_changes_an_answer_outlives_its_game(player):
    window = player.window

    def toggles():
        ticked = {name for name in window.action_table.entries if window.action_table[name].isChecked()}
        return (
            ticked,
            player.find(ExposurePlanner).shot,
            player.find(Assumed).against("attacker"),
            player.find(Desk).pace,
            window.canvas.turned,
        )

    usual = toggles()
    player.key("4", "3", "R", "F", "Shift+K", "Ctrl+R", "Ctrl+Shift+R", "Ctrl+K")
    player.do("record.scored")
    player.find(ExposurePlanner).ask(shot=False)
    player.find(Assumed).change(fired=True, move="none")
    player.find(Desk).set_pace(muted=frozenset({"Fire Overwatch"}))
    assert all(now != before for now, before in zip(toggles(), usual, strict=True))
    player.session.open(skirmish())
    assert toggles() == usual


def test_enter_ends_a_note_and_the_next_shortcut_is_not_typed_into_it(player):
    player.key("Shift+N")
    note = story_of(player).note
    QTest.keyClicks(note, "hold")
    QTest.keyClick(note, Qt.Key_Return, Qt.ShiftModifier)
    QTest.keyClicks(note, "here")
    QTest.keyClick(note, Qt.Key_Return)
    QTest.keyClick(QApplication.focusWidget(), Qt.Key_F)
    assert player.session.game.nodes[0].note == "hold\nhere" and player.canvas.turned


def test_enter_in_a_score_box_hands_the_keyboard_back(player):
    player.key("Ctrl+R")
    box = player.find(RecordBar).cp["attacker"]
    type_in(box, "12")
    QTest.keyClick(box, Qt.Key_Return)
    assert player.session.position.turn.cp.attacker == 12 and player.canvas.hasFocus()


def test_enter_in_a_box_does_not_take_the_highlighted_choice(player):
    player.do("mode.play")
    player.window.column.addWidget(box := QLineEdit())
    box.show()
    QTest.mouseClick(box, LEFT)
    QTest.keyClick(box, Qt.Key_Return)
    assert not player.session.dirty and player.canvas.hasFocus()


def test_work_that_starts_paints_nothing_at_once(make_window):
    """An overlay may start or cancel work as it paints, and a painting within a painting crashes Qt."""
    player, painted = make_window(game()), []
    player.window.worker.run("first", abs, 1, done=bool, label="Working")
    player.settle()
    player.canvas.painted.connect(lambda: painted.append(True))
    for fraction in (None, 0.5, None):
        player.canvas.redraw()
        player.window.worker.run("next", abs, 1, done=bool, label="Working")
        player.window.worker.jobs["next"].fraction = fraction
        player.window.worker.changed.emit()
    assert not painted
    player.qtbot.waitUntil(lambda: bool(painted))
