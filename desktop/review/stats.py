"""The game review: turning points, luck, and each unit's account, for the line of play on show."""

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from desktop.shell import theme
from desktop.shell.actions import IN_40K
from desktop.shell.fields import combo, tipped
from desktop.shell.layout import stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.session import AnySession
from desktop.shell.theme import colour
from desktop.shell.widgets import ID, RIGHT, FigureList, LinkLabel, RulingLabel, label, linked, tip, write
from desktop.shell.worker import Worker
from rules.core.pieces import Status
from rules.core.stored import SIDES, Side
from rules.record.story.chapters import status_at, when
from rules.w40k.analysis.review.ledger import Ledger, Toll
from rules.w40k.analysis.review.luck import Luck, overall, verdict
from rules.w40k.analysis.review.tally import Review, review
from rules.w40k.analysis.review.turning_points import TurningPoint

LINE = 15
ROW = 2 * LINE + 5
NAMES, FIGURES = 84, 92
WIDEST = 3.0
"""Standard deviations, at the end of a full bar."""


class LuckChart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._rows: dict[tuple[str, bool], dict[Side, Luck]] = {}
        self.setToolTip(
            "Successes, or pips, against those expected. Bars are in standard deviations:<br>"
            "about two games in three stay inside the shaded band"
        )

    def show_luck(self, kinds: dict[Side, list[Luck]]) -> None:
        self._rows = {}
        for side in SIDES:
            for luck in kinds[side]:
                self._rows.setdefault((luck.name, luck.pips), {})[side] = luck
        self.setFixedHeight(LINE + 3 + ROW * len(self._rows))
        self.setVisible(bool(self._rows))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(theme.font(11))
        half = (self.width() - NAMES - FIGURES) / 2
        middle, flag = NAMES + half, Qt.AlignmentFlag

        write(painter, QRectF(NAMES, 0, half, LINE), "unlucky", theme.MUTED)
        write(painter, QRectF(middle, 0, half - 8, LINE), "lucky", theme.MUTED, flag.AlignRight)
        write(painter, QRectF(0, 0, self.width(), LINE), "got / expected", theme.MUTED, flag.AlignRight)
        painter.fillRect(
            QRectF(middle - half / WIDEST, LINE, 2 * half / WIDEST, self.height()), colour(theme.RAISED)
        )
        for number, ((name, pips), sides) in enumerate(self._rows.items()):
            top = LINE + 3 + number * ROW
            title = name.capitalize() + ("\n(pips)" if pips else "")
            write(painter, QRectF(0, top, NAMES, 2 * LINE), title, theme.TEXT)
            for side, luck in sides.items():
                y = top + LINE * SIDES.index(side)
                length = half * max(-1.0, min(1.0, luck.deviations / WIDEST))
                painter.fillRect(
                    QRectF(middle, y + 3, length, LINE - 5).normalized(), colour(theme.SIDE[side])
                )
                figures = f"{luck.got} / {luck.expected:.1f}"
                write(painter, QRectF(0, y, self.width(), LINE), figures, theme.SIDE[side], flag.AlignRight)
        painter.setPen(colour(theme.MUTED))
        painter.drawLine(QPointF(middle, LINE), QPointF(middle, self.height()))
        painter.end()


MEASURES = {"In points": "points", "In wounds": "wounds", "In models": "models"}
PARAGRAPH = "margin:0 0 6px 0; font-size:12px;"


def _toll_text(toll: Toll) -> str:
    return f"{toll.wounds} wounds, {toll.models} models, {toll.points:.0f} points"


def _result(status: Status, names: dict[Side, str]) -> str:
    behind, ahead = sorted(SIDES, key=status.vp.of)
    most, least = status.vp.of(ahead), status.vp.of(behind)
    if most == least:
        return f"{'A draw' if status.finished else 'Level'}, at {most} VP each"
    return f"{names[ahead]} {'wins' if status.finished else 'leads'}, {most} to {least}"


