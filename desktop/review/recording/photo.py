"""A photo of the real table, straightened by its four corners and laid under the models."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path

import shapely
from PySide6.QtCore import QBuffer, QByteArray, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QImageReader, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QTransform
from PySide6.QtWidgets import QWidget

from desktop.canvas.picture import Layer, paint_board, view_fitting
from desktop.canvas.sketch import Sketch, polygon_of
from desktop.canvas.view import Canvas, Overlay
from desktop.shell import theme
from desktop.shell.banner import reporting
from desktop.shell.files import Files
from desktop.shell.layout import DIALOG_MARGIN, Dialog, row, stack
from desktop.shell.widgets import button, label
from geometry.shapes import Point
from rules.core.pieces import Board
from rules.core.ruleset import S
from rules.core.stored import InputError
from rules.record.game import Game

PHOTOS = "Photos (*.jpg *.jpeg *.png *.webp *.bmp)"
LONGEST_SIDE = 2400
STORED_SIDE, QUALITY = 1500, 75
"""25 pixels an inch on a usual table, as a JPEG: under 1.5 MB of the file, even for pure noise."""
OPACITY = 0.7
CORNERS = ("top left", "top right", "bottom right", "bottom left")
_NUDGES = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


def read_photo(path: Path) -> QImage:
    """Upright as the camera meant it, and no larger than is useful."""
    reader = QImageReader(str(path))
    if (image := _read(reader)).isNull():
        raise InputError(
            f"{path}: cannot be read as a photo ({reader.errorString().lower()}); use JPEG or PNG"
        )
    return image


def _read(reader: QImageReader) -> QImage:
    reader.setAutoTransform(True)
    reader.setDecideFormatFromContent(True)
    if max(reader.size().width(), reader.size().height()) > LONGEST_SIDE:
        reader.setScaledSize(
            reader.size().scaled(LONGEST_SIDE, LONGEST_SIDE, Qt.AspectRatioMode.KeepAspectRatio)
        )
    return reader.read()


def encoded(image: QImage) -> str:
    """As a game stores it. Only the pixels go, without the camera's record of when and where."""
    image.save(buffer := QBuffer(), "JPEG", QUALITY)  # type: ignore[call-overload]
    return bytes(buffer.data().toBase64().data()).decode()


@lru_cache(maxsize=1)
def decoded(photo: str) -> QImage:
    """A null image where there is no photo, or it is damaged."""
    buffer = QBuffer()
    buffer.setData(QByteArray.fromBase64(photo.encode()))
    reader = QImageReader(buffer)
    return _read(reader) if reader.format().data() in (b"jpeg", b"png") else QImage()


def _paint_photo(photo: str, table: tuple[float, float], opacity: float, sketch: Sketch) -> None:
    with sketch.faded(opacity):
        sketch.painter.drawImage(QRectF(0, 0, *table), decoded(photo))


def photo_layers(game: Game[S]) -> list[Layer]:
    return (
        [partial(_paint_photo, game.photo, game.position(game.end).terrain.table, OPACITY)]
        if game.photo
        else []
    )


def corners_of(width: float, depth: float) -> list[Point]:
    return [(0, 0), (width, 0), (width, depth), (0, depth)]


def straightened(photo: QImage, corners: Sequence[Point], table: tuple[float, float]) -> QImage:
    """The table as seen from above. `corners` are its CORNERS in the photo's pixels."""
    outline, warp = shapely.Polygon(corners), QTransform()
    size = QSize(*(max(1, round(side * STORED_SIDE / max(table))) for side in table))
    whole = polygon_of(corners_of(size.width(), size.height()))
    convex = (
        outline.is_valid
        and outline.area > 100
        and outline.convex_hull.area - outline.area < 1e-6 * outline.area
    )
    if not convex or not QTransform.quadToQuad(polygon_of(corners), whole, warp):
        raise InputError("Those four points do not go round a table. Click its corners in order.")
    if not outline.exterior.is_ccw:  # With y running down, this is clockwise on the screen.
        raise InputError("That would mirror the table. Click its corners clockwise.")
    flat = QImage(size, QImage.Format.Format_RGB32)
    flat.fill(theme.colour(theme.BACKDROP))
    # Filling the table from the photo, rather than drawing the photo, keeps its horizon out of the sums.
    with QPainter(flat) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setWorldTransform(warp)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(photo)
        inside = outline.intersection(shapely.box(0, 0, photo.width(), photo.height()))
        painter.drawPolygon(polygon_of(shapely.get_coordinates(inside).tolist()))
    return flat


