"""Kernel parts for the tree of cells: each holds some poses, and one grown model that contains them all.

A cell is a convex polygon of centres, a range of facings, and the areas that its poses touch. It is split
only when a question needs that, and is then kept for later questions. A cell of one point and one facing is a
pose.
"""

import math
from typing import NamedTuple

from geometry.compiled import inlined, inner
from geometry.proof.confining import confine
from geometry.proof.convex import (
    BODY,
    CELL,
    FILLED,
    LOPSIDED,
    SLOT,
    TWIST,
    WAIST,
    Stance,
    centroid,
    circle_round,
    clip,
    copy,
    lean,
    set_down,
    stance_of,
    support,
    sweep,
)
from geometry.proof.trimming import (
    LIMIT_SHAPE,
    SPECK,
    gap_to,
    keep_reached,
    keep_touching,
    keep_within_limit,
)
from geometry.shapes import EPSILON, Floats, Indices
from geometry.sight.packed import FAR, HIGH, IGNORED, LOW, REACH, RING, Body, X, Y

# A ground has the shapes that its model sees from and is measured from, their heights, slices of the sources
# and the limits, the most that a turn of a radian moves any part of the model, and the table's size.
EYE_SHAPE, BASE_SHAPE, FOOT, EYE_LOW, EYE_HIGH, BASE_HIGH = range(6)
SOURCES, LIMITS, SWING, TABLE = 6, 8, 10, 11
GROUP = 5
"""The number that an area's blocker goes by, in the area's region."""

# A cell starts with two bodies: what it sees from, and what it is measured from.
EYE, BASE = 0, 9
MIDDLE, RADIUS, CORNERS, FACING, TURN, GROUND, SIZE, WOBBLE = 18, 20, 21, 23, 24, 25, 26, 27
# Its areas are three slices in a row: those that its poses touch, may touch, and do not touch.
TOUCHED, MAYBE, AVOIDED, AREAS_END = 28, 29, 30, 31
# Its children are a slice, and it has a pose for each of eight directions. Both are 0 until they are needed.
CHILDREN, POSES = 32, 34
# It remembers the spine that last blocked it, and the corner and direction of its last line that touched one.
SPINE, HINT = 42, 43
# And the circle of the last mark that it was open to, and how many more like that it is presumed open to.
OPENED, PRESUMED, COLUMNS = 47, 50, 51

# The counts in a tree's `used`.
CELLS_USED, RINGS_USED, AREAS_USED, OVERFLOWED, ASKED = 0, 1, 2, 3, 4
_MOST_MAYBES = 5
_OVERHANG = 1e-4
_TOUCH = 1.01 * EPSILON


class Tree(NamedTuple):
    data: Floats
    """Rows of shapes, regions, barriers, sources, limits and grounds."""
    cells: Floats
    rings: Floats
    groups: Floats
    areas: Indices
    """Lists of areas: `groups` has the numbers that sight knows them by, and this their regions."""
    used: Indices


@inlined
def body_in(rows: Floats, row: int, column: int) -> Body:
    return Body(
        rows[row, column + X], rows[row, column + Y], rows[row, column + REACH],
        rows[row, column + LOW], rows[row, column + HIGH],
        int(rows[row, column + RING]), int(rows[row, column + RING + 1]),
        int(rows[row, column + IGNORED]), int(rows[row, column + IGNORED + 1]),
    )  # fmt: skip


@inner
def reserve(tree: Tree, corners: int) -> int:
    tree.used[RINGS_USED] += corners
    return int(tree.used[RINGS_USED] - corners)


@inner
def keep_body(rings: Floats, at: int, rows: Floats, row: int, column: int, count: int) -> None:
    """Stores the polygon in BODY as the outline of a body."""
    x, y, _ = centroid(rings, BODY, count)
    squared = 0.0
    for i in range(count):
        rings[at + i, 0], rings[at + i, 1] = rings[BODY + i, 0] - x, rings[BODY + i, 1] - y
        squared = max(squared, rings[at + i, 0] ** 2 + rings[at + i, 1] ** 2)
    keep_circle(rows, row, column, x, y, math.sqrt(squared))
    rows[row, column + RING], rows[row, column + RING + 1] = at, at + count


@inner
def keep_circle(rows: Floats, row: int, column: int, x: float, y: float, radius: float) -> None:
    rows[row, column + X], rows[row, column + Y], rows[row, column + REACH] = x, y, radius
    rows[row, column + RING] = rows[row, column + RING + 1] = 0


