"""The model's-eye picture in the inset, and the words on it."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from desktop.canvas.sketch import tag_size
from desktop.plan.sight.drawing import INKS
from desktop.plan.sight.eye_colours import ColouredView, Inks
from desktop.plan.sight.placard import STUFF
from desktop.shell import theme
from desktop.shell.theme import colour
from desktop.shell.widgets import plate, write
from rules.core.evidence import Evidence
from rules.w40k.rulings.sight.eye_view import EyeView

SHARPNESS = 2
_TABLE = "#2c333e"


def inks_for(evidence: Evidence) -> Inks:
    side, picked = theme.SIDE[evidence.target.side], INKS[evidence.word]
    return Inks(theme.BACKDROP, _TABLE, theme.DENSE, side, theme.TEXT, picked, STUFF)


def eye_image(view: ColouredView) -> QImage:
    width, height = view.picture.camera.size
    return QImage(view.rgb, width, height, 3 * width, QImage.Format.Format_RGB888).copy()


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
