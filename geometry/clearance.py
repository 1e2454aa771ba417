"""Where the centre of a base may be among obstacles, for many points at once.

Each convex obstacle is grown by the base at one facing, so that the base becomes a point. The grown shape is
held as the lines that touch it from `SIDES` directions: exact along flat sides, and a little large at curves.
A round base against a round obstacle is exact. So whatever is called clear here really is.
"""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from geometry.caches import weighed
from geometry.shapes import Box, Flags, Floats, Footprint, Indices, Outline, Shape
from geometry.sweeps import to_segments
from geometry.traced import grown, plainer

SIDES = 32
_EVEN = 24
"""Of a polygon's `SIDES`, this many are evenly spread; the rest follow its longest edges."""
_TOUCH = 1e-7
_SKIN = 0.08
"""The most by which a grown shape is too large."""
_LEGS = 512
"""Tried at once. Each takes 2 kB for every obstacle that it passes."""
_OUTWARD = math.sin(math.pi / _EVEN)
_CIRCLE = np.linspace(0, math.tau, SIDES, endpoint=False)
_SPREAD = np.linspace(0, math.tau, _EVEN, endpoint=False)
_FILLERS = _SPREAD.reshape(-1, 3).T.ravel() + math.pi / _EVEN


def apart(these: Floats, those: Floats) -> Floats:
    """The distance from each of these points (rows) to each of those (columns)."""
    x, y = these[:, :1] - those[:, 0], these[:, 1:] - those[:, 1]
    found: Floats = np.sqrt(x * x + y * y)
    return found


@weighed(32768, lambda parts: 1000 * len(parts))
def convex_parts(outline: Outline) -> tuple[Footprint, ...]:
    """A polygon cut into few convex pieces. A traced one loses under 1 mm, so that it stops no legal move."""
    whole = plainer(shapely.Polygon(outline), -1)
    if whole.convex_hull.area - whole.area < 1e-6:
        return (_as_footprint(shapely.get_coordinates(whole.convex_hull)[:-1]),)
    triangles = shapely.orient_polygons(shapely.get_parts(shapely.constrained_delaunay_triangles(whole)))
    # Each side, from one corner to another, knows the corner after and the corner before in its piece.
    after: dict[tuple[complex, complex], complex] = {}
    before: dict[tuple[complex, complex], complex] = {}
    for a, b, c, _ in (shapely.get_coordinates(triangles) @ (1, 1j)).reshape(-1, 4).tolist():
        for side, other in (((a, b), c), ((b, c), a), ((c, a), b)):
            after[side] = before[side] = other
    for a, b in sorted(after, key=lambda side: -abs(side[0] - side[1])):
        if (b, a) in after:
            joints = (before[a, b], a, after[b, a]), (before[b, a], b, after[a, b])
            if all(((q - p).conjugate() * (r - q)).imag > -1e-9 for p, q, r in joints):
                del after[a, b], after[b, a]
                for p, q, r in joints:
                    after[p, q], before[q, r] = r, p
    parts = []
    for a, b in list(after):
        ring = []
        while (a, b) in after:
            ring.append(a)
            a, b = b, after.pop((a, b))
        if ring:
            hull = shapely.LineString([(corner.real, corner.imag) for corner in ring]).convex_hull
            parts.append(_as_footprint(shapely.get_coordinates(hull)[:-1]))
    return tuple(parts)


def _as_footprint(ring: Floats) -> Footprint:
    middle = (ring.min(axis=0) + ring.max(axis=0)) / 2
    points = tuple((x, y) for x, y in (ring - middle).tolist())
    return Footprint(Shape.outline(points), (float(middle[0]), float(middle[1])))


def _directions(angles: Floats) -> Floats:
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def _extent(footprint: Footprint, directions: Floats) -> Floats:
    """How far the footprint reaches from its centre in each direction."""
    if footprint.radius:
        return np.full(len(directions), footprint.radius)
    found: Floats = ((footprint.ring - footprint.at) @ directions.T).max(axis=0)
    return found


