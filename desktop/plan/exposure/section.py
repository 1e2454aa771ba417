"""Safe ground and Damage: their places in the picker, and their parts of the card."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtWidgets import QWidget

from desktop.canvas.view import Canvas
from desktop.plan.exposure.planner import ExposurePlanner, Map
from desktop.plan.exposure.shading import ExposureShading
from desktop.plan.verdicts import OVERLAY_ORDER
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.fields import combo
from desktop.shell.inspector import Inspector
from desktop.shell.layout import row, stack
from desktop.shell.session import Session
from desktop.shell.widgets import RulingLabel, linked, soon, tip
from rules.w40k.analysis.exposure.threat import few, flagged
from rules.w40k.rulings.wording import model_label
from rules.w40k.state.position import Position

_QUESTIONS: dict[Map, dict[tuple[bool, bool], str]] = {
    "safe": {(True, False): "from shots", (False, False): "from sight"},
    "damage": {(True, True): "wounds lost", (True, False): "shooters", (False, False): "watchers"},
}
"""By whether it must be in range, and whether wounds are counted."""


class MapLine(QWidget):
    """What the map on show is for, in one line, and the choice of its question."""

    def __init__(self, session: Session[Position], planner: ExposurePlanner, map: Map) -> None:
        super().__init__()
        self._planner, self._map, self._questions = planner, map, list(_QUESTIONS[map])
        self.line, self.notes = RulingLabel(session), RulingLabel(session)
        self.question = combo("Being shot adds weapon ranges, and what may fire after advancing")
        self.question.addItems(list(_QUESTIONS[map].values()))
        self.question.activated.connect(self._choose)
        for each in (self.line, self.notes, self.question):
            each.setFont(theme.font(12))
        stack(self, row(self.line, self.question, grow=self.line), self.notes, spacing=2)
        planner.changed.connect(lambda: self.setVisible(self.refresh()))

    def _choose(self, index: int) -> None:
        shot, wounds = self._questions[index]
        self._planner.ask(shot=shot, wounds=wounds or (shot and self._map == "safe"))

    def refresh(self) -> bool:
        planner = self._planner
        if not (planner.active and self._map in planner.maps):
            return False
        self.question.setCurrentIndex(
            self._questions.index((planner.shot, planner.damage and self._map != "safe"))
        )
        unit, model = planner.subject
        who = f"a {model.base} mm base" if isinstance(model.base, str) else "its hull"
        shading = planner.finished
        if shading is None:
            self.line.say(planner.map.waiting(f"Mapping the table for {who}…"), theme.MUTED)
        elif self._map == "damage":
            self.line.setText(f"{linked('■', theme.DANGER)} {linked(f'The threat to {who}, by')}")
        elif shading.safe.is_empty:
            self.line.say(f"No ground is safe for {who}", theme.WARNING)
        else:
            self.line.setText(f"{linked('■', theme.GOOD)} {linked(f'Green is safe for {who}')}")
        subject = model_label(unit, model) if unit.id else f"an infantry model of the {unit.side}"
        about = (
            f'For the centre of {subject}, {model.height:g}" tall. Hover over the table for the ruling there.'
        )
        more = (flagged(shading.unsure), *shading.left_out) if shading else ()
        self.line.setToolTip(tip("\n".join(filter(None, (about, *more)))))
        self.notes.setText(notes := "<br>".join(self._notes()))
        self.notes.setVisible(bool(notes))
        return True

    def _notes(self) -> Iterator[str]:
        if (shading := self._planner.finished) and shading.lobbing and self._map == "safe":
            yield linked(f"▲ Not from the indirect fire of {few(shading.lobbing, 2)}.", theme.WARNING)


def add_exposure(
    session: Session[Position],
    canvas: Canvas,
    actions: Actions,
    inspector: Inspector,
    planner: ExposurePlanner,
) -> None:
    canvas.add_overlay(ExposureShading(canvas, planner))
    planner.switched.connect(actions.refresh)
    for map in _QUESTIONS:
        line = MapLine(session, planner, map)
        inspector.add("", line, line.refresh, OVERLAY_ORDER, IN_40K)
    actions.add(
        Entry("exposure.map", "Safe Ground", "View", partial(planner.switch, "safe"),
              "Shade where the selected model cannot be shot", ("X",), "shield-search", 22,
              "overlays", where=IN_40K, checked=lambda: "safe" in planner.maps, short="Safe ground"),
        Entry("exposure.damage", "Damage", "View", partial(planner.switch, "damage"),
              "Shade what the selected unit would lose on each spot", ("Shift+X",), "fire", 23,
              "overlays", where=IN_40K, checked=lambda: "damage" in planner.maps),
    )  # fmt: skip


def open_on_safe_ground(session: Session[Position], actions: Actions, planner: ExposurePlanner) -> None:
    """Once for each game, as soon as it has a deployment to plan, and again on coming back to Plan.

    Outside Plan the map would be worked out afresh after every move, so it goes unless it is asked for.
    """
    due = True

    def follow() -> None:
        nonlocal due
        if not (IN_40K.holds(session) and actions["exposure.map"].isEnabled()):
            return
        position = session.position
        planning = session.mode == "plan" and not position.turn.round and position.turn.deploying is not False
        zoned = position.terrain.zones.attacker and position.terrain.zones.defender
        if due and planning and zoned and position.on_table() and not session.recording:
            due = False
            if not planner.maps:
                actions["exposure.map"].trigger()

    def change_mode() -> None:
        nonlocal due
        if session.mode != "plan" and "safe" in planner.maps:
            due = True
            planner.switch("safe")
        follow()

    def start_afresh() -> None:
        nonlocal due
        due = True

    session.opened.connect(start_afresh)
    session.changed.connect(follow)
    session.mode_changed.connect(change_mode)
    # An event's cell reaches the table while the grid still covers it.
    actions["exposure.map"].enabledChanged.connect(soon(planner, follow, 0))
    follow()
