"""The questions behind the card, the roster's marks and the threats that are drawn on the table."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from desktop.plan.assumptions import Assumed
from desktop.plan.deployment.scoreboard import unmarked
from desktop.plan.warming import Warming
from desktop.shell.actions import IN_40K
from desktop.shell.inspector import Inspector
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session, selected_unit
from desktop.shell.worker import Worker
from rules.core.stored import Side, opponent
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.checklist import Check, Checklist
    from rules.w40k.analysis.deployment.verdict import UnitVerdict
    from rules.w40k.analysis.exposure.sightings import Sighting

QUIET_MS = 350
WORST_FEW = 3
NO_ENEMY = "No enemy yet"
Question = tuple[Position, Side, Aims]


class Checks(QObject):
    """It works from `begin` on, which the window's start calls, and only while the card is on show."""

    changed = Signal()
    pointed = Signal()
    """`pointed_at`, or the shots, have changed."""

    def __init__(
        self,
        session: Session[Position],
        worker: Worker,
        inspector: Inspector,
        assumed: Assumed,
        warming: Warming,
    ) -> None:
        super().__init__(session)
        self.session, self.assumed, self._inspector, self._warming = session, assumed, inspector, warming
        self.begun = False
        self.army_waits: Callable[[], bool] = bool
        """While a search redraws the army, each check would be cut short."""
        self.army_query: LiveQuery[Checklist | tuple[Check, ...]] = LiveQuery(
            self, worker, "Checking the army", delay=QUIET_MS, progress=True
        )
        self.unit_query: LiveQuery[UnitVerdict] = LiveQuery(self, worker, delay=40, progress=True)
        self._worst: LiveQuery[dict[str, Sighting]] = LiveQuery(self, worker)
        self._other: LiveQuery[dict[str, Sighting]] = LiveQuery(self, worker, delay=80)
        self.army_question: Question | None = None
        self.unit_question: Question | None = None
        self.army_counts = self.unit_counts = "points"
        """What each loss is counted in."""
        self.pointed_at = ""
        """The enemy whose bar is under the pointer."""
        for signal in (session.changed, session.selection_changed, session.mode_changed):
            signal.connect(self.ask)
        for signal in (assumed.changed, warming.changed, inspector.showing_changed):
            signal.connect(self.ask)
        self.unit_query.changed.connect(self._ask_for_shots)
        for query in (self.army_query, self.unit_query):
            query.changed.connect(self.changed)
        for shots in (self._worst, self._other):
            shots.changed.connect(self.pointed)

    def begin(self) -> None:
        self.begun = True
        self.ask()

    @property
    def in_40k(self) -> bool:
        return IN_40K.holds(self.session)

    @property
    def wanted(self) -> bool:
        """There is a next turn to ask about, and the player is not just writing a game down."""
        session = self.session
        writing = session.recording and session.mode == "plan"
        return self.begun and self.in_40k and not (session.position.turn.finished or writing)

    def has_enemy(self, side: Side) -> bool:
        """Plain troopers stand in for an army that has a zone. With neither, "safe" would say nothing."""
        position = self.session.position
        return any(each.side != side for each in position.units) or bool(
            position.terrain.zones.of(opponent(side))
        )

    def _question(self, side: Side, unit: str = "") -> tuple[Question, str]:
        """Pins and roles change no answer."""
        from rules.w40k.analysis.deployment.verdict import priced

        position, counts = priced(unmarked(self.session.position), side, unit)
        return (position, side, Aims(0.0, self.session.tolerance, self.assumed.against(side))), counts

    def ask(self) -> None:
        session, mine = self.session, self.assumed.mine
        working = self.wanted and self._inspector.isVisible() and not self._warming.busy
        unit = selected_unit(session) if working else None
        self.army_question = self.unit_question = None
        if unit and unit.on_table and self.has_enemy(unit.side):
            from rules.w40k.analysis.deployment.verdict import unit_verdict

            self.unit_question, self.unit_counts = self._question(unit.side, unit.id)
            self.unit_query.ask(unit_verdict, self.unit_question[0], unit.id, self.unit_question[2])
        else:
            self.unit_query.drop()
        opposed = session.position.on_table(mine) and self.has_enemy(mine)
        if working and (session.mode == "plan" or not unit) and opposed and not self.army_waits():
            from rules.w40k.analysis.deployment.checklist import checklist

            self.army_question, self.army_counts = self._question(mine)
            self.army_query.ask(checklist, *self.army_question)
        else:
            self.army_query.drop()
        self.changed.emit()

    @property
    def army(self) -> "Checklist | None":
        """At first the query has only the checks so far."""
        return None if isinstance(self.army_query.answer, tuple) else self.army_query.answer

    @property
    def so_far(self) -> dict[str, "Check"]:
        found = self.army_query.answer or ()
        return {check.unit: check for check in (found if isinstance(found, tuple) else found.units)}

    @property
    def unit(self) -> "UnitVerdict | None":
        """The army's checklist may have it first."""
        if self.unit_question is None or self.unit_query.answer:
            return self.unit_query.answer
        from rules.w40k.analysis.deployment.verdict import UnitVerdict

        return UnitVerdict(check) if (check := self.so_far.get(self.session.unit_id or "")) else None

    @property
    def threats(self) -> list[str]:
        """The enemies that can get at the selected unit, the worst first, once its loss is known."""
        if not ((found := self.unit_query.answer) and found.loss is not None):
            return []
        can = found.check.threats
        hurting = found.loss.by_enemy()
        return list(dict.fromkeys((*hurting, *can.shot_by, *can.charges, *can.shelled_by, *can.fought_by)))

    @property
    def shots(self) -> dict[str, "Sighting"]:
        """Those of the worst few threats, and of the one that is pointed at."""
        return (self._worst.answer or {}) | (self._other.answer or {})

    @property
    def worst_shot(self) -> "Sighting | None":
        """That of the worst threat that needs a line, and is no stand-in for a missing army."""
        shots = (shot for each in self.threats if (shot := self.shots.get(each)) and not shot.indirect)
        return next((each for each in shots if self.session.settled_board.squad(each.unit)), None)

    def point_at(self, enemy: str) -> None:
        if enemy != self.pointed_at:
            self.pointed_at = enemy
            self._ask_for_shots()
            self.pointed.emit()

    def _ask_for_shots(self) -> None:
        threats = self.threats
        other = [each for each in threats[WORST_FEW:] if each == self.pointed_at]
        for query, enemies in ((self._worst, threats[:WORST_FEW]), (self._other, other)):
            if enemies and self.unit_question:
                from rules.w40k.analysis.deployment.verdict import shots_at

                query.ask(
                    shots_at, self.unit_question[0], self.session.unit_id, self.unit_question[2], enemies
                )
            else:
                query.drop()
