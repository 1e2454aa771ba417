"""What keeps arrivals away: the other side's models, at each arriving unit's own distance (20.04, 24.09)."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.distance import gap_to
from geometry.shapes import Footprint, Shape
from rules.core.stored import opponent
from rules.w40k.abilities.in_force import traits_fit, traits_of
from rules.w40k.analysis.foresight.horizon import Horizon
from rules.w40k.analysis.foresight.judge import Foresight
from rules.w40k.analysis.foresight.openings import outlook
from rules.w40k.analysis.ways import Way
from rules.w40k.rulings.limits import Apart, Inside, Limit
from rules.w40k.rulings.moves.closer import Either
from rules.w40k.rulings.moves.room import Room
from rules.w40k.rulings.moves.spec import DISEMBARKS
from rules.w40k.rulings.ranges import engaged_with, measured
from rules.w40k.state.effects import Effect
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

_SPECK = Shape.rectangle(0.002, 0.002)


def sure_to_stand(position: Position, horizon: Horizon) -> tuple[Unit, ...]:
    """The units that the arriving side cannot attack before it arrives, which is before it shoots."""
    coming = horizon.turns_before(horizon.tick_of("movement"))
    if any(each.side == horizon.side and each.phase in ("shooting", "charge") for each in coming):
        return ()
    standing = position.on_table(opponent(horizon.side))
    return tuple(each for each in standing if not (horizon.fights and engaged_with(position, each)))


@lru_cache(maxsize=256)
def with_hosts(horizon: Horizon, unit: Unit) -> tuple[Unit, tuple[Unit, ...]]:
    """With each closer arrival near a friend widened by how far such friends may move first; and those."""
    if not any(each.where and each.where.near_friend for each in (*unit.effects, *unit.conferred)):
        return unit, ()
    tick, hosts = horizon.tick_of("movement"), dict[str, Unit]()
    judge, army = Foresight(horizon.at(tick), horizon, hopeful=True), outlook(horizon).friends_at(tick)

    def widened(effect: Effect) -> Effect:
        if not (effect.where and (near := effect.where.near_friend)):
            return effect
        fitting = {each.id: each for each in army if each.id != unit.id and traits_fit(traits_of(each), near)}
        inches = max((judge.drift(each, False) for each in fitting.values()), default=0.0)
        if inches == math.inf or not all(each.on_table for each in fitting.values()):
            return replace(effect, where=None)
        hosts.update(fitting)
        near = replace(near, within=(near.within or 0.0) + inches)
        return replace(effect, where=replace(effect.where, near_friend=near))

    own, conferred = (tuple(map(widened, each)) for each in (unit.effects, unit.conferred))
    return replace(unit, effects=own, conferred=conferred), tuple(hosts.values())


def screened(way: Way, horizon: Horizon, pickets: tuple[Unit, ...], give: float) -> Way:
    """With its arrival, or its transport's, held away from these enemies."""
    if "ingress" not in way.kinds or way.table.screens:
        return way
    before = way.before and screened(way.before, horizon, pickets, give)
    if not way.arrives or way.late:
        return replace(way, before=before)
    if before:
        # The transport's own limits bind its passengers, and it is `acting` that they get out of.
        ride = replace(before, acting=with_hosts(horizon, before.acting)[0])
        return replace(way, table=before.table, before=ride)
    unit, hosts = with_hosts(horizon, way.unit)
    return replace(way, unit=unit, table=replace(way.table, pickets=(*pickets, *hosts), give=give))


def _room(way: Way) -> Room:
    assert way.move is not None
    ride = [way.before.acting] if way.before and way.last in DISEMBARKS else []
    return Room(way.table.holding(way.unit, *ride), way.unit, way.move, way.unit.living[0])


def _all_limits(room: Room) -> list[Limit]:
    return room.limits((0.0, 0.0, *room.position.terrain.table))


def kept_away(way: Way, room: Room, limits: Sequence[Limit], spare: float = 0.0) -> Iterator[list[Limit]]:
    """Each set of limits that a set-up may obey: these, and the pickets' distances with some to `spare`."""
    if not way.table.pickets:
        yield list(limits)
        return
    every = list(dict.fromkeys((*limits, *_all_limits(room))))
    either = next((each for each in every if isinstance(each, Either)), None)
    for chosen in ([either.one], [either.other]) if either else ([],):
        kept = [each for each in (*every, *chosen) if each is not either]
        aparts = (each for each in kept if isinstance(each, Apart))
        yield [*(e for e in kept if not isinstance(e, Apart)), *_merged(aparts, spare - way.table.give)]


def _merged(limits: Iterable[Apart], more: float) -> Iterator[Apart]:
    """As few limits, with as few edges, as say the same: a round base is its centre and a longer distance."""
    alike: dict[tuple[Shape, float], list[Footprint]] = {}
    for limit in limits:
        for other in limit.others:
            inches = max(0.0, limit.inches + more) + max(0.0, other.radius - _SPECK.reach)
            alike.setdefault((limit.shape, inches), []).append(
                Footprint(_SPECK, other.at) if other.radius else other
            )
    return (Apart("20.04", "", shape, tuple(others), inches) for (shape, inches), others in alike.items())


@lru_cache(maxsize=64)
def denied(way: Way) -> BaseGeometry:
    """Ground that no part of the unit can be on as it ends this way."""
    limits = _all_limits(_room(way)) if way.table.pickets else ()
    shunned = ((f, e.inches - way.table.give) for e in limits if isinstance(e, Apart) for f in e.others)
    return shapely.union_all([footprint.grown(max(0.0, inches)) for footprint, inches in shunned])


@lru_cache(maxsize=1024)
def kept_from(way: Way, unit: Unit) -> float:
    """It ends further than this from one of the pickets, by the limits that the picket itself sets."""
    if way.landing is None or not way.landing[0].table.pickets:
        return 0.0
    step, gone = way.landing
    return max(0.0, least_gap(_room(step), unit, step.table.give) - gone)


def least_gap(room: Room, unit: Unit, give: float = 0.0) -> float:
    """An arrival is further than this from an enemy unit, which may stand elsewhere by the `give`."""
    own, least = set(map(measured, unit.living)), 0.0
    for limit in _all_limits(room):
        apart, closer = (limit.one, limit.other) if isinstance(limit, Either) else (limit, None)
        if isinstance(apart, Apart) and own <= set(apart.others):
            gap = min(gap_to(each, closer.region) for each in own) if isinstance(closer, Inside) else math.inf
            least = max(least, min(apart.inches, gap - give))
    return least
