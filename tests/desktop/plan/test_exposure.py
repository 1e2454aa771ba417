import json

import pytest
import shapely
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from desktop.cli import main
from desktop.plan.assumptions import AssumptionsDialog
from desktop.plan.card.checks import Checks
from desktop.plan.card.drag import DragVerdict
from desktop.plan.exposure.planner import ExposurePlanner
from desktop.plan.exposure.section import MapLine
from rules.games import save_game
from tests.rules.w40k.rulings.pieces import a, b, piece
from tests.support.kernels import kernels  # noqa: F401
from tests.support.tables import box, game, unit

pytestmark = pytest.mark.usefixtures("kernels")
RIFLE = [{"name": "Rifle", "range": 24}]


@pytest.fixture
def duel():
    return game(
        a((10, 22), (10, 24), keywords=["Infantry"], name="<b>Troopers"),
        b((50, 22), weapons=RIFLE, name="Raiders"),
        unit("c", "defender", (50, 2), name="Spotter", profile={"M": 0}),
        areas=[piece("ruin", 13, 14, 19, 30)],
    )


@pytest.fixture
def player(make_window, duel):
    player = make_window(duel, folded=True)
    player.find(Checks).begin()
    player.click((10, 22))
    player.key("X")
    player.settle()
    return player


def shaded(player, x, y):
    return not shapely.intersects_xy(player.find(ExposurePlanner).map.answer.safe, x, y)


def map_line(player):
    (shown,) = (each for each in player.window.findChildren(MapLine) if each.isVisible())
    return shown


def step(player, widget, key):
    widget.setFocus()
    QTest.keyClick(widget, key)
    player.settle()


def test_the_key_shows_safe_ground_and_hides_it(player):
    safe = player.find(ExposurePlanner).map.answer.safe
    assert shapely.intersects_xy(safe, [10, 0.3, 30], 22).tolist() == [True, False, False]
    player.qtbot.waitUntil(lambda: "Green is safe for a 32 mm base" in player.reads())
    assert "No model counts as a screen" in map_line(player).line.toolTip()
    player.key("X")
    player.settle()
    assert player.find(ExposurePlanner).map.answer is None
    assert "Green is safe" not in player.reads()


def test_only_what_is_safe_is_tinted_until_damage_is_chosen(player):
    def tints():
        image = player.canvas.viewport().grab().toImage()
        return [image.pixel(player.pixel(at)) for at in ((5, 20), (33, 20))]

    player.session.select_unit(None)
    player.settle()
    safe = tints()
    player.do("view.plain")
    plain = tints()
    player.key("Shift+X")
    player.settle()
    assert [a != b for a, b in zip(safe, plain, strict=True)] == [True, False]
    assert [a != b for a, b in zip(tints(), plain, strict=True)] == [False, True]
    step(player, map_line(player).question, Qt.Key_Down)
    assert "Shot by 1 unit" in [text for _, text in player.canvas.legend()]


def test_hovering_gives_the_ruling(player):
    planner = player.find(ExposurePlanner)
    player.hover((30, 22))
    player.qtbot.waitUntil(lambda: planner.hover.answer is not None)
    assert {each.shooter.title for each in planner.hover.answer.sightings} == {"Raiders"}
    player.canvas.grab()
    player.hover((70, 22))
    assert planner.hover.answer is None


def test_dragging_a_model_out_names_it_and_keeps_the_map(player):
    before = player.find(ExposurePlanner).map.answer
    player.double_click((10, 24))
    player.drag((10, 24), (10, 30), (24, 34))
    player.click((10, 22))
    player.settle()
    player.qtbot.waitUntil(lambda: "Exposed by &lt;b&gt;Troopers 2" in player.reads(), timeout=30_000)
    assert player.find(ExposurePlanner).map.answer is before


