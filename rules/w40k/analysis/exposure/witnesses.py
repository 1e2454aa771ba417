"""The legal moves that take a model to a pose that the proof has found."""

import math
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.w40k.analysis.exposure.grounds import starts_on_table
from rules.w40k.analysis.exposure.proof import posed, shots
from rules.w40k.analysis.exposure.vantages import Lookout
from rules.w40k.analysis.next_turn import Way
from rules.w40k.rulings.moves.check import plain_violations
from rules.w40k.rulings.moves.reach import Routes
from rules.w40k.rulings.moves.spec import DISEMBARKS, Move, Path, allowance, maximum
from rules.w40k.rulings.sight.visibility import new_party
from rules.w40k.state.position import hull_of
from rules.w40k.state.units import Model, Unit

_MODELS = 3
_ROUGH = 0.3
_RIDE_SPARES = (0.5, 1.0, 2.0, 4.0)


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
    earlier, inches = hull_of(ride.unit) if ride else model, maximum(way.unit, model, move)
    for start in _starts(before, earlier, model.posed(end), inches, precision) if before else [model]:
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


def _starts(way: Way, model: Model, goal: Model, inches: float, precision: float) -> Iterator[Model]:
    """The model at some of the poses that the way ends in, which are near the goal."""
    if way.move is None:
        yield model
        return
    # The nearest pose may be behind a wall. Those nearest to points round the goal lead round it.
    around = [
        (goal.at[0] + inches * x / 2, goal.at[1] + inches * y / 2)
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))
    ]
    lookout, terrain = Lookout(way, (model,), 0.0, math.inf, 0, False, 0), way.table.terrain
    spare = 0.0 if way.move.sets_up else precision / 2
    aims = [(goal.at, precision, spare), *((each, max(precision, _ROUGH), spare) for each in around)]
    if model.id != goal.id and not way.move.sets_up:
        # A hull's bound is loose, so a transport may get there only with inches to spare.
        aims += [(goal.at, max(precision, _ROUGH), each) for each in _RIDE_SPARES]
    for aim, within, spare in aims:
        them = new_party(terrain, Unit("", way.unit.side, ()), (replace(goal, at=aim),))
        shot = shots(terrain, [[lookout]], them, indirect=True, slack=-spare, precision=within)[1][0]
        if shot and shot.shown:
            yield posed(model, shot.pose)
