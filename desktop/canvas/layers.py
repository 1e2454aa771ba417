"""One frame of the table. The terrain, and the models at rest, are kept as two pictures."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import (
    QColor,
    QPainter,
    QPixmap,
    QTransform,
)
from PySide6.QtWidgets import QWidget

from desktop.canvas.labels import LabelRoom
from desktop.canvas.picture import Layer
from desktop.canvas.pieces import paint_squads
from desktop.canvas.signs import Places, paint_badges, paint_letters
from desktop.canvas.sketch import Sketch
from desktop.canvas.terrain import (
    paint_changed_hands,
    paint_objectives,
    paint_terrain,
)
from desktop.shell import theme
from geometry.shapes import Footprint
from rules.core.monograms import monograms
from rules.core.pieces import Board


class Layers:
    def __init__(self, viewport: QWidget) -> None:
        self._viewport = viewport
        self.ground_version = 0
        """Raise it when what lies between the terrain and the models has changed."""
        self.room = self._still_room = LabelRoom(QRectF())
        """The labels of the last frame, and those of its kept picture."""
        self._pictures: dict[str, tuple[object, QPixmap]] = {}
        self._badges: Places = {}

    def paint(
        self,
        painter: QPainter,
        view: QTransform,
        board: Board,
        settled: Board,
        level: float | None,
        ground: Sequence[Layer],
        kept_clear: Sequence[Footprint],
    ) -> Sketch:
        """Only what differs from the `settled` board is painted afresh. The caller finishes the sketch."""
        resting = {squad.id: squad for squad in settled.squads}
        moving = [s for s in board.squads if resting.get(s.id) is not s and resting.get(s.id) != s]
        moving_ids = {squad.id for squad in moving}
        still = [squad for squad in board.squads if squad.id not in moving_ids]
        held, letters, terrain = settled.control, monograms(board.squads), board.terrain

        def paint_still(sketch: Sketch) -> None:
            sketch.keep_clear(piece.base for squad in still for piece in squad.pieces)
            paint_objectives(sketch, terrain, held)
            for layer in ground:
                layer(sketch)
            sketch.live = True
            paint_squads(sketch, still, letters, level)
            paint_letters(sketch, terrain)
            self._still_room, self._badges = sketch.room, {}

        table = (view, self._viewport.size(), self._viewport.devicePixelRatioF(), terrain, board.measuring)
        mat = self._kept("mat", table, view, None, lambda s: paint_terrain(s, terrain, board.measuring))
        key = (table, self.ground_version, held, still, letters, level)
        painter.drawPixmap(0, 0, self._kept("still", key, view, mat, paint_still))
        sketch = Sketch(painter, view, QRectF(self._viewport.rect()), live=True)
        self.room = sketch.room = self._still_room.copy()
        paint_changed_hands(sketch, terrain, {k: v for k, v in board.control.items() if held.get(k) != v})
        sketch.keep_clear((*(piece.base for squad in moving for piece in squad.pieces), *kept_clear))
        paint_squads(sketch, moving, letters, level, still)
        self._badges = paint_badges(sketch, board, self._badges if moving else None)
        return sketch

    def _kept(self, name: str, key: object, view: QTransform, under: QPixmap | None, paint: Layer) -> QPixmap:
        if name not in self._pictures or self._pictures[name][0] != key:
            if under is None:
                pixmap = QPixmap(self._viewport.size() * self._viewport.devicePixelRatioF())
                pixmap.setDevicePixelRatio(self._viewport.devicePixelRatioF())
                pixmap.fill(QColor(theme.BACKDROP))
            else:
                pixmap = under.copy()
            with QPainter(pixmap) as painter:
                paint(Sketch(painter, view, QRectF(self._viewport.rect())))
            self._pictures[name] = (key, pixmap)
        return self._pictures[name][1]
