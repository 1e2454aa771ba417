import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from desktop.setup.terrain import editor as editor_module
from desktop.setup.terrain.editor import TerrainEditor
from desktop.setup.terrain.measurements import MeasurementsDialog
from desktop.shell.files import Files
from rules.core.terrain import polygon, whole_areas
from rules.w40k.catalogue.layouts import layout_terrain
from tests.desktop.player import Player
from tests.desktop.setup.armies.test_review import pick
from tests.support.tables import box, game

RUIN = {
    "areas": [{"id": "ruin", "outline": box(10, 10, 20, 16)}],
    "features": [{"id": "wall", "outline": box(11, 11, 15, 12)}],
}


@pytest.fixture
def edit(make_window, qtbot, monkeypatch):
    monkeypatch.setattr(editor_module, "agreed", lambda *_: True)

    def opened(**keys):
        main = make_window(game(**keys))
        main.do("table.terrain")
        editor = main.window.findChild(TerrainEditor)
        editor.session, editor.worker = editor.draft.session, main.window.worker
        editor.activateWindow()
        qtbot.waitUntil(editor.isActiveWindow)
        player = Player(editor, qtbot)
        player.main, player.draft, player.form = main, editor.draft, editor.form
        return player

    return opened


def bounds(thing):
    return polygon(thing.outline).bounds


def test_terrain_is_locked_outside_the_editor(make_window):
    player = make_window(game(**RUIN))
    player.drag((18, 14), (25, 20), (28, 24))
    assert bounds(player.session.board.terrain.areas[0]) == (10, 10, 20, 16)


def test_a_dragged_area_snaps_carries_its_wall_and_reaches_the_game_as_one_undo_step(edit):
    player = edit(**RUIN)
    player.drag((18, 14), (20, 15), (23.03, 17.03))
    assert bounds(player.draft.terrain.features[0]) == (16, 14, 20, 15)
    assert bounds(player.main.session.board.terrain.areas[0]) == (10, 10, 20, 16)
    player.push("Use this terrain")
    assert bounds(player.main.session.board.terrain.areas[0]) == (15, 13, 25, 19)
    player.main.session.undo()
    assert bounds(player.main.session.board.terrain.areas[0]) == (10, 10, 20, 16)


def test_keys_rotate_mirror_nudge_undo_and_delete(edit):
    player = edit(**RUIN)
    player.click((18, 14))
    player.key("H")
    assert bounds(player.draft.terrain.features[0]) == (15, 11, 19, 12)
    player.key("Ctrl+R", "D")
    assert bounds(player.draft.terrain.areas[0]) == (13, 8, 19, 18)
    player.key("Ctrl+Z", "Ctrl+Z")
    assert bounds(player.draft.terrain.areas[0]) == (10, 10, 20, 16)
    player.key("Del")
    assert (player.draft.terrain.areas, player.draft.terrain.features) == ((), ())


def test_a_corner_can_be_dragged(edit):
    player = edit(**RUIN)
    player.click((18, 14))
    player.drag((20, 16), (22, 17), (24, 18))
    assert player.draft.terrain.areas[0].outline[2] == (24, 18)


def test_a_drawn_wall_makes_its_area_dense_and_symmetry_repeats_both(edit):
    player = edit()
    player.key("Y", "R")
    player.drag((4, 4), (8, 8), (12, 10))
    player.key("L")
    for spot in ((5, 9), (5, 5), (10, 5)):
        player.click(spot)
    player.key("Return")
    terrain = player.draft.terrain
    assert [(bounds(a), a.category) for a in terrain.areas] == [
        ((4, 4, 12, 10), "dense"),
        ((48, 34, 56, 40), "dense"),
    ]
    assert [polygon(wall.outline).area for wall in terrain.features] == pytest.approx([4.5, 4.5])


def test_an_outline_that_crosses_itself_is_refused_with_the_cause(edit):
    player = edit()
    player.key("R")
    for spot in ((4, 4), (10, 10), (10, 4), (4, 10)):
        player.click(spot)
    player.key("Return")
    assert player.draft.terrain.areas == ()
    assert "crosses itself" in player.reads()


def test_a_standard_piece_is_placed_with_its_floor(edit):
    player = edit()
    player.settle()
    pieces = player.window.pieces
    (item,) = pieces.findItems("Ruin CD", Qt.MatchExactly)
    pieces.scrollToItem(item)
    QTest.mouseClick(pieces.viewport(), Qt.LeftButton, pos=pieces.visualItemRect(item).center())
    player.click((13, 11.25))
    assert bounds(player.draft.terrain.features[0]) == (10, 10, 16, 12.5)
    assert [floor.height for floor in player.draft.terrain.floors] == [3]


def test_the_form_sets_properties_groups_and_the_table_s_size(edit):
    player = edit(**RUIN | {"areas": [*RUIN["areas"], {"id": "yard", "outline": box(20, 10, 26, 16)}]})
    player.click((13, 11.5))
    player.form.tall.setValue(6)
    player.form.windows.click()
    player.form.category.setCurrentText("Light")
    player.click((18, 14))
    player.click((23, 14), keys=Qt.ShiftModifier)
    player.form.objective.click()
    player.form.joined.click()
    player.form.table[0].setValue(48)
    terrain = player.draft.terrain
    assert (terrain.features[0].height, terrain.features[0].windows) == (6, True)
    assert [(area.category, area.objective) for area in whole_areas(terrain)] == [("light", True)]
    assert terrain.table == (48, 44)


