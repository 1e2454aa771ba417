"""A player's evening, in the application as `warboard` starts it. Each step prints its name as it begins."""

import math
import os
import sys
import traceback
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog

from desktop.cli import main
from desktop.window import Window
from tests.desktop.player import Player


def wait(ms):
    loop = QEventLoop()
    QTimer.singleShot(ms, loop.quit)
    loop.exec()


def settle(window):
    """Until a second has passed with no work."""
    quiet = 0
    while quiet < 10:
        wait(100)
        quiet = 0 if window.worker.jobs else quiet + 1


def dialog():
    return QApplication.activeModalWidget()


def steps(player, folder):
    window, session = player.window, player.session
    yield "Safe ground and the checklist"
    settle(window)
    assert "Checking" not in player.reads()

    yield "Drags"
    for squad in [each for each in session.board.squads if each.side == "attacker" and each.pieces][:2]:
        (x, y), node = squad.pieces[0].base.at, session.node
        player.press((x, y))
        for frame in range(1, 41):
            player.hover((x + 4 * math.sin(frame / 7), y + frame / 20))
            wait(16)
        player.release((x + 4 * math.sin(40 / 7), y + 2))
        assert session.node != node
        settle(window)

    yield "A suggestion"
    node = session.node
    player.do("deploy.suggest")
    settle(window)
    assert session.node != node

    yield "A new game from lists"
    session.dirty, game = False, session.game
    player.do("file.new")
    settle(window)
    for picker, army in ((dialog().mine, "gunline"), (dialog().theirs, "horde")):
        picker.choose(army)
        settle(window)
    dialog().go.click()
    settle(window)
    assert session.game is not game

    yield "The computer's turn"
    session.select_unit(next(each.id for each in session.board.squads if each.side == "attacker"))
    player.do("play.their_turn")
    settle(window)
    assert session.position.turn.round

    yield "Exports"
    for suffix in (".pdf", ".html", ".png"):
        path = folder / f"evening{suffix}"
        QFileDialog.getSaveFileName = lambda *_, path=path: (str(path), "")
        player.do("file.export")
        wait(100)
        dialog().form.setCurrentIndex(dialog().form.findData(suffix))
        player.push("Export", dialog())
        settle(window)
        assert path.stat().st_size


def spend(folder):
    def play(window):
        status = 1
        try:
            for step in steps(Player(window, None), Path(folder)):
                print(step, flush=True)
            status = 0
        except Exception:
            traceback.print_exc()
        window.worker.close()
        os._exit(status)

    def show(window):
        window.resize(1366, 768)
        window.worker.crashed.connect(lambda cause: print(cause, file=sys.stderr))
        window.started.connect(lambda: QTimer.singleShot(0, lambda: play(window)))
        window.setVisible(True)

    Window.show = show
    main([])
