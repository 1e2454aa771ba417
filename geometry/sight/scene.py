"""What sight is asked about: blockers, and the upright prisms that look past them."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, combinations, compress, count, pairwise, repeat

import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry import traced
from geometry.caches import weighed
from geometry.shapes import Floats, Footprint, Point, Shape, corners, turned
from geometry.sight import packed
from geometry.sight.packed import (
    BLOCKER_COLUMNS,
    BODY_COLUMNS,
    EDGE_COLUMNS,
    FAR,
    NUDGE,
    RUN_COLUMNS,
    SPINE_COLUMNS,
)

EVERY_KIND = -1
SKIN = 1e-4
"""A blocker is this much higher and lower, so that a line along its top is blocked and a floor is solid."""
_SIMPLIFY = 0.003
_RUN = 8
_MOST_SPINES = 12

Point3 = tuple[float, float, float]
Line = tuple[Point3, Point3]


class Blocker(Struct, frozen=True):
    """A region that is solid between two heights. A floor has both the same."""

    region: BaseGeometry
    low: float = -FAR
    high: float = FAR
    kind: int = 1
    """Bits of the caller's choosing. A question names the kinds that count."""
    group: str = ""
    """It blocks no line to or from a prism that ignores this group."""


class Prism(Struct, frozen=True):
    """The convex hull of an outline, between two heights."""

    outline: Footprint
    low: float = 0.0
    high: float = 1.0
    ignores: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def group_number(group: str) -> int:
    """Never 0, and small enough for a float to hold."""
    return hash(group) % 2**52 + 1


@lru_cache(maxsize=1024)
def _hull(shape: Shape) -> tuple[Point, Floats, float]:
    """A point well inside the shape's convex hull, the hull about that point, and its reach from there."""
    hull = shapely.orient_polygons(shapely.MultiPoint(corners(shape)).convex_hull)
    centre = (hull.centroid.x, hull.centroid.y) if shape.kind == "outline" else (0.0, 0.0)
    ring = shapely.get_coordinates(hull)[:-1] - centre
    return centre, ring, float(np.hypot(*ring.T).max())


@lru_cache(maxsize=2048)
def _ring(shape: Shape, facing: float) -> Floats:
    cos, sin = math.cos(math.radians(facing)), math.sin(math.radians(facing))
    ring: Floats = _hull(shape)[1] @ np.array([[cos, sin], [-sin, cos]])
    return ring


def _stacked(parts: Sequence[Floats], columns: int) -> Floats:
    return np.concatenate(parts) if parts else np.zeros((0, columns))


def _offsets(sizes: Iterable[int], rows: Iterable[int]) -> Floats:
    """For each row of each part, the total size of the parts before it."""
    starts: Floats = np.repeat(np.cumsum([0.0, *sizes])[:-1], list(rows))[:, None]
    return starts


class Prisms:
    """Prisms packed for the kernels. Packing once and joining is quicker than packing again."""

    def __init__(self, each: tuple[Prism, ...], bodies: Floats, rings: Floats, ignored: Floats) -> None:
        self.each, self.bodies, self.rings, self.ignored = each, bodies, rings, ignored

    def __len__(self) -> int:
        return len(self.each)

    @staticmethod
    def of(prisms: Iterable[Prism]) -> "Prisms":
        each = tuple(prisms)
        rows, rings, size = [], [], 0
        ignored: list[int] = []
        placed: dict[tuple[Shape, float], tuple[int, int]] = {}
        for prism in each:
            shape, at, span = prism.outline.shape, prism.outline.at, (0, 0)
            reach = shape.length / 2
            if shape.kind != "round":
                (centre, ring, reach), facing = _hull(shape), prism.outline.facing
                if (shape, facing) not in placed:
                    rings.append(_ring(shape, facing))
                    placed[shape, facing] = size, size + len(ring)
                    size += len(ring)
                span, at = placed[shape, facing], turned((at[0] + centre[0], at[1] + centre[1]), facing, at)
            first = len(ignored)
            ignored += map(group_number, prism.ignores)
            # Its foot is clear of the floor that it stands on.
            low = min(prism.low + 2 * SKIN, prism.high) if prism.high > prism.low else prism.low
            rows.append((*at, reach, low, prism.high, *span, first, len(ignored)))
        bodies = np.array(rows, dtype=float).reshape(-1, BODY_COLUMNS)
        return Prisms(each, bodies, _stacked(rings, 2), np.array(ignored, dtype=float))

    def within(self, width: float, depth: float) -> "Prisms":
        """Cut back to the rectangle from the origin, or these same prisms if none crosses its edge."""
        each, box = list(self.each), None
        for i, (x, y, reach) in enumerate(self.bodies[:, : packed.LOW].tolist()):
            if reach - SKIN <= x <= width - reach + SKIN and reach - SKIN <= y <= depth - reach + SKIN:
                continue
            outline = each[i].outline
            if (outline.ring < -SKIN).any() or (outline.ring - (width, depth) > SKIN).any():
                box = box or shapely.box(0, 0, width, depth)
                if (kept := shapely.Polygon(outline.ring).convex_hull & box).area > SKIN:
                    points = tuple(map(tuple, (shapely.get_coordinates(kept)[:-1] - outline.at).tolist()))
                    each[i] = replace(each[i], outline=Footprint(Shape.outline(points), outline.at))
        return Prisms.of(each) if box else self

    @staticmethod
    def joined(parts: Sequence["Prisms"]) -> "Prisms":
        if len(parts) < 2:
            return parts[0] if parts else Prisms.of(())
        bodies = np.concatenate([part.bodies for part in parts])
        sizes = np.array([(len(part.rings), len(part.ignored)) for part in parts], float)
        starts = (sizes.cumsum(axis=0) - sizes).repeat([len(part.each) for part in parts], axis=0)
        bodies[:, packed.RING :] += starts.repeat(2, axis=1)
        return Prisms(
            tuple(chain.from_iterable([part.each for part in parts])),
            bodies,
            np.concatenate([part.rings for part in parts]),
            np.concatenate([part.ignored for part in parts]),
        )


