"""The card while no unit is selected, and the verdicts in the roster."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from desktop.plan.card.causes import Causes
from desktop.plan.card.checks import NO_ENEMY, Checks
from desktop.plan.card.widgets import Name
from desktop.plan.deployment.planner import PLANNING, DeploymentPlanner
from desktop.plan.verdicts import INKS, MARKS, both_scores, figure, flag, verdict_lead, waiting_lead
from desktop.shell import theme
from desktop.shell.fields import combo, fill
from desktop.shell.layout import row, stack
from desktop.shell.roster import Standing, Standings
from desktop.shell.widgets import RulingLabel, linked, tip
from desktop.shell.worker import Worker
from rules.core.stored import SIDES, opponent

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.checklist import Checklist


class ArmyCard(QWidget):
    def __init__(self, checks: Checks, worker: Worker, planner: DeploymentPlanner) -> None:
        super().__init__()
        self._checks, self._session, self._planner = checks, checks.session, planner
        self._name, self.lead, self._facts = Name(), RulingLabel(checks.session), RulingLabel(checks.session)
        self.side = combo("The side that you are planning for")
        fill(self.side, {side: f"I am the {side}" for side in SIDES})
        self.side.setMinimumContentsLength(12)
        self.side.activated.connect(lambda index: checks.assumed.play_as(SIDES[index]))
        self.causes = Causes(checks, worker)
        self.causes.bars.chosen.connect(self._select_target)
        heading = row(self._name, self.side, grow=self._name)
        stack(self, heading, self.lead, self._facts, self.causes, spacing=4)
        checks.changed.connect(lambda: self.refresh() if self.isVisible() else None)

    def refresh(self) -> bool:
        session, checks, mine = self._session, self._checks, self._checks.assumed.mine
        if session.unit_id or not (checks.in_40k and session.position.units):
            self.causes.clear()
            return False
        self._name.say(session.settled_board.names[mine], theme.SIDE[mine])
        self.side.setCurrentIndex(SIDES.index(mine))
        waiting = checks.army_query.waiting("Checking their next turn…")
        self.lead.setToolTip("")
        if self._planner.search.following:
            self.lead.setText(waiting_lead("Searching: the best so far"))
        elif is_scored(checks, self._planner):
            self._show_both()
        else:
            said = self._headline()
            self.lead.setText(verdict_lead(said, None) if said else waiting_lead(waiting))
        self._facts.setText(facts := "<br>".join(self._lines(checks.army) if checks.army else ()))
        self._facts.setVisible(bool(facts))
        if (army := checks.army) and checks.army_question:
            added = army.if_they_spend or {}
            spends = {spend: f"+{figure(more, checks.army_counts)}" for spend, more in added.items()}
            notes = " ".join((f"{army.safety.capitalize()}.", *army.left_out))
            self.causes.show_loss(checks.army_question, "", army.loss, army.names, spends, notes)
        else:
            self.causes.clear()
        return True

    def _show_both(self) -> None:
        checks, board, position = self._checks, self._planner.scoreboard, self._session.position
        found, counts = board.of(position, checks.assumed.mine), checks.army_counts
        army = checks.army or (found.checklist if counts == "points" else None)
        first, waiting = found.first_turn, checks.army_query.waiting(board.query.waiting("Checking…"))
        self.lead.setText(both_scores(army, first, waiting, counts))
        if first:
            totals = (f"{name}: {value}" for name, value in first.totals)
            self.lead.setToolTip(tip("\n".join(("If I go first", *totals, first.assumed))))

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
        if not is_scored(self._checks, self._planner):
            yield linked(f"of {army.points:,} {when}" + reach * bool(army.objective_count), theme.MUTED)
        yield from (f'<span style="font-size:12px">{each}</span>' for each in flag(army.unsure))

    def _select_target(self, enemy: str) -> None:
        shares = self._checks.army.loss.shares if self._checks.army else ()
        self._session.select_unit(next((each.target for each in shares if each.enemy == enemy), None))


def is_scored(checks: Checks, planner: DeploymentPlanner) -> bool:
    """Both ways: a whole deployment is, while it is planned."""
    session, mine = checks.session, checks.assumed.mine
    if not (checks.wanted and PLANNING.holds(session) and planner.deploying()):
        return False
    armies = session.position.on_table(mine) and session.position.army(opponent(mine))
    return bool(armies) and not planner.what_ifs.to_drop


def ask_for_scores(checks: Checks, planner: DeploymentPlanner) -> None:
    """The table waits for its checklist, which the player needs first."""
    board, plans = planner.scoreboard, []
    if checks.army_question and is_scored(checks, planner):
        table, plans = (checks.session.position, checks.assumed.mine), planner.on_offer()
        if checks.army and checks.army_counts == "points":
            board.of(*checks.army_question).checklist = checks.army
        if plans or (checks.army and not checks.army_query.busy):
            plans = [table, *plans]
    board.want("card", plans)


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
        faulty = check.violations and not checks.session.rough
        mark, ink = ("✕", theme.FAULT) if faulty else (MARKS[check.verdict], INKS[check.verdict])
        units[unit] = Standing(mark, ink, said, f"{check.headline}. {check.account}")
    if not army:
        return Standings(mine, "Checking…", units)
    for enemy, part in army.loss.by_enemy().items():
        account = "\n".join(f"It {each.how}: {army.names[each.target]}" for each in part.shares)
        units[enemy] = Standing(figure=f"takes {figure(part.points, checks.army_counts)}", account=account)
    safe = sum(check.safe for check in army.units)
    return Standings(mine, f"{safe} of {len(army.units)} units safe", units)
