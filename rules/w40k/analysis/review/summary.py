"""A debrief in words. The window, the printed page and the web replay all say these."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

from rules.core.pieces import Board
from rules.core.stored import SIDES, Side, opponent
from rules.record.game import Game
from rules.record.node import ROOT
from rules.record.story.log import board_at, counted
from rules.w40k.analysis.review.findings import Debrief, Kind, MissedVp, Mistake, Swing
from rules.w40k.analysis.review.ledger import Ledger
from rules.w40k.analysis.review.luck import Luck
from rules.w40k.state.position import Position

LEADING = 3
"""How many of a side's mistakes are shown before the rest."""
TELLING = 0.05
"""A smaller fall in the chance of winning is not where a game was lost."""
KINDS: dict[Kind, str] = {
    "deployment": "Deployment",
    "move": "Move",
    "target": "Target",
    "charge": "Charge",
    "cp": "Use of CP",
}
NO_MISTAKES = "No costly mistake was found."
NO_DICE = "No dice were recorded, so luck cannot be judged."
COST = "A cost is the army points given away on average, beside the better option, judged before the dice."


class ToldMistake(Struct, frozen=True):
    mistake: Mistake
    number: int
    """Its place among its side's mistakes, from 1."""
    when: str
    """Such as "Round 2 · Move"."""
    unit: str
    cost: str
    did: str
    better: str


class ToldSwing(Struct, frozen=True):
    swing: Swing
    round: int
    when: str
    text: str


class ToldMiss(Struct, frozen=True):
    missed: MissedVp
    when: str
    text: str


class SideSummary(Struct, frozen=True):
    side: Side
    name: str
    total: str
    """Such as "4 mistakes, 310 pts"."""
    mistakes: tuple[ToldMistake, ...]
    """The costliest first."""
    missed: tuple[ToldMiss, ...]

    @property
    def missed_vp(self) -> int:
        return sum(each.missed.vp for each in self.missed)


class Summary(Struct, frozen=True):
    result: str
    headline: str
    """Where the game was lost, in one sentence."""
    because: str
    """The figures behind the headline."""
    node: int | None
    """The moment that the headline is about."""
    sides: tuple[SideSummary, SideSummary]
    """The side that lost, or is losing, comes first."""
    swings: tuple[ToldSwing, ...]
    unjudged: tuple[str, ...]

    def of(self, side: Side) -> SideSummary:
        return next(each for each in self.sides if each.side == side)


class _Turn(Struct, frozen=True):
    """All the swings of one turn, as one side sees them."""

    round: int
    side: Side | None
    node: int
    after: float
    by_decisions: float
    by_dice: float

    @property
    def fall(self) -> float:
        return -self.by_decisions - self.by_dice


def summary(game: Game[Position], line: Sequence[int], found: Debrief) -> Summary:
    board = board_at(game, line[-1])
    behind = _behind(board, found.swings)
    first = behind or "attacker"
    sides = _side(game, board, found, first), _side(game, board, found, opponent(first))
    turn = _decisive(_turns(game, found.swings, behind)) if behind else None
    if behind and turn:
        headline, because = _lost_in(board, behind, turn)
    else:
        headline, because = _undecided(board, behind, found), ""
    swings = tuple(_swing(game, board, swing) for swing in found.swings if swing.node != ROOT)
    node = turn.node if turn else None
    return Summary(result(board), headline, because, node, sides, swings, found.unjudged)


def result(board: Board) -> str:
    status = board.status
    behind, ahead = sorted(SIDES, key=status.vp.of)
    most, least = status.vp.of(ahead), status.vp.of(behind)
    if most == least:
        return f"{'A draw' if status.finished else 'Level'}, at {most} VP each"
    return f"{board.names[ahead]} {'wins' if status.finished else 'leads'}, {most} to {least}"


def luck_told(side: Side, luck: Luck, found: Ledger) -> str:
    text = f"{luck.got} of {luck.rolls} rolls succeeded, against {luck.expected:.1f} expected"
    text += f": better than in about {min(0.99, max(0.01, luck.percentile)):.0%} of games."
    dealt, expected = found.against_expectation(side)
    return text + f" Its attacks dealt {dealt} wounds, against {expected:.1f} expected." * bool(expected)


def _behind(board: Board, swings: Sequence[Swing]) -> Side | None:
    """By the score once the battle is over. Until then the score lags, so by the chance of winning."""
    vp = board.status.vp
    if board.status.finished or not swings:
        return None if vp.attacker == vp.defender else min(SIDES, key=vp.of)
    lead = swings[-1].chance - 0.5
    return None if abs(lead) < TELLING else "defender" if lead > 0 else "attacker"


