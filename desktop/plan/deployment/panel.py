"""The Deploy tab, with the checklist, the suggestion and the plans, and the Plan menu's entries for it."""

from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QPushButton,
    QSizePolicy,
    QSlider,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from desktop.plan.deployment.card import LossCard, Question
from desktop.plan.deployment.planner import SEARCH, DeploymentPlanner
from desktop.plan.verdicts import INKS, MARKS
from desktop.shell import theme
from desktop.shell.actions import Actions, Entry, Where
from desktop.shell.fields import combo, fill, tipped
from desktop.shell.layout import row, scrolling, stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.panels import Panels
from desktop.shell.widgets import ID, button, label, tip
from desktop.shell.worker import Worker
from rules.core.stored import SIDES
from rules.w40k.analysis.deployment.plans import plans, side_in
from rules.w40k.rulings.wording import percent

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.checklist import Check, Checklist

QUIET_MS = 350
CARD_PIXELS = 130
BOLDNESS = "Cautious keeps units safe. Bold takes risks to get them to the objectives."
ROWS = (
    "QTreeView::item { padding: 2px 0 }"
    f"QTreeView::indicator {{ width: 10px; height: 10px; border: 1px solid {theme.MUTED} }}"
    f"QTreeView::indicator:checked {{ background: {theme.ACCENT} }}"
)
COLUMNS = {
    "Pin  Unit": "Tick a unit to pin it: a suggestion then leaves it where it is",
    "Shot": "How many enemy units can shoot it directly; + marks others with indirect fire",
    "Chg": "The best chance that an enemy unit has of charging it",
    "Loss": "Its part of the expected loss, with each enemy unit attacking its best target",
    "Obj": "How many objectives it can reach with a normal move",
}


