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

from geometry.shapes import Flags, Floats, Indices
from geometry.sight.from_a_point import Edges, Points
from geometry.sight.packed import FAR
from geometry.sight.scene import SKIN, Line, Point3, Prism, Scene

LEFT, RIGHT = 4, 12
"""Places in a `rim`."""
_CLOSER_LOOKS = 3
_BESIDE = 1.0
"""Inches. A blocker this near the lines may still be in the way of one that steps aside."""
_ROUGH, _TINY = 0.03, 1e-9


class Solid(Struct, frozen=True):
    region: BaseGeometry
    low: float
    high: float


def solid_of(scene: Scene, index: int) -> Solid:
    blocker = scene.blockers[index]
    return Solid(scene.regions[index], blocker.low - SKIN, blocker.high + SKIN)


def hull_of(prisms: Sequence[Prism]) -> BaseGeometry:
    return shapely.LineString(np.concatenate([each.outline.ring for each in prisms])).convex_hull


def counts(scene: Scene, index: int, *prisms: Prism) -> bool:
    return not any(scene.blockers[index].group in prism.ignores for prism in prisms)


def between(scene: Scene, kinds: int, prisms: Sequence[Prism], within: float = 0.0) -> list[int]:
    """The places in the scene of the blockers of these kinds that stand among the prisms."""
    near = np.flatnonzero(shapely.dwithin(np.array(scene.regions, object), hull_of(prisms), within))
    return [index for index in near.tolist() if scene.blockers[index].kind & kinds]


def middle(prism: Prism) -> complex:
    return complex(*prism.outline.ring.mean(axis=0))


def rim(prism: Prism, towards: complex) -> Points:
    """Sixteen points just inside its edge, starting with the furthest in that direction."""
    ring = prism.outline.ring @ np.array([1, 1j])
    ways = np.exp(1j * (np.angle(towards) + np.arange(8) * np.pi / 4))
    tips = ring[(ring * ways.conj()[:, None]).real.argmax(axis=1)]
    points = np.column_stack([tips, (tips + np.roll(tips, -1)) / 2]).ravel()
    inside: Points = points + (ring.mean() - points) * SKIN
    return inside


def levels(prism: Prism, count: int) -> Floats:
    """From its top down to its foot."""
    return np.linspace(prism.high, min(prism.low + 3 * SKIN, prism.high), count)


@lru_cache(maxsize=256)
def _edges(region: BaseGeometry, error: float = 0.0) -> Edges:
    return Edges.of([region.simplify(error) if error else region])


def _offsets(points: Points, starts: Points, ways: Points) -> Floats:
    """How far each point (columns) is to one side of each line (rows), times the length of its way."""
    offsets: Floats = np.outer(ways.real, points.imag) - np.outer(ways.imag, points.real)
    offsets -= (starts * ways.conj()).imag[:, None]
    return offsets


def _nonzero(ways: Points) -> Points:
    return np.where(abs(ways) < _TINY, _TINY, ways)


class Cut:
    """Where lines in plan view run through a region. Rows are lines, which start at 0 and end at 1."""

    def __init__(self, region: BaseGeometry, starts: Points, ways: Points) -> None:
        edges, ways = _edges(region), _nonzero(ways)
        a, b = _offsets(edges.starts, starts, ways), _offsets(edges.ends, starts, ways)
        crossed = (a > 0) != (b > 0)
        line, edge = np.nonzero(crossed)
        a, b, sides = a[crossed], b[crossed], (edges.ends - edges.starts)[edge]
        along = ((edges.starts[edge] + sides * a / (a - b) - starts[line]) / ways[line]).real
        order, counts = np.lexsort((along, line)), np.bincount(line, minlength=len(ways))
        filled = np.arange(counts.max(initial=0)) < counts[:, None]
        places, directions = np.full(filled.shape, np.inf), np.ones(filled.shape, complex)
        places[filled], directions[filled] = along[order], (sides / abs(sides))[order]
        self.enters, self.leaves = places[:, ::2], places[:, 1::2]
        """A column for each stretch within the region. Infinite where a line has fewer."""
        self.sides = directions[:, ::2]
        """The direction of the edge at which each stretch begins."""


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

    def thinned(self) -> "Fan":
        """Only the lines between the eight outermost points of each rim."""
        starts, ends = (each.reshape(16, 16)[::2, ::2].ravel() for each in (self.starts, self.ends))
        return Fan(starts, ends, self.from_heights, self.to_heights)

    def line(self, row: int, column: int) -> Line:
        start, end = complex(self.starts[row]), complex(self.ends[row])
        heights = self.from_heights.item(0, column), self.to_heights.item(0, column)
        return (start.real, start.imag, heights[0]), (end.real, end.imag, heights[1])

    def overshoot(self, solid: Solid) -> Floats:
        """The inches that each line must rise or sink to clear the solid. 0 if it is clear."""
        cut = Cut(solid.region, self.starts, self.ends - self.starts)
        enters, leaves = cut.enters[:, None], cut.leaves.clip(max=1)[:, None]
        height, climb = self.from_heights[..., None], (self.to_heights - self.from_heights)[..., None]
        met = np.isfinite(contact(solid, enters, leaves, height, climb))
        first, last = (height + climb * along.clip(0, 1) for along in (enters, leaves))
        up = np.where(met, solid.high - np.minimum(first, last), 0).max(axis=2, initial=0)
        down = np.where(met, np.maximum(first, last) - solid.low, 0).max(axis=2, initial=0)
        return np.where(met.any(axis=2), np.minimum(up, down) if solid.low > 0 else up, 0.0)

    def breadth(self, region: BaseGeometry) -> tuple[Floats, Floats]:
        """Roughly, the least and the greatest sidestep at which each line meets the region, in inches."""
        edges, ways = _edges(region, _ROUGH), _nonzero(self.ends - self.starts)[:, None]
        a, b = ((points - self.starts[:, None]) * (1 / ways) for points in (edges.starts, edges.ends))
        slope = (b.imag - a.imag) / np.where(abs(b.real - a.real) < _TINY, _TINY, b.real - a.real)
        beside = np.tile((np.maximum(a.real, b.real) >= 0) & (np.minimum(a.real, b.real) <= 1), 2)
        offsets = np.hstack([end.imag + slope * (end.real.clip(0, 1) - end.real) for end in (a, b)])
        offsets *= abs(ways)
        least = offsets.min(axis=1, initial=np.inf, where=beside)
        return least[:, None] - _ROUGH, offsets.max(axis=1, initial=-np.inf, where=beside)[:, None] + _ROUGH


