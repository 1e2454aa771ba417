"""Where the sparring partner deploys and moves."""

from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from geometry.shapes import Floats
from rules.core.pieces import Pose
from rules.core.stored import opponent
from rules.w40k.abilities.in_force import all_have, has_keyword, scout_distance
from rules.w40k.analysis.computer.choosing import best_option
from rules.w40k.analysis.computer.piling_in import keeping_clear
from rules.w40k.analysis.evaluation.approaches import without_steps
from rules.w40k.analysis.evaluation.hopes import (
    best_apart,
    breaking_off_gain,
    disembark_hopes,
    freed,
    hopes_within,
    move_hopes,
    with_room,
)
from rules.w40k.analysis.evaluation.outlook import Outlook, Prospect
from rules.w40k.analysis.evaluation.strikes import blows, fire, oc_of, pace_of, worth
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.stations import base_radius, spots_of, station_of
from rules.w40k.engine.decisions import DONE, Choice, Decision, legal
from rules.w40k.engine.driver import Answer
from rules.w40k.engine.moving import STAY, along
from rules.w40k.engine.phases.movement import STATIONARY
from rules.w40k.engine.phases.muster import undeployed
from rules.w40k.rulings.moves.passage import Passage
from rules.w40k.rulings.moves.proposals import propose, suggested
from rules.w40k.rulings.moves.spec import (
    DISEMBARKS,
    FALL_BACKS,
    FIGHT_MOVES,
    KEEP_AWAY,
    TARGETED,
    Move,
    MoveKind,
    Paths,
    arrived,
)
from rules.w40k.rulings.objectives import models_in_range, objectives
from rules.w40k.rulings.permissions import advances_of
from rules.w40k.rulings.ranges import engaged_with, unit_distance
from rules.w40k.state.position import Position, passengers, transport_of
from rules.w40k.state.units import Unit

NEAR_ENOUGH = 12.0
"""A move that comes within this many points of what was hoped for is taken without trying others."""
RESERVED_SHARE = 0.25
OUT_OF_REACH = 20.0
"""Guns that still hurt from so far can do their work from the table."""
_REASONS: dict[MoveKind, str] = {
    **dict.fromkeys(TARGETED, "It gets as many models into the fight as it can"),
    **dict.fromkeys(FALL_BACKS, "It is losing this fight, and leaves the enemy open to fire"),
    "objective_consolidation": "An objective is within a step",
    "scout_set_up": "It can start on the table after all",
}
"""For the moves that it makes as the engine suggests."""


def formations(position: Position, decision: Decision) -> Answer:
    options = legal(decision.options)
    rides = [o.choice for o in options if o.choice.key == "embark"]
    rides = [each for each in rides if not passengers(position, position.unit(each.targets[0]))]
    troops = undeployed(position, decision.side)
    if decision.default != DONE:
        rides = [each for each in rides if each.targets == decision.default.targets]
    elif sum(has_keyword(unit, "Infantry") for unit in troops) <= 3:
        rides = []
    if rides:
        hardest = max(rides, key=lambda each: _punch(position, position.unit(each.unit)))
        return Answer(hardest, "It fights best up close, so it rides there")
    held = sum(u.points for u in position.units if u.side == decision.side and u.place == "reserves")
    room = RESERVED_SHARE * position.player(decision.side).points_limit - held
    drops = (o for o in options if o.choice.key == "reserve" and position.unit(o.unit).points <= room)
    why = "It can Deep Strike wherever it is needed"
    return best_option(
        list(drops), lambda o: _drop_gain(position, position.unit(o.unit)), 0.0, why
    ) or Answer(DONE)


def _drop_gain(position: Position, unit: Unit) -> float:
    """Guns that it could not walk into range unharmed go first, and then any infantry."""
    stays = has_keyword(unit, "Titanic") or passengers(position, unit) or scout_distance(unit)
    if stays or not all_have(unit, "Deep Strike"):
        return 0.0
    ranges, enemies = np.array([KEEP_AWAY + 1, OUT_OF_REACH]), position.army(opponent(unit.side))
    near, far = max((fire(unit, enemy, ranges).tolist() for enemy in enemies), default=(0.0, 0.0))
    return max(near - 2 * far - worth(unit) / 4, 0.0) + has_keyword(unit, "Infantry")


