import re

import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QFontMetrics, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog

from desktop.plan import warming
from desktop.play.choices import ChoiceButton
from desktop.play.desk import Desk
from desktop.play.opponent import Opponent
from desktop.play.questions import typed_faces
from desktop.play.recent import briefly, roll_markup
from desktop.play.tracker import Tracker
from desktop.shell import theme
from desktop.shell.rulebook import Rulebook
from rules.core.stored import InputError
from rules.record.node import Roll
from tests.desktop.player import LEFT
from tests.rules.w40k.analysis.deployment.test_suggestion import TABLE, troops
from tests.support.tables import game, unit

GUN = {"name": "Lasgun", "range": 24, "A": 1, "skill": 3, "S": 3, "AP": 0, "D": 1}
KNIFE = {"name": "Knife", "A": 1, "skill": 3, "S": 3}
TOUGH = {"T": 4, "Sv": 5, "W": 1}


@pytest.fixture
def player(make_window):
    def line(name, side, x, **keys):
        spots = [(x, 18 + 1.5 * i) for i in range(5)]
        return unit(
            name.lower(), side, *spots, name=name, keywords=["Infantry"], weapons=[GUN, KNIFE], **keys
        )

    units = line("Troopers", "attacker", 20), line("Raiders", "defender", 32, profile=TOUGH)
    player = make_window(game(*units, markers=[{"id": "middle", "at": [27, 21]}]))
    player.key("Ctrl+2")
    player.desk, player.tracker = player.find(Desk), player.find(Tracker)
    return player


def start(player, phase):
    form = player.tracker.question
    form.round.setCurrentIndex(1)
    form.phase.setCurrentIndex(form.phase.findData(phase))
    player.push("Start the battle")
    go_on(player, "select")


def go_on(player, kind):
    """Takes the highlighted choice until a decision of this kind."""
    for _ in range(30):
        if player.desk.thinking:
            player.settle()
        if getattr(player.desk.asked, "kind", "").startswith(kind):
            return
        player.tracker.confirm()
    pytest.fail(f"never asked {kind}")


def type_dice(player, text):
    while not hasattr(player.desk.asked, "count"):
        player.key("Return")
    entry = player.tracker.question.entry
    QTest.keyClicks(entry, text)
    QTest.keyClick(entry, Qt.Key_Return)


def alive(player, name):
    return len(player.session.position.unit(name).living)


def test_three_clicks_shoot_and_typed_dice_show_what_each_needed(player):
    player.do("pace.typed")
    start(player, "shooting")
    player.push("Troopers", player.tracker)
    player.click((32, 18))
    player.push("Shoot", player.tracker)
    for dice in ("1 2 3 5 6", "256", "3, 6"):
        type_dice(player, dice)
    while alive(player, "raiders") == 5:
        player.key("Return")
    assert alive(player, "raiders") == 4
    told = player.tracker.recent.toPlainText()
    assert all(each in told for each in ("Wound on 5+", "Save on 5+"))


def test_a_whole_turn_by_mouse_and_keys(player):
    start(player, "command")
    player.drag((20, 21), (23, 21), (40, 21))
    player.push("Confirm")
    assert player.session.position.unit("troopers").models[0].at[0] == pytest.approx(26, abs=0.01)
    player.push("End the Movement phase")
    go_on(player, "select_shoot")
    player.push("Troopers", player.tracker)
    player.click((32, 18))
    player.push("Shoot", player.tracker)
    player.do("pace.typed")
    go_on(player, "select_charge")
    player.push("Troopers", player.tracker)
    type_dice(player, "6 6")
    player.do("pace.typed")
    go_on(player, "command")
    done = {(node.action.kind, node.action.unit) for node in player.session.game.nodes.values()}
    assert {(kind, "troopers") for kind in ("move", "shoot", "charge", "fight")} <= done
    assert player.session.position.turn.side == "defender"
    assert not any(node.action.override for node in player.session.game.nodes.values())


def test_the_wrong_number_of_dice_is_refused_and_changes_nothing(player):
    player.do("pace.typed")
    start(player, "shooting")
    player.push("Troopers", player.tracker)
    player.key("Return")
    node = player.session.node
    type_dice(player, "6 6")
    assert player.session.node == node
    assert "5" in player.window.banner.message.text()


