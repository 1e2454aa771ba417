import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QToolButton

from desktop.canvas.selection import Selection
from desktop.plan.card.checks import Checks
from desktop.plan.card.widgets import Chips
from desktop.play.missions.forms import AskDialog
from desktop.review.recording.bar import RecordBar
from desktop.review.recording.photo import CornersDialog, read_photo, straightened
from desktop.review.recording.scores import ScoreGrid
from desktop.shell import theme
from rules.core.stored import BySide, InputError
from rules.games import game_from
from rules.record.game import Game
from rules.record.game_file import encode_game
from rules.record.story.chapters import when
from rules.record.story.log import score_sheet
from rules.w40k.abilities.in_force import wounds_of
from rules.w40k.analysis.review.ledger import ledger
from rules.w40k.ruleset import RULESET
from tests.desktop.player import LEFT, RIGHT
from tests.support import missions
from tests.support.tables import box, game, hidden, unit

GUN = {"name": "Gun", "range": 24, "A": 1, "skill": 3, "S": 4, "AP": 0, "D": 1}


@pytest.fixture
def player(make_window):
    lurkers = unit("lurkers", "attacker", (12, 12), keywords=["Infantry"], weapons=[GUN])
    brutes = unit("brutes", "defender", (40, 12), (42, 12), profile={"W": 2})
    wall = {"id": "wall", "outline": box(9, 9, 9.5, 15)}
    ruin = {"id": "ruin", "category": "dense", "outline": box(8, 8, 16, 16)}
    player = make_window(game(lurkers, brutes, areas=[ruin], features=[wall]))
    player.key("Ctrl+R")
    return player


def lurking(position):
    return hidden(position, position.unit("lurkers"), position.unit("lurkers").models[0])


def shoot(player):
    player.push("Shot")
    player.drag((12, 12), (30, 12), (40, 12))


def deeds(played):
    actions = ((when(played, node)[2], played.nodes[node].action) for node in played.line()[1:])
    return [(phase, action.kind, action.unit) for phase, action in actions if action.kind != "phase"]


def type_score(player, key, text):
    cell = player.find(ScoreGrid).cells[key]
    cell.setFocus()
    cell.selectAll()
    QTest.keyClick(cell, Qt.Key_Delete)
    QTest.keyClicks(cell, text)
    QTest.keyClick(cell, Qt.Key_Return)


def test_a_turn_is_recorded_with_nothing_asked(player):
    player.push("Next turn")
    player.drag((12, 12), (13, 13), (14, 12))
    player.push("Charged")
    player.click((14, 12))
    player.click((42, 12))
    player.push("Wounds")
    for spot in ((40, 12), (40, 12), (42, 12)):
        player.click(spot)
    type_score(player, ("attacker", "secondary", 1), "8")
    player.push("Next turn")
    loaded = game_from(encode_game(player.session.game))
    assert deeds(loaded) == [
        ("Movement", "move", "lurkers"),
        ("Charge", "charge", "lurkers"),
        ("Fight", "fight", "lurkers"),
    ]
    end = loaded.position(loaded.end)
    assert (end.turn.round, end.turn.side, end.turn.phase) == (1, "defender", "command")
    assert (end.turn.vp, end.turn.cp, end.agenda) == (BySide(8, 0), BySide(2, 2), None)
    assert [wounds_of(end.unit("brutes"), model) for model in end.unit("brutes").models] == [0, 1]


@pytest.mark.parametrize(("keys", "kind"), [(Qt.NoModifier, "shoot"), (Qt.ShiftModifier, "fight")])
def test_one_drag_destroys_a_unit_is_credited_and_is_one_step_to_undo(player, keys, kind):
    player.push("Next turn")
    player.push("Destroyed")
    player.drag((12, 12), (30, 12), (40, 12), keys=keys)
    played, node = player.session.game, player.session.node
    action, dealt = played.nodes[node].action, ledger(played, played.line()).accounts[0].dealt
    assert (action.kind, action.side, action.unit, action.targets) == (
        kind,
        "attacker",
        "lurkers",
        ("brutes",),
    )
    assert (dealt.models, dealt.wounds) == (2, 4)
    player.key("Ctrl+Z")
    assert player.session.node == 1
    player.key("Ctrl+Y")
    assert player.session.node == node


