"""A column of choices, each with the figure that decides it.

Its buttons paint themselves and are used again: making and styling new ones costs more than an action.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QStaticText,
    QTextOption,
    QTransform,
)
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from desktop.play.desk import Answering
from desktop.shell import theme
from desktop.shell.session import AnySession
from desktop.shell.widgets import RulingLabel, plate, tip

Look = Literal["plain", "next", "chosen", "barred", "quiet"]
"""`next` is what Enter takes."""
_Box = tuple[QWidget, int, int, int, int]
PAD, GAP, INDENT = 8, 3, 14
_LIT = QColor(theme.ACCENT).lighter(110).name()


@dataclass(frozen=True)
class Row:
    text: str
    tooltip: str
    run: Callable[[], object] = field(compare=False)
    look: Look = "plain"
    figure: str = ""
    detail: str = ""
    """A second line, in small print."""
    edge: str = ""
    """The colour of the side whose choice it is."""
    indented: bool = False
    twice: Callable[[], object] | None = field(default=None, compare=False)
    """What a double-click goes on to do."""


Line = Row | str | QWidget | tuple[Row | str, Row]
"""A button, small print as markup, or a widget to be owned. A pair has a small button on its right."""


@lru_cache(maxsize=8)
def _font(pixels: int, bold: bool) -> QFont:
    return theme.font(pixels, bold=bold)


@lru_cache(maxsize=1024)
def _set(text: str, pixels: int, bold: bool, width: int = -1) -> QStaticText:
    made, option = QStaticText(text), QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    made.setTextOption(option)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setTextWidth(width)
    made.prepare(QTransform(), _font(pixels, bold))
    return made


def _typeset(row: Row, width: int) -> tuple[QStaticText, QStaticText, QStaticText]:
    """Its text, figure and detail. The words wrap, so that nothing is ever cut off."""
    figure, room = _set(row.figure, 13, True), width - 2 * PAD
    beside = round(figure.size().width()) + PAD if row.figure else 0
    text = _set(row.text, 12 if row.look == "quiet" else 13, row.look == "next", max(8, room - beside))
    return text, figure, _set(row.detail, 11, False, max(8, room))


def _margin(row: Row) -> int:
    return {"next": 7, "quiet": 2}.get(row.look, 4)


def _height(row: Row, width: int) -> int:
    text, _, detail = _typeset(row, width)
    return round(text.size().height() + detail.size().height() * bool(row.detail)) + 2 * _margin(row)


class ChoiceButton(QAbstractButton):
    def __init__(self, parent: QWidget, row: Row) -> None:
        super().__init__(parent)
        self.row = self._clicked = row
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self._take)
        self._describe()

    def put(self, row: Row) -> None:
        was, self.row = self.row, row
        if row != was:
            self._describe()
            self.update()

    def _describe(self) -> None:
        self.setText(self.row.text.replace("&", "&&"))
        self.setToolTip(tip(self.row.tooltip))
        self.setAccessibleDescription(f"{self.row.figure} {self.row.detail}".strip())

    def _take(self) -> None:
        self._clicked = self.row
        self.row.run()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """If the first click answered another question, the second is not meant for this one."""
        if self.row.twice and self._clicked.twice:
            self.row.twice()

    def paintEvent(self, event: QPaintEvent) -> None:
        row, lit = self.row, self.underMouse()
        fill, line, ink, small = {
            "plain": (theme.LINE if lit else theme.RAISED, theme.LINE, theme.TEXT, theme.MUTED),
            "next": (_LIT if lit else theme.ACCENT, "", theme.BACKDROP, theme.BACKDROP),
            "chosen": (theme.LINE, theme.TEXT, theme.TEXT, theme.TEXT),
            "barred": (theme.RAISED if lit else theme.PANEL, theme.LINE, theme.MUTED, theme.MUTED),
            "quiet": (theme.RAISED if lit else theme.PANEL, "", theme.MUTED, theme.MUTED),
        }[row.look]
        text, figure, detail = _typeset(row, self.width())
        box, top = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), _margin(row)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            plate(painter, box, fill, 5, theme.TEXT if self.hasFocus() else line)
            if row.edge:
                painter.fillRect(0, 2, 3, self.height() - 4, QColor(row.edge))
            painter.setPen(QColor(ink))
            painter.setFont(_font(12 if row.look == "quiet" else 13, row.look == "next"))
            painter.drawStaticText(PAD, top, text)
            if row.figure:
                painter.setFont(_font(13, True))
                painter.drawStaticText(QPointF(self.width() - PAD - figure.size().width(), top), figure)
            if row.detail:
                painter.setPen(QColor(small))
                painter.setFont(_font(11, False))
                painter.drawStaticText(QPointF(PAD, top + text.size().height()), detail)


class Choices(Answering):
    lasting = True

    def __init__(self, session: AnySession) -> None:
        super().__init__()
        self._session = session
        self._buttons: list[ChoiceButton] = []
        self._notes: list[RulingLabel] = []
        self._owned: list[QWidget] = []
        self._lines: list[tuple[QWidget, ChoiceButton | None]] = []
        self._laid: dict[int, list[_Box]] = {}
        """By width, since Qt asks for the height many times."""
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def put(self, lines: Sequence[Line]) -> None:
        if not (lines or self._lines):
            return
        for widget in self._owned:
            widget.hide()
            widget.deleteLater()
        self._owned = [each for each in lines if isinstance(each, QWidget)]
        self._used_buttons = self._used_notes = 0
        pairs = (each if isinstance(each, tuple) else (each, None) for each in lines)
        self._lines = [(self._widget(main), self._button(aside) if aside else None) for main, aside in pairs]
        for spare in (*self._buttons[self._used_buttons :], *self._notes[self._used_notes :]):
            spare.hide()
        self._laid = {}
        self._place()
        for main, aside in self._lines:
            main.show()
            if aside:
                aside.show()
        self.updateGeometry()

    def _widget(self, line: Row | str | QWidget) -> QWidget:
        if isinstance(line, QWidget):
            line.setParent(self)
            return line
        return self._note(line) if isinstance(line, str) else self._button(line)

    def _button(self, row: Row) -> ChoiceButton:
        if self._used_buttons == len(self._buttons):
            self._buttons.append(made := ChoiceButton(self, row))
            if self._used_buttons:
                self.setTabOrder(self._buttons[-2], made)
        self._used_buttons += 1
        (button := self._buttons[self._used_buttons - 1]).put(row)
        return button

    def _note(self, markup: str) -> RulingLabel:
        if self._used_notes == len(self._notes):
            self._notes.append(made := RulingLabel(self._session))
            made.setParent(self)
            made.setStyleSheet(f"font-size: 11px; color: {theme.MUTED}")
            made.ensurePolished()
        self._used_notes += 1
        (note := self._notes[self._used_notes - 1]).setText(markup)
        return note

    def _boxes(self, width: int) -> list[_Box]:
        if width in self._laid:
            return self._laid[width]
        boxes = self._laid[width] = []
        top = 0
        for main, aside in self._lines:
            beside = round(_set(aside.row.text, 12, False).size().width()) + 2 * PAD + 2 if aside else 0
            row = main.row if isinstance(main, ChoiceButton) else None
            left = INDENT if (row and row.indented) or main in self._owned else 0
            room = width - left - beside
            height = _height(row, room) if row else max(main.heightForWidth(room), 0)
            height = max(height or main.sizeHint().height(), _height(aside.row, beside) if aside else 0)
            boxes.append((main, left, top, room, height))
            if aside:
                boxes.append((aside, width - beside, top, beside, height))
            top += height + GAP
        return boxes

    def _place(self) -> None:
        for widget, *box in self._boxes(self.width()):
            widget.setGeometry(*box)

    def heightForWidth(self, width: int) -> int:
        return max((top + height for _, _, top, _, height in self._boxes(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(0, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._place()
