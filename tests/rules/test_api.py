import json

import pytest

from rules import api
from tests.support.tables import BASE, unit

GUN = {"name": "Gun", "range": 24, "A": 1, "skill": 3, "S": 3, "AP": 0, "D": 1}
TABLE = {
    "format": 1,
    "units": [unit("a", "attacker", (10, 10), weapons=[GUN]), unit("b", "defender", (20, 10))],
}


@pytest.fixture
def game():
    return api.loads(json.dumps(TABLE))


def test_a_script_moves_a_unit_measures_saves_and_loads(game, tmp_path):
    assert game.place("b", [(15, 10)]) == []
    game.save(str(tmp_path / "game.warboard"))
    again = api.load(tmp_path / "game.warboard")
    assert again.measure()["pairs"][0]["distance"] == pytest.approx(5 - BASE, abs=0.001)
    assert again.replay()["actions"] == 1


def test_placing_reports_the_rules_broken_and_refuses_bad_input(game):
    assert "03.01" in game.place("b", [(10.5, 10)])[0]
    for name, centres in (("nobody", [(1, 1)]), ("b", []), ("b", [(1, 2, 3)]), ("b", [(float("nan"), 1)])):
        with pytest.raises(api.InputError):
            game.place(name, centres)


def test_the_odds_of_one_shot(game):
    assert game.odds("a", "b")["mean_slain"] == pytest.approx(4 / 6 * 3 / 6 * 4 / 6)


def test_the_computer_plays_to_the_end(game):
    game.play(seed=1)
    assert game.replay()["finished"]
