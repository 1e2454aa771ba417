"""Faction rules in the real window: how many clicks each takes, and what is on show."""

import pytest
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QComboBox, QLabel

from desktop.plan.odds.chart import OddsChart
from desktop.play.desk import Desk
from desktop.play.tracker import Tracker
from rules.record.game import Game
from rules.w40k.ruleset import RULESET
from tests.support.referee import RIFLE, Battle, ours, theirs
from tests.support.ruled import having

STRATAGEM = {"name": "Haste", "kind": "stratagem", "cp": 1, "who": {"has": "Infantry"}, "effects": {"M": 2}}


@pytest.fixture
def play(make_window):
    def start(*rules, cp=(1, 0), phase="shooting", hurt=0, far=(50, 35), **own):
        spots = [{"at": [10, 10 + 1.5 * i], "destroyed": i >= 3 - hurt} for i in range(3)]
        units = (
            ours("us", *spots, name="Troopers", weapons=[RIFLE | {"A": 10}]),
            ours("scouts", (10, 30), name="Scouts"),
            theirs("them", (20, 10), name="Ogre", profile={"W": 40}, points=100),
            theirs("far", far, name="Runt", points=10),
        )
        player = make_window(
            Game(RULESET, Battle(*units, phase=phase, cp=cp, ruled=having(*rules, **own)).position)
        )
        player.key("Ctrl+2")
        player.desk, player.tracker = player.find(Desk), player.find(Tracker)
        player.desk.begin()
        player.qtbot.wait(1)
        return player

    return start


def press(player, *texts):
    for text in texts:
        player.qtbot.wait(1)
        player.push(text, player.tracker)
    player.qtbot.wait(1)


def on_offer(player):
    buttons = sorted(player.tracker.offers.findChildren(QAbstractButton), key=lambda each: each.y())
    return [each.text().replace("\n", " ") for each in buttons if each.isVisible() and each.text() != "⋯"]


def strip(player, side="attacker"):
    return player.tracker.mechanics.strips[side].label


def test_a_stratagem_takes_one_click_beside_the_choice_of_target(play):
    player = play(STRATAGEM | {"at": "selected"})
    assert on_offer(player) == []
    press(player, "Troopers")
    assert (player.desk.asked.kind, on_offer(player)) == ("shoot", ["Haste (1 CP)"])
    press(player, "Haste")
    assert (player.desk.asked.kind, player.session.position.turn.cp.attacker, on_offer(player)) == (
        "shoot",
        0,
        [],
    )
    assert strip(player).toolTip().count("Haste: Troopers") == 1


def test_the_chosen_target_outlasts_a_stratagem(play):
    player = play(STRATAGEM | {"at": "selected"}, far=(30, 10))
    press(player, "Troopers", "Runt", "Haste", "Shoot")
    assert player.session.game.nodes[player.session.node].action.targets == ("far",)


@pytest.mark.parametrize(
    "steps",
    [(), ("A (1 CP)",), ("Troopers", "▸ 1 cannot"), ("Troopers", "▸ The rolls"), ("Troopers", "Weapons")],
)
def test_nothing_is_cut_off_where_there_is_room_also_once_it_is_unfolded(play, steps):
    player = play(*(STRATAGEM | {"name": name, "at": "during"} for name in "AB"))
    press(player, *steps)
    player.settle()
    kinds = QAbstractButton, QLabel, QComboBox, OddsChart
    shown = [each for kind in kinds for each in player.tracker.findChildren(kind) if each.isVisible()]
    assert len(shown) > 4
    assert [each for each in shown if each.visibleRegion().boundingRect() != each.rect()] == []


def test_with_several_holders_the_selected_unit_is_meant_or_one_more_click_says_which(play):
    player = play(STRATAGEM | {"at": "during"})
    press(player, "Haste")
    assert on_offer(player) == ["Haste (1 CP)…", "Troopers", "Scouts"]
    player.click((10, 30))
    press(player, "Haste")
    assert [use.unit for use in player.session.position.turn.uses] == ["scouts"]


def test_offers_that_can_wait_are_folded_so_that_the_question_stays_in_sight(play):
    rules = [STRATAGEM | {"name": name, "at": "during"} for name in "ABCD"]
    player = play(*rules, STRATAGEM | {"name": "Theirs", "at": "during", "side": "defender"}, cp=(1, 1))
    assert on_offer(player) == ["2 more", "A (1 CP)…", "B (1 CP)…", "C (1 CP)…"]
    press(player, "2 more")
    assert on_offer(player)[-2:] == ["D (1 CP)…", "Theirs (1 CP)…"]


def test_a_free_pick_stops_play_with_its_default_under_enter(play):
    oath = {
        "name": "Oath",
        "at": "start",
        "phase": "your_shooting",
        "to": "enemy",
        "effects": {"mark": "sworn"},
    }
    player = play(oath)
    assert on_offer(player) == ["Oath…", "Ogre", "Runt", "Go on"]
    player.key("Return")
    assert (player.desk.asked.kind, player.session.position.turn.uses[0].targets) == (
        "select_shoot",
        ("them",),
    )


def test_several_picks_are_ticked(play):
    player = play({"name": "Orders", "at": "during", "to": "friend", "count": 2, "effects": {"M": 1}})
    press(player, "Orders")
    next(box for box in player.tracker.findChildren(QCheckBox) if box.text() == "Scouts").click()
    press(player, "Use it")
    assert player.session.position.turn.uses[0].targets == ("us",)


