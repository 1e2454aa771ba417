"""The loops over many bodies at once."""

import numpy as np
from numpy.typing import NDArray

from geometry.compiled import Kernel, inner
from geometry.shapes import Floats
from geometry.sight.full_view import in_full_view
from geometry.sight.outlines import chord, ray_between, within
from geometry.sight.packed import BLOCKED, CLEAR, REACH, Body, Field, X, Y, body_at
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


@inner
def is_blocked(field: Field, watcher: Body, target: Body, kinds: int, spines: Indices, own: int) -> bool:
    """Tries first the last spine that blocked anyone, and then the last that blocked this watcher."""
    last = len(spines) - 1
    if still_blocks(field, spines[last], watcher, target, kinds):
        return True
    if spines[own] != spines[last] and still_blocks(field, spines[own], watcher, target, kinds):
        spines[last] = spines[own]
        return True
    verdict, spine = search(field, gather(field, watcher, target, kinds), watcher, target)
    if spine >= 0:
        spines[last] = spines[own] = spine
    return verdict == BLOCKED


@Kernel
def watch_spots(
    field: Field,
    bodies: Floats,
    limits: Floats,
    spots: Floats,
    tiles: Floats,
    shaded: NDArray[np.int8],
    kinds: tuple[int, int, int],
    points: Floats,
    spines: Indices,
    found: Indices,
) -> None:
    """For each spot, a watcher that sees the body put there, or -1. A doubtful pair counts as seeing.

    The first half of `bodies` holds silhouettes, the watchers' first, and the second half their bases.
    A spot is x, y, the row of its body, and the tiles that it lies in, the largest first. A tile is a
    circle, and `shaded` remembers whether a watcher could see a body anywhere in it (1) or not (-1).
    `limits` has each silhouette's range, and the range beyond which the second of `kinds` must hide no part
    of it. The first of `kinds` block, and the third must hide no part at any range.
    """
    half, watchers, last = len(bodies) // 2, len(spines) - 1, 0
    for i in range(len(spots)):
        row = int(spots[i, 2])
        target = body_at(bodies, row, spots[i, 0], spots[i, 1])
        base = body_at(bodies, half + row, spots[i, 0], spots[i, 1])
        found[i] = -1
        for turn in range(watchers):
            # Start with the watcher that saw the last spot, and work outwards.
            j = last - 1 - turn // 2 if turn & 1 else last + turn // 2
            j += watchers if j < 0 else -watchers if j >= watchers else 0
            dark = False
            for level in range(3, spots.shape[1]):
                dark |= shaded[int(spots[i, level]), j] < 0
            if dark:
                continue
            stand = body_at(bodies, half + j, 0.0, 0.0)
            rise = max(0.0, stand.low - base.high, base.low - stand.high)
            if not within(field.rings, stand, base, min(limits[j, 0], limits[row, 0]), rise):
                continue
            watcher = body_at(bodies, j, 0.0, 0.0)
            for level in range(3, spots.shape[1] if turn and kinds[0] else 0):
                tile = int(spots[i, level])
                if shaded[tile, j] == 0 and not dark:
                    swollen = Body(
                        tiles[tile, X] + bodies[row, X], tiles[tile, Y] + bodies[row, Y],
                        tiles[tile, REACH] + target.reach, target.low, target.high,
                        0, 0, target.ignored, target.ignored_end,
                    )  # fmt: skip
                    dark = is_blocked(field, watcher, swollen, kinds[0], spines, j)
                    shaded[tile, j] = -1 if dark else 1
            if dark or (kinds[0] and is_blocked(field, watcher, target, kinds[0], spines, j)):
                continue
            hiding = (
                kinds[2] if within(field.rings, stand, base, limits[row, 1], rise) else kinds[1] | kinds[2]
            )
            if hiding == 0 or in_full_view(field, watcher, target, hiding, points):
                found[i] = last = j
                break
