"""Kernel parts for convex polygons, which lie in slots at the start of the rings, and for turned shapes.

A polygon is only ever cut by a half-plane that holds all that it stands for, so it can only be too large.
"""

import math
from typing import NamedTuple

from geometry.compiled import inlined, inner
from geometry.shapes import Floats
from geometry.sight.packed import FAR, REACH, index

SLOT = 1024
SPARE, CELL, PIECE, BODY, FAN, FAN_REACH, NORMALS, NORMAL_REACH = range(0, 8 * SLOT, SLOT)
# A map keeps the pieces that it has carved, and three polygons for the one in hand.
CARVED, CARVING, FIRST_FREE = 8 * SLOT, 9 * SLOT, 12 * SLOT
_SAME = 1e-10

# Shapes, regions, runs and barriers start with a bounding circle, and the slice of their own rows.
FIRST, LAST = 3, 4
# A shape holds the circle of radius WAIST about its origin. Turning it by a radian moves no side by more than
# TWIST. A FILLED one is its own convex hull, whose middle is LOPSIDED from the origin. Row 0 is the shape of
# a point.
WAIST, TWIST, FILLED, LOPSIDED = 5, 6, 7, 8
POINT = 0
# A side is its first corner, that corner's distance from the origin, its outward normal, offset and length.
NX, NY, OFFSET, LENGTH = 3, 4, 5, 6


class Stance(NamedTuple):
    """A shape at every facing within some turn of one, scaled about its origin and then padded."""

    shape: int
    cos: float
    sin: float
    turn_cos: float
    turn_sin: float
    scale: float
    pad: float


@inner
def stance_of(shape: int, facing: float, turn: float, scale: float, pad: float) -> Stance:
    return Stance(shape, math.cos(facing), math.sin(facing), math.cos(turn), math.sin(turn), scale, pad)


@inner
def lean(data: Floats, stance: Stance, nx: float, ny: float) -> float:
    """The furthest that the stance reaches in a direction."""
    shape = stance.shape
    most: float = data[shape, REACH]
    if data[shape, TWIST] > 0:
        dx, dy, most = nx * stance.cos + ny * stance.sin, ny * stance.cos - nx * stance.sin, -FAR
        for side in range(index(data, shape, FIRST), index(data, shape, LAST)):
            x, y, out = data[side, 0], data[side, 1], data[side, REACH]
            ahead = x * dx + y * dy
            if ahead < out * stance.turn_cos:
                out = ahead * stance.turn_cos + abs(x * dy - y * dx) * stance.turn_sin
            most = max(most, out)
    return most * stance.scale + stance.pad


@inlined
def normal_of(data: Floats, stance: Stance, side: int) -> tuple[float, float]:
    nx, ny = data[side, NX], data[side, NY]
    return nx * stance.cos - ny * stance.sin, nx * stance.sin + ny * stance.cos


@inlined
def support(rings: Floats, at: int, count: int, nx: float, ny: float) -> float:
    most = -FAR
    for i in range(max(0, at), at + count):
        most = max(most, rings[i, 0] * nx + rings[i, 1] * ny)
    return most


@inlined
def copy(rings: Floats, at: int, count: int, to: int) -> int:
    for i in range(count):
        rings[to + i, 0], rings[to + i, 1] = rings[at + i, 0], rings[at + i, 1]
    return count


@inlined
def add(rings: Floats, count: int, x: float, y: float) -> int:
    """Adds a corner to the polygon in the spare slot, unless it repeats the last or the first."""
    if count and (
        abs(x - rings[count - 1, 0]) + abs(y - rings[count - 1, 1]) < _SAME
        or abs(x - rings[SPARE, 0]) + abs(y - rings[SPARE, 1]) < _SAME
    ):
        return count
    rings[count, 0], rings[count, 1] = x, y
    return count + 1


@inner
def clip(rings: Floats, at: int, count: int, nx: float, ny: float, most: float, worth: float) -> int:
    """Keeps what reaches no further than `most` in a direction, if that takes off more than `worth`."""
    if count > SLOT - 4 or support(rings, at, count, nx, ny) <= most + worth:
        return count
    kept, x0, y0 = 0, rings[at + count - 1, 0], rings[at + count - 1, 1]
    over0 = x0 * nx + y0 * ny - most
    for i in range(at, at + count):
        x1, y1 = rings[i, 0], rings[i, 1]
        over1 = x1 * nx + y1 * ny - most
        if (over0 > 0) != (over1 > 0):
            share = over0 / (over0 - over1)
            kept = add(rings, kept, x0 + (x1 - x0) * share, y0 + (y1 - y0) * share)
        if over1 <= 0:
            kept = add(rings, kept, x1, y1)
        x0, y0, over0 = x1, y1, over1
    return copy(rings, SPARE, kept, at)


@inner
def box(rings: Floats, at: int, left: float, top: float, right: float, bottom: float) -> int:
    for i in range(4):
        rings[at + i, 0], rings[at + i, 1] = right if 0 < i < 3 else left, bottom if i > 1 else top
    return 4


