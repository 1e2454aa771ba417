"""Where reserves can still be set up, by the same limits as the ruling on an ingress move."""

import math
from itertools import islice

import shapely
from msgspec import Struct
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.distance import gap_to
from geometry.shapes import Point
from rules.core.stored import Side, opponent
from rules.core.terrain import polygon
from rules.w40k.abilities.in_force import effects_of, forbidding, has_keyword, profile_of
from rules.w40k.abilities.lasting import is_arrival, without_ability, without_distances
from rules.w40k.analysis.arrivals import least_gap, with_hosts
from rules.w40k.analysis.foresight.defences import as_pickets
from rules.w40k.analysis.foresight.horizon import Horizon, horizon_of
from rules.w40k.analysis.foresight.openings import outlook
from rules.w40k.analysis.foresight.prospects import prospects
from rules.w40k.analysis.next_turn import next_round
from rules.w40k.analysis.ways import after_moving, chances_by_inches
from rules.w40k.rulings.limits import areas
from rules.w40k.rulings.moves.aims import opponents
from rules.w40k.rulings.moves.check import plain_violations
from rules.w40k.rulings.moves.formation import Formation
from rules.w40k.rulings.moves.proposals import anchors, gather
from rules.w40k.rulings.moves.reach import reach
from rules.w40k.rulings.moves.room import Room
from rules.w40k.rulings.moves.spec import (
    KEEP_AWAY,
    Move,
    arrival_distance,
    arrival_round,
    arrives_anywhere,
    keeping_its_charge,
)
from rules.w40k.rulings.permissions import FIRST_ARRIVAL, ingress_violations
from rules.w40k.rulings.ranges import measured
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.effects import Distance, Effect
from rules.w40k.state.position import Position
from rules.w40k.state.rules import Clause
from rules.w40k.state.turn import TURN_PHASES, Activity
from rules.w40k.state.units import Model, Unit

POCKET = 40.0
"""A patch for centres smaller than this many square inches is a hole in the screen."""
_INGRESS = Move("ingress")
_ARRIVALS: tuple[Distance, ...] = ("arrival", "arrival_without_charge")
_TRIES = 4
_SLACK = 4.0
"""Allows for the radius of the largest screening base."""


class Landings(Struct, frozen=True):
    centres: BaseGeometry
    """Where the centre of the largest base can be."""
    ground: BaseGeometry
    """What that base can cover from there."""
    behind: BaseGeometry
    """The part of `ground` in the threatened side's deployment zone."""
    holes: tuple[Point, ...]
    """A spot in each small patch, which is easy to overlook."""
    inches: float = KEEP_AWAY
    """It lands further than this from every enemy."""
    like: str = ""
    """The unit that a stand-in has that distance from."""
    charges: dict[str, float] = {}
    """For each unit that it could charge on arriving, the chance from the nearest spot that allows it."""
    rapid: dict[str, float] = {}
    """The same if it arrives by Rapid Ingress, and so has a move before it charges (15.07)."""


def lone_base(side: Side, base: str, keyword: str = "Infantry") -> Unit:
    """A stand-in for any one model on this base."""
    return Unit("any base", side, (Model("any base", (0.0, 0.0), base=base, keywords=(keyword,)),))


def landings(position: Position, unit: Unit, round: int, deep_strike: bool | None = None) -> Landings:
    """Where the unit could arrive in that round. `deep_strike` grants or denies the ability.

    A patch counts only if a legal set-up for the whole unit is found there.
    """
    position = resolve(position)
    horizon = horizon_of(position, unit.side, max(round, next_round(position.turn, unit.side)))
    unit, like = _arriving(position, unit, horizon.round, deep_strike)
    rapid = _rapid(position, horizon, unit) if horizon.round == round else {}
    position, unit = _as_found(position, horizon, unit, round)
    if not unit.living or ingress_violations(position, unit):
        return Landings(shapely.Polygon(), shapely.Polygon(), shapely.Polygon(), ())
    centres, ground = _ground(position, unit)
    zone = position.terrain.zones.of(opponent(unit.side))
    behind = ground.intersection(polygon(zone)) if zone else shapely.Polygon()
    # Patches that only a wall divides are one opening.
    openings = shapely.get_parts(ground.buffer(0.5))
    small = [each for opening in openings if 0 < (each := centres.intersection(opening)).area < POCKET]
    # A patch far from the screen is small only because its own army stands round it.
    screen = shapely.GeometryCollection([m.footprint.core for u in position.enemies(unit) for m in u.living])
    reached = KEEP_AWAY + max(model.footprint.shape.reach for model in unit.living) + _SLACK
    small = [each for each in small if each.dwithin(screen, reached)]
    holes = tuple((spot.x, spot.y) for spot in map(shapely.point_on_surface, small))
    charger = keeping_its_charge(unit)
    spots = ground if charger is unit else _ground(position, charger)[1]
    charges = _chances(position, charger, spots, after_moving(charger, _INGRESS), 0.0)
    # A closer distance with a condition is told only where it lets the unit nearer to somebody.
    gaps = (_nearest(position, unit, each) for each in position.enemies(unit))
    inches = KEEP_AWAY if min(gaps, default=0.0) >= KEEP_AWAY else arrival_distance(unit)
    return Landings(centres, ground, behind, holes, inches, like * (inches < KEEP_AWAY), charges, rapid)


