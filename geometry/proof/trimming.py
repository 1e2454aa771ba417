"""Kernel parts that trim a cell of centres to those that are in reach, have room, and touch an area.

Each works on the polygon in CELL and returns its new count of corners. None takes off a centre that is
allowed, and for a single centre at a single facing each is exact.
"""

import math

from geometry.compiled import inlined, inner
from geometry.proof.convex import (
    CELL,
    FAN,
    FAN_REACH,
    FILLED,
    FIRST,
    LAST,
    NORMAL_REACH,
    NORMALS,
    NX,
    NY,
    OFFSET,
    PIECE,
    POINT,
    SLOT,
    SPARE,
    TWIST,
    WAIST,
    Stance,
    add,
    circle_round,
    clip,
    copy,
    edge_support,
    lean,
    narrowed,
    nearest_on,
    normal_of,
    stance_of,
    support,
)
from geometry.shapes import Floats
from geometry.sight.packed import FAR, REACH, X, Y, index

# A source is an edge or a point from which a straight leg of LEFT inches may run, past a slice of the
# barriers. At a bend it has the directions of the barrier's sides there. One with a REGION is all of it.
LEFT, BARRIERS, REGION, BEFORE, AFTER = 4, 5, 7, 8, 10
# The first row remembers the barrier that last stopped a leg.
_LAST_BARRIER = 12
# A limit keeps a shape INSIDE a region, or else at least INCHES outside it.
LIMIT_REGION, LIMIT_SHAPE, INSIDE, INCHES = 0, 1, 2, 3

SPECK = 1e-7
"""A cell of this radius is one point."""
GIVE = 1e-5
"""A shape may be this far into what it must keep out of, which is more than any ruling allows."""
_DIRECTIONS = 16
_COS, _SIN = math.cos(math.tau / _DIRECTIONS), math.sin(math.tau / _DIRECTIONS)
_ROUNDING = 1e-9


@inlined
def misses(data: Floats, row: int, x: float, y: float, radius: float) -> bool:
    return bool((data[row, X] - x) ** 2 + (data[row, Y] - y) ** 2 > (data[row, REACH] + radius) ** 2)


@inner
def encloses(data: Floats, region: int, x: float, y: float) -> bool:
    inside = False
    for run in range(index(data, region, FIRST), index(data, region, LAST)):
        if abs(data[run, Y] - y) <= data[run, REACH] and data[run, X] + data[run, REACH] >= x:
            for edge in range(index(data, run, FIRST), index(data, run, LAST)):
                x0, y0, x1, y1 = data[edge, 0], data[edge, 1], data[edge, 2], data[edge, 3]
                if (y0 > y) != (y1 > y) and x0 + (x1 - x0) * (y - y0) / (y1 - y0) > x:
                    inside = not inside
    return inside


@inner
def gap_to(data: Floats, region: int, x: float, y: float, most: float) -> tuple[float, float, float]:
    """From a point to the region's edge, negative inside and at most `most`; and the way out."""
    least, nx, ny = most, 1.0, 0.0
    if misses(data, region, x, y, most):
        return least, nx, ny
    for run in range(index(data, region, FIRST), index(data, region, LAST)):
        if not misses(data, run, x, y, least):
            for edge in range(index(data, run, FIRST), index(data, run, LAST)):
                px, py, apart = nearest_on(data, edge, x, y)
                if apart < least:
                    least = apart
                    nx, ny = ((x - px) / apart, (y - py) / apart) if apart > _ROUNDING else (nx, ny)
    return (-least, -nx, -ny) if encloses(data, region, x, y) else (least, nx, ny)


@inner
def _open_fan(rings: Floats, count: int, nx: float, ny: float) -> None:
    """Starts a hull of pieces, held as how far they reach in some directions. The first is given."""
    for i in range(_DIRECTIONS):
        rings[FAN + i, 0], rings[FAN + i, 1], rings[FAN_REACH + i, 0] = nx, ny, -FAR
        rings[FAN_REACH + i, 1] = support(rings, CELL, count, nx, ny)
        nx, ny = nx * _COS - ny * _SIN, nx * _SIN + ny * _COS


