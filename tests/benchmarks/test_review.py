"""The coach: whether it finds a planted blunder, whether its advice helps, and how long it takes."""

import os
from itertools import count, cycle

import numpy as np
import pytest

from geometry import compiled
from rules.games import game_from
from rules.record.game_file import encode_game
from rules.w40k.analysis.review.debrief import debrief
from rules.w40k.engine import driver
from tests.benchmarks.planted import BLUNDERS, better_played, finish, margin, planted
from tests.benchmarks.sight_tables import baseline, timed
from tests.support.whole_games import seeded_game

FIRST_SEED = 5000
"""The coach was tuned on seeds below 100."""


@pytest.fixture(autouse=True)
def compiled_kernels():
    compiled.warm()


def test_a_planted_blunder_is_among_the_top_three_and_the_better_move_does_better():
    seeds, found, gains = count(FIRST_SEED), {each.__name__: [] for each in BLUNDERS}, []
    for _, blunder in zip(range(int(os.environ.get("WARBOARD_GAMES", 50))), cycle(BLUNDERS)):
        game, unit, nodes = next(filter(None, (planted(seed, blunder) for seed in seeds)))
        top = [each for each in debrief(game, game.line()).mistakes if each.side == unit.side][:3]
        named = next((each for each in top if each.unit == unit.id and each.node in nodes), None)
        found[blunder.__name__].append(bool(named))
        if named:
            played = margin(game.position(game.end), unit.side)
            gains.append(margin(game.position(finish(game, better_played(game, named))), unit.side) - played)
        told = f"{named.cost:.0f} points, {gains[-1]:+} VP" if named else "not named"
        print(f"\n{game.seed} {blunder.__name__}: {told}", end="", flush=True)
    print("\n" + ", ".join(f"{name} {sum(each)} of {len(each)}" for name, each in found.items()))
    error = np.std(gains, ddof=1) / len(gains) ** 0.5
    print(f"The better move: {np.mean(gains):+.1f} VP, standard error {error:.1f}")
    assert np.mean([each for kind in found.values() for each in kind]) >= 0.8
    assert np.mean(gains) > 0


@pytest.mark.parametrize("armies", [("space-marines", "necrons"), ("horde", "transports")])
def test_a_whole_game_is_reviewed_within_ten_baselines(armies):
    """Each unit is moved a hair first, so that the review cannot use what playing the game has cached."""
    game = seeded_game(FIRST_SEED, *armies)
    finish(game, driver.begin(game, 0, deploy=True))
    game = game_from(encode_game(game))
    seconds, found = timed(lambda: debrief(game, game.line()))
    sight = baseline()[0]
    print(f"\n{armies}: {seconds:.1f} s, {seconds / sight:.1f} baselines of {sight:.1f} s")
    print(f"{len(found.mistakes)} mistakes")
    assert seconds <= 10 * sight
