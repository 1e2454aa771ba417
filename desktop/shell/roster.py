"""Both armies, unit by unit, with a tray for those off the table."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QFocusEvent, QFontMetrics, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from desktop.shell import theme
from desktop.shell.actions import Actions
from desktop.shell.session import AnySession
from desktop.shell.widgets import ID, RIGHT, soon, tip, write
from rules.core.pieces import Squad
from rules.core.stored import SIDES

Index = QModelIndex | QPersistentModelIndex
Badge = tuple[str, str]
"""A word and its colour."""
Row = tuple[str, str, str, Squad | None]
"""A name, a figure, a colour and the unit."""
_BADGE_INKS = {"shocked": theme.WARNING, "stand-in": theme.WARNING}


class RosterList(QListWidget):
    def __init__(self, session: AnySession, actions: Actions) -> None:
        super().__init__()
        self._actions, self._session = actions, session
        self.rows: list[Row] = []
        self._badges: dict[str, dict[str, Badge]] = {}
        self.setItemDelegate(_Rows(self))
        self.setAccessibleName("Armies")
        self.setStyleSheet(f"QListWidget {{ background: {theme.PANEL}; }}")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setMinimumWidth(150)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._open_menu)
        self.currentItemChanged.connect(self._chosen)
        session.opened.connect(self._fill)
        session.changed.connect(soon(self, self._fill, 0))
        session.selection_changed.connect(self._follow)

    def set_badges(self, source: str, badges: dict[str, Badge]) -> None:
        """Marks units by id, in place of the last marks from this source."""
        if self._badges.get(source, {}) != badges:
            self._badges[source] = badges
            self.viewport().update()

    def badges(self, squad: Squad) -> list[Badge]:
        own = [(badge, _BADGE_INKS.get(badge, theme.MUTED)) for badge in squad.badges if squad.alive]
        return [marks[squad.id] for marks in self._badges.values() if squad.id in marks] + own

    def _fill(self) -> None:
        board = self._session.settled_board
        rows: list[Row] = []
        for side in SIDES:
            squads = [squad for squad in board.squads if squad.side == side]
            points = sum(squad.points for squad in squads)
            rows.append((board.names[side], f"{points:,} pts" if points else "", theme.SIDE[side], None))
            tray = ""
            for squad in sorted(squads, key=lambda squad: (squad.away == "Destroyed", squad.away)):
                if squad.away != tray:
                    rows.append((tray := squad.away, "", theme.MUTED, None))
                count = str(squad.size) if squad.alive == squad.size else f"{squad.alive}/{squad.size}"
                rows.append((squad.name, count, theme.MUTED if squad.away else theme.TEXT, squad))
        same = [(row[0], row[3] and row[3].id) for row in rows] == [
            (r[0], r[3] and r[3].id) for r in self.rows
        ]
        if same:
            self.rows = rows
        else:
            self._list_rows(rows)
        self.viewport().update()

    def _list_rows(self, rows: list[Row]) -> None:
        scrolled = self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self.clear()  # Qt measures the old rows as it clears them.
            self.rows = rows
            for name, _, _, squad in self.rows:
                item = QListWidgetItem(name, self)
                item.setToolTip(tip(f"{name}\n{squad.points} points" if squad and squad.points else name))
                item.setData(ID, squad and squad.id)
                if squad is None:
                    item.setFlags(Qt.ItemFlag.NoItemFlags)
        self.verticalScrollBar().setValue(scrolled)
        self._follow()

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Qt would select the first unit, even when the focus comes only because a button has vanished."""
        with QSignalBlocker(self):
            super().focusInEvent(event)
        self._follow()

    def _chosen(self, item: QListWidgetItem | None) -> None:
        if item is not None:
            self._session.select_unit(item.data(ID))

    def _follow(self) -> None:
        ids = [squad and squad.id for _, _, _, squad in self.rows]
        unit = self._session.unit_id
        with QSignalBlocker(self):
            self.setCurrentRow(ids.index(unit) if unit and unit in ids else -1)

    def _open_menu(self, at: QPoint) -> None:
        self._actions.right_click_menu().popup(self.viewport().mapToGlobal(at))


class _Rows(QStyledItemDelegate):
    def __init__(self, roster: RosterList) -> None:
        super().__init__(roster)
        self._roster = roster
        self._plain, self._bold = theme.font(12), theme.font(13, bold=True)
        self._small = theme.font(10, bold=True)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        _, _, ink, squad = self._roster.rows[index.row()]
        return QSize(100, 21 if squad or ink == theme.MUTED else 32)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        name, figure, ink, squad = self._roster.rows[index.row()]
        room = QRect(option.rect)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(room, QColor(theme.LINE))
        side = squad is None and ink != theme.MUTED
        if side:
            room.setTop(room.top() + 6)
            painter.fillRect(room.adjusted(8, room.height() - 2, -8, -1), theme.colour(ink, 0.5))
        room.adjust(8, 0, -8, 0)
        for text, tint in [(figure, theme.MUTED), *(self._roster.badges(squad)[:2] if squad else ())]:
            painter.setFont(self._small)
            write(painter, room, text, tint, RIGHT)
            room.setRight(room.right() - max(13, QFontMetrics(self._small).horizontalAdvance(text)) - 5)
        font = self._bold if side else self._plain if squad else self._small
        painter.setFont(font)
        painter.setPen(QColor(ink))
        shown = name if squad or side else name.upper()
        shown = QFontMetrics(font).elidedText(shown, Qt.TextElideMode.ElideRight, room.width())
        painter.drawText(room, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, shown)
        painter.restore()
