"""Kernel parts that cut back a grown model to where its shape may be.

The polygon in BODY holds the shape on every point of CELL. Each returns its new count of corners.
"""

from geometry.compiled import inner
from geometry.proof.convex import (
    BODY,
    CELL,
    FILLED,
    FIRST,
    LAST,
    PIECE,
    SLOT,
    circle_round,
    clip,
    nearest_on,
    support,
)
from geometry.proof.trimming import GIVE, INSIDE, LIMIT_REGION, LIMIT_SHAPE, encloses, misses
from geometry.shapes import Floats
from geometry.sight.packed import Ray, along, index, ray_between

_SPAN, _SPARE, _WORTH = 0.01, 10 * GIVE, 0.002


@inner
def _spans(rings: Floats, sides: int, edge: Ray, length: float) -> bool:
    """Whether the edge's line cuts BODY, and only well between the edge's ends."""
    cuts, (s0, y0) = False, along(edge, rings[BODY + sides - 1, 0], rings[BODY + sides - 1, 1])
    for i in range(BODY, BODY + sides):
        s1, y1 = along(edge, rings[i, 0], rings[i, 1])
        if (y0 > 0) != (y1 > 0):
            cuts = True
            if not _SPAN < s0 + (s1 - s0) * y0 / (y0 - y1) < length - _SPAN:
                return False
        s0, y0 = s1, y1
    return cuts


@inner
def _stop_at_walls(data: Floats, rings: Floats, count: int, sides: int, region: int) -> int:
    """To the edges that span it.

    The shape cannot cross such an edge or get round it. Without this, a tank seems to lean over a wall.
    """
    x, y, radius = circle_round(rings, BODY, sides)
    for run in range(index(data, region, FIRST), index(data, region, LAST)):
        if misses(data, run, x, y, radius):
            continue
        for row in range(index(data, run, FIRST), index(data, run, LAST)):
            edge = ray_between(data[row, 0], data[row, 1], data[row, 2], data[row, 3])
            if _spans(rings, sides, edge, along(edge, data[row, 2], data[row, 3])[0]):
                for way in (1.0, -1.0):
                    nx, ny = way * edge.dy, -way * edge.dx
                    most = edge.x * nx + edge.y * ny
                    if support(rings, CELL, count, nx, ny) < most - _SPAN:
                        sides = clip(rings, BODY, sides, nx, ny, most + _SPARE, GIVE)
    return sides


@inner
def _stay_inside(data: Floats, rings: Floats, sides: int, region: int) -> int:
    """To the hull of its part of the region, whose corners are its own or else lie on the region's edges."""
    (x, y, radius), ends = circle_round(rings, BODY, sides), 0
    for run in range(index(data, region, FIRST), index(data, region, LAST)):
        for row in range(
            index(data, run, FIRST), index(data, run, LAST) * (not misses(data, run, x, y, radius + _SPARE))
        ):
            if nearest_on(data, row, x, y)[2] <= radius + _SPARE:
                if ends + sides + 2 > SLOT:
                    return sides
                for i in range(4):
                    rings[PIECE + ends + i // 2, i & 1] = data[row, i]
                ends += 2
    points = ends
    for i in range(BODY, BODY + sides * (ends > 0)):
        rings[PIECE + points, 0], rings[PIECE + points, 1] = rings[i, 0], rings[i, 1]
        points += encloses(data, region, rings[i, 0], rings[i, 1])
    for i in range(PIECE, PIECE + ends, 2):
        edge = ray_between(rings[i, 0], rings[i, 1], rings[i + 1, 0], rings[i + 1, 1])
        way = 1.0 if along(edge, x, y)[1] > 0 else -1.0
        nx, ny = way * edge.dy, -way * edge.dx
        if support(rings, BODY, sides, nx, ny) > edge.x * nx + edge.y * ny + _WORTH:
            sides = clip(rings, BODY, sides, nx, ny, support(rings, PIECE, points, nx, ny) + _SPARE, _WORTH)
    return sides


@inner
def confine(data: Floats, rings: Floats, count: int, sides: int, limit: int) -> int:
    """A cell that holds no legal pose may be left with no body, and then 0 is returned."""
    region = int(data[limit, LIMIT_REGION])
    if data[limit, INSIDE]:
        return _stay_inside(data, rings, sides, region)
    return (
        _stop_at_walls(data, rings, count, sides, region)
        if data[int(data[limit, LIMIT_SHAPE]), FILLED]
        else sides
    )
