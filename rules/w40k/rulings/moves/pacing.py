"""How far a model must go to get somewhere, whatever its Move."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from rules.core.measuring import Route
from rules.core.pieces import Pose
from rules.w40k.abilities.in_force import model_is
from rules.w40k.rulings.moves.passage import gait_of
from rules.w40k.rulings.moves.routes import Routes, long_way
from rules.w40k.rulings.moves.spec import FLIGHT_COST, Move, Path, maximum, path_length
from rules.w40k.rulings.placement import standing
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

DETOURS = (8.0, 60.0)
"""Inches beyond the straight line that are searched. The first is quick, and mostly serves."""


def paced(position: Position, model_id: str, stops: Sequence[Pose]) -> Route:
    """The shortest legal way through the stops: on foot, or in the air with what taking off costs."""
    unit = next(unit for unit in position.on_table() if any(model.id == model_id for model in unit.living))
    model = unit.model(model_id)
    ways = (_paced(position, unit, model, stops, flying) for flying in {False, model_is(unit, model, "Fly")})
    return min(ways, key=lambda way: (bool(way.problem), way.length))


def _paced(position: Position, unit: Unit, model: Model, stops: Sequence[Pose], flying: bool) -> Route:
    move, path, problem = Move("normal", distance=FLIGHT_COST, flying=flying), list[Pose](), ""
    routes = Routes(position, unit, move)
    for stop in stops:
        start = model.posed(path[-1]) if path else model
        if (leg := _leg(routes, start, stop)) is None:
            problem = "no way there"
            way = long_way(position.terrain, gait_of(unit, model, move), start, stop.at) or [start.at]
            leg = (*(Pose(at, stop.facing) for at in way[1:]), stop)
        path += leg
    if blocked := standing(position.terrain, unit, model.posed(path[-1])):
        problem = blocked[0].text.lower()
    length = path_length(unit, model, move, tuple(path)) + FLIGHT_COST - maximum(unit, model, move)
    return Route(
        (model.at, *(pose.at for pose in path)), length, model.posed(path[-1]).footprint, flying, problem
    )


def _leg(routes: Routes, start: Model, stop: Pose) -> Path | None:
    straight = math.dist(start.at, stop.at) + start.elevation + stop.elevation
    heading = math.degrees(math.atan2(stop.at[1] - start.at[1], stop.at[0] - start.at[0])) % 360
    ends = [stop] if start.footprint.radius else [stop, replace(stop, facing=heading)]
    ends = [end for end in ends if not standing(routes.terrain, routes.passage.unit, start.posed(end))]
    return next(
        filter(None, (routes.route(start, straight + more, end) for more in DETOURS for end in ends)), None
    )
