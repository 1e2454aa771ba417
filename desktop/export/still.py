"""One painting as a PNG, an SVG or a page of a PDF."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRect, QRectF, QSize
from PySide6.QtGui import QFont, QGuiApplication, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from desktop.canvas.picture import MARGIN, key_height, paint_board
from desktop.review.recording.photo import photo_layers
from desktop.review.replay.frames import paint_frame
from desktop.shell import theme
from rules.core.pieces import Board
from rules.core.ruleset import State
from rules.record.game import Game
from rules.record.story.log import board_at
from rules.record.story.motion import Frame, picture

Painting = Callable[[QPainter, QRectF], None]
"""Paints a picture into a frame: usually `paint_board` with its board filled in."""
LONGEST_SIDE = 1100
_DASHED = re.compile(r'(<g [^>]*?stroke-dasharray=")([\d.,]+)("[^>]*?stroke-width=")([\d.e-]+)')
# Qt names the fonts of this machine, and a browser that lacks them would use one with serifs.
_FAMILIES = re.compile(r'(<(?:g|text) [^>]*?font-family="[^"]*)')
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
    text = _FORBIDDEN.sub(" ", bytes(buffer.data().data()).decode())
    return _FAMILIES.sub(r"\1,sans-serif", _DASHED.sub(_true_dashes, text))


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


def file_of(image: QImage, kind: str) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(buffer, kind)  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def still(suffix: str, painting: Painting, size: QSize) -> bytes:
    if suffix == ".svg":
        return svg_of(painting, size).encode()
    return file_of(image_of(painting, size), suffix[1:].upper())


def still_of(game: Game[State], suffix: str, nodes: Sequence[int]) -> bytes:
    """Of a stretch of a line, with arrows; or by default of the game's end."""
    node = game.nodes[nodes[-1] if nodes else game.end]
    frame = picture(game, nodes) if nodes[1:] else Frame(board_at(game, node.id))
    painting = partial(
        paint_board,
        board=frame.board,
        marks=(*node.action.marks, *node.marks, *game.pins),
        ground=photo_layers(game),
        top=[partial(paint_frame, frame=frame)],
    )
    return still(suffix, painting, picture_size(frame.board))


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
