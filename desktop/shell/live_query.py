"""A slow answer that is kept only for as long as its question stands."""

from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from desktop.shell.worker import Worker

T = TypeVar("T")


class LiveQuery(QObject, Generic[T]):
    """A view calls `ask` or `drop` whenever its question may have changed, and draws itself on `changed`.

    `answer` is always that of the question last asked, so an old one cannot stay under a new heading.
    """

    changed = Signal()

    def __init__(
        self,
        owner: QObject,
        worker: Worker,
        label: str = "",
        *,
        delay: int = 0,
        progress: bool = False,
        patient: bool = False,
        hungry: bool = False,
        yields: bool = False,
    ) -> None:
        """Work begins once the question has stood for `delay` ms. `label`, `progress`, `hungry` and
        `yields` are the worker's.

        A `patient` query lets outdated work finish first, where that is cheaper than abandoning it.
        """
        super().__init__(owner)
        self.key = f"{label or 'query'} {id(self)}"
        self._worker, self._label, self._progress, self._patient = worker, label, progress, patient
        self._hungry, self._yields = hungry, yields
        self.answer: T | None = None
        """While it is `busy`, this is the part that the work has reported so far, if any."""
        self.earlier: T | None = None
        """While it is `busy`, the last answer on the same subject, which a view may show faintly."""
        self.busy = False
        self.problem = ""
        """Why there is no answer: the work was refused, failed or was cancelled."""
        self._call: tuple[Callable[..., T], tuple[object, ...]] | None = None
        self._question: object = None
        self._subject: object = None
        self._timer = QTimer(self, singleShot=True, interval=delay)
        self._timer.timeout.connect(self._start)
        worker.cancelled.connect(self._cancelled)
        self.destroyed.connect(partial(worker.cancel, self.key))

    def ask(
        self, function: Callable[..., T], *arguments: object, about: object = None, subject: object = None
    ) -> None:
        """The same question is not asked twice. `about` is what tells questions apart, if not all the
        arguments. `subject` is all that the view's heading says, if it wants `earlier` answers.
        """
        question = (function, arguments if about is None else about)
        if question != self._question:
            same = subject is not None and subject == self._subject
            earlier = self.earlier if self.answer is None else self.answer
            self._forget()
            self._call, self._question, self._subject = (function, arguments), question, subject
            self.earlier, self.busy = earlier if same else None, True
            self._timer.start() if self._timer.interval() else self._start()
            self.changed.emit()

    def drop(self) -> None:
        """There is no question now."""
        if self._call:
            self._forget()
            self.changed.emit()

    def cancel(self) -> None:
        """As from the status bar: the question stands, with no answer."""
        self._worker.cancel(self.key)
        self._cancelled(self.key)

    @property
    def fraction(self) -> float | None:
        """How much of the work is done. None until it has begun."""
        job = self._worker.jobs.get(self.key)
        return (job.fraction or 0.0) if job else None

    def waiting(self, text: str) -> str:
        """What to say in place of the answer."""
        return self.problem or text

    def _forget(self) -> None:
        self.answer = self.earlier = self._call = self._question = self._subject = None
        self.busy, self.problem = False, ""
        self._timer.stop()
        if not self._patient:
            self._worker.cancel(self.key)

    def _start(self) -> None:
        if self._call and self.busy and self.key not in self._worker.jobs:
            heard = partial(self._hear, self._call, self._subject)
            self._worker.run(
                self.key, self._call[0], *self._call[1], done=partial(heard, False),
                partial=partial(heard, True), failed=partial(self._fail, self._call), label=self._label,
                progress=self._progress, hungry=self._hungry, yields=self._yields,
            )  # fmt: skip

    def _hear(self, call: object, subject: object, more: bool, answer: T) -> None:
        if call is self._call:
            self.answer, self.earlier, self.busy = answer, self.earlier if more else None, more
        elif subject is not None and subject == self._subject:
            self.earlier = answer
        self._carry_on()

    def _fail(self, call: object, problem: str) -> None:
        if call is self._call:
            self.answer, self.earlier, self.busy, self.problem = None, None, False, problem
        self._carry_on()

    def _carry_on(self) -> None:
        if not self._timer.isActive():
            self._start()
        self.changed.emit()

    def _cancelled(self, key: str) -> None:
        if key == self.key and self.busy:
            self._fail(self._call, "Cancelled.")
