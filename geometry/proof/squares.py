"""Kernel parts for the squares of a map: the marks that stand for their models, and the recent witnesses."""

import math
from typing import NamedTuple

from geometry.compiled import inlined, inner
from geometry.proof.cells import (
    ALWAYS,
    BASE,
    EYE,
    NEVER,
    Tree,
    keep_body,
    keep_circle,
    list_area,
    reserve,
    touches_area,
)
from geometry.proof.convex import (
    BODY,
    CELL,
    FIRST,
    LAST,
    OFFSET,
    TWIST,
    box,
    centroid,
    clip,
    normal_of,
    set_down,
    stance_of,
    sweep,
)
from geometry.proof.settling import SEEN, TRY, Question, look
from geometry.proof.veils import CENTRE, HIDDEN, MARK_COLUMNS, SHIFTS, SPREAD, WHOLE
from geometry.shapes import Floats, Indices
from geometry.sight.packed import FAR, IGNORED, REACH, Field, X, Y

# After the companions and the real model, each size of square has three models at the origin. The GROWN one
# contains all the square's models, and they all contain the SHRUNK one. The LOOSE one is grown by the slack
# too, so that what no witness sees of it is quick to prove. The last two marks are for the work in hand.
GROWN, LOOSE, SHRUNK, MODELS = 0, 1, 2, 3
# A `bound` puts a square's models in the LEAST areas that they may be in, or in the MOST.
LEAST, MOST = 0, 1
# The stack has a row for each size of square: its place, the quarter to do next and the order of them, how
# the last one came out, and how many were undecided. For each of LEAST and MOST it has the count of the
# areas, whether a witness is known, and the slice of the queue that is open to that mark, from -1 until it is
# needed. Then come the count of its carved piece's corners, and the slice that is open to that.
# The first row also counts the nodes that have been undecided IN_A_ROW.
ROW, COLUMN, QUARTER, ORDER, LAST_VERDICT, GIVEN_UP, IN_A_ROW = range(7)
AREAS, WITNESSED, OPEN, OPEN_END, CORNERS, UNPROVED, UNPROVED_END, STACK_COLUMNS = range(7, 23, 2)
KNOWN = 3
"""How many recent witnesses follow the stack. A cell that stays open at its finest counts as one."""


class Map(NamedTuple):
    """Nodes `step` apart. Each stands for the centres within `half` of it, across and down."""

    left: float
    top: float
    step: float
    half: float
    slack: float
    """A node that a witness misses by no more than this counts as seen. With none, nothing is carved."""
    finest: float
    splits: int
    patience: int
    """The most cells that may be split for one node; and after how many undecided nodes that is halved."""
    silhouette: int
    base: int
    facing: float
    hides: bool
    """Whether the model is hidden while it touches an area."""
    areas: int
    areas_end: int
    room: int
    """How much of the queue each list may take."""


@inner
def nodes_of(sheet: Map, stack: Indices, level: int) -> tuple[float, float, float]:
    """The middle of a square, and how far its outer nodes are from that, across and down."""
    out = ((1 << level) - 1) * sheet.step / 2
    x, y = sheet.left + stack[level, COLUMN] * sheet.step, sheet.top + stack[level, ROW] * sheet.step
    return x + out, y + out, out


@inlined
def model_of(question: Question, level: int, size: int) -> int:
    return question.companions + 1 + MODELS * level + size


@inlined
def list_of(sheet: Map, level: int, bound: int, carved: bool) -> int:
    """Where a list of open cells starts in the queue."""
    return (4 * level + 2 * bound + carved + 1) * sheet.room


@inner
def place(marks: Floats, row: int, like: int, x: float, y: float) -> None:
    for column in range(MARK_COLUMNS):
        marks[row, column] = marks[like, column]
    for column in (EYE, BASE, WHOLE, CENTRE):
        marks[row, column + X] += x
        marks[row, column + Y] += y


