"""Painting models. Nothing is written on one but its unit's monogram and its own state."""

import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np
import shapely
import shapely.affinity
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainterPath, QTransform

from desktop.canvas.sketch import (
    Sketch,
    base_bounds,
    outline_path,
    placing,
    region_path,
    shape_path,
    tag_size,
)
from desktop.shell import theme
from desktop.shell.names import long_name, short_name
from desktop.shell.theme import colour
from geometry.shapes import Floats, Footprint, Shape
from rules.core.pieces import Piece, Squad
from rules.core.stored import SIDES, Side

Style = Literal["placed", "provisional", "upstairs"]
SHADES = tuple((turn, darkness) for turn in (-6, 0, 6) for darkness in (160, 185, 215))
SHAKEN = {"shocked": "battle-shocked", "fleeing": "fleeing"}
SAME_LEVEL = 0.05
A_STEP = 1.0
"""Inches. A model no higher than this above another is on a slope, not upstairs."""
OTHER_LEVELS = 0.25
"""How much shows of the models that are not on the floor in view."""
OVER_ANOTHER = 0.66
"""How large a model is drawn for each level of models under it, so that those show round it."""
MINGLED = 0.2
"""Inches. A model bears the monogram too, unless its own unit is nearer than any other by this much."""
ROOMY, LEGIBLE = 13, 5
"""Pixels across a base that holds a monogram, and across one that is too small to have any."""


class Colours(NamedTuple):
    rim: QColor
    fill: QColor
    ink: QColor


class _Look(NamedTuple):
    monogram: str = ""
    shaken: bool = False
    scale: float = 1.0


@lru_cache(maxsize=1024)
def unit_colours(side: Side, unit: str, style: Style = "placed") -> Colours:
    """Each unit has its own shade of its side's colour."""
    turn, darkness = SHADES[zlib.crc32(unit.encode()) % len(SHADES)]
    tint = QColor(theme.SIDE[side])
    rim = QColor.fromHsv(tint.hue() + turn, tint.saturation(), tint.value())
    pale = QColor.fromHsv(rim.hue(), 105, 255)
    if style == "upstairs":
        return Colours(QColor(theme.BACKDROP), pale, QColor(theme.BACKDROP))
    if style == "provisional":
        return Colours(colour(rim, 0.8), colour(theme.TABLE, 0.8), pale)
    return Colours(rim, rim.darker(darkness), QColor("white"))


def paint_squads(
    sketch: Sketch,
    squads: Sequence[Squad],
    monograms: Mapping[str, str],
    level: float | None = None,
    over: Iterable[Squad] = (),
) -> None:
    """`level` is the floor in view. `over` are units that have been painted already."""
    pieces = [piece for squad in squads for piece in squad.pieces]
    shown = [piece for piece in pieces if level is None or abs(piece.elevation - level) < SAME_LEVEL]
    if len(shown) < len(pieces):
        with sketch.faded(OTHER_LEVELS):
            paint_pieces(sketch, set(pieces) - set(shown))
    if not shown:
        return
    others = (piece for squad in over for piece in squad.pieces)
    stacked = level is None and any(piece.elevation for piece in shown)
    depths, covered = _stacks([*shown, *others]) if stacked else ({}, set())
    bearers = _bearers(sketch, shown, covered | set(depths), {squad.id for squad in squads if squad.block})
    shaken = {squad.id for squad in squads if SHAKEN.keys() & squad.badges}
    looks = {
        piece.id: _Look(
            monograms[piece.unit] if piece.id in bearers else "",
            piece.unit in shaken,
            OVER_ANOTHER ** depths.get(piece.id, 0),
        )
        for piece in shown
    }
    paint_pieces(sketch, shown, looks)


def _stacks(pieces: Sequence[Piece]) -> tuple[dict[str, int], set[str]]:
    """How many levels of models each upper model hides, and the models that are hidden."""
    at, radii, levels = _arrays(pieces)
    depths, covered = {}, set()
    for index in np.flatnonzero(levels).tolist():
        hides = np.hypot(*(at - at[index]).T) < 0.9 * (radii + radii[index])
        if len(under := np.flatnonzero(hides & (levels < levels[index] - A_STEP))):
            depths[pieces[index].id] = min(2, len(set(levels[under])))
            covered |= {pieces[each].id for each in under.tolist()}
    return depths, covered


