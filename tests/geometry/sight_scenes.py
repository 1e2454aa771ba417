"""Seeded random scenes, and slow sampled answers about them that share no code with the rulings."""

import math

import numpy as np
import shapely

from geometry.shapes import MM, Footprint, Shape
from geometry.sight.scene import Blocker, Prism

SLACK = 0.006
"""How far the grown blockers may be from true."""


def random_outline(rng, at):
    shape = rng.choice(
        [
            Shape.round(rng.uniform(1, 2.5)),
            Shape.round(rng.uniform(1, 2.5)),
            Shape.oval(rng.uniform(2.4, 4), rng.uniform(1.2, 2.2)),
            Shape.rectangle(rng.uniform(2, 5), rng.uniform(1, 3)),
            Shape.outline(((2.0, 0.5), (0.2, 1.6), (0.5, 0.3), (-0.5, -1.0))),
        ]
    )
    return Footprint(shape, at, rng.uniform(0, 360))


def random_region(rng, at):
    if rng.random() < 0.5:
        wall = Shape.rectangle(rng.uniform(0.3, 4), rng.choice([0.05, 0.5, 1.5]))
        return Footprint(wall, at, rng.uniform(0, 180)).core
    size, count = rng.uniform(0.3, 2), rng.randint(4, 9)
    spokes = [(math.tau * n / count, size * rng.uniform(0.3, 1)) for n in range(count)]
    return shapely.Polygon([(at[0] + r * math.cos(a), at[1] + r * math.sin(a)) for a, r in spokes])


def random_scene(rng, heights):
    """Two prisms with blockers strewn between and over them."""
    apart, angle = rng.uniform(1, 14), rng.uniform(0, math.tau)

    def spot(s, side=0.0):
        return s * math.cos(angle) - side * math.sin(angle), s * math.sin(angle) + side * math.cos(angle)

    def prism(s):
        low = rng.choice([0, 0, 3]) if heights else 0
        return Prism(random_outline(rng, spot(s)), low, low + (rng.uniform(1, 5) if heights else 1.5))

    def blocker():
        region = random_region(rng, spot(rng.uniform(0, apart), rng.uniform(-2, 2)))
        kind = rng.choice(["area", "wall", "wall", "floor", "hull"]) if heights else "area"
        if kind == "floor":
            return Blocker(region.buffer(rng.uniform(0, 3), join_style="bevel"), 3, 3)
        if kind == "hull":
            return Blocker(region, low := rng.uniform(0, 3), low + 2)
        return Blocker(region) if kind == "area" else Blocker(region, high=rng.uniform(2, 5))

    return prism(0), prism(apart), [blocker() for _ in range(rng.randint(4, 10) + 6 * heights)]


def hull(prism):
    return shapely.MultiPoint(prism.outline.ring).convex_hull


def surface(prism, around, levels):
    ring = shapely.line_interpolate_point(hull(prism).exterior, np.arange(around) / around, normalized=True)
    heights = np.linspace(prism.high, prism.low + 0.001, levels)
    return np.array([(x, y, z) for x, y in shapely.get_coordinates(ring) for z in heights])


def are_clear(starts, ends, blockers, room):
    """Whether each line keeps more than `room` from every blocker while it is level with it."""
    clear = np.ones(len(starts), dtype=bool)
    rise = np.where(ends[:, 2] == starts[:, 2], 1e-12, ends[:, 2] - starts[:, 2])
    for blocker in blockers:
        spare = 0.001 if room > MM / 2 else 0.0
        levels = np.sort((np.array([[blocker.low - spare], [blocker.high + spare]]) - starts[:, 2]) / rise, 0)
        asked = np.flatnonzero(clear & (levels[0] <= 1) & (levels[1] >= 0))
        shares = np.clip(levels[:, asked].T, 0, 1)[:, :, None]
        stretches = starts[asked, None, :2] + (ends - starts)[asked, None, :2] * shares
        stretches[:, 1] += 1e-9
        shapely.prepare(blocker.region)
        clear[asked] = ~shapely.dwithin(blocker.region, shapely.linestrings(stretches), room)
    return clear


def is_clear(line, a, b, blockers):
    """Whether the line runs from a to b, and a 1 mm strip along it is free."""
    on_both = all(
        hull(prism).distance(shapely.Point(end[:2])) < 0.002
        and prism.low - 1e-6 <= end[2] <= prism.high + 1e-6
        for end, prism in zip(line, (a, b), strict=True)
    )
    return on_both and are_clear(np.array(line[:1]), np.array(line[1:]), blockers, MM / 2 - SLACK)[0]


def sampling_sees(a, b, blockers, around, levels):
    mine, theirs = surface(a, around, levels), surface(b, around, levels)
    starts, ends = np.repeat(mine, len(theirs), axis=0), np.tile(theirs, (len(mine), 1))
    return are_clear(starts, ends, blockers, MM / 2 + SLACK).any()
