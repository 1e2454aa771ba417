import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from desktop.canvas.ruler import Ruler
from desktop.review.replay.drawing import DrawTool
from desktop.review.replay.lines import Comparison
from desktop.review.replay.playback import Playback
from desktop.review.replay.timeline import Timeline
from rules.record.variations import annotated, variations
from tests.desktop.player import LEFT, RIGHT, story_of
from tests.support.games import short_game


@pytest.fixture
def player(make_window):
    player = make_window(short_game())
    player.do("mode.review")
    player.story, player.playback = story_of(player), player.find(Playback)
    return player


def click_track(player, step, y=14):
    track = player.find(Timeline).track
    QTest.mouseClick(track, LEFT, pos=QPoint(round(track.x_of(step)), y))


def test_the_track_jumps_and_its_forks_lead_to_variations(player):
    click_track(player, 4)
    assert player.session.node == 4
    click_track(player, 1.5, y=32)
    assert player.session.line() == [0, 1, 8, 9]


def test_keys_skip_by_phase_and_by_turn(player):
    stops = []
    for key in ("Home", "Shift+Right", "Shift+Right", "Ctrl+Right", "Ctrl+Left"):
        player.key(key)
        stops.append(player.session.node)
    assert stops == [0, 1, 3, 6, 1]


def test_the_timeline_follows_the_round_phase_and_score(player):
    status = player.find(Timeline).status
    player.session.go_to(4)
    assert "Round 1 · Shooting" in status.text()
    assert ">5<" not in status.text()
    player.session.go_to(5)
    assert ">5<" in status.text()


def test_a_step_glides_and_ends_on_the_position(player):
    player.session.go_to(1)
    player.key("Right")
    assert player.canvas.board.squad("blue").pieces[0].base.at == (10, 10)
    player.qtbot.waitUntil(lambda: not player.playback.animating)
    assert player.canvas.board is player.session.board
    assert player.playback.frame.trails[0].points == ((10, 10), (10, 14), (14, 14))


def test_play_runs_through_every_action_and_a_jump_stops_it(player):
    seen = []
    player.session.changed.connect(lambda: seen.append(player.session.node))
    player.key(".", ".", ".", "K")
    player.qtbot.waitUntil(lambda: not player.playback.playing, timeout=30_000)
    assert seen == list(range(8))
    player.key("K")
    click_track(player, 5)
    assert not player.playback.playing


def test_a_phase_shows_as_one_picture(player):
    player.session.go_to(3)
    player.push("Arrows")
    assert player.session.node == 5
    assert [mark.kind for mark in player.playback.frame.marks] == ["arrow", "text"]


def test_the_ruler_measures_at_any_moment(player):
    player.key("M")
    player.session.go_to(1)
    player.drag((12, 10), (40, 10))
    assert player.find(Ruler).legs[0].length == pytest.approx(28 - 32 / 25.4)


def test_a_note_is_kept_as_it_is_typed_and_is_one_undo_step(player):
    player.session.go_to(4)
    player.key("Shift+N")
    QTest.keyClicks(QApplication.focusWidget(), "<b>Well</b> shot, k.")
    assert player.session.game.nodes[4].note == "<b>Well</b> shot, k."
    player.key("Ctrl+Z")
    assert (player.session.node, player.session.game.nodes[4].note) == (4, "")
    assert player.story.note.toPlainText() == ""


def test_playing_on_makes_a_variation_to_name_promote_and_delete(player):
    session = player.session
    session.go_to(6)
    player.drag((40, 10), (40, 16), (40, 20))
    new = session.node
    assert session.game.children(6) == (7, new)
    player.do("line.name")
    QTest.keyClicks(player.story.name, "South")
    assert session.game.nodes[new].name == "South"
    player.do("line.promote")
    assert session.game.end == new
    session.go_to(7)
    player.do("line.delete")
    assert session.game.children(6) == (new,)
    player.key("Ctrl+Z")
    assert (session.game.children(6), session.node) == ((new, 7), 7)


def test_one_moment_is_ghosted_over_another(player):
    player.session.go_to(8)
    player.key("Ctrl+K")
    player.session.go_to(4)
    ghosts = player.find(Comparison).ghosts()
    assert [piece.base.at for piece in ghosts] == [(10, 4), (12, 4), (44, 10)]
    assert "Go north" in player.canvas.legend()[0][1]
    player.session.go_to(8)
    player.do("line.delete")
    assert not player.find(Comparison).ghosts()


def test_the_log_and_the_chart_link_to_their_moments(player):
    log = player.story.log
    log.scrollTo(log.index_of(8))
    QTest.mouseClick(log.viewport(), LEFT, pos=log.visualRect(log.index_of(8)).center())
    assert player.session.node == 8
    player.story.tabs.setCurrentWidget(chart := player.story.chart)
    QTest.mouseClick(chart, LEFT, pos=QPoint(chart.width() - 9, 40))
    assert player.session.node == 9
    player.window.grab()


def test_the_sample_game_opens_from_the_first_screen(make_window):
    player = make_window(short_game())
    player.settle()
    buttons = player.window.findChildren(QPushButton)
    (job,) = (each for each in buttons if each.accessibleName() == "Play or replay a game")
    assert job.isVisible()
    job.click()
    game = player.session.game
    assert (player.session.mode, player.session.node) == ("review", 0)
    assert [variation.name for variation in variations(game)] == ["If the charge had failed"]
    assert len(annotated(game)) >= 5


def test_drawings_belong_to_their_moment(player):
    tool = player.find(DrawTool)
    player.key("N")
    player.drag((10, 30), (20, 30))
    player.push("Circle")
    player.drag((30, 30), (33, 34))
    player.push("Freehand")
    player.drag((40, 30), (42, 35), (44, 30))
    player.push("Text")
    player.click((50, 30))
    QTest.keyClicks(tool.words, "Hold, k.")
    QTest.keyClick(tool.words, Qt.Key_Return)
    arrow, circle, line, text = tool.marks
    assert arrow.points[1] == pytest.approx((20, 30), abs=0.1)
    assert (circle.radius, len(line.points), text.text) == (pytest.approx(5, abs=0.1), 3, "Hold, k.")
    player.click((35, 30), RIGHT)
    assert tool.marks == (arrow, line, text)
    player.key("Ctrl+Z")
    assert len(tool.marks) == 4
    player.key("Left")
    assert not tool.marks


def test_the_log_cuts_nothing_and_opens_on_the_dice(player):
    log = player.story.log
    player.session.go_to(2)
    closed = log.visualRect(log.index_of(4)).height()
    player.session.go_to(4)
    opened = log.visualRect(log.index_of(4)).height()
    assert opened > closed
    heights = []
    for words in (100, 200):
        with player.session.editing() as game:
            game.annotate(4, note="word " * words)
        heights.append(log.visualRect(log.index_of(4)).height() - opened)
    assert heights[1] > 1.7 * heights[0]
