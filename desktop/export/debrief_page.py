"""The coach's debrief on one sheet of A4."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import cast

from PySide6.QtCore import QBuffer, QPointF, QRectF
from PySide6.QtGui import QPainter

from desktop.canvas.picture import paint_board
from desktop.canvas.pieces import squad_bounds
from desktop.canvas.sketch import polygon_of
from desktop.export.paper import view_of
from desktop.export.still import a4_writer, print_font
from desktop.export.typeset import (
    BAND,
    BODY,
    DOTS_PER_INCH,
    FAINT,
    GUTTER,
    INK,
    document,
    escaped,
    faint,
    side_ink,
)
from desktop.review.coach.chances import Inks, paint_chances
from desktop.review.coach.ghost import better_ghost, paint_better
from desktop.shell import theme
from desktop.shell.names import short_name, shortener
from rules.core.ruleset import State
from rules.core.stored import Side
from rules.record.game import Game
from rules.record.story.log import board_at, title_of
from rules.w40k.analysis.review import summary as words
from rules.w40k.analysis.review.findings import Mistake
from rules.w40k.analysis.review.ledger import Ledger
from rules.w40k.analysis.review.luck import overall, verdict
from rules.w40k.analysis.review.summary import SideSummary, Summary
from rules.w40k.analysis.review.tally import review
from rules.w40k.state.position import Position

Block = tuple[float, Callable[[QPainter, QRectF], object]]
"""Its height, and what paints it into a frame."""
CHART, PICTURE, PIXELS = 150, 200, 10
LEAST_VIEW = 18.0
"""The inches of table that a picture shows at least, top to bottom."""
SHRINK = 0.7
MOST_MISSED = 3
BETTER = "#0b6b4b"


def debrief_pdf(game: Game[State], line: Sequence[int], found: Summary) -> bytes:
    buffer = QBuffer()
    writer = a4_writer(buffer, f"Debrief: {title_of(game)}", DOTS_PER_INCH)
    page = DebriefPage(game, line, found)
    with QPainter(writer) as painter:
        page.paint(painter)
    return bytes(buffer.data().data())


class DebriefPage:
    def __init__(self, game: Game[State], line: Sequence[int], found: Summary) -> None:
        self._game, self._found = cast("Game[Position]", game), found
        self._deployed = next((at for at in line[::-1] if not self._game.position(at).turn.round), line[0])
        self._tally = review(self._game, line)
        self._brief = shortener(squad.name for squad in board_at(game, line[-1]).squads)

    def paint(self, painter: QPainter) -> None:
        """What would run over the page is set wider, and shrunk to fit."""
        for scale in (0.95**step for step in count()):
            width = BODY.width() / scale
            rows = self._rows(width)
            if scale * sum(max(height for height, _ in row) + 8 for row in rows) <= BODY.height():
                break
        painter.save()
        painter.translate(BODY.topLeft())
        painter.scale(scale, scale)
        top = 0.0
        for row in rows:
            each = (width + GUTTER) / len(row)
            for place, (height, paint) in enumerate(row):
                painter.save()
                paint(painter, QRectF(place * each, top, each - GUTTER, height))
                painter.restore()
            top += max(height for height, _ in row) + 8
        painter.restore()

    def _rows(self, width: float) -> list[list[Block]]:
        found, half = self._found, (width - GUTTER) / 2
        title = " ".join(title_of(self._game).split())[:200]
        opening = (
            f'<p style="margin:0; font-size:12px">{faint(f"{title} · {found.result}")}</p>'
            f'<p style="margin:4px 0; font-size:22px; font-weight:600">{escaped(found.headline)}</p>'
            f'<p style="margin:0; font-size:12px">{escaped(found.because)}</p>'
        )
        chart = partial(paint_chances, found=found, inks=Inks(INK, FAINT, "#c9ced6"), font=print_font(PIXELS))
        worst = [side.mistakes[0].mistake if side.mistakes else None for side in found.sides]
        unjudged = f"<b>Not judged:</b> {escaped(' '.join(found.unjudged))}<br>" * bool(found.unjudged)
        rows: list[list[Block]] = [
            [_words(opening, width)],
            [(CHART, chart)] if found.swings else [],
            [_words(_name(side), half) for side in found.sides],
            [(PICTURE, partial(self._picture, each)) for each in worst if any(worst)],
            [_words(self._mistakes(side), half) for side in found.sides],
            [_words(self._missed(side) + self._luck(side), half) for side in found.sides],
            [_words(self._units(side), half) for side in found.sides],
            [_words(unjudged + faint(words.COST), width)],
        ]
        return [row for row in rows if row]

    def _picture(self, mistake: Mistake | None, painter: QPainter, frame: QRectF) -> None:
        """The part of the table where a side's costliest mistake was made."""
        if mistake is None:
            return
        # A step of deployment may still show the plan that this one was made from.
        moments = (self._deployed,) * 2 if mistake.kind == "deployment" else (mistake.node, mistake.before)
        board, earlier = (board_at(self._game, each) for each in moments)
        ghost = better_ghost(self._game, mistake)
        pieces = (p for each in (board, earlier) for p in each.pieces() if p.unit == mistake.unit)
        part = squad_bounds((*pieces, *ghost))
        part |= polygon_of(point for mark in mistake.marks for point in mark.points).boundingRect()
        high = max(LEAST_VIEW, part.height() + 5, (part.width() + 5) * frame.height() / frame.width())
        table = QRectF(0, 0, *board.terrain.table)
        shown = QRectF(0, 0, high * frame.width() / frame.height(), high)
        shown.moveCenter(_within(part.center(), shown, table))
        # Painted large and shrunk, so that the lettering is in proportion.
        painter.setClipRect(frame)
        painter.fillRect(frame, theme.colour(theme.BACKDROP))
        painter.translate(frame.topLeft())
        painter.scale(SHRINK, SHRINK)
        view = view_of(shown, QRectF(QPointF(), frame.size() / SHRINK))
        better = partial(paint_better, board=board, mistake=mistake, ghost=ghost)
        paint_board(painter, view.mapRect(table), board, top=[better], bare=True)

    def _mistakes(self, side: SideSummary) -> str:
        told = (
            f'<p style="margin:0 0 6px"><b>{each.number}. {escaped(each.when)}, {each.cost}</b>'
            f"{faint(' (pictured)' * (each.number == 1))}<br>{escaped(self._brief(each.did))} "
            f'<span style="color:{BETTER}">{escaped(self._brief(each.better))}</span></p>'
            for each in side.mistakes[: words.LEADING]
        )
        return "".join(told) or faint(words.NO_MISTAKES)

    def _missed(self, side: SideSummary) -> str:
        told = (
            f"<br>{faint(f'{each.when}, {each.missed.vp} VP.')} {escaped(self._brief(each.text))}"
            for each in side.missed[:MOST_MISSED]
        )
        heading = f"<b>{side.missed_vp} VP in reach and missed</b>"
        return f'<p style="margin:0 0 6px">{heading}{"".join(told)}</p>' * bool(side.missed)

    def _luck(self, side: SideSummary) -> str:
        if not (luck := overall(self._tally.luck[side.side])).rolls:
            return faint(words.NO_DICE)
        told = words.luck_told(side.side, luck, self._tally.ledger)
        return f'<p style="margin:0"><b>{verdict(luck).capitalize()}.</b> {escaped(told)}</p>'

    def _units(self, side: SideSummary) -> str:
        def row(name: str, *figures: object, style: str = "") -> str:
            cells = "".join(f'<td width="11%" align="right">{each}</td>' for each in figures)
            return f'<tr style="{style}"><td>{escaped(name)}</td>{cells}</tr>'

        rows = (row(*each) for each in account_rows(self._tally.ledger, side.side))
        head = row("In points († destroyed)", "Costs", "Dealt", "Took", "VP", style=f"background:{BAND}")
        return f'<table width="100%" cellspacing="0" cellpadding="0">{head}{"".join(rows)}</table>'


