"""The selected unit's sight: quick verdicts on every frame, their reasons at rest, and where both show."""

import threading
import time

from PySide6.QtCore import QObject, Signal

from desktop.plan.sight.reasons import Reasons, reasons
from desktop.plan.warming import COMPILE
from desktop.shell.actions import IN_40K
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.worker import Worker
from geometry import compiled
from rules.w40k.rulings.sight.evidence import MutualSight, mutual_sights
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

SLOWEST_LIVE = 0.1
"""Seconds. Until the kernels have loaded, verdicts that take longer wait for the drag to end."""


class LiveSight(QObject):
    explained = Signal()
    """Reasons have come. Their going is not told, since that happens on every frame of a drag."""

    def __init__(self, session: Session[Position], worker: Worker) -> None:
        super().__init__(session)
        self._worker, self._session = worker, session
        self._known: tuple[object, str | None, dict[str, MutualSight]] = (None, None, {})
        self._took = 0.0
        self.reasons = LiveQuery[Reasons](self, worker, delay=90, progress=True)
        self.reasons.changed.connect(lambda: self.explained.emit() if self.reasons.answer else None)
        for signal in (session.shown_changed, session.selection_changed):
            signal.connect(self._explain)

    @property
    def unit(self) -> Unit | None:
        """The selected unit as it is shown, if it is on the table."""
        if not self._session.unit_id or not IN_40K.holds(self._session):
            return None
        unit = self._session.shown.unit(self._session.unit_id)
        return unit if unit.on_table else None

    def sights(self) -> dict[str, MutualSight]:
        """By enemy unit. Empty, never stale, while they are not known."""
        unit, position = self.unit, self._session.shown
        if unit is None:
            return {}
        if self._known[0] is not position or self._known[1] != unit.id:
            if self._session.previewing and self._took > SLOWEST_LIVE and not compiled.ready():
                return {}
            began = time.thread_time()
            self._known = (position, unit.id, mutual_sights(position, unit))
            self._took = time.thread_time() - began
        return self._known[2]

    def _explain(self) -> None:
        if unit := self.unit:
            self.reasons.ask(reasons, self._session.shown, unit.id, self._session.tolerance, subject=unit.id)
        else:
            self.reasons.drop()

    def compile_kernels(self) -> None:
        """Compiling happens in the worker. This process then only loads the result."""
        load = threading.Thread(target=compiled.warm, daemon=True)
        compiled.defer()
        self._worker.run(COMPILE, compiled.warm, done=lambda _: load.start())
