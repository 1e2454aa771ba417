"""Adds the Mission tab. Its contents wait until it is first shown."""

from typing import TYPE_CHECKING

from desktop.frame.actions import IN_40K
from desktop.frame.on_demand import OnDemand

if TYPE_CHECKING:
    from PySide6.QtWidgets import QWidget

    from desktop.window import Window


def install(window: "Window") -> None:
    def build() -> "QWidget":
        from desktop.missions.panel import MissionPanel

        window.parts[MissionPanel] = panel = MissionPanel(window)
        return panel

    tooltip = "The cards, what would score now, and the score sheet"
    window.panels.add("Mission", OnDemand(build), tooltip, 50, IN_40K)
