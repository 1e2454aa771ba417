"""The terrain editor's form: the selection's place and properties, and the table's size."""

from collections.abc import Callable, Mapping
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QWidget

from desktop.setup.terrain.draft import TerrainDraft
from desktop.shell.banner import reporting
from desktop.shell.fields import K, combo, fill, inch_box, tick_box, tipped
from desktop.shell.layout import form_of, stack
from desktop.shell.widgets import label
from rules.core import terrain_edits as edits
from rules.core.terrain import CATEGORIES, Area, Marker, Terrain
from rules.core.terrain_edits import Key, Thing

NOUNS = {
    "zones": "Deployment zone",
    "territories": "Territory",
    "areas": "Area",
    "floors": "Floor",
    "features": "Feature",
    "markers": "Objective marker",
}
ROLES = {None: "No role", "home": "Home", "expansion": "Expansion", "center": "Central"}


class Properties(QWidget):
    def __init__(self, draft: TerrainDraft) -> None:
        super().__init__()
        self._draft = draft
        self._showing = False
        self._form = form_of(None)
        self._title, self._about, self.cautions = label("", "title"), label("", "muted"), label("", "muted")
        self.spot = [
            inch_box(f"From the table's {edge} edge to the nearest part of the selection", -240, 480)
            for edge in ("left", "top")
        ]
        self.table = [inch_box(f"The table's {word}", 6, 240, 1) for word in ("width", "depth")]
        self.sizes = [
            inch_box(
                f"The selection's {word}, along its own sides. What stands on it stretches too", 0.05, 480
            )
            for word in ("width", "depth")
        ]
        self.angle = tipped(
            QDoubleSpinBox(suffix="°", decimals=1, minimum=-360, maximum=360, singleStep=5),
            "The angle of its width, clockwise from the top edge",
        )
        self._framed: tuple[list[Key], edits.Frame | None] = [], None
        self._patterns: list[Terrain] = []
        self.pattern = combo("Set both deployment zones and territories to a standard pattern")
        self.pattern.activated.connect(self._use_pattern)
        self.category = self._choice(
            "category",
            {each: each.capitalize() for each in CATEGORIES},
            "Light and dense areas obscure, and dense features block sight (13.02)",
        )
        self.tall = inch_box("A feature's top, or a floor's level, above the table", 0.1, 60, 0.5)
        for box in (*self.spot, *self.sizes, self.angle, *self.table, self.tall):
            box.setKeyboardTracking(False)  # Half a typed number must not become an edit.
        self.tall.valueChanged.connect(self._by_hand(partial(draft.set, "height")))
        self.windows = self._switch("windows", "Windows", 'Blocks sight only up to 3" (13.11)')
        self.objective = self._switch("objective", "Objective", "The whole area is an objective (14.01)")
        self.role = self._choice("role", ROLES, "Which kind of objective it is, for the missions")
        self.joined = tick_box(
            "Count as one area", "Group the selected areas, for sight, Hidden and objectives"
        )
        self.joined.clicked.connect(draft.group)
        self._fields: dict[str, QWidget] = {
            "category": self.category,
            "height": self.tall,
            "windows": self.windows,
            "objective": self.objective,
            "role": self.role,
            "group": self.joined,
        }
        self._lay_out()
        draft.changed.connect(self.refresh)
        self.refresh()

    def _lay_out(self) -> None:
        form = self._form
        # Wrapped text goes outside the form, whose rows do not grow to hold it.
        stack(self, self._title, self._about, form, self.cautions)
        for axis, name in enumerate(("From left", "From top")):
            form.addRow(name, self.spot[axis])
            self.spot[axis].valueChanged.connect(self._by_hand(partial(self._move_to, axis)))
        for axis, name in enumerate(("Width", "Depth")):
            form.addRow(name, self.sizes[axis])
            self.sizes[axis].valueChanged.connect(self._by_hand(partial(self._stretch_to, axis)))
        form.addRow("Angle", self.angle)
        self.angle.valueChanged.connect(self._by_hand(self._turn_to))
        for field, widget in self._fields.items():
            form.addRow("" if isinstance(widget, QCheckBox) else field.capitalize(), widget)
        form.addRow(label("Table", "heading"))
        for box, name in zip(self.table, ("Width", "Depth"), strict=True):
            form.addRow(name, box)
            box.valueChanged.connect(self._by_hand(self._resize_table))
        form.addRow("Zones", self.pattern)

    def offer(self, patterns: list[Terrain]) -> None:
        self._patterns = patterns
        self.refresh()

    def _by_hand(self, run: Callable[[float], object]) -> Callable[[float], object]:
        return lambda value: self._showing or run(value)

    def _choice(self, field: str, options: Mapping[K, str], tooltip: str) -> QComboBox:
        box = combo(tooltip, options)
        box.currentIndexChanged.connect(self._by_hand(lambda _: self._draft.set(field, box.currentData())))
        return box

    def _switch(self, field: str, text: str, tooltip: str) -> QCheckBox:
        return tick_box(text, tooltip, run=partial(self._draft.set, field))

    def _move_to(self, axis: int, value: float) -> None:
        by = value - edits.bounds_of(self._draft.chosen)[0][axis]
        self._draft.nudge((0, by) if axis else (by, 0))

    def _stretch_to(self, axis: int, value: float) -> None:
        if frame := self._framed[1]:
            self._draft.move(edits.stretch(frame, *((frame.width, value) if axis else (value, frame.depth))))

    def _turn_to(self, angle: float) -> None:
        keys, frame = self._framed
        if frame:
            self._framed = keys, frame._replace(angle=angle)
            self._draft.move(edits.turn(angle - frame.angle, frame.middle))

    def _resize_table(self, _: float) -> None:
        """Standard zones follow the table's edges."""
        before = self._draft.terrain
        terrain = replace(before, table=(self.table[0].value(), self.table[1].value()))
        if pattern := edits.pattern_of(before, self._patterns):
            with reporting(self._draft.refused.emit, "The zones stay where they were: {}."):
                terrain = edits.with_pattern(terrain, pattern)
        self._draft.set_terrain(terrain)

    def _use_pattern(self) -> None:
        if (index := self.pattern.currentData()) is not None:
            with reporting(self._draft.refused.emit, "Not changed: {}."):
                self._draft.set_terrain(edits.with_pattern(self._draft.terrain, self._patterns[index]))
        self.refresh()

    def _show_frame(self) -> None:
        draft, (keys, was) = self._draft, self._framed
        frame = None
        if draft.selected and not any(isinstance(thing, Marker) for thing in draft.chosen):
            frame = edits.frame_of(draft.chosen, was.angle if was and keys == draft.selected else None)
        self._framed = draft.selected, frame
        for box, value in zip((*self.sizes, self.angle), frame[1:] if frame else (0, 0, 0), strict=True):
            self._form.setRowVisible(box, frame is not None)
            box.setValue(value)

    def _show_pattern(self) -> None:
        followed = edits.pattern_of(self._draft.terrain, self._patterns)
        names: dict[int | None, str] = {} if followed else {None: "Choose a pattern…"}
        names |= {index: each.source.deployment for index, each in enumerate(self._patterns)}
        fill(self.pattern, names, self._patterns.index(followed) if followed else None)

    def refresh(self) -> None:
        self._showing = True
        draft, chosen = self._draft, self._draft.chosen
        title, about = f"{len(chosen)} selected", ""
        if len(chosen) == 1:
            title, about = _description(draft.selected[0], chosen[0])
        elif not chosen:
            title = "Nothing selected"
            about = "Pick a piece on the left, draw an outline, or click what is there."
        self._title.setText(title)
        self._about.setText(about)
        for axis, box in enumerate(self.spot):
            self._form.setRowVisible(box, bool(chosen))
            box.setValue(edits.bounds_of(chosen)[0][axis] if chosen else 0)
            self.table[axis].setValue(draft.terrain.table[axis])
        self._show_frame()
        self._show_pattern()
        areas = [thing for thing in chosen if isinstance(thing, Area)]
        for field, widget in self._fields.items():
            values = [getattr(thing, field) for thing in chosen if field in thing.__struct_fields__]
            self._form.setRowVisible(widget, bool(values))
            if values:
                _show(widget, values[0])
        self._form.setRowVisible(self.role, any(area.objective for area in areas))
        self._form.setRowVisible(self.joined, len(areas) > 1 or any(area.group for area in areas))
        self.joined.setChecked(len({area.group or area.id for area in areas}) == 1)
        self.cautions.setText("\n".join(edits.cautions(draft.terrain)))
        self._showing = False


def _show(widget: QWidget, value: object) -> None:
    if isinstance(widget, QComboBox):
        widget.setCurrentIndex(max(0, widget.findData(value)))
    elif isinstance(widget, QDoubleSpinBox):
        widget.setProperty("value", value)
    elif isinstance(widget, QCheckBox):
        widget.setChecked(bool(value))


def _description(key: Key, thing: Thing) -> tuple[str, str]:
    facts = [key[1], *["40 mm"] * isinstance(thing, Marker)]
    facts += ["estimated height"] * getattr(thing, "estimated", False)
    return getattr(thing, "kind", "") or NOUNS[key[0]], " · ".join(facts)
