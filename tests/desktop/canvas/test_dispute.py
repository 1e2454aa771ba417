import math

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from desktop.canvas.by_tape import ByTape
from desktop.canvas.ruler import Ruler
from desktop.canvas.selection import Selection
from desktop.export.dialog import ExportDialog
from desktop.plan.sight.evidence import SightEvidence
from desktop.setup.drop.palette import Palette
from geometry.distance import gap, gap_to
from rules.core.terrain import polygon
from tests.desktop.player import RIGHT
from tests.support.tables import BASE, box, game, unit

WALL = box(20, 10, 21, 20)


@pytest.fixture
def player(make_window):
    units = (
        unit("walker", "attacker", (15, 15), base="50.8", keywords=["Vehicle"]),
        unit("trooper", "attacker", (15, 19), keywords=["Infantry"]),
        unit("tank", "defender", {"at": [40, 30], "facing": 30}, base="hull 150x90"),
    )
    return make_window(game(*units, features=[{"id": "wall", "outline": WALL, "height": 9}]))


def test_four_units_stand_on_a_blank_table_after_seven_inputs(player):
    player.key("Ctrl+Shift+N")
    player.click((20, 20))
    player.click((30, 20), RIGHT)
    player.push("Tank")
    player.click((20, 30))
    player.push("Knight")
    player.click((40, 30), RIGHT)
    found = [
        (u.side, u.living[0].base, [round(x) for x in u.living[0].at]) for u in player.session.position.units
    ]
    assert found == [
        ("attacker", "32", [20, 20]),
        ("defender", "32", [30, 20]),
        ("attacker", "hull 117x78", [20, 30]),
        ("defender", "170x109", [40, 30]),
    ]
    player.settle()
    assert not any(player.find(Selection).violations.values())


def test_a_click_on_a_dropped_model_selects_it_and_its_ruling_is_shared_as_a_picture(player):
    player.key("Ctrl+Shift+N")
    player.click((20, 20))
    player.click((30, 20), RIGHT)
    player.click((20, 20))
    player.hover((30, 20))
    mine, theirs = player.session.position.units
    assert [end.unit for end in player.find(SightEvidence).hovered()] == [mine.id, theirs.id]
    player.do("file.export")
    assert player.find(ExportDialog).form.currentData() == ".png"


def test_a_named_unit_or_a_typed_size_is_dropped_and_a_bad_size_is_explained(player):
    def choose(text):
        palette.text.clear()
        QTest.keyClicks(palette.text, text)
        QTest.keyClick(palette.text, Qt.Key_Return)
        player.settle()
        player.settle()

    player.key("Z")
    palette = player.find(Palette)
    choose("hellblaster")
    player.click((20.5, 15))
    squad = player.session.position.units[-1]
    assert (squad.title, len(squad.living)) == ("Hellblaster Squad", 5)
    assert player.find(Selection).violations[squad.id] == []
    choose("105x70")
    player.click((40, 10))
    assert player.session.position.units[-1].living[0].base == "105x70"
    choose("9999")
    assert "outside 1 to 2000 mm" in player.reads(palette)


def test_the_ruler_adds_legs_and_a_pin_keeps_them(player):
    player.key("M")
    player.drag((30, 5), (33, 9))
    player.click((45, 14), keys=Qt.ShiftModifier)
    player.click((45, 20), keys=Qt.ShiftModifier)
    player.key("Backspace")
    assert [leg.length for leg in player.find(Ruler).legs] == pytest.approx([5, 13], abs=0.15)
    player.key("P")
    assert len(player.session.game.pins[0].points) == 3


def paced(player, start, end):
    player.key("Esc", "Esc")
    player.click(start)
    player.key("M")
    player.drag(start, end)
    player.settle()
    return player.find(Ruler).route.answer


def test_the_ruler_goes_round_a_wall_for_a_vehicle_and_through_it_for_infantry(player):
    # A base of radius 1: a tangent to each corner of the wall, an arc round it, and the wall's thickness.
    tangent, arc = math.sqrt(5**2 + 5**2 - 1), math.pi / 4 + math.asin(1 / math.hypot(5, 5))
    assert paced(player, (15, 15), (26, 15)).length == pytest.approx(2 * (tangent + arc) + 1, abs=0.2)
    assert paced(player, (15, 19), (26, 19)).length == pytest.approx(11, abs=0.1)


def test_a_spot_that_cannot_be_reached_still_gets_its_length(player):
    route = paced(player, (15, 19), (19.4, 19))
    assert (route.length, route.problem) == (pytest.approx(4.4, abs=0.5), "partway through a wall")


def by_tape(player, at, *held):
    player.click(at)
    player.key("T")
    dialog = player.window.findChild(ByTape)
    for row, (name, inches) in enumerate(held):
        dialog.edges[row].setCurrentText(f"from {name}")
        assert dialog.edges[row].currentText() == f"from {name}"
        dialog.distances[row].setValue(inches)
    QTest.keyClick(dialog, Qt.Key_Return)
    return {each.id: each.living[0].footprint for each in player.session.position.units}


def test_a_model_is_placed_by_its_distance_from_a_wall(player):
    assert by_tape(player, (15, 19), ("wall", 1))["trooper"].at == pytest.approx(
        (19 - BASE / 2, 19), abs=1e-3
    )


@pytest.mark.parametrize("inches", [0, 3])
def test_a_hull_is_placed_by_a_wall_and_another_model(player, inches):
    bases = by_tape(player, (40, 30), ("wall", inches), ("trooper", 8))
    assert gap_to(bases["tank"], polygon(tuple(map(tuple, WALL)))) == pytest.approx(inches, abs=1e-3)
    assert gap(bases["tank"], bases["trooper"]) == pytest.approx(8, abs=1e-3)
    assert player.find(Selection).violations["tank"] == []


def test_distances_that_no_place_has_move_nothing(player):
    by_tape(player, (15, 19), ("wall", 1), ("tank", 1))
    assert "No place on the table" in player.reads(player.window.findChild(ByTape))
    assert len(player.session.game.nodes) == 1
