"""What an army can do in its next turn, for the maps, the checklist, the suggestion and the computer.

Every way to act is found by asking the engine's own permissions, so whatever the engine allows is counted.
Where something might stop a unit (its friends, coherency, a fight that it is in), it is taken not to.
`foresight` says which rules it will have by then.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace

from rules.core.stored import Side, opponent
from rules.w40k.abilities.in_force import has_keyword, own_state_fits, profile_of, scout_distance
from rules.w40k.abilities.lasting import arriving_freely, is_arrival
from rules.w40k.analysis.foresight.extras import Extra
from rules.w40k.analysis.foresight.horizon import next_round
from rules.w40k.analysis.foresight.prospects import Prospect, prospects
from rules.w40k.analysis.foresight.returns import paid_returns, returned
from rules.w40k.analysis.foresight.stages import stages_of
from rules.w40k.analysis.formations import boarded, boardings, is_undeclared
from rules.w40k.analysis.ways import Table, Way, after_moving, chances_by_inches, unbeaten
from rules.w40k.rulings import permissions
from rules.w40k.rulings.attacks.weapons import firing_deck
from rules.w40k.rulings.moves.spec import Move, keeping_its_charge
from rules.w40k.rulings.ranges import engaged_with, unit_distance
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position, passengers, transport_of, wreck_of
from rules.w40k.state.turn import Activity
from rules.w40k.state.units import Model, Unit

__all__ = ["Table", "Way", "after_moving", "chances_by_inches", "furthest_ways", "next_round", "next_turn"]
_RULES_EMBARK = 6.0
"""The furthest from which a rule lets a unit embark."""


def next_turn(
    position: Position,
    side: Side,
    *,
    zone: bool = False,
    scouts: bool = True,
    screens: bool = False,
    spending: bool = False,
    together: frozenset[str] = frozenset(),
    settled: bool = True,
) -> dict[str, tuple[Way, ...]]:
    """The ways of each unit that lives or will return, by its id.

    With `zone` they start anywhere that they could be set up, as an undeployed or provisional unit does.
    Before the battle, such a unit may also start in any transport that could carry it.
    With `screens` the other side's models stay where they are, and get in the way. With `spending`, the
    ways that any one optional rule opens follow the rest, as do those that need several named `together`.
    Unless the other side is `settled` where it stands, it may come near enough to set off any move.
    """
    position = returned(resolve(position), side)
    found = _army(position, side, zone, scouts, screens, spending, together, settled)
    for spend, unit, back in paid_returns(position, side) if spending else ():
        ways = _army(back, side, zone, scouts, screens, False, together, settled).get(unit, ())
        # Where the rest of its unit lives, the proof asks for that unit's models alone.
        raised = tuple(
            m for m in back.unit(unit).living if m not in position.unit(unit).living and unit in found
        )
        paid = (replace(way, spends=(spend,), lenders=(*way.lenders, *raised)) for way in ways)
        found[unit] = _worth_it((*found.get(unit, ()), *paid))
    return {unit: ways for unit, ways in found.items() if ways or position.unit(unit).living}


def _army(
    position: Position, side: Side, zone: bool, scouts: bool, screens: bool, spending: bool,
    together: frozenset[str], settled: bool,
) -> dict[str, tuple[Way, ...]]:  # fmt: skip
    turn, zone = position.turn, zone and bool(position.terrain.zones.of(side))
    found: dict[str, tuple[Way, ...]] = {}
    in_the_way = position.on_table(opponent(side)) if screens else ()
    table = Table(position.terrain, next_round(turn, side), in_the_way)
    foreseen = partial(
        prospects,
        side=side,
        round=table.round,
        zone=zone,
        spending=spending,
        together=together,
        settled=settled,
    )
    army = foreseen(position)

    def unaided(unit: Unit, own: tuple[Prospect, ...]) -> tuple[Way, ...]:
        anywhere = zone or position.could_be_anywhere(unit)
        lent, foes = _lenders(position, army[unit.id][0].unit, anywhere), engaged_with(position, unit)
        ways = _on_its_own(table, own, lent, foes, anywhere, scouts and turn.round == 0)
        held_back = unit.on_table and is_undeclared(position, unit, zone)
        return (*ways, *_from_reserves(table, own, lent)) if held_back else ways

    for unit in sorted(position.army(side), key=lambda each: each.place == "embarked"):
        ride, own = transport_of(position, unit), army[unit.id]
        if unit.place == "embarked" and ride and ride.place == "table" and not ride.living:
            found[unit.id] = _from_wreck(table, own, ride)
        elif unit.place == "embarked":
            found[unit.id] = _from_transport(own, found.get(unit.aboard or "", ()), together)
        else:
            found[unit.id] = unaided(unit, own)
    alone = dict(found)
    for fleet, riders in boardings(position, side, zone):
        for carrier in fleet:
            aboard = foreseen(boarded(position, carrier, riders))
            rides = _with_more(alone[carrier], unaided(position.unit(carrier), aboard[carrier]))
            found[carrier] = _with_more(found[carrier], rides)
            # One ride serves the passengers. The others matter only if passengers take them further.
            for rider in riders if carrier == fleet[0] else ():
                found[rider] += _from_transport(aboard[rider], rides, together)
            if rides == alone[carrier]:
                break
    return {
        unit: _worth_it(
            (*found[unit], *_summoned(own, found, together), *_boarding(position, own, found, foreseen))
        )
        for unit, own in army.items()
    }


def _boarding(
    position: Position,
    own: tuple[Prospect, ...],
    army: dict[str, tuple[Way, ...]],
    foreseen: Callable[[Position], dict[str, tuple[Prospect, ...]]],
) -> Iterator[Way]:
    """A rule lets it get into a transport before its turn, and so it may ride."""
    for each, extra in ((p, e) for p in own for e in p.extras if e.kind == "embark"):
        unit = position.unit(each.unit.id)
        inches = _RULES_EMBARK + sum(e.inches or _longest(unit) for e in each.extras if e.kind == "move")
        for ride in position.on_table(unit.side):
            if (
                not permissions.boarding_violations(position, unit, ride)
                and unit_distance(unit, ride) <= inches
            ):
                free = (p for p in foreseen(boarded(position, ride.id, [unit.id]))[unit.id] if not p.spends)
                aboard = tuple(replace(p, spends=each.spends) for p in free)
                for way in _from_transport(aboard, army[ride.id], frozenset()):
                    yield replace(_by(way, extra), loose=True)


def _with_more(ways: tuple[Way, ...], more: tuple[Way, ...]) -> tuple[Way, ...]:
    return ways if more == ways else tuple(dict.fromkeys((*ways, *unbeaten((*ways, *more)))))


def _worth_it(ways: tuple[Way, ...]) -> tuple[Way, ...]:
    """Nothing is spent on a way that ends in neither a shot nor a charge."""
    return (*(way for way in ways if not way.spends), *(w for w in ways if w.spends and _attacks(w)))


@lru_cache(maxsize=4096)
def _attacks(way: Way) -> bool:
    armed = any(not each.melee for model in (*way.unit.living, *way.lenders) for each in model.weapons)
    return bool(way.chances[0]) or (armed and way.shoots)


def _lenders(position: Position, unit: Unit, anywhere: bool) -> tuple[Model, ...]:
    """For a Firing Deck: its passengers, and friends that could get in."""
    if not firing_deck(unit):
        return ()
    empty = Position(units=(unit,))
    boarders = (
        each
        for each in position.on_table(unit.side)
        if each.id != unit.id and unit.on_table and not permissions.boarding_violations(empty, each, unit)
        if anywhere
        or position.could_be_anywhere(each)
        or unit_distance(each, unit) <= _longest(each) + _longest(unit) + permissions.EMBARK_RANGE
    )
    return tuple(model for each in (*passengers(position, unit), *boarders) for model in each.living)


def _longest(unit: Unit) -> float:
    fastest = max(profile_of(unit, model).M for model in unit.living)
    return fastest + max(permissions.advances_of(unit)) + scout_distance(unit)


def _fresh(table: Table, prospect: Prospect, lenders: tuple[Model, ...] = ()) -> Way:
    unit = prospect.unit
    acting = replace(unit, place="table", aboard=None, activity=Activity())
    if any(each.revives for each in prospect.extras):
        lenders += tuple(replace(model, destroyed=False) for model in unit.models if model.destroyed)
    return Way(table, unit, acting, lenders=lenders, chosen=prospect.chosen, spends=prospect.spends)


def _by(way: Way, extra: Extra) -> Way:
    """Naming the rule that gives it this, unless that is the one that it pays for."""
    paid = any(each.startswith(extra.rule) for each in way.spends)
    chosen = way.chosen if paid or extra.rule in way.chosen else (*way.chosen, extra.rule)
    return replace(way, chosen=chosen, loose=way.loose or extra.loose)


def _of_all(each: Sequence[list[Way]]) -> tuple[Way, ...]:
    return tuple(each[0]) if len(each) == 1 else unbeaten(way for ways in each for way in ways)


@lru_cache(maxsize=512)
def _on_its_own(
    table: Table, own: tuple[Prospect, ...], lenders: tuple[Model, ...], foes: tuple[Unit, ...], zone: bool,
    scouts: bool,
) -> tuple[Way, ...]:  # fmt: skip
    return _of_all([_ways(_fresh(table, each, lenders), each.extras, foes, zone, scouts) for each in own])


@lru_cache(maxsize=512)
def _from_reserves(table: Table, own: tuple[Prospect, ...], lenders: tuple[Model, ...]) -> tuple[Way, ...]:
    """A unit that is lined up could be held back, which matters if a rule lets it arrive in round 1."""
    held = (replace(each, unit=replace(each.unit, place="reserves")) for each in own)
    return _of_all(
        [_with_extra_moves(list(_arrivals(_fresh(table, e, lenders), ())), e.extras) for e in held]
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
    ways += _moved_early(ways[-1], extras) if ways else ()
    # A scout may stay put and so loses no ground, unless a screen stands too near for that.
    onward = ways[:] if table.screens else list({way.loose: way for way in ways}.values())
    for extra in early:
        if extra.kind == "redeploy" and unit.on_table and not zone and table.terrain.zones.of(unit.side):
            ways += (again := _deployed(_by(start, extra), scouts))
            onward.append(again[-1])
        elif extra.kind == "arrival" and not extra.inches:
            arriving = replace(
                unit, conferred=(*(e for e in unit.conferred if not is_arrival(e)), *extra.effects)
            )
            arrived = replace(_by(start, extra), table=replace(table, round=extra.round or table.round))
            ways.append(arrived := replace(arrived, unit=_as_screened(table, arriving), move=Move("ingress")))
            onward.append(arrived)
    for way in onward:
        ways += _onward(way, foes)
    ways += _arrivals(start, extras)
    return _with_extra_moves(ways, extras)


def _moved_early(way: Way, extras: tuple[Extra, ...]) -> Iterator[Way]:
    """The longest move of each rule that comes before its own, one after another."""
    moves = (each for each in extras if (each.kind, each.time) == ("move", "before"))
    for extra in {
        each.rule: each for each in sorted(moves, key=lambda each: (each.loose, each.inches or math.inf))
    }.values():
        way = replace(_by(way.then(Move("extra", extra.inches)), extra), acting=way.acting)
        yield way


def _deployed(start: Way, scouts: bool) -> list[Way]:
    placed = replace(start, move=Move("deploy"))
    return [placed, placed.then(Move("scout"))] if scouts and scout_distance(start.unit) else [placed]


def _as_screened(table: Table, unit: Unit) -> Unit:
    """Screens are as they are now, which says nothing of where a closer arrival will hold by then."""
    return arriving_freely(unit) if table.screens else unit


def _arrivals(start: Way, extras: tuple[Extra, ...]) -> Iterator[Way]:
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
        start = replace(_by(start, leaving[0]), late=any(e.time == "after_shooting" for e in leaving))
    usual = replace(start, unit=keeping_its_charge(unit), acting=keeping_its_charge(start.acting))
    yield replace(usual.then(Move("ingress")), before=None)
    if usual.unit is not unit:
        near = start.then(Move("ingress"))
        acting = replace(near.acting, activity=replace(near.acting.activity, no_charge=Move("ingress").rule))
        yield replace(near, acting=acting, before=None)


def _with_extra_moves(ways: list[Way], extras: tuple[Extra, ...]) -> list[Way]:
    """With those that follow its own move. One that follows its shooting can only lead to a charge."""
    found = list(ways)
    for extra in (each for each in extras if each.kind == "move" and each.time != "before"):
        for way in furthest_ways(ways):
            # It makes no other move after arriving, but one that is granted for that (20.04).
            barred = way.acting.activity.move == "ingress" and "arrived" not in extra.after.state
            if not barred and own_state_fits(way.acting, extra.after):
                more = _by(way.then(Move("extra", extra.inches)), extra)
                done = replace(more.acting.activity, no_shooting="10.02")
                if extra.time == "moving":
                    found.append(more)
                elif more.chances[0]:
                    found.append(replace(more, acting=replace(more.acting, activity=done)))
    return found


def _onward(way: Way, foes: tuple[Unit, ...] = ()) -> Iterator[Way]:
    """Its moves once it is free and, if it is engaged now, those that it has while it still is."""
    unit = way.acting
    states = (permissions.move_types(Position(units=(unit, *others)), unit) for others in {(), foes})
    for kind in sorted({kind for types in states for kind, violations in types.items() if not violations}):
        run = max(permissions.advances_of(after_moving(unit, Move(kind)))) if kind == "advance" else 0
        moves = permissions.declarable(unit, Move(kind, bonus=run))
        # Taking MOBILE only adds ground.
        yield from map(way.then, moves[moves[-1].mobile :])


def _aboard(own: Prospect, ride: Way, together: frozenset[str]) -> Way | None:
    """Its start, if it and its transport pay for one rule at most, or only for those named `together`."""
    spends = tuple(dict.fromkeys((*ride.spends, *own.spends)))
    if len(spends) > 1 and not together.issuperset(spends):
        return None
    chosen = tuple(dict.fromkeys((*ride.chosen, *own.chosen)))
    return replace(_fresh(ride.table, own), chosen=chosen, spends=spends)


@lru_cache(maxsize=256)
def _from_transport(
    own: tuple[Prospect, ...], rides: tuple[Way, ...], together: frozenset[str]
) -> tuple[Way, ...]:
    found = []
    for each in own:
        ways: list[Way] = []
        for ride in rides:
            if (start := _aboard(each, ride, together)) and not ride.acting.activity.no_shooting:
                modes = permissions.disembark_modes(Position(units=(each.unit, ride.acting)), each.unit)
                for kind in (kind for kind, violations in modes.items() if not violations):
                    ways.append(out := replace(start.then(Move(kind)), before=ride))
                    ways += _onward(out) if kind == "tactical_disembark" else ()
                ways += _let_out(start, ride, each.extras)
        if ways:
            # Once it is out, it may be taken up and set down elsewhere.
            out = _fresh(rides[0].table, replace(each, unit=replace(each.unit, place="table", aboard=None)))
            ways += _arrivals(out, tuple(extra for extra in each.extras if extra.kind == "arrival"))
        found.append(_with_extra_moves(ways, each.extras))
    if len(found) == 1 and not any(ride.spends for ride in rides):
        return tuple(found[0])
    return unbeaten(sorted((way for ways in found for way in ways), key=lambda way: len(way.spends)))


def _let_out(start: Way, ride: Way, extras: tuple[Extra, ...]) -> Iterator[Way]:
    """A rule lets it get out without losing its charge or, if its transport has yet to move, its own move."""
    unmoved = ride.acting.activity.move == "none"
    for extra in (each for each in extras if each.kind == "get_out" and each.time != "after_shooting"):
        if own_state_fits(ride.acting, extra.after) and (unmoved or extra.time == "moving"):
            unit = replace(start.unit, conferred=(*start.unit.conferred, *extra.effects))
            out = replace(
                _by(start, extra).then(Move("tactical_disembark", extra.inches)), unit=unit, before=ride
            )
            ways = [out]
            if extra.time == "before":
                ways = [out := replace(out, acting=start.acting), *_moved_early(out, extras)]
            yield from ways
            yield from _onward(ways[-1]) if unmoved else ()


def _from_wreck(table: Table, own: tuple[Prospect, ...], transport: Unit) -> tuple[Way, ...]:
    """A transport that was destroyed by hand has yet to put its passengers out (18.05)."""
    wreck = _fresh(table, Prospect(wreck_of(transport)))
    out = [replace(_fresh(table, each).then(Move("emergency_disembark")), before=wreck) for each in own]
    return _of_all([[way, *_onward(way)] for way in out])


def _summoned(
    own: tuple[Prospect, ...], army: dict[str, tuple[Way, ...]], together: frozenset[str]
) -> tuple[Way, ...]:
    """Arriving wholly within some inches of a friend has the ground of getting out of it."""
    ways = []
    for each in own:
        for extra in (extra for extra in each.extras if extra.kind == "arrival" and extra.inches):
            for ride in army.get(extra.holder, ()) if extra.holder != each.unit.id else ():
                if start := _aboard(each, ride, together):
                    unit = replace(each.unit, place="embarked", aboard=extra.holder)
                    way = replace(start.then(Move("ingress")), unit=unit, before=ride)
                    ways.append(_by(replace(way, move=Move("rapid_disembark", extra.inches)), extra))
    return unbeaten(ways)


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
