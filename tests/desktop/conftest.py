from functools import partial

import pytest

from desktop.features import furnish
from desktop.shell.theme import apply_theme
from desktop.shell.worker import Worker
from desktop.window import Window
from tests.desktop.player import Player


@pytest.fixture
def qtbot(qtbot):
    """Patient enough for a slow machine that is also compiling kernels."""
    for name in ("waitUntil", "waitSignal", "waitActive"):
        setattr(qtbot, name, partial(getattr(qtbot, name), timeout=120_000))
    return qtbot


@pytest.fixture
def make_window(qtbot, qapp):
    """Opens a game in the real window, and returns a Player at its mouse and keys."""
    apply_theme(qapp)
    windows = []

    def make(game, size=(1366, 768), processes=False, folded=False):
        window = Window(game, worker=Worker(processes=processes))
        furnish(window)
        for fold in () if folded else window.inspector.folds.values():
            fold.heading.setChecked(True)
        window.worker.crashed.connect(pytest.fail)
        windows.append(window)
        window.resize(*size)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return Player(window, qtbot)

    yield make
    for window in windows:
        window.session.dirty = False
        window.close()
        assert not window.worker.jobs
        window.deleteLater()
