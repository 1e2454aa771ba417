"""Each way in which an enemy unit could shoot, charge or fight one unit in its next turn."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import compress

from msgspec import Struct
from msgspec.structs import replace

from geometry.distance import within
from rules.core.terrain import Terrain
from rules.w40k.analysis.exposure.harms import aimed_at, is_ranged, may_pick, reaching, ways_of
from rules.w40k.analysis.exposure.lookouts import Lookout, Vantage
from rules.w40k.analysis.exposure.proof import Shot, posed, shots
from rules.w40k.analysis.exposure.threat import (
    Threat,
    as_target,
    clears_a_screen,
    enemy_ways,
    harms_against,
    ways_against,
)
from rules.w40k.analysis.exposure.vantages import vantages
from rules.w40k.analysis.foresight.extras import fight_moves, width_of
from rules.w40k.analysis.foresight.harms import Harm
from rules.w40k.analysis.foresight.provocations import is_provoked, staying_put
from rules.w40k.analysis.next_turn import Table, Way
from rules.w40k.analysis.threats.charges import beyond_charges, chances_by_way
from rules.w40k.rulings.moves.spec import FALL_BACKS
from rules.w40k.rulings.ranges import ENGAGEMENT, distances, engaged, unit_distance
from rules.w40k.rulings.sight.visibility import party
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

_PRECISION = 0.25
_MOST_LINES = 1000


class Approach(Struct, frozen=True, cache_hash=True):
    way: Way
    target: Unit
    """As it will be in the enemy's turn."""
    inches: float | None = None
    """About the shortest range at which it can shoot the target. None if it cannot."""
    indirect: bool = False
    """It has no line, so only its Indirect Fire weapons count."""
    charge: float = 0.0
    locked: bool = False
    """It is engaged with the target, and stays to fight."""
    spends: tuple[str, ...] = ()
    seen: tuple[str, ...] = ()
    """The target's models that it may see."""
    harm: Harm | None = None
    """It makes no attack, and wounds the target by this rule."""
    by_a_neighbour: str = ""
    """That rule reaches the target only by a charge on this other unit, or by a splash from it."""

    @property
    def enemy(self) -> str:
        return self.way.unit.id

    @property
    def direct(self) -> bool:
        return self.inches is not None and not (self.indirect or self.locked)


def approaches(position: Position, unit: Unit, threat: Threat) -> list[Approach]:
    """A shot that is not proved impossible counts."""
    return _found(position, unit, threat, None)


def opened_by(position: Position, unit: Unit, threat: Threat, spend: str) -> list[Approach]:
    """Those that need one more optional rule. If it helps their whole army, that is every one."""
    only = None if helps_all(position, unit, threat, spend) else spend
    position = staying_put(position, unit) if is_provoked(spend) else position
    found = _found(position, unit, replace(threat, spends=(*threat.spends, spend)), only)
    return [replace(each, spends=each.spends or (spend,)) for each in found]


def helps_all(position: Position, unit: Unit, threat: Threat, spend: str) -> bool:
    """Whether an optional rule clears a screen, or shows more of the unit or of one that could splash it."""
    richer, friends = replace(threat, spends=(*threat.spends, spend)), position.on_table(unit.side)
    splashes = (each for each in harms_against(position, unit.side, richer) if each.aim.splash)
    aimed = {unit, *(each for harm in splashes for each in aimed_at(harm, unit, friends))}
    revealed = any(as_target(position, each, richer) != as_target(position, each, threat) for each in aimed)
    return revealed or clears_a_screen(position, unit.side, threat, spend)


def _of(position: Position, unit: Unit, threat: Threat) -> Iterator[Lookout]:
    """With the normal moves that an advance outdoes for sight, since those may be followed by a charge."""
    for asked in dict.fromkeys((threat, replace(threat, move=threat.walking.move), threat.walking)):
        yield from (each for vantage in vantages(position, [unit], asked) for each in vantage)


def _found(position: Position, unit: Unit, threat: Threat, only: str | None) -> list[Approach]:
    target, by_way = as_target(position, unit, threat), dict[Way, list[Lookout]]()
    for each in dict.fromkeys(_of(position, unit, threat)):
        if only is None or only in each.way.spends:
            by_way.setdefault(each.way, []).append(each)
    found = {
        _moves(each.way): each
        for each in _firing(position.terrain, tuple(map(tuple, by_way.values())), target)
    }
    for ways in ways_against(position, unit.side, threat).values():
        for way, chance in chances_by_way(ways, unit, only).items():
            shooting = found.get(_moves(way), Approach(way, target, spends=way.spends))
            found[_moves(way)] = replace(shooting, charge=chance)
    fights = _fights(position, unit, target, threat) if only is None else ()
    return [*found.values(), *fights, *_woundings(position, unit, target, threat, only)]


def wounding_harms(
    position: Position, unit: Unit, threat: Threat, slack: float = 0.0
) -> Iterator[tuple[Harm, tuple[Way, ...], Unit]]:
    """Each that would wound the unit, with its holder's ways and the target that it must reach for that.

    That is the unit itself, or a neighbour whose splash would reach it if it went `slack` further.
    """
    army, friends = enemy_ways(position, unit, threat), position.on_table(unit.side)
    for harm in (each for each in harms_against(position, unit.side, threat) if each.aim.means == "wounds"):
        holder = harm.holding.unit
        counted = threat.units is None or (holder and holder.id in threat.units)
        for aimed in aimed_at(harm, unit, friends, slack) if counted else ():
            target = as_target(position, aimed, threat)
            if may_pick(harm, target) or (harm.stage == "before" and may_pick(harm, aimed)):
                yield harm, ways_of(harm, army), target


