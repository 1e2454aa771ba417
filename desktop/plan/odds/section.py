"""The card's odds for the selected unit, and their means on the table."""

from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from desktop.canvas.sketch import Sketch
from desktop.canvas.view import Canvas, Overlay
from desktop.plan.assumptions import Assumed
from desktop.plan.odds.chart import OddsChart, mean_text, summary, working
from desktop.plan.odds.situation_bar import SituationBar
from desktop.plan.odds.targets import TargetList, paint_means
from desktop.plan.odds.ticks import CountedRules, Ticks
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.fields import tick_box
from desktop.shell.inspector import Inspector
from desktop.shell.layout import column, row, stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.names import short_name
from desktop.shell.session import Session, selected_unit
from desktop.shell.widgets import RulingLabel, button, label, soon, tip
from desktop.shell.worker import Worker
from rules.w40k.analysis.exposure.threat import few
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from desktop.plan.odds.combined import CombinedFire
    from desktop.plan.odds.matchups import Matchups
    from rules.w40k.analysis.odds.outcomes import Odds
    from rules.w40k.analysis.odds.reasons import Explained
    from rules.w40k.analysis.situation import Situation

TITLE = "Its targets and odds"
MATCHUPS = "Every unit of one army against every unit of the other"
COMBINED = "Combined fire: the chance that several units together destroy it"


class OddsSection(QWidget):
    shown = Signal()

    def __init__(
        self, session: Session[Position], worker: Worker, inspector: Inspector, assumed: Assumed
    ) -> None:
        super().__init__()
        self._assumed = assumed
        self._session, self._worker, self._inspector = session, worker, inspector
        self.odds: LiveQuery[list[list[Odds]]] = LiveQuery(self, worker)
        self.explained: LiveQuery[Explained] = LiveQuery(self, worker)
        self._ticked: Situation | None = None
        """The rules and answers that the player has ticked for the selected unit."""
        self._ticking = False
        """The odds are being worked out again for a tick, so the list of ticks keeps its place."""
        self.against: dict[str, Odds] = {}
        """The selected unit's odds against each enemy unit, once they have come."""
        self.target: str | None = None
        self._wanted: str | None = None
        """The target that the player last picked, which stands when another unit is selected."""
        self._enemies: list[str] = []
        self._shown_for: tuple[Position, str] | None = None
        self._matchups: Matchups | None = None
        self._combined: CombinedFire | None = None
        self.bar, self.targets, self._chart = SituationBar(), TargetList(5), OddsChart()
        self._summary, self._working = RulingLabel(session), RulingLabel(session)
        self.ticks, self._rules = Ticks(), CountedRules()
        self._left_out = label(style=f"font-size: 11px; color: {theme.WARNING}")
        self._attackers = label(role="muted", style="font-size: 11px")
        self._wounds = tick_box("Wounds", "Chart wounds lost in place of models slain")
        self.why = tick_box("Why", "Why these numbers: the reason for each, and the rules that changed them")
        self.on_table = tick_box("On the table", "Show the mean result on each enemy unit")
        switches = self._wounds, self.why, self.on_table
        self._details = column(self._chart, row(*switches), self._working, self._rules, self._attackers)
        table = button("All units against all…", MATCHUPS, self.open_matchups)
        fire = button("With others…", COMBINED, self._combine)
        answer = self._summary, self._left_out, self.ticks, self._details
        stack(self, self.bar, self.targets, *answer, row(fire, table)).addStretch()
        session.opened.connect(self._start_afresh)
        for signal in (session.changed, session.selection_changed):
            signal.connect(self._follow_table)
        self.odds.changed.connect(self._list_targets)
        self.explained.changed.connect(self._show_rules)
        self.ticks.clicked.connect(self._tick)
        self.bar.changed.connect(self.refresh)
        self.targets.chosen.connect(self.choose)
        for switch in switches:
            switch.toggled.connect(self._show)

    def _start_afresh(self) -> None:
        self._ticked = None
        self.bar.copy(SituationBar())

    @property
    def _question(self) -> "Situation":
        asked, ticked = self.bar.question, self._ticked
        return replace(asked, using=ticked.using, told=ticked.told) if ticked else asked

    def _tick(self, situation: "Situation") -> None:
        self._ticked, self._wanted, self._ticking = situation, self.target, True
        self.refresh()

    def _follow_table(self) -> None:
        """The inspector asks again a moment later, and only if it is on show."""
        if self._shown_for != (self._session.position, self._session.unit_id):
            self._ticking = False
            self.odds.drop()

    def refresh(self) -> bool:
        position, unit = self._session.position, selected_unit(self._session)
        self._enemies = [
            each.id for each in position.units if unit and each.side != unit.side and each.living
        ]
        if not (unit and self._enemies and any(model.weapons for model in unit.living)):
            self.odds.drop()
            return False
        from rules.w40k.analysis.odds.outcomes import matchups

        if self._shown_for and self._shown_for[1] != unit.id:
            self._ticked = None
        self._shown_for = position, unit.id
        self.odds.ask(matchups, position, [unit.id], self._enemies, self._question)
        return True

    def _list_targets(self) -> None:
        position, found = self._session.position, self.odds.answer
        self.against = against = dict(zip(self._enemies, found[0], strict=True)) if found else {}
        order = sorted(against, key=lambda each: (-against[each].points, -against[each].mean_wounds))
        self.targets.fill([(each, position.unit(each).title, against[each].refusal) for each in order])
        for each, odds in against.items():
            if not odds.refusal:
                self.targets.show_odds(each, odds)
        if order:
            wanted = self._wanted if self._wanted in against else order[0]
            self.target = wanted if not against[wanted].refusal else order[0]
        self._show()

    def choose(self, target: str) -> None:
        self.target = self._wanted = target
        self._show()

    def _show(self) -> None:
        odds, squad = self.against.get(self.target or ""), self._session.squad
        # While it waits, its room is kept, so that the sections below do not jump.
        self.setMinimumHeight(self.height() if self.isVisible() and not odds else 0)
        self._details.setVisible(bool(odds and not odds.refusal))
        self._explain(bool(odds and squad))
        self.shown.emit()
        if not (odds and squad):
            self._summary.say(self.odds.waiting("Working out the odds…"), theme.MUTED)
            return
        self.targets.mark(self.target)
        if odds.refusal:
            hint = "" if self.bar.question.supposed else "\nThe box above can suppose a range or a charge."
            self._summary.say(odds.refusal + hint, theme.MUTED)
            return
        self._summary.say(summary(odds))
        self._chart.show_odds(odds, theme.SIDE[squad.side], self._wounds.isChecked())
        self._working.setText(working(odds.lines, self.why.isChecked()))
        self._attackers.setText(f"Models attacking: {odds.attackers} of {squad.alive}.")

    def _explain(self, answered: bool) -> None:
        self._ticking = self._ticking and self.odds.busy
        if answered:
            from rules.w40k.analysis.odds.reasons import explained

            attack = self._session.position, self._session.unit_id, self.target
            self.explained.ask(explained, *attack, self._question, subject=(attack, self.bar.question))
        elif not self._ticking:
            self.explained.drop()
        self._show_rules()

    def _show_rules(self) -> None:
        odds, squad = self.against.get(self.target or ""), self._session.squad
        found = self.explained.answer or self.explained.earlier
        waiting = self._ticking or self.explained.busy
        self.ticks.show_ticks(found.ticks if found else (), squad.side if squad else "", waiting)
        missed = dict.fromkeys(odds.left_out if odds else (), "It is no core weapon ability.")
        missed.update(found.not_counted if found else ())
        self._left_out.setVisible(bool(missed))
        self._left_out.setText(f"Not counted: {few(list(missed))}")
        self._left_out.setToolTip(tip("\n".join(f"{name}: {words}" for name, words in missed.items())))
        counted = found.counted if found and not waiting else ()
        self._rules.setVisible(bool(counted) and self.why.isChecked())
        self._rules.show_rules(counted)

    def best(self) -> str:
        """Its best target, for the row's heading."""
        able = {unit: odds for unit, odds in self.against.items() if not odds.refusal}
        if not able:
            return "none" + " from here" * (not self.bar.question.supposed) if self.against else ""
        unit = max(able, key=lambda each: (able[each].points, able[each].mean_wounds))
        return f"{mean_text(able[unit])} · {short_name(self._session.position.unit(unit).title)}"

    def reveal(self) -> None:
        self._inspector.reveal(TITLE)

    def _combine(self) -> None:
        self.open_combined(self.target or self._enemies[0], self._session.unit_id)

    def open_combined(self, target: str | None, shooter: str | None = None) -> None:
        from desktop.plan.odds.combined import CombinedFire

        self._combined = self._combined or CombinedFire(self._session, self._worker, self._assumed, self)
        self._combined.open_for(target, shooter)

    def open_matchups(self) -> None:
        from desktop.plan.odds.matchups import Matchups

        def inspect(target: str) -> None:
            self.bar.copy(made.bar)
            self.choose(target)
            self.reveal()

        if self._matchups is None:
            self._matchups = made = Matchups(self._session, self._worker, self)
            made.chosen.connect(inspect)
        self._matchups.open_for(self._session.squad.side if self._session.squad else None)


