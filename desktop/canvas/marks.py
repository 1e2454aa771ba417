"""Painting annotations, templates, rulers and range outlines."""

from collections.abc import Iterable
from functools import lru_cache

import shapely
from PySide6.QtGui import QPainterPath

from desktop.canvas.sketch import Paint, Sketch, inches, outline_path, region_path
from desktop.shell import theme
from desktop.shell.theme import colour
from geometry.shapes import Footprint, Point, Shape
from rules.core.measuring import Tape, tapes_of
from rules.core.pieces import Board, Mark


def paint_marks(sketch: Sketch, board: Board, marks: Iterable[Mark]) -> None:
    for mark in marks:
        ink, points = theme.INK[mark.ink], mark.points
        if mark.kind in ("ruler", "range"):
            if board.measuring:
                _paint_measurement(sketch, board, mark)
            continue
        if not points:
            continue
        if mark.kind == "arrow":
            sketch.arrow(points, colour(ink, 0.9), 3.5)
        elif mark.kind == "line":
            sketch.line(points, colour(ink, 0.9), 2.5)
        elif mark.kind == "circle" and mark.radius:
            sketch.draw(Footprint(Shape.round(2 * mark.radius), points[0]), colour(ink, 0.1), ink, 2.5)
        elif mark.kind == "region":
            sketch.draw(outline_path(points), colour(ink, 0.22), ink, 1.5)
        if mark.text:
            sketch.tag(points[0], mark.text, ink, pixels=13)


def _paint_measurement(sketch: Sketch, board: Board, mark: Mark) -> None:
    pieces = {piece.id: piece for piece in board.pieces() if piece.id in mark.pieces}
    if mark.kind == "range":
        paint_range(
            sketch, [piece.base for piece in pieces.values()], mark.radius, theme.INK[mark.ink], mark.text
        )
    else:
        paint_tapes(sketch, tapes_of(board, mark), theme.INK[mark.ink])


def paint_tape(sketch: Sketch, measured: Tape, ink: Paint = theme.TEXT) -> None:
    sketch.line([measured.start, measured.end], colour(theme.BACKDROP, 0.6), 4)
    sketch.line([measured.start, measured.end], ink, 1.6)
    for point in (measured.start, measured.end):
        sketch.dot(point, ink)
    text = inches(measured.length, 2)
    if measured.rise:
        text += f" ({inches(measured.across, 2)} across, {inches(measured.rise)} up)"
    middle = [(a + b) / 2 for a, b in zip(measured.start, measured.end, strict=True)]
    sketch.tag(middle, text, ink, shift=(0, -16 if measured.across < 70 * sketch.px else 0), pixels=12)


def paint_tapes(sketch: Sketch, legs: list[Tape], ink: Paint = theme.TEXT) -> None:
    for leg in legs:
        paint_tape(sketch, leg, ink)
    if len(legs) > 1:
        sketch.label(legs[-1].end, f"{inches(sum(leg.length for leg in legs), 2)} in all", ink, pixels=12)


def paint_range(sketch: Sketch, bases: list[Footprint], distance: float, ink: Paint, name: str = "") -> None:
    """Everything within `distance` of the bases."""
    if not bases or distance <= 0:
        return
    # Drawn about the first base, so that a dragged unit's outline is made only once.
    x, y = bases[0].at
    about = tuple(Footprint(b.shape, (round(b.at[0] - x, 3), round(b.at[1] - y, 3)), b.facing) for b in bases)
    path, extremes = _range_outline(about, distance)
    sketch.draw(path.translated(x, y), line=colour(ink, 0.85), width=1.3)
    spots = [sketch.pixel((x + dx, y + dy)) for dx, dy in extremes]
    spot = min(spots, key=lambda spot: (spot - sketch.frame.center()).manhattanLength())
    sketch.tag(spot, f'{name} {distance:g}"'.strip(), ink, pixels=10)


@lru_cache(maxsize=128)
def _range_outline(bases: tuple[Footprint, ...], distance: float) -> tuple[QPainterPath, list[Point]]:
    region = shapely.union_all([base.grown(distance) for base in bases])
    ring = shapely.get_coordinates(region.convex_hull)
    extremes = ring[[*ring.argmin(axis=0), *ring.argmax(axis=0)]]
    return region_path(region), [(x, y) for x, y in extremes.tolist()]
