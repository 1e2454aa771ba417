"""The Coach tab, on a small game that was recorded by hand, with findings that are given."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from desktop.export.dialog import ExportDialog
from desktop.play.desk import Desk
from desktop.review.coach.coach import Coach
from desktop.review.coach.ghost import BetterMove
from desktop.review.coach.panel import CoachPanel
from desktop.review.replay.timeline import Timeline
from rules.core.pieces import Pose
from rules.w40k.analysis.review.findings import Debrief, MissedVp, Mistake, Swing
from rules.w40k.rulings.moves.spec import Move
from tests.desktop.player import LEFT, story_of
from tests.support.games import short_game, skirmish

GHOST = {"blue.0": Pose((10, 6)), "blue.1": Pose((12, 6))}
PATHS = {name: (pose,) for name, pose in GHOST.items()}
WALK = Mistake(2, 1, "attacker", "blue", "move", 90, "Blues <b>walked</b> out", "North was safe", GHOST, (),
               Move("normal"), PATHS)  # fmt: skip
LESSER = [Mistake(4, 3, "attacker", "blue", "cp", cost, f"Slip {cost}", "Keep it") for cost in (40, 30, 20)]
FOUND = Debrief(
    (WALK, *LESSER),
    (Swing(6, 0.2, -0.3, 0), Swing(7, 0.1, 0, -0.1)),
    (MissedVp(5, "attacker", 4, "The ruin was in reach"),),
    ("2 moves out of a transport.",),
)


@pytest.fixture
def player(make_window, monkeypatch):
    def judge(game, line, progress):
        asked.append(line)
        return FOUND if line[-1] == 7 else Debrief((), (), (), ())

    asked = []
    monkeypatch.setattr("rules.w40k.analysis.review.debrief.debrief", judge)
    player = make_window(short_game())
    player.do("mode.review")
    player.asked, player.panel = asked, player.find(CoachPanel)
    return player


def judged(player):
    player.qtbot.waitUntil(lambda: "Going through" not in player.panel.headline.text())
    player.settle()
    return player.reads(player.panel)


def test_review_leads_with_the_headline_and_three_mistakes(player):
    text = judged(player)
    assert "The game turned against Attacker in round 1, mostly by decisions." in text
    assert "Blues <b>walked</b> out." in text and "−90 pts" in text
    assert "Slip 30" in text and "Slip 20" not in text
    for fold in ("Lesser mistakes", "Missed VP", "Not judged"):
        player.push(fold)
    assert all(each in player.reads() for each in ("Slip 20", "ruin was in reach", "out of a transport"))


def test_a_mistake_leads_to_its_moment_with_a_ghost_that_stays_there(player):
    judged(player)
    QTest.mouseClick(player.panel.cards[0], LEFT)
    assert (player.session.node, player.session.unit_id) == (2, "blue")
    assert [piece.base.at for piece in player.find(BetterMove).ghost] == [(10, 6), (12, 6)]
    assert "North was safe" in player.reads()
    player.window.grab()
    player.key("Right")
    assert not player.find(BetterMove).ghost


def test_the_timeline_and_the_chart_lead_to_their_moments(player):
    judged(player)
    track, chart = player.find(Timeline).track, player.panel.chart
    QTest.mouseClick(track, LEFT, pos=QPoint(round(track.x_of(2)), 3))
    assert player.find(BetterMove).mistake == WALK
    QTest.mouseClick(chart, LEFT, pos=QPoint(60, 40))
    assert player.session.node == 6


def test_a_folded_mistake_comes_into_view_when_it_is_chosen(player):
    player.window.resize(1366, 480)
    judged(player)
    last = player.panel.cards[-1]
    player.find(Coach).choose(last.mistake)

    def whole(widget):
        return widget.visibleRegion().boundingRect() == widget.rect()

    player.qtbot.waitUntil(lambda: whole(last) and not whole(player.panel.headline))


def test_a_line_is_judged_once_and_its_answer_goes_with_it(player):
    judged(player)
    player.session.go_to(3)
    with player.session.editing() as game:
        game.annotate(3, note="A note changes no decision")
    judged(player)
    player.session.go_to(8)
    assert "walked" not in player.reads() and "turned against" not in player.reads()
    judged(player)
    player.session.go_to(7)
    assert "walked" in player.reads()
    judged(player)
    assert [line[-1] for line in player.asked] == [7, 9]


def test_another_line_is_not_judged_behind_another_tab(player):
    judged(player)
    story_of(player)
    player.session.go_to(8)
    assert not player.find(Coach).query.busy and not player.find(Coach).mistakes


def test_a_cancelled_review_waits_to_be_asked_for(player):
    player.push("Cancel", player.panel)
    player.session.go_to(3)
    assert "has not been reviewed" in judged(player) and not player.asked
    player.push("Review the game")
    assert "walked" in judged(player)


def test_a_table_with_no_battle_says_so(player):
    player.window.files.replace_game(skirmish())
    assert "There is no battle yet." in judged(player)


def test_a_retry_is_a_variation_against_the_computer_with_the_better_move_on_offer(player):
    judged(player)
    QTest.mouseClick(player.panel.cards[0], LEFT)
    player.push("Retry from here")
    session, desk = player.session, player.find(Desk)
    assert (session.mode, desk.pace.computer, desk.asked.kind) == ("play", "defender", "select_move")
    assert player.find(BetterMove).ghost and session.unit_id == "blue"
    player.push("Play the better move")
    assert [model.at for model in session.position.unit("blue").models] == [(10, 6), (12, 6)]
    assert session.game.line() == list(range(8)) and 1 in session.line() and not session.on_main_line


def test_the_debrief_is_exported_from_its_tab(player, tmp_path, monkeypatch):
    judged(player)
    monkeypatch.setattr(player.window.files, "ask_to_write", lambda _, __, name: tmp_path / name)
    player.push("Export the debrief")
    player.settle()
    assert (tmp_path / "Untitled debrief.pdf").read_bytes().startswith(b"%PDF")
    assert len(player.asked) == 1


@pytest.mark.parametrize("wanted", [True, False])
def test_a_web_replay_takes_the_tabs_debrief_only_if_it_is_ticked(player, tmp_path, monkeypatch, wanted):
    judged(player)
    monkeypatch.setattr(player.window.files, "ask_to_write", lambda _, __, name: tmp_path / name)
    player.key("Ctrl+E")
    (dialog := player.window.findChild(ExportDialog)).debrief.setChecked(wanted)
    player.push("Export…", dialog)
    player.settle()
    assert ("North was safe" in (tmp_path / "Untitled.html").read_text("utf-8")) == wanted
    assert len(player.asked) == 1


def test_the_computer_plays_only_in_the_retry_and_the_setting_is_kept(player):
    judged(player)
    player.find(Coach).retry_asked.emit(WALK)
    desk, retry = player.find(Desk), player.session.node
    assert desk.pace.computer == "defender" and not player.window.settings.value("play/opponent")
    player.session.go_to(7)
    assert desk.pace.computer is None
    player.session.go_to(retry)
    assert desk.pace.computer == "defender"
