"""The tabs on the right of the table."""

from dataclasses import dataclass

from PySide6.QtWidgets import QTabWidget, QWidget

from desktop.shell.actions import EVERYWHERE, Where
from desktop.shell.session import AnySession
from desktop.shell.widgets import tip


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
