"""The terrain's letters and the objectives' badges. Each steps aside for the models that stand there."""

from functools import lru_cache, partial

import numpy as np
import shapely
from PySide6.QtCore import QPointF, QRectF, QSizeF

from desktop.canvas.sketch import PLATE, Sketch, tag_size
from desktop.shell import theme
from geometry.shapes import Floats, Footprint, Point, Shape
from rules.core.landmarks import Landmark, landmarks
from rules.core.pieces import Board
from rules.core.stored import SIDES, BySide, Side
from rules.core.terrain import Terrain, polygon

STEP = 0.6
"""Inches between the spots that a sign may take."""
ON_A_WALL, OUTSIDE = 4.0, 3.0
"""How many inches further from the middle a sign would rather be."""
SMALLEST = 1 / 7
"""Inches to a pixel, beyond which a picture is a thumbnail and has no lettering."""
BADGE = 19
LONGEST = 14

Places = dict[str, QRectF]
"""Where each objective's badge is, in pixels."""


def sign_text(landmark: Landmark) -> str:
    return landmark.letter if len(landmark.letter) <= LONGEST else landmark.letter[: LONGEST - 1] + "…"


def sign_spots(terrain: Terrain, landmark: Landmark) -> Floats:
    """Points on it or at its edge, the best first."""
    return _spots(terrain)[landmark.name, landmark.at]


@lru_cache(maxsize=4)
def _spots(terrain: Terrain) -> dict[tuple[str, Point], Floats]:
    walls = shapely.STRtree([polygon(feature.outline) for feature in terrain.features])
    found = {}
    for each in landmarks(terrain):
        middle, (low, high) = np.array(each.at), np.reshape(each.region.bounds, (2, 2))
        step = max(STEP, (high - low).max() / 24)
        first, last = np.floor((low - middle) / step) - 1, np.ceil((high - middle) / step) + 2
        spots = middle + step * np.mgrid[first[0] : last[0], first[1] : last[1]].reshape(2, -1).T
        spots = spots[shapely.dwithin(each.region, shapely.points(spots), STEP)]
        costs = np.hypot(*(spots - middle).T) + OUTSIDE * ~shapely.intersects_xy(each.region, *spots.T)
        costs[np.unique(walls.query(shapely.points(spots), "dwithin", 0.45)[0])] += ON_A_WALL
        found[each.name, each.at] = spots[costs.argsort(kind="stable")]
    return found


def place_sign(sketch: Sketch, terrain: Terrain, landmark: Landmark, size: QSizeF) -> QRectF | None:
    """Takes the best free spot on the landmark, or else the nearest beside it. None if it is out of view."""
    spots = sketch.pixels(sign_spots(terrain, landmark))
    frame = np.array(sketch.frame.getCoords())
    spots = spots[((spots > frame[:2]) & (spots < frame[2:])).all(axis=1)]
    if not len(spots):
        return None
    if (box := sketch.room.first_free(spots, size)) is not None:
        return sketch.room.claim(landmark.name, box)
    return sketch.make_room(QRectF(QPointF(*spots[0].tolist()), QSizeF(0, 0)), landmark.name, size)


def paint_letters(sketch: Sketch, terrain: Terrain) -> None:
    if sketch.px > SMALLEST:
        return
    for each in (each for each in landmarks(terrain) if not each.objective):
        text = sign_text(each)
        if box := place_sign(sketch, terrain, each, tag_size(text, 10)):
            sketch.words(box, text, theme.MUTED, PLATE, pixels=10)


def paint_badges(sketch: Sketch, board: Board, before: Places | None = None) -> Places:
    """A badge stays where it was `before` while it can, so that it does not flit about during a drag."""
    places, markers = {}, (each for each in board.marks if each.kind == "circle" and each.radius)
    sketch.keep_clear(Footprint(Shape.round(2 * each.radius), each.points[0]) for each in markers)
    for each in (each for each in landmarks(board.terrain) if each.objective):
        holder = board.control.get(each.id)
        if sketch.px > SMALLEST:
            sketch.dot(each.at, theme.SIDE[holder] if holder else theme.TEXT, 0.75 / sketch.px)
            sketch.dot(each.at, theme.BACKDROP, 0.5 / sketch.px)
            continue
        text, totals = sign_text(each), board.control_totals.get(each.id)
        size, box = QSizeF(sum(_widths(text, totals)), BADGE), (before or {}).get(each.id)
        if box and box.size() == size and sketch.room.is_free(box):
            sketch.room.claim(each.name, box)
        else:
            box = place_sign(sketch, board.terrain, each, size)
        if box:
            places[each.id] = box
            paint = partial(_paint_badge, text=text, holder=holder, totals=totals)
            sketch.stamp_box((text, holder, totals), box, paint)
    return places


@lru_cache(maxsize=256)
def _widths(text: str, totals: BySide | None) -> tuple[float, float, float]:
    """Of the attacker's total, the letter and the defender's total."""
    left, right = (tag_size(str(totals.of(side))).width() + 2 if totals else 0 for side in SIDES)
    return left, max(BADGE, tag_size(text).width()), right


def _paint_badge(
    sketch: Sketch, whole: QRectF, text: str, holder: Side | None, totals: BySide | None
) -> None:
    left, middle, right = _widths(text, totals)
    if totals:
        halves = whole.adjusted(0, 1, -right - middle / 2, -1), whole.adjusted(left + middle / 2, 1, 0, -1)
        numbers = whole.adjusted(0, 0, -right - middle, 0), whole.adjusted(left + middle, 0, 0, 0)
        for side, half, number in zip(SIDES, halves, numbers, strict=True):
            # The holder's total is filled in.
            tint, holds = theme.SIDE[side], side == holder
            sketch.plate(half, tint if holds else theme.BACKDROP, 5, tint)
            sketch.words(number, str(totals.of(side)), theme.BACKDROP if holds else tint)
    letter = whole.adjusted(left, 0, -right, 0)
    sketch.plate(letter, theme.BACKDROP, BADGE / 2, theme.SIDE[holder] if holder else theme.TEXT, 1.6)
    sketch.words(letter, text)
