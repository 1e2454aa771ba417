"""Which moves and charges a unit may make, and what each leaves it free to do."""

from typing import Literal

from msgspec.structs import replace

from geometry.shapes import EPSILON
from rules.core.pieces import Violation
from rules.w40k.abilities.in_force import (
    all_have,
    allows,
    effects_of,
    fixed_advance,
    forbidding,
    has_keyword,
    model_is,
    roll_bonus,
    rolled_again,
    scout_distance,
)
from rules.w40k.abilities.printed import AbilityName
from rules.w40k.rulings.moves.aims import CHARGE_RANGE, possible_targets
from rules.w40k.rulings.moves.passage import may_take_mobile
from rules.w40k.rulings.moves.proposals import suggested
from rules.w40k.rulings.moves.room import outside_zone
from rules.w40k.rulings.moves.spec import (
    DISEMBARKS,
    FALL_BACKS,
    FLIGHTS,
    STRIDES,
    Move,
    MoveKind,
    arrival_round,
    maximum,
)
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.state.effects import Ban
from rules.w40k.state.position import Position, room_aboard, transport_of
from rules.w40k.state.units import Unit

FIRST_ARRIVAL = 2
EMBARK_RANGE = 3.0
FRAY = 6
"""Into the Fray's cap on the roll, and its range (15.11)."""
ChargeMode = Literal["", "leap", "fray"]
"""The last two are Heroic Intervention's."""
_TOTALS = [first + second for first in range(1, 7) for second in range(1, 7)]
_GRANTED: dict[str, tuple[MoveKind, AbilityName]] = {
    "normal": ("assault_disembark", "Assault Disembark"),
    "advance": ("shock_disembark", "Shock Disembark"),
}
"""After each move of a transport, the way of getting out that an ability allows."""
_GOT_OUT = {Move(kind).rule for kind in DISEMBARKS}


def scouting(position: Position, unit: Unit) -> Move | None:
    """What Scouts lets the unit do before the battle (24.31)."""
    if not unit.living or "selected" in unit.activity.this_phase:
        return None
    inches = scout_distance(unit)
    if unit.place == "reserves":
        return Move("scout_set_up") if inches else None
    return Move("scout", inches) if inches and unit.on_table and not outside_zone(position, unit) else None


def ingress_violations(position: Position, unit: Unit | None = None) -> list[Violation]:
    """With no unit, by the core rule alone."""
    early = (arrival_round(unit, position.turn.round) if unit else position.turn.round) < FIRST_ARRIVAL
    return [Violation("20.03", f"Reserves arrive from round {FIRST_ARRIVAL}")] * early


def has_just_arrived(position: Position, unit: Unit) -> bool:
    """After an ingress it makes no other move until the Charge phase begins (20.04)."""
    return unit.activity.move == "ingress" and position.turn.phase in ("command", "movement", "shooting")


def _bans(unit: Unit, rule: str, *bans: Ban) -> list[Violation]:
    return [Violation(rule, f"{name} forbids it") for ban in bans if (name := forbidding(unit, ban))][:1]


def move_types(position: Position, unit: Unit) -> dict[MoveKind, list[Violation]]:
    """The moves that a unit in its place might make, each with what bars it (09.02)."""
    if unit.place == "embarked":
        modes = disembark_modes(position, unit)
        if "combat_disembark" in modes:
            tactical = Move("tactical_disembark")
            hemmed_in = not modes[tactical.kind] and suggested(position, unit, tactical) is None
            del modes[tactical.kind if hemmed_in else "combat_disembark"]
        return modes
    if unit.place != "table":
        return {"ingress": ingress_violations(position, unit)}
    violations = []
    if has_keyword(unit, "Aircraft"):
        violations.append(Violation("23.02", "An aircraft's only move is to arrive from reserves"))
    elif not any(model.profile.M for model in unit.living):
        violations.append(Violation("02.02", "It has no Move characteristic"))
    if unit.activity.no_move:
        violations.append(Violation(unit.activity.no_move, "It can make no more moves for now"))
    enemies = engaged_with(position, unit)
    held = [f"It is engaged with {e.title}" for e in enemies if not has_keyword(e, "Aircraft")][:1]
    free = [] if enemies else [Violation("09.07", "Only an engaged unit can fall back")]
    shaken = [Violation("09.07", "A battle-shocked unit must use Desperate Escape")] * unit.battle_shocked
    violations += _bans(unit, "09.02", "move")
    return {
        "normal": violations + [Violation("09.05", text) for text in held],
        "advance": violations + [Violation("09.06", text) for text in held] + _bans(unit, "09.06", "advance"),
        "ordered_retreat": violations
        + (free or shaken + _bans(unit, "09.07", "fall_back", "ordered_retreat")),
        "desperate_escape": violations + (free or _bans(unit, "09.07", "fall_back")),
    }


def declarable(unit: Unit, move: Move) -> list[Move]:
    """The move on foot, then in flight (21.03) and as MOBILE (24.35) where the unit may declare those."""
    flies, strides = has_keyword(unit, "Fly") and move.kind in FLIGHTS, move.kind in STRIDES
    return [
        move,
        *[replace(move, flying=True)] * flies,
        *[replace(move, mobile=True)] * (strides and may_take_mobile(unit)),
    ]


def advances_of(unit: Unit) -> list[int]:
    """The inches that advancing adds on each face of the die (09.06)."""
    fixed = fixed_advance(unit)
    return [max(1, face + roll_bonus(unit, "advance")) if fixed is None else fixed for face in range(1, 7)]


def advance_rerolls(unit: Unit) -> tuple[int, ...]:
    return rolled_again(unit, "advance", range(1, 7), (4, 5, 6))


