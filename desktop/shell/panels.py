"""The panel on the right of the table: its pages, and the card that stands above the roster."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QPoint, QSettings, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QTabWidget, QToolButton, QWidget

from desktop.shell.actions import EVERYWHERE, Where
from desktop.shell.layout import column, scrolling, stack
from desktop.shell.session import AnySession
from desktop.shell.widgets import soon, tip

HEADING_PIXELS = 28


@dataclass(frozen=True)
class _Tab:
    title: str
    widget: QWidget
    tooltip: str
    order: int
    where: Where


class Panels(QTabWidget):
    """Each mode opens on its first tab."""

    def __init__(self, session: AnySession) -> None:
        super().__init__()
        self._session = session
        self._tabs: list[_Tab] = []
        self.setDocumentMode(True)
        self.tabBar().setDrawBase(False)
        self.tabBar().setExpanding(True)
        self.setMinimumWidth(300)
        self.setTabBarAutoHide(True)
        session.mode_changed.connect(self.refresh)

    def add(self, title: str, widget: QWidget, tooltip: str, order: int, where: Where = EVERYWHERE) -> None:
        self._tabs = sorted(
            [*self._tabs, _Tab(title, widget, tooltip, order, where)], key=lambda tab: tab.order
        )
        index = next(index for index, tab in enumerate(self._tabs) if tab.widget is widget)
        self.setTabToolTip(self.insertTab(index, widget, title), tip(tooltip))

    def refresh(self) -> None:
        offered = [tab.where.holds(self._session) for tab in self._tabs]
        self.setCurrentIndex(offered.index(True))
        for index, visible in enumerate(offered):
            self.setTabVisible(index, visible)
        self.setCurrentIndex(offered.index(True))


@dataclass(frozen=True)
class _Section:
    box: QWidget
    refresh: Callable[[], bool]
    order: int
    where: Where


class Inspector(QWidget):
    def __init__(self, session: AnySession, settings: QSettings, panels: Panels, roster: QWidget) -> None:
        super().__init__()
        self._session, self._settings, self._panels = session, settings, panels
        self._area = scrolling(self)
        self.page = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self.page.addWidget(self._area)
        self.page.addWidget(roster)
        # The card keeps its height, so that the roster does not jump under the pointer.
        self.page.setSizes((520, 480))
        panels.add("Units", self.page, "The selected unit, the rulings on it, and both armies", 10)
        self._revealed: QWidget | None = None
        self._area.verticalScrollBar().rangeChanged.connect(soon(self, self._scroll, 0))
        for signal in (self._area.verticalScrollBar().actionTriggered, session.selection_changed):
            signal.connect(lambda: setattr(self, "_revealed", None))
        self._sections: list[_Section] = []
        self._layout = stack(self)
        self.refresh_soon = soon(self, self.refresh)
        for signal in (session.changed, session.selection_changed, session.mode_changed):
            signal.connect(self.refresh_soon)
        self._unit: str | None = None
        session.selection_settled.connect(self._follow_unit)

    def _follow_unit(self) -> None:
        """No control may outlast the unit that it acts on, even for a moment."""
        if self._session.unit_id != self._unit:
            self.refresh()

    def add(
        self, title: str, widget: QWidget, refresh: Callable[[], bool], order: int, where: Where = EVERYWHERE
    ) -> None:
        """`refresh` runs after each change while the inspector shows, and says whether to show it."""
        section = _Section(self._folding(title, widget) if title else widget, refresh, order, where)
        self._sections = sorted([*self._sections, section], key=lambda each: each.order)
        self._layout.insertWidget(self._sections.index(section), section.box)
        section.box.hide()

    def _folding(self, title: str, widget: QWidget) -> QWidget:
        heading, holder = QToolButton(), column(widget)
        heading.setObjectName("heading")
        heading.setToolTip("Fold or unfold this section")

        def fold(folded: bool) -> None:
            heading.setText(f"{'▸' if folded else '▾'} {title.upper()}")
            holder.setHidden(folded)
            self._settings.setValue(f"folded/{title}", folded)

        box = column(heading, holder)
        heading.clicked.connect(lambda: fold(not holder.isHidden()))
        fold(self._settings.value(f"folded/{title}", False, bool) is True)
        return box

    def refresh(self) -> None:
        if self.isVisible():
            self._unit = self._session.unit_id
            for section in self._sections:
                section.box.setVisible(section.where.holds(self._session) and section.refresh())

    def reveal(self, section: QWidget) -> None:
        """Sections above it grow as their answers come, so it is followed until the player moves on."""
        self._panels.setCurrentWidget(self.page)
        self.refresh()
        self._revealed = section
        QTimer.singleShot(0, self, self._scroll)

    def _scroll(self) -> None:
        if self._revealed and (page := self._area.widget()):
            self._area.verticalScrollBar().setValue(self._revealed.mapTo(page, QPoint()).y() - HEADING_PIXELS)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
