"""The ways to share a game from the window."""

import re

from PySide6.QtCore import QSettings
from PySide6.QtGui import QGuiApplication, QImage

from desktop.canvas.view import Canvas, Extra
from desktop.review.coach.coach import Coach
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.banner import Banner
from desktop.shell.files import Files
from desktop.shell.session import AnySession
from desktop.shell.worker import Worker
from rules.core.terrain import Terrain


def add_export(
    session: AnySession,
    canvas: Canvas,
    worker: Worker,
    actions: Actions,
    files: Files,
    settings: QSettings,
    coach: Coach,
) -> None:
    def ask() -> None:
        from desktop.export.dialog import ExportDialog

        ExportDialog(session, canvas, worker, files, settings, coach).open()

    def debrief() -> None:
        from desktop.export.dialog import export_debrief

        export_debrief(session, coach, canvas.banner, worker, files)

    def copy() -> None:
        from desktop.export.on_show import has_ghosts, painted, recorded

        without = f", without {Extra.GHOSTS.value}" * has_ghosts(canvas)

        def done(data: bytes) -> None:
            QGuiApplication.clipboard().setImage(QImage.fromData(data))
            canvas.banner.tell(f"A picture of the table is on the clipboard{without}.")

        strokes = recorded(canvas, [Extra.GHOSTS])
        worker.run("copy", painted, ".bmp", strokes, done=done, label="Copying the picture", hungry=True)

    actions.add(
        Entry("file.export", "Export…", "File", ask,
              "Share a web replay, a GIF, a PDF report or a picture", ("Ctrl+E",), "export-variant", 20,
              "share", short="Share"),
        Entry("file.debrief", "Export the Debrief…", "File", debrief,
              "The coach's findings on the line on show, as a one-page PDF", order=21, where=IN_40K,
              enabled=lambda: session.game.in_battle(session.line()[-1])),
        Entry("file.copy_picture", "Copy Picture", "File", copy, "Copy the table as it is on show",
              ("Ctrl+Shift+C",), order=21, on_right_click=True),
    )  # fmt: skip


def print_terrain_map(worker: Worker, files: Files, banner: Banner, terrain: Terrain) -> None:
    from desktop.export.terrain_map import save_terrain_map

    name = re.sub(r"[^\w ()-]", "", terrain.source.name)[:80]
    if path := files.ask_to_write("Terrain map", "PDF (*.pdf)", f"{name} terrain map.pdf".strip()):
        worker.run(
            f"terrain.map {path}", save_terrain_map, path, terrain, label="Printing", failed=banner.complain,
            done=lambda _: banner.wrote(path),
        )  # fmt: skip
