"""A region that lies wholly within some squares of a grid, without the steps of their edge."""

import math

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from geometry import compiled
from geometry.compiled import Kernel, inner
from geometry.grids import Grid
from geometry.shapes import Flags, Indices

_WITHIN = 1.47
"""In squares: how far its edge may be from the far corner of an unmarked square beside it."""
_LONGEST = 48


@inner
def _may_cut(marked: Flags, corners: Indices, first: int, last: int) -> bool:
    """Whether a straight edge between these corners cuts off only a sliver, and takes in nothing."""
    x0, y0 = corners[first, 0], corners[first, 1]
    dx, dy = corners[last, 0] - x0, corners[last, 1] - y0
    length = math.sqrt(dx * dx + dy * dy)
    if length == 0:
        return False
    for i in range(first + 1, last):
        x, y = corners[i, 0] - x0, corners[i, 1] - y0
        out, juts = (x * dy - y * dx) / length, corners[i, 2] > 0
        if out < 0 or not -1 <= (x * dx + y * dy) / length <= length + 1:
            return False
        if (
            out + (1 if juts else (abs(dx) + abs(dy)) / length)
            > _WITHIN + 0.6 * juts * min(abs(dx), abs(dy)) / length
        ):
            return False
    steps = int(2 * length) + 1
    for step in range(steps):
        share = (step + 0.5) / steps
        if not marked[int(y0 + dy * share + 1e-6 * dx), int(x0 + dx * share - 1e-6 * dy)]:
            return False
    return True


@Kernel
def follow_edges(marked: Flags, starts: Indices, done: Flags, corners: Indices, kept: Indices) -> int:
    """Goes round the marked squares from the tops of `starts`. Lists each corner's x, y and ring."""
    count = 0
    for ring in range(len(starts)):
        y, x, dx, dy, size = starts[ring, 0], starts[ring, 1], 1, 0, 0
        while not (dx == 1 and done[y, x]):
            done[y, x] |= dx == 1
            x, y = x + dx, y + dy
            # The marked squares are on the right.
            right = marked[y + (dy + dx - 1) // 2, x + (dx - dy - 1) // 2]
            if not right or marked[y + (dy - dx - 1) // 2, x + (dx + dy - 1) // 2]:
                corners[size, 0], corners[size, 1], corners[size, 2], size = x, y, not right, size + 1
                dx, dy = (dy, -dx) if right else (-dy, dx)
        if not size:
            continue
        corners[size, 0], corners[size, 1], at = corners[0, 0], corners[0, 1], 0
        while at < size:
            kept[count, 0], kept[count, 1], kept[count, 2], count = (
                corners[at, 0],
                corners[at, 1],
                ring,
                count + 1,
            )
            onward = min(size, at + min(_LONGEST, size // 4 + 1))
            while onward > at + 1 and not _may_cut(marked, corners, at, onward):
                onward -= 1
            at = onward
    return count


def region_within(grid: Grid, marked: Flags) -> BaseGeometry:
    """Each node stands for the square round it."""
    padded = np.pad(marked, 1)
    starts = np.add(np.argwhere(padded[1:] & ~padded[:-1]), (1, 0))
    if not len(starts):
        return shapely.Polygon()
    compiled.expect(len(starts) * 1e-4)
    corners, kept = (np.empty((4 * len(starts) + 1, 3), np.int64) for _ in range(2))
    kept = kept[: follow_edges(padded, np.ascontiguousarray(starts), np.zeros_like(padded), corners, kept)]
    points = (kept[:, :2] - 1.5) * grid.step + (grid.left, grid.top)
    _, ring, sizes = np.unique(kept[:, 2], return_inverse=True, return_counts=True)
    whole = sizes[ring] > 2
    rings = shapely.linearrings(points[whole], indices=np.unique(ring[whole], return_inverse=True)[1])
    each = np.asarray(shapely.make_valid(shapely.polygons(rings), method="structure", keep_collapsed=False))
    holes = ~np.asarray(shapely.is_ccw(rings))
    # A patch loses the holes that are smaller than it. Any larger one that it meets lies round it.
    patches, gaps = each[~holes], each[holes]
    for patch, gap in shapely.STRtree(gaps).query(patches, predicate="intersects").T.tolist():
        if gaps[gap].envelope.area < each[~holes][patch].envelope.area:
            patches[patch] = patches[patch].difference(gaps[gap])
    return shapely.disjoint_subset_union_all(patches)


def rehearse() -> None:
    region_within(Grid(0.0, 0.0, 1.0, 1, 1), np.ones((1, 1), dtype=bool))
