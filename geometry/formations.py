"""Centres and facings for a group of shapes drawn out along a stroke."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from typing import Literal

from geometry.distance import gaps
from geometry.shapes import Footprint, Point, Shape, turned

Formation = Literal["line", "block", "ring"]
Spots = list[tuple[float, float, float]]
"""An x, a y and a facing for each shape."""
TIGHT = 0.02
"""The gap between bases that stand as close as they can."""


def form(
    shapes: Sequence[Shape],
    start: Point,
    end: Point,
    formation: Formation,
    gap: float,
    span: float = math.inf,
) -> list[Footprint]:
    """The shapes in order, `gap` apart, or closer where two would then be more than `span` apart.

    A line or a block starts at `start` and faces to the left of the stroke; a block is as wide as the stroke
    is long, and a line as wide as it may be. A ring is centred on `start` and faces outwards.
    """
    heading = math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))
    width = round(math.dist(start, end), 1) if formation == "block" else math.inf
    local = _formed(tuple(shapes), formation == "ring" and len(shapes) > 2, width, gap, span)
    return [
        Footprint(shape, turned((start[0] + x, start[1] + y), heading, start), (heading + facing) % 360)
        for shape, (x, y, facing) in zip(shapes, local, strict=True)
    ]


@lru_cache(maxsize=256)
def _formed(shapes: tuple[Shape, ...], ring: bool, width: float, gap: float, span: float) -> Spots:
    def fits(spots: Spots) -> bool:
        bases = [
            Footprint(shape, (x, y), facing) for shape, (x, y, facing) in zip(shapes, spots, strict=True)
        ]
        return bool(gaps(bases, bases).max() <= span)

    def widest(spaced: Callable[[float], Spots]) -> Spots:
        low, high = min(TIGHT, gap), gap
        if fits(spaced(high)):
            return spaced(high)
        for _ in range(10):
            middle = (low + high) / 2
            low, high = (middle, high) if fits(spaced(middle)) else (low, middle)
        return spaced(low)

    if ring:
        return widest(partial(_ring, shapes))
    files, tapers = _abreast(shapes, width, gap), (True, False) if width == math.inf else (False,)
    ways = (partial(_ranks, shapes, count, taper) for count in range(files, 0, -1) for taper in tapers)
    return widest(next((way for way in ways if fits(way(TIGHT))), partial(_ranks, shapes, files, False)))


def _abreast(shapes: Sequence[Shape], width: float, gap: float) -> int:
    along = 0.0
    for count in range(1, len(shapes)):
        if (along := along + (shapes[count - 1].width + shapes[count].width) / 2 + gap) > width:
            return count
    return len(shapes)


def _ranks(shapes: Sequence[Shape], files: int, taper: bool, gap: float) -> Spots:
    """With `taper`, each rank is one shorter and close behind the middle, so the front may be wide."""
    spots: Spots = []
    front = across = 0.0
    while rank := shapes[len(spots) : len(spots) + files]:
        depth = max(shape.length for shape in rank)
        along = [0.0, *accumulate((a.width + b.width) / 2 + gap for a, b in pairwise(rank))]
        if not spots:
            front, across = -depth / 2, along[-1]
        spots += [(x + taper * (across - along[-1]) / 2, front + depth / 2, -90.0) for x in along]
        front, files = front + depth + (TIGHT if taper else gap), max(1, files - taper)
    return spots


def _ring(shapes: Sequence[Shape], gap: float) -> Spots:
    spans = [shape.width / 2 if shape.kind == "round" else shape.reach for shape in shapes]
    chords = [spans[i] + spans[(i + 1) % len(spans)] + gap for i in range(len(spans))]
    low, high = max(chords) / 2, sum(chords)
    for _ in range(50):
        radius = (low + high) / 2
        too_tight = sum(2 * math.asin(chord / 2 / radius) for chord in chords) > math.tau
        low, high = (radius, high) if too_tight else (low, radius)
    spots, angle = [], 0.0
    for chord in chords:
        spots.append((high * math.cos(angle), high * math.sin(angle), math.degrees(angle)))
        angle += 2 * math.asin(chord / 2 / high)
    return spots
