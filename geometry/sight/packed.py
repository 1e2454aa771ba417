"""The arrays that the sight kernels read, and one line in plan view: what it cuts, and the way past that.

Seen from the side, both bodies and all that the line cuts are rectangles. A row of `cuts` is one of them:
left, top, right, bottom.
"""

import math
from typing import NamedTuple

from geometry.compiled import inlined, inner
from geometry.shapes import Box, Floats

FAR = 1e5
"""Stands for no limit."""
NUDGE = 1e-6
"""A line that touches a corner is tried this far outside it."""

_STRIDE = 8

BLOCKED, DOUBTFUL, CLEAR = 0, 1, 2

# Blockers, runs and bodies all start with a bounding circle.
X, Y, REACH = 0, 1, 2
# A blocker is solid between two heights. It has a slice of the runs and one of the spines. Blockers are gone
# through by way of NEXT, which lists after each those that lie wholly within it. PAST skips those.
LOW, HIGH, KIND, GROUP, RUNS, SPINES, NEXT, PAST = 3, 4, 5, 6, 7, 9, 11, 12
# It ends with a box that holds it: a Ray from the box's centre, then half its length and half its width.
BOX = 13
# A run is a few consecutive edges.
EDGES = 3
# An edge is x0, y0, x1, y1 with the solid on its left, then the corner at its start: that point nudged
# outwards, and unit vectors to both neighbours. A spine is x0, y0, x1, y1 wholly inside its blocker.
CORNER, CONVEX, OWNER = 4, 10, 4
# A body has LOW and HIGH too, then a slice of the rings (empty for a circle) and one of the ignored groups.
RING, IGNORED = 5, 7
# A line is its two ends, then how many things it passes under. After it come the blocker, run and edge that
# last stopped one, and the corner that it was found to touch.
OVERHEAD, STOPPER, PIVOT = 6, 7, 10


class Field(NamedTuple):
    """A scene with its bodies' outlines, and room to work in."""

    blockers: Floats
    runs: Floats
    edges: Floats
    spines: Floats
    rings: Floats
    """Convex outlines about their bodies' centres, with the inside on the left."""
    ignored: Floats
    near: Floats
    """The blockers that may matter to the pair in hand. During a search, its second half marks each that is
    lower than one body but too high for any line."""
    corners: Floats
    cuts: Floats
    cells: Floats
    line: Floats
    """The last clear line."""


class Body(NamedTuple):
    x: float
    y: float
    reach: float
    low: float
    high: float
    ring: int
    ring_end: int
    ignored: int
    ignored_end: int


class Ray(NamedTuple):
    """A line in plan view: a point and a unit direction."""

    x: float
    y: float
    dx: float
    dy: float


@inlined
def index(rows: Floats, row: int, column: int) -> int:
    """A stored index. Known not to be negative, it spares every use a test for that."""
    return max(0, int(rows[row, column]))


@inlined
def body_at(bodies: Floats, row: int, x: float, y: float) -> Body:
    """A row of `bodies`, moved by x and y."""
    return Body(
        bodies[row, X] + x,
        bodies[row, Y] + y,
        bodies[row, REACH],
        bodies[row, LOW],
        bodies[row, HIGH],
        index(bodies, row, RING),
        index(bodies, row, RING + 1),
        int(bodies[row, IGNORED]),
        int(bodies[row, IGNORED + 1]),
    )


@inner
def ray_between(x0: float, y0: float, x1: float, y1: float) -> Ray:
    length = math.sqrt((x1 - x0) * (x1 - x0) + (y1 - y0) * (y1 - y0))
    if length < 1e-12:
        return Ray(x0, y0, 1.0, 0.0)
    return Ray(x0, y0, (x1 - x0) / length, (y1 - y0) / length)


