"""Sight from one point to many targets, in plan view.

Each side of a target that faces the eye makes a triangle with it. The part of a wall's edge in that triangle
shades a stretch of the side, and whatever no stretch covers is seen.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import shapely
from msgspec import Struct
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from geometry.shapes import Flags, Floats, Indices, Point

Points = NDArray[np.complex128]
"""Each as x + yj."""
SEEN = -1
NARROWEST = 1e-9
"""Radians. A gap this narrow is a rounding error."""


class Edges(Struct, frozen=True):
    """The edges of `count` regions, each with its region on its left."""

    starts: Points
    ends: Points
    owners: Indices
    count: int

    @staticmethod
    def of(regions: Sequence[BaseGeometry] | NDArray[np.object_]) -> "Edges":
        oriented = shapely.orient_polygons(np.array(regions, object))
        parts, owners = shapely.get_parts(oriented, return_index=True)
        rings, part = shapely.get_rings(parts, return_index=True)
        coordinates, ring = shapely.get_coordinates(rings, return_index=True)
        points = coordinates[:, 0] + 1j * coordinates[:, 1]
        first = np.flatnonzero((ring[:-1] == ring[1:]) & (points[:-1] != points[1:]))
        return Edges(points[first], points[first + 1], owners[part[ring[first]]], len(regions))

    @staticmethod
    def of_simple(polygons: NDArray[np.object_]) -> "Edges":
        """The same for polygons with no holes, and several times quicker."""
        coordinates, owners = shapely.get_coordinates(polygons, return_index=True)
        points, first = coordinates[:, 0] + 1j * coordinates[:, 1], np.flatnonzero(owners[:-1] == owners[1:])
        first = first[points[first] != points[first + 1]]
        a, b, owners = points[first], points[first + 1], owners[first]
        back = np.bincount(owners, _cross(a, b), len(polygons))[owners] < 0
        return Edges(np.where(back, b, a), np.where(back, a, b), owners, len(polygons))

    @staticmethod
    def joined(parts: Sequence["Edges"]) -> "Edges":
        firsts = np.cumsum([0, *(part.count for part in parts)])
        return Edges(
            np.concatenate([part.starts for part in parts]),
            np.concatenate([part.ends for part in parts]),
            np.concatenate([part.owners + first for part, first in zip(parts, firsts, strict=False)]),
            int(firsts[-1]),
        )

    def some(self, which: Flags | Indices) -> "Edges":
        return Edges(self.starts[which], self.ends[which], self.owners[which], self.count)

    def facing(self, eye: complex) -> tuple["Edges", Floats, Floats]:
        """About the eye: those that face it, how far along each it is nearest, and each region's distance."""
        a, b = self.starts - eye, self.ends - eye
        turn = _cross(b, a)
        crossing = ((a.imag > 0) != (b.imag > 0)) & (turn * (a - b).imag > 0)
        winding = np.bincount(self.owners, crossing, self.count)
        shares = ((a * (a - b).conj()).real / abs(a - b) ** 2).clip(0, 1)
        apart = np.where(winding % 2, 0.0, np.inf)
        np.minimum.at(apart, self.owners, abs(a + (b - a) * shares))
        front = turn > 0
        return Edges(b[front], a[front], self.owners[front], self.count), 1 - shares[front], apart


def _cross(u: Points, v: Points) -> Floats:
    return u.real * v.imag - u.imag * v.real