@pytest.mark.parametrize(("choice", "left"), [("Killed 1 model", [0, 2]), ("Took 1 wound off", [1, 2])])
def test_a_drag_and_a_click_say_what_an_attack_did(player, choice, left):
    player.push("Next turn")
    player.push("Damaged")
    player.drag((12, 12), (30, 12), (40, 12))
    menu = QApplication.activePopupWidget()
    entry = next(each for each in menu.actions() if each.text() == choice)
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())
    brutes = player.session.position.unit("brutes")
    assert sorted(wounds_of(brutes, model) for model in brutes.models) == left
    assert deeds(player.session.game) == [("Shooting", "shoot", "lurkers")]


def test_a_move_that_is_remembered_late_goes_in_before_the_shot_and_can_be_undone(player):
    player.push("Next turn")
    shoot(player)
    player.push("Move")
    player.drag((12, 12), (13, 13), (14, 12))
    assert [kind for _, kind, _ in deeds(player.session.game)] == ["move", "shoot"]
    assert player.session.node == player.session.game.end
    player.key("Ctrl+Z")
    assert [kind for _, kind, _ in deeds(player.session.game)] == ["shoot"]


def test_a_what_if_in_the_middle_of_a_gesture_is_undone_without_cutting_the_game_short(player):
    player.push("Next turn")
    player.drag((12, 12), (13, 13), (14, 12))
    player.push("Next turn")
    line = player.session.game.line()
    player.session.go_to(line[2])
    player.drag((12, 12), (13, 13), (13, 20))
    player.key("Ctrl+Z")
    assert player.session.as_seen().line() == line


def test_scores_typed_before_the_game_is_recorded_count_when_it_ends(player):
    type_score(player, ("attacker", "primary", 2), "10")
    type_score(player, ("defender", "secondary", 5), "4")
    player.push("Battle Ready")
    assert player.session.position.turn.vp == BySide()
    player.push("End the battle")
    loaded = game_from(encode_game(player.session.game))
    assert loaded.position(loaded.end).turn.vp == BySide(20, 4)
    assert ("Primary", "", "10", "", "", "", "", "10") in score_sheet(loaded, loaded.line())


@pytest.mark.parametrize(
    ("text", "told"), [("16", "0 to 15"), ("ten", "whole number"), ("-1", "whole number")]
)
def test_a_score_that_cannot_be_is_refused_and_the_cell_keeps_its_own(player, text, told):
    key = "attacker", "primary", 2
    type_score(player, key, "5")
    type_score(player, key, text)
    assert told in player.reads() and player.find(ScoreGrid).cells[key].text() == "5"


def test_a_unit_slides_off_a_wall_and_one_held_there_is_a_fault_only_in_plan(player):
    def faults():
        player.settle()
        return player.find(Selection).violations["lurkers"], "Cannot stand" in player.find(
            Chips
        ).accessibleName()

    player.push("Next turn")
    player.drag((12, 12), (11, 12), (9.4, 12))
    assert faults() == ([], False)
    player.drag(
        player.session.position.unit("lurkers").models[0].at, (11, 12), (9.4, 12), keys=Qt.ControlModifier
    )
    recorded, (violations, told) = player.canvas.viewport().grab().toImage(), faults()
    assert violations and not told and not _shows_fault(recorded)
    player.key("Ctrl+R")
    assert faults()[1] and _shows_fault(player.canvas.viewport().grab().toImage())


def _shows_fault(image):
    pixels = np.frombuffer(image.convertToFormat(QImage.Format_RGB32).constBits().tobytes(), np.uint32)
    return (pixels == QColor(theme.FAULT).rgb()).any()


def test_a_line_that_the_record_cannot_judge_is_asked(make_window):
    start = missions.playing(
        "purge-and-secure", missions.ours(missions.NEAR) + missions.theirs(missions.ELSEWHERE)
    )
    player = make_window(Game(RULESET, missions.settled(missions.at(start, round=1))))
    player.key("Ctrl+R")
    player.do("record.scored")
    player.session.select_unit("d0")
    player.key("Del")
    player.push("Next turn")
    dialog = player.window.findChild(AskDialog)
    assert "what destroyed d0" in player.reads(dialog) and player.session.position.turn.side == "attacker"
    dialog.findChild(QComboBox).setCurrentText("Yes")
    player.push("Confirm", dialog)
    assert (player.session.position.turn.side, player.session.position.turn.vp.attacker) == ("defender", 3)


def test_wounds_and_casualties_can_be_put_back(player):
    player.push("Wounds")
    player.click((40, 12), keys=Qt.ShiftModifier)
    player.click((42, 12))
    player.click((42, 12), RIGHT)
    player.session.select_unit("brutes")
    player.do("model.revive")
    assert player.session.position == player.session.game.start
    player.session.select_unit("brutes")
    player.key("Backspace")
    assert player.session.board.squad("brutes").away == "Destroyed"


