"""Changes to a battlefield, each giving a new one: what the terrain editor does, with no window."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import shapely
from msgspec.structs import replace

from geometry.shapes import Outline, Point, turned
from rules.core.landmarks import feature_name
from rules.core.notation import check_outline
from rules.core.stored import SIDES, InputError, Side, Stored
from rules.core.terrain import (
    Area,
    Feature,
    Floor,
    Marker,
    Terrain,
    Zones,
    implied_categories,
    polygon,
    table_region,
)

Layer = Literal["zones", "territories", "areas", "floors", "features", "markers"]
Key = tuple[Layer, str]
LAYERS: tuple[Layer, ...] = ("territories", "zones", "areas", "floors", "features", "markers")
"""From the bottom up."""
STEMS = {"areas": "area", "floors": "floor", "features": "wall", "markers": "objective"}
TWIN_SLACK = 0.1
RAGGED_SLACK = 0.7
"""Footprints are twins even if one has its ragged edge the other way round."""
FURTHEST = 500.0


class Zone(Stored, frozen=True):
    """A zone or a territory. Its id is its side."""

    id: str
    outline: Outline


Thing = Area | Feature | Floor | Marker | Zone
Things = dict[Key, Thing]
Move = Callable[[Point], Point]


def things_of(terrain: Terrain) -> Things:
    found: Things = {}
    for layer in LAYERS:
        given = getattr(terrain, layer)
        if isinstance(given, Zones):
            given = [Zone(side, given.of(side)) for side in SIDES if given.of(side)]
        for thing in given:
            # A file's floors need no ids.
            name = thing.id if thing.id and (layer, thing.id) not in found else free_id(found, layer)
            found[layer, name] = thing if name == thing.id else replace(thing, id=name)
    return found


def with_things(terrain: Terrain, things: Things) -> Terrain:
    """Areas that had the category of their features go on doing so."""
    layers: dict[str, Any] = {
        layer: tuple(thing for (each, _), thing in things.items() if each == layer) for layer in LAYERS
    }
    for layer in ("zones", "territories"):
        layers[layer] = Zones(**{zone.id: zone.outline for zone in layers[layer]})
    made = replace(terrain, **layers)
    before, after = implied_categories(terrain), implied_categories(made)
    following = {(a.id, a.category) for a in terrain.areas if a.category == before[a.id]}
    areas = (
        replace(area, category=after[area.id])
        if (area.id, area.category) in following or (area.id not in before and area.category == "exposed")
        else area
        for area in made.areas
    )
    return replace(made, areas=tuple(areas))


def free_id(things: Things, layer: Layer) -> str:
    return _free_name(things, STEMS[layer])


def _free_name(things: Things, stem: str) -> str:
    taken = {name for _, name in things} | {each.group for each in things.values() if isinstance(each, Area)}
    return next(name for number in itertools.count(1) if (name := f"{stem}-{number:02}") not in taken)


def points_of(thing: Thing) -> Outline:
    return (thing.at,) if isinstance(thing, Marker) else thing.outline


def region_of(thing: Thing) -> shapely.Polygon:
    return thing.footprint.grown() if isinstance(thing, Marker) else polygon(thing.outline)


def bounds_of(things: Iterable[Thing]) -> tuple[Point, Point]:
    points = np.array([point for thing in things for point in points_of(thing)])
    (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return (left, top), (right, bottom)


def centre_of(things: Iterable[Thing]) -> Point:
    (left, top), (right, bottom) = bounds_of(things)
    return (left + right) / 2, (top + bottom) / 2


def pivot_of(things: Iterable[Thing]) -> Point:
    """A middle that turning leaves in place, so that turning back undoes it."""
    x, y = np.mean([region_of(thing).centroid.coords[0] for thing in things], axis=0).tolist()
    return x, y


class Frame(NamedTuple):
    """The box round some things that lies along their straight sides."""

    middle: Point
    width: float
    depth: float
    angle: float
    """Of its width, clockwise from the table's."""


def frame_of(things: Iterable[Thing], near: float | None = None) -> Frame:
    """An outline keeps no angle, so of the four that fit, it takes the nearest, or else its length's."""
    rings = [np.array(points_of(thing)) for thing in things]
    sides = np.concatenate([np.roll(ring, -1, axis=0) - ring for ring in rings])
    sides = sides[np.argsort(-np.hypot(*sides.T), kind="stable")[:200]]
    lengths, angles = np.hypot(*sides.T), np.degrees(np.arctan2(sides[:, 1], sides[:, 0]))
    square = np.abs((angles[:, None] - angles + 45) % 90 - 45) < 0.1
    angle = round(float(angles[np.round(square @ lengths, 6).argmax()]), 2)
    angle = angle % 90 if near is None else (near + (angle - near + 45) % 90 - 45) % 360
    points = np.array([turned(point, -angle) for point in np.concatenate(rings).tolist()])
    (x, y), (width, depth) = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0).tolist()
    middle = turned((float(x), float(y)), angle)
    if near is None and depth > width + 1e-3:
        return Frame(middle, depth, width, angle + 90)
    return Frame(middle, width, depth, angle)


