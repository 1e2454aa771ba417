"""Growing and thinning outlines that have very many vertices, as traced or toothed terrain has.

Grown whole, each tooth's outline crosses those of thousands of others, which exhausts the memory. So the edge
is first widened by `RIM`, a few vertices at a time. That fills the slots under 1 mm, which no base enters.

Whatever is made plainer lets the enemy get further and see more: it blocks sight up to 0.006" less, and to
a moving model it is up to 0.03" thinner. Whether a model is in an area or legally placed uses every vertex.
"""

import shapely
from shapely.geometry.base import BaseGeometry

from geometry.caches import bytes_of, weighed
from geometry.shapes import EPSILON, MM

RIM = MM / 2
_FINE = 0.0002
_STRETCH = 8


def is_traced(region: BaseGeometry) -> bool:
    """Whether it has hundreds of vertices, and several to each inch round it."""
    count = shapely.get_num_coordinates(region)
    return bool(count > 300 and count > 4 * region.envelope.length)


@weighed(1024, bytes_of)
def _rimmed(part: BaseGeometry, outwards: bool) -> BaseGeometry:
    rings = map(shapely.get_coordinates, shapely.get_rings(part))
    stretches = (ring[i : i + _STRETCH + 1] for ring in rings for i in range(0, len(ring) - 1, _STRETCH))
    rim = shapely.union_all(shapely.buffer([*map(shapely.LineString, stretches)], RIM, quad_segs=8))
    return (part | rim if outwards else part - rim).simplify(_FINE)


@weighed(1024, bytes_of)
def _stepped(region: BaseGeometry, by: float, quad_segs: int, error: float) -> BaseGeometry:
    return region.simplify(error).buffer(by, quad_segs)


def _offset(part: BaseGeometry, outwards: bool, by: float, quad_segs: int, error: float) -> BaseGeometry:
    """From its rim, in steps that lengthen as the teeth are smoothed away."""
    if not is_traced(part):
        return part.buffer(by, quad_segs)
    found, left, longest = _rimmed(part.normalize(), outwards), by - (RIM if outwards else -RIM), 3 * RIM
    while abs(left) > EPSILON:
        step = max(-longest, min(longest, left))
        found, left, longest = _stepped(found, step, quad_segs, error), left - step, 3 * longest
    return found


def grown(region: BaseGeometry, by: float, quad_segs: int = 16, error: float = _FINE) -> BaseGeometry:
    """Its buffer. That of a traced one may be out by `error` for each step, and a base's takes three."""
    if not is_traced(region):
        return region.buffer(by, quad_segs)
    return shapely.union_all([_offset(p, by > 0, by, quad_segs, error) for p in shapely.get_parts(region)])


def plainer(region: BaseGeometry, way: int, *, slots: bool = True, error: float = 0.005) -> BaseGeometry:
    """A traced region with few vertices, erring by two to six times `error` out (`way` 1) or in (-1).

    Its narrow `slots` are filled, or else its narrow teeth are cut off. Any other region is left as it is.
    """
    if not is_traced(region):
        return region
    parts = [_offset(part, slots, 4 * way * error, 2, error) for part in shapely.get_parts(region)]
    found = shapely.union_all(parts)
    return (region if found.is_empty else found).simplify(error)
