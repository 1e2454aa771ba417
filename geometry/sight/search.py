"""Kernel parts for one pair of bodies: find a clear line or prove that there is none, and judge full view.

The cheapest answers come first: a blocker's spine across the whole corridor, the line between the centres,
the lines that touch two things (exact in plan view), and then, where heights matter, ever narrower beams.
"""

import math
from typing import NamedTuple

from geometry.compiled import inlined, inner
from geometry.shapes import MM, Floats, Indices
from geometry.sight.packed import (
    BLOCKED,
    BOX,
    CLEAR,
    CONVEX,
    CORNER,
    DOUBTFUL,
    EDGES,
    EMPTY,
    FAR,
    GROUP,
    HIGH,
    KIND,
    LOW,
    NEXT,
    NUDGE,
    OPEN,
    OVERHEAD,
    OWNER,
    PAST,
    PIVOT,
    REACH,
    RUNS,
    SPINES,
    STOPPED,
    STOPPER,
    TOO_LOW,
    Body,
    Field,
    Ray,
    X,
    Y,
    along,
    chord,
    crossing,
    extent,
    in_strip,
    index,
    misses,
    put,
    ray_between,
    tangent,
    tip,
    try_beam,
    within,
)

NARROWEST_BEAM = 0.0005


class Corridor(NamedTuple):
    """The hull of two bounding circles."""

    axis: Ray
    length: float
    start: float
    end: float
    """The radii at either end."""
    sin: float
    cos: float
    """Of the angle at which its sides open."""


@inlined
def corridor_of(a: Body, b: Body) -> Corridor:
    axis = ray_between(a.x, a.y, b.x, b.y)
    length = along(axis, b.x, b.y)[0]
    if length <= abs(b.reach - a.reach) + NUDGE:
        return Corridor(axis, length, max(a.reach, b.reach), max(a.reach, b.reach), 0.0, 1.0)
    sin = (b.reach - a.reach) / length
    return Corridor(axis, length, a.reach, b.reach, sin, math.sqrt(1 - sin * sin))


@inlined
def touches(corridor: Corridor, x: float, y: float, radius: float) -> bool:
    s, side = along(corridor.axis, x, y)
    return (
        (abs(side) * corridor.cos - s * corridor.sin <= corridor.start + radius)
        & (s >= -corridor.start - radius)
        & (s <= corridor.length + corridor.end + radius)
    )


@inlined
def matters(blockers: Floats, ignored: Floats, blocker: int, a: Body, b: Body, kinds: int) -> bool:
    if not int(blockers[blocker, KIND]) & kinds:
        return False
    if blockers[blocker, HIGH] < min(a.low, b.low) or blockers[blocker, LOW] > max(a.high, b.high):
        return False
    counts = True
    for i in range(a.ignored, a.ignored_end):
        counts &= ignored[i] != blockers[blocker, GROUP]
    for i in range(b.ignored, b.ignored_end):
        counts &= ignored[i] != blockers[blocker, GROUP]
    return counts


@inlined
def walls_off(blockers: Floats, spines: Floats, rings: Floats, spine: int, a: Body, b: Body) -> bool:
    """Whether a spine that spans the corridor stands between the bodies, too high for any line."""
    wall = Ray(spines[spine, 0], spines[spine, 1], spines[spine, OWNER + 1], spines[spine, OWNER + 2])
    to_a, to_b = along(wall, a.x, a.y)[1], along(wall, b.x, b.y)[1]
    blocker = int(spines[spine, OWNER])
    if to_a * to_b >= 0 or blockers[blocker, LOW] > min(a.low, b.low):
        return False
    tall, short = (a, b) if a.high > b.high else (b, a)
    to_tall, to_short = (to_a, abs(to_b)) if a.high > b.high else (to_b, abs(to_a))
    top = blockers[blocker, HIGH]
    if top >= tall.high and abs(to_tall) > tall.reach and to_short > short.reach:
        return True
    nx, ny = (wall.dy, -wall.dx) if to_tall > 0 else (-wall.dy, wall.dx)
    before = abs(to_tall) - extent(rings, tall, nx, ny)
    if before <= 0 or to_short <= extent(rings, short, -nx, -ny):
        return False
    # The highest line runs from the tall body's front to the short one's back.
    share = before / (before + to_short + extent(rings, short, nx, ny))
    return bool(top >= tall.high + (short.high - tall.high) * share)


