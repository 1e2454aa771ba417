"""The selected unit's sight: quick verdicts on every frame, their reasons at rest, and where both show."""

import threading
import time

from PySide6.QtCore import QObject, Signal

from desktop.canvas.sketch import inches
from desktop.plan.sight.drawing import INKS
from desktop.plan.sight.reasons import Reasons, reasons
from desktop.shell import theme
from desktop.shell.actions import IN_40K
from desktop.shell.live_query import LiveQuery
from desktop.shell.panels import Inspector
from desktop.shell.session import Session
from desktop.shell.widgets import RulingLabel, linked
from desktop.shell.worker import Worker
from geometry import compiled
from rules.w40k.rulings.ranges import unit_distance
from rules.w40k.rulings.sight.evidence import MutualSight, mutual_sights
from rules.w40k.rulings.wording import Ruling
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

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
