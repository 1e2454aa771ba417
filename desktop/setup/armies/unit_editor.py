"""Editing any unit, or making one from nothing."""

from collections.abc import Callable

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QScrollArea, QWidget

from desktop.setup.armies.hull_editor import HullEditor
from desktop.setup.armies.model_form import ModelForm
from desktop.setup.armies.weapon_table import WeaponTable
from desktop.setup.armies.widgets import listed
from desktop.shell.fields import combo, fill, number_box, text_box, tick_box, tipped
from desktop.shell.form import Form
from desktop.shell.layout import column, row
from desktop.shell.live_query import LiveQuery
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker
from rules.core.stored import InputError
from rules.w40k.catalogue.datasheets import weapons_of
from rules.w40k.catalogue.editing import Alike, groups_of, measurements_taken, regrouped
from rules.w40k.catalogue.fielding import parts_of
from rules.w40k.catalogue.personal import Measurements, by_kit, remember_measurements
from rules.w40k.catalogue.weapons import Arms
from rules.w40k.state.position import Position
from rules.w40k.state.units import Capacity, Unit, Weapon

Edited = Callable[[Unit, Measurements], object]
"""Takes the unit, and any measurements that other units of the same kit should take up too."""
_NO_TABLE = Position()


class UnitEditor(Form):
    def __init__(
        self, worker: Worker, parent: QWidget, unit: Unit, done: Edited, position: Position = _NO_TABLE
    ) -> None:
        super().__init__(worker, parent, "Edit a unit", "Save", "Keep these changes")
        self._unit, self._done, self._position = unit, done, position
        self._groups, self._shown = groups_of(unit), 0
        self._known = LiveQuery[list[Arms]](self, worker)
        capacity = unit.capacity or Capacity(0)
        self.name = text_box("The unit's name on the table", unit.title)
        self.points = number_box("What the unit costs", 0, 1_000_000, unit.points, " points")
        self.room = number_box("How many models it can carry", 0, 999, capacity.space, " models")
        self.room.setSpecialValueText("none")
        self.needs = text_box("A passenger has one of these keywords", ", ".join(capacity.needs))
        self.excluded = text_box("A passenger has none of these keywords", ", ".join(capacity.bars), "anyone")
        self.stand_in = tick_box(
            "Stand-in", "Marked on the table as a guess. Clear it once the unit is right"
        )
        self.stand_in.setChecked(any(part.stand_in for part in unit.parts))
        self.groups = tipped(QListWidget(), "The unit's models, with like ones together")
        self.models, self.weapons = ModelForm(lambda: self.attempt(self._shape)), WeaponTable()
        self.armoury = combo("Add one of the datasheet's weapons")
        self.remember = tick_box(
            "Use my sizes for every such model",
            "Keeps the sizes that you change as your own measurements",
            True,
        )
        self._lay_out()
        self._list_groups(0)
        self.groups.currentRowChanged.connect(self._switch)
        self.armoury.activated.connect(self._add_known)
        self.present()
        keys = [part.datasheet for part in unit.parts]
        self._known.changed.connect(self._offer_weapons)
        self.finished.connect(self._known.drop)
        if any(keys):
            self._known.ask(weapons_of, keys)

    def _lay_out(self) -> None:
        split = button("Split off one model", "Give one of these models its own size or weapons", self._split)
        add = button("Add another kind", "Add a model to the unit, starting as a copy", self._add_group)
        room = self.room, label("for", "muted"), self.needs, label("but not", "muted"), self.excluded
        left = column(
            self.groups, split, add, label("Transport capacity", "heading"), *room, grow=self.groups
        )
        left.setFixedWidth(200)
        self.groups.setWordWrap(True)
        self.groups.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.stand_in.setHidden(not self.stand_in.isChecked())
        self._offer_weapons()
        new = button("New weapon", "Add a row to fill in", lambda: self.weapons.add([Weapon(range=24.0)]))
        drop = button("Remove weapon", "Remove the chosen row", self._drop_weapon)
        self.weapons.setMinimumHeight(130)
        right = QScrollArea(widgetResizable=True)
        right.setWidget(column(self.models, self.weapons, row(self.armoury, new, drop), grow=self.weapons))
        self.body.addWidget(row(self.name, self.points, self.stand_in))
        self.body.addWidget(row(left, right, spacing=14, grow=right), 1)
        self.footer.addWidget(self.remember)
        self.resize(1060, 640)

    def _shape(self) -> None:
        HullEditor(self._worker, self, *self.models.shapes(), self.models.take_shapes)

    def _offer_weapons(self) -> None:
        arms = self._known.answer or []
        names = (each[0].choice or each[0].name for each in arms)
        fill(self.armoury, dict(enumerate(["Add from the datasheet…", *names])))
        self.armoury.setEnabled(bool(arms))

    def _add_known(self, index: int) -> None:
        if index and self._known.answer:
            self.weapons.add(self._known.answer[index - 1])
            self.armoury.setCurrentIndex(0)

    def _drop_weapon(self) -> None:
        self.weapons.removeRow(self.weapons.currentRow())

    def _list_groups(self, shown: int) -> None:
        with QSignalBlocker(self.groups):
            self.groups.clear()
            for group in self._groups:
                namesakes = [other.model for other in self._groups if other.model.name == group.model.name]
                own = (w for w in group.model.weapons if not all(w in other.weapons for other in namesakes))
                differs = ", ".join(dict.fromkeys((*(w.choice or w.name for w in own), *group.model.wargear)))
                self.groups.addItem(
                    f"{group.count} × {group.model.name or 'Model'}" + (f"\n     {differs}" * bool(differs))
                )
            self.groups.setCurrentRow(shown)
        self._shown, group = shown, self._groups[shown]
        self.models.show_model(group.model, group.count)
        self.weapons.show_weapons(group.model.weapons)

    def _keep_shown(self) -> None:
        group = self._groups[self._shown]
        group.model = replace(self.models.model(), weapons=self.weapons.weapons())
        group.count = self.models.count.value()

    def _switch(self, index: int) -> None:
        if index == self._shown:
            return
        if self.attempt(self._keep_shown):
            self._list_groups(max(0, index))
        else:
            self.groups.setCurrentRow(self._shown)

    def _split(self) -> None:
        if self.attempt(self._keep_shown) and (group := self._groups[self._shown]).count > 1:
            group.count -= 1
            moved = group.ids[group.count : group.count + 1]
            group.ids = tuple(each for each in group.ids if each not in moved)
            self._insert(Alike(group.model, 1, moved))

    def _add_group(self) -> None:
        if self.attempt(self._keep_shown):
            self._insert(Alike(replace(self._groups[self._shown].model, name="New model"), 1))

    def _insert(self, group: Alike) -> None:
        self._groups.insert(self._shown + 1, group)
        self._list_groups(self._shown + 1)

    def finish(self) -> None:
        self._keep_shown()
        if not any(group.count for group in self._groups):
            raise InputError("A unit needs at least one model. To be rid of the unit, remove it.")
        unit, name = regrouped(self._unit, self._groups, self._position), self.name.text().strip()
        first, *rest = parts_of(unit)
        first = replace(
            first,
            name=first.name if first.datasheet or rest else name or first.name,
            points=max(0, first.points + self.points.value() - unit.points),
        )
        room = self.room.value()
        unit = replace(
            unit,
            name=name or unit.name,
            points=self.points.value(),
            parts=tuple(
                replace(p, stand_in=p.stand_in and self.stand_in.isChecked()) for p in (first, *rest)
            ),
            capacity=Capacity(room, listed(self.needs.text()), listed(self.excluded.text()))
            if room
            else None,
        )
        from_a_list = any(part.datasheet or part.stand_in for part in self._unit.parts)
        taken = (
            measurements_taken(self._unit, self._groups) if self.remember.isChecked() and from_a_list else []
        )
        if taken:
            remember_measurements(taken)
        self.accept()
        self._done(unit, by_kit(taken))
