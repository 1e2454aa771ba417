"""The Story tab: this moment and its note, its line, and then the log, the variations or the chart."""

from PySide6.QtCore import (
    QSignalBlocker,
    Qt,
)
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from desktop.review.replay.chart import GameChart
from desktop.review.replay.log_view import LogView
from desktop.review.replay.playback import Playback
from desktop.shell import theme
from desktop.shell.actions import Actions
from desktop.shell.layout import column, row, stack
from desktop.shell.session import AnySession
from desktop.shell.widgets import ID, RulingLabel, action_button, button, label, linked, tip
from rules.record.node import ROOT
from rules.record.story.chapters import Chapter, chapter_of, phases
from rules.record.story.log import charted, details_at, headline, series
from rules.record.variations import variation_start, variations


class Typing:
    """Puts each keystroke into the game, so that none is lost, and makes one undo step of them all."""

    def __init__(self, session: AnySession) -> None:
        self._session = session
        self._typed_at: tuple[object, ...] = ()
        self._writing = False
        session.changed.connect(self._end)

    def _end(self) -> None:
        if not self._writing:
            self._typed_at = ()

    def write(self, node: int, key: str, text: str) -> None:
        session, self._writing = self._session, True
        given = {"name": text if key == "name" else None, "note": text if key == "note" else None}
        try:
            if self._typed_at == (node, key):
                session.game.annotate(node, name=given["name"], note=given["note"])
                session.played(session.node)
            else:
                with session.editing() as game:
                    game.annotate(node, name=given["name"], note=given["note"])
        finally:
            self._typed_at, self._writing = (node, key), False


class _NoteBox(QPlainTextEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        event.accept()  # An arrow key at the end of the text must not step the game.


class Story(QWidget):
    def __init__(self, session: AnySession, actions: Actions, playback: Playback) -> None:
        super().__init__()
        self._session, self._playback = session, playback
        self._typing = Typing(session)
        self._listed: dict[QWidget, list[Chapter]] = {}
        self.text = RulingLabel(session)
        self._conflicts = label(role="error")
        dismiss = button("Dismiss", "Accept this moment as it stands", self._dismiss)
        self._flag = column(self._conflicts, dismiss)
        self.note = _NoteBox(placeholderText="A note on this moment", tabChangesFocus=True)
        self.note.setToolTip(
            "A note on this moment (Shift+N). Enter ends it, and Shift+Enter starts a new line"
        )
        self.note.setFixedHeight(44)
        self.note.textChanged.connect(self._write_note)
        self.name = QLineEdit()
        self.name.setToolTip("The name of the line on show. Move a model, or play on, to start another.")
        self.name.textEdited.connect(lambda text: self._typing.write(self._line_start(), "name", text))
        icons = {"promote": "arrow-up-bold", "delete": "delete-outline", "compare": "compare"}
        buttons = (action_button(actions[f"line.{name}"], icon) for name, icon in icons.items())
        self.log, self.lines, self.chart = LogView(session), QTreeWidget(), GameChart()
        self.lines.setHeaderHidden(True)
        self.lines.setIndentation(12)
        self.lines.setToolTip("Click a variation to go to it")
        for signal in (self.lines.itemClicked, self.lines.itemActivated):
            signal.connect(lambda item: session.go_to(item.data(0, ID)))
        self.chart.chosen.connect(session.go_to)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        for page, title, about in (
            (self.log, "Log", "The line on show, in words"),
            (self.lines, "Variations", "Every line of the game"),
            (self.chart, "Chart", "How the game went, phase by phase"),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(page, title), about)
        # The log tells the moment on show itself. Under the other pages, these words do.
        words = self._words = QScrollArea(widgetResizable=True)
        words.setWidget(self.text)
        words.setFixedHeight(6 * self.text.fontMetrics().lineSpacing() + 2)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        items = self._flag, self.note, row(self.name, *buttons), self.tabs, words
        stack(self, *items, spacing=5, grow=self.tabs).setContentsMargins(8, 8, 8, 4)
        playback.changed.connect(self.refresh)
        self.tabs.currentChanged.connect(self.refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _line_start(self) -> int:
        return variation_start(self._session.game, self._session.node)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        game = self._session.game
        node, start = game.nodes[self._session.node], self._line_start()
        details = "\n".join(filter(None, (details_at(game, node.id), node.action.why)))
        first, stop, rest = headline(node.action).partition(". ")
        told = f"<b>{linked(first + stop)}</b>{linked(rest)}"
        self.text.setText(f"{told}<br>{linked(details, theme.MUTED)}")
        self._conflicts.setText("\n".join(node.conflicts[:4]))
        self._flag.setVisible(bool(node.conflicts))
        if self.note.toPlainText() != node.note:
            with QSignalBlocker(self.note):
                self.note.setPlainText(node.note)
        if self.name.text() != game.nodes[start].name:
            self.name.setText(game.nodes[start].name)
        self.name.setPlaceholderText("Main line" if start == ROOT else "Name this variation")
        self._refresh_page()

    def _refresh_page(self) -> None:
        page, chapters = self.tabs.currentWidget(), self._playback.phases
        stale, self._listed[page] = self._listed.get(page) is not chapters, chapters
        self._words.setVisible(page is not self.log)
        if page is self.log:
            self.log.show_phases(chapters)
        elif page is self.chart:
            samples = series(self._session.game, self._playback.line) if stale else self.chart.samples
            now = chapters.index(chapter_of(chapters, self._session.node))
            self.chart.show_samples(samples, charted(self._session.board.status), now)
        else:
            if stale:
                self._list_variations()
            self.lines.setCurrentItem(self._items[self._line_start()])

    def _list_variations(self) -> None:
        game, names = self._session.game, self._session.board.names
        self.lines.clear()
        self._items = {ROOT: QTreeWidgetItem(self.lines, [game.nodes[ROOT].name or "Main line"])}
        self._items[ROOT].setData(0, ID, game.end)
        for variation in variations(game):
            when = phases(game, [variation.node])[0]
            text = f"R{when.round}  " * bool(when.round) + " ".join(variation.name.split())
            item = self._items[variation.node] = QTreeWidgetItem(self._items[variation.within], [text])
            item.setData(0, ID, variation.node)
            item.setToolTip(0, tip(f"{when.title(names)}\n{variation.name}"))
        self.lines.expandAll()

    def _write_note(self) -> None:
        self._typing.write(self._session.node, "note", self.note.toPlainText())

    def _dismiss(self) -> None:
        with self._session.editing() as game:
            game.annotate(self._session.node, conflicts=())
