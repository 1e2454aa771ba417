"""A battle report as a PDF: the debrief, the result, and then each turn of the game and of its variations."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QBuffer, QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter, QPdfWriter, QTextDocument

from desktop.canvas.picture import paint_board
from desktop.export.debrief_page import DebriefPage
from desktop.export.still import a4_writer, picture_size
from desktop.export.typeset import (
    BAND,
    BODY,
    DOTS_PER_INCH,
    FAINT,
    GUTTER,
    document,
    escaped,
    faint,
    paint_heading,
    side_ink,
)
from desktop.review.recording.photo import photo_layers
from desktop.review.replay.chart import paint_chart
from desktop.review.replay.frames import paint_frame
from desktop.shell import theme
from desktop.shell.names import shortener
from rules.core.pieces import Board
from rules.core.ruleset import State
from rules.core.stored import SIDES
from rules.record.game import Game
from rules.record.story import log
from rules.record.story.chapters import Chapter, deeds, phases, turns
from rules.record.story.log import charted, score_sheet, series
from rules.record.story.motion import STRIKE_KEY, STRIKES, Frame, Motion, picture
from rules.record.variations import variations
from rules.w40k.analysis.review.summary import Summary

NOTE = "#fbf3d0"
MOST_ARROWS = 14
"""A turn with more is cut into pages by its phases."""
MOST_STRIKES = 10


def battle_report(
    game: Game[State], progress: Callable[[float], object], found: Summary | None = None
) -> bytes:
    main = game.line()
    told = [("", turn) for turn in turns(game, main)]
    for variation in variations(game):
        line = game.line(variation.node)
        told += [(variation.name, turn) for turn in turns(game, line[line.index(variation.node) :])]
    pages = [
        (name, part) for name, turn in told if name or _is_told(game, turn) for part in _parts(game, turn)
    ]
    debrief = DebriefPage(game, main, found) if found else None
    buffer = QBuffer()
    writer = a4_writer(buffer, log.title_of(game), DOTS_PER_INCH)
    with QPainter(writer) as painter:
        if debrief:
            debrief.paint(painter)
            writer.newPage()
        report = _Report(game, writer, painter)
        report.summary()
        for index, (name, part) in enumerate(pages):
            progress(index / len(pages))
            report.turn(part, name)
    return bytes(buffer.data().data())


def _is_told(game: Game[State], turn: Chapter) -> bool:
    """A record may pass through turns for their scores alone, which the first page has."""
    nodes = map(game.nodes.__getitem__, turn.nodes)
    return not turn.round or any(each.action.kind != "phase" or each.note or each.marks for each in nodes)


def _arrows(game: Game[State], nodes: Sequence[int]) -> int:
    return sum(mark.kind == "arrow" for mark in picture(game, nodes).marks)


def _parts(game: Game[State], turn: Chapter) -> list[Chapter]:
    """The turn whole, or else runs of its phases that each make a picture that can be read."""
    runs: list[list[tuple[Chapter, int]]] = [[]]
    for phase in phases(game, turn.nodes) if turn.round else ():
        drawn, more = sum(arrows for _, arrows in runs[-1]), _arrows(game, phase.nodes)
        if min(drawn, more) > 2 and drawn + more > MOST_ARROWS:
            runs.append([])
        runs[-1].append((phase, more))
    if not runs[1:]:
        return [turn]
    return [
        replace(
            turn,
            phase=", ".join(phase.phase for phase, arrows in run if arrows),
            nodes=tuple(node for phase, _ in run for node in phase.nodes),
        )
        for run in runs
    ]


class _Report:
    def __init__(self, game: Game[State], writer: QPdfWriter, painter: QPainter) -> None:
        self._game, self._writer, self._painter = game, writer, painter

    def summary(self) -> None:
        game, line = self._game, self._game.line()
        board = log.board_at(game, line[-1])
        source = board.terrain.source
        top = paint_heading(self._painter, log.title_of(game), log.result(board), source.name)
        panel = QRectF(BODY.left(), top, BODY.width(), 170)
        self._painter.fillRect(panel, QColor(theme.PANEL))
        samples, measures = series(game, line), charted(board.status)
        width = (panel.width() - 12) / len(measures)
        for place, measure in enumerate(measures):
            frame = QRectF(panel.left() + 6 + place * width, top + 8, width, panel.height() - 14)
            paint_chart(self._painter, frame, samples, measure)
        credit = f'<p style="color:{FAINT}">{escaped(source.credit)}</p>' if source.credit else ""
        markup = _sheet(score_sheet(game, line), board) + _armies(board) + credit
        self._flow(self._document(markup, 11, BODY.width(), panel.bottom() + 12), panel.bottom() + 12, 1)

    def turn(self, turn: Chapter, variation: str) -> None:
        game = self._game
        self._writer.newPage()
        frame = (
            picture(game, turn.nodes, MOST_STRIKES)
            if turn.round
            else Frame(log.board_at(game, turn.nodes[-1]))
        )
        board = frame.board
        top = paint_heading(
            self._painter,
            turn.title(board.names),
            log.score_line(board),
            variation and f"Variation: {variation}",
        )
        size = QSizeF(picture_size(board, 900))
        scale = min(BODY.width() / size.width(), 600 / size.height())
        whole = QRectF(0, 0, BODY.width() / scale, size.height())
        drawn = (mark for node in turn.nodes for mark in game.nodes[node].marks)
        marks = (*game.nodes[turn.nodes[-1]].action.marks, *drawn, *game.pins)
        key = [(theme.INK[ink], words) for ink, words in STRIKE_KEY.items() if turn.round]
        if turn.round and _arrows(game, turn.nodes) > sum(mark.kind == "arrow" for mark in frame.marks):
            key.append(("", f"Only the {MOST_STRIKES} heaviest attacks are drawn"))
        self._painter.save()
        self._painter.translate(BODY.left(), top)
        self._painter.scale(scale, scale)
        self._painter.setClipRect(whole)
        paint_board(
            self._painter,
            whole,
            board,
            marks,
            ground=photo_layers(game),
            top=[partial(paint_frame, frame=frame)],
            legend=key,
        )
        self._painter.restore()
        top += size.height() * scale + 10
        # A crowded turn is set smaller, and then loses its lesser lines. Notes are never left out.
        lines = list(self._lines(turn, shortener(squad.name for squad in board.squads)))
        for pixels, least in ((11, 0), (10, 0), (9, 0), (9, 1), (8, 1), (8, 2), (8, 3)):
            markup = "".join(line for weight, line in lines if weight >= least)
            markup += f'<p style="color:{FAINT}"><i>Lesser actions are left out.</i></p>' * (least > 0)
            set_out = self._document(markup, pixels, (BODY.width() - GUTTER) / 2, top)
            if set_out.pageCount() <= 2:
                break
        self._flow(set_out, top, 2)

    def _lines(self, turn: Chapter, brief: Callable[[str], str]) -> Iterator[tuple[int, str]]:
        """Each paragraph, after how much it matters. A heading goes with the last of its lines."""
        for phase in phases(self._game, turn.nodes):
            if lines := list(self._deeds(phase, brief)):
                heading = f'<p style="margin:5px 0 1px"><b>{faint(phase.phase.upper())}</b></p>'
                yield max(weight for weight, _ in lines), heading
                yield from lines

    def _deeds(self, phase: Chapter, brief: Callable[[str], str]) -> Iterator[tuple[int, str]]:
        game = self._game
        for deed in deeds(game, phase.nodes):
            motion, last = Motion.of(game, *deed), game.nodes[deed[-1]]
            action, came = motion.action, log.outcome(motion.action, motion.before, motion.after)
            told = motion.gone or motion.before.status.vp != motion.after.status.vp
            weight = 3 if last.note else 2 if told else 1 if action.kind in STRIKES else 0
            if weight or action.kind != "phase":
                first, stop, rest = map(escaped, brief(log.headline(action)).partition(". "))
                aside = faint(brief(f"({'; '.join(came)})")) if came else ""
                lead = f"<b>{first}{stop}</b>" if told else first + stop
                yield weight, f'<p style="margin:0 0 3px">{lead}{rest} {aside}</p>'
            if last.note:
                yield 3, f'<p style="margin:1px 0 4px; background:{NOTE}"><i>{escaped(last.note)}</i></p>'

    def _document(self, markup: str, pixels: int, width: float, top: float) -> QTextDocument:
        made = document(markup, pixels, width)
        made.setPageSize(QSizeF(width, BODY.bottom() - top))
        return made

    def _flow(self, words: QTextDocument, top: float, columns: int) -> None:
        """Sets each of the document's pages as a column, going on to further sheets if it must."""
        width, height = words.pageSize().width(), words.pageSize().height()
        for index in range(words.pageCount()):
            if index and not index % columns:
                self._writer.newPage()
                top = BODY.top()
            self._painter.save()
            self._painter.translate(BODY.left() + index % columns * (width + GUTTER), top - index * height)
            words.drawContents(self._painter, QRectF(0, index * height, width, height - 1))
            self._painter.restore()


