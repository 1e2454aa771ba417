"""What the waiting side could still set off in its own turn, by moving or charging."""

import math

from msgspec.structs import replace

from geometry.distance import within
from rules.w40k.abilities.in_force import profile_of
from rules.w40k.analysis.foresight.extras import Extra, fight_moves, width_of
from rules.w40k.analysis.ways import after_moving, swing
from rules.w40k.rulings import permissions
from rules.w40k.rulings.moves.aims import CHARGE_RANGE
from rules.w40k.rulings.moves.spec import Move, maximum
from rules.w40k.rulings.ranges import ENGAGEMENT, engaged_with, unit_distance
from rules.w40k.state.position import Position, transport_of
from rules.w40k.state.units import Unit

IF_PROVOKED = "if you close in"
"""Stands for the cost of a move that answers a move or a charge which has yet to be made."""


def is_provoked(spend: str) -> bool:
    return spend.endswith(f"{IF_PROVOKED})")


def may_provoke(position: Position, extra: Extra) -> bool:
    """Whether a unit of the side whose turn it is could yet do what this move answers."""
    holder, turn = position.unit(extra.holder), position.turn
    if not (turn.round and holder.on_table) or turn.side == holder.side:
        return False
    return any(_provokes(position, unit, holder, extra) for unit in position.army(turn.side))


def staying_put(position: Position, unit: Unit) -> Position:
    """A unit that is asked about where it stands sets nothing off itself."""
    done = replace(unit.activity, no_move="09.04", no_charge="11.02")
    return position.with_units(replace(position.unit(unit.id), activity=done))


def _provokes(position: Position, unit: Unit, holder: Unit, extra: Extra) -> bool:
    start, near = transport_of(position, unit) or unit, extra.near or 0.0
    gap = unit_distance(start, holder) if start.on_table else math.inf
    walks_up = bool(inches := _moves(position, unit, running=True)) and within(gap, inches + near)
    if extra.answers == "move":
        return walks_up
    if extra.answers == "nearing" and walks_up and "charged" not in extra.after.state:
        return True
    fighting = position.turn.phase != "end" and engaged_with(position, unit)
    if extra.answers == "fight" and fighting and within(gap, fight_moves(unit) + ENGAGEMENT):
        return True
    if position.turn.phase in ("fight", "end") or permissions.charge_restrictions(unit):
        return False
    running = not permissions.charge_restrictions(after_moving(unit, Move("advance")))
    inches = _moves(position, unit, running)
    if not ((inches or (unit.on_table and not fighting)) and within(gap, inches + CHARGE_RANGE + near)):
        return False
    if extra.answers != "nearing":
        return True
    # The holder must be left unengaged, so the charge is on another unit, and ends near both.
    reached = near + ENGAGEMENT + width_of(unit)
    return any(
        within(unit_distance(each, holder), reached)
        and (not start.on_table or within(unit_distance(each, start), inches + CHARGE_RANGE))
        for each in position.on_table(holder.side)
        if each.id != holder.id
    )


def _moves(position: Position, unit: Unit, running: bool) -> float:
    """How far it may still get in this turn's Movement phase."""
    if position.turn.phase not in ("command", "movement") or unit.activity.move != "none":
        return 0.0
    if unit.place in ("reserves", "undeployed"):
        return 0.0 if permissions.ingress_violations(position, unit) else math.inf
    if unit.activity.no_move:
        return 0.0
    fastest = max(profile_of(unit, model).M for model in unit.living)
    own = fastest and fastest + swing(unit) + running * max(permissions.advances_of(unit))
    if not (ride := transport_of(position, unit)):
        return own
    return max(own, _moves(position, ride, running)) + maximum(
        unit, unit.living[0], Move("tactical_disembark")
    )
