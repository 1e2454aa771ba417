"""The evidence for the look under the pointer, for those that are pinned, and for the inset's."""

from collections.abc import Collection

from msgspec.structs import replace
from PySide6.QtCore import QRectF

from desktop.canvas.sketch import Sketch, footprint_path
from desktop.canvas.view import Canvas, Extra, Overlay
from desktop.plan.sight.drawing import clear_spot, paint_evidence
from desktop.plan.sight.live import LiveSight
from desktop.plan.sight.placard import WORDS, Placard, distance_text
from desktop.plan.sight.tool import SightTool
from desktop.shell import theme
from desktop.shell.actions import IN_40K
from desktop.shell.live_query import LiveQuery
from desktop.shell.names import short_name
from desktop.shell.session import Session
from desktop.shell.theme import colour
from desktop.shell.worker import Worker
from rules.core.evidence import Evidence
from rules.core.pieces import Mark
from rules.w40k.rulings.sight.exhibit import End, Exhibit, doubt_of, exhibit, sightlines_of
from rules.w40k.state.position import Position

Look = tuple[End, End]
"""The observer and the target."""
HINT = "P pins it  ·  I looks from the model's eye"


class SightEvidence(Overlay):
    session: Session[Position]
    where = IN_40K

    def __init__(self, canvas: Canvas, worker: Worker, sight: LiveSight) -> None:
        super().__init__(canvas)
        self._live = sight
        self._known: dict[Look, Exhibit | None] = {}
        self._earlier: dict[Look, Exhibit | None] = {}
        self.inset: tuple[Look, QRectF] | None = None
        """What the model's-eye inset shows, and the pixels that it covers."""
        self._doubt = LiveQuery[str](self, worker, delay=60)
        self._doubt.changed.connect(self.update)
        self.session.shown_changed.connect(self._forget)

    def _forget(self) -> None:
        self._earlier, self._known = self._known, {}

    def exhibit(self, look: Look) -> Exhibit | None:
        """Of the position on show. A drag that changes nothing about it costs it nothing."""
        if look not in self._known:
            seen, before = sightlines_of(self.session.shown, *look), self._earlier.get(look)
            same = before and before.seen is seen
            self._known[look] = before if same else exhibit(self.session.shown, seen) if seen else None
        return self._known[look]

    def selected(self) -> End | None:
        """The selected unit, or its one selected model."""
        if not (unit := self._live.unit):
            return None
        chosen = [model.id for model in unit.living if model.id in self.session.selection]
        return End(unit.id, chosen[0] if len(chosen) == 1 < len(unit.living) else "")

    def hovered(self) -> Look | None:
        """From the selected unit to the enemy under the pointer, or from one model to the other."""
        unit, observer, piece = self._live.unit, self.selected(), self.canvas.hovered_piece
        if not (unit and observer and piece) or piece.side == unit.side or self.session.previewing:
            return None
        if self.canvas.tool is not self.canvas.usual_tool and not isinstance(self.canvas.tool, SightTool):
            return None
        return observer, End(piece.unit, piece.id if observer.model else "")

    def pinned(self) -> list[Look]:
        pins = [pin.pieces for pin in self.session.game.pins if pin.kind == "sight"]
        units = {piece.id: piece.unit for piece in self.session.board.pieces()} if pins else {}
        return [(End(units[a], a), End(units[b], b)) for a, b in pins if a in units and b in units]

    def extra(self) -> Extra | None:
        return Extra.PINS if self.session.game.pins else None

    def pin(self) -> Mark | None:
        look = self.hovered() or (self.inset and self.inset[0])
        if not look or look[0].ghost or look[1].ghost or not (shown := self.exhibit(look)):
            return None
        return Mark("sight", pieces=(shown.evidence.observer.id, shown.evidence.target.id))

    def _looks(self) -> list[Look]:
        """The last is the one that is read."""
        if self.canvas.board is not self.session.board:
            return []
        looks = (*self.pinned(), self.inset and self.inset[0], self.hovered())
        return [look for look in looks if look and self.exhibit(look)]

    def named(self) -> Collection[str]:
        return [end.unit for look in self._looks()[-1:] for end in look if not end.ghost]

    def paint(self, sketch: Sketch) -> None:
        looks = self._looks()
        shown = {look: each.evidence for look in looks if (each := self.exhibit(look))}
        read = (
            looks[-1] if looks and not (sketch.live and self.inset and looks[-1] == self.inset[0]) else None
        )
        pairs = {(each.observer.id, each.target.id): (look, each) for look, each in shown.items()}
        for look, evidence in pairs.values():
            paint_evidence(sketch, evidence)
            for end, figure, title in zip(
                look, (evidence.observer, evidence.target), evidence.titles, strict=True
            ):
                if end.ghost:
                    tint, base = theme.SIDE[figure.side], footprint_path(figure.outline)
                    sketch.draw(base, colour(tint, 0.3))
                    sketch.label(base.boundingRect(), f"{short_name(title)}, if it stood here", tint)
            if look != looks[-1]:
                sketch.label(evidence.line[0], f"{WORDS[evidence.word]} {distance_text(evidence)}")
        if read and not self.session.previewing:
            self._doubt.ask(doubt_of, self.session.shown, *read, self.session.tolerance)
        else:
            self._doubt.drop()
        if read:
            evidence = replace(shown[read], doubt=self._doubt.answer or "")
            hint = HINT if read == self.hovered() and sketch.live else ""
            placard = Placard(evidence, self._other_way(read, evidence), hint)
            taken = [self.inset[1]] if self.inset and sketch.live else []
            box = clear_spot(sketch.frame, placard.size, sketch.view, self.session.board, evidence, taken)
            placard.paint_over(sketch, box)

    def _other_way(self, look: Look, evidence: Evidence) -> str:
        seen = sightlines_of(self.session.shown, look[1], look[0])
        # The best failed line is the slow part, and is the same both ways.
        mutual = evidence.word == "obscured" and not (seen and seen.clear.any())
        back = None if mutual else self.exhibit((look[1], look[0]))
        if not back or back.evidence.word == evidence.word:
            return ""
        return f"The other way: {WORDS[back.evidence.word]}. {back.evidence.why}"
