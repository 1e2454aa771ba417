"""Fits `ResultWeights` by least squares: python -m tests.benchmarks.fit_result FOLDER

The games are played into the folder, or read from it. Each stage fits its weights to what they describe.
The present weights rest on 14 of these games and 30 mirror games, so a fresh fit will differ a little.
"""

import sys
from itertools import pairwise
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

SEEDS = range(36)


class Case(Struct):
    """A forecast, and what followed: the points left and objectives held after each turn, and the VP."""

    forecast: Forecast
    left: np.ndarray
    holds: np.ndarray
    vp: np.ndarray


def scored(position):
    awards = position.missions.awards
    groups = ("primary", "secondary")
    return np.array(
        [[sum(a.vp for a in awards if (a.side, a.group) == (s, g)) for s in SIDES] for g in groups]
    )


def cases_of(game, seed):
    """One for each turn: as it begins, or for one turn in three, at any moment."""
    turns, random = turns_of(steps_of(game, game.line()))[1:], Random(seed)
    ends = [turn[-1].after for turn in turns]
    left = np.array([[sum(map(worth, end.army(side))) for side in SIDES] for end in ends])
    holds = np.array([[[c.side == side for c in control(end).values()] for side in SIDES] for end in ends])
    moments = [(random.choice(turn) if random.random() < 1 / 3 else turn[0]).before for turn in turns]
    return [
        Case(Forecast(now), left[n:], holds[n:], scored(ends[-1]) - scored(now))
        for n, now in enumerate(moments)
    ]


def points_left(case, weights):
    """The nearest turns say most."""
    armies, outcomes = case.forecast.attrition.armies, case.forecast.outcomes(weights, [])
    left = [[each.left[side][0] @ armies[side].worth for side in SIDES] for each in outcomes]
    return (left - case.left) / np.arange(1, len(left) + 1)[:, None] ** 0.5


def holders(case, weights):
    holds = [[each.holds[side][0] for side in SIDES] for each in case.forecast.outcomes(weights, [])]
    return (holds - case.holds) / np.arange(1, len(holds) + 1)[:, None, None] ** 0.5


def vp_to_come(case, weights):
    forecast, outcomes = case.forecast, case.forecast.outcomes(weights, [])
    groups = forecast.primary, forecast.secondaries
    paid = [[group[side].pay(outcomes, weights)[0] for side in SIDES] for group in groups]
    return (paid - case.vp) / len(outcomes) ** 0.5


def least_squares(errors, cases, weights, names, rounds=2):
    """Gauss-Newton on the weights' logarithms, damped so that one which the games say little of stays put."""

    def with_logs(logs):
        return replace(weights, **dict(zip(names, np.exp(logs).tolist(), strict=True)))

    def residuals(logs):
        return np.concatenate([errors(case, with_logs(logs)).ravel() for case in cases])

    logs, nudges = np.log([getattr(weights, name) for name in names]), 0.1 * np.eye(len(names))
    for _ in range(rounds):
        now = residuals(logs)
        slopes = np.array([residuals(logs + nudge) - now for nudge in nudges]) / 0.1
        logs -= np.linalg.solve(slopes @ slopes.T + 20 * now.var() * np.eye(len(names)), slopes @ now).clip(
            -1, 1
        )
    return with_logs(logs)


def lead_error(case, weights):
    forecast = case.forecast
    final = forecast.vp.attacker - forecast.vp.defender + (case.vp @ (1, -1)).sum()
    return forecast.leads(forecast.outcomes(weights, []), weights) - final


def drift(pair, weights):
    """A fair forecast is not expected to move from one turn to the next."""
    return lead_error(pair[1], weights) - lead_error(pair[0], weights)


def spread_and_growth(cases, weights):
    """The likeliest, if errors are normal."""
    errors = np.concatenate([lead_error(case, weights) for case in cases])
    turns = np.array([case.forecast.turns_left for case in cases])
    spreads = {growth: np.mean((errors / turns**growth) ** 2) ** 0.5 for growth in np.arange(0.3, 1.2, 0.05)}
    growth = min(spreads, key=lambda each: np.log(spreads[each] * turns**each).sum())
    return replace(weights, spread=float(spreads[growth]), growth=float(growth))


STAGES = {
    points_left: ("shots", "blows", "opening", "fading", "seen", "aimed"),
    holders: ("stride", "loyal", "idle", "cling"),
    vp_to_come: ("deeds", "narrow", "other", "hopes", "card"),
}


def fitted(games):
    cases, weights = [case for game in games for case in game], RESULT
    for errors, names in STAGES.items():
        weights = least_squares(errors, cases, weights, names)
    weights = least_squares(
        drift, [pair for game in games for pair in pairwise(game)], weights, ("initiative",)
    )
    return spread_and_growth(cases, weights)


if __name__ == "__main__":
    compiled.warm()
    print(fitted([cases_of(played(seed, Path(sys.argv[1])), seed) for seed in SEEDS]))