@inner
def circle_round(rings: Floats, at: int, count: int) -> tuple[float, float, float]:
    x = (support(rings, at, count, 1.0, 0.0) - support(rings, at, count, -1.0, 0.0)) / 2
    y = (support(rings, at, count, 0.0, 1.0) - support(rings, at, count, 0.0, -1.0)) / 2
    squared = 0.0
    for i in range(at, at + count):
        squared = max(squared, (rings[i, 0] - x) ** 2 + (rings[i, 1] - y) ** 2)
    return x, y, math.sqrt(squared)


@inner
def centroid(rings: Floats, at: int, count: int) -> tuple[float, float, float]:
    """And the area."""
    x0, y0, x, y, twice = rings[at, 0], rings[at, 1], 0.0, 0.0, 0.0
    for i in range(at + 1, at + count - 1):
        ax, ay, bx, by = rings[i, 0] - x0, rings[i, 1] - y0, rings[i + 1, 0] - x0, rings[i + 1, 1] - y0
        part = ax * by - ay * bx
        x, y, twice = x + (ax + bx) * part, y + (ay + by) * part, twice + part
    if twice < 1e-14:
        x, y, _ = circle_round(rings, at, count)
        return x, y, 0.0
    return x0 + x / (3 * twice), y0 + y / (3 * twice), twice / 2


@inlined
def nearest_on(data: Floats, edge: int, x: float, y: float) -> tuple[float, float, float]:
    """The point of the edge x0, y0, x1, y1 that is nearest to a point, and how far off it is."""
    x0, y0 = data[edge, 0], data[edge, 1]
    dx, dy = data[edge, 2] - x0, data[edge, 3] - y0
    share = min(1.0, max(0.0, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy + 1e-30)))
    x0, y0 = x0 + dx * share, y0 + dy * share
    return x0, y0, math.sqrt((x - x0) * (x - x0) + (y - y0) * (y - y0))


@inlined
def edge_support(data: Floats, edge: int, nx: float, ny: float) -> float:
    return float(max(data[edge, 0] * nx + data[edge, 1] * ny, data[edge, 2] * nx + data[edge, 3] * ny))


@inlined
def narrowed(first: float, last: float, over0: float, over1: float) -> tuple[float, float]:
    """The part of a stretch of a segment that is inside a half-plane, given how far its ends are outside."""
    if over0 >= 0 and over1 >= 0:
        return 1.0, -1.0
    if over0 > 0:
        return max(first, over0 / (over0 - over1)), last
    if over1 > 0:
        return first, min(last, over0 / (over0 - over1))
    return first, last


@inner
def _shave(
    data: Floats, rings: Floats, count: int, stance: Stance, sides: int, nx: float, ny: float, worth: float
) -> int:
    most = support(rings, CELL, count, nx, ny) + lean(data, stance, nx, ny)
    return clip(rings, BODY, sides, nx, ny, most, worth)


@inner
def sweep(data: Floats, rings: Floats, count: int, stance: Stance, worth: float) -> int:
    """Puts in BODY a polygon round the stance on every point of CELL, too large by about `worth`."""
    shape = stance.shape
    x, y, radius = circle_round(rings, CELL, count)
    reach = data[shape, REACH] * stance.scale + stance.pad
    out = 2 * (radius + reach) + 1
    sides = box(rings, BODY, x - out, y - out, x + out, y + out)
    nx, ny = stance.cos, stance.sin
    for _ in range(4):
        sides, nx, ny = _shave(data, rings, count, stance, sides, nx, ny, 0.0), -ny, nx
    for i in range(count):
        after = CELL + (i + 1) % count
        dx, dy = rings[after, 0] - rings[CELL + i, 0], rings[after, 1] - rings[CELL + i, 1]
        length = math.sqrt(dx * dx + dy * dy)
        if length > worth:
            sides = _shave(data, rings, count, stance, sides, dy / length, -dx / length, worth)
    for side in range(int(data[shape, FIRST]), int(data[shape, LAST])):
        if data[side, LENGTH] > 0.4 and data[shape, TWIST] > 0:
            nx, ny = normal_of(data, stance, side)
            sides = _shave(data, rings, count, stance, sides, nx, ny, worth)
    parts = 4
    while parts < 256 and reach * (1 / math.cos(math.pi / parts) - 1) > worth:
        cos, sin = math.cos(math.pi / parts), math.sin(math.pi / parts)
        nx, ny = stance.cos, stance.sin
        for i in range(2 * parts):
            if i & 1:
                sides = _shave(data, rings, count, stance, sides, nx, ny, worth)
            nx, ny = nx * cos - ny * sin, nx * sin + ny * cos
        parts *= 2
    return sides


@inner
def set_down(data: Floats, rings: Floats, stance: Stance, x: float, y: float, stride: int) -> int:
    """Puts in BODY the shape at the stance's own facing, with every `stride`th corner."""
    count = 0
    for side in range(int(data[stance.shape, FIRST]), int(data[stance.shape, LAST]), stride):
        dx, dy = data[side, 0], data[side, 1]
        rings[BODY + count, 0] = x + dx * stance.cos - dy * stance.sin
        rings[BODY + count, 1] = y + dx * stance.sin + dy * stance.cos
        count += 1
    return count
