"""All that the rules say about where one unit stands, in plain words, each with its doubt."""

from collections.abc import Iterator, Sequence

from geometry.distance import depth_in
from rules.core.landmarks import objective_name
from rules.core.pieces import Violation
from rules.core.stored import opponent
from rules.core.terrain import whole_areas
from rules.w40k.abilities.in_force import forbidding, has_keyword, model_is, shared_distance
from rules.w40k.rulings.coherency import coherency
from rules.w40k.rulings.limits import LEVEL
from rules.w40k.rulings.objectives import (
    Objective,
    control,
    level_with,
    models_in_range,
    objective_control,
    objective_distance,
    objectives,
)
from rules.w40k.rulings.placement import is_deploying, placement
from rules.w40k.rulings.ranges import ENGAGEMENT, engaged_with, horizontals, in_reach, may_be_within, measured
from rules.w40k.rulings.sight.cover import PLUNGING_HEIGHT, TOWERING_RANGE, has_high_ground
from rules.w40k.rulings.sight.doubts import HEIGHT_ERROR, SIZE_ERROR
from rules.w40k.rulings.sight.visibility import SMALL, detection_range, going_to_ground, may_hide, party
from rules.w40k.rulings.wording import TOLERANCE, Ruling, short_of
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit


def unit_rulings(position: Position, unit: Unit, tolerance: float = TOLERANCE) -> list[Ruling]:
    if not unit.on_table:
        return []
    judges = (_placement, _coherency, _engagement, _concealment, _plunging_fire, _objectives)
    return [ruling for judge in judges for ruling in judge(position, unit, tolerance)]


def _base_error(models: Sequence[Model]) -> float:
    """The inches by which the edge of an estimated base may be out."""
    guessed = (model.footprint.shape for model in models if "base" in model.estimated)
    return max((SIZE_ERROR * min(shape.length, shape.width) / 2 for shape in guessed), default=0.0)


def _so_many_are(some: int, of: int) -> str:
    return "it is" if of == 1 else "all its models are" if some == of else f"{some} of {of} models are"


def _broken(subject: str, violation: Violation) -> Ruling:
    """It says by how much, so it needs no doubt."""
    by = f', by {violation.over:.2f}"' if violation.over else ""
    return Ruling(subject, violation.text + by, violation.rule, "", True, violation.models)


def _placement(position: Position, unit: Unit, tolerance: float) -> Iterator[Ruling]:
    zone = is_deploying(position, unit.side)
    if violations := placement(position, unit, zone=zone):
        yield from (_broken("Placement", violation) for violation in violations)
        return
    # A player stands a model against a wall or the zone's edge by eye, so only its base size can spoil it.
    error = _base_error(unit.living)
    tight = placement(position, unit, zone=zone, slack=error) if error else []
    models = tuple(
        m.id for m in unit.living if "base" in m.estimated and any(m.id in v.models for v in tight)
    )
    doubt = "depends on its estimated base size" if models else ""
    text, rule = ("Legally deployed", "03.02") if zone else ("Legally placed", "03.01")
    yield Ruling("Placement", text, rule, doubt, models=models)


def _coherency(position: Position, unit: Unit, tolerance: float) -> Iterator[Ruling]:
    if violations := coherency(unit):
        yield from (_broken("Coherency", violation) for violation in violations)
    elif len(unit.living) > 1:
        strained = coherency(unit, -tolerance)
        stretched = tuple(model for violation in strained for model in violation.models)
        spare = tolerance - max((violation.over for violation in strained), default=0.0)
        doubt = short_of(spare, "breaking coherency") if strained else ""
        yield Ruling("Coherency", "In coherency", "03.03", doubt, models=stretched)


def _engagement(position: Position, unit: Unit, tolerance: float) -> Iterator[Ruling]:
    locked = engaged_with(position, unit)
    for enemy in position.enemies(unit):
        if not may_be_within(unit, enemy, ENGAGEMENT + 1 + tolerance):
            continue
        level = in_reach(unit.living, enemy.living, float("inf"))
        if not level.any():
            continue
        gap = float(horizontals(unit.living, enemy.living)[level].min())
        spare, doubt = abs(gap - ENGAGEMENT), ""
        if spare < tolerance:
            doubt = short_of(spare, "leaving engagement range" if enemy in locked else "being engaged")
        elif spare < _base_error(unit.living) + _base_error(enemy.living):
            doubt = "depends on an estimated base size"
        if enemy in locked:
            yield Ruling("Engagement", f'Engaged with {enemy.title}, {gap:.2f}" away', "03.04", doubt)
        elif doubt:
            yield Ruling("Engagement", f'Not engaged with {enemy.title}, {gap:.2f}" away', "03.04", doubt)
    if not locked and position.turn.round:
        yield Ruling("Engagement", "Not engaged", "03.04")