@inner
def along(ray: Ray, x: float, y: float) -> tuple[float, float]:
    """How far along the ray a point is, and how far to its left."""
    return (x - ray.x) * ray.dx + (y - ray.y) * ray.dy, (y - ray.y) * ray.dx - (x - ray.x) * ray.dy


@inlined
def in_strip(s0: float, y0: float, s1: float, y1: float, width: float) -> tuple[float, float]:
    """The stretch of the axis over which an edge is within `width` of it. Backwards if there is none."""
    if (y0 > width and y1 > width) or (y0 < -width and y1 < -width):
        return FAR, -FAR
    start, end = s0, s1
    if abs(y0) > width:
        start = s0 + (s1 - s0) * (math.copysign(width, y0) - y0) / (y1 - y0)
    if abs(y1) > width:
        end = s0 + (s1 - s0) * (math.copysign(width, y1) - y0) / (y1 - y0)
    return (start, end) if start < end else (end, start)


@inlined
def stride_of(body: Body) -> int:
    """A convex outline's furthest vertex is within a stride of the furthest of those a stride apart."""
    return _STRIDE if body.ring_end - body.ring > 4 * _STRIDE else 1


@inlined
def wrapped(body: Body, place: int) -> int:
    """The vertex at a place that may be less than one turn before the ring's start or past its end."""
    sides = body.ring_end - body.ring
    return max(0, place + sides * (int(place < body.ring) - int(place >= body.ring_end)))


@inlined
def arc_chord(rings: Floats, body: Body, ray: Ray, width: float, start: int, end: int) -> tuple[float, float]:
    """The `chord` of the outline's sides from one place in its ring to another."""
    middle, side = along(ray, body.x, body.y)
    first, last, before = FAR, -FAR, wrapped(body, start)
    y0 = side + rings[before, 1] * ray.dx - rings[before, 0] * ray.dy
    for place in range(start + 1, end + 1):
        i = wrapped(body, place)
        y1 = side + rings[i, 1] * ray.dx - rings[i, 0] * ray.dy
        if min(y0, y1) <= width and max(y0, y1) >= -width:
            s0 = middle + rings[before, 0] * ray.dx + rings[before, 1] * ray.dy
            enters, leaves = in_strip(s0, y0, middle + rings[i, 0] * ray.dx + rings[i, 1] * ray.dy, y1, width)
            first, last = min(first, enters), max(last, leaves)
        before, y0 = i, y1
    return first, last


@inner
def ring_chord(rings: Floats, body: Body, ray: Ray, width: float) -> tuple[float, float]:
    """Looks into the strides that meet the strip. If none does, only those beside it can bulge into it."""
    stride, side = stride_of(body), along(ray, body.x, body.y)[1]
    if stride == 1:
        return arc_chord(rings, body, ray, width, body.ring, body.ring_end)
    first, last, closest, least = FAR, -FAR, body.ring, FAR
    y0 = side + rings[body.ring, 1] * ray.dx - rings[body.ring, 0] * ray.dy
    for start in range(body.ring, body.ring_end, stride):
        end = min(start + stride, body.ring_end)
        i = wrapped(body, end)
        y1 = side + rings[i, 1] * ray.dx - rings[i, 0] * ray.dy
        if min(y0, y1) <= width and max(y0, y1) >= -width:
            enters, leaves = arc_chord(rings, body, ray, width, start, end)
            first, last = min(first, enters), max(last, leaves)
        if abs(y0) < least:
            closest, least = start, abs(y0)
        y0 = y1
    if first > last:
        return arc_chord(rings, body, ray, width, closest - stride, closest + stride)
    return first, last


@inlined
def chord(rings: Floats, body: Body, ray: Ray, width: float) -> tuple[float, float]:
    """The stretch of the ray over which the outline is within `width` of it. Backwards if there is none."""
    middle, side = along(ray, body.x, body.y)
    off = abs(side) - width
    if off > body.reach:
        return FAR, -FAR
    if body.ring == body.ring_end:
        half = math.sqrt(body.reach * body.reach - off * off) if off > 0 else body.reach
        return middle - half, middle + half
    return ring_chord(rings, body, ray, width)


