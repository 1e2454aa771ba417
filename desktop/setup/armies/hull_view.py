"""A model from above and to scale, facing right, and the same with corners to drag."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QWidget

from desktop.canvas.sketch import outline_path, polygon_of, shape_path
from desktop.shell import theme
from desktop.shell.widgets import plate, write
from geometry.shapes import MM, Outline, Point, Shape, corners

GRAB_PIXELS = 9
_CENTRED = Qt.AlignmentFlag.AlignHCenter


def millimetres(inches: float) -> str:
    return f"{round(inches / MM, 1):g}"


class HullPreview(QWidget):
    margin = 22

    def __init__(self) -> None:
        super().__init__()
        self.base: Shape | None = None
        self.silhouette: Shape | None = None
        self.setAccessibleName("The model from above, facing right")

    def show_shapes(self, base: Shape | None, silhouette: Shape | None) -> None:
        self.base, self.silhouette = base, silhouette
        self.update()

    def _points(self) -> list[Point]:
        return [(x, y) for each in (self.base, self.silhouette) if each for x, y in corners(each).tolist()]

    def view(self) -> QTransform:
        """From inches to pixels."""
        points = self._points()
        across, down = (max([0.2, *(abs(point[axis]) for point in points)]) for axis in (0, 1))
        scale = min((self.width() / 2 - self.margin - 12) / across, (self.height() / 2 - self.margin) / down)
        return QTransform().translate(self.width() / 2, self.height() / 2).scale(scale, scale)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(11))
            plate(painter, self.rect(), theme.BACKDROP, 5)
            self.paint(painter, self.view())

    def paint(self, painter: QPainter, view: QTransform) -> None:
        for shape, style, alpha in (
            (self.base, Qt.PenStyle.SolidLine, 0.3),
            (self.silhouette, Qt.PenStyle.DashLine, 0.08),
        ):
            if shape:
                painter.setPen(QPen(theme.colour(theme.TEXT), 1.2, style))
                painter.setBrush(theme.colour(theme.MUTED, alpha))
                painter.drawPath(view.map(shape_path(shape)))
        if points := self._points():
            self._paint_sizes(painter, view, view.map(polygon_of(points)).boundingRect())

    def _paint_sizes(self, painter: QPainter, view: QTransform, box: QRectF) -> None:
        centre, scale = view.map(QPointF()), view.m11()
        painter.setPen(theme.colour(theme.MUTED))
        for arm in (QPointF(4, 0), QPointF(0, 4)):
            painter.drawLine(centre - arm, centre + arm)
        below, left = box.bottom() + self.margin / 4, box.left() - self.margin / 4
        painter.drawLine(QPointF(box.left(), below), QPointF(box.right(), below))
        painter.drawLine(QPointF(left, box.top()), QPointF(left, box.bottom()))
        length, width = (f"{millimetres(size / scale)} mm" for size in (box.width(), box.height()))
        write(painter, QRectF(box.center().x() - 50, below + 1, 100, 14), length, theme.MUTED, _CENTRED)
        painter.save()
        painter.translate(left - 15, box.center().y())
        painter.rotate(-90)
        write(painter, QRectF(-50, 0, 100, 14), width, theme.MUTED, _CENTRED)
        painter.restore()
        x, y = box.right() + self.margin / 3, centre.y()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(theme.TEXT))
        painter.drawPolygon(polygon_of([(x, y - 5), (x + 8, y), (x, y + 5)]))
        write(painter, QRectF(x - 4, y + 6, 34, 14), "front", theme.MUTED)


class OutlineView(HullPreview):
    """It reports what the player does, and is told what to show."""

    picked = Signal(int)
    dragged = Signal(float, float)
    side_picked = Signal(int)
    margin = 40

    def __init__(self) -> None:
        super().__init__()
        self.drawn: Outline = ()
        self.chosen, self.faulty = 0, False
        self._held: QTransform | None = None
        """The view stands still during a drag."""
        self._pressed: QPointF | None = None
        self.setMinimumSize(320, 240)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def _points(self) -> list[Point]:
        return [*super()._points(), *self.drawn]

    def view(self) -> QTransform:
        return super().view() if self._held is None else self._held

    def _middles(self) -> list[Point]:
        sides = zip(self.drawn, self.drawn[1:] + self.drawn[:1], strict=True)
        return [((a[0] + b[0]) / 2, (a[1] + b[1]) / 2) for a, b in sides]

    def paint(self, painter: QPainter, view: QTransform) -> None:
        super().paint(painter, view)
        key = "Filled: the base.   Dashed: the silhouette."
        write(painter, QRectF(8, 4, self.width() - 16, 16), key, theme.MUTED)
        if not self.drawn:
            return
        ink = theme.colour(theme.FAULT if self.faulty else theme.ACCENT)
        painter.setPen(QPen(ink, 1.6))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPath(view.map(outline_path(self.drawn)))
        painter.setPen(QPen(ink, 1))
        painter.setBrush(theme.colour(theme.BACKDROP))
        for middle in self._middles():
            painter.drawEllipse(view.map(QPointF(*middle)), 3, 3)
        for index, corner in enumerate(self.drawn):
            at, half = view.map(QPointF(*corner)), 6 if index == self.chosen else 4
            painter.setBrush(theme.colour(theme.TEXT) if index == self.chosen else ink)
            painter.drawRect(QRectF(at.x() - half, at.y() - half, 2 * half, 2 * half))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        view, at = self.view(), event.position()
        for points, signal in ((list(self.drawn), self.picked), (self._middles(), self.side_picked)):
            gaps = [QLineF(view.map(QPointF(*point)), at).length() for point in points]
            if event.button() == Qt.MouseButton.LeftButton and gaps and min(gaps) <= GRAB_PIXELS:
                self._held, self._pressed = view, at
                signal.emit(gaps.index(min(gaps)))
                return

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        # A click that only picks a corner must not nudge it.
        if self._pressed is not None and (event.position() - self._pressed).manhattanLength() < 4:
            return
        if self._held is not None:
            self._pressed, at = None, self._held.inverted()[0].map(event.position())
            self.dragged.emit(round(at.x() / MM) * MM, round(at.y() / MM) * MM)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = self._pressed = None
        self.update()
