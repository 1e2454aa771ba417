import json

import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from desktop.event.desk import EventDesk
from desktop.event.forms import ExportForm, MyListForm, OpponentForm
from desktop.event.grid import Grid
from desktop.event.jobs import SUGGESTING
from desktop.plan.exposure.planner import ExposurePlanner
from desktop.plan.exposure.section import open_on_safe_ground
from desktop.setup.update import QUIET_MS
from desktop.shell.autosave import Autosave
from rules.core.stored import home
from rules.documents import load_document, save_document
from rules.record.node import Action
from rules.w40k.event import cores
from rules.w40k.event.edits import event_from, with_me, with_opponent, without_opponent
from rules.w40k.event.event_file import as_written
from rules.w40k.event.updates import outdated_in
from tests.support.events import (
    EVEN,
    FAR_END,
    NEAR_END,
    army,
    gunner,
    in_a_row,
    planned,
    small_event,
    squad,
    with_list,
)
from tests.support.tables import game, released

LIST = "Necrons\n\nLokhust Destroyers (40 points)\n"


@pytest.fixture
def player(make_window, tmp_path, monkeypatch):
    monkeypatch.setattr(cores, "core_count", lambda: 1)
    save_document(
        planned(small_event(), EVEN, lambda p: in_a_row(p, "a-troops", 22)), tmp_path / "e.warboard"
    )
    player = make_window(game(), folded=True)
    player.window.files.open(tmp_path / "e.warboard")
    player.settle()
    return player


def contents(player):
    return player.find(EventDesk).contents


def words(player, key):
    return player.reads(player.find(Grid).cells[key])


def show(player, key):
    QTest.mouseClick(player.find(Grid).cells[key], Qt.LeftButton)
    player.settle()


def leader(position, side="attacker"):
    return position.army(side)[0].models[0].at


def move(player, to, side="attacker"):
    player.drag(leader(player.session.position, side), (15, 20), to)
    return leader(player.session.position, side)


def choose(player, key, text):
    next(a for a in player.find(Grid).menu_of(key).actions() if a.text().startswith(text)).trigger()
    player.settle()


def answer(monkeypatch, *buttons):
    given = iter(buttons)
    monkeypatch.setattr(QMessageBox, "exec", lambda _: next(given))


def test_the_grid_scores_a_plan_and_never_shows_the_score_of_another(player):
    assert not player.canvas.isVisible()
    assert not player.window.action_table["deploy.suggest"].isEnabled()
    assert "2 of 3 still to do" in player.reads()
    assert ("Mine" in words(player, EVEN), "To do" in words(player, FAR_END)) == (True, True)
    assert (contents(player).cells[EVEN].score.loss > 0, player.session.dirty) == (True, False)
    show(player, EVEN)
    assert "Anna · Even · either zone" in player.reads()
    move(player, (6, 33))
    player.key("Ctrl+G")
    assert ("Scoring" in words(player, EVEN), "Lose" in words(player, EVEN)) == (True, False)
    player.settle()
    assert "Lose" in words(player, EVEN)


def test_a_cell_opens_on_safe_ground(player):
    exposure = player.find(ExposurePlanner)
    open_on_safe_ground(player.session, player.window.action_table, exposure)
    show(player, EVEN)
    assert "safe" in exposure.maps


def test_what_is_done_on_the_table_is_saved_with_the_event(player, tmp_path):
    show(player, FAR_END)
    assert (contents(player).cells[FAR_END].game, player.session.dirty) == (None, False)
    spot = move(player, (20, 4), "defender")
    assert player.window.isWindowModified()
    player.push("Next to do")
    player.settle()
    assert "Odd · attacker’s zone" in player.reads()
    player.do("file.save")
    saved = load_document(tmp_path / "e.warboard")
    assert (saved.empty, leader(saved.cells[FAR_END].plan, "defender")) == ([NEAR_END], spot)
    assert not player.window.isWindowModified()


