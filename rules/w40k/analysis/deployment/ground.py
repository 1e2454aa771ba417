"""A side's zone as a grid of quarter inches, on which the rulings' room and packer set units down."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from geometry.clearance import Clearance, centres_inside
from geometry.shapes import OUTLINE_ERROR, Floats, Point
from rules.core.pieces import Pose
from rules.core.stored import Side, opponent
from rules.core.terrain import Terrain, polygon, table_region
from rules.w40k.rulings.coherency import LINK, SPAN, coherent
from rules.w40k.rulings.limits import SHY, Apart
from rules.w40k.rulings.moves.formation import Formation, Rows, Sheet
from rules.w40k.rulings.moves.room import Room, end_violations
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.placement import blank, footing, turns_freely
from rules.w40k.rulings.ranges import measured
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

DEPLOY = Move("deploy")
STEP = 0.25
"""Spots lie on quarter inches, which a tape measure can find."""
PULL = 0.15
"""What an inch from a unit's first model costs another of its models, so that it keeps together."""
TAPE_SLACK = 0.25
"""Kept in hand on coherency, since no one sets models down exactly."""
BULKY = 2.0
"""Bases that reach this far from their centre choose first, as few spots hold them."""

Mask = NDArray[np.bool_]
Window = tuple[slice, slice]
Cell = tuple[int, int]


def zone_of(terrain: Terrain, side: Side) -> BaseGeometry:
    """The side's zone, or on a table without one its half: the attacker's is the lower."""
    outline = terrain.zones.of(side)
    if outline and (zone := polygon(outline) & table_region(terrain)).area > 0:
        return zone
    width, depth = terrain.table
    return shapely.box(0, depth / 2, width, depth if side == "attacker" else 0)


def is_legal(position: Position, unit_id: str) -> bool:
    """Whether the unit stands as a deployment must (03.02)."""
    unit = position.unit(unit_id)
    return not unit.on_table or (coherent(unit) and not end_violations(position, unit, DEPLOY, unit))


