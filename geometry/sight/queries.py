"""Who sees whom: exact sight, and full visibility.

Sight runs from any point of one prism to any point of the other. In plan view it is exact. Where heights
matter a line that is returned is clear, and a pair that is neither shown one nor proved blocked is DOUBTFUL.
"""

import numpy as np

from geometry import compiled
from geometry.compiled import Kernel
from geometry.shapes import Floats, Footprint, Indices, Shape
from geometry.sight.beam import crosses, cut
from geometry.sight.corridor import corridor_of, matters, touches
from geometry.sight.full_view import in_full_view
from geometry.sight.outlines import chord
from geometry.sight.packed import CLEAR, REACH, RING, VEIL, Field, X, Y, body_at, ray_between
from geometry.sight.scene import EVERY_KIND, Line, Prism, Prisms, Scene
from geometry.sight.search import rule_on


@Kernel
def see_pairs(
    field: Field,
    bodies: Floats,
    pairs: Indices,
    order: Indices,
    kinds: int,
    spines: Indices,
    found: Indices,
    lines: Floats,
) -> None:
    """Rules on each pair, in that order. `lines` gets each clear line's ends."""
    for i in order:
        a, b = body_at(bodies, pairs[i, 0], 0.0, 0.0), body_at(bodies, pairs[i, 1], 0.0, 0.0)
        found[i] = rule_on(field, a, b, kinds, spines, pairs[i, 1])
        if found[i] == CLEAR:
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


_MOST_BEAMS = 4096
_STRIP = 8.0


def field_of(scene: Scene, prisms: Prisms, *, thorough: bool = True) -> Field:
    blockers, runs, edges, spines = scene.arrays
    # Untouched memory costs nothing, so each array has room for the worst case.
    return Field(
        blockers, runs, edges, spines, prisms.rings, prisms.ignored,
        near=np.zeros(2 * len(blockers)),
        corners=np.empty((5 * len(edges), 6)),
        cuts=np.empty((5 * len(edges) + 8, 4)),
        beams=np.empty((_MOST_BEAMS * thorough, 4)),
        line=np.full(VEIL + 1, -1.0),
    )  # fmt: skip


def room_for_points(prisms: Prisms, *, thorough: bool = True) -> Floats:
    """Less room spreads the points of full visibility further apart on a large target."""
    sides = (prisms.bodies[:, RING + 1] - prisms.bodies[:, RING]).max(initial=0)
    return np.empty((2 * int(sides) + (4096 if thorough else 64), 2))


def expect(scene: Scene, pairs: int) -> None:
    """Announces that many pairs, at about what they cost without the kernels."""
    compiled.expect(pairs * 5e-4 * max(1, len(scene.arrays[2]) / 2000))


def _indices(values: Indices) -> Indices:
    return np.ascontiguousarray(values, dtype=np.int64)


def line_of(ends: Floats) -> Line:
    x0, y0, z0, x1, y1, z1 = ends.tolist()
    return (x0, y0, z0), (x1, y1, z1)


def sights(
    scene: Scene, prisms: Prisms, pairs: Indices, kinds: int = EVERY_KIND, order: Indices | None = None
) -> tuple[Indices, Floats]:
    """BLOCKED, DOUBTFUL or CLEAR for each pair of places in `prisms`, and the clear lines' ends."""
    expect(scene, len(pairs))
    found, ends = np.empty(len(pairs), np.int64), np.zeros((len(pairs), 6))
    spines = np.full(len(prisms) + 1, -1, np.int64)
    order = np.arange(len(pairs)) if order is None else order
    see_pairs(field_of(scene, prisms), prisms.bodies, _indices(pairs), order, kinds, spines, found, ends)
    return found, ends


def _winding(bodies: Floats) -> Indices:
    """An order that goes up one strip of the table and down the next."""
    strip = bodies[:, X] // _STRIP
    return np.lexsort((bodies[:, Y] * (strip % 2 - 0.5), strip))


def sights_between(scene: Scene, prisms: Prisms, rows: int, kinds: int) -> tuple[Indices, Floats]:
    """The same, as a table: from each of the first `rows` prisms to each of the others.

    Neighbours are taken in turn, because the spine that blocks one pair mostly blocks the next.
    """
    columns = len(prisms) - rows
    pairs = np.empty((rows, columns, 2), np.int64)
    pairs[..., 0], pairs[..., 1] = np.arange(rows)[:, None], np.arange(rows, len(prisms))
    order = _winding(prisms.bodies[:rows])[:, None] * columns + _winding(prisms.bodies[rows:])
    found, ends = sights(scene, prisms, pairs.reshape(-1, 2), kinds, order.ravel())
    return found.reshape(rows, columns), ends.reshape(rows, columns, 2, 3)


def blockers(scene: Scene, prisms: Prisms, pairs: Indices, kinds: int = EVERY_KIND) -> Indices:
    """For each blocked pair, the place in the scene of the first blocker on the line between their tops."""
    expect(scene, len(pairs) // 2)
    found = np.empty(len(pairs), np.int64)
    name_blockers(field_of(scene, prisms), prisms.bodies, _indices(pairs), kinds, found)
    return found


def first_in_full_view(
    scene: Scene, prisms: Prisms, pairs: Indices, groups: Indices, count: int, kinds: int = EVERY_KIND
) -> Indices:
    """Each pair is in one of `count` groups. For each group, its first pair with a full view, or -1."""
    found = np.full(count, -1, np.int64)
    if len(pairs):
        expect(scene, len(pairs))
        field, points = field_of(scene, prisms), room_for_points(prisms)
        view_fully(field, prisms.bodies, _indices(pairs), _indices(groups), kinds, points, found)
    return found


def rehearse() -> None:
    scene, pair = Scene([], 0.0), np.zeros((1, 2), np.int64)
    post = Prisms.of([Prism(Footprint(Shape.round(1), (0.0, 0.0)))])
    sights(scene, post, pair)
    blockers(scene, post, pair)
    first_in_full_view(scene, post, pair, pair[:, 0], 1)
