"""Painting models, and one label for each unit."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainterPath, QTransform

from desktop.canvas.sketch import Sketch, footprint_path, outline_path, placing, shape_path, tag_size
from desktop.frame import theme
from desktop.frame.theme import colour
from geometry.shapes import Shape
from rules.board.pieces import Piece, Squad

LONGEST_LABEL = 20


def paint_pieces(sketch: Sketch, pieces: Iterable[Piece]) -> None:
    ordered = sorted(pieces, key=lambda piece: piece.elevation)
    for piece in ordered:
        if piece.silhouette:
            tint = theme.SIDE[piece.side]
            sketch.draw(piece.silhouette, colour(tint, 0.1), colour(tint, 0.5), dashed=True)
    for piece in ordered:
        _paint_piece(sketch, piece)


def _paint_piece(sketch: Sketch, piece: Piece) -> None:
    painter, shape = sketch.painter, piece.base.shape
    rim = QColor(theme.SIDE[piece.side])
    table = painter.worldTransform()
    painter.setWorldTransform(placing(piece.base), True)
    painter.fillPath(shape_path(shape), QColor(theme.TEXT) if piece.elevation else rim)
    painter.fillPath(_inner(shape, round(1.3 * sketch.px, 3)), rim.darker(330 if piece.stand_in else 175))
    painter.fillPath(_nose(shape), rim.lighter(125))
    painter.setWorldTransform(table)
    size = min(shape.length, shape.width) / sketch.px
    if piece.wounds_lost:
        left = str(piece.wounds - piece.wounds_lost)
        sketch.dot(piece.base.at, theme.DANGER, min(9.0, max(5.5, size * 0.34)))
        sketch.tag(piece.base.at, left, theme.BACKDROP, None, pixels=int(min(12, max(9, size * 0.5))))
    elif piece.stand_in:
        sketch.tag(piece.base.at, "?", theme.WARNING, None, pixels=int(min(16, max(8, size * 0.6))))
    elif piece.leader:
        radius = min(size * 0.3, 9) * sketch.px
        sketch.draw(QTransform(radius, 0, 0, radius, *piece.base.at).map(_star()), "#fff4d6")
    if piece.elevation and size > 26:
        sketch.tag(piece.base.at, f'↑{piece.elevation:g}"', fill=None, shift=(0, size * 0.27), pixels=9)


@lru_cache(maxsize=1024)
def _inner(shape: Shape, rim: float) -> QPainterPath:
    along, across = (max(0.5, 1 - 2 * rim / size) for size in (shape.length, shape.width))
    return QTransform.fromScale(along, across).map(shape_path(shape))


@lru_cache(maxsize=1024)
def _nose(shape: Shape) -> QPainterPath:
    """The small arrowhead that shows a model's facing."""
    tip, size = shape_path(shape).boundingRect().right(), min(0.5, 0.2 * min(shape.length, shape.width))
    return outline_path(
        ((tip - size * 0.15, 0), (tip - size * 1.2, size * 0.7), (tip - size * 1.2, -size * 0.7))
    )


@lru_cache(maxsize=1)
def _star() -> QPainterPath:
    turns = ((step * math.pi / 5, 0.42 if step % 2 else 1.0) for step in range(10))
    return outline_path(
        tuple((radius * math.sin(angle), -radius * math.cos(angle)) for angle, radius in turns)
    )


@lru_cache(maxsize=512)
def squad_bounds(pieces: tuple[Piece, ...]) -> QRectF:
    bounds = QRectF()
    for piece in pieces:
        bounds = bounds.united(footprint_path(piece.base).boundingRect())
    return bounds


def label_of(squad: Squad) -> str:
    name = " ".join(squad.name.split())
    name = name if len(name) <= LONGEST_LABEL else name[: LONGEST_LABEL - 1].rstrip(" +") + "…"
    return f"{name} ⚠" if "shocked" in squad.badges else name


def paint_labels(sketch: Sketch, squads: Sequence[Squad]) -> None:
    """Each label takes the spot by its unit that hides least: never another label, if it can help it."""
    placed = [(s, sketch.view.mapRect(squad_bounds(s.pieces))) for s in squads if s.pieces]
    placed = [(squad, box) for squad, box in placed if box.intersects(sketch.frame)]
    if not placed or sketch.px > 1 / 5:
        return
    pixels = 10 if sketch.px > 1 / 16 else 11
    taken = np.array([box.getCoords() for _, box in placed] * 2)
    weights = np.repeat([1.0, 0.0], len(placed))
    for index, (squad, box) in enumerate(placed):
        size = tag_size(label_of(squad), pixels)
        half = np.array([size.width(), size.height()]) / 2
        rise, aside = box.height() / 2 + half[1], max(0.0, half[0] - box.width() / 2)
        shifts = [
            (x, y) for x in (0, aside, -aside) for y in (rise, -rise, rise - half[1], half[1] - rise, 0)
        ]
        centres = np.array(shifts) + np.array([box.center().x(), box.center().y()])
        low = np.maximum((centres - half)[:, None], taken[:, :2])
        high = np.minimum((centres + half)[:, None], taken[:, 2:])
        own = weights.copy()
        own[index] = 0.45
        costs = np.clip(high - low, 0, None).prod(axis=2) @ own + np.arange(len(shifts)) * 12
        spot = QPointF(*centres[int(costs.argmin())].tolist())
        ink = QColor(theme.SIDE[squad.side]).lighter(128)
        drawn = sketch.tag(spot, label_of(squad), ink, "#c8101318", pixels=pixels)
        taken[len(placed) + index], weights[len(placed) + index] = drawn.getCoords(), 8.0
