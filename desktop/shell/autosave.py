"""A copy of unsaved work, offered back after a crash, and the list under Recover.

Each window keeps one file in the autosave folder, and holds a lock beside it. A file whose lock nobody
holds was left by a Warboard that did not close.
"""

import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtWidgets import QListWidget, QWidget

from desktop.shell.actions import Actions, Entry
from desktop.shell.banner import Banner
from desktop.shell.fields import tipped
from desktop.shell.files import Files
from desktop.shell.layout import DIALOG_MARGIN, Dialog, add_widgets, row, stack
from desktop.shell.session import AnySession, Mode
from desktop.shell.widgets import button, label
from rules.core.stored import InputError, home
from rules.documents import Document, encode_document
from rules.record.game import Game
from rules.record.game_file import GameEncoder
from rules.record.writing import kept_copies, name_of_copy, write_atomically


class _Origin(msgspec.Struct, frozen=True):
    """Stored beside an autosave: the game's name, the file that it came from, and where the player was."""

    format: int = 1
    name: str = "Untitled"
    path: Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")] = ""
    seen: str = ""
    """That file's fingerprint."""
    node: int | None = None
    mode: Mode = "plan"
    recording: bool = False


class _Slot:
    """One autosave's files. Only the writing thread touches them while the slot is in use."""

    def __init__(self, path: Path) -> None:
        self.path, self._note = path, path.with_suffix(".json")
        self.lock = QLockFile(str(path.with_suffix(".lock")))
        self.lock.setStaleLockTime(0)
        self._encoder = GameEncoder()
        self._written: Document | None = None
        self._noted = _Origin()

    def origin(self) -> _Origin:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._note.read_bytes(), type=_Origin)
        return _Origin()

    def write(self, game: Document, origin: _Origin) -> None:
        with suppress(OSError):  # The writing below says what is wrong.
            self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self.lock.isLocked():
            self.lock.tryLock(0)
        if (origin.path, origin.seen) != (self._noted.path, self._noted.seen):
            self.clear()  # A game must never be found beside another game's path.
        if origin != self._noted:
            write_atomically(self._note, msgspec.json.encode(origin))
            self._noted = origin
        if game is not self._written:
            data = self._encoder.encode(game) if isinstance(game, Game) else encode_document(game)
            write_atomically(self.path, data, outlives=lambda _: True)
            self._written = game

    def clear(self) -> None:
        self._written, self._noted = None, _Origin()
        for path in (self.path, self._note):
            with suppress(OSError):
                path.unlink()

    def give_up(self) -> None:
        self.clear()
        self.lock.unlock()