def test_hidden_follows_from_who_shot(player):
    player.push("Next turn")
    states = [lurking(player.session.position)]
    shoot(player)
    for _ in range(3):
        states.append(lurking(player.session.position))
        player.push("Next turn")
    assert states == [True, False, False, True]


def test_a_record_asks_for_no_verdicts_and_leads_to_the_review_at_its_end(player):
    checks = player.find(Checks)
    checks.begin()
    player.click((12, 12))
    assert (checks.army_question, checks.unit_question) == (None, None)
    for _ in range(1 + 2 * 5):
        player.push("Next turn")
    player.push("Review it")
    assert (player.session.mode, player.session.recording) == ("review", False)


def test_a_shot_can_be_recorded_from_the_keyboard(player):
    player.push("Shot")
    player.key("]", "Return", "]", "Return")
    assert player.session.game.nodes[player.session.node].action.text == "lurkers shoots at brutes"


def test_ten_turns_end_the_battle(player):
    for _ in range(11):
        assert not player.session.board.status.finished
        player.key("Shift+J")
    assert player.session.board.status.finished
    assert not player.window.action_table["record.turn"].isEnabled()


def test_a_forgotten_shot_is_put_in_and_hidden_follows_in_the_later_turns(player):
    for _ in range(3):
        player.push("Next turn")
    player.session.go_to(1)
    player.push("Correct")
    shoot(player)
    played = player.session.game
    assert played.line() == [0, 1, 6, 7, 2, 3, 4, 5]
    assert [lurking(played.position(node)) for node in (1, 7, 3, 5)] == [True, False, False, True]
    player.key("Ctrl+Z")
    assert player.session.game.line() == [0, 1, 2, 3, 4, 5]


def test_a_correction_that_clashes_is_flagged_and_shown(player):
    player.push("Next turn")
    shoot(player)
    player.session.go_to(2)
    player.push("Correct")
    player.push("Wounds")
    player.click((12, 12))
    player.settle()
    player.push("Show")
    player.settle()
    assert player.session.node == 3
    assert "no longer on the table" in player.reads()
    player.push("Dismiss")
    assert not player.session.game.nodes[3].conflicts


SEEN_ASKEW = [(300, 100), (500, 100), (750, 500), (50, 500)]


def photo():
    """A red spot where the table's diagonals cross, which is its centre from any angle."""
    image = QImage(800, 600, QImage.Format_RGB32)
    image.fill(QColor("green"))
    with QPainter(image) as painter:
        painter.setBrush(QColor("red"))
        painter.drawEllipse(QPointF(400, 100 + 400 * 200 / 900), 12, 12)
    return image


def test_a_photo_is_laid_under_the_table_by_its_four_corners(player, tmp_path, monkeypatch):
    photo().save(str(path := tmp_path / "table.png"))
    monkeypatch.setattr(player.window.files, "ask_to_read", lambda *_: path)
    player.push("Photo")
    picker = player.window.findChild(CornersDialog).picker
    for corner in SEEN_ASKEW:
        QTest.mouseClick(picker, LEFT, pos=picker.view().map(QPointF(*corner)).toPoint())
    player.settle()
    shown = player.canvas.viewport().grab().toImage()
    centre, aside = (shown.pixelColor(player.pixel(at)) for at in ((30, 22), (30, 30)))
    assert centre.red() > 150 > centre.green()
    assert aside.green() > 80 > aside.red()


@pytest.mark.parametrize("order", [(0, 2, 1, 3), (3, 2, 1, 0), (0, 0, 0, 0)])
def test_corners_out_of_order_are_refused(order):
    with pytest.raises(InputError, match="corners"):
        straightened(photo(), [SEEN_ASKEW[index] for index in order], (60, 44))


def test_a_file_that_is_no_photo_is_refused_by_name(tmp_path):
    (tmp_path / "table.jpg").write_text("words")
    with pytest.raises(InputError, match=r"table\.jpg.*JPEG or PNG"):
        read_photo(tmp_path / "table.jpg")


@pytest.mark.parametrize("width", [1366, 1100, 900])
def test_no_word_in_the_bar_is_cut_short(player, width):
    player.window.resize(width, 700)
    player.settle()
    buttons = player.find(RecordBar).findChildren(QToolButton)
    assert [each.text() for each in buttons if each.width() < each.sizeHint().width()] == []


def test_the_right_click_menu_offers_nothing_twice(player):
    player.session.select_unit("brutes")
    offered = [each.text() for each in player.window.action_table.right_click_menu().actions() if each.text()]
    assert "Lose a Wound" in offered and len(offered) == len(set(offered))
