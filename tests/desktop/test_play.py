import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from desktop.dialogs.rulebook import Rulebook
from desktop.play.desk import desk_of
from desktop.play.opponent import Opponent
from desktop.play.questions import typed_faces
from desktop.play.tracker import Tracker
from rules.board.stored import InputError
from tests.tables import game, unit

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
    player.desk, player.tracker = desk_of(player.window), player.window.parts[Tracker]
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
    book = player.window.parts[Rulebook]
    assert "Hidden" in book.title.text()
    QTest.keyClicks(book.search, "deep strike")
    assert "24.09" in book.title.text()


def test_mortal_wounds_by_hand(player, monkeypatch):
    start(player, "movement")
    monkeypatch.setattr(QInputDialog, "getInt", lambda *_: (2, True))
    player.session.select_unit("raiders")
    player.do("hand.deal_mortal_wounds")
    assert alive(player, "raiders") == 3


def test_the_computer_takes_its_turn_in_the_background_and_says_why(player):
    opponent = player.window.parts[Opponent]
    opponent.side.setCurrentIndex(opponent.side.findData("defender"))
    assert "no other faction rules" in player.reads(opponent)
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
    assert any(node.action.kind == "shoot" and node.action.unit == "raiders" for node in nodes)
