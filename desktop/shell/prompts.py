"""Questions that stop the player until they answer."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMessageBox, QWidget

if TYPE_CHECKING:
    pass

Button = QMessageBox.StandardButton


def ask(
    parent: QWidget, text: str, buttons: Button, names: dict[Button, str] | None = None, more: str = ""
) -> int:
    """Enter takes Save, or else Cancel."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Warboard", text, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setInformativeText(more)
    box.setDefaultButton(Button.Save if Button.Save in buttons else Button.Cancel)
    for each, name in (names or {}).items():
        box.button(each).setText(name)
        box.button(each).setIcon(QIcon())
    answer = box.exec()
    box.deleteLater()
    return answer


def agreed(parent: QWidget, question: str) -> bool:
    return ask(parent, question, Button.Yes | Button.Cancel) == Button.Yes
