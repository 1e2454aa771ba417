"""A ruling to be read across a table: one large word and the distance, then why, then the side view."""

import math

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from desktop.canvas.sketch import Sketch, inches
from desktop.plan.sight.drawing import INKS
from desktop.shell import theme
from desktop.shell.names import short_name
from desktop.shell.theme import colour
from desktop.shell.widgets import plate, write
from geometry.sight.packed import FAR
from rules.core.evidence import Evidence, Figure, Stuff, Word

WORDS: dict[Word, str] = {"seen": "Seen", "cover": "Seen in cover", "hidden": "Hidden", "obscured": "Blocked"}
STUFF: dict[Stuff, tuple[str, float]] = {
    "area": (theme.DENSE_EDGE, 0.3),
    "wall": (theme.WALL, 1.0),
    "windows": (theme.WALL, 0.25),
    "clutter": (theme.BARRICADE, 0.55),
    "hull": (theme.MUTED, 1.0),
    "floor": (theme.WALL, 1.0),
}
"""Each one's colour, and how opaque it is."""
WIDTH, MARGIN, SIDE_VIEW = 340, 10, 78
_HEADING, _WORD = 16, 36
_WRAPPED = Qt.TextFlag.TextWordWrap


def distance_text(evidence: Evidence) -> str:
    if evidence.inches is None:
        return ""
    if evidence.detection is None:
        return inches(evidence.inches)
    places = 1 if evidence.inches - evidence.detection >= 0.1 else 2
    return f'{inches(evidence.inches, places)} > {evidence.detection:g}"'


class Placard:
    def __init__(self, evidence: Evidence, *notes: str) -> None:
        self._evidence = evidence
        said = [(evidence.why, theme.TEXT), (evidence.doubt and f"▲ {evidence.doubt}", theme.WARNING)]
        metrics, room = QFontMetricsF(theme.font(12)), QRectF(0, 0, WIDTH, 1000)
        self._lines = [
            (text, ink, metrics.boundingRect(room, _WRAPPED, text).height() + 2)
            for text, ink in (*said, *((note, theme.MUTED) for note in notes))
            if text
        ]
        self.height = math.ceil(_HEADING + _WORD + sum(height for _, _, height in self._lines))

    def paint(self, painter: QPainter, left: float, top: float, spare: float = 0.0) -> None:
        """It leaves `spare` pixels free at the end of the heading."""
        evidence, big = self._evidence, QRectF(left, top + _HEADING, WIDTH, _WORD)
        painter.setFont(theme.font(12))
        heading = painter.fontMetrics().elidedText(
            " → ".join(map(short_name, evidence.titles)), Qt.TextElideMode.ElideMiddle, int(WIDTH - spare)
        )
        write(painter, QRectF(left, top, WIDTH, _HEADING), heading, theme.MUTED)
        painter.setFont(theme.font(28, bold=True))
        write(painter, big, WORDS[evidence.word], INKS[evidence.word])
        painter.setFont(theme.font(24, bold=True))
        write(painter, big, distance_text(evidence), theme.TEXT, Qt.AlignmentFlag.AlignRight)
        painter.setFont(theme.font(12))
        y = big.bottom()
        for text, ink, height in self._lines:
            painter.setPen(QColor(ink))
            painter.drawText(QRectF(left, y, WIDTH, height), _WRAPPED, text)
            y += height

    @property
    def _side_view(self) -> int:
        """A ruleset with no heights has none."""
        return SIDE_VIEW + 4 if self._evidence.target.high else 0

    @property
    def size(self) -> QSizeF:
        """On its plate, with the side view."""
        return QSizeF(WIDTH + 2 * MARGIN, self.height + self._side_view + 2 * MARGIN)

    def paint_over(self, sketch: Sketch, box: QRectF) -> None:
        start, end = (sketch.pixel(point).x() for point in self._evidence.line)
        with sketch.in_pixels() as painter:
            plate(painter, box, colour(theme.PANEL, 0.97), 8, theme.LINE)
            self.paint(painter, box.left() + MARGIN, box.top() + MARGIN)
            if self._side_view:
                plot = QRectF(box.left() + MARGIN, box.bottom() - MARGIN - SIDE_VIEW, WIDTH, SIDE_VIEW)
                paint_side_view(painter, plot, self._evidence, flipped=start > end)