def seen_from(
    eye: Point, targets: Edges, walls: Edges, blocks: Callable[[Indices, Indices], Flags], touch: float
) -> tuple[Indices, Points]:
    """For each convex target, `SEEN` and a point of it in sight, or the nearest wall on the shortest line.

    That point is its nearest, or else the middle of the widest gap. `blocks` tells, for pairs of a target and
    a wall, whether that wall counts. A target within `touch` of the eye is always seen.
    """
    origin = complex(*eye)
    (sides, shares, ranges), (edges, _, apart) = targets.facing(origin), walls.facing(origin)
    points = sides.starts + (sides.ends - sides.starts) * shares
    nearest = _least(np.abs(points), sides.owners)
    found, ends = np.full(targets.count, SEEN), np.zeros(targets.count, complex)
    ends[sides.owners[nearest]] = np.where(ranges[sides.owners[nearest]] > 0, points[nearest], 0)
    direct = np.full(len(shares), np.nan)
    direct[nearest] = shares[nearest]
    for around in np.flatnonzero(apart < NARROWEST):
        asked = np.flatnonzero((found == SEEN) & (ranges > touch))
        found[asked[blocks(asked, np.full(len(asked), around))]] = around

    # The nearest edges hide most targets, so the far ones are tried against few.
    furthest = np.abs(np.append(sides.starts, sides.ends)).max(initial=0)
    edges = edges.some(apart[edges.owners] <= furthest)
    edges = edges.some(np.argsort(apart[edges.owners].round(9), kind="stable"))
    count, unsettled = 256, ranges > touch
    while len(asked := np.flatnonzero((unsettled & (found == SEEN))[sides.owners])):
        near = edges.some(np.arange(min(count, len(edges.owners))))
        side, edge, low, high = _shadows(sides.some(asked), near, blocks)
        over = np.flatnonzero((low - 1e-7 <= direct[asked[side]]) & (direct[asked[side]] <= high + 1e-7))
        first = over[_least(edge[over], side[over])]
        found[sides.owners[asked[side[first]]]] = edges.owners[edge[first]]
        peeping, spots = _widest_gaps(sides.some(asked), side, low, high)
        ends[peeping] = np.where(found[peeping] == SEEN, ends[peeping], spots)
        found[peeping] = SEEN
        if count >= len(edges.owners):
            break
        count *= 6
    return found, ends + origin


def _least(values: Floats | Indices, groups: Indices) -> Indices:
    """The place of each group's least value."""
    order = np.lexsort((values, groups))
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]


def _starting_in(spans: Edges, others: Edges) -> Indices:
    """A row of spans and a row of the others that start within them, as seen from the origin."""
    order = np.argsort(starts := np.angle(others.starts))
    twice, low = np.append(starts[order], starts[order] + math.tau), np.angle(spans.starts)
    first, last = np.searchsorted(twice, [low, low + np.angle(spans.ends / spans.starts)])
    span = np.repeat(np.arange(len(low)), last - first)
    return np.array([span, np.tile(order, 2)[np.arange(len(span)) + (last - np.cumsum(last - first))[span]]])


def _shadows(
    sides: Edges, edges: Edges, blocks: Callable[[Indices, Indices], Flags]
) -> tuple[Indices, Indices, Floats, Floats]:
    """Each shadow's side and edge, and the shares of the side that it lies between."""
    # Two spans of angle overlap if either starts within the other.
    side, edge = np.concatenate([_starting_in(sides, edges), _starting_in(edges, sides)[::-1]], axis=1)
    nearest = np.abs(edges.starts) - np.abs(edges.ends - edges.starts)
    before = nearest[edge] < np.maximum(np.abs(sides.starts), np.abs(sides.ends))[side]
    edge, side = edge[before], side[before]
    counts = blocks(sides.owners[side], edges.owners[edge])
    edge, side = edge[counts], side[counts]
    p, q, a, b = sides.starts[side], sides.ends[side], edges.starts[edge], edges.ends[edge]
    # How far inside each side of the triangle both ends of the edge are.
    first, last = (np.array([_cross(p, x), _cross(x, q), _cross(q - p, x - p)]) for x in (a, b))
    with np.errstate(divide="ignore", invalid="ignore"):
        at = first / (first - last)
        enter, leave = np.where(first < 0, at, 0.0).max(axis=0), np.where(last < 0, at, 1.0).min(axis=0)
        inside = (enter < leave) & ~((first < 0) & (last < 0)).any(axis=0)
        cuts = (first[:2] + (last[:2] - first[:2]) * share for share in (enter, leave))
        low, high = (cut[0] / cut.sum(axis=0) for cut in cuts)
    inside &= low < high
    return side[inside], edge[inside], low[inside], high[inside]


def _widest_gaps(sides: Edges, side: Indices, low: Floats, high: Floats) -> tuple[Indices, Points]:
    """The targets that these shadows leave a gap on, and the middle of the widest on each."""
    # Side n is laid along one axis from 2n to 2n + 1, with shadow between it and the next.
    between = 2.0 * np.arange(len(sides.owners) + 1)
    low, high = np.append(2 * side + low, between - 1), np.append(2 * side + high, between)
    order = np.argsort(low)
    starts, ends = np.maximum.accumulate(high[order])[:-1], low[order][1:]
    starts, ends = starts[ends > starts], ends[ends > starts]
    side, middle = ((starts + ends) / 4).astype(np.int64), (starts + ends) / 2 % 2
    p, q = sides.starts[side], sides.ends[side]
    widths = (ends - starts) * np.angle(q / p)
    best = _least(-widths, sides.owners[side])
    best = best[widths[best] >= NARROWEST]
    return sides.owners[side[best]], (p + (q - p) * middle)[best]
