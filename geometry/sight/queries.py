"""Who sees whom: exact sight, full visibility, and the watchers of many spots.

Sight runs from any point of one prism to any point of the other. In plan view it is exact. Where heights
matter a line that is returned is clear, and a pair that is neither shown one nor proved blocked is DOUBTFUL.
"""

from collections.abc import Sequence

import numpy as np
import shapely
from msgspec import Struct

from geometry import compiled
from geometry.shapes import Floats, Footprint, Shape
from geometry.sight import kernels, plain
from geometry.sight.kernels import Indices
from geometry.sight.packed import BLOCKED, CLEAR, DOUBTFUL, FAR, Field
from geometry.sight.scene import EVERY_KIND, Blocker, Line, Prism, Prisms, Scene

__all__ = ["BLOCKED", "CLEAR", "DOUBTFUL"]

_PLAIN_SECONDS = 1e-3
"""About what one pair costs without the kernels."""
_MOST_BEAMS = 4096


class Sight(Struct, frozen=True):
    """`line` runs from the first prism to the second. `blocker` is its place in the scene."""

    line: Line | None = None
    blocker: int | None = None
    doubtful: bool = False


def _field(scene: Scene, prisms: Prisms, beams: int = _MOST_BEAMS) -> Field:
    blockers, runs, edges, spines = scene.arrays
    # Untouched memory costs nothing, so each array has room for the worst case.
    return Field(
        blockers, runs, edges, spines, prisms.rings, prisms.ignored,
        near=np.empty(len(blockers)),
        corners=np.empty((5 * len(edges), 6)),
        cuts=np.empty((3 * len(edges) + 8, 4)),
        cells=np.empty((beams, 4)),
        line=np.empty(7),
    )  # fmt: skip


def _points(prisms: Prisms) -> Floats:
    return np.empty((2 * len(prisms.rings) + 4096, 2))


def _indices(values: Indices | Sequence[Sequence[int]] | Sequence[int]) -> Indices:
    return np.ascontiguousarray(values, dtype=np.int64)


def sight(scene: Scene, a: Prism, b: Prism, kinds: int = EVERY_KIND) -> Sight:
    """One pair, with its evidence."""
    prisms, pair = Prisms.of((a, b)), _indices([(0, 1)])
    found, lines = sights(scene, prisms, pair, kinds, lines=True)
    if found[0] == CLEAR:
        return Sight(line_of(lines[0]))
    blocker = int(blockers(scene, prisms, pair, kinds)[0])
    return Sight(None, blocker if blocker >= 0 else None, bool(found[0] == DOUBTFUL))


def line_of(ends: Floats) -> Line:
    x0, y0, z0, x1, y1, z1 = ends.tolist()
    return (x0, y0, z0), (x1, y1, z1)


def sights(
    scene: Scene, prisms: Prisms, pairs: Indices, kinds: int = EVERY_KIND, *, lines: bool = False
) -> tuple[Indices, Floats]:
    """BLOCKED, DOUBTFUL or CLEAR for each pair of places in `prisms`, and if asked, the clear lines' ends."""
    if not compiled.expect(len(pairs) * _PLAIN_SECONDS):
        return plain_sights(scene, prisms, pairs, kinds)
    found, ends = np.empty(len(pairs), np.int64), np.zeros((len(pairs) if lines else 0, 6))
    kernels.see_pairs(_field(scene, prisms), prisms.bodies, _indices(pairs), kinds, found, ends)
    return found, ends


def plain_sights(scene: Scene, prisms: Prisms, pairs: Indices, kinds: int) -> tuple[Indices, Floats]:
    """The same by Shapely. Only where heights matter does it borrow the kernel's search, uncompiled."""
    found, ends = np.full(len(pairs), BLOCKED, np.int64), np.zeros((len(pairs), 6))
    for row, (i, j) in enumerate(pairs.tolist()):
        swapped = prisms.bodies[j].tolist() < prisms.bodies[i].tolist()
        a, b = (prisms.each[j], prisms.each[i]) if swapped else (prisms.each[i], prisms.each[j])
        walls, heights_matter = plain.in_the_way(scene, a, b, kinds)
        hulls = a.outline.core.convex_hull, b.outline.core.convex_hull
        if not shapely.dwithin(*hulls, a.outline.radius + b.outline.radius + 1e-6):
            line = plain.clear_line(a.outline, b.outline, walls)
            if line is None:
                continue
            if not heights_matter:
                start, end = (*line[0], a.high), (*line[1], b.high)
                found[row], ends[row] = CLEAR, (*end, *start) if swapped else (*start, *end)
                continue
        one = slice(row, row + 1)
        kernels.see_pairs.plain(
            _field(scene, prisms), prisms.bodies, pairs[one], kinds, found[one], ends[one]
        )
    return found, ends