@inner
def has_room(tree: Tree, areas: int) -> bool:
    used = tree.used
    roomy = (
        used[CELLS_USED] + 4 < len(tree.cells)
        and used[RINGS_USED] + 8 * SLOT < len(tree.rings)
        and used[AREAS_USED] + 4 * areas < len(tree.areas)
    )
    used[OVERFLOWED] |= not roomy
    return bool(roomy)


@inner
def trim(tree: Tree, count: int, like: int, facing: float, turn: float, first: int, last: int) -> int:
    """Trims CELL to the ground of the cell `like`, and to the poses that touch these areas."""
    data, rings, ground = tree.data, tree.rings, int(tree.cells[like, GROUND])
    for limit in range(int(data[ground, LIMITS]), int(data[ground, LIMITS + 1])):
        if count:
            count = keep_within_limit(data, rings, count, limit, facing, turn)
    if count:
        count = keep_reached(data, rings, count, int(data[ground, SOURCES]), int(data[ground, SOURCES + 1]))
    base = stance_of(int(data[ground, BASE_SHAPE]), facing, turn, 1.0, _TOUCH)
    for i in range(first, last):
        if count:
            count = keep_touching(data, rings, count, tree.areas[i], base)
    return count


NEVER, SOMETIMES, ALWAYS = 0, 1, 2


@inner
def touches_area(
    data: Floats,
    rings: Floats,
    area: int,
    shape: int,
    x: float,
    y: float,
    radius: float,
    facing: float,
    turn: float,
) -> int:
    """Whether the shape touches the area from a circle of centres, at facings within `turn`. Uses CELL."""
    waist, reach, twist = data[shape, WAIST], data[shape, REACH], data[shape, TWIST]
    gap = gap_to(data, area, x, y, radius + reach + 1e-3)[0]
    if gap > radius + reach + _TOUCH:
        return NEVER
    if waist > 0 and gap + radius <= waist + EPSILON:
        return ALWAYS
    if twist == 0:
        return SOMETIMES
    rings[CELL, 0], rings[CELL, 1] = x, y
    if not keep_touching(data, rings, 1, area, stance_of(shape, facing, turn, 1.0, radius + _TOUCH)):
        return NEVER
    scale = (waist - radius) / (waist + twist * turn) if data[shape, FILLED] else 0.0
    surely = scale > 0 and keep_touching(data, rings, 1, area, stance_of(shape, facing, 0.0, scale, EPSILON))
    return ALWAYS if surely else SOMETIMES


@inner
def list_area(tree: Tree, at: int, area: int) -> int:
    tree.areas[at], tree.groups[at] = area, tree.data[area, GROUP]
    return at + 1


@inner
def _sort_areas(tree: Tree, cell: int, touched: int, maybe: int, avoided: int, end: int) -> bool:
    """Gives the cell those of the listed areas that still matter. False if it cannot avoid one."""
    data, cells, areas = tree.data, tree.cells, tree.areas
    shape, at = int(data[int(cells[cell, GROUND]), BASE_SHAPE]), tree.used[AREAS_USED]
    x, y, radius = cells[cell, MIDDLE], cells[cell, MIDDLE + 1], cells[cell, RADIUS]
    cells[cell, TOUCHED] = sure = unsure = at
    for i in range(touched, end):
        area, touch = areas[i], ALWAYS
        if i >= maybe:
            touch = touches_area(
                data, tree.rings, area, shape, x, y, radius, cells[cell, FACING], cells[cell, TURN]
            )
        if touch == NEVER:
            continue
        if touch == ALWAYS and i >= avoided:
            return False
        at = list_area(tree, at, area)
        unsure = at if i < avoided else unsure
        if touch == ALWAYS or (i < avoided and cells[cell, SIZE] == 0):
            list_area(tree, at - 1, areas[sure])
            sure = list_area(tree, sure, area)
    cells[cell, MAYBE], cells[cell, AVOIDED], cells[cell, AREAS_END] = sure, unsure, at
    tree.used[AREAS_USED] = at
    return True


@inner
def _cut_to_table(rings: Floats, count: int, width: float, depth: float) -> int:
    count = clip(rings, BODY, clip(rings, BODY, count, -1.0, 0.0, 0.0, _OVERHANG), 0.0, -1.0, 0.0, _OVERHANG)
    return clip(rings, BODY, clip(rings, BODY, count, 1.0, 0.0, width, _OVERHANG), 0.0, 1.0, depth, _OVERHANG)


