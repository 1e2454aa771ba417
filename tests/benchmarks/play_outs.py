"""Two branches of one game, played to the end by the computer on the same luck."""

from collections import Counter
from random import Random

import numpy as np

from rules.core.stored import opponent
from rules.w40k.analysis.computer.sparring import sparring
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.analysis.review.retry import play_better, retry
from rules.w40k.engine import driver, engine
from rules.w40k.engine.decisions import BattleOver, Choice, DiceToRoll
from rules.w40k.engine.rolls import thrown
from rules.w40k.state.turn import TURN_PHASES

STEPWISE = driver.Pace(roll=False, defaults=False)
FIGURES = ("VP at the end", "VP a round later", "army points a round later")


class Luck:
    """Fair dice that depend on what they are rolled for, and not on what came before.

    So a weapon that fires in the same phase of two branches rolls alike, and the same cards are drawn.
    """

    def __init__(self, seed):
        self._seed, self._made = seed, Counter()

    def roll(self, position, dice):
        weapon = dice.prompt.partition(":")[0] if dice.unit else ""
        purpose = position.turn.moment, dice.side, dice.unit, dice.title, weapon
        self._made[purpose] += 1
        key = f"{self._seed} {purpose} {self._made[purpose]}"
        if not dice.among:
            return thrown(dice, Random(key).getrandbits(64))
        # Each card has its own ticket, so that decks which differ by a card still mostly give the same one.
        card = min(dice.among, key=lambda each: Random(f"{key} {each}").random())
        return Choice(faces=(dice.among.index(card) + 1,))


@driver.seldom_collected()
def _played(position, luck, until=lambda _: False):
    while not (isinstance(asked := engine.pending(position), BattleOver) or until(position)):
        if isinstance(asked, DiceToRoll):
            choice = luck.roll(position, asked)
        else:
            choice = sparring(position, asked).choice if asked.move or not asked.routine else asked.default
        position = engine.apply(position, choice)[0]
    return position


def _margins(position, luck, side):
    """The side's lead in each of FIGURES."""
    tick, other = position.turn.tick + 2 * len(TURN_PHASES), opponent(side)
    later = _played(position, luck, lambda each: each.turn.tick >= tick)
    vp = [each.turn.vp.of(side) - each.turn.vp.of(other) for each in (_played(later, luck), later)]
    return np.array([*vp, sum(map(worth, later.army(side))) - sum(map(worth, later.army(other)))])


def _advised(game, mistake, luck):
    """After the coach's option, made as the window makes it, and whether all of it could be."""
    node, whole = play_better(game, retry(game, mistake, STEPWISE), mistake, STEPWISE)
    while not whole and isinstance(dice := engine.pending(game.position(node)), DiceToRoll):
        rolled = driver.take(game, node, luck.roll(game.position(node), dice))
        node, whole = play_better(game, rolled, mistake, STEPWISE)
    return game.position(node), whole


def gained(game, mistake, blundered, seed):
    """What the coach's option gains over the blunder in each of FIGURES, and whether it was made whole.

    Both are played on from before any die, so the game that the coach saw has no part in it.
    """
    position, whole = _advised(game.copy(), mistake, luck := Luck(seed))
    worse = _margins(game.position(blundered), Luck(seed), mistake.side)
    return _margins(position, luck, mistake.side) - worse, whole
