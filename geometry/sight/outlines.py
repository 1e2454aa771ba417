"""Kernel parts for a body's outline: its chords, tangents, furthest points and distances."""

import math

from geometry.compiled import inlined, inner
from geometry.shapes import Floats
from geometry.sight.packed import FAR, NUDGE, Body, Ray, along, in_strip, ray_between

_STRIDE = 8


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
    # Sides that are nearly parallel are slow to settle. Unless they cross, a corner is nearest.
    for one, other in ((a, b), (b, a)):
        for i in range(one.ring, one.ring_end):
            ax, ay = one.x + rings[i, 0], one.y + rings[i, 1]
            x, y = nearest(rings, other, ax, ay)
            if (x - ax) * (x - ax) + (y - ay) * (y - ay) <= across * across:
                return True
    return least <= 0
