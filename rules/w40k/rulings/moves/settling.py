"""Standing a unit legally as near as can be to where a player put it by hand, and filling a floor."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache

import numpy as np
import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.clearance import lattice
from geometry.shapes import Flags, Floats, Point, turned
from rules.core.pieces import Pose
from rules.core.terrain import polygon
from rules.w40k.abilities.in_force import all_have
from rules.w40k.rulings.coherency import coherent
from rules.w40k.rulings.limits import trimmed
from rules.w40k.rulings.moves.draft import OFF_LEVEL
from rules.w40k.rulings.moves.formation import DECIMALS, Formation, Rows, Score, Sheet
from rules.w40k.rulings.moves.proposals import middle_of, nearest_to, outward_from
from rules.w40k.rulings.moves.room import largest_first
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.placement import (
    base_limits,
    blank,
    footing,
    is_deploying,
    placement,
    surface_at,
    zone_limits,
)
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

SLIDE = 3.0
"""How far beyond the ground that the unit covers a model may be put."""
_MOST_SPOTS = 6000


def settled(position: Position, poses: Mapping[str, Pose]) -> dict[str, Pose]:
    """The poses, with those that break a rule moved to the nearest that do not.

    A whole unit is also brought into coherency. One for which there is no room stays as it was put.
    """
    position, found = position.placed(poses), dict(poses)
    for unit in position.on_table():
        if in_hand := {model.id for model in unit.living if model.id in poses}:
            mended = _Settling(position, unit).mended(in_hand)
            position, found = position.placed(mended), found | mended
    return found


def filling(position: Position, unit: Unit, level: float, near: Point) -> dict[str, Pose]:
    """As many models as fit on the floor at `level` that is nearest the point, and the rest below it."""
    floors = shapely.get_parts(surface_at(position.terrain, level))
    floor = min(floors, key=shapely.Point(near).distance, default=None)
    return {} if floor is None else _Settling(position, unit).filled(floor, level)


class _Settling:
    """No move is being made, so a model may stand beside an enemy. Only `placement` binds it."""

    def __init__(self, position: Position, unit: Unit) -> None:
        self._position, self._unit = position, unit
        self._formation = Formation(position, unit, Move("deploy"))
        self._formation.facings = lambda model: [model.facing]
        self._zoned = False

    def _keep_to_zone(self, at: Point) -> None:
        """A unit that is put well outside its zone is meant to be there."""
        zone = self._position.terrain.zones.of(self._unit.side)
        inside = bool(zone) and polygon(zone).covers(shapely.Point(at))
        roams = all_have(self._unit, "Infiltrators")
        self._zoned = inside and not roams and is_deploying(self._position, self._unit.side)

    def _spots(self, model: Model, ground: BaseGeometry, wanted: Sequence[Point] = ()) -> Floats:
        """A grid over the model's room, with the corners of that and the points nearest those wanted."""
        position, unit, kind = self._position, self._unit, blank(model)
        reach = ground.buffer(model.footprint.shape.reach).bounds
        zone = zone_limits(position.terrain, unit.side, kind) if self._zoned else ()
        limits = [*base_limits(position, unit, kind, reach), *zone]
        room = trimmed(footing(position.terrain, model, ground), limits, model.facing).buffer(-1e-3)
        if room.is_empty:
            return np.zeros((0, 2))
        grid = lattice(room.bounds, max(0.04, math.sqrt(room.envelope.area / _MOST_SPOTS)))
        nearest = shapely.get_coordinates(shapely.shortest_line(room, [*map(shapely.Point, wanted)]))
        edge = shapely.get_coordinates(shapely.segmentize(room.simplify(2e-4).boundary, 0.1))
        inside = grid[shapely.intersects_xy(room, grid[:, 0], grid[:, 1])]
        return np.vstack([nearest[::2], edge, inside]).round(DECIMALS)

    def _poses(self) -> dict[str, Pose]:
        return {name: path[-1] for name, path in self._formation.paths.items()}

    def _faulty(self, unit: Unit) -> set[str]:
        return {name for each in placement(self._position, unit, zone=self._zoned) for name in each.models}

    def _standing(self, poses: Mapping[str, Pose]) -> Unit:
        return self._position.placed(poses).unit(self._unit.id)

    def mended(self, in_hand: Collection[str]) -> dict[str, Pose]:
        models, formation = self._unit.living, self._formation
        held = [model for model in models if model.id in in_hand]
        self._keep_to_zone(middle_of(held))
        faulty, whole = self._faulty(self._unit), len(held) == len(models)
        if faulty and not whole:
            # Of two bases that overlap, only the first is named.
            faulty |= self._faulty(replace(self._unit, models=models[::-1]))
        faulty.intersection_update(in_hand)
        if not faulty and (not whole or coherent(self._unit)):
            return {}
        wanted = [model.at for model in held]
        out = SLIDE + max(model.footprint.shape.reach for model in held)
        ground = shapely.MultiPoint(wanted).envelope.buffer(out, quad_segs=2)
        formation.use_spots(lambda model: self._spots(model, ground, wanted))
        for _ in self._drafts(faulty, whole):
            poses = {name: pose for name, pose in self._poses().items() if name in in_hand}
            after = self._standing(poses)
            if self._faulty(after).isdisjoint(in_hand) and (not whole or coherent(after)):
                return poses
        return {}

    def _drafts(self, faulty: set[str], whole: bool) -> Iterator[None]:
        """Each disturbs the unit more than the last."""
        models, formation = self._unit.living, self._formation

        def nearest(model: Model, sheet: Sheet, rows: Rows) -> Floats:
            climb = sheet.model.elevation - model.elevation
            return sheet.distances(model.at, rows) + (math.inf if climb > 0 else OFF_LEVEL * (climb < 0))

        sound = [model for model in models if model.id not in faulty]
        formation.adopt({model.id: (model.pose,) for model in sound})
        lost = largest_first([model for model in models if model.id in faulty])
        if all(formation.place(model, nearest, in_coherency=whole) for model in lost):
            yield
        if not whole:
            return
        middle = middle_of(models)
        for first in sorted(models, key=lambda model: math.dist(model.at, middle))[:3]:
            formation.clear(keep_places=False)
            formation.standing = [None if model.id in faulty else model for model in models]
            if all(formation.place(model, nearest) for model in outward_from(first, models)):
                yield
        formation.clear(keep_places=False)
        if all(formation.place(model, _below(middle, 0.0)) for model in largest_first(models)):
            yield

    def filled(self, floor: BaseGeometry, level: float) -> dict[str, Pose]:
        models, formation = self._unit.living, self._formation
        middle = floor.centroid.x, floor.centroid.y
        self._keep_to_zone(middle)
        out = SLIDE + 1.5 * math.sqrt(len(models))
        around = floor.envelope.buffer(out, quad_segs=2)
        formation.use_spots(lambda m: self._spots(m, floor if m.elevation == level else around))
        best: tuple[int, dict[str, Pose]] = (0, {})
        order, below = largest_first(models)[::-1], self._inside(middle, _below(middle, level))
        for score in _sweeps(floor, level):
            formation.clear(keep_places=False)
            left = [model for model in order if not formation.place(model, score)]
            if (up := len(models) - len(left)) > best[0]:
                rest = all(formation.place(model, below) for model in left[::-1])
                best = (up, self._poses()) if rest else best
            if best[0] == len(models):
                break
        return best[1]

    def _inside(self, middle: Point, score: Score) -> Score:
        """The far side of a wall may be nearer, but the player put the unit in the ruin."""
        features = self._position.terrain.features
        walls = shapely.union_all([polygon(each.outline) for each in features if each.category == "dense"])
        shapely.prepare(walls)

        @cache
        def outside(sheet: Sheet) -> Flags:
            ends = np.stack([sheet.points, np.broadcast_to(middle, sheet.points.shape)], axis=1)
            return np.asarray(shapely.intersects(walls, shapely.linestrings(ends)))

        return lambda model, sheet, rows: score(model, sheet, rows) + SLIDE * outside(sheet)[rows]


