"""A move that a player is making: each model as near as can be to where it is pulled."""

import math
from collections.abc import Mapping

import numpy as np
import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.clearance import lattice
from geometry.distance import gap_to
from geometry.shapes import Floats, Point
from rules.core.pieces import Pose
from rules.w40k.rulings.moves.formation import DECIMALS, Formation, Rows, Sheet
from rules.w40k.rulings.moves.proposals import outward_from
from rules.w40k.rulings.moves.reach import reach
from rules.w40k.rulings.moves.routes import Routes, levels
from rules.w40k.rulings.moves.spec import (
    Move,
    Path,
    Paths,
    arrived,
    path_length,
)
from rules.w40k.rulings.placement import surface_at
from rules.w40k.rulings.ranges import measured
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

OFF_LEVEL = 2.5
"""A model keeps to the level that it is pulled at, unless another brings it this many inches nearer."""
_NEARBY = lattice((-0.6, -0.6, 0.6, 0.6), 0.04)
_AROUND = lattice((-3.0, -3.0, 3.0, 3.0), 0.3)


class MoveDraft:
    def __init__(self, position: Position, unit: Unit, move: Move) -> None:
        self.position, self.unit, self.move = position, unit, move
        self.paths: dict[str, Path] = {}
        self.waypoints: dict[str, Path] = {}
        """The start of each path, which later pulls go on from."""
        self._routes = Routes(position, unit, move)

    @property
    def movers(self) -> list[Model]:
        """The models where the draft has them. Those yet to be set up are left out."""
        if not self.move.sets_up:
            return list(arrived(self.unit, self.move, self.paths).living)
        return [model.posed(path[-1]) for model in self.unit.living if (path := self.paths.get(model.id))]

    def restart(self, paths: Paths | None = None) -> None:
        self.paths, self.waypoints = dict(paths or {}), {}

    def add_waypoints(self, models: set[str]) -> None:
        if not self.move.sets_up:
            self.waypoints = self.waypoints | {name: self.paths[name] for name in models & set(self.paths)}

    def travelled(self, model: Model) -> float:
        return path_length(self.unit, self.unit.model(model.id), self.move, self.paths.get(model.id, ()))

    def force(self, goals: Mapping[str, Pose]) -> None:
        """Takes the models straight there, legal or not."""
        forced = {name: (*self.waypoints.get(name, ()), goal) for name, goal in goals.items()}
        self.paths = self.paths | forced

    def line_up(self, at: Point) -> None:
        """Sets the models up in a block round a point, legal or not."""
        models = [m for m in self.unit.living if self.move.kind != "return" or m.id in self.move.models]
        step = 2 * max(measured(model).shape.reach for model in models) + 0.05
        out = step * (1 + math.sqrt(len(models)))
        spots = lattice((-out, -out, out, out), step)
        spots = (spots[np.argsort(np.hypot(*spots.T), kind="stable")] + at).round(DECIMALS).tolist()
        self.restart({m.id: (Pose((x, y), m.facing),) for m, (x, y) in zip(models, spots, strict=False)})

    def pull(self, goals: Mapping[str, Pose]) -> None:
        """Takes each model toward its goal. A whole unit keeps its coherency if it can."""
        fixed = {name: path for name, path in self.paths.items() if name not in goals}
        so_far = fixed | {name: self.waypoints.get(name, ()) for name in goals}
        heights = [0.0, *(goal.elevation for goal in goals.values())]
        formation = Formation(
            self.position, self.unit, self.move, so_far=so_far, heights=heights, routes=self._routes
        )
        formation.facings = lambda model: [goals[model.id].facing]
        frozen = formation.aim.frozen if formation.aim else lambda _: False
        models = [model for model in self.unit.living if model.id in goals and not frozen(model)]
        if not models:
            return
        wanted = np.array([goals[model.id].at for model in models])
        if self.move.sets_up:
            runs, grid = wanted, lattice((*(wanted.min(axis=0) - 3), *(wanted.max(axis=0) + 3)), 0.3)
        else:
            runs = np.array([formation.run(model, goals[model.id]) for model in models])
            alone = len(models) == 1
            grid = formation.spots_in_reach(600) if alone else formation.spots_in_reach()
            grid = np.vstack([grid, _AROUND + runs]) if alone else grid
        # The model that falls furthest short goes first, since the others can wait for it.
        order = outward_from(models[int(np.hypot(*(wanted - runs).T).argmax())], models)
        self._settle(formation, order, goals, np.vstack([runs, grid]), fixed)
        path = self.paths.get(models[0].id)
        if len(models) == 1 and path and math.dist(path[-1].at, runs[0]) > 1e-3:
            self._settle(formation, order, goals, np.vstack([path[-1].at, _NEARBY + path[-1].at]), fixed)

    def _settle(
        self,
        formation: Formation,
        order: list[Model],
        goals: Mapping[str, Pose],
        points: Floats,
        fixed: Paths,
    ) -> None:
        def score(model: Model, sheet: Sheet, rows: Rows) -> Floats:
            goal = goals[model.id]
            return sheet.distances(goal.at, rows) + (sheet.model.elevation != goal.elevation) * OFF_LEVEL

        formation.use_points(points)
        formation.clear(keep_places=False)
        for model in self.unit.living:
            on_table = not self.move.sets_up or model.id in fixed or self.move.kind == "return"
            if on_table and model not in order:
                formation.put(model, fixed.get(model.id, ()) if self.move.sets_up else ())
        together = len(order) == len(self.unit.living) > 1
        for model in order:
            if not (together and formation.place(model, score)):
                formation.place(model, score, in_coherency=False)
        self.paths = self.paths | formation.paths

    def next_level(self, model: Model, floors: int) -> float | None:
        """The level above or below the model's that has a floor under it or beside it."""
        terrain = self.position.terrain
        near = [
            level
            for level in levels(terrain, self.unit, model)
            if level == 0 or gap_to(model.footprint, surface_at(terrain, level)) <= 1.0
        ]
        beyond = [level for level in near if (level - model.elevation) * floors > 0]
        return min(beyond, key=lambda level: abs(level - model.elevation), default=None)


def open_ground(
    position: Position, unit: Unit, move: Move, waypoints: Paths, models: frozenset[str]
) -> dict[float, BaseGeometry]:
    """By level, the ground that these models' bases can end on, going on from their waypoints."""
    by_distance: dict[float, list[Model]] = {}
    for model in unit.living:
        if model.id in models:
            path = waypoints.get(model.id, ())
            spent = math.ceil(round(path_length(unit, model, move, path) * 20, 3)) / 20
            by_distance.setdefault(spent, []).append(model.posed(path[-1]) if path else model)
    found: dict[float, list[BaseGeometry]] = {}
    for spent, group in by_distance.items():
        for each in reach(position, unit, replace(move, bonus=move.bonus - spent), group):
            found.setdefault(each.elevation, []).append(each.ground())
    return {level: shapely.union_all(regions) for level, regions in found.items()}