class Autosave(QObject):
    was_recording = Signal()
    """The game that has been recovered was being recorded."""
    _failed = Signal(str)

    def __init__(self, session: AnySession, banner: Banner, files: Files, parent: QWidget) -> None:
        super().__init__(session)
        self._banner, self._files, self._parent, self._session = banner, files, parent, session
        self._folder = home() / "autosave"
        self._slot = _Slot(self._folder / f"{uuid.uuid4().hex}.warboard")
        self._thread = ThreadPoolExecutor(1)
        self._copy: Document | None = None
        """The game or event as last edited, while it is unsaved."""
        self._waiting: Future[None] | None = None
        self._failing = self._closed = False
        for signal in (session.edited, session.saved, session.opened, session.touched):
            signal.connect(self._take_copy)
        for signal in (session.changed, session.mode_changed, session.touched):
            signal.connect(self._keep_up)
        self._failed.connect(banner.complain)

    def _take_copy(self) -> None:
        self._copy = self._files.document() if self._session.dirty else None
        if not self._copy:
            self._submit(self._slot.clear)

    def _keep_up(self) -> None:
        """Every edit is followed by `changed`. A mere step through the game writes only the note."""
        session, files = self._session, self._files
        if self._copy:
            path = str(session.path.resolve()) if session.path else ""
            origin = _Origin(1, files.name, path, files.seen, session.node, session.mode, session.recording)
            self._submit(partial(self._write, self._copy, origin))

    def _submit(self, job: Callable[[], None]) -> None:
        if self._waiting:
            self._waiting.cancel()  # Only the latest state is worth writing.
        self._waiting = None if self._closed else self._thread.submit(job)

    def _write(self, game: Document, origin: _Origin) -> None:
        try:
            self._slot.write(game, origin)
        except (InputError, UnicodeError) as error:
            if not self._failing:
                self._failed.emit(f"Autosave is not working, so save your game yourself. {error}")
            self._failing = True
        else:
            self._failing = False

    def flush(self) -> None:
        """Waits until all that has happened is on the disk."""
        if self._waiting:
            self._waiting.result()

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown(cancel_futures=True)
        self._slot.give_up()

    def _left_behind(self) -> list[_Slot]:
        """The autosaves that no running Warboard holds, the newest first."""
        free = []
        with suppress(OSError):
            found = (path for path in self._folder.glob("[!.]*.warboard") if path != self._slot.path)
            for slot in map(_Slot, sorted(found, key=lambda path: -path.stat().st_mtime)):
                if slot.lock.tryLock(0):
                    slot.lock.unlock()
                    free.append(slot)
        return free

    def offer(self) -> None:
        for slot in self._left_behind()[:1]:
            self._banner.tell(
                f"Warboard closed without saving “{slot.origin().name}” ({_when(slot.path)}).",
                ("Recover", partial(self._recover, slot.path, slot)),
                ("Discard", partial(self._discard, slot)),
            )

    def list_all(self) -> None:
        rows = [
            (f"{slot.origin().name} · unsaved, {_when(slot.path)}", partial(self._recover, slot.path, slot))
            for slot in self._left_behind()
        ] + [
            (f"{name_of_copy(path)} · replaced, {_when(path)}", partial(self._recover, path))
            for path in kept_copies()
        ]
        if rows:
            RecoverDialog(self._parent, [name for name, _ in rows], lambda index: rows[index][1]()).open()
        else:
            self._banner.tell("There is no unsaved game, and no replaced one, to recover.")

    def _recover(self, path: Path, slot: _Slot | None = None) -> None:
        """A replaced game opens with no file, so that saving it cannot undo what replaced it."""
        self._files.read(path, lambda game, _: self._recovered(game, slot))

    def _recovered(self, game: Document, slot: _Slot | None) -> None:
        origin = slot.origin() if slot else _Origin()
        own = Path(origin.path) if origin.path else None
        if self._files.replace_game(game, own, dirty=True, seen=origin.seen) and slot:
            if isinstance(game, Game):
                self._session.go_to(origin.node if origin.node in game.nodes else game.end)
                self._session.set_mode(origin.mode)
            if origin.recording:
                self.was_recording.emit()
                self._keep_up()
            self.flush()
            if not self._failing:
                self._discard(slot)

    def _discard(self, slot: _Slot) -> None:
        if slot.lock.tryLock(0):
            slot.give_up()
        self.offer()


def _when(path: Path) -> str:
    return f"{datetime.fromtimestamp(path.stat().st_mtime):%d %b, %H:%M}"


class RecoverDialog(Dialog):
    def __init__(self, parent: QWidget, names: list[str], recover: Callable[[int], object]) -> None:
        super().__init__(parent, "Recover")
        self.games = tipped(QListWidget(), "The newest are first")
        self.games.addItems(names)
        self.games.setCurrentRow(0)
        self.games.itemDoubleClicked.connect(self.accept)
        self.accepted.connect(lambda: recover(self.games.currentRow()))
        go = button("Recover", "Put this game on the table. No file changes", self.accept, primary=True)
        go.setDefault(True)
        layout = stack(self, margin=DIALOG_MARGIN)
        layout.addWidget(label("Games left unsaved by a crash, and games that were saved over.", "muted"))
        add_widgets(layout, self.games, row(button("Cancel", "Close this list", self.reject), go))
        self.resize(520, 360)


def add_autosave(
    session: AnySession, banner: Banner, actions: Actions, files: Files, parent: QWidget
) -> Autosave:
    autosave = Autosave(session, banner, files, parent)
    actions.add(
        Entry("file.recover", "Recover…", "File", autosave.list_all,
              "Bring back a game that a crash left unsaved, or that was saved over", order=6)
    )  # fmt: skip
    return autosave
