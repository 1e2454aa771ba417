"""A ruling's evidence on the table, in either ruleset: the line, and the things that decide it."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import shapely
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QTransform

from desktop.canvas.pieces import squad_bounds
from desktop.canvas.sketch import Sketch, footprint_path, region_path
from desktop.shell import theme
from desktop.shell.theme import colour
from geometry.sight.scene import Line, Point3
from rules.core.evidence import Evidence, Word
from rules.core.pieces import Board

INKS: dict[Word, str] = {
    "seen": theme.DANGER,
    "cover": theme.WARNING,
    "hidden": theme.GOOD,
    "obscured": theme.GOOD,
}
"""By what the ruling means for the model that is looked at."""
INSET = 8
_path = lru_cache(maxsize=32)(region_path)


def along(line: Line, share: float) -> Point3:
    x, y, z = (a + (b - a) * share for a, b in zip(*line, strict=True))
    return x, y, z


def paint_evidence(sketch: Sketch, evidence: Evidence) -> None:
    ink, (start, end) = INKS[evidence.word], evidence.line
    stop = along(evidence.line, evidence.stopped)
    # Green ground would read as safe ground.
    shade = theme.TEXT if ink == theme.GOOD else ink
    for obstacle in evidence.obstacles:
        sketch.draw(_path(obstacle.region), colour(shade, 0.18), shade, 2)
    for figure in (evidence.observer, evidence.target):
        sketch.draw(figure.outline, line=theme.TEXT, width=2)
    if evidence.detection and evidence.inches:
        length = math.dist(start[:2], end[:2]) or 1.0
        stop = along(evidence.line, max(0.0, 1 - (evidence.inches - evidence.detection) / length))
        _paint_detection(sketch, evidence, evidence.detection, stop)
    sketch.line(evidence.line, colour(theme.BACKDROP, 0.7), 5)
    sketch.line([stop, end], theme.MUTED, 1.5, dashed=True)
    sketch.line([start, stop], ink if evidence.word in ("seen", "cover") else theme.TEXT, 2.4)
    sketch.dot(start, theme.TEXT)
    if evidence.word == "obscured":
        sketch.dot(stop, theme.BACKDROP, 7)
        sketch.dot(stop, ink, 5)
    elif evidence.word != "hidden":
        sketch.dot(end, ink, 4)
    middle = shapely.LineString(evidence.line) if evidence.word == "obscured" else shapely.Point(end[:2])
    for name, region in {each.name: each.region for each in evidence.obstacles[::-1]}.items():
        sketch.label(shapely.shortest_line(region, middle).coords[0], name, shade, pixels=12)


def _paint_detection(sketch: Sketch, evidence: Evidence, inches: float, stop: Point3) -> None:
    """The edge of the observer's detection range, where it passes the target."""
    rise = abs(evidence.observer.low - evidence.target.low)
    edge = evidence.observer.outline.grown(math.sqrt(max(inches**2 - rise**2, 0.0))).exterior
    arc = edge & shapely.Point(stop[:2]).buffer(4)
    sketch.draw(arc, line=theme.GOOD, width=2)
    tip = max(shapely.get_coordinates(arc).tolist(), key=lambda at: math.dist(at, stop[:2]), default=stop)
    sketch.label(tip, f'detection range {inches:g}"', theme.GOOD, pixels=12)


def in_the_way(box: QRectF, view: QTransform, evidence: Evidence) -> int:
    """0 if a box of pixels covers neither model, nor where the line is stopped. Models count for more."""
    figures = (footprint_path(each.outline).boundingRect() for each in (evidence.observer, evidence.target))
    stop = view.map(QPointF(*along(evidence.line, evidence.stopped)[:2]))
    return box.contains(stop) + 2 * sum(box.intersects(view.mapRect(each)) for each in figures)


def clear_spot(
    frame: QRectF, size: QSizeF, view: QTransform, board: Board, evidence: Evidence,
    taken: Sequence[QRectF] = (),
) -> QRectF:  # fmt: skip
    """Where a box keeps off the evidence and covers the fewest models: a corner, other things equal."""
    room = frame.adjusted(INSET, INSET, -INSET - size.width(), -INSET - size.height())
    squads = [view.mapRect(squad_bounds(squad.pieces)) for squad in board.squads if squad.pieces]
    line = [view.map(QPointF(*along(evidence.line, step / 12)[:2])) for step in range(13)]

    def cost(box: QRectF) -> tuple[float, ...]:
        covered = sum((over := box & each).width() * over.height() for each in squads)
        crowded = any(map(box.intersects, taken))
        away = -(box.center() - line[6]).manhattanLength()
        return in_the_way(box, view, evidence), crowded, sum(map(box.contains, line)), covered, away

    spots = product(
        (room.left(), room.center().x(), room.right()), (room.top(), room.center().y(), room.bottom())
    )
    return min((QRectF(QPointF(max(x, 0), max(y, 0)), size) for x, y in spots), key=cost)