@inlined
def _widen_fan(data: Floats, rings: Floats, count: int, edge: int, reach: float) -> bool:
    """Takes in PIECE, which stands for points within `reach` of the edge. Whether it now holds all CELL."""
    full = True
    for i in range(_DIRECTIONS):
        if rings[FAN_REACH + i, 0] >= rings[FAN_REACH + i, 1]:
            continue
        nx, ny = rings[FAN + i, 0], rings[FAN + i, 1]
        out = min(support(rings, PIECE, count, nx, ny), edge_support(data, edge, nx, ny) + reach)
        rings[FAN_REACH + i, 0] = max(rings[FAN_REACH + i, 0], out)
        full &= out >= rings[FAN_REACH + i, 1]
    return full


@inlined
def _may_widen_fan(data: Floats, rings: Floats, edge: int, reach: float) -> bool:
    for i in range(_DIRECTIONS):
        out = edge_support(data, edge, rings[FAN + i, 0], rings[FAN + i, 1]) + reach
        if rings[FAN_REACH + i, 0] < min(out, rings[FAN_REACH + i, 1]):
            return True
    return False


@inner
def _close_fan(rings: Floats, count: int, radius: float) -> int:
    if rings[FAN_REACH, 0] <= -FAR:
        return 0
    for turn in range(_DIRECTIONS):
        # Square cuts come first, and leave the others less to take.
        i = turn % 4 * 4 + (turn // 4 & 1) * 2 + turn // 8
        most, worth = rings[FAN_REACH + i, 0] + _ROUNDING, 0.01 * radius * (turn > 3)
        count = clip(rings, CELL, count, rings[FAN + i, 0], rings[FAN + i, 1], most, worth)
    return count


@inner
def _piece_near(
    data: Floats, rings: Floats, count: int, edge: int, stance: Stance, x: float, y: float
) -> int:
    """Puts in PIECE the part of CELL, whose middle is given, from which the stance may touch the edge."""
    count = copy(rings, CELL, count, PIECE)
    px, py, apart = nearest_on(data, edge, x, y)
    if apart > _ROUNDING:
        nx, ny = (x - px) / apart, (y - py) / apart
        most = edge_support(data, edge, nx, ny) + lean(data, stance, -nx, -ny) + _ROUNDING
        count = clip(rings, PIECE, count, nx, ny, most, 0.0)
    nx, ny = data[edge, 3] - data[edge, 1], data[edge, 0] - data[edge, 2]
    length = math.sqrt(nx * nx + ny * ny)
    for way in (1.0, -1.0):
        if count and length > _ROUNDING:
            dx, dy = way * nx / length, way * ny / length
            most = edge_support(data, edge, dx, dy) + lean(data, stance, -dx, -dy) + _ROUNDING
            count = clip(rings, PIECE, count, dx, dy, most, 0.0)
    return count


@inner
def _list_normals(data: Floats, rings: Floats, stance: Stance, radius: float) -> int:
    """Lists some of the stance's sides, turned about: the fewer, the larger the cell."""
    shape, count = stance.shape, 0
    if data[shape, TWIST] > 0:
        first, last = int(data[shape, FIRST]), int(data[shape, LAST])
        rough = radius + stance.turn_sin + stance.pad
        stride = 1 if rough < 0.03 else 1 + (last - first) // (12 if rough > 0.3 else 32)
        for side in range(first, last, stride):
            nx, ny = normal_of(data, stance, side)
            out = data[side, OFFSET] * stance.scale + stance.pad
            rings[NORMALS + count, 0], rings[NORMALS + count, 1] = -nx, -ny
            rings[NORMAL_REACH + count, 0] = out if stance.turn_cos == 1 else lean(data, stance, nx, ny)
            count += 1
    return count


@inner
def _fan_touching(data: Floats, rings: Floats, count: int, region: int, stance: Stance) -> bool:
    """Widens the fan by the centres from which the stance touches the region. Whether there are any."""
    x, y, radius = circle_round(rings, CELL, count)
    reach, found = data[stance.shape, REACH] * stance.scale + stance.pad, False
    for corner in range(CELL, CELL + count):
        if encloses(data, region, rings[corner, 0], rings[corner, 1]):
            found = True
            for i in range(_DIRECTIONS):
                out = rings[corner, 0] * rings[FAN + i, 0] + rings[corner, 1] * rings[FAN + i, 1]
                rings[FAN_REACH + i, 0] = max(rings[FAN_REACH + i, 0], out)
    normals = _list_normals(data, rings, stance, radius)
    for run in range(index(data, region, FIRST), index(data, region, LAST)):
        if misses(data, run, x, y, radius + reach):
            continue
        for edge in range(index(data, run, FIRST), index(data, run, LAST)):
            if found and radius <= SPECK:
                return True
            if nearest_on(data, edge, x, y)[2] > radius + reach + _ROUNDING:
                continue
            piece = 1
            for i in range(normals):
                nx, ny = rings[NORMALS + i, 0], rings[NORMALS + i, 1]
                piece &= (
                    x * nx + y * ny - radius
                    <= edge_support(data, edge, nx, ny) + rings[NORMAL_REACH + i, 0] + _ROUNDING
                )
            piece = _piece_near(data, rings, count, edge, stance, x, y) if piece else 0
            for i in range(normals):
                if piece:
                    nx, ny = rings[NORMALS + i, 0], rings[NORMALS + i, 1]
                    most = edge_support(data, edge, nx, ny) + rings[NORMAL_REACH + i, 0] + _ROUNDING
                    piece = clip(rings, PIECE, piece, nx, ny, most, 0.0)
            found |= piece > 0
            if piece and _widen_fan(data, rings, piece, edge, reach):
                return True
    return found


@inner
def keep_touching(data: Floats, rings: Floats, count: int, region: int, stance: Stance) -> int:
    """The centres from which the stance touches the region."""
    x, y, radius = circle_round(rings, CELL, count)
    reach = data[stance.shape, REACH] * stance.scale + stance.pad
    gap, nx, ny = gap_to(data, region, x, y, radius + reach + 1e-3)
    if gap > radius + reach:
        return 0
    if gap + radius <= data[stance.shape, WAIST] * stance.scale + stance.pad:
        return count
    _open_fan(rings, count, nx, ny)
    if not _fan_touching(data, rings, count, region, stance):
        return 0
    return count if radius <= SPECK else _close_fan(rings, count, radius)


@inner
def _enters(data: Floats, barrier: int, x0: float, y0: float, x1: float, y1: float, depth: float) -> bool:
    first, last = 0.0, 1.0
    for side in range(index(data, barrier, FIRST), index(data, barrier, LAST)):
        nx, ny, most = data[side, NX], data[side, NY], data[side, OFFSET] - depth - GIVE
        first, last = narrowed(first, last, x0 * nx + y0 * ny - most, x1 * nx + y1 * ny - most)
        if first >= last:
            return False
    return True


@inner
def barred(
    data: Floats,
    source: int,
    leg: tuple[float, float, float, float],
    radius: float,
    rings: Floats,
    count: int,
) -> bool:
    """Whether one of the source's barriers stops its leg to every point of CELL, given that to the middle.

    Moving a leg's end moves no part of it by more. And from a point, what a barrier hides is convex.
    """
    x0, y0, x1, y1 = leg
    dx, dy = x1 - x0, y1 - y0
    squared, point = (
        dx * dx + dy * dy + 1e-30,
        data[source, 0] == data[source, 2] and data[source, 1] == data[source, 3],
    )
    first, last = index(data, source, BARRIERS), index(data, source, BARRIERS + 1)
    recent = index(data, 0, _LAST_BARRIER)
    for turn in range(first - (first <= recent < last), last):
        barrier = recent if turn < first else max(0, turn)
        share = min(1.0, max(0.0, ((data[barrier, X] - x0) * dx + (data[barrier, Y] - y0) * dy) / squared))
        if misses(data, barrier, x0 + dx * share, y0 + dy * share, 0.0):
            continue
        stops, corner = _enters(data, barrier, x0, y0, x1, y1, radius), 0
        while (
            point
            and not stops
            and corner < count
            and _enters(data, barrier, x0, y0, rings[CELL + corner, 0], rings[CELL + corner, 1], 0.0)
        ):
            corner += 1
        if stops or corner == count > 0:
            data[0, _LAST_BARRIER] = barrier
            return True
    return False


@inlined
def may_graze(data: Floats, source: int, x: float, y: float, radius: float) -> bool:
    """Whether a leg between the source and the circle can just touch it, as a shortest route does a bend."""
    dx, dy = x - data[source, 0], y - data[source, 1]
    before = data[source, BEFORE] * dy - data[source, BEFORE + 1] * dx
    after = data[source, AFTER] * dy - data[source, AFTER + 1] * dx
    return bool(min(before, after) <= radius + 1e-4 and max(before, after) >= -radius - 1e-4)


@inner
def keep_reached(data: Floats, rings: Floats, count: int, first: int, last: int) -> int:
    """The centres that some of these sources get to.

    A shortest route's last leg runs from a bend, or from the nearest point of an edge.
    """
    x, y, radius = circle_round(rings, CELL, count)
    least = -radius - _ROUNDING
    best, nx, ny = least, 1.0, 0.0
    for source in range(first, last):
        left = data[source, LEFT]
        if data[source, REGION]:
            gap, dx, dy = gap_to(data, int(data[source, REGION]), x, y, radius + 1e-3)
            best, nx, ny = (-gap, dx, dy) if -gap > best else (best, nx, ny)
        elif may_graze(data, source, x, y, radius):
            px, py, apart = nearest_on(data, source, x, y)
            if left - apart > best and not barred(data, source, (px, py, x, y), radius, rings, count):
                best = left - apart
                nx, ny = ((x - px) / apart, (y - py) / apart) if apart > _ROUNDING else (nx, ny)
        if best >= radius:
            return count
    if best == least or radius <= SPECK:
        return 0 if best == least else count
    _open_fan(rings, count, nx, ny)
    for source in range(first, last):
        left = data[source, LEFT]
        disc = Stance(POINT, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0 if data[source, REGION] else left)
        if data[source, REGION]:
            _fan_touching(data, rings, count, int(data[source, REGION]), disc)
        elif may_graze(data, source, x, y, radius):
            px, py, apart = nearest_on(data, source, x, y)
            if left - apart <= least or not _may_widen_fan(data, rings, source, left):
                continue
            if barred(data, source, (px, py, x, y), radius, rings, count):
                continue
            if left > 0 or holds(rings, count, data, source):
                _widen_fan(data, rings, _piece_near(data, rings, count, source, disc, x, y), source, left)
    return _close_fan(rings, count, radius)


@inner
def holds(rings: Floats, count: int, data: Floats, edge: int) -> bool:
    """Whether some of the edge may lie in CELL."""
    for i in range(count):
        at, after = CELL + i, CELL + (i + 1) % count
        nx, ny = rings[at, 1] - rings[after, 1], rings[after, 0] - rings[at, 0]
        if edge_support(data, edge, nx, ny) < -support(rings, CELL, count, -nx, -ny) - _ROUNDING:
            return False
    return True


@inner
def _in_capsule(
    data: Floats, edge: int, radius: float, x0: float, y0: float, x1: float, y1: float
) -> tuple[float, float]:
    """The stretch of a segment that is within `radius` of the edge. Backwards if there is none."""
    dx, dy = x1 - x0, y1 - y0
    squared = dx * dx + dy * dy
    if squared < 1e-20:
        return (0.0, 1.0) if nearest_on(data, edge, x0, y0)[2] < radius else (1.0, -1.0)
    nx, ny = data[edge, 2] - data[edge, 0], data[edge, 3] - data[edge, 1]
    length = math.sqrt(nx * nx + ny * ny)
    first, last, nx, ny = 0.0, 1.0, nx / length, ny / length
    for side in range(4):
        most = edge_support(data, edge, nx, ny) + radius * (side & 1)
        first, last = narrowed(first, last, x0 * nx + y0 * ny - most, x1 * nx + y1 * ny - most)
        nx, ny = -ny, nx
    if first >= last:
        first, last = 1.0, -1.0
    for end in range(2):
        px, py = data[edge, 2 * end] - x0, data[edge, 2 * end + 1] - y0
        middle, half = (px * dx + py * dy) / squared, radius * radius - (px * dy - py * dx) ** 2 / squared
        if half > 0:
            half = math.sqrt(half / squared)
            if middle - half < 1 and middle + half > 0:
                first, last = min(first, max(0.0, middle - half)), max(last, min(1.0, middle + half))
    return first, last


@inner
def _in_collision(
    data: Floats, edge: int, stance: Stance, x0: float, y0: float, x1: float, y1: float
) -> tuple[float, float]:
    """The stretch of a segment of centres from which the stance, which does not turn, crosses the edge."""
    if stance.shape == POINT:
        return _in_capsule(data, edge, stance.pad, x0, y0, x1, y1)
    ex, ey = data[edge, 3] - data[edge, 1], data[edge, 0] - data[edge, 2]
    first, last, length = 0.0, 1.0, math.sqrt(ex * ex + ey * ey)
    for way in (1.0, -1.0):
        nx, ny = way * ex / length, way * ey / length
        most = edge_support(data, edge, nx, ny) + lean(data, stance, -nx, -ny)
        first, last = narrowed(first, last, x0 * nx + y0 * ny - most, x1 * nx + y1 * ny - most)
    for side in range(int(data[stance.shape, FIRST]), int(data[stance.shape, LAST])):
        if first >= last:
            break
        nx, ny = normal_of(data, stance, side)
        most = edge_support(data, edge, -nx, -ny) + data[side, OFFSET] * stance.scale
        first, last = narrowed(first, last, -x0 * nx - y0 * ny - most, -x1 * nx - y1 * ny - most)
    return first, last


@inner
def _keep_off(data: Floats, rings: Floats, count: int, edge: int, stance: Stance) -> int:
    """The hull of the centres from which the stance does not cross the edge. Those that do are convex."""
    kept, came_inside = 0, False
    for i in range(-1, count):
        at, after = CELL + (i + count) % count, CELL + (i + 1) % count
        x0, y0, x1, y1 = rings[at, 0], rings[at, 1], rings[after, 0], rings[after, 1]
        first, last = _in_collision(data, edge, stance, x0, y0, x1, y1)
        hit = first < last
        if i >= 0:
            if not (came_inside and hit and first <= 0):
                kept = add(rings, kept, x0, y0)
            if hit and (first > 0) != (last < 1):
                share = first if first > 0 else last
                kept = add(rings, kept, x0 + (x1 - x0) * share, y0 + (y1 - y0) * share)
        came_inside = hit and last >= 1
    return copy(rings, SPARE, kept, CELL)


@inner
def keep_within_limit(data: Floats, rings: Floats, count: int, limit: int, facing: float, turn: float) -> int:
    """The centres at which a shape obeys the limit at some facing within `turn` of this one."""
    region, shape = int(data[limit, LIMIT_REGION]), int(data[limit, LIMIT_SHAPE])
    waist, twist, inches = data[shape, WAIST], data[shape, TWIST], data[limit, INCHES]
    x, y, radius = circle_round(rings, CELL, count)
    # Whichever way it is turned, it holds its waist, and also itself at this scale.
    scale = (waist - GIVE) / (waist + twist * turn) if twist > 0 and data[shape, FILLED] else 0.0
    reach = max(waist + inches, data[shape, REACH] * scale)
    gap = gap_to(data, region, x, y, radius + reach + 1e-3)[0] * (-1 if data[limit, INSIDE] else 1)
    if gap >= radius + reach or gap + radius < waist + inches - GIVE:
        return count if gap >= radius + reach else 0
    disc = Stance(POINT, 1.0, 0.0, 1.0, 0.0, 1.0, waist + inches - GIVE)
    if data[limit, INSIDE] and gap < radius:
        count = keep_touching(data, rings, count, region, Stance(POINT, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0))
    shrunk = stance_of(shape, facing, 0.0, scale, 0.0)
    for run in range(index(data, region, FIRST), index(data, region, LAST)):
        if misses(data, run, x, y, radius + reach):
            continue
        for edge in range(index(data, run, FIRST), index(data, run, LAST)):
            apart = nearest_on(data, edge, x, y)[2] - radius
            if 0 < count < SLOT // 4 and apart < disc.pad:
                count = _keep_off(data, rings, count, edge, disc)
            if 0 < count < SLOT // 4 and apart < data[shape, REACH] * scale and scale > 0:
                count = _keep_off(data, rings, count, edge, shrunk)
    return count
