"""The outlines that a player draws for a model, made into ones that every ruling handles.

Sight, moves and the proof of safety take a model as convex, and turn it about a centre that lies inside it.
"""

import math

import shapely

from geometry.shapes import MM, Footprint, Outline, Shape, corners
from rules.core.notation import LARGEST_MM, check_outline, shape_of
from rules.core.stored import InputError
from rules.core.terrain import outline_of

Written = str | Outline
MOST_CORNERS = 64
OVERHANG = 0.5 * MM
"""A base that shows by less than this is covered: sizes are given in whole millimetres."""


def _region(written: Written) -> shapely.Polygon:
    return shapely.Polygon(corners(shape_of(written)))


def filled_out(drawn: Outline) -> Outline:
    """What a band stretched round the drawn corners holds. Raises InputError if that is no model's shape."""
    if (
        len(set(drawn)) >= 3
        and shapely.Polygon(drawn).convex_hull.area
        and not shapely.Polygon(drawn).is_valid
    ):
        raise InputError("two sides of the outline cross: move or remove a corner")
    check_outline(drawn)
    hull, shape = shapely.Polygon(drawn).convex_hull, Shape.outline(drawn)
    if max(shape.length, shape.width) > LARGEST_MM * MM:
        raise InputError(f"the outline is over {LARGEST_MM} mm across")
    if not hull.contains(shapely.Point(0, 0).buffer(0.499 * MM)):
        raise InputError("the outline must go round the cross, on which the model turns")
    return outline_of(hull) if has_dents(drawn) else drawn


def has_dents(drawn: Outline) -> bool:
    region = shapely.Polygon(drawn)
    return bool(region.convex_hull.area - region.area > 1e-9)


def with_base_in_view(silhouette: Written, base: Written) -> Written:
    """A model is seen by its silhouette alone, so that has to take in the base."""
    if _region(silhouette).convex_hull.buffer(OVERHANG).covers(_region(base)):
        return silhouette
    both = shapely.GeometryCollection([_region(silhouette), _region(base)]).convex_hull
    return outline_of(both.simplify(OVERHANG / 4))


def to_draw(written: Written) -> Outline:
    """Corners to start an outline from. A curve gives twelve, whose sides touch it."""
    shape = shape_of(written)
    if shape.kind in ("rectangle", "outline"):
        return outline_of(shapely.Polygon(Footprint(shape, (0.0, 0.0)).ring))
    a, b = (size / 2 / math.cos(math.pi / 12) for size in (shape.length, shape.width))
    angles = (math.radians(degrees) for degrees in range(15, 360, 30))
    return tuple((round(a * math.cos(each), 4), round(b * math.sin(each), 4)) for each in angles)


def twin(drawn: Outline, index: int) -> int | None:
    """The corner that mirrors this one across the facing. One on the middle line is its own."""
    x, y = drawn[index]
    nearest = min(range(len(drawn)), key=lambda i: (math.dist(drawn[i], (x, -y)), i == index and y != 0))
    return nearest if math.dist(drawn[nearest], (x, -y)) < 1e-3 else None


def is_mirrored(drawn: Outline) -> bool:
    return all(twin(drawn, index) is not None for index in range(len(drawn)))


def mirrored(drawn: Outline) -> Outline:
    """The half on the model's left, and its reflection."""
    filled_out(drawn)
    far = LARGEST_MM * MM
    left = shapely.Polygon(drawn) & shapely.box(-far, -far, far, 0)
    whole = (left | shapely.transform(left, lambda points: points * (1, -1))).simplify(1e-6)
    if not isinstance(whole, shapely.Polygon) or whole.is_empty:
        raise InputError("the outline's left half is not in one piece, so it cannot be mirrored")
    return outline_of(whole)


def stretched(drawn: Outline, length: float, width: float) -> Outline:
    now = Shape.outline(drawn)
    along, across = length / (now.length or 1), width / (now.width or 1)
    return tuple((round(x * along, 4), round(y * across, 4)) for x, y in drawn)


def with_corner_at(drawn: Outline, index: int, at: tuple[float, float], other: int | None) -> Outline:
    """`other` is the twin that follows it, if any."""
    x, y = round(at[0], 4), 0.0 if other == index else round(at[1], 4)
    moves = {other: (x, -y), index: (x, y)}
    return tuple(moves.get(place, corner) for place, corner in enumerate(drawn))


def with_corner_after(drawn: Outline, index: int, mirror: bool) -> tuple[Outline, int]:
    """With a corner in the middle of the side that starts here, and that corner's place."""
    count = len(drawn)
    if count >= MOST_CORNERS:
        raise InputError(f"an outline has at most {MOST_CORNERS} corners")
    sides = {index}
    if mirror and None not in (ends := (twin(drawn, index), twin(drawn, (index + 1) % count))):
        sides.add(ends[1] or 0)
    made: list[tuple[float, float]] = []
    for place, (x, y) in enumerate(drawn):
        made.append((x, y))
        if place in sides:
            next_x, next_y = drawn[(place + 1) % count]
            made.append(((x + next_x) / 2, (y + next_y) / 2))
    return tuple(made), index + 1 + sum(side < index for side in sides)


def without_corner(drawn: Outline, index: int, mirror: bool) -> Outline:
    gone = {index, twin(drawn, index) if mirror else index}
    left = tuple(corner for place, corner in enumerate(drawn) if place not in gone)
    if len(left) < 3:
        raise InputError("an outline needs at least three corners")
    return left
