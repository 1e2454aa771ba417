"""The verdict on a unit while it is dragged, written beside it."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from desktop.canvas.pieces import squad_bounds
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Overlay
from desktop.plan.card.checks import Checks
from desktop.plan.verdicts import INKS, MARKS
from desktop.shell.actions import IN_40K
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.worker import Worker
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.checklist import Verdict

PACE_MS = 80
"""Sending the position to the worker on every frame would slow the drag."""


class DragVerdict(Overlay):
    """It shows while the card has a verdict to give. The worker takes the latest spot when it is free."""

    session: Session[Position]
    where, exported = IN_40K, False

    def __init__(self, canvas: Canvas, worker: Worker, checks: Checks) -> None:
        super().__init__(canvas)
        self._checks = checks
        self.query: LiveQuery[tuple[Verdict, str]] = LiveQuery(self, worker, patient=True)
        self.shown: tuple[Verdict, str] | None = None
        self.query.changed.connect(self._take)
        self._pace = QTimer(self, singleShot=True, interval=PACE_MS)
        self._pace.timeout.connect(self._ask)
        self.session.shown_changed.connect(self._follow)

    def _follow(self) -> None:
        if not self.session.previewing:
            self._ask()
        elif not self._pace.isActive():
            self._pace.start()

    def _ask(self) -> None:
        session, squad = self.session, self.session.squad
        dragged = squad and squad.pieces and session.previewing and IN_40K.holds(session)
        if not (squad and dragged and self._checks.unit_question):
            self.query.drop()
            return
        from rules.w40k.analysis.deployment.checklist import at_a_glance

        asked = squad.id, self._checks.assumed.against(squad.side), session.tolerance
        self.query.ask(at_a_glance, session.shown, *asked, subject=asked)

    def _take(self) -> None:
        if (latest := self.query.answer or self.query.earlier) != self.shown:
            self.shown = latest
            self.update()

    def paint(self, sketch: Sketch) -> None:
        if self.shown and (squad := self.session.squad):
            verdict, text = self.shown
            sketch.label(squad_bounds(squad.pieces), f"{MARKS[verdict]} {text}", INKS[verdict], pixels=12)
