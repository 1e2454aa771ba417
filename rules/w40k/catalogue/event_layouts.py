"""The event layouts of wh40kdc as terrain, with the corrections in assets/layout_corrections.json.

The corrections follow a tracing of the printed maps. Footprints that the print joins are one area, and the
line between territories is straight. A footprint that is further off than the tracing's noise, about 0.3",
is fitted to two or more traced points, with its walls, and goes on touching its neighbours. What is left
over is a doubt, as is any difference between the print's two halves.
"""

from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec
import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace
from shapely import affinity

import assets
from geometry.shapes import Floats, Point, turned
from rules.core.terrain import CATEGORIES, Area, Feature, Floor, Source, Terrain, Zones, outline_of
from rules.w40k.catalogue.data import REVISION, table_data
from rules.w40k.catalogue.terrain_parts import estimate_for

Record = dict[str, Any]
FOOTPRINTS = {
    "bigrect": ("Large footprint", (11.5, 7.0)),
    "triangle": ("Wedge footprint", (11.5, 8.0)),
    "smallrect": ("Small footprint", (6.0, 4.0)),
    "longline": ("Long strip", (10.0, 2.5)),
    "shortline": ("Short strip", (6.0, 2.0)),
}
"""Each one's name, and its size without the ragged edges."""


class _PieceFix(Struct, frozen=True):
    template: str
    why: str
    features_by: Point


class _Move(Struct, frozen=True):
    by: Point = (0.0, 0.0)
    turn: float = 0.0
    flip: Point = (1.0, 1.0)
    """-1 mirrors the footprint in place, along its length or its width. What stands on it stays."""


class _LayoutFix(Struct, frozen=True):
    joins: tuple[tuple[str, str], ...] = ()
    moves: dict[str, _Move] = {}
    corrections: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


class _Fixes(Struct, frozen=True):
    pieces: tuple[_PieceFix, ...]
    territories: dict[str, Zones]
    """By the pattern of zones."""
    layouts: dict[str, _LayoutFix]


@cache
def _version() -> str:
    return version("wh40kdc")


@cache
def _fixes() -> _Fixes:
    return msgspec.json.decode(assets.read("layout_corrections.json"), type=_Fixes)


@cache
def event_records() -> dict[str, Record]:
    found = (each for each in table_data().terrain_layouts.all if each.get("source") == "battlemaster-11e")
    return {each["id"]: each for each in sorted(found, key=lambda each: each["id"])}


@cache
def _templates() -> dict[str, Record]:
    return {template["id"]: template for template in table_data().terrain_templates.all}


def event_source(layout_id: str) -> Source:
    layout = event_records()[layout_id]
    matchup = table_data().mission_matchups.get(layout["mission_matchup_id"])
    fix = _fixes().layouts.get(layout_id, _LayoutFix())
    used = [piece["template"] for piece in layout["pieces"]]
    mended = [each.why for each in _fixes().pieces if any(name.startswith(each.template) for name in used)]
    return Source(
        layout=layout_id,
        name=layout["name"],
        credit=f"Battlemaster, through 40kdc-data (wh40kdc {_version()}), "
        "corrected to a tracing of the Event Companion of August 2026",
        dispositions=(matchup["disposition"], matchup["opponent_disposition"]),
        doubts=fix.doubts,
        corrections=(*mended, *fix.corrections),
        deployment=table_data().deployment_patterns.get(layout["deployment_pattern_id"])["name"],
        revision=REVISION,
    )


@cache
def event_terrain(layout_id: str) -> Terrain:
    fix = _fixes().layouts.get(layout_id, _LayoutFix())
    layout = event_records()[layout_id]
    spots = _symmetric(np.array(_points([piece["position"] for piece in layout["pieces"]])))
    pieces = [
        _piece(piece, (x, y), fix.moves.get(piece["id"], _Move()))
        for piece, (x, y) in zip(layout["pieces"], spots.tolist(), strict=True)
    ]
    pattern = table_data().deployment_patterns.get(layout["deployment_pattern_id"])
    return Terrain(
        areas=_joined(tuple(area for piece in pieces for area in piece.areas), fix.joins),
        features=tuple(feature for piece in pieces for feature in piece.features),
        floors=tuple(floor for piece in pieces for floor in piece.floors),
        zones=_zones(pattern["zones"]),
        territories=_fixes().territories.get(pattern["id"]) or _zones(pattern["territories"]),
        source=event_source(layout_id),
    )


def deployment_patterns() -> list[Terrain]:
    """The event layouts' patterns, each as a bare table with its zones and territories."""
    firsts = {layout["deployment_pattern_id"]: name for name, layout in event_records().items()}
    return [
        Terrain(
            zones=each.zones, territories=each.territories, source=Source(deployment=each.source.deployment)
        )
        for each in (event_terrain(firsts[pattern]) for pattern in sorted(firsts))
    ]


def _joined(areas: tuple[Area, ...], joins: tuple[tuple[str, str], ...]) -> tuple[Area, ...]:
    """A joined area keeps the id that its first footprint, or the data's own group, had."""
    names = {area.id: area.group or area.id for area in areas}
    for first, second in joins:
        names = {each: names[first] if name == names[second] else name for each, name in names.items()}
    joined = {each for pair in joins for each in pair}
    return tuple(replace(area, group=names[area.id]) if area.id in joined else area for area in areas)


@cache
def standard_pieces() -> dict[str, Terrain]:
    """Each bare footprint and each part of the event set by name, about the origin."""
    used = sorted({piece["template"] for layout in event_records().values() for piece in layout["pieces"]})
    pieces: dict[str, Terrain] = {}
    for name in used:
        area = Area("area", outline_of(_footprint(name)), kind=_footprint_kind(name)[0])
        pieces.setdefault(area.kind, Terrain(areas=(area,)))
    for name in sorted({each["template"] for whole in used for each in _templates()[whole]["features"]}):
        wall, floor = _part(name)
        pieces.setdefault(estimate_for(name).kind, _standing("part", name, wall, floor))
    return pieces


