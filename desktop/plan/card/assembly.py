"""Puts the card together, with its actions, its marks in the roster and its lines on the table."""

from collections.abc import Callable

from desktop.canvas.view import Canvas
from desktop.plan.card.army import ArmyCard, ask_for_scores, standings
from desktop.plan.card.checks import Checks
from desktop.plan.card.drag import DragVerdict
from desktop.plan.card.threats import ThreatLines
from desktop.plan.card.unit import UnitCard
from desktop.plan.deployment.planner import DeploymentPlanner
from desktop.plan.exposure.planner import ExposurePlanner
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.inspector import Inspector
from desktop.shell.roster import RosterList
from desktop.shell.widgets import soon
from desktop.shell.worker import Worker
from rules.w40k.state.units import Model


def add_card(
    canvas: Canvas,
    worker: Worker,
    actions: Actions,
    inspector: Inspector,
    roster: RosterList,
    checks: Checks,
    planner: DeploymentPlanner,
    exposure: ExposurePlanner,
    look: Callable[[Model, Model], object],
) -> None:
    """`look` shows what a model, standing where it is given, sees of another."""

    def look_from_the_worst() -> None:
        if shot := checks.worst_shot:
            models = (model for unit in checks.session.position.units for model in unit.models)
            look(shot.observer, next(model for model in models if model.id == shot.target))

    actions.add(
        Entry("plan.look", "Look from the Worst Threat", "Plan", look_from_the_worst,
              "See the selected unit as that enemy would, after its move", order=58, on_right_click=True,
              where=IN_40K, enabled=lambda: checks.worst_shot is not None)
    )  # fmt: skip
    checks.pointed.connect(lambda: actions["plan.look"].setEnabled(checks.worst_shot is not None))
    canvas.add_overlay(ThreatLines(canvas, checks, exposure))
    drag = canvas.add_overlay(DragVerdict(canvas, worker, checks))
    for card in (UnitCard(checks, worker, actions, drag), ArmyCard(checks, worker, planner)):
        inspector.add("", card, card.refresh, 10, IN_40K)
    checks.changed.connect(lambda: roster.set_standings(standings(checks)))
    checks.army_waits = lambda: planner.search.following
    planner.search.changed.connect(checks.ask)
    checks.changed.connect(soon(checks, lambda: ask_for_scores(checks, planner), 0))
    roster.pin_asked.connect(lambda unit: planner.pin(checks.session.position.unit(unit)))
