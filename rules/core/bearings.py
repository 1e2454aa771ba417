"""Finding a base's place from its distances to one or two things on the table."""

import math
from collections.abc import Collection, Sequence

import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.clearance import centres_near, centres_on
from geometry.distance import shortest_line
from geometry.shapes import Footprint, Point
from rules.core.landmarks import feature_name, landmarks
from rules.core.measuring import Tape
from rules.core.pieces import Board, Piece
from rules.core.stored import SIDES
from rules.core.terrain import Terrain, polygon

NEAREST = 15
"""So many pieces of terrain, and so many models, are offered."""
LEAST = 1e-5
"""The gap that stands for touching, so that the base is never through the thing."""
MISS = 0.005
"""Distances are typed to a hundredth of an inch."""


class Reference(Struct, frozen=True):
    """Something to measure from: all that is within `radius` of `core`."""

    name: str
    core: BaseGeometry
    radius: float = 0.0


def tape_to(base: Footprint, reference: Reference) -> Tape:
    return Tape(*shortest_line(base.core, base.radius, reference.core, reference.radius))


def references(board: Board, piece: Piece, moving: Collection[str]) -> list[Reference]:
    """The terrain and then the models that are nearest the piece. An area is measured to its edge."""
    terrain = board.terrain
    walls = [Reference(feature_name(terrain, each), polygon(each.outline)) for each in terrain.features]
    named = {wall.name for wall in walls}
    areas = (
        Reference(each.name, each.region.boundary) for each in landmarks(terrain) if each.name not in named
    )
    zones = (Reference(f"the {s}'s zone", polygon(z).exterior) for s in SIDES if (z := terrain.zones.of(s)))
    models = (
        Reference(
            squad.name + f", model {number}" * (len(squad.pieces) > 1), each.base.core, each.base.radius
        )
        for squad in board.squads
        for number, each in enumerate(squad.pieces, 1)
        if each.id not in moving
    )
    by_distance = (
        sorted(group, key=lambda each: tape_to(piece.base, each).across)
        for group in ((*walls, *areas, *zones), models)
    )
    return [each for group in by_distance for each in group[:NEAREST]]


def spot_from(terrain: Terrain, base: Footprint, held: Sequence[tuple[Reference, float]]) -> Point | None:
    """The centre nearest the base's own that is at each distance, with the base on the table."""
    left, top, right, bottom = centres_on(*terrain.table, replace(base, at=(0.0, 0.0)))
    table = shapely.box(left, top, right, bottom).buffer(0.1)
    curves = [_centres_at(base, reference, inches).buffer(0.03, quad_segs=1) for reference, inches in held]
    here = shapely.Point(base.at)
    for part in sorted(shapely.get_parts(shapely.intersection_all([table, *curves])), key=here.distance):
        if not part.is_empty and (at := _made_exact(base, shortest_line(part, 0, here, 0)[0], held)):
            return at
    return None


def _centres_at(base: Footprint, reference: Reference, inches: float) -> BaseGeometry:
    if base.radius:
        return reference.core.buffer(reference.radius + base.radius + inches, quad_segs=64).boundary
    region = reference.core.buffer(max(reference.radius, 1e-3))
    return centres_near(region, replace(base, at=(0.0, 0.0)), inches).boundary


def _made_exact(base: Footprint, at: Point, held: Sequence[tuple[Reference, float]]) -> Point | None:
    """The curves are polygons, so Newton's method takes the last hundredths. It starts clear of contact."""
    for spare in (0.05, 0.0, 0.0, 0.0, 0.0, 0.0):
        lines = [Tape(*shortest_line(replace(base, at=at).core, 0, each.core, 0)) for each, _ in held]
        ways = np.array([np.subtract(line.end, line.start) / max(line.across, LEAST**2) for line in lines])
        over = [
            line.across - base.radius - each.radius - max(inches, LEAST + spare)
            for line, (each, inches) in zip(lines, held, strict=True)
        ]
        x, y = (at + np.linalg.lstsq(ways, np.array(over), rcond=1e-3)[0]).tolist()
        at = x, y
    misses = (abs(tape_to(replace(base, at=at), each).across - inches) for each, inches in held)
    return at if max(misses, default=math.inf) <= MISS else None
