import math

import pytest
import shapely

from geometry.distance import depth_in, furthest, gap, gaps, room_in, wholly_inside, within
from geometry.shapes import Footprint, Shape, waist

SQUARE = shapely.box(0, 0, 10, 10)


def disc(x, y, size=2.0):
    return Footprint(Shape.round(size), (x, y))


def hull(x, y, facing=0.0):
    return Footprint(Shape.rectangle(6, 4), (x, y), facing)


def test_tangent_bases_have_no_gap_and_do_not_overlap():
    assert gap(disc(0, 0), disc(2, 0)) == 0
    assert depth_in(disc(0, 0), disc(2, 0).core) + 1 == pytest.approx(0)
    assert depth_in(disc(0, 0), disc(1.99, 0).core) + 1 == pytest.approx(0.01)


def test_within_includes_its_limit():
    assert within(2 + 9e-7, 2)
    assert not within(2 + 2e-6, 2)


@pytest.mark.parametrize("facing", [0, 30, 77, 90])
def test_an_oval_is_within_two_thousandths_of_true(facing):
    wall = Footprint(Shape.rectangle(2, 40), (11, 0))
    reach = math.hypot(3 * math.cos(math.radians(facing)), 2 * math.sin(math.radians(facing)))
    assert gap(Footprint(Shape.oval(6, 4), (0, 0), facing), wall) == pytest.approx(10 - reach, abs=0.002)


def test_many_gaps_at_once():
    found = gaps([disc(0, 0), hull(0, 0)], [disc(6, 6), hull(10, 0, 90)])
    assert found.ravel() == pytest.approx([math.hypot(6, 6) - 2, 7, 4, 5])


def test_wholly_within_a_distance_asks_about_the_furthest_point():
    assert furthest(disc(6, 0), hull(0, 0)) == pytest.approx(4)
    assert furthest(hull(7, 0), disc(0, 0)) == pytest.approx(math.hypot(10, 2) - 1)


@pytest.mark.parametrize(
    ("footprint", "room"), [(disc(1, 5), 0), (disc(0.5, 5), -0.5), (hull(4, 5), 1), (hull(2, 5), -1)]
)
def test_room_inside_a_region(footprint, room):
    assert room_in(footprint, SQUARE) == pytest.approx(room)
    assert wholly_inside(footprint, SQUARE) == (room >= 0)


@pytest.mark.parametrize(
    ("footprint", "depth"), [(disc(-2, 5), -1), (disc(-0.7, 5), 0.3), (hull(-2.5, 5), 0.5)]
)
def test_depth_into_a_region(footprint, depth):
    assert depth_in(footprint, SQUARE) == pytest.approx(depth, abs=0.01)


@pytest.mark.parametrize(("left", "radius"), [(-0.5, 0.5), (0.5, 0.005)])
def test_a_waist_lies_within_its_outline_or_is_a_speck(left, radius):
    shape = Shape.outline(((left, -2), (3, -2), (3, 2), (left, 2)))
    assert waist(shape).radius == pytest.approx(radius)
