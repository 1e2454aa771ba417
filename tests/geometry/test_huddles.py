from itertools import combinations

import numpy as np
import pytest
import shapely

from geometry.grids import Grid
from geometry.huddles import (
    ALLOWED,
    BARRED,
    LINKED,
    SNUG,
    extent,
    gaps_round,
    huddles,
    marked,
    mirrored,
    spiral,
)
from geometry.rasters import painted

GRID = Grid.over((-2, -3, 20, 12), 0.25)
WEDGE = np.array([(0.0, 0.0), (3.1, 0.0), (0.0, 3.1)])


def test_a_body_and_the_mirror_of_another_mark_the_centres_at_which_they_overlap():
    hull = shapely.box(4.03, 2.03, 9.03, 5.03)
    body = extent(shapely.get_coordinates(hull)) + mirrored(extent(WEDGE))
    found = marked(GRID, np.array([body, extent(WEDGE - 99)]), np.array([4, 1], np.uint8))
    overlaps = shapely.intersects(shapely.polygons(GRID.points()[:, None] + WEDGE), hull)
    assert (found.ravel() == 4 * overlaps).all() and overlaps.any()


def test_the_gap_to_a_disc_is_never_too_long():
    lengths = np.hypot(*(np.indices((41, 41)) - 20)) * 0.25
    found = gaps_round(extent(np.zeros((1, 2))) + 1.5, 0.25, 20) + 1.5
    assert (found <= lengths + 1e-9).all() and found == pytest.approx(lengths, rel=0.005)


def gathered(region, count, seed):
    """Centres from 1.5" apart, each within 3" of another and 10" of all. Off the region a spot costs 1."""
    lengths = np.hypot(*(np.indices((81, 81)) - 40)) * GRID.step
    cases = (lengths < 1.5) | (lengths > 10), lengths > 3, lengths > 1.65
    pairs = np.select(cases, (BARRED, ALLOWED, LINKED), SNUG).astype(np.uint8)[None, None]
    costs, first = 1.0 - painted(GRID, region)[None], np.ravel_multi_index(GRID.nearest(seed), GRID.shape)
    found = huddles(costs, np.zeros(count, np.int64), pairs, np.array([first]), spiral(40), 0.001)
    return [GRID.points(each) for each in found]


def test_a_group_bends_round_a_corner_to_keep_on_cheap_ground():
    corner = shapely.LineString([(8, 1), (2, 1), (2, 7)]).buffer(0.1)
    (spots,) = gathered(corner, 9, (2, 1))
    assert shapely.intersects_xy(corner, *spots.T).all()
    assert min(np.hypot(*(a - b)) for a, b in combinations(spots, 2)) >= 1.5


def test_in_the_open_a_group_is_nearly_as_tight_as_a_honeycomb():
    # 19 cells make a hexagon whose outermost centres are two pitches out.
    (spots,) = gathered(shapely.box(0, -2, 18, 12), 19, (9, 5))
    assert np.hypot(*(spots - (9, 5)).T).max() <= 1.25 * 2 * 1.5
    assert gathered(shapely.box(0, -2, 18, 12), 60, (9, 5)) == []