def test_undoing_the_only_move_leaves_a_cell_empty(player):
    show(player, NEAR_END)
    move(player, (6, 35))
    player.key("Ctrl+Z")
    assert contents(player).empty == [NEAR_END, FAR_END]


def test_suggestions_fill_only_cells_that_are_still_empty(player):
    mine = contents(player).cells[EVEN].game
    show(player, NEAR_END)
    player.push("‹ Event grid")
    player.push("Suggest for all")
    player.find(EventDesk).show_cell(NEAR_END)
    player.session.commit(*by_hand(player))
    player.settle()
    cells = contents(player).cells
    assert [cells[key].whose for key in (EVEN, NEAR_END, FAR_END)] == ["Mine", "Mine", "Suggested"]
    assert (cells[EVEN].game, leader(cells[NEAR_END].plan)) == (mine, (24, 39))
    assert cells[FAR_END].score and not cells[FAR_END].plan.army("defender")[0].provisional


def by_hand(player):
    return Action("place", "By hand"), in_a_row(player.session.position, "a-troops", 24, 39)


def test_suggesting_can_be_stopped(player):
    player.push("Suggest for all")
    assert "Suggesting…" in words(player, FAR_END)
    player.push("Stop")
    player.settle()
    assert (contents(player).empty, "No plan yet" in words(player, FAR_END)) == ([NEAR_END, FAR_END], True)


def test_a_cleared_plan_and_a_removed_opponent_can_be_taken_back(player, monkeypatch):
    before = contents(player)
    answer(monkeypatch, QMessageBox.Cancel, QMessageBox.Yes, QMessageBox.Yes)
    player.push("Remove")
    assert contents(player) == before
    for remove in (lambda: choose(player, EVEN, "Clear"), lambda: player.push("Remove")):
        remove()
        assert not contents(player).planned
        player.push("Take it back")
        assert contents(player) == before


def test_a_cell_is_played_in_the_other_zone_as_a_game_of_its_own(player, monkeypatch, tmp_path):
    saved = (tmp_path / "e.warboard").read_bytes()
    show(player, EVEN)
    answer(monkeypatch, QMessageBox.No)
    player.do("mode.play")
    player.settle()
    assert (contents(player), player.session.path, player.session.mode) == (None, None, "play")
    assert leader(player.session.position, "defender") == (8, 5)
    player.push("Back to the event")
    player.settle()
    assert (contents(player).planned, (tmp_path / "e.warboard").read_bytes()) == ([EVEN], saved)


def test_unsaved_plans_stay_when_playing_is_cancelled(player, monkeypatch):
    show(player, NEAR_END)
    move(player, (6, 35))
    answer(monkeypatch, QMessageBox.Cancel)
    player.do("mode.play")
    player.settle()
    assert (contents(player).planned, player.session.mode, player.session.dirty) == (
        [EVEN, NEAR_END],
        "plan",
        True,
    )


def test_an_event_is_recovered_after_a_crash(player, make_window, tmp_path):
    show(player, NEAR_END)
    spot = move(player, (6, 35))
    player.find(Autosave).flush()
    for path in [each for each in (home() / "autosave").iterdir() if each.suffix != ".lock"]:
        path.with_stem("crashed").write_bytes(path.read_bytes())
    second = make_window(game(), folded=True)
    second.find(Autosave).offer()
    second.push("Recover")
    second.settle()
    assert leader(contents(second).cells[NEAR_END].plan) == spot
    assert (second.session.path, second.session.dirty) == (tmp_path / "e.warboard", True)


def test_changing_my_list_says_what_was_not_kept(player):
    player.push("Change my list")
    player.settle()
    (form := player.find(MyListForm)).picker.give(army(squad("troops"), squad("pikes")))
    form.confirm.click()
    player.settle()
    assert "pikes is new, and is only lined up. (1 plan)" in player.reads()
    assert "1 unit to place" in words(player, EVEN)
    assert leader(contents(player).cells[EVEN].plan) == (22, 35)


