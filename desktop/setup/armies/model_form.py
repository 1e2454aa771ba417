"""The fields for one group of like models: size, profile, keywords and abilities."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QGridLayout,
    QLineEdit,
    QWidget,
)

from desktop.setup.armies.hull_view import HullPreview
from desktop.setup.armies.widgets import listed
from desktop.shell.fields import combo, inch_box, number_box, text_box, tick_box
from desktop.shell.layout import column, form_of, row, stack
from desktop.shell.widgets import button, label
from rules.core.hulls import Written, with_base_in_view
from rules.core.notation import retyped, shape_of
from rules.core.stored import InputError
from rules.w40k.catalogue.personal import SIZES
from rules.w40k.state.units import Model

OUTLINE = "an outline"
NO_SAVE = 7
_STATS = {
    "T": ("T", "Toughness", 1, 999, ""),
    "Sv": ("Sv", "Save; 7+ is none", 2, NO_SAVE, "+"),
    "W": ("W", "Wounds", 1, 999, ""),
    "Ld": ("Ld", "Leadership", 2, 12, "+"),
    "OC": ("OC", "Objective Control", 0, 999, ""),
    "InSv": ("Invuln", "Invulnerable save against all attacks", 1, NO_SAVE, "+"),
    "InSv_ranged": ("vs ranged", "Invulnerable save against ranged attacks only", 1, NO_SAVE, "+"),
    "InSv_melee": ("vs melee", "Invulnerable save against melee attacks only", 1, NO_SAVE, "+"),
}


class ModelForm(QWidget):
    def __init__(self, shape: Callable[[], object]) -> None:
        """`shape` opens the hull editor."""
        super().__init__()
        self._shapes: tuple[Written, Written | None] = "32", None
        """What the two boxes stood for before the player typed in them."""
        self.preview = HullPreview()
        self.preview.setFixedSize(190, 116)
        self.name = text_box("What these models are called")
        self.count = number_box("How many such models the unit has", 0, 200)
        self.base = text_box(
            'Millimetres: "32" round, "oval 170x109" or "hull 152x102". The first lies along the facing'
        )
        self.tall = inch_box("From the table to the top of the model", 0.01, 1000, 0.1)
        self.silhouette = text_box(
            "What is seen from above, with wings and barrels. Written like a base", "", "the base"
        )
        self.estimates: dict[str, QCheckBox] = {
            size: tick_box(
                "estimate", "Rulings that rest on an estimate say so. Clear it once you have measured"
            )
            for size in SIZES
        }
        blocking = {None: "Only if it is a hull", True: "Yes", False: "No"}
        self.solid = combo("Whether it blocks other units' sight", blocking)
        self.space = number_box("The room that each takes in a transport", 0, 999)
        self.speed = inch_box("Move; 0 cannot move", 0, 1000, 1)
        self.stats = {key: number_box(*about[1:4], suffix=about[4]) for key, about in _STATS.items()}
        self.keywords = text_box("With commas between, such as: Infantry, Character, Fly")
        self.abilities = text_box(
            'With commas between, such as: Stealth, Scouts 6", Feel No Pain 5+, Damaged 4'
        )
        self.kinds = label(role="muted"), label(role="muted")
        """The shapes that the base and the silhouette would have."""
        for size_box, kind in zip((self.base, self.silhouette), self.kinds, strict=True):
            size_box.textChanged.connect(self._show_kinds)
            kind.setMinimumWidth(64)
        sizes = form_of(
            None,
            ("Models", row(self.count, self.name)),
            ("Base (mm)", row(self.base, self.kinds[0], self.estimates["base"])),
            ("Height", row(self.tall, self.estimates["height"])),
            ("Silhouette (mm)", row(self.silhouette, self.kinds[1], self.estimates["silhouette"])),
            ("Blocks sight", row(self.solid, label("Transport space", wrap=False), self.space)),
        )
        edit = button("Shape…", "Choose a shape, or draw the model's own outline", shape)
        rest = form_of(None, ("Keywords", self.keywords), ("Abilities", self.abilities))
        stack(
            self, row(sizes, column(self.preview, edit), spacing=10, grow=sizes), self._profile_grid(), rest
        )
        for box in (self.tall, self.solid):
            box.setSizePolicy(self.base.sizePolicy())
        changes = (self.base.textChanged, self.tall.valueChanged, self.silhouette.textChanged)
        for size, changed in zip(SIZES, changes, strict=True):
            changed.connect(partial(self._measured, size))

    def _profile_grid(self) -> QWidget:
        grid = QGridLayout(made := QWidget())
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        boxes: list[tuple[str, QAbstractSpinBox]] = [("M", self.speed)]
        boxes += [(_STATS[key][0], box) for key, box in self.stats.items()]
        for place, (name, box) in enumerate(boxes):
            grid.addWidget(label(name, "muted"), 0, place)
            grid.addWidget(box, 1, place)
            box.setMinimumWidth(56)
            box.setSpecialValueText("–" if place > 5 else "")
        return made

    def _measured(self, size: str, *_: object) -> None:
        self.estimates[size].setChecked(False)

    def _base(self) -> Written:
        return _shape("Base", self.base, self._shapes[0])

    def _silhouette(self) -> Written | None:
        before = self._shapes[1] or self._shapes[0]
        return _shape("Silhouette", self.silhouette, before) if self.silhouette.text().strip() else None

    def shapes(self) -> tuple[Written, Written | None]:
        base, silhouette = self._base(), self._silhouette()
        if silhouette and (base, silhouette) != (self._shown.base, self._shown.silhouette):
            silhouette = with_base_in_view(silhouette, base)
        return base, silhouette

    def take_shapes(self, base: Written, silhouette: Written | None) -> None:
        """From the hull editor. A silhouette that was only widened is as much an estimate as before."""
        was_base, was_silhouette = self.shapes()
        same = {
            "base": base == was_base,
            "silhouette": silhouette == (was_silhouette and with_base_in_view(was_silhouette, base)),
        }
        estimated = {size: same[size] and self.estimates[size].isChecked() for size in same}
        self._show_shapes(base, silhouette)
        for size, ticked in estimated.items():
            self.estimates[size].setChecked(ticked)

    def _show_shapes(self, base: Written, silhouette: Written | None) -> None:
        self._shapes = base, silhouette
        for box, shape in ((self.base, base), (self.silhouette, silhouette or "")):
            box.setText(shape if isinstance(shape, str) else OUTLINE)
        self._show_kinds()

    def _show_kinds(self) -> None:
        for kind, read in zip(self.kinds, (self._base, self._silhouette), strict=True):
            kind.clear()
            with suppress(InputError):
                kind.setText(_kind(size) if (size := read()) else "")
        self.preview.show_shapes(None, None)
        with suppress(InputError):
            self.preview.show_shapes(*(shape_of(each) if each else None for each in self.shapes()))

    def show_model(self, model: Model, count: int) -> None:
        self._shown = model
        self.name.setText(model.name)
        self.count.setValue(count)
        self._show_shapes(model.base, model.silhouette)
        self.tall.setValue(model.height)
        for size, tick in self.estimates.items():
            tick.setChecked(size in model.estimated)
        self.solid.setCurrentIndex((None, True, False).index(model.solid))
        self.space.setValue(model.space)
        self.speed.setValue(model.profile.M)
        for key, stat in self.stats.items():
            stat.setValue(getattr(model.profile, key) or 0)
        for box, words in ((self.keywords, model.keywords), (self.abilities, model.abilities)):
            box.setText(", ".join(words))
            box.setCursorPosition(0)

    def model(self) -> Model:
        shown, (base, silhouette) = self._shown, self.shapes()
        figures: dict[str, int | None] = {key: box.value() for key, box in self.stats.items()}
        figures |= {key: None for key, value in figures.items() if key.startswith("InSv") and value == 1}
        return replace(
            shown,
            name=self.name.text().strip(),
            base=base,
            silhouette=silhouette,
            height=shown.height if round(shown.height, 2) == self.tall.value() else self.tall.value(),
            estimated=tuple(size for size in SIZES if self.estimates[size].isChecked()),
            solid=self.solid.currentData(),
            space=self.space.value(),
            profile=replace(shown.profile, M=self.speed.value(), **figures),
            keywords=listed(self.keywords.text()),
            abilities=listed(self.abilities.text()),
        )


def _shape(name: str, box: QLineEdit, before: Written) -> Written:
    if box.text().strip() == (before if isinstance(before, str) else OUTLINE):
        return before
    try:
        return retyped(box.text(), before)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _kind(size: Written) -> str:
    if not isinstance(size, str):
        return ""
    return "rectangle" if size.startswith("hull") else "round" if shape_of(size).kind == "round" else "oval"
