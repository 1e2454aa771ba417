"""What a unit could go on to do from each station, in the turns after this one."""

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from geometry.caches import per_table
from geometry.shapes import Flags, Floats
from rules.w40k.analysis.evaluation.ground import DASH
from rules.w40k.analysis.evaluation.strikes import (
    blows,
    fire,
    oc_of,
    pace_of,
    prefers_shooting,
    worth,
)
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.stations import Stations, bearing, is_stopped_by_walls, stations_of
from rules.w40k.state.position import passengers
from rules.w40k.state.turn import ROUNDS
from rules.w40k.state.units import Unit

MIDFIELD = 10.0
"""The inches from the table's centre."""


class Later:
    def __init__(self, evaluation: Evaluation, unit: Unit) -> None:
        position = evaluation.position
        self.evaluation, self.unit, self.stations = evaluation, unit, stations_of(position.terrain)
        self._with_riders = unit, *passengers(position, unit)
        self._turns = ROUNDS - evaluation.ground.turn.round
        self._turns += not position.turn.round or position.turn.side != unit.side
        self._nothing: Floats = np.zeros(len(self.stations.at))

    def gains(self, on: Mapping[str, Flags], errands: Floats) -> Floats:
        """`on` has the stations of each objective, and `errands` what the cards will still offer."""
        if self._turns <= 0:
            return self._nothing
        places = sum((np.where(there, self._objective(name), 0.0) for name, there in on.items()), errands)
        strikes = sum(map(self._attacks, self._with_riders), self._nothing)
        return WEIGHTS.later_ground * self._drawn(places) + self._drawn(strikes) + self._at_hand()

    def _objective(self, name: str) -> float:
        ground, oc = self.evaluation.ground, sum(map(oc_of, self._with_riders))
        lead, stake = (
            ground.lead(name, ground.others(ground.later[name], self.unit)),
            ground.stakes_later[name],
        )
        wanted = lead.worth(stake, oc) - lead.worth(stake) + WEIGHTS.spare * float(stake.sum()) * bool(oc)
        return wanted * (1.0 + WEIGHTS.held_on * min(self._turns - 1, 2))

    def _attacks(self, fighter: Unit) -> Floats:
        evaluation, shots, fights = self.evaluation, self._nothing, self._nothing
        for enemy in evaluation.position.enemies(self.unit):
            seen = bearing(self.stations, enemy)
            left = (1 - evaluation.intentions.share_lost(enemy, self.unit)) * evaluation.priority(enemy)
            harm = WEIGHTS.cover * fire(fighter, enemy, seen.gap) * np.where(seen.clear, 1.0, 0.5)
            shots = np.maximum(shots, left * harm)
            if (dealt := blows(fighter, enemy)) > harm.max():
                won = dealt - blows(enemy, fighter) * (1 - dealt / worth(enemy)) / 2
                fights = np.maximum(fights, left * won * np.clip((12 - seen.gap) / 9, 0.0, 1.0))
        return WEIGHTS.later_attacks * shots + WEIGHTS.later_charges * fights

    def _at_hand(self) -> Floats:
        """Fights and cards that cannot be foreseen fall mostly in midfield."""
        stations, table = self.stations, self.stations.terrain.table
        middle = int(stations.distances(np.array([table]) / 2).argmin())
        walk = (stations.walks(self.unit)[middle] + stations.apart[middle]) / 2
        keen = sum(worth(each) * (0.5 if prefers_shooting(each) else 1.0) for each in self._with_riders)
        near = np.clip(1 - (walk - MIDFIELD) / (min(table) / 2), 0.0, 1.0)
        return np.asarray(WEIGHTS.at_hand * self.evaluation.strength * keen * near)

    def _drawn(self, gains: Floats) -> Floats:
        """From each station, the best of these gains, less for each move that it takes to get there."""
        goals = np.flatnonzero(gains > 0.3 * gains.max())
        fading = _fading(self.stations, is_stopped_by_walls(self.unit), pace_of(self.unit), self._turns)
        return np.asarray((gains[goals, None].astype(np.float32) * fading[goals]).max(axis=0, initial=0.0))


@per_table(lru_cache(12))
def _fading(stations: Stations, walled: bool, pace: float, turns: int) -> Floats:
    """What is left of a gain at each station, from each other."""
    walks = (stations.round_walls if walled else stations.apart).astype(np.float32)
    further = np.maximum(walks - pace, 0.0) / (pace + DASH / 2)
    fading = np.exp(math.log(WEIGHTS.patience) * (further + 0.25 * np.minimum(walks / (pace + 0.1), 1.0)))
    return np.asarray(fading * (further <= turns - 0.6))
