"""Offering to bring an event up to the corrected data, all at once."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from desktop.event.desk import EventDesk
from desktop.event.jobs import EventJobs
from desktop.setup.update import QUIET_MS, Differences, aftermath, summary
from desktop.shell.banner import Banner
from desktop.shell.worker import Worker
from rules.w40k.event.event import Event

if TYPE_CHECKING:
    from rules.w40k.event.updates import EventUpdate

JOB = "event.update"
Then = Callable[["EventUpdate | None"], object]


def _held(event: Event) -> tuple[object, ...]:
    """All but the scores, which come meanwhile."""
    cells = {key: (cell.game, cell.notes) for key, cell in event.cells.items()}
    return event.title, event.me, event.opponents, cells


class EventUpdater(QObject):
    def __init__(self, desk: EventDesk, jobs: EventJobs, worker: Worker, banner: Banner) -> None:
        super().__init__(desk)
        self._desk, self._jobs, self._worker, self._banner = desk, jobs, worker, banner
        self._asked: set[str] = set()
        self._timer = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._timer.timeout.connect(self._look)
        desk.changed.connect(self._timer.start)
        desk.closed.connect(self._forget)

    def _forget(self) -> None:
        self._worker.cancel(JOB)
        self._asked.clear()

    def _look(self) -> None:
        if not (event := self._desk.contents):
            return
        from rules.w40k.event.updates import outdated_in

        old = outdated_in(event) - self._asked
        if old and (self._banner.isVisible() or JOB in self._worker.jobs):
            self._timer.start()
        elif old:
            self._asked |= old
            self._work(self._announce)

    def compare(self) -> None:
        self._work(self._show)

    def _work(self, then: Then) -> None:
        from rules.w40k.event.updates import updated_event

        def done(update: "EventUpdate | None") -> None:
            """The answer would lose an edit that was made meanwhile."""
            if asked and (now := self._desk.contents):
                self._work(then) if then == self._take and _held(now) != _held(asked) else then(update)

        if then == self._take:
            self._jobs.stop()
        if asked := self._desk.contents:
            name = "" if then == self._announce else "Comparing with the newest data"
            self._worker.run(JOB, updated_event, asked, done=done, label=name, progress=True)

    def _announce(self, update: "EventUpdate | None") -> None:
        if update:
            offers = ("What differs…", self._show), ("Update", self._take)
            self._banner.say(summary(update), [(name, partial(self._work, then)) for name, then in offers])

    def _show(self, update: "EventUpdate | None") -> None:
        if update:
            Differences(self._banner.window(), update, partial(self._work, self._take)).open()
        else:
            self._banner.tell("This event is up to date.")

    def _take(self, update: "EventUpdate | None") -> None:
        if update:
            self._desk.show_grid()
            said, offers = aftermath(self._banner.window(), update)
            self._desk.edit(update.event, f"The lists, layouts and plans are updated.{said}", *offers)
