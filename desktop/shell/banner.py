"""Telling the player, without stopping anything: a message over the table, bad input, and our own faults."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, QRect, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFrame, QHBoxLayout, QWidget

from desktop.shell.layout import clear
from desktop.shell.widgets import button, label
from rules.core.stored import InputError, home

Offer = tuple[str, Callable[[], object]]
SHOWN_MS, NARROW_PIXELS = 5000, 270


class Banner(QFrame):
    closed = Signal()
    """The player has closed it without taking an offer."""

    def __init__(self, over: QWidget, covered: Callable[[QRect], int] = lambda _: 0) -> None:
        """`covered` counts the models under a part of `over`."""
        super().__init__(over)
        self.setObjectName("banner")
        self._over = self._table = over
        self._covered = covered
        self.message = label()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._offers = QHBoxLayout()
        self._timer = QTimer(self, singleShot=True, interval=SHOWN_MS)
        self._timer.timeout.connect(self.hide)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 6, 6, 6)
        layout.addWidget(self.message, 1)
        layout.addLayout(self._offers)
        layout.addWidget(button("✕", "Close this message", partial(self._take, self.closed.emit)))
        over.installEventFilter(self)
        self.hide()

    def say(self, text: str, offers: Sequence[Offer] = (), *, error: bool = False) -> None:
        """Errors and offers stay until they are closed."""
        self.message.setText(text)
        clear(self._offers)
        for index, (name, run) in enumerate(offers):
            self._offers.addWidget(made := button(name, name, partial(self._take, run), primary=not index))
            made.show()  # Or it is not yet counted in the width.
        self.setProperty("error", error)
        self.style().polish(self)
        self.show()
        self._place()
        self._timer.stop() if error or offers else self._timer.start()

    def tell(self, text: str, *offers: Offer) -> None:
        self.say(text, offers)

    def wrote(self, path: Path) -> None:
        self.tell(
            f"Wrote {path.name}.",
            ("Open it", partial(QDesktopServices.openUrl, QUrl.fromLocalFile(str(path)))),
        )

    def complain(self, text: str, *offers: Offer) -> None:
        self.say(text, offers, error=True)

    def move_over(self, over: QWidget) -> None:
        shown = not self.isHidden()
        self._over.removeEventFilter(self)
        self._over = over
        over.installEventFilter(self)
        self.setParent(over)
        self.setVisible(shown)
        self._place()

    def _take(self, run: Callable[[], object]) -> None:
        self.hide()
        run()

    def _place(self) -> None:
        wanted = (
            self.message.fontMetrics().size(0, self.message.text()).width() + self._offers.sizeHint().width()
        )
        width = min(wanted + 84, self._over.width() - 40)
        top, *others = self._places(width)
        free = (each for each in (top, *others) if not self._covered(each))
        self.setGeometry(next(free, top) if self._over is self._table and not self.isHidden() else top)

    def _places(self, width: int) -> Iterator[QRect]:
        """The top, the bottom and then between them, each at full width and then wrapped."""
        for share in (0, 1, 0.5, 0.35, 0.65):
            for wide in (width, min(width, NARROW_PIXELS + self._offers.sizeHint().width())):
                high = self.heightForWidth(wide)
                down = round(share * (self._over.height() - high - 20))
                yield QRect((self._over.width() - wide) // 2, 10 + down, wide, high)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False


class Mishaps:
    def __init__(self, banner: Banner) -> None:
        self._banner = banner
        self._seen: set[str] = set()
        self.log = home() / "warboard.log"

    def caught(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, InputError):
            self._banner.complain(str(error))
        else:
            self.report("".join(traceback.format_exception(kind, error, trace)))

    def report(self, trace: str) -> None:
        place, _, cause = trace.strip().rpartition("\n")
        if (place or cause) in self._seen:
            return
        self._seen.add(place or cause)
        with suppress(OSError):
            self.log.parent.mkdir(parents=True, exist_ok=True)
            with self.log.open("a", encoding="utf-8") as log:
                log.write(f"{datetime.now():%Y-%m-%d %H:%M:%S}\n{trace}\n")
        text = f"Something went wrong: {cause[:200]}\nYour game is still open. The details are in {self.log}."
        # The fault may have come in the middle of painting, when no widget may change.
        QTimer.singleShot(0, self._banner, lambda: self._banner.complain(text))


@contextmanager
def reporting(complain: Callable[[str], object], words: str = "{}") -> Iterator[None]:
    """Bad input ends the block, and is told to the player."""
    try:
        yield
    except InputError as error:
        complain(words.format(error))