@inner
def clears_end(rings: Floats, x: float, y: float, side: float, a: Body, b: Body) -> bool:
    """Whether a line through a spine's end, which touches a on one side, has b on the same side as a."""
    ray = tangent(rings, a, x, y, side)
    nx, ny = -side * ray.dy, side * ray.dx
    return (b.x - x) * nx + (b.y - y) * ny + extent(rings, b, nx, ny) < -1e-3


@inlined
def shuts(field: Field, spine: int, corridor: Corridor, a: Body, b: Body) -> bool:
    """Whether the spine blocks every line. Its blocker is taken to matter."""
    spines, rings = field.spines, field.rings
    s0, y0 = along(corridor.axis, spines[spine, 0], spines[spine, 1])
    s1, y1 = along(corridor.axis, spines[spine, 2], spines[spine, 3])
    if y0 * y1 >= 0:
        return False
    out0 = abs(y0) * corridor.cos - s0 * corridor.sin > corridor.start
    out1 = abs(y1) * corridor.cos - s1 * corridor.sin > corridor.start
    if not (out0 and out1) and a.ring == a.ring_end and b.ring == b.ring_end:
        return False
    # An end that is within the corridor of two circles may still be clear of the outlines in them.
    return (
        walls_off(field.blockers, spines, rings, spine, a, b)
        and (out0 or clears_end(rings, spines[spine, 0], spines[spine, 1], -math.copysign(1.0, y0), a, b))
        and (out1 or clears_end(rings, spines[spine, 2], spines[spine, 3], -math.copysign(1.0, y1), a, b))
    )


@inlined
def still_blocks(field: Field, spine: int, corridor: Corridor, a: Body, b: Body, kinds: int) -> bool:
    """Whether the spine that settled an earlier pair settles this one, as it mostly does."""
    return (
        spine >= 0
        and shuts(field, spine, corridor, a, b)
        and matters(field.blockers, field.ignored, index(field.spines, spine, OWNER), a, b, kinds)
    )


@inlined
def gather(field: Field, a: Body, b: Body, kinds: int) -> int:
    """Lists the blockers that come near the corridor, and returns their count."""
    blockers, corridor, near, i = field.blockers, corridor_of(a, b), 0, 0
    while i < len(blockers):
        onward = PAST
        if touches(corridor, blockers[i, X], blockers[i, Y], blockers[i, REACH]):
            if matters(blockers, field.ignored, i, a, b, kinds):
                field.near[near], near = i, near + 1
            else:
                onward = NEXT
        i = index(blockers, i, onward)
    return near


@inlined
def sift(field: Field, near: int, corridor: Corridor, a: Body, b: Body) -> int:
    """Keeps the listed blockers whose boxes come near the corridor. A circle is a loose fit for most."""
    blockers, axis, kept = field.blockers, corridor.axis, 0
    for place in range(near):
        i = max(0, int(field.near[place]))
        box = Ray(blockers[i, BOX], blockers[i, BOX + 1], blockers[i, BOX + 2], blockers[i, BOX + 3])
        long, wide = blockers[i, BOX + 4], blockers[i, BOX + 5]
        (sa, ya), (sb, yb) = along(box, a.x, a.y), along(box, b.x, b.y)
        sin, cos = box.dy * axis.dx - box.dx * axis.dy, box.dx * axis.dx + box.dy * axis.dy
        aside = abs(along(axis, box.x, box.y)[1]) - long * abs(sin) - wide * abs(cos) - max(a.reach, b.reach)
        past = max(min(sa - a.reach, sb - b.reach), -max(sa + a.reach, sb + b.reach)) - long
        beside = max(min(ya - a.reach, yb - b.reach), -max(ya + a.reach, yb + b.reach)) - wide
        field.near[kept] = i
        kept += int(max(aside, past, beside) < 1e-3)
    return kept


