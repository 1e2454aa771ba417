"""The loops over many bodies at once."""

from geometry.compiled import Kernel
from geometry.shapes import Floats
from geometry.sight.full_view import in_full_view
from geometry.sight.outlines import chord, ray_between
from geometry.sight.packed import CLEAR, REACH, Field, Indices, X, Y, body_at
from geometry.sight.search import corridor_of, matters, rule_on, touches
from geometry.sight.sections import crosses, cut


@Kernel
def see_pairs(
    field: Field, bodies: Floats, pairs: Indices, kinds: int, spines: Indices, found: Indices, lines: Floats
) -> None:
    """Rules on each pair. If `lines` has rows, it gets each clear line's ends."""
    for i in range(len(pairs)):
        a, b = body_at(bodies, pairs[i, 0], 0.0, 0.0), body_at(bodies, pairs[i, 1], 0.0, 0.0)
        found[i] = rule_on(field, a, b, kinds, spines, pairs[i, 1])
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
