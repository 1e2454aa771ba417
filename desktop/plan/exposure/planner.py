"""The exposure map: what the player has asked of it, and the ruling on the spot under the pointer."""

from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from desktop.canvas.view import Canvas
from desktop.plan.assumptions import Assumed
from desktop.plan.warming import Warming
from desktop.shell.actions import IN_40K
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session, selected_unit
from desktop.shell.worker import Worker
from geometry.shapes import Point
from rules.w40k.analysis.exposure.threat import Threat, stand_in
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

if TYPE_CHECKING:
    from rules.w40k.analysis.exposure.maps import Shading
    from rules.w40k.analysis.exposure.sightings import Exposure

Map = Literal["safe", "damage"]
DWELL_MS = 300


class ExposurePlanner(QObject):
    changed = Signal()
    switched = Signal()

    def __init__(
        self, session: Session[Position], canvas: Canvas, worker: Worker, assumed: Assumed, warming: Warming
    ) -> None:
        super().__init__(session)
        self._session, self._canvas, self._assumed, self._warming = session, canvas, assumed, warming
        self.maps: set[Map] = set()
        """Those that are on. One answer serves both."""
        self.shot = self._wounds = True
        self.map: LiveQuery[Shading] = LiveQuery(self, worker, "Exposure map", progress=True)
        self.hover: LiveQuery[Exposure] = LiveQuery(self, worker, delay=DWELL_MS, patient=True)
        self.spot: Point = (0, 0)
        """Where `hover` is for."""
        for signal in (session.changed, session.selection_changed, assumed.changed, warming.changed):
            signal.connect(self._refresh)
        session.previewing_changed.connect(self.hover.drop)
        session.opened.connect(lambda: self.ask(shot=True))
        canvas.pointed.connect(self._point)
        self.map.changed.connect(self._notice_failure)
        self.map.changed.connect(self.changed)

    @property
    def active(self) -> bool:
        return bool(self.maps) and IN_40K.holds(self._session)

    @property
    def damage(self) -> bool:
        """Whether the map counts wounds, and not units."""
        return "damage" in self.maps and self.shot and self._wounds

    @property
    def finished(self) -> "Shading | None":
        return self.map.answer

    @property
    def subject(self) -> tuple[Unit, Model]:
        """The largest of the selected models, which is the hardest to hide. With none, a plain trooper."""
        session = self._session
        unit = selected_unit(session)
        if unit is None or not unit.living:
            unit = stand_in(self._assumed.side)
        chosen = [model for model in unit.living if model.id in session.selection] or unit.living
        return unit, max(chosen, key=lambda model: (model.outline.shape.reach, model.height))

    @property
    def question(self) -> Threat:
        return replace(self._assumed.against(self.subject[0].side), shot=self.shot)

    def switch(self, map: Map) -> None:
        self.maps ^= {map}
        self._refresh()
        self.switched.emit()

    def ask(self, *, shot: bool, wounds: bool = True) -> None:
        self.shot, self._wounds = shot, wounds
        self._refresh()

    def _refresh(self) -> None:
        self.hover.drop()
        if self.active and not self._warming.busy:
            from rules.w40k.analysis.exposure.maps import shading

            position, (unit, model) = self._session.position, self.subject
            about = self._what_matters(position, unit, model)
            self.map.ask(
                shading, position, unit, model, self.question, self.damage, "damage" in self.maps, about=about
            )
        else:
            self.map.drop()
        self.changed.emit()

    def _what_matters(self, position: Position, unit: Unit, model: Model) -> object:
        """Moving one's own models about changes nothing on the map."""
        enemy = tuple(each for each in position.units if each.side != unit.side)
        facing = 0.0 if model.footprint.radius and model.outline.radius else model.facing
        unplaced = unit.with_models(lambda each: replace(each, at=(0.0, 0.0), facing=0.0, elevation=0.0))
        shape = replace(model, id="", name="", weapons=(), at=(0.0, 0.0), facing=facing)
        rules = position.turn, position.attacker, position.defender
        return (
            position.terrain,
            enemy,
            rules,
            replace(unplaced, provisional=False),
            shape,
            self.question,
            self.damage,
            "damage" in self.maps,
        )

    def _notice_failure(self) -> None:
        """A half-made map would pass for a safe table, so cancelling the work switches the map off."""
        if self.map.problem:
            self.maps = set()
            self._refresh()
            self.switched.emit()

    def _point(self) -> None:
        if not self.active or self._warming.busy:
            return
        from rules.w40k.analysis.exposure.sightings import exposure_at

        session, pointer = self._session, self._canvas.pointer
        width, depth = self._session.board.terrain.table
        idle = pointer and not (pointer.piece or session.previewing or pointer.held.value)
        on_table = pointer and 0 <= pointer.at[0] <= width and 0 <= pointer.at[1] <= depth
        if pointer and idle and on_table and self._canvas.tool is self._canvas.usual_tool:
            self.spot = pointer.at
            self.hover.ask(
                exposure_at, session.position, *self.subject, self.spot, self.question, session.tolerance
            )
        else:
            self.hover.drop()