def _concealment(position: Position, unit: Unit, tolerance: float) -> Iterator[Ruling]:
    them, size = party(position.terrain, unit), len(unit.living)
    small = [model for model in unit.living if model_is(unit, model, *SMALL)]
    areas = whole_areas(position.terrain)
    near = [area for area in areas if any(area.region.dwithin(m.footprint.core, 9) for m in small)]
    depths = [max((depth_in(measured(model), area.region) for area in near), default=-9.0) for model in small]
    # One model outside exposes the unit, so only the outermost can change anything.
    depth, doubt = min(depths) if len(small) == size else -9.0, ""
    if abs(depth) < tolerance:
        doubt = short_of(
            abs(depth), "a model leaving its area" if depth >= 0 else "having every model in an area"
        )
    hidden = tuple(model.id for model, hides in zip(unit.living, them.hidden, strict=True) if hides)
    if hidden:
        change = max(inches for inches, hides in zip(them.detection, them.hidden, strict=True) if hides)
        far, short = (float(detection_range(change - less)) for less in (0, going_to_ground(unit)))
        text = f'{_so_many_are(len(hidden), size).capitalize()} Hidden beyond {far:g}"'
        if len(hidden) < size:
            text += ", but one seen model exposes the unit"
        yield Ruling("Hidden", text, "13.09", doubt, models=hidden)
        if short < far:
            text = f'Gone to Ground: beyond {short:g}" where a dense feature partly hides a hidden model'
            yield Ruling("Hidden", text, "13.11.01")
    elif small:
        why = "no model is in a light or dense area"
        if not may_hide(unit):
            rule = forbidding(unit, "hidden")
            why, doubt = f"{rule} reveals it" if rule else "it has fired in this turn or the last", ""
        yield Ruling("Hidden", f"Not Hidden: {why}", "13.09", doubt)
    if them.lone is not None:
        yield Ruling("Lone Operative", f'Lone Operative: not visible beyond {them.lone:g}"', "24.24")
    if limit := shared_distance(unit, "targeting"):
        yield Ruling("Cover", f'It can be shot only from within {limit}"', "04.02")
    if them.stealth:
        yield Ruling("Cover", "Stealth: it has cover against every ranged attack", "24.33")
    elif all(them.sheltered):
        text = f"In cover from every side: {_so_many_are(size, size)} in a terrain area"
        yield Ruling("Cover", text, "13.08", doubt)


def _plunging_fire(position: Position, unit: Unit, tolerance: float) -> Iterator[Ruling]:
    if has_keyword(unit, "Aircraft"):
        return
    if high := tuple(model.id for model in unit.living if has_high_ground(model)):
        who = _so_many_are(len(high), len(unit.living))
        text = f'Plunging Fire on units at ground level: {who} {PLUNGING_HEIGHT:g}" up or more'
        top = max(model.elevation for model in unit.living)
        guessed = any(
            floor.estimated and abs(floor.height - top) < LEVEL for floor in position.terrain.floors
        )
        low = guessed and top * (1 - HEIGHT_ERROR) < PLUNGING_HEIGHT
        doubt = f'depends on the estimated {top:g}" height of its floor' if low else ""
        yield Ruling("Plunging Fire", text, "22.05", doubt, models=high)
    elif has_keyword(unit, "Towering"):
        text = f'Towering: Plunging Fire on units at ground level within {TOWERING_RANGE:g}"'
        yield Ruling("Plunging Fire", text, "22.05")


def _objectives(position: Position, unit: Unit, tolerance: float) -> Iterator[Ruling]:
    held, mine = control(position), models_in_range(position.terrain, unit)
    for objective in objectives(position.terrain):
        name, state = objective_name(position.terrain, objective.id), held[objective.id]
        on_edge = _on_edge(objective, unit, tolerance)
        if not (models := mine.get(objective.id)):
            if on_edge:
                gap = min(objective_distance(objective, model) for model in on_edge) - objective.range
                doubt = short_of(gap, "being in range")
                yield Ruling("Objective", f"Just out of range of {name}", "14.02", doubt)
            continue
        ours, theirs = state.level(unit.side), state.level(opponent(unit.side))
        holder = "its side holds it" if state.side == unit.side else "the enemy holds it"
        text = (
            f"Adds {sum(objective_control(unit, model) for model in models)} OC to {name}: "
            f"{holder if state.side else 'nobody holds it'}, {ours} to {theirs}" + ", secured" * state.secured
        )
        least = most = ours - theirs
        for other in position.on_table():
            reaching = models_in_range(position.terrain, other).get(objective.id, ())
            for model in _on_edge(objective, other, tolerance):
                gain = objective_control(other, model) * (1 if other.side == unit.side else -1)
                gain = -gain if model in reaching else gain
                least, most = least + min(gain, 0), most + max(gain, 0)
        doubt = ""
        if set(models) <= set(on_edge):
            doubt = short_of(max(_depth(objective, model) for model in models), "being out of range")
        elif least < most and least <= 0 <= most:
            doubt = f'control depends on models within {tolerance:g}" of the edge of its range'
        yield Ruling("Objective", text, "14.02", doubt, models=tuple(model.id for model in models))


def _depth(objective: Objective, model: Model) -> float:
    """How far within range it is."""
    if objective.marker:
        return objective.range - objective_distance(objective, model)
    return depth_in(measured(model), objective.region)


def _on_edge(objective: Objective, unit: Unit, tolerance: float) -> list[Model]:
    """The models that so small a shift would take into range or out of it."""
    limit = objective.range
    level = (model for model in unit.living if level_with(objective, model))
    near = (model for model in level if objective_distance(objective, model) < limit + tolerance)
    return [model for model in near if _depth(objective, model) < tolerance]