def _flats(footprint: Footprint) -> Floats:
    """The outward directions of its straight sides, the longest first."""
    if footprint.shape.kind in ("round", "oval"):
        return np.zeros(0)
    ring = footprint.ring
    edges = np.roll(ring, -1, axis=0) - ring
    outward = edges[:, ::-1] * (1, -1)
    outward *= np.sign(((ring - ring.mean(axis=0)) * outward).sum(axis=1))[:, None]
    longest = outward[np.argsort(-np.hypot(*edges.T), kind="stable")]
    return np.asarray(np.arctan2(longest[:, 1], longest[:, 0]))


@lru_cache(maxsize=16384)
def _grown(shape: Shape, facing: float, base: Footprint) -> Floats:
    """Rows of an outward direction, how far the side is from the centre, and the corner that follows."""
    obstacle = Footprint(shape, (0.0, 0.0), facing)
    if obstacle.radius and base.radius:
        angles = _CIRCLE
    else:
        angles = np.concatenate([_SPREAD, _flats(base)[:4] + math.pi, _flats(obstacle), _FILLERS]) % math.tau
        distinct = dict(zip((angles.round(5) % round(math.tau, 5)).tolist(), angles.tolist(), strict=True))
        angles = np.sort(list(distinct.values())[:SIDES])
    normals = _directions(angles)
    offsets = _extent(obstacle, normals) + _extent(base, -normals)
    return np.column_stack([normals, offsets, _corners(normals, offsets)])


def _corners(normals: Floats, offsets: Floats) -> Floats:
    (x, y), (next_x, next_y) = np.moveaxis(normals, -1, 0), np.moveaxis(np.roll(normals, -1, axis=-2), -1, 0)
    following = np.roll(offsets, -1, axis=-1)
    crossings = np.stack([offsets * next_y - following * y, following * x - offsets * next_x], axis=-1)
    found: Floats = crossings / (x * next_y - y * next_x)[..., None]
    return found


