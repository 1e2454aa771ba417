"""An outer bound of the poses that a way of acting can end in: never less than any legal move gives.

Whatever is not exact errs towards the enemy. A model is routed as the widest circle in its base, moves in a
row share one distance, and climbing over terrain costs its height up and down, wherever that is done.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.caches import bytes_of, weighed
from geometry.proof.ground import Ground, Keep, Trip
from geometry.shapes import EPSILON, OUTLINE_ERROR, Footprint, Shape, inradius
from geometry.sweeps import Obstacles, Sweep
from geometry.traced import grown
from rules.core.terrain import Terrain, table_region
from rules.w40k.abilities.in_force import all_have, detection_change
from rules.w40k.analysis.arrivals import kept_away
from rules.w40k.analysis.exposure.keeps import beyond, footing_keeps, in_full, keeps_of, kept_to
from rules.w40k.analysis.next_turn import Way
from rules.w40k.rulings.limits import LEVEL, AtEdge, Beside, Inside, Limit, areas
from rules.w40k.rulings.moves.passage import Gait, gait_of, terrain_barriers
from rules.w40k.rulings.moves.room import BESIDE, Room
from rules.w40k.rulings.moves.spec import DISEMBARKS, allowance, maximum
from rules.w40k.rulings.placement import (
    blank,
    infiltration_limits,
    may_climb,
    solids,
    surface_at,
    zone_limits,
)
from rules.w40k.rulings.ranges import measured, measured_span, vertical
from rules.w40k.rulings.sight.spots import terrain_prover
from rules.w40k.state.position import hull_of
from rules.w40k.state.units import Model

_SKIN = 3 * OUTLINE_ERROR
"""The ruling on a path lets a base this far into a wall."""
_STEP = 0.45


def strides(way: Way) -> tuple[Way, tuple[Way, ...]]:
    """The way in which it last stood or was set up, and the moves that follow."""
    if way.move is None or way.move.sets_up or way.before is None:
        return way, ()
    first, earlier = strides(way.before)
    return first, (*earlier, way)


def starts_on_table(way: Way) -> bool:
    """Whether it, or its transport, sets off from where it stands."""
    return starts_on_table(way.before) if way.before else way.move is None


def alike(way: Way, models: Iterable[Model]) -> list[tuple[Model, ...]]:
    """The models in groups that differ only in where they start."""
    groups: dict[object, list[Model]] = {}
    for model in models:
        groups.setdefault(_likeness(way, model), []).append(model)
    return [tuple(group) for group in groups.values()]


@lru_cache(maxsize=4096)
def _likeness(way: Way, model: Model) -> object:
    moves = tuple(_moves(way, model))
    spotting = detection_change(way.acting, model, looking=True)
    fixed = way.move is None or (starts_on_table(way) and not model.profile.M and not strides(way)[0].move)
    stance = (model.elevation, model.facing * _has_facing(model)) if fixed else None
    return blank(replace(model, elevation=0.0)), may_climb(way.unit, model), moves, spotting, stance


def _has_facing(model: Model) -> bool:
    return not (model.footprint.radius and model.outline.radius)


def _moves(way: Way, model: Model) -> Iterator[tuple[Gait, float]]:
    for each in strides(way)[1] if model.profile.M else ():
        assert each.move is not None
        yield gait_of(each.unit, model, each.move), allowance(each.unit, model, each.move)


@lru_cache(maxsize=4096)
def grounds(way: Way, models: tuple[Model, ...], slack: float = 0.0) -> tuple[Ground, ...]:
    """One for each level on which models that are `alike` may end.

    A `slack` above 0 lets them start so far from where they stand. One below 0 takes that off their move.
    """
    slack = slack if starts_on_table(way) else min(slack, 0.0)
    terrain, model, first = way.table.terrain, models[0], strides(way)[0]
    moves = list(_moves(way, model))
    if not moves and first.move is None:
        keeps = footing_keeps(terrain, model, model.elevation) if slack > 0 else ()
        trip = Trip(shapely.MultiPoint([each.at for each in models]), max(slack, 0.0))
        return (replace(_ground(model, model.elevation, [trip], keeps), facing=model.facing),)
    levels = _levels(terrain, model.footprint.shape) if may_climb(way.unit, model) else (0.0,)
    if not moves:
        placed = ((level, each) for level in levels for each in _set_ups(first, model, level, slack))
        return tuple(_ground(model, level, [Trip(region)], keeps) for level, (region, keeps) in placed)
    starts: list[tuple[float, BaseGeometry]]
    if first.move is None:
        heights = {each.elevation for each in models}
        starts = [
            (h, shapely.MultiPoint([m.at for m in models if m.elevation == h])) for h in sorted(heights)
        ]
    else:
        starts = [(level, region) for level in levels for region, _ in _set_ups(first, model, level, 0.0)]
    gait = max((gait for gait, _ in moves), key=lambda each: (each.flying, each.step))
    inches, here = sum(each for _, each in moves) + slack + EPSILON, () if first.move else models
    found = []
    for level in levels:
        trips = [t for each in starts for t in _trips(terrain, model, here, gait, inches, *each, level)]
        found += [_ground(model, level, trips, footing_keeps(terrain, model, level))] * bool(trips)
    return tuple(found)


def leading_to(way: Way, model: Model, goal: Model, spare: float) -> Iterator[Ground]:
    """The poses of a set-up from which the move that follows may get to the goal, with some to spare."""
    (first, _), ((gait, inches),) = strides(way), _moves(way, goal)
    terrain, end = way.table.terrain, shapely.Point(goal.at)
    for ground in grounds(first, (model,)):
        if trips := tuple(_trips(terrain, goal, (), gait, inches - spare, goal.elevation, end, ground.foot)):
            yield replace(ground, trips=trips)


def _ground(model: Model, level: float, trips: Sequence[Trip], keeps: tuple[Keep, ...]) -> Ground:
    heights = level, level + model.height, measured_span(replace(model, elevation=level))[1]
    keeps = tuple(each for keep in keeps for each in in_full(keep))
    return Ground(model.outline.shape, measured(model).shape, *heights, tuple(trips), keeps)


@lru_cache(maxsize=256)
def _levels(terrain: Terrain, base: Shape) -> tuple[float, ...]:
    """The ground, and each height at which something may be broad enough to bear the base."""

    def bears(height: float) -> bool:
        parts = shapely.get_parts(surface_at(terrain, height))
        # Teeth are very slow to shrink.
        parts = np.where(shapely.get_num_coordinates(parts) > 40, shapely.convex_hull(parts), parts)
        return not np.all(shapely.is_empty(shapely.buffer(parts, 0.01 - 0.98 * inradius(base))))

    return 0.0, *(h for h in sorted({solid.height for solid in solids(terrain)}) if h > LEVEL and bears(h))


def _trips(
    terrain: Terrain,
    model: Model,
    standing: Sequence[Model],
    gait: Gait,
    inches: float,
    start: float,
    starts: BaseGeometry,
    end: float,
) -> Iterator[Trip]:
    """One for each height that a route may climb to: nothing lower than that need stop it."""
    radius, before = inradius(model.footprint.shape) - _SKIN, None
    width, depth = terrain.table
    # A model that has been left in a wall or over the edge can get away.
    astray = any(Sweep(each.footprint, each.at).beyond(width, depth) > EPSILON for each in standing)
    box = None if astray else (radius, radius, width - radius, depth - radius)
    near = starts.envelope
    for top in sorted({max(start, end), *(s.height for s in solids(terrain) if s.height > max(start, end))}):
        climbed = top if top == max(start, end) else max(top - LEVEL, start, end)
        left = inches - (0.0 if gait.flying else 2 * climbed - start - end)
        if left < 0:
            return
        parts = _barriers(terrain, gait, top) if radius > 0 else ()
        if parts:
            stuck = _stuck_in(parts, tuple(each.footprint for each in standing))
            close = shapely.dwithin(near, [part.core for part in parts], left + radius)
            parts = tuple(part for index, part in enumerate(parts) if close[index] and index not in stuck)
        if before is None or _opens(before, parts, near, left + radius):
            yield Trip(starts, left, parts, radius, box) if parts else Trip(starts, left)
            before = parts
        if not parts:
            return


@lru_cache(maxsize=256)
def _stuck_in(barriers: tuple[Footprint, ...], bases: tuple[Footprint, ...]) -> set[int]:
    obstacles = Obstacles(barriers)
    return {index for base in bases for index in obstacles.under(base)}


def _opens(
    before: Sequence[Footprint], now: Sequence[Footprint], starts: BaseGeometry, inches: float
) -> bool:
    """Whether a barrier that has gone was near enough to matter."""
    return any(part.core.distance(starts) <= inches for part in set(before) - set(now))


@lru_cache(maxsize=256)
def _barriers(terrain: Terrain, gait: Gait, top: float) -> tuple[Footprint, ...]:
    """What stops it at every level from the ground to this one."""
    low = {each.footprint for each in terrain_barriers(terrain, gait, 0.0)}
    return tuple(each.footprint for each in terrain_barriers(terrain, gait, top) if each.footprint in low)


def _set_ups(
    way: Way, model: Model, level: float, slack: float
) -> Iterator[tuple[BaseGeometry, tuple[Keep, ...]]]:
    """Each choice of limits that a set-up has, with a region round the centres that obey them."""
    unit, move, ride, terrain = way.unit, way.move, way.before, way.table.terrain
    assert move is not None
    model = replace(model, elevation=level)
    position = (
        way.table.holding(unit, ride.acting) if ride and move.kind in DISEMBARKS else way.table.holding(unit)
    )
    room, table = Room(position, unit, move, model), table_region(terrain)
    limits = [limit for limit in room.bounds() if not isinstance(limit, Beside)]
    choices: list[tuple[BaseGeometry, list[Limit]]] = [(table, limits)]
    if ride and move.kind in DISEMBARKS:
        limits += room.neighbours(table.bounds) if not (ride.move or slack > 0) else ()
        choices = [(near, limits + more) for near, more in _beside(way, ride, room, model, slack)]
    elif move.kind == "deploy":
        choices = [(table, [*zone_limits(terrain, unit.side, room.model)])]
        if all_have(unit, "Infiltrators"):
            choices.append((table, [*infiltration_limits(position, unit, room.model)]))
    spare = max(0.0, -slack) / 10
    for region, each in ((r, more) for r, some in choices for more in kept_away(way, room, some, spare)):
        for edge in (limit for limit in each if isinstance(limit, AtEdge)):
            region = areas(region & beyond(edge.edge, edge.shape.reach + LEVEL))
        keeps = (*keeps_of(each), *footing_keeps(terrain, model, level))
        if not (centres := _centres_kept(region, keeps)).is_empty:
            yield centres, keeps


_centres_kept = weighed(1024, bytes_of)(kept_to)


def _beside(
    way: Way, ride: Way, room: Room, model: Model, slack: float
) -> Iterator[tuple[BaseGeometry, list[Limit]]]:
    """Out of a transport, wherever and however it may stand (18.04, 03.02.02)."""
    assert way.move is not None
    large, hull = room.too_large_to_disembark(), hull_of(ride.unit)
    inches = BESIDE if large else maximum(way.unit, model, way.move)
    for level, covered in _covered(ride):
        up = vertical(model, replace(hull, elevation=level))
        if up <= inches + EPSILON and (across := math.sqrt(max(0.0, inches**2 - up**2)) + slack) >= 0:
            if large:
                yield beyond(covered, across + model.footprint.shape.reach), []
            else:
                near = beyond(covered, across)
                yield near, [Inside(way.move.rule, "", measured(model).shape, near)]


@weighed(256, lambda found: sum(bytes_of(region) for _, region in found))
def _covered(ride: Way) -> tuple[tuple[float, BaseGeometry], ...]:
    """On each level, the ground that some part of a transport can be on."""
    hull = hull_of(ride.unit)
    if ride.move is None:
        own = measured(hull)
        return ((hull.elevation, beyond(own.core, own.radius) if own.radius else own.core.convex_hull),)
    found = ((each.foot, _ground_covered(ride.table.terrain, each)) for each in grounds(ride, (hull,)))
    return tuple((level, region) for level, region in found if not region.is_empty)


def outer_cover(way: Way) -> BaseGeometry:
    """Holds all the ground that some part of a unit can be on after its move, seen from above."""
    every = (ground for group in alike(way, way.unit.living) for ground in grounds(way, group))
    return shapely.union_all([_ground_covered(way.table.terrain, each) for each in dict.fromkeys(every)])


@weighed(512, bytes_of)
def _ground_covered(terrain: Terrain, ground: Ground) -> BaseGeometry:
    if any(trip.barriers for trip in ground.trips):
        speck = Shape.round(0.1)
        keeps = tuple(replace(keep, shape=Shape.round(2 * inradius(keep.shape))) for keep in ground.keeps)
        region = terrain_prover(terrain).centres(replace(ground, silhouette=speck, base=speck, keeps=keeps))
        region = shapely.union_all(
            [shapely.Polygon(part.exterior) for part in shapely.get_parts(region) if part.area]
        )
    else:
        trips = (beyond(trip.starts, trip.inches) for trip in ground.trips)
        region = kept_to(shapely.union_all(list(trips)), ground.keeps)
    shape = ground.base
    binding = [keep for keep in ground.keeps if keep.shape == shape]
    if region.is_empty or not binding or shape.kind in ("round", "outline"):
        return region if region.is_empty else beyond(region, shape.reach)
    # A straight line joins each part of the hull to its centre, and passes through no wall.
    done, whole = inradius(shape), beyond(region, shape.reach)
    region = beyond(region, done)
    while done < shape.reach:
        wider, done = beyond(region, _STEP) & whole, done + _STEP
        for keep in binding:
            wider = wider & keep.region.buffer(OUTLINE_ERROR, 1) if keep.inside else wider - _core(keep)
        parts = shapely.get_parts(areas(wider))
        region = shapely.MultiPolygon(list(parts[shapely.intersects(parts, region)]))
    return region


@weighed(64, bytes_of)
def _core(keep: Keep) -> BaseGeometry:
    return grown(keep.region, -OUTLINE_ERROR, quad_segs=1)
