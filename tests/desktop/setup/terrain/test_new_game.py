import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import assets
from desktop.setup.new_game import ChangeLayoutDialog, NewGameDialog
from desktop.setup.terrain import picker
from rules.games import load_game
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.catalogue.layouts import write_layout
from tests.desktop.test_cli import run
from tests.support.hosts import squad
from tests.support.tables import box, game, table


@pytest.fixture
def new(make_window):
    player = make_window(game())
    player.do("file.new")
    player.dialog = player.window.findChild(NewGameDialog)
    player.settle()
    return player


def choose(layouts, attacker, defender):
    for box_, disposition in zip(layouts.dispositions.values(), (attacker, defender), strict=True):
        box_.setCurrentIndex(box_.findData(disposition))


def test_two_dispositions_leave_three_layouts_and_set_both_missions(new):
    layouts = new.dialog.layouts
    assert layouts.cards.count() == 45
    choose(layouts, "disruption", "take-and-hold")
    assert layouts.cards.count() == 3
    assert "Attacker: Death Trap" in new.reads(new.dialog)
    assert "wh40kdc 1.4.5" in new.reads(new.dialog)
    QTest.keyClick(layouts.cards, Qt.Key_Right)
    new.push("Create", new.dialog)
    new.settle()
    position = new.session.position
    assert position.terrain.source.layout == "bm-take-vs-disrupt-02"
    assert (position.missions.attacker.primary, position.missions.defender.primary) == (
        "death-trap",
        "determined-acquisition",
    )
    assert position.on_table("attacker") and position.on_table("defender")
    assert all(is_legal(position, unit.id) for unit in position.on_table())


def test_a_layout_is_imported_shown_as_text_and_deleted(new, tmp_path, monkeypatch):
    terrain = table(areas=[{"id": "a", "outline": box(1, 1, 5, 5)}], source={"name": "<b>Club</b>"}).terrain
    write_layout(terrain, tmp_path / "club.warboard")
    monkeypatch.setattr(new.window.files, "ask_to_read", lambda *_: tmp_path / "club.warboard")
    monkeypatch.setattr(picker, "agreed", lambda *_: True)
    new.push("Import", new.dialog.layouts)
    assert (new.dialog.layouts.chosen.name, new.dialog.layouts.cards.count()) == ("<b>Club</b>", 46)
    new.push("Delete", new.dialog.layouts)
    assert new.dialog.layouts.cards.count() == 45


def test_changing_the_layout_redeploys_legally_and_undoes_in_one_step(make_window):
    player = make_window(game(squad("a", "attacker", 5), layout="bm-take-vs-take-01"))
    before = player.session.position
    player.do("table.layout")
    dialog = player.window.findChild(ChangeLayoutDialog)
    player.settle()
    dialog.layouts.choose("bm-purge-vs-recon-02")
    assert "to agree with the printed map" in player.reads(dialog)
    player.push("Change", dialog)
    player.settle()
    assert player.session.position.terrain.source.layout == "bm-purge-vs-recon-02"
    assert is_legal(player.session.position, "a")
    player.session.undo()
    assert player.session.position == before


def test_the_commands_list_layouts_and_make_a_game(capsys, tmp_path):
    listed = json.loads(run(capsys, "layouts", "--json")[1])
    assert (len(listed), listed[0]["id"]) == (45, "bm-assets-vs-assets-01")
    lists = ("--attacker", "assets/armies/knights.txt", "--defender", "assets/armies/knights.txt")
    assert run(capsys, "new", "--layout", listed[0]["id"], *lists, "-o", str(tmp_path / "g.warboard"))[0] == 0
    position = load_game(tmp_path / "g.warboard").start
    assert all(is_legal(position, unit.id) and unit.on_table for unit in position.units)

    status, _, error = run(capsys, "new", "--layout", "nowhere", *lists, "-o", str(tmp_path / "bad.warboard"))
    assert (status, '"nowhere" is not a known layout' in error) == (2, True)
    assert not (tmp_path / "bad.warboard").exists()


def test_the_other_ruleset_starts_from_its_sample_scenario(new, capsys, tmp_path):
    new.dialog.ruleset.setCurrentIndex(new.dialog.ruleset.findData("fantasy-5"))
    new.push("Create", new.dialog)
    assert new.session.game.ruleset.id == "fantasy-5"
    assert run(capsys, "new", "--ruleset", "fantasy-5", "-o", str(tmp_path / "f.warboard"))[0] == 0
    assert load_game(tmp_path / "f.warboard").start == new.session.game.start


def paste(player, text):
    QApplication.clipboard().setText(text)
    player.dialog.activateWindow()
    player.qtbot.waitUntil(player.dialog.isActiveWindow)
    QTest.keyClick(player.dialog.focusWidget(), Qt.Key_V, Qt.ControlModifier)
    player.settle()


def test_two_pastes_and_create_reach_the_table_with_my_side_and_name(new):
    new.dialog.my_name.setText("Host")
    for name in ("necrons", "space-marines"):
        paste(new, assets.read(f"armies/{name}.txt").decode())
    new.dialog.my_side.setCurrentIndex(1)
    assert new.dialog.layouts.pair == ("priority-assets", "take-and-hold")
    sides = []
    new.session.side_taken.connect(sides.append)
    new.push("Create", new.dialog)
    new.settle()
    assert new.session.board.names == {"attacker": "Ultramarines", "defender": "Host"}
    assert (new.session.position.defender.army, sides) == ("The Waking Tomb", ["defender"])
    new.do("file.new")
    assert QApplication.activeModalWidget().my_name.text() == "Host"


def test_a_paste_that_is_no_list_opens_with_its_cause(new):
    paste(new, "see you at seven")
    box_ = QApplication.activeModalWidget()
    assert box_.text.toPlainText() == "see you at seven" and box_.error.text().startswith("This text")
    assert not new.dialog.mine.is_own
