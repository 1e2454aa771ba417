"""Where one of a unit's models would bring it in reach of mortal wounds, by a splash too."""

import math

import numpy as np
import shapely
from msgspec.structs import replace

from geometry.grids import Grid
from geometry.shapes import Flags
from rules.w40k.analysis.deployment.approaches import fight_span, wounding_harms
from rules.w40k.analysis.exposure.harms import harm_vantage, is_ranged, may_pick, reaching
from rules.w40k.analysis.exposure.proof import unsafe_nodes
from rules.w40k.analysis.exposure.threat import Threat, as_target, harms_against
from rules.w40k.analysis.foresight.harms import Harm
from rules.w40k.analysis.threats.charges import chances_by_way
from rules.w40k.rulings.ranges import measured
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

_SQUARE = 4
"""Nodes along a side of each square in which a rule's conditions are asked just once."""


def wounded_nodes(
    position: Position, unit: Unit, model: Model, threat: Threat, grid: Grid, among: Flags, finest: float
) -> Flags:
    """Of those `among` the grid's nodes. It only guides a search."""
    terrain, found = position.terrain, np.zeros(grid.shape, dtype=bool)
    friends = [each for each in position.on_table(unit.side) if each.id != unit.id]
    for harm, ways, aimed in wounding_harms(position, unit, threat, math.inf):
        if splash := harm.aim.splash:
            if not is_ranged(harm) or reaching(terrain, harm, ways, aimed):
                found |= _near(grid, model, aimed, splash.within)
        elif is_ranged(harm) and ways:
            lookouts, blind = harm_vantage(harm, ways, aimed), not harm.aim.visible
            found |= unsafe_nodes(
                terrain, lookouts, aimed, model, grid, among & ~found, finest=finest, indirect=blind
            )
            for friend in (e for e in friends if harm.stage == "fighting" and chances_by_way(ways, e)):
                found |= _near(grid, model, friend, (harm.aim.inches or 0.0) + fight_span(ways[0].unit))
    target = as_target(position, unit, threat)
    for harm in filter(_is_by_place, harms_against(position, unit.side, threat)):
        found |= _picked(harm, target, model, grid, among & ~found)
    return found & among


def _near(grid: Grid, model: Model, unit: Unit, inches: float) -> Flags:
    points, inches = shapely.points(grid.points()), inches + measured(model).shape.reach
    bases = map(measured, unit.living)
    near = [shapely.dwithin(points, each.core, inches + each.radius) for each in bases]
    return np.logical_or.reduce(near).reshape(grid.shape)


def _is_by_place(harm: Harm) -> bool:
    """Such as a bombardment of a deployment zone."""
    aim = harm.aim
    return aim.means == "wounds" and not (is_ranged(harm) or aim.splash) and any(e.state for e in aim.asks)


def _picked(harm: Harm, unit: Unit, model: Model, grid: Grid, among: Flags) -> Flags:
    found = np.zeros(grid.shape, dtype=bool)
    for row, column in np.unique(np.argwhere(among) // _SQUARE * _SQUARE, axis=0).tolist():
        at = grid.left + (column + _SQUARE / 2) * grid.step, grid.top + (row + _SQUARE / 2) * grid.step
        there = replace(unit, models=(replace(model, at=at),))
        found[row : row + _SQUARE, column : column + _SQUARE] = may_pick(harm, there)
    return found
