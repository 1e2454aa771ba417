from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

from rules.fantasy.ruleset import sample_game
from rules.games import game_from, load_game
from rules.record.game_file import encode_game
from rules.record.node import Action
from rules.record.players import with_players_named
from rules.w40k.catalogue.armies import sample_army
from rules.w40k.catalogue.fielding import army_of, with_army
from rules.w40k.ruleset import RULESET
from tests.support.tables import game, table, unit

RELEASED = Path("tests/rules/record/format_1.warboard")


def test_a_player_goes_by_the_faction_or_the_side_and_keeps_a_name_through_a_swap():
    necrons, knights = sample_army("necrons"), sample_army("knights")
    position = with_army(with_army(table(), necrons, "attacker"), knights, "defender")
    assert RULESET.names(position) == {"attacker": "Necrons", "defender": "Imperial Knights"}
    assert army_of(position, "attacker").name == "The Waking Tomb"
    assert RULESET.names(with_army(position, necrons, "defender")) == {
        "attacker": "Attacker",
        "defender": "Defender",
    }
    named = RULESET.named(position, {"attacker": "", "defender": "Guest"})
    assert with_army(named, necrons, "defender").name_of("defender") == "Guest"


def test_a_released_game_takes_names_throughout_and_keeps_its_titles():
    old = load_game(RELEASED)
    new = game_from(encode_game(with_players_named(old, {"attacker": "Host", "defender": ""})))
    story = "\n".join(node.action.text for node in new.nodes.values())
    assert "Round 1, Host: Command phase" in story and "Necrons draws Cleanse" in story
    assert "Spear of Dawn" not in story and "Waking Tomb" not in story
    end = new.position(new.end)
    assert (end.name_of("attacker"), army_of(end, "attacker").name) == ("Host", "Spear of Dawn")
    assert end.units == old.position(old.end).units
    assert with_army(old.start, sample_army("knights"), "attacker").name_of("attacker") == "Imperial Knights"


def test_a_unit_whose_name_starts_with_a_players_is_left_alone():
    played = game(unit("u", "attacker", (5, 5), name="Red Guard"), attacker={"name": "Red"})
    node = played.play(0, Action("edit", "Red Guard moves. Red has 1 CP"), played.start)
    named = with_players_named(played, {"attacker": "Blue", "defender": ""})
    assert named.nodes[node].action.text == "Red Guard moves. Blue has 1 CP"


@pytest.mark.parametrize("make", [game, sample_game])
def test_the_game_menu_renames_in_either_ruleset_as_one_step(make_window, make):
    player = make_window(make())
    before = player.session.board.names
    player.do("game.players")
    dialog = QApplication.activeModalWidget()
    for box in dialog.names.values():
        box.setText("<b>Host")
    player.push("Rename", dialog)
    assert "different names" in dialog.error.text()
    dialog.names["defender"].setText("Guest")
    player.push("Rename", dialog)
    player.settle()
    assert player.session.board.names == {"attacker": "<b>Host", "defender": "Guest"}
    player.session.undo()
    assert player.session.board.names == before


def test_menus_call_the_players_by_name(make_window):
    player = make_window(game(unit("u", "attacker", (5, 5)), attacker={"name": "Host & Co"}))
    actions = player.window.action_table
    for menu in ("Army", "Game/By Hand"):
        actions.menu(menu).aboutToShow.emit()
    texts = [actions[name].text() for name in ("army.rules_attacker", "hand.cp.attacker", "hand.vp.defender")]
    assert texts == ["Rules of Host && Co…", "Set CP for Host && Co…", "Set VP for Defender…"]
