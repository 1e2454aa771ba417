"""Trying a mistake again, as a variation, and making the better move there."""

from itertools import takewhile

from msgspec.structs import replace

from rules.record.game import Game
from rules.record.node import Action
from rules.w40k.analysis.review.findings import Mistake
from rules.w40k.analysis.review.turns import NUDGE, shifted
from rules.w40k.engine.decisions import DONE, PASS, Choice, Decision, legal
from rules.w40k.engine.driver import Answer, Pace, run_on, take
from rules.w40k.engine.engine import check, pending, running
from rules.w40k.engine.moving import along
from rules.w40k.engine.phases.movement import STATIONARY
from rules.w40k.rulings.moves.draft import MoveDraft
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Phase

_PHASES: dict[str, Phase] = {"move": "movement", "target": "shooting", "charge": "charge"}
_OPEN = {
    "move": ("select_move", "move_type"),
    "target": ("select_shoot", "shoot", "select_fight", "fight"),
    "charge": ("select_charge", "charge_targets"),
}
"""The decisions at which the choice has yet to be made."""


def _still_open(game: Game[Position], mistake: Mistake) -> int:
    """Ending a phase, or making a charge, may take several actions. The mistake is known by the last."""
    moment = game.position(mistake.before).turn.moment
    for node in game.ancestors(mistake.before) if mistake.kind in _OPEN else ():
        if not running(position := game.position(node)) or position.turn.moment != moment:
            break
        asked = pending(position)
        if isinstance(asked, Decision) and asked.side == mistake.side and asked.kind in _OPEN[mistake.kind]:
            return node
    return mistake.before


def retry(game: Game[Position], mistake: Mistake, pace: Pace) -> int:
    """Opens a new variation where the unit had yet to commit itself. Its dice are not the game's own."""
    mistake = replace(mistake, before=_still_open(game, mistake))
    position = game.position(mistake.before)
    tries = sum(game.nodes[each].action.kind == "retry" for each in game.children(mistake.before))
    text = f"Retry{f' {tries + 1}' * bool(tries)} with {game.position(mistake.node).unit(mistake.unit).title}"
    if by_hand := position.turn.round > 0 and not running(position):
        position = _taken_up(game, mistake)
    node = game.play(mistake.before, Action("retry", text, mistake.side), position)
    if not (by_hand or running(position)):
        return node  # A table that is deployed by hand stays so, until the player starts the battle.
    return run_on(game, node, pace, _unrecorded if by_hand else None)


def _unrecorded(position: Position, asked: Decision) -> Answer | None:
    """What the missions need and the record does not say, such as the kind of secondaries."""
    return Answer(asked.default) if asked.mission else None


def _taken_up(game: Game[Position], mistake: Mistake) -> Position:
    """A game recorded by hand may not say which phase it is, nor which units have had their move."""
    position = game.position(mistake.before)
    turn = position.turn

    def in_this_turn(earlier: Position) -> bool:
        return (earlier.turn.round, earlier.turn.side) == (turn.round, turn.side)

    *_, opening = takewhile(in_this_turn, map(game.position, game.ancestors(mistake.before)))
    was = {unit.id: unit for unit in opening.units}
    moved = (
        replace(unit, activity=replace(unit.activity, move="normal", furthest=inches))
        for unit in position.on_table(turn.side)
        if unit.id != mistake.unit or mistake.kind != "move"
        if unit.activity.move == "none"
        and (inches := min(99.0, shifted(was.get(unit.id, unit), unit))) > NUDGE
    )
    fought = mistake.kind == "target" and game.nodes[mistake.node].action.kind == "fight"
    phase = "fight" if fought else _PHASES.get(mistake.kind, turn.phase)
    own = fought or mistake.side == turn.side
    return replace(position.with_units(*moved), turn=replace(turn, phase=phase) if own else turn)


def has_better_move(mistake: Mistake) -> bool:
    """Where the better option was to do nothing, there is nothing to play."""
    return mistake.kind in ("deployment", "move") or bool(mistake.target)


def play_better(game: Game[Position], node: int, mistake: Mistake, pace: Pace) -> tuple[int, bool]:
    """Plays as much of the better option as can be from here. Gives the node, and whether that was all."""
    position = game.position(node)
    if not running(position):
        if position.turn.round or not mistake.ghost:
            return node, False
        action = Action("place", f"{position.unit(mistake.unit).title} deploys", mistake.side, mistake.unit)
        return game.play(node, action, game.ruleset.placed(position, mistake.ghost)), True
    moment = position.turn.moment
    while position.turn.moment == moment and isinstance(asked := pending(position), Decision):
        if asked.side != mistake.side or (choice := _towards(position, asked, mistake)) is None:
            break
        node = take(game, node, choice, pace=pace)
        if asked.move or asked.attacker or choice == STATIONARY:
            return node, True
        position = game.position(node)
        if asked.kind == "select_charge" and not _goes_on(position, mistake):
            return node, True  # The dice fell short.
    return node, False


def _goes_on(position: Position, mistake: Mistake) -> bool:
    return (
        not isinstance(asked := pending(position), Decision)
        or asked.unit == mistake.unit
        or bool(asked.rolled)
    )


def _towards(position: Position, asked: Decision, mistake: Mistake) -> Choice | None:
    """None where the choice is not part of the better option, and so is the player's own."""
    choices = [option.choice for option in legal(asked.options)]
    if asked.kind.startswith("select_"):
        return next((each for each in choices if (each.key, each.unit) == ("select", mistake.unit)), None)
    if asked.kind == "pile_in" and mistake.kind == "target":
        return DONE if DONE in choices else None
    if asked.kind in ("rules", "stratagem") and not (asked.rolled and mistake.kind == "charge"):
        return PASS
    if asked.unit != mistake.unit:
        return None
    if asked.kind == "move_type":
        kind = mistake.move.kind if mistake.move else STATIONARY.key
        return next((each for each in choices if each.key == kind), None)
    if asked.move:
        return _to_the_ghost(position, asked, mistake)
    return next((each for each in choices if each.targets == (mistake.target,)), None)


def _to_the_ghost(position: Position, asked: Decision, mistake: Mistake) -> Choice | None:
    """An advance or a charge is rolled anew, and may not reach so far."""
    assert asked.move
    if mistake.paths and not check(position, choice := along(mistake.paths)):
        return choice
    if asked.move.kind == "charge":
        return asked.default
    draft = MoveDraft(position, position.unit(mistake.unit), asked.move)
    draft.pull(mistake.ghost)
    return along(draft.paths) if draft.paths and not check(position, along(draft.paths)) else None
