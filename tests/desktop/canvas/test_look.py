"""What the table shows, read from the window's own labels and pixels."""

from itertools import combinations

import numpy as np
import pytest
import shapely
from PySide6.QtCore import QPointF, QRectF

from desktop.canvas.sketch import Sketch, _stamps
from desktop.canvas.view import Overlay
from desktop.export.on_show import recorded
from rules.core.stored import BySide
from rules.record.game import Game
from rules.w40k.analysis.deployment.line_up import deploy_plainly
from tests.support.tables import box, game, unit

RUIN = {"id": "area-01", "outline": box(18, 18, 26, 25), "category": "dense", "objective": True}
INFANTRY = {"keywords": ["Infantry"]}


def hordes():
    """Two armies of 142 models."""
    kinds = (
        [("Termagants", 20, "28.5")] * 4 + [("Hormagaunts", 20, "28.5")] * 2 + [("Gargoyles", 10, "32")] * 2
    )
    units = [
        unit(f"{side}-{n}", side, *[(0, 0)] * size, name=f"{name} {n + 1}", base=base, place="undeployed",
             weapons=[{"range": 24}], **INFANTRY)
        for side in ("attacker", "defender")
        for n, (name, size, base) in enumerate([*kinds, *[("Tervigon", 1, "120x92")] * 2])
    ]  # fmt: skip
    empty = game(*units, layout="bm-take-vs-take-02")
    return Game(empty.ruleset, deploy_plainly(deploy_plainly(empty.start, "attacker"), "defender"))


def labels(player):
    """The words of a fresh frame, each with its box in inches."""
    player.canvas.viewport().repaint()
    inches = player.canvas.view().inverted()[0]
    return [
        (text, shapely.box(*inches.mapRect(at).getCoords())) for text, at in player.canvas.layers.room.labels
    ]


def names(player):
    return [text for text, _ in labels(player)]


def assert_clear(player):
    models = shapely.STRtree([piece.base.grown() for piece in player.canvas.board.pieces()])
    found = [(text, at.buffer(-0.01)) for text, at in labels(player)]
    assert [text for text, at in found if len(models.query(at, "intersects"))] == []
    assert [(a[0], b[0]) for a, b in combinations(found, 2) if a[1].intersects(b[1])] == []
    return [text for text, _ in found]


def colour_at(player, at):
    picture = player.canvas.viewport().grab().toImage()
    return picture.pixelColor((player.canvas.view().map(QPointF(*at)) * picture.devicePixelRatio()).toPoint())


def live_lettering(player, monkeypatch):
    """The boxes of all that one frame writes over the cached layer, in inches, however it was placed."""
    boxes, words, frame = [], Sketch.words, QRectF(player.canvas.viewport().rect())

    def spy(sketch, at, *rest, **keys):
        if sketch.frame == frame:
            boxes.append(shapely.box(*sketch.view.inverted()[0].mapRect(at).getCoords()).buffer(-0.01))
        words(sketch, at, *rest, **keys)

    with monkeypatch.context() as patch:
        patch.setattr(Sketch, "words", spy)
        player.canvas.viewport().repaint()
    return boxes


@pytest.fixture
def written(monkeypatch):
    """All the lettering that is drawn."""
    seen, words = [], Sketch.words

    def spy(sketch, box, text, *rest, **keys):
        seen.append(text)
        words(sketch, box, text, *rest, **keys)

    monkeypatch.setattr(Sketch, "words", spy)
    _stamps.clear()
    return seen


def test_with_two_hordes_the_table_has_the_window_and_no_label_covers_a_model(make_window, monkeypatch):
    player = make_window(hordes(), (1366, 768))
    canvas, squads = player.canvas, player.session.board.squads
    assert sum(len(squad.pieces) for squad in squads) == 284
    assert (player.session.mode, player.window.width(), player.window.height()) == ("plan", 1366, 768)
    table = canvas.view().mapRect(QRectF(0, 0, 60, 44))
    assert QRectF(canvas.viewport().rect()).contains(table)
    assert table.width() * table.height() >= 0.55 * 1366 * 768
    assert not {squad.name for squad in squads} & set(names(player))
    models = shapely.STRtree([piece.base.grown() for squad in squads for piece in squad.pieces])
    for chosen, pointed in zip(squads, squads[::-1], strict=True):
        player.session.select_unit(chosen.id)
        player.hover(pointed.pieces[0].base.at)
        assert {chosen.name, pointed.name} <= set(assert_clear(player))
        assert not models.query(live_lettering(player, monkeypatch), "intersects").size


