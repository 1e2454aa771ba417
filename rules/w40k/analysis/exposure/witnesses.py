"""The legal moves that take a model to a pose that the proof has found."""

import math
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from geometry.proof.ground import Ground, Keep
from geometry.shapes import Point
from rules.core.pieces import Pose
from rules.w40k.analysis.exposure.grounds import grounds, leading_to, starts_on_table
from rules.w40k.analysis.exposure.proof import nearest_pose, posed
from rules.w40k.analysis.next_turn import Way
from rules.w40k.rulings.moves.check import plain_violations
from rules.w40k.rulings.moves.routes import Routes
from rules.w40k.rulings.moves.spec import DISEMBARKS, Move, Path, allowance, maximum
from rules.w40k.rulings.sight.visibility import new_party
from rules.w40k.state.position import hull_of
from rules.w40k.state.units import Model, Unit

_MODELS = 3
_ROUGH = 0.3
_RIDE_SPARES = (0.5, 1.0, 2.0, 4.0)
_SPARES = (2.0, 0.5, 0.03)
_BERTH = 0.002


class Leg(Struct, frozen=True):
    """One model's part in one move or set-up."""

    unit: str
    model: str
    move: Move
    path: Path


def legs_to(
    way: Way, models: tuple[Model, ...], end: Pose, precision: float
) -> tuple[Model, tuple[Leg, ...]] | None:
    """One of these models at the pose, and its moves after its transport's. Coherency is left out.

    Each move but the last ends about as near as it can to the next one's end, to this `precision`.
    """
    nearest = sorted(
        models, key=lambda each: math.dist(each.at, end.at) + abs(each.elevation - end.elevation)
    )
    for model in nearest[: _MODELS if starts_on_table(way) and way.start.id == way.unit.id else 1]:
        if (legs := _legs(way, model, posed(model, end).pose, precision)) is not None:
            return posed(model, end), legs
    return None


def _legs(way: Way, model: Model, end: Pose, precision: float) -> tuple[Leg, ...] | None:
    move, before = way.move, way.before
    if way.loose:
        return None
    if move is None:
        return () if math.dist(model.at, end.at) < 1e-6 and model.elevation == end.elevation else None
    ride = before if move.kind in DISEMBARKS else None
    earlier = hull_of(ride.unit) if ride else model
    for start in _starts(way, earlier, model.posed(end), precision):
        unit = replace(way.unit, models=(model if ride else start,))
        unit = unit if move.sets_up else replace(unit, place="table", aboard=None)
        position = way.table.holding(unit, *[replace(ride.acting, models=(start,))] if ride else ())
        path: Path | None = (end,)
        if not move.sets_up:
            path = Routes(position, unit, move).route(start, allowance(unit, start, move), end)
        if path is None or plain_violations(position, unit, move, {model.id: path}):
            continue
        if (legs := _legs(before, earlier, start.pose, precision) if before else ()) is not None:
            return *legs, Leg(unit.id, model.id, move, path)
    return None


def _starts(way: Way, model: Model, goal: Model, precision: float) -> Iterator[Model]:
    """The model, at some poses from which the way's last step may take it, or its passenger, to the goal."""
    before, terrain = way.before, way.table.terrain
    if before is None or before.move is None:
        yield model
        return
    tried = set[Pose]()
    for aim, within, ends in _searches(way, before, model, goal, precision):
        them = new_party(terrain, Unit("", way.unit.side, ()), (replace(goal, at=aim),))
        if (pose := nearest_pose(terrain, ends, them, within)) and pose not in tried:
            tried.add(pose)
            yield posed(model, pose)


def _searches(
    way: Way, before: Way, model: Model, goal: Model, precision: float
) -> Iterator[tuple[Point, float, tuple[Ground, ...]]]:
    """Each is for the pose of some grounds that is nearest to a point, to some precision."""
    assert way.move is not None and before.move is not None
    rides, moved, rough = way.move.kind in DISEMBARKS, not before.move.sets_up, max(precision, _ROUGH)

    def ends(spare: float) -> tuple[Ground, ...]:
        found = grounds(before, (model,), -spare)
        # A transport leaves its passenger room.
        clear = (Keep(goal.footprint.grown(_BERTH), model.footprint.shape),) * rides
        return tuple(replace(each, keeps=each.keeps + clear) for each in found)

    spare, inches = precision / 2 * moved, maximum(way.unit, goal, way.move)
    yield goal.at, precision, ends(spare)
    if not (rides or moved or way.move.sets_up) and model.profile.M:
        # The nearest pose may be behind a wall, so the route is followed back from its end.
        for each in _SPARES:
            yield goal.at, rough, tuple(leading_to(way, model, goal, each))
        return
    # Those nearest to points round the goal may lead round a wall.
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        yield (goal.at[0] + inches * x / 2, goal.at[1] + inches * y / 2), rough, ends(spare)
    # A hull's bound is loose, so a transport may get there only with inches to spare.
    for each in _RIDE_SPARES if rides and moved else ():
        yield goal.at, rough, ends(each)
