"""The game's name in the top bar, with the ways to another game or another table."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from desktop.shell.actions import Actions
from desktop.shell.bars import menu_button
from desktop.shell.session import AnySession
from desktop.shell.widgets import tip

NAME_PIXELS = 220


def add_game_menu(session: AnySession, actions: Actions, *groups: tuple[str, ...]) -> None:
    """Each group is the ids of some actions."""
    menu = QMenu(actions.top_bar)
    menu.setToolTipsVisible(True)
    for group in groups:
        menu.addActions([actions[name] for name in group])
        menu.addSeparator()
    chooser = menu_button(menu, "", "game")
    actions.top_bar.left.addWidget(chooser)

    def refresh() -> None:
        name = " ".join((session.settled_board.terrain.source.name or session.game.title).split())
        short = chooser.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, NAME_PIXELS)
        if (text := f"{short or 'Your table'} ▾".replace("&", "&&")) != chooser.text():
            chooser.setText(text)
            chooser.setToolTip(tip(f"{name}\nChange the table, or the game".strip()))
            actions.top_bar.refresh()

    session.changed.connect(refresh)
