"""The ranks and files that a unit may be drawn up in, and the ground that each keeps other units off."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import shapely
from msgspec.structs import replace

from geometry.shapes import Floats, Indices, Point, corners, turned
from rules.core.pieces import Pose
from rules.w40k.analysis.deployment.aims import FINGER
from rules.w40k.analysis.deployment.ground import TAPE_SLACK
from rules.w40k.analysis.deployment.lanes import lane_length
from rules.w40k.analysis.deployment.search.chart import Chart
from rules.w40k.rulings.coherency import coherency
from rules.w40k.rulings.moves.room import largest_first
from rules.w40k.rulings.placement import turns_freely
from rules.w40k.state.units import Model, Unit

SMALL = 1.0
"""A round base up to this radius is tested at its centre alone."""
NOTICED = 2.0
"""A block notes the distance to it this far out."""
_AROUND = np.radians(np.arange(0, 360, 15))
_NORMALS = np.stack([np.cos(_AROUND), np.sin(_AROUND)])
_LOOSE = (1.6, 1.1)
_CLOSE = 0.05

Stamp = tuple[int, int, Floats]
"""The distance to a shape from the nodes round it, and the first one's rows and columns from the anchor."""


def _ring(model: Model) -> Floats:
    """Round the base and, for a vehicle or monster, all that overhangs it."""
    whole = model.footprint.shape.reach > SMALL
    return np.vstack([model.footprint.ring, model.outline.ring]) if whole else model.footprint.ring


class Block:
    """A unit's models about an anchor at the origin, with a lane straight ahead if they need one."""

    def __init__(
        self, chart: Chart, models: Sequence[Model], lane: Point = (0.0, 0.0), close: bool = False
    ) -> None:
        """In a `close` one the bases all but touch."""
        self.close = close
        self._chart, self.models, self.lane = chart, tuple(models), lane
        self.shifts = chart.shifts(np.array([model.at for model in models]))
        self.radius = max(math.hypot(*model.at) + model.footprint.shape.reach for model in models)

    @cached_property
    def body(self) -> Stamp:
        return self._stamp(np.vstack([_ring(model) for model in self.models]))

    @cached_property
    def way_out(self) -> Stamp:
        rings = np.vstack([model.footprint.ring for model in self.models])
        return self._stamp(np.vstack([rings, rings + self.lane]))

    def _stamp(self, points: Floats) -> Stamp:
        """To the convex hull, so that no other unit stands among these models."""
        step = self._chart.step
        low, high = (
            np.floor((points.min(axis=0) - NOTICED) / step),
            np.ceil((points.max(axis=0) + NOTICED) / step),
        )
        nodes = np.stack(
            np.meshgrid(*(step * np.arange(a, b + 1) for a, b in zip(low, high, strict=True))), -1
        )
        return int(low[1]), int(low[0]), (nodes @ _NORMALS - (points @ _NORMALS).max(axis=0)).max(axis=-1)

    @cached_property
    def probes(self) -> tuple[Indices, Floats]:
        """Nodes about the anchor, the outermost first, and the clearance that each needs."""
        rows = [(*m.at, m.footprint.radius) for m in self.models if 0 < m.footprint.radius <= SMALL]
        for model in (m for m in self.models if not 0 < m.footprint.radius <= SMALL):
            rows += _covering(_ring(model))
        return self._probes(np.array(rows))

    @cached_property
    def lane_probes(self) -> tuple[Indices, Floats]:
        rings = (model.footprint.ring for model in self.models)
        return self._probes(np.array([p for e in rings for p in _covering(np.vstack([e, e + self.lane]))]))

    def _probes(self, rows: Floats) -> tuple[Indices, Floats]:
        outermost = (rows[:, :2] @ _NORMALS[:, 3::6]).argmax(axis=0).tolist()
        rows, step = rows[list(dict.fromkeys([*outermost, *range(len(rows))]))], self._chart.step
        off_node = np.hypot(*(rows[:, :2] - step * np.rint(rows[:, :2] / step)).T)
        return self._chart.shifts(rows[:, :2]), rows[:, 2] + off_node

    def poses(self, at: Point) -> dict[str, Pose]:
        spots = ((m, np.add(m.at, at).round(2).tolist()) for m in self.models)
        return {model.id: Pose((x, y), model.facing) for model, (x, y) in spots}