@pytest.mark.parametrize("way", ["grid", "menu", "cell"])
def test_only_the_new_units_of_my_plan_are_placed_on_request(player, way):
    desk = player.find(EventDesk)
    desk.set(with_me(desk.contents, with_list(desk.contents, *map(squad, ("troops", "pikes", "bows")))))
    before = contents(player).cells[EVEN].plan
    assert "2 units to place" in words(player, EVEN)
    if way == "grid":
        player.push("Place the lined-up units")
    elif way == "menu":
        choose(player, EVEN, "Place Its Lined-up")
    else:
        show(player, EVEN)
        player.session.side_taken.emit("defender")
        player.push("Place 2 lined-up units")
    player.settle()
    event, cell = contents(player), contents(player).cells[EVEN]
    assert (event.planned, event.unfinished, cell.whose, cell.notes) == ([EVEN], [], "Mine", ())
    assert cell.plan.unit("a-troops") == before.unit("a-troops")
    assert cell.plan.army("defender") == before.army("defender")
    assert [unit.on_table and not unit.provisional for unit in cell.plan.army("attacker")] == [True] * 3
    assert "lined-up" not in player.reads()
    show(player, EVEN) if way != "cell" else None
    player.session.undo()
    assert contents(player).cells[EVEN].plan == before


def test_a_plan_that_i_change_while_its_new_units_are_placed_stays_mine(player, monkeypatch):
    desk, worker, held = player.find(EventDesk), player.window.worker, []
    desk.set(with_me(desk.contents, with_list(desk.contents, squad("troops"), squad("pikes"))))
    hear = worker._hear
    monkeypatch.setattr(worker, "_hear", lambda *heard: held.append(heard))
    player.push("Place the lined-up units")
    player.qtbot.waitUntil(lambda: any((job.key, kind) == (SUGGESTING, "done") for job, kind, _ in held))
    desk.set(mine := planned(desk.contents, EVEN, lambda p: in_a_row(p, "a-troops", 10)))
    monkeypatch.setattr(worker, "_hear", hear)
    for heard in held:
        hear(*heard)
    assert contents(player).cells[EVEN].game is mine.cells[EVEN].game


def test_an_event_is_made_from_the_first_screen_with_pasted_lists(make_window):
    player = make_window(game(), folded=True)
    QApplication.clipboard().setText(LIST)
    player.do("event.new")
    for kind in (MyListForm, OpponentForm):
        form = player.find(kind)
        form.picker.give(gunner().army) if kind is MyListForm else None
        player.settle()
        for review in [each for each in [QApplication.activeModalWidget()] if each is not form]:
            review.confirm.click()
            player.settle()
        form.disposition.setCurrentIndex(form.disposition.findData("disruption"))
        form.disposition.activated.emit(0)
        form.confirm.click()
        player.settle()
        if kind is MyListForm:
            with player.qtbot.waitActive(player.window):
                player.window.activateWindow()
            QTest.keyClick(player.find(Grid), Qt.Key_V, Qt.ControlModifier)
    event = contents(player)
    assert event.layouts_of(1) == [f"bm-disrupt-vs-disrupt-0{number}" for number in (1, 2, 3)]
    assert (event.opponents[1].title, player.session.dirty) == ("Necrons", True)


def test_the_chosen_plans_are_written_for_a_phone(player, tmp_path, monkeypatch):
    choose(player, NEAR_END, "Suggest")
    choose(player, FAR_END, "Copy the Plan")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out"), ""))
    player.push("PDF or phone")
    form = player.find(ExportForm)
    form.kind.setCurrentIndex(1)
    form.plans.tick([EVEN, FAR_END])
    form.confirm.click()
    player.settle()
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert [name in page for name in ("either zone", "attacker’s zone", "defender’s zone")] == [
        True,
        False,
        True,
    ]


