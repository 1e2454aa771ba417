"""A painting as SVG."""

import re
from collections.abc import Callable

from PySide6.QtCore import QBuffer, QIODevice, QRect, QRectF, QSize
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgGenerator

_DASHED = re.compile(r'(<g [^>]*?stroke-dasharray=")([\d.,]+)("[^>]*?stroke-width=")([\d.e-]+)')
# Qt drops some of the characters that XML forbids, but not all.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def svg_of(painting: Callable[[QPainter, QRectF], None], size: QSize) -> str:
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