def boarding_violations(position: Position, unit: Unit, transport: Unit) -> list[Violation]:
    """Why the transport cannot carry the unit (18.01)."""
    capacity = transport.capacity
    if capacity is None:
        return [Violation("18.01", f"{transport.title} is not a transport")]
    violations = []
    if any(
        (capacity.needs and not model_is(unit, model, *capacity.needs))
        or model_is(unit, model, *capacity.bars)
        for model in unit.living
    ):
        violations.append(Violation("18.01", f"{transport.title} cannot carry such models"))
    room = room_aboard(position, transport)
    if (needed := sum(model.space for model in unit.living)) > room:
        violations.append(Violation("18.01", f"It needs room for {needed}, and {transport.title} has {room}"))
    return violations


def disembark_modes(position: Position, unit: Unit) -> dict[MoveKind, list[Violation]]:
    """The modes that its transport's move leaves it (18.04), each with what bars it."""
    transport = transport_of(position, unit)
    if transport is None:
        return {}
    violations = []
    if not transport.on_table:
        violations.append(Violation("18.04", f"{transport.title} is not on the table"))
    if "embarked" in unit.activity.this_phase:
        violations.append(Violation("18.04", "It embarked in this phase"))
    move = transport.activity.move
    if move in ("none", "stationary"):
        return {"tactical_disembark": violations, "combat_disembark": violations}
    hurried = [Violation("18.04", f"{transport.title} advanced or fell back")]
    modes: dict[MoveKind, list[Violation]] = {
        "rapid_disembark": violations + hurried * (move in ("advance", "fall_back"))
    }
    if move in _GRANTED:
        kind, ability = _GRANTED[move]
        lacking = [Violation(Move(kind).rule, f"It needs a rule that grants {ability}")]
        modes[kind] = violations + lacking * (not all_have(unit, ability))
    return modes


def having_moved(unit: Unit, move: Move) -> Unit:
    """With a move of its Movement phase noted. An earlier advance or fall-back outlasts a set-up (20.02)."""
    done, kind = unit.activity, move.kind
    if kind == "normal" or kind == "advance":
        done = replace(done, move=kind)
    elif kind in FALL_BACKS:
        done = replace(done, move="fall_back")
    elif done.move not in ("advance", "fall_back"):
        done = replace(done, move="disembark" if kind in DISEMBARKS else "ingress")
    if kind in DISEMBARKS:
        may_charge = kind in ("tactical_disembark", "assault_disembark")
        done = replace(done, disembarked=True, no_charge=done.no_charge or ("" if may_charge else move.rule))
    return replace(unit, activity=replace(done, set_up=done.set_up or move.sets_up))


def charge_restrictions(unit: Unit) -> list[Violation]:
    """Why the unit could declare no charge, wherever it stood (11.02)."""
    done, violations = unit.activity, _bans(unit, "11.02", "charge")
    if has_keyword(unit, "Aircraft"):
        violations.append(Violation("23.04", "An aircraft cannot charge"))
    if done.move == "advance" and not any(effects_of(unit, "charge_after_advance")):
        violations.append(Violation("09.06", "It advanced in this turn"))
    if done.move == "fall_back" and not allows(unit, "charge_after_fall_back"):
        violations.append(Violation("09.07", "It fell back in this turn"))
    if done.action and not allows(unit, "charge_in_action"):
        violations.append(Violation("16.01", "It started an action in this turn"))
    if done.no_charge and not (done.no_charge in _GOT_OUT and allows(unit, "charge_after_disembark")):
        violations.append(Violation(done.no_charge, "The way it was set up in this turn bars a charge"))
    return violations


def charge_violations(position: Position, unit: Unit) -> list[Violation]:
    """Why the unit cannot declare a charge (11.02)."""
    violations = charge_restrictions(unit)
    if engaged_with(position, unit):
        violations.append(Violation("11.02", "It is already engaged"))
    elif not chargeable(position, unit):
        violations.append(Violation("11.02", f'No enemy that it could charge is within {CHARGE_RANGE:g}"'))
    return violations


def chargeable(position: Position, unit: Unit, mode: ChargeMode = "") -> list[Unit]:
    """The enemies that the best roll would let it pick, the nearest first."""
    near = possible_targets(position, unit, Move("charge", FRAY if mode == "fray" else CHARGE_RANGE))
    return [enemy for enemy in near if mode != "leap" or enemy.activity.charged]


def rolled_charge(unit: Unit, total: int, flying: bool = False, mode: ChargeMode = "") -> Move:
    inches = min(FRAY if mode == "fray" else 12, max(1, total + roll_bonus(unit, "charge")))
    return Move("charge", inches, flying=flying)


def reaching_rolls(unit: Unit, inches: float, flying: bool = False, mode: ChargeMode = "") -> tuple[int, ...]:
    """The unmodified charge rolls that put a unit so far away within reach."""
    return tuple(
        total
        for total in range(2, 13)
        if maximum(unit, unit.living[0], rolled_charge(unit, total, flying, mode)) >= inches - EPSILON
    )


def charge_chance(unit: Unit, inches: float, mode: ChargeMode = "") -> float:
    """That its charge roll, with its effects, reaches a unit so far away over open ground."""
    return chance_of_rolling(unit, reaching_rolls(unit, inches, mode=mode))


def chance_of_rolling(unit: Unit, good: tuple[int, ...], given: int = 0) -> float:
    """That its charge roll, with its own re-rolls and any die that is `given`, is one of these."""
    again = rolled_again(unit, "charge", range(2, 13), good)
    totals = range(given + 1, given + 7) if given else _TOTALS
    first, second = (sum(total in rolls for total in totals) / len(totals) for rolls in (good, again))
    return first + second * first
