"""The log: a line for each action, and each a link to its moment."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from desktop.frame import theme
from desktop.frame.session import Session
from desktop.frame.widgets import tip
from rules.record.story.chapters import Chapter
from rules.record.story.log import details_at, headline
from rules.record.variations import name_of

Index = QModelIndex | QPersistentModelIndex
Row = tuple[str, int, Chapter]
"""A "heading", an "action" or a "variation", with its node and its phase."""
ROW_HEIGHT = 36


class _Rows(QAbstractListModel):
    """A row's words are made only when it is on show."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.rows: list[Row] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def lines(self, row: int) -> list[tuple[str, str]]:
        """Its text and what goes under that, each with a colour."""
        (kind, at, phase), game = self.rows[row], self._session.game
        if at not in game.nodes:
            return []
        node = game.nodes[at]
        if kind == "heading":
            return [
                (
                    phase.title(self._session.board.names),
                    theme.SIDE[phase.side] if phase.side else theme.MUTED,
                )
            ]
        if kind == "variation":
            return [(f"↳ {name_of(node)}", theme.ACCENT)]
        under = [(f"⚠ {conflict}", theme.DANGER) for conflict in node.conflicts]
        under += [(node.note, theme.WARNING), (details_at(game, at), theme.MUTED)]
        return [(headline(node.action), theme.TEXT), *(each for each in under if each[0])]

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            text = "\n".join(text for text, _ in self.lines(index.row()))
            return tip(text) if role == Qt.ItemDataRole.ToolTipRole else text
        return None


class _Painter(QStyledItemDelegate):
    def __init__(self, rows: _Rows) -> None:
        super().__init__(rows)
        self._rows = rows

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        kind, lines = self._rows.rows[index.row()][0], self._rows.lines(index.row())[:2]
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, option.palette.highlight())
        elif kind == "heading":
            painter.fillRect(option.rect.adjusted(0, 6, 0, -4), theme.colour(theme.RAISED))
        box = option.rect.adjusted(20 if kind == "variation" else 8, 2, -6, -2)
        painter.setFont(theme.font(12, bold=kind == "heading"))
        height = box.height() // max(1, len(lines))
        for place, (text, tint) in enumerate(lines):
            room = box.width() if lines[1:] or kind == "heading" else int(1.8 * box.width())
            fitted = painter.fontMetrics().elidedText(
                " ".join(text.split()), Qt.TextElideMode.ElideRight, room
            )
            painter.setPen(theme.colour(tint))
            line = QRect(box.left(), box.top() + place * height, box.width(), height)
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap, fitted)


class LogView(QListView):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._rows = session, _Rows(session)
        self._phases: list[Chapter] = []
        self.setModel(self._rows)
        self.setItemDelegate(_Painter(self._rows))
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Log")
        self.setToolTip("Click a line to go to its moment")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self._go)
        self.activated.connect(self._go)

    def _go(self, index: QModelIndex) -> None:
        if (node := self._rows.rows[index.row()][1]) in self._session.game.nodes:
            self._session.go_to(node)

    def index_of(self, node: int, kind: str = "action") -> QModelIndex:
        return self._rows.index(next(i for i, row in enumerate(self._rows.rows) if row[:2] == (kind, node)))

    def show_phases(self, phases: list[Chapter]) -> None:
        game = self._session.game
        if phases is not self._phases:
            rows: list[Row] = []
            for phase in phases:
                rows.append(("heading", phase.nodes[0], phase))
                for node in phase.nodes:
                    parent = game.nodes[node].parent
                    others = () if parent is None else game.children(parent)
                    rows.append(("action", node, phase))
                    rows += [("variation", other, phase) for other in others if other != node]
            scrolled = self.verticalScrollBar().value()
            self._rows.beginResetModel()
            self._phases, self._rows.rows = phases, rows
            self._rows.endResetModel()
            self.doItemsLayout()
            self.verticalScrollBar().setValue(scrolled)
        self.setCurrentIndex(self.index_of(self._session.node))