def _sidestep(breadths: Sequence[tuple[Floats, Floats, Flags]], shape: tuple[int, ...]) -> Floats:
    """The least shift to either side that leaves all the breadths that count. One may adjoin the next."""
    left, right = np.zeros(shape), np.zeros(shape)
    for least, most, counted in (*breadths, *breadths[::-1], *breadths):
        left = np.where(counted & (least <= left) & (left <= most), most, left)
        right = np.where(counted & (least <= right) & (right <= most), least, right)
    return np.minimum(left, -right)


def _shortfalls(fan: Fan, solids: Sequence[tuple[Solid, Flags]]) -> Floats:
    """The inches that each line must move to be clear, or infinity if it is. Flags mark a solid's lines."""
    shape = len(fan.starts), fan.from_heights.shape[1]
    lowest, highest = (
        np.minimum(fan.from_heights, fan.to_heights),
        np.maximum(fan.from_heights, fan.to_heights),
    )
    stopped, rise, breadths, tall = np.zeros(shape, bool), np.zeros(shape), [], []
    shelters = [solid.region for solid, counted in solids if solid.high >= FAR and counted.all()]
    for solid, counted in solids:
        if not counted.any() or (solid.high < FAR and any(each.covers(solid.region) for each in shelters)):
            continue
        over = fan.overshoot(solid) * counted
        stopped |= over > 0
        level = counted & (solid.low <= lowest) & (solid.high >= highest)
        breadths.append((*fan.breadth(solid.region), level | (over > 0)))
        if solid.high < FAR:
            rise = np.maximum(rise, over)
        else:
            tall.append(breadths[-1])
    # It goes round everything, or round what is too tall and over the rest.
    return np.where(stopped, np.minimum(_sidestep(breadths, shape), _sidestep(tall, shape) + rise), np.inf)


def best_eye(scene: Scene, kinds: int, a: Prism, b: Prism) -> Point3 | None:
    """The point of `a` that sees most of `b`, or None if no line that was tried is clear."""
    fan = Fan.of(a, b, 3, 5)
    clear = np.ones((len(fan.starts), 15), bool)
    for index in between(scene, kinds, (a, b)):
        if counts(scene, index, a, b):
            clear &= fan.overshoot(solid_of(scene, index)) == 0
    seen = clear.reshape(16, 16, 3, 5).sum(axis=(1, 3))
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
    solids = []
    for index in between(scene, kinds, (*observers, *targets), _BESIDE):
        mine, theirs = (np.array([counts(scene, index, p) for p in some])[pairs[:, n]] for some, n in both)
        solids.append((solid_of(scene, index), (mine & theirs).repeat(2)[:, None]))
    short = _shortfalls(Fan(ends[0], ends[1], tops[0], tops[1]), solids)
    best: Indices = pairs[short.reshape(-1, 2).min(axis=1).argsort(kind="stable")[:_CLOSER_LOOKS]]
    return best


def nearest_miss(scene: Scene, kinds: int, observers: Sequence[Prism], targets: Sequence[Prism]) -> Miss:
    """Of the lines tried between prisms that are all blocked, the one that comes nearest to clear."""

    def misses() -> Iterator[Miss]:
        for i, j in _likeliest(scene, kinds, observers, targets).tolist():
            pair = observers[i], targets[j]
            near = (index for index in between(scene, kinds, pair, _BESIDE) if counts(scene, index, *pair))
            fan = Fan.of(*pair, 2, 2).thinned()
            short = _shortfalls(fan, [(solid_of(scene, index), np.ones(1, bool)) for index in near])
            # Of equals, the shortest and highest reads best.
            cost = short + SKIN * (abs(fan.ends - fan.starts)[:, None] + np.arange(4))
            row, column = divmod(int(cost.argmin()), 4)
            yield Miss(i, j, fan.line(row, column), short.item(row, column))

    return min(misses(), key=lambda miss: miss.shortfall)


def cut_along(region: BaseGeometry, line: Line) -> Cut:
    start, end = (np.array([complex(x, y)]) for x, y, _ in line)
    return Cut(region, start, end - start)


def stop_on(solid: Solid, line: Line) -> float:
    """The share of the line that comes before the solid, or infinity if it misses."""
    cut, climb = cut_along(solid.region, line), np.array([line[1][2] - line[0][2]])
    return float(contact(solid, cut.enters, cut.leaves.clip(max=1), line[0][2], climb).min(initial=np.inf))
