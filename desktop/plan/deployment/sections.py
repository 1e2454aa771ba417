"""The card's parts for deploying: the what-if on show, the plans on offer, and a unit's role."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QSizePolicy, QWidget

from desktop.plan.deployment.planner import PLANNING, DeploymentPlanner
from desktop.plan.deployment.search import offered
from desktop.plan.verdicts import lead, small
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions
from desktop.shell.fields import combo, fill, tick_box
from desktop.shell.inspector import Inspector
from desktop.shell.layout import row, stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.names import short_name
from desktop.shell.widgets import LinkLabel, button, label, linked, tip
from desktop.shell.worker import Worker
from rules.core.stored import Side, opponent
from rules.record.node import Action
from rules.w40k.analysis.deployment.aims import TEMPERS
from rules.w40k.analysis.deployment.what_ifs import waiting
from rules.w40k.analysis.exposure.threat import few, stated
from rules.w40k.state.position import Position, transport_of

if TYPE_CHECKING:
    from rules.w40k.analysis.deployment.reasons import Purpose

TEMPER_TIPS = {
    "Cautious": "Safety before all else",
    "Balanced": "Some risk, for fire lanes and objectives",
    "Bold": "Takes fire to get at them and the objectives",
}


class WhatIfNotice(QWidget):
    """It stands above every other part, whatever is selected."""

    def __init__(self, planner: DeploymentPlanner, actions: Actions) -> None:
        super().__init__()
        self._planner, self._what_ifs, self._words = planner, planner.what_ifs, LinkLabel(str)
        self._again = actions.button("deploy.reply", "Reply again")
        self._drop = actions.button("deploy.drop", "")
        leave = actions.button("deploy.leave", "Leave the what-if")
        stack(self, self._words, row(self._again, self._drop, leave), spacing=4)

    def refresh(self) -> bool:
        if not (trial := self._what_ifs.current):
            return False
        position, mine = self._planner.session.position, opponent(trial.enemy)
        side, busy = self._what_ifs.to_drop, self._what_ifs.busy
        start = stated(position, mine, self._planner.assumed.against(mine)).partition(" · ")[0]
        lines = [linked(f"▲ What if: {start.lower()}. Not the worst case.", theme.WARNING)]
        if held := _reserves(position, trial.enemy):
            lines.append(small(f"Their reserves: {held}"))
        if side:
            turn = "Your drop" if side == mine else "Their drop"
            how = small("\xa0 Choose a unit in the roster" * (side == mine and not busy))
            lines = [lead(turn + "…" * busy, theme.SIDE[side]) + how, *self._drops(position, mine)]
            lines.append(small(f"▲ What if: {start.lower()}", theme.WARNING))
        self._words.setText("<br>".join(lines))
        left = (each.title for who in (mine, trial.enemy) for each in waiting(position, who))
        self._words.setToolTip(tip("\n".join(left)))
        self._drop.setText("Suggest my drop" if side == mine else "Let them drop")
        for each, shown in ((self._drop, bool(side)), (self._again, not side)):
            each.setVisible(shown)
            each.setEnabled(not busy and PLANNING.holds(self._planner.session))
        return True

    def _drops(self, position: Position, mine: Side) -> Iterator[str]:
        session = self._planner.session
        last = session.game.nodes[session.node].action
        if last.kind == "place" and any(each.id == last.unit for each in position.on_table(opponent(mine))):
            yield small(f"They set up {position.unit(last.unit).title}.", theme.TEXT)
        for who, side in (("You have", mine), ("They have", opponent(mine))):
            names = [short_name(each.title) for each in waiting(position, side)]
            yield small(f"{who} {len(names)} left: {few(names, 1)}" if names else f"{who} none left")


def _reserves(position: Position, side: Side) -> str:
    return ", ".join(short_name(each.title) for each in position.army(side) if each.place == "reserves")


def _off_the_table(position: Position, side: Side) -> Iterator[str]:
    if held := _reserves(position, side):
        yield f"In reserves: {held}"
    rides: dict[str, list[str]] = {}
    for unit in position.army(side):
        if unit.place == "embarked" and (transport := transport_of(position, unit)):
            rides.setdefault(short_name(transport.title), []).append(short_name(unit.title))
    yield from (f"In {transport}: {', '.join(riders)}" for transport, riders in rides.items())


class PlansOnOffer(QWidget):
    """Under the army's scores: the three plans, who is off the table, and ways to try the plan."""

    def __init__(self, planner: DeploymentPlanner, actions: Actions) -> None:
        super().__init__()
        self._planner, self._actions, search = planner, actions, planner.search
        self.tempers = {
            name: button(name, TEMPER_TIPS[name], partial(search.choose, name)) for name in TEMPERS
        }
        for each in self.tempers.values():
            each.setCheckable(True)
            each.setFont(theme.font(12))
            each.setStyleSheet("QPushButton { padding: 3px 0 }")
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._choice, self._away = row(*self.tempers.values()), label(style="font-size: 12px")
        why = actions.entries["deploy.formations"].tip
        self.formations = tick_box("Reserves and transports", why, run=search.allow_formations)
        self._reply = actions.button("deploy.reply", "Deploy their army against me")
        self._trials = row(self._reply, actions.button("deploy.drops", "Drop by drop"))
        self._improve = actions.button("deploy.improve", "Keep improving")
        stack(self, self._choice, self._away, row(self.formations, self._improve), self._trials, spacing=5)

    def refresh(self) -> bool:
        planner, search, what_ifs = self._planner, self._planner.search, self._planner.what_ifs
        session = planner.session
        if session.unit_id or not self._actions["deploy.suggest"].isEnabled():
            return False
        nodes = {} if search.following else offered(session.game, session.node)
        self._choice.setVisible(search.following or len(nodes) > 1)
        for name, each in self.tempers.items():
            each.setEnabled(search.following or name in nodes)
            each.setChecked(name == search.temper if search.following else nodes.get(name) == session.node)
            each.setText("\n".join((name, *self._scores(nodes.get(name)))))
        self._away.setText(away := "\n".join(_off_the_table(session.position, planner.side)))
        self._away.setVisible(bool(away))
        self.formations.setChecked(search.formations)
        free = not (search.running or what_ifs.current)
        self.formations.setVisible(free and bool(away or nodes or not search.formations))
        self._improve.setVisible(self._actions["deploy.improve"].isEnabled())
        self._trials.setVisible(free and self._actions["deploy.reply"].isEnabled())
        self._trials.setEnabled(not what_ifs.busy)
        return True

    def _scores(self, node: int | None) -> tuple[str, ...]:
        if node is None:
            return ()
        found = self._planner.scoreboard.of(self._planner.session.game.position(node), self._planner.side)
        army, first = found.checklist, found.first_turn
        lost = f"{army.loss.points:,.0f}" if army else "…"
        return f"lose {lost}", f"take {first.damage:,.0f} · {first.vp} VP" if first else "take …"


