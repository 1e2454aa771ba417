"""The exact chance of every state that a unit can be left in."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

import numpy as np

from geometry.shapes import Floats
from rules.analysis.odds.counts import NEGLIGIBLE, count_shape, wound_counts
from rules.analysis.odds.standing import Plan, Standing
from rules.battle.attacks.allocation import Wounds, next_mortal, next_struck
from rules.battle.attacks.estimates import loss_chances
from rules.battle.attacks.modifiers import NEVER
from rules.battle.attacks.pools import Pool

Outcomes = dict[Wounds, float]

MOST_STATES = 1200
MOST_COUNTS = 400_000
MOST_WORK = 4e9
"""Multiplications for one pool."""


class TooCostlyError(Exception):
    pass


def after_pool(standing: Standing, before: Outcomes, pool: Pool) -> Outcomes:
    """Raises TooCostlyError rather than take long."""
    alike: dict[Plan | None, Outcomes] = {}
    for wounds, chance in before.items():
        alike.setdefault(standing.plan(pool, wounds), {})[wounds] = chance
    after = alike.pop(None, {})
    for plan, starts in alike.items():
        assert plan is not None
        for wounds, chance in _resolved(standing, plan, pool, starts).items():
            after[wounds] = after.get(wounds, 0.0) + chance
    return after


class _Chain:
    """Every state that one pool can lead to, and the matrices of one blow's effect on them."""

    def __init__(self, standing: Standing, plan: Plan, starts: Outcomes) -> None:
        self.bodies, self.plan = standing.bodies, plan
        self.states = list(starts)
        self._rows = {wounds: row for row, wounds in enumerate(self.states)}
        self._struck: list[int | None] = []
        saveable, devastating = [], []
        # The list grows as the loop finds new states.
        for row, wounds in enumerate(self.states):
            self._struck.append(next_struck(self.bodies, wounds, plan.order))
            saveable += self._blow(row, self._struck[row])
            if plan.attack.devastating:
                devastating += self._blow(row, next_mortal(self.bodies, wounds, plan.picked))
            if len(self.states) > MOST_STATES:
                raise TooCostlyError
        self._saveable, self.devastating = self._matrix(saveable), self._matrix(devastating)

    def _blow(self, row: int, struck: int | None) -> list[tuple[int, int, float]]:
        if struck is None:
            return [(row, row, 1.0)]
        wounds, found = self.states[row], []
        for lost, chance in enumerate(loss_chances(self.plan.attack.D, self.bodies[struck].feel_no_pain)):
            if chance:
                after = (*wounds[:struck], max(0, wounds[struck] - lost), *wounds[struck + 1 :])
                if after not in self._rows:
                    self._rows[after] = len(self.states)
                    self.states.append(after)
                found.append((row, self._rows[after], chance))
        return found

    def _matrix(self, entries: list[tuple[int, int, float]]) -> Floats:
        matrix = np.zeros((len(self.states), len(self.states)))
        if entries:
            rows, columns, chances = zip(*entries, strict=True)
            np.add.at(matrix, (rows, columns), chances)
        return matrix

    def save_die(self, fails: Callable[[int], bool]) -> Floats:
        """The effect of a save die that fails for these groups."""
        hurt = np.array([struck is not None and fails(self.bodies[struck].group) for struck in self._struck])
        return np.where(hurt[:, None], self._saveable, np.eye(len(hurt)))


def _resolved(standing: Standing, plan: Plan, pool: Pool, starts: Outcomes) -> Outcomes:
    rows, columns = count_shape(plan.attack, pool.fixed, pool.random)
    if rows * max(rows, columns) > MOST_COUNTS:
        raise TooCostlyError
    counts = wound_counts(plan.attack, pool.fixed, pool.random)
    chain = _Chain(standing, plan, starts)
    saves = standing.saves(plan)
    faces = saves[plan.order[0]].faces()
    # Faces between two groups' save numbers all do the same, and those from the worst save up do nothing.
    limits = sorted({1, *(min(NEVER, save.need) for save in saves.values())})
    size = len(chain.states)
    if (len(limits) - 2) * len(counts) ** 2 * size**2 / 2 > MOST_WORK:
        raise TooCostlyError

    # Row n of `left` is the state after n dice, given that all lie in the bands of faces taken so far.
    left = np.zeros((len(counts), size))
    left[0, : len(starts)] = list(starts.values())
    covered = 0.0
    for low, high in pairwise(limits):
        band = sum(faces[low - 1 : high - 1])
        die = chain.save_die(lambda group, low=low: low < saves[group].need)  # type: ignore[misc]
        if covered:
            left = _then(left, die, _binomials(len(left), band / (covered + band)))
        else:
            for dice in range(1, len(left)):
                left[dice] = left[dice - 1] @ die
        covered += band

    by_devastating = counts.T @ _binomials(len(left), min(1.0, covered)) @ left
    final = by_devastating[-1]
    for fewer in by_devastating[-2::-1]:
        final = final @ chain.devastating + fewer
    return {
        wounds: chance
        for wounds, chance in zip(chain.states, final.tolist(), strict=True)
        if chance > NEGLIGIBLE
    }


def _then(left: Floats, die: Floats, split: Floats) -> Floats:
    """Adds a band of higher faces, whose dice are taken after all the lower ones (05.04)."""
    after = np.zeros_like(left)
    for higher in range(len(left)):
        after[higher:] += split[higher:, higher, None] * left
        left = left[:-1] @ die
    return after


@lru_cache(maxsize=64)
def _binomials(size: int, chance: float) -> Floats:
    """The chance of k successes (columns) in n tries (rows)."""
    table = np.zeros((size, size))
    table[0, 0] = 1.0
    for tries in range(1, size):
        table[tries] = table[tries - 1] * (1 - chance)
        table[tries, 1:] += table[tries - 1, :-1] * chance
    return table
