"""One attack's odds, in words and as a chart."""

from collections.abc import Iterable
from itertools import accumulate
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from desktop.shell import theme
from desktop.shell.theme import colour
from desktop.shell.widgets import figures_table, linked, plate, write
from rules.w40k.rulings.wording import percent

if TYPE_CHECKING:
    from rules.w40k.analysis.odds.outcomes import Odds, PoolNumbers


WORTH_DRAWING = 0.002
FEWEST_BARS = 6
LINE = 14


def mean_text(odds: "Odds") -> str:
    """Models for a unit of several, and wounds for a lone model."""
    return f"{odds.mean_slain:.1f} slain" if len(odds.slain) > 2 else f"{odds.mean_wounds:.1f} wounds"


def summary(odds: "Odds") -> str:
    def mean(value: float, chances: tuple[float, ...]) -> str:
        error = f" ± {odds.error(chances):.2f}" if odds.trials else ""
        return f"{value:.2f}{error} of {len(chances) - 1}"

    told = [f"{mean(odds.mean_slain, odds.slain)} models slain"] if len(odds.slain) > 2 else []
    if len(odds.wounds) > len(odds.slain) or not told:
        told.append(f"{mean(odds.mean_wounds, odds.wounds)} wounds")
    lines = [" · ".join(told), f"Destroyed: {percent(odds.slain[-1])}"]
    lines[1] += "".join(f" · {name} slain: {percent(chance)}" for name, chance in odds.characters)
    if odds.trials:
        lines.append(f"Simulated in {odds.trials:,} trials, as the exact answer is too costly")
    return "\n".join(lines)


class OddsChart(QWidget):
    """Each bar is the chance of exactly that result, and the row beneath is the chance of at least it."""

    def __init__(self, height: int = 112) -> None:
        super().__init__()
        self.setFixedHeight(height)
        self.setMouseTracking(True)
        self.setToolTip("The chance of each result. The bottom row is the chance of at least that many")
        self._chances: tuple[float, ...] = ()
        self._at_least: list[float] = []
        self._shown = range(0)
        self._noun, self._tint = "", theme.ACCENT

    def show_odds(self, odds: "Odds", tint: str, wounds: bool = False) -> None:
        by_wounds = wounds or len(odds.slain) <= 2
        self.show_chances(odds.wounds if by_wounds else odds.slain, "wounds" if by_wounds else "slain", tint)
        self.setAccessibleName(summary(odds))

    def show_chances(self, chances: tuple[float, ...], noun: str, tint: str) -> None:
        self._chances, self._noun = chances, noun
        self._at_least = list(accumulate(reversed(self._chances)))[::-1]
        likely = [value for value, chance in enumerate(self._chances) if chance >= WORTH_DRAWING] or [0]
        last = min(len(self._chances) - 1, max(likely[-1], FEWEST_BARS - 1))
        self._shown, self._tint = range(min(likely[0], max(0, last - 11)), last + 1), tint
        self.update()

    def clear(self) -> None:
        self._shown = range(0)
        self.update()

    def _column(self, value: int) -> QRectF:
        left = 50
        width = min(56.0, (self.width() - left) / len(self._shown))
        return QRectF(left + (value - self._shown.start) * width, 0, width, self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._shown:
            return
        with QPainter(self) as painter:
            self._paint(painter)

    def _paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(theme.font(10))
        floor, tallest = self.height() - 2 * LINE - 2, max(self._chances)
        every = 1 + int(26 / self._column(0).width())

        def centred(text: str, middle: float, top: float, ink: str) -> None:
            write(painter, QRectF(middle - 30, top, 60, LINE), text, ink, Qt.AlignmentFlag.AlignCenter)

        for value in self._shown:
            column, chance = self._column(value), self._chances[value]
            height, middle = (floor - LINE) * chance / tallest, column.center().x()
            gap = min(2.0, column.width() / 8)
            bar = QRectF(column.left() + gap, floor - height, column.width() - 2 * gap, height)
            plate(painter, bar, colour(self._tint, 1.0 if value == len(self._chances) - 1 else 0.7), 2)
            if every == 1 and chance >= 0.005:
                centred(percent(chance), middle, bar.top() - LINE, theme.MUTED)
            if (self._shown[-1] - value) % every == 0:
                centred(str(value), middle, floor + 2, theme.TEXT)
                centred(
                    percent(self._at_least[value]) if value else "", middle, floor + 2 + LINE, theme.MUTED
                )
        painter.setPen(colour(theme.LINE))
        painter.drawLine(int(self._column(self._shown[0]).left()), floor, self.width(), floor)
        for line, text in enumerate((self._noun.capitalize(), "At least")):
            write(painter, QRectF(0, floor + 2 + line * LINE, 44, LINE), text, theme.MUTED)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        for value in self._shown:
            if self._column(value).contains(event.position()):
                text = f"Exactly {value}: {self._chances[value]:.1%}. At least: {self._at_least[value]:.1%}"
                QToolTip.showText(event.globalPosition().toPoint(), text, self)


def working(lines: "Iterable[PoolNumbers]", reasons: bool = False) -> str:
    """Each pool's numbers, as markup."""
    rows = (
        (x.title, (f"{x.attacks:.3g}", x.hit, x.wound, x.save, x.damage), linked(x.why) * reasons)
        for x in lines
    )
    return figures_table(("A", "Hit", "Wound", "Save", "D"), rows, "140")
