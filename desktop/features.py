"""The one place that knows every feature, and hands each the few things that it needs.

It is imported only once the table shows. Overlays are painted in the order in which they are added here.
"""

from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QVBoxLayout

from desktop.canvas.by_tape import add_placing_by_tape
from desktop.canvas.controls import add_table_keys
from desktop.canvas.floors import add_floors
from desktop.canvas.ranges import add_ranges
from desktop.canvas.ruler import add_ruler
from desktop.canvas.select_tool import add_formations
from desktop.canvas.selection import Selection
from desktop.canvas.status_bar import add_status_bar
from desktop.event.menu import add_event
from desktop.export.menu import add_export, print_terrain_map
from desktop.fantasy.tabs import add_fantasy
from desktop.plan.assumptions import add_assumptions
from desktop.plan.card.assembly import add_card
from desktop.plan.card.checks import Checks
from desktop.plan.card.rulings import add_rulings
from desktop.plan.deployment.menu import add_deployment
from desktop.plan.deployment.planner import DeploymentPlanner
from desktop.plan.deployment.sections import add_deployment_sections
from desktop.plan.exposure.planner import ExposurePlanner
from desktop.plan.exposure.section import add_exposure, open_on_safe_ground
from desktop.plan.odds.section import add_odds
from desktop.plan.sight.evidence import SightEvidence
from desktop.plan.sight.inset import add_models_eye
from desktop.plan.sight.live import LiveSight
from desktop.plan.sight.marks import add_sight_marks
from desktop.plan.sight.tool import add_sight_tool
from desktop.plan.threats.sections import add_threats
from desktop.plan.unit_sheet import add_unit_sheet
from desktop.plan.warming import Warming
from desktop.plan.welcome import add_welcome
from desktop.plan.whereabouts import add_whereabouts
from desktop.play.aim_tool import AimTool
from desktop.play.by_hand import add_by_hand
from desktop.play.desk import Desk, add_pace
from desktop.play.missions.tab import add_missions, put_question
from desktop.play.move_editor import add_moving
from desktop.play.opponent import Opponent, Recap, add_opponent
from desktop.play.retry import add_retry
from desktop.play.tracker import Tracker, add_tracker
from desktop.review.coach.coach import Coach
from desktop.review.coach.tab import add_coach
from desktop.review.recording.menu import Recording, add_corrections, add_recording
from desktop.review.replay.drawing import add_drawing
from desktop.review.replay.lines import add_sample, add_variations
from desktop.review.replay.playback import Playback
from desktop.review.replay.timeline import Timeline, add_replay
from desktop.setup.armies.edits import ArmyEdits
from desktop.setup.armies.effects import add_effects
from desktop.setup.armies.in_force import add_army_rules
from desktop.setup.armies.menu import add_army_menu
from desktop.setup.drop.menu import add_dropping
from desktop.setup.menu import add_layouts
from desktop.setup.players import add_players
from desktop.setup.update import Updater
from desktop.shell.autosave import add_autosave
from desktop.shell.game_menu import add_game_menu
from desktop.shell.help import add_help
from desktop.shell.input_guard import guard_input
from desktop.shell.live_query import LiveQuery
from desktop.shell.rulebook import add_rulebook
from desktop.shell.session import Session
from desktop.window import Window
from rules.w40k.catalogue.layouts import Gallery, gallery
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from rules.fantasy.position import Position as FantasyPosition

GALLERY_DELAY_MS = 2500