def _woundings(
    position: Position, unit: Unit, target: Unit, threat: Threat, only: str | None
) -> Iterator[Approach]:
    for harm, ways, aimed in wounding_harms(position, unit, threat):
        if not is_ranged(harm):
            # A rule of the whole army is put down to its first unit.
            holders = [harm.holding.unit] if harm.holding.unit else position.army(harm.holding.side)[:1]
            ways = tuple(Way(Table(position.terrain, harm.horizon.round), each, each) for each in holders)
        for paid in dict.fromkeys(way.spends for way in ways):
            if only is None or only in (*harm.spends, *paid):
                these = tuple(way for way in ways if way.spends == paid)
                way = reaching(position.terrain, harm, these, aimed) if is_ranged(harm) else these[0]
                neighbour = aimed.id * (aimed.id != unit.id) if way else ""
                if not way and harm.stage == "fighting":
                    neighbour = _charges_near(position, these, aimed, harm.aim.inches or 0.0)
                if way or neighbour:
                    spends = tuple(dict.fromkeys((*paid, *harm.spends)))
                    yield Approach(
                        way or these[0], target, spends=spends, harm=harm, by_a_neighbour=neighbour
                    )


def fight_span(charger: Unit) -> float:
    """How far from a unit that it charges its moves in the fight might take any of its models."""
    return ENGAGEMENT + width_of(charger) + fight_moves(charger)


def _charges_near(position: Position, ways: tuple[Way, ...], unit: Unit, inches: float) -> str:
    """A unit that it could charge, and from which it might then come so near to this one."""
    inches += fight_span(ways[0].unit)
    near = (each for each in position.on_table(unit.side) if within(unit_distance(each, unit), inches))
    return next((each.id for each in near if chances_by_way(ways, each)), "")


def pilers(position: Position, unit: Unit, threat: Threat) -> tuple[str, ...]:
    """The enemies that could charge a neighbour, and pile in or consolidate into the unit (12.03, 12.08)."""
    return tuple(
        enemy
        for enemy, ways in ways_against(position, unit.side, threat).items()
        if _charges_near(position, ways, unit, 0.0)
        and within(beyond_charges(ways, unit, inches := fight_moves(ways[0].unit)), inches)
    )


def _moves(way: Way) -> object:
    """The same with screens as without."""
    return way.unit, way.acting, way.move, way.spends, way.before and _moves(way.before)


def _fights(position: Position, unit: Unit, target: Unit, threat: Threat) -> Iterator[Approach]:
    for enemy, ways in ways_against(position, unit.side, threat).items():
        stays = ways[0]
        if stays.move is None and engaged(foe := position.unit(enemy), unit):
            yield Approach(stays, target, unit_distance(foe, unit), locked=True)


def open_to_them(found: list[Approach]) -> list[Approach]:
    """A unit that is engaged with the target attacks it only by staying or by falling back (10.06, 11.02)."""
    locked = {each.enemy for each in found if each.locked}
    return [
        each
        for each in found
        if each.locked or each.harm or each.enemy not in locked or each.way.last in FALL_BACKS
    ]


class _Line(Struct, frozen=True):
    inches: float
    indirect: bool
    seen: tuple[str, ...] = ()


@lru_cache(maxsize=128)
def _lines_to(terrain: Terrain, target: Unit) -> dict[object, _Line | None]:
    """Filled as it is asked. Many ways share their ground and guns, and so their line."""
    return {}


def _firing(terrain: Terrain, groups: tuple[Vantage, ...], target: Unit) -> Iterator[Approach]:
    known = _lines_to(terrain, target)
    keys = [
        tuple((each.grounds(), each.range, each.indirect, each.spotting, each.heeds_lone) for each in group)
        for group in groups
    ]
    if len(known) > _MOST_LINES:
        known.clear()
    if asked := {key: group for key, group in zip(keys, groups, strict=True) if key not in known}:
        known.update(zip(asked, _lines(terrain, list(asked.values()), target), strict=True))
    for key, group in zip(keys, groups, strict=True):
        if line := known[key]:
            way = group[0].way
            yield Approach(way, target, line.inches, line.indirect, spends=way.spends, seen=line.seen)


def _lines(terrain: Terrain, groups: list[Vantage], target: Unit) -> Iterator[_Line | None]:
    them = party(terrain, target)

    def inches(shot: Shot, longest: float) -> float:
        lookout = shot.lookout
        observers = [posed(lookout.models[0], shot.pose)] if lookout.way.move else lookout.models
        return min(float(distances(observers, them.models).min()), longest)

    seen, best = shots(terrain, groups, them, precision=_PRECISION)
    blind = [() if shot else group for group, shot in zip(groups, best, strict=True)]
    lobbed = shots(terrain, blind, them, indirect=True, precision=_PRECISION)[1]
    for shot, lob, row in zip(best, lobbed, seen, strict=True):
        if shot:
            yield _Line(
                inches(shot, shot.lookout.range), False, tuple(m.id for m in compress(them.models, row))
            )
        else:
            yield _Line(inches(lob, lob.lookout.indirect), True) if lob else None


def watchers(position: Position, unit: Unit, threat: Threat) -> list[str]:
    """The enemy units that are not proved blind to it."""
    groups = tuple(vantages(position, [unit], threat))
    return _watchers(position.terrain, groups, as_target(position, unit, threat))


@lru_cache(maxsize=256)
def _watchers(terrain: Terrain, groups: tuple[Vantage, ...], target: Unit) -> list[str]:
    seen = shots(terrain, groups, party(terrain, target), hasty=True)[0]
    return [group[0].way.unit.id for group, row in zip(groups, seen, strict=True) if row.any()]
