"""The worker's part of the coach. It needs no Qt."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from rules.record.game import Game
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from rules.w40k.analysis.review.summary import Summary


def judged(game: Game[Position], line: list[int], progress: Callable[[float], object]) -> "Summary":
    from rules.w40k.analysis.review.debrief import debrief
    from rules.w40k.analysis.review.summary import summary

    return summary(game, line, debrief(game, line, progress))
