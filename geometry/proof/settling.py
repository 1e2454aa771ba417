"""The proof: a cell whose grown model is blind is dropped, and any other gives a witness or is split."""

import math
from typing import NamedTuple

from geometry.compiled import Kernel, inlined, inner
from geometry.proof.cells import (
    ASKED,
    BASE,
    CHILDREN,
    EYE,
    HINT,
    MIDDLE,
    OPENED,
    PRESUMED,
    SIZE,
    SPINE,
    Tree,
    body_in,
    pose_in,
    split,
)
from geometry.proof.crowding import crowds
from geometry.proof.veils import HIDDEN, SPREAD, WHOLE, veiled
from geometry.shapes import Floats, Indices
from geometry.sight.beam import OPEN, try_beam
from geometry.sight.corridor import corridor_of, gather, sift, still_blocks
from geometry.sight.full_view import in_full_view
from geometry.sight.outlines import chord, nearest, tangent, within
from geometry.sight.packed import (
    BLOCKED,
    CLEAR,
    DOUBTFUL,
    FAR,
    PIVOT,
    REACH,
    Body,
    Field,
    Ray,
    X,
    Y,
    along,
    ray_between,
)
from geometry.sight.search import search

BLIND, UNDECIDED, SEEN = BLOCKED, DOUBTFUL, CLEAR
FINEST = 0.01
"""The radius of a cell that is not split again."""

# A watcher needs some base of the target's within RANGE. It sees a hidden mark within DETECTS, but beyond
# SURELY only in full view. Its own base stays BEYOND the target's centre, unless that is 0.
RANGE, DETECTS, SURELY, BEYOND, RANGES = 0, 1, 2, 3, 4
_ROUGH, _LARGE = 0.2, 3.0
_FEW_BEAMS, _MANY_BEAMS = 6, 320
"""Where heights matter, the halves of a cell need about as many as it does."""
_PRESUMPTIONS, _ALIKE = 3, 3.0
"""A cell that was open to a mark is presumed so for so many more, within so many of its own sizes."""
GLANCE, TRY, THOROUGH = 0, 1, 2
"""To test only range and the last spines; to give up early where heights matter; to do all that it can."""
_EFFORT = 5.0
"""Over the precision, how many cells may be split in search of a nearer witness."""


class Question(NamedTuple):
    marks: Floats
    companions: int
    """So many of the first marks stand in for any other where only RANGE is asked."""
    blocking: int
    veiling: int
    """The kinds of blocker that stop sight, and those that spoil a full view."""
    queue: Indices
    """Cells, each with its watcher."""
    points: Floats
    spines: Indices


@inlined
def _in_range(rings: Floats, a: Body, b: Body, limit: float) -> bool:
    return limit >= FAR or within(rings, a, b, limit, max(0.0, a.low - b.high, b.low - a.high))


@inlined
def _hint_is_clear(field: Field, near: int, cells: Floats, cell: int, eye: Body, target: Body) -> bool:
    """Tries the cell's last line, turned about its corner just enough to meet the target."""
    ray = Ray(cells[cell, HINT], cells[cell, HINT + 1], cells[cell, HINT + 2], cells[cell, HINT + 3])
    if not (ray.dx or ray.dy):
        return False
    first, last = chord(field.rings, target, ray, 0.0)
    if first > last:
        ray = tangent(
            field.rings, target, ray.x, ray.y, -math.copysign(1.0, along(ray, target.x, target.y)[1])
        )
    return try_beam(field, near, eye, target, ray, 0.0, 0.0) >= OPEN


