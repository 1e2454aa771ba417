"""The ruling on a move or set-up: its paths along their length, and where they end."""

import math
from collections.abc import Iterator

import numpy as np

from geometry.shapes import EPSILON
from rules.core.pieces import Violation, merged
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.rulings.coherency import LINK, coherency
from rules.w40k.rulings.limits import LEVEL
from rules.w40k.rulings.moves.aims import (
    CONSOLIDATION_RANGE,
    near_objectives,
    objective_of,
    possible_targets,
    targets_of,
)
from rules.w40k.rulings.moves.closing import Closing, aim_of
from rules.w40k.rulings.moves.formation import Formation, has_moved
from rules.w40k.rulings.moves.passage import STEP_OVER, Passage, gait_of, may_take_mobile
from rules.w40k.rulings.moves.room import end_violations, forfeits_charge, outside_zone
from rules.w40k.rulings.moves.spec import (
    FLIGHTS,
    STRIDES,
    TARGETED,
    Move,
    Paths,
    allowance,
    arrived,
    path_length,
    without_returning,
)
from rules.w40k.rulings.ranges import in_reach
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


def check_move(position: Position, unit: Unit, move: Move, paths: Paths) -> list[Violation]:
    """Every rule that the move breaks, one violation for each cause. `unit` is as it stands beforehand."""
    if violations := plain_violations(position, unit, move, paths):
        return violations
    if aim_of(position, unit, move) is None:
        return []
    formation = Formation(position, unit, move)
    formation.adopt(paths)
    return merged(_shortfalls(formation))


def plain_violations(position: Position, unit: Unit, move: Move, paths: Paths) -> list[Violation]:
    """All that `check_move` finds but for what a model must do "if it can", which takes a search."""
    if violations := [*_malformed(unit, move, paths), *declaration_violations(position, unit, move)]:
        return violations
    after = arrived(unit, move, paths)
    if not after.living:
        return []
    violations = [*end_violations(position, unit, move, after), *coherency(after)]
    if move.kind == "return":
        violations = [each for each in violations if not set(move.models).isdisjoint(each.models)]
        violations += _strays(after, move)
    elif not move.sets_up:
        violations += _travel(position, unit, move, paths)
        if aim := aim_of(position, unit, move):
            violations += _unmet(aim, after, paths)
    return merged(violations)


def cautions(position: Position, unit: Unit, move: Move, paths: Paths) -> list[Violation]:
    """What we allow where the rules can be read both ways, or at a price."""
    if paths and forfeits_charge(position, unit, move, arrived(unit, move, paths)):
        return [Violation(move.rule, "Arriving here costs it its charge in this turn")]
    perched = tuple(
        model.id
        for model in unit.living
        if (path := paths.get(model.id))
        and not move.sets_up
        and path[-1].elevation > max(model.elevation, STEP_OVER) + LEVEL
        and not gait_of(unit, model, move).through_floors
    )
    text = "The rules are unclear on whether it may stay up after climbing: agree it with your opponent"
    return [Violation("13.06", text, perched)] if perched else []


def _malformed(unit: Unit, move: Move, paths: Paths) -> Iterator[Violation]:
    living = [model.id for model in unit.living]
    if not living:
        yield Violation(move.rule, "The unit is destroyed")
    movers = move.models if move.kind == "return" else living
    if strangers := tuple(name for name in paths if name not in movers or name not in living):
        yield Violation(move.rule, "Not a model that this move may place", strangers)
    for name, path in paths.items():
        if not all(math.isfinite(sum((*p.at, p.facing, p.elevation))) and p.elevation >= 0 for p in path):
            yield Violation("03.01", "Not a place on the table", (name,))
    if move.sets_up and move.kind != "emergency_disembark":
        if missing := tuple(name for name in movers if not paths.get(name)):
            yield Violation("03.02", "Every model must be set up", missing)
    elif not move.sets_up and living and not unit.on_table:
        yield Violation(move.rule, "The unit is not on the table")


