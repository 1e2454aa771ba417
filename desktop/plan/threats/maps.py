"""The three threat maps on the table. Each asks the worker again when what it shows has changed."""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
import shapely
from PySide6.QtCore import Signal
from PySide6.QtGui import QPainterPath

from desktop.canvas.sketch import Sketch, inches, region_path
from desktop.canvas.terrain import Legend
from desktop.canvas.view import Canvas, Overlay
from desktop.plan.assumptions import Assumed
from desktop.shell import theme
from desktop.shell.actions import IN_40K
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session, selected_unit
from desktop.shell.theme import colour
from desktop.shell.worker import Worker
from geometry.clearance import apart
from geometry.shapes import Point
from rules.core.stored import Side, opponent
from rules.w40k.analysis.threats import gaps, landings
from rules.w40k.analysis.threats.charges import ChargeMap, charge_map
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

CHARGE_COAT = 0.018
"""Each band is one more coat of the same paint."""
ELBOW_ROOM = 4.0
T = TypeVar("T")


class ThreatMap(Overlay, Generic[T]):
    session: Session[Position]
    layer, where = "ground", IN_40K
    name = ""
    changed = Signal()

    def __init__(self, canvas: Canvas, worker: Worker, assumed: Assumed) -> None:
        super().__init__(canvas)
        self.on, self._assumed = False, assumed
        self.query = LiveQuery[T](self, worker, self.name, delay=30)
        self.query.changed.connect(self._answered)
        self.session.opened.connect(self.query.drop)
        for signal in (self.session.changed, self.session.selection_changed, assumed.changed):
            signal.connect(lambda: self.refresh() if self.on else None)

    @property
    def side(self) -> Side:
        return self._assumed.side

    @property
    def shown(self) -> T | None:
        """The same map of an earlier table stays faintly until the new one comes."""
        return self.query.answer or self.query.earlier

    def ask(self) -> None:
        raise NotImplementedError

    def _ask(self, work: Callable[..., T], *choices: object) -> None:
        self.query.ask(work, self.session.position, *choices, subject=choices)

    def prepare(self, found: T) -> None:
        """Turns a new answer into what `draw` draws."""

    def switch(self, on: bool) -> None:
        self.on = on
        self.refresh()

    def refresh(self) -> None:
        self.ask() if self.on and self.where.holds(self.session) else self.query.drop()
        self.changed.emit()

    def _answered(self) -> None:
        if self.query.answer:
            self.prepare(self.query.answer)
        self.update()
        self.changed.emit()

    def paint(self, sketch: Sketch) -> None:
        if self.shown:
            with sketch.faded(0.35 if self.query.busy else 1.0):
                self.draw(sketch, self.shown)

    def draw(self, sketch: Sketch, found: T) -> None:
        raise NotImplementedError

    def write(self, sketch: Sketch, found: T) -> None:
        """Draws the words, which go over the models."""
        raise NotImplementedError


class Captions(Overlay, Generic[T]):
    where = IN_40K

    def __init__(self, map: ThreatMap[T]) -> None:
        super().__init__(map.canvas)
        self._map = map

    def paint(self, sketch: Sketch) -> None:
        if self._map.query.answer:
            self._map.write(sketch, self._map.query.answer)


def _chance(chance: float) -> str:
    return f"{chance:.0%}" if chance else "Any"


class Charges(ThreatMap[ChargeMap]):
    name = "Charge threat"

    def __init__(self, canvas: Canvas, worker: Worker, assumed: Assumed) -> None:
        super().__init__(canvas, worker, assumed)
        self.only = ""
        """The one enemy unit to show, if not all."""
        self._bands: list[QPainterPath] = []
        self.captions: list[tuple[Point, str]] = []

    def ask(self) -> None:
        self._ask(charge_map, self.side, self._assumed.against(self.side), self.only)

    def prepare(self, found: ChargeMap) -> None:
        self._bands = [region_path(band.region) for band in found.contours]
        self._caption(found)

    def _caption(self, found: ChargeMap) -> None:
        """Puts each band's chance on its edge, clear of models and near the threatened army."""
        width, depth = self.session.position.terrain.table
        inland = shapely.box(2, 2, width - 2, depth - 2)
        pieces = list(self.session.settled_board.pieces())
        taken = [(0.0, 0.0), *(piece.base.at for piece in pieces)]
        ours = np.array([p.base.at for p in pieces if p.side == self.side] or [(width / 2, depth / 2)])
        self.captions = []
        for band in found.contours:
            if band.region.is_empty:
                continue
            spots = shapely.get_coordinates(band.region.boundary.intersection(inland).segmentize(0.5))
            if len(spots):
                room = np.minimum(apart(spots, np.array(taken)).min(axis=1), ELBOW_ROOM)
                x, y = spots[(20 * room - apart(spots, ours).min(axis=1)).argmax()].tolist()
                taken.append((x, y))
                self.captions.append(((x, y), _chance(band.chance)))

    def write(self, sketch: Sketch, found: ChargeMap) -> None:
        for at, text in self.captions:
            sketch.tag(at, text, theme.DANGER, pixels=10)

    def draw(self, sketch: Sketch, found: ChargeMap) -> None:
        for index, band in enumerate(self._bands):
            edge = colour(theme.DANGER, 0.45 + 0.1 * index)
            sketch.draw(band, colour(theme.DANGER, CHARGE_COAT), edge, dashed=index == 0)

    def legend(self) -> Legend:
        return [(theme.DANGER, "The chance of a charge on a base that touches a line")] * bool(self.shown)


