"""Opening the window, or saying why it cannot open."""

import gc
import os
import sys
from pathlib import Path

import assets
from desktop.shell.advice import NO_DISPLAY
from rules.core.stored import InputError


def launch(path: Path | None) -> int:
    gc.disable()  # Until the table shows: a collection now would only walk what has just been imported.
    try:
        return _open(path)
    finally:
        gc.enable()


def _open(path: Path | None) -> int:
    from rules.documents import load_document
    from rules.games import game_from

    game, problem = None, ""
    try:
        game = load_document(path) if path else None
    except InputError as error:
        if not hasattr(sys, "frozen"):
            raise
        path, problem = None, str(error)  # After a double click there is no terminal to say it in.
    if game is None:
        game = game_from(assets.read("samples/deployment.warboard"))
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise InputError(NO_DISPLAY)
    from desktop.application import run

    return run(game, path, problem)
