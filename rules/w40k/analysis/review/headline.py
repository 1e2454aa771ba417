"""Where a game was lost. It goes by whole rounds, as within one the side that has just played looks ahead."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

from rules.core.stored import Side, opponent
from rules.record.game import Game
from rules.record.node import ROOT
from rules.record.story.log import board_at
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.analysis.review.findings import Debrief, Mistake, Swing
from rules.w40k.analysis.review.names import called, in_points
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS

TELLING = 0.05
"""A smaller fall in the chance of winning is not where a game was lost."""


class Headline(Struct, frozen=True):
    text: str
    because: str = ""
    node: int | None = None


class _Round(Struct, frozen=True):
    """As one side sees it."""

    number: int
    start: int
    swings: list[Swing]
    worst: Swing
    after: float
    fall: float
    by_dice: float
    by_decisions: float
    """With those of the round before, as a mistake is paid for in the turns that follow it."""

    @property
    def cause(self) -> str:
        if self.by_dice > max(2 / 3 * self.fall, self.by_decisions):
            return "the dice"
        return "decisions" if self.by_decisions > max(self.fall / 2, self.by_dice) else ""


def as_percent(chance: float) -> str:
    return f"{min(1.0, max(0.0, chance)):.0%}"


def split(swings: Sequence[Swing], side: Side) -> str:
    def signed(key: str) -> str:
        change = round(100 * _sign(side) * sum(getattr(each, key) for each in swings))
        return f"{change:+}".replace("-", "−") if change else "0"

    rest = f", scoring and the rest {signed('by_rest')}" * (signed("by_rest") != "0")
    return f"decisions {signed('by_decisions')}, dice {signed('by_dice')}{rest}"


def turn_of(game: Game[Position], node: int) -> tuple[int, Side | None]:
    """The turn in which the action began, though it may open the next."""
    turn = game.position(game.nodes[node].parent or ROOT).turn
    return turn.round, turn.side if turn.round else None


def _sign(side: Side) -> int:
    return 1 if side == "attacker" else -1


def _rounds(game: Game[Position], start: int, swings: Sequence[Swing], side: Side) -> list[_Round]:
    sign, rounds, owed = _sign(side), [], 0.0
    for number, grouped in groupby(swings, lambda swing: turn_of(game, swing.node)[0]):
        own = list(grouped)
        worst, after = min(own, key=lambda each: sign * each.change), 0.5 + sign * (own[-1].chance - 0.5)
        fall, dice = -sign * sum(each.change for each in own), -sign * sum(each.by_dice for each in own)
        given = sum(max(0.0, -sign * each.by_decisions) for each in own)
        rounds.append(_Round(number, start, own, worst, after, fall, dice, given + owed))
        start, owed = own[-1].node, given
    return rounds


def _decisive(rounds: Sequence[_Round]) -> _Round | None:
    """The worst since the side last stood level: a fall that it made good did not lose the game.

    In the last round any deficit becomes a loss, so a fall there needs a cause of its own.
    """
    level = max((index for index, each in enumerate(rounds) if each.after >= 0.5), default=-1)
    falls = (each for each in rounds[level + 1 :] if each.number < ROUNDS or each.cause)
    return max((each for each in falls if each.fall >= TELLING), key=lambda each: each.fall, default=None)


def _blamed(game: Game[Position], found: Debrief, side: Side, number: int) -> Mistake | None:
    near = (each for each in found.mistakes if 0 <= number - turn_of(game, each.node)[0] <= 1)
    return next((each for each in near if each.side == side), None)


def _losses(game: Game[Position], side: Side, round_: _Round) -> str:
    before, after = game.position(round_.start), game.position(round_.swings[-1].node)
    lost, dealt = (
        max(0.0, sum(map(worth, before.army(each))) - sum(map(worth, after.army(each))))
        for each in (side, opponent(side))
    )
    return f" It lost {in_points(lost)} and destroyed {dealt:.0f}." * (lost >= 1)


def headline(game: Game[Position], line: Sequence[int], found: Debrief, behind: Side | None) -> Headline:
    board = board_at(game, line[-1])
    finished = board.status.finished
    if not found.swings:
        return Headline("There is too little to say where the game turned.")
    if behind is None:
        return Headline("Neither side lost this game." if finished else "The game is in the balance.")
    name, rounds = board.names[behind], _rounds(game, line[0], found.swings, behind)
    if not (worst := _decisive(rounds)):
        if finished and rounds[-1].number == ROUNDS and rounds[-1].fall >= TELLING:
            return Headline(f"{name} lost, but that showed only in the last round's scoring.")
        return Headline(f"{name} {'lost' if finished else 'is behind'}, but no one round did it.")
    number, node = worst.number, worst.worst.node
    because = (
        f"Its chance of winning fell from {as_percent(worst.after + worst.fall)} to {as_percent(worst.after)}"
        f" {_where(number)}: {split(worst.swings, behind)}.{_losses(game, behind, worst)}"
    )
    if worst.cause == "decisions" and (mistake := _blamed(game, found, behind, number)):
        number, node = turn_of(game, mistake.node)[0], mistake.node
        unit = called(game.position(node).unit(mistake.unit))
        because = f"The worst was with {unit}. {because}"
    lost = f"{name} lost {'the game' if worst.cause else 'most ground'}"
    cause = f", mostly by {worst.cause}" * bool(worst.cause)
    turned = lost if finished else f"The game turned against {name}"
    return Headline(f"{turned} {_where(number)}{cause}.", because, node)


def _where(number: int) -> str:
    return f"in round {number}" if number else "in deployment"
