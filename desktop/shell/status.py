"""The small print round the table: the key to its colours, and the hint for the tool in hand."""

import html
import re
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy

from desktop.shell import theme
from desktop.shell.widgets import tip


class ColourKey(QLabel):
    """What the colours on the table mean. It wraps between its items."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.setObjectName("key")
        self.hide()

    def show_items(self, items: Sequence[tuple[str, str]]) -> None:
        def item(tint: str, text: str) -> str:
            words = html.escape(text).replace(" ", "&nbsp;", 3)
            return f'<span style="color:{tint}">■</span>&nbsp;{words}' if tint else words

        self.setText(" &nbsp; ".join(item(*each) for each in items))
        self.setVisible(bool(items))


class Hint(QLabel):
    """Shows as many of its sentences as fit, and none in part."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._whole = ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setStyleSheet(f"color: {theme.MUTED}")

    def say(self, text: str) -> None:
        if text != self._whole:
            self._whole = text
            self.setToolTip(tip(text))
            self._fit()

    def _fit(self) -> None:
        parts = re.split(r"(?<=[.;]) |(?= · )", self._whole)
        tried = (" ".join(map(str.strip, parts[:count])).rstrip(";") for count in range(len(parts), 0, -1))
        self.setText(next((t for t in tried if self.fontMetrics().horizontalAdvance(t) < self.width()), ""))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