def test_zones_are_drawn_and_the_layout_is_kept(edit, monkeypatch):
    player = edit()
    player.key("Y", "Z")
    player.drag((0, 32), (30, 40), (60, 44))
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Club night", True))
    player.push("Save as my layout")
    assert polygon(layout_terrain("my-club-night").zones.defender).bounds == (0, 0, 60, 12)


@pytest.mark.parametrize(
    ("size", "far", "lands"), [((700, 540), (650, 490), (60, 44)), ((540, 700), (490, 650), (0, 44))]
)
def test_two_clicks_scale_a_picture_to_the_table(edit, tmp_path, monkeypatch, size, far, lands):
    image = QImage(*size, QImage.Format_RGB32)
    image.fill("white")
    image.save(str(tmp_path / "map.png"))
    player = edit()
    monkeypatch.setattr(player.main.window.files, "ask_to_read", lambda *_: tmp_path / "map.png")
    player.do("trace")
    tracing = player.window.tracing
    for pixel in ((50, 50), far):
        player.click(tracing.placing.map(QPointF(*pixel)).toTuple())
    assert tracing.placing.map(QPointF(*far)).toTuple() == pytest.approx(lands, abs=0.15)
    assert tracing.placing.map(QPointF(size[0] / 2, size[1] / 2)).toTuple() == pytest.approx(
        (30, 22), abs=0.15
    )


def test_closing_with_changes_asks_first(edit, monkeypatch):
    player = edit(**RUIN)
    player.key("]", "D")
    with monkeypatch.context() as patch:
        patch.setattr(editor_module, "agreed", lambda *_: False)
        assert not player.window.close()
    assert player.window.close()


def test_measurements_change_the_open_game_and_later_ones(make_window):
    player = make_window(game(layout="bm-take-vs-take-01"))
    player.do("table.measurements")
    dialog = player.window.findChild(MeasurementsDialog)
    dialog.lines["Generator"].height.setValue(1.75)
    player.push("Save", dialog)
    for terrain in (player.session.board.terrain, layout_terrain("bm-take-vs-take-02")):
        assert {(f.height, f.estimated) for f in terrain.features if f.kind == "Generator"} == {(1.75, False)}


def test_typed_sizes_and_angles_follow_the_pieces_own_sides(edit):
    player = edit(**RUIN)
    player.click((18, 14))
    form = player.form
    assert [each.value() for each in (*form.sizes, form.angle)] == [10, 6, 0]
    form.angle.setValue(30)
    form.sizes[0].setValue(4)
    assert [each.value() for each in (*form.sizes, form.angle)] == [4, 6, 30]
    form.angle.setValue(90)
    assert bounds(player.draft.terrain.areas[0]) == pytest.approx((12, 11, 18, 15), abs=1e-3)
    assert polygon(player.draft.terrain.areas[0].outline).covers(
        polygon(player.draft.terrain.features[0].outline)
    )


def test_a_standard_pattern_keeps_its_distance_from_the_centre_on_any_table_that_fits(edit):
    player = edit(**RUIN)
    player.settle()
    form = player.form
    pick(form.pattern, "Hammer and Anvil")
    form.table[0].setValue(90)
    terrain = player.draft.terrain
    assert polygon(terrain.zones.defender).bounds == (0, 0, 33, 44)
    assert polygon(terrain.territories.attacker).bounds == (45, 0, 90, 44)
    form.table[1].setValue(20)
    pick(form.pattern, "Dawn of War")
    assert 'needs a table over 20" deep' in player.reads()
    assert form.pattern.currentText() == "Hammer and Anvil"
    player.push("Use this terrain")
    assert player.main.session.board.terrain.source.deployment == "Hammer and Anvil"


def test_the_fairness_report_follows_each_edit_and_never_shows_an_old_answer(edit):
    zones = {"attacker": box(0, 22, 20, 30), "defender": box(0, 0, 20, 8)}
    player = edit(table=[20, 30], zones=zones, markers=[{"id": "marker-1", "at": [10, 15]}])
    report = player.window.fairness

    def worked_out():
        player.qtbot.waitUntil(lambda: not report.query.busy, timeout=60_000)
        return player.reads()

    assert "Even for both sides" in worked_out()
    player.draft.select([("markers", "marker-1")])
    player.draft.nudge((0, 2))
    assert "Even" not in player.reads() and "Longest" not in player.reads()
    assert 'Favours the attacker: an objective 4" nearer' in worked_out()
    player.do("fairness")
    assert "Favours" not in player.reads()
    player.do("clear")
    player.do("fairness")
    assert "Give the attacker a deployment zone" in worked_out()


def test_the_terrain_map_is_printed_from_the_editor_and_from_the_window(edit, tmp_path, monkeypatch):
    player, paths = edit(**RUIN), [tmp_path / "draft.pdf", tmp_path / "table.pdf"]
    monkeypatch.setattr(Files, "ask_to_write", lambda *_: next(p for p in paths if not p.exists()))
    player.do("print")
    player.settle()
    player.window.close()
    player.main.do("table.map")
    player.main.settle()
    assert [path.read_bytes()[:4] for path in paths] == [b"%PDF"] * 2
