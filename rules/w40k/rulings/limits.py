"""The kinds of limit on where a model stands.

A `Limit` answers twice: exactly, for the ruling on a model, and as a region, for whoever looks for a place.
The region errs on the strict side by hundredths of an inch, so the ruling accepts it.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress

import numpy as np
import shapely
from msgspec import Struct
from shapely.geometry.base import BaseGeometry

from geometry.caches import bytes_of, weighed
from geometry.clearance import Clearance, apart, centres_inside, centres_near, centres_on, centres_over
from geometry.distance import Footprints, depth_in, furthest, gap, gap_to, room_in
from geometry.shapes import EPSILON, Flags, Floats, Footprint, Outline, Shape
from rules.core.pieces import Violation
from rules.core.terrain import polygon
from rules.w40k.state.units import Model

LEVEL = 0.01
"""Heights this close are one level, and a base this close to the table's edge touches it."""
SHY = 1e-3
"""What a search keeps from every model, so that bases do not quite touch."""


def more_than(inches: float) -> float:
    """A distance to keep, where standing exactly that far away is too near."""
    return inches + 2 * EPSILON


class Limit(Struct, frozen=True, cache_hash=True):
    rule: str
    text: str
    shape: Shape
    """The part of the model that it binds: the base, or the silhouette."""

    def excess(self, parts: Sequence[Footprint]) -> Sequence[float]:
        """By how many inches each breaks it, if above 0. Infinite where no distance would mend it."""
        raise NotImplementedError

    def trim(self, centres: BaseGeometry, part: Footprint) -> BaseGeometry:
        """Those centres at which the part, facing as it does, obeys it."""
        raise NotImplementedError

    def words(self, part: Footprint) -> str:
        return self.text

    def part(self, facing: float) -> Footprint:
        """At the origin. Facings that make no difference to it are one, so that they share the work."""
        period = {"round": 0, "outline": 360}.get(self.shape.kind, 180)
        return Footprint(self.shape, (0.0, 0.0), facing % period if period else 0.0)

    def violations(self, models: Sequence[Model]) -> Iterator[Violation]:
        parts = [Footprint(self.shape, model.at, model.facing) for model in models]
        for model, part, over in zip(models, parts, self.excess(parts), strict=True):
            if over > EPSILON:
                yield Violation(self.rule, self.words(part), (model.id,), over if over < math.inf else 0.0)


def trimmed(centres: BaseGeometry, limits: Sequence[Limit], facing: float) -> BaseGeometry:
    for limit in limits:
        if not centres.is_empty:
            centres = areas(limit.trim(centres, limit.part(facing)))
    return centres


def areas(shape: BaseGeometry) -> BaseGeometry:
    """The shape without the stray lines and points that overlays leave."""
    if shape.geom_type in ("Polygon", "MultiPolygon"):
        return shape
    parts = shapely.get_parts(shapely.get_parts(shape))
    return shapely.MultiPolygon(list(parts[np.asarray(shapely.area(parts)) > 0]))


class OnTable(Limit, frozen=True):
    table: tuple[float, float]

    def excess(self, parts: Sequence[Footprint]) -> Sequence[float]:
        (width, depth), reach = self.table, self.shape.reach
        margins = (min(p.at[0], p.at[1], width - p.at[0], depth - p.at[1]) for p in parts)
        return [
            -room_in(part, shapely.box(0, 0, width, depth)) if margin < reach else 0.0
            for part, margin in zip(parts, margins, strict=True)
        ]

    def trim(self, centres: BaseGeometry, part: Footprint) -> BaseGeometry:
        left, top, right, bottom = box = centres_on(*self.table, part)
        table = shapely.box(*box) if left < right and top < bottom else shapely.Polygon()
        return centres if table.covers(centres) else centres & table


class AtEdge(OnTable, frozen=True):
    """Touching a stretch of the table's edge."""

    edge: BaseGeometry

    def excess(self, parts: Sequence[Footprint]) -> Sequence[float]:
        return [gap_to(part, self.edge) - LEVEL for part in parts]

    def trim(self, centres: BaseGeometry, part: Footprint) -> BaseGeometry:
        inland = shapely.box(*centres_on(*self.table, part)).buffer(-0.8 * LEVEL)
        return (centres - inland) & self.edge.buffer(self.shape.reach + LEVEL, cap_style="flat")