@pytest.mark.parametrize("text", ["6 6 6 1", "6661", "3x6, 1", "3 × 6 1"])
def test_dice_as_people_type_them(text):
    assert typed_faces(text, 6) == (6, 6, 6, 1)


def test_words_are_not_dice():
    with pytest.raises(InputError, match="six"):
        typed_faces("six", 6)


def test_a_greyed_choice_says_why_and_can_be_overridden(player):
    player.drag((20, 18), (5, 18))
    start(player, "charge")
    assert 'href="11.02"' in player.reads(player.tracker)
    node = player.session.node
    player.push("Troopers", player.tracker)
    assert player.session.node == node
    player.push("Override")
    assert any(
        player.session.game.nodes[n].action.override
        for n in player.session.game.ancestors(player.session.node)
    )


def test_a_rule_number_opens_its_statement(player):
    player.session.rule_asked.emit("13.09")
    book = player.find(Rulebook)
    assert "Hidden" in book.title.text()
    QTest.keyClicks(book.search, "deep strike")
    assert "24.09" in book.title.text()


def test_mortal_wounds_by_hand(player, monkeypatch):
    start(player, "movement")
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, text: ("2", True))
    player.session.select_unit("raiders")
    player.do("hand.deal_mortal_wounds")
    assert alive(player, "raiders") == 3


def test_the_computer_takes_its_turn_in_the_background_and_says_why(player):
    opponent = player.find(Opponent)
    opponent.side.setCurrentIndex(opponent.side.findData("defender"))
    assert "not their reminders" in player.reads(opponent)
    start(player, "charge")
    for _ in range(40):
        if player.session.position.turn.round == 2:
            break
        player.key("Return")
        player.settle()
    actions = [node.action for node in player.session.game.nodes.values()]
    assert player.session.position.turn.round == 2
    assert any(action.kind == "shoot" and action.side == "defender" and action.why for action in actions)


def test_play_their_turn_answers_a_plan_with_a_named_variation(player):
    player.key("Ctrl+1")
    player.click((20, 18))
    player.key("Ctrl+Return")
    player.settle()
    nodes = player.session.game.nodes.values()
    assert "Their turn" in [node.name for node in nodes]
    assert any(node.action.why and node.action.unit == "raiders" for node in nodes)


def rows(player):
    buttons = sorted(
        player.tracker.findChildren(ChoiceButton), key=lambda b: b.mapTo(player.tracker, QPoint()).y()
    )
    return [(b.row.look, b.row.text, b.row.figure) for b in buttons if b.isVisible()]


def test_enter_takes_the_next_unit_and_ends_the_phase_only_when_none_can_act(player):
    start(player, "movement")
    assert rows(player) == [("next", "Troopers", '6"'), ("plain", "End the Movement phase", "1 left")]
    player.key("Return")
    assert rows(player)[:2] == [("next", "Normal move", '6"'), ("plain", "Advance", '7–12"')]
    player.push("Remain stationary")
    assert rows(player)[0] == ("next", "End the Movement phase", "")
    assert not player.window.action_table["play.confirm"].autoRepeat()


def test_shift_enter_ends_a_phase_in_which_a_unit_can_still_act(player):
    start(player, "movement")
    player.key("Shift+Return")
    assert player.desk.asked.kind != "select_move"


def test_a_long_charge_is_not_proposed_and_one_stray_enter_does_not_give_it_up(player):
    start(player, "charge")
    # The bases are 10.7" apart, which 3 rolls in 36 reach.
    player.qtbot.waitUntil(lambda: rows(player)[-1][-1] != "…")
    assert rows(player) == [("next", "End the Charge phase", ""), ("plain", "Troopers", "8%")]
    player.key("Return")
    assert player.desk.asked.kind == "select_charge"
    assert "1 unit can still charge" in player.window.banner.message.text()
    player.key("Return")
    assert player.desk.asked.kind != "select_charge"