@pytest.mark.parametrize(("entry", "cp"), [("Never stop for it", 1), ("Always use it", 0)])
def test_a_reaction_can_be_muted_or_always_used(play, entry, cp):
    player = play(STRATAGEM | {"side": "defender", "at": "targeted"}, cp=(0, 1))
    press(player, "Troopers", "Shoot")
    assert player.desk.asked.kind == "rules"
    next(
        each for each in player.tracker.offers.pace_menu("Haste").actions() if each.text() == entry
    ).trigger()
    assert (player.desk.asked.kind, player.session.position.turn.cp.defender) == ("select_shoot", cp)


def test_command_reroll_is_offered_for_the_attack_dice_without_a_stop(play):
    player = play()
    press(player, "Troopers", "Shoot")
    game = player.session.game
    before = game.nodes[player.session.node].action.rolls
    press(player, "Command Re-roll (1 CP)", "3 × Rifle: 30 hit rolls")
    after = game.nodes[player.session.node].action.rolls
    assert (after[0], after[1].name) == (before[0], "hit re-roll")
    assert (player.session.position.turn.cp.attacker, on_offer(player)) == (0, [])
    assert game.end == player.session.node


def test_returned_models_are_placed_unasked_and_can_be_placed_again(play):
    player = play(us={"name": "Rise", "at": "end", "phase": "shooting", "do": {"heal": 1}}, hurt=1, cp=(0, 0))
    press(player, "End the Shooting phase")
    assert (player.desk.asked.kind, len(player.session.position.unit("us").living)) == ("select_charge", 3)
    press(player, "Place the returned models")
    at = player.session.position.unit("us").model("us.2").at
    player.drag(at, (9, 11), (8.5, 10.75))
    press(player, "Confirm")
    assert player.session.position.unit("us").model("us.2").at == pytest.approx((8.5, 10.75), abs=0.1)
    assert player.desk.asked.kind == "select_charge"


def test_the_strip_shows_tokens_marks_and_reminders_as_text_and_takes_answers(play):
    income = {"name": "Income", "at": "start", "do": {"gain": 3, "of": "<b>Pain"}}
    aura = {"name": "Gift", "to": "enemies", "among": {"within": 12}, "effects": {"mark": "Afflicted"}}
    asking = {"name": "Wager", "at": "end", "when": {"ask": "it rains"}, "do": {"cp": 1}}
    player = play(
        income, us=[aura, asking, {"name": "Note", "phase": "shooting", "reminder": "Mind the gap"}]
    )
    text = strip(player).text()
    assert all(
        each in text for each in ("&lt;b&gt;Pain", "<b>3</b>", "Afflicted", "<b>Ogre</b>", "Mind the gap")
    )
    assert not strip(player, "defender").isVisible()
    menu = player.tracker.mechanics.strips["attacker"].answers()
    menu.findChild(type(menu)).actions()[0].trigger()
    assert [(each.question, each.yes) for each in player.session.position.turn.told] == [("it rains", True)]


def test_a_rule_for_the_end_of_any_phase_halts_nothing_and_play_goes_back_for_it(play):
    player = play(us={"name": "Orb", "at": "end", "limit": "battle", "do": {"heal": 1}}, hurt=1, cp=(0, 0))
    press(player, "End the Shooting phase")
    assert (player.desk.asked.kind, on_offer(player)) == (
        "select_charge",
        ["Orb: as the Shooting phase ended"],
    )
    press(player, "Orb", "Orb")
    assert (player.desk.asked.kind, len(player.session.position.unit("us").living)) == ("select_charge", 3)


def test_a_mark_that_units_have_all_game_is_no_news(play):
    innate = {"name": "Birthright", "who": {"has": "Infantry"}, "effects": {"mark": "nimble"}}
    text = strip(
        play(innate, innate | {"name": "Mood", "phase": "shooting", "effects": {"mark": "keen"}})
    ).text()
    assert ("Keen" in text, "Nimble" in text) == (True, False)


def test_the_strip_is_not_cut_off_when_it_grows(play):
    long = {"name": "A stratagem whose name is long enough to take a second line", "at": "selected"}
    player = play(STRATAGEM | long, {"name": "Income", "at": "start", "do": {"gain": 3, "of": "Pain tokens"}})
    label = strip(player)
    one_line = label.height()
    press(player, "Troopers", "A stratagem")
    player.qtbot.waitUntil(lambda: label.height() >= label.heightForWidth(label.width()) > one_line)


def test_where_play_stops_for_a_rule_it_says_what_that_does_and_costs(play):
    income = {"name": "Income", "at": "start", "do": {"gain": 3, "of": "Pain tokens"}}
    frenzy = {"name": "Frenzy", "at": "selected", "spend": 1, "token": "Pain tokens", "effects": {"hit": 1}}
    modes = [{"name": name, "effects": {"S": 1}} for name in ("Left", "Right")]
    player = play(income, us=[frenzy, {"name": "Stance", "at": "selected", "modes": modes}])
    press(player, "Troopers")
    assert player.desk.asked.kind == "rules" and "Frenzy (1 Pain token)" in on_offer(player)
    assert "+1 to hit" in player.reads(player.tracker.offers)
