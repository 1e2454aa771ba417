"""The expected result against how games end.

WARBOARD_GAMES and WARBOARD_POINTS size the run. WARBOARD_FOLDER keeps its games for the next.
"""

import os
from pathlib import Path
from statistics import NormalDist

import numpy as np

from geometry import compiled
from rules.core.stored import SIDES
from rules.w40k.analysis.evaluation.result import chance_of_winning
from rules.w40k.analysis.evaluation.strikes import worth
from tests.benchmarks.mixed_games import POINTS, is_mirror, played

FIRST_SEED = 9000
"""The weights were fitted on lower seeds."""


def baselines(position):
    """With three rounds left, by least-squares fits to mirror games that leave the table out."""
    lead = position.turn.vp.attacker - position.turn.vp.defender
    ours, theirs = (sum(map(worth, position.army(side))) for side in SIDES)
    chance = NormalDist(0, 11.4 * 3**0.5).cdf
    return chance(lead), chance(lead + 3 * 21 * (ours - theirs) / max(ours + theirs, 1))


def picked(chances, won):
    """An even chance counts as half a pick."""
    return np.where(chances == 0.5, 0.5, (chances > 0.5) == won).sum()


def test_at_the_end_of_round_two_it_picks_three_winners_in_four(tmp_path):
    """Drawn games are left out. Always saying 50% has a squared error of 0.250."""
    compiled.warm()
    folder, rows = Path(os.environ.get("WARBOARD_FOLDER", tmp_path)), []
    for seed in range(FIRST_SEED, FIRST_SEED + int(os.environ.get("WARBOARD_GAMES", 60))):
        game = played(seed, folder, int(os.environ.get("WARBOARD_POINTS", POINTS)))
        vp = game.position(game.end).turn.vp
        then = next(each for each in map(game.position, game.line()) if each.turn.round == 3)
        if vp.attacker != vp.defender:
            won = vp.attacker > vp.defender
            rows.append((is_mirror(seed), won, chance_of_winning(then, "attacker"), *baselines(then)))
    mirror, won, *chances = np.array(rows).T
    for title, among in ("All", mirror >= 0), ("Different armies", mirror == 0), ("Mirrors", mirror == 1):
        print(f"\n{title}, {among.sum()} games")
        for name, each in zip(
            ("The forecast", "The score", "The score and points left"), chances, strict=True
        ):
            error = ((each - won)[among] ** 2).sum() / max(1, among.sum())
            print(f"  {name} picks {picked(each[among], won[among]):g}; squared error {error:.3f}")
    sureness = np.maximum(chances[0], 1 - chances[0]).mean()
    print(f"The forecast gave its picks {sureness:.0%} on average")
    assert picked(chances[0], won) >= 0.75 * len(won)
