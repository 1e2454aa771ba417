"""The Qt application round the window."""

import gc
import os
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QMessageLogContext, Qt, QTimer, QtMsgType, Signal, qInstallMessageHandler
from PySide6.QtGui import QFileOpenEvent, QIcon, QPixmap
from PySide6.QtWidgets import QApplication

import assets
from desktop.shell.advice import NO_DISPLAY, for_qt
from desktop.shell.banner import Mishaps
from desktop.shell.theme import apply_theme
from desktop.window import Window
from rules.documents import Document
from rules.games import game_from
from rules.record.game import Game
from rules.record.writing import fingerprint


class Application(QApplication):
    """macOS hands over a double-clicked file as an event, which may come before the window is ready."""

    file_given = Signal()

    def __init__(self) -> None:
        self.given: list[Path] = []
        super().__init__(["warboard"])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.given.append(Path(event.file()))
            self.file_given.emit()
            return True
        return super().event(event)


def _start_qt() -> Application:
    """Qt aborts when it cannot reach a screen, so its last words are turned into advice."""
    heard: list[str] = []

    def listen(kind: QtMsgType, _: QMessageLogContext, text: str) -> None:
        heard.append(text)
        if kind == QtMsgType.QtFatalMsg:
            unreachable = any("could not connect to display" in each for each in heard)
            advice = NO_DISPLAY if unreachable else f"Qt could not start: {heard[0]}\n{for_qt()}"
            print(f"warboard: {advice}", file=sys.stderr, flush=True)
            os._exit(2)

    qInstallMessageHandler(listen)
    app = Application()
    qInstallMessageHandler(None)
    return app


def run(game: Document, path: Path | None, problem: str = "") -> int:
    app = _start_qt()
    app.setApplicationName("Warboard")
    apply_theme(app)
    icon = QPixmap()
    icon.loadFromData(assets.read("theme/icon.svg"))
    app.setWindowIcon(QIcon(icon))
    window = Window(game, path) if isinstance(game, Game) else Window(game_from(b'{"format": 1}'))
    mishaps = Mishaps(window.banner)
    window.worker.crashed.connect(mishaps.report)
    sys.excepthook = mishaps.caught
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def open_given() -> None:
        while app.given:
            # macOS also repeats the file that was named on the command line.
            if (given := app.given.pop(0)) != (path and path.absolute()) or window.session.path != path:
                window.files.open(given)

    def finish() -> None:
        gc.enable()
        from desktop.features import furnish

        furnish(window)
        if not isinstance(game, Game):
            window.files.replace_game(game, path, seen=fingerprint(path))
        window.session.resume()
        gc.freeze()  # Otherwise a collection walks all that has been loaded, in the middle of a drag.
        app.file_given.connect(open_given)
        open_given()
        window.started.emit()
        if problem:
            window.banner.complain(problem)

    # The table shows first: loading the rest takes as long again.
    window.canvas.painted.connect(
        lambda: QTimer.singleShot(0, finish), Qt.ConnectionType.SingleShotConnection
    )
    window.show()
    try:
        return app.exec()
    finally:
        window.worker.close()
