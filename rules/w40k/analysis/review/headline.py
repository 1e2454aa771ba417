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
MAULED = 0.1
"""The share of its army that a side loses in a bad round, beyond what it destroys."""


class Headline(Struct, frozen=True):
    text: str
    because: str = ""
    node: int | None = None


class _Round(Struct, frozen=True):
    """As one side sees it."""

    number: int
    swings: list[Swing]
    worst: Swing
    after: float
    fall: float
    by_dice: float
    by_decisions: float
    owed: float
    """What a record with no dice paid for the decisions of the round before."""
    by_others: float
    """The larger of the cards and what is left unexplained."""
    army: float
    lost: float
    dealt: float
    mistake: Mistake | None
    """Its costliest in this round or the one before."""

    @property
    def mauled(self) -> bool:
        return self.lost - self.dealt > MAULED * self.army

    @property
    def cause(self) -> str:
        chosen = self.by_decisions + self.owed
        if self.by_dice > max(2 / 3 * self.fall, chosen, self.by_others):
            return "the dice"
        if self.number == ROUNDS and not self.mistake:
            return ""  # A lead that is merely kept to the end is no decision.
        return "decisions" if chosen > max(self.fall / 2, self.by_dice, self.by_others) else ""


def as_percent(chance: float) -> str:
    return f"{min(1.0, max(0.0, chance)):.0%}"


def split(swings: Sequence[Swing], side: Side, owed: float = 0.0) -> str:
    """`owed` is the part of a fall with no dice on record that paid for earlier decisions."""
    parts = {
        "decisions": _change(swings, side, "by_decisions"),
        "earlier decisions": -owed,
        "dice": _change(swings, side, "by_dice"),
        "cards drawn": _change(swings, side, "by_cards"),
        "play with no dice on record": _change(swings, side, "by_rest") + owed,
    }
    always = ("decisions",) if any(each.by_rest for each in swings) else ("decisions", "dice")
    points = {name: round(100 * change) for name, change in parts.items()}
    return ", ".join(
        f"{name} {change:+}".replace("-", "−") if change else f"{name} 0"
        for name, change in points.items()
        if change or name in always
    )


def _change(swings: Sequence[Swing], side: Side, key: str) -> float:
    return float(_sign(side) * sum(getattr(each, key) for each in swings))


def turn_of(game: Game[Position], node: int) -> tuple[int, Side | None]:
    """The turn in which the action began, though it may open the next."""
    turn = game.position(game.nodes[node].parent or ROOT).turn
    return turn.round, turn.side if turn.round else None


def _sign(side: Side) -> int:
    return 1 if side == "attacker" else -1


def _armies(position: Position, side: Side) -> list[float]:
    return [sum(map(worth, position.army(each))) for each in (side, opponent(side))]


def _rounds(game: Game[Position], start: int, found: Debrief, side: Side) -> list[_Round]:
    sign, rounds, owed = _sign(side), [], 0.0
    for number, grouped in groupby(found.swings, lambda swing: turn_of(game, swing.node)[0]):
        own = list(grouped)
        worst, after = min(own, key=lambda each: sign * each.change), 0.5 + sign * (own[-1].chance - 0.5)
        fall, dice, given, cards, rest = (
            -_change(own, side, key) for key in ("change", "by_dice", "by_decisions", "by_cards", "by_rest")
        )
        owed = min(owed, max(0.0, rest))
        causes = dice, given, owed, max(cards, rest - owed)
        (army, theirs), (left, their_left) = (
            _armies(game.position(at), side) for at in (start, own[-1].node)
        )
        lost, dealt = max(0.0, army - left), max(0.0, theirs - their_left)
        blamed = _blamed(game, found, side, number)
        rounds.append(_Round(number, own, worst, after, fall, *causes, army, lost, dealt, blamed))
        start, owed = own[-1].node, max(0.0, given) * any(each.by_rest for each in own)
    return rounds


def _decisive(rounds: Sequence[_Round]) -> _Round | None:
    """The worst since the side last stood level: a fall that it made good did not lose the game.

    The score lags behind the table, so a clear fall that has a cause goes before a greater one that has none.
    In the last round any deficit becomes a loss, so there a fall must have one.
    """
    level = max((index for index, each in enumerate(rounds) if each.after >= 0.5), default=-1)
    falls = [each for each in rounds[level + 1 :] if each.fall >= TELLING]
    falls = [each for each in falls if each.number < ROUNDS or each.cause]
    explained = [each for each in falls if each.mauled or (each.cause and each.fall >= 2 * TELLING)]
    return max(explained or falls, key=lambda each: each.fall, default=None)


def _blamed(game: Game[Position], found: Debrief, side: Side, number: int) -> Mistake | None:
    near = (each for each in found.mistakes if 0 <= number - turn_of(game, each.node)[0] <= 1)
    return next((each for each in near if each.side == side), None)


def _losses(rounds: Sequence[_Round], named: _Round | None) -> str:
    """Those of the round that is named, and of the worst mauling if that is another."""
    heaviest = max((each for each in rounds if each.mauled), key=lambda each: each.lost, default=None)
    told = [each for each in rounds if (each is named or each is heaviest) and each.number and each.lost >= 1]
    return "".join(
        f" In round {each.number} it lost {in_points(each.lost)}, and destroyed {each.dealt:.0f}."
        for each in told
    )


def headline(game: Game[Position], line: Sequence[int], found: Debrief, behind: Side | None) -> Headline:
    board = board_at(game, line[-1])
    finished = board.status.finished
    if not found.swings:
        return Headline("There is too little to say where the game turned.")
    if behind is None:
        return Headline("Neither side lost this game." if finished else "The game is in the balance.")
    name, rounds = board.names[behind], _rounds(game, line[0], found, behind)
    if not (worst := _decisive(rounds)):
        late = finished and rounds[-1].number == ROUNDS and rounds[-1].fall >= TELLING
        why = "that showed only in the last round's scoring" if late else "no one round did it"
        return Headline(
            f"{name} {'lost' if finished else 'is behind'}, but {why}.", _losses(rounds, None).strip()
        )
    number, node = worst.number, worst.worst.node
    because = (
        f"Its chance of winning fell from {as_percent(worst.after + worst.fall)} to {as_percent(worst.after)}"
        f" {_where(number)}: {split(worst.swings, behind, worst.owed)}.{_losses(rounds, worst)}"
    )
    if worst.cause == "decisions" and (mistake := worst.mistake):
        number, node = turn_of(game, mistake.node)[0], mistake.node
        unit = called(game.position(node).unit(mistake.unit))
        because += f" The worst mistake was with {unit}."
    elif worst.cause == "decisions":
        because += " No one mistake stands out."
    lost = f"{name} lost {'the game' if worst.cause or worst.mauled else 'most ground'}"
    cause = f", mostly by {worst.cause}" * bool(worst.cause)
    turned = lost if finished else f"The game turned against {name}"
    return Headline(f"{turned} {_where(number)}{cause}.", because, node)


def _where(number: int) -> str:
    return f"in round {number}" if number else "in deployment"
