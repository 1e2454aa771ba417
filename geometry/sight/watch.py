"""Whether any of many watchers sees a body, at each of very many spots."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from msgspec import Struct
from numpy.typing import NDArray

from geometry.caches import weighed
from geometry.compiled import Kernel, inner
from geometry.shapes import Flags, Floats, Footprint, Indices, Shape
from geometry.sight.full_view import in_full_view
from geometry.sight.outlines import within
from geometry.sight.packed import BLOCKED, FAR, HIGH, IGNORED, LOW, REACH, RING, Body, Field, X, Y, body_at
from geometry.sight.queries import expect, field_of, room_for_points
from geometry.sight.scene import EVERY_KIND, Prism, Prisms, Scene
from geometry.sight.search import rule_on


@inner
def in_range(rings: Floats, bodies: Floats, row: int, base: Body, limit: float) -> bool:
    stand = body_at(bodies, len(bodies) // 2 + row, 0.0, 0.0)
    return within(rings, stand, base, limit, max(0.0, stand.low - base.high, base.low - stand.high))


@Kernel
def watch_spots(
    field: Field,
    bodies: Floats,
    limits: Floats,
    clusters: Indices,
    spots: Floats,
    tiles: Floats,
    shaded: NDArray[np.int8],
    kinds: tuple[int, int, int],
    points: Floats,
    spines: Indices,
    found: Flags,
) -> None:
    """For each spot, whether a watcher sees the body put there. A doubtful pair counts as seeing.

    The first half of `bodies` holds silhouettes and the second half their bases. The first rows are hulls
    round clusters of watchers, and `clusters` has the slice of the rows that are in each.
    A spot is x, y, the row of its body, and the tiles that it lies in, the largest first. A tile is a
    circle, and `shaded` remembers whether a cluster could see a body anywhere in it (1) or not (-1).
    `limits` has each silhouette's range, and the range beyond which the second of `kinds` must hide no part
    of it. The first of `kinds` block, and the third must hide no part at any range.
    """
    rings, count, last, witness = field.rings, len(clusters), 0, -1
    for i in range(len(spots)):
        row = int(spots[i, 2])
        furthest = limits[row, 0]
        target = body_at(bodies, row, spots[i, 0], spots[i, 1])
        base = body_at(bodies, len(bodies) // 2 + row, spots[i, 0], spots[i, 1])
        # First the watcher that saw the last spot, then its cluster, and then outwards from that.
        for turn in range(-1 if witness >= 0 else 0, count):
            cluster = last - 1 - turn // 2 if turn > 0 and turn & 1 else last + max(turn, 0) // 2
            cluster += count if cluster < 0 else -count if cluster >= count else 0
            dark = False
            for level in range(3, spots.shape[1]):
                dark |= shaded[int(spots[i, level]), cluster] < 0
            if dark or not in_range(rings, bodies, cluster, base, min(limits[cluster, 0], furthest)):
                continue
            first, end = (witness, witness + 1) if turn < 0 else (clusters[cluster, 0], clusters[cluster, 1])
            if turn >= 0 and kinds[0]:
                hull = body_at(bodies, cluster, 0.0, 0.0)
                for level in range(3, spots.shape[1]):
                    tile = int(spots[i, level])
                    if shaded[tile, cluster] == 0 and not dark:
                        swollen = Body(
                            tiles[tile, X] + bodies[row, X], tiles[tile, Y] + bodies[row, Y],
                            tiles[tile, REACH] + target.reach, target.low, target.high,
                            0, 0, target.ignored, target.ignored_end,
                        )  # fmt: skip
                        dark = rule_on(field, hull, swollen, kinds[0], spines, cluster) == BLOCKED
                        shaded[tile, cluster] = -1 if dark else 1
                if dark or (
                    end - first > 1 and rule_on(field, hull, target, kinds[0], spines, cluster) == BLOCKED
                ):
                    continue
            for j in range(first, end):
                tried = turn >= 0 and j == witness
                if tried or not in_range(rings, bodies, j, base, min(limits[j, 0], furthest)):
                    continue
                watcher = body_at(bodies, j, 0.0, 0.0)
                if kinds[0] and rule_on(field, watcher, target, kinds[0], spines, cluster) == BLOCKED:
                    continue
                hiding = kinds[2] if in_range(rings, bodies, j, base, limits[row, 1]) else kinds[1] | kinds[2]
                if hiding == 0 or in_full_view(field, watcher, target, hiding, points):
                    found[i], last, witness = True, cluster, j
                    break
            if found[i]:
                break


CLUSTER = 2.2
"""Watchers that are alike and this near to one of them are first asked as one."""
_TURNS = np.arange(16) * math.tau / 16
_AROUND = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)]) / math.cos(math.pi / 16)


class Figures(Struct, frozen=True):
    """Prisms with the bases that their distances are taken from, and how far each sees or is seen."""

    silhouettes: Prisms
    bases: Prisms
    range: Floats
    sure_range: Floats | None = None
    """Beyond it a target is seen only if a `Watch`'s `veiling` kinds hide no part of it."""


class Spots:
    """Points, each with the place of the target to set down there, among some targets.

    `tiles` are the sizes of squares, the largest first. A watcher that sees nothing in a square is not asked
    about its spots, which pays where there are many.
    """

    def __init__(self, points: Floats, targets: Indices, tiles: Sequence[float] = ()) -> None:
        self.targets = targets
        columns, circles = [*points.T, targets], [np.zeros((0, 3))]
        for size in tiles:
            x, y = ((points - points.min(axis=0)) / size + 1e-9).astype(np.int64).T
            keys = (targets * (y.max() + 1) + y) * (x.max() + 1) + x
            order = np.argsort(keys, kind="stable")
            fresh = np.diff(keys[order], prepend=-1) != 0
            firsts = np.flatnonzero(fresh)
            low, high = (end.reduceat(points[order], firsts) for end in (np.minimum, np.maximum))
            columns.append(np.empty(len(points)))
            columns[-1][order] = np.cumsum(fresh) - 1 + sum(map(len, circles))
            circles.append(np.column_stack([(low + high) / 2, np.hypot(*(high - low).T) / 2]))
        self.rows: Floats = np.column_stack(columns)
        self.tiles: Floats = np.concatenate(circles)


