"""Rough answers for every node of a grid at once. They steer searches, and prove nothing."""

import math

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from geometry import compiled
from geometry.compiled import Kernel
from geometry.grids import Grid
from geometry.shapes import Flags, Floats, Indices

Steps = NDArray[np.uint8]
"""Distances in steps of the grid."""
NEVER = 255
_HOPS = np.array([(r, c) for r in range(4) for c in range(-3, 4) if (r, c) > (0, 0) and math.gcd(r, c) == 1])
_STRAIGHTER = 0.993
"""A walk made of hops is longer than the straight line by up to twice this."""
_MOST_SOURCES = 62


def painted(grid: Grid, region: BaseGeometry) -> Flags:
    """The nodes in the region."""
    found = np.zeros(grid.shape, dtype=bool)
    if not region.is_empty:
        (top, left), (bottom, right) = grid.nearest(region.bounds[:2]), grid.nearest(region.bounds[2:])
        rows, columns = slice(top, bottom + 1), slice(left, right + 1)
        shapely.prepare(region)
        found[rows, columns] = shapely.intersects_xy(region, grid.xs[columns], grid.ys[rows, None])
    return found


@Kernel
def _hop(found: Floats, blocked: Flags, hops: Indices, lengths: Floats, passes: int) -> None:
    rows, columns = found.shape
    for turn in range(passes):
        way, changed = 1 - 2 * (turn % 2), False
        for i in range(rows):
            for j in range(columns):
                row, column = (i, j) if way > 0 else (rows - 1 - i, columns - 1 - j)
                best = found[row, column]
                if best > 0 and not blocked[row, column]:
                    for k in range(len(hops)):
                        r, c = row - way * hops[k, 0], column - way * hops[k, 1]
                        if 0 <= r < rows and 0 <= c < columns:
                            best = min(best, found[r, c] + lengths[k])
                    changed = changed or best < found[row, column] - 0.01
                    found[row, column] = best
        if turn and not changed:
            break


def walked(grid: Grid, starts: Flags, blocked: Flags | None = None) -> Floats:
    """The inches from the nearest start, round what is blocked. Anything under three steps thick may leak."""
    passes = 2 if blocked is None else 8
    blocked = np.zeros_like(starts) if blocked is None else blocked
    found = np.where(starts & ~blocked, 0.0, np.inf)
    compiled.expect(found.size * 2e-5 * passes)
    _hop(found, blocked, _HOPS, np.hypot(*_HOPS.T) * grid.step * _STRAIGHTER, passes)
    return found


@Kernel
def _look(
    areas: Indices, walls: Floats, sources: Indices, wanted: Flags, eyes: Floats, tops: Floats, turns: int,
    last: Indices, found: Steps,
) -> None:  # fmt: skip
    """Follows parallel lines across the grid in each direction, and notes where each left every source."""
    rows, columns = areas.shape
    half = int(math.hypot(rows, columns) / 2) + 1
    for turn in range(turns):
        dx, dy = math.cos(math.tau * turn / turns) + 1e-9, math.sin(math.tau * turn / turns) + 1e-9
        for offset in range(-half, half + 1):
            x, y = columns / 2 - offset * dy + 0.25, rows / 2 + offset * dx + 0.25
            x0, x1, y0, y1 = (
                (0.01 - x) / dx,
                (columns - 0.01 - x) / dx,
                (0.01 - y) / dy,
                (rows - 0.01 - y) / dy,
            )
            first, end = max(min(x0, x1), min(y0, y1), -half), min(max(x0, x1), max(y0, y1), half)
            held, latest, wall_top = 0, 0, 0.0
            entered = before = -half - 1
            wall = newest = -half - 2
            last[:] = newest
            for at in range(math.ceil(first), math.floor(end) + 1):
                row, column = int(y + at * dy), int(x + at * dx)
                area, here = areas[row, column], sources[row, column]
                if area and area != latest:
                    before, entered, latest = entered, at, area
                if here != held:
                    for source in range(len(eyes)):
                        if (held & ~here) >> source & 1:
                            last[source] = newest = at - 1
                    held = here
                if walls[row, column]:
                    wall, wall_top = at, walls[row, column]
                    continue
                # A line sees out of one area and into another, and through none.
                horizon = before if area else entered
                if not wanted[row, column] or not (held or newest >= horizon):
                    continue
                for source in range(len(eyes)):
                    start = at if held >> source & 1 else last[source]
                    steps = min(at - start, NEVER - 1)
                    if start >= horizon and steps < found[0, row, column, source]:
                        for k in range(len(tops)):
                            rise = (eyes[source] - tops[k]) * (at - wall)
                            if wall <= start or rise >= (wall_top - tops[k]) * (at - start):
                                found[k, row, column, source] = min(steps, found[k, row, column, source])


def nearest_sight(
    areas: Indices, walls: Floats, sources: list[Flags], eyes: Floats, tops: Floats, wanted: Flags, turns: int
) -> Steps:
    """For each top, node and source: the shortest line from the source that reaches that height there.

    `areas` numbers the obscuring areas from 1, and `walls` has their heights. `tops` rise.
    """
    parts = [np.zeros((len(tops), *areas.shape, 0), np.uint8)]
    for first in range(0, len(sources), _MOST_SOURCES):
        some = slice(first, first + _MOST_SOURCES)
        bits = np.zeros(areas.shape, np.int64)
        for bit, source in enumerate(sources[some]):
            bits[source] |= 1 << bit
        parts.append(np.full((len(tops), *areas.shape, len(eyes[some])), NEVER, np.uint8))
        compiled.expect(areas.size * turns * 4e-6)
        _look(areas, walls, bits, wanted, eyes[some], tops, turns, np.zeros(len(eyes), np.int64), parts[-1])
    return np.concatenate(parts, axis=-1)


def least_under(values: Steps, shape: Flags) -> Steps:
    """At each node, the least value under a convex shape of odd size that is centred there."""
    (up, out), (rows, columns) = np.array(shape.shape) // 2, values.shape[:2]
    runs = [np.pad(values, [(up, up), (out, out)] + [(0, 0)] * (values.ndim - 2), constant_values=NEVER)]
    found = np.full_like(values, NEVER)
    for row, marks in enumerate(shape):
        if width := int(marks.sum()):
            # Two runs, each a power of two long, cover the row.
            while 2 ** len(runs) <= width:
                length = 2 ** (len(runs) - 1)
                runs.append(np.minimum(runs[-1][:, :-length], runs[-1][:, length:]))
            power, first = width.bit_length() - 1, int(marks.argmax())
            for start in {first, first + width - 2**power}:
                np.minimum(found, runs[power][row : row + rows, start : start + columns], out=found)
    return found


def stencil(grid: Grid, region: BaseGeometry) -> Flags:
    """A region about the origin, as `least_under` takes it."""
    out = math.ceil(max(map(abs, region.bounds)) / grid.step)
    along = grid.step * np.arange(-out, out + 1)
    found: Flags = shapely.intersects_xy(region.convex_hull, along, along[:, None])
    found[out, out] = True
    return found


def rehearse() -> None:
    grid, spot = Grid(0.0, 0.0, 1.0, 1, 1), np.ones((1, 1), dtype=bool)
    walked(grid, spot)
    nearest_sight(np.zeros((1, 1), np.int64), np.zeros((1, 1)), [spot], np.ones(1), np.ones(1), spot, 1)