@inlined
def tangent(rings: Floats, body: Body, x: float, y: float, side: float) -> Ray:
    """From a point, just inside the outline's left edge (`side` 1) or its right (-1)."""
    dx, dy = body.x - x, body.y - y
    if body.ring == body.ring_end:
        radius = body.reach * (1 - NUDGE)
        squared = dx * dx + dy * dy
        if squared <= radius * radius:
            return Ray(x, y, 1.0, 0.0)
        length, turn = math.sqrt(squared - radius * radius), side * radius
        return Ray(x, y, (dx * length - dy * turn) / squared, (dy * length + dx * turn) / squared)
    # From within the outline, its vertices do not swing out to one side and back.
    stride = stride_of(body) if dx * dx + dy * dy > body.reach * body.reach else 1
    best, best_x, best_y = -1, dx, dy
    for i in range(max(0, body.ring), body.ring_end, stride):
        to_x, to_y = dx + rings[i, 0] * (1 - NUDGE), dy + rings[i, 1] * (1 - NUDGE)
        if side * (best_x * to_y - best_y * to_x) > 0 or (best < 0 and stride > 1):
            best, best_x, best_y = i, to_x, to_y
    for place in range(best - stride + 1, best + stride if stride > 1 else best):
        i = wrapped(body, place)
        to_x, to_y = dx + rings[i, 0] * (1 - NUDGE), dy + rings[i, 1] * (1 - NUDGE)
        if side * (best_x * to_y - best_y * to_x) > 0:
            best_x, best_y = to_x, to_y
    return ray_between(x, y, x + best_x, y + best_y)


@inlined
def tip(rings: Floats, body: Body, dx: float, dy: float) -> tuple[float, float]:
    """From the outline's centre to its furthest point in a direction."""
    if body.ring == body.ring_end:
        return body.reach * dx, body.reach * dy
    best, most, stride = body.ring, -FAR, stride_of(body)
    for i in range(max(0, body.ring), body.ring_end, stride):
        if rings[i, 0] * dx + rings[i, 1] * dy > most:
            best, most = i, rings[i, 0] * dx + rings[i, 1] * dy
    for place in range(best - stride + 1, best + stride if stride > 1 else best):
        i = wrapped(body, place)
        if rings[i, 0] * dx + rings[i, 1] * dy > most:
            best, most = i, rings[i, 0] * dx + rings[i, 1] * dy
    return rings[best, 0], rings[best, 1]


@inlined
def extent(rings: Floats, body: Body, dx: float, dy: float) -> float:
    x, y = tip(rings, body, dx, dy)
    return x * dx + y * dy


@inner
def nearest(rings: Floats, body: Body, x: float, y: float) -> tuple[float, float]:
    """The point of the filled outline that is nearest to a point."""
    dx, dy = x - body.x, y - body.y
    if body.ring == body.ring_end:
        share = body.reach / max(body.reach, math.sqrt(dx * dx + dy * dy))
        return body.x + dx * share, body.y + dy * share
    least, best_x, best_y = FAR * FAR, dx, dy
    x0, y0 = rings[body.ring_end - 1, 0], rings[body.ring_end - 1, 1]
    for i in range(max(0, body.ring), body.ring_end):
        ex, ey = rings[i, 0] - x0, rings[i, 1] - y0
        if ex * (dy - y0) - ey * (dx - x0) < 0:
            share = min(1.0, max(0.0, (ex * (dx - x0) + ey * (dy - y0)) / (ex * ex + ey * ey)))
            px, py = x0 + ex * share, y0 + ey * share
            squared = (px - dx) * (px - dx) + (py - dy) * (py - dy)
            if squared < least:
                least, best_x, best_y = squared, px, py
        x0, y0 = rings[i, 0], rings[i, 1]
    return body.x + best_x, body.y + best_y


