"""Adds the Mission tab, and the cards' form in the Play tracker. Both wait until they are first shown."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from desktop.canvas.view import Canvas
from desktop.play.desk import Answering, Desk
from desktop.shell.actions import IN_40K
from desktop.shell.layout import OnDemand
from desktop.shell.panels import Panels
from desktop.shell.session import Session
from desktop.shell.worker import Worker
from rules.core.stored import Side
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from desktop.play.missions.regions import ChosenPlaces
    from rules.w40k.engine.decisions import Decision
    from rules.w40k.engine.missions.questions import Question


def put_question(
    parent: QWidget,
    ask: "Question",
    names: Mapping[Side, str],
    answered: Callable[[tuple[str, ...] | None], None],
) -> None:
    from desktop.play.missions.forms import AskDialog

    AskDialog(parent, ask, names, answered).open()


def add_missions(
    session: Session[Position], canvas: Canvas, worker: Worker, panels: Panels, desk: Desk
) -> None:
    def build() -> QWidget:
        from desktop.play.missions.panel import MissionPanel

        return MissionPanel(session, canvas, worker)

    @cache
    def chosen_places() -> "ChosenPlaces":
        from desktop.play.missions.regions import ChosenPlaces

        return canvas.add_overlay(ChosenPlaces(canvas))

    def editor(decision: "Decision") -> Answering | None:
        if decision.mission is None:
            return None
        from desktop.play.missions.forms import editor_for

        return editor_for(session, desk, chosen_places(), decision.mission)

    desk.editors.append(editor)
    tooltip = "The cards, what would score now, and the score sheet"
    panels.add("Mission", OnDemand(build), tooltip, 50, IN_40K)
