"""The line on show in words. The entry at the cursor opens, to give its dice and the computer's reason."""

from functools import lru_cache
from typing import Literal, NamedTuple

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
)
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeView,
)

from desktop.shell import theme
from desktop.shell.names import shortener
from desktop.shell.session import AnySession
from desktop.shell.widgets import tip
from rules.record.story.chapters import Chapter
from rules.record.story.log import details_at, headline
from rules.record.variations import name_of

Index = QModelIndex | QPersistentModelIndex
PAD, INDENT = 5, 8
_WRAP = Qt.TextFlag.TextWordWrap
Paragraph = tuple[str, str]
"""Its words and its colour."""


class LogRow(NamedTuple):
    kind: Literal["heading", "action", "variation"]
    node: int
    texts: tuple[Paragraph, ...]


def _rows(session: AnySession, phases: list[Chapter]) -> list[LogRow]:
    game, rows = session.game, []
    brief = shortener(squad.name for squad in session.board.squads)
    for phase in phases:
        tint = theme.SIDE[phase.side] if phase.side else theme.MUTED
        rows.append(LogRow("heading", phase.nodes[0], ((phase.title(session.board.names), tint),)))
        for node in map(game.nodes.__getitem__, phase.nodes):
            action = node.action
            remarks = [(f"✕ {each}", theme.FAULT) for each in node.conflicts]
            remarks += [(f"“{node.note}”", theme.TEXT)] * bool(node.note)
            # The heading stands for the action that only opens its phase.
            if remarks or action.rolls or (action.kind, node.id) != ("phase", phase.nodes[0]):
                first, _, rest = brief(headline(action)).partition(". ")
                rest = rest or (brief(details_at(game, node.id)) if action.kind == "damage" else "")
                texts = (first, theme.TEXT), *[(rest, theme.MUTED)] * bool(rest), *remarks
                rows.append(LogRow("action", node.id, texts))
            others = () if node.parent is None else game.children(node.parent)
            rows += (
                LogRow("variation", other, ((f"↳ {brief(name_of(game.nodes[other]))}", theme.ACCENT),))
                for other in others
                if other != node.id
            )
    return rows


@lru_cache(maxsize=2)
def _font(bold: bool) -> QFont:
    return theme.font(12, bold=bold)


@lru_cache(maxsize=8192)
def _height(text: str, width: int, bold: bool) -> int:
    return QFontMetrics(_font(bold)).boundingRect(0, 0, width, 0, _WRAP, text).height()


class _Model(QAbstractListModel):
    def __init__(self, session: AnySession) -> None:
        super().__init__()
        self._session = session
        self.rows: list[LogRow] = []
        self.opened: tuple[int, tuple[Paragraph, ...]] = 0, ()
        """The place of the entry at the cursor, and what more it says, if anything."""

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def details(self, row: LogRow) -> tuple[Paragraph, ...]:
        game = self._session.game
        if row.kind != "action" or row.node not in game.nodes:
            return ()
        action = game.nodes[row.node].action
        told = "" if action.kind == "damage" else details_at(game, row.node).replace("; ", " · ")
        return tuple((each, theme.MUTED) for each in (told, action.why) if each)

    def paragraphs(self, place: int) -> tuple[Paragraph, ...]:
        return self.rows[place].texts + (self.opened[1] if self.opened[0] == place else ())

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            row = self.rows[index.row()]
            text = "\n".join(text for text, _ in (*row.texts, *self.details(row)))
            return tip(text) if role == Qt.ItemDataRole.ToolTipRole else text
        return None


class _Painter(QStyledItemDelegate):
    def __init__(self, view: QTreeView, model: _Model) -> None:
        super().__init__(view)
        self._viewport, self._model = view.viewport(), model

    def _heights(self, place: int) -> list[int]:
        """What opens is set a little apart."""
        row, width = self._model.rows[place], self._viewport.width() - 2 * INDENT
        return [
            _height(text, width, row.kind == "heading") + PAD * (index >= len(row.texts))
            for index, (text, _) in enumerate(self._model.paragraphs(place))
        ]

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 2 * PAD + sum(self._heights(index.row())))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        place = index.row()
        heading, selected = (
            self._model.rows[place].kind == "heading",
            option.state & QStyle.StateFlag.State_Selected,
        )
        if selected:
            painter.fillRect(option.rect, option.palette.highlight())
        elif heading:
            painter.fillRect(option.rect.adjusted(0, 1, 0, -1), theme.colour(theme.RAISED))
        painter.setFont(_font(heading))
        box: QRect = option.rect.adjusted(INDENT, PAD, -INDENT, 0)
        for (text, tint), height in zip(self._model.paragraphs(place), self._heights(place), strict=True):
            box.setHeight(height)
            painter.setPen(theme.colour(theme.TEXT if selected and tint == theme.MUTED else tint))
            painter.drawText(box, _WRAP | Qt.AlignmentFlag.AlignBottom, text)
            box.translate(0, height)


class LogView(QTreeView):
    """A tree view with no branches, because a list view measures every row again when one changes."""

    def __init__(self, session: AnySession) -> None:
        super().__init__()
        self._session, self._model = session, _Model(session)
        self._phases: list[Chapter] = []
        self._places: dict[int, int] = {}
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self, self._model))
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setVerticalScrollMode(QTreeView.ScrollMode.ScrollPerPixel)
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
        more = self._model.details(self._model.rows[current.row()])
        was, self._model.opened = self._model.opened, (current.row(), more)
        for index in (self._model.index(was[0]), current):
            if index.isValid():
                self._model.dataChanged.emit(index, index)
        if not self.viewport().rect().contains(self.visualRect(current)):
            self.scrollTo(current, QTreeView.ScrollHint.PositionAtCenter)
        self.setCurrentIndex(current)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.doItemsLayout()
        self.scrollTo(self.currentIndex())
