"""Fields for forms, each with its tooltip."""

from collections.abc import Callable, Collection, Mapping
from typing import Generic, TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QListWidget,
    QSpinBox,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QWidget,
)

from desktop.shell.widgets import tip

W = TypeVar("W", bound=QWidget)
K = TypeVar("K")
_ARROW_PIXELS = 30


def tipped(widget: W, tooltip: str) -> W:
    widget.setToolTip(tip(tooltip))
    return widget


def text_box(tooltip: str, text: str = "", placeholder: str = "") -> QLineEdit:
    return tipped(QLineEdit(text, placeholderText=placeholder), tooltip)


def number_box(tooltip: str, least: int, most: int, value: int = 0, suffix: str = "") -> QSpinBox:
    box = tipped(QSpinBox(minimum=least, maximum=most, suffix=suffix), tooltip)
    box.setValue(value)
    return box


def inch_box(tooltip: str, least: float, most: float, step: float = 0.25) -> QDoubleSpinBox:
    box = tipped(QDoubleSpinBox(suffix='"', minimum=least, maximum=most, singleStep=step), tooltip)
    box.setAccessibleName(tooltip)
    return box


def tick_box(
    text: str, tooltip: str, ticked: bool = False, run: Callable[[bool], object] | None = None
) -> QCheckBox:
    """`run` hears of the player's clicks only."""
    box = tipped(QCheckBox(text.replace("&", "&&")), tooltip)
    box.setChecked(ticked)
    if run:
        box.clicked.connect(lambda: run(box.isChecked()))
    return box


def combo(tooltip: str, options: Mapping[K, str] | None = None, current: object = None) -> QComboBox:
    """A box that long names cannot widen. `options` are its values, and the words for each."""
    box = _ElidingBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    fill(box, options or {}, current)
    return tipped(box, tooltip)


def fill(box: QComboBox, options: Mapping[K, str], current: object = None) -> None:
    """If `current` is not among the options, the first is chosen."""
    box.clear()
    for value, text in options.items():
        box.addItem(text, value)
    box.setCurrentIndex(next((index for index, value in enumerate(options) if value == current), 0))


class TickList(QListWidget, Generic[K]):
    changed = Signal()
    """The ticks have changed, other than by `show_rows`."""

    def __init__(self, tooltip: str) -> None:
        super().__init__()
        self._rows: list[tuple[K, str]] = []
        tipped(self, tooltip).itemChanged.connect(self.changed)

    def show_rows(self, rows: Mapping[K, str], ticked: Collection[K]) -> None:
        with QSignalBlocker(self):
            if list(rows.items()) != self._rows:
                self._rows = list(rows.items())
                self.clear()
                self.addItems(list(rows.values()))
            self.tick(ticked)

    def tick(self, ticked: Collection[K]) -> None:
        for index, (key, _) in enumerate(self._rows):
            self.item(index).setCheckState(
                Qt.CheckState.Checked if key in ticked else Qt.CheckState.Unchecked
            )

    @property
    def ticked(self) -> list[K]:
        states = (self.item(index).checkState() for index in range(self.count()))
        return [key for (key, _), on in zip(self._rows, states, strict=True) if on == Qt.CheckState.Checked]


class _ElidingBox(QComboBox):
    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would cut a long name off in mid-letter."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, self.width() - _ARROW_PIXELS
        )
        painter = QStylePainter(self)
        painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
        painter.end()
