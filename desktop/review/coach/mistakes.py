"""One side's mistakes, as cards to click."""

from collections.abc import Callable

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from desktop.review.coach.coach import Coach
from desktop.shell import theme
from desktop.shell.inspector import Fold
from desktop.shell.layout import add_widgets, row, stack
from desktop.shell.widgets import button, label, tip
from rules.w40k.analysis.review.summary import COST, LEADING, NO_MISTAKES, SideSummary, ToldMistake

SMALL = "font-size:12px"
_STYLE = (
    f"MistakeCard {{ background: {theme.RAISED}; border: 1px solid {theme.RAISED}; border-radius: 6px }}"
    f"MistakeCard:hover, MistakeCard:focus {{ border-color: {theme.MUTED} }}"
    f'MistakeCard[chosen="true"] {{ border-color: {theme.ACCENT} }}'
)


class MistakeCard(QFrame):
    def __init__(self, coach: Coach, told: ToldMistake, brief: Callable[[str], str]) -> None:
        super().__init__()
        self._coach, self.mistake = coach, told.mistake
        when = label(f"{told.number}.  {told.when}", wrap=False, style="font-weight:600")
        cost = label(told.cost, wrap=False, style=f"font-weight:600; color:{theme.DANGER}")
        cost.setToolTip(tip(COST))
        self._better = label(brief(told.better), style=f"{SMALL}; color:{theme.GOOD}")
        about = "Play on from just before this, as a variation against the computer"
        self._retry = button(
            "Retry from here", about, lambda: coach.retry_asked.emit(self.mistake), primary=True
        )
        did = label(brief(told.did), style=SMALL)
        layout = stack(self, row(when, cost, grow=when), did, self._better, self._retry, spacing=3)
        layout.setContentsMargins(8, 5, 8, 6)
        self.setStyleSheet(_STYLE)
        self.setAccessibleName(f"{told.when}: {told.did}")
        self.setToolTip("Go to this moment, and show the better option")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.show_chosen(False)

    def show_chosen(self, chosen: bool) -> None:
        if chosen != self.property("chosen"):
            self._better.setVisible(chosen)
            self._retry.setVisible(chosen)
            self.setProperty("chosen", chosen)
            self.style().polish(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """It grows when it is chosen, and must then be in view."""
        if self.property("chosen"):
            QTimer.singleShot(0, self, self._come_into_view)

    def _come_into_view(self) -> None:
        """With room to spare, as the table's key is about to take some."""
        area = self.parentWidget()
        while area and not isinstance(area, QScrollArea):
            area = area.parentWidget()
        if isinstance(area, QScrollArea) and (page := area.widget()):
            area.ensureVisible(0, self.mapTo(page, self.rect().center()).y(), 0, self.height() // 2 + 40)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._coach.choose(self.mistake)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._coach.choose(self.mistake)
        else:
            super().keyPressEvent(event)


class SideMistakes(QWidget):
    def __init__(
        self, coach: Coach, settings: QSettings, side: SideSummary, brief: Callable[[str], str]
    ) -> None:
        super().__init__()
        self.cards = [MistakeCard(coach, each, brief) for each in side.mistakes]
        name = label(side.name, style=f"font-weight:600; color:{theme.SIDE[side.side]}")
        total = label(side.total, "muted", wrap=False, style=SMALL)
        layout = stack(self, row(name, total, grow=name), *self.cards[:LEADING], spacing=5)
        self.rest = Fold("Lesser mistakes", settings)
        add_widgets(self.rest.body, *self.cards[LEADING:])
        self.rest.heading.summarise(str(len(self.cards[LEADING:])))
        layout.addWidget(self.rest)
        self.rest.setVisible(bool(self.cards[LEADING:]))
        if not self.cards:
            layout.addWidget(label(NO_MISTAKES, "muted", style=SMALL))
