"""Which gaps between terrain, models and the table's edge a base fits through."""

from collections.abc import Iterable
from itertools import combinations

import shapely
from msgspec import Struct
from shapely.geometry.base import BaseGeometry

from geometry.distance import within
from geometry.shapes import Point, waist
from rules.core.terrain import table_edges, table_region
from rules.w40k.rulings.limits import areas
from rules.w40k.rulings.moves.passage import Barrier, Passage, gait_of, terrain_barriers
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

WORTH_SHOWING = 2.0
"""Gaps this much wider or narrower than the base are plain to the eye."""


class Gap(Struct, frozen=True):
    ends: tuple[Point, Point]
    width: float
    spare: float
    """How much wider it is than the base at its narrowest. Negative: the base does not fit."""

    @property
    def fits(self) -> bool:
        return within(-self.spare, 0.0)


class GapSurvey(Struct, frozen=True):
    width: float
    """The base's, at its narrowest."""
    gaps: tuple[Gap, ...]
    cramped: BaseGeometry
    """Open ground that is too tight for the base to cover."""
    blocked: bool
    """Whether anything at all stands in its way."""


def gaps_for(position: Position, unit: Unit, model: Model, models: bool = False) -> GapSurvey:
    """The gaps that the model meets in a normal move. With `models`, those that block it count too."""
    move, terrain = Move("normal"), position.terrain
    gait, radius = gait_of(unit, model, move), waist(model.footprint.shape).radius
    barriers = (
        Passage(position, unit, move).barriers(gait, 0.0)[0]
        if models
        else terrain_barriers(terrain, gait, 0.0)
    )
    solid = _solid(barriers)
    table, edges = table_region(terrain), table_edges(terrain)
    things = list(shapely.get_parts(solid))
    found = []
    for a, b in [*combinations(things, 2), *((thing, edge) for thing in things for edge in edges)]:
        width = a.distance(b) + 1e-4 * (1 + (b not in edges))
        if abs(width - 2 * radius) <= WORTH_SHOWING and width > radius:
            line = shapely.shortest_line(a, b)
            # Something else that stands in the gap makes two narrower ones of it.
            if not line.centroid.dwithin(solid, width / 2 - 0.01):
                (x0, y0), (x1, y1) = shapely.get_coordinates(line).tolist()
                found.append(Gap(((x0, y0), (x1, y1)), width, round(width - 2 * radius, 4)))
    open_ground = table.difference(solid)
    covered = open_ground.buffer(-radius, quad_segs=16).buffer(radius + 0.02, quad_segs=16)
    cramped = areas(open_ground.difference(covered).intersection(solid.buffer(2 * radius)))
    return GapSurvey(2 * radius, tuple(found), cramped, bool(barriers))


def _solid(barriers: Iterable[Barrier]) -> BaseGeometry:
    return shapely.union_all([barrier.footprint.grown(1e-4) for barrier in barriers])


def walkable(position: Position, unit: Unit, model: Model) -> list[BaseGeometry]:
    """The centres that the terrain leaves the base at its narrowest, in parts that no gap joins."""
    solid = _solid(terrain_barriers(position.terrain, gait_of(unit, model, Move("normal")), 0.0))
    centres = (table_region(position.terrain) - solid).buffer(-waist(model.footprint.shape).radius)
    return [part for part in shapely.get_parts(centres) if not part.is_empty]
