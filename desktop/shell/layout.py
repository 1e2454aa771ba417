"""Putting widgets together."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Generic, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from desktop.shell import theme

DIALOG_MARGIN = 11
WINDOW_FRAME = QSize(20, 40)
Panel = TypeVar("Panel", bound=QWidget)
Box = TypeVar("Box", bound=QBoxLayout)


def stack(
    owner: QWidget, *items: QWidget | QLayout, margin: int = 0, spacing: int = 6, grow: object = None
) -> QVBoxLayout:
    """Lays the items out down their owner. Spare room goes to the one that is to `grow`."""
    return _filled(QVBoxLayout(owner), items, margin, spacing, grow)


def column(*items: QWidget | QLayout, margin: int = 0, spacing: int = 6, grow: object = None) -> QWidget:
    _filled(QVBoxLayout(box := QWidget()), items, margin, spacing, grow)
    return box


def row(*items: QWidget | QLayout, margin: int = 0, spacing: int = 6, grow: object = None) -> QWidget:
    _filled(QHBoxLayout(box := QWidget()), items, margin, spacing, grow)
    return box


def _filled(layout: Box, items: Iterable[QWidget | QLayout], margin: int, spacing: int, grow: object) -> Box:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if isinstance(item, QLayout):
            layout.addLayout(item, item is grow)
        else:
            layout.addWidget(item, item is grow)
    return layout


def form_of(
    owner: QWidget | None, *rows: QWidget | tuple[str | QWidget, QWidget], margin: int = 0
) -> QFormLayout:
    """Each row is a field with its name, or a widget that takes the whole width."""
    layout = QFormLayout(owner)
    layout.setContentsMargins(margin, margin, margin, margin)
    add_rows(layout, *rows)
    return layout


def add_rows(layout: QFormLayout, *rows: QWidget | tuple[str | QWidget, QWidget]) -> None:
    for each in rows:
        layout.addRow(*each if isinstance(each, tuple) else (each,))


def add_widgets(layout: QLayout, *widgets: QWidget) -> None:
    for widget in widgets:
        layout.addWidget(widget)


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def scrolling(content: QWidget, margins: tuple[int, int, int, int] = (10, 8, 10, 8)) -> QScrollArea:
    """The content at the top of an area that scrolls up and down."""
    layout = stack(holder := QWidget(), content)
    layout.setContentsMargins(*margins)
    layout.addStretch(1)
    area = QScrollArea(widgetResizable=True)
    area.setWidget(holder)
    return area


def three_panes(left: QWidget, table: QWidget, right: QWidget, *sizes: int) -> QSplitter:
    splitter = QSplitter(handleWidth=1)
    for index, widget in enumerate((left, table, right)):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, widget is table)
    splitter.setCollapsible(1, False)
    splitter.setSizes(sizes)
    return splitter


class Dialog(QDialog):
    """It opens no larger than the screen, and is deleted when it closes."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def open(self) -> None:
        if self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.resize(self.size().boundedTo(self.screen().availableSize() - WINDOW_FRAME))
        super().open()


class OnDemand(QWidget, Generic[Panel]):
    """A panel that is built, and its modules imported, when it is first wanted."""

    def __init__(self, build: Callable[[], Panel], *, scrolls: bool = True) -> None:
        super().__init__()
        self._build, self._scrolls = build, scrolls

    @cached_property
    def panel(self) -> Panel:
        made = self._build()
        stack(self, shown := scrolling(made) if self._scrolls else made)
        shown.show()
        return made

    def showEvent(self, event: QShowEvent) -> None:
        self.panel.show()


class Strip(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("strip")
        self.setStyleSheet(f"#strip {{ border-top: 1px solid {theme.LINE}; }}")
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(10, 2, 8, 2)
        self.row.setSpacing(2)