def test_a_move_against_the_rules_is_a_fault(player):
    start(player, "movement")
    player.drag((20, 21), (22, 21), (24, 21))
    player.drag((24, 21), (24, 22), (16, 21), keys=Qt.AltModifier)
    assert theme.FAULT in player.reads(player.tracker)
    assert theme.DANGER not in player.reads(player.tracker)
    assert rows(player)[0][1] == "Override"


def test_one_stray_enter_gives_up_no_move(player):
    start(player, "movement")
    player.push("Troopers", player.tracker)
    player.key("Return", "Return")
    assert player.desk.asked.kind == "move"
    player.key("Return")
    assert player.session.position.unit("troopers").activity.move == "stationary"


def test_the_second_half_of_a_double_click_answers_nothing(player):
    start(player, "movement")
    player.push("Troopers", player.tracker)
    normal = next(b for b in player.tracker.findChildren(ChoiceButton) if b.text() == "Normal move")
    press = QMouseEvent(QEvent.MouseButtonDblClick, QPointF(5, 5), QPointF(5, 5), LEFT, LEFT, Qt.NoModifier)
    QApplication.sendEvent(normal, press)
    QTest.mouseRelease(normal, LEFT)
    assert player.desk.asked.kind == "move_type"


def test_a_unit_can_be_put_back_until_dice_are_rolled(player):
    start(player, "movement")
    choosing = player.session.node
    player.drag((20, 21), (22, 21), (24, 21))
    player.push("Choose another unit")
    assert (player.session.node, player.session.previewing) == (choosing, False)
    player.push("Troopers", player.tracker)
    player.push("Advance")
    assert player.desk.unit_choice() is None


def test_a_long_name_wraps_whole_and_the_end_of_the_phase_stays_in_view(make_window):
    name = "Terminator Assault Squad + Librarian in Terminator Armour & Friends"
    units = [unit(f"u{n}", "attacker", (5 + 3 * n, 30), name=f"{name} {n}") for n in range(14)]
    player = make_window(game(*units, unit("them", "defender", (5, 5))), size=(1280, 720))
    player.key("Ctrl+2")
    player.find(Desk).begin(round=1, side="attacker", phase="movement")
    player.desk, player.tracker = player.find(Desk), (tracker := player.find(Tracker))
    go_on(player, "select_move")
    player.settle()
    *listed, end = sorted(
        (b for b in tracker.findChildren(ChoiceButton) if b.isVisible()),
        key=lambda b: b.text().startswith("End"),
    )
    assert len({each.text() for each in listed}) == 14
    for each in listed:
        box = QFontMetrics(theme.font(13)).boundingRect(each.rect(), Qt.TextWordWrap, each.row.text)
        assert each.height() >= box.height() > 20
        assert each.parent().rect().contains(each.geometry())
    assert end.visibleRegion().boundingRect() == end.rect()
    assert tracker.recent.height() >= 80


def test_leaders_are_left_out_of_the_account_unless_they_tell_two_units_apart():
    names = ("Boyz + Warboss", "Boyz + Painboy", "Nobz + Big Mek")
    made = game(*(unit(f"u{n}", "attacker", (5 + 3 * n, 30), name=name) for n, name in enumerate(names)))
    board = made.ruleset.board(made.position(made.end))
    assert briefly(", ".join(names), board) == "Boyz + Warboss, Boyz + Painboy, Nobz"


def test_a_roll_off_keeps_its_dice_in_the_players_order():
    assert re.findall(r"&nbsp;(\d)&nbsp;", roll_markup(Roll("roll-off", (6, 3)))) == ["6", "3"]


def test_the_start_form_outlasts_a_change_to_the_table(player):
    player.tracker.question.first.setCurrentIndex(2)
    player.drag((20, 18), (15, 18))
    assert player.tracker.question.first.currentData() == "defender"


def face_the_computer(player):
    """Ends the player's turn, and stops at the first thing that the computer has to show."""
    player.do("opponent.defender")
    start(player, "charge")
    for _ in range(20):
        player.tracker.confirm()
        player.qtbot.waitUntil(lambda: not player.desk.thinking, timeout=60_000)
        if player.desk.showing is not None:
            return
    pytest.fail("nothing was shown")


