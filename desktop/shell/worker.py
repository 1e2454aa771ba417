"""Long work, run in other processes: a busy Python thread would stall every drag."""

import pickle
import queue
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from desktop.shell.worker_process import forget, run_job, serve, trim

T = TypeVar("T")
USUAL_PROCESSES, MOST_PROCESSES = 2, 4
"""Each takes 50 to 150 MB, so another starts only when long jobs have held all for `PATIENCE_MS`."""
PATIENCE_MS, LONGEST_WAIT_MS = 3000, 30_000
IDLE_MS = 60_000


@dataclass(eq=False)
class Job:
    key: str
    payload: bytes
    label: str
    done: Callable[[Any], object]
    failed: Callable[[str], object] | None
    partial: Callable[[Any], object] | None
    hungry: bool
    yields: bool
    fraction: float | None = None
    cancelled: bool = False
    waited: int = 0


class _Lane:
    """One process, and the thread that waits on its pipe."""

    def __init__(self, heard: Callable[[Job, str, Any], None]) -> None:
        import multiprocessing  # Not before the table shows.

        context = multiprocessing.get_context("spawn")
        self.job: Job | None = None
        self.holds: set[str] = set()
        """The large libraries that it has loaded, and cannot give back."""
        self.cancelled = context.RawValue("b", 0)
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._pipe, far = context.Pipe()
        self.process = context.Process(target=serve, args=(far, self.cancelled))
        self.process.start()
        far.close()
        self._thread = threading.Thread(target=self._relay, args=(heard,), daemon=True)
        self._thread.start()

    def start(self, job: Job) -> None:
        self.job, self.cancelled.value = job, 0
        self._jobs.put(job)

    def _relay(self, heard: Callable[[Job, str, Any], None]) -> None:
        while job := self._jobs.get():
            try:
                self._pipe.send((job.payload, job.hungry))
                kind = "progress"
                while kind == "progress":
                    kind, value, self.holds = self._pipe.recv()
                    heard(job, kind, value)
            except (EOFError, OSError):
                heard(job, "lost", None)
                return

    def stop(self) -> None:
        self._jobs.put(None)
        self.process.kill()
        self.process.join()
        self._thread.join(1)


