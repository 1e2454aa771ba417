"""Who sees the selected unit and whom it sees, as lines and short words that keep off the models."""

from PySide6.QtCore import QSettings

from desktop.canvas.pieces import squad_bounds
from desktop.canvas.sketch import Sketch, footprint_path, inches
from desktop.canvas.terrain import Legend
from desktop.canvas.view import Canvas, Overlay
from desktop.plan.sight.drawing import INKS
from desktop.plan.sight.evidence import SightEvidence
from desktop.plan.sight.live import LiveSight
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.names import short_name
from desktop.shell.session import Session
from desktop.shell.theme import colour
from rules.core.evidence import Word
from rules.w40k.rulings.ranges import engaged_with, nearest_enemy
from rules.w40k.rulings.sight.evidence import MutualSight
from rules.w40k.rulings.sight.visibility import party
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

_INCOMING: dict[Word, str] = {"seen": "sees you", "cover": "sees you in cover", "hidden": "you are hidden"}
_OUTGOING: dict[Word, str] = {"seen": "you see it", "cover": "you see it in cover", "hidden": "it is hidden"}
_BOTH: dict[Word, str] = {"seen": "both see", "cover": "both see, in cover", "hidden": "both hidden"}


def words_for(both: MutualSight) -> str:
    """Nothing, where there is no line either way."""
    if both.incoming.word == both.outgoing.word:
        return _BOTH.get(both.incoming.word, "")
    return "; ".join(filter(None, (_INCOMING.get(both.incoming.word), _OUTGOING.get(both.outgoing.word))))


class SightMarks(Overlay):
    session: Session[Position]
    where = IN_40K

    def __init__(
        self, canvas: Canvas, settings: QSettings, sight: LiveSight, evidence: SightEvidence
    ) -> None:
        super().__init__(canvas)
        self._settings = settings
        self.on = settings.value("sight/marks", True, bool) is True
        self._live, self._evidence = sight, evidence
        self._live.explained.connect(self.update)

    def switch(self) -> None:
        self.on = not self.on
        self._settings.setValue("sight/marks", self.on)
        self.update()

    @property
    def _showing(self) -> bool:
        if not self.on or self.canvas.board is not self.session.board or self._live.unit is None:
            return False
        if any(overlay.leads() for overlay in self.canvas.active_overlays()):
            return False
        # In melee the lines would only get in the way, and a unit that is aiming has lines of its own.
        phase, acting = (
            self.session.position.turn.phase,
            self.canvas.usual_tool is not self.canvas.select_tool,
        )
        return self.session.mode != "play" or not (
            phase in ("charge", "fight") or (phase == "shooting" and acting)
        )

    @property
    def _worded(self) -> bool:
        """Words are slow to place, and would crowd the evidence for one look."""
        return not (self.session.previewing or self._evidence.inset or self._evidence.hovered())

    def legend(self) -> Legend:
        meanings: dict[Word, str] = {
            "seen": "Sees you",
            "cover": "Sees you in cover",
            "hidden": "You are hidden",
        }
        return [(INKS[word], text) for word, text in meanings.items()] if self._showing else []

    def paint(self, sketch: Sketch) -> None:
        if not self._showing or not (unit := self._live.unit):
            return
        worded, reasons = self._worded, self._live.reasons.answer
        if (own := self.session.squad) and (text := standing(self.session.shown, unit)):
            sketch.label(squad_bounds(own.pieces), text, pixels=10)
        for enemy, both in self._live.sights().items():
            line, seer = both.incoming.line or both.outgoing.line, both.incoming.observer
            ink, words = INKS[both.incoming.word] if both.incoming.line else theme.MUTED, words_for(both)
            told = reasons.sight.get(enemy) if reasons and worded else None
            if not line and told and told[1].doubt:
                ink, words = theme.WARNING, "nearly sees you"
            if not words:
                continue
            other = self.session.shown.unit(enemy)
            outline = other.model(seer).outline
            if line:
                sketch.hairline(line, colour(ink, 0.35 if both.incoming.word == "hidden" else 0.8))
                sketch.draw(outline, line=ink, width=2)
            if worded:
                text = f"{short_name(other.title)}\n{words}" + " ▲" * any(each.doubt for each in told or ())
                sketch.label(footprint_path(outline).boundingRect(), text, ink, pixels=10)


def standing(position: Position, unit: Unit) -> str:
    """The few facts that a player watches while dragging."""
    hidden = party(position.terrain, unit).hidden
    facts = ["Hidden" if all(hidden) else f"{sum(hidden)} of {len(hidden)} hidden"] if any(hidden) else []
    if engaged_with(position, unit):
        facts.append("Engaged")
    elif nearest := nearest_enemy(position, unit):
        facts.append(f"Nearest enemy {inches(nearest[1])}")
    return " · ".join(facts)


def add_sight_marks(
    canvas: Canvas, actions: Actions, settings: QSettings, sight: LiveSight, evidence: SightEvidence
) -> None:
    marks = canvas.add_overlay(SightMarks(canvas, settings, sight, evidence))
    actions.add(
        Entry("sight.marks", "Who Sees", "View", marks.switch,
              "Mark how each enemy unit and the selected unit see each other", ("Shift+L",),
              "eye-outline", 21, "overlays", where=IN_40K, checked=lambda: marks.on, short="Sight")
    )  # fmt: skip
