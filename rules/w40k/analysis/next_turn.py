"""What an army can do in its next turn, for the maps, the checklist, the suggestion and the computer.

Every way to act is found by asking the engine's own permissions, so whatever the engine allows is counted.
Where something might stop a unit (its friends, coherency, a fight that it is in), it is taken not to.
`foresight` says which rules it will have by then.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from msgspec.structs import replace

from rules.core.stored import Side, opponent
from rules.w40k.abilities.in_force import own_state_fits, profile_of, scout_distance
from rules.w40k.analysis.foresight.extras import Extra
from rules.w40k.analysis.foresight.horizon import next_round
from rules.w40k.analysis.foresight.prospects import Prospect, prospects
from rules.w40k.analysis.foresight.returns import paid_returns, returned
from rules.w40k.analysis.formations import boarded, boardings, is_undeclared
from rules.w40k.analysis.own_ways import (
    arrivals_of,
    by_rule,
    from_reserves,
    furthest_ways,
    moved_early,
    of_all,
    on_its_own,
    onward_from,
    starting,
    with_extra_moves,
)
from rules.w40k.analysis.ways import Table, Way, after_moving, chances_by_inches, swing, unbeaten
from rules.w40k.rulings import permissions
from rules.w40k.rulings.attacks.weapons import firing_deck
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.ranges import engaged_with, unit_distance
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position, passengers, transport_of, wreck_of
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
        ways = on_its_own(table, own, lent, foes, anywhere, scouts and turn.round == 0)
        held_back = unit.on_table and is_undeclared(position, unit, zone)
        return (*ways, *from_reserves(table, own, lent)) if held_back else ways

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
                    yield replace(by_rule(way, extra), loose=True)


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
    return fastest + max(permissions.advances_of(unit)) + scout_distance(unit) + swing(unit)


def _aboard(own: Prospect, ride: Way, together: frozenset[str]) -> Way | None:
    """Its start, if it and its transport pay for one rule at most, or only for those named `together`."""
    spends = tuple(dict.fromkeys((*ride.spends, *own.spends)))
    if len(spends) > 1 and not together.issuperset(spends):
        return None
    chosen = tuple(dict.fromkeys((*ride.chosen, *own.chosen)))
    return replace(starting(ride.table, own), chosen=chosen, spends=spends)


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
                    ways += onward_from(out) if kind == "tactical_disembark" else ()
                ways += _let_out(start, ride, each.extras)
        if ways:
            # Once it is out, it may be taken up and set down elsewhere.
            out = starting(rides[0].table, replace(each, unit=replace(each.unit, place="table", aboard=None)))
            ways += arrivals_of(out, tuple(extra for extra in each.extras if extra.kind == "arrival"))
        found.append(with_extra_moves(ways, each.extras))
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
                by_rule(start, extra).then(Move("tactical_disembark", extra.inches)), unit=unit, before=ride
            )
            ways = [out]
            if extra.time == "before":
                ways = [out := replace(out, acting=start.acting), *moved_early(out, extras)]
            yield from ways
            yield from onward_from(ways[-1]) if unmoved else ()


def _from_wreck(table: Table, own: tuple[Prospect, ...], transport: Unit) -> tuple[Way, ...]:
    """A transport that was destroyed by hand has yet to put its passengers out (18.05)."""
    wreck = starting(table, Prospect(wreck_of(transport)))
    out = [replace(starting(table, each).then(Move("emergency_disembark")), before=wreck) for each in own]
    return of_all([[way, *onward_from(way)] for way in out])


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
                    ways.append(by_rule(replace(way, move=Move("rapid_disembark", extra.inches)), extra))
    return unbeaten(ways)
