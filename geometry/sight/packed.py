"""The arrays that the sight kernels read, and lines in plan view."""

import math
from typing import NamedTuple

from geometry.compiled import inlined, inner
from geometry.shapes import Floats

FAR = 1e5
"""Stands for no limit."""
NUDGE = 1e-6
"""A line that touches a corner is tried this far outside it."""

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
# outwards, unit vectors to both neighbours, and whether it is convex.
CORNER, CONVEX = 4, 10
# A spine is x0, y0, x1, y1 wholly inside a blocker, then that blocker and its own unit direction.
OWNER = 4
# A body has LOW and HIGH too, then a slice of the rings (empty for a circle) and one of the ignored groups.
RING, IGNORED = 5, 7
BLOCKER_COLUMNS, RUN_COLUMNS, EDGE_COLUMNS, SPINE_COLUMNS, BODY_COLUMNS = 19, 5, 11, 7, 9
# A line is its two ends, then how many things it passes under. After it come the blocker, run and edge that
# last stopped one, the corner that it was found to touch, and where on a rim something was last hidden.
OVERHEAD, STOPPER, PIVOT, VEIL = 6, 7, 10, 12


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
    """Those that a line between the pair may touch."""
    cuts: Floats
    beams: Floats
    """Those still to be tried. Each is a direction and an offset, with how far each may vary."""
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