@inner
def _shrunk(tree: Tree, shape: int, facing: float, half: float) -> int:
    """Puts in BODY a polygon that the shape holds from all over a square, unless little is left."""
    data, rings, stance = tree.data, tree.rings, stance_of(shape, facing, 0.0, 1.0, 0.0)
    count = set_down(data, rings, stance, 0.0, 0.0, 1)
    for side in range(int(data[shape, FIRST]), int(data[shape, LAST])):
        nx, ny = normal_of(data, stance, side)
        count = clip(rings, BODY, count, nx, ny, data[side, OFFSET] - half * (abs(nx) + abs(ny)), 0.0)
    stride = 1 + count // (16 if half > 0.1 else 32)
    for i in range(count // stride):
        rings[BODY + i, 0], rings[BODY + i, 1] = rings[BODY + i * stride, 0], rings[BODY + i * stride, 1]
    return count // stride if count and centroid(rings, BODY, count // stride)[2] > 1e-3 else 0


@inner
def size_models(tree: Tree, question: Question, sheet: Map, level: int) -> None:
    """The three models for one size of square. A shrunk one of no reach is missing."""
    data, rings, marks = tree.data, tree.rings, question.marks
    for size in range(MODELS):
        row, half = model_of(question, level, size), sheet.half + ((1 << level) - 1) * sheet.step / 2
        half += sheet.slack / math.sqrt(2) * (size == LOOSE)
        radius, at = half * math.sqrt(2), reserve(tree, 4)
        place(marks, row, question.companions, 0.0, 0.0)
        marks[row, SPREAD], marks[row, SHIFTS] = radius, at
        marks[row, SHIFTS + 1] = at + box(rings, at, -half, -half, half, half) * (half > 0)
        for column in (EYE, BASE):
            shape, sides = sheet.silhouette if column == EYE else sheet.base, 0
            reach, rounded = (
                data[shape, REACH] + (-radius if size == SHRUNK else radius),
                data[shape, TWIST] == 0,
            )
            keep_circle(marks, row, column, 0.0, 0.0, max(0.0, reach) * rounded)
            if not rounded and size == SHRUNK:
                sides = _shrunk(tree, shape, sheet.facing, half)
            elif not rounded:
                square, stance = (
                    box(rings, CELL, -half, -half, half, half),
                    stance_of(shape, sheet.facing, 0.0, 1.0, 0.0),
                )
                sides = sweep(data, rings, square, stance, 0.003 + 0.1 * half)
            if sides:
                keep_body(rings, reserve(tree, sides), marks, row, column, sides)
    # If the grown model is in full view, all are. A spread below 0 has that asked outright, and has a
    # pose count as too near if it is so for any of them.
    shrunk = model_of(question, level, SHRUNK)
    for column in range(IGNORED):
        marks[shrunk, WHOLE + column] = marks[model_of(question, level, GROWN), EYE + column]
    marks[shrunk, SPREAD] *= -1


@inner
def take_square(tree: Tree, sheet: Map, stack: Indices, level: int) -> None:
    """Lists a square's areas. The start of the tree's lists is kept for those of each size."""
    x, y, out = nodes_of(sheet, stack, level)
    radius = (out + sheet.half) * math.sqrt(2)
    first = sure = end = level * (sheet.areas_end - sheet.areas)
    above = first + sheet.areas_end - sheet.areas
    for i in range(stack[level + 1, AREAS + MOST]):
        area, touch = tree.areas[above + i], ALWAYS
        if i >= stack[level + 1, AREAS + LEAST]:
            touch = touches_area(tree.data, tree.rings, area, sheet.base, x, y, radius, sheet.facing, 0.0)
        if touch != NEVER:
            end = list_area(tree, end, area)
        if touch == ALWAYS:
            list_area(tree, end - 1, tree.areas[sure])
            sure = list_area(tree, sure, area)
    stack[level, AREAS + LEAST], stack[level, AREAS + MOST] = sure - first, end - first
    for bound in (LEAST, MOST):
        stack[level, WITNESSED + bound], stack[level, CORNERS + bound], stack[level, OPEN + bound] = (
            False,
            0,
            -1,
        )


@inner
def aim(
    marks: Floats, sheet: Map, stack: Indices, level: int, bound: int, like: int, x: float, y: float
) -> int:
    """The last mark, made one of the models, at a place and in the areas of a square."""
    mark, first = len(marks) - 1, level * (sheet.areas_end - sheet.areas)
    place(marks, mark, like, x, y)
    marks[mark, EYE + IGNORED], marks[mark, EYE + IGNORED + 1] = first, first + stack[level, AREAS + bound]
    marks[mark, HIDDEN] = sheet.hides and stack[level, AREAS + bound] > 0
    return mark


@inner
def inherits(stack: Indices, level: int, bound: int) -> int:
    """The mark of the square above that stands for all the models that this one does."""
    fewest = stack[level, AREAS + bound] == stack[level + 1, AREAS + LEAST] < stack[level + 1, AREAS + MOST]
    return LEAST if fewest else MOST


@inlined
def sees(field: Field, tree: Tree, question: Question, ranges: Floats, stack: Indices, i: int) -> bool:
    """Whether one of the recent witnesses sees the last mark."""
    pose, watcher = stack[len(stack) - KNOWN + i, 0], stack[len(stack) - KNOWN + i, 1]
    mark = len(question.marks) - 1
    return bool(pose > 0 and look(field, tree, pose, question, mark, ranges, watcher, FAR, TRY) == SEEN)


@inner
def remember(stack: Indices, pose: int, watcher: int) -> None:
    """Puts a witness first."""
    first = last = len(stack) - KNOWN
    while last < len(stack) - 1 and stack[last, 0] != pose:
        last += 1
    for i in range(last, first, -1):
        stack[i, 0], stack[i, 1] = stack[i - 1, 0], stack[i - 1, 1]
    stack[first, 0], stack[first, 1] = pose, watcher


@inner
def splits_left(sheet: Map, stack: Indices) -> int:
    return int(sheet.splits * sheet.patience // (sheet.patience + stack[0, GIVEN_UP]))