def _bearers(sketch: Sketch, pieces: Sequence[Piece], stacked: set[str], blocks: set[str]) -> set[str]:
    """The models with a monogram: a plain one amid each unit, and those that could pass for another's."""
    units: dict[str, list[Piece]] = {}
    for piece in pieces:
        units.setdefault(piece.unit, []).append(piece)
    central = (_central(own, stacked) for own in units.values())
    found = {piece.id for piece in central if _across(piece) >= LEGIBLE * sketch.px}
    for side in SIDES if len(units) > 1 else ():
        army = [piece for piece in pieces if piece.side == side and piece.unit not in blocks]
        found |= {p.id for p in _mingled(army) if p.id not in stacked and _across(p) >= ROOMY * sketch.px}
    return found


def _central(pieces: Sequence[Piece], stacked: set[str]) -> Piece:
    x, y = (sum(piece.base.at[axis] for piece in pieces) / len(pieces) for axis in (0, 1))

    def rank(piece: Piece) -> tuple[float, ...]:
        # Rounded, so that the monogram of a dragged unit does not hop between equals.
        away = round(math.dist(piece.base.at, (x, y)), 2)
        busy = piece.leader or piece.wounds_lost > 0
        return piece.id in stacked, busy, -piece.elevation, -_across(piece), away

    return min(pieces, key=rank)


def _mingled(army: Sequence[Piece]) -> Iterable[Piece]:
    if not army:
        return ()
    at, radii, _ = _arrays(army)
    gaps = np.hypot(at[:, None, 0] - at[:, 0], at[:, None, 1] - at[:, 1]) - radii
    np.fill_diagonal(gaps, np.inf)
    units = np.unique([piece.unit for piece in army], return_inverse=True)[1]
    mates = units[:, None] == units
    own, other = (np.where(which, gaps, np.inf).min(axis=1) for which in (mates, ~mates))
    return compress(army, other < own + MINGLED)


def _across(piece: Piece) -> float:
    return min(piece.base.shape.length, piece.base.shape.width)


def _arrays(pieces: Sequence[Piece]) -> tuple[Floats, Floats, Floats]:
    table = np.array([(*piece.base.at, _across(piece) / 2, piece.elevation) for piece in pieces])
    return table[:, :2], table[:, 2], table[:, 3]


def paint_pieces(sketch: Sketch, pieces: Iterable[Piece], looks: Mapping[str, _Look] | None = None) -> None:
    """By itself, for ghosts: they have no monogram."""
    every = [(piece, looks[piece.id] if looks else _Look()) for piece in pieces]
    every.sort(key=lambda each: (each[0].elevation, bool(each[1].monogram), each[0].id))
    for piece, _ in every:
        if piece.silhouette:
            tint = theme.SIDE[piece.side]
            sketch.draw(piece.silhouette, colour(tint, 0.1), colour(tint, 0.5), dashed=True)
    for piece, look in every:
        base = piece.base
        state = (
            piece.elevation,
            piece.leader,
            piece.stand_in,
            piece.provisional,
            piece.wounds_lost,
            piece.wounds,
        )
        key = (base.shape, base.shape.kind != "round" and base.facing, piece.side, piece.unit, state, look)
        reach = max(base.shape.reach, 16 * sketch.px * bool(look.monogram))
        sketch.stamp(key, base.at, reach, partial(_paint_piece, piece=piece, look=look))


