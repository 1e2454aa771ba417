"""Draws a unit's arc, and says on each enemy whether it can be shot at and why."""

from collections import Counter
from collections.abc import Collection, Sequence

import shapely
from shapely.geometry.base import BaseGeometry

from desktop.canvas.marks import paint_marks
from desktop.canvas.pieces import squad_bounds
from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Overlay
from desktop.fantasy import IN_FANTASY
from desktop.shell import theme
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.theme import colour
from desktop.shell.worker import Worker
from rules.core.pieces import Mark
from rules.core.terrain import table_region
from rules.fantasy.formation import ranks
from rules.fantasy.position import Position, Unit
from rules.fantasy.reports import Outlook, outlooks
from rules.fantasy.sight import FAR, all_round, arc
from rules.fantasy.templates import along


class Arcs(Overlay):
    session: Session[Position]
    where = IN_FANTASY

    def __init__(self, canvas: Canvas, worker: Worker) -> None:
        super().__init__(canvas)
        self.order: tuple[str, str] | None = None
        """The tracker's shooter and target. Without one, the selected unit is drawn."""
        self.marks: Sequence[Mark] = ()
        """The shot that the tracker is preparing."""
        self.shown = True
        """Whether the arc and each enemy's ruling are drawn. An aim or a template always is."""
        self._query = LiveQuery[dict[str, Outlook]](self, worker, delay=30)
        self._query.changed.connect(self.update)
        for signal in (self.session.changed, self.session.selection_changed):
            signal.connect(self.judge)

    def shooter(self, position: Position) -> Unit | None:
        name = self.order[0] if self.order else self.session.unit_id
        return next((unit for unit in position.on_table() if unit.id == name), None)

    @property
    def outlooks(self) -> dict[str, Outlook]:
        return self._query.answer or {}

    def follow(self, order: tuple[str, str] | None, marks: Sequence[Mark] = ()) -> None:
        self.order, self.marks = order, marks
        self.judge()

    def toggle(self) -> None:
        self.shown = not self.shown
        self.update()

    def judge(self) -> None:
        unit = self.shooter(self.session.position) if self.where.holds(self.session) else None
        self._query.ask(outlooks, self.session.position, unit) if unit else self._query.drop()
        self.update()

    def paint(self, sketch: Sketch) -> None:
        if self.canvas.board is not self.session.board:  # A replay is running.
            return
        position = self.session.shown
        table = table_region(position.terrain)
        if self.shown and (unit := self.shooter(position)):
            tint = theme.SIDE[unit.side]
            field = _field_of_fire(unit, self.session.board.measuring).intersection(table)
            if field.area < table.area - 1:
                sketch.draw(field, colour(tint, 0.08), colour(tint, 0.55), 1.2, dashed=True)
        for guess in position.turn.guesses:
            for machine in (m for u in position.units if u.id == guess.id for m in u.of_role("machine")):
                ray = shapely.LineString([machine.at, along(machine.at, guess.aim, FAR)])
                sketch.draw(ray.intersection(table), line=colour(theme.TEXT, 0.5), dashed=True)
        if not self.session.previewing:
            if self.shown:
                self._paint_outlooks(sketch)
            paint_marks(sketch, self.session.board, self.marks)

    def _paint_outlooks(self, sketch: Sketch) -> None:
        hovered = self.canvas.hovered_piece
        focus = hovered.unit if hovered and hovered.unit in self.outlooks else self.order and self.order[1]
        unit = self.shooter(self.session.position)
        tint = theme.SIDE[unit.side] if unit else theme.TEXT
        for start, end in self.outlooks[focus].lines if focus in self.outlooks else ():
            sketch.line([start, end], colour(tint, 0.7), 1)
            sketch.dot(start, tint, 2.2)
        for squad in sorted(self.session.board.squads, key=lambda squad: squad.id != focus):
            if squad.pieces and (seen := self.outlooks.get(squad.id)):
                text = seen.why.replace("; ", "\n") if hovered and squad.id == focus else seen.brief
                sketch.label(squad_bounds(squad.pieces), text, tint if seen.can_shoot else theme.MUTED)

    def named(self) -> Collection[str]:
        return self.order or ()


def _field_of_fire(unit: Unit, measuring: bool) -> BaseGeometry:
    """Its arc, as far as its usual weapon reaches."""
    reaches = Counter(model.weapon.range for model in unit.living if model.weapon)
    reach = reaches.most_common(1)[0][0] if reaches and measuring else FAR
    lookers = ranks(unit)[0] if unit.formation == "ranked" else unit.bodies
    lookers = unit.of_role("machine") or lookers
    corners = [(x, y) for model in lookers for x, y in model.footprint.ring]
    within = shapely.MultiPoint(corners).convex_hull.buffer(reach, 24)
    if all_round(unit, lookers[0]):
        return within
    return shapely.union_all([arc(model) for model in (lookers[0], lookers[-1])]).convex_hull & within
