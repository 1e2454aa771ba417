"""Everything that adds itself to the window, each through its module's `install(window)`.

Overlays are painted in this order, and bars stack under the table in it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from desktop.window import Window

# By name, so that none is imported before the table shows.
FEATURES = (
    "frame.table_keys",
    "frame.status_bar",
    "tools.select",
    "tools.ruler",
    "overlays.selection",
    "overlays.ranges",
    "panels.welcome",
    "panels.unit_sheet",
    "panels.whereabouts",
    "dialogs.by_tape",
    "dialogs.help",
    "dialogs.rulebook",
    "armies.menu",
    "armies.effects",
    "terrain.menu",
    "missions.tab",
    "threats.tab",
    "deployment.menu",
    "sight.tool",
    "sight.marks",
    "sight.inspector",
    "odds.section",
    "odds.aim_tool",
    "play.tracker",
    "play.move_editor",
    "play.by_hand",
    "play.pace",
    "fantasy.parts",
    "recording.menu",
    "replay.timeline",
    "replay.lines",
    "replay.drawing",
    "replay.autosave",
    "replay.sample",
    "review.tab",
    "export.menu",
    "exposure.panel",
    "sight.evidence",
)


def install_features(window: "Window") -> None:
    for name in FEATURES:
        import_module(f"desktop.{name}").install(window)
