"""A player who does anything at all, from a seed."""

import random

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QHeaderView,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QTabBar,
    QWidget,
)

from desktop.event.grid import Grid
from desktop.review.coach.mistakes import MistakeCard
from rules.documents import document_from, encode_document, load_document
from rules.record.game import Game
from tests.desktop.player import LEFT, RIGHT

KEYS = ("Q", "E", "W", "D", "Esc", "Ctrl+Z", "Ctrl+Y", "Left", "Right", "Return", "Return", "PgUp", "]", "P")
MODIFIERS = (Qt.NoModifier,) * 5 + (Qt.ShiftModifier, Qt.AltModifier, Qt.ControlModifier)
WORDS = ("", "0", "2", "5", "-1", "2,5", "999999", "D6", "3+", "32", "a", "<b>Zo/e</b> & co", "4 5 6")
LIST = "Necrons\n\nLokhust Destroyers (40 points)\n\nTechnomancer (80 points)\n"
CONTROLS = (
    QAbstractButton, QComboBox, QLineEdit, QPlainTextEdit, QAbstractSpinBox, QAbstractItemView, QTabBar,
    MistakeCard,
)  # fmt: skip
ELSEWHERE = ("file.new", "file.blank", "file.sample", "event.new", "table.layout")
SELDOM_SHOWN = ("Retry", "Play the better", "Take it back")
WAYS_OUT = ("Cancel", "Close", "Done", "Stop", "✕")


