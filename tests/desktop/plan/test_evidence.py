"""The evidence on the table and the model's-eye inset, driven as a player would."""

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QRectF, Qt
from PySide6.QtTest import QTest

from desktop.canvas.sketch import Sketch, footprint_path
from desktop.plan.sight.evidence import SightEvidence
from desktop.plan.sight.inset import ModelsEye
from tests.desktop.player import RIGHT
from tests.support.tables import box, game, unit

WALL = {"id": "bastion", "height": 3, "estimated": True, "outline": box(24, 10, 25, 30)}


@pytest.fixture
def player(make_window):
    mine = unit("mine", "attacker", (10, 20), name="Scouts")
    guns, far = unit("guns", "defender", (40, 20), name="Guns"), unit("far", "defender", (10, 42))
    player = make_window(game(mine, guns, far, features=[WALL]))
    player.hover((10, 20))
    player.click((10, 20))
    return player


def opened(player):
    player.hover((40, 20))
    player.key("I")
    player.settle()
    return player.find(ModelsEye)


def type_height(player, index, text):
    field = player.find(ModelsEye).heights.boxes[index]
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key_Return)


def test_hovering_names_the_blocker_and_a_pin_keeps_it(player):
    player.hover((40, 20))
    table = player.find(SightEvidence)
    look = table.hovered()
    assert [each.name for each in table.exhibit(look).evidence.obstacles] == ["bastion"]
    player.key("P")
    player.hover((30, 40))
    player.settle()
    assert [(pin.kind, pin.pieces) for pin in player.session.game.pins] == [("sight", ("mine.0", "guns.0"))]
    assert set(table.named()) == {"mine", "guns"}


def test_the_inset_keeps_off_both_models_and_swaps_and_closes(player):
    inset = opened(player)
    assert inset.isVisible()
    assert (inset.evidence.word, inset.evidence.titles) == ("obscured", ("Scouts", "Guns"))
    assert not any(inset.geometry().contains(player.pixel(at)) for at in ((10, 20), (40, 20), (24, 20)))
    player.push("Swap ends")
    assert inset.evidence.titles == ("Guns", "Scouts")
    assert inset.view.answer is None
    player.push("Close", inset)
    assert not inset.isVisible()


def test_the_right_click_entry_looks_at_what_was_clicked(player, monkeypatch):
    monkeypatch.setattr("PySide6.QtWidgets.QMenu.popup", lambda *_: None)
    player.click((40, 20), RIGHT)
    player.hover((30, 40))
    player.do("sight.eye")
    assert player.find(ModelsEye).evidence.target.id == "guns.0"


@pytest.mark.parametrize(("index", "typed"), [(0, "9"), (1, "9"), (2, "1")])
def test_a_typed_height_changes_the_ruling_at_once_and_undo_takes_it_back(player, index, typed):
    inset, before = opened(player), player.session.position
    assert not inset.view.answer.picture.shown.any()
    type_height(player, index, typed)
    assert inset.evidence.word in ("seen", "cover")
    assert inset.heights.things[index].height == float(typed)
    assert not inset.heights.things[index].estimated
    player.settle()
    assert inset.view.answer.picture.shown.any()
    player.key("Ctrl+Z")
    assert (player.session.position, inset.evidence.word) == (before, "obscured")
    assert inset.heights.boxes[index].value() == (1.5, 1.5, 3)[index]


def test_a_model_on_a_floor_rises_with_it(make_window):
    above = unit("above", "defender", {"at": [40, 20], "elevation": 3})
    floors = [{"outline": box(30, 10, 50, 30), "height": 3}]
    player = make_window(game(unit("below", "attacker", (36, 20)), above, floors=floors))
    player.hover((36, 20))
    player.click((36, 20))
    opened(player)
    type_height(player, 2, "4")
    position = player.session.position
    assert (position.terrain.floors[0].height, position.unit("above").models[0].elevation) == (4, 4)
    player.key("Ctrl+Z")
    position = player.session.position
    assert (position.terrain.floors[0].height, position.unit("above").models[0].elevation) == (3, 3)


def test_a_ghost_looks_from_where_it_could_move_to(player):
    inset, position = player.find(ModelsEye), player.session.position
    inset.look(replace(position.unit("guns").models[0], at=(20.0, 20.0)), position.unit("mine"))
    player.settle()
    assert (inset.evidence.word, inset.evidence.observer.outline.at) == ("seen", (20, 20))
    assert player.session.position is position


def test_the_inset_follows_a_drag(player):
    inset = opened(player)
    player.press((10, 20))
    player.hover((30, 20))
    assert inset.evidence.word == "seen"
    assert inset.view.answer is None


def test_the_words_of_the_sight_overlay_cover_no_model_and_unseen_units_have_none(player, monkeypatch):
    said, label = {}, Sketch.label
    monkeypatch.setattr(
        Sketch, "label", lambda self, at, text, *a, **k: said.setdefault(text, label(self, at, text, *a, **k))
    )
    player.hover((30, 40))
    player.canvas.grab()
    assert [text for text in said if "see" in text] == ["far\nboth see"]
    view = player.canvas.view()
    bases = [view.mapRect(footprint_path(p.base).boundingRect()) for p in player.session.board.pieces()]
    assert not any(QRectF(words).intersects(base) for words in said.values() for base in bases)
