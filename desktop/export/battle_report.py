"""A battle report as a PDF: the result, and then a page for each turn and each variation's turn."""

import html
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtCore import QBuffer, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPdfWriter, QTextDocument

from desktop.canvas.picture import paint_board
from desktop.export.still import a4_writer, picture_size, print_font
from desktop.review.recording.photo import photo_layers
from desktop.review.replay.chart import paint_chart
from desktop.review.replay.frames import paint_frame
from desktop.shell import theme
from rules.core.pieces import Board
from rules.core.ruleset import State
from rules.core.stored import SIDES
from rules.record.game import Game
from rules.record.story import log
from rules.record.story.chapters import Chapter, deeds, phases, turns
from rules.record.story.log import charted, score_sheet, series
from rules.record.story.motion import STRIKE_KEY, STRIKES, Frame, Motion, picture
from rules.record.variations import variations

BODY = QRectF(34, 30, 726, 1050)
"""A4 within its margins, at 96 dots an inch."""
GUTTER = 18
INK, FAINT, NOTE = "#15181d", "#5d6675", "#fbf3d0"


def battle_report(game: Game[State], progress: Callable[[float], object]) -> bytes:
    pages = [("", turn) for turn in turns(game, game.line())]
    for variation in variations(game):
        line = game.line(variation.node)
        pages += [(variation.name, turn) for turn in turns(game, line[line.index(variation.node) :])]
    buffer = QBuffer()
    writer = a4_writer(buffer, log.title_of(game), 96)
    with QPainter(writer) as painter:
        report = _Report(game, writer, painter)
        report.summary()
        for index, (name, turn) in enumerate(pages):
            progress(index / len(pages))
            report.turn(turn, name)
    return bytes(buffer.data().data())