class Monkey:
    def __init__(self, player, seed, folder, monkeypatch, games, favoured=(), patient=False):
        """`games` are files' contents to open now and then. Half of its actions have ids that start as
        one of the `favoured`, and then none leads `ELSEWHERE`. If `patient`, it stays in dialogs, and often
        waits for the worker."""
        self.player, self.window, self.dice = player, player.window, random.Random(seed)
        self.games, self.favoured, self.patient, self.folder, self.did = games, favoured, patient, folder, []
        monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda _, title, name, *more: (self._in(folder, name), "")
        )
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (self._any_in(folder), ""))
        monkeypatch.setattr(
            QMessageBox, "exec", lambda box: box.standardButton(self.dice.choice(box.buttons()))
        )
        monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: True)
        # A modal dialog stops the monkey's own loop, so a timer answers it. An answer may open another, and
        # a timer never fires within its own call, so each answer has a timer of its own.
        self.timer = QTimer(self.window, interval=30)
        self.timer.timeout.connect(lambda: QTimer.singleShot(0, self.window, self._answer_dialog))
        self.timer.start()

    def _in(self, folder, name):
        return str(folder / name.replace("\\", "/").rpartition("/")[2])

    def _any_in(self, folder):
        return str(
            self.dice.choice([*sorted(p for p in folder.iterdir() if p.is_file()), folder / "missing"])
        )

    def _answer_dialog(self):
        if popup := QApplication.activePopupWidget():
            popup.close()
            if isinstance(popup, QMenu):
                self._pick(popup)
        elif dialog := QApplication.activeModalWidget():
            if self.patient and self.window.worker.jobs and self.dice.random() < 0.9:
                return
            if self.dice.random() < (0.9 if self.patient else 0.6):
                self._work(dialog)
            else:
                dialog.close()

    def _pick(self, menu):
        if offered := [each for each in menu.actions() if each.text() and each.isEnabled()]:
            action = self.dice.choice(offered)
            self.did.append(f"pick {action.text()}")
            action.trigger()

    def _spot(self):
        pieces = list(self.player.session.board.pieces())
        if pieces and self.dice.random() < 0.6:
            return self.dice.choice(pieces).base.at
        return tuple(self.dice.uniform(-1, side + 1) for side in self.player.session.board.terrain.table)

    def _work(self, within):
        controls = [
            each
            for each in within.findChildren(QWidget)
            if isinstance(each, CONTROLS) and each.isVisible() and each.isEnabled()
            if not isinstance(each, QHeaderView)
        ]
        if controls:
            self._use(self.dice.choices(controls, list(map(self._appeal, controls)))[0])

    def _appeal(self, control):
        if isinstance(control, QAbstractButton):
            return 0.3 if control.text() in WAYS_OUT else 30 if control.text().startswith(SELDOM_SHOWN) else 1
        return 10 if isinstance(control, MistakeCard) else 2 if isinstance(control, QAbstractItemView) else 1

    def _use(self, control):
        dice, name = self.dice, f"{type(control).__name__} of {type(control.window()).__name__}"
        if isinstance(control, QAbstractButton):
            self.did.append(f"push {control.text() or control.toolTip() or name}")
            menu = getattr(control, "menu", lambda: None)()
            self._pick(menu) if menu else control.click()
            return
        self.did.append(f"use {name}")
        if isinstance(control, QComboBox):
            if control.count():
                control.setCurrentIndex(dice.randrange(control.count()))
                control.activated.emit(control.currentIndex())
        elif isinstance(control, QAbstractSpinBox):
            control.stepBy(dice.choice((-100, -1, 1, 2, 100)))
        elif isinstance(control, QPlainTextEdit):
            if not control.isReadOnly():
                control.setPlainText(dice.choice((LIST, LIST, *WORDS[-3:])))
        elif isinstance(control, QLineEdit):
            self.did[-1] += f": {(typed := dice.choice(WORDS))}"
            control.selectAll()
            QTest.keyClick(control, Qt.Key_Backspace)
            QTest.keyClicks(control, typed)
            QTest.keyClick(control, dice.choice((Qt.Key_Tab, Qt.Key_Tab, Qt.Key_Return)))
        else:
            face = control.viewport() if isinstance(control, QAbstractItemView) else control
            across, down = dice.random() * face.width(), dice.random() ** 2 * face.height()
            QTest.mouseClick(face, LEFT, Qt.NoModifier, QPoint(int(across), int(down)))

    def _action(self):
        table = self.window.action_table
        offered = [name for name in table.entries if table[name].isEnabled() and name != "file.quit"]
        if self.favoured:
            offered = [name for name in offered if name not in ELSEWHERE]
        favoured = [name for name in offered if name.startswith(self.favoured)]
        name = self.dice.choice(favoured if favoured and self.dice.random() < 0.5 else offered)
        self.did.append(name)
        table[name].trigger()

    def _mouse(self):
        button, keys = self.dice.choice((LEFT, LEFT, LEFT, RIGHT)), self.dice.choice(MODIFIERS)
        start, end = self._spot(), self._spot()
        self.did.append(f"mouse {button} {keys} {start} {end}")
        self.player.press(start, button, keys)
        if self.dice.random() < 0.5:
            self.player.hover(end)
            if self.dice.random() < 0.3:
                self.dice.choice((self._key, self._action))()
            start = end
        self.player.release(start, button, keys)

    def _key(self):
        self.did.append(key := self.dice.choice(KEYS))
        self.player.key(key)

    def _tab(self):
        tabs = self.window.panels
        tabs.setCurrentIndex(self.dice.choice([i for i in range(tabs.count()) if tabs.isTabVisible(i)]))

    def _open(self):
        self.did.append("open")
        self.window.files.replace_game(document_from(self.dice.choice(self.games)))

    def _panel(self):
        self._work(self.dice.choice((self.window.panels, self.window.panels, self.window)))

    def _grid(self):
        grid = self.player.find(Grid)
        if grid.cells and self.dice.random() < 0.3:
            self._pick(grid.menu_of(self.dice.choice(list(grid.cells))))
        else:
            self._work(grid)

    def _wait(self):
        for _ in range(60 * self.patient):
            QTest.qWait(50)
            if not self.window.worker.jobs:
                break

    def _save_and_reopen(self):
        files = self.window.files
        self.did.append(f"save and reopen {(path := self.folder / f'{len(self.did)}.warboard').name}")
        assert files.save_to(path)
        assert contents(load_document(path)) == contents(files.document())
        files.open(path)

    def step(self):
        moves = {self._action: 20, self._open: 1, self._wait: 3, self._save_and_reopen: 1}
        if self.player.canvas.isVisible():
            moves |= {self._mouse: 30, self._key: 20, self._panel: 24, self._tab: 5}
        else:
            moves |= {self._grid: 30, self._action: 5}
        self.dice.choices(list(moves), list(moves.values()))[0]()
        QTest.qWait(self.dice.choice((0, 0, 0, 0, 40)))
        self.player.qtbot.waitUntil(
            lambda: not (QApplication.activeModalWidget() or QApplication.activePopupWidget()),
            timeout=600_000,
        )
        for dialog in self.window.findChildren(QDialog):
            if dialog.isVisible() and self.dice.random() < 0.3:
                dialog.close()
        QApplication.sendPostedEvents(None, QEvent.DeferredDelete)

    def nothing_is_lost(self):
        document = self.window.files.document()
        return contents(document_from(encode_document(document))) == contents(document)


def contents(document):
    if isinstance(document, Game):
        moments = {node: document.position(node) for node in document.nodes}
        words = {node.id: (node.name, node.note, len(node.marks)) for node in document.nodes.values()}
        return document.title, moments, words
    plans = {
        (list(document.opponents).index(key.opponent), *key[1:]): cell.game and contents(cell.game)
        for key, cell in document.cells.items()
    }
    return document.title, document.me.name, [them.name for them in document.opponents.values()], plans
