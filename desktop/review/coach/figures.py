"""What is counted of the line on show: each unit's account, luck, and turning points."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSettings, QSignalBlocker, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from desktop.review.coach.coach import Coach
from desktop.shell import theme
from desktop.shell.fields import combo, tipped
from desktop.shell.inspector import Fold
from desktop.shell.layout import add_widgets, stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.names import short_name, shortener
from desktop.shell.theme import colour
from desktop.shell.widgets import ID, RIGHT, FigureList, LinkLabel, label, linked, tip, write
from desktop.shell.worker import Worker
from rules.core.stored import SIDES, Side
from rules.record.story.chapters import when
from rules.w40k.analysis.review.ledger import Ledger, Toll
from rules.w40k.analysis.review.luck import Luck, overall, verdict
from rules.w40k.analysis.review.summary import NO_DICE, luck_told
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
        with QPainter(self) as painter:
            self._paint(painter)

    def _paint(self, painter: QPainter) -> None:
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


MEASURES = {"In points": "points", "In wounds": "wounds", "In models": "models"}
PARAGRAPH = "margin:0 0 6px 0; font-size:12px;"


def _toll_text(toll: Toll) -> str:
    return f"{toll.wounds} wounds, {toll.models} models, {toll.points:.0f} points"


def moment_markup(node: int, side: Side, title: str, when: str, text: str) -> str:
    link = f'<a href="{node}" style="color:{theme.SIDE[side]}"><b>{linked(title)}</b></a>'
    return f'<p style="{PARAGRAPH}">{link} {linked(when, theme.MUTED)}<br>{linked(text)}</p>'


class Figures(QWidget):
    """Counting is quick, so these come before the judgement, and stay if that is cancelled."""

    def __init__(self, coach: Coach, worker: Worker, settings: QSettings) -> None:
        super().__init__()
        self._coach, self._session = coach, coach.session
        self._query = LiveQuery[Review](self, worker, delay=30)
        self._luck, self._chart = label(), LuckChart()
        self._luck.setTextFormat(Qt.TextFormat.RichText)
        self.moments = tipped(
            LinkLabel(lambda link: self._go(int(link))), "Choose one to go to it in the replay"
        )
        self.measure = combo("How harm is counted")
        self.units = FigureList("Unit", "Costs", "Dealt", "Took", "VP")
        self.measure.addItems(list(MEASURES))
        self.measure.currentIndexChanged.connect(self._fill_units)
        self._set_up_units()
        self.folds = {title: Fold(title, settings) for title in ("Each unit", "Luck", "Turning points")}
        parts = (self.measure, self.units), (self._luck, self._chart), (self.moments,)
        for fold, widgets in zip(self.folds.values(), parts, strict=True):
            add_widgets(fold.body, *widgets)
        stack(self, *self.folds.values(), spacing=0)
        self._query.changed.connect(self._show)
        coach.changed.connect(self._refresh)

    def _set_up_units(self) -> None:
        units = self.units
        units.setToolTip("Click a heading to sort, or a unit to select it")
        units.setSortingEnabled(True)
        units.header().setSortIndicatorShown(False)
        units.sortByColumn(2, Qt.SortOrder.DescendingOrder)
        units.currentItemChanged.connect(
            lambda item: self._session.select_unit(item.data(0, ID)) if item else None
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _go(self, node: int) -> None:
        if node in self._session.game.nodes:
            self._session.go_to(node)

    def _refresh(self) -> None:
        if self.isVisible() and self._coach.about:
            self._query.ask(review, self._session.game.copy(), self._session.line(), about=self._coach.about)
        else:
            self._query.drop()

    def _show(self) -> None:
        found, names = self._query.answer, self._session.board.names
        waiting = "" if found else self._query.waiting("Counting…")
        self._chart.show_luck(found.luck if found else {side: [] for side in SIDES})
        rolled = {side: luck for side in SIDES if found and (luck := overall(found.luck[side])).rolls}
        told = "".join(self._luck_markup(side, luck, found.ledger) for side, luck in rolled.items() if found)
        self._luck.setText(told or linked(waiting or NO_DICE, theme.MUTED))
        self.folds["Luck"].heading.summarise(
            " · ".join(
                f"{names[side]} {verdict(luck)}" for side, luck in rolled.items() if abs(luck.deviations) >= 1
            )
            or "ordinary dice" * bool(rolled)
        )
        if found and not any(account.unit.points for account in found.ledger.accounts):
            self.measure.setCurrentText("In wounds")
        self._fill_units()
        brief = shortener(squad.name for squad in self._session.board.squads)
        moments = (self._point_markup(each, brief) for each in (found.turning_points if found else ()))
        self.moments.setText(
            "".join(moments) or linked(waiting or "Nothing has been lost or scored.", theme.MUTED)
        )

    def _point_markup(self, point: TurningPoint, brief: Callable[[str], str]) -> str:
        round_, _, phase = when(self._session.game, point.node)
        return moment_markup(
            point.node, point.side, point.title, f"Round {round_} · {phase}", brief(point.text)
        )

    def _luck_markup(self, side: Side, luck: Luck, found: Ledger) -> str:
        name = linked(self._session.board.names[side], theme.SIDE[side])
        told = linked(luck_told(side, luck, found))
        return f'<p style="{PARAGRAPH}"><b>{name}: {verdict(luck)}</b><br>{told}</p>'

    def _fill_units(self) -> None:
        units, measure = self.units, MEASURES[self.measure.currentText()]
        with QSignalBlocker(units):
            units.clear()
            accounts = self._query.answer.ledger.accounts if self._query.answer else []
            for account in accounts:
                unit = account.unit
                item = QTreeWidgetItem(["† " * (not unit.living) + short_name(unit.title)])
                item.setData(0, ID, unit.id)
                item.setForeground(0, theme.colour(theme.SIDE[unit.side]))
                tolls = getattr(account.dealt, measure), getattr(account.taken, measure)
                for column, figure in enumerate((unit.points, *tolls, account.scored), 1):
                    item.setData(column, Qt.ItemDataRole.DisplayRole, round(figure))
                    item.setTextAlignment(column, RIGHT)
                told = (
                    f"{unit.title}, {unit.points} points{'' if unit.living else ', destroyed'}\n"
                    f"Dealt {_toll_text(account.dealt)}\nTook {_toll_text(account.taken)}\n"
                    f"Its share of the awards that it earned: {account.scored:.1f} VP"
                )
                for column in range(units.columnCount()):
                    item.setToolTip(column, tip(told))
                units.addTopLevelItem(item)
        units.fit(len(accounts))
