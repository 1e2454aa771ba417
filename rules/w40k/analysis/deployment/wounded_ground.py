"""Where one of a unit's models would bring it in reach of mortal wounds, a splash, a blast or a pile-in."""

import math

import numpy as np
import shapely
from msgspec.structs import replace

from geometry.grids import Grid
from geometry.shapes import Flags
from rules.w40k.analysis.deployment.approaches import fight_span, wounding_harms
from rules.w40k.analysis.deployment.explosions import could_destroy, explosives_near
from rules.w40k.analysis.exposure.harms import harm_vantage, is_by_place, is_ranged, may_pick, reaching
from rules.w40k.analysis.exposure.lookouts import Lookout
from rules.w40k.analysis.exposure.proof import unsafe_nodes
from rules.w40k.analysis.exposure.threat import Threat, as_target, harms_against, ways_against
from rules.w40k.analysis.foresight.extras import fight_moves
from rules.w40k.analysis.foresight.harms import Harm
from rules.w40k.analysis.threats.charges import chances_by_way, charge_chance_at
from rules.w40k.analysis.ways import Way
from rules.w40k.engine.attacks.harm import DEMISE_REACH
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
    target, lookouts = as_target(position, unit, threat), {True: list[Lookout](), False: list[Lookout]()}
    for harm, ways, aimed in wounding_harms(position, unit, threat, math.inf):
        if splash := harm.aim.splash:
            if not is_ranged(harm) or reaching(terrain, harm, ways, aimed):
                found |= _near(grid, model, [aimed], splash.within)
        elif is_ranged(harm) and ways:
            lookouts[not harm.aim.visible] += harm_vantage(harm, ways, target)
            if harm.stage == "fighting":
                found |= _near_a_fight(position, unit, model, ways, grid, harm.aim.inches or 0.0)
    wrecks = (
        each for each in explosives_near(position, unit, math.inf) if could_destroy(position, each, threat)
    )
    found |= _near(grid, model, [each.unit for each in wrecks], DEMISE_REACH)
    for harm in filter(is_by_place, harms_against(position, unit.side, threat)):
        found |= _picked(harm, target, model, grid, among & ~found)
    for blind, these in lookouts.items():
        if (left := among & ~found).any():
            found |= unsafe_nodes(terrain, these, target, model, grid, left, finest=finest, indirect=blind)
    return found & among


def piled_into_nodes(
    position: Position, unit: Unit, model: Model, threat: Threat, grid: Grid, among: Flags
) -> Flags:
    """The same, for a charge on a neighbour that goes on into it."""
    found = np.zeros(grid.shape, dtype=bool)
    for enemy, ways in ways_against(position, unit.side, threat).items():
        if (left := among & ~found).any() and (
            left := left & _near_a_fight(position, unit, model, ways, grid)
        ).any():
            spots, radius = grid.points(np.flatnonzero(left)), measured(model).shape.reach
            radius += fight_moves(ways[0].unit)
            found[left] = (
                charge_chance_at(position, unit.side, spots, radius, replace(threat, units=(enemy,))) > 0
            )
    return found


def _near_a_fight(
    position: Position, unit: Unit, model: Model, ways: tuple[Way, ...], grid: Grid, inches: float = 0.0
) -> Flags:
    """So near to where an enemy could get by charging another unit."""
    charged = [e for e in position.on_table(unit.side) if e.id != unit.id and chances_by_way(ways, e)]
    return _near(grid, model, charged, inches + fight_span(ways[0].unit))


def _near(grid: Grid, model: Model, units: list[Unit], inches: float) -> Flags:
    found, (x, y) = np.zeros(grid.shape, dtype=bool), np.meshgrid(grid.xs, grid.ys)
    for base in (measured(each) for unit in units for each in unit.living):
        reach = base.core.buffer(base.radius + inches + measured(model).shape.reach)
        found |= shapely.intersects_xy(reach, x, y)
    return found


def _picked(harm: Harm, unit: Unit, model: Model, grid: Grid, among: Flags) -> Flags:
    found = np.zeros(grid.shape, dtype=bool)
    for row, column in np.unique(np.argwhere(among) // _SQUARE * _SQUARE, axis=0).tolist():
        at = grid.left + (column + _SQUARE / 2) * grid.step, grid.top + (row + _SQUARE / 2) * grid.step
        there = replace(unit, models=(replace(model, at=at),))
        found[row : row + _SQUARE, column : column + _SQUARE] = may_pick(harm, there)
    return found
