"""A tool that asks for one point on the table, and then gives way to the usual one."""

from collections.abc import Callable

from PySide6.QtCore import Qt

from desktop.canvas.pointer import Pointer
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Tool
from desktop.shell import theme
from desktop.shell.actions import Where
from geometry.shapes import Point


class PointTool(Tool):
    cursor = Qt.CursorShape.CrossCursor

    def __init__(
        self, canvas: Canvas, hint: str, chosen: Callable[[Point], object], start: Point | None = None
    ) -> None:
        """A line is drawn to the pointer from `start`."""
        super().__init__(canvas)
        self.where = Where((self.session.game.ruleset.id,), (self.session.mode,))
        self.hint, self._chosen, self._start = hint, chosen, start

    def deactivate(self) -> None:
        self.deleteLater()

    def release(self, pointer: Pointer) -> None:
        self.canvas.put_down_tool()
        if pointer.left:
            self._chosen(pointer.at)

    def paint(self, sketch: Sketch) -> None:
        if self._start and self.canvas.pointer:
            sketch.arrow([self._start, self.canvas.pointer.at], theme.WARNING, 1.5, dashed=True)