def _sheet(rows: Sequence[Sequence[str]], board: Board) -> str:
    def row(cells: Sequence[str], heading: bool) -> str:
        figures = "".join(f'<td width="9%" align="right">{escaped(cell)}</td>' for cell in cells[1:])
        style = f"font-weight:600; background:{BAND}" if heading else ""
        return f'<tr style="{style}"><td>{escaped(cells[0])}</td>{figures}</tr>'

    body = "".join(row(cells, cells[0] in board.names.values()) for cells in rows)
    return f'<h3>Score</h3><table width="100%" cellspacing="0" cellpadding="3">{body}</table>' if rows else ""


def _armies(board: Board) -> str:
    brief, cells = shortener(squad.name for squad in board.squads), []
    for side in SIDES:
        rows = "".join(
            f'<tr><td>{escaped(brief(squad.name))}</td><td width="28%" align="right">'
            f"{faint(f'{squad.alive} of {squad.size} left' if squad.alive else 'destroyed')}</td></tr>"
            for squad in board.squads
            if squad.side == side
        )
        name = f'<h3 style="color:{side_ink(side)}">{escaped(board.names[side])}</h3>'
        cells.append(
            f'<td width="47%">{name}<table width="100%" cellspacing="0" cellpadding="1">{rows}</table></td>'
        )
    both = '<td width="6%"></td>'.join(cells)
    return f'<table width="100%" style="margin-top:14px"><tr>{both}</tr></table>'
