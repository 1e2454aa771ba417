"""Choosing one army: a sample, one from the library, or a list that is pasted, opened or dropped."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from desktop.setup.armies.list_input import PasteList, as_bytes, ask_for_list
from desktop.setup.armies.review import ArmyReview
from desktop.shell import theme
from desktop.shell.fields import combo, fill
from desktop.shell.files import Files
from desktop.shell.layout import row, stack
from desktop.shell.session import Session
from desktop.shell.widgets import button, label, tip
from desktop.shell.worker import Worker
from rules.w40k.catalogue.armies import SAMPLES, kept_army, open_army, read_army, recall, sample_army
from rules.w40k.catalogue.army import Army
from rules.w40k.catalogue.library import library
from rules.w40k.state.position import Position

NONE, GIVEN = "none", "given"


class ArmyPicker(QWidget):
    changed = Signal()

    def __init__(self, session: Session[Position], worker: Worker, files: Files) -> None:
        super().__init__()
        self._session, self._worker, self._files = session, worker, files
        self._job = job = f"army-picker-{id(self)}"
        self.destroyed.connect(lambda: worker.cancel(job))
        self.army: Army | None = None
        self._source, self._reading = NONE, False
        self._given: Army | None = None
        self.choices = combo("A sample army, or one from your library")
        self.choices.setMaxVisibleItems(20)
        self.choices.activated.connect(lambda: self.choose(self.choices.currentData()))
        self.summary = label(role="muted", wrap=False)
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.review = button("Review…", "See and change the army's units", self._review_own)
        self.paste_button = button("Paste list", "Read the army list that you have copied", self.paste)
        browse = button("Open…", "Open an army list, a roster or an army file", self._open)
        stack(
            self, row(self.paste_button, browse, self.choices, self.review, grow=self.choices), self.summary
        )
        self.setAcceptDrops(True)
        self._show()

    @property
    def busy(self) -> bool:
        return self._job in self._worker.jobs

    @property
    def is_own(self) -> bool:
        """Whether it holds, or is reading, an army that is no sample."""
        return self._reading if self.busy else self._source not in (NONE, *SAMPLES)

    def paste(self) -> None:
        """What is no list opens in a box, with the cause, to be put right."""

        def failed(cause: str) -> None:
            self._show()
            self.changed.emit()
            PasteList(self._worker, self, self._arrive).complain(cause if text.strip() else "")

        text = QApplication.clipboard().text()
        self._load(self._arrive, read_army, as_bytes(text), recall(), failed=failed)

    def _arrive(self, army: Army) -> None:
        """Only a list with problems stops for the review."""
        if army.problems:
            self._review(army)
        else:
            self._take(army, GIVEN)

    def choose(self, source: str) -> None:
        """A sample's name, or the path of an army in the library."""
        if source in (NONE, GIVEN):
            self._worker.cancel(self._job)
            self._take(self._given if source == GIVEN else None, source)
            return
        self.choices.setCurrentIndex(self.choices.findData(source))
        take = partial(self._take, source=source)
        if source in SAMPLES:
            self._load(take, sample_army, source, recall())
        else:
            self._load(take, kept_army, Path(source))

    def _load(
        self,
        done: Callable[[Army], object],
        function: Callable[..., Army],
        *arguments: object,
        subject: str = "",
        failed: Callable[[str], object] | None = None,
    ) -> None:
        def complain(text: str) -> None:
            self._show(f"{subject}{text}")
            self.changed.emit()

        self._reading = function is not sample_army
        self._worker.run(self._job, function, *arguments, done=done, failed=failed or complain)
        self._say("Reading the list…", theme.MUTED)
        self.changed.emit()

    def _open(self) -> None:
        if path := ask_for_list(self._files):
            self._load(self._arrive, open_army, path, recall())

    def _review(self, army: Army, kept: Path | None = None) -> None:
        self._show()
        self.changed.emit()
        ArmyReview(
            self._session, self._worker, self, army, lambda made, _: self._take(made, GIVEN), None, kept
        )

    def _review_own(self) -> None:
        if self.army:
            self._review(self.army, Path(self._source) if Path(self._source) in library() else None)

    def _take(self, army: Army | None, source: str) -> None:
        self.army, self._source = army, source
        if source == GIVEN:
            self._given = army
        self._show()
        self.changed.emit()

    def _say(self, text: str, ink: str) -> None:
        self.summary.setText(text)
        self.summary.setToolTip(tip(text))
        self.summary.setStyleSheet(f"color: {ink}")

    def _show(self, error: str = "") -> None:
        army = self.army
        choices = {GIVEN: self._given.name} if self._given else {}
        choices |= {str(path): f"My Armies: {path.stem}" for path in library()}
        choices |= {name: f"Sample: {name.replace('-', ' ').title()}" for name in SAMPLES}
        fill(self.choices, choices | {NONE: "No army yet"}, self._source)
        self.review.setEnabled(army is not None)
        if error or army is None:
            self._say(
                error or "Choose an army, or paste, open or drop a list.",
                theme.FAULT if error else theme.MUTED,
            )
            return
        count = len(army.problems)
        facts = (army.faction, f"{army.points:,} points", f"{army.models} models")
        trouble = f"{count} problem{'s' * (count > 1)}" * bool(count)
        self._say(" · ".join(filter(None, (*facts, trouble))), theme.WARNING if count else theme.MUTED)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.give(paths[0] if paths else event.mimeData().text())

    def give(self, given: Army | Path | str) -> None:
        """An army, a list's file or a list's text."""
        if isinstance(given, Army):
            self._take(given, GIVEN)
        elif isinstance(given, Path):
            self._load(self._arrive, open_army, given, recall())
        else:
            self._load(self._arrive, read_army, as_bytes(given), recall(), subject="That text ")
