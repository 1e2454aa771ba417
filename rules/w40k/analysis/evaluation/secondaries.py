"""What a side's secondaries should pay in the rest of the battle: those in hand, and those to be drawn."""

from collections.abc import Sequence

import numpy as np

from geometry.shapes import Floats
from rules.core.stored import Side, opponent
from rules.w40k.analysis.evaluation.attrition import TINY, Attrition, Outcome
from rules.w40k.analysis.evaluation.promise import about_to_move, promise
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import ResultWeights
from rules.w40k.engine.missions.awards import BATTLE_CAPS
from rules.w40k.engine.missions.hands import DRAWN_CARDS
from rules.w40k.engine.missions.tasks import forecast
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS


def _in_hand(position: Position, side: Side) -> tuple[float, float]:
    """What its cards pay as the table stands, and how much more they promise."""
    turn, missions = position.turn, position.missions
    cards = [card for card in missions.in_play(side) if card.kind == "secondary"]
    if not cards:
        return 0.0, 0.0
    due = {card.id: 0.0 for card in cards}
    for award in forecast(position, side):
        due[award.card] = due.get(award.card, 0.0) + award.vp
    playing = turn.side == side and turn.phase not in ("command", "end")
    evaluation = Evaluation(position, side) if playing else about_to_move(position, side)
    hopes = [promise(evaluation, card) if evaluation.position.turn.round <= ROUNDS else 0.0 for card in cards]
    return sum(due[card.id] for card in cards), sum(
        max(0.0, hope - due[card.id]) for card, hope in zip(cards, hopes, strict=True)
    )


class Secondaries:
    def __init__(self, position: Position, side: Side, attrition: Attrition) -> None:
        missions, self.side, self._armies = position.missions, side, attrition.armies
        hand = missions.hand(side)
        self._draws = [DRAWN_CARDS * (turn.side == side and turn.phase != "end") for turn in attrition.turns]
        """Fixed cards, and those that a record does not name, are taken to pay as drawn ones do."""
        self._due = self._hopes = 0.0
        if hand.approach == "tactical" and (hand.active or hand.discarded):
            self._draws[0] = sum((task.kind, task.side) == ("draw", side) for task in missions.tasks)
            self._due, self._hopes = _in_hand(position, side)
        scored = sum(each.vp for each in missions.awards if (each.side, each.group) == (side, "secondary"))
        self._room = BATTLE_CAPS["secondary"] - scored

    def pay(self, outcomes: Sequence[Outcome], weights: ResultWeights) -> Floats:
        """The mean VP still to come in each case. A card pays more to the side with more left."""
        side, enemy = self.side, opponent(self.side)
        total = np.full(len(outcomes[0].lost[side]), self._due + weights.hopes * self._hopes)
        for outcome, draws in zip(outcomes, self._draws, strict=True):
            ours, theirs = (outcome.left[each] @ self._armies[each].worth for each in (side, enemy))
            total += draws * weights.card * 2 * ours / (ours + theirs + TINY)
        return np.asarray(np.minimum(total, self._room))
