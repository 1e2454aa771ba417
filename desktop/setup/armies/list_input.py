"""Asking for an army list, as a file or as pasted text."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import (
    QApplication,
    QPlainTextEdit,
    QWidget,
)

from desktop.shell.fields import tipped
from desktop.shell.files import Files
from desktop.shell.form import Form
from desktop.shell.layout import add_widgets
from desktop.shell.widgets import label
from desktop.shell.worker import Worker
from rules.record.writing import ARMY_SUFFIX
from rules.w40k.catalogue.armies import read_army, recall
from rules.w40k.catalogue.army import Army

LISTS = f"Army lists (*.txt *.ros *.rosz *.json *{ARMY_SUFFIX})"
ARMIES = f"Warboard armies (*{ARMY_SUFFIX})"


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
