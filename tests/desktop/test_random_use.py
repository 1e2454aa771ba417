from desktop.plan.card.checks import Checks
from rules.games import game_from
from rules.record.game_file import encode_game
from tests.desktop.monkey import Monkey
from tests.support.tables import box, game, unit

WEAPONS = [{"name": "Gun", "range": 24, "A": 2}, {"name": "Knife"}]


def skirmish():
    def squad(name, side, x):
        return unit(
            name, side, *[(x, 10 + 1.5 * i) for i in range(3)], keywords=["Infantry"], weapons=WEAPONS
        )

    tank = unit("tank", "attacker", (5, 4), base="hull 100x70", keywords=["Vehicle"], weapons=WEAPONS)
    return encode_game(
        game(
            *(squad("a", "attacker", 7), tank, squad("b", "defender", 23)),
            table=[30, 22],
            areas=[{"id": "ruin", "objective": True, "outline": box(12, 8, 18, 14)}],
            features=[{"id": "wall", "outline": box(13, 9, 13.5, 13)}],
            floors=[{"outline": box(13.5, 9, 17, 13), "height": 3}],
            zones={"attacker": box(0, 0, 8, 22), "defender": box(22, 0, 30, 22)},
        )
    )


def test_random_use_raises_nothing_and_loses_nothing(make_window, monkeypatch, tmp_path):
    player = make_window(game_from(skirmish()), processes=True)
    player.find(Checks).begin()
    monkey = Monkey(player, 1, tmp_path, monkeypatch, [skirmish()])
    for _ in range(150):
        monkey.step()
    assert len(monkey.did) > 100
    assert monkey.nothing_is_lost()
