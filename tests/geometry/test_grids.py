import math

import numpy as np
import pytest
import shapely

from geometry.grids import Grid, grown, region_of, trace

GRID = Grid.over((0, 0, 20, 12), 0.1)
WEDGE = shapely.Polygon([(1, 1), (19, 2.03), (19, 3.51)])
SHAPE = shapely.Point(10.02, 8.03).buffer(3, quad_segs=64) - shapely.Point(10.5, 8).buffer(0.9)


def nodes_in(region):
    return shapely.contains_xy(region, *GRID.points().T).reshape(GRID.shape)


def test_tracing_finds_every_node_and_asks_about_few():
    truth, asked = nodes_in(SHAPE | WEDGE.buffer(0.11)), []

    def test(nodes):
        asked.extend(nodes)
        return truth.ravel()[nodes]

    assert (trace(GRID, test) == truth).all()
    assert len(asked) == len(set(asked)) < truth.size / 5


def test_a_region_holds_its_nodes_and_follows_the_true_edge():
    region = region_of(GRID, nodes_in(SHAPE))
    assert region.hausdorff_distance(SHAPE) < 0.06
    assert region.area == pytest.approx(math.pi * (3**2 - 0.9**2), rel=0.01)
    assert (nodes_in(region) != nodes_in(SHAPE)).sum() <= 15


def test_regions_of_nothing_and_of_everything():
    assert region_of(GRID, np.zeros(GRID.shape, dtype=bool)).is_empty
    assert region_of(GRID, np.ones(GRID.shape, dtype=bool)).covers(shapely.box(0.05, 0.05, 19.95, 11.95))


def test_growing_marks_a_disc():
    dot = np.zeros(GRID.shape, dtype=bool)
    dot[GRID.nearest((5, 5))] = True
    assert (grown(GRID, dot, 0.25) == nodes_in(shapely.Point(5, 5).buffer(0.25))).all()
