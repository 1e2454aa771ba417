"""The rest of a battle in outline: the armies close, share out the objectives and wear each other down.

Every figure is a mean. Arrays have a first axis of cases, so that many what-ifs run at once.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Floats
from rules.core.stored import SIDES, Side, opponent
from rules.core.terrain import polygon, table_region
from rules.w40k.analysis.evaluation.ground import DASH, following, gaps_from, oc_held
from rules.w40k.analysis.evaluation.intentions import Intentions, yet_to_move
from rules.w40k.analysis.evaluation.strikes import blows, charge_odds, fire, oc_of, pace_of, worth
from rules.w40k.analysis.evaluation.weights import ResultWeights
from rules.w40k.analysis.stations import base_radius, spots_of
from rules.w40k.rulings.moves.spec import KEEP_AWAY
from rules.w40k.rulings.objectives import objectives
from rules.w40k.state.position import Position, transport_of
from rules.w40k.state.turn import ROUNDS, Activity, Turn
from rules.w40k.state.units import Unit

ARRIVAL = 18.0
"""A unit in reserves counts as no further than this from anything."""
STRIKING_BACK = 0.4
"""What a unit's blows do in the enemy's turn, beside its own."""
SLOWING = 0.7
"""The ground that a unit covers grows as this power of its moves, since it stops to fight."""
TINY = 1e-9


def turns_left(turn: Turn) -> list[Turn]:
    """The one under way comes first."""
    found = []
    while turn.round <= ROUNDS and not turn.finished:
        found.append(turn)
        turn = replace(following(turn), phase="command")
    return found


def _spots(position: Position, unit: Unit) -> Floats:
    """Where it sets out from. With no place yet, that is the middle of its zone."""
    start = transport_of(position, unit) or unit
    if start.on_table and not position.could_be_anywhere(start):
        return spots_of(start)
    zone = position.terrain.zones.of(unit.side)
    return np.array((polygon(zone) if zone else table_region(position.terrain)).centroid.coords)


class Army:
    """What the outline needs of one side's living units."""

    def __init__(self, position: Position, side: Side, turns: list[Turn]) -> None:
        terrain, self.units = position.terrain, position.army(side)
        rides = [transport_of(position, unit) or unit for unit in self.units]
        spots = [_spots(position, unit) for unit in self.units]
        names = [each.id for each in objectives(terrain)]
        by_objective = len(self.units), len(names)
        self.worth = np.array([worth(unit) for unit in self.units])
        self.pace = np.array(
            [pace_of(each if each.living else u) for u, each in zip(self.units, rides, strict=True)]
        )
        self.oc = np.array([oc_of(replace(unit, battle_shocked=False)) for unit in self.units], float)
        self.at = np.reshape([each.mean(axis=0) for each in spots], (-1, 2))
        self.waiting = np.array([each.place == "reserves" for each in rides], bool)
        held = [oc_held(terrain, unit) for unit in self.units]
        self.held = np.reshape([each.get(name, 0.0) for each in held for name in names], by_objective)
        gaps = [
            gaps_from(terrain, at).min(axis=0) - base_radius(u)
            for u, at in zip(self.units, spots, strict=True)
        ]
        self.gaps = np.reshape(gaps, by_objective).clip(0)
        self.gaps[self.waiting] = ARRIVAL
        moves = [
            [turn.side == side and (index > 0 or yet_to_move(position, unit)) for unit in self.units]
            for index, turn in enumerate(turns)
        ]
        too_soon = np.array([turn.round < 2 for turn in turns])[:, None] & self.waiting  # 20.03
        self.moves = np.cumsum(np.array(moves, bool) & ~too_soon, axis=0)
        """How many each will have made, as each turn ends."""
        self.there = (self.moves > 0) | ~self.waiting


def _harm(army: Army, enemy: Army) -> Floats:
    """The points that shots, and blows, could take in each turn: by attacker, and then by target."""
    apart = np.linalg.norm(army.at[:, None] - enemy.at, axis=2)
    apart = np.where(army.waiting[:, None] | enemy.waiting, np.minimum(apart, ARRIVAL), apart)
    gaps = apart - (army.moves * army.pace)[:, :, None] - (enemy.moves * enemy.pace / 2)[:, None]
    found = np.zeros((2, *gaps.shape))
    for row, unit in enumerate(army.units):
        odds = charge_odds(replace(unit, activity=Activity("normal")), gaps[:, row])
        for column, target in enumerate(enemy.units):
            found[0, :, row, column] = fire(unit, target, np.maximum(gaps[:, row, column], KEEP_AWAY))
            found[1, :, row, column] = odds[:, column] * blows(unit, target)
    return np.asarray(found * army.there[:, :, None] * enemy.there[:, None])


