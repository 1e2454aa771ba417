import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QCheckBox, QFileDialog, QMessageBox

from desktop.play.desk import Desk
from rules.fantasy.ruleset import sample_game
from rules.games import load_game, save_game
from rules.record.writing import kept_copies
from tests.support.games import phase, short_game, skirmish
from tests.support.tables import game, unit


@pytest.fixture
def player(make_window):
    player = make_window(game(unit("a", "attacker", (10, 10))))
    player.click((10, 10))
    player.key("D")
    return player


@pytest.fixture
def other(tmp_path):
    save_game(game(unit("other", "defender", (5, 5))), tmp_path / "other.warboard")
    return tmp_path / "other.warboard"


def answer(monkeypatch, button):
    monkeypatch.setattr(QMessageBox, "exec", lambda box: button)


def test_saving_asks_for_a_name_once_and_keeps_the_history(player, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "plan"), ""))
    assert player.window.isWindowModified()
    player.key("Ctrl+S")
    saved = load_game(tmp_path / "plan.warboard")
    assert saved.position(saved.end).unit("a").models[0].at == (11, 10)
    assert not player.window.isWindowModified()
    assert player.window.files.recent() == [tmp_path / "plan.warboard"]


def test_a_battle_under_way_reopens_in_play_and_a_plan_or_a_record_does_not(make_window, other, tmp_path):
    player = make_window(skirmish())
    player.do("mode.play")
    player.find(Desk).begin()
    player.window.files.save_to(battle := tmp_path / "battle.warboard")
    recorded = skirmish()
    phase(recorded, 0, round=2)
    save_game(recorded, record := tmp_path / "record.warboard")
    for path, mode in ((other, "plan"), (record, "plan"), (battle, "play")):
        player.window.files.open(path)
        assert (player.session.path, player.session.mode, player.session.dirty) == (path, mode, False)
    assert player.find(Desk).asked


def test_a_broken_file_is_explained_and_the_open_game_untouched(player, tmp_path):
    (tmp_path / "bad.warboard").write_text('{"format": 1, "unitz": []}')
    before = player.session.position
    player.window.files.open(tmp_path / "bad.warboard")
    assert all(word in player.window.banner.message.text() for word in ("bad.warboard", "unitz", '"units"'))
    assert player.session.position is before


def test_a_failed_save_is_explained_and_the_work_stays_unsaved(player, tmp_path):
    assert not player.window.files.save_to(tmp_path / "nowhere" / "plan.warboard")
    assert "cannot be written" in player.window.banner.message.text()
    assert player.session.dirty


def test_no_control_of_the_last_game_shows_when_the_inspector_comes_back(player):
    player.settle()
    assert "Has fired" in [box.text() for box in player.window.findChildren(QCheckBox) if box.isVisible()]
    player.key("Ctrl+2")
    player.session.open(sample_game())
    player.key("Ctrl+1")
    assert "Has fired" not in [box.text() for box in player.window.findChildren(QCheckBox) if box.isVisible()]


def test_cancelling_the_prompt_keeps_unsaved_work(player, other, monkeypatch):
    answer(monkeypatch, QMessageBox.Cancel)
    player.window.files.open(other)
    assert player.session.position.units[0].id == "a"
    assert not player.window.close()


def test_a_dropped_game_opens_and_joins_the_recent_files(player, other, monkeypatch):
    answer(monkeypatch, QMessageBox.Discard)
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(other))])
    player.window.dropEvent(QDropEvent(QPointF(), Qt.CopyAction, dropped, Qt.LeftButton, Qt.NoModifier))
    player.settle()
    assert player.session.position.units[0].id == "other"
    assert player.window.action_table.menu("File/Open Recent").actions()[0].text() == "other.warboard"


def x_in(path):
    saved = load_game(path)
    return saved.position(saved.end).unit("a").models[0].at[0]


@pytest.fixture
def second(make_window, tmp_path):
    """Two windows have opened one file. The first has saved a nudge right, and the second has nudged left."""
    save_game(game(unit("a", "attacker", (10, 10))), path := tmp_path / "plan.warboard")
    first, second = make_window(sample_game()), make_window(sample_game())
    for player, key in ((first, "D"), (second, "A")):
        player.window.files.open(path)
        with player.qtbot.waitActive(player.window):
            player.window.activateWindow()
        player.click((10, 10))
        player.key(key)
    assert first.window.files.save()
    assert x_in(path) == 11
    return second


