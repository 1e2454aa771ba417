"""The ground that a way of acting can take a unit to."""

import math
from collections.abc import Iterator

import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.caches import bytes_of, weighed
from geometry.shapes import MM, waist
from rules.w40k.analysis.next_turn import Way
from rules.w40k.rulings.moves.reach import Reach, alike, fitted, reach
from rules.w40k.rulings.moves.room import BESIDE, Room
from rules.w40k.rulings.moves.routes import levels
from rules.w40k.rulings.moves.spec import DISEMBARKS, Move, maximum
from rules.w40k.rulings.placement import turns_freely
from rules.w40k.rulings.ranges import measured, vertical
from rules.w40k.state.position import hull_of
from rules.w40k.state.units import Model


@weighed(1024, lambda found: sum(bytes_of(each.region) for each in found))
def ground(way: Way, models: tuple[Model, ...]) -> tuple[Reach, ...]:
    """Where these of its models can end, on each floor. A base that is not round is tried at some facings."""
    unit, move, before = way.unit, way.move, way.before
    if move is None:
        return tuple(Reach((m,), m.elevation, m.facing, shapely.Point(m.at)) for m in models)
    if move.kind in DISEMBARKS and before:
        if before.move:
            return tuple(_set_down(way, before, move, models))
        return reach(way.table.holding(unit, before.acting), unit, move, models)
    return reach(way.table.holding(unit), unit, move, models, starts(way, models))


def starts(way: Way, models: tuple[Model, ...]) -> tuple[Reach, ...]:
    """Where its last move starts from, unless that is where the models stand."""
    return centres(way.before, models) if way.before and way.before.move else ()


def centres(way: Way, models: tuple[Model, ...]) -> tuple[Reach, ...]:
    """Where their centres can end at any facing: the ground of the widest circle within each base."""
    slim = tuple(map(_slim, models))
    # A set-up may have to touch something, and then a long base stands further out than its circle.
    placed = ground(way, models) if slim != models and way.move and way.move.sets_up else ()
    return (*ground(way, slim), *placed)


def _slim(model: Model) -> Model:
    if turns_freely(model) and model.silhouette is None:
        return model
    return replace(model, base=f"{max(1, 2 * waist(model.footprint.shape).radius / MM):.2f}", silhouette=None)


def _set_down(way: Way, ride: Way, move: Move, models: tuple[Model, ...]) -> Iterator[Reach]:
    """Out of a transport that could be anywhere on its ground, and turned any way (18.04)."""
    unit, hull = way.unit, hull_of(ride.unit)
    hulls, alone = centres(ride, (hull,)), way.table.holding(unit)
    for group in alike(unit, move, models):
        shape, inches = measured(group[0]).shape, maximum(unit, group[0], move)
        large = Room(way.table.holding(unit, ride.unit), unit, move, group[0]).too_large_to_disembark()
        for level in levels(alone.terrain, unit, group[0]):
            near = []
            for each in hulls:
                up = vertical(replace(group[0], elevation=level), replace(hull, elevation=each.elevation))
                if (across := (BESIDE if large else inches) ** 2 - up**2) >= 0:
                    out = math.sqrt(across) + (shape.reach if large else -waist(shape).radius)
                    near.append(each.region.simplify(0.01).buffer(measured(hull).shape.reach + out))
            yield from fitted(alone, unit, Move("normal"), group, level, shapely.union_all(near))


def covered(way: Way) -> BaseGeometry:
    """The ground that some part of the unit can be on, seen from above."""
    models = way.unit.living
    spans = {model.id: measured(model).shape.reach for model in models}
    found: dict[float, list[BaseGeometry]] = {}
    for each in centres(way, models):
        found.setdefault(max(spans[model.id] for model in each.models), []).append(each.region)
    return shapely.union_all([widened(shapely.union_all(regions), span) for span, regions in found.items()])


def spared(inches: float) -> float:
    """With enough to spare that chords in place of arcs never leave a threatened spot out."""
    return inches * 1.003 + 0.02


def widened(region: BaseGeometry, by: float) -> BaseGeometry:
    return region.simplify(0.01).buffer(spared(by), quad_segs=12)
