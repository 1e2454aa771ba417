"""Lines between two prisms, tried in bulk, to illustrate a ruling that `geometry.sight` has made.

They meet the same grown regions as the ruling's lines, so none is clear where the ruling says blocked.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

import numpy as np
import shapely
from msgspec import Struct
from shapely.geometry.base import BaseGeometry

from geometry.shapes import Floats, Indices
from geometry.sight.from_a_point import Edges, Points
from geometry.sight.scene import SKIN, Line, Point3, Prism, Scene

LEFT, RIGHT = 4, 12
"""Places in a `rim`."""
_CLOSER_LOOKS = 3
_TINY = 1e-9


class Solid(Struct, frozen=True):
    region: BaseGeometry
    low: float
    high: float


def solid_of(scene: Scene, index: int) -> Solid:
    blocker = scene.blockers[index]
    return Solid(scene.regions[index], blocker.low - SKIN, blocker.high + SKIN)


def hull_of(prisms: Sequence[Prism]) -> BaseGeometry:
    return shapely.convex_hull(shapely.linestrings(np.concatenate([each.outline.ring for each in prisms])))


def counts(scene: Scene, index: int, *prisms: Prism) -> bool:
    return not any(scene.blockers[index].group in prism.ignores for prism in prisms)


def between(scene: Scene, kinds: int, prisms: Sequence[Prism]) -> list[int]:
    """The places in the scene of the blockers of these kinds that stand among the prisms."""
    near = np.flatnonzero(shapely.intersects(np.array(scene.regions, object), hull_of(prisms)))
    return [index for index in near.tolist() if scene.blockers[index].kind & kinds]


def middle(prism: Prism) -> complex:
    return complex(*prism.outline.ring.mean(axis=0))


def rim(prism: Prism, towards: complex) -> Points:
    """Sixteen points just inside its edge, starting with the furthest in that direction."""
    ring = prism.outline.ring @ np.array([1, 1j])
    ways = np.exp(1j * (np.angle(towards) + np.arange(8) * np.pi / 4))
    tips = ring[(ring * ways.conj()[:, None]).real.argmax(axis=1)]
    points: Points = np.column_stack([tips, (tips + np.roll(tips, -1)) / 2]).ravel()
    return points + (ring.mean() - points) * SKIN


def levels(prism: Prism, count: int) -> Floats:
    """From its top down to its foot."""
    return np.linspace(prism.high, min(prism.low + 3 * SKIN, prism.high), count)


@lru_cache(maxsize=256)
def _edges(region: BaseGeometry) -> Edges:
    return Edges.of([region])


class Cut:
    """Where lines in plan view run through a region. Rows are lines, which start at 0 and end at 1."""

    def __init__(self, region: BaseGeometry, starts: Points, ways: Points) -> None:
        edges, ways = _edges(region), np.where(abs(ways) < _TINY, _TINY, ways)[:, None]
        self._lengths = abs(ways[:, 0])
        a, b = self._ends = (edges.starts - starts[:, None]) / ways, (edges.ends - starts[:, None]) / ways
        crossed = (a.imag > 0) != (b.imag > 0)
        share = a.imag / np.where(crossed, a.imag - b.imag, 1)
        along = np.where(crossed, a.real + (b.real - a.real) * share, np.inf)
        order = along.argsort(axis=1)[:, : int(crossed.sum(axis=1).max(initial=0)) // 2 * 2]
        along = np.take_along_axis(along, order, axis=1)
        self.enters, self.leaves = along[:, ::2], along[:, 1::2]
        """A column for each stretch within the region. Infinite where a line has fewer."""
        sides = (edges.ends - edges.starts)[order[:, ::2]]
        self.sides: Points = sides / abs(sides)
        """The direction of the edge at which each stretch begins."""

    def sidestep(self) -> Floats:
        """The inches that each line must move to one side, to miss the region."""
        a, b = self._ends
        run = np.where(abs(b.real - a.real) < _TINY, _TINY, b.real - a.real)
        beside = (np.maximum(a.real, b.real) >= 0) & (np.minimum(a.real, b.real) <= 1)
        offsets = [a.imag + (b.imag - a.imag) * (end.real.clip(0, 1) - a.real) / run for end in (a, b)]
        left = np.where(beside, np.maximum(*offsets), 0).max(axis=1, initial=0)
        right = np.where(beside, -np.minimum(*offsets), 0).max(axis=1, initial=0)
        steps: Floats = np.minimum(left, right) * self._lengths
        return steps


def contact(solid: Solid, enters: Floats, leaves: Floats, height: Floats | float, climb: Floats) -> Floats:
    """How far along a line first meets the solid within a stretch, or infinity if it passes over or under."""
    climb = np.where(abs(climb) < _TINY, _TINY, climb)
    foot, top = (solid.low - height) / climb, (solid.high - height) / climb
    first = np.maximum(np.maximum(np.minimum(foot, top), 0), enters)
    return np.where(first <= np.minimum(np.maximum(foot, top), leaves), first, np.inf)


class Fan(Struct, frozen=True):
    """Rows are lines in plan view, and columns are the pairs of heights that each is tried at."""

    starts: Points
    ends: Points
    from_heights: Floats
    to_heights: Floats

    @staticmethod
    def of(a: Prism, b: Prism, eye_levels: int, target_levels: int) -> "Fan":
        way = middle(b) - middle(a)
        starts, ends = np.meshgrid(rim(a, way), rim(b, -way), indexing="ij")
        heights = np.array([list(product(levels(a, eye_levels), levels(b, target_levels)))])
        return Fan(starts.ravel(), ends.ravel(), heights[..., 0], heights[..., 1])

    def line(self, row: int, column: int) -> Line:
        start, end = complex(self.starts[row]), complex(self.ends[row])
        heights = self.from_heights.item(0, column), self.to_heights.item(0, column)
        return (start.real, start.imag, heights[0]), (end.real, end.imag, heights[1])

    def shortfalls(self, solid: Solid) -> Floats:
        """The inches that each line must move aside, up or down to clear the solid. 0 if it is clear."""
        cut = Cut(solid.region, self.starts, self.ends - self.starts)
        enters, leaves = cut.enters[:, None], cut.leaves.clip(max=1)[:, None]
        height, climb = self.from_heights[..., None], (self.to_heights - self.from_heights)[..., None]
        met = np.isfinite(contact(solid, enters, leaves, height, climb))
        first, last = (height + climb * along.clip(0, 1) for along in (enters, leaves))
        up = np.where(met, solid.high - np.minimum(first, last), 0).max(axis=2, initial=0)
        down = np.where(met, np.maximum(first, last) - solid.low, 0).max(axis=2, initial=0)
        least = np.minimum(np.minimum(up, down) if solid.low > 0 else up, cut.sidestep()[:, None])
        return np.where(met.any(axis=2), np.maximum(least, SKIN), 0.0)


def _shortfalls(scene: Scene, kinds: int, a: Prism, b: Prism, fan: Fan) -> Floats:
    total = np.zeros((len(fan.starts), fan.from_heights.shape[1]))
    for index in between(scene, kinds, (a, b)):
        if counts(scene, index, a, b):
            total += fan.shortfalls(solid_of(scene, index))
    return total


def best_eye(scene: Scene, kinds: int, a: Prism, b: Prism) -> Point3 | None:
    """The point of `a` that sees most of `b`, or None if no line that was tried is clear."""
    fan = Fan.of(a, b, 3, 5)
    seen = (_shortfalls(scene, kinds, a, b, fan) == 0).reshape(16, 16, 3, 5).sum(axis=(1, 3))
    level, place = divmod(int(seen.T.argmax()), 16)
    return fan.line(16 * place, 5 * level)[0] if seen.any() else None


class Miss(Struct, frozen=True):
    observer: int
    target: int
    line: Line
    shortfall: float


def _likeliest(scene: Scene, kinds: int, observers: Sequence[Prism], targets: Sequence[Prism]) -> Indices:
    """The few pairs whose lines along either side, from top to top, come nearest to clear."""
    pairs = np.array(list(product(range(len(observers)), range(len(targets)))))
    if len(pairs) <= _CLOSER_LOOKS:
        return pairs
    way, both = middle(targets[0]) - middle(observers[0]), ((observers, 0), (targets, 1))
    ends = [np.array([rim(p, way)[[LEFT, RIGHT]] for p in some])[pairs[:, n]].ravel() for some, n in both]
    tops = [np.array([p.high for p in some])[pairs[:, n]].repeat(2)[:, None] for some, n in both]
    fan, total = Fan(ends[0], ends[1], tops[0], tops[1]), np.zeros(len(pairs) * 2)
    for index in between(scene, kinds, (*observers, *targets)):
        mine, theirs = (np.array([counts(scene, index, p) for p in some])[pairs[:, n]] for some, n in both)
        if (mine & theirs).any():
            total += fan.shortfalls(solid_of(scene, index))[:, 0] * (mine & theirs).repeat(2)
    best: Indices = pairs[total.reshape(-1, 2).min(axis=1).argsort(kind="stable")[:_CLOSER_LOOKS]]
    return best


def nearest_miss(scene: Scene, kinds: int, observers: Sequence[Prism], targets: Sequence[Prism]) -> Miss:
    """Of the lines tried between prisms that are all blocked, the one that comes nearest to clear."""

    def misses() -> Iterator[Miss]:
        for i, j in _likeliest(scene, kinds, observers, targets).tolist():
            fan = Fan.of(observers[i], targets[j], 2, 2)
            short = _shortfalls(scene, kinds, observers[i], targets[j], fan)
            # Of equals, the shortest and highest reads best.
            cost = short + SKIN * (abs(fan.ends - fan.starts)[:, None] + np.arange(4))
            row, column = divmod(int(np.where(short > 0, cost, np.inf).argmin()), 4)
            yield Miss(i, j, fan.line(row, column), short.item(row, column))

    return min(misses(), key=lambda miss: miss.shortfall)


def cut_along(region: BaseGeometry, line: Line) -> Cut:
    start, end = (np.array([complex(x, y)]) for x, y, _ in line)
    return Cut(region, start, end - start)


def stop_on(solid: Solid, line: Line) -> float:
    """The share of the line that comes before the solid, or infinity if it misses."""
    cut, climb = cut_along(solid.region, line), np.array([line[1][2] - line[0][2]])
    return float(contact(solid, cut.enters, cut.leaves.clip(max=1), line[0][2], climb).min(initial=np.inf))
