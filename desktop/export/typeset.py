"""Setting the battle report's and the debrief's words on A4."""

import html

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QTextDocument

from desktop.export.still import print_font
from desktop.shell import theme
from rules.core.stored import Side

DOTS_PER_INCH = 96
BODY = QRectF(34, 30, 726, 1050)
"""A4 within its margins."""
GUTTER = 18
INK, FAINT, BAND = "#15181d", "#5d6675", "#e8ebf0"


def escaped(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")


def faint(text: str) -> str:
    return f'<span style="color:{FAINT}">{escaped(text)}</span>'


def side_ink(side: Side) -> str:
    return QColor(theme.SIDE[side]).darker(150).name()


def document(markup: str, pixels: int, width: float) -> QTextDocument:
    made = QTextDocument()
    made.setDefaultFont(print_font(pixels))
    made.setUseDesignMetrics(True)
    made.setDocumentMargin(0)
    made.setHtml(f'<body style="color:{INK}">{markup}</body>')
    made.setTextWidth(width)
    return made


def paint_heading(painter: QPainter, title: str, *asides: str) -> float:
    """At the top of a page. Returns where it ends."""
    for text, pixels, tint, top in ((title, 21, INK, 0), (" · ".join(filter(None, asides)), 13, FAINT, 30)):
        painter.setFont(print_font(pixels, bold=True))
        painter.setPen(QColor(tint))
        width = int(BODY.width())
        fitted = painter.fontMetrics().elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, width)
        painter.drawText(BODY.adjusted(0, top, 0, 0), Qt.AlignmentFlag.AlignLeft, fitted)
    return BODY.top() + 58
