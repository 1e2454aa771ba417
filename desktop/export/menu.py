"""The ways to share a game from the window."""

from PySide6.QtCore import QSettings
from PySide6.QtGui import QGuiApplication

from desktop.canvas.view import Canvas, Extra
from desktop.shell.actions import Actions, Entry
from desktop.shell.files import Files
from desktop.shell.session import AnySession
from desktop.shell.worker import Worker


def add_export(
    session: AnySession, canvas: Canvas, worker: Worker, actions: Actions, files: Files, settings: QSettings
) -> None:
    def ask() -> None:
        from desktop.export.dialog import ExportDialog

        ExportDialog(session, canvas, worker, files, settings).open()

    def copy() -> None:
        from desktop.export.still import has_ghosts, image_of, painting_of, picture_size

        size = picture_size(session.board)
        QGuiApplication.clipboard().setImage(image_of(painting_of(canvas, [Extra.GHOSTS]), size))
        without = f", without {Extra.GHOSTS.value}" * has_ghosts(canvas)
        canvas.banner.tell(f"A picture of the table is on the clipboard{without}.")

    actions.add(
        Entry("file.export", "Export…", "File", ask,
              "Share a web replay, a GIF, a PDF report or a picture", ("Ctrl+E",), "export-variant", 20,
              "share", short="Share"),
        Entry("file.copy_picture", "Copy Picture", "File", copy, "Copy the table as it is on show",
              ("Ctrl+Shift+C",), order=21, on_right_click=True),
    )  # fmt: skip