def test_the_question_and_the_assumptions_change_the_map(player):
    # A move of 6" and a range of 24" reach a base that is centred on x = 18.74.
    assert (shaded(player, 18, 5), shaded(player, 20, 22)) == (False, True)
    player.push("Enemy as placed · any move")
    dialog = player.find(AssumptionsDialog)
    for _ in range(2):
        step(player, dialog.moves, Qt.Key_Down)
    assert (shaded(player, 20, 22), shaded(player, 25, 22)) == (False, True)
    step(player, map_line(player).question, Qt.Key_Down)
    assert (shaded(player, 16, 22), shaded(player, 20, 22)) == (False, True)
    step(player, dialog.ticks["fired"], Qt.Key_Space)
    assert shaded(player, 16, 22)
    for row in range(2):
        dialog.units.item(row).setCheckState(Qt.Unchecked)
    player.settle()
    assert not shaded(player, 25, 22)
    assert "Not counted: Raiders" in map_line(player).line.toolTip()
    player.push("Enemy as placed · only 0 of 2 units · no move · nothing spent · after you shoot")


def test_the_verdict_follows_a_drag(player):
    verdict = player.find(DragVerdict)
    player.press((10, 22))
    for at, expected in (((30, 35), ("exposed", "1 unit can shoot it")), ((5, 35), ("safe", "Safe"))):
        player.hover(at)
        player.qtbot.waitUntil(lambda expected=expected: verdict.shown == expected, timeout=30_000)
        player.canvas.grab()
    player.release((5, 35))
    assert verdict.shown is None


def test_an_indirect_gun_is_named_once_and_leaves_the_green(make_window):
    mortar = b(
        (50, 22), weapons=[{"range": 72, "abilities": ["Indirect Fire"]}], name="Mortar", profile={"M": 0}
    )
    player = make_window(game(a((30, 22)), mortar, areas=[piece("ruin", 13, 14, 19, 30)]))
    player.key("X")
    player.settle()
    assert shapely.intersects_xy(player.find(ExposurePlanner).map.answer.safe, 10, 22)
    player.qtbot.waitUntil(lambda: player.reads(map_line(player)).count("Mortar") == 1)


def test_with_no_enemy_army_the_map_has_the_stand_in(make_window):
    player = make_window(game(a((10, 22)), zones={"defender": box(48, 0, 60, 44)}))
    player.key("X")
    player.settle()
    assert (shaded(player, 17, 22), shaded(player, 18, 22)) == (False, True)
    player.push("No enemy army")


def test_cancelling_the_work_switches_the_map_off(player):
    planner = player.find(ExposurePlanner)
    planner.ask(shot=False)
    player.window.worker.cancel(planner.map.key)
    player.settle()
    assert not planner.maps


def exposure(path, *more):
    with pytest.raises(SystemExit) as ended:
        main(["exposure", str(path), "--side", "attacker", "--base", "32", *more])
    return ended.value.code


def test_the_command(duel, tmp_path, capsys):
    save_game(duel, path := tmp_path / "duel.warboard")
    spots = ["--at", "10,22", "--at", "16,22", "--at", "10,30.5", "--json"]
    for options, expected in (
        ([], [[], ["b", "c"], []]),
        (["--infantry"], [[], [], []]),
        (["--infantry", "--after-move"], [[], [], ["b"]]),
    ):
        assert not exposure(path, *spots, *options)
        said = json.loads(capsys.readouterr().out)
        assert [each["at"] for each in said] == [[10, 22], [16, 22], [10, 30.5]]
        assert [each["seen_by"] for each in said] == expected


def test_the_command_counts_a_provisional_enemy_anywhere_only_after_a_move(tmp_path, capsys):
    # The ruin hides the spot from where it stands, but not from the corners of its zone.
    lined_up = b((58, 22), provisional=True, profile={"M": 1})
    table = game(lined_up, areas=[piece("ruin", 40, 18, 44, 26)], zones={"defender": box(48, 0, 60, 44)})
    save_game(table, path := tmp_path / "lined.warboard")
    for options, seen in ("", 0), ("--after-move", 1), ("--after-move --as-placed", 0), ("--from-zone", 1):
        assert not exposure(path, "--at", "20,22", "--json", *options.split())
        assert len(json.loads(capsys.readouterr().out)[0]["seen_by"]) == seen


@pytest.mark.parametrize("bad", [["--at", "3"], ["--at", "nan,1"], ["--at", "1,1", "--base", "big"]])
def test_the_command_refuses_bad_input(duel, tmp_path, capsys, bad):
    save_game(duel, path := tmp_path / "duel.warboard")
    assert exposure(path, *bad) == 2
    assert bad[-1] in capsys.readouterr().err
