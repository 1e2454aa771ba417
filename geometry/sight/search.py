"""Kernel parts for one pair of bodies: find a clear line, or prove that there is none.

The cheapest answers come first: a blocker's spine across the whole corridor, the line between the centres,
the lines that touch two things (exact in plan view), and then, where heights matter, ever narrower beams.
"""

import math

from geometry.compiled import inlined, inner
from geometry.shapes import Floats, Indices
from geometry.sight.beam import OPEN, STOPPED, TOO_LOW, try_beam
from geometry.sight.corridor import corridor_of, gather, sift, spine_across, still_blocks, touches
from geometry.sight.outlines import chord, extent, tangent, tip, within
from geometry.sight.packed import (
    BLOCKED,
    CLEAR,
    CONVEX,
    CORNER,
    DOUBTFUL,
    EDGES,
    FAR,
    HIGH,
    LOW,
    NUDGE,
    PIVOT,
    REACH,
    RUNS,
    STOPPER,
    Body,
    Field,
    Ray,
    X,
    Y,
    along,
    crossing,
    in_strip,
    index,
    put,
    ray_between,
)

NARROWEST_BEAM = 0.0005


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
    corridor, beams = corridor_of(a, b), field.beams
    pivot = a if a.reach < b.reach else b
    furthest = corridor.length + max(a.reach, b.reach)
    apart = corridor.length > a.reach + b.reach
    fan = math.asin((a.reach + b.reach) / corridor.length) if apart else math.pi
    put(beams, 0, math.atan2(corridor.axis.dy, corridor.axis.dx), fan, 0.0, pivot.reach)
    done, count, verdict = 0, 1, BLOCKED
    while done < count:
        angle, turn, offset, slide = beams[done, 0], beams[done, 1], beams[done, 2], beams[done, 3]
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
            if most < len(beams):
                break
            continue
        for side in (-0.5, 0.5):
            if turn * furthest > 2 * slide:
                put(beams, count, angle + side * turn, turn / 2, offset, slide)
            else:
                put(beams, count, angle, turn, offset + side * slide, slide / 2)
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
    verdict, spine = search(field, near, a, b, len(field.beams))
    if spine >= 0:
        spines[last] = spines[own] = spine
    return verdict
