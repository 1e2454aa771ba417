"""The limits on where a model may end, as the proof's keeps and as regions that err towards the enemy."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.caches import bytes_of, weighed
from geometry.proof.ground import Keep
from geometry.proof.limbs import limbs
from geometry.shapes import OUTLINE_ERROR, inradius
from geometry.traced import grown, plainer
from rules.core.terrain import Terrain, polygon
from rules.w40k.rulings.limits import LEVEL, Apart, Inside, Limit, OnTable, Outside, areas
from rules.w40k.rulings.placement import blank, terrain_limits
from rules.w40k.state.units import Model


def footing_keeps(terrain: Terrain, model: Model, level: float) -> tuple[Keep, ...]:
    return keeps_of(terrain_limits(terrain, blank(replace(model, elevation=level)), 0.0))


def keeps_of(limits: Iterable[Limit]) -> tuple[Keep, ...]:
    return tuple(keep for limit in limits if inradius(limit.shape) > LEVEL and (keep := _keep(limit)))


@lru_cache(maxsize=512)
def in_full(keep: Keep) -> tuple[Keep, ...]:
    """With keeps for what the kernels leave out: limbs, and all but the waist at a distance."""
    if keep.shape.kind == "round":
        return (keep,)
    parts = limbs(keep.shape)
    if keep.inches <= LEVEL:
        return keep, *(replace(keep, shape=part) for part in parts)
    # A buffer smooths over dents, and so may be too large. That of a convex outline is not.
    convex = [each for each in shapely.get_parts(keep.region) if each.convex_hull.area - each.area < 1e-9]
    if not convex:
        return (keep,)
    barred = shapely.union_all(shapely.buffer(convex, keep.inches - OUTLINE_ERROR, quad_segs=16))
    return keep, *(Keep(barred, part) for part in parts or (keep.shape,))


@lru_cache(maxsize=2048)
def _keep(limit: Limit) -> Keep | None:
    """A limit that is left out only adds poses."""
    if isinstance(limit, OnTable):
        return Keep(shapely.box(0, 0, *limit.table), limit.shape, inside=True)
    if isinstance(limit, Inside):
        return Keep(plainer(limit.region, 1, slots=False), limit.shape, inside=True)
    if isinstance(limit, Outside):
        return Keep(_joined(limit.outlines), limit.shape, inches=limit.inches)
    if isinstance(limit, Apart) and limit.others:
        return Keep(
            shapely.union_all([each.grown() for each in limit.others]), limit.shape, inches=limit.inches
        )
    return None


@weighed(64, bytes_of)
def _joined(outlines: tuple[tuple[tuple[float, float], ...], ...]) -> BaseGeometry:
    return shapely.union_all([plainer(polygon(outline), -1) for outline in outlines])


def beyond(region: BaseGeometry, by: float) -> BaseGeometry:
    """Holds all that is within `by` of the region, for all that its arcs are chords."""
    if region.convex_hull.area - region.area < 1e-9:
        return region.buffer(by * 1.0007 + 1e-4, quad_segs=32)
    return region.simplify(0.003).buffer(by * 1.002 + 0.004, quad_segs=20)


@weighed(1024, bytes_of)
def _bound_by(keep: Keep) -> BaseGeometry:
    """For a keep inside a region, all the centres that may obey it. Otherwise, only centres that cannot."""
    by, region = inradius(keep.shape) + keep.inches - 1e-4, keep.region
    if shapely.get_num_coordinates(region) > 40:
        # A buffer smooths its outline by a hundredth of its distance.
        return grown(region, (0.99 * by - 0.002) * (-1 if keep.inside else 1), quad_segs=4)
    rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(region)))
    edges = np.concatenate([np.stack([ring[:-1], ring[1:]], axis=1) for ring in rings])
    rim = shapely.union_all(shapely.buffer(shapely.linestrings(edges), by, quad_segs=8 + 2 * int(by)))
    return areas(region - rim) if keep.inside else region | rim


def kept_to(region: BaseGeometry, keeps: Iterable[Keep]) -> BaseGeometry:
    for keep in sorted(keeps, key=lambda each: not each.inside):
        if keep.region.is_empty and keep.inside:
            return shapely.Polygon()
        if not (region.is_empty or keep.region.is_empty):
            region = areas(region & _bound_by(keep) if keep.inside else region - _bound_by(keep))
    return region
