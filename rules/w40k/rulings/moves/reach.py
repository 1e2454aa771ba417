"""The ground on which models can end a move, at each level and facing."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.clearance import centres_near
from geometry.shapes import waist
from rules.core.pieces import Pose
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.rulings.limits import trimmed
from rules.w40k.rulings.moves.passage import gait_of
from rules.w40k.rulings.moves.room import Room
from rules.w40k.rulings.moves.routes import Journey, Routes, levels
from rules.w40k.rulings.moves.spec import Move, allowance
from rules.w40k.rulings.placement import overhang_limits
from rules.w40k.rulings.ranges import measured
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

FACINGS = 8
"""A base that is not round is tried at this many facings in each half turn."""
_START_SPACING, _START_ERROR = 1.0, 0.03


class Reach(Struct, frozen=True):
    """Where the centre of one of `models` can end, at one level and facing."""

    models: tuple[Model, ...]
    elevation: float
    facing: float
    region: BaseGeometry

    def ground(self) -> BaseGeometry:
        """What the base can cover from those centres, for drawing."""
        base = self.models[0].footprint
        if base.radius:
            return self.region.buffer(base.radius)
        # Growing by the base turned about gives the base's own sweep, also for a lopsided outline.
        return centres_near(self.region.simplify(0.04), replace(base, facing=self.facing + 180))


def reach(
    position: Position,
    unit: Unit,
    move: Move,
    models: Sequence[Model] | None = None,
    starts: Sequence[Reach] = (),
) -> tuple[Reach, ...]:
    """Where each model could legally end if the rest of its unit kept out of its way and in coherency.

    It sets off from where it stands, or from anywhere in `starts`. Models that are alike share their regions.
    For a base that is not round, the regions hold every spot in reach, and may add some that it has no
    room to turn on the way to; `Routes.route` tells them apart.
    """
    if has_keyword(unit, "Aircraft") and not move.sets_up:
        move = Move("normal", distance=0.0)
    routes = Routes(position, unit, move)
    found: list[Reach] = []
    for group in alike(unit, move, unit.living if models is None else models):
        journeys = [] if move.sets_up else journeys_of(routes, group, starts)
        for level in levels(position.terrain, unit, group[0]):
            stayed = (each.region for each in _starts_of(group, starts) if each.elevation == level)
            within = shapely.union_all([*(each.region(level) for each in journeys), *stayed])
            found += fitted(position, unit, move, group, level, None if move.sets_up else within)
    return tuple(found)


def fitted(
    position: Position, unit: Unit, move: Move, group: list[Model], level: float, within: BaseGeometry | None
) -> Iterator[Reach]:
    """The centres `within` a region at which models that are alike have room to end."""
    first = group[0]
    if within is not None and within.is_empty:
        return
    # Other models leave a round base the same room at every facing. Only walls heed its silhouette.
    round_ = first.footprint.radius and measured(first) == first.footprint
    bare = replace(first, silhouette=None, elevation=level)
    shared = Room(position, unit, move, bare).region(within) if round_ else None
    for facing in facings_of(first):
        posed = first.posed(Pose(first.at, facing, level))
        if shared is None:
            region = Room(position, unit, move, posed).region(within)
        else:
            region = trimmed(shared, overhang_limits(position.terrain, posed), facing)
        if not region.is_empty:
            yield Reach(tuple(group), level, facing, region)


def _starts_of(group: list[Model], starts: Sequence[Reach]) -> list[Reach]:
    ids = {model.id for model in group}
    return [each for each in starts if any(model.id in ids for model in each.models)]


def alike(unit: Unit, move: Move, models: Sequence[Model]) -> list[list[Model]]:
    """The models in groups that get about in the same way."""
    groups: dict[object, list[Model]] = {}
    for model in models:
        level = model.elevation if unit.on_table else 0.0
        key = model.base, model.silhouette, model.keywords, gait_of(unit, model, move), level
        groups.setdefault((*key, allowance(unit, model, move)), []).append(model)
    return list(groups.values())


def facings_of(model: Model) -> list[float]:
    """The facings worth telling apart, its own first."""
    kinds = {model.footprint.shape.kind, model.outline.shape.kind}
    count = 1 if kinds == {"round"} else 2 * FACINGS if "outline" in kinds else FACINGS
    return [(model.facing + step * 180 / FACINGS) % 360 for step in range(count)]


def journeys_of(routes: Routes, group: list[Model], starts: Sequence[Reach] = ()) -> list[Journey]:
    """The routes on for models that are alike, from where they stand or from the edges of `starts`."""
    unit, move, first = routes.passage.unit, routes.passage.move, group[0]
    points = {first.elevation: np.array([m.at for m in group])} if unit.on_table and not starts else {}
    earlier = _starts_of(group, starts)
    for level in {each.elevation for each in earlier}:
        region = shapely.union_all([each.region for each in earlier if each.elevation == level])
        edge = shapely.segmentize(region.simplify(_START_ERROR), _START_SPACING)
        points[level] = np.unique(shapely.get_coordinates(edge), axis=0)
    budget, base = allowance(unit, first, move), waist(first.footprint.shape)
    return [
        Journey(routes, replace(first, elevation=level), each, np.full(len(each), budget), base)
        for level, each in points.items()
    ]
