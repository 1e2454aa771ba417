"""Kernel parts that prove a hidden mark to be out of full view, from every pose of a cell."""

import math

from geometry.compiled import inner
from geometry.proof.cells import EYE, MIDDLE, WOBBLE, body_in
from geometry.proof.convex import PIECE, clip, support
from geometry.shapes import Floats
from geometry.sight.beam import OPEN, try_beam
from geometry.sight.corridor import corridor_of, gather, sift
from geometry.sight.full_view import SHRINK, STEP, speck_of
from geometry.sight.outlines import tangent
from geometry.sight.packed import BLOCKED, CLEAR, OVERHEAD, VEIL, Body, Field, Ray, along, ray_between
from geometry.sight.search import search

# A mark is a target. It has a cell's two bodies, and a third: the real model, whose centre may be SPREAD
# away from CENTRE, anywhere in a polygon of SHIFTS, which is a slice of the rings.
WHOLE, HIDDEN, SPREAD, SHIFTS, CENTRE, MARK_COLUMNS = 18, 27, 28, 29, 31, 33
_PAD = 5e-4


@inner
def _patch(rings: Floats, marks: Floats, mark: int, axis: Ray, deep: float, wide: float) -> int:
    """Puts in PIECE every shift of a rectangle, which reaches `deep` along the axis and `wide` across it."""
    first, count = int(marks[mark, SHIFTS]), int(marks[mark, SHIFTS + 1] - marks[mark, SHIFTS])
    dx, dy = axis.dx, axis.dy
    for i in range(4):
        ahead = (wide if i & 1 else deep) + max(0.0, support(rings, first, count, dx, dy))
        left = (deep if i & 1 else wide) + max(0.0, support(rings, first, count, -dy, dx))
        rings[PIECE + i, 0], rings[PIECE + i, 1] = ahead * dx - left * dy, ahead * dy + left * dx
        dx, dy = -dy, dx
    sides = 4
    for i in range(count):
        at, after = first + i, first + (i + 1) % count
        edge = ray_between(rings[at, 0], rings[at, 1], rings[after, 0], rings[after, 1])
        nx, ny = edge.dy, -edge.dx
        more = deep * abs(nx * dx + ny * dy) + wide * abs(nx * dy - ny * dx)
        sides = clip(rings, PIECE, sides, nx, ny, support(rings, first, count, nx, ny) + more, _PAD)
    return sides


@inner
def _hides(
    field: Field, near: int, eye: Body, marks: Floats, mark: int, axis: Ray, deep: float, wide: float
) -> bool:
    """Whether the model's foot, or its top, is hidden all over a rectangle about a point of it."""
    target, line = body_in(marks, mark, WHOLE), field.line
    x, y = target.x + axis.x, target.y + axis.y
    end, reach = PIECE + _patch(field.rings, marks, mark, axis, deep + _PAD, wide + _PAD), 0.0
    for i in range(PIECE, end):
        reach = max(reach, field.rings[i, 0] ** 2 + field.rings[i, 1] ** 2)
    for level in range(2):
        speck = speck_of(target, x, y, float(level))
        patch = Body(x, y, math.sqrt(reach), speck.low, speck.high, PIECE, end, 0, 0)
        # The last clear line mostly starts from a good place.
        clear = try_beam(field, near, eye, patch, ray_between(line[0], line[1], x, y), 0.0, 0.0) >= OPEN
        clear = clear or try_beam(field, near, eye, patch, ray_between(eye.x, eye.y, x, y), 0.0, 0.0) >= OPEN
        for side in (1.0, -1.0):
            if not clear:
                back = tangent(field.rings, eye, x, y, side)
                clear = try_beam(field, near, eye, patch, Ray(x, y, -back.dx, -back.dy), 0.0, 0.0) >= OPEN
        verdict = CLEAR if clear else search(field, near, eye, patch, 48)[0]
        # Above a clear line that passes under nothing, all is clear.
        if verdict == BLOCKED or (verdict == CLEAR and not line[OVERHEAD]):
            return verdict == BLOCKED
    return False


@inner
def veiled(field: Field, cells: Floats, cell: int, marks: Floats, mark: int, kinds: int) -> bool:
    """Whether a point that `in_full_view` looks at is hidden, whichever pose looks at whichever model."""
    rings, eye, target = field.rings, body_in(cells, cell, EYE), body_in(marks, mark, WHOLE)
    grown = body_in(marks, mark, EYE)
    near = sift(field, gather(field, eye, grown, kinds), corridor_of(eye, grown), eye, grown)
    dx, dy = cells[cell, MIDDLE] - target.x, cells[cell, MIDDLE + 1] - target.y
    wobble, apart = cells[cell, WOBBLE] + marks[mark, SPREAD], math.sqrt(dx * dx + dy * dy)
    if near == 0 or apart - wobble < 2 * target.reach:
        return False
    sides = target.ring_end - target.ring
    if not sides:
        radius = target.reach - SHRINK
        middle, half = math.atan2(dy, dx), math.acos(radius / apart)
        drift = radius * wobble / (apart - wobble) * (1 + 1.2 * radius / (apart - wobble))
        # Both ends of the facing side are looked at, and some point within half a step of any other.
        last = float(field.line[VEIL])
        for turn, share in enumerate((last, -1.0, 1.0, 0.0, -0.5, 0.5)):
            if (turn and share == last) or (abs(share) < 1 and drift > 0.06):
                continue
            # Such a point drifts round the rim, and so only a little inwards.
            arc = drift + STEP / 2 * (abs(share) < 1)
            deep = min(radius, arc * arc / (4 * radius))
            cos, sin = math.cos(middle + share * half), math.sin(middle + share * half)
            axis = Ray((radius - deep) * cos, (radius - deep) * sin, cos, sin)
            if _hides(field, near, eye, marks, mark, axis, deep, min(radius, arc)):
                field.line[VEIL] = share
                return True
        return False
    faced = False
    for turn in range(sides + 1):
        i, j = target.ring + turn % sides, target.ring + (turn + 1) % sides
        edge = ray_between(rings[i, 0], rings[i, 1], rings[j, 0], rings[j, 1])
        faces = along(edge, dx, dy)[1] < -wobble
        before, faced = faced, faces
        k = target.ring + (turn + 2) % sides
        final = along(ray_between(rings[j, 0], rings[j, 1], rings[k, 0], rings[k, 1]), dx, dy)[1] >= -wobble
        if turn and faces and (final or not before or turn % (1 + sides // 8) == 0):
            length = along(edge, rings[j, 0], rings[j, 1])[0]
            for s in (min(SHRINK, length / 2), length - min(SHRINK, length / 2)):
                x, y = edge.x + edge.dx * s - edge.dy * SHRINK, edge.y + edge.dy * s + edge.dx * SHRINK
                if _hides(field, near, eye, marks, mark, Ray(x, y, 1.0, 0.0), 0.0, 0.0):
                    return True
    return False