class Reserves(ThreatMap[landings.Landings]):
    name = "Reserves"

    def __init__(self, canvas: Canvas, worker: Worker, assumed: Assumed) -> None:
        super().__init__(canvas, worker, assumed)
        self.unit = ""
        """The enemy unit that arrives. Without one, a single model on `base` does."""
        self.base = "32"
        self.deep_strike: bool | None = None
        self.round = 0
        """0 is the enemy's next chance."""
        self._ground = self._behind = QPainterPath()

    def arriving(self) -> tuple[Unit, int, bool | None]:
        enemy = opponent(self.side)
        unit = next((u for u in self.session.position.units if u.id == self.unit and u.side == enemy), None)
        deep_strike = self.deep_strike if unit else self.deep_strike is not False
        unit = unit or landings.lone_base(enemy, self.base)
        return unit, self.round or landings.first_round(self.session.position, unit), deep_strike

    def ask(self) -> None:
        self._ask(landings.landings, *self.arriving())

    def prepare(self, found: landings.Landings) -> None:
        self._ground, self._behind = region_path(found.ground), region_path(found.behind)

    def draw(self, sketch: Sketch, found: landings.Landings) -> None:
        sketch.draw(self._ground, colour(theme.WARNING, 0.07), colour(theme.WARNING, 0.55))
        sketch.draw(self._behind, colour(theme.DANGER, 0.18), theme.DANGER, 1.5)

    def write(self, sketch: Sketch, found: landings.Landings) -> None:
        for hole in found.holes:
            sketch.dot(hole, colour(theme.WARNING, 0.3), 15)
            sketch.dot(hole, theme.WARNING, 4)
            sketch.label(hole, "Gap", theme.WARNING)

    def legend(self) -> Legend:
        if not self.shown:
            return []
        inside = [(theme.DANGER, "Reserves can land in your zone")] * (not self.shown.behind.is_empty)
        return [(theme.WARNING, "Reserves can land"), *inside]


class GapMap(ThreatMap[gaps.GapSurvey]):
    name = "Gaps"

    def __init__(self, canvas: Canvas, worker: Worker, assumed: Assumed) -> None:
        super().__init__(canvas, worker, assumed)
        self.base = ""
        """A vehicle's base. Without one, the selected model's."""
        self.models = False
        self._cramped = QPainterPath()

    def mover(self) -> tuple[Unit, Model] | None:
        if self.base:
            vehicle = landings.lone_base(self.side, self.base, "Vehicle")
            return vehicle, vehicle.models[0]
        if (unit := selected_unit(self.session)) is None or not unit.living:
            return None
        models = [model for model in unit.living if model.id in self.session.selection] or unit.living
        return unit, max(models, key=lambda model: model.footprint.shape.width)

    def ask(self) -> None:
        self._ask(gaps.gaps_for, *mover, self.models) if (mover := self.mover()) else self.query.drop()

    def prepare(self, found: gaps.GapSurvey) -> None:
        self._cramped = region_path(found.cramped)

    def draw(self, sketch: Sketch, found: gaps.GapSurvey) -> None:
        sketch.draw(self._cramped, colour(theme.FAULT, 0.12))
        for gap in found.gaps:
            sketch.line(gap.ends, self._ink(gap), 2.5)

    def write(self, sketch: Sketch, found: gaps.GapSurvey) -> None:
        for gap in found.gaps:
            (x0, y0), (x1, y1) = gap.ends
            mark = "✓" if gap.fits else "✕"
            sketch.label(
                ((x0 + x1) / 2, (y0 + y1) / 2), f"{mark} {inches(gap.width)}", self._ink(gap), pixels=10
            )

    def _ink(self, gap: gaps.Gap) -> str:
        if abs(gap.spare) <= self.session.tolerance:
            return theme.WARNING
        return theme.TEXT if gap.fits else theme.FAULT

    def legend(self) -> Legend:
        if not self.shown:
            return []
        inks = {self._ink(gap) for gap in self.shown.gaps}
        close = f'Within {self.session.tolerance:g}" either way'
        items = (theme.TEXT, "Fits"), (theme.WARNING, close), (theme.FAULT, "Too tight")
        return [(ink, text) for ink, text in items if ink in inks]
