"""Edge-to-edge distances in plan view. Touching is a gap of 0, and "within" includes its limit."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from geometry.shapes import EPSILON, Floats, Footprint, Point


def within(distance: float, limit: float) -> bool:
    return distance <= limit + EPSILON


def gap(a: Footprint, b: Footprint) -> float:
    if a.radius and b.radius:
        return max(0.0, math.dist(a.at, b.at) - a.radius - b.radius)
    return max(0.0, a.core.distance(b.core) - a.radius - b.radius)


def gaps(these: Sequence[Footprint], those: Sequence[Footprint]) -> Floats:
    """The gap from each of `these` (rows) to each of `those` (columns)."""
    if not these or not those:
        return np.zeros((len(these), len(those)))
    mine, theirs = np.array([f.radius for f in these]), np.array([f.radius for f in those])
    offsets = np.array([f.at for f in these])[:, None] - np.array([f.at for f in those])
    apart = np.hypot(offsets[..., 0], offsets[..., 1])
    rows, columns = np.nonzero((mine == 0)[:, None] | (theirs == 0))
    if len(rows):
        apart[rows, columns] = shapely.distance(
            np.array([f.core for f in these])[rows], np.array([f.core for f in those])[columns]
        )
    found: Floats = np.maximum(apart - mine[:, None] - theirs, 0.0)
    return found


def gap_to(footprint: Footprint, region: BaseGeometry) -> float:
    return max(0.0, footprint.core.distance(region) - footprint.radius)


def overlap(a: Footprint, b: Footprint) -> bool:
    """Whether the two share more than an edge."""
    if math.dist(a.at, b.at) >= a.shape.reach + b.shape.reach:
        return False
    if a.radius or b.radius:
        return a.core.distance(b.core) < a.radius + b.radius - EPSILON
    return a.core.intersection(b.core).area > EPSILON


def wholly_inside(footprint: Footprint, region: BaseGeometry) -> bool:
    """Whether every point lies in the region. Touching its edge from inside counts."""
    core = footprint.core
    if footprint.radius:
        return region.covers(core) and core.distance(region.boundary) >= footprint.radius - EPSILON
    return region.covers(core) or region.covers(core.buffer(-EPSILON))


def furthest(footprint: Footprint, target: Footprint) -> float:
    """The gap from the footprint's furthest point to a convex target: "wholly within" tests this."""
    if footprint.radius and not target.core.covers(footprint.core):
        return max(0.0, footprint.core.distance(target.core) + footprint.radius - target.radius)
    apart = shapely.distance(shapely.points(footprint.ring), target.core)
    return max(0.0, float(np.max(apart)) - target.radius)


def shortest_line(a: BaseGeometry, a_radius: float, b: BaseGeometry, b_radius: float) -> tuple[Point, Point]:
    """The nearest points of two things, each given as a core and the radius round it."""
    (ax, ay), (bx, by) = shapely.get_coordinates(shapely.shortest_line(a, b)).tolist()
    length = math.hypot(bx - ax, by - ay)
    if length == 0:
        return (ax, ay), (ax, ay)
    start = min(a_radius / length, 1.0)
    end = max(1 - b_radius / length, start)
    return (ax + (bx - ax) * start, ay + (by - ay) * start), (ax + (bx - ax) * end, ay + (by - ay) * end)


def gaps_to(footprints: Sequence[Footprint], regions: Sequence[BaseGeometry]) -> Floats:
    """The gap from each footprint (rows) to each region (columns)."""
    cores = np.array([f.core for f in footprints], dtype=object)[:, None]
    radii = np.array([f.radius for f in footprints])[:, None]
    found: Floats = np.maximum(shapely.distance(cores, np.array(regions, dtype=object)) - radii, 0.0)
    return found


def depth_in(footprint: Footprint, region: BaseGeometry) -> float:
    """How far the footprint reaches into the region. Negative: the gap between them."""
    apart = footprint.core.distance(region)
    if apart > 0:
        return footprint.radius - apart
    if footprint.radius:
        return footprint.radius + footprint.core.distance(region.boundary)
    shared = footprint.core.intersection(region)
    if shared.area < EPSILON**2:
        return 0.0
    points = shapely.points(shapely.get_coordinates(shared))
    crossing = 2 * shapely.maximum_inscribed_circle(shared.convex_hull).length
    return max(crossing, float(shapely.distance(points, region.boundary).max()))


def room_in(footprint: Footprint, region: BaseGeometry) -> float:
    """How far inside the region's edge the footprint stays. Negative: how far it sticks out."""
    core = footprint.core
    if region.covers(core):
        return core.distance(region.boundary) - footprint.radius
    if footprint.radius:
        return -core.distance(region) - footprint.radius
    outside = shapely.segmentize(core.difference(region), 0.05)
    return -float(shapely.distance(shapely.points(shapely.get_coordinates(outside)), region).max(initial=0))
