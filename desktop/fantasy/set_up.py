"""The Set-up tab: adding units and scenery, and the house rules."""

import math
from collections.abc import Callable
from functools import partial
from typing import get_args

from msgspec.structs import replace
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QShowEvent
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QSpinBox, QWidget

from desktop.canvas.point_tool import PointTool
from desktop.canvas.pointer import Pointer
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Tool
from desktop.fantasy import AT_THE_TABLE, IN_FANTASY
from desktop.shell import theme
from desktop.shell.banner import reporting
from desktop.shell.fields import combo, fill, tick_box, tipped
from desktop.shell.layout import add_rows, form_of, row
from desktop.shell.session import Session
from desktop.shell.theme import colour
from desktop.shell.widgets import button, label
from geometry.shapes import Point
from rules.core.stored import SIDES, InputError
from rules.fantasy import edits
from rules.fantasy.data import data, own_copy
from rules.fantasy.edits import Scenery, scenery_outline, with_scenery, without_scenery
from rules.fantasy.formation import ranks
from rules.fantasy.position import Position, Profile
from rules.record.node import Action

SMALLEST = 0.5


class SceneryTool(Tool):
    cursor = Qt.CursorShape.CrossCursor
    where = AT_THE_TABLE

    def __init__(self, canvas: Canvas, kind: Scenery, drawn: Callable[[Point, Point], object]) -> None:
        super().__init__(canvas)
        self.hint = f"Drag {'along' if kind in ('hedge', 'wall') else 'across'} the {kind}. Esc cancels."
        self._kind, self._drawn = kind, drawn
        self._start: Point | None = None

    def deactivate(self) -> None:
        self.deleteLater()

    def press(self, pointer: Pointer) -> None:
        self._start = pointer.at if pointer.left else None

    def release(self, pointer: Pointer) -> None:
        start, self._start = self._start, None
        if start and math.dist(start, pointer.at) >= SMALLEST:
            self.canvas.put_down_tool()
            self._drawn(start, pointer.at)

    def cancel(self) -> bool:
        start, self._start = self._start, None
        return start is not None

    def paint(self, sketch: Sketch) -> None:
        if self._start and self.canvas.pointer and self._start != self.canvas.pointer.at:
            shape = scenery_outline(self._kind, self._start, self.canvas.pointer.at)
            sketch.draw(shape, colour(theme.ACCENT, 0.15), theme.ACCENT)


HOUSE_RULES = {
    "guess_first": ("Guesses come first (F2)", "Every guess is declared and fired before other shooting"),
    "large_monsters_see_over": ("Large monsters see over troops (F5)", "And can be seen over them"),
    "excess_hits_reach_characters": (
        "Excess hits reach characters (F11)",
        "Once no rank and file are left, further hits go to the unit's characters",
    ),
    "machines_over_enemies": ("Machines fire past enemies (F16)", "Enemy models do not block a machine"),
    "doom_diver_no_los": ("A Doom Diver needs no sight (F17)", "It still guesses its range"),
    "natural_one_misses": ("A natural 1 misses", "Whatever the skill and modifiers. Unconfirmed"),
    "handguns_reload": ("Handguns fire every other turn", "As in the 4th edition. Unconfirmed"),
}


