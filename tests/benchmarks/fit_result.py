"""Fits `ResultWeights` by least squares: python -m tests.benchmarks.fit_result FOLDER

The games are played into the folder, or read from it. Each stage fits its weights to what they describe.
"""

import sys
from pathlib import Path
from random import Random

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry import compiled
from rules.core.stored import SIDES
from rules.w40k.analysis.evaluation.result import Forecast
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.analysis.evaluation.weights import RESULT
from rules.w40k.analysis.review.turns import steps_of, turns_of
from rules.w40k.rulings.objectives import control
from tests.benchmarks.mixed_games import played

SEEDS = range(72)


class Case(Struct):
    """A forecast, and what followed: by turn and side, the points left and the objectives held; and the VP."""

    forecast: Forecast
    left: np.ndarray
    holds: np.ndarray
    vp: np.ndarray


def scored(position):
    awards = position.missions.awards
    groups = ("primary", "secondary")
    return np.array([[sum(a.vp for a in awards if (a.side, a.group) == (s, g)) for s in SIDES] for g in groups])


def cases_of(game, seed):
    """One for each turn: as it begins, or for one turn in three, at any moment."""
    turns, random = turns_of(steps_of(game, game.line()))[1:], Random(seed)
    ends = [turn[-1].after for turn in turns]
    left = np.array([[sum(map(worth, end.army(side))) for side in SIDES] for end in ends])
    holds = np.array([[[c.side == side for c in control(end).values()] for side in SIDES] for end in ends])
    moments = [(random.choice(turn) if random.random() < 1 / 3 else turn[0]).before for turn in turns]
    return [
        Case(Forecast(now), left[n:], holds[n:], scored(ends[-1]) - scored(now)) for n, now in enumerate(moments)
    ]