def test_labels_of_the_cached_and_the_live_layer_keep_off_each_other(make_window):
    class Says(Overlay):
        def paint(self, sketch):
            sketch.label((20, 20), f"{self.layer} label")
            sketch.tag((20, 20), f"{self.layer} tag")

        def named(self):
            return ["Boyz"]

    player = make_window(game(unit("Boyz", "attacker", (20, 20), (21.5, 20)), areas=[RUIN]))
    player.canvas.add_overlay(Says(player.canvas))
    player.canvas.add_overlay(Says(player.canvas)).layer = "ground"
    player.canvas.redraw(ground=True)
    assert set(names(player)) == {"ground label", "ground tag", "top label", "top tag", "Boyz", "area A"}
    assert_clear(player)


def test_no_label_covers_the_rotation_handle(make_window):
    player = make_window(
        game(unit("Boyz", "attacker", {"at": [20, 20], "facing": 90}, {"at": [21.5, 20], "facing": 90}))
    )
    player.session.select_unit("Boyz")
    assert dict(labels(player))["Boyz"].distance(player.canvas.tool.handle.knob.grown()) > 0


def test_the_letter_of_an_area_that_is_full_of_models_stands_beside_it(make_window):
    crowd = [(17.5 + 1.3 * across, 17.5 + 1.3 * down) for across in range(8) for down in range(7)]
    player = make_window(game(unit("Boyz", "attacker", *crowd), areas=[RUIN | {"objective": False}]))
    assert dict(labels(player))["area A"].distance(shapely.Polygon(RUIN["outline"])) < 2
    assert_clear(player)


def test_an_objective_shows_both_totals_during_a_drag(make_window, written):
    ours = unit("Boyz", "attacker", (10, 20), (10, 21.5), (10, 23), profile={"OC": 9})
    player = make_window(game(ours, unit("Guard", "defender", (25, 24), profile={"OC": 13}), areas=[RUIN]))
    assert player.session.board.control_totals == {"area-01": BySide(0, 13)}
    player.press((10, 20))
    player.hover((15, 20))
    player.hover((22, 20))
    assert_clear(player)
    assert {"27", "13", "A"} <= set(written)
    assert player.session.previewing


def test_every_model_of_two_mingled_units_has_its_monogram(make_window):
    def lettered(player, at):
        picture, middle = player.canvas.viewport().grab().toImage(), player.pixel(at)
        near = (
            picture.pixelColor(middle.x() + x, middle.y() + y) for x in range(-4, 5) for y in range(-4, 5)
        )
        return any(min(each.red(), each.blue()) > 170 for each in near)

    rows = {"Boyz": [(20, 20), (23, 20), (26, 20)], "Nobz": [(21.5, 20), (24.5, 20)]}
    rows["Grots"] = [(20, 30), (21.5, 30), (23, 30)]
    player = make_window(game(*(unit(name, "attacker", *spots) for name, spots in rows.items())))
    found = [[lettered(player, at) for at in spots] for spots in rows.values()]
    assert found == [[True] * 3, [True] * 2, [False, True, False]]


def test_five_upstairs_over_four_below_can_all_be_counted(make_window):
    spots = [(19.5 + 1.3 * n, 21) for n in range(5)]
    above = unit("Above", "attacker", *({"at": at, "elevation": 3} for at in spots), **INFANTRY)
    floors = [{"outline": RUIN["outline"], "height": 3}]
    player = make_window(game(above, unit("Below", "attacker", *spots[:4], **INFANTRY), floors=floors))
    player.canvas.zoom(3, QPointF(player.pixel(spots[2])))
    floor = colour_at(player, (19, 24))

    def discs(inches_out):
        seen = [colour_at(player, (x, y - inches_out)) for x, y in spots]
        pale, dark = (lambda c: c.red() > 245), (lambda c: c.red() > 2 * c.blue())
        return ["upper" if pale(c) else "lower" if dark(c) else "faint" for c in seen]

    assert discs(0.3) == ["upper"] * 5
    assert discs(0.52) == ["lower"] * 4 + ["upper"]
    rim = [colour_at(player, (spots[4][0], 21 - out)) for out in np.arange(0.5, 0.7, 0.02)]
    assert not any(min(each.getRgb()[:3]) > 200 for each in rim), "a white rim is for the selection"
    player.canvas.level = 0.0
    assert discs(0.3) == ["lower"] * 4 + ["faint"]
    assert colour_at(player, spots[4]) != floor


def test_a_picture_has_a_key_of_the_monograms(make_window, written):
    units = [unit(f"Intercessor Squad {n}", "attacker", (10 * n, 20)) for n in (1, 2)]
    canvas = make_window(game(*units, areas=[RUIN])).canvas
    written.clear()
    recorded(canvas, [])
    assert "I1|Intercessor 1|I2|Intercessor 2" in "|".join(written)
    assert [written.count(each) for each in ("I1", "I2", "A")] == [2, 2, 1]


def test_the_key_shows_the_terrain_in_plan_when_no_overlay_has_one(make_window):
    player = make_window(game(areas=[RUIN]))
    player.qtbot.waitUntil(lambda: "Dense&nbsp;area" in player.window.key.text())
    player.session.set_mode("review")
    player.qtbot.waitUntil(player.window.key.isHidden)