class Clearance:
    """Obstacles as the centre of `base` meets them. Only the base's shape and facing matter."""

    def __init__(self, obstacles: Sequence[Footprint], base: Footprint) -> None:
        self.obstacles = obstacles
        self.base = Footprint(base.shape, (0.0, 0.0), 0.0 if base.radius else base.facing)
        self.centres = np.array([each.at for each in obstacles]).reshape(-1, 2)
        self.reach = np.array([each.shape.reach for each in obstacles]) + base.shape.reach
        self.round = np.array([bool(each.radius and base.radius) for each in obstacles], dtype=bool)

    def only(self, wanted: Flags) -> "Clearance":
        return Clearance([self.obstacles[index] for index in np.flatnonzero(wanted).tolist()], self.base)

    @cached_property
    def _sides(self) -> Floats:
        sides = [_grown(o.shape, 0.0 if o.radius else o.facing, self.base) for o in self.obstacles]
        return np.array(sides).reshape(-1, SIDES, 5)

    @cached_property
    def corners(self) -> Floats:
        """Each grown obstacle's corners, clockwise on the table."""
        found: Floats = self._sides[..., 3:] + self.centres[:, None]
        return found

    def _heights(self, points: Floats, columns: Indices) -> Floats:
        """How far each point is outside each side of its own obstacle."""
        sides, offset = self._sides[columns], points - self.centres[columns]
        found: Floats = sides[..., 0] * offset[:, :1] + sides[..., 1] * offset[:, 1:] - sides[..., 2]
        return found

    def gaps(self, points: Floats, up_to: float = math.inf) -> Floats:
        """At least this much lies between the base at each point (rows) and each obstacle (columns).

        Negative is an overlap. Gaps over `up_to` are rough.
        """
        found: Floats = apart(points, self.centres) - self.reach
        for column in np.flatnonzero(~self.round):
            rows = np.flatnonzero(found[:, column] <= up_to)
            if len(rows):
                sides = self._sides[column]
                heights = sides[:, :2] @ (points[rows] - self.centres[column]).T - sides[:, 2:3]
                found[rows, column] = heights.max(axis=0)
        return found

    def at_most(self, gaps: Floats) -> Floats:
        """The largest that the true gaps can be, given what `gaps` returned."""
        return gaps if self.round.all() else np.where(self.round, gaps, gaps * 1.01 + _SKIN)

    def free(self, points: Floats, by: float = 0.0) -> Flags:
        """Whether the base at each point stays `by` from every obstacle."""
        return np.asarray((self.gaps(points, by) >= by - _TOUCH).all(axis=1))

    def passable(self, starts: Floats, ends: Floats) -> Flags:
        """Whether the base can slide straight from each start to its end."""
        clear = np.ones(len(starts), dtype=bool)
        if not self.obstacles or not len(starts):
            return clear
        if len(starts) > _LEGS:
            parts = (np.s_[first : first + _LEGS] for first in range(0, len(starts), _LEGS))
            return np.concatenate([self.passable(starts[part], ends[part]) for part in parts])
        near = to_segments(self.centres, starts, ends) < self.reach - _TOUCH
        clear &= ~near[:, self.round].any(axis=1)
        rows, columns = np.nonzero(near & clear[:, None])
        if len(rows):
            first, last = self._heights(starts[rows], columns), self._heights(ends[rows], columns)
            crossing = ~((first > -_TOUCH) & (last > -_TOUCH)).any(axis=1)
            rows, first, last = rows[crossing], first[crossing] + _TOUCH, last[crossing] + _TOUCH
            inside = np.less(*_span(first, last))
            lengths = np.hypot(*(ends[rows] - starts[rows]).T)
            clear[rows[inside & ~_leaves(first, last, lengths) & ~_leaves(last, first, lengths)]] = False
        return clear

    def run(self, starts: Floats, ends: Floats) -> Floats:
        """The share of each leg that lies before the first grown obstacle that it enters."""
        rows, columns = np.nonzero(to_segments(self.centres, starts, ends) < self.reach * 1.01)
        first = self._heights(starts[rows], columns) + _TOUCH
        last = self._heights(ends[rows], columns) + _TOUCH
        crossing = ~((first > 0) & (last > 0)).any(axis=1)
        enters, leaves = _span(first[crossing], last[crossing])
        shares = np.ones(len(starts))
        np.minimum.at(shares, rows[crossing][enters < leaves], enters[enters < leaves])
        return shares

    def pushed_out(self, point: Floats) -> Floats:
        """A point that only grazes grown obstacles, set just outside them."""
        for column in np.flatnonzero(apart(point[None], self.centres)[0] < self.reach + _SKIN):
            heights = self._heights(point[None], np.array([column]))[0]
            if (height := heights.max()) < 1e-5:
                point = point + self._sides[column, heights.argmax(), :2] * (1e-5 - height)
        return point

    def region(self, by: float = 0.0) -> BaseGeometry:
        """Every centre that is not `by` clear of the obstacles, and a little more."""
        if not self.obstacles:
            return shapely.Polygon()
        sides = self._sides[~self.round]
        rings = _corners(sides[..., :2], sides[..., 2] + by) + self.centres[~self.round, None]
        count = 2 * SIDES if by > 4 else SIDES
        circle = _directions(np.linspace(0, math.tau, count, endpoint=False)) / math.cos(math.pi / count)
        circles = self.centres[self.round, None] + circle * (self.reach[self.round, None, None] + by)
        hulls = [shapely.convex_hull(shapely.linestrings(each)) for each in (rings, circles) if len(each)]
        return shapely.union_all(np.concatenate(hulls))


def _span(first: Floats, last: Floats) -> tuple[Floats, Floats]:
    """How far along each leg it has crossed every side inward, and then any side outward."""
    with np.errstate(divide="ignore", invalid="ignore"):
        at = first / (first - last)
    return np.where(first > 0, at, 0.0).max(axis=1), np.where(last > 0, at, 1.0).min(axis=1)


def _leaves(first: Floats, last: Floats, lengths: Floats) -> Flags:
    """Whether a leg starts in the excess of a grown shape, as a base in contact does, and heads away."""
    rows, side = np.arange(len(first)), first.argmax(axis=1)
    depth = first[rows, side]
    return np.asarray((depth > -_SKIN) & (last[rows, side] - depth >= _OUTWARD * lengths))


