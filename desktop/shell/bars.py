"""The top bar and the rail, which show the actions that have a shelf."""

from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from desktop.shell.layout import add_widgets

Shelf = Literal["modes", "overlays", "switches", "share", "main", "tools", "view", "history"]
"""The first five are in the top bar. One of the `overlays` shows at a time; `main` is the bright button."""
RAIL: tuple[Shelf, ...] = ("tools", "view", "history")


def worded_button(action: QAction, look: str) -> QToolButton:
    """It comes and goes with its action. `look` is its name in the style sheet."""
    made = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextOnly)
    made.setObjectName(look)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setDefaultAction(action)
    action.visibleChanged.connect(lambda: made.setVisible(action.isVisible()))
    if not action.isVisible():
        made.hide()
    return made


def menu_button(menu: QMenu, tooltip: str, look: str = "chooser") -> QToolButton:
    made = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setObjectName(look)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setToolTip(tooltip)
    made.setMenu(menu)
    return made


class Segments(QFrame):
    """Buttons side by side in one groove."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("segments")
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(2, 2, 2, 2)
        self._row.setSpacing(0)

    def add(self, action: QAction) -> None:
        self.addAction(action)
        self._row.addWidget(worded_button(action, "segment"))

    @property
    def offered(self) -> list[QAction]:
        return [action for action in self.actions() if action.isVisible()]


class TopBar(QWidget):
    """Where the overlays do not fit side by side, they fold into a menu."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(40)
        self.setMinimumWidth(320)
        self._segments = {shelf: Segments() for shelf in ("modes", "overlays", "switches")}
        self._overlays = QMenu(self)
        self._overlays.setToolTipsVisible(True)
        self._folded = menu_button(self._overlays, "What the table shows")
        self.left, self.right, self._buttons = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        """Features put their own choosers in `left`, after the modes, and in `right`, before the buttons."""
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(8, 0, 10, 2)
        self._row.setSpacing(8)
        self._row.addWidget(self._segments["modes"])
        self._row.addLayout(self.left)
        self._row.addStretch(1)
        add_widgets(self._row, self._segments["overlays"], self._folded, self._segments["switches"])
        self._row.addStretch(1)
        self._row.addLayout(self.right)
        self._row.addLayout(self._buttons)
        self.refresh()

    def add(self, shelf: Shelf, action: QAction) -> None:
        if shelf in self._segments:
            self._segments[shelf].add(action)
        else:
            self._buttons.addWidget(worded_button(action, shelf))
        if shelf == "overlays":
            self._overlays.addAction(action)
            action.toggled.connect(self._name_overlay)

    def refresh(self) -> None:
        """Call it when what the bar holds has changed its width."""
        for shelf in ("modes", "switches"):
            self._segments[shelf].setVisible(bool(self._segments[shelf].offered))
        overlays = self._segments["overlays"]
        self._name_overlay()
        self._folded.hide()
        overlays.setVisible(len(overlays.offered) > 1)
        self._row.invalidate()
        if not overlays.isHidden() and self._row.sizeHint().width() > self.width():
            overlays.hide()
            self._folded.show()

    def _name_overlay(self) -> None:
        shown = (each.iconText() for each in self._segments["overlays"].offered if each.isChecked())
        self._folded.setText(f"{next(shown, '')} ▾")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()


class Rail(QToolBar):
    def __init__(self) -> None:
        super().__init__("Tools", movable=False, iconSize=QSize(20, 20))
        self.setObjectName("rail")
        self.setFixedWidth(44)
        self.toggleViewAction().setVisible(False)
        self.menus: dict[QAction, QMenu] = {}
        """What an action's button opens, in place of running it."""

    def add(self, action: QAction) -> None:
        self.addAction(action)
        if action in self.menus and isinstance(made := self.widgetForAction(action), QToolButton):
            made.setMenu(self.menus[action])
            made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
