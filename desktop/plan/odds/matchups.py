"""The table of one army's units against the other's."""

import textwrap
from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDialog, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from desktop.plan.odds.chart import summary
from desktop.plan.odds.situation_bar import SituationBar
from desktop.shell import theme
from desktop.shell.actions import IN_40K
from desktop.shell.fields import combo
from desktop.shell.layout import DIALOG_MARGIN, row, stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.names import short_name
from desktop.shell.session import Session
from desktop.shell.widgets import label, tip
from desktop.shell.worker import Worker
from rules.core.stored import SIDES, Side
from rules.w40k.analysis.odds.outcomes import Odds, matchups
from rules.w40k.rulings.wording import percent
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

MEASURES: dict[str, Callable[[Odds], str]] = {
    "Mean wounds": lambda odds: f"{odds.mean_wounds:.1f}",
    "Mean models slain": lambda odds: f"{odds.mean_slain:.1f}",
    "Mean points destroyed": lambda odds: f"{odds.points:.0f}",
    "Chance to destroy": lambda odds: percent(odds.slain[-1]),
}
LEGEND = "The brighter a cell, the more of the target it destroys. Choose one to see its chart in the card."
HEADING_LETTERS, HEADING_LINES = 11, 3


def _heading(unit: Unit) -> str:
    return "\n".join(textwrap.wrap(unit.title, HEADING_LETTERS, max_lines=HEADING_LINES, placeholder="…"))


class Matchups(QDialog):
    chosen = Signal(str)
    """A cell's attacker has been selected, and this is its target."""

    def __init__(self, session: Session[Position], worker: Worker, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._mine: list[Unit] = []
        self._theirs: list[Unit] = []
        self._odds = LiveQuery[list[list[Odds]]](self, worker, "Odds", delay=30, progress=True)
        self.setWindowTitle("Table of odds")
        self.resize(min(1180, parent.width() - 80), min(600, parent.height() - 120))
        self.side, self.measure = combo("Whose units attack"), combo("What each cell shows")
        self.side.addItems(SIDES)
        for box in (self.side, self.measure):
            box.setMinimumContentsLength(24)
        self.measure.addItems(list(MEASURES))
        self.bar, self.cells, self._note = SituationBar(), QTableWidget(), label(role="muted")
        self.bar.situation.setCurrentText('All shoot from 12"')
        self.cells.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.cells.setToolTip("Rows attack columns")
        self.cells.setTabKeyNavigation(False)
        self.cells.horizontalHeader().setFont(theme.font(11))
        self.cells.horizontalHeader().setMinimumSectionSize(72)
        self.cells.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.cells.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        stack(self, row(self.side, self.bar, self.measure), self.cells, self._note, margin=DIALOG_MARGIN)
        self._odds.changed.connect(self._fill)
        for signal in (self.side.currentIndexChanged, self.bar.changed, session.changed):
            signal.connect(self._ask)
        self.measure.currentIndexChanged.connect(self._fill)
        self.cells.cellClicked.connect(self._inspect)
        self.cells.cellActivated.connect(self._inspect)

    def open_for(self, side: Side | None) -> None:
        if side:
            self.side.setCurrentIndex(SIDES.index(side))
        self.show()
        self.raise_()
        self._ask()

    def hideEvent(self, event: QHideEvent) -> None:
        self._odds.drop()

    def _ask(self) -> None:
        if not IN_40K.holds(self._session):
            self.hide()
        if not self.isVisible():
            return
        position, side = self._session.position, SIDES[self.side.currentIndex()]
        for index, each in enumerate(SIDES):
            self.side.setItemText(index, f"{self._session.board.names[each]} attacks")
        self._mine = [unit for unit in position.units if unit.living and unit.side == side]
        self._theirs = [unit for unit in position.units if unit.living and unit.side != side]
        ids = [[unit.id for unit in units] for units in (self._mine, self._theirs)]
        self._odds.ask(matchups, position, *ids, self.bar.question)

    def _fill(self) -> None:
        cells, measure, rows = self.cells, MEASURES[self.measure.currentText()], self._odds.answer
        if rows is None:
            cells.setRowCount(0)
            cells.setColumnCount(0)
            self._note.setText(self._odds.waiting("Working out the odds…"))
            return
        self._note.setText(LEGEND if self._mine and self._theirs else "The table needs units on both sides.")
        cells.setRowCount(len(self._mine))
        cells.setColumnCount(len(self._theirs))
        for index, target in enumerate(self._theirs):
            cells.setHorizontalHeaderItem(index, heading := QTableWidgetItem(_heading(target)))
            heading.setToolTip(tip(target.title))
        cells.setVerticalHeaderLabels(
            [unit.title if len(unit.title) <= 36 else short_name(unit.title) for unit in self._mine]
        )
        for y, (unit, against) in enumerate(zip(self._mine, rows, strict=True)):
            for x, (target, odds) in enumerate(zip(self._theirs, against, strict=True)):
                cell = QTableWidgetItem("–" if odds.refusal else measure(odds))
                share = odds.mean_wounds / max(1, len(odds.wounds) - 1)
                cell.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                cell.setBackground(theme.colour(theme.SIDE[unit.side], 0.9 * min(1.0, share)))
                cell.setForeground(theme.colour(theme.BACKDROP if share > 0.75 else theme.TEXT))
                cell.setToolTip(tip(f"{unit.title} against {target.title}\n{odds.refusal or summary(odds)}"))
                cells.setItem(y, x, cell)

    def _inspect(self, y: int, x: int) -> None:
        self._session.select_unit(self._mine[y].id)
        self.chosen.emit(self._theirs[x].id)
