"""A ground: all the poses that one kind of model may take on one level, and its rows for the kernels."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import shapely
from msgspec import Struct
from shapely.geometry.base import BaseGeometry

from geometry import compiled
from geometry.caches import weighed
from geometry.proof import trimming
from geometry.proof.convex import SLOT, TWIST
from geometry.proof.detours import spread
from geometry.shapes import Box, Floats, Footprint, Shape, corners, inradius
from geometry.sight.scene import SKIN

COLUMNS = 13
_RUN = 8
_TURNS = np.arange(32) * math.tau / 32
_CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])


class Trip(Struct, frozen=True, cache_hash=True):
    """Every centre within so many inches of some starts, by a route that keeps clear of the barriers."""

    starts: BaseGeometry
    """Points, or a region."""
    inches: float = 0.0
    barriers: tuple[Footprint, ...] = ()
    """Convex."""
    radius: float = 0.0
    """How far a route keeps from them."""
    box: Box | None = None
    """That a route stays in."""


class Keep(Struct, frozen=True, cache_hash=True):
    """A shape of the model's must lie wholly inside the region, or else at least `inches` outside it."""

    region: BaseGeometry
    shape: Shape
    inside: bool = False
    inches: float = 0.0


class Ground(Struct, frozen=True, cache_hash=True):
    """The poses whose centre some trip gets to, and that obey every keep."""

    silhouette: Shape
    base: Shape
    """What distances are taken to, and what touches an area."""
    foot: float
    top: float
    base_top: float
    trips: tuple[Trip, ...]
    keeps: tuple[Keep, ...] = ()
    facing: float | None = None
    """In degrees. None for any."""


def _sides(ring: Floats) -> Floats:
    along = np.roll(ring, -1, axis=0) - ring
    lengths = np.hypot(*along.T)
    normals = along[:, ::-1] * (1, -1) / lengths[:, None]
    return np.column_stack([ring, np.hypot(*ring.T), normals, (normals * ring).sum(axis=1), lengths])


def _hull_ring(points: Floats) -> Floats:
    hull = shapely.orient_polygons(shapely.convex_hull(shapely.linestrings(points)))
    return shapely.get_coordinates(hull)[:-1]


@lru_cache(maxsize=1024)
def _shape_rows(shape: Shape) -> tuple[Floats, Floats]:
    """Its sides, and what follows their slice in its own row. The hull is taken with the origin in it."""
    own = shapely.Polygon(corners(shape))
    ring = _hull_ring(np.vstack([corners(shape), (0.0, 0.0)]))
    if len(ring) > SLOT // 2:
        ring = _hull_ring(shapely.get_coordinates(shapely.Polygon(ring).buffer(0.002, 1).simplify(0.001)))
    sides, hull = _sides(ring), shapely.Polygon(ring)
    ends = (
        np.abs(each[:, 0] * sides[:, 4] - each[:, 1] * sides[:, 3]) for each in (ring, np.roll(ring, -1, 0))
    )
    twist = 0.0 if shape.kind == "round" else max(each.max() for each in ends)
    filled, middle = hull.area - own.area < 1e-9, own.convex_hull.centroid
    reach = shape.reach if shape.kind == "round" else sides[:, 2].max()
    return sides, np.array([reach, inradius(shape), twist, filled, math.hypot(middle.x, middle.y)])


def _edges(lines: BaseGeometry) -> Floats:
    points, line = shapely.get_coordinates(shapely.get_parts(lines), return_index=True)
    edges = np.hstack([points[:-1], points[1:]])[line[:-1] == line[1:]]
    found: Floats = edges[np.hypot(*(edges[:, 2:] - edges[:, :2]).T) > 1e-9]
    return found


def _circles(edges: Floats, starts: np.ndarray) -> Floats:
    low = np.minimum.reduceat(np.minimum(edges[:, :2], edges[:, 2:4]), starts)
    high = np.maximum.reduceat(np.maximum(edges[:, :2], edges[:, 2:4]), starts)
    return np.column_stack([(low + high) / 2, np.hypot(*(high - low).T) / 2 + 1e-6])


@weighed(4096, lambda sides: sides.nbytes)
def _barrier(part: Footprint, radius: float) -> Floats:
    """The sides of a polygon just inside the centres that are too near the part."""
    return _sides(_hull_ring((part.ring[:, None] + radius * _CIRCLE).reshape(-1, 2)))


