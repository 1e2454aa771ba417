"""The table as a grid, with rough sight and walking distances over it."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from geometry.grids import Grid
from geometry.rasters import NEVER, Steps, least_under, nearest_sight, painted, stencil, walked
from geometry.shapes import MM, Flags, Floats, Footprint, Indices, Point, waist
from rules.core.terrain import Terrain, polygon, table_region, whole_areas
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.rulings.moves.passage import Barrier, gait_of, terrain_barriers
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.objectives import objectives
from rules.w40k.rulings.placement import shut_height, surface_at
from rules.w40k.state.units import Model, Unit

FINEST = 0.25
MOST_NODES = 45_000
BORDER = 3.0
"""Off the table all round, so that a block of models that overhangs one edge is not found at the other."""

Walker = tuple[tuple[Barrier, ...], float]
"""What stops a model, and how far its centre keeps from that."""
ON_FOOT: Walker = (), 0.0


def walker_of(terrain: Terrain, unit: Unit, model: Model) -> Walker:
    barriers = terrain_barriers(terrain, gait_of(unit, model, Move("normal")), 0.0)
    radius = max(0.5, math.floor(2 * waist(model.footprint.shape).radius - 0.2) / 2)
    return (barriers, radius) if barriers and not has_keyword(unit, "Fly") else ON_FOOT


class Chart:
    """Its maps have a row for each y. A node's number counts along the rows."""

    def __init__(self, terrain: Terrain, rough: bool) -> None:
        """A `rough` one has a quarter of the nodes, for a first draft."""
        (width, depth), self.terrain, self.rough = terrain.table, terrain, rough
        self.step = (1 + rough) * FINEST * math.ceil(math.sqrt(width * depth / MOST_NODES) / FINEST)
        self.grid = grid = Grid.over((-BORDER, -BORDER, width + BORDER, depth + BORDER), self.step)
        self.blur = self.step / math.sqrt(2)
        """The furthest that a point lies from a node."""
        self.table = self.paint(table_region(terrain))
        self.areas, self.walls = np.zeros(grid.shape, np.int64), np.zeros(grid.shape)
        regions = [area.region for area in whole_areas(terrain) if area.category != "exposed"]
        for number, region in enumerate(regions, 1):
            self.areas[self.paint(region.buffer(-0.04, 1))] = number
        self.to_area = walked(grid, self.paint(shapely.union_all(regions)))
        self._settle_cracks(regions)
        for wall in sorted((f for f in terrain.features if f.category == "dense"), key=shut_height):
            self.walls[self.paint(polygon(wall.outline).buffer(0.04, 1))] = shut_height(wall)
        self.floors = {
            height: self.paint(surface_at(terrain, height)) for height in {e.height for e in terrain.floors}
        }
        self._blocked: dict[Walker, Flags] = {}
        self._to_objectives: dict[Walker, Floats] = {}

    def _settle_cracks(self, regions: list[BaseGeometry]) -> None:
        """A grid would let lines between areas that touch, and miss a crack that is a lane."""
        near = shapely.STRtree(regions).query(np.array(regions, dtype=object), "dwithin", self.step)
        for one, other in near.T[near[0] < near[1]].tolist():
            crack = shapely.shortest_line(regions[one], regions[other])
            if crack.length < MM:
                self.areas[
                    self.paint(shapely.Point(crack.coords[0]).buffer(2 * self.step)) & (self.areas == 0)
                ] = one + 1
            else:
                self.areas[self.paint(crack.buffer(0.6 * self.step))] = 0

    def paint(self, region: BaseGeometry) -> Flags:
        return painted(self.grid, region)

    def node(self, at: Point) -> int:
        row, column = self.grid.nearest(at)
        return row * self.grid.columns + column

    def spots(self, points: Iterable[Point]) -> Flags:
        found = np.zeros(self.grid.shape, dtype=bool)
        found.flat[[self.node(each) for each in points]] = True
        return found

    def shifts(self, offsets: Floats) -> Indices:
        """What each offset in inches adds to a node's number."""
        found: Indices = np.rint(offsets / self.step).astype(np.int64) @ (1, self.grid.columns)
        return found

    def steps(self, inches: Floats) -> Steps:
        found: Steps = np.clip(inches / self.step, 0, NEVER).astype(np.uint8)
        return found

    def under(self, values: Steps, base: Footprint, margin: float) -> Steps:
        """The least within the margin of the base, with its centre on each node."""
        shape = Footprint(base.shape, (0.0, 0.0), base.facing).grown(margin)
        return least_under(values, stencil(self.grid, shape.simplify(0.02)))

    def barred(self, barriers: tuple[Barrier, ...]) -> Flags:
        """The nodes in these barriers, or off the table."""
        if (barriers, 0.0) not in self._blocked:
            cores = shapely.buffer([each.footprint.core for each in barriers], self.blur, quad_segs=1)
            self._blocked[barriers, 0.0] = ~self.table | self.paint(shapely.union_all(cores))
        return self._blocked[barriers, 0.0]

    def walk(self, starts: Flags, walker: Walker = ON_FOOT) -> Floats:
        if walker == ON_FOOT:
            return walked(self.grid, starts)
        if walker not in self._blocked:
            self._blocked[walker] = walked(self.grid, self.barred(walker[0])) < walker[1] - self.blur
        return walked(self.grid, starts, self._blocked[walker])

    def to_objectives(self, walker: Walker = ON_FOOT) -> Floats:
        """For each objective and node, how far a model's centre has to go to be in range."""
        if walker not in self._to_objectives:
            goals = objectives(self.terrain)
            found = self._to_objectives[walker] = np.zeros((len(goals), self.table.size))
            for row, goal in enumerate(goals):
                if walker == ON_FOOT:
                    region = goal.region.buffer(goal.radius + goal.range) if goal.marker else goal.region
                    found[row] = self.walk(self.paint(region)).ravel()
                else:
                    near = self.to_objectives()[row].reshape(self.grid.shape) <= walker[1]
                    found[row] = self.walk(near, walker).ravel() + walker[1]
        return self._to_objectives[walker]

    def sight(
        self, sources: list[Flags], eyes: list[float], tops: list[float], wanted: Flags, turns: int
    ) -> Steps:
        on_table = [each & self.table for each in sources]
        return nearest_sight(self.areas, self.walls, on_table, np.array(eyes), np.array(tops), wanted, turns)


@lru_cache(maxsize=3)
def chart_of(terrain: Terrain, rough: bool) -> Chart:
    return Chart(terrain, rough)
