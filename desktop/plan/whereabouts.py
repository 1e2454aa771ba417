"""Setting by hand where a unit is (on the table, in reserves or embarked) and what it has lost."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QMenu, QWidget

from desktop.canvas import arrange
from desktop.canvas.pointer import Pointer
from desktop.canvas.view import Canvas, Tool
from desktop.review.recording.menu import Recording
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.fields import combo, fill
from desktop.shell.inspector import Inspector
from desktop.shell.layout import column, stack
from desktop.shell.session import Session, selected_unit
from desktop.shell.widgets import RulingLabel, button
from geometry.shapes import Point
from rules.core.pieces import Pose
from rules.core.stored import SIDES
from rules.core.terrain import Zones
from rules.record.node import Action
from rules.w40k.abilities.in_force import profile_of
from rules.w40k.catalogue.fielding import reorganised
from rules.w40k.engine.moving import embarked, to_reserves
from rules.w40k.engine.phases.muster import whereabouts_violations
from rules.w40k.engine.recording import ALL, last_fallen, wounded
from rules.w40k.rulings.placement import is_deploying
from rules.w40k.state.position import Position, split
from rules.w40k.state.units import Unit


class SetDown(Tool):
    session: Session[Position]
    where = IN_40K
    cursor = Qt.CursorShape.DragMoveCursor
    hint = "Click to set the unit down. Q and E turn it; Esc leaves it where it was."

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._heading = 0.0
        self._at: Point | None = None
        self.session.changed.connect(self._finish)
        self.session.selection_changed.connect(self._finish)

    def _poses(self) -> arrange.Poses:
        unit = selected_unit(self.session)
        if unit is None or not unit.living or self._at is None:
            return {}
        spots = arrange.block([model.footprint.shape for model in unit.living], self._at, self._heading)
        return {model.id: Pose(spot.at, spot.facing) for model, spot in zip(unit.living, spots, strict=True)}

    def _show(self) -> None:
        if poses := self._poses():
            self.session.preview(self.session.position.placed(poses))

    def move(self, pointer: Pointer) -> None:
        self._at = pointer.at
        self._show()

    def rotate(self, degrees: float) -> None:
        self._heading += degrees
        self._show()

    def press(self, pointer: Pointer) -> None:
        self._at = pointer.at
        poses = self._poses()
        self._finish()
        if pointer.left and poses:
            arrange.drop(self.session, poses, "Set down", settle=not pointer.ctrl)
            self.session.select(poses)

    def deactivate(self) -> None:
        self._at = None
        self.session.preview(None)

    def _finish(self) -> None:
        if self.canvas.tool is self:
            self.canvas.put_down_tool()


class Whereabouts(QWidget):
    def __init__(self, session: Session[Position], canvas: Canvas, recording: Recording) -> None:
        super().__init__()
        self._recording = recording
        self._canvas, self._session, self._set_down = canvas, session, SetDown(canvas)
        self.place, self._violations = combo("Where the unit is"), RulingLabel(session)
        self.place.activated.connect(lambda: self.send(*self.place.currentData()))
        self._bring = button("Set it down", "Click on the table to put it there", self.set_down, primary=True)
        stack(self, self.place)
        self.away = column(self._violations, self._bring)
        """What is not folded, for a unit off the table."""

    def refresh(self) -> bool:
        unit = selected_unit(self._session)
        if unit is None or not unit.living:
            return False
        places = {("table", ""): "On the table", ("reserves", ""): "In reserves"}
        places |= {("undeployed", ""): "Not deployed"}
        places |= {("embarked", u.id): f"Aboard {u.title}" for u in self.transports()}
        now = (unit.place, unit.aboard or "")
        places.setdefault(now, unit.place.capitalize())
        fill(self.place, places, now)
        return True

    def transports(self) -> list[Unit]:
        """Those of the selected unit's side, whether or not they have room for it."""
        unit = selected_unit(self._session)
        if unit is None or unit.capacity or not unit.living:
            return []
        return [each for each in self._session.position.army(unit.side) if each.capacity]

    def embark(self) -> None:
        first, *others = self.transports()
        if not others:
            self.send("embarked", first.id)
            return
        menu = QMenu(self._canvas)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for each in (first, *others):
            menu.addAction(each.title.replace("&", "&&"), partial(self.send, "embarked", each.id))
        menu.popup(QCursor.pos())

    def refresh_away(self) -> bool:
        unit, position = selected_unit(self._session), self._session.position
        if unit is None or not unit.living or unit.place == "table":
            return False
        violations = whereabouts_violations(position, unit)
        self._violations.say("\n".join(map(str, violations)), theme.FAULT)
        self._violations.setVisible(bool(violations))
        return True

    def set_down(self) -> None:
        self._canvas.use(self._set_down)
        self._canvas.setFocus()

    def send(self, place: str, transport: str = "") -> None:
        unit, position = selected_unit(self._session), self._session.position
        if unit is None or (unit.place, unit.aboard or "") == (place, transport):
            return
        if place == "table":
            self.refresh()
            self.set_down()
            return
        if transport:
            text, sent = f"embarks in {position.unit(transport).title}", embarked(unit, transport)
        elif place == "reserves":
            text, sent = "goes into reserves", to_reserves(unit)
        else:
            text, sent = "leaves the table", replace(unit, place="undeployed", aboard=None)
        commit = self._session.move_by_hand if self._session.recording else self._commit
        commit(Action("edit", f"{unit.title} {text}", unit.side, unit.id), position.with_units(sent))

    def wound(self, wounds: int) -> None:
        pieces = self._session.selected_pieces
        if self._session.recording:
            self._recording.recorder.hurt(pieces, wounds)
            return
        for unit in dict.fromkeys(piece.unit for piece in pieces):
            models = [piece.id for piece in pieces if piece.unit == unit]
            self._commit(*wounded(self._session.position, unit, models, wounds))

    def revive(self) -> None:
        if (unit := selected_unit(self._session)) and (model := last_fallen(unit)):
            self._commit(*wounded(self._session.position, unit.id, [model.id], -profile_of(unit, model).W))

    def split(self) -> None:
        if unit := selected_unit(self._session):
            position = split(self._session.position, unit, self._session.selection)
            position = reorganised(self._session.position, position)
            self._commit(Action("edit", f"{unit.title} splits in two", unit.side, unit.id), position)

    def _commit(self, action: Action, position: Position) -> None:
        self._session.interrupted.emit()
        if position != self._session.position:
            self._session.commit(replace(action, override=self._session.overriding), position)