class Photo(Overlay):
    layer = "ground"
    exported = False

    def __init__(self, canvas: Canvas, files: Files) -> None:
        super().__init__(canvas)
        self._files = files
        self.opacity = OPACITY
        self._shown = True
        self._photo = self.session.game.photo
        self.session.changed.connect(self._follow)

    def _follow(self) -> None:
        if self._photo != self.session.game.photo:
            self._photo = self.session.game.photo
            self.update()

    def ask(self) -> None:
        if path := self._files.ask_to_read("A photo of the table", PHOTOS):
            with reporting(self.canvas.banner.complain):
                CornersDialog(self.canvas.window(), read_photo(path), self.session.board, self.lay).open()

    def lay(self, image: QImage | None) -> None:
        with self.session.editing() as game:
            game.photo = "" if image is None else encoded(image)

    def fade(self, opacity: float) -> None:
        self.opacity = opacity
        self.update()

    def set_shown(self, shown: bool) -> None:
        self._shown = shown
        self.update()
        if shown and self.session.game.photo and decoded(self.session.game.photo).isNull():
            self.canvas.banner.complain("This game's photo is damaged, and cannot be shown.")

    def paint(self, sketch: Sketch) -> None:
        if self.session.game.photo and self._shown:
            _paint_photo(self.session.game.photo, self.canvas.board.terrain.table, self.opacity, sketch)


class _Picker(QWidget):
    """The photo, with room round it for a corner that is out of shot, and a map of which corner is next."""

    def __init__(self, photo: QImage, board: Board, picked: Callable[[], None]) -> None:
        super().__init__()
        self._photo, self._board, self._picked = photo, board, picked
        self.corners: list[Point] = []
        self._cross = QPointF(photo.rect().center())
        self.setMinimumSize(760, 480)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setToolTip("Click a corner, or move the cross with the arrow keys and press Space")

    def view(self) -> QTransform:
        return view_fitting(
            (self._photo.width(), self._photo.height()), QRectF(self.rect()).adjusted(210, 40, -40, -40)
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour(theme.BACKDROP))
            small = QRectF(16, 16, 160, 130)
            paint_board(painter, small, self._board, top=[self._paint_next], bare=True)
            sketch = Sketch(painter, self.view(), QRectF(self.rect()))
            painter.drawImage(0, 0, self._photo)
            sketch.line(self.corners + self.corners[:1] * (len(self.corners) == 4), theme.ACCENT, 2)
            for number, corner in enumerate(self.corners, 1):
                sketch.dot(corner, theme.ACCENT, 4)
                sketch.tag(corner, str(number), theme.ACCENT, shift=(0, -16))
            sketch.tag(self.view().map(self._cross), "+", theme.ACCENT, None, pixels=22)

    def _paint_next(self, sketch: Sketch) -> None:
        for corner in corners_of(*self._board.terrain.table)[len(self.corners) :][:1]:
            sketch.dot(corner, theme.ACCENT, 7)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._cross = self.view().inverted()[0].map(event.position())
        self._pick()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if nudge := _NUDGES.get(Qt.Key(event.key())):
            fine = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._cross += QPointF(*nudge) * (1 if fine else 12) / self.view().m11()
            self.update()
        elif event.key() == Qt.Key.Key_Space:
            self._pick()
        else:
            event.ignore()

    def _pick(self) -> None:
        self.corners = [*self.corners[:3], (self._cross.x(), self._cross.y())]
        self._picked()


class CornersDialog(Dialog):
    def __init__(self, window: QWidget, photo: QImage, board: Board, lay: Callable[[QImage], None]) -> None:
        super().__init__(window, "Lay a photo under the table")
        self._photo, self._table, self._lay = photo, board.terrain.table, lay
        self.picker, self._prompt = _Picker(photo, board, self._picked), label()
        again = button("Start again", "Forget the corners so far", self._restart)
        buttons = row(again, button("Cancel", "Close without a photo", self.reject))
        stack(self, self._prompt, self.picker, buttons, margin=DIALOG_MARGIN, grow=self.picker)
        self.resize(window.size() * 0.85)
        self._restart()

    def _restart(self, why: str = "") -> None:
        self.picker.corners = []
        self.picker.setFocus()
        self._picked(why)

    def _picked(self, why: str = "") -> None:
        corners = self.picker.corners
        self.picker.update()
        if len(corners) < len(CORNERS):
            which = f"Corner {len(corners) + 1} of 4: click the one at the map's {CORNERS[len(corners)]}."
            self._prompt.setText(f"{why} {which}".strip())
            return
        try:
            self._lay(straightened(self._photo, corners, self._table))
        except InputError as error:
            self._restart(str(error))
        else:
            self.accept()
