"""The Plan menu's entries for a deployment, and the chooser of plans in the top bar."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from desktop.plan.deployment.planner import PLANNING, DeploymentPlanner
from desktop.plan.deployment.search import offered
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.bars import menu_button
from rules.core.stored import opponent
from rules.w40k.analysis.deployment.plans import plans, unplaced

NAME_PIXELS = 110
SUGGEST = "Suggest a deployment"
IN_THE_CHOOSER = (("keep", "forget", "compare"), ("turn", "plain"), ("sheet",))


def _add_chooser(actions: Actions, planner: DeploymentPlanner) -> None:
    session, menu = planner.session, QMenu(actions.top_bar)
    menu.setToolTipsVisible(True)
    chooser = menu_button(menu, "Choose, keep, compare or print a plan")
    chooser.setAccessibleName("Plans")
    actions.top_bar.right.addWidget(chooser)

    def list_plans() -> None:
        game = session.game
        menu.clear()
        for node in plans(game):
            terrain = game.position(node).terrain
            where = f" (on {terrain.source.name or 'other terrain'})" * (terrain != session.board.terrain)
            plan = menu.addAction((game.nodes[node].name + where).replace("&", "&&"))
            plan.setCheckable(True)
            plan.setChecked(node == session.node)
            plan.triggered.connect(partial(lambda node, _=False: planner.open_plan(node), node))
        for group in IN_THE_CHOOSER:
            menu.addSeparator()
            menu.addActions([actions[f"deploy.{name}"] for name in group])

    def refresh() -> None:
        name = session.game.nodes[session.node].name if session.game.is_plan(session.node) else "Plans"
        short = chooser.fontMetrics().elidedText(
            " ".join(name.split()), Qt.TextElideMode.ElideMiddle, NAME_PIXELS
        )
        text, shown = f"{short} ▾".replace("&", "&&"), PLANNING.holds(session)
        if (text, shown) != (chooser.text(), not chooser.isHidden()):
            chooser.setText(text)
            chooser.setVisible(shown)
            actions.top_bar.refresh()

    menu.aboutToShow.connect(list_plans)
    for signal in (session.changed, session.mode_changed):
        signal.connect(refresh)


def add_deployment(actions: Actions, planner: DeploymentPlanner) -> None:
    session, search, what_ifs = planner.session, planner.search, planner.what_ifs

    def has_army() -> bool:
        return planner.deploying() and any(
            unit.side == planner.side for unit in planner.session.position.units
        )

    def may_try() -> bool:
        free = not (search.running or session.game.in_battle(session.node))
        return free and has_army() and bool(session.position.army(opponent(planner.side)))

    def name_the_search() -> None:
        actions["deploy.suggest"].setIconText("Stop and keep this" if search.running else SUGGEST)
        actions.refresh()

    def may_improve() -> bool:
        if search.running or what_ifs.current or not has_army():
            return False
        ours = session.game.nodes[session.node].action.side == planner.side
        return ours and session.node in offered(session.game, session.node).values()

    def pinned() -> bool:
        return PLANNING.holds(session) and planner.unit is not None and planner.unit.pinned

    def placed() -> bool:
        return planner.unit is not None and planner.unit.on_table

    actions.add(
        Entry("plan.tuck", "Tuck into Safety", "Plan", planner.tuck,
              "Move the selected unit to the nearest ground that is proved safe", ("Shift+T",), order=57,
              on_right_click=True, where=PLANNING, enabled=placed),
        Entry("deploy.suggest", "Suggest a Deployment", "Plan", planner.suggest,
              "Search for a cautious, a balanced and a bold plan, or stop at the best so far", ("Ctrl+D",),
              "auto-fix", 60, "main", where=PLANNING, enabled=has_army, short=SUGGEST),
        Entry("deploy.improve", "Keep Improving", "Plan", lambda: search.improve(planner.side, planner.aims),
              "Search on from these three plans until you stop it", order=60, where=PLANNING,
              enabled=may_improve),
        Entry("deploy.place", "Suggest a Place for This Unit", "Plan", planner.place_unit,
              "Find the best place for the selected unit alone", ("Ctrl+Shift+D",), order=61,
              on_right_click=True, where=PLANNING, enabled=planner.can_place),
        Entry("deploy.rest", "Place the Lined-up Units", "Plan", planner.place_the_rest,
              "Suggest places for the units that you have not placed, and move no other", order=61,
              where=PLANNING, enabled=lambda: has_army() and bool(unplaced(session.position, planner.side))),
        Entry("deploy.pin", "Pin This Unit", "Plan", planner.pin,
              "A suggestion leaves a pinned unit where it is", order=62, on_right_click=True, where=PLANNING,
              checked=pinned, enabled=placed),
        Entry("deploy.plain", "Line the Army Up", "Plan", planner.line_up,
              "Set the army down in blocks, from the front line back", order=63, where=PLANNING,
              enabled=has_army),
        Entry("deploy.formations", "Suggest Reserves and Transports", "Plan",
              lambda: search.allow_formations(not search.formations),
              "Let a suggestion put units in reserves and aboard transports", order=63, where=PLANNING,
              checked=lambda: search.formations),
        Entry("deploy.reply", "Deploy Their Army Against Me", "Plan", what_ifs.reply,
              "Try this plan against their best reply to it", order=64, where=PLANNING, enabled=may_try),
        Entry("deploy.drops", "Deploy Drop by Drop", "Plan", what_ifs.begin_drops,
              "Lift both armies, and set units down in turn with them", order=65, where=PLANNING,
              enabled=may_try),
        Entry("deploy.drop", "Suggest the Next Drop", "Plan", what_ifs.drop,
              "Set down the next unit of the side whose drop it is", order=66, where=PLANNING,
              enabled=lambda: what_ifs.to_drop is not None),
        Entry("deploy.leave", "Leave the What-If", "Plan", what_ifs.leave,
              "Put the enemy back as it was, and keep your own moves", order=67, where=IN_40K,
              enabled=lambda: what_ifs.current is not None),
        Entry("deploy.keep", "Keep as a Plan…", "Plan", planner.keep,
              "Name this deployment, to come back to it", order=70, where=PLANNING,
              enabled=planner.deploying),
        Entry("deploy.forget", "Forget This Plan", "Plan", planner.forget, "Drop this plan's name", order=70,
              where=PLANNING, enabled=lambda: session.game.is_plan(session.node)),
        Entry("deploy.compare", "Compare Plans…", "Plan", planner.compare, "See the plans side by side",
              order=71, where=PLANNING, enabled=lambda: bool(plans(session.game))),
        Entry("deploy.turn", "Turn the Plan Round", "Plan", planner.turn_round,
              "Swap the armies' zones, keeping their placements", order=72, where=PLANNING, enabled=has_army),
        Entry("deploy.sheet", "Print the Set-up Sheet…", "Plan", planner.print_sheet,
              "Write the map and tape measurements as a PDF", icon="printer", order=80, where=PLANNING,
              enabled=has_army),
    )  # fmt: skip
    planner.assumed.changed.connect(actions.refresh)
    search.changed.connect(name_the_search)
    _add_chooser(actions, planner)
