"""The selected unit's sight: quick verdicts on every frame, their reasons at rest, and where both show."""

import threading
import time
from functools import lru_cache

from PySide6.QtCore import QObject, QPointF, QRectF, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPixmap

from desktop.canvas.pieces import squad_bounds
from desktop.canvas.sketch import Sketch, clear_pixmap, inches, polygon_of
from desktop.canvas.terrain import Legend
from desktop.canvas.view import Canvas, Overlay
from desktop.plan.sight.reasons import Reasons, reasons
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.live_query import LiveQuery
from desktop.shell.panels import Inspector
from desktop.shell.session import Session
from desktop.shell.theme import colour
from desktop.shell.widgets import RulingLabel, linked, plate, write
from desktop.shell.worker import Worker
from geometry import compiled
from rules.w40k.rulings.ranges import engaged_with, nearest_enemy, unit_distance
from rules.w40k.rulings.sight.evidence import MutualSight, Word, mutual_sights
from rules.w40k.rulings.sight.visibility import party
from rules.w40k.rulings.wording import Ruling
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

INKS: dict[Word, str] = {
    "seen": theme.DANGER,
    "cover": theme.WARNING,
    "hidden": theme.GOOD,
    "obscured": theme.MUTED,
}
SLOWEST_LIVE = 0.1
"""Seconds. Until the kernels have loaded, verdicts that take longer wait for the drag to end."""


class LiveSight(QObject):
    explained = Signal()
    """Reasons have come. Their going is not told, since that happens on every frame of a drag."""

    def __init__(self, session: Session[Position], worker: Worker) -> None:
        super().__init__(session)
        self._worker, self._session = worker, session
        self._known: tuple[object, str | None, dict[str, MutualSight]] = (None, None, {})
        self._took = 0.0
        self.reasons = LiveQuery[Reasons](self, worker, delay=90, progress=True)
        self.reasons.changed.connect(lambda: self.explained.emit() if self.reasons.answer else None)
        for signal in (session.shown_changed, session.selection_changed):
            signal.connect(self._explain)

    @property
    def unit(self) -> Unit | None:
        """The selected unit as it is shown, if it is on the table."""
        if not self._session.unit_id or not IN_40K.holds(self._session):
            return None
        unit = self._session.shown.unit(self._session.unit_id)
        return unit if unit.on_table else None

    def sights(self) -> dict[str, MutualSight]:
        """By enemy unit. Empty, never stale, while they are not known."""
        unit, position = self.unit, self._session.shown
        if unit is None:
            return {}
        if self._known[0] is not position or self._known[1] != unit.id:
            if self._session.previewing and self._took > SLOWEST_LIVE and not compiled.ready():
                return {}
            began = time.thread_time()
            self._known = (position, unit.id, mutual_sights(position, unit))
            self._took = time.thread_time() - began
        return self._known[2]

    def _explain(self) -> None:
        if unit := self.unit:
            self.reasons.ask(reasons, self._session.shown, unit.id, self._session.tolerance, subject=unit.id)
        else:
            self.reasons.drop()

    def compile_kernels(self) -> None:
        """Compiling happens in the worker. This process then only loads the result from Numba's cache."""
        load = threading.Thread(target=compiled.warm, daemon=True)
        compiled.defer()
        self._worker.run("compile", compiled.warm, done=lambda _: load.start())


ROW = QSize(58, 13)


class SightMarks(Overlay):
    session: Session[Position]
    where = IN_40K

    def __init__(self, canvas: Canvas, settings: QSettings, sight: LiveSight) -> None:
        super().__init__(canvas)
        self._settings = settings
        self.on = settings.value("sight/marks", True, bool) is True
        self._live = sight
        self._live.explained.connect(self.update)

    def switch(self) -> None:
        self.on = not self.on
        self._settings.setValue("sight/marks", self.on)
        self.update()

    @property
    def _showing(self) -> bool:
        if not self.on or self.canvas.board is not self.session.board or self._live.unit is None:
            return False
        # In melee the marks would cover the very models being moved up to.
        return self.session.mode != "play" or self.session.position.turn.phase not in ("charge", "fight")

    def legend(self) -> Legend:
        if not self._showing:
            return []
        meanings = ("Seen", "Seen in cover", "Hidden", "Obscured")
        return [*zip(INKS.values(), meanings, strict=True), ("", "► you see it  ◄ it sees you  ? close")]

    def paint(self, sketch: Sketch) -> None:
        if not self._showing or not (unit := self._live.unit):
            return
        found, reasons = self._live.sights(), self._live.reasons.answer
        for verdict in (both.incoming for both in found.values()):
            if verdict.line and verdict.word != "hidden":
                sketch.hairline(verdict.line, colour(INKS[verdict.word], 0.7))
        sharpness = self.canvas.devicePixelRatioF() if sketch.live else 3.0
        with sketch.in_pixels() as painter:
            for squad in self.session.board.squads:
                if both := found.get(squad.id):
                    close = bool(reasons and any(ruling.doubt for ruling in reasons.sight.get(squad.id, ())))
                    chip = _chip(both.outgoing.word, both.incoming.word, close, sharpness)
                    centre = sketch.view.map(squad_bounds(squad.pieces).center())
                    size = chip.deviceIndependentSize()
                    painter.drawPixmap(
                        (centre - QPointF(size.width() / 2, size.height() / 2 + 3)).toPoint(), chip
                    )
        if (squad_shown := self.session.squad) and (text := standing(self.session.shown, unit)):
            box = sketch.view.mapRect(squad_bounds(squad_shown.pieces))
            sketch.tag(box.center(), text, shift=(0, -box.height() / 2 - 22), pixels=10)