class _Solid(Struct, frozen=True):
    region: BaseGeometry
    circle: tuple[float, float, float]
    box: tuple[float, ...]
    runs: Floats
    edges: Floats
    spines: Floats


@weighed(4096, lambda solid: 250 * len(solid.edges))
def _solid(region: BaseGeometry, line_width: float) -> _Solid:
    """The region grown by half a line's width, in the forms that the kernels read."""
    if traced.is_traced(region):  # What simplifying may add is taken off, so that it blocks no clear line.
        grown = traced.grown(region, line_width / 2 - _SIMPLIFY, 1, _SIMPLIFY)
    else:
        grown = shapely.buffer(region, line_width / 2, quad_segs=2) if line_width else region
        grown = shapely.simplify(shapely.remove_repeated_points(grown), _SIMPLIFY)
    grown = shapely.orient_polygons(shapely.remove_repeated_points(grown))
    shapely.prepare(grown)
    whole = isinstance(grown, shapely.Polygon) and not (grown.is_empty or grown.interiors)
    rings = [grown] if whole else shapely.get_rings(shapely.get_parts(grown))
    edges = _stacked([_edges(shapely.get_coordinates(ring)) for ring in rings], EDGE_COLUMNS)
    no_runs, no_spines = np.zeros((0, RUN_COLUMNS)), np.zeros((0, SPINE_COLUMNS))
    if not len(edges):
        return _Solid(grown, (FAR, FAR, 0.0), (FAR, FAR, 1.0, 0.0, 0.0, 0.0), no_runs, edges, no_spines)
    xs, ys = edges[:, 0:4:2].ravel().tolist(), edges[:, 1:4:2].ravel().tolist()
    runs = pairwise([*range(0, len(edges), _RUN), len(edges)])
    return _Solid(
        grown,
        _circle(xs, ys),
        _box(grown, xs[::2], ys[::2]),
        np.array([(*_circle(xs[2 * i : 2 * j], ys[2 * i : 2 * j]), i, j) for i, j in runs]),
        edges,
        _spines(traced.plainer(region, -1), grown) if region.length > 2 else no_spines,
    )


def _edges(points: Floats) -> Floats:
    """For a ring whose last point is its first."""
    starts, ends = points[:-1], points[1:]
    steps = ends - starts
    ahead = steps / np.hypot(steps[:, :1], steps[:, 1:])
    behind = np.concatenate([ahead[-1:], ahead[:-1]])
    outwards = (ahead + behind)[:, ::-1] * (1.0, -1.0)
    outwards *= NUDGE / np.maximum(np.hypot(outwards[:, :1], outwards[:, 1:]), 1e-12)
    convex = behind[:, :1] * ahead[:, 1:] > behind[:, 1:] * ahead[:, :1]
    return np.concatenate([starts, ends, starts + outwards, -behind, ahead, convex], axis=1)