class Means(Overlay):
    where = IN_40K

    def __init__(self, canvas: Canvas, section: OddsSection) -> None:
        super().__init__(canvas)
        self._section = section
        section.shown.connect(self.update)

    def paint(self, sketch: Sketch) -> None:
        section = self._section
        if section.on_table.isChecked() and not self.session.previewing:
            means = {unit: mean_text(odds) for unit, odds in section.against.items() if not odds.refusal}
            paint_means(sketch, self.canvas.board, means, [section.target or ""])


def add_odds(
    session: Session[Position], canvas: Canvas, worker: Worker, actions: Actions, inspector: Inspector,
    assumed: Assumed,
) -> None:  # fmt: skip
    section = OddsSection(session, worker, inspector, assumed)
    inspector.add(TITLE, section, section.refresh, 40, IN_40K, section.best)
    section.shown.connect(soon(section, inspector.sum_up, 0))
    canvas.add_overlay(Means(canvas, section))
    actions.add(
        Entry("plan.odds", "Odds of This Unit", "Plan", section.reveal, "Its attacks against each enemy unit",
              ("Shift+O",), "chart-bar", 59, on_right_click=True, where=IN_40K,
              enabled=lambda: session.unit_id is not None)
    )  # fmt: skip
    actions.add(
        Entry("plan.combined", "Combined Fire on This Unit…", "Plan",
              lambda: section.open_combined(session.unit_id), COMBINED, order=59, on_right_click=True,
              where=IN_40K, enabled=lambda: bool(session.squad and session.squad.pieces))
    )  # fmt: skip
    actions.add(
        Entry("plan.matchups", "Table of Odds…", "Plan", section.open_matchups, MATCHUPS, ("O",),
              "table-large", 60, where=IN_40K)
    )  # fmt: skip
