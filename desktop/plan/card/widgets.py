"""The card's painted parts: its heading, its chips and its bars."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QToolTip, QWidget

from desktop.shell import theme
from desktop.shell.names import fitted
from desktop.shell.widgets import RIGHT, plate, tip, write


class Name(QLabel):
    """A unit's name on one line, shortened to fit."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._whole = ""
        self.setFont(theme.font(14, bold=True))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def say(self, name: str, ink: str) -> None:
        self._whole = name
        self.setToolTip(tip(name))
        if self.styleSheet() != (style := f"QLabel {{ color: {ink} }}"):
            self.setStyleSheet(style)
        self._fit()

    def _fit(self) -> None:
        self.setText(fitted(self._whole, self.fontMetrics(), self.width()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()


@dataclass(frozen=True)
class Chip:
    text: str
    tooltip: str
    ink: str = theme.TEXT


CHIP_PIXELS, CHIP_GAP = 20, 4


class Chips(QWidget):
    """They wrap onto as many lines as they need."""

    def __init__(self) -> None:
        super().__init__()
        self.chips: Sequence[Chip] = ()
        self.setFont(theme.font(12))

    def show_chips(self, chips: Sequence[Chip]) -> None:
        self.chips = chips
        self.setAccessibleName(", ".join(chip.text for chip in chips))
        self.setVisible(bool(chips))
        self._fit()
        self.update()

    def _boxes(self) -> list[QRect]:
        boxes, x, y = [], 0, 0
        for chip in self.chips:
            width = self.fontMetrics().horizontalAdvance(chip.text) + 16
            if x and x + width > self.width():
                x, y = 0, y + CHIP_PIXELS + CHIP_GAP
            boxes.append(QRect(x, y, width, CHIP_PIXELS))
            x += width + CHIP_GAP
        return boxes

    def _fit(self) -> None:
        self.setFixedHeight(max((box.bottom() + 1 for box in self._boxes()), default=0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for chip, box in zip(self.chips, self._boxes(), strict=True):
                plate(painter, box, theme.RAISED, CHIP_PIXELS / 2)
                write(painter, box, chip.text, chip.ink, Qt.AlignmentFlag.AlignCenter)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        under = (
            chip for chip, box in zip(self.chips, self._boxes(), strict=True) if box.contains(event.pos())
        )
        QToolTip.showText(event.globalPos(), next((tip(chip.tooltip) for chip in under), ""), self)
        return True


@dataclass(frozen=True)
class Bar:
    unit: str
    name: str
    share: float
    figure: str
    tooltip: str


BAR_PIXELS, FIGURE_PIXELS = 21, 52


class Bars(QWidget):
    pointed = Signal(str)
    """The unit whose bar is under the pointer, or nothing."""
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self._under = ""
        self.setMouseTracking(True)

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = bars
        self.setAccessibleName(", ".join(f"{bar.name} {bar.figure}" for bar in bars))
        self.setFixedHeight(BAR_PIXELS * len(bars))
        self.setVisible(bool(bars))
        if all(bar.unit != self._under for bar in bars):
            self._point(None)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, BAR_PIXELS * len(self.bars))

    def _at(self, event: QMouseEvent) -> Bar | None:
        index = int(event.position().y() // BAR_PIXELS)
        return self.bars[index] if 0 <= index < len(self.bars) else None

    def _point(self, bar: Bar | None) -> None:
        if (unit := bar.unit if bar else "") != self._under:
            self._under = unit
            self.setToolTip(tip(bar.tooltip) if bar else "")
            self.pointed.emit(unit)
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point(self._at(event))

    def leaveEvent(self, event: QEvent) -> None:
        self._point(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if bar := self._at(event):
            self.chosen.emit(bar.unit)

    def paintEvent(self, event: QPaintEvent) -> None:
        most, names = max((bar.share for bar in self.bars), default=0.0), round(self.width() * 0.48)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, bar in enumerate(self.bars):
                line = QRect(0, index * BAR_PIXELS, self.width(), BAR_PIXELS)
                if bar.unit == self._under:
                    plate(painter, line, theme.RAISED, 4)
                write(painter, line, fitted(bar.name, painter.fontMetrics(), names - 8), theme.TEXT)
                write(painter, line, bar.figure, theme.TEXT, RIGHT)
                length = (self.width() - names - FIGURE_PIXELS - 6) * bar.share / (most or 1)
                plate(painter, QRectF(names, line.center().y() - 2, max(length, 6), 6), theme.DANGER, 3)