def test_while_the_kernels_compile_the_computer_says_so(player, monkeypatch):
    monkeypatch.setattr(warming, "LOADING_MS", 0)
    monkeypatch.setattr(player.window.worker, "_dispatch", lambda: None)
    player.window.worker.run(warming.COMPILE, int, done=str)
    player.find(Opponent)._their_turn("defender")
    assert "compiles the sight engine" in player.tracker._prompt.text()
    player.window.worker.cancel(warming.COMPILE)
    assert "The computer is thinking" in player.tracker._prompt.text()


def test_the_computers_moves_are_shown_in_turn_and_enter_only_skips_them(player):
    face_the_computer(player)
    end, shown = player.session.node, player.session.game.nodes[player.desk.showing].action
    assert player.canvas.board is not player.session.board
    assert shown.text in player.tracker.recent.toPlainText()
    assert shown.why in player.tracker.recent.toPlainText()
    player.key("Return")
    assert (player.session.node, player.desk.asked.side) == (end, "attacker")
    assert player.canvas.board is player.session.board


def test_undo_into_the_computers_turn_offers_the_way_back_to_your_own_choice(player):
    face_the_computer(player)
    while not player.find(Opponent).to_decide:
        player.key("Ctrl+Z")
    player.push("Back to my last choice")
    assert player.desk.asked.side == "attacker"
    assert not player.desk.asked.routine


def test_the_account_grows_at_the_top_and_follows_undo(player):
    start(player, "movement")
    before = player.tracker.recent.toPlainText().splitlines()
    player.drag((20, 21), (22, 21), (40, 21))
    player.push("Confirm")
    lines = player.tracker.recent.toPlainText().splitlines()
    assert lines[0].endswith('Troopers moves 6.0"')
    assert lines[1:] == before
    player.key("Ctrl+Z")
    assert "moves" not in player.tracker.recent.toPlainText()


def test_the_opponent_is_remembered_for_a_reopened_game(player, make_window):
    player.do("opponent.defender")
    assert make_window(player.session.game).window.findChild(Opponent).side.currentData() == "defender"


def test_a_charge_phase_can_be_ended_while_a_charge_is_proposed(player):
    player.drag((20, 18), (26, 18))
    start(player, "charge")
    player.settle()
    assert [(look, text) for look, text, _ in rows(player)] == [
        ("next", "Troopers"),
        ("plain", "End the Charge phase"),
    ]


def test_a_rerolled_charge_succeeds_or_fails_as_one():
    made, failed = (roll_markup(Roll("charge re-roll", (3, 5), need=n, passed=n <= 8)) for n in (8, 9))
    assert "of 2" not in made + failed
    assert [each.count(f"background:{theme.TEXT}") for each in (made, failed)] == [2, 0]


def test_the_computer_deploys_its_line_up_before_the_battle_and_never_takes_my_side(make_window):
    theirs = unit("gunner", "defender", (2, 1), weapons=[GUN], points=50, provisional=True)
    player = make_window(game(theirs, troops(), **TABLE))
    player.key("Ctrl+2")
    player.do("opponent.attacker")
    player.session.side_taken.emit("attacker")
    player.push("Start the battle")
    player.settle()
    nodes, start = player.session.game.nodes, player.session.game.start
    deployed = player.session.game.position(1)
    assert "deploys against this plan" in nodes[1].action.text and player.session.game.in_battle(2)
    assert deployed.unit("gunner").models != start.unit("gunner").models
    assert deployed.unit("troops").models == start.unit("troops").models


def test_a_target_that_leaves_a_gun_idle_says_so(make_window):
    tank = unit("tank", "attacker", (10, 10), weapons=[GUN, GUN | {"name": "Flamer", "range": 8}])
    player = make_window(game(tank, unit("near", "defender", (16, 10)), unit("far", "defender", (10, 30))))
    player.key("Ctrl+2")
    player.desk, player.tracker = player.find(Desk), player.find(Tracker)
    start(player, "shooting")
    go_on(player, "shoot")
    for target, idle in (("far", True), ("near", False)):
        player.tracker.question.aim_at(target)
        assert ("Spread would fire 1 more weapon" in player.reads(player.tracker)) == idle
