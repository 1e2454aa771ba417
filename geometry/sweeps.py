"""The ground that a base covers as it slides or turns, and what it runs into. Touching is not a hit."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from geometry.shapes import EPSILON, OUTLINE_ERROR, Floats, Footprint, Point, corners

TURN_STEP = 2.0
"""A turn is tested at facings this many degrees apart."""


def turn_between(start: float, end: float) -> float:
    """The shorter turn from one facing to another, in degrees."""
    return (end - start + 180) % 360 - 180


class Sweep:
    """Every point within `radius` of one of `cores`. All of it is within `reach` of the centre's track."""

    def __init__(self, base: Footprint, end: Point, rings: Floats | None = None) -> None:
        self.start, self.end, self.radius, self.reach = base.at, end, base.radius, base.shape.reach
        self._base, self._rings = base, rings

    @staticmethod
    def slide(base: Footprint, to: Point) -> "Sweep":
        return Sweep(base, to)

    @staticmethod
    def turn(base: Footprint, to: float) -> "Sweep":
        by = turn_between(base.facing, to)
        angles = np.radians(base.facing + np.linspace(0, by, 1 + math.ceil(abs(by) / TURN_STEP)))[:, None]
        x, y = corners(base.shape).T
        cos, sin = np.cos(angles), np.sin(angles)
        return Sweep(base, base.at, np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1) + base.at)

    def cores(self) -> NDArray[np.object_]:
        if self._rings is not None:
            return np.asarray(shapely.polygons(self._rings))
        if self.radius:
            still = self.start == self.end
            return np.array([self._base.core if still else shapely.linestrings([self.start, self.end])])
        ring = self._base.ring
        both = np.vstack([ring, ring + np.subtract(self.end, self.start)])
        return np.array([shapely.LineString(both).convex_hull])

    def beyond(self, width: float, depth: float) -> float:
        """How far it reaches outside the rectangle from the origin to (width, depth)."""
        xs, ys = zip(self.start, self.end, strict=True)
        if min(*xs, *ys, width - max(xs), depth - max(ys)) >= self.reach:
            return 0.0
        left, top, right, bottom = shapely.total_bounds(self.cores())
        return max(0.0, float(max(-left, -top, right - width, bottom - depth)) + self.radius)


class Obstacles:
    """Convex footprints that a sweep may run into."""

    def __init__(self, footprints: Sequence[Footprint]) -> None:
        self.footprints = footprints
        self._circles = np.array([(*each.at, each.shape.reach) for each in footprints]).reshape(-1, 3)

    def under(self, base: Footprint) -> list[int]:
        """Those that the base overlaps where it stands."""
        return self.hit_by(Sweep.slide(base, base.at))

    def hit_by(self, sweep: Sweep) -> list[int]:
        if not self.footprints:
            return []
        apart = to_segments(self._circles[:, :2], np.array([sweep.start]), np.array([sweep.end]))[0]
        near = np.flatnonzero(apart < self._circles[:, 2] + sweep.reach - EPSILON).tolist()
        cores = sweep.cores() if near else np.array([])
        return [index for index in near if _meets(cores, sweep.radius, self.footprints[index])]


def _meets(cores: NDArray[np.object_], radius: float, obstacle: Footprint) -> bool:
    if radius or obstacle.radius:
        return bool(shapely.distance(cores, obstacle.core).min() < radius + obstacle.radius - EPSILON)
    touched = cores[shapely.intersects(cores, obstacle.core)]
    return bool(len(touched) and shapely.intersects(touched, obstacle.core.buffer(-OUTLINE_ERROR)).any())


def to_segments(points: Floats, starts: Floats, ends: Floats) -> Floats:
    """The distance from each segment (rows) to each point (columns)."""
    dx, dy = ends[:, :1] - starts[:, :1], ends[:, 1:] - starts[:, 1:]
    x, y = points[:, 0] - starts[:, :1], points[:, 1] - starts[:, 1:]
    along = np.minimum(np.maximum((x * dx + y * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
    x -= along * dx
    y -= along * dy
    found: Floats = np.sqrt(x * x + y * y)
    return found