class SetUp(QWidget):
    def __init__(self, session: Session[Position], canvas: Canvas) -> None:
        super().__init__()
        self._canvas, self._session = canvas, session
        self._form = form_of(self)
        self._build_units()
        self._build_scenery()
        self._form.addRow(label("House rules", "heading"))
        self.rules = {
            key: tick_box(*words, run=partial(self._set_rule, key)) for key, words in HOUSE_RULES.items()
        }
        note = label("Many figures, and every profile, are unconfirmed. The data file lists them.", "muted")
        edit = button("Edit the data file", "Open your own copy of the numbers and profiles", self._open_data)
        use = button("Use its numbers", "Play on with the file's present numbers", self._use_data)
        add_rows(self._form, *self.rules.values(), label("Data", "heading"), note, row(edit, use))
        session.changed.connect(self.refresh)

    def _build_units(self) -> None:
        self.troop, self.weapon = combo("A troop from the data file"), combo("What it shoots with")
        self.side = combo("Whose unit it is")
        self.name = tipped(QLineEdit(maxLength=60), "The unit's name")
        self.count = tipped(QSpinBox(minimum=1, maximum=200, suffix=" models"), "How many models")
        self.files = tipped(QSpinBox(minimum=1, maximum=200, suffix=" wide"), "Models in the front rank")
        self.stats = {name: tipped(QSpinBox(maximum=20), name) for name in Profile.__struct_fields__}
        for name, box in self.stats.items():
            box.setPrefix(f"{name} ")
        self.troop.activated.connect(self._show_troop)
        boxes = list(self.stats.values())
        self._form.addRow(label("Add a unit", "heading"))
        for widgets in ((self.troop, self.side), (self.name, self.weapon), (self.count, self.files)):
            self._form.addRow(row(*widgets))
        self._form.addRow(row(*boxes[:3]))
        self._form.addRow(row(*boxes[3:]))
        self._form.addRow(button("Add the unit", "It arrives at its side's table edge", self._add_unit))

    def _build_scenery(self) -> None:
        self.kind = combo("The kind of scenery", {kind: kind.capitalize() for kind in get_args(Scenery)})
        self.size_boxes = [
            tipped(QDoubleSpinBox(minimum=12, maximum=240, decimals=0, suffix='"'), f"The table's {name}")
            for name in ("width", "depth")
        ]
        self._form.addRow(label("Scenery", "heading"))
        draw = button("Draw…", "Drag it out on the table. A hill on a hill stands higher", self._draw)
        self._form.addRow(row(self.kind, draw, button("Remove…", "Click the scenery to remove", self._erase)))
        self._form.addRow(
            row(*self.size_boxes, button("Resize the table", "Set the table's size", self._resize))
        )

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        with reporting(self._canvas.banner.complain):
            known = data()
            fill(self.troop, {name: name for name in known.troop_names}, self.troop.currentData() or "")
            fill(self.weapon, {"": "No missiles", **{each.name: each.name for each in known.weapons}})
            self._show_troop()

    def refresh(self) -> None:
        if self.isVisible() and IN_FANTASY.holds(self._session):
            position = self._session.position
            fill(self.side, {side: position.name(side) for side in SIDES}, self.side.currentData() or "")
            for key, box in self.rules.items():
                box.setChecked(getattr(position.house_rules, key))
            for size, inches in zip(self.size_boxes, position.terrain.table, strict=True):
                size.setValue(inches)

    def _show_troop(self) -> None:
        try:
            unit = edits.recruited(
                self._session.position, {"troop": self.troop.currentData(), "side": "attacker"}
            )
        except InputError as error:
            self._canvas.banner.complain(f"{error}.")
            return
        first, single = unit.models[0], unit.formation == "single"
        self.name.setText(unit.name)
        self.weapon.setCurrentIndex(max(0, self.weapon.findData(first.weapon.name if first.weapon else "")))
        self.count.setValue(1 if single else len(unit.models))
        self.files.setValue(1 if single else len(ranks(unit)[0]))
        for box in (self.count, self.files):
            box.setEnabled(not single)
        for name, box in self.stats.items():
            box.setValue(round(getattr(first.profile, name)))

    def _commit(self, text: str, position: Position) -> None:
        self._session.commit(Action("edit", text, override=self._session.overriding), position)

    def _add_unit(self) -> None:
        entry = {
            "troop": self.troop.currentData(),
            "side": self.side.currentData(),
            "name": self.name.text().strip() or self.troop.currentText(),
            "weapon": self.weapon.currentData() or None,
            "count": self.count.value(),
            "files": self.files.value(),
            "profile": {name: box.value() for name, box in self.stats.items()},
        }
        with reporting(self._canvas.banner.complain, "{}."):
            unit = edits.recruited(self._session.position, entry)
            self._commit(f"Add {unit.title}", self._session.position.with_units(unit))
            self._session.select_unit(unit.id)

    def _draw(self) -> None:
        kind = self.kind.currentData()

        def drawn(start: Point, end: Point) -> None:
            self._session.use_terrain(with_scenery(self._session.board.terrain, kind, start, end))

        self._canvas.use(SceneryTool(self._canvas, kind, drawn))

    def _erase(self) -> None:
        def chosen(at: Point) -> None:
            self._session.use_terrain(without_scenery(self._session.board.terrain, at))

        self._canvas.use(PointTool(self._canvas, "Click the scenery to remove. Esc cancels.", chosen))

    def _resize(self) -> None:
        width, depth = (box.value() for box in self.size_boxes)
        self._session.use_terrain(replace(self._session.board.terrain, table=(width, depth)))
        self._canvas.fit()

    def _set_rule(self, key: str, on: bool) -> None:
        position = self._session.position
        rules = replace(position.house_rules, **{key: on})
        self._commit(f"{HOUSE_RULES[key][0]}: {'on' if on else 'off'}", replace(position, house_rules=rules))

    def _open_data(self) -> None:
        with reporting(self._canvas.banner.complain):
            path = own_copy()
            QDesktopServices.openUrl(QUrl.fromLocalFile(path))
            self._canvas.banner.tell(f"Your data file is {path}. New games and new units use it.")

    def _use_data(self) -> None:
        with reporting(self._canvas.banner.complain):
            self._commit(
                "Use the data file's numbers", replace(self._session.position, numbers=data().numbers)
            )
