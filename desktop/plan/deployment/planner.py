"""What the Plan menu does: suggestions, tucking a unit away, plans and their sheets."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QInputDialog, QWidget

from desktop.plan.assumptions import Assumed
from desktop.plan.deployment.scoreboard import Plan, Scoreboard
from desktop.plan.deployment.search import Search, offered
from desktop.plan.deployment.what_if import WhatIfs
from desktop.shell.actions import Where
from desktop.shell.banner import Banner
from desktop.shell.files import Files
from desktop.shell.names import short_name
from desktop.shell.session import Session, selected_unit
from desktop.shell.worker import Worker
from rules.core.stored import Side, opponent
from rules.record.node import Action
from rules.w40k.analysis.deployment.aims import TEMPERS, Aims
from rules.w40k.analysis.deployment.plans import free_name, keep_plan, plans, side_in, turned_round, unplaced
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.suggestion import Suggestion
    from rules.w40k.analysis.deployment.tuck import Tuck

PLACING = "deployment.placing"
PLANNING = Where(("40k-11",), ("plan",))
LEFT = "The enemy is as it was before the what-if"
PDF = "PDF (*.pdf)"


class DeploymentPlanner(QObject):
    def __init__(
        self,
        session: Session[Position],
        worker: Worker,
        banner: Banner,
        files: Files,
        assumed: Assumed,
        parent: QWidget,
    ) -> None:
        super().__init__(session)
        self._worker, self._banner, self._files = worker, banner, files
        self._parent, self.session, self.assumed = parent, session, assumed
        self.scoreboard = Scoreboard(session, worker, assumed)
        self.search = Search(session, worker, banner, self.scoreboard)
        self.what_ifs = WhatIfs(session, worker, banner, assumed)
        session.opened.connect(lambda: worker.cancel(PLACING))

    @property
    def side(self) -> Side:
        return self.assumed.mine

    @property
    def unit(self) -> Unit | None:
        return selected_unit(self.session)

    @property
    def aims(self) -> Aims:
        return Aims(TEMPERS[self.search.temper], self.session.tolerance, self.assumed.against(self.side))

    def deploying(self) -> bool:
        return self.session.position.turn.round == 0

    def can_place(self) -> bool:
        return self.deploying() and self.unit is not None and self.unit.place in ("table", "undeployed")

    def on_offer(self) -> list[Plan]:
        """The suggested plans that the one on show belongs to."""
        game = self.session.game
        return [(game.position(node), self.side) for node in offered(game, self.session.node).values()]

    def suggest(self) -> None:
        """Or stop the search that is under way."""
        if self.search.running:
            self.search.stop()
            return
        left = self.what_ifs.leave()
        self.search.start(self.side, self.aims)
        if left:
            self._banner.tell(f"{LEFT}, for the suggestion to face.")

    def place_unit(self) -> None:
        if unit := self.unit:
            self._place(unit.side, [unit.id])

    def place_the_rest(self) -> None:
        self._place(self.side, unplaced(self.session.position, self.side))

    def _place(self, side: Side, units: list[str]) -> None:
        from rules.w40k.analysis.deployment.suggestion import suggest

        position, aims = self.session.position, replace(self.aims, threat=self.assumed.against(side))
        self._worker.run(
            PLACING, suggest, position, side, aims, units, progress=True, hungry=True,
            done=partial(self._land, self.session.node, position),
            label=f"Placing the unit{'s' * (len(units) > 1)}",
        )  # fmt: skip

    def _land(self, node: int, asked: Position, found: "Suggestion") -> None:
        session = self.session
        if node not in session.game.nodes or session.game.position(node) != asked:
            self._banner.tell("The table changed during the search, so its answer was dropped.")
        elif found.position == asked:
            self._banner.tell("The search found nothing better.")
        else:
            stayed = session.node == node
            session.interrupted.emit()
            landed = session.game.play(node, found.action, found.position)
            session.played(landed if stayed else session.node)
            back, on = partial(self._go, session.take_back, node), partial(self._go, session.go_to, landed)
            self._banner.tell(found.action.text + ".", ("Take it back", back) if stayed else ("Show it", on))

    def _go(self, go: Callable[[int], None], node: int) -> None:
        if node in self.session.game.nodes:
            go(node)

    def tuck(self) -> None:
        from rules.w40k.analysis.deployment.tuck import tuck

        if unit := self.unit:
            position, aims = self.session.position, replace(self.aims, threat=self.assumed.against(unit.side))
            self._worker.run(
                "deployment.tuck", tuck, position, unit.id, aims, done=partial(self._tucked, position, unit),
                label="Seeking safe ground", progress=True,
            )  # fmt: skip

    def _tucked(self, asked: Position, unit: Unit, found: "Tuck") -> None:
        def move(how: str) -> None:
            if self.session.position != asked:
                self._banner.tell("The table has changed since the search, so the unit stays.")
                return
            self.session.interrupted.emit()
            action = Action("place", f"{unit.title} {how}", unit.side, unit.id)
            self.session.move_by_hand(action, asked.placed(found.poses))

        where = " within a normal move" * bool(asked.turn.round)
        none = f"No safe ground fits {short_name(unit.title)}{where}."
        if found.check.safe:
            move("tucks into safety") if found.poses else self._banner.tell(f"{unit.title} is already safe.")
        elif found.poses:
            there = f"{found.check.headline[0].lower()}{found.check.headline[1:]}"
            offer = "Move it there", partial(move, "takes the least exposed place")
            self._banner.tell(f"{none} In the least exposed place, {there}.", offer)
        else:
            self._banner.tell(f"{none} No place was found that is better than this.")

    def line_up(self) -> None:
        from rules.w40k.analysis.deployment.line_up import deploy_plainly

        asked, action = (
            self.session.position,
            Action("place", f"The {self.side} lines up from the front", self.side),
        )

        def done(found: Position) -> None:
            if self.session.position is asked:
                self.session.commit(action, found)

        self._worker.run(PLACING, deploy_plainly, asked, self.side, done=done, label="Deploying")

    def pin(self, unit: Unit | None = None) -> None:
        if unit := unit or self.unit:
            text = f"{unit.title} is {'unpinned' if unit.pinned else 'pinned'}"
            pinned = self.session.position.with_units(replace(unit, pinned=not unit.pinned))
            self.session.commit(Action("edit", text, unit.side, unit.id), pinned)

    def keep(self) -> None:
        game = self.session.game
        names = ["Going first", "Going second", *(game.nodes[node].name for node in plans(game))]
        taken = {game.nodes[node].name for node in plans(game)}
        offered = next((name for name in names if name not in taken), free_name(game, "Plan"))
        prompt, names = "Name (an existing plan is replaced):", list(dict.fromkeys([offered, *names]))
        name, given = QInputDialog.getItem(self._parent, "Keep as a plan", prompt, names)
        if given and name.strip():
            if self.what_ifs.leave():
                self._banner.tell(f"{LEFT}, and the plan is kept that way.")
            with self.session.editing() as game:
                self.session.node = keep_plan(game, self.session.node, name.strip())

    def open_plan(self, node: int) -> None:
        side = side_in(self.session.game.position(node), self.session.position, self.side)
        self.session.go_to(node)
        self.assumed.play_as(side)

    def forget(self) -> None:
        with self.session.editing() as game:
            game.annotate(self.session.node, name="")

    def compare(self) -> None:
        from desktop.plan.deployment.compare import CompareDialog

        CompareDialog(self.session, self.scoreboard, self._parent, self.side, self.open_plan).open()

    def turn_round(self) -> None:
        self.what_ifs.leave()
        self.session.commit(Action("place", "The armies change zones"), turned_round(self.session.position))
        self.assumed.play_as(opponent(self.side))
        broken = self.session.game.ruleset.violations(
            self.session.position, [unit.id for unit in self.session.position.on_table()]
        )
        check = " Some units no longer stand legally: check the marks." * bool(broken)
        self._banner.tell(f"Your army is now the {self.side}.{check}")

    def print_sheet(self) -> None:
        from desktop.export.sheet import score_and_save

        position, game = self.session.position, self.session.game
        title = game.nodes[self.session.node].name or game.title or "Set-up sheet"
        if path := self._files.ask_to_write("Set-up sheet", PDF, f"{self._files.name} set-up.pdf"):
            self._worker.run(
                f"deployment.sheet {path}", score_and_save, path, title, position, self.side, self.aims,
                done=lambda _: self._banner.wrote(path), label="Printing", progress=True, hungry=True,
            )  # fmt: skip
