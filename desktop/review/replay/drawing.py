"""The draw tool: arrows, circles, freehand and text on the moment on show."""

import math
from functools import partial
from typing import Literal, get_args

import shapely
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QButtonGroup, QLineEdit

from desktop.canvas.marks import paint_marks
from desktop.canvas.pointer import DRAG_PIXELS, Pointer
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Tool
from desktop.shell import theme
from desktop.shell.actions import Actions, Entry
from desktop.shell.fields import tipped
from desktop.shell.layout import Strip
from desktop.shell.widgets import action_button, icon_button
from geometry.shapes import Point
from rules.core.pieces import Ink, Mark

Pen = Literal["arrow", "circle", "line", "text"]
PENS: dict[Pen, tuple[str, str, str]] = {
    "arrow": ("Arrow", "arrow-top-right", "Drag from its tail to its head"),
    "circle": ("Circle", "circle-outline", "Drag from its centre outwards, or click a model"),
    "line": ("Freehand", "draw", "Drag to draw"),
    "text": ("Text", "format-text", "Click where the words go, type them, and press Enter"),
}
ERASER_PIXELS = 12
FURTHEST = 400.0


def _apart(mark: Mark, at: Point) -> float:
    if mark.kind == "circle":
        return abs(math.dist(mark.points[0], at) - mark.radius)
    return shapely.LineString([*mark.points, *mark.points[-1:]]).distance(shapely.Point(at))


class DrawTool(Tool):
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, canvas: Canvas, actions: Actions) -> None:
        super().__init__(canvas)
        self._actions = actions
        self.pen: Pen = "arrow"
        self.ink: Ink = "yellow"
        self._points: list[Point] = []
        self._strip: Strip | None = None
        self._words_at: Point | None = None
        self.words = tipped(QLineEdit(self.canvas), "Enter puts the words on the table; Esc drops them")
        self.words.setMaxLength(120)
        self.words.returnPressed.connect(self._put_words)
        self.words.hide()

    def activate(self) -> None:
        self._strip = self._strip or self._pens()
        self._strip.show()
        self._choose(self.pen)

    def deactivate(self) -> None:
        if self._strip:
            self._strip.hide()

    def _choose(self, pen: Pen) -> None:
        self.pen, self.hint = pen, f"{PENS[pen][2]}. Right-click a drawing to rub it out."
        self.canvas.tool_changed.emit()

    def _pens(self) -> Strip:
        """It floats on the table's corner, so that the table does not move when the tool is taken up."""
        strip = Strip()
        strip.setParent(self.canvas)
        strip.setStyleSheet(
            f"#strip {{ background: {theme.RAISED}; border-radius: 6px; }} QToolButton {{ padding: 0 3px; }}"
        )
        strip.row.setContentsMargins(2, 1, 2, 1)
        pens = [
            (name, theme.icon(icon), pen == self.pen, partial(self._choose, pen))
            for pen, (name, icon, _) in PENS.items()
        ]
        inks = [
            (
                f"Ink: {ink}",
                theme.icon("circle", theme.INK[ink]),
                ink == self.ink,
                partial(setattr, self, "ink", ink),
            )
            for ink in get_args(Ink)
        ]
        for choices in (pens, inks):
            group = QButtonGroup(strip)
            for name, icon, chosen, run in choices:
                made = icon_button(name, icon, run)
                made.setCheckable(True)
                made.setChecked(chosen)
                group.addButton(made)
                strip.row.addWidget(made)
            strip.row.addSpacing(8)
        strip.row.addWidget(action_button(self._actions["draw.clear"], "eraser"))
        strip.adjustSize()
        strip.move(4, 0)
        return strip

    @property
    def marks(self) -> tuple[Mark, ...]:
        return self.session.game.nodes[self.session.node].marks

    def set_marks(self, *marks: Mark) -> None:
        with self.session.editing() as game:
            game.annotate(self.session.node, marks=marks)

    def press(self, pointer: Pointer) -> None:
        self._put_words()
        if pointer.right:
            near = [
                mark
                for mark in self.marks
                if _apart(mark, pointer.at) <= ERASER_PIXELS * pointer.px * (1 + 2 * (mark.kind == "text"))
            ]
            if near:
                gone = min(near, key=lambda mark: _apart(mark, pointer.at))
                self.set_marks(*(mark for mark in self.marks if mark is not gone))
        elif self.pen == "text":
            self._words_at = _kept(pointer.at)
            corner = self.canvas.view().map(QPointF(*pointer.at)).toPoint()
            self.words.setGeometry(min(corner.x(), self.canvas.width() - 200), corner.y() - 13, 200, 26)
            self.words.show()
            self.words.setFocus()
        else:
            self._points = [_kept(pointer.at)]

    def move(self, pointer: Pointer) -> None:
        if self._points:
            self._points.append(_kept(pointer.at))

    def release(self, pointer: Pointer) -> None:
        if not self._points:
            return
        self.move(pointer)
        if max(math.dist(self._points[0], at) for at in self._points) > DRAG_PIXELS * pointer.px:
            self.set_marks(*self.marks, self._mark())
        elif self.pen == "circle" and (piece := pointer.piece):
            radius = round(piece.base.shape.reach + 0.4, 2)
            self.set_marks(*self.marks, Mark("circle", (piece.base.at,), self.ink, radius=radius))
        self._points = []

    def _mark(self) -> Mark:
        first, last = self._points[0], self._points[-1]
        if self.pen == "circle":
            return Mark("circle", (first,), self.ink, radius=min(FURTHEST, round(math.dist(first, last), 2)))
        if self.pen == "arrow":
            return Mark("arrow", (first, last), self.ink)
        smooth = shapely.LineString(self._points).simplify(0.03)
        return Mark("line", tuple((x, y) for x, y in smooth.coords), self.ink)

    def _put_words(self) -> None:
        at, text = self._words_at, self.words.text().strip()
        self.cancel()
        if at and text:
            self.set_marks(*self.marks, Mark("text", (at,), self.ink, text))

    def cancel(self) -> bool:
        busy = bool(self._points or self._words_at)
        if self._words_at:
            self.words.clear()
            self.words.hide()
            self.canvas.setFocus()
        self._points, self._words_at = [], None
        return busy

    def paint(self, sketch: Sketch) -> None:
        if self._points[1:]:
            paint_marks(sketch, self.canvas.board, [self._mark()])


def _kept(at: Point) -> Point:
    x, y = (round(min(max(value, -FURTHEST), FURTHEST), 2) for value in at)
    return x, y


def add_drawing(canvas: Canvas, actions: Actions) -> None:
    tool = DrawTool(canvas, actions)
    actions.add(
        tool.entry("draw", "Draw", "Draw arrows, circles, lines and text", "N", "pencil-outline", order=8)
    )
    actions.add(
        Entry("draw.clear", "Clear Drawings", "Tools", tool.set_marks, "Rub out this moment's drawings",
              order=22, on_right_click=True, enabled=lambda: bool(tool.marks))
    )  # fmt: skip