class Ground:
    def __init__(self, terrain: Terrain, side: Side) -> None:
        self.terrain = terrain
        self.zone = zone_of(terrain, side)
        left, top, right, bottom = self.zone.bounds
        self.xs = np.arange(np.ceil(left / STEP), np.floor(right / STEP) + 1) * STEP
        self.ys = np.arange(np.ceil(top / STEP), np.floor(bottom / STEP) + 1) * STEP
        self.x, self.y = np.meshgrid(self.xs, self.ys)
        self.points = np.stack([self.x, self.y], axis=-1)
        self.inside: Mask = shapely.contains_xy(self.zone, self.x, self.y)

        enemy = zone_of(terrain, opponent(side))
        front = self.zone.boundary - table_region(terrain).boundary.buffer(10 * OUTLINE_ERROR)
        self.depth = self.distance_to(enemy if front.is_empty else front)
        """How far each spot lies behind the front line."""
        across = (enemy.centroid.x - self.zone.centroid.x) * (bottom - top)
        down = (enemy.centroid.y - self.zone.centroid.y) * (right - left)
        sideways = abs(across) >= abs(down)
        self.facing = (0.0 if across > 0 else 180.0) if sideways else (90.0 if down > 0 else 270.0)
        """Towards the enemy, square to the table."""

    def distance_to(self, region: BaseGeometry) -> Floats:
        found = np.full(self.x.shape, 1000.0)
        spots = shapely.points(self.points[self.inside])
        found[self.inside] = shapely.distance(spots, shapely.simplify(region, 0.05))
        return found

    def spot(self, row: int, column: int) -> Point:
        return float(self.xs[column]), float(self.ys[row])

    def cells(self, points: Floats) -> tuple[Rows, Rows]:
        return self.ys.searchsorted(points[:, 1]), self.xs.searchsorted(points[:, 0])

    def window(self, low: Point, high: Point, margin: float) -> Window:
        top, bottom = self.ys.searchsorted((low[1] - margin, high[1] + margin + SHY))
        left, right = self.xs.searchsorted((low[0] - margin, high[0] + margin + SHY))
        return slice(top, bottom), slice(left, right)

    def facings(self, models: Sequence[Model]) -> list[float]:
        """Towards the enemy first. Models that are not round may fit only when turned."""
        turns = (0,) if all(map(turns_freely, models)) else (0, 90, 45, -45)
        return [(self.facing + turn) % 360 for turn in turns]

    def clear_of_terrain(self, model: Model) -> Mask:
        return _clear_of_terrain(self, blank(model), 0.0 if turns_freely(model) else model.facing)

    def rooms(self, position: Position, unit: Unit, models: Sequence[Model], spacing: float) -> list[Mask]:
        """Where each model could stand, `spacing` clear of other units. They all face one way."""
        found = {}
        for kind, model in {blank(model): model for model in models}.items():
            room = found[kind] = self.clear_of_terrain(model).copy()
            for limit in Room(position, unit, DEPLOY, model, spacing).neighbours(self.zone.bounds):
                window, clear = _clear_of(self, limit, model.facing)
                room[window] &= clear
        return [found[blank(model)] for model in models]

    def seeds(self, cost: Floats, count: int, spacing: float) -> Iterator[Cell]:
        """The cheapest spots that lie at least `spacing` from each other."""
        left = cost.copy()
        for _ in range(count if left.size else 0):
            row, column = map(int, np.unravel_index(left.argmin(), left.shape))
            if not np.isfinite(left[row, column]):
                return
            yield row, column
            left[self.window(self.spot(row, column), self.spot(row, column), spacing)] = np.inf

    def grown(
        self, position: Position, unit: Unit, costs: dict[Model, Floats], seeds: Iterable[Cell]
    ) -> Iterator[list[Cell]]:
        """From each seed that serves: the first model on it, and each next one on its cheapest spot.

        A cost is infinite where that model has no room.
        """
        first, *rest = costs
        by_id = {model.id: cost for model, cost in costs.items()}
        formation = Formation(position, unit, DEPLOY, heights=[0.0], slack=TAPE_SLACK)
        formation.facings = lambda _: [first.facing]
        out = min(SPAN, LINK * len(costs)) + 2 * measured(first).shape.reach

        def spots(model: Model) -> Floats:
            window = self.window(at, at, out)
            return self.points[window][np.isfinite(by_id[model.id][window])]

        def price(model: Model, sheet: Sheet, rows: Rows) -> Floats:
            return by_id[model.id][self.cells(sheet.points[rows])] + PULL * sheet.distances(at, rows)

        for seed in seeds:
            at = self.spot(*seed)
            formation.use_spots(spots)
            formation.clear(keep_places=False)
            formation.put(first, (Pose(at, first.facing),))
            if all(formation.place(model, price) for model in rest):
                rows, columns = self.cells(np.array([path[0].at for path in formation.paths.values()]))
                yield list(zip(rows.tolist(), columns.tolist(), strict=True))


@lru_cache(maxsize=256)
def _clear_of_terrain(ground: Ground, model: Model, facing: float) -> Mask:
    model = model.posed(Pose(model.at, facing))
    room = footing(ground.terrain, model) & centres_inside(ground.zone, measured(model))
    shapely.prepare(room)
    return shapely.intersects_xy(room, ground.x, ground.y)


@lru_cache(maxsize=1024)
def _clear_of(ground: Ground, limit: Apart, facing: float) -> tuple[Window, Mask]:
    if not limit.others:
        return (slice(0), slice(0)), np.ones((0, 0), dtype=bool)
    others = Clearance(limit.others, limit.part(facing))
    low, high = others.centres.min(axis=0), others.centres.max(axis=0)
    window = ground.window(tuple(low), tuple(high), others.reach.max() + limit.inches + SHY)
    points = ground.points[window]
    return window, others.free(points.reshape(-1, 2), limit.inches + SHY).reshape(points.shape[:2])


@lru_cache(maxsize=4)
def ground_of(terrain: Terrain, side: Side) -> Ground:
    return Ground(terrain, side)
