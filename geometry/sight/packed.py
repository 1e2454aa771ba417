"""The arrays that the sight kernels read, and the meaning of their columns."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geometry.compiled import inner
from geometry.shapes import Floats

Indices = NDArray[np.int64]

FAR = 1e5
"""Stands for no limit."""
NUDGE = 1e-6
"""A line that touches a corner is tried this far outside it."""

BLOCKED, DOUBTFUL, CLEAR = 0, 1, 2

# Blockers, runs and bodies all start with a bounding circle.
X, Y, REACH = 0, 1, 2
# A blocker is solid between two heights. It has a slice of the runs and one of the spines.
LOW, HIGH, KIND, GROUP, RUNS, SPINES = 3, 4, 5, 6, 7, 9
# A run is a few consecutive edges.
EDGES = 3
# An edge is x0, y0, x1, y1 with the solid on its left, then the corner at its start: that point nudged
# outwards, and unit vectors to both neighbours. A spine is x0, y0, x1, y1 wholly inside its blocker.
CORNER, CONVEX, OWNER = 4, 10, 4
# A body has LOW and HIGH too, then a slice of the rings (empty for a circle) and one of the ignored groups.
RING, IGNORED = 5, 7
# A line is its two ends, then how many things it passes under.
OVERHEAD = 6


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
    """The blockers that may matter to the pair in hand."""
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


@inner
def body_at(bodies: Floats, row: int, x: float, y: float) -> Body:
    """A row of `bodies`, moved by x and y."""
    return Body(
        bodies[row, X] + x,
        bodies[row, Y] + y,
        bodies[row, REACH],
        bodies[row, LOW],
        bodies[row, HIGH],
        int(bodies[row, RING]),
        int(bodies[row, RING + 1]),
        int(bodies[row, IGNORED]),
        int(bodies[row, IGNORED + 1]),
    )