def _as_found(position: Position, horizon: Horizon, unit: Unit, round: int) -> tuple[Position, Unit]:
    """The table as the unit will find it in that round, and the unit with its closer arrivals."""
    unit, hosts = with_hosts(horizon, unit)
    pickets = as_pickets(position, horizon, position.enemies(unit))
    # A provisional unit is not really there, so it keeps none of its own army from landing.
    lined_up = (each for each in position.on_table(unit.side) if position.could_be_anywhere(each))
    position = position.with_units(*(replace(each, place="undeployed") for each in lined_up))
    return replace(
        position.with_units(*pickets, *hosts, unit), turn=replace(position.turn, round=round)
    ), unit


def _nearest(position: Position, unit: Unit, target: Unit) -> float:
    return least_gap(Room(position, unit, _INGRESS, unit.living[0]), target)


def first_round(position: Position, unit: Unit) -> int:
    """The next in which it may arrive."""
    round = next_round(position.turn, unit.side)
    return round if arrival_round(unit, round) >= FIRST_ARRIVAL else FIRST_ARRIVAL


def _arriving(position: Position, unit: Unit, round: int, deep_strike: bool | None) -> tuple[Unit, str]:
    """In reserves, with the free choices that let it land nearest. A stand-in lands as near as any unit."""
    army = prospects(position, unit.side, max(round, next_round(position.turn, unit.side)))
    like = ""
    if unit.id in army:
        own = (each.unit for each in army[unit.id])
        unit = min(own, key=lambda each: (arrival_distance(each), not arrives_anywhere(each)))
    elif deep_strike is not False:
        waiting = (each.unit for own in army.values() for each in own if each.unit.place == "reserves")
        nearest = min(waiting, key=arrival_distance, default=unit)
        if arrival_distance(nearest) < KEEP_AWAY:
            given = (replace(e, part=None, models=(), when=()) for e in effects_of(nearest, "distance"))
            unit, like = replace(unit, conferred=tuple(filter(is_arrival, given))), nearest.title
    unit = replace(unit, place="reserves", aboard=None)
    if deep_strike:
        unit = replace(unit, conferred=(*unit.conferred, Effect("ability", "Deep Strike")))
    elif deep_strike is False:
        unit = without_ability(unit, "Deep Strike").with_models(lambda model: replace(model, abilities=()))
        unit = without_distances(unit, *_ARRIVALS)
    return unit, like


def _ground(position: Position, unit: Unit) -> tuple[BaseGeometry, BaseGeometry]:
    """The centres of its largest base, and what that can cover."""
    largest = max(unit.living, key=lambda model: model.footprint.shape.reach)
    spots = reach(position, unit, _INGRESS, [replace(largest, facing=0.0)])
    patches = list(shapely.get_parts(shapely.union_all([each.region for each in spots])))
    if len(unit.living) > 1:
        patches = [patch for patch in patches if _holds_all(position, unit, patch)]
    centres = shapely.union_all(patches)
    kept = (replace(each, region=areas(each.region.intersection(centres))) for each in spots)
    return centres, shapely.union_all([each.ground() for each in kept])


def _rapid(position: Position, horizon: Horizon, unit: Unit) -> dict[str, float]:
    """It lands as the other side's last Movement phase ends, by the limits that hold then."""
    ticks = horizon.ticks_for(Clause(at="end", phase=("enemy_movement",)))
    if not position.turn.round and horizon.round >= FIRST_ARRIVAL:
        # Either side may yet go first.
        ticks = [*ticks, horizon.tick_of("movement") + len(TURN_PHASES)]
    if not ticks or has_keyword(unit, "Aircraft") or forbidding(unit, "stratagems"):
        return {}
    then = {each.id: each for each in outlook(horizon).friends_at(ticks[-1])}.get(unit.id)
    kept = (each for each in unit.conferred if not is_arrival(each) or then is None or each in then.conferred)
    round = horizon.at(ticks[-1]).turn.round
    position, lander = _as_found(position, horizon, replace(unit, conferred=tuple(kept)), round)
    if ingress_violations(position) or not unit.living:
        return {}
    ground, fresh = _ground(position, lander)[1], replace(unit, place="table", activity=Activity())
    stride = max(profile_of(fresh, model).M for model in fresh.living)
    moved = (after_moving(fresh, Move(kind)) for kind in ("normal", "advance"))
    each = [_chances(position, lander, ground, charger, stride) for charger in moved]
    return {target: max(chances.get(target, 0.0) for chances in each) for target in each[0] | each[1]}


def _chances(
    position: Position, lander: Unit, ground: BaseGeometry, charger: Unit, stride: float
) -> dict[str, float]:
    """After so long a move from the ground. In a straight line, which no way round a wall can beat."""
    found = {}
    for target in () if ground.is_empty else opponents(position, charger):
        chances = chances_by_inches(charger, max(0.0, _nearest(position, lander, target) - stride))
        inches = math.ceil(min(gap_to(measured(model), ground) for model in target.living) - stride)
        if chance := chances[min(max(0, inches), len(chances) - 1)]:
            found[target.id] = chance
    return found


def _holds_all(position: Position, unit: Unit, patch: shapely.Polygon) -> bool:
    formation = Formation(position, unit, _INGRESS)
    roomiest = shapely.get_coordinates(shapely.maximum_inscribed_circle(patch, 0.2))[0]
    return any(
        gather(formation, anchor) and not plain_violations(position, unit, _INGRESS, formation.paths)
        for anchor in islice(anchors(patch, (float(roomiest[0]), float(roomiest[1]))), _TRIES)
    )