@inner
def _outline(tree: Tree, cell: int, count: int, stance: Stance) -> int:
    size = tree.cells[cell, SIZE]
    if size == 0:
        return set_down(
            tree.data, tree.rings, stance, tree.cells[cell, MIDDLE], tree.cells[cell, MIDDLE + 1], 1
        )
    data, ground = tree.data, int(tree.cells[cell, GROUND])
    sides = sweep(data, tree.rings, count, stance, 0.001 + 0.04 * size)
    for limit in range(int(data[ground, LIMITS]), int(data[ground, LIMITS + 1])):
        if sides and data[limit, LIMIT_SHAPE] == stance.shape:
            sides = confine(data, tree.rings, count, sides, limit)
    if sides and centroid(tree.rings, BODY, sides)[2] > _OVERHANG:
        return sides
    return sweep(data, tree.rings, count, stance, 0.001 + 0.04 * size)


@inner
def _grow(tree: Tree, cell: int, count: int) -> None:
    """Gives the cell in CELL its two bodies. No line starts from a part that overhangs the table."""
    data, cells, rings, ground = tree.data, tree.cells, tree.rings, int(tree.cells[cell, GROUND])
    x, y, radius = cells[cell, MIDDLE], cells[cell, MIDDLE + 1], cells[cell, RADIUS]
    width, depth = data[ground, TABLE], data[ground, TABLE + 1]
    inland, cells[cell, WOBBLE] = min(x, y, width - x, depth - y) - radius + _OVERHANG, radius
    for column in (BASE, EYE):
        shape = int(data[ground, EYE_SHAPE if column == EYE else BASE_SHAPE])
        reach, stance = data[shape, REACH], stance_of(shape, cells[cell, FACING], cells[cell, TURN], 1.0, 0.0)
        overhangs = column == EYE and inland < reach
        if column == EYE and shape == data[ground, BASE_SHAPE] and not overhangs:
            for i in range(BASE):
                cells[cell, EYE + i] = cells[cell, BASE + i]
        elif data[shape, TWIST] == 0 and radius < 0.004 and not overhangs:
            keep_circle(cells, cell, column, x, y, reach + radius)
        else:
            sides = _outline(tree, cell, count, stance)
            if overhangs:
                whole = centroid(rings, BODY, sides)[2]
                sides = _cut_to_table(rings, sides, width, depth)
                kept = centroid(rings, BODY, sides)[2] if sides else 0.0
                cells[cell, WOBBLE] += reach * (kept < whole)
                sides = sides if kept > _OVERHANG else _outline(tree, cell, count, stance)
            keep_body(rings, reserve(tree, sides), cells, cell, column, sides)
        cells[cell, column + LOW] = data[ground, EYE_LOW if column == EYE else FOOT]
        cells[cell, column + HIGH] = data[ground, EYE_HIGH if column == EYE else BASE_HIGH]
        cells[cell, column + IGNORED] = cells[cell, TOUCHED]
        cells[cell, column + IGNORED + 1] = cells[cell, AVOIDED]
    # A lopsided outline looks from the middle of its hull, and not from its centre.
    cells[cell, WOBBLE] += data[int(data[ground, EYE_SHAPE]), LOPSIDED]


@inner
def _make(
    tree: Tree, count: int, like: int, facing: float, turn: float, areas: tuple[int, int, int, int]
) -> int:
    """A new cell from what is left of CELL once it is trimmed, or 0 if nothing is."""
    cells, rings, cell = tree.cells, tree.rings, tree.used[CELLS_USED]
    count = trim(tree, count, like, facing, turn, areas[0], areas[1])
    if not count:
        return 0
    x, y, radius = circle_round(rings, CELL, count)
    if radius <= SPECK:
        rings[CELL, 0], rings[CELL, 1], count, radius = x, y, 1, 0.0
    for column in range(COLUMNS):
        cells[cell, column] = 0
    cells[cell, MIDDLE], cells[cell, MIDDLE + 1], cells[cell, RADIUS] = x, y, radius
    cells[cell, FACING], cells[cell, TURN], cells[cell, SPINE] = facing, turn, -1
    cells[cell, GROUND] = cells[like, GROUND]
    cells[cell, SIZE] = max(radius, tree.data[int(cells[like, GROUND]), SWING] * min(turn, 1.0))
    at = tree.used[RINGS_USED]
    cells[cell, CORNERS], cells[cell, CORNERS + 1] = at, copy(rings, CELL, count, at)
    if not _sort_areas(tree, cell, areas[0], areas[1], areas[2], areas[3]):
        return 0
    tree.used[RINGS_USED] += count
    tree.used[CELLS_USED] += 1
    _grow(tree, cell, copy(rings, at, count, CELL))
    return int(cell)


@inner
def load(tree: Tree, cell: int) -> int:
    return copy(tree.rings, int(tree.cells[cell, CORNERS]), int(tree.cells[cell, CORNERS + 1]), CELL)


