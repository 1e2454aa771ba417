"""What the passing of phases and turns does to a position, with or without the rules engine."""

from msgspec.structs import replace

from rules.core.stored import BySide, opponent
from rules.w40k.abilities.in_force import allows
from rules.w40k.abilities.lasting import expired
from rules.w40k.rulings.objectives import control
from rules.w40k.rulings.rule_results import uses_kept
from rules.w40k.state.effects import PERIODS, Duration
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS, TURN_PHASES, Activity, Hold, Turn
from rules.w40k.state.units import Unit


def next_phase(position: Position) -> Position:
    """Objectives settled, the phase ended and the next begun, with its Core CP if it is a Command phase."""
    if position.turn.finished:
        return position
    after = replace(phase_changed(holds_settled(position)), agenda=None)
    return with_core_cp(after) if after.turn.phase == "command" else after


def having_shot(unit: Unit) -> Unit:
    """The unit once it has made ranged attacks, which costs it Hidden in this turn and the next (13.09)."""
    done = unit.activity
    unseen = allows(unit, "stay_hidden") and (done.stayed_hidden or not done.shot)
    return replace(
        unit, fired=unit.fired or not unseen, activity=replace(done, shot=True, stayed_hidden=unseen)
    )


def holds_settled(position: Position) -> Position:
    """14.02"""
    holds = tuple(
        Hold(name, held.side, held.secured) for name, held in control(position).items() if held.side
    )
    return replace(position, turn=replace(position.turn, holds=holds))


def with_core_cp(position: Position) -> Position:
    """08.02"""
    cp = position.turn.cp
    return replace(position, turn=replace(position.turn, cp=BySide(cp.attacker + 1, cp.defender + 1)))


def following(turn: Turn) -> Turn:
    """The same turn record at the next phase, or finished."""
    if turn.phase == "deployment":
        return replace(turn, round=max(1, turn.round), side=turn.first, phase="command")
    if turn.phase != "end":
        return replace(turn, phase=TURN_PHASES[TURN_PHASES.index(turn.phase) + 1])
    if turn.side == turn.first:
        return replace(turn, side=opponent(turn.side), phase="command")
    if turn.round >= ROUNDS:
        return replace(turn, finished=True)
    return replace(turn, round=turn.round + 1, side=turn.first, phase="command")


def phase_changed(position: Position) -> Position:
    """At the next phase, with all that lasted only until then gone."""
    old, new = position.turn, following(position.turn)
    ended: tuple[Duration, ...] = ()
    if old.phase != "deployment":
        ended = PERIODS[: 1 + (old.phase == "end") + (new.round != old.round)]
    units = tuple(_aged(unit, ended) for unit in position.as_placed().units)
    there = {unit.id for unit in units if unit.place == "table"}
    seen = (unit.id for unit in units if unit.id in there or unit.aboard in there)
    turn = replace(new, stratagems=(), arrived=tuple(dict.fromkeys((*old.arrived, *seen))))
    after = replace(position, units=units, turn=turn)
    return replace(after, turn=replace(turn, uses=uses_kept(after)))


def _aged(unit: Unit, ended: tuple[Duration, ...]) -> Unit:
    if "turn" in ended or not ended:
        fired = unit.activity.shot and not unit.activity.stayed_hidden
        aged = replace(unit, activity=Activity())
        aged = replace(aged, fired=fired, fired_unseen=unit.activity.stayed_hidden) if ended else aged
    else:
        aged = replace(unit, activity=replace(unit.activity, this_phase=()))
    return expired(unit if aged == unit else aged, ended)