@inner
def within(rings: Floats, a: Body, b: Body, limit: float, rise: float) -> bool:
    """Whether two outlines, `rise` apart in height, come within `limit` of each other."""
    if rise > limit:
        return False
    across = math.sqrt(limit * limit - rise * rise) + NUDGE
    centres = math.sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y))
    if centres <= across or centres - a.reach - b.reach > across:
        return centres <= across
    if a.ring == a.ring_end:
        if b.ring == b.ring_end:
            return True
        a, b = b, a
    x, y, least = b.x, b.y, 0.0
    for _ in range(3):
        ax, ay = nearest(rings, a, x, y)
        x, y = nearest(rings, b, ax, ay)
        apart = math.sqrt((x - ax) * (x - ax) + (y - ay) * (y - ay))
        if apart <= across:
            return True
        nx, ny = (x - ax) / apart, (y - ay) / apart
        least = (b.x - a.x) * nx + (b.y - a.y) * ny - extent(rings, a, nx, ny) - extent(rings, b, -nx, -ny)
        if least > across:
            return False
    # Sides that are nearly parallel are slow to settle. The nearest points include a corner, unless they
    # cross.
    for one, other in ((a, b), (b, a)):
        for i in range(one.ring, one.ring_end):
            ax, ay = one.x + rings[i, 0], one.y + rings[i, 1]
            x, y = nearest(rings, other, ax, ay)
            if (x - ax) * (x - ax) + (y - ay) * (y - ay) <= across * across:
                return True
    return least <= 0


STOPPED, TOO_LOW, OPEN, EMPTY = 0, 1, 2, 3
"""No height would help; no height happens to; a line passes; the plan line meets nothing at all."""
_GRAZE = 1e-8
_WIDE = 0.05


@inner
def put(cuts: Floats, row: int, left: float, top: float, right: float, bottom: float) -> None:
    cuts[row, 0], cuts[row, 1], cuts[row, 2], cuts[row, 3] = left, top, right, bottom


@inlined
def misses(circles: Floats, row: int, ray: Ray, width: float, spread: float) -> bool:
    s, side = along(ray, circles[row, X], circles[row, Y])
    return bool(abs(side) > circles[row, REACH] + width + spread * (abs(s) + circles[row, REACH]))


@inlined
def crossing(edges: Floats, edge: int, ray: Ray) -> float:
    """How far along the ray the edge crosses it, or FAR."""
    s0, y0 = along(ray, edges[edge, 0], edges[edge, 1])
    s1, y1 = along(ray, edges[edge, 2], edges[edge, 3])
    return s0 + (s1 - s0) * y0 / (y0 - y1) if (y0 > 0) != (y1 > 0) else FAR


@inlined
def stopped(field: Field, near: int, a: Body, b: Body, ray: Ray, first: float, last: float) -> bool:
    """Whether the edge of something too high for any line crosses this stretch. It then comes first."""
    blockers, runs, line = field.blockers, field.runs, field.line
    low, high = min(a.low, b.low), max(a.high, b.high)
    for i in range(near):
        blocker = max(0, int(field.near[i]))
        tall = blockers[blocker, HIGH] >= high or field.near[len(blockers) + blocker]
        if not tall or blockers[blocker, LOW] > low or misses(blockers, blocker, ray, 0.0, 0.0):
            continue
        start, end = index(blockers, blocker, RUNS), index(blockers, blocker, RUNS + 1)
        for turn in range(start - (line[STOPPER] == blocker), end):
            run = max(0, turn if turn >= start else int(line[STOPPER + 1]))
            if misses(runs, run, ray, 0.0, 0.0):
                continue
            for edge in range(index(runs, run, EDGES), index(runs, run, EDGES + 1)):
                if first <= crossing(field.edges, edge, ray) <= last:
                    field.near[0], field.near[i] = field.near[i], field.near[0]
                    line[STOPPER], line[STOPPER + 1], line[STOPPER + 2] = blocker, run, edge
                    return True
    return False