class RoleSection(QWidget):
    def __init__(self, planner: DeploymentPlanner, worker: Worker) -> None:
        super().__init__()
        self._planner, self._session = planner, planner.session
        self._listed: str | None = None
        self.purpose: LiveQuery[Purpose] = LiveQuery(self, worker)
        self.role = combo("What it is for in a deployment. The next suggestion follows your choice")
        self._reason = label(role="muted", style="font-size: 12px")
        stack(
            self, row(label("Role", "muted", wrap=False), self.role, grow=self.role), self._reason, spacing=2
        )
        self.role.activated.connect(self._choose)
        self.purpose.changed.connect(self._write)
        for signal in (self._session.changed, self._session.selection_changed):
            signal.connect(self.purpose.drop)

    def refresh(self) -> bool:
        planner, position = self._planner, self._session.position
        unit = planner.unit
        if not (unit and unit.living and unit.side == planner.side and planner.deploying()):
            return False
        from rules.w40k.analysis.deployment.reasons import purpose_of

        found = planner.scoreboard.of(position, unit.side)
        self.purpose.ask(purpose_of, position, unit.id, found.first_turn, subject=(position, unit))
        return True

    def _write(self) -> None:
        found = self.purpose.answer or self.purpose.earlier
        # The same unit keeps its list while it waits, and so the box keeps the focus.
        if found or self._listed != self._session.unit_id:
            self._listed = self._session.unit_id
            fill(self.role, found.choices if found else {}, found and found.chosen)
        self._reason.setText(found.reason if found else self.purpose.waiting("…"))

    def _choose(self) -> None:
        from rules.w40k.analysis.deployment.roles import ROLE_NAMES, with_role

        if (unit := self._planner.unit) and (role := self.role.currentData()) != unit.role:
            text = f"{unit.title} has the role: {ROLE_NAMES[role] if role else 'automatic'}"
            given = with_role(self._session.position, unit, role)
            self._session.commit(Action("edit", text, unit.side, unit.id), given)


def add_deployment_sections(
    planner: DeploymentPlanner, worker: Worker, actions: Actions, inspector: Inspector
) -> None:
    notice, offers, role = (
        WhatIfNotice(planner, actions),
        PlansOnOffer(planner, actions),
        RoleSection(planner, worker),
    )
    inspector.add("", notice, notice.refresh, 2, IN_40K)
    inspector.add("", offers, offers.refresh, 11, PLANNING)
    inspector.add("", role, role.refresh, 14, PLANNING)
    for source in (planner.search, planner.what_ifs, planner.scoreboard, planner.assumed):
        source.changed.connect(inspector.refresh_soon)
