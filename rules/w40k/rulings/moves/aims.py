"""What a charge, pile-in, consolidation or surge may be made toward."""

from geometry.distance import within
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.rulings.moves.spec import Move, maximum, without_returning
from rules.w40k.rulings.objectives import Objective, objective_distance, objectives
from rules.w40k.rulings.ranges import (
    engaged,
    engaged_with,
    may_be_within,
    unit_distance,
)
from rules.w40k.state.position import Position, transport_of
from rules.w40k.state.units import Unit

CHARGE_RANGE = 12.0
PILE_IN_RANGE = 5.0
CONSOLIDATION_RANGE = 3.0


def opponents(position: Position, unit: Unit) -> tuple[Unit, ...]:
    """The enemies that the unit can close with: only flyers heed aircraft (23.02, 23.04)."""
    flyer = has_keyword(unit, "Fly")
    return tuple(enemy for enemy in position.enemies(unit) if flyer or not has_keyword(enemy, "Aircraft"))


def _nearest_first(position: Position, unit: Unit, inches: float) -> tuple[Unit, ...]:
    near = [
        enemy
        for enemy in opponents(position, unit)
        if may_be_within(unit, enemy, inches) and within(unit_distance(unit, enemy), inches)
    ]
    return tuple(sorted(near, key=lambda enemy: unit_distance(unit, enemy)))


def _locked_with(position: Position, unit: Unit) -> tuple[Unit, ...]:
    return tuple(enemy for enemy in opponents(position, unit) if engaged(unit, enemy))


def possible_targets(position: Position, unit: Unit, move: Move) -> tuple[Unit, ...]:
    """The enemy units that the move may have as targets."""
    match move.kind:
        case "charge":
            rolled = max(maximum(unit, model, move) for model in unit.living)
            return _nearest_first(position, unit, min(CHARGE_RANGE, rolled))
        case "pile_in":
            return _locked_with(position, unit) or _nearest_first(position, unit, PILE_IN_RANGE)
        case "ongoing_consolidation":
            return _locked_with(position, unit)
        case "engaging_consolidation":
            return _nearest_first(position, unit, CONSOLIDATION_RANGE)
        case "surge":
            apart = [unit_distance(unit, enemy) for enemy in opponents(position, unit)]
            return _nearest_first(position, unit, min(apart, default=0.0))
    return ()


def targets_of(position: Position, unit: Unit, move: Move) -> tuple[Unit, ...]:
    """The move's targets: those that the rule forces, else those chosen, else the nearest possible one."""
    if move.kind in ("pile_in", "ongoing_consolidation") and (locked := _locked_with(position, unit)):
        return locked
    if move.targets:
        return tuple(enemy for enemy in position.enemies(unit) if enemy.id in move.targets)
    return possible_targets(position, unit, move)[:1]


def near_objectives(position: Position, unit: Unit) -> tuple[str, ...]:
    """The objectives that the unit could consolidate toward, the nearest first."""
    apart = {
        objective.id: min(objective_distance(objective, model) for model in unit.living)
        for objective in objectives(position.terrain)
    }
    return tuple(sorted((o for o in apart if within(apart[o], CONSOLIDATION_RANGE)), key=apart.__getitem__))


def consolidation(position: Position, unit: Unit) -> Move | None:
    """The mode that 12.08 forces, aimed at the nearest choice. None if the unit cannot consolidate."""
    if _locked_with(position, unit):
        return Move("ongoing_consolidation")
    if near := _nearest_first(position, unit, CONSOLIDATION_RANGE):
        return Move("engaging_consolidation", targets=(near[0].id,))
    if goals := near_objectives(position, unit):
        return Move("objective_consolidation", objective=goals[0])
    return None


def barred_enemies(position: Position, unit: Unit, move: Move) -> tuple[Unit, ...]:
    """The enemy units that the unit must not end the move engaged with."""
    allowed: tuple[Unit, ...] = ()
    match move.kind:
        case "pile_in" | "ongoing_consolidation" | "engaging_consolidation" | "emergency_disembark":
            return ()
        case "charge" | "surge":
            allowed = targets_of(position, unit, move)
        case "extra":
            allowed = engaged_with(position, unit)
        case "return":
            allowed = engaged_with(position, without_returning(unit, move))
        case "combat_disembark" if transport := transport_of(position, unit):
            allowed = engaged_with(position, transport)
    ids = {enemy.id for enemy in allowed}
    return tuple(enemy for enemy in position.enemies(unit) if enemy.id not in ids)


def objective_of(position: Position, unit: Unit, move: Move) -> Objective | None:
    """The objective chosen for a consolidation, else the nearest possible one."""
    name = move.objective or next(iter(near_objectives(position, unit)), "")
    return next((each for each in objectives(position.terrain) if each.id == name), None)
