"""The loops over many bodies at once."""

import numpy as np
from numpy.typing import NDArray

from geometry.compiled import Kernel
from geometry.shapes import Floats
from geometry.sight.full_view import in_full_view
from geometry.sight.outlines import chord, ray_between, within
from geometry.sight.packed import BLOCKED, CLEAR, REACH, Field, X, Y, body_at
from geometry.sight.search import corridor_of, gather, matters, search, still_blocks, touches
from geometry.sight.sections import crosses, cut

Indices = NDArray[np.int64]


@Kernel
def see_pairs(
    field: Field, bodies: Floats, pairs: Indices, kinds: int, found: Indices, lines: Floats
) -> None:
    """Rules on each pair. If `lines` has rows, it gets each clear line's ends."""
    spine = -1
    for i in range(len(pairs)):
        a, b = body_at(bodies, pairs[i, 0], 0.0, 0.0), body_at(bodies, pairs[i, 1], 0.0, 0.0)
        if still_blocks(field, spine, a, b, kinds):
            found[i] = BLOCKED
            continue
        found[i], settled = search(field, gather(field, a, b, kinds), a, b)
        spine = settled if settled >= 0 else spine
        if found[i] == CLEAR and len(lines):
            for end in range(6):
                lines[i, end] = field.line[end]


@Kernel
def name_blockers(field: Field, bodies: Floats, pairs: Indices, kinds: int, found: Indices) -> None:
    """For each pair, the first blocker in the scene that the line between their tops meets, or -1."""
    blockers = field.blockers
    for i in range(len(pairs)):
        a, b = body_at(bodies, pairs[i, 0], 0.0, 0.0), body_at(bodies, pairs[i, 1], 0.0, 0.0)
        ray, corridor = ray_between(a.x, a.y, b.x, b.y), corridor_of(a, b)
        leave, enter = chord(field.rings, a, ray, 0.0)[1], chord(field.rings, b, ray, 0.0)[0]
        if leave >= enter:
            leave = enter = (leave + enter) / 2
            enter += 1e-7
        found[i] = -1
        for j in range(len(blockers)):
            if (
                touches(corridor, blockers[j, X], blockers[j, Y], blockers[j, REACH])
                and matters(blockers, field.ignored, j, a, b, kinds)
                and crosses(field.cuts, 0, cut(field, j, ray, 0.0, 0.0, 0), leave, a.high, enter, b.high)
            ):
                found[i] = j
                break


@Kernel
def view_fully(
    field: Field, bodies: Floats, pairs: Indices, groups: Indices, kinds: int, points: Floats, found: Indices
) -> None:
    """For each group, the first of its pairs whose observer has the target in full view."""
    for i in range(len(pairs)):
        if found[groups[i]] < 0:
            observer, target = body_at(bodies, pairs[i, 0], 0.0, 0.0), body_at(bodies, pairs[i, 1], 0.0, 0.0)
            if in_full_view(field, observer, target, kinds, points):
                found[groups[i]] = i


@Kernel
def watch_spots(
    field: Field,
    bodies: Floats,
    limits: Floats,
    watchers: int,
    spots: Floats,
    kinds: tuple[int, int, int],
    points: Floats,
    spines: Indices,
    found: Indices,
) -> None:
    """For each spot, a watcher that sees the body put there, or -1. A doubtful pair counts as seeing.

    The first half of `bodies` holds silhouettes, the watchers' first, and the second half their bases.
    A spot is x, y and the row of its body. `limits` has each silhouette's range and, for the spots' bodies,
    the range beyond which the second of `kinds` must hide no part of it. The first of `kinds` block, and
    the third must hide no part at any range.
    """
    half, last, spine = len(bodies) // 2, 0, -1
    for i in range(len(spots)):
        row = int(spots[i, 2])
        target = body_at(bodies, row, spots[i, 0], spots[i, 1])
        base = body_at(bodies, half + row, spots[i, 0], spots[i, 1])
        found[i] = -1
        for turn in range(watchers):
            # Start with the watcher that saw the last spot, and work outwards.
            j = (last + watchers + (turn // 2 if turn & 1 == 0 else -1 - turn // 2)) % watchers
            stand = body_at(bodies, half + j, 0.0, 0.0)
            rise = max(0.0, stand.low - base.high, base.low - stand.high)
            if not within(field.rings, stand, base, min(limits[j, 0], limits[row, 0]), rise):
                continue
            watcher = body_at(bodies, j, 0.0, 0.0)
            if kinds[0]:
                if still_blocks(field, spine, watcher, target, kinds[0]):
                    continue
                if spines[j] != spine and still_blocks(field, spines[j], watcher, target, kinds[0]):
                    spine = spines[j]
                    continue
                verdict, settled = search(field, gather(field, watcher, target, kinds[0]), watcher, target)
                if settled >= 0:
                    spine = spines[j] = settled
                if verdict == BLOCKED:
                    continue
            hiding = (
                kinds[2] if within(field.rings, stand, base, limits[row, 1], rise) else kinds[1] | kinds[2]
            )
            if hiding == 0 or in_full_view(field, watcher, target, hiding, points):
                found[i] = last = j
                break
