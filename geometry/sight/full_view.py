"""Kernel parts that judge whether one body has another in full view."""

import math

from geometry.compiled import inner
from geometry.shapes import MM, Floats
from geometry.sight.beam import EMPTY, OPEN, STOPPED, try_beam
from geometry.sight.corridor import corridor_of, gather, sift, spine_across, touches
from geometry.sight.outlines import tangent
from geometry.sight.packed import (
    BLOCKED,
    CLEAR,
    EDGES,
    OVERHEAD,
    REACH,
    RUNS,
    Body,
    Field,
    Ray,
    X,
    Y,
    along,
    index,
    ray_between,
)
from geometry.sight.search import search

STEP = 0.05
SHRINK = MM
"""The target is this much smaller all round, so that standing beside a wall hides none of it."""
_SPECK = 1e-4


@inner
def corridor_is_bare(field: Field, near: int, a: Body, b: Body) -> bool:
    """A quick test that is true only if no edge of a near blocker enters the corridor."""
    corridor, runs, edges = corridor_of(a, b), field.runs, field.edges
    for i in range(near):
        blocker = int(field.near[i])
        for run in range(index(field.blockers, blocker, RUNS), index(field.blockers, blocker, RUNS + 1)):
            if not touches(corridor, runs[run, X], runs[run, Y], runs[run, REACH]):
                continue
            for edge in range(int(runs[run, EDGES]), int(runs[run, EDGES + 1])):
                s0, y0 = along(corridor.axis, edges[edge, 0], edges[edge, 1])
                s1, y1 = along(corridor.axis, edges[edge, 2], edges[edge, 3])
                wide = max(corridor.start, corridor.end)
                beside = min(y0, y1) > wide or max(y0, y1) < -wide
                past = max(s0, s1) < -corridor.start or min(s0, s1) > corridor.length + corridor.end
                if not (beside or past):
                    return False
    return True


@inner
def list_facing(rings: Floats, observer: Body, target: Body, points: Floats) -> int:
    """Points in order along the side of the shrunken target that faces the observer's centre."""
    dx, dy = observer.x - target.x, observer.y - target.y
    step, count = max(STEP, 7 * target.reach / (len(points) - 2 * (target.ring_end - target.ring))), 0
    if target.ring == target.ring_end:
        radius = max(target.reach - SHRINK, _SPECK)
        half = math.acos(radius / max(radius, math.hypot(dx, dy)))
        parts, middle = int(2 * half * radius / step) + 1, math.atan2(dy, dx)
        x, y = radius * math.cos(middle - half), radius * math.sin(middle - half)
        cos, sin = math.cos(2 * half / parts), math.sin(2 * half / parts)
        for i in range(parts + 1):
            points[i, 0], points[i, 1] = target.x + x, target.y + y
            x, y = x * cos - y * sin, x * sin + y * cos
        return parts + 1
    sides, started = target.ring_end - target.ring, False
    for turn in range(2 * sides):
        i, j = target.ring + turn % sides, target.ring + (turn + 1) % sides
        edge = ray_between(rings[i, 0], rings[i, 1], rings[j, 0], rings[j, 1])
        if along(edge, dx, dy)[1] >= 0:
            if count:
                break
            started = True
        elif started:
            length = along(edge, rings[j, 0], rings[j, 1])[0]
            inset = min(SHRINK, length / 2)
            parts = int((length - 2 * inset) / step) + 1
            for k in range(parts + 1):
                s = inset + (length - 2 * inset) * k / parts
                points[count, 0] = target.x + edge.x + edge.dx * s - edge.dy * SHRINK
                points[count, 1] = target.y + edge.y + edge.dy * s + edge.dx * SHRINK
                count += 1
    return count


@inner
def speck_of(target: Body, x: float, y: float, share: float) -> Body:
    """A point of the target, this share of the way from its foot to its top."""
    foot = min(target.low + SHRINK, (target.low + target.high) / 2)
    z = foot + share * max(0.0, target.high - SHRINK - foot)
    return Body(x, y, _SPECK, z, z + _SPECK, 0, 0, target.ignored, target.ignored_end)


@inner
def sees_upwards(field: Field, near: int, observer: Body, target: Body, x: float, y: float) -> bool:
    """Whether all that is above a point is seen, given the clear line to its foot in `field.line`.

    Two lines on one plan line that pass under the same things have only clear lines between them.
    """
    line, top = field.line, int((target.high - target.low) / STEP) + 1
    level, jump, overhead = 0, top, line[OVERHEAD]
    ray = ray_between(line[0], line[1], x, y)
    while overhead > 0 and level < top:
        jump = min(jump, top - level)
        speck = speck_of(target, x, y, (level + jump) / top)
        if try_beam(field, near, observer, speck, ray, 0.0, 0.0) >= OPEN and line[OVERHEAD] == overhead:
            level, jump = level + jump, top
        elif jump > 1:
            jump //= 2
        elif search(field, near, observer, speck, len(field.beams))[0] == BLOCKED:
            return False
        else:
            level, jump, overhead = level + 1, top, line[OVERHEAD]
            ray = ray_between(line[0], line[1], x, y)
    return True


@inner
def in_full_view(field: Field, observer: Body, target: Body, kinds: int, points: Floats) -> bool:
    """Whether every point of the target's facing side has a clear line to it."""
    near = gather(field, observer, target, kinds)
    near = sift(field, near, corridor_of(observer, target), observer, target)
    if near == 0:
        return True
    if spine_across(field, near, observer, target) >= 0:
        return False
    axis = ray_between(observer.x, observer.y, target.x, target.y)
    if corridor_is_bare(field, near, observer, target) and (
        try_beam(field, near, observer, target, axis, 0.0, 0.0) == EMPTY
    ):
        return True
    count, eye = list_facing(field.rings, observer, target, points), 0
    if count == 0:  # The observer's centre is within the target, so no side faces it.
        return True
    # Both ends come first, as the likeliest to be hidden, and then every fourth point.
    for turn in range(-1, 2 * count):
        point = turn % count
        if turn > 0 and (point in (0, count - 1) or (point % 4 == 0) != (turn < count)):
            continue
        x, y = points[point, 0], points[point, 1]
        speck, found = speck_of(target, x, y, 0.0), STOPPED
        # The observer's middle, then each edge, starting with whichever saw the last point.
        for _ in range(3):
            ray = ray_between(observer.x, observer.y, x, y)
            if eye:
                back = tangent(field.rings, observer, x, y, 2.0 * eye - 3)
                ray = Ray(x, y, -back.dx, -back.dy)
            found = try_beam(field, near, observer, speck, ray, 0.0, 0.0)
            if found >= OPEN:
                break
            eye = (eye + 1) % 3
        verdict = CLEAR if found >= OPEN else search(field, near, observer, speck, len(field.beams))[0]
        if verdict == BLOCKED or (verdict == CLEAR and not sees_upwards(field, near, observer, target, x, y)):
            return False
    return True