def _below(middle: Point, level: float) -> Score:
    """Near the point, and as low as coherency allows."""
    near = nearest_to(middle)

    def score(model: Model, sheet: Sheet, rows: Rows) -> Floats:
        height = sheet.model.elevation
        return near(model, sheet, rows) + (math.inf if height > level else 10 * height)

    return score


def _sweeps(floor: BaseGeometry, level: float) -> Iterator[Score]:
    """Ways to pack the floor: from its middle, and then in rows from each corner along each side."""
    (x0, y0), (x1, y1) = shapely.get_coordinates(floor.minimum_rotated_rectangle)[:2]
    heading = math.degrees(math.atan2(y1 - y0, x1 - x0))

    def on_it(cost: Score) -> Score:
        return lambda m, sheet, rows: (
            cost(m, sheet, rows) + (0 if sheet.model.elevation == level else math.inf)
        )

    def rows_along(degrees: float) -> Score:
        way = np.array(turned((1.0, 0.0), degrees))
        return lambda model, sheet, rows: sheet.points[rows] @ way

    def squared(degrees: float) -> Score:
        """Rows in which no base nestles between two of the row before."""
        way, along = np.array(turned((1.0, 0.0), degrees)), rows_along(degrees + 90)

        def cost(model: Model, sheet: Sheet, rows: Rows) -> Floats:
            depth = sheet.points @ way
            row = np.round((depth[rows] - depth.min()) / (2 * model.footprint.shape.reach))
            return np.asarray(1e3 * row + 2 * along(model, sheet, rows) + depth[rows])

        return cost

    yield on_it(nearest_to((floor.centroid.x, floor.centroid.y)))
    for quarter in range(0, 360, 90):
        yield from map(on_it, (squared(heading + quarter), rows_along(heading + quarter + 5)))
