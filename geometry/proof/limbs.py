"""Convex parts of an outline that is not convex, as the kernels keep only convex shapes clear of walls."""

from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from geometry.shapes import Floats, Shape, corners

_MOST_CORNERS, _MOST_LIMBS = 64, 8
_HUB = np.array([(1, 0), (0.7, 0.7), (0, 1), (-0.7, 0.7), (-1, 0), (-0.7, -0.7), (0, -1), (0.7, -0.7)])
_NARROWEST = 0.05


@lru_cache(maxsize=256)
def limbs(shape: Shape) -> tuple[Shape, ...]:
    """Each lies within the outline and round its origin. Together they fill what that sees of its edge."""
    ring = corners(shape)
    outline = shapely.Polygon(ring)
    if shape.kind != "outline" or len(ring) > _MOST_CORNERS or not outline.is_valid:
        return ()
    if outline.convex_hull.area - outline.area < 1e-9:
        return ()
    roomy, waist = outline.buffer(1e-9), outline.exterior.distance(shapely.Point(0, 0))

    def limb(points: Floats) -> BaseGeometry | None:
        """With the widest hub that fits, of a few."""
        radii = (radius for share in (1.0, 0.7, 0.5, 0.3, 0.15) if (radius := share * waist) >= _NARROWEST)
        hulls = (shapely.MultiPoint(np.vstack([points, radius * _HUB])).convex_hull for radius in radii)
        return next((hull for hull in hulls if roomy.covers(hull)), None)

    found, twice = [], np.vstack([ring, ring])
    for first in range(len(ring)):
        longest, last = None, first + 2
        while last < first + len(ring) and (longer := limb(twice[first:last])):
            longest, last = longer, last + 1
        found += [longest] if longest else []
    chosen: list[Shape] = []
    left: BaseGeometry = outline.boundary
    while found and len(chosen) < _MOST_LIMBS:
        rests = [left - each.buffer(1e-6) for each in found]
        best = int(np.argmin(shapely.length(rests)))
        if rests[best].length > left.length - _NARROWEST:
            break
        chosen.append(
            Shape.outline(tuple((x, y) for x, y in shapely.get_coordinates(found[best])[:-1].tolist()))
        )
        left = rests[best]
    return tuple(chosen)