def press(monkeypatch, name):
    def pressed(box):
        assert "plan.warboard has changed" in box.text()
        return next(box.standardButton(each) for each in box.buttons() if name in each.text())

    monkeypatch.setattr(QMessageBox, "exec", pressed)


@pytest.mark.parametrize(
    ("name", "in_file", "on_table", "elsewhere"),
    [("Copy", 11, 9, [9]), ("Reload", 11, 11, [9]), ("Replace", 9, 9, [11]), ("Cancel", 11, 9, [])],
)
def test_a_file_that_another_window_saved_is_not_saved_over_unasked(
    second, tmp_path, monkeypatch, name, in_file, on_table, elsewhere
):
    press(monkeypatch, name)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda _, __, offered, ___: (offered, ""))
    second.key("Ctrl+S")
    assert x_in(tmp_path / "plan.warboard") == in_file
    assert second.session.position.unit("a").models[0].at[0] == on_table
    assert [x_in(path) for path in (*tmp_path.glob("plan (copy).warboard"), *kept_copies())] == elsewhere
    assert second.session.dirty == (name == "Cancel")
    if name != "Cancel":
        monkeypatch.setattr(QMessageBox, "exec", lambda _: pytest.fail("asked again"))
        assert second.window.files.save()


def test_save_as_asks_too_and_so_does_a_file_of_a_newer_format(second, tmp_path, monkeypatch):
    (path := tmp_path / "plan.warboard").write_text('{"format": 2}')
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    press(monkeypatch, "Reload")
    second.do("file.save_as")
    assert (path.read_text(), second.session.dirty) == ('{"format": 2}', True)
    assert "format 2" in second.reads()


def test_opening_the_open_file_and_answering_save_shows_what_was_saved(player, tmp_path, monkeypatch):
    player.window.files.save_to(tmp_path / "plan.warboard")
    player.key("D")
    answer(monkeypatch, QMessageBox.Save)
    player.window.files.open(tmp_path / "plan.warboard")
    assert player.session.position.unit("a").models[0].at[0] == x_in(tmp_path / "plan.warboard") == 12


def test_nudging_on_after_a_save_replaces_nothing(player, tmp_path):
    player.window.files.save_to(tmp_path / "plan.warboard")
    player.key("D", "Ctrl+S")
    assert (x_in(tmp_path / "plan.warboard"), kept_copies()) == (12, [])


def test_a_game_that_save_as_replaced_is_listed_under_recover(player, other):
    player.window.files.save_to(other)
    assert "Recover" in player.reads()
    player.do("file.recover")
    player.push("Recover")
    assert (player.session.position.units[0].id, player.session.path) == ("other", None)


def test_nothing_else_may_be_written_over_the_open_games_file(player, other, monkeypatch):
    player.window.files.save_to(other)
    said = []
    monkeypatch.setattr(QMessageBox, "exec", lambda box: said.append(box.text()))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(other), ""))
    assert player.window.files.ask_to_write("Export layout", "", "layout.warboard") is None
    assert "own file" in said[0]


@pytest.mark.parametrize(("button", "goes_ahead"), [(QMessageBox.Yes, True), (QMessageBox.Cancel, False)])
def test_an_export_of_another_kind_asks_before_it_replaces_a_game(
    player, other, monkeypatch, button, goes_ahead
):
    said = []
    monkeypatch.setattr(QMessageBox, "exec", lambda box: said.append(box.text()) or button)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(other), ""))
    assert (player.window.files.ask_to_write("Export the army", "", "army.warmy") == other) == goes_ahead
    assert "holds a game" in said[0] and "Recover" in said[0]


def test_an_export_is_offered_beside_the_game(make_window, tmp_path, monkeypatch):
    player = make_window(short_game())
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda _, __, offered, ___: (offered, ""))
    (folder := tmp_path / "league").mkdir()
    player.window.files.save_to(folder / "game.warboard")
    player.window.settings.setValue("folder", str(tmp_path))
    assert player.window.files.ask_to_write("Export", "", "out.pdf") == folder / "out.pdf"