@inner
def _look(
    field: Field,
    cells: Floats,
    cell: int,
    question: Question,
    mark: int,
    limits: tuple[float, float, float, float],
    effort: int,
) -> int:
    """BLIND if no pose of the cell sees the mark. Of a pose, SEEN means that it does.

    `limits` are a watcher's, and then a distance that the mark itself must be within.
    """
    rings, marks, spines, size = field.rings, question.marks, question.spines, cells[cell, SIZE]
    base, theirs, hidden = body_in(cells, cell, BASE), body_in(marks, mark, BASE), marks[mark, HIDDEN] > 0
    if not _in_range(rings, base, theirs, min(limits[3], limits[DETECTS] if hidden else FAR)):
        return BLIND
    ranged = _in_range(rings, base, theirs, limits[RANGE])
    for other in range(0 if ranged else question.companions):
        ranged = ranged or _in_range(rings, base, body_in(marks, other, BASE), limits[RANGE])
    if not (ranged and question.blocking):
        return SEEN if ranged else BLIND
    eye, target, own = body_in(cells, cell, EYE), body_in(marks, mark, EYE), int(cells[cell, SPINE])
    corridor = corridor_of(eye, target)
    if still_blocks(field, own, corridor, eye, target, question.blocking):
        return BLIND
    if spines[0] != own and still_blocks(field, spines[0], corridor, eye, target, question.blocking):
        cells[cell, SPINE] = spines[0]
        return BLIND
    if effort == GLANCE:
        return UNDECIDED
    exact = size == 0 and marks[mark, SPREAD] == 0
    beams = _FEW_BEAMS if effort == TRY else len(field.beams) if exact else _MANY_BEAMS
    near = sift(field, gather(field, eye, target, question.blocking), corridor, eye, target)
    verdict, line = CLEAR, field.line
    if not _hint_is_clear(field, near, cells, cell, eye, target):
        line[PIVOT] = FAR
        verdict, spine = search(field, near, eye, target, beams)
        if spine >= 0:
            cells[cell, SPINE] = spines[0] = spine
        if verdict == CLEAR:
            ray, touched = ray_between(line[0], line[1], line[3], line[4]), line[PIVOT] < FAR
            cells[cell, HINT], cells[cell, HINT + 1] = line[PIVOT], line[PIVOT + 1]
            cells[cell, HINT + 2], cells[cell, HINT + 3] = ray.dx * touched, ray.dy * touched
    if verdict == BLOCKED or not hidden or _in_range(rings, base, theirs, limits[SURELY]):
        return verdict
    x, y = field.line[0], field.line[1]
    if exact or marks[mark, SPREAD] < 0:
        whole = body_in(marks, mark, WHOLE)
        verdict = verdict if in_full_view(field, eye, whole, question.veiling, question.points) else BLIND
    elif size < _LARGE and veiled(field, cells, cell, marks, mark, question.veiling):
        return BLIND
    field.line[0], field.line[1] = x, y
    return verdict


@inlined
def look(
    field: Field,
    tree: Tree,
    cell: int,
    question: Question,
    mark: int,
    ranges: Floats,
    watcher: int,
    nearer: float,
    effort: int,
) -> int:
    tree.used[ASKED] += 1
    if ranges[watcher, BEYOND] > 0 and crowds(tree, cell, question.marks, mark, ranges[watcher, BEYOND]):
        return BLIND
    limits = ranges[watcher, RANGE], ranges[watcher, DETECTS], ranges[watcher, SURELY], nearer
    return _look(field, tree.cells, cell, question, mark, limits, effort)


@inner
def distance(rings: Floats, a: Body, b: Body) -> float:
    """Nearly exact, and never too short."""
    ax, ay, x, y = a.x, a.y, b.x, b.y
    for _ in range(4):
        ax, ay = nearest(rings, a, x, y)
        x, y = nearest(rings, b, ax, ay)
    return math.sqrt((x - ax) ** 2 + (y - ay) ** 2 + max(0.0, a.low - b.high, b.low - a.high) ** 2)


@inlined
def _is_presumed_open(cells: Floats, cell: int, marks: Floats, mark: int) -> bool:
    """Whether it was lately open to much the same mark. Its children, which hold all its poses, answer."""
    moved = abs(marks[mark, X] - cells[cell, OPENED]) + abs(marks[mark, Y] - cells[cell, OPENED + 1])
    shrunk = max(0.0, cells[cell, OPENED + 2] - marks[mark, REACH])
    return bool(
        cells[cell, PRESUMED] > 0 and cells[cell, CHILDREN] and moved + shrunk < _ALIKE * cells[cell, SIZE]
    )


CULL, HURRY, DECIDE = 0, 1, 2
"""To list all the cells that stay open; to stop at any that does; to go on seeking a witness."""


class Goal(NamedTuple):
    """What `settle` is to do."""

    mark: int
    manner: int
    finest: float
    splits: int
    """The most that it may make."""
    precision: float
    """Unless it is 0, it goes on to seek a witness that is this much nearer."""


