"""Shaping a model's base and silhouette: round, oval, a box, or an outline of the player's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDoubleSpinBox, QTabBar, QWidget

from desktop.setup.armies.hull_view import OutlineView, millimetres
from desktop.shell.fields import combo, fill, number_box, tick_box, tipped
from desktop.shell.form import Form
from desktop.shell.layout import column, form_of, row
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker
from geometry.shapes import MM, Outline, Shape
from rules.core import hulls
from rules.core.hulls import Written
from rules.core.notation import LARGEST_MM, shape_of
from rules.core.stored import InputError

KINDS = {"round": "Round", "oval": "Oval", "rectangle": "Box", "outline": "Free outline"}
DRAG = "Drag a square corner. Drag a ring to add one."
DENTS = "Dents are filled in, as shown: sight, moves and safety are ruled on a shape without them."
HULL = "This makes it a hull, which blocks sight unless you set Blocks sight to No."
WIDENED = "The base can be seen too, so the silhouette is widened to take it in."


@dataclass(frozen=True)
class _Draft:
    kind: str
    """Empty for a silhouette that is the base. An oval stays one while its sizes are equal."""
    written: Written

    @staticmethod
    def of(written: Written) -> "_Draft":
        return _Draft(shape_of(written).kind, written)

    @property
    def drawn(self) -> Outline:
        return () if isinstance(self.written, str) or not self.kind else self.written

    @property
    def shape(self) -> Shape:
        """Even of an outline that is not yet sound."""
        return shape_of(self.written) if isinstance(self.written, str) else Shape.outline(self.written)


def _preset(kind: str, length: float, width: float) -> str:
    sizes = millimetres(length), millimetres(width)
    return sizes[0] if kind == "round" else "hull " * (kind == "rectangle") + "x".join(sizes)


def _mm_box(tooltip: str, least: float, run: Callable[[], object]) -> QDoubleSpinBox:
    box = tipped(QDoubleSpinBox(suffix=" mm", decimals=1, minimum=least, maximum=LARGEST_MM), tooltip)
    box.setKeyboardTracking(False)
    box.valueChanged.connect(lambda: run())
    return box


class HullEditor(Form):
    def __init__(
        self,
        worker: Worker,
        parent: QWidget,
        base: Written,
        silhouette: Written | None,
        done: Callable[[Written, Written | None], object],
    ) -> None:
        super().__init__(worker, parent, "Shape the model", "Use this shape", "Take it to the unit editor")
        self._done = done
        self._steps = [(_Draft.of(base), _Draft.of(silhouette) if silhouette else _Draft("", base))]
        self._twin: int | None = None
        self._dragging = False
        self.view, self.tabs, self.note = OutlineView(), QTabBar(drawBase=False), label(role="muted")
        for name in ("Base", "Silhouette"):
            self.tabs.addTab(name)
        self.tabs.setTabToolTip(0, "What it stands on, or a hull with no base. Distances are taken to it")
        self.tabs.setTabToolTip(1, "All that shows from above, with wings and barrels. It is seen by this")
        self.kind = combo("The kind of shape")
        self.length = _mm_box("From back to front", 1, lambda: self._resize(0))
        self.breadth = _mm_box("From side to side", 1, lambda: self._resize(1))
        self.corner = number_box("The corner that the two figures below place", 1, 1)
        self.ahead = _mm_box("How far ahead of the cross it is", -LARGEST_MM, lambda: self._type(0))
        self.aside = _mm_box("How far to the model's right it is", -LARGEST_MM, lambda: self._type(1))
        self.mirror = tick_box("Mirror left and right", "Keep both sides alike", run=self._set_mirror)
        add = button("Add a corner", "Add one after the chosen corner", lambda: self._add(self.view.chosen))
        remove = button("Remove", "Remove the chosen corner (Del)", self._remove)
        self.undo = button("Undo", "Take back the last change (Ctrl+Z)", self._undo)
        self._long = label(wrap=False)
        self._form = form_of(None, ("Shape", self.kind), (self._long, self.length), ("Width", self.breadth))
        spot = form_of(None, ("Corner", self.corner), ("Ahead", self.ahead), ("Right", self.aside))
        self._corners = column(self.mirror, spot, row(add, remove))
        fields = column(self.tabs, self._form, self._corners, spare := QWidget(), grow=spare)
        fields.setFixedWidth(220)
        self.body.addWidget(row(self.view, fields, spacing=12, grow=self.view), 1)
        self.body.addWidget(self.note)
        self.footer.addWidget(self.undo)
        self._connect()
        self.resize(760, 540)
        self._switch()
        self.present()

    def _connect(self) -> None:
        self.tabs.currentChanged.connect(self._switch)
        self.kind.activated.connect(self._change_kind)
        self.corner.valueChanged.connect(lambda number: self._pick(number - 1))
        self.view.picked.connect(self._pick)
        self.view.side_picked.connect(self._add)
        self.view.dragged.connect(self._drag)
        QShortcut(QKeySequence.StandardKey.Undo, self).activated.connect(self.undo.click)
        for key in ("Del", "Backspace"):
            shortcut = QShortcut(QKeySequence(key), self.view, context=Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(self._remove)

    @property
    def _draft(self) -> _Draft:
        return self._steps[-1][self.tabs.currentIndex()]

    def _put(self, draft: _Draft) -> None:
        base, silhouette = self._steps[-1]
        self._steps.append((base, draft) if self.tabs.currentIndex() else (draft, silhouette))
        self._refresh()

    def _redraw(self, make: Callable[[Outline], Outline]) -> None:
        try:
            if self._draft.drawn:
                self._put(replace(self._draft, written=make(self._draft.drawn)))
        except InputError as error:
            self.complain(f"Not changed: {error}.")

    def _switch(self) -> None:
        drawn = self._draft.drawn
        self.mirror.setChecked(bool(drawn) and hulls.is_mirrored(drawn))
        self._pick(self.view.chosen)

    def _undo(self) -> None:
        self._steps.pop()
        self._switch()

    def _change_kind(self) -> None:
        kind, now = self.kind.currentData(), self._draft if self._draft.kind else self._steps[-1][0]
        if kind == "outline":
            self._put(_Draft(kind, now.drawn or hulls.to_draw(now.written)))
        elif kind != self._draft.kind:
            sizes = (min(max(MM, each), LARGEST_MM * MM) for each in (now.shape.length, now.shape.width))
            self._put(_Draft(kind, _preset(kind, *sizes)))
        self._switch()

    def _resize(self, axis: int) -> None:
        draft = self._draft
        length, width = draft.shape.length, draft.shape.width
        sizes = (length, self.breadth.value() * MM) if axis else (self.length.value() * MM, width)
        written = hulls.stretched(draft.drawn, *sizes) if draft.drawn else _preset(draft.kind, *sizes)
        self._put(replace(draft, written=written))

    def _pick(self, index: int) -> None:
        drawn = self._draft.drawn
        self.view.chosen, self._dragging = max(0, min(index, len(drawn) - 1)), False
        self._twin = hulls.twin(drawn, self.view.chosen) if drawn and self.mirror.isChecked() else None
        self._refresh()

    def _place(self, x: float, y: float) -> None:
        self._redraw(lambda drawn: hulls.with_corner_at(drawn, self.view.chosen, (x, y), self._twin))

    def _drag(self, x: float, y: float) -> None:
        if self._dragging:  # A whole drag is one step to undo.
            self._steps.pop()
        self._dragging = True
        self._place(x, y)

    def _type(self, axis: int) -> None:
        x, y = self._draft.drawn[self.view.chosen]
        self._place(*((x, self.aside.value() * MM) if axis else (self.ahead.value() * MM, y)))

    def _add(self, side: int) -> None:
        def added(drawn: Outline) -> Outline:
            made, self.view.chosen = hulls.with_corner_after(drawn, side, self.mirror.isChecked())
            return made

        self._reshape(added)

    def _remove(self) -> None:
        self._reshape(lambda drawn: hulls.without_corner(drawn, self.view.chosen, self.mirror.isChecked()))

    def _set_mirror(self, on: bool) -> None:
        if on and not hulls.is_mirrored(self._draft.drawn):
            self._reshape(hulls.mirrored)
            self.mirror.setChecked(hulls.is_mirrored(self._draft.drawn))
        else:
            self._pick(self.view.chosen)

    def _reshape(self, make: Callable[[Outline], Outline]) -> None:
        """For a change that gives corners other places."""
        steps = len(self._steps)
        self._redraw(make)
        if len(self._steps) > steps:
            self._pick(self.view.chosen)

    def _sound(self, part: int) -> Written:
        draft = self._steps[-1][part]
        try:
            return hulls.filled_out(draft.drawn) if draft.drawn else draft.written
        except InputError as error:
            raise InputError(f"{self.tabs.tabText(part)}: {error}.") from error

    def shapes(self) -> tuple[Written, Written | None]:
        """The base and the silhouette as they will be ruled on."""
        base = self._sound(0)
        return base, hulls.with_base_in_view(self._sound(1), base) if self._steps[-1][1].kind else None

    def _refresh(self) -> None:
        draft, view = self._draft, self.view
        view.drawn, view.chosen = draft.drawn, max(0, min(view.chosen, len(draft.drawn) - 1))
        view.faulty = not self.attempt(self._show_shapes)
        if view.faulty:
            base, silhouette = self._steps[-1]
            view.show_shapes(base.shape, silhouette.shape if silhouette.kind else None)
        self.confirm.setEnabled(not view.faulty)
        self.undo.setEnabled(len(self._steps) > 1)
        fill(
            self.kind, ({"": "The same as the base"} if self.tabs.currentIndex() else {}) | KINDS, draft.kind
        )
        self._form.setRowVisible(self.length, bool(draft.kind))
        self._form.setRowVisible(self.breadth, draft.kind not in ("", "round"))
        self._long.setText("Across" if draft.kind == "round" else "Length")
        self._corners.setVisible(bool(draft.drawn))
        figures = (
            draft.shape.length,
            draft.shape.width,
            *(draft.drawn[view.chosen] if draft.drawn else (0, 0)),
        )
        boxes = self.length, self.breadth, self.ahead, self.aside
        for each in (*boxes, self.corner):
            each.blockSignals(True)
        for box, inches in zip(boxes, figures, strict=True):
            box.setValue(inches / MM)
        self.corner.setMaximum(max(1, len(draft.drawn)))
        self.corner.setValue(view.chosen + 1)
        for each in (*boxes, self.corner):
            each.blockSignals(False)

    def _show_shapes(self) -> None:
        self.note.setText(DRAG)
        base, silhouette = self.shapes()
        self.view.show_shapes(shape_of(base), shape_of(silhouette) if silhouette else None)
        drawn = self._draft.drawn
        was_hull, is_hull = (
            step[0].kind in ("rectangle", "outline") for step in (self._steps[0], self._steps[-1])
        )
        notes = {
            HULL: is_hull and not was_hull,
            DENTS: drawn and hulls.has_dents(drawn),
            WIDENED: silhouette and silhouette != self._sound(1),
        }
        self.note.setText(" ".join(note for note, due in ({DRAG: drawn} | notes).items() if due))

    def finish(self) -> None:
        shapes = self.shapes()
        self.accept()
        self._done(*shapes)
