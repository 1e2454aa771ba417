"""Offering to bring a saved game up to the corrected layouts and datasheets, and the rule book."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QWidget

from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.banner import Banner, Offer
from desktop.shell.files import Files
from desktop.shell.layout import DIALOG_MARGIN, Dialog, column, row, scrolling, stack
from desktop.shell.session import Session
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker
from rules.w40k.catalogue.rule_updates import NO_DETACHMENT
from rules.w40k.catalogue.updates import Findings, Update, outdated, updated
from rules.w40k.state.position import Position

JOB = "game.update"
QUIET_MS = 400
KEPT = (
    "Positions, plans, wounds and dice stay as they are, and so does all that you edited or measured. "
    "Wargear stays on the models that have it: to share it out afresh, swap the list in again."
)


def summary(update: Findings) -> str:
    count = len(update.units)
    what = " and ".join(
        filter(None, ("the layout" * bool(update.layouts), f"{count} unit{'s' * (count > 1)}" * bool(count)))
    )
    news = (
        f"has corrected {what} since this was saved" * bool(what),
        "now knows your armies’ rules" * bool(update.rules),
    )
    return f"Warboard {', and '.join(filter(None, news))}. Its answers use the old data until you update."


class Differences(Dialog):
    def __init__(self, parent: QWidget, update: Findings, take: Callable[[], object]) -> None:
        super().__init__(parent, "What differs")
        parts = []
        illegal = {"These would stand illegally": update.illegal} if update.illegal else {}
        doubled = {"So that nothing counts twice": update.doubled} if update.doubled else {}
        for heading, lines in (illegal | doubled | update.rules | update.layouts | update.units).items():
            parts += [label(heading, "heading"), label("\n".join(lines))]
        if illegal:
            parts[1].setStyleSheet(f"color: {theme.WARNING}")
        confirm = button("Update", "Correct all of it, as one step to undo", self.accept, primary=True)
        confirm.setDefault(True)
        page = scrolling(column(*parts))
        layout = stack(self, page, label(KEPT, "muted"), margin=DIALOG_MARGIN, grow=page)
        buttons = row(
            button("Not now", "Change nothing. The File menu offers it again", self.reject), confirm
        )
        layout.addWidget(buttons, 0, Qt.AlignmentFlag.AlignRight)
        self.accepted.connect(take)
        self.resize(680, 560)


def _show_notes(parent: QWidget, notes: list[str]) -> None:
    dialog = Dialog(parent, "What to check")
    page, close = scrolling(column(*map(label, notes))), button("Close", "Close this", dialog.accept)
    stack(dialog, page, margin=DIALOG_MARGIN, grow=page).addWidget(close, 0, Qt.AlignmentFlag.AlignRight)
    dialog.resize(680, 400)
    dialog.open()


def aftermath(parent: QWidget, update: Findings) -> tuple[str, list[Offer]]:
    """What to say and to offer once it is taken."""
    count, off = len(update.illegal), len(update.doubled)
    more = f"\n…and {count - 4} more." * (count > 4)
    illegal = "\n".join((" These now stand illegally:", *update.illegal[:4])) + more if count else ""
    checks = [f"{army}: {line}" for army, lines in update.rules.items() for line in lines[1:]]
    said = f" So that nothing counts twice, it switched off {off} of your effects." * bool(off)
    if any(NO_DETACHMENT in lines for lines in update.rules.values()):
        said += " An army’s detachment is not in the file, and counts only once you choose it."
    notes = [*update.doubled, *checks]
    return said + illegal, [("What to check…", partial(_show_notes, parent, notes))] if notes else []


class Updater:
    def __init__(
        self, session: Session[Position], worker: Worker, banner: Banner, actions: Actions, files: Files
    ) -> None:
        self._session, self._worker, self._banner, self._files = session, worker, banner, files
        self._asked: set[str] = set()
        """The layouts and datasheets of this game that have been looked at, so that none is offered twice."""
        self._offer = ""
        self._then: Callable[[Update | None], object] = self._announce
        self._timer = QTimer(banner, singleShot=True, interval=QUIET_MS)
        self._timer.timeout.connect(self._look)
        session.opened.connect(self._opened)
        session.edited.connect(self._edited)
        actions.add(
            Entry("file.update", "Update Game…", "File", lambda: self._work(self._show),
                  "See what has since been corrected in its layout and armies", order=6, where=IN_40K)
        )  # fmt: skip

    def _opened(self) -> None:
        self._worker.cancel(JOB)
        self._asked.clear()
        if self._banner.message.text() == self._offer:
            self._banner.hide()
        self._timer.start()

    def _edited(self) -> None:
        """An answer under way would lose the edit. An edit may also bring in a saved army."""
        if JOB in self._worker.jobs:
            self._work(self._then)
        self._timer.start()

    def _look(self) -> None:
        """An event is updated as a whole, and never one cell of it."""
        if not IN_40K.holds(self._session) or (self._files.binder and self._files.binder.contents):
            return
        old = outdated(self._session.game, self._session.node) - self._asked
        if old and (self._banner.isVisible() or JOB in self._worker.jobs):
            self._timer.start()
        elif old:
            self._asked |= old
            self._work(self._announce)

    def _work(self, then: Callable[[Update | None], object]) -> None:
        self._then = then
        name = "" if then == self._announce else "Comparing with the newest data"
        self._worker.run(JOB, updated, self._session.game, self._session.node, done=then, label=name)

    def _announce(self, update: Update | None) -> None:
        if update:
            self._offer = summary(update)
            offers = ("What differs…", self._show), ("Update", self._take)
            self._banner.say(self._offer, [(name, partial(self._work, then)) for name, then in offers])

    def _show(self, update: Update | None) -> None:
        if update:
            Differences(self._banner.window(), update, partial(self._work, self._take)).open()
        else:
            self._banner.tell("This game is up to date.")

    def _take(self, update: Update | None) -> None:
        if not update:
            return
        with self._session.editing():
            self._session.game = update.game
        said, offers = aftermath(self._banner.window(), update)
        self._banner.say(f"Updated. Ctrl+Z takes it back.{said}", offers, error=bool(update.illegal))