class Inside(Limit, frozen=True):
    """Wholly within a region."""

    region: BaseGeometry
    astray: str = ""
    """Other words, for a part that does not even touch it."""

    def excess(self, parts: Sequence[Footprint]) -> Sequence[float]:
        if self.region.is_empty:
            return [math.inf] * len(parts)
        return list((-Footprints.of(parts).room_in(self.region)).tolist())

    def trim(self, centres: BaseGeometry, part: Footprint) -> BaseGeometry:
        return centres & _borne(self.region, part)

    def words(self, part: Footprint) -> str:
        return self.astray if self.astray and not gap_to(part, self.region) <= 0 else self.text


_borne = weighed(256, bytes_of)(centres_inside)


class Outside(Limit, frozen=True):
    """At least `inches` from some fixed outlines."""

    outlines: tuple[Outline, ...]
    inches: float = 0.0

    def excess(self, parts: Sequence[Footprint]) -> Sequence[float]:
        found = [0.0] * len(parts)
        for i, j in np.argwhere(self._near(np.array([(*part.at, *part.at) for part in parts]))):
            found[i] = max(found[i], depth_in(parts[i], polygon(self.outlines[j])) + self.inches)
        return found

    def trim(self, centres: BaseGeometry, part: Footprint) -> BaseGeometry:
        near = tuple(compress(self.outlines, self._near(np.array([centres.bounds]))[0]))
        return centres - _barred(near, part, self.inches) if near else centres

    def _near(self, boxes: Floats) -> Flags:
        """Whether a part with its centre in each box (rows) may be too near each outline (columns)."""
        corners = np.hstack([boxes[:, 2:], -boxes[:, :2]])[:, None]
        return np.asarray((_boxes(self) < corners + self.shape.reach + self.inches + LEVEL).all(axis=2))


@weighed(1024, bytes_of)
def _barred(outlines: tuple[Outline, ...], part: Footprint, inches: float) -> BaseGeometry:
    if inches < LEVEL:
        return centres_over(outlines, part)
    return centres_near(shapely.union_all([*map(polygon, outlines)]), part, inches)


@lru_cache(maxsize=512)
def _boxes(limit: Outside) -> Floats:
    """For each outline its left, top, minus right and minus bottom."""
    return np.multiply([polygon(outline).bounds for outline in limit.outlines], (1.0, 1.0, -1.0, -1.0))


class Apart(Limit, frozen=True):
    """At least `inches` from some models."""

    others: tuple[Footprint, ...]
    inches: float = 0.0

    def excess(self, parts: Sequence[Footprint]) -> Sequence[float]:
        found = [0.0] * len(parts)
        for i, _, over in crowded(parts, self.others, self.inches):
            found[i] = max(found[i], over)
        return found

    def trim(self, centres: BaseGeometry, part: Footprint) -> BaseGeometry:
        return centres - Clearance(self.others, part).region(self.inches + SHY)


def crowded(
    these: Sequence[Footprint], those: Sequence[Footprint], inches: float = 0.0
) -> Iterator[tuple[int, int, float]]:
    """The pairs that are less than `inches` apart, and by how much."""
    mine, theirs = (np.array([(*f.at, f.shape.reach) for f in fs]).reshape(-1, 3) for fs in (these, those))
    most = inches + mine[:, 2:] + theirs[:, 2] - apart(mine[:, :2], theirs[:, :2])
    for i, j in np.argwhere(most > EPSILON).tolist():
        a, b = these[i], those[j]
        if a is not b:
            over = float(most[i, j]) if a.radius and b.radius else inches + depth_in(a, b.core) + b.radius
            if over > EPSILON:
                yield i, j, over


class Beside(Limit, frozen=True):
    """Within `inches` of a hull that is `up` above or below."""

    hull: Footprint
    up: float
    inches: float
    wholly: bool

    def excess(self, parts: Sequence[Footprint]) -> Sequence[float]:
        measure = furthest if self.wholly else gap
        return [math.hypot(measure(part, self.hull), self.up) - self.inches for part in parts]

    def trim(self, centres: BaseGeometry, part: Footprint) -> BaseGeometry:
        if self.up > self.inches:
            return shapely.Polygon()
        across = math.sqrt(self.inches**2 - self.up**2)
        if self.wholly:
            return centres & centres_inside(self.hull.grown(across).simplify(0.01), part)
        return centres & centres_near(self.hull.grown(), part, max(0.0, across - 0.1))
