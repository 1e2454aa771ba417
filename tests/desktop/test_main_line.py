"""Which line is the real game, and what keeps a plan whole."""

import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QInputDialog

from desktop.play.desk import Desk
from desktop.play.opponent import Opponent
from desktop.setup.new_game import ChangeLayoutDialog
from rules import api
from rules.games import game_from, load_game
from rules.record.corrections import take_out
from rules.record.game_file import encode_game
from rules.record.variations import variations
from rules.record.writing import kept_copies
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.plans import plans
from rules.w40k.engine.decisions import Choice
from tests.support.fantasy import archers, fantasy_game, theirs
from tests.support.tables import game, unit


def duel(**keys):
    return game(unit("a", "attacker", (10, 10)), unit("d", "defender", (50, 35)), **keys)


def saved(player):
    return game_from(encode_game(player.session.as_seen()))


def x_at_end(played):
    return round(played.position(played.end).units[0].models[0].at[0])


def is_finished(played):
    return played.ruleset.status(played.position(played.end)).finished


@pytest.fixture
def recording(make_window):
    player = make_window(duel())
    player.key("Ctrl+R")
    player.push("Next turn")
    return player


@pytest.fixture
def recorded(recording):
    while not recording.session.board.status.finished:
        recording.push("Next turn")
    return recording


@pytest.fixture
def playing(make_window):
    player = make_window(duel())
    player.do("mode.play")
    player.desk = player.find(Desk)
    player.desk.begin(round=2, side="attacker", phase="movement")
    while player.desk.asked.kind != "select_move":
        player.desk.choose(player.desk.asked.default)
    return player


def move(player, x):
    player.drag((10, 10), (11, 10), (x, 10))
    player.push("Confirm")


def test_after_undo_the_engine_carries_the_main_line_on_and_the_undone_move_goes(playing):
    move(playing, 13)
    while playing.session.position.unit("a").models[0].at != (10, 10):
        playing.key("Ctrl+Z")
    move(playing, 15)
    playing.key("Return")
    loaded = saved(playing)
    assert (loaded.end, x_at_end(loaded), variations(loaded)) == (playing.session.node, 15, [])
    assert "Main line" in playing.reads()


def test_choosing_another_unit_leaves_no_variation(playing):
    playing.desk.choose(Choice("select", "a"))
    playing.push("Choose another unit")
    playing.key("Return", "Return")
    assert (playing.session.game.end, variations(playing.session.game)) == (playing.session.node, [])


def test_the_computer_carries_the_main_line_on_after_undo(playing):
    playing.desk.set_recaps(False)
    playing.do("opponent.defender")
    for x in (13, 15):
        start = playing.session.node
        move(playing, x)
        while playing.session.position.turn.round == 2:
            playing.key("Return")
            playing.settle() if playing.desk.thinking else None
        assert (playing.session.game.end, variations(playing.session.game)) == (playing.session.node, [])
        assert x_at_end(playing.session.game) == x
        while playing.session.node != start:
            playing.key("Ctrl+Z")


@pytest.mark.parametrize("key", ["name", "note"])
def test_an_undone_action_with_a_name_or_a_note_stays_as_a_variation(recording, key):
    recording.drag((10, 10), (11, 10), (13, 10))
    recording.session.game.annotate(recording.session.node, **{key: "risky"})
    recording.key("Ctrl+Z", "D", "D", "D", "D")
    loaded = saved(recording)
    assert (x_at_end(loaded), len(variations(loaded))) == (14, 1)


def save(player, path):
    assert player.window.files.save_to(path)
    return load_game(path)


def test_save_writes_the_game_as_it_is_seen_and_redo_still_works(recording, tmp_path):
    path = tmp_path / "game.warboard"
    recording.drag((10, 10), (11, 10), (13, 10))
    whole = save(recording, path).nodes
    recording.key("Left")
    assert not recording.session.dirty and save(recording, path).nodes == whole
    recording.key("Right", "Ctrl+Z")
    assert recording.session.dirty
    loaded = save(recording, path)
    assert (x_at_end(loaded), len(loaded.nodes)) == (10, len(whole) - 2)  # The move, and its phase.
    recording.key("Ctrl+Y")
    assert recording.session.dirty and save(recording, path).nodes == whole


def test_a_saved_undone_move_with_a_note_is_a_variation_and_play_goes_on_beside_it(recording, tmp_path):
    path = tmp_path / "game.warboard"
    recording.drag((10, 10), (11, 10), (13, 10))
    recording.session.game.annotate(recording.session.node, note="risky")
    recording.key("Ctrl+Z")
    loaded = save(recording, path)
    assert (x_at_end(loaded), len(variations(loaded)), api.load(path).replay()["actions"]) == (10, 1, 1)
    scripted = api.load(path)
    scripted.place("a", [(17, 10)])
    assert scripted.measure()["units"]["a"]["models"][0]["at"][0] == 17
    scripted = api.load(path)
    scripted.play()
    assert scripted.replay()["finished"]
    recording.window.files.open(path)
    recording.drag((10, 10), (11, 10), (15, 10))
    loaded = save(recording, path)
    assert (x_at_end(loaded), len(variations(loaded)), len(loaded.nodes), kept_copies()) == (15, 1, 5, [])


