"""The Story tab: this moment and its note, its line, and then the log, the variations or the chart."""

from functools import lru_cache
from typing import Literal, NamedTuple

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSignalBlocker,
    QSize,
    Qt,
)
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QPainter, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QLineEdit,
    QListView,
    QPlainTextEdit,
    QScrollArea,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from desktop.review.replay.chart import GameChart
from desktop.review.replay.playback import Playback
from desktop.shell import theme
from desktop.shell.actions import Actions
from desktop.shell.layout import column, row, stack
from desktop.shell.session import AnySession
from desktop.shell.widgets import ID, RulingLabel, action_button, button, label, linked, tip
from rules.record.node import ROOT
from rules.record.story.chapters import Chapter, chapter_of, phases
from rules.record.story.log import charted, details_at, headline, series
from rules.record.variations import name_of, variation_start, variations

Index = QModelIndex | QPersistentModelIndex
LONGEST = 240
PAD, INDENT = 3, 8
_WRAP = Qt.TextFlag.TextWordWrap


class LogRow(NamedTuple):
    kind: Literal["heading", "action", "variation"]
    node: int
    texts: tuple[tuple[str, str], ...]
    """Each paragraph, with its colour."""
    detailed: bool = False
    """It ends with a line of dice and losses, which is worked out only when it is on show."""


def _rows(session: AnySession, phases: list[Chapter]) -> list[LogRow]:
    game, rows = session.game, []
    for phase in phases:
        tint = theme.SIDE[phase.side] if phase.side else theme.MUTED
        rows.append(LogRow("heading", phase.nodes[0], ((phase.title(session.board.names), tint),)))
        for node in map(game.nodes.__getitem__, phase.nodes):
            action = node.action
            texts = [
                (headline(action), theme.TEXT),
                *((f"✕ {each}", theme.FAULT) for each in node.conflicts),
            ]
            texts += [(f"“{node.note}”", theme.TEXT)] * bool(node.note)
            # The heading stands for the action that only opens its phase.
            if texts[1:] or action.rolls or (action.kind, node.id) != ("phase", phase.nodes[0]):
                rows.append(
                    LogRow("action", node.id, tuple(texts), bool(action.rolls) or action.kind == "damage")
                )
            for other in () if node.parent is None else game.children(node.parent):
                if other != node.id:
                    rows.append(
                        LogRow("variation", other, ((f"↳ {name_of(game.nodes[other])}", theme.ACCENT),))
                    )
    return rows


@lru_cache(maxsize=2)
def _font(bold: bool) -> QFont:
    return theme.font(12, bold=bold)


@lru_cache(maxsize=8192)
def _set(text: str, width: int, bold: bool) -> tuple[str, int]:
    """The text as it is shown, and its height."""
    text = " ".join(text[:LONGEST].split()) + "…" * (len(text) > LONGEST)
    return text, QFontMetrics(_font(bold)).boundingRect(0, 0, width, 0, _WRAP, text).height()


class _Model(QAbstractListModel):
    def __init__(self, session: AnySession) -> None:
        super().__init__()
        self._session = session
        self.rows: list[LogRow] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def details(self, row: LogRow) -> str:
        game = self._session.game
        return details_at(game, row.node) if row.kind == "action" and row.node in game.nodes else ""

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            row = self.rows[index.row()]
            text = "\n".join((*(text for text, _ in row.texts), self.details(row))).strip()
            return tip(text) if role == Qt.ItemDataRole.ToolTipRole else text
        return None


class _Painter(QStyledItemDelegate):
    def __init__(self, view: QListView, model: _Model) -> None:
        super().__init__(view)
        self._viewport, self._model = view.viewport(), model

    def _paragraphs(self, row: LogRow) -> list[tuple[str, int]]:
        width = self._viewport.width() - 2 * INDENT
        texts = (*(text for text, _ in row.texts), *["-"] * row.detailed)
        return [_set(text, width, row.kind == "heading") for text in texts]

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(
            0, 2 * PAD + sum(height for _, height in self._paragraphs(self._model.rows[index.row()]))
        )

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._model.rows[index.row()]
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, option.palette.highlight())
        elif row.kind == "heading":
            painter.fillRect(option.rect.adjusted(0, 1, 0, -1), theme.colour(theme.RAISED))
        painter.setFont(_font(row.kind == "heading"))
        box: QRect = option.rect.adjusted(INDENT, PAD, -INDENT, 0)
        for (text, height), (_, tint) in zip(self._paragraphs(row), row.texts, strict=False):
            painter.setPen(theme.colour(tint))
            painter.drawText(box, _WRAP, text)
            box.setTop(box.top() + height)
        if row.detailed:
            details = painter.fontMetrics().elidedText(
                self._model.details(row), Qt.TextElideMode.ElideRight, box.width()
            )
            painter.setPen(theme.colour(theme.MUTED))
            painter.drawText(box, Qt.TextFlag.TextSingleLine, details)


class LogView(QListView):
    def __init__(self, session: AnySession) -> None:
        super().__init__()
        self._session, self._model = session, _Model(session)
        self._phases: list[Chapter] = []
        self._places: dict[int, int] = {}
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self, self._model))
        self.setWordWrap(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Log")
        self.setToolTip("Click a line to go to its moment")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self._go)
        self.activated.connect(self._go)

    def _go(self, index: QModelIndex) -> None:
        if (node := self._model.rows[index.row()].node) in self._session.game.nodes:
            self._session.go_to(node)

    def index_of(self, node: int) -> QModelIndex:
        return self._model.index(self._places[node])

    def show_phases(self, phases: list[Chapter]) -> None:
        if phases is not self._phases:
            scrolled = self.verticalScrollBar().value()
            self._model.beginResetModel()
            self._phases, self._model.rows = phases, _rows(self._session, phases)
            self._places = {row.node: place for place, row in enumerate(self._model.rows)}
            self._model.endResetModel()
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
        current = self.index_of(self._session.node)
        if not self.viewport().rect().contains(self.visualRect(current)):
            self.scrollTo(current, QListView.ScrollHint.PositionAtCenter)
        self.setCurrentIndex(current)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.doItemsLayout()
        self.scrollTo(self.currentIndex())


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
        self.note.setFixedHeight(56)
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
        # The words have a fixed height, so that the log stays still while the game plays.
        words = QScrollArea(widgetResizable=True)
        words.setWidget(self.text)
        words.setFixedHeight(6 * self.text.fontMetrics().lineSpacing() + 2)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        items = words, self._flag, self.note, row(self.name, *buttons), self.tabs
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
