"""The expected result against how games end. WARBOARD_GAMES and WARBOARD_POINTS size the run."""

import os

from geometry import compiled
from rules.w40k.analysis.computer.play import play_out
from rules.w40k.analysis.evaluation.result import chance_of_winning
from tests.benchmarks.test_sparring import mirror_game

FIRST_SEED = 9000
"""The weights were fitted on seeds below 6,000."""


def test_at_the_end_of_round_two_it_picks_three_winners_in_four():
    """The sparring partner plays both sides of mirror matches. The baseline picks whoever leads in VP."""
    compiled.warm()
    picked, led, errors = [], [], []
    for number in range(int(os.environ.get("WARBOARD_GAMES", 60))):
        game = mirror_game(FIRST_SEED + number, int(os.environ.get("WARBOARD_POINTS", 750)))
        vp = game.position(play_out(game, game.seed)).turn.vp
        then = next(each for each in map(game.position, game.line()) if each.turn.round == 3)
        if vp.attacker != vp.defender:
            won, chance, lead = vp.attacker > vp.defender, chance_of_winning(then, "attacker"), then.turn.vp
            picked.append((chance > 0.5) == won)
            led.append(0.5 if lead.attacker == lead.defender else (lead.attacker > lead.defender) == won)
            errors.append((chance - won) ** 2)
    print(f"\nPicked {sum(picked)} of {len(picked)} winners; the score alone picks {sum(led):g}")
    print(f"Mean squared error of the chance: {sum(errors) / len(errors):.3f}; always saying 50% has 0.250")
    assert sum(picked) >= 0.75 * len(picked)