def _covering(points: Floats) -> list[tuple[float, float, float]]:
    """Spots round the hull of the points and within it, between which no base fits."""
    hull = shapely.LineString(points).convex_hull.simplify(0.05)
    edge = shapely.get_coordinates(shapely.segmentize(hull, 1.0))[:-1]
    left, top, right, bottom = hull.bounds
    x, y = np.meshgrid(np.arange(left + 0.7, right, 1.25), np.arange(top + 0.7, bottom, 1.25))
    inner = np.column_stack([x.ravel(), y.ravel()])[shapely.contains_xy(hull, x.ravel(), y.ravel())]
    return [(x, y, 0.1) for x, y in np.vstack([edge, inner]).tolist()]


def room_taken(unit: Unit) -> float:
    """In square inches, with a finger's width round each model."""
    return sum(float(np.prod(2 * np.abs(_extent(model)).max(axis=0) + FINGER)) for model in unit.living)


def blocks_of(chart: Chart, unit: Unit, ahead: float, loose: bool, crowded: bool) -> Iterator[Block]:
    """A deep one and a wide one, at several facings. It may also spread out, or close its ranks."""
    lane = max(lane_length(unit, model) for model in unit.living)
    alone = len(unit.living) == 1 and turns_freely(unit.living[0])
    for models, close in _shapes(unit, bool(lane), loose, crowded):
        turns = (0, 45, -45, 90, -90) if lane else (0,) if alone else (0, 45, -45, 90)
        for facing in ((ahead + turn) % 360 for turn in turns):
            posed = [model.posed(Pose(turned(model.at, facing), facing)) for model in models]
            yield Block(chart, posed, turned((lane, 0.0), facing), close)


def _shapes(unit: Unit, abreast: bool, loose: bool, crowded: bool) -> list[tuple[list[Model], bool]]:
    def drawn_up(ranks: Iterable[int], gaps: Sequence[float]) -> list[list[Model]]:
        shapes = (_ranked(unit, each, gap) for each in sorted(set(ranks)) for gap in gaps)
        return [each for each in shapes if _holds_together(unit, each)]

    count, gap = len(unit.living), FINGER + 0.02
    deep = math.isqrt(count + 1)
    ranks = (1,) if abreast else (deep, max(1, deep - 1))
    found = drawn_up(ranks, (gap, *_LOOSE * (loose and count > 1))) or drawn_up((deep, deep + 1), (gap,))
    closed = drawn_up((deep, max(1, deep - 1)), (_CLOSE,)) if (crowded and count > 5) or not found else []
    return [*((each, False) for each in found), *((each, True) for each in closed)]


def _holds_together(unit: Unit, models: list[Model]) -> bool:
    return not coherency(replace(unit, models=tuple(models), place="table"), -TAPE_SLACK)


def _ranked(unit: Unit, ranks: int, gap: float) -> list[Model]:
    """Facing along x, with the largest bases in the middle of the last rank."""
    models, front, placed = largest_first(unit.living)[::-1], 0.0, list[Model]()
    for numbers in np.array_split(np.arange(len(models)), min(ranks, len(models))):
        rank = [models[number] for number in (*numbers[::2], *numbers[1::2][::-1])]
        sizes = np.array([2 * np.abs(_extent(model)).max(axis=0) + gap for model in rank])
        across = sizes[:, 1].cumsum() - sizes[:, 1] / 2 - sizes[:, 1].sum() / 2
        for model, length, y in zip(rank, sizes[:, 0].tolist(), across.tolist(), strict=True):
            placed.append(model.posed(Pose((front - length / 2, y))))
        front -= sizes[:, 0].max()
    middle = (min(model.at[0] for model in placed) + max(model.at[0] for model in placed)) / 2
    return [replace(model, at=(model.at[0] - middle, model.at[1])) for model in placed]


def _extent(model: Model) -> Floats:
    shapes = [model.footprint.shape] + [model.outline.shape] * (model.footprint.shape.reach > SMALL)
    return np.vstack([corners(shape) for shape in shapes])
