"""The loop behind shaded maps: many watchers against one body at very many spots."""

import numpy as np
from numpy.typing import NDArray

from geometry.compiled import Kernel, inner
from geometry.shapes import Floats
from geometry.sight.full_view import in_full_view
from geometry.sight.outlines import within
from geometry.sight.packed import BLOCKED, REACH, Body, Field, Indices, X, Y, body_at
from geometry.sight.search import rule_on


@inner
def in_range(rings: Floats, bodies: Floats, row: int, base: Body, limit: float) -> bool:
    stand = body_at(bodies, len(bodies) // 2 + row, 0.0, 0.0)
    return within(rings, stand, base, limit, max(0.0, stand.low - base.high, base.low - stand.high))


@Kernel
def watch_spots(
    field: Field,
    bodies: Floats,
    limits: Floats,
    huddles: Indices,
    spots: Floats,
    tiles: Floats,
    shaded: NDArray[np.int8],
    kinds: tuple[int, int, int],
    points: Floats,
    spines: Indices,
    found: NDArray[np.bool_],
) -> None:
    """For each spot, whether a watcher sees the body put there. A doubtful pair counts as seeing.

    The first half of `bodies` holds silhouettes and the second half their bases. The first rows are hulls
    round huddles of watchers, and `huddles` has the slice of the rows that are in each.
    A spot is x, y, the row of its body, and the tiles that it lies in, the largest first. A tile is a
    circle, and `shaded` remembers whether a huddle could see a body anywhere in it (1) or not (-1).
    `limits` has each silhouette's range, and the range beyond which the second of `kinds` must hide no part
    of it. The first of `kinds` block, and the third must hide no part at any range.
    """
    count, last, witness = len(huddles), 0, -1
    for i in range(len(spots)):
        row = int(spots[i, 2])
        target = body_at(bodies, row, spots[i, 0], spots[i, 1])
        base = body_at(bodies, len(bodies) // 2 + row, spots[i, 0], spots[i, 1])
        # First the watcher that saw the last spot, then its huddle, and then outwards from that.
        for turn in range(-1 if witness >= 0 else 0, count):
            huddle = last - 1 - turn // 2 if turn > 0 and turn & 1 else last + max(turn, 0) // 2
            huddle += count if huddle < 0 else -count if huddle >= count else 0
            dark = False
            for level in range(3, spots.shape[1]):
                dark |= shaded[int(spots[i, level]), huddle] < 0
            if dark or not in_range(
                field.rings, bodies, huddle, base, min(limits[huddle, 0], limits[row, 0])
            ):
                continue
            first, end = (witness, witness + 1) if turn < 0 else (huddles[huddle, 0], huddles[huddle, 1])
            if turn >= 0 and kinds[0]:
                hull = body_at(bodies, huddle, 0.0, 0.0)
                for level in range(3, spots.shape[1]):
                    tile = int(spots[i, level])
                    if shaded[tile, huddle] == 0 and not dark:
                        swollen = Body(
                            tiles[tile, X] + bodies[row, X], tiles[tile, Y] + bodies[row, Y],
                            tiles[tile, REACH] + target.reach, target.low, target.high,
                            0, 0, target.ignored, target.ignored_end,
                        )  # fmt: skip
                        dark = rule_on(field, hull, swollen, kinds[0], spines, huddle) == BLOCKED
                        shaded[tile, huddle] = -1 if dark else 1
                if dark or (
                    end - first > 1 and rule_on(field, hull, target, kinds[0], spines, huddle) == BLOCKED
                ):
                    continue
            for j in range(first, end):
                if (turn >= 0 and j == witness) or not in_range(
                    field.rings, bodies, j, base, min(limits[j, 0], limits[row, 0])
                ):
                    continue
                watcher = body_at(bodies, j, 0.0, 0.0)
                if kinds[0] and rule_on(field, watcher, target, kinds[0], spines, huddle) == BLOCKED:
                    continue
                hiding = (
                    kinds[2]
                    if in_range(field.rings, bodies, j, base, limits[row, 1])
                    else kinds[1] | kinds[2]
                )
                if hiding == 0 or in_full_view(field, watcher, target, hiding, points):
                    found[i], last, witness = True, huddle, j
                    break
            if found[i]:
                break
