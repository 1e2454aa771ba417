"""How a battle is expected to end, from the score, the turns in hand and what is left of each army.

Objectives are left out: once those three were known, they told nothing more of how computer games ended.
"""

from statistics import NormalDist

from msgspec import Struct

from rules.core.stored import Side, opponent
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS, Turn


class Standing(Struct, frozen=True):
    """Each figure but the last is one side's, less the other's."""

    vp: int
    turns: float
    material: float
    """As a share of all the points that are left."""
    rounds_left: float


def _turns_left(turn: Turn, side: Side) -> float:
    """A turn scores as it begins and as it ends, so between the two it counts for half."""
    if turn.finished or not turn.tick:
        return 0.0 if turn.finished else ROUNDS
    now = 1.0 if turn.phase == "command" else 0.0 if turn.phase == "end" else 0.5
    return max(0, ROUNDS - turn.round) + (now if turn.side == side else float(side != turn.first))


def standing(position: Position, side: Side) -> Standing:
    turn, enemy = position.turn, opponent(side)
    ours, theirs = (sum(map(worth, position.army(each))) for each in (side, enemy))
    own_turns, their_turns = _turns_left(turn, side), _turns_left(turn, enemy)
    return Standing(
        turn.vp.of(side) - turn.vp.of(enemy),
        own_turns - their_turns,
        (ours - theirs) / max(ours + theirs, 1.0),
        (own_turns + their_turns) / 2,
    )


def chance_of_winning(position: Position, side: Side) -> float:
    """A draw counts as half."""
    now = standing(position, side)
    if position.turn.finished:
        return 0.5 if not now.vp else float(now.vp > 0)
    each_round = WEIGHTS.material_vp * now.material + WEIGHTS.strike_vp * now.turns
    lead = now.vp + WEIGHTS.turn_vp * now.turns + each_round * now.rounds_left
    return NormalDist(0.0, WEIGHTS.round_spread * max(now.rounds_left, 0.25) ** 0.5).cdf(lead)
