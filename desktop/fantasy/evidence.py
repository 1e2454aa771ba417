"""The evidence for the look at the enemy under the pointer, and for those that are pinned."""

from collections.abc import Collection

from msgspec.structs import replace

from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Extra, Overlay
from desktop.fantasy import IN_FANTASY
from desktop.fantasy.arcs import Arcs
from desktop.plan.sight.drawing import clear_spot, paint_evidence
from desktop.plan.sight.placard import Placard
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.worker import Worker
from rules.core.evidence import Evidence
from rules.core.pieces import Mark
from rules.fantasy.evidence import evidence_for
from rules.fantasy.position import Position


class FantasyEvidence(Overlay):
    session: Session[Position]
    where = IN_FANTASY

    def __init__(self, canvas: Canvas, worker: Worker, arcs: Arcs) -> None:
        super().__init__(canvas)
        self._arcs = arcs
        self._query = LiveQuery[list[Evidence]](self, worker, patient=True)
        self._query.changed.connect(self.update)
        for signal in (canvas.hovered, self.session.changed, self.session.selection_changed):
            signal.connect(self._ask)

    def _hovered(self) -> tuple[str, str] | None:
        unit, piece = self._arcs.shooter(self.session.position), self.canvas.hovered_piece
        return (unit.id, piece.unit) if unit and piece and piece.side != unit.side else None

    def _ask(self) -> None:
        looks = []
        if self.where.holds(self.session):
            position = self.session.position
            # A pin follows two units, though the models that it names may fall.
            units = {model.id: unit.id for unit in position.on_table() for model in unit.models}
            pins = (pin.pieces for pin in self.session.game.pins if pin.kind == "sight")
            looks = [(units[a], units[b]) for a, b in pins if a in units and b in units]
            if (look := self._hovered()) and look[1] in units.values():
                looks.append(look)
        self._query.ask(evidence_for, self.session.position, looks) if looks else self._query.drop()

    @property
    def shown(self) -> list[Evidence]:
        """The last is the one that is read."""
        if self.session.previewing or self.canvas.board is not self.session.board:
            return []
        found = self._query.answer or []
        return found if self.session.board.measuring else [replace(each, inches=None) for each in found]

    def named(self) -> Collection[str]:
        return [figure.unit for each in self.shown[-1:] for figure in (each.observer, each.target)]

    def extra(self) -> Extra | None:
        return Extra.PINS if self.session.game.pins else None

    def pin(self) -> Mark | None:
        look = self._hovered()
        return look and Mark("sight", pieces=tuple(self.session.position.unit(u).models[0].id for u in look))

    def paint(self, sketch: Sketch) -> None:
        for each in self.shown:
            paint_evidence(sketch, each)
        for each in self.shown[-1:]:
            placard = Placard(each, "P pins it" if self._hovered() and sketch.live else "")
            placard.paint_over(
                sketch, clear_spot(sketch.frame, placard.size, sketch.view, self.session.board, each)
            )
