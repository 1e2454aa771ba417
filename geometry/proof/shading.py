"""The proof for a whole map: squares of the target's own ground are split as the watchers' cells are.

A square is safe if the model that contains all its models is. It is seen if the model that they all contain
is. Each square hands its quarters only the cells that are still open, and a piece that is safe from them all.
"""

import math

import numpy as np
from numpy.typing import NDArray

from geometry.compiled import Kernel, inner
from geometry.proof.carving import carve, fewest_open
from geometry.proof.cells import BASE, EYE, SIZE, Tree, list_area
from geometry.proof.settling import BLIND, CULL, HURRY, SEEN, UNDECIDED, Goal, Question, settle
from geometry.proof.squares import (
    AREAS,
    COLUMN,
    GIVEN_UP,
    GROWN,
    IN_A_ROW,
    KNOWN,
    LAST_VERDICT,
    LEAST,
    LOOSE,
    MOST,
    OPEN,
    OPEN_END,
    ORDER,
    QUARTER,
    ROW,
    SHRUNK,
    WITNESSED,
    Map,
    aim,
    inherits,
    list_of,
    model_of,
    nodes_of,
    remember,
    sees,
    size_models,
    splits_left,
    take_square,
)
from geometry.proof.veils import HIDDEN
from geometry.shapes import Floats, Indices
from geometry.sight.packed import REACH, Field

WANTED, SAFE, UNSAFE, UNWANTED = 0, 1, 2, 3
_SPLITS = 40
"""Beyond so many for one square, it is quicker to split the square."""
_RUN, _LARGEST_GIVEN_UP = 4, 3
"""After a run of undecided nodes that would fill so many squares, one up to this level is given up whole."""


@inner
def _is_wanted(nodes: NDArray[np.int8], row: int, column: int, span: int) -> bool:
    for i in range(row, min(row + span, nodes.shape[0])):
        for j in range(column, min(column + span, nodes.shape[1])):
            if nodes[i, j] == WANTED:
                return True
    return False


@inner
def _nearest_list(stack: Indices, level: int, bound: int) -> tuple[int, int, int]:
    """The smallest square above whose open cells are known, its mark, and the mark of the one below that."""
    below, bound, level = bound, inherits(stack, level, bound), level + 1
    while stack[level, OPEN + bound] < 0:
        below, bound, level = bound, inherits(stack, level, bound), level + 1
    return level, bound, below


@inner
def _settle_square(
    field: Field,
    tree: Tree,
    question: Question,
    ranges: Floats,
    sheet: Map,
    stack: Indices,
    level: int,
    bound: int,
) -> int:
    """Only once no recent witness will do does it cull and carve the squares above, the largest first."""
    marks, known, tried = question.marks, len(stack) - KNOWN, -1
    while True:
        above, theirs, own = _nearest_list(stack, level, bound)
        first, last, each = stack[above, OPEN + theirs], stack[above, OPEN_END + theirs], above - 1
        fewest = fewest_open(tree.rings, sheet, stack, level, bound, first, last)
        if fewest[0] == fewest[1]:
            return BLIND
        x, y, _ = nodes_of(sheet, stack, level)
        aim(marks, sheet, stack, level, bound, model_of(question, level, LOOSE), x, y)
        for i in range(KNOWN * (tried != stack[known, 0])):
            if sees(field, tree, question, ranges, stack, i):
                remember(stack, stack[known + i, 0], stack[known + i, 1])
                return SEEN
        (x, y, out), tried = nodes_of(sheet, stack, each), stack[known, 0]
        mark = aim(marks, sheet, stack, each, own, model_of(question, each, GROWN), x, y)
        first, last = fewest if each == level else (first, last)
        span, half = (first, last, list_of(sheet, each, own, False)), out + sheet.half
        goal = Goal(mark, CULL, max(sheet.finest, 2 * half), 2 * (1 + each), 0.0)
        if each == level:
            finest, splits = max(sheet.finest, 0.3 * half * (level > 0)), splits_left(sheet, stack)
            goal = Goal(mark, HURRY, finest, min(splits, _SPLITS) if level else splits, 0.0)
        # At an area's edge, a mark that is seen is mostly seen from all over.
        if each == level or not (
            stack[each, WITNESSED + own] and stack[each, AREAS + LEAST] < stack[each, AREAS + MOST]
        ):
            verdict, cell, watcher, last = settle(field, tree, question, ranges, span, goal)
            first = span[2]
            if each == level:
                stack[level, GIVEN_UP] += verdict == UNDECIDED
                if verdict == SEEN or (verdict == UNDECIDED and tree.cells[cell, SIZE] <= sheet.finest):
                    remember(stack, cell, watcher)
                return verdict
        stack[each, OPEN + own], stack[each, OPEN_END + own] = first, last
        if sheet.slack and each > 1 and first < last:
            carve(field, tree, question, ranges, sheet, stack, each, own)


