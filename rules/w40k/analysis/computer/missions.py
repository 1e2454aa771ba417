"""The sparring partner's answers to the missions' questions."""

from collections.abc import Callable

import numpy as np
from shapely import Point

from rules.w40k.analysis.evaluation.ground import following, gaps_from
from rules.w40k.analysis.evaluation.promise import about_to_move, chance_to_destroy, due_next, promise
from rules.w40k.analysis.evaluation.strikes import pace_of, worth
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.stations import centre, spots_of
from rules.w40k.engine.decisions import Choice, Decision
from rules.w40k.engine.driver import Answer
from rules.w40k.engine.missions.actions import operation_of
from rules.w40k.engine.missions.questions import Question
from rules.w40k.rulings.regions import centre as middle
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS


def answer(position: Position, decision: Decision) -> Answer:
    ask = decision.mission
    assert ask
    thinking = _THINKING.get(ask.kind)
    plain = "" if ask.kind in ("achieve", "doubt") else "It suits its cards best"
    return (thinking and thinking(position, ask)) or Answer(decision.default, plain)


def _chosen(*ids: str, why: str = "") -> Answer:
    return Answer(Choice("chosen", targets=ids), why)


def _weakest(position: Position, ask: Question) -> tuple[float, str]:
    evaluation = about_to_move(position, ask.side)
    cards = map(position.missions.card, ask.options)
    return min(
        (max(promise(evaluation, card), due_next(position, ask.side, card)), card.id) for card in cards
    )


def _discard(position: Position, ask: Question) -> Answer:
    """Keeping a card costs nothing, so only the one that pays a CP goes."""
    if position.turn.round >= ROUNDS:
        spent = [
            c for c in ask.options if all(line.turn == "own" for line in position.missions.card(c).lines)
        ]
        return _chosen(*spent[:1], why="It has no turn left in which to score that")
    vp, card = _weakest(position, ask)
    if WEIGHTS.kept_card * WEIGHTS.vp * vp >= Evaluation(position, ask.side).cp_price():
        return _chosen()
    return _chosen(card, why="A CP is worth more than its chance of scoring that")


def _swap(position: Position, ask: Question) -> Answer:
    """Few cards can be scored in the first round, so a fresh one would be no better."""
    if position.turn.round < 2:
        return _chosen()
    vp, card = _weakest(position, ask)
    gain = WEIGHTS.vp * (WEIGHTS.fresh_card - vp) - Evaluation(position, ask.side).cp_price()
    return _chosen(card, why="That card is out of its reach") if gain > 0 else _chosen()


def _achieve(position: Position, ask: Question) -> Answer | None:
    """It waits where the same deed pays twice as much when the enemy's turn ends."""
    lines, turn = position.missions.card(position.missions.tasks[0].card).lines, position.turn
    now, then = (
        max((line.vp for line in lines if line.turn == whose), default=0) for whose in ("own", "enemy")
    )
    if turn.side == ask.side and then > 2 * now > 0 and following(turn).round <= ROUNDS:
        return _chosen("keep", why="It pays more if it still holds after their turn")
    return None


def _choose(position: Position, ask: Question) -> Answer | None:
    task = position.missions.tasks[0]
    operation = operation_of(position.missions, task.card, task.operation)
    units = ask.options.keys() <= {unit.id for unit in position.units}
    if not (units or operation.opponent_chooses):
        return None
    evaluation = about_to_move(position, task.side)
    ground = evaluation.ground

    def rank(name: str) -> float:
        """Their hardest objective, the enemy that is easiest to destroy, or the best-placed friend."""
        if operation.opponent_chooses:
            return -ground.lead(name, ground.now[name]).holders()[0] if name in ground.now else 0.0
        unit = position.unit(name)
        if operation.target.of == "enemy":
            return chance_to_destroy(evaluation, unit)
        if not unit.on_table:
            return -np.inf
        if task.subject in ground.names:
            gap = gaps_from(position.terrain, spots_of(unit))[:, ground.names.index(task.subject)].min()
            return float(-max(gap - 1, 0.0) / (pace_of(unit) + 1) + len(unit.living) / 100)
        # It must get out of its own half, and live.
        to_go = middle(position.terrain).distance(Point(centre(unit))) - pace_of(unit)
        return float(np.log(worth(unit)) - max(to_go, 0.0) / 3)

    return _chosen(*sorted(ask.options, key=rank, reverse=True)[: ask.most], why="It suits its cards best")


_THINKING: dict[str, Callable[[Position, Question], Answer | None]] = {
    "discard": _discard,
    "swap": _swap,
    "achieve": _achieve,
    "choose": _choose,
}
