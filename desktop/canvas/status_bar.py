"""The status bar: the tool's hint, the work under way, and where the pointer is."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QStatusBar, QToolButton

from desktop.canvas.sketch import inches
from desktop.canvas.view import Canvas
from desktop.shell import theme
from desktop.shell.session import AnySession
from desktop.shell.status import Hint
from desktop.shell.widgets import label, show_progress
from desktop.shell.worker import Job, Worker


def add_status_bar(session: AnySession, canvas: Canvas, worker: Worker, status_bar: QStatusBar) -> None:
    hint, work, spot = Hint(), label(wrap=False), label(role="muted", wrap=False)
    bar, cancel = QProgressBar(), QToolButton()
    bar.setFixedWidth(110)
    spot.setFixedSize(spot.fontMetrics().horizontalAdvance('888.8", 888.8"'), 20)
    spot.setAlignment(Qt.AlignmentFlag.AlignCenter)
    cancel.setIcon(theme.icon("close"))
    cancel.setToolTip("Cancel this work")
    cancel.setFixedHeight(20)
    status_bar.setSizeGripEnabled(False)
    status_bar.addWidget(hint, 1)
    for widget in (work, bar, cancel, spot):
        status_bar.addPermanentWidget(widget)

    def latest() -> Job | None:
        return next((job for job in reversed(worker.jobs.values()) if job.label), None)

    def show_work() -> None:
        job = latest()
        for widget in (work, bar, cancel):
            widget.setVisible(job is not None)
        if job:
            work.setText(job.label)
            show_progress(bar, job.fraction)

    def show_pointer() -> None:
        pointer = canvas.pointer
        spot.setText(", ".join(map(inches, pointer.at)) if pointer and session.board.measuring else "")
        show_hint()

    def show_hint() -> None:
        hint.say(canvas.tool.hint)

    cancel.clicked.connect(lambda: worker.cancel(job.key) if (job := latest()) else None)
    worker.changed.connect(show_work)
    canvas.pointed.connect(show_pointer)
    for signal in (canvas.tool_changed, session.changed, session.mode_changed):
        signal.connect(show_hint)
    show_work()
    show_hint()