def _points(points: list[Record]) -> list[Point]:
    return [(point["x"], point["y"]) for point in points]


def _zones(zones: list[Record]) -> Zones:
    def outline(zone: Record) -> tuple[Point, ...]:
        shape = zone["shape"]
        if shape["type"] == "rectangle":
            region = shapely.box(0, 0, shape["width"], shape["height"])
        else:
            region = shapely.Polygon(_points(shape["points"]))
        return outline_of(affinity.translate(region, zone["position"]["x"], zone["position"]["y"]))

    return Zones(**{zone["player"]: outline(zone) for zone in zones})


def _footprint_kind(template: str) -> tuple[str, Point]:
    return next(kind for word, kind in FOOTPRINTS.items() if template.startswith(f"bm-composite-{word}"))


def _about_centre(template: str, shape: shapely.Polygon) -> shapely.Polygon:
    """wh40kdc places a template by its footprint's centroid."""
    centre = shapely.Polygon(_points(_templates()[template]["footprint"]["points"])).centroid
    return affinity.translate(shape, -centre.x, -centre.y)


@cache
def _footprint(template: str) -> shapely.Polygon:
    return _about_centre(template, shapely.Polygon(_points(_templates()[template]["footprint"]["points"])))


@cache
def _part(template: str) -> tuple[shapely.Polygon, shapely.Polygon | None]:
    """A part's solid outline and upper floor. Its walls' lines are their outer faces."""
    record, bounds = _templates()[template], _footprint(template)
    solid = bounds
    for wall in record.get("walls", ()):
        line = shapely.LineString(_points(wall["points"]))
        if line.is_closed:
            solid = _about_centre(template, shapely.Polygon(line))
        else:
            thick = line.buffer(wall["thickness"], cap_style="flat", join_style="mitre")
            solid = _largest(_about_centre(template, thick) & bounds)
    if "upper_floor" not in record:
        return solid, None
    floor = shapely.Polygon(_points(record["upper_floor"]["footprint"]["points"]))
    return solid, _largest(_about_centre(template, floor) & bounds)


def _largest(shape: shapely.Geometry) -> shapely.Polygon:
    part: shapely.Polygon = max(shapely.get_parts(shape), key=lambda each: each.area).simplify(1e-6)
    return part


def _put(shape: shapely.Polygon, at: Point, degrees: float, mirror: str | None = None) -> shapely.Polygon:
    across = turned((-1.0 if mirror == "horizontal" else 1.0, 0.0), degrees)
    down = turned((0.0, -1.0 if mirror == "vertical" else 1.0), degrees)
    return shapely.transform(shape, lambda points: points @ np.array([across, down]) + at)


def _standing(name: str, template: str, wall: shapely.Polygon, floor: shapely.Polygon | None) -> Terrain:
    size, category = estimate_for(template), _templates()[template]["terrain_category"]
    feature = Feature(name, outline_of(wall), category, size.height, size.windows, size.kind, size.estimated)
    if floor is None or size.floor is None:
        return Terrain(features=(feature,))
    upstairs = Floor(outline_of(floor), size.floor, f"{name}-floor", size.kind, size.estimated)
    return Terrain(features=(feature,), floors=(upstairs,))


@cache
def _standing_on(template: str) -> list[tuple[Record, list[shapely.Polygon | None]]]:
    """The wall and floor of each part that stands on a footprint, about the origin."""
    x, y = next((fix.features_by for fix in _fixes().pieces if template.startswith(fix.template)), (0, 0))
    parts = []
    for each in _templates()[template]["features"]:
        at = (each["position"]["x"] + x, each["position"]["y"] + y)
        pose = (at, each.get("rotation_degrees", 0), each.get("mirror"))
        parts.append((each, [shape and _put(shape, *pose) for shape in _part(each["template"])]))
    return parts


def _symmetric(spots: Floats) -> Floats:
    """Each piece and its twin meet half way, so that neither half has a gap that the other lacks."""
    opposite = np.array(Terrain().table) - spots
    twins = np.linalg.norm(spots[:, None] - opposite, axis=2).argmin(axis=1)
    return np.asarray((spots + opposite[twins]) / 2)


def _piece(piece: Record, at: Point, move: _Move) -> Terrain:
    at = (at[0] + move.by[0], at[1] + move.by[1])
    pose = (at, piece.get("rotation_degrees", 0) + move.turn, piece.get("mirror"))
    footprint, (kind, size) = _footprint(piece["template"]), _footprint_kind(piece["template"])
    if move.flip != (1, 1):
        corner = shapely.get_coordinates(footprint)[0]
        footprint = affinity.scale(footprint, *move.flip, origin=tuple(corner - np.sign(corner) * size / 2))
    standing = [
        _standing(
            f"{piece['id']}--{each['id']}", each["template"], _put(wall, *pose), floor and _put(floor, *pose)
        )
        for each, (wall, floor) in _standing_on(piece["template"])
        if wall
    ]
    features = tuple(feature for each in standing for feature in each.features)
    area = Area(
        piece["id"],
        outline_of(_put(footprint, *pose)),
        max((feature.category for feature in features), key=CATEGORIES.index, default="exposed"),
        objective=piece.get("is_objective", False),
        group=piece.get("link_group"),
        role=piece.get("objective_role"),
        kind=kind,
    )
    return Terrain(
        areas=(area,), features=features, floors=tuple(f for each in standing for f in each.floors)
    )
