"""The battlefield: its size, terrain, objectives and zones."""

from functools import lru_cache
from itertools import combinations, pairwise
from typing import Annotated, Any, Literal

import numpy as np
import shapely
from msgspec import Meta
from msgspec.structs import astuple
from shapely.geometry.base import BaseGeometry

from geometry.shapes import MM, Footprint, Outline, Point, Shape
from rules.core.stored import Id, Side, Size, Spot, Spots, Stored

Category = Literal["exposed", "light", "dense"]
CATEGORIES: tuple[Category, ...] = ("exposed", "light", "dense")
SLIVER = 1e-6
"""Square inches. Outlines that share no more than this only touch."""
SEAM = 0.25
"""Inches. A narrower gap between the footprints of one area is part of that area."""
TableSide = Annotated[float, Meta(gt=0, le=240)]


class Area(Stored, frozen=True):
    id: Id
    outline: Spots
    category: Category = "exposed"
    objective: bool = False
    group: str | None = None
    role: Literal["home", "expansion", "center"] | None = None
    kind: str = ""
    """What it is, in its ruleset's words: a footprint's name, or "wood"."""


class Feature(Stored, frozen=True):
    """The solid part of a piece of terrain."""

    id: Id
    outline: Spots
    category: Category = "dense"
    height: Size = 3.0
    windows: bool = False
    kind: str = ""
    estimated: bool = False


class Floor(Stored, frozen=True):
    outline: Spots
    height: Size = 3.0
    id: str = ""
    kind: str = ""
    estimated: bool = False


class Marker(Stored, frozen=True):
    id: Id
    at: Spot

    @property
    def footprint(self) -> Footprint:
        return Footprint(Shape.round(40 * MM), self.at)


class Zones(Stored, frozen=True):
    attacker: Spots = ()
    defender: Spots = ()

    def of(self, side: Side) -> Outline:
        return self.attacker if side == "attacker" else self.defender


class Source(Stored, frozen=True):
    """Where a table's terrain came from."""

    layout: str = ""
    name: str = ""
    credit: str = ""
    dispositions: tuple[str, ...] = ()
    """The force dispositions that the layout is for: the attacker's, then the defender's."""
    doubts: tuple[str, ...] = ()
    corrections: tuple[str, ...] = ()
    """Where it differs from its source, and why."""
    deployment: str = ""
    """The name of its zones' pattern."""
    revision: int = 0
    """That of the catalogue which it came from."""


class Terrain(Stored, frozen=True, cache_hash=True):
    table: tuple[TableSide, TableSide] = (60.0, 44.0)
    areas: tuple[Area, ...] = ()
    features: tuple[Feature, ...] = ()
    floors: tuple[Floor, ...] = ()
    markers: tuple[Marker, ...] = ()
    zones: Zones = Zones()
    territories: Zones = Zones()
    source: Source = Source()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, astuple(self)


@lru_cache(maxsize=64)
def the_one(terrain: Terrain) -> Terrain:
    """The one object for equal terrains. Rulings are cached by terrain, and a copy is slow to match."""
    return terrain


def _unpickled(*fields: Any) -> Terrain:
    return the_one(Terrain(*fields))


class WholeArea(Stored, frozen=True):
    """An area as the rules see it: one footprint, or all those of a group."""

    id: str
    region: BaseGeometry
    category: Category
    objective: bool
    parts: tuple[Area, ...]

    @property
    def middle(self) -> Point:
        """Its centroid, or where that lies outside it, a point well inside."""
        point = self.region.centroid
        if not self.region.covers(point):
            point = self.region.representative_point()
        return point.x, point.y


@lru_cache(maxsize=4096)
def polygon(outline: Outline) -> shapely.Polygon:
    made = shapely.Polygon(np.array(outline, float))  # It would convert tuples one by one.
    shapely.prepare(made)
    return made


def outline_of(shape: BaseGeometry) -> Outline:
    """A polygon's outer ring, to the precision that files keep."""
    ring = shapely.get_coordinates(shapely.get_exterior_ring(shape))[:-1]
    return tuple(map(tuple, (ring.round(4) + 0.0).tolist()))


@lru_cache(maxsize=512)
def _seamless(outlines: tuple[Outline, ...]) -> BaseGeometry:
    """The footprints as one region, with no crack or hole where their ragged edges meet."""
    parts = [polygon(outline) for outline in outlines]
    seams = []
    for pair in combinations(parts, 2):
        if shapely.dwithin(*pair, SEAM):
            grown = shapely.buffer(pair, SEAM / 2, join_style="mitre")
            closed = shapely.union_all(grown).buffer(-SEAM / 2, join_style="mitre")
            seams.append(closed & shapely.intersection_all(shapely.buffer(pair, SEAM, quad_segs=2)))
    region = shapely.union_all([*parts, *seams])
    shapely.prepare(region)
    return region


@lru_cache(maxsize=16)
def whole_areas(terrain: Terrain) -> tuple[WholeArea, ...]:
    groups: dict[str, list[Area]] = {}
    for area in terrain.areas:
        groups.setdefault(area.group or area.id, []).append(area)
    wholes = []
    for name, parts in groups.items():
        region = _seamless(tuple(part.outline for part in parts))
        category = max((part.category for part in parts), key=CATEGORIES.index)
        wholes.append(WholeArea(name, region, category, any(part.objective for part in parts), tuple(parts)))
    return tuple(wholes)


def implied_categories(terrain: Terrain) -> dict[str, Category]:
    """For each area, the strongest category of the features in it."""
    features = shapely.STRtree([polygon(feature.outline) for feature in terrain.features])
    found: dict[str, Category] = {}
    for area in terrain.areas:
        region = polygon(area.outline)
        near = (terrain.features[index] for index in features.query(region, predicate="intersects"))
        inside = [each.category for each in near if (region & polygon(each.outline)).area > SLIVER]
        found[area.id] = max(inside, key=CATEGORIES.index, default="exposed")
    return found


def table_region(terrain: Terrain) -> shapely.Polygon:
    width, depth = terrain.table
    return polygon(((0.0, 0.0), (width, 0.0), (width, depth), (0.0, depth)))


def table_edges(terrain: Terrain) -> list[shapely.LineString]:
    return [shapely.LineString(ends) for ends in pairwise(table_region(terrain).exterior.coords)]


def floor_heights(terrain: Terrain, footprint: Footprint) -> list[float]:
    """The levels that a base could stand at here, from the ground up."""
    centre = shapely.Point(footprint.at)
    return sorted({0.0, *(floor.height for floor in terrain.floors if polygon(floor.outline).covers(centre))})
