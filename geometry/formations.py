"""Centres and facings for a group of shapes drawn out along a stroke."""

import math
from collections.abc import Sequence
from typing import Literal

from geometry.shapes import Footprint, Point, Shape, turned

Formation = Literal["line", "block", "ring"]


def form(
    shapes: Sequence[Shape], start: Point, end: Point, formation: Formation, gap: float
) -> list[Footprint]:
    """The shapes in order, `gap` apart.

    A line or a block starts at `start` and faces to the left of the stroke; a block is as wide as the stroke
    is long. A ring is centred on `start` and faces outwards.
    """
    heading = math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))
    if formation == "ring" and len(shapes) > 2:
        local = _ring(shapes, gap)
    else:
        local = _ranks(shapes, math.dist(start, end) if formation == "block" else math.inf, gap)
    return [
        Footprint(shape, turned((start[0] + x, start[1] + y), heading, start), (heading + facing) % 360)
        for shape, (x, y, facing) in zip(shapes, local, strict=True)
    ]


def _ranks(shapes: Sequence[Shape], width: float, gap: float) -> list[tuple[float, float, float]]:
    ranks: list[list[tuple[float, Shape]]] = [[]]
    for shape in shapes:
        x = ranks[-1][-1][0] + (ranks[-1][-1][1].width + shape.width) / 2 + gap if ranks[-1] else 0.0
        if x > width:
            ranks.append([])
            x = 0.0
        ranks[-1].append((x, shape))
    spots = []
    front = -max(shape.length for _, shape in ranks[0]) / 2
    for rank in ranks:
        depth = max(shape.length for _, shape in rank)
        spots += [(x, front + depth / 2, -90.0) for x, _ in rank]
        front += depth + gap
    return spots


def _ring(shapes: Sequence[Shape], gap: float) -> list[tuple[float, float, float]]:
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
