"""Waiting for the kernels, which the first start after an install has to compile."""

from PySide6.QtCore import QObject, QTimer, Signal

from desktop.plan.verdicts import lead
from desktop.shell import theme
from desktop.shell.actions import IN_40K
from desktop.shell.inspector import Inspector
from desktop.shell.widgets import LinkLabel, linked
from desktop.shell.worker import Worker

COMPILE = "compile"
"""The worker's key for that job."""
LOADING_MS = 4000
"""Kernels that are already compiled load in less."""
WHY = "The first start compiles the sight engine, which takes a minute or two."


class Warming(QObject):
    """Maps and verdicts wait while it is `busy`, or each process would compile the kernels for itself."""

    changed = Signal()
    ticked = Signal()

    def __init__(self, worker: Worker, inspector: Inspector) -> None:
        super().__init__(inspector)
        self._worker, self.busy, self._seconds = worker, False, 0
        self._notice = LinkLabel(str)
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self._tick)
        worker.changed.connect(self._follow)
        inspector.add("", self._notice, self._write, 1, IN_40K)
        for signal in (self.changed, self.ticked):
            signal.connect(inspector.refresh_soon)

    def _follow(self) -> None:
        if self.busy != (COMPILE in self._worker.jobs):
            self.busy, self._seconds = not self.busy, 0
            self._clock.start() if self.busy else self._clock.stop()
            self.changed.emit()

    def _tick(self) -> None:
        self._seconds += 1
        self.ticked.emit()

    def notice(self, more: str = "") -> str:
        """As markup. It is empty unless the kernels are being compiled."""
        if not self.busy or 1000 * self._seconds < LOADING_MS:
            return ""
        heading = lead(f"Getting ready… {self._seconds} s", theme.ACCENT)
        return f"{heading}<br>{linked(WHY + more, theme.MUTED)}"

    def _write(self) -> bool:
        self._notice.setText(notice := self.notice(" You can move models meanwhile."))
        return bool(notice)
