"""The tape: the ruler, range outlines, pins, and placing a model by its distances from the table's edges."""

import math
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialogButtonBox, QGridLayout, QInputDialog

from desktop.canvas import arrange
from desktop.canvas.marks import paint_range, paint_tape
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import DRAG_PIXELS, Canvas, Overlay, Pointer, Tool
from desktop.shell import theme
from desktop.shell.actions import Actions, Entry
from desktop.shell.fields import inch_box, tipped
from desktop.shell.layout import Dialog
from desktop.shell.session import AnySession
from desktop.shell.widgets import label
from geometry.shapes import Footprint
from rules.core.measuring import End, Tape, snapped, tape
from rules.core.pieces import Mark

SNAP_PIXELS = 7


class Ruler(Tool):
    cursor = Qt.CursorShape.CrossCursor
    exported = True
    hint = "Drag or click twice to measure. Ends snap to bases, terrain and edges; Alt frees them. P pins."

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._ends: tuple[End, End] | None = None
        self._stretching = False
        self._under: End | None = None

    @property
    def tape(self) -> Tape | None:
        return tape(*self._ends) if self._ends and self.session.board.measuring else None

    def _end(self, pointer: Pointer) -> End:
        if pointer.alt:
            return End(pointer.at)
        return snapped(self.session.board, pointer.at, SNAP_PIXELS * pointer.px)

    def press(self, pointer: Pointer) -> None:
        if not self.session.board.measuring:
            self.canvas.banner.tell("The rules forbid measuring just now.")
        elif pointer.right:
            self.cancel()
        elif not self._stretching:
            self._ends, self._stretching = (self._end(pointer),) * 2, True

    def move(self, pointer: Pointer) -> None:
        self._under = self._end(pointer)
        if self._ends and self._stretching:
            self._ends = (self._ends[0], self._under)

    def release(self, pointer: Pointer) -> None:
        self.move(pointer)
        if self._ends and math.dist(self._ends[0].at, pointer.at) > (SNAP_PIXELS + DRAG_PIXELS) * pointer.px:
            self._stretching = False

    def cancel(self) -> bool:
        had, self._ends, self._stretching, self._under = self._ends, None, False, None
        return had is not None

    def pin(self) -> Mark | None:
        if not self._ends or not (measured := self.tape):
            return None
        pieces = tuple(end.piece.id if end.piece else "" for end in self._ends)
        return Mark("ruler", (measured.start, measured.end), pieces=pieces if any(pieces) else ())

    def paint(self, sketch: Sketch) -> None:
        for end in filter(None, (*(self._ends or ()), self._under)):
            if end.piece or end.edge is not None:
                sketch.draw(end.piece.base if end.piece else end.core, line=theme.WARNING, width=1.6)
        if (measured := self.tape) and self._ends and self._ends[0] != self._ends[1]:
            paint_tape(sketch, measured)


def _pin(session: AnySession, canvas: Canvas) -> None:
    """Pins what the tool or an overlay shows, or unpins it if it is pinned already."""
    offers = (overlay.pin() for overlay in reversed(canvas.active_overlays()))
    if mark := next(filter(None, offers), None):
        with session.editing() as game:
            others = tuple(pin for pin in game.pins if pin != mark)
            game.pins = others if mark in game.pins else (*others, mark)
    else:
        canvas.banner.tell(
            "To pin: measure with the ruler (M), or select a unit and hover over an enemy. Then press P."
        )


def add_ruler(session: AnySession, canvas: Canvas, actions: Actions) -> None:
    def unpin() -> None:
        with session.editing() as game:
            game.pins = ()

    ruler = Ruler(canvas)
    actions.add(ruler.entry("ruler", "Ruler", "Measure edge to edge", "M", "ruler", order=2))
    actions.add(
        Entry("pin", "Pin", "Tools", lambda: _pin(session, canvas),
              "Keep the ruler or sight line on the table", ("P",), order=20),
        Entry("unpin", "Clear Pins", "Tools", unpin, "Remove all pinned rulers, ranges and sight lines",
              ("Shift+P",), order=21, on_right_click=True, enabled=lambda: bool(session.game.pins)),
    )  # fmt: skip


USUAL = (1, 2, 3, 6, 8, 9, 12, 15, 18, 24)
RANGES_MENU = "View/Range Outlines"


class Ranges(Overlay):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._reset()
        self.session.opened.connect(self._reset)

    def _reset(self) -> None:
        self.on = False
        self.chosen: set[float | str] = {"move", "weapons"}

    def outlines(self) -> dict[float, str]:
        """The distances to draw, with their names."""
        squad = self.session.squad
        if not self.on or squad is None or not self.session.board.measuring:
            return {}
        found = {each: "" for each in self.chosen if not isinstance(each, str)}
        if "weapons" in self.chosen:
            found |= {reach: name[:24] for name, reach in squad.ranges}
        if "move" in self.chosen and squad.move:
            found[squad.move] = "Move"
        return found

    def switch(self) -> None:
        self.on = not self.on
        if self.on and not self.session.selection:
            self.canvas.banner.tell(
                "Select a model or a unit to see its ranges. Choose them in View > Range Outlines."
            )
        self.update()

    def choose(self, which: float | str) -> None:
        self.chosen = self.chosen ^ {which} if self.on else {which}
        self.on = True
        self.update()

    def ask(self) -> None:
        typed, given = QInputDialog.getDouble(
            self.canvas.window(), "Range outline", "Inches:", 10, 0.1, 240, 2
        )
        if given:
            self.chosen = {each for each in self.chosen if isinstance(each, str) or each in USUAL} - {typed}
            self.choose(typed)

    def pin_all(self) -> None:
        pieces = self.session.selected_pieces
        ids = tuple(piece.id for piece in pieces)
        marks = [Mark("range", (), pieces[0].side, name, far, ids) for far, name in self.outlines().items()]
        with self.session.editing() as game:
            game.pins = tuple(dict.fromkeys((*game.pins, *marks)))
        self.on = False

    def paint(self, sketch: Sketch) -> None:
        bases = [piece.base for piece in self.canvas.board.pieces() if piece.id in self.session.selection]
        for distance, name in self.outlines().items():
            paint_range(sketch, bases, distance, theme.GOOD if name == "Move" else theme.TEXT, name)