def _turned_about(base: Footprint) -> Floats:
    """The centres from which the base just clears the origin."""
    if base.shape.kind == "rectangle":
        return (base.at - base.ring) * 1.0001
    return _grown(Shape.round(2e-4), 0.0, Footprint(base.shape, (0.0, 0.0), base.facing))[:, 3:]


def _along_edges(region: BaseGeometry, base: Footprint) -> list[BaseGeometry]:
    """The centres from which a base that is not round touches the region's edge."""
    about = _turned_about(base)
    strips: list[BaseGeometry] = []
    for ring in shapely.get_rings(shapely.get_parts(region)):
        placed = shapely.get_coordinates(ring)[:, None] + about
        strips += (shapely.LineString(ends).convex_hull for ends in np.hstack([placed[:-1], placed[1:]]))
    return strips


def _padded(radius: float) -> float:
    """A buffer of this radius holds the whole of the true circle, for all that its arcs are chords."""
    return radius * 1.003 + 1e-4


def centres_inside(region: BaseGeometry, base: Footprint) -> BaseGeometry:
    """Centres at which the base lies wholly in the region."""
    if base.radius:
        return grown(region, -_padded(base.radius))
    region = plainer(region, 1, slots=False)
    return region.difference(shapely.union_all(_along_edges(region, base)))


def centres_near(region: BaseGeometry, base: Footprint, by: float = 0.0) -> BaseGeometry:
    """Every centre at which the base comes within `by` of the region, and a little more."""
    if base.radius:
        return grown(region, _padded(base.radius + by))
    region = plainer(region, 1)
    touching = shapely.union_all([region, *_along_edges(region, base)])
    return touching.buffer(_padded(by), quad_segs=16) if by else touching


def centres_over(outlines: Sequence[Outline], base: Footprint) -> BaseGeometry:
    """Every centre at which the base touches one of the polygons, and a little more."""
    if base.radius:
        return centres_near(shapely.union_all([shapely.Polygon(each) for each in outlines]), base)
    about, (points, parts) = _turned_about(base), _convex_points(tuple(outlines))
    rings = shapely.linestrings((points[:, None] + about).reshape(-1, 2), indices=parts.repeat(len(about)))
    return shapely.disjoint_subset_union_all(shapely.convex_hull(rings))


@weighed(64, lambda found: 2 * found[0].nbytes)
def _convex_points(outlines: tuple[Outline, ...]) -> tuple[Floats, Indices]:
    """The corners of the polygons' convex parts, and the part that each belongs to."""
    rings = [part.ring for outline in outlines for part in convex_parts(outline)]
    return np.vstack(rings), np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])


def centres_on(width: float, depth: float, base: Footprint) -> Box:
    """The box of centres at which the base lies in the rectangle from the origin to (width, depth)."""
    left, top, right, bottom = _extent(base, np.array([(-1.0, 0.0), (0, -1), (1, 0), (0, 1)])).tolist()
    return left, top, width - right, depth - bottom


def points_along(region: BaseGeometry, spacing: float) -> Floats:
    """Points spread evenly round each edge of the region."""
    rings = shapely.get_rings(shapely.get_parts(region))
    spread = [
        shapely.line_interpolate_point(ring, np.arange(0, ring.length, min(spacing, ring.length / 4)))
        for ring in rings
        if ring.length
    ]
    return shapely.get_coordinates(np.concatenate(spread)) if spread else np.zeros((0, 2))


def lattice(box: Sequence[float], spacing: float) -> Floats:
    """The points in a box (left, top, right, bottom) of a triangular grid that is fixed to the table."""
    rise = spacing * math.sqrt(3) / 2
    rows = np.arange(math.ceil(box[1] / rise), math.floor(box[3] / rise) + 1)[:, None]
    columns = np.arange(math.floor(box[0] / spacing), math.ceil(box[2] / spacing))
    x = (columns + rows % 2 / 2) * spacing
    return np.column_stack([x.ravel(), np.broadcast_to(rows * rise, x.shape).ravel()])
