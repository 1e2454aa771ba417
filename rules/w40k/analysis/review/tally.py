"""All that is counted of a line of play, with no judgement of it."""

from collections.abc import Sequence

from msgspec import Struct

from rules.core.stored import SIDES, Side
from rules.record.game import Game
from rules.w40k.analysis.review.ledger import Ledger, ledger
from rules.w40k.analysis.review.luck import Luck, luck_of
from rules.w40k.analysis.review.turning_points import TurningPoint, turning_points
from rules.w40k.state.position import Position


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