def _punch(position: Position, unit: Unit) -> float:
    return sum(blows(unit, enemy) for enemy in position.army(opponent(unit.side)))


def next_mover(position: Position, decision: Decision) -> Answer:
    """From the front backward, and reserves last. Passengers that would do better to ride on wait."""

    def turn(unit: Unit) -> tuple[int, float]:
        if ride := transport_of(position, unit):
            return 2 if ride.activity.move != "none" or _rides_on(position, unit, ride) else 0, 0.0
        if not unit.on_table:
            return 3, 0.0
        return 1, min((unit_distance(unit, enemy) for enemy in position.enemies(unit)), default=0.0)

    waiting = [option for option in legal(decision.options) if option.choice.key == "select"]
    return Answer(min(waiting, key=lambda o: turn(position.unit(o.unit))).choice if waiting else DONE)


def _rides_on(position: Position, unit: Unit, ride: Unit) -> bool:
    """It is weighed once, before any friend has moved."""
    if any(
        each.on_table and each.activity.move != "none" and not each.activity.disembarked
        for each in position.army(unit.side)
    ):
        return True
    outlook = Outlook(position, unit)
    prospect, hopes = disembark_hopes(outlook, ride, "tactical_disembark")
    if engaged_with(position, ride):
        return False
    carried = outlook.stations.distances(spots_of(ride)) <= pace_of(ride)
    dropped = outlook.prospect(
        outlook.oc_within(spots_of(ride).repeat(len(unit.living), 0), pace_of(ride) + 3), charges=False
    )
    return bool(
        hopes.max() < max(dropped.total[carried].max(initial=0.0), prospect.later[carried].max(initial=0.0))
    )


@lru_cache(maxsize=1)
def _outlook(position: Position, unit: Unit) -> Outlook:
    """The type of a move and the move itself are asked one after the other, of the same table."""
    return Outlook(position, unit)


def move_type(position: Position, decision: Decision) -> Answer:
    unit = position.unit(decision.unit)
    allowed = {option.choice.move: option.choice for option in legal(decision.options)}
    if unit.place == "embarked":
        return _disembarking(position, unit, decision)
    if not unit.on_table:
        return Answer(decision.default)
    if Move("normal") not in allowed:
        return _breaking_off(position, unit, allowed)
    outlook, spots = _outlook(without_steps(position), unit), spots_of(unit)
    prospect, walking = hopes_within(outlook, spots, outlook.pace, False)
    walk = max(walking.max(), outlook.value_of(unit, prospect))
    extra = advances_of(unit)[2]
    run = hopes_within(outlook, spots, outlook.pace + extra, True)[1].max()
    move = Move("advance" if run > walk + 3 and Move("advance") in allowed else "normal")
    flown = replace(move, flying=True)
    over_walls = flown in allowed and not has_keyword(unit, "Infantry", "Beast", "Swarm")
    return Answer(allowed[flown if over_walls and _walled_in(outlook, walking) else move])


def _walled_in(outlook: Outlook, hopes: Floats) -> bool:
    """Whether something stands in the straight way to the best station."""
    model, passage = outlook.unit.living[0], Passage(outlook.position, outlook.unit, Move("normal"))
    return any(passage.violations(model, (Pose(outlook.stations.point(int(hopes.argmax())), model.facing),)))


def _disembarking(position: Position, unit: Unit, decision: Decision) -> Answer:
    transport = transport_of(position, unit)
    if transport is None or decision.default.key not in (
        "tactical_disembark",
        "rapid_disembark",
        "assault_disembark",
    ):
        return Answer(STATIONARY, "It cannot get out safely")
    outlook = _outlook(without_steps(position), unit)
    prospect, hopes = disembark_hopes(outlook, transport, decision.default.key)
    best, here = int(hopes.argmax()), station_of(outlook.stations, transport)
    if hopes[best] > prospect.later[here] or transport.activity.move == "none":
        return Answer(decision.default, _reason(outlook, prospect, best))
    return Answer(STATIONARY, "There is nothing to get out for yet")


