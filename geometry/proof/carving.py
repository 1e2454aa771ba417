"""Kernel parts that carve from a square what its witnesses see, and prove the rest blind in one piece.

Shadows have long, straight edges. One proof along such an edge serves for all the small squares beside it.
A proof that is left unfinished is taken up by the square's quarters.
"""

import math

from geometry.compiled import inlined, inner
from geometry.proof.cells import BASE, EYE, SIZE, Tree, keep_body
from geometry.proof.convex import (
    CARVED,
    CARVING,
    CELL,
    SLOT,
    box,
    centroid,
    clip,
    copy,
    stance_of,
    support,
    sweep,
)
from geometry.proof.settling import BLIND, HURRY, SEEN, Goal, Question, settle
from geometry.proof.squares import (
    CORNERS,
    KNOWN,
    LOOSE,
    OPEN,
    OPEN_END,
    UNPROVED,
    UNPROVED_END,
    Map,
    aim,
    inherits,
    list_of,
    model_of,
    nodes_of,
    place,
    remember,
    sees,
    splits_left,
)
from geometry.proof.veils import CENTRE, SHIFTS, SPREAD, WHOLE
from geometry.shapes import Floats, Indices
from geometry.sight.packed import Field, X, Y, ray_between

_MOST_CORNERS = 32
_MOST_CUTS = 12
_ROUNDING = 1e-9


@inlined
def _corners_of(level: int, bound: int) -> int:
    return CARVED + (2 * level + bound) * _MOST_CORNERS


@inner
def fewest_open(
    rings: Floats, sheet: Map, stack: Indices, level: int, bound: int, first: int, last: int
) -> tuple[int, int]:
    """A slice of the queue, or a shorter one that is open to a piece which holds all the square's nodes."""
    x, y, out = nodes_of(sheet, stack, level)
    for above in range(level + 1, len(stack) - KNOWN - 1):
        bound = inherits(stack, above - 1, bound)
        at, count = _corners_of(above, bound), stack[above, CORNERS + bound]
        start, end = stack[above, UNPROVED + bound], stack[above, UNPROVED_END + bound]
        inside = count > 0 and end - start < last - first
        for i in range(at, at + count * inside):
            before = i - 1 if i > at else at + count - 1
            nx, ny = rings[i, 1] - rings[before, 1], rings[before, 0] - rings[i, 0]
            beyond = (x - rings[i, 0]) * nx + (y - rings[i, 1]) * ny
            inside &= beyond + (out - _ROUNDING) * (abs(nx) + abs(ny)) <= 0
        first, last = (start, end) if inside else (first, last)
    return first, last


@inner
def _kept(rings: Floats, sheet: Map, count: int, at: int) -> int:
    """Stores the polygon in CELL as a piece, if it is worth having."""
    worthy = 2 < count <= _MOST_CORNERS and centroid(rings, CELL, count)[2] > sheet.step * sheet.step
    return copy(rings, CELL, count, at) if worthy else 0


@inner
def _begin(rings: Floats, sheet: Map, stack: Indices, level: int, bound: int) -> tuple[int, int, int]:
    """Its share of a piece that the square above left unproved, or else all of it; and their open cells."""
    (x, y, out), theirs = nodes_of(sheet, stack, level), inherits(stack, level, bound)
    first, last = stack[level + 1, UNPROVED + theirs], stack[level + 1, UNPROVED_END + theirs]
    count = copy(
        rings, _corners_of(level + 1, theirs), stack[level + 1, CORNERS + theirs] * (first < last), CELL
    )
    nx, ny = 1.0, 0.0
    for _ in range(4):
        count, nx, ny = clip(rings, CELL, count, nx, ny, x * nx + y * ny + out, 0.0), -ny, nx
    count = _kept(rings, sheet, count, _corners_of(level, bound))
    if count:
        return count, first, last
    count = box(rings, _corners_of(level, bound), x - out, y - out, x + out, y + out)
    return count, stack[level, OPEN + bound], stack[level, OPEN_END + bound]


