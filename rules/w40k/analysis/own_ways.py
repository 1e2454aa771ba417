"""The ways that a unit has without a transport: its set-ups, its own moves, and those that rules add."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from rules.w40k.abilities.in_force import has_keyword, own_state_fits, scout_distance
from rules.w40k.abilities.lasting import arriving_freely, is_arrival
from rules.w40k.analysis.foresight.extras import PILING_IN, Extra, fight_moves
from rules.w40k.analysis.foresight.prospects import Prospect
from rules.w40k.analysis.foresight.stages import stages_of
from rules.w40k.analysis.ways import Table, Way, after_moving, unbeaten
from rules.w40k.rulings import permissions
from rules.w40k.rulings.moves.spec import Move, keeping_its_charge
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Activity
from rules.w40k.state.units import Model, Unit


def starting(table: Table, prospect: Prospect, lenders: tuple[Model, ...] = ()) -> Way:
    unit = prospect.unit
    acting = replace(unit, place="table", aboard=None, activity=Activity())
    if any(each.revives for each in prospect.extras):
        lenders += tuple(replace(model, destroyed=False) for model in unit.models if model.destroyed)
    return Way(table, unit, acting, lenders=lenders, chosen=prospect.chosen, spends=prospect.spends)


def by_rule(way: Way, extra: Extra) -> Way:
    """Naming the rule that gives it this, unless that is the one that it pays for."""
    paid = any(each.startswith(extra.rule) for each in way.spends)
    chosen = way.chosen if paid or extra.rule in way.chosen else (*way.chosen, extra.rule)
    return replace(way, chosen=chosen, loose=way.loose or extra.loose)


def of_all(each: Sequence[list[Way]]) -> tuple[Way, ...]:
    return tuple(each[0]) if len(each) == 1 else unbeaten(way for ways in each for way in ways)


@lru_cache(maxsize=512)
def on_its_own(
    table: Table, own: tuple[Prospect, ...], lenders: tuple[Model, ...], foes: tuple[Unit, ...], zone: bool,
    scouts: bool,
) -> tuple[Way, ...]:  # fmt: skip
    return of_all([_ways(starting(table, each, lenders), each.extras, foes, zone, scouts) for each in own])


@lru_cache(maxsize=512)
def from_reserves(table: Table, own: tuple[Prospect, ...], lenders: tuple[Model, ...]) -> tuple[Way, ...]:
    """A unit that is lined up could be held back, which matters if a rule lets it arrive in round 1."""
    held = (replace(each, unit=replace(each.unit, place="reserves")) for each in own)
    return of_all(
        [with_extra_moves(list(arrivals_of(starting(table, e, lenders), ())), e.extras) for e in held]
    )


def _ways(
    start: Way, extras: tuple[Extra, ...], foes: tuple[Unit, ...], zone: bool, scouts: bool
) -> list[Way]:
    table, unit = start.table, start.unit
    scout, ways = permissions.scouting(table.holding(unit), unit) if scouts else None, list[Way]()
    if unit.place == "undeployed" or (zone and unit.on_table):
        ways = _deployed(start, scouts)
    elif unit.on_table:
        ways = [start, start.then(scout)] if scout else [start]
    elif scout:
        ways = [replace(start, move=scout)]
    early = [each for each in extras if each.time == "before"]
    ways += moved_early(ways[-1], extras) if ways else ()
    # A scout may stay put and so loses no ground, unless a screen stands too near for that.
    onward = ways[:] if table.screens else list({way.loose: way for way in ways}.values())
    for extra in early:
        if extra.kind == "redeploy" and unit.on_table and not zone and table.terrain.zones.of(unit.side):
            ways += (again := _deployed(by_rule(start, extra), scouts))
            onward.append(again[-1])
        elif extra.kind == "arrival" and not extra.inches:
            arriving = replace(
                unit, conferred=(*(e for e in unit.conferred if not is_arrival(e)), *extra.effects)
            )
            arrived = replace(by_rule(start, extra), table=replace(table, round=extra.round or table.round))
            ways.append(arrived := replace(arrived, unit=_as_screened(table, arriving), move=Move("ingress")))
            onward.append(arrived)
    for way in onward:
        ways += onward_from(way, foes)
    ways += arrivals_of(start, extras)
    return with_extra_moves(ways, extras)


def moved_early(way: Way, extras: tuple[Extra, ...]) -> Iterator[Way]:
    """The longest move of each rule that comes before its own, one after another."""
    moves = [each for each in extras if (each.kind, each.time) == ("move", "before")]
    if any(each.answers == "nearing" for each in moves):
        # Such a charge counts the moves of one Fight phase already.
        moves = [e for e in moves if e.rule != PILING_IN or (e.inches or 0) > fight_moves(way.unit)]
    for extra in {
        each.rule: each for each in sorted(moves, key=lambda each: (each.loose, each.inches or math.inf))
    }.values():
        way = replace(by_rule(way.then(Move("extra", extra.inches)), extra), acting=way.acting)
        yield way


def _deployed(start: Way, scouts: bool) -> list[Way]:
    placed = replace(start, move=Move("deploy"))
    return [placed, placed.then(Move("scout"))] if scouts and scout_distance(start.unit) else [placed]


def _as_screened(table: Table, unit: Unit) -> Unit:
    """Screens are as they are now, which says nothing of where a closer arrival will hold by then."""
    return arriving_freely(unit) if table.screens else unit


def arrivals_of(start: Way, extras: tuple[Extra, ...]) -> Iterator[Way]:
    """At the distance that keeps its charge and, if it has a closer one, at that."""
    start = replace(
        start, unit=_as_screened(start.table, start.unit), acting=_as_screened(start.table, start.acting)
    )
    unit = start.unit
    due = not permissions.ingress_violations(start.table.holding(unit), unit)
    leaving = [e for e in extras if e.time != "before" and not e.inches and e.kind in ("arrival", "reserves")]
    # An aircraft goes back into reserves as the other side's turn ends (23.02).
    if not (due and (not unit.on_table or has_keyword(unit, "Aircraft"))):
        if not (leaving := [each for each in leaving if due or each.kind == "arrival"]):
            return
        start = replace(by_rule(start, leaving[0]), late=any(e.time == "after_shooting" for e in leaving))
    usual = replace(start, unit=keeping_its_charge(unit), acting=keeping_its_charge(start.acting))
    yield replace(usual.then(Move("ingress")), before=None)
    if usual.unit is not unit:
        near = start.then(Move("ingress"))
        acting = replace(near.acting, activity=replace(near.acting.activity, no_charge=Move("ingress").rule))
        yield replace(near, acting=acting, before=None)


def with_extra_moves(ways: list[Way], extras: tuple[Extra, ...]) -> list[Way]:
    """With those that follow its own move. One that follows its shooting can only lead to a charge."""
    found = list(ways)
    for extra in (each for each in extras if each.kind == "move" and each.time != "before"):
        for way in furthest_ways(ways):
            # It makes no other move after arriving, but one that is granted for that (20.04).
            barred = way.acting.activity.move == "ingress" and "arrived" not in extra.after.state
            if not barred and own_state_fits(way.acting, extra.after):
                more = by_rule(way.then(Move("extra", extra.inches)), extra)
                done = replace(more.acting.activity, no_shooting="10.02")
                if extra.time == "moving":
                    found.append(more)
                elif more.chances[0]:
                    found.append(replace(more, acting=replace(more.acting, activity=done)))
    return found


def onward_from(way: Way, foes: tuple[Unit, ...] = ()) -> Iterator[Way]:
    """Its moves once it is free and, if it is engaged now, those that it has while it still is."""
    unit = way.acting
    states = (permissions.move_types(Position(units=(unit, *others)), unit) for others in {(), foes})
    for kind in sorted({kind for types in states for kind, violations in types.items() if not violations}):
        run = max(permissions.advances_of(after_moving(unit, Move(kind)))) if kind == "advance" else 0
        moves = permissions.declarable(unit, Move(kind, bonus=run))
        # Taking MOBILE only adds ground.
        yield from map(way.then, moves[moves[-1].mobile :])


def furthest_ways(ways: Sequence[Way]) -> list[Way]:
    """Without those from which the unit can go on to make a normal move, as that may be of no distance.

    One is kept if what the unit has done decides its reach, as where it shoots further for standing still.
    """
    passed = {way.before for way in ways if way.last == "normal"}
    return [way for way in ways if way not in passed or _turns_on_moves(way.unit)]


@lru_cache(maxsize=1024)
def _turns_on_moves(unit: Unit) -> bool:
    asking = (effect for effect in unit.conferred if effect.when and stages_of(effect))
    return any("stationary" in c.state or "normal_move" in c.not_state for e in asking for c in e.when)
