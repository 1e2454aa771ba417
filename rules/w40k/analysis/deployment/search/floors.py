"""Gunners who stay put take an upper floor, for Plunging Fire (22.05), where that costs them no safety."""

import math

import numpy as np
from msgspec.structs import replace

from geometry.clearance import apart
from rules.core.pieces import Pose
from rules.w40k.abilities.in_force import model_is
from rules.w40k.analysis.deployment.aims import FINGER
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.search.options import Survey
from rules.w40k.rulings.moves.routes import levels
from rules.w40k.rulings.objectives import models_in_range
from rules.w40k.rulings.placement import turns_freely
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

PLUNGING = 3.0
NEAR = 3.0
"""How far from its place on the ground a model looks for one upstairs."""


def upstairs(survey: Survey, position: Position, unit: Unit) -> Position:
    """With as many of the unit's models on a floor beside it as fit there, the longest guns first."""
    before = survey.danger.to_models(unit, unit.living)
    held = set(models_in_range(position.terrain, unit))
    climbers = (m for m in unit.living if model_is(unit, m, "Infantry") and turns_freely(m) and _longest(m))
    for model in sorted(climbers, key=lambda each: -_longest(each)):
        for pose in _perches(survey, position, unit, model, before):
            tried = position.placed({model.id: pose})
            if is_legal(tried, unit.id) and held <= set(
                models_in_range(position.terrain, tried.unit(unit.id))
            ):
                position = tried
                break
    return position


def _longest(model: Model) -> float:
    return max((weapon.inches for weapon in model.weapons), default=0.0)


def _perches(survey: Survey, position: Position, unit: Unit, model: Model, most: np.ndarray) -> list[Pose]:
    """The nearest spot, and the outermost, which leaves most room for the next."""
    chart, floors = survey.chart, {floor.height for floor in position.terrain.floors}
    for level in (e for e in levels(position.terrain, unit, model) if e in floors and e >= PLUNGING):
        raised = replace(model, elevation=level)
        nodes = np.flatnonzero(survey.room(unit, raised))
        nodes = nodes[apart(chart.grid.points(nodes), np.array([model.at]))[:, 0] <= NEAR]
        for other in (m for each in position.on_table() for m in each.living if m.elevation):
            gaps = apart(chart.grid.points(nodes), np.array([other.at]))[:, 0] - other.footprint.shape.reach
            nodes = nodes[gaps >= model.footprint.radius + FINGER]
        if len(nodes):
            harm = survey.danger.harm(unit, raised, nodes)
            spots = [(x, y) for x, y in chart.grid.points(nodes[(harm <= most + 1e-3).all(axis=1)]).tolist()]
            if spots:
                middle = np.mean(spots, axis=0).tolist()
                outermost = max(
                    spots, key=lambda spot: math.dist(spot, middle) - math.dist(spot, model.at) / 9
                )
                nearest = min(spots, key=lambda spot: math.dist(spot, model.at))
                return [Pose(spot, model.facing, level) for spot in (outermost, nearest)]
    return []
