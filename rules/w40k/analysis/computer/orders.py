"""What an order is worth. Officers, orders and units multiply, and all are offered again after each use."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.abilities.sense import OF_HOLDER, asks, conditions_in
from rules.w40k.analysis.evaluation.approaches import without_steps
from rules.w40k.analysis.evaluation.rule_gains import rule_gain
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.engine.faction.offers import Offer
from rules.w40k.rulings.holders import holding_of
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position
from rules.w40k.state.rules import Clause
from rules.w40k.state.turn import RuleUse

AUDITIONS = 2
"""An order with a price is weighed for more units than this only if it has earned half of that price."""


@lru_cache(maxsize=1024)
def is_order(clause: Clause) -> bool:
    """It only gives a friend the effects of a mode, and so is worth the same whoever gives it."""
    more = clause.effects or clause.roll or any(each.do or each.plus for each in clause.every())
    if more or clause.to != "friend" or {mode.to for mode in clause.modes} != {None}:
        return False
    asked = (top for mode in clause.modes for effect in mode.effects for top in effect.when)
    return not any(asks(each, *OF_HOLDER, "own_mark") for top in asked for each in conditions_in(top))


class Orders:
    """The orders of one decision. Each is weighed as if no other unit had one, so that its worth keeps."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._position, self._side = without_steps(evaluation.position), evaluation.side
        self._earned: dict[object, dict[tuple[str, ...], float]] = defaultdict(dict)

    def gain(self, offer: Offer, use: RuleUse, price: float) -> float:
        clause = offer.usable.clause
        # One that can be bought as any phase starts may as well wait for the attacks that it is weighed by.
        any_phase = clause.at == "start" and not clause.phase
        if price > 0 and any_phase and self._position.turn.phase not in ("shooting", "fight"):
            return -np.inf
        order = tuple(mode for mode in clause.modes if mode.name in use.modes), clause.until, offer.happened
        earned = self._earned[order]
        if use.targets not in earned:
            if price > 0 and len(earned) >= AUDITIONS and max(earned.values()) < price / 2:
                return -np.inf
            turn = self._position.turn
            uses = tuple(each for each in turn.uses if each.targets == use.targets or not self._orders(each))
            alone = resolve(replace(self._position, turn=replace(turn, uses=uses)))
            evaluation, known = _weighed(alone, self._side)
            if (order, use.targets) not in known:
                known[order, use.targets] = rule_gain(evaluation, offer, use)
            earned[use.targets] = known[order, use.targets]
        return earned[use.targets]

    def _orders(self, use: RuleUse) -> bool:
        holding = holding_of(self._position, use) if use.modes and use.side == self._side else None
        return holding is not None and is_order(holding.rule.clauses[use.clause])


@lru_cache(maxsize=8)
def _weighed(position: Position, side: Side) -> tuple[Evaluation, dict[object, float]]:
    return Evaluation(position, side), {}