@inner
def _shape_piece(tree: Tree, question: Question, sheet: Map, at: int, count: int) -> int:
    """The last mark but one, made the model that contains all those of the piece's nodes."""
    rings, marks, row, half = tree.rings, question.marks, len(question.marks) - 2, sheet.half + 1e-6
    # Each side is moved out as far as a node's square reaches.
    sides = box(
        rings, CELL,
        -support(rings, at, count, -1.0, 0.0) - half, -support(rings, at, count, 0.0, -1.0) - half,
        support(rings, at, count, 1.0, 0.0) + half, support(rings, at, count, 0.0, 1.0) + half,
    )  # fmt: skip
    for i in range(count):
        after = at + (i + 1) % count
        edge = ray_between(rings[at + i, 0], rings[at + i, 1], rings[after, 0], rings[after, 1])
        most = support(rings, at, count, edge.dy, -edge.dx) + half * (abs(edge.dx) + abs(edge.dy))
        sides = clip(rings, CELL, sides, edge.dy, -edge.dx, most, 1e-4)
    place(marks, row, question.companions, 0.0, 0.0)
    x, y, _ = centroid(rings, CELL, sides)
    for i in range(sides):
        rings[CARVING + i, 0], rings[CARVING + i, 1] = rings[CELL + i, 0] - x, rings[CELL + i, 1] - y
        marks[row, SPREAD] = max(marks[row, SPREAD], math.hypot(rings[CARVING + i, 0], rings[CARVING + i, 1]))
    marks[row, SHIFTS], marks[row, SHIFTS + 1] = CARVING, CARVING + sides
    for column in (WHOLE, CENTRE):
        marks[row, column + X] += x
        marks[row, column + Y] += y
    for column in (EYE, BASE):
        stance = stance_of(sheet.silhouette if column == EYE else sheet.base, sheet.facing, 0.0, 1.0, 0.0)
        corners = sweep(tree.data, rings, sides, stance, sheet.slack / 4)
        keep_body(rings, CARVING + SLOT * (1 + (column == EYE)), marks, row, column, corners)
    return row


@inner
def _cut(
    field: Field,
    tree: Tree,
    question: Question,
    ranges: Floats,
    sheet: Map,
    stack: Indices,
    square: tuple[int, int],
    count: int,
    witness: int,
) -> int:
    """Cuts off the piece's corners that a witness sees. Returns their new count, or -1 if it sees none."""
    (level, bound), rings, loose = square, tree.rings, model_of(question, 0, LOOSE)
    at, seen, kept = _corners_of(level, bound), 0, 0
    for i in range(count):
        aim(question.marks, sheet, stack, level, bound, loose, rings[at + i, 0], rings[at + i, 1])
        seen |= sees(field, tree, question, ranges, stack, witness) << i
    if not seen:
        return -1
    for i in range(count):
        after = (i + 1) % count
        x, y, x1, y1 = rings[at + i, 0], rings[at + i, 1], rings[at + after, 0], rings[at + after, 1]
        if not seen >> i & 1:
            rings[CELL + kept, 0], rings[CELL + kept, 1], kept = x, y, kept + 1
            x, y, x1, y1 = x1, y1, x, y
        if (seen >> i ^ seen >> after) & 1:
            # The cut errs to the side that is seen, so that no node is left between the two.
            while abs(x1 - x) + abs(y1 - y) > sheet.slack / 3:
                mx, my = (x + x1) / 2, (y + y1) / 2
                aim(question.marks, sheet, stack, level, bound, loose, mx, my)
                x, y, x1, y1 = (
                    (mx, my, x1, y1)
                    if sees(field, tree, question, ranges, stack, witness)
                    else (x, y, mx, my)
                )
            rings[CELL + kept, 0], rings[CELL + kept, 1], kept = x, y, kept + 1
    return _kept(rings, sheet, kept, at)


@inner
def carve(
    field: Field,
    tree: Tree,
    question: Question,
    ranges: Floats,
    sheet: Map,
    stack: Indices,
    level: int,
    bound: int,
) -> None:
    """Gives the square a piece and its open cells. A cut only shrinks it, so what is blind stays so."""
    count, first, last = _begin(tree.rings, sheet, stack, level, bound)
    out, finest = list_of(sheet, level, bound, True), sheet.finest / 2
    for turn in range(KNOWN + _MOST_CUTS):
        if turn >= KNOWN:
            piece = _shape_piece(tree, question, sheet, _corners_of(level, bound), count)
            mark = aim(question.marks, sheet, stack, level, bound, piece, 0.0, 0.0)
            goal = Goal(mark, HURRY, finest, splits_left(sheet, stack) // 3, 0.0)
            verdict, cell, watcher, last = settle(field, tree, question, ranges, (first, last, out), goal)
            first = out
            if verdict == BLIND or (verdict != SEEN and tree.cells[cell, SIZE] > finest):
                break
            remember(stack, cell, watcher)
        left = _cut(field, tree, question, ranges, sheet, stack, (level, bound), count, turn * (turn < KNOWN))
        count = left if left >= 0 else count
        if left == 0 or (left < 0 and turn >= KNOWN):
            break
    stack[level, CORNERS + bound] = count
    stack[level, UNPROVED + bound], stack[level, UNPROVED_END + bound] = first, last