def account_rows(found: Ledger, side: Side) -> Iterator[tuple[str, int, int, int, int]]:
    """Each unit's name, the points that it costs, dealt and took, and its VP. The deadliest comes first."""
    for each in sorted(found.accounts, key=lambda each: -each.dealt.points):
        if (unit := each.unit).side == side:
            name = "† " * (not unit.living) + short_name(unit.title)
            yield name, unit.points, round(each.dealt.points), round(each.taken.points), round(each.scored)


def _name(side: SideSummary) -> str:
    name = f'<b style="font-size:14px; color:{side_ink(side.side)}">{escaped(side.name[:60])}</b>'
    return f"{name} &nbsp;{faint(side.total)}"


def _words(markup: str, width: float) -> Block:
    made = document(markup, PIXELS, width)

    def paint(painter: QPainter, frame: QRectF) -> None:
        painter.translate(frame.topLeft())
        made.drawContents(painter)

    return made.size().height(), paint


def _within(wanted: QPointF, shown: QRectF, table: QRectF) -> QPointF:
    """The nearest centre at which the view has as little as can be beyond the table."""
    across, down = (
        max(0.0, each / 2) for each in (table.width() - shown.width(), table.height() - shown.height())
    )
    off = wanted - table.center()
    return table.center() + QPointF(min(across, max(-across, off.x())), min(down, max(-down, off.y())))
