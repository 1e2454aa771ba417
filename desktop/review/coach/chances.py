"""The chance of winning over the game, and under it each swing's share of decisions and of dice."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QFont, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from desktop.canvas.sketch import polygon_of
from desktop.shell import theme
from desktop.shell.widgets import RIGHT, tip, write
from rules.core.stored import opponent
from rules.w40k.analysis.review.summary import Summary, ToldSwing

AXIS, ROW = 36, 15
LEAST_SCALE = 0.1
"""The change in chance that fills a bar, where no swing is greater."""


class Inks(NamedTuple):
    text: str = theme.TEXT
    muted: str = theme.MUTED
    line: str = theme.LINE


def _slots(frame: QRectF, count: int) -> list[float]:
    """The edges between the swings."""
    return [frame.left() + AXIS + (frame.width() - AXIS - 2) * index / count for index in range(count + 1)]


def paint_chances(
    painter: QPainter, frame: QRectF, found: Summary, inks: Inks, font: QFont, now: int | None = None
) -> None:
    """As the side that lost sees it, so that down is bad. `now` is the place of the swing on show."""
    side, swings = found.sides[0].side, [each.swing for each in found.swings]
    sign, edges = 1 if side == "attacker" else -1, _slots(frame, len(swings))
    room = frame.height() - 3 * ROW - 6
    plot = QRectF(edges[0], frame.top() + ROW + 4, edges[-1] - edges[0], 0.62 * room)
    bars = QRectF(plot.left(), plot.bottom() + ROW, plot.width(), 0.38 * room)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setFont(font)
    if now is not None:
        band = QRectF(edges[now], plot.top(), edges[now + 1] - edges[now], bars.bottom() - plot.top())
        painter.fillRect(band, theme.colour(inks.text, 0.12))
    title = f"Chance that {found.sides[0].name} wins"
    title = painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, int(frame.width()))
    write(painter, QRectF(frame.left(), frame.top(), frame.width(), ROW), title, inks.muted)
    _paint_grid(painter, plot, edges, found.swings, inks)

    first = swings[0].chance - swings[0].change
    leads = [sign * (chance - 0.5) for chance in (first, *(each.chance for each in swings))]
    middle = plot.center().y()
    curve = [(x, middle - plot.height() * lead) for x, lead in zip(edges, leads, strict=True)]
    painter.setPen(Qt.PenStyle.NoPen)
    for ahead, top in ((side, plot.top()), (opponent(side), middle)):
        painter.save()
        painter.setClipRect(QRectF(plot.left(), top, plot.width(), plot.height() / 2))
        painter.setBrush(theme.colour(theme.SIDE[ahead], 0.45))
        painter.drawPolygon(polygon_of([(edges[0], middle), *curve, (edges[-1], middle)]))
        painter.restore()
    painter.setPen(QPen(theme.colour(inks.text), 1.6))
    painter.drawPolyline(polygon_of(curve))
    _paint_shares(painter, bars, edges, [(sign * s.by_decisions, sign * s.by_dice) for s in swings], inks)


def _paint_grid(
    painter: QPainter, plot: QRectF, edges: Sequence[float], swings: Sequence[ToldSwing], inks: Inks
) -> None:
    for text, y in (("100%", plot.top()), ("50%", plot.center().y()), ("0%", plot.bottom())):
        painter.setPen(theme.colour(inks.line))
        painter.drawLine(QPointF(plot.left(), y), QPointF(plot.right(), y))
        write(painter, QRectF(plot.left() - AXIS, y - 7, AXIS - 4, 14), text, inks.muted, RIGHT)
    for x, (before, round_) in zip(edges, pairwise((0, *(each.round for each in swings))), strict=False):
        if round_ != before:
            painter.setPen(theme.colour(inks.line))
            painter.drawLine(QPointF(x, plot.top()), QPointF(x, plot.bottom() + ROW - 3))
            write(painter, QRectF(x + 3, plot.bottom(), 30, ROW), f"R{round_}", inks.muted)


def _paint_shares(
    painter: QPainter, bars: QRectF, edges: Sequence[float], shares: Sequence[tuple[float, float]], inks: Inks
) -> None:
    up, down = (max(0.0, *(way * part for share in shares for part in share)) for way in (1, -1))
    scale = bars.height() / max(LEAST_SCALE, up + down)
    level = bars.center().y() + scale * (up - down) / 2
    painter.setPen(theme.colour(inks.line))
    painter.drawLine(QPointF(bars.left(), level), QPointF(bars.right(), level))

    def bar(box: QRectF, dice: bool) -> None:
        """Hollow for the dice, so that the two differ without colour."""
        painter.setPen(QPen(theme.colour(inks.muted if dice else inks.text), 1))
        painter.setBrush(QBrush() if dice else QBrush(theme.colour(inks.text)))
        painter.drawRect(box.normalized())

    for (left, right), share in zip(pairwise(edges), shares, strict=True):
        width = min(9.0, 0.3 * (right - left))
        for dice, part in enumerate(share):
            if abs(part) * scale >= 0.5:
                bar(
                    QRectF((left + right) / 2 + (1 if dice else -width - 1), level, width, -part * scale),
                    bool(dice),
                )
    x = bars.left()
    for dice, words in enumerate(("Swing by decisions", "by dice")):
        bar(QRectF(x, bars.bottom() + 6, 8, 8), bool(dice))
        write(painter, QRectF(x + 13, bars.bottom() + 2, bars.width(), ROW), words, inks.muted)
        x += 27 + painter.fontMetrics().horizontalAdvance(words)


class ChanceChart(QWidget):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._found: Summary | None = None
        self._now: int | None = None
        self.setFixedHeight(135)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("The chance of winning")
        self.setToolTip("Click a swing to go to it")

    def show_swings(self, found: Summary | None, now: int | None) -> None:
        self._found, self._now = found if found and found.swings else None, now
        self.setVisible(bool(self._found))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._found:
            with QPainter(self) as painter:
                paint_chances(painter, QRectF(self.rect()), self._found, Inks(), theme.font(11), self._now)

    def _swing_at(self, x: float) -> ToldSwing | None:
        if not self._found:
            return None
        inner = _slots(QRectF(self.rect()), len(self._found.swings))[1:-1]
        return self._found.swings[sum(x > edge for edge in inner)]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if told := self._swing_at(event.position().x()):
            self.chosen.emit(told.swing.node)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            if told := self._swing_at(event.pos().x()):
                QToolTip.showText(event.globalPos(), tip(f"{told.when}\n{told.text}"), self)
            return True
        return super().event(event)
