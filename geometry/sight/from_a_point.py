"""Sight from one point, in plan view.

As a ray turns about the point, what it meets first can change only at a corner, or where a wall's edge
crosses the target's. So one ray between each such angle and the next settles it.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from geometry.shapes import Point

Points = NDArray[np.complex128]
"""Each as x + yj."""
NARROWEST = 1e-9
"""Radians. A gap this narrow is a rounding error."""
FAN = 64


@lru_cache(maxsize=4096)
def _edges(region: BaseGeometry) -> Points:
    """A row of starts and a row of ends."""
    rings = [shapely.get_coordinates(ring) @ (1, 1j) for ring in shapely.get_rings(shapely.get_parts(region))]
    return np.concatenate([np.stack([ring[:-1], ring[1:]]) for ring in rings], axis=1)


def _meetings(starts: Points, steps: Points, edges: Points) -> NDArray[np.float64]:
    """After how many steps each ray (rows) meets each edge (columns). Infinite if it does not."""
    along, towards = edges[1] - edges[0], edges[0] - starts[:, None]
    across = (steps[:, None].conj() * along).imag
    across[across == 0] = 1e-300
    with np.errstate(over="ignore"):
        far, share = (towards.conj() * along).imag / across, (towards.conj() * steps[:, None]).imag / across
    return np.where((far >= 0) & (share >= 0) & (share <= 1), far, np.inf)


def _first_meetings(rays: Points, edges: Points) -> NDArray[np.float64]:
    """For rays from the origin, in order of angle. Each fan of them tries only the edges across it."""
    turns = np.angle(edges)
    least, most = turns.min(axis=0), turns.max(axis=0)
    found = []
    for start in range(0, len(rays), FAN):
        fan = rays[start : start + FAN]
        across = (most >= np.angle(fan[0]) - NARROWEST) & (least <= np.angle(fan[-1]) + NARROWEST)
        found.append(_meetings(np.zeros_like(fan), fan, edges[:, across]).min(axis=1, initial=np.inf))
    return np.concatenate(found)


def seen_from(eye: Point, target: BaseGeometry, walls: Sequence[BaseGeometry]) -> Point | None:
    """A point of the convex target with a clear line to the eye, in the middle of the widest gap.

    The eye must be outside the target and the walls.
    """
    origin = complex(*eye)
    outline = _edges(target) - origin
    # Angles are taken from here, so the target never spans the turn from 180 to -180.
    ahead = outline[0].mean()
    outline = outline / ahead
    edges = (np.concatenate([_edges(wall) for wall in walls], axis=1) - origin) / ahead
    sides = outline[1] - outline[0]
    shares = _meetings(outline[0], sides, edges)
    side, _ = np.nonzero(shares <= 1)
    crossings = outline[0, side] + sides[side] * shares[shares <= 1]
    span = np.angle(outline[0])
    angles = np.angle(np.concatenate([outline[0], edges[0], crossings]))
    angles = np.sort(angles[(angles >= span.min()) & (angles <= span.max())])
    widths = np.diff(angles)
    rays = np.exp(1j * (angles[:-1] + widths / 2))
    reach = _first_meetings(rays, outline)
    widths[reach >= _first_meetings(rays, edges)] = 0
    if widths[best := widths.argmax()] < NARROWEST:
        return None
    spot = origin + rays[best] * reach[best] * ahead
    return float(spot.real), float(spot.imag)
