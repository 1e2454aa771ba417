"""Named plans side by side, each with its map and both its scores."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QGridLayout, QScrollArea, QWidget

from desktop.canvas.picture import paint_board
from desktop.canvas.sketch import Sketch, clear_pixmap
from desktop.plan.deployment.scoreboard import Scoreboard, Scored
from desktop.plan.verdicts import INKS, MARKS, both_scores, small
from desktop.shell import theme
from desktop.shell.layout import DIALOG_MARGIN, Dialog, row, stack
from desktop.shell.names import short_name
from desktop.shell.session import Session
from desktop.shell.widgets import LinkLabel, button, label, linked
from rules.core.pieces import Board
from rules.core.stored import Side
from rules.w40k.analysis.deployment.check import Check
from rules.w40k.analysis.deployment.checklist import Checklist
from rules.w40k.analysis.deployment.plans import plans, side_in
from rules.w40k.analysis.deployment.scores import FirstTurn
from rules.w40k.analysis.deployment.what_ifs import plan_at
from rules.w40k.rulings.wording import percent
from rules.w40k.state.position import Position

ODD = f"font-size: 12px; color: {theme.WARNING}"


class _Map(QWidget):
    def __init__(self, board: Board) -> None:
        super().__init__()
        self.board = board
        self.exposed: set[str] = set()
        self.setMinimumSize(250, 190)
        self._kept: tuple[object, QPixmap] = None, QPixmap()

    def _ring_exposed(self, sketch: Sketch) -> None:
        for piece in self.board.pieces():
            if piece.unit in self.exposed:
                sketch.draw(piece.base.grown(0.3), theme.DANGER)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (look := (self.size(), self.devicePixelRatioF(), frozenset(self.exposed))) != self._kept[0]:
            self._kept = look, clear_pixmap(*look[:2])
            with QPainter(self._kept[1]) as painter:
                paint_board(painter, QRectF(self.rect()), self.board, ground=[self._ring_exposed], bare=True)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._kept[1])


def _summary(check: Check, lost: float) -> str:
    """The mark and the loss lead, as in the roster, so that a row can be read across the plans."""
    charge = check.threats.charge
    parts = {
        "Not legal": check.violations,
        check.headline: True,
        f"charge {percent(charge)}": charge and check.threats.shot_by,
        f"reaches {', '.join(check.objectives)}": check.objectives,
    }
    mark = small(MARKS[check.verdict], INKS[check.verdict])
    loss = f"<b>{small(f'−{lost:.0f}', theme.TEXT)}</b> {small('·')}" * bool(round(lost))
    return f"{mark} {loss} {small(' · '.join(text for text, applies in parts.items() if applies))}"


class _Column:
    """One plan's widgets, from the top down."""

    def __init__(self, name: str, board: Board, units: Sequence[str], choose: Callable[[], object]) -> None:
        self.map, self._scores, self._odd = _Map(board), LinkLabel(str), label(style=ODD)
        self._units = {unit: LinkLabel(str) for unit in units}
        self._totals = LinkLabel(str)
        heading = row(
            title := label(name, "title"), button("Open", "Put it on the table", choose), grow=title
        )
        self.widgets = [heading, self.map, self._scores, self._odd, self._totals, *self._units.values()]

    def show(self, found: Scored, waiting: str, usual: str) -> None:
        """A plan that assumes other than the `usual` of the enemy says so."""
        checks = found.checklist
        self._scores.setText(both_scores(checks, found.first_turn, waiting))
        if checks:
            self._show_checks(checks, found.first_turn)
        odd = checks and checks.assumed != usual and f"▲ {checks.assumed}"
        self._odd.setText(odd or "")
        self._odd.setVisible(bool(odd))

    def _show_checks(self, checks: Checklist, first: FirstTurn | None) -> None:
        self.map.exposed = {check.unit for check in checks.units if check.threats.shot_by}
        self.map.update()
        lines = (
            "<br>".join(
                f"{linked(name, theme.MUTED)} {linked(value.removesuffix(' pts'))}"
                for name, value in totals[1:4]
            )
            for totals in (checks.totals, first.totals if first else [])
        )
        cells = "".join(f'<td width="50%">{each}</td>' for each in lines)
        self._totals.setText(f'<table width="100%" style="font-size:12px"><tr>{cells}</tr></table>')
        verdicts = {check.unit: _summary(check, checks.loss.of(check.unit)) for check in checks.units}
        for unit, cell in self._units.items():
            squad = self.map.board.squad(unit)
            cell.setText(verdicts.get(unit) or small(squad.away if squad else "Not in this plan", theme.TEXT))


class CompareDialog(Dialog):
    def __init__(
        self,
        session: Session[Position],
        scoreboard: Scoreboard,
        parent: QWidget,
        side: Side,
        open_plan: Callable[[int], object],
    ) -> None:
        super().__init__(parent, "Compare plans")
        self._scoreboard, self._open_plan, game = scoreboard, open_plan, session.game
        tables = {node: plan_at(game, node) for node in plans(game)}
        if (now := plan_at(game, session.node)) not in tables.values():
            tables[session.node] = now
        self._plans = [(table, side_in(table, session.position, side)) for table in tables.values()]
        units = {unit.id: unit.title for table, mine in self._plans for unit in table.army(mine)}
        grid, self._columns = QGridLayout(sheet := QWidget()), []
        grid.setHorizontalSpacing(12)
        for index, (node, table) in enumerate(tables.items(), 1):
            name = game.nodes[node].name or "On the table now"
            made = _Column(name, game.ruleset.board(table), list(units), partial(self._open, node))
            self._columns.append(made)
            for line, widget in enumerate(made.widgets):
                grid.addWidget(widget, line, index)
            grid.setColumnStretch(index, 1)
        for line, title in enumerate(units.values(), len(made.widgets) - len(units)):
            grid.addWidget(heading := label(short_name(title), "muted", style="font-size: 12px"), line, 0)
            heading.setFixedWidth(150)
        grid.setRowStretch(len(made.widgets), 1)
        self._status = label(role="muted")
        area = QScrollArea(widgetResizable=True)
        area.setWidget(sheet)
        stack(self, area, self._status, margin=DIALOG_MARGIN)
        self.resize(QSize(220 + 380 * len(tables), 720).boundedTo(parent.size() * 0.96))
        scoreboard.changed.connect(self._show)
        self.finished.connect(lambda: scoreboard.want("compare", ()))
        self._scored = [scoreboard.of(*plan) for plan in self._plans]
        scoreboard.want("compare", self._plans)
        self._show()

    def _open(self, node: int) -> None:
        self._open_plan(node)
        self.accept()

    def _show(self) -> None:
        found = self._scored
        usual = next((each.checklist.assumed for each in found if each.checklist), "")
        for column, each in zip(self._columns, found, strict=True):
            column.show(each, self._scoreboard.query.waiting("Checking…"), usual)
        firsts = dict.fromkeys(
            each.first_turn.assumed.partition(" · ")[0] for each in found if each.first_turn
        )
        told = {"If they go first": usual, "If I go first": ", or ".join(firsts)}
        said = " ".join(f"{when}: {text}." for when, text in told.items() if text)
        self._status.setText(f"{said} Figures are army points. A red rim marks what they can shoot.".strip())