@inlined
def across(
    field: Field, blocker: int, ray: Ray, width: float, spread: float, start: float, end: float
) -> tuple[float, float]:
    """The latest start and the earliest end of the stretches over which its edge crosses a whole beam.

    Every line of the beam meets the blocker there, however thin or slanted that is. Only stretches between
    `start` and `end` count.
    """
    runs, edges, latest, earliest = field.runs, field.edges, -FAR, FAR
    came, first, last, x, y = 0, FAR, -FAR, FAR, FAR
    for run in range(index(field.blockers, blocker, RUNS), index(field.blockers, blocker, RUNS + 1)):
        middle, reach = along(ray, runs[run, X], runs[run, Y])[0], runs[run, REACH]
        if misses(runs, run, ray, width, spread) or not start - reach < middle < end + reach:
            continue
        for edge in range(index(runs, run, EDGES), index(runs, run, EDGES + 1)):
            s0, y0 = along(ray, edges[edge, 0], edges[edge, 1])
            s1, y1 = along(ray, edges[edge, 2], edges[edge, 3])
            if abs(y0) > width + spread * abs(s0):
                came, first, last = 1 if y0 > 0 else -1, FAR, -FAR
            elif edges[edge, 0] != x or edges[edge, 1] != y:
                came = 0
            x, y = edges[edge, 2], edges[edge, 3]
            begins, ends = in_strip(s0, y0, s1, y1, width + spread * max(abs(s0), abs(s1)))
            first, last = min(first, begins), max(last, ends)
            if -came * y1 > width + spread * abs(s1) and start < first <= last < end:
                latest, earliest = max(latest, first), min(earliest, last)
    return latest, earliest


@inlined
def cut(field: Field, blocker: int, ray: Ray, width: float, spread: float, count: int) -> int:
    """Adds the stretches that are solid across a whole beam to `cuts`, and returns their new count.

    The beam reaches `width` to each side at the ray's origin, and `spread` more for each inch from it.
    """
    runs, edges, cuts = field.runs, field.edges, field.cuts
    end = count
    for run in range(index(field.blockers, blocker, RUNS), index(field.blockers, blocker, RUNS + 1)):
        if misses(runs, run, ray, width, spread):
            continue
        for edge in range(index(runs, run, EDGES), index(runs, run, EDGES + 1)):
            s0, y0 = along(ray, edges[edge, 0], edges[edge, 1])
            s1, y1 = along(ray, edges[edge, 2], edges[edge, 3])
            first, last = in_strip(s0, y0, s1, y1, width + spread * max(abs(s0), abs(s1)))
            if first > last:
                continue
            row = end
            while row > count and cuts[row - 1, 0] > first:
                put(cuts, row, cuts[row - 1, 0], cuts[row - 1, 1], cuts[row - 1, 2], 0.0)
                row -= 1
            put(cuts, row, first, 1.0 if (y0 > 0) != (y1 > 0) else 0.0, last, 0.0)
            end += 1
    # Between the edges, the beam is wholly inside or wholly outside.
    inside, reached = False, -FAR
    for row in range(count, end):
        first, crosses, last = cuts[row, 0], cuts[row, 1] > 0, cuts[row, 2]
        # Where two edges meet within a beam, it is not solid from side to side.
        if inside and first >= reached + _GRAZE * (width > 0):
            put(cuts, count, reached, field.blockers[blocker, HIGH], first, field.blockers[blocker, LOW])
            count += 1
        inside, reached = inside != crosses, max(reached, last)
    return count


