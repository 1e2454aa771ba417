"""What the coach has found of the line on show, for the tab, the table and the timeline."""

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from desktop.review.coach.judging import judged
from desktop.shell.actions import IN_40K
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.worker import Worker
from rules.record.game import Game
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from rules.w40k.analysis.review.findings import Mistake
    from rules.w40k.analysis.review.summary import Summary, ToldMistake

REMEMBERED = 8
"""So that the way back from a retry costs no wait."""
DELAY_MS = 200
HARMS = ("shoot", "fight", "damage")


def _basis(game: Game[Any], line: Sequence[int]) -> object:
    """All that a line's judgement rests on, which leaves out its notes."""
    return game.start, [
        (at.id, at.action, at.changes, at.terrain) for at in map(game.nodes.__getitem__, line)
    ]


def _standing(position: Position, unit: str) -> object:
    return position.turn.moment, [(each.place, each.models) for each in position.units if each.id == unit]


class Coach(QObject):
    """Work starts only while the tab is `wanted`, and goes on for as long as its line is on show."""

    changed = Signal()
    pointed = Signal()
    retry_asked = Signal(object)

    def __init__(self, session: Session[Position], worker: Worker) -> None:
        super().__init__(session)
        self.session, self.wanted = session, False
        self.query = LiveQuery["Summary"](self, worker, "Reviewing the game", delay=DELAY_MS, progress=True)
        self.about: object = None
        """What tells the line on show from others. None with no battle."""
        self.found: Summary | None = None
        self._pointed: tuple[Mistake, int] | None = None
        self._known: deque[tuple[object, Summary]] = deque(maxlen=REMEMBERED)
        self.query.changed.connect(self._hear)
        session.opened.connect(self._forget)
        session.changed.connect(self._follow)
        session.mode_changed.connect(self._follow)

    def want(self, wanted: bool) -> None:
        self.wanted = wanted
        if not wanted and self.query.busy and self.query.fraction is None:
            self.query.drop()
        self._follow()

    def try_again(self) -> None:
        self.query.drop()
        self._follow()

    def _forget(self) -> None:
        self._known.clear()
        self._pointed = None

    def _follow(self) -> None:
        if not (self.wanted or self.about):
            return
        game, line = self.session.game, self.session.line()
        fought = game.in_battle(line[-1]) or any(game.nodes[at].action.kind in HARMS for at in line)
        about = _basis(game, line) if fought and IN_40K.holds(self.session) else None
        if about != self.about:
            self.about = about
            self.found = self.known(game, line) if about else None
            self.query.drop()
            self.changed.emit()
        if self.wanted and about and not self.found:
            self.query.ask(judged, game.copy(), line, about=about)

    def known(self, game: Game[Any], line: Sequence[int]) -> "Summary | None":
        basis = _basis(game, line)
        return next((found for about, found in self._known if about == basis), None)

    def _hear(self) -> None:
        if self.query.answer:
            self.found = self.query.answer
            self._known.append((self.about, self.found))
        self.changed.emit()

    @property
    def mistakes(self) -> "list[ToldMistake]":
        return [each for side in self.found.sides for each in side.mistakes] if self.found else []

    @property
    def on_show(self) -> "Mistake | None":
        """The mistake whose better move is drawn: at its moment, or in a retry until the unit has moved."""
        if not self._pointed:
            return None
        (mistake, node), session = self._pointed, self.session
        if node == mistake.node:
            current = node == session.node and any(each.mistake is mistake for each in self.mistakes)
        else:
            current = node in session.game.ancestors(session.node)
            current = current and _standing(session.game.position(node), mistake.unit) == _standing(
                session.position, mistake.unit
            )
        return mistake if current else None

    def choose(self, mistake: "Mistake") -> None:
        self.session.go_to(mistake.node)
        self.session.select_unit(mistake.unit)
        self.point_out(mistake, mistake.node)

    def point_out(self, mistake: "Mistake", node: int) -> None:
        self._pointed = mistake, node
        self.pointed.emit()
