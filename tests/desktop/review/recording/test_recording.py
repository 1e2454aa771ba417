import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtTest import QTest

from desktop.review.recording.menu import Recording
from desktop.review.recording.photo import CornersDialog, read_photo, straightened
from rules.core.stored import BySide, InputError
from rules.games import game_from
from rules.record.game_file import encode_game
from rules.w40k.abilities.in_force import wounds_of
from tests.desktop.player import LEFT, RIGHT
from tests.support.tables import box, game, hidden, unit


@pytest.fixture
def player(make_window):
    lurkers = unit("lurkers", "attacker", (12, 12), keywords=["Infantry"])
    brutes = unit("brutes", "defender", (40, 12), (42, 12), profile={"W": 2})
    wall = {"id": "wall", "outline": box(9, 9, 9.5, 15)}
    ruin = {"id": "ruin", "category": "dense", "outline": box(8, 8, 16, 16)}
    player = make_window(game(lurkers, brutes, areas=[ruin], features=[wall]))
    player.key("Ctrl+R")
    player.bar = player.find(Recording).bar
    return player


def lurking(position):
    return hidden(position, position.unit("lurkers"), position.unit("lurkers").models[0])


def shoot(player):
    player.push("Shot")
    player.drag((12, 12), (30, 12), (40, 12))


def test_a_turn_is_recorded_with_nothing_asked(player):
    player.push("Next phase")
    player.key("J")
    player.drag((12, 12), (13, 13), (14, 12))
    player.push("Charged")
    player.click((14, 12))
    player.click((42, 12))
    player.push("Wounds")
    for spot in ((40, 12), (40, 12), (42, 12)):
        player.click(spot)
    player.bar.totals["vp", "attacker"].setValue(8)
    player.push("Next turn")
    loaded = game_from(encode_game(player.session.game))
    kinds = [loaded.nodes[node].action.kind for node in loaded.line()[1:]]
    assert kinds == ["phase", "phase", "place", "charge", "damage", "edit", "phase"]
    end = loaded.position(loaded.end)
    assert (end.turn.round, end.turn.side, end.turn.phase) == (1, "defender", "command")
    assert (end.turn.vp, end.turn.cp, end.agenda) == (BySide(8, 0), BySide(2, 2), None)
    assert [wounds_of(end.unit("brutes"), model) for model in end.unit("brutes").models] == [0, 1]


def test_wounds_and_casualties_can_be_put_back(player):
    player.push("Wounds")
    player.click((40, 12), keys=Qt.ShiftModifier)
    player.click((42, 12))
    player.click((42, 12), RIGHT)
    player.session.select_unit("brutes")
    player.do("record.return")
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
    assert played.line() == [0, 1, 4, 2, 3]
    assert [lurking(played.position(node)) for node in played.line()[1:]] == [True, False, False, True]
    player.key("Ctrl+Z")
    assert player.session.game.line() == [0, 1, 2, 3]


def test_a_correction_that_clashes_is_flagged_and_shown(player):
    player.push("Next turn")
    shoot(player)
    player.session.go_to(1)
    player.push("Correct")
    player.push("Wounds")
    player.click((12, 12))
    player.settle()
    player.push("Show")
    player.settle()
    assert player.session.node == 2
    assert "no longer on the table" in player.reads()
    player.push("Dismiss")
    assert not player.session.game.nodes[2].conflicts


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
