"""A unit's mean result against each enemy, in a list and on the table."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Signal
from PySide6.QtWidgets import QTreeWidgetItem

from desktop.canvas.pieces import squad_bounds
from desktop.canvas.sketch import Sketch, tag_size
from desktop.shell import theme
from desktop.shell.names import fitted
from desktop.shell.widgets import ID, RIGHT, FigureList, tip
from rules.core.pieces import Board
from rules.w40k.rulings.wording import percent

if TYPE_CHECKING:
    from rules.w40k.analysis.odds.outcomes import Odds

FEWEST_ROWS = 4
NAME_PIXELS = 180
ABOVE_MARK = 25
"""Pixels from a unit's centre, which its sight mark or its wounds take."""


class TargetList(FigureList):
    """Enemy units with the mean result against each. Those that cannot be attacked are grey, and say why."""

    chosen = Signal(str)

    def __init__(self, most_rows: int) -> None:
        super().__init__("Target", "Slain", "Wounds", "Destroy")
        self._most_rows = most_rows
        self._items: dict[str, QTreeWidgetItem] = {}
        self.setToolTip("The mean models slain and wounds dealt, and the chance of destroying the unit")
        self.currentItemChanged.connect(lambda item: self.chosen.emit(item.data(0, ID)) if item else None)

    def fill(self, targets: Sequence[tuple[str, str, str]]) -> None:
        """Each is an id, a name, and why it cannot be attacked, if so."""
        with QSignalBlocker(self):
            self.clear()
            self._items = {}
            for unit, name, refusal in targets:
                self._items[unit] = item = QTreeWidgetItem(
                    self, [fitted(name, self.fontMetrics(), NAME_PIXELS)]
                )
                item.setData(0, ID, unit)
                item.setToolTip(0, tip(f"{name}\n{refusal}".strip()))
                for column in (1, 2, 3):
                    item.setTextAlignment(column, RIGHT)
                if refusal:
                    item.setForeground(0, theme.colour(theme.MUTED, 0.7))
        able = sum(not refusal for _, _, refusal in targets)
        self.fit(min(self._most_rows, len(targets), max(FEWEST_ROWS, able + 1)))

    def show_odds(self, unit: str, odds: "Odds") -> None:
        figures = f"{odds.mean_slain:.1f}", f"{odds.mean_wounds:.1f}", percent(odds.slain[-1])
        for column, text in enumerate(figures, 1):
            self._items[unit].setText(column, text)

    def mark(self, unit: str | None) -> None:
        """Highlights a unit without choosing it."""
        with QSignalBlocker(self):
            if unit in self._items:
                self.setCurrentItem(self._items[unit])
            else:
                self.setCurrentIndex(self.rootIndex())
        self.viewport().update()


def paint_means(sketch: Sketch, board: Board, means: Mapping[str, str], chosen: Sequence[str]) -> None:
    """Puts each target's mean just above its sight mark, and clear of the other means."""
    taken: list[QRectF] = []
    for squad in sorted(board.squads, key=lambda squad: squad.id not in chosen):
        if squad.id in means and squad.pieces:
            box = QRectF(QPointF(), tag_size(means[squad.id]))
            box.moveCenter(sketch.view.map(squad_bounds(squad.pieces).center()) - QPointF(0, ABOVE_MARK))
            while clash := next((other for other in taken if other.intersects(box)), None):
                box.moveBottom(clash.top() - 1)
            inks = (theme.BACKDROP, theme.TEXT) if squad.id in chosen else (theme.TEXT, "#f0101318")
            taken.append(sketch.tag(box.center(), means[squad.id], *inks))
