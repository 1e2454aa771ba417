"""One painting as a PNG, an SVG or a page of a PDF."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRect, QRectF, QSize
from PySide6.QtGui import QFont, QGuiApplication, QImage, QPageSize, QPainter, QPdfWriter, QPicture
from PySide6.QtSvg import QSvgGenerator

from desktop.canvas.picture import MARGIN, Layer, key_height, paint_board
from desktop.canvas.view import Canvas, Extra
from desktop.shell import theme
from rules.core.pieces import Board

Painting = Callable[[QPainter, QRectF], None]
"""Paints a picture into a frame: usually `paint_board` with its board filled in."""
STILLS = (".png", ".svg")
LONGEST_SIDE = 1100
_DASHED = re.compile(r'(<g [^>]*?stroke-dasharray=")([\d.,]+)("[^>]*?stroke-width=")([\d.e-]+)')
# Qt drops some of the characters that XML forbids, but not all.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def svg_of(painting: Painting, size: QSize) -> str:
    buffer, svg = QBuffer(), QSvgGenerator()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    svg.setOutputDevice(buffer)
    svg.setSize(size)
    svg.setViewBox(QRect(0, 0, size.width(), size.height()))
    svg.setTitle("Warboard")
    svg.setDescription("A wargame table")
    with QPainter(svg) as painter:
        painting(painter, QRectF(0, 0, size.width(), size.height()))
    return _DASHED.sub(_true_dashes, _FORBIDDEN.sub(" ", bytes(buffer.data().data()).decode()))


def _true_dashes(match: re.Match[str]) -> str:
    """Qt sizes the dashes of a pen under half a unit wide as if it were one unit, which here is an inch."""
    width = float(match[4])
    dashes = (float(dash) * (width if 0 < width < 0.5 else 1) for dash in match[2].split(","))
    return f"{match[1]}{','.join(f'{dash:g}' for dash in dashes)}{match[3]}{match[4]}"


def need_fonts() -> None:
    """Qt can set text only once an application exists. Without a window, that needs no display."""
    if QGuiApplication.instance() is None:
        # Windows and macOS always have a display, and their offscreen platform has no fonts.
        linux = sys.platform not in ("win32", "darwin")
        # Otherwise a worker or a command would become a second application in macOS's Dock.
        os.environ["QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM"] = "1"
        QGuiApplication(["warboard", *(["-platform", "offscreen"] if linux else [])])


def picture_size(board: Board, longest: int = LONGEST_SIDE) -> QSize:
    need_fonts()
    across, down = (round(side * longest / max(board.terrain.table)) for side in board.terrain.table)
    width = max(520, across + 2 * MARGIN)
    return QSize(width, down + 3 * MARGIN // 2 + key_height(board, width))


def image_of(painting: Painting, size: QSize, sharpness: float = 2.0) -> QImage:
    need_fonts()
    image = QImage(size * sharpness, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        painter.scale(sharpness, sharpness)
        painting(painter, QRectF(0, 0, size.width(), size.height()))
    return image


def recorded(painting: Painting, size: QSize) -> bytes:
    """Its strokes, for `image_file` in the worker. Only the window has the overlays."""
    buffer, strokes = QBuffer(), QPicture()
    with QPainter(strokes) as painter:
        painting(painter, QRectF(0, 0, size.width(), size.height()))
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    strokes.save(buffer)
    return bytes(buffer.data().data())


def image_file(strokes: bytes, size: QSize, kind: str = "PNG") -> bytes:
    need_fonts()
    buffer, picture = QBuffer(), QPicture()
    buffer.setData(strokes)
    buffer.open(QIODevice.OpenModeFlag.ReadOnly)
    picture.load(buffer)
    return file_of(image_of(lambda painter, _: painter.drawPicture(0, 0, picture), size), kind)


def file_of(image: QImage, kind: str) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(buffer, kind)  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def still(suffix: str, painting: Painting, board: Board) -> bytes:
    size = picture_size(board)
    return svg_of(painting, size).encode() if suffix == ".svg" else file_of(image_of(painting, size), "PNG")


def a4_writer(buffer: QBuffer, title: str, dots_per_inch: int) -> QPdfWriter:
    need_fonts()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(dots_per_inch)
    writer.setTitle(title)
    writer.setCreator("Warboard")
    return writer


def print_font(pixels: int, *, bold: bool = False) -> QFont:
    """Without contextual alternates, whose glyphs a PDF reader cannot search or copy."""
    font = theme.font(pixels, bold=bold)
    font.setFeature(QFont.Tag("calt"), 0)
    return font


def has_ghosts(canvas: Canvas) -> bool:
    return any(overlay.extra() is Extra.GHOSTS for overlay in canvas.active_overlays())


def painting_of(canvas: Canvas, without: Sequence[Extra], under: Sequence[Layer] = ()) -> Painting:
    overlays = [each for each in canvas.active_overlays() if each.exported and each.extra() not in without]
    return partial(
        paint_board,
        board=canvas.board,
        marks=canvas.marks(without),
        ground=[*under, *(overlay.paint for overlay in overlays if overlay.layer == "ground")],
        top=[overlay.paint for overlay in overlays if overlay.layer == "top"],
        legend=[item for overlay in overlays for item in overlay.legend()],
        turned=canvas.turned,
    )