@inner
def settle(
    field: Field, tree: Tree, question: Question, ranges: Floats, span: tuple[int, int, int], goal: Goal
) -> tuple[int, int, int, int]:
    """Works through the cells in a slice of the queue, the larger first, from the place that ends the `span`.

    Returns the verdict, a witness or else an open cell, its watcher, and the end of the cells left open.
    """
    cells, queue, marks, (first, last, out) = tree.cells, question.queue, question.marks, span
    kept, head, tail = out, out, out + last - first
    for i in range(last - first):
        queue[out + i, 0], queue[out + i, 1] = queue[first + i, 0], queue[first + i, 1]
    witness, witnessed_by, nearer, finest, splits = 0, 0, FAR, goal.finest, goal.splits
    missed = 0
    while head < tail:
        cell, watcher, head = queue[head, 0], queue[head, 1], head + 1
        raw, verdict = cells[cell, SIZE] >= FAR, UNDECIDED
        splitting = raw or (splits > 0 and cells[cell, SIZE] > finest)
        presumed = splitting and _is_presumed_open(cells, cell, marks, goal.mark)
        if presumed:
            cells[cell, PRESUMED] -= 1
        if not raw:
            effort = GLANCE if presumed else THOROUGH
            verdict = look(field, tree, cell, question, goal.mark, ranges, watcher, nearer, effort)
        if not (raw or presumed):
            cells[cell, PRESUMED] = _PRESUMPTIONS * (verdict != BLIND)
            for i in range(REACH + 1):
                cells[cell, OPENED + i] = marks[goal.mark, i]
        if verdict == BLIND:
            continue
        # Poses are slow to make. Once many have seen nothing, a proof is the likelier end.
        missed += goal.manner == HURRY and not raw
        hopeful = missed < 8 or missed % 4 == 0
        if not raw and (hopeful if splitting else goal.manner != CULL):
            x, y = field.line[0], field.line[1]
            if verdict != SEEN or not question.blocking or nearer < FAR:
                x, y = marks[goal.mark, X], marks[goal.mark, Y]
            pose = pose_in(tree, cell, x - cells[cell, MIDDLE], y - cells[cell, MIDDLE + 1])
            keen = goal.manner == DECIDE and cells[cell, SIZE] < _ROUGH and not witness
            if not pose:
                verdict = UNDECIDED
            elif pose != cell:
                verdict = look(
                    field, tree, pose, question, goal.mark, ranges, watcher, nearer, THOROUGH if keen else TRY
                )
            if verdict == SEEN and goal.manner == CULL:
                splitting = False
            elif verdict == SEEN and not goal.precision:
                witness, witnessed_by, head = pose, watcher, head - 1
                break
            elif verdict == SEEN:
                nearer = distance(field.rings, body_in(cells, pose, BASE), body_in(marks, goal.mark, BASE))
                splits = splits if witness else min(splits, int(_EFFORT / goal.precision))
                witness, witnessed_by, nearer, finest = (
                    pose,
                    watcher,
                    nearer - goal.precision,
                    2 * goal.precision,
                )
        if splitting and split(tree, cell):
            splits -= not raw
            for child in range(int(cells[cell, CHILDREN]), int(cells[cell, CHILDREN + 1])):
                queue[tail, 0], queue[tail, 1], tail = child, watcher, tail + 1
        else:
            queue[kept, 0], queue[kept, 1], kept = cell, watcher, kept + 1
            if goal.manner == HURRY:
                break
    for i in range(head, tail):
        queue[kept, 0], queue[kept, 1], kept = queue[i, 0], queue[i, 1], kept + 1
    if witness:
        return SEEN, witness, witnessed_by, kept
    return (UNDECIDED, queue[out, 0], queue[out, 1], kept) if kept > out else (BLIND, 0, 0, kept)


NOT_ASKED = -1
MOST_SPLITS = 4000


@Kernel
def settle_marks(
    field: Field,
    tree: Tree,
    question: Question,
    roots: Indices,
    teams: Indices,
    ranges: Floats,
    precision: float,
    verdicts: Indices,
    shots: Indices,
) -> None:
    """Whether each owner (rows of `verdicts`) sees each mark (columns), unless that is NOT_ASKED.

    A team is its owner and a slice of the watchers, which have `roots` and, for each mark, `ranges`. An
    owner's row of `shots` is a verdict, a cell, its watcher and a mark: the nearest witness of its first team
    to have one. With no `precision` it tells seen from undecided no better than it must, and seeks no nearest
    witness.
    """
    queue, cells, count = question.queue, tree.cells, verdicts.shape[1]
    hasty = precision == 0
    for team in range(len(teams)):
        owner, first, size = teams[team, 0], teams[team, 1], teams[team, 2] - teams[team, 1]
        for i in range(size):
            queue[i, 0], queue[i, 1] = roots[first + i], first + i
        fresh, least, pose, watcher = shots[owner, 0] != SEEN, FAR, 0, 0
        out_of_range = False
        for turn in range(count + (not hasty)):
            mark = turn if turn < count else shots[owner, 3]
            if (turn < count and verdicts[owner, mark] in (NOT_ASKED, SEEN)) or (
                turn == count and least == FAR
            ):
                continue
            table, verdict, cell = ranges[mark], BLIND, pose
            # Neighbours are mostly seen from the same place.
            if pose and turn < count:
                verdict = look(field, tree, pose, question, mark, table, watcher, FAR, TRY)
            by = watcher
            # Where only range is asked, the companions have stood in for every mark.
            if verdict != SEEN and not out_of_range:
                goal = Goal(
                    mark, HURRY if hasty else DECIDE, FINEST, MOST_SPLITS, precision * (turn == count)
                )
                verdict, cell, by, _ = settle(field, tree, question, table, (0, size, size), goal)
                out_of_range = verdict == BLIND and not question.blocking and not question.marks[mark, HIDDEN]
            verdicts[owner, mark] = max(verdicts[owner, mark], verdict)
            better = verdict > shots[owner, 0]
            if verdict == SEEN:
                pose, watcher = cell, by
                inches = distance(
                    field.rings, body_in(cells, cell, BASE), body_in(question.marks, mark, BASE)
                )
                better = fresh and inches < least
                least = inches if better else least
            if better:
                shots[owner, 0], shots[owner, 1], shots[owner, 2], shots[owner, 3] = verdict, cell, by, mark