def _breaking_off(position: Position, unit: Unit, allowed: dict[Move | None, Choice]) -> Answer:
    foes = engaged_with(position, unit)
    way = next((move for move in map(Move, FALL_BACKS) if move in allowed), None)
    if not foes or way is None:
        return Answer(STATIONARY)
    staying, leaving = Outlook(position, unit), freed(position, unit)
    gain = breaking_off_gain(staying, leaving, way, move_hopes(leaving, way)[1].max())
    if gain > WEIGHTS.worthwhile and suggested(position, unit, way) is not None:
        return Answer(allowed[way])
    holding = oc_of(unit) and models_in_range(position.terrain, unit)
    return Answer(STATIONARY, "It holds the objective" if holding else "It stays in the fight")


def move(position: Position, decision: Decision) -> Answer:
    """Tries the best few stations, and keeps the legal move that really does best."""
    unit, spec = position.unit(decision.unit), decision.move
    assert spec
    if spec.kind in FIGHT_MOVES and (wary := keeping_clear(position, decision)):
        return wary
    if spec.kind not in (
        "normal",
        "advance",
        "scout",
        "extra",
        "deploy",
        "ingress",
        *FALL_BACKS,
        *DISEMBARKS[:3],
        "assault_disembark",
    ):
        return Answer(decision.default, _REASONS.get(spec.kind, ""))
    leaves = spec.kind in FALL_BACKS
    outlook = freed(position, unit) if leaves else _outlook(without_steps(position), unit)
    prospect, hopes = _set_up_hopes(outlook, spec) if spec.sets_up else move_hopes(outlook, spec)
    best: Paths | None = None
    value = -np.inf if spec.sets_up or leaves else outlook.value_of(unit, prospect) + 1
    for station in best_apart(outlook, hopes):
        if hopes[station] <= value + (NEAR_ENOUGH if best else 0.0):
            break
        if paths := propose(position, unit, spec, outlook.stations.point(station)):
            reached = outlook.value_of(arrived(unit, spec, paths), prospect)
            if reached > value:
                best, value = paths, reached
    if leaves:
        return Answer(along(best) if best else decision.default, _REASONS[spec.kind])
    if best is None and spec.sets_up:
        return Answer(decision.default)
    after = arrived(unit, spec, best or {})
    why = _reason(outlook, prospect, station_of(outlook.stations, after), after)
    return Answer(along(best) if best else STAY, why)


def _set_up_hopes(outlook: Outlook, spec: Move) -> tuple[Prospect, Floats]:
    position, unit = outlook.position, outlook.unit
    if spec.kind in DISEMBARKS and (transport := transport_of(position, unit)):
        return disembark_hopes(outlook, transport, spec.kind)
    everywhere = {objective.id: oc_of(unit) for objective in objectives(position.terrain)}
    prospect = outlook.prospect(everywhere, attacks=spec.kind == "ingress")
    for_the_rest = max(0.0, outlook.radius / 2 - base_radius(unit))
    free = with_room(outlook, spec, np.isfinite(prospect.total), for_the_rest)
    return prospect, np.where(free, prospect.total, -np.inf)


def _reason(outlook: Outlook, prospect: Prospect, station: int, standing: Unit | None = None) -> str:
    holding = outlook.ground_held(standing) if standing else prospect.holding[station]
    safe = outlook.loss[station] < 0.05 * worth(outlook.unit)
    waiting = "It has no good trade yet, so it keeps out of harm's way"
    reasons = {
        "It takes or holds an objective": holding,
        "It is where the mission wants a unit": prospect.missions[station],
        "It can attack from there": prospect.attacks[station],
        "It screens its friends": prospect.screening[station],
        waiting if safe else "It closes in for next turn": 10.0,
    }
    return max(reasons, key=reasons.__getitem__)