def _span(figure: Figure, evidence: Evidence) -> tuple[float, float]:
    """From where to where it stands, in inches along the line."""
    start, end = (complex(x, y) for x, y, _ in evidence.line)
    way = (end - start) / abs(end - start) if end != start else 1
    steps = [((complex(x, y) - start) / way).real for x, y in figure.outline.ring.tolist()]
    return min(steps), max(steps)


def paint_side_view(painter: QPainter, box: QRectF, evidence: Evidence, *, flipped: bool) -> None:
    """The cut along the line. Heights are drawn larger than distances."""
    (start, end), ink = evidence.line, INKS[evidence.word]
    figures = [(each, *_span(each, evidence)) for each in (evidence.observer, evidence.target)]
    near, far = min(each[1] for each in figures), max(each[2] for each in figures)
    tops = (evidence.observer.high, evidence.target.high, *(s.high for s in evidence.section if s.high < FAR))
    tallest, plot = max(2.0, *tops) * 1.1, box.adjusted(24, 16, -4, -5)
    length = math.dist(start[:2], end[:2])

    def spot(step: float, height: float) -> QPointF:
        share = min(max((step - near) / (far - near), 0), 1)
        x = plot.left() + plot.width() * (1 - share if flipped else share)
        return QPointF(x, plot.bottom() - plot.height() * min(height / tallest, 1))

    def block(first: float, last: float, low: float, high: float) -> QRectF:
        return QRectF(spot(first, low), spot(last, high)).normalized().adjusted(-1, -1, 1, 0)

    plate(painter, box, theme.BACKDROP, 5)
    painter.setFont(theme.font(10))
    for height in range(0, math.ceil(tallest), math.ceil(tallest / 4)):
        y = spot(near, height).y()
        painter.setPen(QColor(theme.LINE))
        painter.drawLine(QPointF(plot.left(), y), QPointF(plot.right(), y))
        write(
            painter, QRectF(box.left(), y - 7, 20, 14), f'{height}"', theme.MUTED, Qt.AlignmentFlag.AlignRight
        )
    for slab in evidence.section:
        shape, (tint, opacity) = block(slab.start, slab.end, slab.low, slab.high), STUFF[slab.stuff]
        plate(painter, shape, colour(ink if slab.picked else tint, opacity), 0, ink * slab.picked)
    for figure, first, last in figures:
        painter.fillRect(block(first, last, figure.low, figure.high), QColor(theme.SIDE[figure.side]))
    stop = spot(length * evidence.stopped, start[2] + (end[2] - start[2]) * evidence.stopped)
    painter.setPen(QPen(QColor(theme.MUTED), 1.2, Qt.PenStyle.DashLine))
    painter.drawLine(stop, spot(length, end[2]))
    painter.setPen(QPen(QColor(ink if evidence.word in ("seen", "cover") else theme.TEXT), 2))
    painter.drawLine(spot(0, start[2]), stop)
    painter.setPen(QColor(theme.BACKDROP))
    painter.setBrush(QColor(ink))
    painter.drawEllipse(stop, 4, 4)
    if named := sorted(evidence.section, key=lambda slab: (not slab.picked, slab.start))[:1]:
        slab = named[0]
        open_above = any(each.stuff == "windows" and each.name == slab.name for each in evidence.section)
        solid = "solid up to " if open_above and slab.stuff == "wall" else ""
        text = slab.name + (", obscuring at any height" if slab.high >= FAR else f', {solid}{slab.high:g}"')
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(plot.width()))
        words = QRectF(0, box.top() + 1, painter.fontMetrics().horizontalAdvance(text) + 2, 14)
        middle = block(slab.start, slab.end, 0, 0).center().x()
        words.moveLeft(max(plot.left(), min(middle - words.width() / 2, plot.right() - words.width())))
        write(painter, words, text, ink if slab.picked else theme.MUTED)