@inlined
def spine_across(field: Field, near: int, a: Body, b: Body) -> int:
    """A spine that blocks the whole corridor, or -1."""
    blockers, corridor = field.blockers, corridor_of(a, b)
    for i in range(near):
        blocker = max(0, int(field.near[i]))
        if misses(blockers, blocker, corridor.axis, 0.0, 0.0):
            continue
        for spine in range(index(blockers, blocker, SPINES), index(blockers, blocker, SPINES + 1)):
            if shuts(field, spine, corridor, a, b):
                return spine
    return -1


@inlined
def grazes(corners: Floats, corner: int, dx: float, dy: float) -> bool:
    """Whether a line in this direction can touch the corner without entering its blocker."""
    before = dx * corners[corner, 3] - dy * corners[corner, 2]
    return bool(before * (dx * corners[corner, 5] - dy * corners[corner, 4]) > -1e-3)


@inlined
def may_pivot(edges: Floats, edge: int, a: Body, b: Body) -> bool:
    """Whether a line to the body that looks smaller from this corner can touch it and stay outside."""
    x, y = edges[edge, CORNER], edges[edge, CORNER + 1]
    from_a, from_b = (a.x - x) ** 2 + (a.y - y) ** 2, (b.x - x) ** 2 + (b.y - y) ** 2
    body = a if a.reach * a.reach * from_b < b.reach * b.reach * from_a else b
    before = (body.x - x) * edges[edge, CORNER + 3] - (body.y - y) * edges[edge, CORNER + 2]
    after = (body.x - x) * edges[edge, CORNER + 5] - (body.y - y) * edges[edge, CORNER + 4]
    return bool(before * after >= 0 or min(abs(before), abs(after)) <= body.reach + 1e-3)


@inlined
def may_meet(rings: Floats, body: Body, x: float, y: float, radius: float) -> bool:
    squared = (x - body.x) ** 2 + (y - body.y) ** 2
    if squared > (radius + body.reach) ** 2:
        return False
    if body.ring == body.ring_end or squared <= radius * radius:
        return True
    apart = math.sqrt(squared)
    return apart - radius <= extent(rings, body, (x - body.x) / apart, (y - body.y) / apart)


@inner
def list_corners(field: Field, near: int, a: Body, b: Body) -> int:
    """The blockers' corners in the corridor, and the points where their edges cross either outline."""
    runs, edges, corners, corridor, count = field.runs, field.edges, field.corners, corridor_of(a, b), 0
    for i in range(near):
        blocker = max(0, int(field.near[i]))
        for run in range(index(field.blockers, blocker, RUNS), index(field.blockers, blocker, RUNS + 1)):
            x, y, reach = runs[run, X], runs[run, Y], runs[run, REACH]
            if not touches(corridor, x, y, reach):
                continue
            first, last = index(runs, run, EDGES), index(runs, run, EDGES + 1)
            for edge in range(first, last):
                cx, cy = edges[edge, CORNER], edges[edge, CORNER + 1]
                if edges[edge, CONVEX] and touches(corridor, cx, cy, 0.0) and may_pivot(edges, edge, a, b):
                    for column in range(6):
                        corners[count, column] = edges[edge, CORNER + column]
                    count += 1
            for body in (a, b):
                if not may_meet(field.rings, body, x, y, reach):
                    continue
                for edge in range(first, last):
                    dx, dy = edges[edge, CORNER + 4], edges[edge, CORNER + 5]
                    ray = Ray(edges[edge, 0] + dy * NUDGE, edges[edge, 1] - dx * NUDGE, dx, dy)
                    length, ahead = (
                        along(ray, edges[edge, 2], edges[edge, 3])[0],
                        along(ray, body.x, body.y)[0],
                    )
                    if ahead < -body.reach - NUDGE or ahead > length + body.reach + NUDGE:
                        continue
                    for s in chord(field.rings, body, ray, 0.0):
                        if -NUDGE <= s <= length + NUDGE:
                            put(corners, count, ray.x + s * dx, ray.y + s * dy, 0.0, 0.0)
                            corners[count, 4] = corners[count, 5] = 0.0
                            count += 1
    return count