def _turns(game: Game[Position], swings: Sequence[Swing], side: Side) -> list[_Turn]:
    sign, turns = 1 if side == "attacker" else -1, []
    for (round_, active), grouped in groupby(swings, lambda swing: _turn_of(game, swing.node)):
        own = list(grouped)
        decisions, dice = sum(each.by_decisions for each in own), sum(each.by_dice for each in own)
        worst = min(own, key=lambda each: sign * (each.by_decisions + each.by_dice))
        after = 0.5 + sign * (own[-1].chance - 0.5)
        turns.append(_Turn(round_, active, worst.node, after, sign * decisions, sign * dice))
    return turns


def _decisive(turns: Sequence[_Turn]) -> _Turn | None:
    """The worst turn since the side last stood level: a fall that it made good did not lose the game."""
    level = max((index for index, turn in enumerate(turns) if turn.after >= 0.5), default=-1)
    worst = max(turns[level + 1 :], key=lambda turn: turn.fall, default=None)
    return worst if worst and worst.fall >= TELLING else None


def _lost_in(board: Board, side: Side, turn: _Turn) -> tuple[str, str]:
    where = f"in round {turn.round}" if turn.round else "before the battle"
    dice = -turn.by_dice / turn.fall
    cause = ", mostly by the dice" if dice > 2 / 3 else ", mostly by decisions" if dice < 1 / 3 else ""
    name = board.names[side]
    lost = f"{name} lost the game" if board.status.finished else f"The game turned against {name}"
    whose = "its own turn" if turn.side == side else f"the turn of {board.names[opponent(side)]}"
    fell = f"Its chance of winning fell from {_percent(turn.after + turn.fall)} to {_percent(turn.after)}"
    because = f"{fell} in {whose}" if turn.round else fell
    return (
        f"{lost} {where}{cause * bool(turn.round)}.",
        f"{because}: {_split(turn.by_decisions, turn.by_dice)}.",
    )


def _undecided(board: Board, behind: Side | None, found: Debrief) -> str:
    if not found.swings:
        return "There is too little to say where the game turned."
    if behind is None:
        return "Neither side lost this game." if board.status.finished else "The game is in the balance."
    return (
        f"{board.names[behind]} {'lost' if board.status.finished else 'is behind'}, but no one turn did it."
    )


def _percent(chance: float) -> str:
    return f"{min(1.0, max(0.0, chance)):.0%}"


def _split(by_decisions: float, by_dice: float) -> str:
    def signed(change: float) -> str:
        return f"{round(100 * change):+}".replace("-", "−") if round(100 * change) else "0"

    return f"decisions {signed(by_decisions)}, dice {signed(by_dice)}"


def _turn_of(game: Game[Position], node: int) -> tuple[int, Side | None]:
    """The turn in which the action began, though it may open the next."""
    turn = game.position(game.nodes[node].parent or ROOT).turn
    return turn.round, turn.side if turn.round else None


def _round(game: Game[Position], node: int) -> str:
    return f"Round {round_}" if (round_ := _turn_of(game, node)[0]) else "Before the battle"


def _swing(game: Game[Position], board: Board, swing: Swing) -> ToldSwing:
    """Told of the side that it favoured."""
    round_, active = _turn_of(game, swing.node)
    change = swing.by_decisions + swing.by_dice
    side: Side = "attacker" if change >= 0 else "defender"
    sign = 1 if side == "attacker" else -1
    after = 0.5 + sign * (swing.chance - 0.5)
    went = f"{board.names[side]} goes from {_percent(after - abs(change))} to {_percent(after)}"
    title = _round(game, swing.node) + (f" · {board.names[active]}" if active else "")
    return ToldSwing(
        swing, round_, title, f"{went}: {_split(sign * swing.by_decisions, sign * swing.by_dice)}."
    )


def _side(game: Game[Position], board: Board, found: Debrief, side: Side) -> SideSummary:
    own = [mistake for mistake in found.mistakes if mistake.side == side]
    total = f"{counted(len(own), 'mistake')}, {sum(each.cost for each in own):.0f} pts" if own else ""
    mistakes = tuple(_mistake(game, each, number) for number, each in enumerate(own, 1))
    missed = sorted((each for each in found.missed if each.side == side), key=lambda each: -each.vp)
    told = tuple(ToldMiss(each, _round(game, each.node), _sentence(each.text)) for each in missed)
    return SideSummary(side, board.names[side], total, mistakes, told)


def _mistake(game: Game[Position], mistake: Mistake, number: int) -> ToldMistake:
    kind, squad = KINDS[mistake.kind], board_at(game, mistake.node).squad(mistake.unit)
    return ToldMistake(
        mistake,
        number,
        kind if mistake.kind == "deployment" else f"{_round(game, mistake.node)} · {kind}",
        squad.name if squad else "",
        f"−{mistake.cost:.0f} pts",
        _sentence(mistake.did),
        _sentence(mistake.better),
    )


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "." * (text[-1:] not in ".!?")