class Worker(QObject):
    """Runs jobs by key. A new job cancels the last one with its key, and a cancelled job never answers."""

    changed = Signal()
    cancelled = Signal(str)
    refused = Signal(str)
    crashed = Signal(str)
    _heard = Signal(object, str, object)

    def __init__(self, *, processes: bool = True) -> None:
        """Without `processes`, jobs run from this process's event loop."""
        super().__init__()
        self._processes = processes
        self._closed = False
        self._lanes: list[_Lane] = []
        self._waiting: list[Job] = []
        self.jobs: dict[str, Job] = {}
        self._heard.connect(self._hear)
        self.idle = QTimer(self, singleShot=True, interval=IDLE_MS)
        self.idle.timeout.connect(self._retire)
        self.changed.connect(self.idle.start)
        self.held_up = QTimer(self, singleShot=True, interval=PATIENCE_MS)
        self.held_up.timeout.connect(self._make_room)

    def run(
        self,
        key: str,
        function: Callable[..., T],
        *arguments: object,
        done: Callable[[T], object],
        label: str = "",
        progress: bool = False,
        partial: Callable[[Any], object] | None = None,
        failed: Callable[[str], object] | None = None,
        hungry: bool = False,
        yields: bool = False,
    ) -> None:
        """Calls a module-level function with picklable arguments, then `done` with its result.

        With `progress`, the function also gets `progress(fraction, partial=None)`, which raises once the
        job is cancelled, and whose partial results go to `partial`. A `label` shows the job, with a cancel
        button, in the status bar. An InputError's message goes to `failed`, or else to the player.
        A `hungry` job needs much memory. It keeps out of the first process, whose caches make the card
        quick, and the other's are emptied round it. One that `yields` needs `progress`: it stops for a job
        that it holds up, and begins again afterwards.
        """
        if self._closed:
            return
        self.cancel(key)
        job = self.jobs[key] = Job(
            key, pickle.dumps((function, arguments, progress)), label, done, failed, partial, hungry, yields
        )
        self._waiting.append(job)
        if hungry and not getattr(function, "__module__", "").startswith("desktop.export"):
            self._end(lane for lane in self._lanes[1:] if lane.job is None and "PySide6" in lane.holds)
        if hungry and not yields:
            self._give_way()
        QTimer.singleShot(0, self, self._dispatch)
        self.changed.emit()

    def cancel(self, key: str) -> None:
        if job := self.jobs.pop(key, None):
            job.cancelled = True
            for lane in self._lanes:
                if lane.job is job:
                    lane.cancelled.value = 1
                    QTimer.singleShot(PATIENCE_MS, self, lambda: self._abandon(job))
            self.cancelled.emit(key)
            self.changed.emit()

    def close(self) -> None:
        self._closed = True
        for key in list(self.jobs):
            self.cancel(key)
        while self._lanes:
            self._lanes.pop().stop()

    def slim(self) -> None:
        """Ends the idle processes that have read the data set or painted an export."""
        self._end(lane for lane in self._lanes if lane.job is None and lane.holds)

    def spare_memory(self) -> None:
        """For the hungriest work of all: it gets a fresh process, and the first empties its caches."""
        self._retire()
        if self._lanes and self._lanes[0].job is None:
            self.run("forget", forget, done=lambda _: None)

    def _retire(self) -> None:
        """Only the first, which is the warmest, waits for long."""
        self._end(lane for lane in self._lanes[1:] if lane.job is None)
        self.slim()

    def _abandon(self, job: Job) -> None:
        self._end(lane for lane in self._lanes if lane.job is job)
        self._dispatch()

    def _end(self, lanes: Iterable[_Lane]) -> None:
        for lane in list(lanes):
            self._lanes.remove(lane)
            lane.stop()

    def _give_way(self) -> bool:
        yielding = [lane for lane in self._lanes if lane.job and lane.job.yields and not lane.cancelled.value]
        for lane in yielding:
            lane.cancelled.value = 1
        return bool(yielding)

    def _make_room(self) -> None:
        """For a job that has been held up. One with no label is short, and is worth waiting for."""
        running, most = [lane.job for lane in self._lanes], USUAL_PROCESSES
        for job in self._waiting:
            job.waited += PATIENCE_MS
        overdue = any(job.waited > LONGEST_WAIT_MS for job in self._waiting)
        pressing = not all(job.yields for job in self._waiting)
        fed = any(job and job.hungry for job in running)
        # Then the first process is no use to it, however soon that is free.
        barred = fed and any(job.hungry and not job.yields for job in self._waiting)
        all_long = all(job.label or job.hungry for job in running[barred:] if job)
        if running[:1] == [None] and not fed:
            self._lanes.reverse()  # So that the idle one may take a hungry job.
        elif overdue or (pressing and not self._give_way() and all_long):
            most = min(MOST_PROCESSES, len(running) + 1)
        self._dispatch(most)

    def _dispatch(self, most: int = USUAL_PROCESSES) -> None:
        for job in sorted(self._waiting, key=lambda job: job.yields):
            if job not in self._waiting:  # One that was run here has let the event loop turn.
                continue
            if job.cancelled or not self._processes:
                self._waiting.remove(job)
                if not job.cancelled:
                    self._run_here(job)
            elif lane := self._free_lane(job, most):
                # The clock runs on for a job that this one has passed.
                if all(each.yields for each in self._waiting[: self._waiting.index(job)]):
                    self.held_up.stop()
                self._waiting.remove(job)
                lane.start(job)
                if job.label:
                    trim()
        if sum(lane.job is not None for lane in self._lanes) < USUAL_PROCESSES:
            self._end(lane for lane in self._lanes[USUAL_PROCESSES:] if lane.job is None)
        if not self._waiting:
            self.held_up.stop()
        elif not self.held_up.isActive():
            self.held_up.start()

    def _free_lane(self, job: Job, most: int) -> _Lane | None:
        while not (free := [lane for lane in self._lanes[job.hungry :] if lane.job is None]):
            if len(self._lanes) >= most:
                return None
            self._lanes.append(_Lane(self._heard.emit))
        return free[0]

    def _run_here(self, job: Job) -> None:
        heard: list[tuple[str, Any]] = []
        run_job(job.payload, heard.append, lambda: job.cancelled)
        for kind, value in pickle.loads(pickle.dumps(heard)):
            self._hear(job, kind, value)

    def _hear(self, job: Job, kind: str, value: Any) -> None:
        if kind == "progress":
            job.fraction, partial = value
            self.changed.emit()
            if partial is not None and job.partial and not job.cancelled:
                job.partial(partial)
            return
        for lane in [lane for lane in self._lanes if lane.job is job]:
            lane.job = None
            if kind == "lost" or "numba" in lane.holds:
                self._end([lane])
        QTimer.singleShot(0, self, self._dispatch)
        if job.cancelled:
            return
        if kind == "cancelled":  # It gave way.
            job.fraction, job.waited = None, 0
            self._waiting.append(job)
            return
        del self.jobs[job.key]
        self.changed.emit()
        if kind == "done":
            job.done(value)
        elif kind == "refused":
            (job.failed or self.refused.emit)(value)
        else:
            if job.failed:
                job.failed("The work stopped unexpectedly.")
            self.crashed.emit(value or f"The background process for {job.key} ended early.")
