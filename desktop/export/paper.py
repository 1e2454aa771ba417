"""Words and terrain on A4, in black and greys that any printer keeps apart."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPdfWriter, QTransform

from desktop.canvas.signs import place_sign, sign_text
from desktop.canvas.sketch import Sketch, outline_path, tag_size
from desktop.export.still import a4_writer, print_font
from rules.core.landmarks import landmarks
from rules.core.stored import SIDES
from rules.core.terrain import Terrain, table_region, whole_areas

INK, FAINT, RULE, WHITE = "#000000", "#4d4d4d", "#b4b4b4", "#ffffff"
AREA = "#ebebeb"
FEATURES = {"dense": "#505050", "light": "#b0b0b0", "exposed": "#d8d8d8"}
DOTS_PER_INCH = 120
MARGIN = 44
GUTTER = 10
LONGEST = 1500
"""Characters in one piece of text, so that no row outgrows a page."""
_WRAP = Qt.TextFlag.TextWordWrap
_TRIM = QMarginsF(1, 2, 1, 2)


class Text(NamedTuple):
    words: str
    pixels: int = 12
    bold: bool = False
    ink: str = INK


Row = Sequence[tuple[float, Sequence[Text]]]
"""Columns: each is its share of the width, and its paragraphs."""


class Pages:
    """Writes down the page, and turns over when it is full."""

    def __init__(self, writer: QPdfWriter, painter: QPainter) -> None:
        self._writer, self.painter = writer, painter
        self.room = QRectF(0, 0, writer.width(), writer.height()).adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN)
        self.y = self.room.top()

    @property
    def left(self) -> float:
        """The height that this page has to spare."""
        return self.room.bottom() - self.y

    def turn(self) -> None:
        if self.y > self.room.top():
            self._writer.newPage()
            self.y = self.room.top()

    def need(self, height: float) -> None:
        if height > self.left:
            self.turn()

    def _boxes(self, row: Row) -> Iterator[tuple[QRectF, Text]]:
        x = self.room.left()
        for share, texts in row:
            width, y = share * self.room.width(), 0.0
            for text in texts:
                if words := re.sub(r"[\x00-\x20]+", " ", text.words).strip()[:LONGEST]:
                    self.painter.setFont(print_font(text.pixels, bold=text.bold))
                    self.painter.setPen(QColor(text.ink))  # With no pen, Qt measures text as empty.
                    box = QRectF(x, y, width - GUTTER * (share < 1), self.room.height())
                    box.setHeight(self.painter.boundingRect(box, _WRAP, words).height())
                    yield box, text._replace(words=words)
                    y = box.bottom()
            x += width

    def height(self, row: Row) -> float:
        return max((box.bottom() for box, _ in self._boxes(row)), default=0.0)

    def write(self, row: Row, after: float = 3) -> None:
        self.need(height := self.height(row))
        for box, text in self._boxes(row):
            self.painter.drawText(box.translated(0, self.y), _WRAP, text.words)
        self.y += height + after

    def say(self, *texts: Text) -> None:
        self.write([(1, texts)])

    def rule(self, ink: str = RULE, thick: float = 0.7) -> None:
        self.painter.fillRect(QRectF(self.room.left(), self.y, self.room.width(), thick), QColor(ink))
        self.y += 3

    def table(self, shares: Sequence[float], rows: Sequence[Sequence[str]], pixels: int = 12) -> None:
        """The first row is its heading, which each new page repeats."""
        head, *body = (
            [(share, [Text(cell, pixels, not index)]) for share, cell in zip(shares, row, strict=True)]
            for index, row in enumerate(rows)
        )
        for index, row in enumerate(body):
            if not index or self.height(row) > self.left:
                self.need(self.height(head) + self.height(row) + 6)
                self.write(head, 2)
                self.rule(INK)
            self.write(row, 1)
            self.rule()

    def frame(self, height: float) -> QRectF:
        """Takes the page's width for a picture."""
        self.need(height)
        self.y += height
        return QRectF(self.room.left(), self.y - height, self.room.width(), height)


@contextmanager
def pdf_pages(buffer: QBuffer, title: str) -> Iterator[Pages]:
    writer = a4_writer(buffer, title, DOTS_PER_INCH)
    with QPainter(writer) as painter:
        yield Pages(writer, painter)


def view_of(part: QRectF, into: QRectF, turn: int = 0) -> QTransform:
    """Takes a part of the table, turned clockwise, to the middle of a frame, as large as fits."""
    size = QTransform().rotate(turn).mapRect(part).size()
    scale = min(into.width() / size.width(), into.height() / size.height())
    view = QTransform().translate(into.center().x(), into.center().y()).scale(scale, scale)
    return view.rotate(turn).translate(-part.center().x(), -part.center().y())


def paint_terrain(sketch: Sketch, terrain: Terrain, weight: float = 1.0) -> None:
    for area in whole_areas(terrain):
        sketch.draw(area.region, AREA, FAINT, 0.7 * weight)
    for floor in terrain.floors:
        sketch.draw(outline_path(floor.outline), None, RULE, 0.7 * weight)
    for feature in terrain.features:
        sketch.draw(outline_path(feature.outline), FEATURES[feature.category])
    for marker in terrain.markers:
        sketch.draw(marker.footprint, AREA, INK, weight)
    for side in SIDES:
        if zone := terrain.zones.of(side):
            sketch.draw(outline_path(zone), None, INK, 1.2 * weight, dashed=True)
    sketch.draw(table_region(terrain), None, INK, 1.6 * weight)


def paint_letters(sketch: Sketch, terrain: Terrain, pixels: int = 14) -> None:
    """In boxes, so that none is taken for a base. An objective's is white on black."""
    for each in landmarks(terrain):
        size = tag_size(sign_text(each), pixels).shrunkBy(_TRIM)
        if box := place_sign(sketch, terrain, each, size):
            sketch.plate(box, INK if each.objective else WHITE, 0, INK, 0.8)
            sketch.words(box, sign_text(each), WHITE if each.objective else INK, pixels=pixels)
