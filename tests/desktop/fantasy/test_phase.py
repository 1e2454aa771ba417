import math

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from desktop.fantasy.arcs import Arcs
from desktop.fantasy.set_up import SetUp
from desktop.fantasy.tracker import ShootingPanel
from desktop.fantasy.unit_section import UnitSection
from rules.fantasy.formation import ranks
from rules.fantasy.ruleset import sample_game
from tests.support.fantasy import HERO, archers, fantasy_game, lost, ours, theirs
from tests.support.tables import game, unit

SMALL = {"table": [60, 44]}


def push(player, text):
    player.push(text)
    player.settle()


def type_dice(player, *rolls):
    box = player.find(ShootingPanel).typed
    for roll in rolls:
        box.clear()
        QTest.keyClicks(box, roll)
        QTest.keyClick(box, Qt.Key_Return)
    player.settle()


def open_tab(player, name):
    tabs = player.window.panels
    tabs.setCurrentIndex([tabs.tabText(index) for index in range(tabs.count())].index(name))
    player.settle()


def pick(player, box, data):
    box.setCurrentIndex(box.findData(data))
    box.activated.emit(box.currentIndex())
    player.settle()


def test_a_phase_with_a_guess_and_typed_dice(make_window):
    units = (
        ours("cannon", 40, troop="Cannon"),
        archers(10),
        theirs(inches=12, count=20),
        theirs("far", 24, 40, count=20),
    )
    player = make_window(fantasy_game(*units, **SMALL))
    session, tracker = player.session, player.find(ShootingPanel)
    push(player, "Begin the battle")
    push(player, "Start shooting")
    assert not session.board.measuring
    assert {each.brief for each in player.find(Arcs).outlooks.values()} == {"in sight"}

    player.click((40, 35))
    push(player, "Declare")
    assert 'guess must be over 0"' in player.reads()
    tracker.form.guess.setValue(18)
    push(player, "Declare")
    push(player, "Lock the guesses")
    assert session.board.measuring

    push(player, "Type the dice")
    type_dice(player, "7")
    assert "is not this roll" in player.reads()
    type_dice(player, "4", "4", "6 6 1")
    assert lost(session.position, "far") == 2
    assert [mark.kind for mark in player.canvas.marks()].count("region") == 3

    assert "5 shots need 4+" in player.reads() and "1.25 slain on average" in player.reads()
    push(player, "Type the dice")
    type_dice(player, "66666", "66666", "6 6", "1 2")
    assert lost(session.position) == 5 and session.position.unit("them").fleeing
    assert "Nobody is left to shoot" in player.reads()
    push(player, "End the phase")
    assert session.board.status.side == "defender"


def guessing(make_window):
    units = ours("cannon", 40, troop="Cannon"), theirs(inches=12, count=20), theirs("far", 24, 40, count=20)
    player = make_window(fantasy_game(*units, **SMALL))
    player.settle()
    for _ in range(2):
        player.key("Return")
        player.settle()
    assert player.session.position.turn.stage == "guess"
    return player, player.find(ShootingPanel).form


@pytest.mark.parametrize("target", ["them", "far"])
def test_a_declared_cannon_keeps_its_target_also_in_a_reopened_game(make_window, target):
    player, form = guessing(make_window)
    pick(player, form.target, target)
    form.guess.setValue(18)
    order = form.order
    push(player, "Declare")
    assert form.order == order
    again = make_window(player.session.game)
    again.settle()
    assert again.find(ShootingPanel).form.order == order


def test_an_order_outlasts_a_look_at_another_page_and_a_cancelled_shot(make_window):
    units = archers(10), ours("more", 45), theirs(inches=12), theirs("far", 14, 40)
    player = make_window(fantasy_game(*units, **SMALL))
    for step in ("Begin", "Start shooting"):
        push(player, step)
    form = player.find(ShootingPanel).form
    first, other = form.target.itemData(1), form.target.itemData(0)
    pick(player, form.target, first)
    pick(player, form.second, other)
    form.most.setValue(3)
    order = form.order
    open_tab(player, "Set-up")
    open_tab(player, "Shoot")
    assert form.order == order
    pick(player, form.second, "")
    push(player, "Type the dice")
    push(player, "Cancel")
    assert form.order.target == first


def test_the_top_bar_switches_the_arcs_off_and_on(make_window):
    player, _ = guessing(make_window)
    player.qtbot.waitUntil(lambda: bool(player.find(Arcs).outlooks))
    with_arcs = player.canvas.grab().toImage()
    push(player, "Plain")
    assert player.canvas.grab().toImage() != with_arcs
    push(player, "Arcs")
    assert player.canvas.grab().toImage() == with_arcs