@inlined
def passes_by(body: Body, x: float, y: float, dx: float, dy: float) -> bool:
    """Whether the line through a point, in a direction of any length, misses the body's circle."""
    return ((body.y - y) * dx - (body.x - x) * dy) ** 2 > body.reach * body.reach * (dx * dx + dy * dy)


@inlined
def lies_left(corners: Floats, corner: int, dx: float, dy: float) -> float:
    """Above 0 if the corner's blocker is to the left of a line that touches it in this direction."""
    return float(
        dx * (corners[corner, 3] + corners[corner, 5]) - dy * (corners[corner, 2] + corners[corner, 4])
    )


@inner
def try_tangents(field: Field, near: int, a: Body, b: Body) -> int:
    """Tries each line that touches a corner and either an outline or another corner.

    A clear line can be rolled to the left until an outline stops it, or else a corner on its right and a
    later one on its left. So no other two corners need be tried.
    """
    corners, count, best = field.corners, list_corners(field, near, a, b), STOPPED
    axis, line, recent, earlier = ray_between(a.x, a.y, b.x, b.y), field.line, -1, -1
    front = extent(field.rings, a, axis.dx, axis.dy)
    back = along(axis, b.x, b.y)[0] - extent(field.rings, b, -axis.dx, -axis.dy)
    for turn in range(2 * count):
        i = turn if turn < count else turn - count
        x, y = corners[i, 0], corners[i, 1]
        for j in range(-4 if turn < count else 0, 0 if turn < count else i):
            if j < 0:
                ray = tangent(field.rings, a if j < -2 else b, x, y, 1.0 if j & 1 else -1.0)
                dx, dy = ray.dx, ray.dy
            else:
                dx, dy = corners[j, 0] - x, corners[j, 1] - y
                if lies_left(corners, i, dx, dy) > 1e-7 or lies_left(corners, j, dx, dy) < -1e-7:
                    continue
            if passes_by(a, x, y, dx, dy) or passes_by(b, x, y, dx, dy):
                continue
            ray = Ray(x, y, dx, dy) if j < 0 else ray_between(x, y, x + dx, y + dy)
            if not grazes(corners, i, ray.dx, ray.dy) or (j >= 0 and not grazes(corners, j, ray.dx, ray.dy)):
                continue
            # The edges that stopped the last few lines mostly stop this one.
            again = False
            for edge in (recent, earlier):
                s = crossing(field.edges, edge, ray) if edge >= 0 else FAR
                again |= s < FAR and front < along(axis, x + s * ray.dx, y + s * ray.dy)[0] < back
            # Where outlines lie side by side, their centres do not tell which way the line runs.
            ahead = along(ray, b.x, b.y)[0] - along(ray, a.x, a.y)[0]
            forward = ray.dx * axis.dx + ray.dy * axis.dy
            for way in (1.0, -1.0):
                if way * ahead > -a.reach - b.reach and not (again or (front < back and way * forward <= 0)):
                    turned, line[STOPPER + 2] = Ray(x, y, way * ray.dx, way * ray.dy), -1
                    best = max(best, try_beam(field, near, a, b, turned, 0.0, 0.0))
                    if best >= OPEN:
                        line[PIVOT], line[PIVOT + 1] = x, y
                        return best
                    if line[STOPPER + 2] >= 0 and line[STOPPER + 2] != recent:
                        recent, earlier = int(line[STOPPER + 2]), recent
    return best


