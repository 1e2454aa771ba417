"""Kernel parts for full visibility: every point of the target's facing side has a clear line to it."""

import math

from geometry.compiled import inner
from geometry.shapes import MM, Floats
from geometry.sight.outlines import along, ray_between
from geometry.sight.packed import BLOCKED, EDGES, LOW, REACH, RUNS, Body, Field, X, Y
from geometry.sight.search import corridor_of, gather, search, touches
from geometry.sight.sections import EMPTY, OPEN, try_beam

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
        for run in range(int(field.blockers[blocker, RUNS]), int(field.blockers[blocker, RUNS + 1])):
            if not touches(corridor, runs[run, X], runs[run, Y], runs[run, REACH]):
                continue
            for edge in range(int(runs[run, EDGES]), int(runs[run, EDGES + 1])):
                s0, y0 = along(corridor.axis, edges[edge, 0], edges[edge, 1])
                s1, y1 = along(corridor.axis, edges[edge, 2], edges[edge, 3])
                wide = max(corridor.start, corridor.end)
                beside = min(y0, y1) > wide or max(y0, y1) < -wide
                if not (
                    beside or max(s0, s1) < -corridor.start or min(s0, s1) > corridor.length + corridor.end
                ):
                    return False
    return True


@inner
def list_facing(rings: Floats, observer: Body, target: Body, points: Floats) -> int:
    """Points in order along the side of the shrunken target that faces the observer's centre."""
    dx, dy = observer.x - target.x, observer.y - target.y
    step, count = max(STEP, 7 * target.reach / (len(points) - 2 * len(rings))), 0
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
def in_full_view(field: Field, observer: Body, target: Body, kinds: int, points: Floats) -> bool:
    near, spine = gather(field, observer, target, kinds)
    if spine >= 0:
        return False
    axis = ray_between(observer.x, observer.y, target.x, target.y)
    if near == 0 or (
        corridor_is_bare(field, near, observer, target)
        and try_beam(field, near, observer, target, axis, 0.0, 0.0) == EMPTY
    ):
        return True
    foot = min(target.low + SHRINK, (target.low + target.high) / 2)
    tall = max(0.0, target.high - SHRINK - foot)
    # Where all that is in the way stands on the ground, the foot is the hardest part to see.
    levels = 1
    for i in range(near):
        if field.blockers[int(field.near[i]), LOW] > min(observer.low, target.low):
            levels = int(tall / STEP) + 2
    count = list_facing(field.rings, observer, target, points)
    for turn in range(count):
        point = count - 1 - turn // 2 if turn & 1 else turn // 2
        x, y = points[point, 0], points[point, 1]
        axis = ray_between(observer.x, observer.y, x, y)
        for level in range(levels):
            z = foot + tall * level / max(1, levels - 1)
            speck = Body(x, y, _SPECK, z, z + _SPECK, 0, 0, target.ignored, target.ignored_end)
            found = try_beam(field, near, observer, speck, axis, 0.0, 0.0)
            if found == EMPTY:
                break
            if found < OPEN:
                if search(field, observer, speck, kinds)[0] == BLOCKED:
                    return False
                near = gather(field, observer, target, kinds)[0]
    return True