@inlined
def crosses(cuts: Floats, first: int, last: int, s0: float, z0: float, s1: float, z1: float) -> bool:
    """Whether the line from (s0, z0) on to (s1, z1) meets any of these cuts."""
    slope = (z1 - z0) / max(s1 - s0, _GRAZE)
    for row in range(first, last):
        left, right = max(s0, cuts[row, 0]), min(s1, cuts[row, 2])
        enters, leaves = z0 + slope * (left - s0), z0 + slope * (right - s0)
        if left <= right and min(enters, leaves) <= cuts[row, 1] and max(enters, leaves) >= cuts[row, 3]:
            return True
    return False


@inner
def rising(cuts: Floats, count: int, a: Box, b: Box, up: float) -> tuple[bool, Box]:
    """A clear line from box a to box b that rises (`up` 1) or falls (-1), if there is one.

    Such a line passes each obstacle above its top left or below its bottom right, and meeting a box is
    two more demands of that form. If any line meets them all, one through two of those corners does.
    """
    a_left, a_top, a_right, a_foot = a if up > 0 else (a[0], -a[3], a[2], -a[1])
    b_left, b_top, b_right, b_foot = b if up > 0 else (b[0], -b[3], b[2], -b[1])
    if (a_right >= b_left and a_top >= b_foot) or b_top < a_foot or b_right < a_left:
        return False, a
    put(cuts, count, -FAR, FAR, a_left, a_top)
    put(cuts, count + 1, -FAR, FAR, b_left, b_top)
    put(cuts, count + 2, a_right, a_foot, FAR, -FAR)
    put(cuts, count + 3, b_right, b_foot, FAR, -FAR)
    end = count + 4
    for row in range(count):
        # Only the parts that come after a and before b are in the way.
        for part in range(4):
            left, right = cuts[row, 0], cuts[row, 2]
            top, foot = (cuts[row, 1], cuts[row, 3]) if up > 0 else (-cuts[row, 3], -cuts[row, 1])
            if (part & 1 and left >= a_right) or (part & 2 and right <= b_left):
                continue
            left, foot = (left, max(foot, a_top)) if part & 1 else (max(left, a_right), foot)
            right, top = (right, min(top, b_foot)) if part & 2 else (min(right, b_left), top)
            if max(left, a_left) <= min(right, b_right) and max(foot, a_foot) <= min(top, b_top):
                put(cuts, end, left, top, right, foot)
                end += 1

    for over in range(count, end):
        s, z = cuts[over, 0] - _GRAZE, cuts[over, 1] + _GRAZE
        for under in range(count, end):
            if z >= FAR or cuts[under, 3] <= -FAR:
                continue
            ds, dz = cuts[under, 2] + _GRAZE - s, cuts[under, 3] - _GRAZE - z
            if ds * dz <= 0:
                continue
            ds, dz = abs(ds), abs(dz)
            row = count
            while row < end and (
                ds * (cuts[row, 1] - z) < dz * (cuts[row, 0] - s)
                or ds * (cuts[row, 3] - z) > dz * (cuts[row, 2] - s)
            ):
                row += 1
            if row == end:
                leave = min((a_right - s) / ds, (a_top - z) / dz)
                enter = max((b_left - s) / ds, (b_foot - z) / dz)
                return True, (s + leave * ds, up * (z + leave * dz), s + enter * ds, up * (z + enter * dz))
    return False, a


@inlined
def width_at(body: Body, ray: Ray, width: float, spread: float) -> float:
    return width + spread * (abs(along(ray, body.x, body.y)[0]) + body.reach)


