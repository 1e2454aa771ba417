"""One army at a time, unit by unit, with trays for those off the table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import (
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QFocusEvent, QHelpEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
)

from desktop.shell import theme
from desktop.shell.actions import Actions
from desktop.shell.bars import Segments
from desktop.shell.layout import row
from desktop.shell.names import fitted
from desktop.shell.session import AnySession
from desktop.shell.widgets import ID, RIGHT, label, plate, soon, tip, write
from rules.core.monograms import monograms
from rules.core.pieces import Squad
from rules.core.stored import SIDES, Side, opponent

Index = QModelIndex | QPersistentModelIndex
Badge = tuple[str, str]
"""A word and its colour."""
Row = tuple[str, Squad | None]
"""A unit with its name, or the name of a tray."""
_BADGE_INKS = {"shocked": theme.WARNING, "stand-in": theme.WARNING}
ROW_PIXELS, PIN_PIXELS, SIDE_PIXELS, MONOGRAM_PIXELS = 22, 22, 125, 27


@dataclass(frozen=True)
class Standing:
    """What a check makes of one unit."""

    mark: str = ""
    ink: str = theme.MUTED
    figure: str = ""
    account: str = ""


@dataclass(frozen=True)
class Standings:
    mine: Side
    summary: str = ""
    """Of that side."""
    units: Mapping[str, Standing] = field(default_factory=dict)


class RosterList(QListWidget):
    """It turns to the army of the selected unit. Its `heading` goes above it."""

    pin_asked = Signal(str)

    def __init__(self, session: AnySession, actions: Actions) -> None:
        super().__init__()
        self._actions, self._session = actions, session
        self.rows: list[Row] = []
        self.monograms: dict[str, str] = {}
        self.side: Side = "attacker"
        self.standings: Standings | None = None
        """There are some while one side is being planned for."""
        self._badges: dict[str, dict[str, Badge]] = {}
        self._tabs, tabs = [QAction(self, checkable=True) for _ in SIDES], Segments()
        for place, tab in enumerate(self._tabs):
            tab.triggered.connect(partial(self._choose_tab, place))
            tabs.add(tab)
        self.summary = label(role="muted", wrap=False)
        self.summary.setAlignment(RIGHT)
        self.summary.setMinimumWidth(1)
        self.heading = row(tabs, self.summary, grow=self.summary)
        self.heading.setContentsMargins(10, 6, 14, 4)
        self.setItemDelegate(_Rows(self))
        self.setAccessibleName("Armies")
        self.setStyleSheet(f"QListWidget {{ background: {theme.PANEL}; }}")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._open_menu)
        self.currentItemChanged.connect(self._chosen)
        # The row is already current while only a part of its unit is selected.
        self.itemPressed.connect(self._chosen)
        session.opened.connect(lambda: self.turn_to("attacker"))
        session.changed.connect(soon(self, self._fill, 0))
        session.selection_changed.connect(self._follow)

    def set_badges(self, source: str, badges: dict[str, Badge]) -> None:
        """Marks units by id, in place of the last marks from this source."""
        if self._badges.get(source, {}) != badges:
            self._badges[source] = badges
            self.viewport().update()

    def set_standings(self, standings: Standings | None) -> None:
        if standings != self.standings:
            before, self.standings = self.standings, standings
            turned = standings is not None and before is not None and standings.mine != before.mine
            self.turn_to(standings.mine if standings and turned else self.side)

    def badges(self, squad: Squad) -> list[Badge]:
        own = (badge for badge in squad.badges if squad.alive and badge != "pinned")
        given = [marks[squad.id] for marks in self._badges.values() if squad.id in marks]
        return given + [(badge, _BADGE_INKS.get(badge, theme.MUTED)) for badge in own]

    def standing(self, squad: Squad) -> Standing:
        """Without a check, the models that it has left."""
        if self.standings and squad.id in self.standings.units:
            return self.standings.units[squad.id]
        if squad.alive < squad.size:
            return Standing(figure=f"{squad.alive} of {squad.size}" * bool(squad.alive))
        if squad.size == len(squad.pieces) == 1 and (piece := squad.pieces[0]).wounds_lost:
            return Standing(figure=f"{piece.wounds - piece.wounds_lost} of {piece.wounds} W")
        return Standing(figure=f"{squad.size} model{'s' * (squad.size > 1)}")

    def pinnable(self, squad: Squad) -> bool:
        return bool(self.standings and squad.side == self.standings.mine and squad.pieces)

    @property
    def _sides(self) -> tuple[Side, Side]:
        first = self.standings.mine if self.standings else SIDES[0]
        return first, opponent(first)

    def _choose_tab(self, place: int, *_: object) -> None:
        self.turn_to(self._sides[place])

    def turn_to(self, side: Side) -> None:
        self.side = side
        self._fill()

    def _fill(self) -> None:
        squads = [squad for squad in self._session.settled_board.squads if squad.side == self.side]
        self.monograms = monograms(self._session.settled_board.squads)
        rows, tray = list[Row](), ""
        for squad in sorted(squads, key=lambda squad: (squad.away == "Destroyed", squad.away)):
            if squad.away != tray:
                rows.append((tray := squad.away, None))
            rows.append((squad.name, squad))
        if [(name, s and s.id) for name, s in rows] == [(name, s and s.id) for name, s in self.rows]:
            self.rows = rows
        else:
            self._list_rows(rows)
        self._head(squads)
        self.viewport().update()

    def _head(self, squads: list[Squad]) -> None:
        names, standings = self._session.settled_board.names, self.standings
        for tab, side, planned in zip(self._tabs, self._sides, ("My army", "Theirs"), strict=True):
            name = " ".join(names[side].split())
            name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, SIDE_PIXELS)
            tab.setIconText((planned if standings else name).replace("&", "&&"))
            tab.setToolTip(tip(f"{names[side]}, the {side}"))
            tab.setChecked(side == self.side)
        points, left = sum(squad.points for squad in squads), sum(bool(squad.alive) for squad in squads)
        if standings and standings.summary and standings.mine == self.side:
            self.summary.setText(standings.summary)
        elif left < len(squads):
            self.summary.setText(f"{left} of {len(squads)} left")
        else:
            self.summary.setText(f"{points:,} pts" if points else f"{left} unit{'s' * (left != 1)}")

    def _list_rows(self, rows: list[Row]) -> None:
        scrolled = self.verticalScrollBar().value()
        with QSignalBlocker(self):
            self.clear()  # Qt measures the old rows as it clears them.
            self.rows = rows
            for name, squad in self.rows:
                item = QListWidgetItem(name, self)
                item.setData(ID, squad and squad.id)
                if squad is None:
                    item.setFlags(Qt.ItemFlag.NoItemFlags)
        self.verticalScrollBar().setValue(scrolled)
        self._mark_selected()

    def _squad_at(self, at: QPoint) -> Squad | None:
        index = self.indexAt(at)
        return self.rows[index.row()][1] if index.isValid() else None

    def _on_pin(self, squad: Squad, at: QPoint) -> bool:
        return self.pinnable(squad) and at.x() > self.viewport().width() - PIN_PIXELS - 6

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = event.position().toPoint()
        if (squad := self._squad_at(at)) and self._on_pin(squad, at):
            self.pin_asked.emit(squad.id)
        else:
            super().mousePressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and (squad := self._squad_at(event.pos()))):
            return super().viewportEvent(event)
        facts = f"{squad.points} points" * bool(squad.points), *(word for word, _ in self.badges(squad))
        lines = squad.name, " · ".join(filter(None, facts)), self.standing(squad).account
        text = "\n".join(filter(None, lines))
        if self._on_pin(squad, event.pos()):
            text = "A suggestion leaves a pinned unit where it is"
        QToolTip.showText(event.globalPos(), tip(text), self)
        return True

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Qt would select the first unit, even when the focus comes only because a button has vanished."""
        with QSignalBlocker(self):
            super().focusInEvent(event)
        self._mark_selected()

    def _chosen(self, item: QListWidgetItem | None) -> None:
        if item is not None and item.data(ID):
            self._session.select_unit(item.data(ID))

    def _follow(self) -> None:
        if (squad := self._session.squad) and squad.side != self.side:
            self.turn_to(squad.side)
        self._mark_selected()

    def _mark_selected(self) -> None:
        ids = [squad and squad.id for _, squad in self.rows]
        unit = self._session.unit_id
        with QSignalBlocker(self):
            self.setCurrentRow(ids.index(unit) if unit and unit in ids else -1)

    def _open_menu(self, at: QPoint) -> None:
        self._actions.right_click_menu().popup(self.viewport().mapToGlobal(at))