class Rows:
    """The kernels' `data`. Each thing is added once, and known by its row."""

    def __init__(self, table: tuple[float, float]) -> None:
        self.data, self._used, self._table = np.zeros((4096, COLUMNS)), 1, table
        self._known: dict[object, int] = {}
        self._barriers: dict[object, tuple[int, int, Floats]] = {}

    def __len__(self) -> int:
        return self._used

    def add(self, rows: Floats | Sequence[Sequence[float]]) -> tuple[int, int]:
        first, block = self._used, np.asarray(rows, dtype=float)
        self._used += len(block)
        if self._used > len(self.data):
            old, self.data = self.data, np.zeros((2 * self._used, COLUMNS))
            self.data[:first] = old[:first]
        if len(block):
            self.data[first : self._used, : block.shape[1]] = block
        return first, self._used

    def shape(self, shape: Shape) -> int:
        if shape not in self._known:
            sides, (reach, *rest) = _shape_rows(shape)
            self._known[shape] = self.add([(0.0, 0.0, reach, *self.add(sides), *rest)])[0]
        return self._known[shape]

    def region(self, region: BaseGeometry) -> int:
        key = region.wkb
        if key not in self._known:
            self._known[key] = self.add([self.region_row(region)])[0]
        return self._known[key]

    def region_row(self, region: BaseGeometry) -> tuple[float, ...]:
        rings = [_edges(ring) for ring in shapely.get_rings(shapely.get_parts(region))]
        if not (rings := [ring for ring in rings if len(ring)]):
            return 0.0, 0.0, 0.0, 0.0, 0.0
        edges, ends = np.concatenate(rings), np.cumsum([0, *map(len, rings)])
        starts = np.concatenate([np.arange(a, b, _RUN) for a, b in pairwise(ends)])
        first, last = self.add(edges)
        runs = np.column_stack([_circles(edges, starts), starts + first, np.append(starts[1:] + first, last)])
        return *_circles(edges, starts[:1])[0], *self.add(runs)

    def _barrier_rows(self, trip: Trip) -> tuple[int, int, Floats]:
        """Their slice, and the sources that their corners make."""
        key = trip.barriers, trip.radius
        if key not in self._barriers:
            every = [_barrier(part, trip.radius) for part in trip.barriers]
            rows = [
                (*part.at, part.shape.reach + trip.radius, *self.add(sides))
                for part, sides in zip(trip.barriers, every, strict=True)
            ]
            first, last = self.add(rows)
            sides, before = (
                np.concatenate(every),
                np.concatenate([np.roll(each, 1, axis=0) for each in every]),
            )
            bends = np.zeros((len(sides), COLUMNS))
            bends[:, :4], bends[:, trimming.BARRIERS : trimming.BARRIERS + 2] = (
                sides[:, [0, 1, 0, 1]],
                (first, last),
            )
            for column, each in ((trimming.BEFORE, before), (trimming.AFTER, sides)):
                bends[:, column], bends[:, column + 1] = -each[:, 4], each[:, 3]
            self._barriers[key] = first, last, bends
        return self._barriers[key]

    def _sources(self, trip: Trip) -> Floats:
        starts, whole = trip.starts, np.zeros((0, COLUMNS))
        if starts.area:
            whole = np.zeros((1, COLUMNS))
            whole[0, trimming.REGION] = self.region(starts)
            if not trip.inches:
                return whole
            edges = _edges(starts.boundary)
        else:
            edges = shapely.get_coordinates(starts)[:, [0, 1, 0, 1]]
        rows = np.zeros((len(edges), COLUMNS))
        rows[:, :4], rows[:, trimming.LEFT] = edges, trip.inches
        if trip.barriers:
            first, last, bends = self._barrier_rows(trip)
            rows[:, trimming.BARRIERS : trimming.BARRIERS + 2] = first, last
            rows = np.concatenate([rows, self._reached(trip, rows, bends)])
        return np.concatenate([whole, rows])

    def _reached(self, trip: Trip, starts: Floats, bends: Floats) -> Floats:
        left, top, right, bottom = np.add(trip.starts.bounds, np.multiply((-1, -1, 1, 1), trip.inches))
        if trip.box:
            (left, top), (right, bottom) = (
                np.maximum((left, top), trip.box[:2]),
                np.minimum((right, bottom), trip.box[2:]),
            )
        x, y = bends[:, 0], bends[:, 1]
        bends = bends[(x >= left) & (x <= right) & (y >= top) & (y <= bottom)]
        compiled.expect(len(bends) * (len(bends) + 2 * len(starts)) * 3e-6)
        first, last = self.add(np.concatenate([starts, bends]))
        spread(self.data, first, first + len(starts), last, np.zeros(len(bends), dtype=bool))
        found, self._used = self.data[first + len(starts) : last].copy(), first
        self.data[first:last] = 0
        return found[found[:, trimming.LEFT] > 0]

    def ground(self, ground: Ground) -> int:
        if ground not in self._known:
            eye, base = self.shape(ground.silhouette), self.shape(ground.base)
            limits = [(self.region(k.region), self.shape(k.shape), k.inside, k.inches) for k in ground.keeps]
            sources = np.concatenate([self._sources(trip) for trip in ground.trips])
            swing = self.data[[eye, base, *(limit[1] for limit in limits)], TWIST].max()
            # Its foot is clear of the floor that it stands on, as a prism's is.
            heights = ground.foot, min(ground.foot + 2 * SKIN, ground.top), ground.top, ground.base_top
            row = eye, base, *heights, *self.add(sources), *self.add(np.array(limits)), swing, *self._table
            self._known[ground] = self.add([row])[0]
        return self._known[ground]


def bounds(ground: Ground) -> Box | None:
    """A box round all its centres, unless it plainly has none."""
    boxes = np.array([np.add(t.starts.bounds, np.multiply((-1, -1, 1, 1), t.inches)) for t in ground.trips])
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    for keep in ground.keeps:
        if keep.inside:
            low, high = np.maximum(low, keep.region.bounds[:2]), np.minimum(high, keep.region.bounds[2:])
    (left, top), (right, bottom) = (low - 1e-8).tolist(), (high + 1e-8).tolist()
    return (left, top, right, bottom) if left < right and top < bottom else None
