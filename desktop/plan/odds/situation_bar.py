"""The choice of what an attack supposes."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from desktop.shell.fields import combo, tick_box
from desktop.shell.layout import row, stack

if TYPE_CHECKING:
    from rules.w40k.analysis.situation import Situation

DISTANCES = (6, 9, 12, 18, 24, 36, 48)


class SituationBar(QWidget):
    """Shooting or fighting, from where the units stand or in a supposed situation."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.situation = combo("Attack from where the models stand, or suppose that all of them can")
        self.situation.addItem("Shoot from here", (False, False, 0))
        self.situation.addItem("Fight from here", (True, False, 0))
        self.situation.addItem("All charge and fight", (True, True, 0))
        for inches in DISTANCES:
            self.situation.addItem(f'All shoot from {inches}"', (False, True, inches))
        self.moved = tick_box("Moved", 'The shooters moved more than 3", so Heavy does not help them')
        self.cover = tick_box(
            "Cover", "Suppose that the target has cover. From where they stand, the table decides"
        )
        stack(self, row(self.situation, row(self.moved, self.cover), grow=self.situation))
        for signal in (self.situation.currentIndexChanged, self.moved.toggled, self.cover.toggled):
            signal.connect(self._change)
        self._change()

    def _change(self) -> None:
        fight, supposed, _ = self.situation.currentData()
        self.moved.setEnabled(not fight)
        self.cover.setEnabled(supposed and not fight)
        self.changed.emit()

    @property
    def question(self) -> "Situation":
        from rules.w40k.analysis.situation import Situation

        fight, supposed, inches = self.situation.currentData()
        return Situation(
            fight, supposed, inches, self.cover.isChecked(), self.moved.isChecked() and not fight
        )

    def copy(self, other: "SituationBar") -> None:
        self.situation.setCurrentIndex(other.situation.currentIndex())
        self.moved.setChecked(other.moved.isChecked())
        self.cover.setChecked(other.cover.isChecked())