def check_thing(thing: Thing) -> None:
    if max(abs(value) for point in points_of(thing) for value in point) > FURTHEST:
        raise InputError("that is too far from the table")
    if not isinstance(thing, Marker):
        check_outline(thing.outline)


def side_holding(terrain: Terrain, outline: Outline) -> Side:
    """Whose zone lies nearest to the middle of this outline."""
    middle = shapely.MultiPoint(outline).centroid
    zoned = [side for side in SIDES if terrain.zones.of(side)]
    return min(zoned, key=lambda side: polygon(terrain.zones.of(side)).distance(middle), default=SIDES[0])


def things_at(things: Things, at: Point, reach: float) -> list[Key]:
    """What lies here, the topmost first. Zones and territories are picked by their edges."""
    spot = shapely.Point(at)
    shapes = {k: region_of(t).boundary if isinstance(t, Zone) else region_of(t) for k, t in things.items()}
    found = [key for key, shape in shapes.items() if shape.distance(spot) <= reach]
    return sorted(found, key=lambda key: LAYERS.index(key[0]))[::-1]


def with_load(things: Things, keys: Collection[Key]) -> list[Key]:
    """These things and what goes with them: all that stands on an area, and a wall's own floor."""
    areas = [region_of(things[key]) for key in keys if key[0] == "areas"]
    floors = {("floors", f"{name}-floor") for layer, name in keys if layer == "features"}

    def is_carried(key: Key) -> bool:
        if key[0] not in ("features", "floors"):
            return False
        return key in floors or any(area.covers(region_of(things[key]).point_on_surface()) for area in areas)

    return [key for key in things if key in keys or is_carried(key)]


def moved(thing: Thing, move: Move) -> Thing:
    points = tuple((round(x, 4) + 0.0, round(y, 4) + 0.0) for x, y in map(move, points_of(thing)))
    return replace(thing, at=points[0]) if isinstance(thing, Marker) else replace(thing, outline=points)


def all_moved(things: Things, keys: Iterable[Key], move: Move) -> Things:
    return things | {key: moved(things[key], move) for key in keys}


def shift(by: Point) -> Move:
    return lambda point: (point[0] + by[0], point[1] + by[1])


def turn(degrees: float, about: Point) -> Move:
    return lambda point: turned(point, degrees, about)


def mirror(about: Point) -> Move:
    return lambda point: (2 * about[0] - point[0], point[1])


def stretch(frame: Frame, width: float, depth: float) -> Move:
    """What gives the frame this size, about its middle."""

    def move(point: Point) -> Point:
        (x, y), (mid_x, mid_y) = turned(point, -frame.angle, frame.middle), frame.middle
        to = mid_x + (x - mid_x) * width / frame.width, mid_y + (y - mid_y) * depth / frame.depth
        return turned(to, frame.angle, frame.middle)

    return move


def zones_on(zones: Zones, was: Point, table: Point) -> Zones:
    """A pattern for one table on another. It keeps its distances from the centre, and reaches the edges."""

    def placed(value: float, axis: int) -> float:
        if value in (0, was[axis]):
            return value and table[axis]
        if not 0 < (to := round(value + (table[axis] - was[axis]) / 2, 4)) < table[axis]:
            inner = (p[axis] for side in SIDES for p in zones.of(side) if 0 < p[axis] < was[axis])
            least = max(abs(2 * each - was[axis]) for each in inner)
            raise InputError(f'it needs a table over {least:g}" {("wide", "deep")[axis]}')
        return to

    return Zones(*(tuple((placed(x, 0), placed(y, 1)) for x, y in zones.of(side)) for side in SIDES))


def with_pattern(terrain: Terrain, pattern: Terrain) -> Terrain:
    """With the pattern's zones and territories."""
    name = pattern.source.deployment
    try:
        zones, territories = (
            zones_on(each, pattern.table, terrain.table) for each in (pattern.zones, pattern.territories)
        )
    except InputError as error:
        raise InputError(f"{name} does not fit, as {error}") from error
    source = replace(terrain.source, deployment=name)
    return replace(terrain, zones=zones, territories=territories, source=source)


def pattern_of(terrain: Terrain, patterns: Iterable[Terrain]) -> Terrain | None:
    """The pattern that its zones and territories follow."""
    for pattern in patterns:
        with suppress(InputError):
            if replace(with_pattern(terrain, pattern), source=terrain.source) == terrain:
                return pattern
    return None


def opposite(terrain: Terrain) -> Move:
    return lambda point: (terrain.table[0] - point[0], terrain.table[1] - point[1])


