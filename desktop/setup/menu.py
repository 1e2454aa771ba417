"""The menu entries for new games and terrain."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSettings

from desktop.canvas.view import Canvas
from desktop.setup.new_game import ChangeLayoutDialog, NewGameDialog
from desktop.setup.terrain.measurements import MeasurementsDialog
from desktop.setup.terrain.picker import LayoutPicker, layout_notes
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.banner import Banner
from desktop.shell.files import Files
from desktop.shell.inspector import Inspector
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import Session
from desktop.shell.widgets import label
from desktop.shell.worker import Worker
from rules.core.terrain import Terrain
from rules.w40k.catalogue.layouts import Gallery
from rules.w40k.state.position import Position


def _add_layout_section(session: Session[Position], inspector: Inspector) -> None:
    notes = label("", "muted")

    def refresh() -> bool:
        terrain = session.board.terrain
        if session.unit_id or not terrain.source.name:
            return False
        lines = [" · ".join(filter(None, (terrain.source.name, terrain.source.deployment)))]
        notes.setText("\n".join([*lines, *layout_notes(terrain)]))
        return True

    inspector.add("Layout", notes, refresh, 90, IN_40K)


def add_layouts(
    session: Session[Position],
    canvas: Canvas,
    worker: Worker,
    actions: Actions,
    inspector: Inspector,
    files: Files,
    settings: QSettings,
    layouts: LiveQuery[Gallery],
    print_map: Callable[[Banner, Terrain], object],
) -> None:
    picker = partial(LayoutPicker, session, worker, files, layouts)

    def new_game() -> None:
        NewGameDialog(session, worker, canvas.banner, files, settings, picker()).open()

    def change_layout() -> None:
        ChangeLayoutDialog(session, canvas, worker, picker()).open()

    def edit_terrain() -> None:
        from desktop.setup.terrain.editor import TerrainEditor

        TerrainEditor(
            worker, files, canvas.window(), session.board.terrain, session.use_terrain, print_map
        ).show()

    actions.add(
        Entry("file.new", "New Game…", "File", new_game,
              "Choose a layout and two armies", ("Ctrl+N",), "plus", 1),
        Entry("table.layout", "Change Layout…", "Table", change_layout,
              "Put these armies on another layout", ("Ctrl+L",), order=70, where=IN_40K),
        Entry("table.terrain", "Edit Terrain…", "Table", edit_terrain,
              "Move terrain, or build a layout of your own", ("Ctrl+T",), order=71, where=IN_40K),
        Entry("table.measurements", "Terrain Measurements…", "Table",
              lambda: MeasurementsDialog(session, files, canvas.window()).open(),
              "Replace the estimated heights of the terrain parts with your own", order=72, where=IN_40K),
        Entry("table.map", "Print Terrain Map…", "Table",
              lambda: print_map(canvas.banner, session.board.terrain),
              "A PDF with each footprint's corners, the heights and the pieces", order=73),
    )  # fmt: skip
    _add_layout_section(session, inspector)
