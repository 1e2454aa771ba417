"""Adds the blank table and the drop tool."""

from PySide6.QtWidgets import QWidget

from desktop.canvas.view import Canvas
from desktop.setup.drop.tool import DropTool
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.files import Files
from desktop.shell.inspector import Inspector
from desktop.shell.layout import OnDemand
from desktop.shell.session import Session
from desktop.shell.worker import Worker
from rules.record.game import Game
from rules.w40k.ruleset import RULESET
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Turn


def add_dropping(
    session: Session[Position],
    canvas: Canvas,
    worker: Worker,
    actions: Actions,
    inspector: Inspector,
    files: Files,
) -> None:
    tool = DropTool(canvas)

    def build() -> QWidget:
        from desktop.setup.drop.palette import Palette

        return Palette(tool, worker, actions)

    def follow() -> None:
        inspector.bring_forward() if canvas.tool is tool else inspector.refresh_soon()

    def blank() -> None:
        if files.replace_game(Game(RULESET, Position(turn=Turn(deploying=False)))):
            session.set_mode("plan")
            actions.clear_overlays()
            actions["sight.marks"].trigger()
            canvas.use(tool)

    palette = OnDemand(build, scrolls=False)
    inspector.add("", palette, lambda: canvas.tool is tool, -10, IN_40K)
    canvas.tool_changed.connect(follow)
    actions.add(
        tool.entry("drop", "Drop a Model", "Drop a base, a hull or a named unit", "Z",
                   "plus-circle-outline", 1),
        Entry("file.blank", "Blank Table", "File", blank, "Start a table with no lists, to settle a dispute",
              ("Ctrl+Shift+N",), order=2),
    )  # fmt: skip