def add_ranges(session: AnySession, canvas: Canvas, actions: Actions) -> None:
    ranges = canvas.add_overlay(Ranges(canvas))

    def choice(which: float | str, text: str, tip: str, order: int) -> Entry:
        return Entry(f"range.{which}", text, RANGES_MENU, partial(ranges.choose, which), tip, order=order,
                     checked=lambda: ranges.on and which in ranges.chosen)  # fmt: skip

    actions.add(
        Entry("ranges", "Ranges", "View", ranges.switch, "Outline the selection's Move and weapon ranges",
              ("R",), "radar", 29, "view", checked=lambda: ranges.on),
        choice("move", "Move", "Outline the unit's Move", 22),
        choice("weapons", "Weapons", "Outline the range of each of its weapons", 22),
        *(choice(far, f'{far}"', f'Outline {far}" round the selection', 23) for far in USUAL),
        Entry("range.typed", "Another Distance…", RANGES_MENU, ranges.ask, "Outline a distance that you type",
              ("Shift+R",), order=24),
        Entry("range.pin", "Pin These Outlines", RANGES_MENU, ranges.pin_all,
              "Keep them when the selection changes", order=25, on_right_click=True,
              enabled=lambda: bool(session.selection and ranges.outlines())),
    )  # fmt: skip


EDGES = (("left", "right"), ("top", "bottom"))


def tape_distances(base: Footprint, table: tuple[float, float], axis: int) -> tuple[float, float]:
    """From the low and the high table edge to the base's nearest point."""
    bounds = base.core.bounds
    return bounds[axis] - base.radius, table[axis] - bounds[axis + 2] - base.radius


class ByTape(Dialog):
    def __init__(self, session: AnySession, canvas: Canvas) -> None:
        super().__init__(canvas.window(), "Place by tape")
        self._session = session
        self._pieces = session.selected_pieces
        first, others = self._pieces[0], len(self._pieces) > 1
        grid = QGridLayout(self)
        text = f"From each table edge to the nearest point of {first.name}'s base."
        grid.addWidget(
            label(text + " The rest of the selection keeps its formation." * others, "muted"), 0, 0, 1, 2
        )
        self.distances = [
            inch_box("The distance on the tape", 0, far, 1) for far in session.board.terrain.table
        ]
        self.edges = [tipped(QComboBox(), "The edge to measure from") for _ in EDGES]
        for axis, (distance, edge) in enumerate(zip(self.distances, self.edges, strict=True)):
            now = tape_distances(first.base, session.board.terrain.table, axis)
            # The edges are named as they lie on the screen.
            edge.addItems([f"from the {name} edge" for name in EDGES[axis][:: -1 if canvas.turned else 1]])
            edge.setCurrentIndex(now[1] < now[0])
            distance.setValue(min(now))
            distance.valueChanged.connect(self._preview)
            edge.currentIndexChanged.connect(self._preview)
            grid.addWidget(distance, axis + 1, 0)
            grid.addWidget(edge, axis + 1, 1)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        grid.addWidget(buttons, 3, 0, 1, 2)
        self.distances[0].selectAll()
        self.finished.connect(self._finish)
        session.interrupted.connect(self.reject)

    def _poses(self) -> arrange.Poses:
        terrain, by = self._session.board.terrain, []
        for axis, (distance, edge) in enumerate(zip(self.distances, self.edges, strict=True)):
            now = tape_distances(self._pieces[0].base, terrain.table, axis)[edge.currentIndex()]
            by.append((distance.value() - now) * (-1 if edge.currentIndex() else 1))
        return arrange.shifted(terrain, self._pieces, (by[0], by[1]))

    def _preview(self) -> None:
        self._session.preview(self._session.game.ruleset.placed(self._session.position, self._poses()))

    def _finish(self, accepted: int) -> None:
        self._session.interrupted.disconnect(self.reject)
        self._session.preview(None)
        if accepted:
            arrange.place(self._session, self._poses(), "Place")


def add_placing_by_tape(session: AnySession, canvas: Canvas, actions: Actions) -> None:
    actions.add(
        Entry("place.by_tape", "Place by Tape…", "Edit", lambda: ByTape(session, canvas).open(),
              "Type a model's distances from two table edges", ("T",), order=34, on_right_click=True,
              enabled=lambda: bool(session.selection) and session.board.measuring)
    )  # fmt: skip
