"""How a battle is expected to end: the score, and what each side's cards would add over the rest of it."""

from statistics import NormalDist

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Floats
from rules.core.stored import SIDES, Side
from rules.w40k.analysis.evaluation.attrition import Attrition, Outcome
from rules.w40k.analysis.evaluation.primary import Primary
from rules.w40k.analysis.evaluation.secondaries import Secondaries
from rules.w40k.analysis.evaluation.weights import RESULT, ResultWeights
from rules.w40k.catalogue.missions import with_missions
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS, TURN_PHASES

LEAST_LEFT = 0.2


class Expected(Struct, frozen=True):
    """The attacker's final lead, in VP."""

    lead: float
    spread: float
    """Its standard deviation."""
    prices: dict[str, float] = {}
    """What each living unit adds to it, by lasting through the turn under way."""

    @property
    def chance(self) -> float:
        """That the attacker wins. A draw counts as half."""
        return (
            NormalDist(0.0, self.spread).cdf(self.lead)
            if self.spread
            else (1 + float(np.sign(self.lead))) / 2
        )


class Forecast:
    """Of a battle that is under way."""

    def __init__(self, position: Position) -> None:
        self.vp, self.attrition = position.turn.vp, Attrition(position)
        self.primary = {side: Primary(position, side) for side in SIDES}
        self.secondaries = {side: Secondaries(position, side, self.attrition) for side in SIDES}

    @property
    def turns_left(self) -> float:
        turns = self.attrition.turns
        return len(turns) - TURN_PHASES.index(turns[0].phase) / len(TURN_PHASES)

    def outcomes(self, weights: ResultWeights, without: list[str]) -> list[Outcome]:
        """The first case is the armies as they are. Each further one lacks one of these units."""
        left: dict[Side, Floats] = {
            side: np.array([[unit.id != gone for unit in army.units] for gone in (None, *without)], float)
            for side, army in self.attrition.armies.items()
        }
        return list(self.attrition.outcomes(left, weights))

    def leads(self, outcomes: list[Outcome], weights: ResultWeights) -> Floats:
        turn = outcomes[0].turn
        ours, theirs = (
            self.vp.of(side)
            + self.primary[side].pay(outcomes, weights)
            + self.secondaries[side].pay(outcomes, weights)
            + weights.initiative * (turn.side == side and turn.phase in ("command", "movement"))
            for side in SIDES
        )
        return ours - theirs

    def expected(self, weights: ResultWeights = RESULT) -> Expected:
        names = [unit.id for army in self.attrition.armies.values() for unit in army.units]
        outcomes = self.outcomes(weights, names)
        lead, *without = self.leads(outcomes, weights).tolist()
        lasting = np.concatenate([outcomes[0].left[side][0] for side in SIDES]).clip(LEAST_LEFT)
        prices = dict(zip(names, ((lead - np.array(without)) / lasting).tolist(), strict=True))
        return Expected(lead, weights.spread * self.turns_left**weights.growth, prices)


def expected_result(position: Position) -> Expected:
    """A game that names no missions is given the layout's. Before the battle, either side may go first."""
    turn = position.turn
    if turn.finished or turn.round > ROUNDS:
        return Expected(turn.vp.attacker - turn.vp.defender, 0.0)
    if not all(position.missions.hand(side).primary for side in SIDES):
        position = with_missions(position)
    if turn.tick:
        return Forecast(position).expected()
    openings = (replace(turn, round=1, side=side, first=side, phase="command") for side in SIDES)
    one, other = (Forecast(replace(position, turn=each)).expected() for each in openings)
    return Expected((one.lead + other.lead) / 2, float(np.hypot(one.spread, (one.lead - other.lead) / 2)))


def chance_of_winning(position: Position, side: Side) -> float:
    """A draw counts as half."""
    chance = expected_result(position).chance
    return chance if side == "attacker" else 1 - chance