@weighed(256, lambda found: 1000 * len(found[0]))
def _clustered(silhouettes: Prisms, bases: Prisms) -> tuple[Indices, Indices, Prisms, Prisms]:
    """An order of the watchers, where each cluster starts in it, and the hulls of both outlines of each."""
    alike: dict[object, list[int]] = {}
    for index, prism in enumerate(silhouettes.each):
        alike.setdefault((prism.ignores, prism.low, prism.high), []).append(index)
    clusters = []
    for left in map(np.array, alike.values()):
        while len(left):
            at = silhouettes.bodies[left, :2]
            edge = at[np.hypot(*(at - at.mean(axis=0)).T).argmax()]
            middle = at[np.hypot(*(at - edge).T) <= 1.5 * CLUSTER].mean(axis=0)
            near = np.hypot(*(at - middle).T)
            inside = near <= max(CLUSTER, near.min())
            clusters.append(left[inside])
            left = left[~inside]
    order, starts = np.concatenate(clusters), np.cumsum([0, *map(len, clusters)])
    return order, starts, _hulls(silhouettes, clusters), _hulls(bases, clusters)


def _hulls(prisms: Prisms, clusters: Sequence[Indices]) -> Prisms:
    rows, rings, size = [], [], 0
    for cluster in clusters:
        bodies = prisms.bodies[cluster]
        row = bodies[0].copy()
        points = [
            (prisms.rings[int(b[RING]) : int(b[RING + 1])] if b[RING] < b[RING + 1] else _AROUND * b[REACH])
            + b[:2]
            for b in bodies
        ]
        if len(cluster) > 1 or row[RING] < row[RING + 1]:
            hull = shapely.orient_polygons(shapely.convex_hull(shapely.linestrings(np.concatenate(points))))
            ring = shapely.get_coordinates(hull)[:-1]
            row[:2] = shapely.get_coordinates(shapely.centroid(hull))[0]
            rings.append(ring - row[:2])
            row[REACH], row[RING:IGNORED] = np.hypot(*rings[-1].T).max(), (size, size + len(ring))
            size += len(ring)
        row[LOW], row[HIGH] = bodies[:, LOW].min(), bodies[:, HIGH].max()
        rows.append(row)
    each = tuple(prisms.each[cluster[0]] for cluster in clusters)
    return Prisms(each, np.array(rows), np.concatenate([np.zeros((0, 2)), *rings]), prisms.ignored)


def _reordered(prisms: Prisms, order: Indices) -> Prisms:
    each = tuple(prisms.each[i] for i in order.tolist())
    return Prisms(each, prisms.bodies[order], prisms.rings, prisms.ignored)


class Watch:
    """Watchers, asked again and again whether any sees a target that is set down at some of the spots.

    The targets stand at the origin. `spoiling` kinds may hide no part of a target, at any range. Where
    heights matter it tries only the likely lines, and may miss one at a shadow's edge: it proves nothing.
    """

    def __init__(
        self,
        scene: Scene,
        watchers: Figures,
        targets: Figures,
        spots: Spots,
        kinds: int,
        *,
        veiling: int = 0,
        spoiling: int = 0,
    ) -> None:
        order, starts, hulls, stands = _clustered(watchers.silhouettes, watchers.bases)
        silhouettes = hulls, _reordered(watchers.silhouettes, order), targets.silhouettes
        self._prisms = Prisms.joined([*silhouettes, stands, _reordered(watchers.bases, order), targets.bases])
        self._clusters = np.column_stack([starts[:-1], starts[1:]]) + len(hulls)
        self._first_target = len(hulls) + len(order)
        ranges = watchers.range[order]
        self._limits = np.full((len(self._prisms) // 2, 2), FAR)
        self._limits[:, 0] = np.concatenate([np.maximum.reduceat(ranges, starts[:-1]), ranges, targets.range])
        if targets.sure_range is not None:
            self._limits[self._first_target :, 1] = targets.sure_range
        self._limits = self._limits.clip(max=FAR)
        self._scene = scene
        self._field = field_of(scene, self._prisms, thorough=False)
        self._spots, self._kinds = spots, (kinds, veiling, spoiling)
        self._points = room_for_points(self._prisms, thorough=False)
        self._shaded = np.zeros((len(spots.tiles), len(hulls)), np.int8)
        self._spines = np.full(len(hulls) + 1, -1, np.int64)

    def sees(self, which: Indices) -> Flags:
        """For each of these spots, whether it is seen or doubtful. Quickest with neighbours in turn."""
        expect(self._scene, len(which) * len(self._clusters))
        found, rows = np.zeros(len(which), dtype=bool), self._spots.rows[which]
        rows[:, 2] += self._first_target
        watch_spots(
            self._field, self._prisms.bodies, self._limits, self._clusters, rows, self._spots.tiles,
            self._shaded, self._kinds, self._points, self._spines, found,
        )  # fmt: skip
        return found


def rehearse() -> None:
    post, first = Prisms.of([Prism(Footprint(Shape.round(1), (0.0, 0.0)))]), np.zeros(1, np.int64)
    one = Figures(post, post, np.ones(1))
    Watch(Scene([], 0.0), one, one, Spots(np.zeros((1, 2)), first), EVERY_KIND).sees(first)