def blockers(scene: Scene, prisms: Prisms, pairs: Indices, kinds: int = EVERY_KIND) -> Indices:
    """For each blocked pair, the place in the scene of the first blocker on the line between their tops."""
    compiled.expect(len(pairs) * _PLAIN_SECONDS / 2)
    found = np.empty(len(pairs), np.int64)
    kernels.name_blockers(_field(scene, prisms), prisms.bodies, _indices(pairs), kinds, found)
    return found


def first_in_full_view(
    scene: Scene, prisms: Prisms, pairs: Indices, groups: Indices, count: int, kinds: int = EVERY_KIND
) -> Indices:
    """Each pair is in one of `count` groups. For each group, its first pair with a full view, or -1."""
    found = np.full(count, -1, np.int64)
    if len(pairs):
        compiled.expect(len(pairs) * _PLAIN_SECONDS)
        field, points = _field(scene, prisms), _points(prisms)
        kernels.view_fully(field, prisms.bodies, _indices(pairs), _indices(groups), kinds, points, found)
    return found


def fully_visible(scene: Scene, observer: Prism, target: Prism, kinds: int = EVERY_KIND) -> bool:
    """Whether each point of the target's facing side, foot to top, is seen from part of the observer."""
    prisms = Prisms.of((observer, target))
    return bool(first_in_full_view(scene, prisms, _indices([(0, 1)]), _indices([0]), 1, kinds)[0] >= 0)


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
            low, high = (
                end.reduceat(points[order], np.flatnonzero(fresh)) for end in (np.minimum, np.maximum)
            )
            columns.append(np.empty(len(points)))
            columns[-1][order] = np.cumsum(fresh) - 1 + sum(map(len, circles))
            circles.append(np.column_stack([(low + high) / 2, np.hypot(*(high - low).T) / 2]))
        self.rows: Floats = np.column_stack(columns)
        self.tiles: Floats = np.concatenate(circles)


class Watch:
    """Many watchers, asked again and again whether any sees a target that is set down at some of the spots.

    The targets stand at the origin. `spoiling` kinds may hide no part of a target, at any range. Unless it is
    `thorough` it tries only the likely lines where heights matter, and may miss one at the edge of a shadow.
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
        thorough: bool = True,
    ) -> None:
        count = len(watchers.silhouettes)
        self._prisms = Prisms.joined(
            [watchers.silhouettes, targets.silhouettes, watchers.bases, targets.bases]
        )
        self._limits = np.full((len(self._prisms) // 2, 2), FAR)
        self._limits[:, 0] = np.minimum(np.concatenate([watchers.range, targets.range]), FAR)
        if targets.sure_range is not None:
            self._limits[count:, 1] = np.minimum(targets.sure_range, FAR)
        self._field, self._points = _field(scene, self._prisms, _MOST_BEAMS * thorough), _points(self._prisms)
        self._spots, self._kinds = spots, (kinds, veiling, spoiling)
        self._shaded = np.zeros((len(spots.tiles), count), np.int8)
        self._spines = np.full(count + 1, -1, np.int64)

    def witnesses(self, which: Indices) -> Indices:
        """For each of these spots, a watcher that sees it or is doubtful, or -1. Quickest with neighbours in turn."""
        count = len(self._spines) - 1
        compiled.expect(len(which) * count * _PLAIN_SECONDS / 4)
        found, rows = np.empty(len(which), np.int64), self._spots.rows[which]
        rows[:, 2] += count
        kernels.watch_spots(
            self._field, self._prisms.bodies, self._limits, rows, self._spots.tiles, self._shaded, self._kinds,
            self._points, self._spines, found,
        )  # fmt: skip
        return found


def rehearse() -> None:
    scene = Scene([Blocker(shapely.box(2, -2, 3, 2))], 0.04)
    a, b = (Prism(Footprint(Shape.round(1), (x, 0.0))) for x in (0.0, 5.0))
    sight(scene, a, b)
    fully_visible(scene, a, b)
    one = Figures(Prisms.of([a]), Prisms.of([a]), np.ones(1))
    first = np.zeros(1, np.int64)
    Watch(scene, one, one, Spots(np.zeros((1, 2)), first), EVERY_KIND).witnesses(first)
