"""Which part of the table is in view: fitting, turning, zooming and panning."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QNativeGestureEvent,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView

from desktop.canvas.fingers import Fingers
from desktop.canvas.picture import view_fitting
from geometry.shapes import Point

PIXELS_PER_INCH = (2.0, 400.0)
MARGIN = 6


class Viewpoint(QGraphicsView):
    def __init__(self) -> None:
        super().__init__()
        self.turned = False
        self._centre, self._scale, self._fitting = QPointF(), 10.0, True
        self._fingers = Fingers()
        self.setScene(QGraphicsScene(self))
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def table(self) -> tuple[float, float]:
        """Its width and depth, in inches."""
        raise NotImplementedError

    def view(self) -> QTransform:
        """Takes inches to the viewport's pixels."""
        frame = QRectF(self.viewport().rect())
        if self._fitting:
            room = frame.adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
            return view_fitting(self.table, room, self.turned)
        view = QTransform().translate(frame.center().x(), frame.center().y()).scale(self._scale, self._scale)
        return view.rotate(180 if self.turned else 0).translate(-self._centre.x(), -self._centre.y())

    def table_point(self, pixel: QPointF) -> Point:
        point = self.view().inverted()[0].map(pixel)
        return point.x(), point.y()

    def fit(self) -> None:
        self._fitting = True
        self.viewport().update()

    def turn_round(self) -> None:
        self.turned = not self.turned
        self.viewport().update()

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        about = QRectF(self.viewport().rect()).center() if about is None else about
        held = QPointF(*self.table_point(about))
        self._leave_fit()
        self._scale = min(max(self._scale * factor, PIXELS_PER_INCH[0]), PIXELS_PER_INCH[1])
        self.pan(about - self.view().map(held))

    def pan(self, pixels: QPointF) -> None:
        self._leave_fit()
        centre = self._centre - pixels / (-self._scale if self.turned else self._scale)
        width, depth = self.table
        self._centre = QPointF(min(max(centre.x(), -10), width + 10), min(max(centre.y(), -10), depth + 10))
        self.viewport().update()

    def _leave_fit(self) -> None:
        if self._fitting:
            self._centre = QPointF(*self.table_point(QRectF(self.viewport().rect()).center()))
            self._scale, self._fitting = abs(self.view().m11()), False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setSceneRect(QRectF(self.viewport().rect()))
        super().resizeEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms, and two fingers pan. Windows reports a pinch as Ctrl with the wheel."""
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier or not self._fingers.made(event):
            self.zoom(1.0015 ** event.angleDelta().y(), event.position())
        else:
            self.pan(QPointF(event.pixelDelta()) or QPointF(event.angleDelta()) / 2)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.zoom(1 + event.value(), event.position())
            return True
        return super().viewportEvent(event)
