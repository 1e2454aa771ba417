"""Kernel parts for one line or beam in plan view: what it cuts, and the way past that.

Seen from the side, both bodies and all that the line cuts are rectangles. A row of `cuts` is one of them:
left, top, right, bottom.
"""

from geometry.compiled import inlined, inner
from geometry.shapes import Box, Floats
from geometry.sight.outlines import chord
from geometry.sight.packed import (
    EDGES,
    FAR,
    HIGH,
    LOW,
    OVERHEAD,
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
    misses,
    put,
)

STOPPED, TOO_LOW, OPEN, EMPTY = 0, 1, 2, 3
"""No height would help; no height happens to; a line passes; the plan line meets nothing at all."""
_GRAZE = 1e-8
_WIDE = 0.05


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
