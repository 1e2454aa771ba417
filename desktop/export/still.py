"""One board as a PNG or an SVG."""

import os
from collections.abc import Callable

from PySide6.QtCore import QBuffer, QIODevice, QRectF, QSize
from PySide6.QtGui import QGuiApplication, QImage, QPainter

from desktop.canvas.picture import LEGEND_ROW, MARGIN
from desktop.export.svg import svg_of

Painting = Callable[[QPainter, QRectF], None]
"""Paints a picture into a frame: usually `paint_board` with its board filled in."""
STILLS = (".png", ".svg")
LONGEST_SIDE = 1100


def need_fonts() -> None:
    """Qt can set text only once an application exists. Without a window, that needs no display."""
    if QGuiApplication.instance() is None:
        # Windows and macOS always have a display, and their offscreen platform has no fonts.
        linux = os.name == "posix" and os.uname().sysname != "Darwin"
        QGuiApplication(["warboard", *(["-platform", "offscreen"] if linux else [])])


def picture_size(table: tuple[float, float], longest: int = LONGEST_SIDE) -> QSize:
    scale = longest / max(table)
    return QSize(
        max(520, round(table[0] * scale) + 2 * MARGIN), round(table[1] * scale) + 2 * MARGIN + LEGEND_ROW
    )


def image_of(painting: Painting, size: QSize, sharpness: float = 2.0) -> QImage:
    need_fonts()
    image = QImage(size * sharpness, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        painter.scale(sharpness, sharpness)
        painting(painter, QRectF(0, 0, size.width(), size.height()))
    return image


def still(suffix: str, painting: Painting, table: tuple[float, float]) -> bytes:
    need_fonts()
    if suffix == ".svg":
        return svg_of(painting, picture_size(table)).encode()
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image_of(painting, picture_size(table)).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())
