"""A debrief in words. The window, the printed page and the web replay all say these."""

from collections.abc import Sequence

from msgspec import Struct

from rules.core.pieces import Board
from rules.core.stored import SIDES, Side, opponent
from rules.record.game import Game
from rules.record.node import ROOT
from rules.record.story.log import board_at, counted
from rules.w40k.analysis.review.findings import Debrief, Kind, MissedVp, Mistake, Swing
from rules.w40k.analysis.review.headline import TELLING, as_percent, headline, split, turn_of
from rules.w40k.analysis.review.ledger import Ledger
from rules.w40k.analysis.review.luck import Luck
from rules.w40k.state.position import Position

LEADING = 3
"""How many of a side's mistakes are shown before the rest."""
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


def summary(game: Game[Position], line: Sequence[int], found: Debrief) -> Summary:
    board = board_at(game, line[-1])
    behind = _behind(board, found.swings)
    first = behind or "attacker"
    sides = _side(game, board, found, first), _side(game, board, found, opponent(first))
    lead = headline(game, line, found, behind)
    swings = tuple(_swing(game, board, swing) for swing in found.swings if swing.node != ROOT)
    return Summary(result(board), lead.text, lead.because, lead.node, sides, swings, found.unjudged)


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


def _round(game: Game[Position], node: int) -> str:
    return f"Round {round_}" if (round_ := turn_of(game, node)[0]) else "Before the battle"


def _swing(game: Game[Position], board: Board, swing: Swing) -> ToldSwing:
    """Told of the side that it favoured."""
    round_, active = turn_of(game, swing.node)
    change = swing.change
    side: Side = "attacker" if change >= 0 else "defender"
    sign = 1 if side == "attacker" else -1
    after = 0.5 + sign * (swing.chance - 0.5)
    went = f"{board.names[side]} goes from {as_percent(after - abs(change))} to {as_percent(after)}"
    title = _round(game, swing.node) + (f" · {board.names[active]}" if active else "")
    return ToldSwing(swing, round_, title, f"{went}: {split([swing], side)}.")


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
