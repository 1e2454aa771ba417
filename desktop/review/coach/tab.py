"""Adds the coach to Review mode."""

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QWidget

from desktop.canvas.view import Canvas
from desktop.review.coach.coach import Coach
from desktop.review.coach.ghost import BetterMove
from desktop.shell.actions import Actions, Where
from desktop.shell.layout import OnDemand
from desktop.shell.panels import Panels
from desktop.shell.worker import Worker


def add_coach(
    canvas: Canvas, worker: Worker, actions: Actions, panels: Panels, settings: QSettings, coach: Coach
) -> None:
    def build() -> QWidget:
        from desktop.review.coach.panel import CoachPanel

        return CoachPanel(coach, worker, settings, actions["file.debrief"].trigger)

    canvas.add_overlay(BetterMove(canvas, coach))
    tooltip = "Where the game was lost, the costliest mistakes, luck, and what each unit did"
    panels.add("Coach", OnDemand(build), tooltip, -1, Where(("40k-11",), ("review",)))
