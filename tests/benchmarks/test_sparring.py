"""The sparring partner against an earlier one. WARBOARD_GAMES and WARBOARD_POINTS size the run."""

import os
import time
from collections import Counter
from random import Random

import numpy as np
from msgspec.structs import replace

from geometry import compiled
from rules.core.stored import SIDES, opponent
from rules.record.game import Game
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.analysis.computer.sparring import sparring
from rules.w40k.catalogue.armies import SAMPLES
from rules.w40k.engine import driver
from tests.benchmarks.earlier_partner import earlier_sparring
from tests.support.whole_games import faults, seeded_game

FIRST_SEED = 7000
"""The weights were set on lower seeds."""


def mirror_game(seed, points):
    """Both sides have the same random part of a sample army."""
    name = sorted(SAMPLES)[seed % len(SAMPLES)]
    whole = seeded_game(seed, name, name)
    pairs, units = list(zip(*map(whole.start.army, SIDES), strict=True)), []
    for pair in Random(seed).sample(pairs, len(pairs)):
        if sum(unit.points for unit in (*units, *pair)) <= 2 * points:
            units += pair
    if not any(has_keyword(unit, "Infantry") for unit in units):
        units = [unit for unit in units if not has_keyword(unit, "Dedicated Transport")]
    players = {side: replace(whole.start.player(side), points_limit=points) for side in SIDES}
    played = Game(whole.ruleset, replace(whole.start, units=tuple(units), **players))
    played.seed = seed
    return played


def match(played, side, earlier):
    """Returns the side's margin, and the CPU time of each of its turns, with the engine's share."""
    spent, mark = Counter(), time.process_time()

    def player(position, decision):
        nonlocal mark
        answer = sparring(position, decision) if decision.side == side else None
        spent[position.turn.round, position.turn.side] += time.process_time() - mark
        answer = answer or earlier(position, decision)
        mark = time.process_time()
        return answer

    vp = played.position(driver.run_on(played, driver.begin(played, 0, deploy=True), player=player)).turn.vp
    turns = [seconds for (round_, whose), seconds in spent.items() if round_ and whose == side]
    return vp.of(side) - vp.of(opponent(side)), turns


def test_it_wins_three_mirror_games_in_four_at_five_seconds_a_turn(tmp_path):
    """Each army and layout is played twice, with the sides swapped. The players deploy for themselves."""
    compiled.warm()
    earlier, margins, turns = earlier_sparring(tmp_path), [], []
    for game in range(int(os.environ.get("WARBOARD_GAMES", 60))):
        played = mirror_game(FIRST_SEED + game // 2, int(os.environ.get("WARBOARD_POINTS", 750)))
        margin, seconds = match(played, SIDES[game % 2], earlier)
        margins.append(margin)
        turns += seconds
        print(
            f"Seed {played.seed} as {SIDES[game % 2]}: {margin:+} VP, {max(seconds):.1f} s at most",
            flush=True,
        )
        assert faults(played) == []
    wins = sum(margin > 0 for margin in margins)
    print(f"\nWon {wins} of {len(margins)}, drew {margins.count(0)}; mean margin {np.mean(margins):+.1f} VP")
    print(f"A turn: median {np.median(turns):.1f} s, longest {max(turns):.1f} s")
    assert wins >= 0.75 * len(margins)
    assert max(turns) <= 5
