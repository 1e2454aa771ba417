"""Combined fire: tick the units that shoot one target. It stays open while they are moved."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDialog, QTreeWidgetItem, QWidget

from desktop.plan.assumptions import Assumed
from desktop.plan.odds.chart import OddsChart, summary
from desktop.plan.odds.situation_bar import DISTANCES
from desktop.plan.verdicts import verdict_lead, waiting_lead
from desktop.shell import theme
from desktop.shell.actions import IN_40K
from desktop.shell.fields import combo, fill
from desktop.shell.layout import DIALOG_MARGIN, row, stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.widgets import ID, RIGHT, FigureList, RulingLabel, label, tip
from desktop.shell.worker import Worker
from rules.core.stored import opponent
from rules.w40k.analysis.deployment.volleys import Shooter, shooters
from rules.w40k.analysis.exposure.threat import stated, usual
from rules.w40k.analysis.odds.combined import combined
from rules.w40k.analysis.odds.outcomes import Odds
from rules.w40k.rulings.wording import percent
from rules.w40k.state.position import Position

FROM = {"here": "From where they stand", "moved": "After a move"}
FROM |= {str(inches): f'All shoot from {inches}"' for inches in DISTANCES}
SUPPOSED = "Every model sees it, and it has no cover. Nothing is spent."
NOTES = {
    "here": "They fire from the top down. Nothing is spent.",
    "moved": "At best: all of a unit's models fire from its nearest spot. Nothing is spent.",
}


class CombinedFire(QDialog):
    def __init__(self, session: Session[Position], worker: Worker, assumed: Assumed, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._assumed, self._target = session, assumed, ""
        self._ticked: set[str] | None = None
        """Until the player ticks any, all that can shoot do."""
        self._shooters = LiveQuery[list[Shooter]](self, worker, "Combined fire", delay=30, progress=True)
        self.odds = LiveQuery[Odds](self, worker, progress=True)
        self.setWindowTitle("Combined fire")
        self.target = combo("The unit that is shot")
        self.start = combo("Whether the shooters may move first, or are all supposed to have a shot", FROM)
        self._lead, self._summary, self._note = RulingLabel(session), label(), label(role="muted")
        self._chart, self.units = OddsChart(), FigureList("Shooter", "Wounds", "Alone")
        self.units.setToolTip("Each unit's mean wounds, and its chance of destroying the target alone")
        self.units.setStyleSheet("QTreeView::item { padding: 2px 0 }")
        choices = row(self.target, self.start)
        answer = self._lead, self._summary, self._chart
        stack(self, choices, *answer, self.units, self._note, margin=DIALOG_MARGIN, grow=self.units)
        self.resize(440, 540)
        self.target.activated.connect(lambda: self._aim(self.target.currentData()))
        self.units.itemChanged.connect(self._tick)
        for signal in (self.start.currentIndexChanged, session.changed, assumed.changed):
            signal.connect(self._ask)
        session.opened.connect(self.hide)
        self._shooters.changed.connect(self._list)
        self.odds.changed.connect(self._show)

    def open_for(self, target: str | None, shooter: str | None) -> None:
        self._ticked = {shooter} if shooter else None
        self.show()
        self.raise_()
        self._aim(target or "")
        self._list()

    def hideEvent(self, event: QHideEvent) -> None:
        self._shooters.drop()

    def _aim(self, target: str) -> None:
        self._target = target
        self._ask()

    def _ask(self) -> None:
        position = self._session.position
        units = position.units if IN_40K.holds(self._session) and self.isVisible() else ()
        if not (target := next((each for each in units if each.id == self._target and each.living), None)):
            self.hide()
            return
        fill(self.target, {each.id: f"On {each.title}" for each in position.army(target.side)}, target.id)
        chosen, zone = self.start.currentData(), self._assumed.against(target.side).zone
        moving, inches = chosen == "moved", 0 if chosen in NOTES else int(chosen)
        start = stated(position, target.side, usual(zone)).partition(" · ")[0].replace("Enemy", "Shooters")
        self._note.setText(f"{start}. " * moving + NOTES.get(chosen, SUPPOSED))
        self._shooters.ask(shooters, position, target.id, moving, zone, inches)

    def _firing(self) -> list[Shooter]:
        able = (each for each in self._shooters.answer or () if each.volley.shots)
        return [each for each in able if self._ticked is None or each.volley.unit.id in self._ticked]

    def _list(self) -> None:
        firing = {each.volley.unit.id for each in self._firing()}
        with QSignalBlocker(self.units):
            self.units.clear()
            for each in self._shooters.answer or ():
                unit, alone = each.volley.unit, each.alone
                figures = [f"{alone.mean_wounds:.1f}", percent(alone.slain[-1])]
                item = QTreeWidgetItem(self.units, [unit.title, *(figures if each.volley.shots else "––")])
                item.setData(0, ID, unit.id)
                item.setToolTip(0, tip(f"{unit.title}\n{each.volley.refusal}".strip()))
                item.setCheckState(0, Qt.CheckState.Checked if unit.id in firing else Qt.CheckState.Unchecked)
                item.setDisabled(not each.volley.shots)
                for column in (1, 2):
                    item.setTextAlignment(column, RIGHT)
        self._combine()

    def _tick(self, item: QTreeWidgetItem) -> None:
        ticked = {each.volley.unit.id for each in self._firing()} | (self._ticked or set())
        on = item.checkState(0) == Qt.CheckState.Checked
        self._ticked = ticked | {item.data(0, ID)} if on else ticked - {item.data(0, ID)}
        self._combine()

    def _combine(self) -> None:
        if firing := self._firing():
            target = self._session.position.unit(self._target)
            self.odds.ask(combined, target, [each.volley for each in firing])
        else:
            self.odds.drop()
        self._show()

    def _show(self) -> None:
        odds, found = self.odds.answer, self._shooters.answer
        if odds:
            self._lead.setText(verdict_lead(f"{percent(odds.slain[-1])} to destroy it", None))
            self._chart.show_odds(odds, theme.SIDE[opponent(self._session.position.unit(self._target).side)])
        else:
            idle = (
                "Tick the shooters" if any(each.volley.shots for each in found or ()) else "None can shoot it"
            )
            working = found is None or self._firing()
            waiting = self._shooters.waiting(self.odds.waiting("Working out the odds…"))
            self._lead.setText(waiting_lead(waiting if working else idle))
            self._chart.clear()
        stuck = found and not any(each.volley.shots for each in found) and self.start.currentData() in NOTES
        hint = "The box above can suppose a range." * bool(stuck)
        self._summary.setText(summary(odds) if odds else f"{hint}\n")