@inner
def try_beam(field: Field, near: int, a: Body, b: Body, ray: Ray, width: float, spread: float) -> int:
    """Looks for a clear line from a to b above this plan line, and leaves its ends in `field.line`.

    For a beam with some width, STOPPED and TOO_LOW hold for every plan line in it, and OPEN means maybe.
    """
    a0, a1 = chord(field.rings, a, ray, width_at(a, ray, width, spread))
    if a0 > a1:
        return STOPPED
    b0, b1 = chord(field.rings, b, ray, width_at(b, ray, width, spread))
    if b0 > b1 or b1 < a0:
        return STOPPED
    if width == 0 and stopped(field, near, a, b, ray, a1, b0):
        return STOPPED
    cuts, blockers, count, found, ends = field.cuts, field.blockers, 0, False, (a1, a.high, b0, b.high)
    low, high = min(a.low, b.low), max(a.high, b.high)
    # What is as high as both has just been missed. It matters again only if the line between the tops fails.
    for hurried in range(1 if width == 0 and a1 < b0 else 0, -1, -1):
        count, verdict = 0, OPEN
        for i in range(near):
            before, blocker = count, max(0, int(field.near[i]))
            top, foot = blockers[blocker, HIGH], blockers[blocker, LOW]
            if misses(blockers, blocker, ray, width, spread):
                continue
            if hurried and top >= high and foot <= low:
                middle, reach = (
                    along(ray, blockers[blocker, X], blockers[blocker, Y])[0],
                    blockers[blocker, REACH],
                )
                if a1 < middle - reach or b0 > middle + reach:
                    continue
            # In a wide beam, a toothed outline is slow to cut, and `across` finds nearly all that it stops.
            wide = top >= high and foot <= low and width + spread * (b1 - a0) > _WIDE
            after = before if wide else cut(field, blocker, ray, width, spread, before)
            if width > 0 and foot <= low and top > min(a.high, b.high):
                # A line that ends lower than a wall must still be over it where it may first meet it.
                latest, earliest = across(field, blocker, ray, width, spread, a1, b0)
                if latest > -FAR:
                    at = latest if b.high < top else earliest
                    put(cuts, after, at, top, at, foot)
                    after += 1
            for row in range(before, after):
                left, right = cuts[row, 0], cuts[row, 2]
                if top >= high and foot <= low and max(left, a1) <= min(right, b0):
                    field.near[0], field.near[i] = field.near[i], field.near[0]
                    return STOPPED
                if foot <= low and a1 < left <= right < b0:
                    # The highest line runs from the taller body's front to the shorter one's back.
                    share = (right - a1) / (b1 - a1) if a.high > b.high else (left - a0) / (b0 - a0)
                    if top >= a.high + (b.high - a.high) * share:
                        verdict = TOO_LOW
                        if width > 0:
                            field.near[0], field.near[i] = field.near[i], field.near[0]
                            return TOO_LOW
                if right >= min(a0, b0) and left <= max(a1, b1):
                    put(cuts, count, left, top, right, foot)
                    count += 1
        if verdict == TOO_LOW:
            return TOO_LOW
        found = a1 < b0 and not crosses(cuts, 0, count, a1, a.high, b0, b.high)
        if found:
            break

    if not found and a1 >= b0 and a.high >= b.low and b.high >= a.low:
        found, ends = True, (max(a0, b0), min(a.high, b.high), max(a0, b0), min(a.high, b.high))
    if not found:
        found, ends = rising(cuts, count, (a0, a.high, a1, a.low), (b0, b.high, b1, b.low), 1.0)
    if not found:
        found, ends = rising(cuts, count, (a0, a.high, a1, a.low), (b0, b.high, b1, b.low), -1.0)
    if not found:
        return TOO_LOW
    line = field.line
    line[0], line[1], line[2] = ray.x + ray.dx * ends[0], ray.y + ray.dy * ends[0], ends[1]
    line[3], line[4], line[5] = ray.x + ray.dx * ends[2], ray.y + ray.dy * ends[2], ends[3]
    line[OVERHEAD] = 0
    for row in range(count):
        if cuts[row, 2] >= ends[0] and cuts[row, 0] <= ends[2]:
            share = max(0.0, cuts[row, 0] - ends[0]) / max(ends[2] - ends[0], _GRAZE)
            line[OVERHEAD] += cuts[row, 3] > ends[1] + share * (ends[3] - ends[1])
    return OPEN if count else EMPTY