class StatsPanel(QWidget):
    def __init__(self, session: AnySession, worker: Worker) -> None:
        super().__init__()
        self._session = session
        self._query = LiveQuery[Review](self, worker, delay=30)
        self._luck, self._chart = RulingLabel(session), LuckChart()
        self.moments = tipped(
            LinkLabel(lambda link: self._go(int(link))), "Choose one to go to it in the replay"
        )
        self.measure, self.units = combo("How harm is counted"), FigureList("Unit", "Dealt", "Took", "VP")
        self.measure.addItems(list(MEASURES))
        self.measure.currentIndexChanged.connect(self._fill_units)
        self._set_up_units()
        points, dice, units = (label(title, "heading") for title in ("Turning points", "Dice", "Units"))
        self.result = label(role="title")
        stack(
            self,
            self.result,
            points,
            self.moments,
            dice,
            self._luck,
            self._chart,
            units,
            self.measure,
            self.units,
        )
        self._query.changed.connect(self._show)
        session.changed.connect(self._refresh)
        for signal in (session.edited, session.opened):
            signal.connect(self._query.drop)

    def _set_up_units(self) -> None:
        units = self.units
        units.setToolTip("Click a heading to sort, or a unit to select it")
        units.setSortingEnabled(True)
        units.header().setSortIndicatorShown(False)
        units.sortByColumn(1, Qt.SortOrder.DescendingOrder)
        units.currentItemChanged.connect(
            lambda item: self._session.select_unit(item.data(0, ID)) if item else None
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _go(self, node: int) -> None:
        if node in self._session.game.nodes:
            self._session.go_to(node)

    def _refresh(self) -> None:
        if self.isVisible() and IN_40K.holds(self._session):
            game, line = self._session.game, self._session.line()
            self.result.setText(_result(status_at(game, line[-1]), self._session.board.names))
            self._query.ask(review, game, line)
            self._show_points()

    def _show(self) -> None:
        found = self._query.answer
        self._chart.show_luck(found.luck if found else {side: [] for side in SIDES})
        self._luck.clear()
        if found:
            told = "".join(self._luck_markup(side, found.luck[side], found.ledger) for side in SIDES)
            self._luck.setText(
                told or linked("No dice were recorded, so luck cannot be judged.", theme.MUTED)
            )
            if not any(account.unit.points for account in found.ledger.accounts):
                self.measure.setCurrentText("In wounds")
        self._fill_units()
        self._show_points()

    def _show_points(self) -> None:
        found = self._query.answer
        moments = "".join(map(self._point_markup, found.turning_points)) if found else ""
        none = (
            "Nothing has been lost or scored yet."
            if found
            else self._query.waiting("Going through the game…")
        )
        self.moments.setText(moments or linked(none, theme.MUTED))

    def _point_markup(self, point: TurningPoint) -> str:
        round_, _, phase = when(self._session.game, point.node)
        here = f"background-color:{theme.RAISED};" if point.node == self._session.node else ""
        return (
            f'<p style="{PARAGRAPH}{here}">'
            f'<a href="{point.node}" style="color:{theme.SIDE[point.side]}"><b>{linked(point.title)}</b></a>'
            f" {linked(f'Round {round_} · {phase}', theme.MUTED)}<br>{linked(point.text)}</p>"
        )

    def _luck_markup(self, side: Side, kinds: list[Luck], found: Ledger) -> str:
        luck = overall(kinds)
        if not luck.rolls:
            return ""
        better = min(0.99, max(0.01, luck.percentile))
        text = f"{luck.got} of {luck.rolls} rolls succeeded, against {luck.expected:.1f} expected"
        text += f": better than in about {better:.0%} of games."
        dealt, expected = found.against_expectation(side)
        if expected:
            text += f" Its attacks dealt {dealt} wounds, against {expected:.1f} expected."
        name = linked(self._session.board.names[side], theme.SIDE[side])
        return f'<p style="{PARAGRAPH}"><b>{name}: {verdict(luck)}</b><br>{linked(text)}</p>'

    def _fill_units(self) -> None:
        units, measure = self.units, MEASURES[self.measure.currentText()]
        with QSignalBlocker(units):
            units.clear()
            accounts = self._query.answer.ledger.accounts if self._query.answer else []
            for account in accounts:
                unit = account.unit
                item = QTreeWidgetItem([unit.title if unit.living else f"† {unit.title}"])
                item.setData(0, ID, unit.id)
                item.setForeground(0, theme.colour(theme.SIDE[unit.side]))
                figures = getattr(account.dealt, measure), getattr(account.taken, measure), account.scored
                for column, figure in enumerate(figures, 1):
                    item.setData(column, Qt.ItemDataRole.DisplayRole, round(figure))
                    item.setTextAlignment(column, RIGHT)
                told = (
                    f"{unit.title}, {unit.points} points{'' if unit.living else ', destroyed'}\n"
                    f"Dealt {_toll_text(account.dealt)}\nTook {_toll_text(account.taken)}\n"
                    f"Its share of the awards that it earned: {account.scored:.1f} VP"
                )
                for column in range(4):
                    item.setToolTip(column, tip(told))
                units.addTopLevelItem(item)
        units.fit(len(accounts))
