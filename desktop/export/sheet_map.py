"""The set-up sheet's map: one player's zone, turned so that their edge is at the bottom."""

import math
from collections.abc import Sequence

import shapely
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QTransform
from shapely.geometry.base import BaseGeometry

from desktop.canvas.sketch import Sketch
from desktop.export.paper import FAINT, INK, RULE, WHITE, paint_letters, paint_terrain, view_of
from geometry.shapes import turned
from rules.core.stored import opponent
from rules.w40k.analysis.deployment.anchors import is_round, leaders
from rules.w40k.analysis.deployment.briefing import Briefing, Drop
from rules.w40k.analysis.deployment.ground import zone_of
from rules.w40k.state.units import Model

BEYOND = 1.5
"""Inches of table that show round the plan."""
RIM = 0.2
LARGEST = 32.0
"""Dots to a table inch."""
CAPTION = 18
CLOSE_SHARE, CLOSE_GAIN, GUTTER = 0.58, 1.35, 8
"""The zone gets a map of its own, on this share of the width, if it is then so much larger."""
UPSTAIRS = "#d0bdbdbd"
"""Clear enough to show the models underneath."""
KEY = (
    "Numbers are drops. Black base: the one to measure to, from the ×. ★ leader, ↑ upstairs. "
    "Dark walls block sight. A white letter on black is an objective."
)


def shown_part(briefing: Briefing, drops: Sequence[Drop]) -> QRectF:
    """These units and their anchors' corners, back to the player's edge, on the turned table."""
    terrain = briefing.position.terrain
    bases = [m.footprint.grown() for drop in drops for m in briefing.position.unit(drop.unit).living]
    corners: list[BaseGeometry] = [shapely.Point(drop.anchor.corner.at) for drop in drops]
    left, top, right, bottom = shapely.total_bounds([*bases, *(corners or [zone_of(terrain, briefing.side)])])
    part = QRectF(left, top, right - left, bottom - top).adjusted(-BEYOND, -BEYOND, BEYOND, BEYOND)
    turning = QTransform().rotate(briefing.seat.turn)
    table = turning.mapRect(QRectF(0, 0, *terrain.table).adjusted(-RIM, -RIM, RIM, RIM))
    part = turning.mapRect(part) & table or table
    part.setBottom(table.bottom())
    return part


def least_height(briefing: Briefing, width: float) -> float:
    """At which a map of this width has its largest scale."""
    part = shown_part(briefing, briefing.drops)
    return part.height() * min(width / part.width(), LARGEST) + CAPTION


def _scale(part: QRectF, frame: QRectF) -> float:
    return min(frame.width() / part.width(), frame.height() / part.height(), LARGEST)


def maps_in(frame: QRectF, briefing: Briefing) -> list[tuple[QRectF, QRectF]]:
    """Each map's frame, and the part that it shows. An Infiltrator far out must not shrink the zone."""
    position, whole = briefing.position, shown_part(briefing, briefing.drops)
    zone, cut = zone_of(position.terrain, briefing.side), CLOSE_SHARE * frame.width()
    home = [d for d in briefing.drops if shapely.intersects_xy(zone, *position.unit(d.unit).living[0].at)]
    close, near = shown_part(briefing, home), frame.adjusted(0, 0, cut - frame.width(), 0)
    if home and _scale(close, near) >= CLOSE_GAIN * _scale(whole, frame):
        return [(near, close), (frame.adjusted(cut + GUTTER, 0, 0, 0), whole)]
    return [(frame, whole)]


def _view(briefing: Briefing, frame: QRectF, part: QRectF) -> QTransform:
    """The player's edge lies along the frame's bottom, and the table fills as much of it as it can."""
    turn = briefing.seat.turn
    table = QTransform().rotate(turn).mapRect(QRectF(0, 0, *briefing.position.terrain.table))
    scale = _scale(part, frame)
    slack = max(0.0, table.width() / 2 + RIM - frame.width() / scale / 2)
    middle = min(max(part.center().x(), table.center().x() - slack), table.center().x() + slack)
    view = QTransform().translate(frame.center().x(), frame.bottom()).scale(scale, scale)
    return view.translate(-middle, -part.bottom()).rotate(turn)


