"""What the army dialogs share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QHBoxLayout,
    QPlainTextEdit,
    QToolButton,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

from desktop.setup.fitting import FittedDialog
from desktop.shell import theme
from desktop.shell.fields import combo, tipped
from desktop.shell.files import Files
from desktop.shell.layout import DIALOG_MARGIN, add_widgets, stack
from desktop.shell.session import Session
from desktop.shell.widgets import button, icon_button, label
from desktop.shell.worker import Worker
from rules.core.stored import SIDES, InputError
from rules.w40k.catalogue.armies import read_army, recall
from rules.w40k.catalogue.army import Army
from rules.w40k.catalogue.library import SUFFIX
from rules.w40k.state.position import Position

T = TypeVar("T")
U = TypeVar("U")


class Form(FittedDialog):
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


def side_box(session: Session[Position], chosen: str) -> QComboBox:
    names = session.board.names
    sides = {side: " – ".join(dict.fromkeys((side.title(), names[side]))) for side in SIDES}
    box = combo("Which player it is for", sides, chosen)
    box.setMinimumContentsLength(17)
    return box


def table_of(tooltip: str, headings: Sequence[str], widths: Sequence[int]) -> QTreeWidget:
    made = tipped(QTreeWidget(), tooltip)
    made.setRootIsDecorated(False)
    made.setUniformRowHeights(True)
    made.setAccessibleName(tooltip)
    made.setHeaderLabels(list(headings))
    made.setStyleSheet("QTreeView::item { padding: 2px; }")
    for index, width in enumerate(widths):
        made.setColumnWidth(index, width)
    return made


def small_tool(icon: str, tooltip: str, run: Callable[[], object]) -> QToolButton:
    made = icon_button(tooltip, theme.icon(icon, theme.MUTED), run)
    made.setFixedSize(26, 26)
    made.setStyleSheet("padding: 0")
    made.setAccessibleName(tooltip)
    return made


def current_row(table: QTreeWidget) -> int:
    return table.currentIndex().row()


def choose_row(table: QTreeWidget, row: int) -> None:
    if item := table.topLevelItem(max(0, min(row, table.topLevelItemCount() - 1))):
        table.setCurrentItem(item)


def listed(text: str) -> tuple[str, ...]:
    return tuple(each.strip() for each in text.split(",") if each.strip())


LISTS = f"Army lists (*.txt *.ros *.rosz *.json *{SUFFIX})"
ARMIES = f"Warboard armies (*{SUFFIX})"


def ask_for_list(files: Files) -> Path | None:
    return files.ask_to_read("Open an army list", LISTS)


def as_bytes(text: str) -> bytes:
    return text.encode(errors="replace")


class PasteList(Form):
    def __init__(self, worker: Worker, parent: QWidget, done: Callable[[Army], object]) -> None:
        super().__init__(
            worker, parent, "Paste an army list", "Read the list", "Show what is in it (Ctrl+Enter)"
        )
        self._done = done
        self.text = tipped(QPlainTextEdit(QApplication.clipboard().text()), "The list, as it was exported")
        self.text.setTabChangesFocus(True)
        self.text.selectAll()
        about = "From the official app, New Recruit, ListForge, WarOrgan, Ironbuilt or BattleScribe."
        add_widgets(self.body, label(f"{about} Titles, notes and links may stay in.", "muted"), self.text)
        self.resize(620, 560)
        self.present()
        self.text.setFocus()

    def complain(self, text: str) -> None:
        super().complain(text and f"This text {text}.")

    def finish(self) -> None:
        self.ask(read_army, as_bytes(self.text.toPlainText()), recall(), done=self._read)

    def _read(self, army: Army) -> None:
        self.accept()
        self._done(army)
