"""What the proof adds to a shape or a scene must lie within what is really there."""

import pytest
import shapely

from geometry.proof.limbs import limbs
from geometry.proof.seams import sealed
from geometry.shapes import MM, Shape
from geometry.sight.scene import Blocker, Scene

CROSS = ((3, 0), (0.5, 0.5), (0, 2), (-0.5, 0.5), (-2, 0), (-0.5, -0.5), (0, -2), (0.5, -0.5))
GUN = ((-2, -1), (1, -1), (1, -0.2), (3, -0.2), (3, 0.2), (1, 0.2), (1, 1), (-2, 1))
HOOK = ((-1, -1), (3, -1), (3, 2), (2.5, 2), (2.5, -0.5), (1, -0.5), (1, 1), (-1, 1))


@pytest.mark.parametrize(("points", "whole"), [(CROSS, True), (GUN, True), (HOOK, False)])
def test_limbs_are_convex_parts_that_fill_what_the_middle_sees(points, whole):
    outline = shapely.Polygon(points)
    parts = [shapely.Polygon(each.points) for each in limbs(Shape.outline(points))]
    assert parts
    for part in parts:
        assert part.convex_hull.area == pytest.approx(part.area)
        assert part.contains(shapely.Point(0, 0))
        assert outline.buffer(1e-6).covers(part)
    assert (shapely.union_all(parts).area == pytest.approx(outline.area)) == whole


@pytest.mark.parametrize(
    ("left", "top", "seam"), [(1, 3, True), (1, 2.9, False), (1.1, 3, False), (0, 3, False)]
)
def test_only_a_bare_seam_is_covered_and_only_where_it_is_solid(left, top, seam):
    wall, floor = Blocker(shapely.box(0, 0, 1, 4), high=top), Blocker(shapely.box(left, 0, 5, 4), 3, 3)
    scene = Scene([wall, floor], MM)
    added = sealed(scene).regions[2:]
    assert len(added) == seam
    for slab in added:
        assert slab.covers(shapely.box(0.5, 0.5, 1.5, 3.5))
        assert shapely.union_all(scene.regions).covers(slab)
