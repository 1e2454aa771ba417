from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from desktop.setup.armies.widgets import choose_row
from rules.w40k.catalogue.armies import read_army
from rules.w40k.catalogue.library import library
from tests.rules.w40k.catalogue.lists.test_dialects import FIXTURES, fixture

dialog = QApplication.activeModalWidget


def paste(player, text):
    QApplication.clipboard().setText(text)
    player.key("Ctrl+V")
    player.push("Read the list", dialog())
    player.settle()
    return dialog()


def cells(review, row):
    return [review.table.topLevelItem(row).text(column) for column in range(6)]


def pick(box, text):
    index = box.findText(text, Qt.MatchStartsWith)
    assert index >= 0, [box.itemText(i) for i in range(box.count())]
    box.setCurrentIndex(index)
    box.activated.emit(index)


def side(player, name):
    return [unit for unit in player.session.position.units if unit.side == name]


def test_a_pasted_list_is_reviewed_and_deployed_and_the_other_side_stays(player):
    before = side(player, "attacker")
    review = paste(player, fixture("listforge.txt"))
    assert cells(review, 0) == ["Canoness", "1", "32", "60", "Battle Sisters Squad 1", ""]
    assert cells(review, 4)[2] == "≈ hull 117x78"
    player.push("Use this army", review)
    player.settle()
    assert [len(unit.models) for unit in side(player, "defender") if unit.on_table] == [11, 11, 1, 5]
    assert side(player, "attacker") == before
    player.session.undo()
    assert [unit.id for unit in side(player, "defender")] == ["foes"]


def test_the_review_shows_each_models_base_and_weapons_and_flags_a_leader_that_may_not_join(player):
    review = paste(player, fixture("listforge.txt"))
    assert review.loadouts.text() == "1 × Canoness (32 mm): Blessed blade, Bolt Pistol"
    offered = [review.joins.itemText(index) for index in range(review.joins.count())]
    assert offered[:3] == ["Nobody", "Battle Sisters Squad 1", "Battle Sisters Squad 2"]
    assert all(text.endswith("(not allowed)") for text in offered[3:])
    pick(review.joins, "Sororitas Rhino")
    assert cells(review, 0)[5] == "Its datasheet does not let it join Sororitas Rhino."
    pick(review.joins, "Battle Sisters Squad 2")
    assert cells(review, 0)[5] == ""


def test_a_match_covers_every_copy_and_is_remembered_for_the_next_list(player):
    review = paste(player, fixture("app-german.txt"))
    choose_row(review.table, 1)
    assert "stand-in" in cells(review, 1)[5]
    pick(review.datasheet, "Battle Sisters Squad")
    player.settle()
    assert cells(review, 3)[:2] == ["Sororitastrupp → Battle Sisters Squad 2", "10"]
    player.push("Use this army", review)
    player.settle()
    again = read_army(fixture("app-german.txt").encode())
    assert [entry.resolved for entry in again.entries[:4]] == [False, True, True, True]
    assert side(player, "defender")[0].parts[1].stand_in


def test_a_guessed_match_is_marked_and_not_remembered(player):
    review = paste(player, fixture("app-german.txt"))
    player.push("Take the likeliest", review)
    player.settle()
    assert cells(review, 0)[0] == "Ordensprincipalis → Canoness" and "a guess" in cells(review, 0)[5]
    player.push("Use this army", review)
    player.settle()
    assert not read_army(fixture("app-german.txt").encode()).entries[0].resolved


def test_units_are_attached_removed_and_added_in_the_review(player):
    review = paste(player, fixture("app.txt"))
    pick(review.joins, "Seraphim Squad")
    choose_row(review.table, 1)
    player.push("Remove", review)
    assert [entry.joins for entry in review.army.entries] == [4, 2, None, None, None]
    player.push("Add a unit", review)
    player.settle()
    QTest.keyClicks(dialog().text, "retributor")
    QTest.keyClick(dialog().text, Qt.Key_Return)
    player.settle()
    assert cells(review, 5)[:2] == ["Retributor Squad", "5"]
    review.reject()


def test_text_that_is_no_list_stays_in_the_box_with_the_reason(player):
    box = paste(player, "Bring dice.")
    assert "is not an army list" in box.error.text()
    assert box.text.toPlainText() == "Bring dice." and box.text.isEnabled()
    box.reject()


def test_names_are_shown_as_text(player):
    review = paste(player, fixture("app.txt").replace("Seraphim", "<b>Wings</b>"))
    choose_row(review.table, 5)
    assert cells(review, 5)[0] == "<b>Wings</b> Squad"
    assert {each.textFormat() for each in review.findChildren(QLabel) if "<b>" in each.text()} == {
        Qt.PlainText
    }
    review.reject()


def test_a_dropped_roster_is_reviewed_kept_exported_and_imported(player, tmp_path, monkeypatch):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(FIXTURES / "battlescribe.ros"))])
    player.window.dropEvent(QDropEvent(QPointF(), Qt.CopyAction, mime, Qt.LeftButton, Qt.NoModifier))
    player.settle()
    dialog().keep.setChecked(True)
    player.push("Use this army", dialog())
    player.settle()
    for ask in ("ask_to_write", "ask_to_read"):
        monkeypatch.setattr(player.window.files, ask, lambda *_: tmp_path / "team.warmy")
    player.do("army.library")
    player.push("Export", dialog())
    player.push("Delete", dialog())
    assert library() == []
    player.push("Undo delete", dialog())
    player.push("Import", dialog())
    player.settle()
    assert [path.stem for path in library()] == ["Vigil of Ash 2", "Vigil of Ash"]
    player.push("Review and use", dialog())
    player.settle()
    assert dialog().army.points == 440
    dialog().reject()


def test_swapping_the_enemy_list_keeps_my_placements(player):
    before = side(player, "attacker")
    player.do("army.swap")
    assert not dialog().confirm.isEnabled()
    pick(dialog().picker.choices, "Sample: Knights")
    player.settle()
    player.push("Swap it in", dialog())
    player.settle()
    assert (len(side(player, "defender")), side(player, "attacker")) == (9, before)
    assert player.session.position.defender.faction == "Imperial Knights"


def test_one_press_confirms_a_guess_and_it_is_remembered(player):
    review = paste(player, fixture("app-german.txt"))
    player.push("Take the likeliest matches", review)
    player.settle()
    choose_row(review.table, 0)
    player.push("Confirm", review)
    player.settle()
    assert "a guess" not in cells(review, 0)[5] and not review.agree.isVisible()
    player.push("Use this army", review)
    player.settle()
    assert read_army(fixture("app-german.txt").encode()).entries[0].resolved


def test_a_leader_and_its_squad_name_each_other_as_their_rows_do(player):
    review = paste(player, fixture("listforge.txt"))
    assert cells(review, 0)[4] == cells(review, 1)[0] == "Battle Sisters Squad 1"
    choose_row(review.table, 1)
    assert review.joins.currentText() == "Joined by Canoness"


def test_ctrl_enter_reads_the_pasted_list(player, qtbot):
    QApplication.clipboard().setText(fixture("listforge.txt"))
    player.key("Ctrl+V")
    qtbot.waitUntil(dialog().isActiveWindow)
    QTest.keyClick(dialog().text, Qt.Key_Return, Qt.ControlModifier)
    player.settle()
    assert cells(dialog(), 0)[0] == "Canoness"
