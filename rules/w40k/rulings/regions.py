"""The parts of the table that cards name, and which units are in them (01.04.01)."""

from functools import lru_cache

import shapely
from msgspec import Struct
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.caches import TABLES, per_table
from geometry.distance import gap_to, wholly_inside, within
from geometry.shapes import Point
from rules.core.landmarks import area_name, objective_name
from rules.core.stored import SIDES, Side, opponent
from rules.core.terrain import Terrain, polygon, table_region, whole_areas
from rules.w40k.rulings.objectives import objectives
from rules.w40k.rulings.ranges import measured
from rules.w40k.rulings.sight.blockers import areas_of
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

SLIVER = 0.1
"""Square inches. Layouts are traced, so an area that crosses a line by less than this only touches it."""
REGION_NAMES = {
    "own_zone": "Own deployment zone",
    "enemy_zone": "Enemy deployment zone",
    "own_territory": "Own territory",
    "enemy_territory": "Enemy territory",
    "no_mans_land": "No Man's Land",
}


class Undecided(Exception):
    """The table and the record do not hold the answer. The message says what is missing."""


class Place(Struct, frozen=True):
    """A terrain area, an objective, or both."""

    id: str
    name: str
    region: BaseGeometry
    at: Point
    area: bool
    objective: bool
    role: str | None = None
    home: Side | None = None


@lru_cache(TABLES)
def places(terrain: Terrain) -> dict[str, Place]:
    found = {}
    for area in whole_areas(terrain):
        x, y = area.region.representative_point().coords[0]
        found[area.id] = Place(area.id, area_name(terrain, area.id), area.region, (x, y), True, False)
    for each in objectives(terrain):
        zones = (side for side in SIDES if terrain.zones.of(side) and each.role in (None, "home"))
        home = next((s for s in zones if shapely.intersects_xy(polygon(terrain.zones.of(s)), *each.at)), None)
        found[each.id] = Place(
            each.id,
            objective_name(terrain, each.id),
            each.region.buffer(each.radius) if each.marker else each.region,
            each.at,
            area=not each.marker,
            objective=True,
            role="home" if home else each.role,
            home=home,
        )
    return found


def told_places(position: Position) -> dict[str, Place]:
    """As `places`, with names that say whose home an objective is."""
    return _told_places(position.terrain, *map(position.name_of, SIDES))


@lru_cache(TABLES)
def _told_places(terrain: Terrain, *names: str) -> dict[str, Place]:
    owner = dict(zip(SIDES, names, strict=True))
    return {
        key: replace(place, name=f"{place.name} (home of {owner[place.home]})") if place.home else place
        for key, place in places(terrain).items()
    }


@per_table(lru_cache(32))
def region(terrain: Terrain, side: Side, name: str) -> BaseGeometry:
    if name not in REGION_NAMES:
        raise Undecided(f'"{name}" is not a region that Warboard knows')
    if name == "no_mans_land":
        zones = [region(terrain, each, "own_zone") for each in SIDES]
        return table_region(terrain).difference(shapely.union_all(zones))
    whose, kind = name.split("_")
    drawn = terrain.zones if kind == "zone" else terrain.territories
    if not (outline := drawn.of(side if whose == "own" else opponent(side))):
        raise Undecided(f"this table has no {'deployment zones' if kind == 'zone' else 'territories'}")
    return polygon(outline)


@per_table(lru_cache(1024))
def place_in(terrain: Terrain, place: str, side: Side, name: str) -> bool:
    return places(terrain)[place].region.intersection(region(terrain, side, name)).area > SLIVER


def centre(terrain: Terrain) -> shapely.Point:
    return shapely.Point(terrain.table[0] / 2, terrain.table[1] / 2)


@lru_cache(TABLES)
def quarters(terrain: Terrain) -> dict[str, BaseGeometry]:
    x, y = terrain.table[0] / 2, terrain.table[1] / 2
    return {
        f"the {row} {column} quarter": shapely.box(left, top, left + x, top + y)
        for row, top in (("top", 0.0), ("bottom", y))
        for column, left in (("left", 0.0), ("right", x))
    }


@lru_cache(TABLES)
def opposite_edges(terrain: Terrain) -> dict[str, tuple[BaseGeometry, BaseGeometry]]:
    x, y = terrain.table
    line = shapely.LineString
    return {
        "the top and bottom edges": (line([(0, 0), (x, 0)]), line([(0, y), (x, y)])),
        "the left and right edges": (line([(0, 0), (0, y)]), line([(x, 0), (x, y)])),
    }


def unit_within(unit: Unit, where: BaseGeometry, inches: float = 0.0) -> bool:
    if not unit.on_table:
        return False
    return any(within(gap_to(measured(model), where), inches) for model in unit.living)


def unit_wholly_in(unit: Unit, where: BaseGeometry) -> bool:
    return unit.on_table and all(wholly_inside(measured(model), where) for model in unit.living)


@per_table(lru_cache(1024))
def areas_holding(terrain: Terrain, unit: Unit) -> tuple[str, ...]:
    """The terrain areas that the unit is within."""
    found = areas_of(terrain, unit.living) if unit.on_table else ()
    return tuple(dict.fromkeys(area.id for areas in found for area in areas))
