"""The slow work on one cell: a suggestion, its scores, and its briefing."""

from collections.abc import Callable

from msgspec import Struct

from rules.core.stored import Side
from rules.record.game import Game
from rules.record.node import ROOT
from rules.w40k.analysis.deployment.aims import USUAL_AIMS, Aims
from rules.w40k.analysis.deployment.briefing import Briefing, scored_briefing
from rules.w40k.analysis.deployment.plans import unplaced
from rules.w40k.analysis.deployment.scores import scores
from rules.w40k.analysis.deployment.suggestion import suggest
from rules.w40k.event.event import Event, Key, Matchup, Score, plan_node, plan_of
from rules.w40k.event.tables import fresh_game
from rules.w40k.state.position import Position

Progress = Callable[..., object]
AFRESH = Aims(formations=True)
"""Nobody has chosen an empty cell's reserves and passengers, so its suggestion does."""


def _quiet(*_: object) -> None:
    pass


def suggested(matchup: Matchup, aims: Aims = AFRESH, progress: Progress = _quiet) -> Game[Position]:
    game = fresh_game(matchup)
    found = suggest(game.start, matchup.side, aims, progress=lambda part, _=None: progress(part))
    game.annotate(game.play(ROOT, found.action, found.position), name="Suggestion 1")
    return game


def scored(plan: tuple[Position, Side], progress: Progress = _quiet) -> Score:
    found = scores(*plan, USUAL_AIMS, lambda part, _=None: progress(part))
    return Score(found.loss, found.first_turn.damage, len(found.first_turn.objectives))


def suggested_and_scored(matchup: Matchup, progress: Progress = _quiet) -> tuple[Game[Position], Score]:
    game = suggested(matchup, progress=lambda part: progress(0.6 * part))
    return game, scored((game.position(game.end), matchup.side), lambda part: progress(0.6 + 0.4 * part))


def finished_and_scored(
    task: tuple[Game[Position], Side], progress: Progress = _quiet
) -> tuple[Game[Position], Score]:
    """One step on, with the lined-up units placed and the rest where they were."""
    game, side = task[0].copy(), task[1]
    plan = plan_of(game)
    found = suggest(plan, side, USUAL_AIMS, unplaced(plan, side), lambda part, _=None: progress(0.6 * part))
    game.play(plan_node(game), found.action, found.position, main=True)
    return game, scored((plan_of(game), side), lambda part: progress(0.6 + 0.4 * part))


class Wanted(Struct, frozen=True):
    """A sheet to make. With no plan, one is suggested."""

    title: str
    opponent: str
    matchup: Matchup
    plan: Position | None


def wanted_of(event: Event, key: Key) -> Wanted:
    return Wanted(
        event.name_of(key), event.opponent_name(key.opponent), event.matchup(key), event.cells[key].plan
    )


def briefed(wanted: Wanted, aims: Aims = USUAL_AIMS, progress: Progress = _quiet) -> Briefing:
    if not (plan := wanted.plan):
        game = suggested(wanted.matchup, aims, lambda _: progress(0.0))
        plan = game.position(game.end)
    return scored_briefing(wanted.title, plan, wanted.matchup.side, aims, progress)
