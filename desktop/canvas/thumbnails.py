"""Small pictures of layouts, painted one at a time between the player's events."""

from PySide6.QtCore import QObject, QRectF, QSize, QTimer, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from desktop.canvas.picture import paint_board
from desktop.canvas.sketch import clear_pixmap
from rules.core.pieces import Board
from rules.core.terrain import Terrain

MOST_KEPT = 100


class Thumbnails(QObject):
    painted = Signal()

    def __init__(self, owner: QWidget, size: QSize) -> None:
        super().__init__(owner)
        self._owner, self.size = owner, size
        self._pictures: dict[tuple[Terrain, float], QPixmap] = {}
        self._waiting: dict[tuple[Terrain, float], None] = {}
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._paint_next)

    def of(self, terrain: Terrain) -> QPixmap:
        """An empty picture until its turn has come, which `painted` tells."""
        key = terrain, self._owner.devicePixelRatioF()
        if key not in self._pictures:
            self._waiting[key] = None
            self._timer.start()
        return self._pictures.get(key, QPixmap())

    def _paint_next(self) -> None:
        terrain, sharpness = key = next(iter(self._waiting))
        del self._waiting[key]
        if len(self._pictures) >= MOST_KEPT:
            del self._pictures[next(iter(self._pictures))]
        picture = self._pictures[key] = clear_pixmap(self.size, sharpness)
        with QPainter(picture) as painter:
            paint_board(
                painter,
                QRectF(0, 0, self.size.width(), self.size.height()),
                Board(terrain, (), {}),
                bare=True,
            )
        if self._waiting:
            self._timer.start()
        self.painted.emit()


class Thumbnail(QWidget):
    def __init__(self, thumbnails: Thumbnails, terrain: Terrain | None = None) -> None:
        super().__init__()
        self._thumbnails, self.terrain = thumbnails, terrain
        self.setFixedSize(thumbnails.size)
        thumbnails.painted.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.terrain:
            with QPainter(self) as painter:
                painter.drawPixmap(0, 0, self._thumbnails.of(self.terrain))