class DeployPanel(QWidget):
    def __init__(self, worker: Worker, actions: Actions, planner: DeploymentPlanner) -> None:
        super().__init__()
        self._planner, self._session, self._worker, self._actions = planner, planner.session, worker, actions
        self._query: LiveQuery[Checklist | tuple[Check, ...]] = LiveQuery(
            self, worker, "Checking the deployment", delay=QUIET_MS, progress=True
        )
        self.side = combo("The army that you are deploying")
        self.plans = combo("The plans kept in this game. Choose one to put it on the table.")
        self.boldness = tipped(QSlider(Qt.Orientation.Horizontal), BOLDNESS)
        self.boldness.setMaximum(20)
        self.card = LossCard(self._session, worker, planner.assumed)
        self.units = QTreeWidget()
        self._buttons: dict[str, QPushButton] = {}
        self._suggest = button("", "", self._suggest_or_stop, primary=True)
        self._forget = button(
            "", "Drop this plan's name", lambda: planner.forget(self._session.node), icon="close"
        )
        self._lay_out()
        self._query.changed.connect(self._fill)
        self.side.activated.connect(lambda index: planner.set_side(SIDES[index]))
        self.plans.activated.connect(self._open_plan)
        self.boldness.valueChanged.connect(lambda value: setattr(planner, "boldness", value / 20))
        self.units.currentItemChanged.connect(self._row_chosen)
        self.units.itemChanged.connect(self._row_ticked)
        for signal in (planner.changed, planner.assumed.changed, self._session.changed):
            signal.connect(self.refresh)
        self._session.selection_changed.connect(self._follow_selection)
        worker.changed.connect(self._show_buttons)

    def _lay_out(self) -> None:
        self.units.setHeaderLabels(list(COLUMNS))
        self.units.setToolTip(tip("What the enemy could do to each unit in their next turn"))
        self.units.setRootIsDecorated(False)
        self.units.setFont(theme.font(12))
        self.units.setStyleSheet(ROWS)
        header = self.units.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(24)
        header.setStyleSheet("QHeaderView::section { padding: 3px 2px; font-size: 11px }")
        for index, text in enumerate(COLUMNS.values()):
            self.units.headerItem().setToolTip(index, tip(text))
            header.setSectionResizeMode(
                index, QHeaderView.ResizeMode.Fixed if index else QHeaderView.ResizeMode.Stretch
            )
            header.resizeSection(index, (0, 33, 38, 35, 27)[index])
        answer = scrolling(self.card, margins=(0, 0, 2, 0))
        answer.setMinimumHeight(CARD_PIXELS)
        self.plans.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        boldness = row(label("Cautious", "muted"), self.boldness, label("Bold", "muted"))
        search = row(self._suggest, self._button("place", "Place unit"))
        chooser = row(self.plans, self._forget, self._button("keep", "Keep as…"))
        more = row(*map(self._button, ("compare", "turn", "sheet"), ("Compare", "Turn round", "Print…")))
        layout = stack(self, self.side, answer, self.units, boldness, search, chooser, more, grow=self.units)
        layout.setStretchFactor(answer, 1)
        layout.setContentsMargins(10, 8, 10, 8)

    def _button(self, name: str, text: str) -> QPushButton:
        action = f"deploy.{name}"
        self._buttons[name] = button(text, self._actions.entries[action].tip, self._actions[action].trigger)
        return self._buttons[name]

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._planner.assumed.show_for(None)
        self.card.show_checks(None, None)
        if self._query.busy:
            self._query.drop()

    @property
    def checks(self) -> "Checklist | None":
        """At first the query has only the checks so far."""
        return None if isinstance(self._query.answer, tuple) else self._query.answer

    def _active(self) -> bool:
        return self.isVisible() and self._session.game.ruleset.id == "40k-11"

    def refresh(self) -> None:
        if not self._active():
            return
        game, names = self._session.game, self._session.settled_board.names
        sides = {s: f"{s.capitalize()}: {names[s]}".removesuffix(f": {s.capitalize()}") for s in SIDES}
        fill(self.side, sides, self._planner.side)
        self.boldness.setValue(round(20 * self._planner.boldness))
        self._planner.assumed.show_for(self._planner.side)
        self.plans.clear()
        for node in plans(game):
            terrain = game.position(node).terrain
            where = f" (on {terrain.source.name or 'other terrain'})" * (
                terrain != self._session.board.terrain
            )
            self.plans.addItem(game.nodes[node].name + where, node)
        self.plans.setPlaceholderText("Choose a plan" if self.plans.count() else "No plans yet")
        self.plans.setCurrentIndex(self.plans.findData(self._session.node))
        self._forget.setVisible(self.plans.currentIndex() >= 0)
        self._check()
        self._fill()

    def _question(self) -> Question:
        """Pins and boldness change no answer."""
        planner, position = self._planner, self._session.position
        unpinned = replace(position, units=tuple(replace(unit, pinned=False) for unit in position.units))
        return unpinned, planner.side, replace(planner.aims, boldness=0.0)

    def _check(self) -> None:
        from rules.w40k.analysis.deployment.checklist import checklist

        self._query.ask(checklist, *self._question())

    def _fill(self) -> None:
        if not self._active():
            return
        found = self._query.answer or ()
        checks = {check.unit: check for check in (found if isinstance(found, tuple) else found.units)}
        mine = self._session.position.on_table(self._planner.side)
        with QSignalBlocker(self.units):
            while self.units.topLevelItemCount() > len(mine):
                self.units.takeTopLevelItem(len(mine))
            for index, unit in enumerate(mine):
                item = self.units.topLevelItem(index) or QTreeWidgetItem(self.units)
                item.setData(0, ID, unit.id)
                item.setCheckState(0, Qt.CheckState.Checked if unit.pinned else Qt.CheckState.Unchecked)
                _show_check(item, unit.title, checks.get(unit.id), self.checks)
        self._follow_selection()

    def _follow_selection(self) -> None:
        if not self._active():
            return
        items = (self.units.topLevelItem(index) for index in range(self.units.topLevelItemCount()))
        chosen = next((item for item in items if item and item.data(0, ID) == self._session.unit_id), None)
        with QSignalBlocker(self.units):
            self.units.setCurrentItem(chosen)  # type: ignore[arg-type]
        waiting = self._query.waiting("Checking the enemy's next turn…")
        self.card.show_checks(self._question(), self.checks, waiting)
        self._show_buttons()

    def _show_buttons(self) -> None:
        actions, searching = self._actions, SEARCH in self._worker.jobs
        self._suggest.setText("Stop searching" if searching else "Suggest a deployment")
        self._suggest.setToolTip(
            tip("Cancel the search" if searching else actions.entries["deploy.suggest"].tip)
        )
        self._suggest.setEnabled(searching or actions["deploy.suggest"].isEnabled())
        for name, each in self._buttons.items():
            each.setEnabled(actions[f"deploy.{name}"].isEnabled())

    def _suggest_or_stop(self) -> None:
        self._worker.cancel(SEARCH) if SEARCH in self._worker.jobs else self._planner.suggest()

    def _open_plan(self, index: int) -> None:
        node, planner = self.plans.itemData(index), self._planner
        planner.side = side_in(self._session.game.position(node), planner.session.position, planner.side)
        self._session.go_to(node)

    def _row_chosen(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self._session.select_unit(item.data(0, ID))

    def _row_ticked(self, item: QTreeWidgetItem) -> None:
        self._planner.pin(self._session.position.unit(item.data(0, ID)))


def _show_check(item: QTreeWidgetItem, title: str, check: "Check | None", checks: "Checklist | None") -> None:
    cells, tints = ["…"] * 4, [theme.MUTED] * 5
    item.setText(0, title)
    if check:
        threats, verdict = check.threats, "exposed" if check.violations else check.verdict
        figures = (
            f"{len(threats.shot_by) or ''}{'+' * bool(threats.shelled_by)}",
            threats.charge and percent(threats.charge),
            round(checks.loss.of(check.unit)) if checks else "…",
            len(check.objectives),
        )
        cells = [str(each or "–") for each in figures]
        tints = [INKS[verdict], *(theme.MUTED if cell == "–" else theme.TEXT for cell in cells)]
        item.setText(0, f"{MARKS[verdict]} {title}")
    for index, tint in enumerate(tints):
        item.setForeground(index, theme.colour(tint))
        item.setToolTip(index, tip(f"{check.title}\n{check.account}") if check else "")
        if index:
            item.setText(index, cells[index - 1])
            item.setTextAlignment(index, Qt.AlignmentFlag.AlignCenter)


PLANNING = Where(("40k-11",), ("plan",))


def add_deployment(worker: Worker, actions: Actions, panels: Panels, planner: DeploymentPlanner) -> None:
    session = planner.session

    def has_army() -> bool:
        return planner.deploying() and any(
            unit.side == planner.side for unit in planner.session.position.units
        )

    def pinned() -> bool:
        return PLANNING.holds(session) and planner.unit is not None and planner.unit.pinned

    def suggest() -> None:
        panels.setCurrentWidget(panel)
        planner.suggest()

    actions.add(
        Entry("deploy.suggest", "Suggest a Deployment", "Plan", suggest,
              "Search for places that keep your points safe from the enemy's first turn", ("Ctrl+D",),
              "auto-fix", 60, "main", where=PLANNING, enabled=has_army, short="Suggest a deployment"),
        Entry("deploy.place", "Suggest a Place for This Unit", "Plan", planner.place_unit,
              "Find the best place for the selected unit alone", ("Ctrl+Shift+D",), order=61,
              on_right_click=True, where=PLANNING, enabled=planner.can_place),
        Entry("deploy.pin", "Pin This Unit", "Plan", planner.pin,
              "A suggestion leaves a pinned unit where it is", order=62, on_right_click=True, where=PLANNING,
              checked=pinned, enabled=lambda: planner.unit is not None and planner.unit.on_table),
        Entry("deploy.plain", "Line the Army Up", "Plan", planner.line_up,
              "Set the army down in blocks, from the front line back", order=63, where=PLANNING,
              enabled=has_army),
        Entry("deploy.keep", "Keep as a Plan…", "Plan", planner.keep,
              "Name this deployment, to come back to it", order=70, where=PLANNING,
              enabled=planner.deploying),
        Entry("deploy.compare", "Compare Plans…", "Plan", planner.compare, "See the plans side by side",
              order=71, where=PLANNING, enabled=lambda: bool(plans(session.game))),
        Entry("deploy.turn", "Turn the Plan Round", "Plan", planner.turn_round,
              "Swap the armies' zones, keeping their placements", order=72, where=PLANNING, enabled=has_army),
        Entry("deploy.sheet", "Set-up Sheet…", "Plan", planner.print_sheet,
              "Write the map and tape measurements as a PDF", icon="printer", order=80, where=PLANNING,
              enabled=has_army),
        Entry("deploy.pack", "Event Pack…", "Plan", planner.print_pack,
              "Deploy this army on every layout of its disposition, and write one PDF", order=81,
              where=PLANNING, enabled=has_army),
    )  # fmt: skip
    planner.changed.connect(actions.refresh)
    panel = DeployPanel(worker, actions, planner)
    panels.add("Deploy", panel, "Check this deployment, or search for a better one", 40, PLANNING)
