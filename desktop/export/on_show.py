"""A picture of the table as it is on show. Only the window has the overlays, so it records their strokes,
which costs about one frame, and the worker paints them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QBuffer, QIODevice, QRectF, QSize
from PySide6.QtGui import QPainter, QPicture, QTransform

from desktop.canvas.picture import Layer, paint_board
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Extra
from desktop.export.still import need_fonts, picture_size, still


@dataclass(frozen=True)
class Strokes:
    size: QSize
    view: QTransform
    below: bytes
    photo: Sequence[Layer]
    """Left to the worker, since recording an image would compress it."""
    above: bytes


def recorded(canvas: Canvas, without: Sequence[Extra], photo: Sequence[Layer] = ()) -> Strokes:
    overlays = [each for each in canvas.active_overlays() if each.exported and each.extra() not in without]
    size, below, above, views = picture_size(canvas.board), QPicture(), QPicture(), list[QTransform]()

    def pass_photo(sketch: Sketch) -> None:
        hints = painter.renderHints()
        painter.end()
        painter.begin(above)
        painter.setRenderHints(hints)
        painter.setWorldTransform(sketch.view)
        views.append(sketch.view)

    with QPainter(below) as painter:
        paint_board(
            painter,
            QRectF(0, 0, size.width(), size.height()),
            canvas.board,
            canvas.marks(without),
            ground=[pass_photo, *(overlay.paint for overlay in overlays if overlay.layer == "ground")],
            top=[overlay.paint for overlay in overlays if overlay.layer == "top"],
            legend=[item for overlay in overlays for item in overlay.legend()],
            turned=canvas.turned,
        )
    return Strokes(size, views[0], _packed(below), photo, _packed(above))


def painted(suffix: str, strokes: Strokes) -> bytes:
    """For the worker."""
    need_fonts()
    return still(suffix, partial(_paint, strokes), strokes.size)


def _paint(strokes: Strokes, painter: QPainter, frame: QRectF) -> None:
    _play(painter, strokes.below)
    sketch = Sketch(painter, strokes.view, frame)
    for layer in strokes.photo:
        layer(sketch)
    sketch.finish()
    _play(painter, strokes.above)


def _packed(picture: QPicture) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    picture.save(buffer)
    return bytes(buffer.data().data())


def _play(painter: QPainter, packed: bytes) -> None:
    buffer, picture = QBuffer(), QPicture()
    buffer.setData(packed)
    buffer.open(QIODevice.OpenModeFlag.ReadOnly)
    picture.load(buffer)
    # Qt would scale it to keep its size in inches.
    device = painter.device()
    painter.save()
    painter.scale(picture.logicalDpiX() / device.logicalDpiX(), picture.logicalDpiY() / device.logicalDpiY())
    painter.drawPicture(0, 0, picture)
    painter.restore()


def has_ghosts(canvas: Canvas) -> bool:
    return any(overlay.extra() is Extra.GHOSTS for overlay in canvas.active_overlays())
