"""The terrain map: all that an organiser needs to build a table with a tape."""

import math
from pathlib import Path

import shapely
from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF

from desktop.canvas.sketch import Sketch, tag_size
from desktop.export.paper import (
    FAINT,
    INK,
    RULE,
    WHITE,
    Pages,
    Text,
    paint_letters,
    paint_terrain,
    pdf_pages,
    view_of,
)
from rules.core.landmarks import landmarks
from rules.core.stored import SIDES, Side
from rules.core.survey import Placing, from_edges, placings, stock, zone_corners
from rules.core.terrain import Terrain, polygon
from rules.record.writing import write_atomically

GRID = 6
TALLEST = 700
BORDER = 34
_EDGES = {
    "top": ((0.5, 0), (0, -24)),
    "bottom": ((0.5, 1), (0, 12)),
    "left": ((0, 0.48), (-18, 0)),
    "right": ((1, 0.48), (20, 0)),
}
_TRIM = QMarginsF(2, 2, 2, 2)
HOW = (
    "Inches from the nearer edges to each numbered corner: L left, R right, T top, B bottom. "
    f'Two corners place a footprint, and a third checks it. The squares are {GRID}". Dark pieces are dense '
    "and pale ones light; a thin outline is a floor. A white letter on black is an objective."
)


def save_terrain_map(path: Path, terrain: Terrain) -> Path | None:
    """It needs no window, and so may run in the worker. Returns as `write_atomically`."""
    source, buffer, placed = terrain.source, QBuffer(), placings(terrain)
    title = source.name[:120] or "Terrain map"
    with pdf_pages(buffer, title) as pages:
        facts = '{:g}" × {:g}"'.format(*terrain.table), source.deployment
        pages.say(Text(title, 22, True), Text(" · ".join(filter(None, facts)), 13, ink=FAINT))
        _map(pages, terrain, placed)
        pages.say(Text(HOW, 11, ink=FAINT))
        pages.y += 4
        _corners(pages, terrain, placed)
        _pieces(pages, terrain)
        pages.say(*(Text(each, 11, ink=FAINT) for each in source.doubts))
        pages.say(Text(f"Layout: {source.credit}." * bool(source.credit), 10, ink=FAINT))
    return write_atomically(path, bytes(buffer.data().data()))


def _corners(pages: Pages, terrain: Terrain, placed: list[Placing]) -> None:
    rows = [("", "Footprint", "On it", "Corners", "", "", "")]
    for each in placed:
        cells = [f"{n}: {from_edges(terrain.table, at)}" for n, at in enumerate(each.corners, each.first)]
        name = each.letter, each.kind, ", ".join(each.holds)
        for start in range(0, len(cells), 4):
            a, b, c, d = (*cells[start:], "", "", "")[:4]
            rows.append((*(("", "", "") if start else name), a, b, c, d))
    letters = min(0.14, 0.025 + 0.012 * max((len(each.letter) for each in placed), default=0))
    pages.table((letters, 0.175 - letters / 2, 0.205 - letters / 2, *[0.155] * 4), rows, 12)
    for side, corners in zone_corners(terrain).items():
        measures = " | ".join(from_edges(terrain.table, at) for at in corners)
        pages.write([(0.16, [Text(f"{side.capitalize()}'s zone", 12, True)]), (0.84, [Text(measures, 12)])])


def _pieces(pages: Pages, terrain: Terrain) -> None:
    rows = [("Count", "Piece", "Size overall", "Height", "Notes")]
    for each in stock(terrain):
        height = "" if each.height is None else f'{each.height:g}"' + " (estimate)" * each.estimated
        rows.append((str(each.count), each.kind, '{:g}" × {:g}"'.format(*each.size), height, each.notes))
    if len(rows) > 1:
        pages.y += 12
        pages.need(30 + 21 * len(rows))
        pages.say(Text("Pieces", 18, True))
        pages.table((0.08, 0.22, 0.17, 0.18, 0.35), rows, 13)


def _map(pages: Pages, terrain: Terrain, placed: list[Placing]) -> None:
    width, depth = terrain.table
    frame = pages.frame(min(TALLEST, (pages.room.width() - 2 * BORDER) * depth / width + 2 * BORDER))
    inner = frame.adjusted(BORDER, BORDER, -BORDER, -BORDER)
    sketch = Sketch(pages.painter, view_of(QRectF(0, 0, width, depth), inner), frame)
    for inch in range(GRID, math.ceil(width), GRID):
        sketch.line([(inch, 0), (inch, depth)], RULE, 0.4)
        sketch.tag((inch, 0), f"{inch}", FAINT, None, shift=(0, -9), pixels=10, bold=False)
    for inch in range(GRID, math.ceil(depth), GRID):
        sketch.line([(0, inch), (width, inch)], RULE, 0.4)
        sketch.tag((0, inch), f"{inch}", FAINT, None, shift=(-10, 0), pixels=10, bold=False)
    paint_terrain(sketch, terrain)
    for name, ((x, y), shift) in _EDGES.items():
        sketch.tag((x * width, y * depth), name, INK, None, shift=shift, pixels=12)
    for each in placed:
        _number_corners(sketch, each)
    paint_letters(sketch, terrain)
    for side in (each for each in SIDES if terrain.zones.of(each)):
        _name_zone(sketch, terrain, side)
    sketch.finish()


def _number_corners(sketch: Sketch, placing: Placing) -> None:
    """Each number stands just within its own footprint, so that touching ones are told apart."""
    corners = [sketch.pixel(at) for at in placing.corners]
    for index, (at, corner) in enumerate(zip(placing.corners, corners, strict=True)):
        sketch.dot(at, INK, 2.4)
        if len(corners) > 2:
            sides = (corners[index - 1] - corner, corners[(index + 1) % len(corners)] - corner)
            inward = sum(map(_unit, sides), QPointF())
            text = str(placing.first + index)
            box = QRectF(QPointF(), tag_size(text, 10).shrunkBy(_TRIM))
            box.moveCenter(corner + _unit(inward) * 11)
            sketch.plate(sketch.room.claim(text, box), WHITE, 3)
            sketch.words(box, text, INK, pixels=10)


def _unit(way: QPointF) -> QPointF:
    return way / max(1e-9, math.hypot(way.x(), way.y()))


def _name_zone(sketch: Sketch, terrain: Terrain, side: Side) -> None:
    """In the most open part of it."""
    taken = shapely.union_all([each.region for each in landmarks(terrain)])
    if not (free := polygon(terrain.zones.of(side)).difference(taken)).is_empty:
        at = shapely.get_coordinates(shapely.maximum_inscribed_circle([free], 0.5))[0].tolist()
        sketch.tag(at, side.upper(), FAINT, WHITE, pixels=12)
