"""The controls that the views of the odds share."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QGridLayout,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from desktop.canvas.pieces import squad_bounds
from desktop.canvas.sketch import Sketch
from desktop.frame import theme
from desktop.frame.widgets import row, tip
from desktop.odds.chart import percent
from rules.board.pieces import Board

if TYPE_CHECKING:
    from rules.analysis.odds.outcomes import Odds, Question

DISTANCES = (6, 9, 12, 18, 24, 36, 48)
ID = Qt.ItemDataRole.UserRole
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def choice_box(tooltip: str) -> QComboBox:
    """A box that long names cannot widen, and that the wheel cannot change while scrolling past it."""
    box = _Box()
    box.setToolTip(tip(tooltip))
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    box.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return box


class _Box(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class QuestionBar(QWidget):
    """Shooting or fighting, from where the units stand or in a supposed situation."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.situation = choice_box("Attack from where the models stand, or suppose that all of them can")
        self.situation.addItem("Shoot from here", (False, False, 0))
        self.situation.addItem("Fight from here", (True, False, 0))
        self.situation.addItem("All charge and fight", (True, True, 0))
        for inches in DISTANCES:
            self.situation.addItem(f'All shoot from {inches}"', (False, True, inches))
        self.moved, self.cover = QCheckBox("Moved"), QCheckBox("Cover")
        self.moved.setToolTip('The shooters moved more than 3", so Heavy does not help them')
        self.cover.setToolTip("Suppose that the target has cover. From where they stand, the table decides")
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.situation, 0, 0)
        layout.addWidget(row(self.moved, self.cover), 0, 1)
        layout.setColumnStretch(0, 1)
        for signal in (self.situation.currentIndexChanged, self.moved.toggled, self.cover.toggled):
            signal.connect(self._change)
        self._change()

    def _change(self) -> None:
        fight, supposed, _ = self.situation.currentData()
        self.moved.setEnabled(not fight)
        self.cover.setEnabled(supposed and not fight)
        self.changed.emit()

    @property
    def question(self) -> "Question":
        from rules.analysis.odds.outcomes import Question

        fight, supposed, inches = self.situation.currentData()
        return Question(fight, supposed, inches, self.cover.isChecked(), self.moved.isChecked() and not fight)

    def copy(self, other: "QuestionBar") -> None:
        self.situation.setCurrentIndex(other.situation.currentIndex())
        self.moved.setChecked(other.moved.isChecked())
        self.cover.setChecked(other.cover.isChecked())


class Figures(QTreeWidget):
    """A compact list of names, each with a few numbers."""

    def __init__(self, *headings: str) -> None:
        super().__init__()
        self.setHeaderLabels(headings)
        self.setRootIsDecorated(False)
        self.setFont(theme.font(12))
        header = self.header()
        header.setFont(theme.font(11))
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for column in range(1, len(headings)):
            self.headerItem().setTextAlignment(column, RIGHT)

    def fit(self, rows: int) -> None:
        self.setFixedHeight(self.header().sizeHint().height() + rows * max(0, self.sizeHintForRow(0)) + 2)


class TargetList(Figures):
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
        self.blockSignals(True)
        self.clear()
        self._items = {}
        for unit, name, refusal in targets:
            self._items[unit] = item = QTreeWidgetItem(self, [name])
            item.setData(0, ID, unit)
            item.setToolTip(0, tip(f"{name}\n{refusal}".strip()))
            for column in (1, 2, 3):
                item.setTextAlignment(column, RIGHT)
            if refusal:
                item.setForeground(0, theme.colour(theme.MUTED, 0.7))
        self.blockSignals(False)
        self.fit(min(self._most_rows, len(targets)))

    def show_odds(self, unit: str, odds: "Odds") -> None:
        figures = f"{odds.mean_slain:.1f}", f"{odds.mean_wounds:.1f}", percent(odds.slain[-1])
        for column, text in enumerate(figures, 1):
            self._items[unit].setText(column, text)

    def mark(self, unit: str | None) -> None:
        """Highlights a unit without choosing it."""
        self.blockSignals(True)
        if unit in self._items:
            self.setCurrentItem(self._items[unit])
        else:
            self.setCurrentIndex(self.rootIndex())
        self.blockSignals(False)
        self.viewport().update()


def paint_means(sketch: Sketch, board: Board, means: Mapping[str, str], chosen: Sequence[str]) -> None:
    """Puts each target's mean over it."""
    for squad in sorted(board.squads, key=lambda squad: squad.id in chosen):
        if squad.id in means and squad.pieces:
            box = sketch.view.mapRect(squad_bounds(squad.pieces))
            inks = (theme.BACKDROP, theme.WARNING) if squad.id in chosen else (theme.WARNING, "#f0101318")
            # A lone model's wounds are marked at its centre.
            y = box.center().y() - (18 if len(squad.pieces) == 1 else 0)
            sketch.tag(QPointF(box.center().x(), y), means[squad.id], *inks)