def _paint_piece(sketch: Sketch, piece: Piece, look: _Look) -> None:
    painter, shape, upstairs = sketch.painter, piece.base.shape, piece.elevation > A_STEP
    style: Style = "provisional" if piece.provisional else "upstairs" if upstairs else "placed"
    colours, table = unit_colours(piece.side, piece.unit, style), painter.worldTransform()
    placed = placing(piece.base).scale(look.scale, look.scale)
    if piece.elevation:
        drop = math.copysign(1.6 * sketch.px, sketch.view.m11())
        sketch.draw(placed.map(shape_path(shape)).translated(drop, drop), colour("black", 0.55))
    painter.setWorldTransform(placed, True)
    painter.fillPath(shape_path(shape), colours.fill)
    painter.fillPath(_rim(shape, round(1.2 * sketch.px / look.scale, 3)), colours.rim)
    if look.shaken:
        painter.fillPath(_stripes(shape, round(sketch.px, 3)), colour("black", 0.3 if upstairs else 0.6))
    if shape.kind != "round":
        painter.fillPath(_nose(shape), colours.rim)
    painter.setWorldTransform(table)
    _paint_lettering(sketch, piece, look.monogram, look.scale * _across(piece) / sketch.px, colours)


def _paint_lettering(sketch: Sketch, piece: Piece, monogram: str, size: float, colours: Colours) -> None:
    """A leader's star, the monogram and the wounds left, in a column. The base is `size` pixels wide."""
    left = f"{piece.wounds - piece.wounds_lost}{f'/{piece.wounds}' * (size >= 30)}" * bool(piece.wounds_lost)
    lines = [line for line in (monogram, left or "?" * piece.stand_in) if line]
    pixels = int(min(14, max(8, size * (0.32 if lines[1:] else 0.48))))
    star = min(size * (0.17 if lines else 0.32), 8) * piece.leader
    centre, row = sketch.pixel(piece.base.at), pixels + 1
    top = centre.y() - len(lines) * row / 2 + (0.7 * star if lines else star)
    if star:
        with sketch.in_pixels() as painter:
            painter.fillPath(QTransform(star, 0, 0, star, centre.x(), top - star).map(_star()), colours.ink)
    for index, line in enumerate(lines):
        width = tag_size(line, pixels).width() - pixels + 6
        box = QRectF(centre.x() - width / 2, top + index * row, width, row)
        if line == left:
            sketch.plate(box, theme.TEXT, 3)
        elif line == monogram and size < ROOMY:
            sketch.plate(box, colours.fill, 3)
        sketch.words(box, line, theme.BACKDROP if line == left else colours.ink, pixels=pixels)


@lru_cache(maxsize=1024)
def _rim(shape: Shape, width: float) -> QPainterPath:
    along, across = (max(0.5, 1 - 2 * width / size) for size in (shape.length, shape.width))
    path = QPainterPath(shape_path(shape))
    path.addPath(QTransform.fromScale(along, across).map(shape_path(shape)))
    return path


@lru_cache(maxsize=256)
def _stripes(shape: Shape, px: float) -> QPainterPath:
    step, reach = max(5 * px, shape.reach / 6), shape.reach
    bars = shapely.MultiPolygon(
        [shapely.box(x, -reach, x + step / 2, reach) for x in np.arange(-reach, reach, step)]
    )
    return region_path(shapely.affinity.rotate(bars, 45, (0, 0)) & Footprint(shape, (0, 0)).grown())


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
    lefts, tops, rights, bottoms = zip(*(base_bounds(piece.base) for piece in pieces), strict=True)
    return QRectF(QPointF(min(lefts), min(tops)), QPointF(max(rights), max(bottoms)))


def paint_name(sketch: Sketch, squad: Squad, *, full: bool, pointed: Piece | None = None) -> None:
    """Beside the unit. Its `full` name comes with its state, and with that of the model `pointed` at."""
    words = [short_name(squad.name)]
    if full:
        words = [long_name(squad.name)]
        words += (said for badge, said in SHAKEN.items() if badge in squad.badges)
    if pointed and pointed.elevation:
        words.append(f'{pointed.elevation:g}" up')
    if pointed and pointed.wounds_lost:
        words.append(f"{pointed.wounds - pointed.wounds_lost} of {pointed.wounds} wounds")
    box = squad_bounds(squad.pieces)
    if box.width() * box.height() > 16 * sum(piece.base.shape.reach**2 for piece in squad.pieces):
        # The box round a strung-out unit is mostly empty ground.
        box = squad_bounds((squad.pieces[len(squad.pieces) // 2],))
    sketch.label(box, " · ".join(words), unit_colours(squad.side, squad.id, "provisional").ink)
