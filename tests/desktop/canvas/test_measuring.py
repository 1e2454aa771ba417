import pytest
from PySide6.QtCore import Qt

from desktop.canvas.ranges import Ranges
from desktop.canvas.ruler import Ruler
from tests.support.tables import BASE, box, game, unit


@pytest.fixture
def player(make_window):
    a = unit("a", "attacker", (10, 10), weapons=[{"name": "Rifle", "range": 24}])
    b = unit("b", "defender", (22, 10), {"at": [10, 14 + BASE], "elevation": 3})
    return make_window(game(a, b, areas=[{"id": "ruin", "outline": box(30, 5, 36, 15)}]))


@pytest.mark.parametrize(
    ("start", "end", "length"),
    [
        ((10.2, 10.3), (22, 9.8), 12 - BASE),
        ((10, 10), (30.1, 14), 20 - BASE / 2),
        ((10, 10), (0.2, 30), 10 - BASE / 2),
        ((0.1, 30), (59.9, 35), 60),
        ((10, 10), (10, 15.2), 5),
    ],
)
def test_the_ruler_snaps_to_bases_terrain_and_table_edges(player, start, end, length):
    player.key("M")
    player.drag(start, end)
    assert player.find(Ruler).legs[0].length == pytest.approx(length)


def test_alt_frees_the_ends_and_two_clicks_measure_too(player):
    player.key("M")
    player.click((10, 10), keys=Qt.AltModifier)
    player.click((22, 10), keys=Qt.AltModifier)
    assert player.find(Ruler).legs[0].length == pytest.approx(12, abs=0.1)


def test_a_pinned_ruler_follows_its_models_and_undoes(player):
    player.key("M")
    player.drag((10, 10), (22, 10))
    player.key("P", "V")
    assert [pin.pieces for pin in player.session.game.pins] == [("a.0", "b.0")]
    player.drag((10, 10), (10, 30))
    player.key("Ctrl+Z")
    assert player.session.game.pins
    player.key("Ctrl+Z")
    assert not player.session.game.pins
    player.key("Ctrl+Y", "Ctrl+Y")
    assert player.session.game.pins
    assert player.session.position.unit("a").models[0].at[1] == pytest.approx(30, abs=0.1)


def test_range_outlines_are_drawn_at_move_weapon_and_chosen_distances(player):
    def brightest(at):
        image, spot = player.canvas.viewport().grab().toImage(), player.pixel(at)
        return max(image.pixelColor(spot.x(), spot.y() + dy).lightness() for dy in (-1, 0, 1))

    on_the_outline = (13, 10 + ((12 + BASE / 2) ** 2 - 9) ** 0.5)
    player.click((10, 10))
    player.key("R")
    assert brightest(on_the_outline) < 80
    player.do("range.12")
    assert player.find(Ranges).outlines() == {6: "Move", 12: "", 24: "Rifle"}
    assert brightest(on_the_outline) > 100
