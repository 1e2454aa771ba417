"""A dialog with a body, a line for errors, and two buttons."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QApplication,
    QHBoxLayout,
    QVBoxLayout,
    QWidget,
)

from desktop.shell.layout import DIALOG_MARGIN, Dialog, add_widgets, stack
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker
from rules.core.stored import InputError

T = TypeVar("T")
U = TypeVar("U")


class Form(Dialog):
    """A dialog that reports bad input in place, and stays open so that nothing typed is lost."""

    def __init__(self, worker: Worker, parent: QWidget, title: str, verb: str, tooltip: str) -> None:
        super().__init__(QApplication.activeModalWidget() or parent, title)
        self._worker = worker
        self.error = label(role="error")
        self.error.hide()
        self.confirm = button(verb, tooltip, lambda: self.attempt(self.finish), primary=True)
        self.confirm.setDefault(True)
        # Enter alone is a new line in a box of text.
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(QKeySequence(keys), self).activated.connect(self.confirm.click)
        self.cancel = button("Cancel", "Close this, and change nothing", self.reject)
        self.body, self.footer = QVBoxLayout(), QHBoxLayout()
        self._buttons = QHBoxLayout()
        self._buttons.addLayout(self.footer)
        self._buttons.addStretch(1)
        stack(self, self.body, self.error, self._buttons, margin=DIALOG_MARGIN, grow=self.body)
        self._job = f"army-form-{id(self)}"
        self.finished.connect(lambda: worker.cancel(self._job))

    def present(self) -> None:
        # Added last, so that Tab reaches the buttons after the fields.
        add_widgets(self._buttons, self.cancel, self.confirm)
        self.open()

    def finish(self) -> None:
        """Acts on what was entered and closes, or raises InputError."""
        self.accept()

    def complain(self, text: str) -> None:
        self.error.setText(text)
        self.error.setVisible(bool(text))

    def attempt(self, run: Callable[[], object]) -> bool:
        self.complain("")
        try:
            run()
        except InputError as error:
            self.complain(str(error))
            return False
        return True

    def ask(self, function: Callable[..., T], *arguments: object, done: Callable[[T], object]) -> None:
        """Works in the background, with the form locked so that the answer still fits when it comes."""

        def after(use: Callable[[U], object]) -> Callable[[U], None]:
            def answer(value: U) -> None:
                self._lock(False)
                if focus is not None:
                    focus.setFocus()
                use(value)

            return answer

        focus = self.focusWidget()
        self._lock(True)
        self._worker.run(self._job, function, *arguments, done=after(done), failed=after(self.complain))

    def _lock(self, locked: bool) -> None:
        self.setCursor(Qt.CursorShape.BusyCursor if locked else Qt.CursorShape.ArrowCursor)
        for each in self.children():
            if isinstance(each, QWidget) and not each.isWindow() and each not in (self.cancel, self.error):
                each.setEnabled(not locked)
