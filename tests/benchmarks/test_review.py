"""The coach: whether it finds a planted blunder, whether its advice helps, and how long it takes."""

import os
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing import get_context

import numpy as np
import pytest

from geometry import compiled
from rules.games import game_from
from rules.record.game_file import encode_game
from rules.w40k.analysis.review.debrief import debrief
from rules.w40k.engine import driver
from tests.benchmarks.planted import BLUNDERS, finish, planted
from tests.benchmarks.play_outs import FIGURES, gained
from tests.benchmarks.sight_tables import baseline, timed
from tests.support.whole_games import seeded_game

FIRST_SEED = 8000
"""The coach was tuned on lower seeds."""


@pytest.fixture(autouse=True)
def compiled_kernels():
    compiled.warm()


def with_its_error(gains):
    error = f"{np.std(gains, ddof=1) / len(gains) ** 0.5:.1f}" if len(gains) > 1 else "unknown"
    return f"{np.mean(gains):+.1f}, standard error {error}"


def test_a_planted_blunder_is_among_the_top_three_and_the_better_move_does_better():
    games, seeds = int(os.environ.get("WARBOARD_GAMES", 50)), count(FIRST_SEED)
    pairs = int(os.environ.get("WARBOARD_PLAY_OUTS", 1))
    found, gains, cut_short = {each: [] for each in BLUNDERS}, [], 0
    for _ in range(games):
        wanted = sorted(BLUNDERS, key=lambda each: len(found[each]))[:2]
        game, blunder, unit, nodes = next(filter(None, (planted(seed, wanted) for seed in seeds)))
        top = debrief(game, game.line(), sides=[unit.side]).mistakes[:3]
        named = next((each for each in top if each.unit == unit.id and each.node in nodes), None)
        found[blunder].append(bool(named))
        told = "not named"
        if named:
            played = [gained(game, named, nodes[0], 1000 * game.seed + number) for number in range(pairs)]
            # One game's play-outs share a blunder, so each game counts once in the error.
            gains.append(np.mean([gain for gain, _ in played], axis=0))
            cut_short += sum(not whole for _, whole in played)
            told = f"{named.cost:.0f} points, gains {[gain.round().tolist() for gain, _ in played]}"
        print(f"\n{game.seed} {blunder.__name__}: {told}", end="", flush=True)
    print("\n" + ", ".join(f"{kind.__name__} {sum(each)} of {len(each)}" for kind, each in found.items()))
    print(f"The better move, in {len(gains) * pairs} pairs of play-outs. It was cut short in {cut_short}.")
    for figure, each in zip(FIGURES, np.transpose(gains), strict=True):
        print(f"{figure}: {with_its_error(each)}")
    assert np.mean([each for kind in found.values() for each in kind]) >= 0.8
    assert np.mean(gains, axis=0)[0] > 0


def whole_game(armies):
    game = seeded_game(FIRST_SEED, *armies)
    finish(game, driver.begin(game, 0, deploy=True))
    return encode_game(game)


@pytest.mark.parametrize("armies", [("space-marines", "necrons"), ("horde", "transports")])
def test_a_whole_game_is_reviewed_within_ten_baselines(armies):
    """The game is played in another process, so that the review starts with nothing cached."""
    with ProcessPoolExecutor(1, get_context("spawn")) as other:
        game = game_from(other.submit(whole_game, armies).result())
    seconds, found = timed(lambda: debrief(game, game.line()))
    sight = baseline()[0]
    print(f"\n{armies}: {seconds:.1f} s, {seconds / sight:.1f} baselines of {sight:.1f} s")
    print(f"{len(found.mistakes)} mistakes")
    assert seconds <= 10 * sight
