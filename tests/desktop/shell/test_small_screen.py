"""The window clips no text on a small screen, in any mode, page or ruleset."""

from pathlib import Path

import pytest
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QAbstractButton, QLabel, QScrollArea, QToolButton

from rules.fantasy.ruleset import sample_game
from rules.games import load_game
from tests.support.kernels import kernels  # noqa: F401

GAMES = {
    "deployment": lambda: load_game(Path("assets/samples/deployment.warboard")),
    "battle": lambda: load_game(Path("assets/samples/annotated.warboard")),
    "fantasy": sample_game,
}


def is_short(each):
    if isinstance(each, QLabel) and each.wordWrap():
        return each.heightForWidth(each.width()) > each.height()
    return each.sizeHint().width() > each.width() or each.fontMetrics().height() > each.height()


def clipped(window, size):
    if window.size() != size:
        yield f"it is {window.width()} x {window.height()}"
    for area in window.findChildren(QScrollArea):
        if area.isVisible() and (over := area.widget().width() - area.viewport().width()) > 0:
            yield f"a panel is {over} too wide"
    if any(each.isVisible() for each in window.findChildren(QToolButton, "qt_toolbar_ext_button")):
        yield "a bar overflows"
    for each in (*window.findChildren(QAbstractButton), *window.findChildren(QLabel)):
        if each.isVisible() and each.text() and is_short(each):
            yield each.text()


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize("name", GAMES)
def test_no_label_or_button_is_clipped(make_window, name):
    player, faults = make_window(GAMES[name](), folded=True), set()
    window, session, pages = player.window, player.session, player.window.panels
    session.select_unit(next(squad.id for squad in session.board.squads if squad.pieces))
    for mode in ("plan", "play", "review"):
        session.set_mode(mode)
        for page in filter(pages.isTabVisible, range(pages.count())):
            pages.setCurrentIndex(page)
            for size in (QSize(1366, 768), QSize(1280, 720)):
                window.resize(size)
                for _ in range(5):  # Layouts take a few turns of the event loop to settle.
                    player.qtbot.wait(20)
                    if not (found := list(clipped(window, size))):
                        break
                faults |= {(mode, pages.tabText(page), size.width(), each) for each in found}
    assert sorted(faults) == []