def test_the_sample_is_played_with_rolled_dice(make_window):
    player = make_window(sample_game())
    player.key("Ctrl+2")
    tracker = player.find(ShootingPanel)
    for step in ("Begin", "Start shooting", "Lock"):
        push(player, step)
    push(player, "Type the dice")
    push(player, "Roll the rest")
    for _ in range(4):
        push(player, "Roll")
    assert not tracker.order.isVisible()
    for step in ("End the phase", "Start shooting"):
        push(player, step)
    for inches in (20, 21):
        tracker.form.guess.setValue(inches)
        push(player, "Declare")
    push(player, "Lock")
    push(player, "Roll")
    push(player, "Type the dice")
    type_dice(player, "h", "2", "3")
    player.click((45, 33))
    steered = [mark for mark in player.canvas.marks() if mark.kind == "arrow"][-1]
    assert math.dist(steered.points[1], (45, 33)) < math.dist(steered.points[0], (45, 33))
    assert player.session.position.unit("doom-diver").fired == ("diver",)
    push(player, "End the battle")
    assert player.session.board.status.finished


def test_a_regiment_is_dragged_wheeled_reformed_and_joined(make_window):
    player = make_window(fantasy_game(archers(10), ours("hero", 40, **HERO), theirs(), **SMALL))
    session, section = player.session, player.find(UnitSection)
    open_tab(player, "Units")
    player.drag((30, 9.6), (25, 14.6))
    player.drag((10, 20), (12.6, 20), button=Qt.RightButton)
    assert [len(rank) for rank in ranks(session.position.unit("us"))] == [4, 4, 2]
    player.settle()
    push(player, "Right")
    assert {model.facing for model in session.position.unit("us").models} == {285}
    section.files.setValue(11)
    push(player, "Re-form")
    assert "cannot stand 11 wide" in player.reads()
    player.click((40, 9.6))
    player.settle()
    pick(player, section.join, "us")
    assert len(session.position.unit("us").living) == 11
    session.select_unit("us")
    player.settle()
    section.victim.setCurrentIndex(0)
    for text in ("Wound", "Wound", "Heal", "Character leaves"):
        push(player, text)
    assert [len(each.living) for each in session.position.units] == [9, 1, 1]
    assert session.game.ruleset.violations(session.position, ["us"]) == []
    pick(player, section.melee, "them")
    assert "melee" in session.board.squad("them").badges


def test_units_scenery_and_house_rules_are_set_up(make_window):
    player = make_window(fantasy_game(archers(), theirs(), **SMALL), size=(1366, 900))
    open_tab(player, "Set-up")
    session, set_up = player.session, player.find(SetUp)
    set_up.stats["T"].setValue(0)
    push(player, "Add the unit")
    assert "Archers.profile.T" in player.reads()
    for troop in ("Knights", "Cannon"):
        pick(player, set_up.troop, troop)
        push(player, "Add the unit")
    assert [len(each.models) for each in session.position.units[2:]] == [5, 4]
    assert session.game.ruleset.violations(session.position, ["knights", "cannon"]) == []
    push(player, "Draw…")
    player.drag((24, 13), (36, 18))
    player.click((30, 9.6))
    player.settle()
    assert player.find(Arcs).outlooks["them"].brief == "blocked by hill A"
    push(player, "Remove…")
    player.click((30, 15))
    assert session.board.terrain.floors == ()
    QTest.keyClick(set_up.rules["machines_over_enemies"], Qt.Key_Space)
    assert session.position.house_rules.machines_over_enemies


@pytest.mark.parametrize("tab", ["Shoot", "Set-up", "Units"])
def test_one_window_goes_from_one_ruleset_to_the_other_and_back(make_window, tab):
    player = make_window(sample_game())
    player.session.select_unit("archers")
    open_tab(player, tab)
    player.session.open(game(unit("archers", "attacker", (9, 9))))
    player.click((9, 9))
    player.settle()
    tabs = player.window.panels
    assert "Shoot" not in [tabs.tabText(i) for i in range(tabs.count()) if tabs.isTabVisible(i)]
    player.session.open(sample_game())
    player.settle()
    assert "Setting up" in player.reads()


def test_a_guess_is_typed_at_once_and_is_not_lost_by_locking(make_window):
    cannons = (ours(name, x, troop="Cannon", name=name) for name, x in (("Left", 25), ("Right", 35)))
    player = make_window(fantasy_game(*cannons, theirs(count=20), **SMALL))
    push(player, "Begin the battle")
    push(player, "Start shooting")
    QTest.keyClick(player.window.focusWidget(), Qt.Key_Z, Qt.ControlModifier)
    assert player.session.position.turn.stage == "move"
    player.settle()
    push(player, "Start shooting")
    assert "lose their shots: Left, Right" in player.reads()
    QTest.keyClicks(player.window.focusWidget(), "10")
    QTest.keyClick(player.window.focusWidget(), Qt.Key_Return)
    player.settle()
    QTest.keyClicks(player.window.focusWidget(), "7.5")
    push(player, "Lock the guesses")
    turn = player.session.position.turn
    assert (turn.stage, [guess.range for guess in turn.guesses]) == ("shoot", [10, 7.5])
    push(player, "Roll")
    assert len(player.session.position.turn.guesses) == 1
    player.key("Ctrl+Z")
    assert player.session.position.turn == turn
