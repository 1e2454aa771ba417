"""A grid over the table, the nodes at which some test holds, and the smooth region that they make."""

import math
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import shapely
from msgspec import Struct
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from geometry.shapes import Flags, Floats, Indices, Point

WIDEST_GAP = 0.45
"""Every node this far from the next is tested, so a patch that is missed is narrower than this."""
_TILE = 2.0


class Grid(Struct, frozen=True):
    """Nodes `step` apart, from the top left. Its arrays have a row for each y."""

    left: float
    top: float
    step: float
    rows: int
    columns: int

    @staticmethod
    def over(bounds: Sequence[float], step: float) -> "Grid":
        """The smallest that covers a box: left, top, right, bottom."""
        left, top, right, bottom = bounds
        rows, columns = (math.ceil(length / step - 1e-9) + 1 for length in (bottom - top, right - left))
        return Grid(left, top, step, rows, columns)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def xs(self) -> Floats:
        return self.left + self.step * np.arange(self.columns, dtype=float)

    @property
    def ys(self) -> Floats:
        return self.top + self.step * np.arange(self.rows, dtype=float)

    def points(self, nodes: Indices | None = None) -> Floats:
        nodes = np.arange(self.rows * self.columns) if nodes is None else nodes
        rows, columns = np.divmod(nodes, self.columns)
        return np.column_stack([self.left + self.step * columns, self.top + self.step * rows])

    def nearest(self, at: Point) -> tuple[int, int]:
        row, column = round((at[1] - self.top) / self.step), round((at[0] - self.left) / self.step)
        return min(max(row, 0), self.rows - 1), min(max(column, 0), self.columns - 1)


def trace(
    grid: Grid,
    test: Callable[[Indices], Flags],
    seams: NDArray[np.integer] | None = None,
    among: Flags | None = None,
    finely: Flags | None = None,
) -> Flags:
    """Where the test holds. It is asked about a coarse lattice, and then only along the edges that it finds.

    `seams` labels the nodes, so that both sides are tested wherever the label changes. Only the nodes marked
    in `among` are worked out, and the rest come back unmarked. Outside `finely`, an edge may be a node out.
    """
    among = np.ones(grid.shape, dtype=bool) if among is None else among
    found, known = np.zeros(grid.shape, dtype=bool), np.zeros(grid.shape, dtype=bool)
    tile = max(1, round(_TILE / grid.step))
    coarsest = 2 ** max(0, math.floor(math.log2(WIDEST_GAP / grid.step)))

    def ask(rows: Indices, columns: Indices) -> Flags:
        """Tests these nodes a tile at a time, because neighbours share their reasons. Marks the surprises."""
        order = np.argsort(rows // tile * grid.columns + columns // tile, kind="stable")
        answers = np.empty(len(rows), dtype=bool)
        answers[order] = test((rows * grid.columns + columns)[order])
        changed = answers != found[rows, columns]
        found[rows, columns], known[rows, columns] = answers, True
        return np.asarray(changed)

    stride = coarsest
    cells = np.logical_or.reduceat(among, np.arange(0, grid.rows, stride), axis=0)
    cells = np.logical_or.reduceat(cells, np.arange(0, grid.columns, stride), axis=1)
    corners = cells.copy()
    corners[1:] |= cells[:-1]
    corners[:, 1:] |= corners[:, :-1].copy()
    rows, columns = np.nonzero(corners)
    ask(rows * stride, columns * stride)
    known |= ~cells.repeat(stride, axis=0).repeat(stride, axis=1)[: grid.rows, : grid.columns]
    while stride > 1:
        stride //= 2
        level, settled = found[::stride, ::stride], known[::stride, ::stride]
        level[1::2, ::2] = level[:-1:2, ::2]
        level[:, 1::2] = level[:, :-1:2]
        wanted = _borders(level)
        if stride == 1 and finely is not None:
            known |= ~finely
        if seams is not None and 2 * stride == coarsest:
            wanted |= _borders(seams[::stride, ::stride])
        rows, columns = np.nonzero(wanted & ~settled)
        while len(rows):
            changed = ask(rows * stride, columns * stride)
            rows, columns = _unlike_neighbours(level, settled, rows[changed], columns[changed])
    return found & among


def _borders(values: NDArray[np.generic]) -> Flags:
    """The nodes that differ from one beside, above or below them."""
    marked = np.zeros(values.shape, dtype=bool)
    across, down = values[:, 1:] != values[:, :-1], values[1:] != values[:-1]
    for side in (marked[:, 1:], marked[:, :-1]):
        side |= across
    for side in (marked[1:], marked[:-1]):
        side |= down
    return marked


def _unlike_neighbours(
    values: Flags, known: Flags, rows: Indices, columns: Indices
) -> tuple[Indices, Indices]:
    height, width = values.shape
    near_rows = np.clip(rows[:, None] + (-1, -1, -1, 0, 0, 1, 1, 1), 0, height - 1)
    near_columns = np.clip(columns[:, None] + (-1, 0, 1, -1, 1, -1, 0, 1), 0, width - 1)
    near = near_rows, near_columns
    unlike = (values[near] != values[rows, columns, None]) & ~known[near]
    return np.divmod(np.unique((near_rows * width + near_columns)[unlike]), width)


def grown(grid: Grid, marked: Flags, by: float) -> Flags:
    """Marks every node within `by` of a marked one. The last two axes are the grid's."""
    reach = math.floor(by / grid.step + 1e-9)
    padded = np.pad(marked, [(0, 0)] * (marked.ndim - 2) + [(reach, reach)] * 2)
    found = np.zeros_like(marked)
    for row, column in np.ndindex(2 * reach + 1, 2 * reach + 1):
        if math.hypot(row - reach, column - reach) * grid.step <= by + 1e-9:
            found |= padded[..., row : row + grid.rows, column : column + grid.columns]
    return found


def region_of(grid: Grid, marked: Flags) -> BaseGeometry:
    """A region with smooth edges that holds the marked nodes and not the others."""
    if not marked.any():
        return shapely.Polygon()
    # A blur tells where between two nodes the edge runs.
    soft = np.pad(marked, 2, mode="edge").astype(np.float32) - 0.5
    for _ in range(2):
        soft = (soft[:-2] + 2 * soft[1:-1] + soft[2:]) / 4
        soft = (soft[:, :-2] + 2 * soft[:, 1:-1] + soft[:, 2:]) / 4
    soft = np.pad(np.where(marked, np.maximum(soft, 0.03), np.minimum(soft, -0.03)), 1, constant_values=-9)
    inside = soft > 0
    a, b, c, d = inside[:-1, :-1], inside[:-1, 1:], inside[1:, 1:], inside[1:, :-1]
    rows, columns = np.nonzero((a != b) | (b != c) | (c != d))
    # Each cell's top, right, bottom and left side. The edge crosses two of them, or all four.
    starts = np.stack([rows[:, None] + (0, 0, 1, 0), columns[:, None] + (0, 1, 0, 0)])
    steps = np.array([(0, 1, 0, 1), (1, 0, 1, 0)])[:, None, :]
    first, second = soft[tuple(starts)], soft[tuple(starts + steps)]
    crossed = (first > 0) != (second > 0)
    y, x = (starts + steps * first / np.where(crossed, first - second, 1) - 1)[:, crossed] * grid.step
    pieces = shapely.linestrings(np.column_stack([x + grid.left, y + grid.top]).reshape(-1, 2, 2))
    rings = shapely.line_merge(shapely.multilinestrings(np.asarray(pieces)))
    return cast(BaseGeometry, shapely.build_area(rings)).simplify(grid.step / 6)
