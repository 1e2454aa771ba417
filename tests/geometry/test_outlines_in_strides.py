"""An outline with many sides is searched in strides. The answers are those of all its vertices."""

import numpy as np
import pytest
import shapely

from geometry.shapes import Footprint, Shape
from geometry.sight.outlines import chord, extent, tangent
from geometry.sight.packed import Ray, along, body_at
from geometry.sight.scene import Prism, Prisms

OVAL = Footprint(Shape.oval(4.7, 2.1), (0.0, 0.0), 20.0)
CUT = tuple(point for point in map(tuple, OVAL.ring.tolist()) if point[1] < 0.3)


@pytest.mark.parametrize("outline", [OVAL, Footprint(Shape.outline(CUT), (0.0, 0.0))])
def test_extents_tangents_and_chords(outline):
    prisms, rng = Prisms.of([Prism(outline)]), np.random.default_rng(1)
    rings, body, region = prisms.rings, body_at(prisms.bodies, 0, 0.0, 0.0), shapely.Polygon(outline.ring)
    assert len(rings) > 40
    for angle in rng.uniform(0, 2 * np.pi, 150):
        dx, dy = np.cos(angle), np.sin(angle)
        assert extent(rings, body, dx, dy) == pytest.approx((rings @ (dx, dy)).max())
        for side in (1.0, -1.0):
            ray = tangent(rings, body, 4 * dx, 4 * dy, side)
            assert max(side * along(ray, x, y)[1] for x, y in outline.ring) == pytest.approx(0, abs=1e-5)
        furthest = (outline.ring @ (-dy, dx)).max()
        for depth, width in ((0.002, 0.0), (rng.uniform(0, 2), 0.0), (-0.04, 0.05), (rng.uniform(0, 2), 0.3)):
            ray = Ray(-dy * (furthest - depth), dx * (furthest - depth), dx, dy)
            line = shapely.LineString([(ray.x + s * dx, ray.y + s * dy) for s in (-9, 9)])
            met = shapely.get_coordinates(region & (line.buffer(width) if width else line)) @ (dx, dy)
            first, last = chord(rings, body, ray, width)
            assert (first, last) == pytest.approx((met.min(), met.max())) if len(met) else first > last
