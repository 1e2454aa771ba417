"""The open event, and which of its cells is on the table. What is done there is at once the cell's plan."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from desktop.shell.banner import Banner, Offer
from desktop.shell.session import Session
from desktop.shell.worker import Worker
from rules.documents import Document, Parcel, parcel_of
from rules.record.game import Game
from rules.record.node import ROOT, Node
from rules.w40k.event.event import Cell, Event, Key, plan_of
from rules.w40k.ruleset import RULESET
from rules.w40k.state.position import Position

OPENING, READING = "event.opening", "event.reading"


class EventDesk(QObject):
    changed = Signal()
    closed = Signal()
    turned = Signal()
    """Between the grid, a cell, and a game that is no part of an event."""

    def __init__(self, session: Session[Position], worker: Worker, banner: Banner) -> None:
        super().__init__(session)
        self._session, self._worker, self._banner = session, worker, banner
        self.contents: Event | None = None
        self.on_grid = False
        self.key: Key | None = None
        """The cell whose game the session holds. It stays there behind the grid, with its undo."""
        self.opening: Key | None = None
        self._opened_as = Cell()
        self._stored: Game[Position] | None = None
        """What the cell held when it and the table last agreed."""
        self._plan = self._start = Position()
        session.edited.connect(partial(self._follow, True))
        session.changed.connect(partial(self._follow, False))

    def read(self, path: Path, then: Callable[[Document, str], object]) -> None:
        def done(parcel: Parcel) -> None:
            self._banner.hide()
            then(parcel.unpacked(), parcel.seen)

        self._worker.run(READING, parcel_of, path, done=done, label="Opening the file")
        if self.on_grid:  # It has no status bar.
            self._banner.tell("Opening the file…")

    def open(self, event: Event, path: Path | None, dirty: bool) -> None:
        self.contents, self.on_grid = event, True
        self._clear_table(path, dirty)
        self.turned.emit()
        self.changed.emit()

    def close(self) -> None:
        self._worker.cancel(READING)
        if self.contents:
            self._worker.cancel(OPENING)
            self.contents, self.key, self.opening, self.on_grid = None, None, None, False
            self.closed.emit()
            self.turned.emit()

    def _clear_table(self, path: Path | None, dirty: bool) -> None:
        self.key = None
        self._session.set_mode("plan")
        self._session.open(Game(RULESET, Position()), path, dirty=dirty)

    def set(self, event: Event, *, unsaved: bool = True) -> None:
        self.contents = event
        if self.on_grid and self.key and not self.agrees(self.key):
            self._clear_table(self._session.path, self._session.dirty)
        if unsaved:
            self._session.touch()
        self.changed.emit()

    def agrees(self, key: Key) -> bool:
        """Whether the session holds what this cell does."""
        cell = self.contents.cells.get(key) if self.contents else None
        return key == self.key and cell is not None and cell.game is self._stored

    def edit(self, event: Event, said: str, *offers: Offer) -> None:
        """A change from the grid, which can be taken back until the player does something else."""
        before = self.contents
        assert before
        self._worker.cancel(OPENING)
        self.opening = None
        if self.key and not self._stored:  # Its line-up may be of lists that have gone.
            self._clear_table(self._session.path, self._session.dirty)
        self.set(event)
        self._banner.tell(said, *offers, ("Take it back", partial(self._take_back, before, event)))

    def _take_back(self, before: Event, after: Event) -> None:
        """A plan that has come since stays, where the change left its cell alone."""
        if now := self.contents:
            for key in before.cells.keys() & after.cells.keys() & now.cells.keys():
                if before.cells[key].game is after.cells[key].game and before.matchup(key) == now.matchup(
                    key
                ):
                    before = before.with_cell(key, now.cells[key])
            self.set(before)

    def show_grid(self) -> None:
        if self.contents:
            self._session.interrupted.emit()
            self._worker.cancel(OPENING)
            self._banner.hide()
            self.on_grid, self.opening = True, None
            self.set(self.contents, unsaved=False)
            self.turned.emit()

    def show_cell(self, key: Key, then: Callable[[], object] = lambda: None) -> None:
        from rules.w40k.event.tables import fresh_game

        if not (event := self.contents) or key not in event.cells:
            return
        self._worker.cancel(OPENING)
        if self.agrees(key):
            self._uncover(then)
        elif game := event.cells[key].game:
            self._put_on_table(key, then, game)
        else:
            self.opening = key
            done = partial(self._put_on_table, key, then)
            self._worker.run(
                OPENING, fresh_game, event.matchup(key), done=done, failed=self._fail, label="Lining up"
            )
            self.changed.emit()

    def _fail(self, cause: str) -> None:
        self.opening = None
        self._banner.complain(cause)
        self.changed.emit()

    def _put_on_table(self, key: Key, then: Callable[[], object], otherwise: Game[Position]) -> None:
        session, self.key = self._session, None
        assert self.contents
        self._opened_as = cell = self.contents.cells[key]
        session.set_mode("plan")
        session.open((cell.game or otherwise).copy(), session.path, dirty=session.dirty)
        self.key, self._stored, self._start = key, cell.game, session.game.start
        self._plan = plan_of(session.game)
        session.side_taken.emit(key.side)
        self._uncover(then)

    def _uncover(self, then: Callable[[], object]) -> None:
        assert self.contents
        assert self.key
        self.on_grid, self.opening = False, None
        self._banner.hide()
        self.turned.emit()
        self.changed.emit()
        if notes := self.contents.cells[self.key].notes:
            self._banner.tell("\n".join(notes), ("Noted", self._noted))
        then()

    def _noted(self) -> None:
        if self.contents and self.key:
            self.set(self.contents.with_cell(self.key, replace(self.contents.cells[self.key], notes=())))

    def _follow(self, edited: bool) -> None:
        """Going to another kept plan is no edit of the game, but it is the choice of that plan."""
        if not (self.contents and self.key):
            return
        seen = self._session.as_seen()
        plan = plan_of(seen)
        if not edited and plan == self._plan:
            return
        first, now = self._opened_as, self.contents.cells[self.key]
        bare = (
            seen.nodes == {ROOT: Node(ROOT)} and seen.start == self._start and not (seen.pins or seen.photo)
        )
        cell = (first if plan == first.plan != now.plan else now).holding(
            None if bare and not first.game else seen
        )
        self._stored, self._plan = cell.game, plan
        self.set(self.contents.with_cell(self.key, cell))
