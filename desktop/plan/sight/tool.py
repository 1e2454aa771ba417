"""The sight tool: shades all that a model, a unit or a spot can see."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainterPath
from shapely.geometry.base import BaseGeometry

from desktop.canvas.pointer import Pointer
from desktop.canvas.sketch import Sketch, region_path
from desktop.canvas.terrain import Legend
from desktop.canvas.view import Canvas, Tool
from desktop.shell.actions import IN_40K, Actions
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session, selected_unit
from desktop.shell.theme import colour
from desktop.shell.worker import Worker
from geometry.shapes import Footprint, Point, Shape
from rules.core.terrain import table_region
from rules.w40k.rulings.sight.spots import seen_from, seen_region
from rules.w40k.state.position import Position

LIT = "#f5e9b8"


class SightTool(Tool):
    session: Session[Position]
    layer, where, exported = "ground", IN_40K, True
    cursor = Qt.CursorShape.CrossCursor
    hint = "Click a unit to shade what it sees; Alt-click for one model. Click the mat to look from a spot."

    def __init__(self, canvas: Canvas, worker: Worker) -> None:
        super().__init__(canvas)
        self._query = LiveQuery[BaseGeometry](self, worker, "Looking", patient=True)
        self.seen: BaseGeometry | None = None
        self._paths = QPainterPath(), QPainterPath()
        self._spot: Point | None = None
        self._query.changed.connect(self._show)
        self.session.changed.connect(self._look)
        self.session.selection_changed.connect(self._look_from)

    def activate(self) -> None:
        self._look_from()

    def deactivate(self) -> None:
        self._query.drop()

    def press(self, pointer: Pointer) -> None:
        if not pointer.piece:
            self.session.select(())
            self._look_from(pointer.at)
        elif pointer.alt:
            self.session.select([pointer.piece.id])
        else:
            self.session.select_unit(pointer.piece.unit)

    def double_click(self, pointer: Pointer) -> None:
        if pointer.piece:
            self.session.select([pointer.piece.id])

    def move(self, pointer: Pointer) -> None:
        if self._spot and pointer.held & Qt.MouseButton.LeftButton:
            self._spot = pointer.at
            self._look()

    def _look_from(self, spot: Point | None = None) -> None:
        """With no spot, from the selection."""
        self._spot = spot
        self._query.drop()
        self._look()

    def _look(self) -> None:
        if self.canvas.tool is not self or not self.where.holds(self.session):
            return
        position, unit = self.session.position, selected_unit(self.session)
        models = [m for m in unit.living if m.id in self.session.selection] if unit and unit.on_table else []
        if self._spot:
            self._query.ask(seen_from, position, self._spot, subject=position)
        elif models:
            self._query.ask(seen_region, position, unit, models)
        else:
            self._query.drop()

    def _show(self) -> None:
        """A dragged spot keeps its last shading meanwhile, so that it does not flicker."""
        seen = self._query.earlier if self._query.answer is None else self._query.answer
        if seen is not None and seen is not self.seen:
            table = table_region(self.session.board.terrain)
            self._paths = region_path(table.intersection(seen)), region_path(table.difference(seen))
        self.seen = seen
        self.update()

    def legend(self) -> Legend:
        return [] if self.seen is None else [(LIT, 'In sight, for a model 1.5" tall (before Hidden)')]

    def paint(self, sketch: Sketch) -> None:
        if self.seen is not None:
            sketch.draw(self._paths[0], colour(LIT, 0.2), colour(LIT, 0.45))
            sketch.draw(self._paths[1], colour("#000000", 0.3))
        if self._spot:
            sketch.draw(Footprint(Shape.round(32 / 25.4), self._spot), colour(LIT, 0.6), LIT)


def add_sight_tool(canvas: Canvas, worker: Worker, actions: Actions) -> None:
    tool = SightTool(canvas, worker)
    actions.add(
        tool.entry("sight", "Sight", "Shade all that a model, a unit or a spot can see", "L", "flashlight", 3)
    )
