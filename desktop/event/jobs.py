"""An event's work in the background: suggestions for its cells, and scores for plans that have none."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from desktop.event.desk import EventDesk
from desktop.shell.banner import Banner
from desktop.shell.widgets import soon
from desktop.shell.worker import Worker
from rules.core.stored import InputError
from rules.record.game import Game
from rules.w40k.event.event import Cell, Event, Key, Score
from rules.w40k.state.position import Position

SUGGESTING, SCORING = "event.suggesting", "event.scoring"
Found = tuple[Game[Position], Score]
Making = Callable[[Event, Key, Found], Cell]


class EventJobs(QObject):
    changed = Signal()

    def __init__(self, desk: EventDesk, worker: Worker, banner: Banner) -> None:
        super().__init__(desk)
        self._desk, self._worker, self._banner = desk, worker, banner
        self.queued: list[Key] = []
        """The cells that the running suggestion has yet to answer."""
        self.asked = 0
        self._wanted: Callable[[Event, Key], bool] = lambda *_: False
        self._scoring: dict[Key, Position | None] = {}
        self._problems: dict[Key, tuple[Cell, str]] = {}
        desk.changed.connect(soon(self, self._score, 0))
        desk.closed.connect(self._forget)
        worker.cancelled.connect(lambda job: self._ended() if job == SUGGESTING else None)

    def problem(self, key: Key, cell: Cell) -> str:
        """Why the cell, as it is, got no suggestion or no score."""
        had, cause = self._problems.get(key, (None, ""))
        return cause if had is cell else ""

    def _forget(self) -> None:
        for job in (SUGGESTING, SCORING):
            self._worker.cancel(job)
        self._problems.clear()

    def stop(self) -> None:
        self._worker.cancel(SUGGESTING)

    def _ended(self, cause: str | None = None) -> None:
        self.queued = []
        if cause:
            self._banner.complain(cause)
        self.changed.emit()

    def suggest(self, keys: Sequence[Key]) -> None:
        from rules.w40k.event.work import suggested_and_scored

        def made(now: Event, key: Key, found: Found) -> Cell:
            return Cell(now.cells[key].either_zone, found[0], True, found[1])

        if (asked := self._desk.contents) and keys:
            self._wanted = lambda now, key: key in now.to_suggest and now.matchup(key) == asked.matchup(key)
            tasks = {key: asked.matchup(key) for key in keys}
            self._run("Suggesting for the empty cells", suggested_and_scored, tasks, made)

    def finish(self, keys: Sequence[Key]) -> None:
        """Suggests places for the lined-up units of these plans, and moves no other."""
        from rules.w40k.event.edits import finished
        from rules.w40k.event.work import finished_and_scored

        def made(now: Event, key: Key, found: Found) -> Cell:
            return finished(now.cells[key], *found)

        if (asked := self._desk.contents) and keys:
            self._wanted = lambda now, key: key in now.cells and now.cells[key].game is asked.cells[key].game
            tasks = {key: (asked.cells[key].game, key.side) for key in keys}
            self._run("Placing the lined-up units", finished_and_scored, tasks, made)

    def awaits(self, event: Event, key: Key) -> bool:
        """Whether an answer is coming that the cell, as it now is, would take."""
        return key in self.queued and self._wanted(event, key)

    def _run(self, label: str, work: Callable[..., Found], tasks: Mapping[Key, object], made: Making) -> None:
        from rules.w40k.event.cores import on_all_cores

        self._worker.run(
            SUGGESTING, on_all_cores, work, list(tasks.values()), done=self._ended, failed=self._ended,
            partial=partial(self._suggested, list(tasks), made), progress=True, label=label, hungry=True,
        )  # fmt: skip
        self.queued, self.asked = list(tasks), len(tasks)
        self.changed.emit()

    def _suggested(self, keys: Sequence[Key], made: Making, answer: tuple[int, Found | InputError]) -> None:
        desk, key, found = self._desk, keys[answer[0]], answer[1]
        self.queued.remove(key)
        if (event := desk.contents) and self._wanted(event, key):
            if isinstance(found, InputError):
                self._problems[key] = event.cells[key], str(found)
            else:
                desk.set(event.with_cell(key, made(event, key, found)))
                if key == desk.key and not desk.on_grid:
                    offer = "Show it", partial(desk.show_cell, key)
                    self._banner.tell(
                        "A suggestion for this cell is ready. Or make your own, in its place.", offer
                    )
        self.changed.emit()

    def _score(self) -> None:
        """It starts only behind the grid, as a plan on the table is still changing."""
        if not (event := self._desk.contents):
            return
        cells = {key: event.cells[key] for key in event.planned}
        keys = [key for key, cell in cells.items() if not (cell.score or self.problem(key, cell))]
        if not any(cells[key].plan == self._scoring.get(key) for key in keys):
            self._worker.cancel(SCORING)
        if keys and self._desk.on_grid and SCORING not in self._worker.jobs:
            from rules.w40k.event.cores import on_all_cores
            from rules.w40k.event.work import scored

            self._scoring = {key: cells[key].plan for key in keys}
            self._worker.run(
                SCORING, on_all_cores, scored, [(cells[key].plan, key.side) for key in keys], progress=True,
                done=lambda _: self._score(), partial=partial(self._scored, event, keys),
                failed=partial(self._unscored, event, keys), hungry=True,
            )  # fmt: skip

    def _scored(self, asked: Event, keys: Sequence[Key], answer: tuple[int, Score | InputError]) -> None:
        event, key, found = self._desk.contents, keys[answer[0]], answer[1]
        if event and (cell := event.cells.get(key)) and cell.plan == asked.cells[key].plan:
            if isinstance(found, InputError):
                self._problems[key] = cell, str(found)
                self.changed.emit()
            else:
                self._desk.set(event.with_cell(key, replace(cell, score=found)), unsaved=False)

    def _unscored(self, asked: Event, keys: Sequence[Key], cause: str) -> None:
        self._problems |= {key: (asked.cells[key], cause) for key in keys}
        self.changed.emit()
