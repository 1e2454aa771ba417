"""The Exposure tab, and the unit's verdict in the inspector."""

from collections.abc import Iterator

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from desktop.canvas.view import Canvas
from desktop.plan.assumptions import Assumed
from desktop.plan.exposure.drag import DragVerdict
from desktop.plan.exposure.planner import ExposureEvidence, ExposurePlanner, ExposureShading, ink_of
from desktop.plan.verdicts import flag, lead
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.fields import combo, tick_box
from desktop.shell.layout import form_of, scrolling, stack
from desktop.shell.panels import Inspector, Panels
from desktop.shell.session import Session
from desktop.shell.widgets import RulingLabel, label, linked
from desktop.shell.worker import Worker
from rules.w40k.analysis.exposure.threat import few
from rules.w40k.rulings.wording import model_label
from rules.w40k.state.position import Position

_SHADES = ("Units that can shoot me", "Units that see me", "Expected damage")


def verdict_markup(planner: ExposurePlanner, most: int) -> str:
    if not (verdict := planner.verdict.answer):
        return linked(planner.verdict.waiting("Working it out…"), theme.MUTED)
    asked = "" if verdict.exposed else "from direct fire " if verdict.threat.shot else "from sight "
    lines = [lead(verdict.headline, ink_of(verdict)), linked(asked + verdict.threat.when, theme.MUTED)]
    if verdict.culprit and verdict.exposed:
        others = len(verdict.seen) - 1
        also = f", and {others} more model{'s' * (others > 1)}" if others else ""
        lines.append(linked(f"Exposed by {verdict.culprit}{also} (06.01)"))
    elif verdict.culprit:
        lines.append(linked(f"Nearest to being {verdict.threat.verb}: {verdict.culprit}"))
    lines += [linked(verdict.doubt.capitalize(), theme.WARNING)] * bool(verdict.doubt)
    lines += ["Indirect fire reaches it."] * bool(verdict.indirect and not verdict.exposed)
    listed = verdict.sightings
    lines += (linked(f"• {each}", theme.MUTED) for each in listed[:most])
    lines += [linked(f"and {len(listed) - most} more", theme.MUTED)] * (len(listed) > most)
    return "<br>".join(lines)


class ExposurePanel(QWidget):
    """Its controls are made when it is first shown, which also switches the map on."""

    def __init__(self, session: Session[Position], planner: ExposurePlanner) -> None:
        super().__init__()
        self._session, self._planner = session, planner

    def showEvent(self, event: QShowEvent) -> None:
        if not self.layout():
            self._build()
            self._planner.changed.connect(self._refresh)
            self._planner.switch(True)
        self._refresh()

    def _build(self) -> None:
        planner = self._planner
        self.on = tick_box(
            "Show the map", "Shade where the model's centre would be exposed (X)", run=planner.switch
        )
        self.shades = combo("Being shot adds weapon ranges, and what may fire after advancing")
        self.shades.addItems(_SHADES)
        self.shades.activated.connect(lambda index: planner.ask(shot=index != 1, damage=index == 2))
        self.subject, self.notes = label(), RulingLabel(self._session)
        self.verdict, self.unit_heading = RulingLabel(self._session), label(role="heading")
        form = form_of(None, ("Shade by", self.shades))
        stack(self, self.unit_heading, self.verdict, self.on, form, self.subject, self.notes)

    def _refresh(self) -> None:
        planner = self._planner
        if not (self.isVisible() and IN_40K.holds(self._session)):
            return
        unit, model = planner.subject
        self.on.setChecked(planner.on)
        self.shades.setCurrentIndex(2 if planner.damage else int(not planner.shot))
        base = f"{model.base} mm" if isinstance(model.base, str) else "its own outline"
        who = f'For {model_label(unit, model)} ({base}, {model.height:g}" tall).'
        if not unit.id:
            who = f"For a 32 mm infantry model of the {unit.side}. Select a model to use its own base."
        self.subject.setText(f"{who} Put its centre on green ground, and hover for the exact ruling.")
        ruled = planner.on and unit.on_table
        self.unit_heading.setText(unit.title.upper())
        self.verdict.setText(verdict_markup(planner, 4))
        self.unit_heading.setVisible(ruled)
        self.verdict.setVisible(ruled)
        self.notes.setText("<br>".join(self._notes()))

    def _notes(self) -> Iterator[str]:
        if not (shading := self._planner.map.answer) or shading.rough:
            return
        if shading.safe.is_empty:
            yield "No ground is safe for it. The Deploy tab says what you can expect to lose."
        if shading.lobbing:
            yield linked(f"Green ground is no shelter from the indirect fire of {few(shading.lobbing)}.")
        yield from flag(shading.unsure)
        yield linked(" ".join(shading.left_out), theme.MUTED)
        if self._planner.damage:
            note = "Damage is as if each unit that has a shot fired every model from its nearest spot."
            yield linked(note, theme.MUTED)


def add_exposure(
    session: Session[Position],
    canvas: Canvas,
    worker: Worker,
    actions: Actions,
    panels: Panels,
    inspector: Inspector,
    assumed: Assumed,
) -> None:
    planner = ExposurePlanner(session, canvas, worker, assumed)
    planner.switched.connect(actions.refresh)
    canvas.add_overlay(ExposureShading(canvas, planner))
    canvas.add_overlay(ExposureEvidence(canvas, planner))
    canvas.add_overlay(DragVerdict(canvas, worker, assumed, planner))
    panel = ExposurePanel(session, planner)
    tab = scrolling(panel)
    panels.add("Exposure", tab, "Where the selected model cannot be seen or shot", 20, IN_40K)

    def switch() -> None:
        planner.switch()
        if planner.on and session.mode == "plan":
            panels.setCurrentWidget(tab)

    actions.add(
        Entry("exposure.map", "Safe Ground", "View", switch,
              "Shade where the selected model could be seen or shot", ("X",), "shield-search", 22,
              "overlays", where=IN_40K, checked=lambda: planner.on, short="Safe ground")
    )  # fmt: skip

    verdict = RulingLabel(session)

    def refresh() -> bool:
        if shown := planner.active and planner.subject[0].on_table:
            verdict.setText(verdict_markup(planner, 3))
        return shown

    inspector.add("Exposure", verdict, refresh, 25, IN_40K)
    planner.changed.connect(lambda: inspector.refresh_soon() if planner.on or verdict.isVisible() else None)
