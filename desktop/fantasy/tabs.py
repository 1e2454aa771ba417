"""Adds the Fantasy Battle parts to the window, when a game of that ruleset is first opened."""

from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from desktop.canvas.view import Canvas
from desktop.fantasy import AT_THE_TABLE, IN_FANTASY
from desktop.shell.actions import Actions, Entry
from desktop.shell.inspector import Inspector
from desktop.shell.layout import OnDemand
from desktop.shell.panels import Panels
from desktop.shell.session import Session
from desktop.shell.worker import Worker

if TYPE_CHECKING:
    from desktop.fantasy.arcs import Arcs
    from desktop.fantasy.tracker import ShootingPanel
    from rules.fantasy.position import Position


def add_fantasy(
    session: "Session[Position]",
    canvas: Canvas,
    worker: Worker,
    actions: Actions,
    panels: Panels,
    inspector: Inspector,
) -> None:
    @cache
    def arcs() -> "Arcs":
        from desktop.fantasy.arcs import Arcs
        from desktop.fantasy.evidence import FantasyEvidence
        from desktop.fantasy.unit_section import UnitSection

        section = UnitSection(session, worker, canvas.banner)
        inspector.add("", section, section.refresh, 10, IN_FANTASY)
        made = canvas.add_overlay(Arcs(canvas, worker))
        canvas.add_overlay(FantasyEvidence(canvas, worker, made))
        return made

    def tracker() -> "ShootingPanel":
        from desktop.fantasy.tracker import ShootingPanel

        return ShootingPanel(session, canvas, arcs())

    def set_up() -> QWidget:
        from desktop.fantasy.set_up import SetUp

        return SetUp(session, canvas)

    session.opened.connect(lambda: arcs() if IN_FANTASY.holds(session) else None)
    page = OnDemand(tracker)

    def confirm() -> None:
        page.panel.confirm() if page.isVisible() else panels.setCurrentWidget(page)

    actions.add(
        Entry("fantasy.arcs", "Arcs and Targets", "View", lambda: arcs().toggle(),
              "Show the unit's arc, and whether it can shoot at each enemy", order=21, shelf="overlays",
              where=IN_FANTASY, checked=lambda: IN_FANTASY.holds(session) and arcs().shown,
              short="Arcs and targets"),
        Entry("fantasy.confirm", "Take the Next Step", "Game", confirm,
              "Press the bright button of the Shoot page", ("Return", "Enter"), order=1, where=AT_THE_TABLE),
    )  # fmt: skip
    actions["fantasy.confirm"].setAutoRepeat(False)
    panels.add("Shoot", page, "The shooting phase, unit by unit", 0, AT_THE_TABLE)
    panels.add("Set-up", OnDemand(set_up), "Units, scenery and house rules", 60, AT_THE_TABLE)
