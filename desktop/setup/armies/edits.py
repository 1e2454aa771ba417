"""Changes to the armies on the table, each one step of the game that can be undone."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from desktop.setup.armies.datasheet_search import DatasheetSearch
from desktop.setup.armies.library import ArmyLibrary, SaveArmy
from desktop.setup.armies.list_input import ARMIES, PasteList, as_bytes, ask_for_list
from desktop.setup.armies.measurements import MyMeasurements
from desktop.setup.armies.picker import ArmyPicker
from desktop.setup.armies.review import ArmyReview, Reviewed, join_choices
from desktop.setup.armies.unit_editor import UnitEditor
from desktop.setup.armies.widgets import side_box
from desktop.shell import theme
from desktop.shell.banner import Banner, reporting
from desktop.shell.fields import combo, fill
from desktop.shell.files import Files
from desktop.shell.form import Form
from desktop.shell.layout import add_widgets
from desktop.shell.session import Session, selected_unit
from desktop.shell.widgets import label
from desktop.shell.worker import Worker
from rules.core.stored import SIDES, InputError, Side, opponent
from rules.record.node import Action
from rules.w40k.analysis.deployment.line_up import with_army_deployed, with_leader, with_unit_deployed
from rules.w40k.catalogue import editing, fielding
from rules.w40k.catalogue.armies import bodyguards, new_entry, open_army, read_army, recall
from rules.w40k.catalogue.army import Army, Bodyguards, may_join
from rules.w40k.catalogue.datasheets import Heading
from rules.w40k.catalogue.library import file_name, write_army
from rules.w40k.catalogue.personal import Measurements, load_measurements, measured
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


class SwapArmy(Form):
    def __init__(
        self,
        session: Session[Position],
        worker: Worker,
        files: Files,
        parent: QWidget,
        side: Side,
        done: Reviewed,
    ) -> None:
        super().__init__(
            worker, parent, "Swap in another list", "Swap it in", "Deploy it in place of that side's army"
        )
        self.side, self.picker = side_box(session, side), ArmyPicker(session, worker, files)
        self._done = done
        self.body.addWidget(label("The other side stays exactly where it stands.", "muted"))
        add_widgets(
            self.body, label("In place of", "heading"), self.side, label("Army", "heading"), self.picker
        )
        self.picker.changed.connect(self._follow)
        self._follow()
        self.setMinimumWidth(560)
        self.present()

    def _follow(self) -> None:
        self.confirm.setEnabled(self.picker.army is not None and not self.picker.busy)

    def finish(self) -> None:
        self.accept()
        if self.picker.army:
            self._done(self.picker.army, self.side.currentData())


class Attach(Form):
    def __init__(
        self,
        session: Session[Position],
        worker: Worker,
        parent: QWidget,
        leader: Unit,
        done: Callable[[str, str], object],
    ) -> None:
        super().__init__(worker, parent, "Attach to a unit", "Attach", "Make one unit of the two")
        self._leader, self._done = leader.id, done
        friends = [u for u in session.position.units if u.side == leader.side and u.id != leader.id]
        friends.sort(key=lambda unit: (len(unit.parts) > 1, len(unit.models) == 1))
        self._friends = {unit.id: unit for unit in friends}
        self.guard, self.warning = combo("Its bodyguard"), label()
        self.warning.setStyleSheet(f"color: {theme.WARNING}")
        add_widgets(self.body, label(f"{leader.title} joins:"), self.guard, self.warning)
        self.setMinimumWidth(420)
        self.present()
        self.ask(bodyguards, leader, done=self._offer)

    def _offer(self, allowed: Bodyguards | None) -> None:
        def follow() -> None:
            chosen = self._friends.get(self.guard.currentData())
            barred = chosen is not None and not may_join(allowed, chosen)
            self.warning.setText("It may not join that unit, or the unit has no room for it." * barred)
            self.confirm.setText("Attach anyway" if barred else "Attach")

        titles = {key: unit.title for key, unit in self._friends.items()}
        fill(self.guard, join_choices(titles, lambda key: may_join(allowed, self._friends[key])))
        self.guard.currentIndexChanged.connect(follow)
        self.guard.setFocus()
        follow()

    def finish(self) -> None:
        if self.guard.currentData() is None:
            raise InputError("There is no other unit on its side.")
        self.accept()
        self._done(self._leader, self.guard.currentData())


class ArmyEdits(QObject):
    def __init__(
        self, session: Session[Position], worker: Worker, banner: Banner, files: Files, parent: QWidget
    ) -> None:
        super().__init__(session)
        self._worker, self._banner, self._files = worker, banner, files
        self._parent, self._session, self._first = parent, session, session.game

    def _commit(self, text: str, side: Side, position: Position, unit: str = "") -> None:
        session = self._session
        position = fielding.reorganised(session.position, position)
        session.commit(Action("edit", text, side, unit, override=session.overriding), position)
        if unit:
            session.select_unit(unit)

    def _deploy(
        self, text: str, side: Side, work: Callable[..., tuple[Position, str]], what: Army | Unit
    ) -> None:
        """Finds places in the background, and again if the table has changed meanwhile."""
        game, start = self._session.game, self._session.position

        def done(answer: tuple[Position, str]) -> None:
            if self._session.position == start:
                self._commit(text, side, *answer)
            elif self._session.game is game:
                self._deploy(text, side, work, what)

        self._worker.run(f"armies.deploy {text}", work, start, what, side, done=done, label="Deploying")

    def _likely_side(self) -> Side:
        """A side with no army yet, or else the one that does not hold the selection."""
        position, unit = self._session.position, selected_unit(self._session)
        empty = (side for side in SIDES if not any(each.side == side for each in position.units))
        return next(empty, opponent(unit.side) if unit else "defender")

    def field(self, army: Army, side: Side) -> None:
        self._deploy(f"{army.name} takes the {side}'s place", side, with_army_deployed, army)

    def review(self, army: Army, kept: Path | None = None) -> None:
        session = self._session
        # The first screen's armies are nobody's, so the first list is the player's own.
        lined_up = {unit.provisional for unit in session.position.on_table()} == {True}
        sample = session.game is self._first and not (session.path or session.dirty) and lined_up
        side = "attacker" if sample else self._likely_side()
        ArmyReview(session, self._worker, self._parent, army, self.field, side, kept)

    def open_library(self) -> None:
        ArmyLibrary(self._worker, self._files, self._parent, self.review)

    def open_measurements(self) -> None:
        MyMeasurements(self._worker, self._files, self._parent)

    def paste_list(self) -> None:
        PasteList(self._worker, self._parent, self.review)

    def swap(self) -> None:
        SwapArmy(self._session, self._worker, self._files, self._parent, self._likely_side(), self.field)

    def open_list(self, path: Path | None = None) -> None:
        if path := path or ask_for_list(self._files):
            self._worker.run(
                "armies.read", open_army, path, recall(), done=self.review, label="Reading the list"
            )

    def drop_text(self, text: str) -> None:
        self._worker.run(
            "armies.read", read_army, as_bytes(text), recall(), done=self.review, label="Reading the list",
            failed=lambda cause: self._banner.complain(f"That text {cause}."),
        )  # fmt: skip

    def _add(self, unit: Unit, side: Side) -> None:
        self._deploy(
            f"{unit.title} is added for {self._session.board.names[side]}", side, with_unit_deployed, unit
        )

    def _own_side(self) -> Side:
        unit = selected_unit(self._session)
        return unit.side if unit else "attacker"

    def add_unit(self) -> None:
        def chosen(found: Heading, size: int) -> None:
            side = sides.currentData()
            self._worker.run(
                f"armies.add {found.key}", new_entry, found.key, size, load_measurements(quietly=True),
                done=lambda entry: self._add(entry.unit, side), label="Adding the unit",
            )  # fmt: skip

        sides = side_box(self._session, self._own_side())
        faction = self._session.position.player(self._own_side()).faction
        DatasheetSearch(self._worker, self._parent, faction, chosen).footer.addWidget(sides)

    def make_unit(self) -> None:
        sides, blank = side_box(self._session, self._own_side()), editing.blank_unit()
        editor = UnitEditor(
            self._worker, self._parent, blank, lambda unit, _: self._add(unit, sides.currentData())
        )
        editor.footer.addWidget(sides)

    def edit_unit(self, unit: Unit) -> None:
        def edited(changed: Unit, sizes: Measurements) -> None:
            position = self._session.position
            if unit not in position.units:
                self._banner.complain(
                    f"{unit.title} changed while you were editing it, so the edit was not made."
                )
            elif changed != unit:
                changed = changed if changed.title == unit.title else fielding.told_apart(position, changed)
                position = position.with_units(*(measured(each, sizes) for each in position.units), changed)
                self._commit(f"{changed.title} is edited", unit.side, position, unit.id)

        UnitEditor(self._worker, self._parent, unit, edited, self._session.position)

    def remove_unit(self, unit: Unit) -> None:
        position = fielding.without_units(self._session.position, [unit.id])
        self._commit(f"{unit.title} is removed from the army", unit.side, position)

    def attach(self, unit: Unit) -> None:
        def join(*ids: str) -> None:
            leader, guard = map(self._session.position.unit, ids)
            position = with_leader(self._session.position, leader, guard)
            self._commit(f"{leader.title} joins {guard.title}", guard.side, position, guard.id)

        Attach(self._session, self._worker, self._parent, unit, join)

    def detach(self, unit: Unit) -> None:
        """The leader whose model alone is selected, or else the last to join."""
        position = self._session.position
        chosen = {model.part for model in unit.models if model.id in self._session.selection}
        part = min(chosen) if len(chosen) == 1 and 0 not in chosen else max(m.part for m in unit.models)
        rest, leader = fielding.detached(unit, part, fielding.ids_in(position))
        text = f"{leader.title} leaves {rest.title}"
        self._commit(text, unit.side, position.with_units(rest, leader), leader.id)

    def save_army(self, side: Side, export: bool) -> None:
        army = fielding.army_of(self._session.position, side)
        with reporting(self._banner.complain):
            if not export:
                SaveArmy(self._worker, self._parent, army, self._banner.tell)
            elif path := self._files.ask_to_write("Export the army", ARMIES, file_name(army)):
                write_army(army, path)
                self._banner.tell(f"Exported to {path.name}.")
