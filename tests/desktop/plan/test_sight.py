import pytest
import shapely

from desktop.plan.sight.live import LiveSight
from desktop.plan.sight.tool import SightTool
from tests.support.tables import BASE, box, game, unit


@pytest.fixture
def player(make_window):
    mine = unit("mine", "attacker", (10, 20), keywords=["Infantry"], name="Scouts")
    guns = unit("guns", "defender", (45, 20), name="Guns")
    ruin = {"id": "ruin", "category": "dense", "objective": True, "outline": box(20, 15, 30, 25)}
    return make_window(game(mine, guns, areas=[ruin]))


def words(player):
    both = player.find(LiveSight).sights()["guns"]
    return both.outgoing.word, both.incoming.word


def test_sight_hidden_cover_and_control_change_during_one_drag(player):
    player.press((10, 20))
    assert words(player) == ("obscured", "obscured")
    player.hover((24, 20))
    assert words(player) == ("seen", "hidden")
    assert player.session.board.control == {"ruin": "attacker"}
    player.hover((30, 20))
    assert words(player) == ("seen", "cover")
    player.hover((36, 20))
    assert words(player) == ("seen", "seen")
    assert player.session.board.control == {"ruin": None}
    assert len(player.session.game.nodes) == 1


def test_the_inspector_gives_the_reason_its_rule_and_the_doubt(player):
    player.click((10, 20))
    player.key(*["D"] * 18, *["Shift+D"] * 6)
    player.settle()
    player.settle()
    text = player.reads(player.window.inspector)
    assert f'Hidden beyond 15", by {45 - 28.6 - BASE - 15:.2f}"' in text
    assert 'href="13.09"' in text
    assert '0.15" from being seen' in text


def test_the_sight_tool_shades_from_a_unit_and_from_a_spot(player):
    tool = player.find(SightTool)
    player.key("L")
    player.click((10, 20))
    player.settle()
    assert shapely.contains_xy(tool.seen, [25, 40, 25], [5, 20, 20]).tolist() == [True, False, True]
    player.click((40, 30))
    player.settle()
    assert shapely.contains_xy(tool.seen, [40, 15], [20, 13]).tolist() == [True, False]
