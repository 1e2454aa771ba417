"""Drives the window with real mouse and key events, in table inches."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from desktop.shell.live_query import LiveQuery

LEFT, RIGHT, MIDDLE = Qt.LeftButton, Qt.RightButton, Qt.MiddleButton


class Player:
    def __init__(self, window, qtbot):
        self.window, self.session, self.canvas, self.qtbot = window, window.session, window.canvas, qtbot

    def find(self, kind):
        """The window's one feature of this class."""
        (found,) = (each for each in self.window.findChildren(kind) if type(each) is kind)
        return found

    def pixel(self, at):
        return self.canvas.view().map(QPointF(*at)).toPoint()

    def hover(self, at, keys=Qt.NoModifier):
        if keys == Qt.NoModifier:
            QTest.mouseMove(self.canvas.viewport(), self.pixel(at))
        else:
            spot = QPointF(self.pixel(at))
            event = QMouseEvent(QEvent.MouseMove, spot, spot, Qt.NoButton, QApplication.mouseButtons(), keys)
            QApplication.sendEvent(self.canvas.viewport(), event)

    def press(self, at, button=LEFT, keys=Qt.NoModifier):
        QTest.mousePress(self.canvas.viewport(), button, keys, self.pixel(at))

    def release(self, at, button=LEFT, keys=Qt.NoModifier):
        QTest.mouseRelease(self.canvas.viewport(), button, keys, self.pixel(at))

    def click(self, at, button=LEFT, keys=Qt.NoModifier):
        self.press(at, button, keys)
        self.release(at, button, keys)

    def double_click(self, at):
        QTest.mouseDClick(self.canvas.viewport(), LEFT, Qt.NoModifier, self.pixel(at))
        self.release(at)

    def drag(self, start, *through, button=LEFT, keys=Qt.NoModifier):
        self.press(start, button, keys)
        for at in through:
            self.hover(at, keys)
        self.release(through[-1], button, keys)

    def key(self, *sequences):
        self.window.activateWindow()
        self.canvas.setFocus()
        for sequence in sequences:
            combination = QKeySequence(sequence)[0]
            QTest.keyClick(self.canvas, combination.key(), combination.keyboardModifiers())

    def do(self, action_id):
        action = self.window.action_table[action_id]
        assert action.isEnabled(), action_id
        action.trigger()

    def push(self, text, within=None):
        """Clicks the visible button whose text starts with this."""
        buttons = (within or self.window).findChildren(QAbstractButton)
        found = [b for b in buttons if b.isVisible() and b.isEnabled() and b.text().startswith(text)]
        assert found, f"no button {text!r} among {[b.text() for b in buttons if b.isVisible()]}"
        QTest.mouseClick(min(found, key=lambda b: b.text() != text), LEFT)

    def settle(self, timeout=120_000):
        """Waits for delayed refreshes and background work."""

        def quiet():
            QApplication.processEvents()  # On a slow machine a timer may be due, but not yet have fired.
            return not (self.window.worker.jobs or any(q.busy for q in self.window.findChildren(LiveQuery)))

        self.qtbot.wait(100)
        self.qtbot.waitUntil(quiet, timeout=timeout)
        self.qtbot.waitUntil(quiet, timeout=timeout)  # The last answer may have raised another question.

    def reads(self, within=None):
        """All the text on show in labels."""
        return "\n".join(x.text() for x in (within or self.window).findChildren(QLabel) if x.isVisible())


def story_of(player):
    """Brings the Story tab forward, and gives it."""
    tabs = player.window.panels
    tabs.setCurrentIndex([tabs.tabText(index) for index in range(tabs.count())].index("Story"))
    return tabs.currentWidget().panel
