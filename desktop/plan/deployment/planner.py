"""What the Plan menu does: suggestions, tucking a unit away, plans and their sheets."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QInputDialog, QWidget

from desktop.plan.assumptions import Assumed
from desktop.shell.actions import Where
from desktop.shell.banner import Banner
from desktop.shell.files import Files
from desktop.shell.names import short_name
from desktop.shell.session import Session, selected_unit
from desktop.shell.worker import Worker
from rules.core.stored import Side, opponent
from rules.record.node import Action
from rules.w40k.analysis.deployment.aims import USUAL_BOLDNESS, Aims
from rules.w40k.analysis.deployment.plans import free_name, keep_plan, plans, side_in, turned_round
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.suggestion import Suggestion
    from rules.w40k.analysis.deployment.tuck import Tuck

SEARCH = "deployment.search"
PLANNING = Where(("40k-11",), ("plan",))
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
        self._reset()
        self.session.opened.connect(self._reset)

    def _reset(self) -> None:
        self.boldness = USUAL_BOLDNESS
        self._worker.cancel(SEARCH)

    @property
    def side(self) -> Side:
        return self.assumed.mine

    @property
    def unit(self) -> Unit | None:
        return selected_unit(self.session)

    @property
    def aims(self) -> Aims:
        return Aims(self.boldness, self.session.tolerance, self.assumed.against(self.side))

    def deploying(self) -> bool:
        return self.session.position.turn.round == 0

    def can_place(self) -> bool:
        return self.deploying() and self.unit is not None and self.unit.place in ("table", "undeployed")

    def suggest(self, unit: Unit | None = None) -> None:
        from rules.w40k.analysis.deployment.suggestion import suggest

        mine = [each for each in self.session.position.units if each.side == self.side]
        free = [each.id for each in mine if each.place == "undeployed" or (each.on_table and not each.pinned)]
        side = unit.side if unit else self.side
        aims = replace(self.aims, threat=self.assumed.against(side))
        self._worker.run(
            SEARCH, suggest, self.session.position, side, aims, [unit.id] if unit else free,
            done=partial(self._land, self.session.node, self.session.position, unit is None),
            label="Placing the unit" if unit else "Searching for a deployment", progress=True,
        )  # fmt: skip

    def place_unit(self) -> None:
        self.suggest(self.unit)

    def _land(self, node: int, asked: Position, whole: bool, found: "Suggestion") -> None:
        session = self.session
        if node not in session.game.nodes or session.game.position(node) != asked:
            self._banner.tell("The table changed during the search, so its answer was dropped.")
        elif found.position == asked:
            self._banner.tell("The search found nothing better.")
        else:
            stayed, name = session.node == node, free_name(session.game, "Suggestion")
            session.interrupted.emit()
            landed = session.game.play(node, found.action, found.position)
            if whole and not session.game.nodes[landed].name:
                session.game.annotate(landed, name=name)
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

        self._worker.run(SEARCH, deploy_plainly, asked, self.side, done=done, label="Deploying")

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

        CompareDialog(self.session, self._worker, self._parent, self.side, self.aims).open()

    def turn_round(self) -> None:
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
                "deployment.sheet", score_and_save, path, title, position, self.side, self.aims,
                done=lambda _: self._printed(path), label="Printing", progress=True,
            )  # fmt: skip

    def _printed(self, path: Path) -> None:
        url = QUrl.fromLocalFile(str(path))
        self._banner.tell(f"Wrote {path.name}.", ("Open it", partial(QDesktopServices.openUrl, url)))
