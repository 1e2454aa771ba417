"""The card while no unit is selected, and the verdicts in the roster."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QWidget

from desktop.plan.card.causes import Causes
from desktop.plan.card.checks import BLAST, NO_ENEMY, Checks, figure
from desktop.plan.card.widgets import Name
from desktop.plan.deployment.planner import PLANNING, SEARCH, DeploymentPlanner
from desktop.plan.verdicts import INKS, MARKS, flag, verdict_lead, waiting_lead
from desktop.shell import theme
from desktop.shell.actions import Actions
from desktop.shell.fields import combo, fill, tipped
from desktop.shell.layout import row, stack
from desktop.shell.roster import Standing, Standings
from desktop.shell.widgets import RulingLabel, button, label, linked
from desktop.shell.worker import Worker
from rules.core.stored import SIDES

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.checklist import Checklist

BOLDNESS = (
    "For a suggested deployment. Cautious keeps units safe, and Bold takes risks to reach the objectives."
)
NOTCHES = 20


class ArmyCard(QWidget):
    def __init__(self, checks: Checks, worker: Worker, actions: Actions, planner: DeploymentPlanner) -> None:
        super().__init__()
        self._checks, self._session, self._worker = checks, checks.session, worker
        self._actions, self._planner = actions, planner
        self._name, self.lead, self._facts = Name(), RulingLabel(checks.session), RulingLabel(checks.session)
        self.side = combo("The side that you are planning for")
        fill(self.side, {side: f"I am the {side}" for side in SIDES})
        self.side.setMinimumContentsLength(12)
        self.side.activated.connect(lambda index: checks.assumed.play_as(SIDES[index]))
        self.causes = Causes(checks, worker)
        self.causes.bars.chosen.connect(self._select_target)
        self.boldness = tipped(QSlider(Qt.Orientation.Horizontal), BOLDNESS)
        self.boldness.setMaximum(NOTCHES)
        self.boldness.valueChanged.connect(lambda value: setattr(planner, "boldness", value / NOTCHES))
        self._suggest = button("Suggest", actions.entries["deploy.suggest"].tip, self._suggest_or_stop)
        ends = (label(each, "muted", wrap=False) for each in ("Cautious", "Bold"))
        self._search = row(next(ends), self.boldness, next(ends), self._suggest, grow=self.boldness)
        heading = row(self._name, self.side, grow=self._name)
        stack(self, heading, self.lead, self._facts, self.causes, self._search, spacing=4)
        checks.changed.connect(lambda: self.refresh() if self.isVisible() else None)
        worker.changed.connect(self._name_button)

    def refresh(self) -> bool:
        session, checks, mine = self._session, self._checks, self._checks.assumed.mine
        if session.unit_id or not (checks.in_40k and session.position.units):
            self.causes.clear()
            return False
        self._name.say(session.settled_board.names[mine], theme.SIDE[mine])
        self.side.setCurrentIndex(SIDES.index(mine))
        waiting = checks.army_query.waiting("Checking their next turn…")
        self.lead.setText(verdict_lead(said, None) if (said := self._headline()) else waiting_lead(waiting))
        self._facts.setText("<br>".join(self._lines(checks.army) if checks.army else ()))
        self._facts.setVisible(bool(checks.army))
        if (army := checks.army) and checks.army_question:
            added = army.if_they_spend or {}
            spends = {spend: f"+{figure(more, checks.army_counts)}" for spend, more in added.items()}
            notes = " ".join((f"{army.safety.capitalize()}.", *army.left_out))
            self.causes.show_loss(checks.army_question, "", army.loss, army.names, spends, notes)
        else:
            self.causes.clear()
        self.boldness.setValue(round(NOTCHES * self._planner.boldness))
        self._search.setVisible(self._actions["deploy.suggest"].isEnabled())
        return True

    def _headline(self) -> str:
        checks, position = self._checks, self._session.position
        if checks.army:
            return (
                f"Expect to lose {figure(checks.army.loss.points, checks.army_counts)} {checks.army_counts}"
            )
        if not checks.wanted:
            left = len(position.army(checks.assumed.mine))
            return f"{left} unit{'s' * (left != 1)}{' survived' * position.turn.finished}"
        if not position.on_table(checks.assumed.mine):
            return "Nothing on the table"
        return "" if checks.has_enemy(checks.assumed.mine) else NO_ENEMY

    def _lines(self, army: "Checklist") -> Iterator[str]:
        when = "in their next turn" if self._session.position.turn.round else "if they go first"
        reach = f" · {len(army.objectives)} of {army.objective_count} objectives in reach"
        yield linked(f"of {army.points:,} {when}" + reach * bool(army.objective_count), theme.MUTED)
        yield from (f'<span style="font-size:12px">{each}</span>' for each in flag(army.unsure))

    def _select_target(self, enemy: str) -> None:
        shares = self._checks.army.loss.shares if self._checks.army else ()
        self._session.select_unit(next((each.target for each in shares if each.enemy == enemy), None))

    def _name_button(self) -> None:
        self._suggest.setText("Stop" if SEARCH in self._worker.jobs else "Suggest")

    def _suggest_or_stop(self) -> None:
        self._worker.cancel(SEARCH) if SEARCH in self._worker.jobs else self._planner.suggest()


def standings(checks: Checks) -> Standings | None:
    """My units' verdicts and losses, and what each of theirs takes."""
    if not PLANNING.holds(checks.session):
        return None
    mine, army, found = checks.assumed.mine, checks.army, checks.so_far
    if checks.army_question is None or checks.army_query.problem:
        return Standings(mine)
    units = {unit.id: Standing(figure="…") for unit in checks.session.position.on_table(mine)}
    for unit, check in found.items():
        lost = figure(army.loss.of(unit) if army else 0, checks.army_counts)
        said = f"−{lost}" if lost.strip("0.") else check.verdict.replace("_", " ")
        verdict, headline = ("at_risk", BLAST) if checks.blast(check) else (check.verdict, check.headline)
        mark, ink = ("✕", theme.FAULT) if check.violations else (MARKS[verdict], INKS[verdict])
        units[unit] = Standing(mark, ink, said, f"{headline}. {check.account}")
    if not army:
        return Standings(mine, "Checking…", units)
    for enemy, part in army.loss.by_enemy().items():
        account = "\n".join(f"It {each.how}: {army.names[each.target]}" for each in part.shares)
        units[enemy] = Standing(figure=f"takes {figure(part.points, checks.army_counts)}", account=account)
    safe = sum(check.safe and not checks.blast(check) for check in army.units)
    return Standings(mine, f"{safe} of {len(army.units)} units safe", units)
