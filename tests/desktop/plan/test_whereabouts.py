import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from desktop.plan.whereabouts import Whereabouts
from rules.games import game_from
from rules.record.game_file import encode_game
from rules.w40k.rulings.coherency import coherent
from tests.support.tables import game, unit


@pytest.fixture
def player(make_window):
    spots = [(10 + 1.5 * i, 10) for i in range(5)]
    squad = unit("squad", "attacker", *spots, keywords=["Infantry"], profile={"W": 2}, points=1200)
    truck = unit("truck", "attacker", (10, 20), base="hull 100x70", capacity={"space": 4})
    player = make_window(game(squad, truck, unit("foe", "defender", (50, 20))))
    player.click((10, 10))
    player.settle()
    return player


def squad(player):
    return player.session.position.unit("squad")


def test_a_unit_goes_into_reserves_and_is_set_down_where_the_player_clicks(player):
    player.do("unit.reserves")
    player.settle()
    assert squad(player).place == "reserves"
    assert "the most is 1000" in player.reads(player.window.inspector)
    player.push("Set it down")
    player.hover((28, 28))
    player.click((30, 30))
    assert coherent(squad(player))
    assert [sum(m.at[i] for m in squad(player).models) / 5 for i in (0, 1)] == pytest.approx(
        [30, 30], abs=0.1
    )
    assert (squad(player).place, player.canvas.tool) == ("table", player.window.select_tool)


def test_escape_leaves_it_in_reserves(player):
    player.do("unit.reserves")
    player.key("B")
    player.hover((28, 28))
    player.key("Esc")
    assert player.session.shown.unit("squad").place == "reserves"


def test_embarking_too_many_is_marked_and_not_forbidden(player):
    player.find(Whereabouts).place.setFocus()
    for _ in range(3):
        QTest.keyClick(player.find(Whereabouts).place, Qt.Key_Down)
        player.settle()
    assert (squad(player).place, squad(player).aboard) == ("embarked", "truck")
    assert 'href="18.01"' in player.reads(player.window.inspector)


def test_a_right_click_puts_a_unit_in_a_transport_and_asks_which_of_two(player):
    assert "Put in a Transport" in [a.text() for a in player.window.action_table.right_click_menu().actions()]
    player.do("unit.embark")
    assert squad(player).aboard == "truck"
    trucks = (unit(name, "attacker", (x, 20), capacity={"space": 9}) for name, x in (("a", 20), ("b", 30)))
    player.session.open(game(unit("squad", "attacker", (10, 10)), *trucks))
    player.click((10, 10))
    player.do("unit.embark")
    (menu := player.canvas.findChild(QMenu)).actions()[1].trigger()
    menu.close()
    assert squad(player).aboard == "b"
    player.click((30, 20))
    assert not player.window.action_table["unit.embark"].isEnabled()


def test_wounds_and_casualties_are_marked_by_key(player):
    player.click((10, 10), keys=Qt.AltModifier)
    player.key("H")
    assert squad(player).models[0].wounds_lost == 1
    player.key("Del")
    assert len(squad(player).living) == 4
    player.do("model.revive")
    assert squad(player) == player.session.game.start.unit("squad")


def test_a_unit_splits_as_evenly_as_it_can_and_the_parts_save(player):
    player.do("unit.split")
    saved = game_from(encode_game(player.session.game))
    parts = [each for each in saved.position(saved.end).units if each.id.startswith("squad")]
    assert [(len(part.models), part.points) for part in parts] == [(3, 720), (2, 480)]


def test_the_selected_models_are_the_ones_that_split_off(player):
    player.click((10, 10), keys=Qt.AltModifier)
    player.do("unit.split")
    assert [model.id for model in player.session.position.unit("squad-2").models] == ["squad.0"]
