import pytest
from msgspec.structs import replace

from desktop.setup.armies.edits import ArmyEdits
from desktop.setup.update import QUIET_MS, Differences
from rules.record.game import Game
from rules.record.game_file import encode_game
from rules.w40k.catalogue.fielding import army_of
from rules.w40k.ruleset import RULESET
from tests.support.tables import game, released, unit

CTAN = "d-ctan-shard-of-the-nightbringer"


def _wait(player):
    player.qtbot.wait(QUIET_MS)
    player.settle()


def test_an_old_game_says_what_differs_and_updates_in_one_step(make_window):
    player = make_window(released("plan"))
    before = encode_game(player.session.game)
    _wait(player)
    assert "corrected the layout and 4 units" in player.reads(player.window.banner)
    assert "now knows your armies’ rules" in player.reads(player.window.banner)
    assert not player.session.dirty
    player.push("What differs")
    player.settle()
    dialog = player.window.findChild(Differences)
    assert "base 40 → 90 mm" in player.reads(dialog)
    player.push("Update", dialog)
    player.settle()
    assert player.session.position.unit(CTAN).models[0].base == "90"
    assert "Reanimation Protocols" in [rule.name for rule in player.session.position.defender.rules]
    assert "Plasmancer in Tight" in player.reads(player.window.banner)
    player.window.banner.hide()
    player.do("undo")
    _wait(player)
    assert encode_game(player.session.game) == before
    assert not player.window.banner.isVisible()


@pytest.mark.parametrize("known", [True, False])
def test_the_banner_says_so_when_an_old_game_shows_no_detachment(make_window, known):
    start = released("plan").start
    if known:
        marines = replace(start.attacker, detachments=("Gladius Task Force",))
        start = replace(
            start, attacker=marines, defender=replace(start.defender, detachments=("Awakened Dynasty",))
        )
    player = make_window(Game(RULESET, start))
    _wait(player)
    player.push("Update", player.window.banner)
    player.settle()
    assert ("detachment is not in the file" in player.reads(player.window.banner)) != known


def test_an_edit_made_while_the_update_is_worked_out_is_kept(make_window):
    player = make_window(released("plan"))
    _wait(player)
    player.push("Update", player.window.banner)
    with player.session.editing() as edited:
        edited.annotate(edited.end, note="Mind the C’tan")
    player.settle()
    assert player.session.position.unit(CTAN).models[0].base == "90"
    assert player.session.game.nodes[player.session.node].note == "Mind the C’tan"


def test_a_hand_written_table_is_left_alone_until_a_saved_army_joins_it(make_window):
    player = make_window(game(unit("a", "attacker", (50, 5)), layout="bm-take-vs-take-01"))
    _wait(player)
    assert not player.window.banner.isVisible()
    player.find(ArmyEdits).field(army_of(released("plan").start, "defender"), "defender")
    player.settle()
    player.window.banner.hide()
    _wait(player)
    assert "corrected 1 unit since" in player.reads(player.window.banner)