def added(things: Things, new: Things) -> tuple[Things, list[Key]]:
    """With the new things under ids of their own, and their keys. A zone takes the place of its side's."""
    things, names, groups = dict(things), dict[Key, str](), dict[str, str]()
    for key, thing in sorted(new.items(), key=lambda item: item[0][0] == "floors"):
        wall = names.get(("features", key[1].removesuffix("-floor"))) if key[0] == "floors" else None
        if isinstance(thing, Zone):
            names[key] = key[1]
        elif wall and ("floors", f"{wall}-floor") not in things:
            names[key] = f"{wall}-floor"
        else:
            names[key] = free_id(things, key[0])
        if isinstance(thing, Area) and thing.group:
            thing = replace(thing, group=groups.setdefault(thing.group, _free_name(things, "group")))
        things[key[0], names[key]] = replace(thing, id=names[key])
    return things, [(key[0], name) for key, name in names.items()]


def grouped(things: Things, keys: Iterable[Key], together: bool) -> Things:
    group = _free_name(things, "group") if together else None
    return things | {key: replace(area, group=group) for key in keys if isinstance(area := things[key], Area)}


def twin_of(things: Things, key: Key, across: Move) -> Key | None:
    """What stands in the thing's place on the other half, which may be the thing itself."""
    if isinstance(things[key], Zone):
        return twin if (twin := _other_side(key)) in things else None
    region = region_of(moved(things[key], across))
    alike = {other: region_of(thing) for other, thing in things.items() if other[0] == key[0]}
    slack = RAGGED_SLACK if key[0] == "areas" else TWIN_SLACK
    near = (other for other in alike if alike[other].centroid.distance(region.centroid) < slack)
    return next((other for other in near if alike[other].hausdorff_distance(region) < slack), None)


def _other_side(key: Key) -> Key:
    return key[0], SIDES[key[1] == SIDES[0]]


def with_twins(things: Things, keys: Iterable[Key], across: Move) -> Things:
    """With a copy on the other half of each of these things that has none."""
    zones = {key for key in keys if isinstance(things[key], Zone)}
    lone = {key: key for key in keys if key not in zones and not twin_of(things, key, across)}
    facing = {_other_side(key): key for key in zones if key[1] == SIDES[0] or _other_side(key) not in zones}
    return added(things, {new: moved(things[old], across) for new, old in (lone | facing).items()})[0]


def kept_symmetric(before: Things, after: Things, across: Move) -> Things:
    """`after`, with each change since `before` also made on the other half."""
    result, settled = dict(after), set[Key]()
    changed = [key for key in before if before[key] != after.get(key)]
    for key in changed:
        twin = twin_of(before, key, across)
        if twin is None or twin == key or key in settled:
            continue
        settled.add(twin)
        if key not in after:
            result.pop(twin, None)
        elif twin in after:
            result[twin] = _like(after[key], before[key], after[twin], across)
    return with_twins(result, [key for key in after if key not in before], across)


def _like(thing: Thing, was: Thing, twin: Thing, across: Move) -> Thing:
    copy = replace(moved(thing, across), id=twin.id)
    if isinstance(copy, Area) and isinstance(was, Area) and isinstance(twin, Area):
        regrouped = copy.group not in (was.group, twin.group)
        return replace(copy, group=copy.group and f"{copy.group}-opposite" if regrouped else twin.group)
    return copy


@lru_cache(maxsize=1024)
def sharp_corners(thing: Thing) -> Outline:
    """Its corners, without the small bumps of a ragged edge."""
    if len(points_of(thing)) <= 12:
        return points_of(thing)
    return tuple(map(tuple, shapely.get_coordinates(region_of(thing).simplify(0.5))[:-1].tolist()))


def snap_shift(corners: Outline, targets: Outline, grid: float, reach: float) -> Point:
    """The small shift that puts one of the corners on a target, or else the top left one on the grid."""
    mine = np.array(corners)
    if targets:
        offsets = (np.array(targets)[:, None] - mine).reshape(-1, 2)
        nearest = offsets[np.hypot(*offsets.T).argmin()]
        if math.hypot(*nearest) <= reach:
            return float(nearest[0]), float(nearest[1])
    x, y = min(corners, key=sum)
    return round(x / grid) * grid - x, round(y / grid) * grid - y


def cautions(terrain: Terrain) -> list[str]:
    """What a player would want to know before using the table."""
    found = [f"The {side} has no deployment zone." for side in SIDES if not terrain.zones.of(side)]
    if not terrain.markers and not any(area.objective for area in terrain.areas):
        found.append("There is no objective.")
    table = table_region(terrain).buffer(TWIN_SLACK)
    if off := [name for (_, name), thing in things_of(terrain).items() if not table.covers(region_of(thing))]:
        found.append(f"Over the table's edge: {', '.join(off[:4])}{'…' * (len(off) > 4)}")
    areas = shapely.STRtree([polygon(area.outline) for area in terrain.areas])
    walls = [feature for feature in terrain.features if feature.category != "exposed"]
    apart = (wall for wall in walls if not len(areas.query(polygon(wall.outline), "intersects")))
    if lone := [feature_name(terrain, wall) for wall in apart]:
        found.append(f"On no area, so not obscuring: {', '.join(lone[:4])}{'…' * (len(lone) > 4)}")
    return found
