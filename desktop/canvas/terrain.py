"""Painting the battlefield."""

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import shapely
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainterPath

from desktop.canvas.sketch import Sketch, outline_path, region_path
from desktop.shell import theme
from desktop.shell.theme import colour
from rules.core.stored import SIDES, Side
from rules.core.terrain import Terrain, WholeArea, polygon, whole_areas

Legend = list[tuple[str, str]]
"""Colours and what they mean."""

_AREAS = {
    "dense": (theme.DENSE, theme.DENSE_EDGE, "Dense area"),
    "light": (theme.LIGHT, theme.LIGHT_EDGE, "Light area (dashed)"),
    "exposed": ("#282e38", "#566070", "Exposed area (dashed)"),
    "wood": ("#2f3d47", "#627b8a", "Wood (ringed)"),
    "hill": ("#433e36", "#857a66", "Hill"),
}
_FEATURES = {
    "dense": (theme.WALL, "Wall"),
    "light": (theme.BARRICADE, "Light feature"),
    "exposed": ("#6b7685", "Exposed feature"),
    "hedge": (theme.BARRICADE, "Hedge"),
    "wall": (theme.WALL, "Wall"),
}
TREES = 1.5
"""Inches between the rings that mark a wood."""


def paint_terrain(sketch: Sketch, terrain: Terrain, measuring: bool = True) -> None:
    """Without `measuring`, there is no grid and no scale to give a range away."""
    _paint_mat(sketch, terrain)
    if measuring:
        _paint_grid(sketch, terrain)
        _paint_edge_rulers(sketch, terrain)
    for area, path in zip(whole_areas(terrain), _area_paths(terrain), strict=True):
        fill, edge, _ = _area_style(area)
        sketch.draw(path, colour(fill, 0.88), edge, 1.0, dashed=area.category != "dense")
        if area.parts[0].kind == "wood":
            sketch.draw(_trees(area), line=colour(edge, 0.6))
    for floor in sorted(terrain.floors, key=lambda floor: floor.height):
        fill, edge, _ = _AREAS.get(floor.kind, ("#1cffffff", "#55ffffff", ""))
        sketch.draw(outline_path(floor.outline), fill, edge)
    drop = math.copysign(0.13, sketch.view.m11())
    for feature in terrain.features:
        fill, _ = _FEATURES.get(feature.kind) or _FEATURES[feature.category]
        low = feature.category != "dense" or feature.height <= 2
        if not low:
            sketch.draw(outline_path(feature.outline).translated(drop, drop), colour("black", 0.35))
        sketch.draw(outline_path(feature.outline), colour(fill, 0.7 if low else 1))
    if sketch.px < 1 / 24:
        for floor in terrain.floors:
            spot = polygon(floor.outline).representative_point().coords[0]
            sketch.tag(spot, f'↑{floor.height:g}"', theme.TEXT, None, pixels=10, bold=False)


def paint_objectives(sketch: Sketch, terrain: Terrain, control: Mapping[str, Side | None]) -> None:
    for area, path in zip(whole_areas(terrain), _area_paths(terrain), strict=True):
        if holder := control.get(area.id):
            sketch.draw(path, line=theme.SIDE[holder], width=1.4)
    for marker in terrain.markers:
        holder = control.get(marker.id)
        tint = theme.SIDE[holder] if holder else theme.TEXT
        sketch.draw(marker.footprint.grown(3), colour(tint, 0.1), colour(tint, 0.6), dashed=True)
        sketch.draw(marker.footprint, colour(tint, 0.25), colour(tint, 0.6))


def paint_changed_hands(sketch: Sketch, terrain: Terrain, changed: Mapping[str, Side | None]) -> None:
    """Paints over these objectives' old colours, which is far quicker than painting the table again."""
    for area, path in zip(whole_areas(terrain), _area_paths(terrain), strict=True):
        if area.id in changed:
            holder = changed[area.id]
            sketch.draw(path, line=theme.SIDE[holder] if holder else _area_style(area)[1], width=2.2)
    for marker in terrain.markers:
        if marker.id in changed:
            holder = changed[marker.id]
            sketch.draw(
                marker.footprint.grown(3), line=theme.SIDE[holder] if holder else theme.MUTED, width=1.4
            )


@lru_cache(maxsize=4)
def terrain_legend(terrain: Terrain) -> Legend:
    areas = (_area_style(area)[1:] for area in whole_areas(terrain))
    features = (_FEATURES.get(feature.kind) or _FEATURES[feature.category] for feature in terrain.features)
    floors = (_AREAS.get(floor.kind, ("", "#566273", "Upper floor"))[1:] for floor in terrain.floors)
    return list(dict.fromkeys([*sorted(set(areas)), *sorted(set(features)), *sorted(set(floors))]))


def _area_style(area: WholeArea) -> tuple[str, str, str]:
    return _AREAS.get(area.parts[0].kind) or _AREAS[area.category]


@lru_cache(maxsize=4)
def _area_paths(terrain: Terrain) -> list[QPainterPath]:
    return [region_path(area.region.simplify(0.008)) for area in whole_areas(terrain)]


def _trees(area: WholeArea) -> QPainterPath:
    left, top, right, bottom = area.region.bounds
    path, inside = QPainterPath(), area.region.buffer(-TREES / 3)
    for row, y in enumerate(np.arange(top, bottom, TREES)):
        across = np.arange(left + row % 2 * TREES / 2, right, TREES)
        for x in across[shapely.contains_xy(inside, across, y)]:
            path.addEllipse(QPointF(x, y), TREES / 4, TREES / 4)
    return path


def _paint_mat(sketch: Sketch, terrain: Terrain) -> None:
    width, depth = terrain.table
    mat = outline_path(((0, 0), (width, 0), (width, depth), (0, depth)))
    sketch.draw(mat, theme.TABLE)
    for side in SIDES:
        if zone := terrain.zones.of(side):
            tint = theme.SIDE[side]
            sketch.draw(outline_path(zone), colour(tint, 0.07), colour(tint, 0.45), 1.0, dashed=True)
    sketch.draw(mat, line="#4a5464", width=1.5)


def _paint_grid(sketch: Sketch, terrain: Terrain) -> None:
    width, depth = terrain.table
    step, grid = 1 if sketch.px < 1 / 34 else 6, colour("#ffffff", 0.045)
    for x in range(step, int(width), step):
        sketch.hairline([(x, 0), (x, depth)], grid)
    for y in range(step, int(depth), step):
        sketch.hairline([(0, y), (width, y)], grid)


def _paint_edge_rulers(sketch: Sketch, terrain: Terrain) -> None:
    if sketch.px > 1 / 5:
        return
    for axis, length in enumerate(terrain.table):
        for inch in range(int(length) + 1):
            ends = [(inch, inward * sketch.px) for inward in (-4, 0 if inch % 6 else 3, 10)]
            start, end, number = (point[::-1] if axis else point for point in ends)
            sketch.hairline([start, end], "#4a5464")
            if inch % 6 == 0 and 0 < inch < length:
                sketch.tag(number, str(inch), theme.MUTED, None, pixels=10, bold=False)