def furnish(window: Window) -> None:
    session, canvas, banner, worker = window.session, window.canvas, window.banner, window.worker
    actions, panels, inspector, roster = window.action_table, window.panels, window.inspector, window.roster
    files, settings = window.files, window.settings
    # One session, as each ruleset's features see it. They act only `Where` their ruleset is in play.
    w40k, fantasy = cast("Session[Position]", session), cast("Session[FantasyPosition]", session)
    sight, desk, playback = LiveSight(w40k, worker), Desk(w40k, banner, settings), Playback(session, canvas)
    layouts, coach = LiveQuery[Gallery](window, worker, hungry=True), Coach(w40k, worker)
    layouts.changed.connect(lambda: worker.slim() if layouts.answer else None)
    evidence = SightEvidence(canvas, worker, sight)
    eye = add_models_eye(w40k, canvas, worker, actions, evidence)

    add_table_keys(session, canvas, actions)
    add_status_bar(session, canvas, worker, window.statusBar())
    add_formations(actions, window.select_tool)
    add_floors(canvas, actions)
    add_ruler(session, canvas, worker, actions)
    canvas.add_overlay(Selection(canvas, roster))
    add_ranges(session, canvas, actions)
    add_welcome(session, actions, inspector)
    add_unit_sheet(w40k, inspector)
    recording = Recording(w40k, banner, partial(put_question, window))
    add_whereabouts(w40k, canvas, actions, inspector, recording)
    add_placing_by_tape(session, canvas, actions)
    add_help(session, actions, settings, window)
    add_rulebook(session, actions, window)

    add_army_menu(w40k, actions, files, ArmyEdits(w40k, worker, banner, files, window))
    add_army_rules(w40k, worker, banner, actions, inspector)
    add_effects(w40k, worker, actions, inspector)
    print_map = partial(print_terrain_map, worker, files)
    add_layouts(w40k, canvas, worker, actions, inspector, files, settings, layouts, print_map)
    add_players(session, worker, actions, settings, window)
    add_dropping(w40k, canvas, worker, actions, inspector, files)
    Updater(w40k, worker, banner, actions, files)

    assumed = add_assumptions(w40k, worker, actions, window.statusBar(), window)
    warming, planner = (
        Warming(worker, inspector),
        DeploymentPlanner(w40k, worker, banner, files, assumed, window),
    )
    add_threats(canvas, worker, actions, inspector, assumed)
    add_deployment(actions, planner)
    add_deployment_sections(planner, worker, actions, inspector)
    add_sight_tool(canvas, worker, actions)
    add_sight_marks(canvas, actions, settings, sight, evidence)
    add_rulings(w40k, actions, inspector, sight)
    add_odds(w40k, canvas, worker, actions, inspector, assumed)

    add_missions(w40k, canvas, worker, panels, desk)
    AimTool(canvas, worker, desk)
    opponent = Opponent(worker, banner, settings, desk, Recap(w40k, canvas, desk, playback))
    add_opponent(w40k, actions, opponent)
    add_tracker(canvas, actions, panels, desk, Tracker(worker, canvas, roster, desk, opponent, warming))
    add_moving(canvas, worker, desk)
    add_by_hand(w40k, banner, actions, desk, window)
    add_pace(actions, desk)
    add_fantasy(fantasy, canvas, worker, actions, panels, inspector)

    window.column.addLayout(record_bar := QVBoxLayout())
    add_recording(w40k, canvas, actions, files, inspector, record_bar, recording)
    add_corrections(session, banner, actions)
    show_story = add_variations(session, canvas, actions, panels, playback)
    opponent.replied.connect(show_story)
    add_replay(canvas, actions, playback)
    window.column.addWidget(Timeline(session, actions, playback, coach))
    add_drawing(canvas, actions)
    add_event(w40k, worker, banner, actions, files, settings, layouts, assumed, window.column, window.cover)
    autosave = add_autosave(session, banner, actions, files, window)
    add_sample(session, canvas, actions, files, show_story)
    add_coach(canvas, worker, actions, panels, settings, coach)
    add_retry(banner, desk, opponent, coach)
    add_export(session, canvas, worker, actions, files, settings, coach)

    exposure = ExposurePlanner(w40k, canvas, worker, assumed, warming)
    checks = Checks(w40k, worker, inspector, assumed, warming)
    add_exposure(w40k, canvas, actions, inspector, exposure)
    add_card(canvas, worker, actions, inspector, roster, checks, planner, exposure, eye.look)
    canvas.add_overlay(evidence)

    autosave.was_recording.connect(actions["record"].trigger)
    window.closing.connect(autosave.close)
    window.started.connect(autosave.offer)
    window.started.connect(sight.compile_kernels)
    window.started.connect(checks.begin)
    window.started.connect(lambda: open_on_safe_ground(w40k, actions, exposure))
    # So that File > New has its thumbnails at once.
    window.started.connect(lambda: QTimer.singleShot(GALLERY_DELAY_MS, window, lambda: layouts.ask(gallery)))
    add_game_menu(
        session,
        actions,
        ("file.new", "file.blank", "file.open", "file.sample"),
        ("event.grid", "event.new", "event.from_game"),
        ("table.layout", "table.terrain"),
        ("record",),
    )
    actions.build()
    files.list_recent()
    guard_input()
    session.open(session.game, session.path, dirty=session.dirty)
