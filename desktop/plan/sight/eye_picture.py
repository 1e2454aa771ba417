"""Colouring the model's-eye picture. What is visible of the target is bright, and the rest an outline."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from desktop.canvas.sketch import tag_size
from desktop.plan.sight.drawing import INKS
from desktop.plan.sight.placard import STUFF
from desktop.shell import theme
from desktop.shell.theme import colour
from desktop.shell.widgets import plate, write
from geometry.shapes import Flags
from rules.core.evidence import Evidence
from rules.w40k.rulings.sight.eye_view import EyeView

SHARPNESS = 2
_SKY, _TABLE, _FOOTPRINT = theme.BACKDROP, "#2c333e", theme.DENSE
_DASH = 7


def _rgb(name: str) -> NDArray[np.float32]:
    made = QColor(name)
    return np.array([made.red(), made.green(), made.blue()], np.float32)


def _edge(values: NDArray[np.generic]) -> Flags:
    """The pixels that differ from a neighbour."""
    edge = np.zeros(values.shape, bool)
    for flags, each in ((edge, values), (edge.T, values.T)):
        step = each[1:] != each[:-1]
        flags[1:] |= step
        flags[:-1] |= step
    return edge


def eye_image(view: EyeView, evidence: Evidence) -> QImage:
    seen, ink = view.picture, _rgb(INKS[evidence.word])
    tints = [
        _rgb(_TABLE if each.stuff is None else STUFF[each.stuff][0] if each.name else _FOOTPRINT)
        * (0.72 if each.name else 1)
        for each in view.things
    ]
    light = np.where(seen.nearest < 0, 1, seen.light / np.float32(255))
    pixels = np.array([*tints, _rgb(_SKY)])[seen.nearest] * light[..., None]
    pixels[_edge(seen.nearest)] *= 0.55
    pixels[seen.shown] = _rgb(theme.SIDE[evidence.target.side]) * (0.55 + seen.target[seen.shown, None] / 570)
    for index, thing in enumerate(view.things):
        veil = seen.veils.get(index)
        if veil is not None and thing.stuff:
            tint, opacity = STUFF[thing.stuff]
            share = np.where(veil[veil > 0] > 1, 0.6, opacity * 0.8)[:, None]
            pixels[veil > 0] += (_rgb(tint) - pixels[veil > 0]) * share
            pixels[_edge(veil > 0)] = ink if thing.picked else _rgb(tint) * 0.7
        elif thing.picked:
            pixels[_edge(seen.nearest == index)] = ink
    columns, rows = np.indices(seen.shown.shape)
    pixels[_edge(seen.target > 0) & ((columns + rows) // _DASH % 2 == 0)] = _rgb(
        theme.SIDE[evidence.target.side]
    )
    pixels[_edge(seen.shown)] = _rgb(theme.TEXT)
    width, height = seen.camera.size
    data = pixels.transpose(1, 0, 2).clip(0, 255).astype(np.uint8).tobytes()
    return QImage(data, width, height, 3 * width, QImage.Format.Format_RGB888).copy()


def paint_notes(painter: QPainter, box: QRectF, view: EyeView, evidence: Evidence) -> None:
    """How much of the target shows, and a ring round a part too small to notice."""
    seen = view.picture
    shown = np.argwhere(seen.shown)
    share = len(shown) / max(1, int(np.count_nonzero(seen.target)))
    if (view.spot or len(shown)) and share < 0.03:
        column, row = view.spot or shown[len(shown) // 2].tolist()
        painter.setPen(QPen(QColor(INKS[evidence.word]), 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(box.topLeft() + QPointF(column, row) / SHARPNESS, 9, 9)
        text = "A sliver of it shows"
    else:
        text = "None of it shows" if not share else "It shows" if share > 0.97 else "Part of it shows"
    if evidence.word == "hidden":
        text += ", but beyond detection range"
    elif names := dict.fromkeys(thing.name for thing in view.things if thing.picked):
        text += f" · {', '.join(names)}"
    painter.setFont(theme.font(11))
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()) - 20)
    words = QRectF(box.topLeft() + QPointF(4, 4), tag_size(text, 11, False))
    plate(painter, words, colour(theme.BACKDROP, 0.9), 4)
    write(painter, words, text, theme.TEXT, Qt.AlignmentFlag.AlignHCenter)