def standing(position: Position, unit: Unit) -> str:
    """The few facts that a player watches while dragging."""
    hidden = party(position.terrain, unit).hidden
    facts = ["Hidden" if all(hidden) else f"{sum(hidden)} of {len(hidden)} hidden"] if any(hidden) else []
    if engaged_with(position, unit):
        facts.append("Engaged")
    elif nearest := nearest_enemy(position, unit):
        facts.append(f"Nearest enemy {inches(nearest[1])}")
    return " · ".join(facts)


@lru_cache(maxsize=128)
def _chip(outgoing: Word, incoming: Word, close: bool, sharpness: float) -> QPixmap:
    """One row where the two ways agree, else two."""
    if outgoing == incoming == "obscured":
        return _no_line(close, sharpness)
    rows = [(outgoing, (-1, 1))] if outgoing == incoming else [(outgoing, (1,)), (incoming, (-1,))]
    width = ROW.width() + 8 * (len(rows) == 1) + 8 * close
    chip = clear_pixmap(QSize(width, ROW.height() * len(rows)), sharpness)
    with QPainter(chip) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(theme.font(9, bold=True))
        for index, (word, ways) in enumerate(rows):
            box, dim = QRectF(0, index * ROW.height(), width, ROW.height()), word == "obscured"
            ink = QColor(theme.MUTED if dim else theme.BACKDROP)
            plate(painter, box, colour(theme.BACKDROP, 0.85) if dim else QColor(INKS[word]), 3)
            painter.setBrush(ink)
            for place, way in enumerate(ways):
                x, y = 6 + 7 * place, box.center().y()
                painter.drawPolygon(
                    polygon_of([(x + 3 * way, y), (x - 2.5 * way, y - 3), (x - 2.5 * way, y + 3)])
                )
            room = box.adjusted(7 * len(ways) + 2, 0, 0, 0)
            write(painter, room, word + "?" * close, ink, Qt.AlignmentFlag.AlignCenter)
    return chip


def _no_line(close: bool, sharpness: float) -> QPixmap:
    """The usual case stays quiet: a closed eye, which is yellow if it is too close to trust."""
    chip = clear_pixmap(QSize(18, 18), sharpness)
    with QPainter(chip) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(theme.BACKDROP, 0.85))
        painter.drawEllipse(0, 0, 18, 18)
        theme.icon("eye-off-outline", theme.WARNING if close else theme.MUTED).paint(painter, 3, 3, 12, 12)
    return chip


def add_sight_marks(canvas: Canvas, actions: Actions, settings: QSettings, sight: LiveSight) -> None:
    marks = canvas.add_overlay(SightMarks(canvas, settings, sight))
    actions.add(
        Entry("sight.marks", "Who Sees", "View", marks.switch,
              "Mark how each enemy unit and the selected unit see each other", ("Shift+L",),
              "eye-outline", 21, "overlays", where=IN_40K, checked=lambda: marks.on, short="Sight")
    )  # fmt: skip


def _markup(ruling: Ruling, lead: str = "", ink: str = "") -> str:
    said = f"{ruling.text} ({ruling.rule})" if ruling.rule else ruling.text
    doubt = f"<br>{linked('⚠ ' + ruling.doubt, theme.WARNING)}" if ruling.doubt else ""
    text = linked(said, theme.DANGER if ruling.broken else ink)
    return f'<p style="margin:1px 0; font-size:12px">{linked(lead, theme.MUTED)}{text}{doubt}</p>'


def add_rulings(session: Session[Position], inspector: Inspector, live: LiveSight) -> None:
    rulings, sight = RulingLabel(session), RulingLabel(session)

    def show_rulings() -> bool:
        # The last answer stays, greyed, until the next comes, so that the panel does not jump.
        rulings.setEnabled(live.reasons.answer is not None)
        if found := live.reasons.answer or live.reasons.earlier:
            rulings.setText("".join(_markup(each) for each in found.own))
        else:
            rulings.say(live.reasons.waiting("Working it out…"), theme.MUTED)
        return live.unit is not None

    def show_sight() -> bool:
        unit, found = live.unit, live.sights()
        if unit is None or not found:
            return False
        blocks, unseen = [], []
        for enemy in sorted(session.shown.enemies(unit), key=lambda enemy: unit_distance(unit, enemy)):
            both = found[enemy.id]
            told = live.reasons.answer.sight.get(enemy.id) if live.reasons.answer else None
            apart = inches(unit_distance(unit, enemy))
            if both.incoming.word == both.outgoing.word == "obscured" and not any(
                r.doubt for r in told or ()
            ):
                unseen.append(f"{enemy.title} {apart}")
                continue
            words = (both.outgoing.word, both.incoming.word)
            out, back = told or [Ruling("", word) for word in words]
            ways = [("You see it: ", out, words[0]), ("It sees you: ", back, words[1])]
            if str(out) == str(back):
                ways = [("Both ways: ", out, words[0])]
            name = f'<p style="margin:5px 0 0"><b>{linked(enemy.title)}</b> {linked(apart, theme.MUTED)}</p>'
            blocks.append(name + "".join(_markup(ruling, lead, INKS[word]) for lead, ruling, word in ways))
        if unseen:
            blocks.append('<p style="margin:5px 0 0"><b>No line either way</b></p>')
            blocks.append(_markup(Ruling("", " · ".join(unseen)), ink=theme.MUTED))
        sight.setText("".join(blocks))
        return True

    live.explained.connect(inspector.refresh_soon)
    inspector.add("Rulings", rulings, show_rulings, 20, IN_40K)
    inspector.add("Sight", sight, show_sight, 28, IN_40K)
