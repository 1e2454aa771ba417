"""Painting models, and one short label for each unit, placed where it hides least."""

import math
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen, QTransform

from desktop.canvas.labels import LabelRoom
from desktop.canvas.sketch import Sketch, outline_path, placing, shape_path, tag_size
from desktop.shell import theme
from desktop.shell.theme import colour
from geometry.shapes import Shape
from rules.core.pieces import Piece, Squad
from rules.core.stored import Side

SHADES = tuple((turn, darkness) for turn in (-8, -1, 5) for darkness in (135, 175, 240))


@lru_cache(maxsize=1024)
def unit_colours(side: Side, unit: str) -> tuple[str, str]:
    """A rim and a fill. Each unit has its own shade of its side's colour, so mingled units stay distinct."""
    turn, darkness = SHADES[zlib.crc32(unit.encode()) % len(SHADES)]
    hue, saturation, value = (
        getattr(QColor(theme.SIDE[side]), part)() for part in ("hue", "saturation", "value")
    )
    rim = QColor.fromHsv(hue + turn, saturation, value)
    return rim.name(), rim.darker(darkness).name()


def paint_pieces(sketch: Sketch, pieces: Iterable[Piece]) -> None:
    ordered = sorted(pieces, key=lambda piece: piece.elevation)
    for piece in ordered:
        if piece.silhouette:
            tint = theme.SIDE[piece.side]
            sketch.draw(piece.silhouette, colour(tint, 0.1), colour(tint, 0.5), dashed=True)
    for piece in ordered:
        base = piece.base
        marks = (
            piece.elevation,
            piece.leader,
            piece.stand_in,
            piece.provisional,
            piece.wounds_lost,
            piece.wounds,
        )
        look = (base.shape, base.facing, unit_colours(piece.side, piece.unit), marks)
        sketch.stamp(look, base.at, base.shape.reach, partial(_paint_piece, piece=piece))


def _paint_piece(sketch: Sketch, piece: Piece) -> None:
    painter, shape = sketch.painter, piece.base.shape
    rim, fill = map(QColor, unit_colours(piece.side, piece.unit))
    table = painter.worldTransform()
    painter.setWorldTransform(placing(piece.base), True)
    edge, inner = QColor(theme.TEXT) if piece.elevation else rim, _inner(shape, round(1.3 * sketch.px, 3))
    if piece.provisional:
        # Hollow, with a broken rim: it only holds a place.
        painter.fillPath(shape_path(shape), colour(fill.name(), 0.35))
        painter.strokePath(inner, _broken(edge, 1.4 * sketch.px))
    else:
        painter.fillPath(shape_path(shape), edge)
        painter.fillPath(inner, fill.darker(190) if piece.stand_in else fill)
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


def _broken(ink: QColor, width: float) -> QPen:
    pen = QPen(ink, width, c=Qt.PenCapStyle.FlatCap)
    pen.setDashPattern([2.4, 1.8])
    return pen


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
    if not pieces:
        return QRectF()
    boxes = [(p.base.at, _turned_bounds(p.base.shape, p.base.facing)) for p in pieces]
    left, top = (min(at[axis] + box[axis] for at, box in boxes) for axis in (0, 1))
    right, bottom = (max(at[axis] + box[axis + 2] for at, box in boxes) for axis in (0, 1))
    return QRectF(left, top, right - left, bottom - top)


def keep_labels_off(sketch: Sketch, squads: Sequence[Squad]) -> None:
    def boxes() -> Iterator[QRectF]:
        return (sketch.view.mapRect(box) for squad in squads for box in _model_bounds(squad.pieces))

    sketch.room = LabelRoom(sketch.frame, boxes)


@lru_cache(maxsize=512)
def _model_bounds(pieces: tuple[Piece, ...]) -> list[QRectF]:
    boxes = ((p.base.at, _turned_bounds(p.base.shape, p.base.facing)) for p in pieces)
    return [QRectF(QPointF(*box[:2]), QPointF(*box[2:])).translated(*at) for at, box in boxes]


@lru_cache(maxsize=1024)
def _turned_bounds(shape: Shape, facing: float) -> tuple[float, float, float, float]:
    box = QTransform().rotate(facing).map(shape_path(shape)).boundingRect()
    return box.left(), box.top(), box.right(), box.bottom()


LONGEST = 22
# What it costs to cover a pixel of another unit, of the label's own, and of another label.
OTHERS, OWN, LABELS = 1.5, 0.3, 30.0


@lru_cache(maxsize=1024)
def short_name(name: str) -> str:
    """Leaves out the leader and the wargear, but keeps the unit's number."""
    own = " ".join(name.split(" + ")[0].split())
    number = re.search(r" \d+$", own)
    words = re.split(r" (?:with|in|on|of the) ", own[: number.start()] if number else own)[0].split(" ")
    words = words[:-1] if words[1:] and words[-1] in ("Squad", "Team", "Mob") else words
    short = " ".join(words)
    return (short if len(short) <= LONGEST else short[: LONGEST - 1] + "…") + (number[0] if number else "")


def paint_labels(sketch: Sketch, squads: Sequence[Squad]) -> None:
    placed = [(s, sketch.view.mapRect(squad_bounds(s.pieces))) for s in squads if s.pieces]
    placed = [(squad, box) for squad, box in placed if box.intersects(sketch.frame)]
    if not placed or sketch.px > 1 / 5:
        return
    pixels = 9 if sketch.px > 1 / 14 else 10 if sketch.px > 1 / 22 else 12
    taken = np.array([box.getCoords() for _, box in placed] * 2)
    weights = np.repeat([OTHERS, 0.0], len(placed))
    for index, (squad, box) in enumerate(placed):
        text = short_name(squad.name) + " ⚠" * ("shocked" in squad.badges)
        size = tag_size(text, pixels)
        half = np.array([size.width(), size.height()]) / 2
        rise, aside = box.height() / 2 + half[1] - 2, max(0.0, half[0] - box.width() / 2)
        shifts = [(x, y) for x in (0, aside, -aside) for y in (rise, -rise, rise - half[1], half[1] - rise)]
        shifts += [(way * (box.width() / 2 + half[0]), 0) for way in (1, -1)]
        # A big model carries its own label, clear of the marks at its centre.
        roomy = len(squad.pieces) == 1 and box.width() > 1.8 * half[0]
        shifts.insert(0 if roomy else len(shifts), (0, min(box.height() / 4, 18) if roomy else 0))
        centres = np.array(shifts) + np.array([box.center().x(), box.center().y()])
        low = np.maximum((centres - half)[:, None], taken[:, :2])
        high = np.minimum((centres + half)[:, None], taken[:, 2:])
        own = weights.copy()
        own[index] = 0.0 if roomy else OWN
        costs = np.clip(high - low, 0, None).prod(axis=2) @ own + np.arange(len(shifts)) * 14
        ink = QColor(theme.SIDE[squad.side]).lighter(128)
        drawn = sketch.tag(
            QPointF(*centres[int(costs.argmin())].tolist()), text, ink, "#c0101318", pixels=pixels
        )
        taken[len(placed) + index], weights[len(placed) + index] = drawn.getCoords(), LABELS
