"""The rules of an attack: those that were counted, and a tick for each that could be."""

import html
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from desktop.shell import theme
from desktop.shell.fields import tick_box, tipped
from desktop.shell.layout import clear, stack
from desktop.shell.widgets import LinkLabel, label

if TYPE_CHECKING:
    from rules.w40k.analysis.odds.reasons import Tick


class CountedRules(LinkLabel):
    """The rules that changed the odds. A click on a name shows its words."""

    def __init__(self) -> None:
        super().__init__(self._open)
        self.setStyleSheet("font-size: 11px")
        self._rules: Sequence[tuple[str, str]] = ()
        self._opened = ""

    def _open(self, index: str) -> None:
        title = self._rules[int(index)][0]
        self._opened = "" if title == self._opened else title
        self.show_rules(self._rules)

    def show_rules(self, rules: Sequence[tuple[str, str]]) -> None:
        self._rules, lines = rules, ["Rules that changed these numbers:"]
        for index, (title, words) in enumerate(rules):
            opened = title == self._opened
            style = f"text-decoration:none; color:{theme.ACCENT}"
            lines.append(
                f'<a href="{index}" style="{style}">{"▾" if opened else "▸"} {html.escape(title)}</a>'
            )
            if opened:
                lines.append(f'<span style="color:{theme.MUTED}">{html.escape(words)}</span>')
        self.setText("<br>".join(lines).replace("\n", "<br>"))


class TickRow(QWidget):
    """A tick box whose words wrap."""

    def __init__(self, tick: "Tick", theirs: bool, run: Callable[[], object]) -> None:
        super().__init__()
        self.box = tick_box("", tick.words, tick.on, lambda _: run())
        self.box.setAccessibleName(tick.title)
        aside = " · ".join(filter(None, ("theirs" * theirs, tick.cost)))
        words = label()
        words.setTextFormat(Qt.TextFormat.RichText)
        words.setText(
            f'{html.escape(tick.title)} <span style="color:{theme.MUTED}">{html.escape(aside)}</span>'
        )
        adds = tipped(label(f"{tick.adds:+.1f}", wrap=False), "What it adds to the mean wounds")
        layout = QHBoxLayout(tipped(self, tick.words))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for widget in (self.box, words, adds):
            layout.addWidget(widget, widget is words)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.box.click()


class Ticks(QWidget):
    clicked = Signal(object)
    """The situation after the click."""

    def __init__(self) -> None:
        super().__init__()
        self._rows = stack(self, spacing=3)
        self._ticks: Sequence[Tick] = ()
        self.rows: dict[str, TickRow] = {}
        self.hide()

    def show_ticks(self, ticks: "Sequence[Tick]", mine: str, waiting: bool) -> None:
        self.setEnabled(not waiting)
        if ticks != self._ticks:
            clear(self._rows)
            self._ticks, self.rows = ticks, {}
            for tick in ticks:
                self.rows[tick.title] = made = TickRow(
                    tick, tick.side != mine, partial(self.clicked.emit, tick.clicked)
                )
                self._rows.addWidget(made)
        self.setVisible(bool(ticks))
