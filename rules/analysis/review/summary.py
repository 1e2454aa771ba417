"""The whole review of one line of play."""

from collections.abc import Sequence

from msgspec import Struct

from rules.analysis.review.ledger import Ledger, ledger
from rules.analysis.review.luck import Luck, luck_of
from rules.analysis.review.turning_points import TurningPoint, turning_points
from rules.board.stored import SIDES, Side
from rules.record.game import Game
from rules.table.position import Position


class Review(Struct, frozen=True):
    ledger: Ledger
    luck: dict[Side, list[Luck]]
    turning_points: list[TurningPoint]


def review(game: Game[Position], line: Sequence[int]) -> Review:
    found = ledger(game, line)
    rolls = [roll for node in line for roll in game.nodes[node].action.rolls]
    return Review(
        found, {side: luck_of(rolls, side) for side in SIDES}, turning_points(game, line, found.blows)
    )
