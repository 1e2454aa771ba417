"""The handle by which the selection is turned."""

import math
from collections.abc import Sequence

from msgspec import Struct
from PySide6.QtCore import QRectF

from desktop.canvas import arrange
from desktop.canvas.sketch import Sketch
from desktop.shell import theme
from geometry.distance import gap
from geometry.shapes import Footprint, Point, Shape, turned
from rules.core.pieces import Board, Piece

RADIUS, STEM = 8, 8
"""In pixels."""
STEP, PULL = 15, 3
"""A facing within PULL degrees of a multiple of STEP goes to it."""


class Handle(Struct, frozen=True):
    about: Point
    foot: Point
    knob: Footprint

    @property
    def at(self) -> Point:
        return self.knob.at

    def holds(self, point: Point, px: float) -> bool:
        return math.dist(point, self.at) <= (RADIUS + 2) * px

    def paint(self, sketch: Sketch) -> None:
        sketch.hairline([self.foot, self.at], theme.MUTED)
        sketch.dot(self.at, theme.MUTED, RADIUS)
        sketch.dot(self.at, theme.RAISED, RADIUS - 1)
        centre = sketch.pixel(self.at).toPoint()
        with sketch.in_pixels() as painter:
            theme.icon("rotate-right").paint(painter, centre.x() - 6, centre.y() - 6, 12, 12)


def handle_for(board: Board, pieces: Sequence[Piece], px: float, in_view: QRectF) -> Handle | None:
    """Ahead of the pieces, or on another side where it would cover a model or be out of view."""
    if not pieces or (len(pieces) == 1 and pieces[0].base.radius and not pieces[0].silhouette):
        return None
    about, knob, others = arrange.middle(pieces), Shape.round(2 * RADIUS * px), list(board.pieces())
    for stem in (STEM, 3 * STEM, 6 * STEM):
        for turn in (0, 180, 90, 270):
            way = turned((1.0, 0.0), pieces[0].base.facing + turn)
            out = max(float(((piece.base.ring - about) @ way).max()) for piece in pieces)
            foot, at = (
                (about[0] + way[0] * d, about[1] + way[1] * d) for d in (out, out + (stem + RADIUS) * px)
            )
            near = (p for p in others if math.dist(p.base.at, at) < p.base.shape.reach + knob.length)
            if in_view.contains(*at) and all(gap(Footprint(knob, at), piece.base) > 0 for piece in near):
                return Handle(about, foot, Footprint(knob, at))
    return None


def swing(about: Point, start: Point, end: Point, facing: float, *, free: bool) -> float:
    """The degrees that a pull from `start` to `end` turns something that has this facing."""
    before, after = (math.degrees(math.atan2(y - about[1], x - about[0])) for x, y in (start, end))
    degrees = (after - before + 180) % 360 - 180
    short = round((facing + degrees) / STEP) * STEP - facing - degrees
    return degrees if free or abs(short) > PULL else degrees + short
