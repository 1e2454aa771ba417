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
from tests.benchmarks.planted import BLUNDERS, better_played, finish, margin, planted
from tests.benchmarks.sight_tables import baseline, timed
from tests.support.whole_games import seeded_game

FIRST_SEED = 6000
"""The coach was tuned on lower seeds."""


@pytest.fixture(autouse=True)
def compiled_kernels():
    compiled.warm()


def gains_by(game, mistake, blundered, play_outs):
    """For each seed, the final margin after the better move, less that after the blunder.

    Both leave one node, before any die. The game that the coach saw is not among them.
    """
    gains = []
    for number in range(play_outs):
        again = game.copy()
        again.seed = 1000 * game.seed + number
        ends = (finish(again, node) for node in (better_played(again, mistake), blundered))
        better, worse = (margin(again.position(end), mistake.side) for end in ends)
        gains.append(better - worse)
    return gains


def with_its_error(gains):
    error = f"{np.std(gains, ddof=1) / len(gains) ** 0.5:.1f}" if len(gains) > 1 else "unknown"
    return f"{np.mean(gains):+.1f} VP, standard error {error}"


def test_a_planted_blunder_is_among_the_top_three_and_the_better_move_does_better():
    games, seeds = int(os.environ.get("WARBOARD_GAMES", 50)), count(FIRST_SEED)
    play_outs = int(os.environ.get("WARBOARD_PLAY_OUTS", 8))
    found, gains = {each: [] for each in BLUNDERS}, []
    for _ in range(games):
        wanted = sorted(BLUNDERS, key=lambda each: len(found[each]))[:2]
        game, blunder, unit, nodes = next(filter(None, (planted(seed, wanted) for seed in seeds)))
        top = [each for each in debrief(game, game.line()).mistakes if each.side == unit.side][:3]
        named = next((each for each in top if each.unit == unit.id and each.node in nodes), None)
        found[blunder].append(bool(named))
        if named:
            gains.append(gains_by(game, named, nodes[0], play_outs))
        told = f"{named.cost:.0f} points, {with_its_error(gains[-1])}" if named else "not named"
        print(f"\n{game.seed} {blunder.__name__}: {told}", end="", flush=True)
    print("\n" + ", ".join(f"{kind.__name__} {sum(each)} of {len(each)}" for kind, each in found.items()))
    # One game's play-outs share a blunder, so each game counts once in the error.
    means = [np.mean(each) for each in gains]
    print(f"The better move, over {len(means)} games of {play_outs} seeds: {with_its_error(means)}")
    assert np.mean([each for kind in found.values() for each in kind]) >= 0.8
    assert np.mean(means) > 0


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