def _text(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")


class _Report:
    def __init__(self, game: Game[State], writer: QPdfWriter, painter: QPainter) -> None:
        self._game, self._writer, self._painter = game, writer, painter

    def summary(self) -> None:
        game, line = self._game, self._game.line()
        board = log.board_at(game, line[-1])
        source = board.terrain.source
        top = self._heading(log.title_of(game), log.result(board), source.name)
        panel = QRectF(BODY.left(), top, BODY.width(), 170)
        self._painter.fillRect(panel, QColor(theme.PANEL))
        samples, measures = series(game, line), charted(board.status)
        width = (panel.width() - 12) / len(measures)
        for place, measure in enumerate(measures):
            frame = QRectF(panel.left() + 6 + place * width, top + 8, width, panel.height() - 14)
            paint_chart(self._painter, frame, samples, measure)
        credit = f'<p style="color:{FAINT}">{_text(source.credit)}</p>' if source.credit else ""
        markup = _sheet(score_sheet(game, line), board) + _armies(board) + credit
        self._flow(self._document(markup, 11, BODY.width(), panel.bottom() + 12), panel.bottom() + 12, 1)

    def turn(self, turn: Chapter, variation: str) -> None:
        game = self._game
        self._writer.newPage()
        frame = picture(game, turn.nodes) if turn.round else Frame(log.board_at(game, turn.nodes[-1]))
        board = frame.board
        top = self._heading(
            turn.title(board.names), log.score_line(board), variation and f"Variation: {variation}"
        )
        size = QSizeF(picture_size(board, 900))
        scale = min(BODY.width() / size.width(), 600 / size.height())
        whole = QRectF(0, 0, BODY.width() / scale, size.height())
        drawn = (mark for node in turn.nodes for mark in game.nodes[node].marks)
        marks = (*game.nodes[turn.nodes[-1]].action.marks, *drawn, *game.pins)
        key = [(theme.INK[ink], words) for ink, words in STRIKE_KEY.items() if turn.round]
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
        lines = list(self._lines(turn))
        for pixels, least in ((11, 0), (9, 0), (9, 1), (8, 1), (8, 2), (8, 3)):
            markup = "".join(line for weight, line in lines if weight >= least)
            markup += f'<p style="color:{FAINT}"><i>Lesser actions are left out.</i></p>' * (least > 0)
            document = self._document(markup, pixels, (BODY.width() - GUTTER) / 2, top)
            if document.pageCount() <= 2:
                break
        self._flow(document, top, 2)

    def _lines(self, turn: Chapter) -> Iterator[tuple[int, str]]:
        """Each paragraph, after how much it matters."""
        game = self._game
        for phase in phases(game, turn.nodes):
            first = game.nodes[phase.nodes[0]]
            if not (phase.nodes[1:] or first.note or first.action.kind != "phase" or first.action.rolls):
                continue
            yield 3, f'<p style="margin:5px 0 1px; color:{FAINT}"><b>{_text(phase.phase.upper())}</b></p>'
            for deed in deeds(game, phase.nodes):
                motion, last = Motion.of(game, *deed), game.nodes[deed[-1]]
                action, came = motion.action, log.outcome(motion.action, motion.before, motion.after)
                told = motion.gone or motion.before.status.vp != motion.after.status.vp
                weight = 3 if last.note else 2 if told else 1 if action.kind in STRIKES else 0
                if weight or action.kind != "phase":
                    aside = f'<span style="color:{FAINT}">({_text("; ".join(came))})</span>' if came else ""
                    style = "margin:0 0 2px" + "; font-weight:600" * bool(told)
                    yield weight, f'<p style="{style}">{_text(log.headline(action))} {aside}</p>'
                if last.note:
                    yield 3, f'<p style="margin:1px 0 4px; background:{NOTE}"><i>{_text(last.note)}</i></p>'

    def _heading(self, title: str, score: str, aside: str) -> float:
        """Returns where it ends."""
        for text, pixels, tint, top in (
            (title, 21, INK, 0),
            (" · ".join(filter(None, (score, aside))), 13, FAINT, 30),
        ):
            self._painter.setFont(print_font(pixels, bold=True))
            self._painter.setPen(QColor(tint))
            metrics = self._painter.fontMetrics()
            fitted = metrics.elidedText(
                " ".join(text.split()), Qt.TextElideMode.ElideRight, int(BODY.width())
            )
            self._painter.drawText(BODY.adjusted(0, top, 0, 0), Qt.AlignmentFlag.AlignLeft, fitted)
        return BODY.top() + 58

    def _document(self, markup: str, pixels: int, width: float, top: float) -> QTextDocument:
        document = QTextDocument()
        document.setDefaultFont(print_font(pixels))
        document.setUseDesignMetrics(True)
        document.setDocumentMargin(0)
        document.setHtml(f'<body style="color:{INK}">{markup}</body>')
        document.setPageSize(QSizeF(width, BODY.bottom() - top))
        return document

    def _flow(self, document: QTextDocument, top: float, columns: int) -> None:
        """Sets each of the document's pages as a column, going on to further sheets if it must."""
        width, height = document.pageSize().width(), document.pageSize().height()
        for index in range(document.pageCount()):
            if index and not index % columns:
                self._writer.newPage()
                top = BODY.top()
            self._painter.save()
            self._painter.translate(BODY.left() + index % columns * (width + GUTTER), top - index * height)
            document.drawContents(self._painter, QRectF(0, index * height, width, height - 1))
            self._painter.restore()


def _sheet(rows: Sequence[Sequence[str]], board: Board) -> str:
    def row(cells: Sequence[str], heading: bool) -> str:
        figures = "".join(f'<td width="9%" align="right">{_text(cell)}</td>' for cell in cells[1:])
        style = "font-weight:600; background:#e8ebf0" if heading else ""
        return f'<tr style="{style}"><td>{_text(cells[0])}</td>{figures}</tr>'

    body = "".join(row(cells, cells[0] in board.names.values()) for cells in rows)
    return f'<h3>Score</h3><table width="100%" cellspacing="0" cellpadding="3">{body}</table>' if rows else ""


def _armies(board: Board) -> str:
    cells = []
    for side in SIDES:
        left = (
            f'{_text(squad.name)} <span style="color:{FAINT}">'
            f"{f'{squad.alive} of {squad.size} left' if squad.alive else 'destroyed'}</span>"
            for squad in board.squads
            if squad.side == side
        )
        tint = QColor(theme.SIDE[side]).darker(135).name()
        name = f'<h3 style="color:{tint}">{_text(board.names[side])}</h3>'
        cells.append(f'<td width="50%">{name}{"<br>".join(left)}</td>')
    return f'<table width="100%" style="margin-top:14px"><tr>{"".join(cells)}</tr></table>'
