"""Trying a plan against a placed enemy: their best reply, or their answer to each drop."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal

from desktop.plan.assumptions import Assumed
from desktop.shell.banner import Banner
from desktop.shell.names import short_name
from desktop.shell.session import Session
from desktop.shell.worker import Worker
from rules.core.stored import Side, opponent
from rules.record.node import Action
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.what_ifs import (
    REPLY,
    RESTORE,
    WhatIf,
    before_drops,
    plan_at,
    what_if,
    whose_drop,
)
from rules.w40k.analysis.exposure.threat import few
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.suggestion import Draft

ANSWER = "deployment.answer"
GESTURE_MS = 120


class WhatIfs(QObject):
    changed = Signal()

    def __init__(self, session: Session[Position], worker: Worker, banner: Banner, assumed: Assumed) -> None:
        super().__init__(session)
        self.session, self._worker, self._banner, self._assumed = session, worker, banner, assumed
        self._asked: Position | None = None
        self._unseen = session.game.next_id
        session.opened.connect(lambda: setattr(self, "_unseen", session.game.next_id))
        session.changed.connect(self._follow)
        worker.cancelled.connect(lambda key: self._idle() if key == ANSWER else None)

    @property
    def current(self) -> WhatIf | None:
        session = self.session
        return what_if(session.game, session.node) if isinstance(session.position, Position) else None

    @property
    def busy(self) -> bool:
        return self._asked is not None

    @property
    def to_drop(self) -> Side | None:
        trial = self.current
        return whose_drop(self.session.position, trial.begun) if trial and trial.by_drops else None

    def reply(self) -> None:
        from rules.w40k.analysis.deployment.replies import reply

        plan = plan_at(self.session.game, self.session.node)
        self._ask(reply, plan, self._assumed.mine, "Deploying their army", self._replied)

    def _replied(self, found: "Draft") -> None:
        self._begin(replace(found.action, kind=REPLY), found.position)

    def begin_drops(self) -> None:
        plan = plan_at(self.session.game, self.session.node)
        self._begin(*before_drops(plan, opponent(self._assumed.mine)))

    def _begin(self, action: Action, position: Position) -> None:
        """As a variation, so that the plan stays the main line."""
        session = self.session
        if self._assumed.against(self._assumed.mine).zone:
            self._assumed.change(zone=None)
        self._banner.hide()
        session.interrupted.emit()
        session.explored(session.game.play(session.node, action, position))
        self._answer()

    def drop(self) -> None:
        """The next unit of whichever side is to drop, where Warboard would put it."""
        from rules.w40k.analysis.deployment.replies import next_drop

        if side := self.to_drop:
            self._ask(next_drop, self.session.position, opponent(side), "Choosing a drop", self._dropped)

    def _dropped(self, found: "Draft") -> None:
        unit = found.position.unit(found.action.unit)
        if unit.place == "undeployed":
            self._banner.complain(f"No room was found for {unit.title}. Set it down, or put it in reserves.")
        else:
            self.session.commit(found.action, found.position)
            self._answer()

    def leave(self) -> bool:
        """Says whether there was one. What the player has moved of their own army stays."""
        session = self.session
        if not (trial := self.current):
            return False
        plan = plan_at(session.game, session.node)
        session.interrupted.emit()
        if plan == trial.before:
            session.take_back(trial.origin)
        else:
            session.commit(Action(RESTORE, "The enemy goes back to how it was", trial.enemy), plan)
            self._tell_kept(trial, plan)
        return True

    def _tell_kept(self, trial: WhatIf, plan: Position) -> None:
        session = self.session

        def back() -> None:
            if trial.origin in session.game.nodes:
                session.take_back(trial.origin)

        mine = plan.army(opponent(trial.enemy))
        if names := [short_name(unit.title) for unit in mine if unit not in trial.before.units]:
            self._banner.tell(f"Your plan keeps what you did with {few(names)}.", ("Take it back", back))

    def _follow(self) -> None:
        """They answer only a new step, or else Undo could never get past their drop."""
        session = self.session
        if self._asked is not None and session.position != self._asked:
            self._worker.cancel(ANSWER)
            self._idle()
        new, self._unseen = session.node >= self._unseen, session.game.next_id
        if new:
            self._answer()

    def _answer(self) -> None:
        if (trial := self.current) and self.to_drop == trial.enemy and not self.busy:
            self.drop()

    def _ask(
        self,
        work: "Callable[..., Draft]",
        position: Position,
        against: Side,
        label: str,
        then: "Callable[[Draft], object]",
    ) -> None:
        asked, aims = self.session.position, Aims(tolerance=self.session.tolerance)
        self._worker.run(
            ANSWER, work, position, against, aims, done=partial(self._hear, asked, then), failed=self._fail,
            label=label, progress=True, hungry=True,
        )  # fmt: skip
        self._asked = asked
        self.changed.emit()

    def _hear(self, asked: Position, then: "Callable[[Draft], object]", found: "Draft") -> None:
        if self._asked is asked and self.session.previewing:
            QTimer.singleShot(GESTURE_MS, self, partial(self._hear, asked, then, found))
        elif self._asked is asked:
            self._idle()
            then(found)

    def _fail(self, cause: str) -> None:
        self._idle()
        self._banner.complain(cause)

    def _idle(self) -> None:
        self._asked = None
        self.changed.emit()
