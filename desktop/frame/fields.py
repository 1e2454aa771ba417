"""Fields for forms, each with its tooltip."""

from collections.abc import Mapping
from typing import TypeVar

from PySide6.QtWidgets import QComboBox, QWidget

from desktop.frame.widgets import tip

W = TypeVar("W", bound=QWidget)


def tipped(widget: W, tooltip: str) -> W:
    widget.setToolTip(tip(tooltip))
    return widget


def combo(tooltip: str, options: Mapping[str, str] | None = None) -> QComboBox:
    made = tipped(QComboBox(), tooltip)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(8)
    fill(made, options or {})
    return made


def fill(box: QComboBox, options: Mapping[str, str], current: str = "") -> None:
    box.clear()
    for name, text in options.items():
        box.addItem(text, name)
    box.setCurrentIndex(max(0, box.findData(current)))
