"""How a game went, as figures to chart."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from rules.board.pieces import Board
from rules.board.stored import SIDES, BySide
from rules.record.game import Game
from rules.record.story.chapters import phases
from rules.record.story.log import board_at, objectives_held

MEASURES = ("Victory points", "Objectives held", "Points alive")


class Sample(Struct, frozen=True):
    node: int
    round: int
    values: tuple[BySide, ...]
    """One for each of MEASURES."""


def points_alive(board: Board, side: str) -> int:
    """Each unit's points, in proportion to the models that it has left."""
    own = (squad for squad in board.squads if squad.side == side and squad.size)
    return round(sum(squad.points * squad.alive / squad.size for squad in own))


def measures(board: Board) -> tuple[BySide, ...]:
    return (
        board.status.vp,
        BySide(*(objectives_held(board, side) for side in SIDES)),
        BySide(*(points_alive(board, side) for side in SIDES)),
    )


def series(game: Game[Any], line: Sequence[int]) -> list[Sample]:
    """The figures at the end of each phase of a line."""
    ends = ((phase.nodes[-1], phase.round) for phase in phases(game, line))
    return [Sample(node, round_, measures(board_at(game, node))) for node, round_ in ends]