def add_whereabouts(
    session: Session[Position], canvas: Canvas, actions: Actions, inspector: Inspector, recording: Recording
) -> None:
    box = Whereabouts(session, canvas, recording)
    inspector.add("", box.away, box.refresh_away, 12, IN_40K)
    inspector.add("Whereabouts", box, box.refresh, 70, IN_40K, lambda: box.place.currentText())

    def away() -> bool:
        return bool(session.squad and session.squad.alive and not session.squad.pieces)

    def losses() -> bool:
        return bool(session.squad and session.squad.alive < session.squad.size)

    def deploying() -> bool:
        return IN_40K.holds(session) and any(is_deploying(session.position, side) for side in SIDES)

    def may_deploy() -> bool:
        position = session.position
        return not position.turn.round and position.agenda is None and position.terrain.zones != Zones()

    def switch_deploying() -> None:
        turn = replace(session.position.turn, deploying=not deploying())
        text = "Units keep to their zones" if turn.deploying else "Units may stand anywhere"
        session.commit(Action("edit", text), replace(session.position, turn=turn))

    actions.add(
        Entry("plan.deploying", "Keep Units to Their Zones", "Plan", switch_deploying,
              "While deploying, a model outside its zone is a fault", order=8, on_right_click=True,
              where=IN_40K, enabled=may_deploy, checked=deploying)
    )  # fmt: skip
    entry = partial(
        Entry, menu="Edit", where=IN_40K, on_right_click=True, enabled=lambda: bool(session.selection)
    )
    actions.add(
        entry("unit.reserves", "Put in Reserves", run=partial(box.send, "reserves"), order=50,
              tip="Take the unit off the table, into reserves"),
        entry("unit.embark", "Put in a Transport", run=box.embark, order=50,
              tip="Take the unit off the table, aboard a transport", enabled=lambda: bool(box.transports())),
        entry("unit.set_down", "Set Down on the Table", run=box.set_down, order=51, enabled=away, keys=("B",),
              tip="Bring the unit from reserves or a transport to where you click"),
        entry("unit.split", "Split the Unit", run=box.split, order=52, on_right_click=False,
              tip="The selected models, or half of the unit, become a unit of their own",
              enabled=lambda: bool(session.squad and session.squad.alive > 1)),
        entry("model.wound", "Lose a Wound", run=partial(box.wound, 1), order=60, keys=("H",),
              tip="Each selected model loses a wound"),
        entry("model.heal", "Regain a Wound", run=partial(box.wound, -1), order=61, keys=("Shift+H",),
              tip="Each selected model regains a wound"),
        entry("model.destroy", "Remove as Casualties", run=partial(box.wound, ALL), order=62,
              keys=("Del", "Backspace"), tip="The selected models are destroyed"),
        entry("model.revive", "Bring a Casualty Back", run=box.revive, order=63, enabled=losses,
              tip="A destroyed model returns where it fell"),
    )  # fmt: skip
