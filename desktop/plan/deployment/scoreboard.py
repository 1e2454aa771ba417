"""Both scores of the plans on show, worked out one at a time and remembered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from desktop.plan.assumptions import Assumed
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.worker import Worker
from rules.core.stored import Side
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.checklist import Checklist
    from rules.w40k.analysis.deployment.scores import FirstTurn

REMEMBERED = 24
QUIET_MS = 60
Plan = tuple[Position, Side]


def unmarked(position: Position) -> Position:
    """Without pins and roles, which say only what a suggestion is to do."""
    marked = (unit for unit in position.units if unit.pinned or unit.role)
    return position.with_units(*(replace(unit, pinned=False, role=None) for unit in marked))


@dataclass(eq=False)
class Scored:
    """A plan's two scores, each None until known. Whoever has its checklist already may fill that in."""

    question: tuple[Position, Side, Aims]
    checklist: "Checklist | None" = None
    first_turn: "FirstTurn | None" = None


class Scoreboard(QObject):
    changed = Signal()

    def __init__(self, session: Session[Position], worker: Worker, assumed: Assumed) -> None:
        super().__init__(session)
        self._session, self._assumed = session, assumed
        self.query: LiveQuery[Checklist | FirstTurn] = LiveQuery(
            self, worker, "Scoring a plan", delay=QUIET_MS, progress=True, hungry=True, yields=True
        )
        self._known: list[Scored] = []
        self._wanted: dict[str, list[Scored]] = {}
        self._asked: Scored | None = None
        self.query.changed.connect(self._hear)

    def of(self, position: Position, side: Side, aims: Aims | None = None) -> Scored:
        """By default, under what is assumed now."""
        aims = aims or Aims(tolerance=self._session.tolerance, threat=self._assumed.against(side))
        question = unmarked(position), side, Aims(0.0, aims.tolerance, aims.threat)
        known = (*self._known, *(each for wanted in self._wanted.values() for each in wanted))
        entry = next((each for each in known if each.question == question), None) or Scored(question)
        self._known = [entry, *(each for each in self._known[:REMEMBERED] if each is not entry)]
        return entry

    def want(self, view: str, plans: Sequence[Plan]) -> None:
        """In place of those that this view last wanted."""
        self._wanted[view] = [self.of(*plan) for plan in plans]
        self._ask()

    def _ask(self) -> None:
        wanted = [each for asked in self._wanted.values() for each in asked]
        missing = [each for each in wanted if not each.checklist] + [e for e in wanted if not e.first_turn]
        self._asked = entry = self._asked if self._asked in missing else next(iter(missing), None)
        if entry is None:
            self.query.drop()
        elif entry.checklist:
            from rules.w40k.analysis.deployment.scores import first_turn

            self.query.ask(first_turn, *entry.question)
        else:
            from rules.w40k.analysis.deployment.checklist import brief_checklist

            self.query.ask(brief_checklist, *entry.question)

    def _hear(self) -> None:
        if (entry := self._asked) and (answer := self.query.answer):
            from rules.w40k.analysis.deployment.scores import FirstTurn

            if isinstance(answer, FirstTurn):
                entry.first_turn = answer
            else:
                entry.checklist = answer
            self._asked = None
            self._ask()
        self.changed.emit()
