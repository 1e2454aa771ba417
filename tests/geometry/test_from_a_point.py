from random import Random

import shapely

from geometry.shapes import Footprint, Shape
from geometry.sight.from_a_point import seen_from
from geometry.sight.plain import clear_line


def test_a_slit_between_two_walls_is_found():
    walls = [shapely.box(4, -9, 5, 0.3), shapely.box(4, 0.301, 5, 9)]
    assert seen_from((0, 0.3005), shapely.box(10, -1, 11, 1), walls) is not None
    assert seen_from((0, 0), shapely.box(10, -1, 11, 1), walls) is None


def test_sight_from_a_point_agrees_with_the_plain_ruling():
    random, seen = Random(1), 0

    def base(x, y, size):
        at = random.uniform(*x), random.uniform(*y)
        return Footprint(Shape.rectangle(size, random.uniform(0.2, size)), at, random.uniform(0, 360))

    for _ in range(200):
        target = base((-9, -8), (-1, 1), 2)
        walls = [base((-10, -2), (-1.5, 1.5), 1.5).core for _ in range(4)]
        end = seen_from((0, 0), target.core, walls)
        assert (end is None) == (clear_line(Footprint(Shape.round(1e-5), (0, 0)), target, walls) is None)
        if end:
            seen += 1
            assert target.core.distance(shapely.Point(end)) < 1e-9
            assert not shapely.intersects(walls, shapely.LineString([(0, 0), end])).any()
    assert 40 < seen < 160