@inner
def halve(rings: Floats, count: int, way: float) -> int:
    """Keeps one half of CELL, across its longer side."""
    x, y, _ = circle_round(rings, CELL, count)
    if support(rings, CELL, count, 1.0, 0.0) - x >= support(rings, CELL, count, 0.0, 1.0) - y:
        return clip(rings, CELL, count, way, 0.0, way * x, 0.0)
    return clip(rings, CELL, count, 0.0, way, way * y, 0.0)


@inner
def split(tree: Tree, cell: int) -> bool:
    """Gives the cell children that share its poses by area, facing or place, if there is room."""
    cells = tree.cells
    if cells[cell, CHILDREN]:
        return True
    touched, maybe = int(cells[cell, TOUCHED]), int(cells[cell, MAYBE])
    avoided, end = int(cells[cell, AVOIDED]), int(cells[cell, AREAS_END])
    if not has_room(tree, end - touched):
        return False
    cells[cell, CHILDREN] = tree.used[CELLS_USED]
    for way in (1.0, -1.0):
        count, facing, turn = load(tree, cell), cells[cell, FACING], cells[cell, TURN]
        areas = touched, maybe, avoided, end
        if cells[cell, SIZE] >= FAR:
            count *= way > 0
        elif 0 < avoided - maybe <= _MOST_MAYBES:
            if way > 0:
                areas = touched, maybe + 1, avoided, end
            else:
                # The same area is avoided, so it is listed after those that may still be touched.
                at = first = tree.used[AREAS_USED]
                for i in range(touched, end):
                    at = list_area(tree, at, tree.areas[i]) if i != maybe else at
                tree.used[AREAS_USED] = at = list_area(tree, at, tree.areas[maybe])
                areas = first, first + maybe - touched, first + avoided - touched - 1, at
        elif cells[cell, SIZE] > 1.8 * cells[cell, RADIUS]:
            facing, turn = facing + way * turn / 2, turn / 2
        else:
            count = halve(tree.rings, count, way)
        if count:
            _make(tree, count, cell, facing, turn, areas)
    cells[cell, CHILDREN + 1] = tree.used[CELLS_USED]
    return True


@inner
def _leaning(tree: Tree, cell: int, nx: float, ny: float) -> float:
    """The cell's facing at which its model reaches furthest in a direction, of a few."""
    data, cells = tree.data, tree.cells
    shape, turn = int(data[int(cells[cell, GROUND]), EYE_SHAPE]), cells[cell, TURN]
    best, most, steps = cells[cell, FACING], -FAR, 4 if turn > 0.3 else 1
    for step in range(-steps, steps + 1):
        facing = cells[cell, FACING] + turn * step / (steps + 0.1)
        out = lean(data, stance_of(shape, facing, 0.0, 1.0, 0.0), nx, ny)
        best, most = (facing, out) if out > most else (best, most)
    return float(best)


@inner
def pose_in(tree: Tree, cell: int, dx: float, dy: float) -> int:
    """A pose of the cell that lies well over in about this direction, or 0 if none is found."""
    cells, rings = tree.cells, tree.rings
    if cells[cell, SIZE] == 0:
        return cell
    eighth = int(math.atan2(dy, dx) * 4 / math.pi + 8.5) % 8
    touched, maybe, end = int(cells[cell, TOUCHED]), int(cells[cell, MAYBE]), int(cells[cell, AREAS_END])
    if cells[cell, POSES + eighth] or not has_room(tree, end - touched):
        return max(0, int(cells[cell, POSES + eighth]))
    cells[cell, POSES + eighth] = -1
    nx, ny, turns = math.cos(eighth * math.pi / 4), math.sin(eighth * math.pi / 4), cells[cell, TURN] > 0
    for attempt in range(1 + turns):
        count, facing = load(tree, cell), cells[cell, FACING]
        if turns:
            facing = facing if attempt else _leaning(tree, cell, nx, ny)
            count = trim(tree, count, cell, facing, 0.0, touched, maybe)
        if not count:
            continue
        x, y, _ = centroid(rings, CELL, count)
        tip = CELL
        for i in range(CELL, CELL + count):
            if (rings[i, 0] - rings[tip, 0]) * nx + (rings[i, 1] - rings[tip, 1]) * ny > 0:
                tip = i
        out_x, out_y = rings[tip, 0] - x, rings[tip, 1] - y
        # The polygon is a little too large, so its very corner may not be allowed.
        for share in (0.96, 0.7, 0.0):
            rings[CELL, 0], rings[CELL, 1] = x + out_x * share, y + out_y * share
            pose = _make(tree, 1, cell, facing, 0.0, (touched, maybe, end, end))
            if pose:
                cells[cell, POSES + eighth] = pose
                return pose
    return 0