def paint_overview(painter: QPainter, frame: QRectF, briefing: Briefing) -> None:
    """The whole table, small, the same way up."""
    terrain = briefing.position.terrain
    sketch = Sketch(painter, view_of(QRectF(0, 0, *terrain.table), frame, briefing.seat.turn), frame)
    sketch.draw(zone_of(terrain, briefing.side), RULE)
    paint_terrain(sketch, terrain, 0.4)
    sketch.finish()


def paint_zone(painter: QPainter, frame: QRectF, briefing: Briefing) -> None:
    for above, part in maps_in(frame.adjusted(0, 0, 0, -CAPTION), briefing):
        _paint_part(painter, above, part, briefing)


def _paint_part(painter: QPainter, above: QRectF, part: QRectF, briefing: Briefing) -> None:
    position, view = briefing.position, _view(briefing, above, part)
    painter.save()
    painter.setClipRect(above)
    sketch = Sketch(painter, view, above & view.mapRect(QRectF(0, 0, *position.terrain.table)))
    paint_terrain(sketch, position.terrain)
    for unit in (each for each in position.on_table(opponent(briefing.side)) if not each.provisional):
        for model in unit.living:
            sketch.draw(model.footprint, None, FAINT, 0.6, dashed=True)
    models = [(drop, model) for drop in briefing.drops for model in position.unit(drop.unit).living]
    sketch.keep_clear(model.footprint for _, model in models)
    for drop in briefing.drops:
        _paint_tape(sketch, briefing, drop)
    for drop, model in sorted(models, key=lambda each: each[1].elevation):
        _paint_model(sketch, drop, model, model in leaders(position.unit(drop.unit)))
    for drop in briefing.drops:
        # It would hide the number of a base that stands right on it.
        if all(math.dist(drop.anchor.corner.at, model.at) > 12 * sketch.px for _, model in models):
            _paint_cross(sketch, drop)
    paint_letters(sketch, position.terrain)
    painter.setClipping(False)
    sketch.plate(sketch.frame, "transparent", 0, RULE, 0.6)
    below = QPointF(sketch.frame.center().x(), sketch.frame.bottom() + CAPTION / 2 + 2)
    sketch.tag(below, "YOUR EDGE", INK, None, pixels=12)
    sketch.finish()
    painter.restore()


def _paint_tape(sketch: Sketch, briefing: Briefing, drop: Drop) -> None:
    start, end = drop.anchor.corner.at, briefing.position.unit(drop.unit).model(drop.anchor.model).at
    bend = (start[0], end[1]) if briefing.seat.turn % 180 else (end[0], start[1])
    sketch.line([start, bend, end], WHITE, 3)
    sketch.line([start, bend, end], INK, 1.2)


def _paint_cross(sketch: Sketch, drop: Drop) -> None:
    (x, y), arm = drop.anchor.corner.at, 4 * sketch.px
    for ink, width in ((WHITE, 4), (INK, 1.8)):
        for slope in (arm, -arm):
            sketch.line([(x - arm, y - slope), (x + arm, y + slope)], ink, width)
    sketch.room.claim("", QRectF(sketch.pixel((x, y)), sketch.pixel((x, y))).adjusted(-6, -6, 6, 6))


def _paint_model(sketch: Sketch, drop: Drop, model: Model, leads: bool) -> None:
    """A large base that is measured to has a black centre, to spare the ink."""
    shape, first = model.footprint.shape, model.id == drop.anchor.model
    across, text = min(shape.length, shape.width) / sketch.px, f"{drop.number}{'↑' * bool(model.elevation)}"
    sketch.draw(model.footprint, UPSTAIRS if model.elevation else WHITE, INK, 2.2 if leads else 1)
    if not is_round(model):
        ends = (
            turned((shape.length / 2 - back * sketch.px, side * sketch.px), model.facing)
            for back, side in ((7, -4), (2, 0), (7, 4))
        )
        sketch.line([(model.at[0] + x, model.at[1] + y) for x, y in ends], INK, 1.2)
    if first:
        sketch.dot(model.at, INK, min(across / 2, 15))
    pixels = math.floor(max(5, min(17, across * (0.68 if len(text) < 2 else 1.1 / len(text)))))
    sketch.tag(model.at, text, WHITE if first else INK, None, pixels=pixels, bold=first)
    if leads:
        rim = sketch.pixel(model.at) + QPointF(0.4, -0.4) * across
        sketch.tag(rim, "★", WHITE, None, pixels=19)
        sketch.tag(rim, "★", INK, None, pixels=13)
