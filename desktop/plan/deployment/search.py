"""A suggestion under way: its best so far on the table, and at the end three plans to choose from."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from desktop.plan.deployment.scoreboard import Scoreboard
from desktop.shell.banner import Banner
from desktop.shell.session import Session
from desktop.shell.worker import Worker
from rules.core.stored import Side
from rules.record.game import Game
from rules.record.node import ROOT
from rules.w40k.analysis.deployment.aims import TEMPERS, Aims
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.suggestion import Draft, Suggestion

SEARCH = "deployment.search"
USUAL_TEMPER = "Balanced"
PACE_MS = 120
NOTHING_BETTER = "The search found nothing better."


def offered(game: Game[Position], node: int) -> dict[str, int]:
    """The plans that were suggested together with this one, by temper."""
    temper, _, number = game.nodes[node].name.partition(" ")
    siblings = game.children(game.nodes[node].parent or ROOT) if temper in TEMPERS else ()
    named = {game.nodes[each].name: each for each in siblings}
    return {each: named[name] for each in TEMPERS if (name := f"{each} {number}") in named}


@dataclass
class _Run:
    start: int
    asked: Position
    first_id: int
    """That of its first draft."""
    at: int
    """The node that it last left on show."""
    plans: "dict[str, Draft | Suggestion]" = field(default_factory=dict)
    shown: "Draft | Suggestion | None" = None
    overtaken: bool = False
    """The player has edited the table, which is theirs from then on."""
    ended: bool = False


class Search(QObject):
    changed = Signal()

    def __init__(
        self, session: Session[Position], worker: Worker, banner: Banner, scoreboard: Scoreboard
    ) -> None:
        super().__init__(session)
        self._session, self._worker, self._banner = session, worker, banner
        self._scoreboard = scoreboard
        self._run: _Run | None = None
        self._drawing = False
        self.temper, self.formations = USUAL_TEMPER, True
        self._pace = QTimer(self, singleShot=True, interval=PACE_MS)
        self._pace.timeout.connect(self._catch_up)
        session.opened.connect(self._forget)
        session.edited.connect(self._note_edit)
        worker.cancelled.connect(lambda key: self._end() if key == SEARCH else None)

    @property
    def running(self) -> bool:
        return self._run is not None

    @property
    def following(self) -> bool:
        """Whether the table shows its best so far."""
        return bool(self._run and not self._run.overtaken and self._session.node == self._run.at)

    def allow_formations(self, allowed: bool) -> None:
        self.formations = allowed
        self.changed.emit()

    def start(self, side: Side, aims: Aims) -> None:
        from rules.w40k.analysis.deployment.suggestion import suggestions

        self._begin(suggestions, self._session.position, side, aims)

    def improve(self, side: Side, aims: Aims) -> None:
        """Goes on from the plans on offer, until it is stopped. Its plans are one step on from this one."""
        from rules.w40k.analysis.deployment.improving import improved

        game, node = self._session.game, self._session.node
        nodes = offered(game, node)
        self.temper = next(name for name in nodes if nodes[name] == node)
        plans = {name: game.position(each) for name, each in nodes.items()}
        origin = next(each for each in game.ancestors(node) if each not in offered(game, each).values())
        self._begin(improved, game.position(origin), side, aims, plans)

    def _begin(
        self,
        search: "Callable[..., list[Suggestion]]",
        position: Position,
        side: Side,
        aims: Aims,
        *more: object,
    ) -> None:
        session, mine = self._session, position.army(side)
        free = [each.id for each in mine if each.place == "undeployed" or (each.on_table and not each.pinned)]
        self._worker.run(
            SEARCH, search, position, side, replace(aims, formations=self.formations), free, *more,
            done=partial(self._finish, side, aims), partial=self._hear, failed=self._fail,
            label="Searching for a deployment", progress=True, hungry=True,
        )  # fmt: skip
        self._run = _Run(session.node, session.position, session.game.next_id, session.node)
        self._banner.hide()
        self.changed.emit()

    def stop(self) -> None:
        self._worker.cancel(SEARCH)
        self._catch_up()

    def choose(self, temper: str) -> None:
        self.temper = temper
        if self.following:
            self._catch_up()
        elif node := offered(self._session.game, self._session.node).get(temper):
            self._banner.hide()
            self._session.go_to(node)
        self.changed.emit()

    def _forget(self) -> None:
        self._run, self.temper = None, USUAL_TEMPER
        self._worker.cancel(SEARCH)
        self.changed.emit()

    def _note_edit(self) -> None:
        if self._run and not self._drawing:
            self._run.overtaken = True

    def _hear(self, draft: "Draft") -> None:
        if self._run:
            self._run.plans[draft.name] = draft
            if not self._pace.isActive():
                self._pace.start()

    def _finish(self, side: Side, aims: Aims, found: "list[Suggestion]") -> None:
        if self._run:
            for each in found:
                plan = self._session.game.ruleset.resolved(each.position)
                self._scoreboard.of(plan, side, aims).checklist = each.after
            self._run.plans = {each.name: each for each in found}
            self._end()
            self._catch_up()
            if not found:
                self._banner.tell(NOTHING_BETTER)

    def _fail(self, cause: str) -> None:
        self._end()
        self._catch_up()
        self._banner.complain(cause)

    def _end(self) -> None:
        if self._run:
            self._run.ended = True
            self._pace.start()

    def _catch_up(self) -> None:
        session, run = self._session, self._run
        if not run:
            return
        if session.previewing or QGuiApplication.mouseButtons().value:  # A gesture must not be cut short.
            self._pace.start()
            return
        best = run.plans.get(self.temper) or next(iter(run.plans.values()), None)
        if run.ended:
            following, self._run = self.following, None
            if best:
                self._land(run, best.name, following)
            self.changed.emit()
        elif best and best is not run.shown and self.following:
            run.shown = best
            self._take_over(run, session.game.play(run.start, best.action, best.position))

    def _take_over(self, run: _Run, node: int) -> None:
        """The node takes the place of the last draft, so that the whole search is one step."""
        session, game, drawn = self._session, self._session.game, run.at
        if drawn != node and drawn >= run.first_id and not game.nodes[drawn].name:
            game.delete(drawn)
        session.node, run.at = run.start, node
        self._drawing = True
        session.played(node)
        self._drawing = False

    def _land(self, run: _Run, temper: str, following: bool) -> None:
        session, game = self._session, self._session.game
        if run.start not in game.nodes or game.position(run.start) != run.asked:
            self._banner.tell("The table changed during the search, so its answer was dropped.")
            return
        if all(plan.position == run.asked for plan in run.plans.values()):
            if following and run.at != run.start:
                session.take_back(run.start)
            self._banner.tell(NOTHING_BETTER)
            return
        names = {node.name for node in game.nodes.values()}
        number = next(n for n in itertools.count(1) if not names & {f"{each} {n}" for each in TEMPERS})
        nodes = {}
        for name, plan in run.plans.items():
            action = replace(plan.action, text=f"{name}. {plan.action.text}")
            nodes[name] = node = game.play(run.start, action, plan.position)
            game.annotate(node, name=game.nodes[node].name or f"{name} {number}")
        kept = f"Kept as {', '.join(game.nodes[node].name for node in nodes.values())}."
        if following:
            self._take_over(run, nodes[temper])
            self._banner.tell(kept, ("Take it back", partial(self._go, run.start, back=True)))
        else:
            session.played(session.node)
            offer = "Show it", partial(self._go, nodes[temper], back=False)
            self._banner.tell(f"{kept} The table is as you left it.", offer)

    def _go(self, node: int, back: bool) -> None:
        if node in self._session.game.nodes:
            self._session.take_back(node) if back else self._session.go_to(node)