def test_before_a_battle_the_plan_on_show_is_saved_as_the_end_of_the_main_line(make_window, tmp_path):
    player = make_window(duel())
    for name in ("Plan A", "Plan B"):
        player.session.select_unit("a")
        player.key("D")
        with player.session.editing() as edited:
            edited.annotate(player.session.node, name=name)
    player.key("Left")
    loaded = save(player, tmp_path / "game.warboard")
    assert (loaded.nodes[loaded.end].name, len(plans(loaded))) == ("Plan A", 2)


def test_fantasy_carries_the_main_line_on_after_undo(make_window):
    player = make_window(fantasy_game(archers(10), theirs(inches=12), turn={"round": 1, "stage": "move"}))
    player.key("Ctrl+2", "]", "D", "Ctrl+Z", "A")
    assert (player.session.game.end, len(player.session.game.nodes)) == (player.session.node, 2)


@pytest.mark.parametrize("back", [["Left"], ["Home"], ["Left", "Ctrl+Z"], ["Ctrl+Z"] * 5, ["Ctrl+R"]])
def test_a_drag_in_a_finished_game_is_a_what_if(recorded, back):
    whole = set(recorded.session.game.nodes)
    recorded.key(*back)
    recorded.drag((10, 10), (11, 10), (20, 10))
    loaded = saved(recorded)
    assert whole <= set(loaded.line()) and is_finished(loaded) and x_at_end(loaded) == 10
    assert ">Variation<" in recorded.reads()


def test_undo_in_a_game_that_was_opened_finished_only_steps_back(recorded):
    recorded.session.open(saved(recorded))
    recorded.key("Ctrl+Z")
    recorded.drag((10, 10), (11, 10), (20, 10))
    assert is_finished(recorded.session.game) and not recorded.session.on_main_line


def test_a_battle_that_was_ended_by_a_slip_goes_on(recorded):
    recorded.key("Ctrl+Z")
    recorded.drag((10, 10), (11, 10), (20, 10))
    assert (x_at_end(recorded.session.game), variations(recorded.session.game)) == (20, [])


def test_rounds_of_undone_play_are_kept_beside_the_new_line(recording):
    recording.key(*["Shift+J"] * 4, *["Ctrl+Z"] * 4)
    recording.drag((10, 10), (11, 10), (20, 10))
    assert (x_at_end(recording.session.game), len(variations(recording.session.game))) == (20, 1)


def test_a_what_if_has_a_way_back_and_can_be_made_main(recorded):
    recorded.key("Left")
    fork, end = recorded.session.node, recorded.session.game.end
    recorded.drag((10, 10), (11, 10), (20, 10))
    recorded.push("Back to main")
    assert (recorded.session.node, recorded.session.line()[-1]) == (fork, end)
    recorded.key("Right", "Down")
    recorded.push("Make main")
    assert x_at_end(recorded.session.game) == 20 and ">Variation<" not in recorded.reads()


def test_their_turn_is_never_the_real_game(make_window):
    player = make_window(duel())
    player.click((10, 10))
    player.find(Opponent).their_turn()
    player.settle()
    loaded = saved(player)
    assert loaded.position(loaded.end) == loaded.start
    player.push("Back to main")
    player.key("Ctrl+1")
    player.drag((10, 10), (11, 10), (20, 10))
    assert [each.name for each in variations(player.session.game)] == ["Their turn"]
    assert x_at_end(player.session.game) == 20


def test_undoing_an_early_edit_leaves_the_main_line_as_it_is(recording):
    with recording.session.editing() as edited:
        edited.annotate(0, note="early")
    recording.drag((10, 10), (11, 10), (13, 10))
    recording.session.game.annotate(recording.session.node, note="kept")
    recording.key("Ctrl+Z", "D", "Home", "Ctrl+Z")
    assert (recording.session.game.nodes[0].note, x_at_end(recording.session.game)) == ("", 11)


@pytest.fixture
def planned(make_window, monkeypatch):
    player = make_window(game(unit("a", "attacker", (3, 3)), layout="bm-take-vs-take-01"))
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_: ("Plan A", True))
    player.key("]", "D")
    player.do("deploy.keep")
    player.plan = player.session.position
    return player


def kept(played):
    return played.position(plans(played)[0])


def test_a_kept_plan_keeps_its_layout_and_missions(planned):
    planned.do("table.layout")
    dialog = planned.window.findChild(ChangeLayoutDialog)
    planned.settle()
    dialog.layouts.choose("bm-purge-vs-recon-02")
    planned.push("Change", dialog)
    planned.settle()
    loaded = saved(planned)
    assert kept(planned.session.game) == kept(loaded) == planned.plan
    end = loaded.position(loaded.end)
    assert end == planned.session.position and is_legal(end, "a")
    assert end.terrain.source.layout == "bm-purge-vs-recon-02"


@pytest.mark.parametrize("keys", [[], ["D"], ["Home"]])
def test_a_kept_plan_keeps_its_terrain_wherever_that_is_edited(planned, keys):
    planned.key(*keys)
    bare = replace(planned.plan.terrain, features=(), floors=())
    planned.session.use_terrain(bare)
    loaded = saved(planned)
    assert (kept(loaded), loaded.position(planned.session.node).terrain) == (planned.plan, bare)
    take_out(loaded, 1)
    assert game_from(encode_game(loaded)).nodes == loaded.nodes