class _Rows(QStyledItemDelegate):
    def __init__(self, roster: RosterList) -> None:
        super().__init__(roster)
        self._roster = roster
        self._plain, self._small = theme.font(13), theme.font(11, bold=True)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, ROW_PIXELS)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        name, squad = self._roster.rows[index.row()]
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if squad:
            self._paint_unit(painter, option, squad)
        else:
            painter.setFont(self._small)
            write(painter, option.rect.adjusted(14, 4, 0, 0), name.upper(), theme.MUTED)
        painter.restore()

    def _paint_unit(self, painter: QPainter, option: QStyleOptionViewItem, squad: Squad) -> None:
        roster, room, standing = self._roster, option.rect.adjusted(6, 0, -6, 0), self._roster.standing(squad)
        chosen, hovered = (
            option.state & each
            for each in (QStyle.StateFlag.State_Selected, QStyle.StateFlag.State_MouseOver)
        )
        if chosen or hovered:
            plate(painter, room, theme.LINE if chosen else theme.RAISED, 5)
        pinned, planned = "pinned" in squad.badges, roster.standings and roster.standings.mine == squad.side
        if pinned or (roster.pinnable(squad) and (chosen or hovered)):
            icon = theme.icon("pin", theme.ACCENT) if pinned else theme.icon("pin-outline", theme.MUTED)
            icon.paint(painter, QRect(room.right() - 18, room.top() + 4, 14, 14))
        room.adjust(8, 0, -PIN_PIXELS if pinned or planned else -8, 0)
        painter.setFont(self._plain)
        if planned:
            write(painter, room, standing.mark, standing.ink)
            room.setLeft(room.left() + 17)
        painter.setFont(self._small)
        write(painter, room, roster.monograms.get(squad.id, ""), theme.SIDE[squad.side])
        room.setLeft(room.left() + MONOGRAM_PIXELS)
        painter.setFont(self._plain)
        words = [(standing.figure, theme.TEXT if standing.mark else theme.MUTED), *roster.badges(squad)[:2]]
        for text, ink in words:
            write(painter, room, text, ink, RIGHT)
            room.setRight(room.right() - painter.fontMetrics().horizontalAdvance(text) - 7)
            painter.setFont(self._small)
        painter.setFont(self._plain)
        name = fitted(squad.name, painter.fontMetrics(), room.width())
        write(painter, room, name, theme.MUTED if squad.away else theme.TEXT)
