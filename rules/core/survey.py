"""A table as an organiser builds it: where each footprint's corners go, and which pieces it takes."""

import math
from collections import Counter

import shapely
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Outline, Point, turned
from rules.core.landmarks import landmarks
from rules.core.stored import SIDES
from rules.core.terrain import Area, Feature, Floor, Terrain, outline_of, polygon, whole_areas
from rules.core.terrain_edits import Zone, frame_of, sharp_corners

FEW = 8
"""An outline with no more corners than this has them all measured."""
AT_A_CORNER = 1.2


class Placing(Struct, frozen=True):
    """One footprint, marker, or piece that stands on no footprint."""

    letter: str
    kind: str
    first: int
    """The number of its first corner. Footprints that share a letter count on."""
    corners: Outline
    objective: bool = False
    holds: tuple[str, ...] = ()
    """The kinds of the pieces that stand on it."""


class Stock(Struct, frozen=True):
    """Pieces that are alike."""

    count: int
    kind: str
    size: tuple[float, float]
    height: float | None = None
    estimated: bool = False
    notes: str = ""


def from_edges(table: tuple[float, float], point: Point) -> str:
    """From the nearer of the left and right edges, and of the top and bottom: "L 12.5, B 8"."""
    nearer = (
        f"{edges[0]} {round(20 * at) / 20:g}"
        if at <= side / 2
        else f"{edges[1]} {round(20 * (side - at)) / 20:g}"
        for at, side, edges in zip(point, table, ("LR", "TB"), strict=True)
    )
    return ", ".join(nearer)


def _corners(outline: Outline) -> Outline:
    """Clockwise. For a ragged outline, its own points at the corners of the box round it: three at least."""
    points = list(outline)
    if len(points) > FEW:
        (x, y), width, depth, angle = frame_of([Zone("", outline)])
        boxed = (
            turned((x + i * width / 2, y + j * depth / 2), angle, (x, y)) for i in (-1, 1) for j in (-1, 1)
        )
        nearest = sorted(min((math.dist(point, at), point) for point in outline) for at in boxed)
        kept = {point for rank, (gap, point) in enumerate(nearest) if rank < 3 or gap <= AT_A_CORNER}
        points = [point for point in dict.fromkeys(outline) if point in kept]
    points = points if shapely.is_ccw(polygon(outline).exterior) else points[::-1]
    start = points.index(min(points, key=sum))
    return (*points[start:], *points[:start])


def _on(terrain: Terrain, area: Area) -> tuple[str, ...]:
    region = polygon(area.outline)
    standing = (each for each in terrain.features if region.covers(polygon(each.outline).point_on_surface()))
    counts = Counter(each.kind or "Feature" for each in standing)
    return tuple(f"{count} × {kind}" if count > 1 else kind for kind, count in counts.items())


def placings(terrain: Terrain) -> list[Placing]:
    """In the order of their letters."""
    areas, markers = {each.id: each for each in whole_areas(terrain)}, {each.id for each in terrain.markers}
    found = []
    for mark in landmarks(terrain):
        if (area := areas.get(mark.id)) and area.region is mark.region:
            parts = [
                (part.kind or "Footprint", _corners(part.outline), _on(terrain, part)) for part in area.parts
            ]
        elif mark.objective and mark.id in markers:
            parts = [("Marker, to its centre", (mark.at,), ())]
        else:
            parts = [
                (
                    mark.name.removesuffix(f" {mark.letter}").capitalize(),
                    _corners(outline_of(mark.region)),
                    (),
                )
            ]
        first = 1
        for kind, corners, holds in parts:
            found.append(Placing(mark.letter, kind, first, corners, mark.objective, holds))
            first += len(corners)
    return found


def zone_corners(terrain: Terrain) -> dict[str, Outline]:
    """A curve is given by a few of its points."""
    return {side: sharp_corners(Zone(side, zone)) for side in SIDES if (zone := terrain.zones.of(side))}


def _size(thing: Area | Feature | Floor) -> tuple[float, float]:
    frame = frame_of([thing])
    return round(frame.width, 1), round(frame.depth, 1)


def stock(terrain: Terrain) -> list[Stock]:
    """Footprints, then what stands on them, then markers. A wall's own floor is part of it."""
    floors = {floor.id: floor for floor in terrain.floors if floor.id}
    pieces = [Stock(1, area.kind or "Footprint", _size(area), notes="flat") for area in terrain.areas]
    own = set()
    for each in terrain.features:
        notes = [each.category, *["windows"] * each.windows]
        if floor := floors.get(f"{each.id}-floor"):
            own.add(floor)
            notes.append(f'floor at {floor.height:g}"' + " (estimate)" * floor.estimated)
        pieces.append(
            Stock(1, each.kind or "Feature", _size(each), each.height, each.estimated, ", ".join(notes))
        )
    pieces += (
        Stock(1, "Hill" if each.kind == "hill" else "Floor", _size(each), each.height, each.estimated)
        for each in terrain.floors
        if each not in own
    )
    pieces += [Stock(1, "Objective marker", (1.6, 1.6), notes="40 mm")] * len(terrain.markers)
    counts = Counter[Stock]()
    for piece in pieces:
        counts[next((each for each in counts if _alike(each, piece)), piece)] += 1
    ranked = sorted(counts, key=lambda each: (each.height is not None, each.kind))
    return [replace(each, count=counts[each]) for each in ranked]


def _alike(one: Stock, other: Stock) -> bool:
    """Traced sizes differ a little."""
    return replace(one, size=other.size) == other and math.dist(one.size, other.size) < 0.2
