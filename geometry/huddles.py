"""Convex bodies on a grid, fast enough for a search to set an army down thousands of times.

A body is given by how far it extends along each of `NORMALS`. Adding two of those sweeps one round the other.
"""

import math

import numpy as np
from numpy.typing import NDArray

from geometry import compiled
from geometry.compiled import Kernel, inner
from geometry.grids import Grid
from geometry.shapes import Floats, Indices

Bits = NDArray[np.uint8]
SIDES = 32
_AROUND = np.linspace(0, math.tau, SIDES, endpoint=False)
NORMALS = np.stack([np.cos(_AROUND), np.sin(_AROUND)]).round(12)
BARRED, ALLOWED, LINKED, SNUG = range(4)
"""What one place is to a model that stands at another."""
_SLACK = 2.0
"""How many steps further a model goes to be snug against one more, so that no room is wasted."""


def extent(points: Floats) -> Floats:
    """Of their convex hull."""
    return np.asarray((points @ NORMALS).max(axis=0))


def mirrored(bodies: Floats) -> Floats:
    """Through the origin. Added to another body, it gives the centres at which the two overlap."""
    return np.concatenate([bodies[..., SIDES // 2 :], bodies[..., : SIDES // 2]], axis=-1)


def gaps_round(body: Floats, step: float, out: int) -> Floats:
    """To it from the nodes within so many steps of the origin: at most 0.5% short, and negative within."""
    along = step * np.arange(-out, out + 1)[:, None]
    return np.asarray(((along * NORMALS[1] - body)[:, None] + along * NORMALS[0]).max(axis=-1))


@Kernel
def _mark(found: Bits, bodies: Floats, bits: Bits, normals: Floats) -> None:
    rows, columns = found.shape
    for index in range(len(bodies)):
        body = bodies[index]
        for row in range(
            max(0, math.ceil(-body[3 * SIDES // 4])), min(rows, math.floor(body[SIDES // 4]) + 1)
        ):
            left, right = 0.0, columns - 1.0
            for side in range(SIDES):
                if normals[0, side] > 0:
                    right = min(right, (body[side] - row * normals[1, side]) / normals[0, side])
                elif normals[0, side] < 0:
                    left = max(left, (body[side] - row * normals[1, side]) / normals[0, side])
            for column in range(math.ceil(left), math.floor(right) + 1):
                found[row, column] |= bits[index]


def marked(grid: Grid, bodies: Floats, bits: Bits) -> Bits:
    """For each node, the bits of all the bodies that hold it."""
    found = np.zeros(grid.shape, np.uint8)
    compiled.expect(len(bodies) * 5e-4)
    _mark(found, (bodies - np.array([grid.left, grid.top]) @ NORMALS) / grid.step, bits, NORMALS)
    return found


@inner
def _touches(spots: Indices, kinds: Indices, pairs: Bits, model: int, row: int, column: int) -> int:
    """How many of the earlier models it would be snug against, or -1 if it may not stand there."""
    out, linked, snug = pairs.shape[2] // 2, False, 0
    for mate in range(model - 1, -1, -1):
        down, across = row - spots[mate, 0], column - spots[mate, 1]
        if max(abs(down), abs(across)) > out:
            return -1
        pair = int(pairs[kinds[mate], kinds[model], down + out, across + out])
        if pair == BARRED:
            return -1
        linked, snug = linked or pair >= LINKED, snug + (pair == SNUG)
    return snug if linked else -1


@Kernel
def _gather(found: Indices, costs: Floats, kinds: Indices, pairs: Bits, around: Indices, pull: float) -> None:
    rows, columns = costs.shape[1], costs.shape[2]
    for spots in found:
        top, left = spots[0, 0], spots[0, 1]
        worst = costs[kinds[0], top, left]
        for model in range(1, len(kinds)):
            best, own = math.inf, costs[kinds[model]]
            for turn in range(len(around)):
                down, across = around[turn, 0], around[turn, 1]
                row, column, way = top + down, left + across, pull * math.sqrt(down**2 + across**2)
                if worst + way >= best:
                    break
                if 0 <= row < rows and 0 <= column < columns and own[row, column] + way < best:
                    snug = _touches(spots, kinds, pairs, model, row, column)
                    price = max(own[row, column], worst) + way + pull * _SLACK * max(0, 2 - snug)
                    if snug >= 0 and price < best:
                        best, spots[model, 0], spots[model, 1] = price, row, column
            if best == math.inf:
                break
            worst = max(worst, own[spots[model, 0], spots[model, 1]])


def spiral(out: int) -> Indices:
    """The rows and columns to the nodes within so many steps, the nearest first."""
    offsets = np.indices((2 * out + 1, 2 * out + 1)).reshape(2, -1).T - out
    lengths = np.hypot(*offsets.T)
    return np.ascontiguousarray(offsets[lengths.argsort(kind="stable")[: (lengths <= out).sum()]])


def huddles(
    costs: Floats, kinds: Indices, pairs: Bits, seeds: Indices, around: Indices, pull: float
) -> Indices:
    """The nodes of each group that can be gathered round a seed, with its first model on that.

    A group costs what its worst node does, so each model takes the nearest that adds least. `costs` has a map
    for each kind, and `pairs` one about a model for each two kinds. `pull` prices a step from the seed.
    """
    found = np.full((len(seeds), len(kinds), 2), -1)
    found[:, 0, 0], found[:, 0, 1] = np.divmod(seeds, costs.shape[2])
    compiled.expect(found.size * 1e-3)
    _gather(found, costs, kinds, pairs, around, pull)
    return np.asarray(found[found[:, -1, 0] >= 0] @ (costs.shape[2], 1))


def rehearse() -> None:
    marked(Grid(0.0, 0.0, 1.0, 1, 1), np.ones((1, SIDES)), np.ones(1, np.uint8))
    first = np.zeros(1, np.int64)
    huddles(np.zeros((1, 1, 1)), first, np.zeros((1, 1, 1, 1), np.uint8), first, spiral(1), 1.0)
