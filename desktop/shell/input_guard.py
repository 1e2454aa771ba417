"""What every field does with the wheel and the keyboard, wherever it was made, Qt's own dialogs included."""

import html

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QValidator
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QDoubleSpinBox,
    QGraphicsView,
    QLineEdit,
    QMainWindow,
    QPlainTextEdit,
    QRadioButton,
    QSlider,
    QSpinBox,
    QTabBar,
    QToolTip,
    QWidget,
)

from desktop.shell import theme

KEEPS_KEYBOARD = "keeps_keyboard"
"""The property of a box that asks again after Enter, and so hands the keyboard back by itself."""
NumberBox = QSpinBox | QDoubleSpinBox
_TURNED_BY_WHEEL = NumberBox | QComboBox | QSlider | QTabBar
_ENTER = {Qt.Key.Key_Return, Qt.Key.Key_Enter}
_UPRIGHT = {Qt.Key.Key_Up, Qt.Key.Key_Down}
_ACROSS = {Qt.Key.Key_Left, Qt.Key.Key_Right}
_ARROWS_KEPT = (
    (QAbstractItemView | QComboBox | QRadioButton, _UPRIGHT),
    (QAbstractSlider, _UPRIGHT | _ACROSS),
    (QTabBar, _ACROSS),
)
"""Elsewhere the arrow keys step through the game."""


class InputGuard(QObject):
    def __init__(self, app: QApplication) -> None:
        super().__init__(app)
        self._typed_over: tuple[NumberBox, float] | None = None
        """The number box being typed in, and what it held before."""
        self._spoilt_click = False
        self._handlers = {
            QEvent.Type.Polish: self._prepare,
            QEvent.Type.Wheel: self._wheel,
            QEvent.Type.ShortcutOverride: self._claim_key,
            QEvent.Type.KeyPress: self._key,
            QEvent.Type.FocusOut: self._leave,
            QEvent.Type.MouseButtonPress: self._click,
        }
        for widget in app.allWidgets():
            self._prepare(widget)
        app.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        handler = self._handlers.get(event.type())
        return handler is not None and isinstance(watched, QWidget) and handler(watched, event)

    def _prepare(self, widget: QWidget, _: QEvent | None = None) -> bool:
        if isinstance(widget, _TURNED_BY_WHEEL) and widget.focusPolicy() == Qt.FocusPolicy.WheelFocus:
            widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        if isinstance(widget, NumberBox) and (line := widget.findChild(QLineEdit)) and line.validator():
            # Qt drops each key that does not fit, and so reads "D3" as 3 and "2.5" as 25.
            line.setValidator(None)  # type: ignore[arg-type]
            line.textChanged.connect(self._tint)
        return False

    def _tint(self) -> None:
        if isinstance(line := self.sender(), QLineEdit) and isinstance(box := line.parent(), NumberBox):
            style = "" if _reads(box) else f"color: {theme.FAULT}"
            if style != line.styleSheet():
                line.setStyleSheet(style)

    def _wheel(self, widget: QWidget, event: QEvent) -> bool:
        """Left unaccepted, it goes on to the panel, which scrolls."""
        if passes := isinstance(widget, _TURNED_BY_WHEEL):
            event.ignore()
        return passes

    def _claim_key(self, widget: QWidget, event: QEvent) -> bool:
        key = event.key() if isinstance(event, QKeyEvent) else None
        arrow = any(isinstance(widget, kinds) and key in keys for kinds, keys in _ARROWS_KEPT)
        entered = key in _ENTER and _is_typed_in(widget) and (_table_of(widget) or not _reads(widget))
        if arrow or entered:
            event.accept()
        return bool(arrow or entered)

    def _key(self, widget: QWidget, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or not _is_typed_in(widget):
            return False
        if event.key() not in _ENTER:
            return isinstance(widget, NumberBox) and self._type(widget, event)
        if self._refuse(widget):
            return True
        table = _table_of(widget)
        if not table or widget.property(KEEPS_KEYBOARD):
            return False
        if not isinstance(widget, QPlainTextEdit):
            widget.event(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            widget.insertPlainText("\n")
            return True
        if widget.hasFocus():
            table.setFocus()
        return True

    def _type(self, box: NumberBox, event: QKeyEvent) -> bool:
        if not self._typed_over or self._typed_over[0] is not box:
            self._typed_over = box, box.value()
        if point := isinstance(box, QDoubleSpinBox) and event.text() in (".", ","):
            box.lineEdit().insert(box.locale().decimalPoint())
        return point

    def _refuse(self, box: QWidget | None) -> bool:
        """Says why, if this is a number box that cannot take what it shows."""
        if not isinstance(box, NumberBox) or _reads(box):
            return False
        decimals = box.decimals() if isinstance(box, QDoubleSpinBox) else 0
        wanted = f"a number, to {10**-decimals:g}," if decimals else "a whole number"
        limits = f"from {box.minimum():,.10g} to {box.maximum():,.10g}"
        text = f'"{box.cleanText()[:20]}" was not taken. Type {wanted} {limits}.'
        QToolTip.showText(box.mapToGlobal(box.rect().bottomLeft()), f"<nobr>{html.escape(text)}</nobr>")
        box.selectAll()
        return True

    def _leave(self, widget: QWidget, event: QEvent) -> bool:
        """A box that is left unread goes back to what it held, and the click that left it does nothing."""
        if isinstance(widget, NumberBox) and isinstance(event, QFocusEvent):
            typed_over, self._typed_over = self._typed_over, None
            if self._refuse(widget):
                before = typed_over[1] if typed_over and typed_over[0] is widget else widget.value()
                widget.setProperty("value", before)
                self._spoilt_click = event.reason() == Qt.FocusReason.MouseFocusReason
        return False

    def _click(self, widget: QWidget, _: QEvent) -> bool:
        spoilt, self._spoilt_click = self._spoilt_click, False
        return spoilt or (isinstance(widget, QAbstractButton) and self._refuse(QApplication.focusWidget()))


def _reads(box: QWidget) -> bool:
    """Qt would skip a group separator, and read "1,5" as 15."""
    if not isinstance(box, NumberBox):
        return True
    verdict = box.validate(box.text(), 0)
    acceptable = isinstance(verdict, tuple) and verdict[0] == QValidator.State.Acceptable
    return acceptable and box.locale().groupSeparator() not in box.cleanText()


def _is_typed_in(widget: QWidget) -> bool:
    editable = isinstance(widget, QComboBox) and widget.isEditable()
    return editable or isinstance(widget, NumberBox | QLineEdit | QPlainTextEdit)


def _table_of(widget: QWidget) -> QGraphicsView | None:
    """The table that takes the shortcuts in this widget's window. A dialog has none."""
    window = widget.window()
    return window.findChild(QGraphicsView) if isinstance(window, QMainWindow) else None


def guard_input() -> None:
    if isinstance(app := QApplication.instance(), QApplication) and not app.findChild(InputGuard):
        InputGuard(app)