@inner
def _all_seen(
    field: Field, tree: Tree, question: Question, ranges: Floats, sheet: Map, stack: Indices, level: int
) -> bool:
    """Whether the last witness sees every model of the square."""
    marks, shrunk = question.marks, model_of(question, level, SHRUNK)
    if not level or min(marks[shrunk, EYE + REACH], marks[shrunk, BASE + REACH]) <= 0.1:
        return False
    x, y, _ = nodes_of(sheet, stack, level)
    marks[aim(marks, sheet, stack, level, LEAST, shrunk, x, y), HIDDEN] = (
        sheet.hides and stack[level, AREAS + MOST] > 0
    )
    return sees(field, tree, question, ranges, stack, 0)


@inner
def _judge(
    field: Field, tree: Tree, question: Question, ranges: Floats, sheet: Map, stack: Indices, level: int
) -> int:
    """SAFE or UNSAFE for the whole square at this level of the stack, or WANTED if it must be split."""
    take_square(tree, sheet, stack, level)
    tried = stack[len(stack) - KNOWN, 0] if stack[level, LAST_VERDICT] == UNSAFE else -1
    if tried > 0 and _all_seen(field, tree, question, ranges, sheet, stack, level):
        stack[0, IN_A_ROW] = 0
        return UNSAFE
    # A model that is in no area is not hidden, so it may be seen where one in an area is not.
    both = sheet.hides and stack[level, AREAS + LEAST] == 0 < stack[level, AREAS + MOST]
    for bound in range(LEAST if both else MOST, MOST + 1):
        verdict = _settle_square(field, tree, question, ranges, sheet, stack, level, bound)
        if verdict != BLIND:
            stack[level, WITNESSED + bound] = verdict == SEEN
            fresh = verdict == SEEN and tried != stack[len(stack) - KNOWN, 0]
            unsafe = not level or (fresh and _all_seen(field, tree, question, ranges, sheet, stack, level))
            if verdict == UNDECIDED and level <= _LARGEST_GIVEN_UP:
                unsafe = unsafe or stack[0, IN_A_ROW] >= _RUN << 2 * level
            if unsafe:
                stack[0, IN_A_ROW] = (stack[0, IN_A_ROW] + (1 << 2 * level)) * (verdict == UNDECIDED)
            return UNSAFE if unsafe else WANTED
    stack[0, IN_A_ROW] = 0
    return SAFE


@Kernel
def shade(
    field: Field,
    tree: Tree,
    question: Question,
    ranges: Floats,
    sheet: Map,
    stack: Indices,
    focus: Floats,
    nodes: NDArray[np.int8],
) -> None:
    """Makes each WANTED node SAFE or UNSAFE. The queue starts with each watcher's root.

    `focus` is a point, a distance and a verdict. Nothing further off is worked out, and the distance shrinks
    to that of the nearest node with the verdict.
    """
    top, count = len(stack) - KNOWN - 2, sheet.areas_end - sheet.areas
    for level in range(top + 1):
        size_models(tree, question, sheet, level)
    # Above the largest squares is one that holds the whole table.
    for i in range(count):
        list_area(tree, (top + 1) * count + i, sheet.areas + i)
    stack[top + 1, AREAS + MOST], stack[top + 1, OPEN_END + LEAST], stack[top + 1, OPEN_END + MOST] = (
        count,
        len(ranges),
        len(ranges),
    )
    across = (nodes.shape[1] - 1 >> top) + 1
    for square in range(((nodes.shape[0] - 1 >> top) + 1) * across):
        level, row, column = top, square // across << top, square % across << top
        while level <= top:
            span, half = 1 << level, sheet.half + ((1 << level) - 1) * sheet.step / 2
            dx = sheet.left + (column + (span - 1) / 2) * sheet.step - focus[0]
            dy = sheet.top + (row + (span - 1) / 2) * sheet.step - focus[1]
            apart, verdict = math.hypot(max(0.0, abs(dx) - half), max(0.0, abs(dy) - half)), UNWANTED
            # The quarters nearest to the focus come first.
            stack[level, ROW], stack[level, COLUMN], stack[level, QUARTER] = row, column, 0
            stack[level, ORDER] = (dx < 0) + 2 * (dy < 0)
            if apart < focus[2] and _is_wanted(nodes, row, column, span):
                stack[level, LAST_VERDICT] = verdict = _judge(
                    field, tree, question, ranges, sheet, stack, level
                )
            if verdict in (SAFE, UNSAFE):
                focus[2] = apart if verdict == focus[3] else focus[2]
                for i in range(row, min(row + span, nodes.shape[0])):
                    for j in range(column, min(column + span, nodes.shape[1])):
                        nodes[i, j] = verdict if nodes[i, j] == WANTED else nodes[i, j]
            level += verdict != WANTED
            while level <= top and stack[level, QUARTER] == 4:
                level += 1
            if level <= top:
                quarter = stack[level, QUARTER] ^ stack[level, ORDER]
                stack[level, QUARTER] += 1
                row = stack[level, ROW] + (quarter >> 1 << level - 1)
                column = stack[level, COLUMN] + ((quarter & 1) << level - 1)
                level -= 1
