"""A game told in plain words, and in figures to chart."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from msgspec import Struct

from rules.core.pieces import Board, ScoreLine, Squad, Status, score_table
from rules.core.ruleset import Report
from rules.core.stored import SIDES, BySide
from rules.record.game import Game
from rules.record.node import Action, Roll
from rules.record.story.chapters import phases, status_at, turns

SUMMED = ("charge", "battle-shock", "leadership")
AMOUNTS = ("attacks", "damage", "wounds")
"""The rolls whose dice add up to something."""
MOST_FACES = 4
"""More dice than this are told by their count alone."""


class DiceRow(Struct, frozen=True):
    heading: str
    faces: tuple[int, ...]
    missed: tuple[bool, ...]
    tested: bool
    """Whether its dice succeed or fail, and are not just a number."""
    aim: str = ""
    """Such as "Bolt rifle at Boyz"."""

    @property
    def tally(self) -> str:
        if self.tested:
            return f"{self.missed.count(False)} of {len(self.faces)}"
        total = f"{sum(self.faces)} on " if self.heading.lower().startswith(AMOUNTS) else ""
        return f"{total}{len(self.faces)} dice"

    def __str__(self) -> str:
        return f"{self.heading}: {self.tally if self.faces[MOST_FACES:] else ', '.join(map(str, self.faces))}"


def _needs_each(roll: Roll) -> int | None:
    """What each die needs, unless they are added up."""
    return None if roll.name.startswith(SUMMED) else roll.need


def _missed(roll: Roll) -> list[bool]:
    """A summed roll, such as a charge, fails or succeeds as one."""
    if roll.passed is None and (need := _needs_each(roll)):
        return [face < need for face in roll.faces]
    if roll.passed is None or roll.name.startswith(SUMMED):
        return [roll.passed == 0] * len(roll.faces)
    best_first = sorted(range(len(roll.faces)), key=lambda index: -roll.faces[index])
    good = set(best_first[: roll.passed])
    return [index not in good for index in range(len(roll.faces))]


def _aim(roll: Roll, board: Board | None) -> str:
    target = board and board.squad(roll.target)
    return " at ".join(filter(None, (roll.weapon, target.name if target else "")))


def dice_rows(rolls: Iterable[Roll], board: Board | None = None) -> tuple[DiceRow, ...]:
    """A row for each kind of roll, those of one weapon and target together. The board names the targets."""
    aims: dict[tuple[str, str], dict[str, list[Roll]]] = {}
    for roll in rolls:
        if roll.faces:
            aims.setdefault((roll.weapon, roll.target), {}).setdefault(roll.name, []).append(roll)
    rows = []
    for same in (each for by_name in aims.values() for each in by_name.values()):
        first = same[0]
        need = f" {first.need}+" if first.need and len({roll.need for roll in same}) == 1 else ""
        faces = tuple(face for roll in same for face in roll.faces)
        missed = tuple(miss for roll in same for miss in _missed(roll))
        tested = first.passed is not None or bool(_needs_each(first))
        rows.append(DiceRow(first.name.capitalize() + need, faces, missed, tested, _aim(first, board)))
    return tuple(rows)


def by_aim(rows: Iterable[DiceRow]) -> list[tuple[str, list[DiceRow]]]:
    return [(aim, list(own)) for aim, own in groupby(rows, lambda row: row.aim)]


def board_at(game: Game[Any], node: int) -> Board:
    return game.ruleset.board(game.position(node))


def board_before(game: Game[Any], node: int) -> Board:
    parent = game.nodes[node].parent
    return board_at(game, node if parent is None else parent)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def wounds_taken(before: Squad, after: Squad) -> int:
    """By the models that are still there."""
    had = {piece.id: piece.wounds_lost for piece in before.pieces}
    return sum(piece.wounds_lost - had.get(piece.id, piece.wounds_lost) for piece in after.pieces)


def outcome(action: Action, before: Board, after: Board) -> list[str]:
    """What came of an action, beyond what it says itself. One that rolls dice tells its own losses."""
    told = []
    was = {squad.id: squad for squad in before.squads}
    for squad in () if action.rolls else after.squads:
        old = was.get(squad.id, squad)
        if squad.alive < old.alive:
            lost = counted(old.alive - squad.alive, "model")
            told.append(f"{squad.name}: {f'{lost} lost' if squad.alive else 'destroyed'}")
        elif squad is not old and (wounds := wounds_taken(old, squad)) > 0:
            told.append(f"{squad.name}: {counted(wounds, 'wound')} lost")
    for side in SIDES:
        held, had = objectives_held(after, side), objectives_held(before, side)
        if held != had:
            told.append(f"{after.names[side]} holds {counted(held, 'objective')}")
        scored = after.status.vp.of(side) - before.status.vp.of(side)
        if scored and f" {scored} VP" not in action.text:
            told.append(f"{after.names[side]} {scored:+} VP")
    return told


def objectives_held(board: Board, side: str) -> int:
    return sum(holder == side for holder in board.control.values())


def headline(action: Action) -> str:
    return action.text + (" (overridden)" if action.override else "")


def details(action: Action, before: Board, after: Board) -> str:
    """The dice and the outcome of an action."""
    groups = ((aim, "; ".join(map(str, rows))) for aim, rows in by_aim(dice_rows(action.rolls, before)))
    dice = (f"{aim} ({told})" if aim else told for aim, told in groups)
    return "; ".join((*dice, *outcome(action, before, after)))


def details_at(game: Game[Any], node: int) -> str:
    return details(game.nodes[node].action, board_before(game, node), board_at(game, node))


def keeps_score(status: Status) -> bool:
    """Not every ruleset has victory points. Those with command points do."""
    return status.cp is not None or status.vp != BySide()


def score_line(board: Board) -> str:
    """Empty where no score is kept."""
    if not keeps_score(board.status):
        return ""
    vp, names = board.status.vp, board.names
    return f"{names['attacker']} {vp.attacker} – {vp.defender} {names['defender']}"


def result(board: Board) -> str:
    if not keeps_score(board.status):
        return "Finished" if board.status.finished else "Not finished"
    return f"{'Final score' if board.status.finished else 'Score so far'}: {score_line(board)}"


def title_of(game: Game[Any]) -> str:
    return game.title or " v ".join(board_at(game, game.end).names[side] for side in SIDES)


def report(game: Game[Any]) -> Report:
    """The main line, turn by turn."""
    line = game.line()
    last = board_at(game, line[-1])
    told = [title_of(game)]
    for turn in turns(game, line):
        told += ["", turn.title(last.names)]
        for phase in phases(game, turn.nodes):
            told.append(f"  {phase.phase}")
            for node in phase.nodes:
                told += _told(game, node)
        if turn.round and keeps_score(last.status):
            told.append(f"  Score: {score_line(board_at(game, turn.nodes[-1]))}")
    status = last.status
    told += ["", result(last)]
    data = {
        "actions": len(line) - 1,
        "overrides": sum(game.nodes[node].action.override for node in line),
        "round": status.round,
        "finished": status.finished,
        "score": {side: status.vp.of(side) for side in SIDES},
    }
    return Report(data, "\n".join(" ".join(row.splitlines()) for row in told))


def _told(game: Game[Any], node: int) -> list[str]:
    at, more = game.nodes[node], details_at(game, node)
    return [
        f"    {headline(at.action)}" + (f" [{more}]" if more else ""),
        *(f"      > {row}" for row in at.note.splitlines()),
        *(f"      Conflict: {conflict}" for conflict in at.conflicts),
    ]


MEASURES = ("Victory points", "Objectives held", "Points alive")
MOST_ROUNDS = 12


class Sample(Struct, frozen=True):
    node: int
    round: int
    values: tuple[BySide, ...]
    """One for each of MEASURES."""


def charted(status: Status) -> dict[int, str]:
    """The MEASURES that mean something in such a game, by their places."""
    return dict(enumerate(MEASURES)) if keeps_score(status) else {len(MEASURES) - 1: MEASURES[-1]}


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


def score_sheet(game: Game[Any], line: Sequence[int]) -> list[tuple[str, ...]]:
    """Rows of text. Where the ruleset knows no round for any points, they go by when they were entered."""
    board = board_at(game, line[-1])
    lines, had = list(board.score), BySide()
    if not any(each.round for each in lines):
        lines = []
        for turn in turns(game, line):
            vp = status_at(game, turn.nodes[-1]).vp
            gains = ((side, vp.of(side) - had.of(side)) for side in SIDES)
            lines += [ScoreLine(side, turn.round, "Scored", "", gain) for side, gain in gains if gain]
            had = vp
    rounds = min(MOST_ROUNDS, max(5, board.status.round))
    return score_table(lines, board.names, rounds) if lines else []


def series(game: Game[Any], line: Sequence[int]) -> list[Sample]:
    """The figures at the end of each phase of a line."""
    ends = ((phase.nodes[-1], phase.round) for phase in phases(game, line))
    return [Sample(node, round_, measures(board_at(game, node))) for node, round_ in ends]
