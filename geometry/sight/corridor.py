"""Kernel parts for the ground between two bodies: the blockers near it, and the spines that shut it."""

import math
from typing import NamedTuple

from geometry.compiled import inlined, inner
from geometry.shapes import Floats
from geometry.sight.outlines import extent, tangent
from geometry.sight.packed import (
    BOX,
    GROUP,
    HIGH,
    KIND,
    LOW,
    NEXT,
    NUDGE,
    OWNER,
    PAST,
    REACH,
    SPINES,
    Body,
    Field,
    Ray,
    X,
    Y,
    along,
    index,
    misses,
    ray_between,
)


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