def declaration_violations(position: Position, unit: Unit, move: Move) -> Iterator[Violation]:
    """What is wrong with the move wherever the models go."""
    if not unit.living or not (move.sets_up or unit.on_table):
        return
    if has_keyword(unit, "Aircraft") and not move.sets_up:
        yield Violation("23.02", "Aircraft make no move but ingress")
    if move.flying and not (has_keyword(unit, "Fly") and move.kind in (*FLIGHTS, "extra")):
        text = "Only FLY units take to the skies, and only to move, advance, fall back or charge"
        yield Violation("21.03", text)
    if move.mobile and not (may_take_mobile(unit) and move.kind in STRIDES):
        text = "Only a Super-heavy Walker takes MOBILE, and only to move, advance or fall back"
        yield Violation("24.35", text)
    if move.kind == "scout":
        yield from merged(outside_zone(position, unit, move.rule, "Must start wholly in its deployment zone"))
    if move.kind == "objective_consolidation":
        objective = objective_of(position, unit, move)
        if objective is None or objective.id not in near_objectives(position, unit):
            yield Violation(move.rule, f'The objective must be within {CONSOLIDATION_RANGE:g}"')
    if move.kind in TARGETED:
        yield from _target_violations(position, unit, move)


def _target_violations(position: Position, unit: Unit, move: Move) -> Iterator[Violation]:
    possible = {enemy.id for enemy in possible_targets(position, unit, move)}
    targets = targets_of(position, unit, move)
    if not targets:
        yield Violation(move.rule, "No enemy unit is near enough to be a target")
    if move.kind == "surge" and len(targets) > 1:
        yield Violation(move.rule, "A surge move has one target")
    for target in targets:
        if target.id in possible:
            continue
        if has_keyword(target, "Aircraft") and not has_keyword(unit, "Fly"):
            yield Violation("23.04", f"Only FLY units can close with {target.title}")
        else:
            yield Violation(move.rule, f"{target.title} is too far away to be a target")


def _travel(position: Position, unit: Unit, move: Move, paths: Paths) -> Iterator[Violation]:
    passage = Passage(position, unit, move)
    for model in unit.living:
        if not has_moved(model, path := paths.get(model.id, ())):
            continue
        inches = allowance(unit, model, move)
        if not model.profile.M:
            yield Violation("02.02", "It has no Move characteristic", (model.id,))
        elif (over := path_length(unit, model, move, path) - inches) > EPSILON:
            yield Violation(move.rule, f'Moves more than {inches:g}"', (model.id,), over)
        yield from passage.violations(model, path)


def _strays(after: Unit, move: Move) -> Iterator[Violation]:
    old = without_returning(after, move).living
    for model in after.living if old else ():
        if model.id in move.models and not in_reach([model], old, LINK).any():
            text = f'More than {LINK:g}" from the models that were already there'
            yield Violation(move.rule, text, (model.id,))


def _unmet(aim: Closing, after: Unit, paths: Paths) -> Iterator[Violation]:
    yield from aim.unit_violations(after)
    gaps = aim.gaps(after.living)
    for row, model in enumerate(aim.unit.living):
        moved = has_moved(model, paths.get(model.id, ()))
        if moved and aim.frozen(model):
            yield Violation(aim.move.rule, "In base contact, so it cannot move", (model.id,))
        elif moved or aim.every_model:
            for met, text in aim.demands(model, gaps.rows(np.array([row]))):
                if not met[0]:
                    yield Violation(aim.move.rule, text, (model.id,))


def _shortfalls(formation: Formation) -> Iterator[Violation]:
    aim, move = formation.aim, formation.move
    assert aim is not None
    for model, path in formation.obliged():
        if move.sets_up and model.id not in formation.paths:
            yield Violation(move.rule, "There is room for it, so it must be set up", (model.id,))
        else:
            yield Violation(move.rule, aim.shortfall(model, aim.gaps([model.posed(path[-1])])), (model.id,))
