"""The Units tab: the card, with its folded rows, above the roster."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QPoint, QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QSplitter, QWidget

from desktop.shell import theme
from desktop.shell.actions import EVERYWHERE, Where
from desktop.shell.layout import column, scrolling, stack
from desktop.shell.panels import Panels
from desktop.shell.roster import RosterList
from desktop.shell.session import AnySession
from desktop.shell.widgets import RIGHT, plate, soon, tip, write

CARD_AND_ROSTER = (640, 360)


class _Heading(QAbstractButton):
    def __init__(self, title: str) -> None:
        super().__init__(text=title, checkable=True)
        self.summary = ""
        self.setFixedHeight(22)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setToolTip("Fold or unfold this")

    def summarise(self, summary: str) -> None:
        if summary != self.summary:
            self.summary = summary
            self.setToolTip(tip(f"{summary}\nClick to fold or unfold this".strip()))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.underMouse() or self.hasFocus():
                plate(painter, self.rect(), theme.RAISED, 4)
            title = f"{'▾' if self.isChecked() else '▸'} {self.text()}"
            write(painter, self.rect(), title, theme.TEXT)
            room = self.rect().adjusted(painter.fontMetrics().horizontalAdvance(title) + 10, 0, -2, 0)
            painter.setFont(theme.font(12))
            # A summary gives up whole parts, the last first.
            parts = self.summary.split(" · ")
            tried = (" · ".join(parts[:count]) for count in range(len(parts), 0, -1))
            fits = (each for each in tried if painter.fontMetrics().horizontalAdvance(each) <= room.width())
            write(painter, room, next(fits, ""), theme.MUTED, RIGHT)


class Fold(QWidget):
    """A row that sums up its sections, and opens on them."""

    def __init__(self, title: str, settings: QSettings) -> None:
        super().__init__()
        self.heading = _Heading(title)
        self.body = stack(holder := QWidget())
        self.body.setContentsMargins(0, 4, 0, 8)
        stack(self, self.heading, holder, spacing=0)
        holder.hide()
        self.heading.toggled.connect(holder.setVisible)
        self.heading.setChecked(settings.value(f"unfolded/{title}", False, bool) is True)
        self.heading.clicked.connect(lambda on: settings.setValue(f"unfolded/{title}", on))


@dataclass(frozen=True)
class _Section:
    widget: QWidget
    refresh: Callable[[], bool]
    order: int
    where: Where
    fold: Fold | None
    summary: Callable[[], str]


class Inspector(QWidget):
    """The card above the roster: the answer first, and under it the folded rows."""

    showing_changed = Signal()

    def __init__(self, session: AnySession, settings: QSettings, panels: Panels, roster: RosterList) -> None:
        super().__init__()
        self._session, self._settings, self._panels = session, settings, panels
        self.area = scrolling(self, (14, 8, 12, 6))
        self.page = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self.page.addWidget(self.area)
        self.page.addWidget(column(roster.heading, roster, spacing=0, grow=roster))
        # The card keeps its height, so that the roster does not jump under the pointer.
        self.page.setSizes(CARD_AND_ROSTER)
        panels.add("Units", self.page, "The selected unit, the rulings on it, and both armies", 10)
        self._revealed: Fold | None = None
        self.area.verticalScrollBar().rangeChanged.connect(soon(self, self._scroll, 0))
        for signal in (self.area.verticalScrollBar().actionTriggered, session.selection_changed):
            signal.connect(lambda: setattr(self, "_revealed", None))
        self._sections: list[_Section] = []
        self.folds: dict[str, Fold] = {}
        self._layout = stack(self, spacing=0)
        self.refresh_soon = soon(self, self.refresh)
        for signal in (session.changed, session.selection_changed, session.mode_changed):
            signal.connect(self.refresh_soon)
        self._unit: str | None = None
        session.selection_settled.connect(self._follow_unit)

    def _follow_unit(self) -> None:
        """No control may outlast the unit that it acts on, even for a moment."""
        if self._session.unit_id != self._unit:
            self.area.verticalScrollBar().setValue(0)
            self.refresh()

    def add(
        self,
        title: str,
        widget: QWidget,
        refresh: Callable[[], bool],
        order: int,
        where: Where = EVERYWHERE,
        summary: Callable[[], str] = str,
    ) -> None:
        """`refresh` runs after each change while the card shows, and says whether to show the section.

        Sections with one title share a folded row, whose heading gives each one's `summary`.
        """
        if title and title not in self.folds:
            made = self.folds[title] = Fold(title, self._settings)
            made.heading.clicked.connect(lambda on: self.reveal(title) if on else None)
        elif not title:
            widget.setContentsMargins(0, 0, 0, 8)
        section = _Section(widget, refresh, order, where, self.folds.get(title), summary)
        self._sections = sorted([*self._sections, section], key=lambda each: each.order)
        if fold := section.fold:
            fold.body.insertWidget(
                [each for each in self._sections if each.fold is fold].index(section), widget
            )
        box = fold or widget
        self._layout.removeWidget(box)
        boxes = list(dict.fromkeys(each.fold or each.widget for each in self._sections))
        self._layout.insertWidget(boxes.index(box), box)
        box.hide()

    def refresh(self) -> None:
        if self.isVisible():
            self._unit = self._session.unit_id
            for section in self._sections:
                section.widget.setVisible(section.where.holds(self._session) and section.refresh())
            self.sum_up()

    def sum_up(self) -> None:
        """Brings the folded rows' headings up to date."""
        for fold in self.folds.values():
            shown = [each for each in self._sections if each.fold is fold and not each.widget.isHidden()]
            current = (each for each in shown if each.where.holds(self._session))
            fold.heading.summarise(" · ".join(filter(None, (each.summary() for each in current))))
            fold.setVisible(bool(shown))

    def bring_forward(self) -> None:
        self._panels.setCurrentWidget(self.page)
        self.area.verticalScrollBar().setValue(0)
        self.refresh()

    def reveal(self, title: str) -> None:
        """Sections above it grow as their answers come, so it is followed until the player moves on."""
        self._panels.setCurrentWidget(self.page)
        self._revealed = self.folds[title]
        self._revealed.heading.setChecked(True)
        self.refresh()
        QTimer.singleShot(0, self, self._scroll)

    def _scroll(self) -> None:
        """As little as shows the whole of the row, or else its top."""
        if (fold := self._revealed) and (page := self.area.widget()):
            top, bar = fold.mapTo(page, QPoint()).y(), self.area.verticalScrollBar()
            bar.setValue(min(top, max(bar.value(), top + fold.height() - self.area.viewport().height())))

    def showEvent(self, event: QShowEvent) -> None:
        self.showing_changed.emit()
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.showing_changed.emit()