@inner
def try_ledges(field: Field, near: int, a: Body, b: Body) -> bool:
    """Tries the best lines over and under each edge that crosses the middle of the corridor.

    Past a straight edge, those run from one body's nearest point to the other's furthest.
    """
    blockers, runs, edges, corridor = field.blockers, field.runs, field.edges, corridor_of(a, b)
    count = 0
    for i in range(near):
        blocker = int(field.near[i])
        if blockers[blocker, HIGH] >= max(a.high, b.high) and blockers[blocker, LOW] <= min(a.low, b.low):
            continue
        for run in range(int(blockers[blocker, RUNS]), int(blockers[blocker, RUNS + 1])):
            for edge in range(int(runs[run, EDGES]), int(runs[run, EDGES + 1])):
                s0, y0 = along(corridor.axis, edges[edge, 0], edges[edge, 1])
                s1, y1 = along(corridor.axis, edges[edge, 2], edges[edge, 3])
                if y0 * y1 <= 0 and max(s0, s1) > 0 and min(s0, s1) < corridor.length:
                    dx, dy = edges[edge, CORNER + 5], -edges[edge, CORNER + 4]
                    seen = False
                    for j in range(count):
                        seen |= abs(field.corners[j, 0] * dy - field.corners[j, 1] * dx) < 0.01
                    field.corners[count, 0], field.corners[count, 1] = dx, dy
                    count += not seen
    for j in range(2 * count):
        way = 1.0 if j & 1 else -1.0
        dx, dy = way * field.corners[j // 2, 0], way * field.corners[j // 2, 1]
        (ax, ay), (bx, by), inset = tip(field.rings, a, dx, dy), tip(field.rings, b, dx, dy), 1 - 1e-4
        ray = ray_between(a.x + ax * inset, a.y + ay * inset, b.x + bx * inset, b.y + by * inset)
        if try_beam(field, near, a, b, ray, 0.0, 0.0) >= OPEN:
            return True
    return False


@inner
def try_beams(field: Field, near: int, a: Body, b: Body, most: int) -> int:
    """Halves the set of all plan lines until each part is shown blocked, or its middle line is clear."""
    corridor, cells = corridor_of(a, b), field.cells
    pivot = a if a.reach < b.reach else b
    furthest = corridor.length + max(a.reach, b.reach)
    apart = corridor.length > a.reach + b.reach
    fan = math.asin((a.reach + b.reach) / corridor.length) if apart else math.pi
    put(cells, 0, math.atan2(corridor.axis.dy, corridor.axis.dx), fan, 0.0, pivot.reach)
    done, count, verdict = 0, 1, BLOCKED
    while done < count:
        angle, turn, offset, slide = cells[done, 0], cells[done, 1], cells[done, 2], cells[done, 3]
        done += 1
        dx, dy = math.cos(angle), math.sin(angle)
        ray = Ray(pivot.x - dy * offset, pivot.y + dx * offset, dx, dy)
        if turn < 0.8:
            width = (slide + abs(offset) * (1 - math.cos(turn))) / math.cos(turn)
            if try_beam(field, near, a, b, ray, width, math.tan(turn)) < OPEN:
                continue
        if try_beam(field, near, a, b, ray, 0.0, 0.0) >= OPEN:
            return CLEAR
        if count + 2 > most or slide + turn * furthest < NARROWEST_BEAM:
            verdict = DOUBTFUL
            if most < len(cells):
                break
            continue
        for side in (-0.5, 0.5):
            if turn * furthest > 2 * slide:
                put(cells, count, angle + side * turn, turn / 2, offset, slide)
            else:
                put(cells, count, angle, turn, offset + side * slide, slide / 2)
            count += 1
    return verdict


@inner
def mark_too_high(field: Field, near: int, tall: Body, short: Body) -> None:
    """Marks the walls that stand so near the shorter body that every line has come down to them by then."""
    blockers, runs, edges, corridor = field.blockers, field.runs, field.edges, corridor_of(tall, short)
    axis, wide = corridor.axis, max(corridor.start, corridor.end)
    front = extent(field.rings, tall, axis.dx, axis.dy)
    back = corridor.length + extent(field.rings, short, axis.dx, axis.dy)
    for i in range(near if front < back else 0):
        blocker = max(0, int(field.near[i]))
        if not short.high < blockers[blocker, HIGH] < tall.high:
            continue
        start = front + (back - front) * (tall.high - blockers[blocker, HIGH]) / (tall.high - short.high)
        beyond, first, last = True, index(blockers, blocker, RUNS), index(blockers, blocker, RUNS + 1)
        for edge in range(index(runs, first, EDGES), index(runs, last - 1, EDGES + 1)):
            s0, y0 = along(axis, edges[edge, 0], edges[edge, 1])
            s1, y1 = along(axis, edges[edge, 2], edges[edge, 3])
            beyond &= in_strip(s0, y0, s1, y1, wide)[0] > start
        field.near[len(blockers) + blocker] = beyond


@inner
def search(field: Field, near: int, a: Body, b: Body, beams: int) -> tuple[int, int]:
    """BLOCKED, DOUBTFUL or CLEAR, and the spine that settled it or -1. A clear line runs from a to b.

    It tries up to so many `beams`. With none, a pair is blocked if the likely lines are.
    """
    spine = spine_across(field, near, a, b)
    if spine >= 0:
        return BLOCKED, spine
    # One order for each pair, so that both ways agree.
    swapped = (b.x, b.y, b.low, b.high, b.reach) < (a.x, a.y, a.low, a.high, a.reach)
    first, second = (b, a) if swapped else (a, b)
    if a.high != b.high:
        mark_too_high(field, near, a if a.high > b.high else b, b if a.high > b.high else a)
    best = try_beam(field, near, first, second, ray_between(first.x, first.y, second.x, second.y), 0.0, 0.0)
    if best == TOO_LOW and try_ledges(field, near, first, second):
        best = OPEN
    if best < OPEN:
        best = max(best, try_tangents(field, near, first, second))
    for i in range(near):
        field.near[len(field.blockers) + int(field.near[i])] = False
    verdict = CLEAR if best >= OPEN else BLOCKED
    if beams and (best == TOO_LOW or (best == STOPPED and within(field.rings, first, second, 0.0, 0.0))):
        verdict = try_beams(field, near, first, second, beams)
    if verdict == CLEAR and swapped:
        for i in range(3):
            field.line[i], field.line[i + 3] = field.line[i + 3], field.line[i]
    return verdict, -1


@inlined
def rule_on(field: Field, a: Body, b: Body, kinds: int, spines: Indices, own: int) -> int:
    """Searches, but first tries the spine that last blocked anything and the one remembered at `own`."""
    last, corridor = len(spines) - 1, corridor_of(a, b)
    if still_blocks(field, spines[last], corridor, a, b, kinds):
        return BLOCKED
    if spines[own] != spines[last] and still_blocks(field, spines[own], corridor, a, b, kinds):
        spines[last] = spines[own]
        return BLOCKED
    near = sift(field, gather(field, a, b, kinds), corridor, a, b)
    verdict, spine = search(field, near, a, b, len(field.cells))
    if spine >= 0:
        spines[last] = spines[own] = spine
    return verdict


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
        elif search(field, near, observer, speck, len(field.cells))[0] == BLOCKED:
            return False
        else:
            level, jump, overhead = level + 1, top, line[OVERHEAD]
            ray = ray_between(line[0], line[1], x, y)
    return True


@inner
def in_full_view(field: Field, observer: Body, target: Body, kinds: int, points: Floats) -> bool:
    """Whether every point of the target's facing side has a clear line to it."""
    near = sift(
        field, gather(field, observer, target, kinds), corridor_of(observer, target), observer, target
    )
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
        verdict = CLEAR if found >= OPEN else search(field, near, observer, speck, len(field.cells))[0]
        if verdict == BLOCKED or (verdict == CLEAR and not sees_upwards(field, near, observer, target, x, y)):
            return False
    return True