def test_asking_for_the_phone_page_does_not_stop_the_pdf(player, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out"), ""))
    for kind in (0, 1):
        player.do("event.export")
        form = next(each for each in player.window.findChildren(ExportForm) if each.isVisible())
        form.kind.setCurrentIndex(kind)
        form.confirm.click()
    player.settle()
    assert sorted(each.name for each in tmp_path.glob("out.*")) == ["out.html", "out.pdf"]


def test_a_game_becomes_an_event_and_then_gives_way_to_a_game(make_window, monkeypatch, tmp_path):
    plan = planned(small_event(), NEAR_END, lambda p: in_a_row(p, "a-troops", 22)).cells[NEAR_END].game
    save_document(plan, tmp_path / "g.warboard")
    player = make_window(plan, folded=True)
    player.do("event.from_game")
    player.settle()
    assert (contents(player).planned, contents(player).empty) == ([NEAR_END], [FAR_END])
    answer(monkeypatch, QMessageBox.Cancel, QMessageBox.Discard)
    for on_grid in (True, False):
        player.window.files.open(tmp_path / "g.warboard")
        assert (contents(player) is not None, player.canvas.isVisible()) == (on_grid, not on_grid)
    assert [player.window.action_table[name].isVisible() for name in ("event.grid", "record")] == [
        False,
        True,
    ]


def test_taking_a_clearing_back_outranks_a_suggestion_for_that_cell(player, monkeypatch):
    answer(monkeypatch, QMessageBox.Yes)
    mine = contents(player).cells[EVEN]
    choose(player, EVEN, "Clear")
    choose(player, EVEN, "Suggest")
    player.push("Take it back")
    assert contents(player).cells[EVEN] == mine


@pytest.mark.parametrize("width", [1000, 1300, 1366])
def test_a_cell_has_room_for_the_longest_scores(player, width):
    player.window.resize(width, 768)
    player.settle()
    figures = player.find(Grid).cells[EVEN].figures
    assert figures.width() >= figures.fontMetrics().horizontalAdvance("Lose 1,000 · Take 888 · 4 obj.")


def test_an_event_is_read_in_the_worker_and_a_damaged_one_loses_nothing(player, tmp_path):
    before, other = contents(player), tmp_path / "other.warboard"
    other.write_bytes((tmp_path / "e.warboard").read_bytes()[:-40])
    player.window.files.open(other)
    player.settle()
    assert (contents(player), "other.warboard" in player.reads(player.window.banner)) == (before, True)
    save_document(replace(before, title="Other"), other)
    player.window.files.open(other)
    assert contents(player) is before
    player.settle()
    assert (contents(player).title, player.session.path, player.session.dirty) == ("Other", other, False)
    assert contents(player).cells[EVEN].game in as_written


def test_my_moves_in_a_what_if_are_the_plan_and_their_reply_is_not(player):
    before = contents(player).cells[EVEN]
    show(player, EVEN)
    player.do("deploy.reply")
    player.settle()
    assert contents(player).cells[EVEN].score == before.score
    spot = move(player, (6, 35))
    plan = contents(player).cells[EVEN].plan
    assert (leader(plan), plan.army("defender")) == (spot, before.plan.army("defender"))
    assert spot != leader(before.plan)


@pytest.mark.parametrize(("button", "height"), [("Use in every plan", 2.7), ("Follow the list", 1.5)])
def test_a_unit_edited_in_a_cell_is_marked_until_it_and_the_list_agree(player, button, height):
    show(player, NEAR_END)
    action, position = by_hand(player)
    taller = position.unit("a-troops").with_models(lambda model: replace(model, height=2.7))
    player.session.commit(action, position)
    assert "Differs from the list" not in player.reads()
    player.session.commit(action, position.with_units(taller))
    assert "Differs from the list" in player.reads()
    player.push(button)
    player.settle()
    event = contents(player)
    units = [event.me.army.entries[0].unit, *(event.cells[k].plan.unit("a-troops") for k in (EVEN, NEAR_END))]
    assert {model.height for unit in units for model in unit.models} == {height}
    assert [leader(event.cells[key].plan) for key in (EVEN, NEAR_END)] == [(22, 35), (24, 39)]
    assert "▲" not in words(player, EVEN) + words(player, NEAR_END)
    player.push("Take it back")
    assert "differs from the list" in words(player, NEAR_END)


def test_an_update_corrects_the_lists_the_layouts_and_every_plan(make_window, monkeypatch):
    def bases(event):
        units = [entry.unit for entry in event.opponents[1].army.entries]
        units += (unit for key in event.planned for unit in event.cells[key].plan.units)
        return [unit.models[0].base for unit in units if "Nightbringer" in unit.title]

    monkeypatch.setattr("desktop.event.jobs.EventJobs._score", lambda _: None)
    old = event_from(released("plan"), "attacker")
    (key,) = old.planned
    old = old.with_cell(old.empty[0], replace(old.cells[old.empty[0]], game=old.cells[key].game))
    player = make_window(game(), folded=True)
    player.window.files.replace_game(old)
    player.find(EventDesk).show_cell(key)
    player.qtbot.wait(2 * QUIET_MS)
    player.settle()
    player.push("Update", player.window.banner)
    player.settle()
    new = contents(player)
    assert (bases(old), bases(new)) == (["40"] * 3, ["90"] * 3)
    assert (outdated_in(new), new.layouts[key.layout].areas) == (set(), new.cells[key].plan.terrain.areas)
    assert new.layouts[key.layout].areas != old.layouts[key.layout].areas
    assert not any(each in words(player, key) for each in ("differs from the list", "terrain changed"))
    player.push("Take it back")
    assert bases(contents(player)) == ["40"] * 3


def test_after_a_change_of_list_only_untouched_suggestions_are_made_afresh(player):
    desk = player.find(EventDesk)
    player.push("Suggest for all")
    player.settle()
    show(player, FAR_END)
    with player.session.editing() as edited:
        edited.annotate(edited.end, note="Mind the gun")
    player.push("‹ Event grid")
    desk.set(with_me(desk.contents, with_list(desk.contents, squad("troops"), squad("pikes"))))
    before = contents(player)
    assert before.to_do == [EVEN, NEAR_END, FAR_END]
    player.push("Suggest for all")
    player.settle()
    assert contents(player).to_do == [EVEN, FAR_END]
    assert all(contents(player).cells[key].game is before.cells[key].game for key in (EVEN, FAR_END))


def test_the_grid_gains_one_row_at_a_time_and_keeps_those_that_have_not_changed(player):
    grid, event = player.find(Grid), contents(player)
    first = grid.cells[EVEN]
    for name in ("Bo", "Cy"):
        event = with_opponent(event, gunner(name), ["my-even"])
    player.find(EventDesk).set(event)
    for rows in ({1}, {1, 2}, {1, 2, 3}):
        assert {key.opponent for key in grid.cells} == rows
        QApplication.processEvents()
    player.find(EventDesk).set(without_opponent(event, 2))
    assert ({key.opponent for key in grid.cells}, grid.cells[EVEN]) == ({1, 3}, first)
    assert ("Bo" in player.reads(), "Cy" in player.reads()) == (False, True)


@pytest.mark.parametrize("on_grid", [True, False])
@pytest.mark.parametrize("sort_keys", [True, False])
def test_a_damaged_event_named_json_is_not_taken_for_an_army_list(player, tmp_path, on_grid, sort_keys):
    written = json.loads((tmp_path / "e.warboard").read_bytes())
    written["event"]["opponents"] = 7
    (tmp_path / "e.json").write_text(json.dumps(written, sort_keys=sort_keys))
    if not on_grid:
        player.window.files.replace_game(game())
    player.window.files.open(tmp_path / "e.json")
    player.settle()
    assert "opponents" in player.window.banner.message.text()
    assert not player.window.findChildren(OpponentForm)
