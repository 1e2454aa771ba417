"""Opening, saving and dropping files, and the prompt for unsaved work."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from PySide6.QtCore import QDir, QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from desktop.shell.actions import Actions, Entry
from desktop.shell.banner import Banner, reporting
from desktop.shell.prompts import Button, agreed, ask
from desktop.shell.session import AnySession
from rules.core.stored import InputError
from rules.documents import Document, encode_document, load_document, save_document, starts_as_event
from rules.record.game import Game
from rules.record.writing import SUFFIX, check_output, fingerprint, holds_game, keep_copy, same_file

if TYPE_CHECKING:
    from rules.w40k.event.event import Event

GAMES = f"Warboard games and events (*{SUFFIX})"
MOST_RECENT = 10
KEPT = "What the file held before is kept under File > Recover."


class Binder(Protocol):
    """Holds an event, whose cells take turns on the table. The session has its path and dirty mark."""

    contents: "Event | None"

    def read(self, path: Path, then: Callable[[Document, str], object]) -> None: ...

    def open(self, event: "Event", path: Path | None, dirty: bool) -> None: ...

    def close(self) -> None: ...


class Files:
    def __init__(
        self, session: AnySession, banner: Banner, actions: Actions, settings: QSettings, parent: QWidget
    ) -> None:
        self._session, self._banner, self._actions = session, banner, actions
        self._settings, self._parent = settings, parent
        self.openers: list[Callable[[Path], bool]] = []
        """Each may take a dropped or opened file that is no game, and says whether it did."""
        self.text_openers: list[Callable[[str], bool]] = []
        self.binder: Binder | None = None
        self.seen = ""
        """The fingerprint of the game's file when this window last read or wrote it."""
        self._file: Path | None = None
        session.opened.connect(self._note_file)
        actions.add(
            Entry("file.open", "Open…", "File", self.ask_open, "Open a game or event", ("Ctrl+O",), order=3),
            Entry("file.forget", "Clear the List", "File/Open Recent", partial(self._remember, None),
                  "Forget the recent files", order=4),
            Entry("file.save", "Save", "File", self.save, "Save the game or event", ("Ctrl+S",), order=10),
            Entry("file.save_as", "Save As…", "File", self.save_as, "Save the game under another name",
                  ("Ctrl+Shift+S",), order=11),
            Entry("file.quit", "Quit", "File", parent.close, "Close Warboard", ("Ctrl+Q",), order=99),
        )  # fmt: skip

    def ask_to_read(self, title: str, kinds: str) -> Path | None:
        chosen, _ = QFileDialog.getOpenFileName(
            self._parent, title, self._folder(), f"{kinds};;All files (*)"
        )
        return self._chosen(chosen)

    def ask_to_write(self, title: str, kinds: str, name: str) -> Path | None:
        """A file for anything but the game itself, which is known to be writable before the work starts.

        It is offered beside the game's own file, if there is one.
        """
        own = self._session.path
        path = self._ask_name(title, kinds, str(own.absolute().parent / name) if own else name)
        try:
            if path:
                check_output(path, [("the game's own file", self._session.path)])
        except InputError as error:
            ask(self._parent, str(error), Button.Ok)
            return None
        if path and not name.endswith(SUFFIX) and holds_game(path):
            question = f"{path.name} holds a game, which would be kept under File > Recover. Replace it?"
            return path if agreed(self._parent, question) else None
        return path

    def _ask_name(self, title: str, kinds: str, name: str) -> Path | None:
        """`name` is the suggested file name, whose ending is added to a name without one."""
        chosen, _ = QFileDialog.getSaveFileName(self._parent, title, str(Path(self._folder(), name)), kinds)
        if chosen and not Path(chosen).suffix:
            chosen += Path(name).suffix
            if Path(chosen).exists():
                return self._ask_name(title, kinds, chosen)
        return self._chosen(chosen)

    def _folder(self) -> str:
        return str(self._settings.value("folder", QDir.homePath()))

    def _chosen(self, name: str) -> Path | None:
        if name:
            self._settings.setValue("folder", str(Path(name).parent))
        return Path(name) if name else None

    def document(self) -> Document:
        """A copy of what Save would write."""
        return (self.binder and self.binder.contents) or self._session.as_seen()

    @property
    def name(self) -> str:
        """The game's or the event's name, fit for a file."""
        event = self.binder and self.binder.contents
        title = (event.title or "Event") if event else self._session.game.title
        name = self._session.path.stem if self._session.path else title
        return "".join(c for c in name if c.isalnum() or c in " -_").strip()[:80] or "Untitled"

    def ask_open(self) -> None:
        if path := self.ask_to_read("Open", GAMES):
            self.open(path)

    def read(self, path: Path, then: Callable[[Document, str], object]) -> None:
        """`then` gets it and its fingerprint. An event holds many games, so the worker reads it."""
        if self.binder and starts_as_event(path):
            self.binder.read(path, then)
            return
        with reporting(self._banner.complain):
            seen = fingerprint(path)
            then(load_document(path), seen)

    def open(self, path: Path) -> None:
        with reporting(self._banner.complain):
            if path.suffix.lower() == SUFFIX or not any(opener(path) for opener in self.openers):
                self.read(path, partial(self._opened, path))

    def _opened(self, path: Path, game: Document, seen: str) -> None:
        with reporting(self._banner.complain):
            if not self.may_leave():
                return
            if fingerprint(path) != seen:  # As when the player has just answered Save.
                seen, game = fingerprint(path), load_document(path)
            self._show(game, path, seen)
            self._session.resume()
            self._remember(path)

    def replace_game(
        self, game: Document, path: Path | None = None, *, dirty: bool = False, seen: str = ""
    ) -> bool:
        """Opens another game or an event, unless the player would rather keep unsaved work."""
        if leaving := self.may_leave():
            self._show(game, path, seen, dirty)
        return leaving

    def _show(self, game: Document, path: Path | None, seen: str, dirty: bool = False) -> None:
        self._banner.hide()
        self._file, self.seen = path, seen
        if self.binder:
            self.binder.close()
        if isinstance(game, Game):
            self._session.open(game, path, dirty=dirty)
        elif self.binder:
            self.binder.open(game, path, dirty)

    def _note_file(self) -> None:
        """The game that the window starts with was read before there was a window."""
        if self._session.path != self._file:
            self._file, self.seen = self._session.path, fingerprint(self._session.path)

    def save(self) -> bool:
        return self.save_to(self._session.path) if self._session.path else self.save_as()

    def save_as(self, name: str = "") -> bool:
        path = self._ask_name("Save", GAMES, name or self.name + SUFFIX)
        return path is not None and self.save_to(path)

    def save_to(self, path: Path) -> bool:
        try:
            if self._file and same_file(path, self._file) and fingerprint(path) not in ("", self.seen):
                answer = ask(
                    self._parent,
                    f"{path.name} has changed since this window read or saved it.",
                    Button.Save | Button.Reset | Button.Apply | Button.Cancel,
                    {Button.Save: "Save a Copy…", Button.Reset: "Reload", Button.Apply: "Replace"},
                    "Another window or program has written it. Save your version as a copy, reload the file, "
                    "or replace it. The version that gives way is kept under File > Recover.",
                )
                if answer == Button.Reset:
                    self._reload(path)
                if answer != Button.Apply:
                    return answer == Button.Save and self.save_as(str(path.with_stem(f"{path.stem} (copy)")))
            kept = save_document(self.document(), path)
        except InputError as error:
            self._banner.complain(str(error))
            return False
        self._file, self.seen = path, fingerprint(path)
        self._session.mark_saved(path)
        self._remember(path)
        if kept:
            self._banner.tell(f"Saved. {KEPT}")
        return True

    def _reload(self, path: Path) -> None:
        seen, game = fingerprint(path), load_document(path)
        keep_copy(path, encode_document(self.document()))
        self._show(game, path, seen)
        self._banner.tell("Reloaded. Your version is kept under File > Recover.")

    def may_leave(self) -> bool:
        if not self._session.dirty:
            return True
        answer = ask(
            self._parent, f"Save your changes to {self.name}?", Button.Save | Button.Discard | Button.Cancel
        )
        return self.save() if answer == Button.Save else answer == Button.Discard

    def recent(self) -> list[Path]:
        return [Path(name) for name in str(self._settings.value("recent", "")).splitlines()]

    def _remember(self, path: Path | None) -> None:
        self._settings.sync()  # Another window may have added to the list.
        paths = dict.fromkeys([path.resolve(), *self.recent()] if path else [])
        self._settings.setValue("recent", "\n".join(map(str, list(paths)[:MOST_RECENT])))
        self._settings.sync()
        self.list_recent()

    def list_recent(self) -> None:
        menu, forget = self._actions.menu("File/Open Recent"), self._actions["file.forget"]
        menu.clear()
        for path in self.recent():
            action = menu.addAction(path.name.replace("&", "&&"))
            action.triggered.connect(
                lambda _=False, path=path: self.open(path), Qt.ConnectionType.QueuedConnection
            )
        menu.addSeparator()
        menu.addAction(forget)
