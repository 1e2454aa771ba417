"""Laying an event's map over the table, to trace it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QImageReader, QTransform

from desktop.canvas.picture import view_fitting
from desktop.canvas.pointer import Pointer
from desktop.canvas.sketch import Sketch, outline_path
from desktop.canvas.view import Canvas, Overlay
from desktop.setup.terrain.draft import TerrainDraft
from desktop.setup.terrain.tools import EditTool, box_between
from desktop.shell import theme
from desktop.shell.banner import reporting
from geometry.shapes import Point
from rules.core.stored import InputError

PICTURES = "Pictures (*.png *.jpg *.jpeg *.webp *.bmp *.gif)"


class Tracing(Overlay):
    layer = "ground"

    def __init__(self, draft: TerrainDraft, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._draft = draft
        self.image: QImage | None = None
        self.placing = QTransform()
        """Takes the picture's pixels to inches."""
        self.opacity = 0.6

    def load(self, path: Path) -> None:
        reader = QImageReader(str(path))
        reader.setAutoTransform(True)
        reader.setDecideFormatFromContent(True)
        image = reader.read()
        if image.isNull():
            raise InputError(f"{path}: cannot be read as a picture: {reader.errorString().lower()}")
        self.image = image
        self.placing = view_fitting((image.width(), image.height()), QRectF(0, 0, *self._draft.terrain.table))
        self.update()

    def remove(self) -> None:
        self.image = None
        self.update()

    def fade(self, opacity: float) -> None:
        self.opacity = opacity
        self.update()

    def fit(self, a: Point, b: Point) -> None:
        """Puts these opposite corners of the pictured table on the real ones, turning an upright map over."""
        pictured = QRectF(QPointF(*a), QPointF(*b)).normalized()
        width, depth = self._draft.terrain.table
        if min(pictured.width(), pictured.height()) < 0.02 * min(width, depth):
            raise InputError("Those are not opposite corners. Click the top left, then the bottom right.")
        upright = (pictured.width() - pictured.height()) * (width - depth) < 0
        across, down = (depth, width) if upright else (width, depth)
        fit = QTransform().translate(width / 2, depth / 2).rotate(90 if upright else 0)
        fit.scale(across / pictured.width(), down / pictured.height())
        self.placing *= fit.translate(-pictured.center().x(), -pictured.center().y())
        self.update()

    def paint(self, sketch: Sketch) -> None:
        if self.image is not None:
            sketch.painter.save()
            sketch.painter.setWorldTransform(self.placing, True)
            sketch.painter.setOpacity(self.opacity)
            sketch.painter.drawImage(0, 0, self.image)
            sketch.painter.restore()


class ScaleTool(EditTool):
    hint = "Click two opposite corners of the table in the picture."
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, draft: TerrainDraft, tracing: Tracing, done: Callable[[], object]) -> None:
        super().__init__(draft, tracing.canvas)
        self._tracing, self._done = tracing, done
        self._first: Point | None = None

    def press(self, pointer: Pointer) -> None:
        first, self._first = self._first, None
        if first is None:
            self._first = pointer.at
            return
        with reporting(self.draft.refused.emit):
            self._tracing.fit(first, pointer.at)
            self._done()

    def cancel(self) -> bool:
        busy, self._first = self._first is not None, None
        return busy

    def paint(self, sketch: Sketch) -> None:
        if self._first and (pointer := self.canvas.pointer):
            sketch.draw(outline_path(box_between(self._first, pointer.at)), None, theme.WARNING, 1.5)
