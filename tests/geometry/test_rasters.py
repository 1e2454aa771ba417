import numpy as np
import pytest
import shapely

from geometry.grids import Grid
from geometry.rasters import NEVER, least_under, nearest_sight, painted, stencil, walked

GRID = Grid.over((0, 0, 20, 10), 0.25)


def box(*bounds):
    return painted(GRID, shapely.box(*bounds))


def test_a_walk_is_straight_in_the_open_and_goes_round_a_wall():
    start, (x, y) = box(1.9, 0.9, 2.1, 1.1), np.meshgrid(GRID.xs, GRID.ys)
    assert walked(GRID, start) == pytest.approx(np.hypot(x - 2, y - 1), rel=0.008)
    # The first free row is at y = 7: up to (9, 7), along to (11, 7), and down. A hop may cut each corner.
    round_it = walked(GRID, start, box(9, 0, 11, 6.9))[GRID.nearest((18, 1))]
    assert round_it == pytest.approx(2 * np.hypot(7, 6) + 2, abs=2 * GRID.step)


def test_the_least_under_a_shape_is_that_of_every_node_in_it():
    values = np.random.default_rng(1).integers(0, NEVER, (20, 30, 2), np.uint8)
    shape = stencil(GRID, shapely.Polygon([(-1.5, -1), (1.2, -0.3), (0.4, 1.4)]))
    out = len(shape) // 2
    padded = np.pad(values, [(out, out), (out, out), (0, 0)], constant_values=NEVER)
    each = [padded[row : row + 20, column : column + 30] for row, column in np.argwhere(shape)]
    assert (least_under(values, shape) == np.min(each, axis=0)).all()


def inches_seen(areas, walls, x):
    """From eyes 2" up anywhere left of x = 2, to a top at 1.5" and to one at 9"."""
    eyes, tops = np.array([2.0]), np.array([1.5, 9.0])
    found = nearest_sight(areas, walls, [box(0, 0, 2, 10)], eyes, tops, box(0, 0, 20, 10), 36)
    return [None if each == NEVER else each * GRID.step for each in found[:, 20, round(x / GRID.step), 0]]


def test_a_line_sees_into_an_area_and_not_through_it():
    areas, walls = box(8, 0, 12, 10).astype(np.int64), np.zeros(GRID.shape)
    assert [inches_seen(areas, walls, x) for x in (6, 11, 14)] == [[4, 4], [9, 9], [None, None]]


def test_a_wall_hides_only_what_is_low_behind_it():
    assert inches_seen(np.zeros(GRID.shape, np.int64), 3.0 * box(8, 0, 8.5, 10), 10) == [None, 8]