class Outcome(Struct, frozen=True):
    """As one turn ends."""

    turn: Turn
    holds: dict[Side, Floats]
    """The chance of holding each objective."""
    lost: dict[Side, Floats]
    """How many units were destroyed in it."""
    left: dict[Side, Floats]
    """The share that is left of each unit."""


class Attrition:
    def __init__(self, position: Position) -> None:
        self.turns = turns_left(position.turn)
        self.armies = {side: Army(position, side, self.turns) for side in SIDES}
        self._harm = {side: _harm(self.armies[side], self.armies[opponent(side)]) for side in SIDES}
        active, secured = position.turn.side, {h.id: h.side for h in position.turn.holds if h.secured}
        self._secured = {
            side: np.array([secured.get(each.id) == side for each in objectives(position.terrain)], float)
            for side in SIDES
        }
        intentions = Intentions(position, active)
        self._aimed = np.array([intentions.harm_to(unit) for unit in position.army(opponent(active))])
        """In the turn under way, with the table's own lines of sight."""

    def outcomes(self, left: dict[Side, Floats], weights: ResultWeights) -> Iterator[Outcome]:
        """`left` is the share of each unit that each case begins with."""
        for index, turn in enumerate(self.turns):
            taken = {opponent(side): self._dealt(index, side, left, weights) for side in SIDES}
            lost = {side: left[side] - left[side] * np.exp(-taken[side]) for side in SIDES}
            left = {side: left[side] - lost[side] for side in SIDES}
            destroyed = {side: lost[side].sum(axis=1) for side in SIDES}
            yield Outcome(turn, self._holds(index, left, weights), destroyed, left)

    def _dealt(self, index: int, side: Side, left: dict[Side, Floats], weights: ResultWeights) -> Floats:
        """As a multiple of what is left of each enemy. Each unit favours the targets that it hurts most."""
        turn, theirs = self.turns[index], left[opponent(side)]
        shots, blows_ = self._harm[side][:, index]
        to_come = index > 0 or turn.phase in ("command", "movement")
        own = turn.side == side
        harm = weights.shots * shots * own + weights.blows * blows_ * (1.0 if own else STRIKING_BACK)
        aim = harm**2 * theirs[:, None]
        aim /= aim.sum(axis=2, keepdims=True) + TINY
        points = (left[side][:, :, None] * aim * harm).sum(axis=1) * to_come
        points *= weights.fading**index
        if own and not index:
            points = (1 - weights.seen) * points + weights.aimed * self._aimed
        if turn.round == 1 and turn.side == turn.first:
            points = points * weights.opening
        return np.asarray(points / (theirs * self.armies[opponent(side)].worth + TINY))

    def _presence(
        self, index: int, side: Side, left: Floats, weights: ResultWeights
    ) -> tuple[Floats, Floats]:
        """The chance that any unit is on each objective, and the mean Objective Control there."""
        army = self.armies[side]
        moves = army.moves[index][:, None]
        reach = weights.stride * np.maximum(moves, 1) ** SLOWING * (army.pace[:, None] + DASH)
        near = (
            np.exp(-((army.gaps / reach) ** 2))
            * (1 + weights.loyal * (army.held > 0))
            * (army.oc > 0)[:, None]
        )
        # A unit leaves an objective to its friends, so that the army spreads out.
        goes = near / (near.sum(axis=1, keepdims=True) + weights.idle)
        crowd = (left @ goes)[:, None] - left[:, :, None] * goes
        near = near * np.exp(-crowd)
        goes = near / (near.sum(axis=2, keepdims=True) + weights.idle)
        there = np.where(moves > 0, goes, army.held > 0) * left[:, :, None] ** weights.cling
        oc = np.where(moves > 0, army.oc[:, None], army.held)
        return 1 - (1 - there).prod(axis=1), (there * oc).sum(axis=1)

    def _holds(self, index: int, left: dict[Side, Floats], weights: ResultWeights) -> dict[Side, Floats]:
        there = {side: self._presence(index, side, left[side], weights) for side in SIDES}
        found = {}
        for side in SIDES:
            (ours, oc), (theirs, their_oc) = there[side], there[opponent(side)]
            us, them = (oc / (ours + TINY)) ** 2, (their_oc / (theirs + TINY)) ** 2
            alone = (ours + (1 - ours) * self._secured[side]) * (1 - theirs)
            found[side] = alone + ours * theirs * us / (us + them + TINY)
        return found