def _circle(xs: list[float], ys: list[float]) -> tuple[float, float, float]:
    """One that holds the points."""
    centre = (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2
    return *centre, max(map(math.dist, zip(xs, ys, strict=True), repeat(centre))) + 2 * NUDGE


def _box(region: BaseGeometry, xs: list[float], ys: list[float]) -> tuple[float, ...]:
    """The smallest that holds the region, whose vertices these are, as a blocker's BOX."""
    (x0, y0), (x1, y1) = shapely.get_coordinates(shapely.oriented_envelope(region))[:2].tolist()
    _, _, dx, dy = packed.ray_between(x0, y0, x1, y1)
    ahead = [x * dx + y * dy for x, y in zip(xs, ys, strict=True)]
    left = [y * dx - x * dy for x, y in zip(xs, ys, strict=True)]
    s, side = (min(ahead) + max(ahead)) / 2, (min(left) + max(left)) / 2
    return s * dx - side * dy, s * dy + side * dx, dx, dy, max(ahead) - s, max(left) - side


def _spines(region: BaseGeometry, grown: BaseGeometry) -> Floats:
    """Long chords that lie wholly inside the blocker."""
    points, tips = shapely.get_coordinates(region), 0
    if len(points) > 13:
        core = shapely.buffer(shapely.simplify(region, 0.1), -0.2, join_style="mitre")
        inner = shapely.get_coordinates(shapely.simplify(region if core.is_empty else core, 0.4))
        outer = shapely.get_coordinates(shapely.simplify(region.convex_hull, 0.15))[:-1][: _MOST_SPINES // 2]
        points, tips = np.concatenate([outer, inner[:: len(inner) // 12 + 1]]), len(outer)
    ends = list(dict.fromkeys(map(tuple, points.tolist())))
    chords = np.array(list(combinations(ends, 2))).reshape(-1, 4)
    steps = chords[:, 2:] - chords[:, :2]
    lengths = np.hypot(steps[:, 0], steps[:, 1])
    inside = shapely.covers(grown, shapely.linestrings(chords.reshape(-1, 2, 2)))
    good = sorted(compress(count(), (inside & (lengths > 1)).tolist()), key=(-lengths).tolist().__getitem__)
    # Shadows start at the outermost corners, so each has a spine of its own.
    joins = list(combinations(range(len(ends)), 2))
    own = [i for tip in range(tips) for i in [i for i in good if tip in joins[i]][:1]]
    best = list(dict.fromkeys([*good[:2], *own, *good]))[:_MOST_SPINES]
    directions = steps / lengths[:, None]
    return np.concatenate([chords, np.zeros((len(chords), 1)), directions], axis=1).take(best, axis=0)


def _order(blockers: Sequence[Blocker], solids: Sequence[_Solid]) -> list[tuple[int, int]]:
    """For each, the NEXT and the PAST. While one of unlimited height counts, those within it add nothing."""
    holders = dict[int, int]()
    if tall := [i for i, each in enumerate(blockers) if each.low <= -FAR and each.high >= FAR]:
        index = shapely.STRtree([solid.region for solid in solids])
        for holder, held in index.query([solids[i].region for i in tall], predicate="covers").T.tolist():
            if tall[holder] < held and blockers[held].high < FAR:
                holders[held] = tall[holder]
    order = sorted(range(len(blockers)), key=lambda i: (holders.get(i, i), i))
    tops = [i for i in order if i not in holders]
    following, past = (dict(pairwise([*each, len(blockers)])) for each in (order, tops))
    return [(following[i], past.get(i, following[i])) for i in range(len(blockers))]


class Scene:
    """Blockers prepared for lines of one width. `under` is an earlier scene that these are added to."""

    def __init__(self, blockers: Iterable[Blocker], line_width: float, under: "Scene | None" = None) -> None:
        added = tuple(blockers)
        solids = [_solid(blocker.region, line_width) for blocker in added]
        self.blockers: tuple[Blocker, ...] = (*under.blockers, *added) if under else added
        self.regions: list[BaseGeometry] = (under.regions if under else []) + [s.region for s in solids]
        """Each blocker, grown."""
        widths = BLOCKER_COLUMNS, RUN_COLUMNS, EDGE_COLUMNS, SPINE_COLUMNS
        before = under.arrays if under else tuple(np.zeros((0, width)) for width in widths)
        rows = []
        run, spine = len(before[1]), len(before[3])
        for blocker, solid, onward in zip(added, solids, _order(added, solids), strict=True):
            heights = max(-FAR, blocker.low - SKIN), min(FAR, blocker.high + SKIN)
            group = group_number(blocker.group) if blocker.group else 0
            slices = run, run + len(solid.runs), spine, spine + len(solid.spines)
            following = (len(before[0]) + i for i in onward)
            rows.append((*solid.circle, *heights, blocker.kind, group, *slices, *following, *solid.box))
            run, spine = slices[1], slices[3]
        runs = _stacked([s.runs for s in solids], RUN_COLUMNS)
        edges = _stacked([s.edges for s in solids], EDGE_COLUMNS)
        spines = _stacked([s.spines for s in solids], SPINE_COLUMNS)
        firsts = _offsets((len(s.edges) for s in solids), (len(s.runs) for s in solids))
        runs[:, packed.EDGES :] += len(before[2]) + firsts
        owners = np.repeat(np.arange(len(solids)), [len(s.spines) for s in solids]) if solids else 0
        spines[:, packed.OWNER] = len(before[0]) + owners
        new = np.array(rows).reshape(-1, BLOCKER_COLUMNS), runs, edges, spines
        self.arrays: tuple[Floats, ...] = tuple(map(np.concatenate, zip(before, new, strict=True)))
        """The blockers, runs, edges and spines of a `Field`."""
