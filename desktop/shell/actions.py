"""The one table of actions that feeds the menus, the bars, the shortcuts and the help sheet."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QPushButton, QToolBar

from desktop.shell import theme
from desktop.shell.bars import RAIL, Rail, Shelf, TopBar
from desktop.shell.session import MODES, AnySession, Mode
from desktop.shell.widgets import button, tip
from rules.core.stored import Side

MENUS = ("File", "Edit", "Army", "Table", "Tools", "View", "Plan", "Game", "Help")


@dataclass(frozen=True)
class Where:
    """The rulesets and modes in which something is on offer. No rulesets means all."""

    rulesets: tuple[str, ...] = ()
    modes: tuple[Mode, ...] = MODES

    def holds(self, session: AnySession) -> bool:
        return session.mode in self.modes and (not self.rulesets or session.game.ruleset.id in self.rulesets)


EVERYWHERE = Where()
IN_40K = Where(("40k-11",))
PLAIN = "view.plain"
"""The choice of no overlay."""


@dataclass(frozen=True)
class Entry:
    id: str
    text: str
    menu: str
    """One of MENUS, or a submenu such as "File/Export"."""
    run: Callable[[], object]
    tip: str
    keys: tuple[str, ...] = ()
    icon: str = ""
    order: int = 50
    """Its place in the menu and on the shelf. A line divides each ten from the next."""
    shelf: Shelf | None = None
    """Where it stands in the top bar or the rail."""
    on_right_click: bool = False
    where: Where = EVERYWHERE
    enabled: Callable[[], bool] | None = None
    checked: Callable[[], bool] | None = None
    short: str = ""
    """Its words in the top bar, if they are not its `text`."""
    side: Side | None = None
    """The menu says this player's name where `text` has their side, as "Attacker"."""


class Actions:
    def __init__(self, window: QMainWindow, session: AnySession) -> None:
        self._window, self._session = window, session
        self.top_bar, self.rail, top = TopBar(), Rail(), QToolBar("Modes", movable=False)
        top.toggleViewAction().setVisible(False)
        top.addWidget(self.top_bar)
        window.addToolBar(top)
        window.addToolBar(Qt.ToolBarArea.LeftToolBarArea, self.rail)
        self.entries: dict[str, Entry] = {}
        self._actions: dict[str, QAction] = {}
        self._setting: tuple[Mode, str] | None = None
        self._allowed: Callable[[str], bool] = lambda _: True
        self._menus = {name: window.menuBar().addMenu(f"&{name}") for name in MENUS}
        for signal in (session.changed, session.selection_changed, session.mode_changed):
            signal.connect(self.refresh)
        session.previewing_changed.connect(self.refresh)

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def add(self, *entries: Entry) -> None:
        for entry in entries:
            assert entry.id not in self.entries, entry.id
            action = QAction(entry.text, self._window)
            action.setShortcuts([QKeySequence(key) for key in entry.keys])
            action.setIconText(entry.short or entry.text)
            action.setCheckable(entry.checked is not None)
            action.setToolTip(tip(f"{entry.tip} ({keys_text(entry)})" if entry.keys else entry.tip))
            action.setMenuRole(QAction.MenuRole.NoRole)
            if entry.icon:
                action.setIcon(theme.icon(entry.icon))
                action.setIconVisibleInMenu(entry.checked is None)
            action.triggered.connect(lambda _=False, entry=entry: self._run(entry))
            self.entries[entry.id], self._actions[entry.id] = entry, action

    def button(self, name: str, text: str) -> QPushButton:
        """For a panel: it runs that entry, and has its tip."""
        return button(text, self.entries[name].tip, self[name].trigger)

    def allow(self, allowed: Callable[[str], bool]) -> None:
        """Only the entries whose ids pass are on offer."""
        self._allowed, self._setting = allowed, None
        self.refresh()

    def _run(self, entry: Entry) -> None:
        try:
            # With Ctrl, an overlay is laid over those on show.
            adding = QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier
            if entry.shelf == "overlays" and entry not in self.overlays_on() and not adding:
                self.clear_overlays()
            entry.run()
        finally:
            self.refresh()

    def overlays_on(self) -> list[Entry]:
        """Those that `run` would switch off."""
        shelved = (e for e in self.entries.values() if e.shelf == "overlays" and e.id != PLAIN)
        return [e for e in shelved if e.where.holds(self._session) and e.checked and e.checked()]

    def clear_overlays(self) -> None:
        for entry in self.overlays_on():
            entry.run()

    def ordered(self) -> list[Entry]:
        return sorted(self.entries.values(), key=lambda entry: entry.order)

    def menu(self, path: str) -> QMenu:
        if path not in self._menus:
            parent, _, name = path.rpartition("/")
            self._menus[path] = self.menu(parent).addMenu(name)
        return self._menus[path]

    def build(self) -> None:
        """Fills the menus and the bars, once all the entries are in."""
        last: dict[str, int] = {}
        for entry in self.ordered():
            top = entry.menu if entry.menu in self._menus else entry.menu.rpartition("/")[0]
            if last.setdefault(top, entry.order // 10) != entry.order // 10:
                self.menu(top).addSeparator()
            last[top] = entry.order // 10
            self.menu(entry.menu).addAction(self[entry.id])
            self.menu(entry.menu).setToolTipsVisible(True)
            if entry.side:
                self.menu(entry.menu).aboutToShow.connect(partial(self._name_player, entry, entry.side))
        for shelf in get_args(Shelf):
            for action in (self[entry.id] for entry in self.ordered() if entry.shelf == shelf):
                self.rail.add(action) if shelf in RAIL else self.top_bar.add(shelf, action)
            if shelf in RAIL[:-1]:
                self.rail.addSeparator()
        self._setting = None
        self.refresh()

    def _name_player(self, entry: Entry, side: Side) -> None:
        name = " ".join(self._session.settled_board.names[side].split()).replace("&", "&&")
        self[entry.id].setText(entry.text.replace(side.capitalize(), name))

    def right_click_menu(self) -> QMenu:
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        offered = [entry for entry in self.ordered() if entry.on_right_click and self[entry.id].isEnabled()]
        for name in MENUS:
            menu.addActions([self[entry.id] for entry in offered if entry.menu.split("/")[0] == name])
            menu.addSeparator()
        return menu

    def refresh(self) -> None:
        """This runs several times for each action, so it touches only what has changed."""
        setting = (self._session.mode, self._session.game.ruleset.id)
        moved, self._setting = setting != self._setting, setting
        for entry in self.entries.values():
            if moved or entry.enabled or entry.checked:
                self._update(entry, moved)
        if moved:
            for menu in reversed(self._menus.values()):
                offers = any(each.isVisible() and not each.isSeparator() for each in menu.actions())
                menu.menuAction().setVisible(offers)
            self.top_bar.refresh()

    def _update(self, entry: Entry, moved: bool) -> None:
        action, offered = (
            self._actions[entry.id],
            entry.where.holds(self._session) and self._allowed(entry.id),
        )
        if moved:
            action.setVisible(offered)
        if moved or offered:
            action.setEnabled(offered and (entry.enabled is None or entry.enabled()))
            if entry.checked is not None:
                action.setChecked(entry.checked())


def keys_text(entry: Entry) -> str:
    return ", ".join(QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText) for key in entry.keys)
