"""Drawing in inches, with lines and lettering sized in pixels and always upright."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
import shapely
from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QPolygonF,
    QTransform,
)
from shapely.geometry.base import BaseGeometry

from desktop.canvas.labels import LabelRoom
from desktop.shell import theme
from geometry.shapes import Floats, Footprint, Outline, Point, Shape

Paint = str | QColor
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
PLATE = "#ee101318"
LARGEST_STAMP, MOST_STAMPS = 120, 1000
MOST_STAMP_PIXELS = 8_000_000
"""32 MB. Without it, large models turned on a sharp screen could fill ten times that."""


class _Stamps(dict[Hashable, QPixmap]):
    pixels = 0

    def keep(self, look: Hashable, picture: QPixmap) -> None:
        if len(self) >= MOST_STAMPS or self.pixels > MOST_STAMP_PIXELS:
            self.clear()
            self.pixels = 0
        self[look] = picture
        self.pixels += picture.width() * picture.height()


_stamps = _Stamps()


def _rgba(paint: Paint | None) -> object:
    return paint.rgba() if isinstance(paint, QColor) else paint


def inches(length: float, places: int = 1) -> str:
    return f'{length:.{places}f}"'


def clear_pixmap(size: QSize, sharpness: float) -> QPixmap:
    pixmap = QPixmap(size * sharpness)
    pixmap.setDevicePixelRatio(sharpness)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


def polygon_of(points: Iterable[Sequence[float]]) -> QPolygonF:
    return QPolygonF([QPointF(point[0], point[1]) for point in points])


@lru_cache(maxsize=2048)
def outline_path(outline: Outline) -> QPainterPath:
    path = QPainterPath()
    path.addPolygon(polygon_of(outline))
    path.closeSubpath()
    return path


def region_path(region: BaseGeometry) -> QPainterPath:
    """Keep the result where the region outlasts a frame: making it costs more than drawing it."""
    path = QPainterPath()
    for part in shapely.get_parts(shapely.get_parts(region)):
        for ring in shapely.get_rings(part) if part.geom_type == "Polygon" else [part]:
            path.addPolygon(polygon_of(shapely.get_coordinates(ring).tolist()))
    return path


@lru_cache(maxsize=1024)
def shape_path(shape: Shape) -> QPainterPath:
    if shape.kind == "outline":
        return outline_path(shape.points)
    path = QPainterPath()
    bounds = QRectF(-shape.length / 2, -shape.width / 2, shape.length, shape.width)
    (path.addRect if shape.kind == "rectangle" else path.addEllipse)(bounds)
    return path


def placing(footprint: Footprint) -> QTransform:
    return QTransform().translate(*footprint.at).rotate(footprint.facing)


@lru_cache(maxsize=4096)
def footprint_path(footprint: Footprint) -> QPainterPath:
    return placing(footprint).map(shape_path(footprint.shape))


def base_bounds(base: Footprint) -> tuple[float, float, float, float]:
    (x, y), (left, top, right, bottom) = base.at, _turned_bounds(base.shape, base.facing)
    return x + left, y + top, x + right, y + bottom


@lru_cache(maxsize=1024)
def _turned_bounds(shape: Shape, facing: float) -> tuple[float, float, float, float]:
    box = QTransform().rotate(facing).map(shape_path(shape)).boundingRect()
    return box.left(), box.top(), box.right(), box.bottom()


@lru_cache(maxsize=32)
def _font(pixels: int, bold: bool) -> QFont:
    return theme.font(pixels, bold=bold)


@lru_cache(maxsize=4096)
def tag_size(text: str, pixels: int = 11, bold: bool = True) -> QSizeF:
    size = QFontMetricsF(_font(pixels, bold)).size(0, text)
    return QSizeF(math.ceil(size.width()) + pixels - 3, math.ceil(size.height()) + pixels - 8)


class Sketch:
    def __init__(self, painter: QPainter, view: QTransform, frame: QRectF, *, live: bool = False) -> None:
        """`view` takes inches to the painter's present units, here called pixels. `frame` is what shows.

        A `live` sketch is one frame on screen, where speed counts for more than a fraction of a pixel.
        """
        self.live = live
        self.painter, self.view, self.frame = painter, view, frame
        self.px = 1 / math.hypot(view.m11(), view.m12())
        """One pixel, in inches."""
        self.room = LabelRoom(frame)
        self._flat = painter.worldTransform()
        # Read once: a frame has hundreds of stamps, and each call into Qt counts.
        self._matrix = view.m11(), view.m12(), view.m21(), view.m22(), view.dx(), view.dy()
        self._sharpness = painter.device().devicePixelRatioF()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.setWorldTransform(view, True)

    def finish(self) -> None:
        self.painter.setWorldTransform(self._flat)

    def pixel(self, point: Sequence[float]) -> QPointF:
        return self.view.map(QPointF(point[0], point[1]))

    def pixels(self, points: Floats) -> Floats:
        matrix = np.reshape(self._matrix, (3, 2))
        found: Floats = points @ matrix[:2] + matrix[2]
        return found

    @contextmanager
    def in_pixels(self) -> Iterator[QPainter]:
        self.painter.save()
        self.painter.setWorldTransform(self._flat)
        try:
            yield self.painter
        finally:
            self.painter.restore()

    @contextmanager
    def faded(self, opacity: float) -> Iterator[None]:
        before = self.painter.opacity()
        self.painter.setOpacity(before * opacity)
        try:
            yield
        finally:
            self.painter.setOpacity(before)

    def stamp(self, look: Hashable, at: Point, reach: float, paint: Callable[["Sketch"], object]) -> None:
        """Paints something within `reach` of a point. Live, all that have one `look` share one picture."""
        half = math.ceil(reach / self.px) + 3
        if not self.live or half > LARGEST_STAMP:
            paint(self)
            return
        xx, xy, yx, yy, dx, dy = self._matrix
        self._stamp((look, xx), at[0] * xx + at[1] * yx + dx, at[0] * xy + at[1] * yy + dy, half, half, paint)

    def stamp_box(self, look: Hashable, box: QRectF, paint: Callable[["Sketch", QRectF], object]) -> None:
        """As `stamp`, for something that fills a box in pixels."""
        if not self.live:
            paint(self, box)
            return
        middle, across, down = box.center(), int(box.width() / 2) + 2, int(box.height() / 2) + 2
        within = box.translated(QPointF(across, down) - middle)
        self._stamp(look, middle.x(), middle.y(), across, down, lambda sketch: paint(sketch, within))

    def _stamp(
        self, look: Hashable, x: float, y: float, across: int, down: int, paint: Callable[["Sketch"], object]
    ) -> None:
        if (picture := _stamps.get((look, self._sharpness))) is None:
            picture = clear_pixmap(QSize(2 * across, 2 * down), self._sharpness)
            with QPainter(picture) as painter:
                view = self.view * QTransform.fromTranslate(across - x, down - y)
                paint(Sketch(painter, view, QRectF(0, 0, 2 * across, 2 * down)))
            _stamps.keep((look, self._sharpness), picture)
        before = self.painter.worldTransform()
        self.painter.setWorldTransform(self._flat)
        self.painter.drawPixmap(round(x) - across, round(y) - down, picture)
        self.painter.setWorldTransform(before)

    def pen(self, line: Paint, width: float = 1.0, dashed: bool = False) -> QPen:
        pen = QPen(QColor(line), width * self.px)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        if dashed:
            pen.setDashPattern([5 / width, 4 / width])
        pen.setCapStyle(Qt.PenCapStyle.FlatCap if dashed else Qt.PenCapStyle.RoundCap)
        return pen

    def draw(
        self,
        what: QPainterPath | Footprint | BaseGeometry,
        fill: Paint | None = None,
        line: Paint | None = None,
        width: float = 1.0,
        dashed: bool = False,
    ) -> None:
        if isinstance(what, Footprint):
            base = what
            look = (base.shape, base.facing, _rgba(fill), _rgba(line), width, dashed)
            reach = base.shape.reach + width * self.px
            self.stamp(
                look, base.at, reach, lambda s: s.draw(footprint_path(base), fill, line, width, dashed)
            )
            return
        if not isinstance(what, QPainterPath):
            what = region_path(what)
        if fill is not None:
            self.painter.fillPath(what, QBrush(QColor(fill)))
        if line is not None:
            self.painter.strokePath(what, self.pen(line, width, dashed))

    def line(
        self, points: Iterable[Sequence[float]], line: Paint, width: float = 1.5, dashed: bool = False
    ) -> None:
        self.painter.setPen(self.pen(line, width, dashed))
        self.painter.drawPolyline(polygon_of(points))

    def hairline(self, points: Iterable[Sequence[float]], line: Paint) -> None:
        """One pixel wide, which Qt draws many times faster than any other width."""
        pen = QPen(QColor(line), 1)
        pen.setCosmetic(True)
        self.painter.setPen(pen)
        self.painter.drawPolyline(polygon_of(points))

    def dot(self, point: Sequence[float], fill: Paint, pixels: float = 3.0) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(QColor(fill))
        self.painter.drawEllipse(QPointF(point[0], point[1]), pixels * self.px, pixels * self.px)

    def arrow(
        self, points: Sequence[Sequence[float]], line: Paint, width: float = 2.5, dashed: bool = False
    ) -> None:
        x, y = points[-1][:2]
        before = next((p for p in reversed(points) if math.dist(p[:2], (x, y)) > self.px), None)
        if before is None:
            return
        length = math.dist(before[:2], (x, y))
        head = min(length, (6 + 2.4 * width) * self.px)
        dx, dy = (x - before[0]) / length * head, (y - before[1]) / length * head
        self.line([*points[:-1], (x - dx * 0.8, y - dy * 0.8)], line, width, dashed)
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(QColor(line))
        wings = [(x - dx - dy * side, y - dy + dx * side) for side in (0.45, -0.45)]
        self.painter.drawPolygon(polygon_of([(x, y), *wings]))

    def plate(self, box: QRectF, fill: Paint, radius: float = 4, rim: Paint = "", width: float = 1) -> None:
        inset = width / 2 if rim else 0
        with self.in_pixels() as painter:
            painter.setPen(QPen(QColor(rim), width) if rim else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(fill))
            painter.drawRoundedRect(box.adjusted(inset, inset, -inset, -inset), radius, radius)

    def words(
        self,
        box: QRectF,
        text: str,
        ink: Paint = theme.TEXT,
        fill: Paint | None = None,
        *,
        pixels: int = 11,
        bold: bool = True,
    ) -> None:
        """Plain text in the middle of a box in pixels, whatever is there."""

        def paint(sketch: Sketch, box: QRectF) -> None:
            if fill is not None:
                sketch.plate(box, fill)
            with sketch.in_pixels() as painter:
                painter.setFont(_font(pixels, bold))
                painter.setPen(QColor(ink))
                painter.drawText(box, _CENTRED, text)

        if fill is None:
            paint(self, box)
        else:
            self.stamp_box((text, _rgba(ink), _rgba(fill), pixels, bold, round(box.width())), box, paint)

    def tag(
        self,
        at: Sequence[float] | QPointF,
        text: str,
        ink: Paint = theme.TEXT,
        fill: Paint | None = PLATE,
        *,
        shift: Point = (0, 0),
        pixels: int = 11,
        bold: bool = True,
    ) -> QRectF:
        """Plain text centred on a table point, or on a QPointF in pixels.

        On a plate, it is kept in view, and steps aside if it would cover a model or other words.
        """
        box = QRectF(QPointF(), tag_size(text, pixels, bold))
        centre = at if isinstance(at, QPointF) else self.pixel(at)
        box.moveCenter(centre + QPointF(*shift))
        if fill is not None and self.frame.contains(centre):
            box.moveLeft(max(self.frame.left(), min(box.left(), self.frame.right() - box.width())))
            box.moveTop(max(self.frame.top(), min(box.top(), self.frame.bottom() - box.height())))
            if self.room.is_free(box):
                self.room.claim(text, box)
            else:
                box = self.make_room(QRectF(centre, QSizeF(0, 0)), text, box.size(), ink)
        elif fill is not None and not self.room.is_free(box):
            return QRectF()
        self.words(box, text, ink, fill, pixels=pixels, bold=bold)
        return box

    def label(
        self, about: Sequence[float] | QRectF, text: str, ink: Paint = theme.TEXT, *, pixels: int = 11
    ) -> QRectF:
        """Words beside a table point or a box in inches, clear of models and of other labels."""
        box = (
            self.view.mapRect(about) if isinstance(about, QRectF) else QRectF(self.pixel(about), QSizeF(0, 0))
        )
        if not box.adjusted(-1, -1, 1, 1).intersects(self.frame):
            return QRectF()
        place = self.make_room(box, text, tag_size(text, pixels), ink)
        self.words(place, text, ink, PLATE, pixels=pixels)
        return place

    def make_room(self, about: QRectF, text: str, size: QSizeF, ink: Paint = theme.TEXT) -> QRectF:
        """Takes the nearest free place beside a box in pixels, and draws a line to it if it is not near."""
        place = self.room.beside(about, size) or QRectF(self.frame.topLeft(), size)
        start = _nearest(about, place.center())
        end = _nearest(place, start)
        if (end - start).manhattanLength() > 14:
            with self.in_pixels() as painter:
                painter.setPen(QPen(theme.colour(ink, 0.6), 1))
                painter.drawLine(start, end)
        return self.room.claim(text, place)

    def keep_clear(self, bases: Iterable[Footprint]) -> None:
        """No later label covers these."""
        corners = self.pixels(np.array([base_bounds(base) for base in bases]).reshape(-1, 2, 2))
        self.room.keep_off(np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1))


def _nearest(box: QRectF, to: QPointF) -> QPointF:
    return QPointF(min(max(to.x(), box.left()), box.right()), min(max(to.y(), box.top()), box.bottom()))
