"""Arrivals that may be closer than usual only in a zone, near some friends or towards some enemies."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import shapely
from shapely.geometry.base import BaseGeometry

from geometry.shapes import Footprint
from rules.core.stored import Side
from rules.core.terrain import Terrain
from rules.w40k.abilities.in_force import in_force, traits_fit, traits_of
from rules.w40k.abilities.lasting import is_arrival
from rules.w40k.abilities.sense import ARRIVAL_ZONES
from rules.w40k.rulings.limits import Inside, Limit, areas
from rules.w40k.rulings.moves.spec import KEEP_AWAY
from rules.w40k.rulings.placement import away_from
from rules.w40k.rulings.ranges import measured
from rules.w40k.rulings.regions import region
from rules.w40k.state.conditions import Condition
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit


class Either(Limit, frozen=True):
    """It obeys one of two limits."""

    one: Limit
    other: Limit

    def excess(self, parts: Sequence[Footprint]) -> Sequence[float]:
        return list(map(min, self.one.excess(parts), self.other.excess(parts)))

    def trim(self, centres: BaseGeometry, part: Footprint) -> BaseGeometry:
        return areas(self.one.trim(centres, part)) | areas(self.other.trim(centres, part))


def closer_limits(position: Position, unit: Unit, model: Model) -> Iterator[Limit]:
    """What holds each model to its usual distance wherever its closer one does not apply."""
    arrivals = list(filter(is_arrival, in_force(unit)))
    usual = min((each.value for each in arrivals if not each.where), default=KEEP_AWAY)
    places = tuple(each.where for each in arrivals if each.where and each.value < usual)
    if not places:
        return
    approached = [each.near_enemy for each in places if each.near_enemy]
    shunned = (e for e in position.enemies(unit) if not any(traits_fit(traits_of(e), c) for c in approached))
    if not (enemies := [each for enemy in shunned for each in enemy.living]):
        return
    names = " or ".join(dict.fromkeys(each.name or "its rule" for each in arrivals if each.where))
    text = f'Must be more than {usual:g}" from the enemy here, where {names} does not apply'
    apart = away_from(enemies, model, usual, "24.09", text)
    friends = tuple(each for each in position.on_table(unit.side) if each.id != unit.id)
    ground = _ground(position.terrain, unit.side, places, friends)
    inside = Inside(apart.rule, text, apart.shape, ground)
    yield apart if ground.is_empty else Either(apart.rule, text, apart.shape, apart, inside)


@lru_cache(maxsize=32)
def _ground(
    terrain: Terrain, side: Side, places: tuple[Condition, ...], friends: tuple[Unit, ...]
) -> BaseGeometry:
    zoned = terrain.zones.attacker and terrain.zones.defender
    zones = [region(terrain, side, ARRIVAL_ZONES[state]) for each in places if zoned for state in each.state]
    auras = [
        measured(model).grown(near.within or 0.0)
        for near in (each.near_friend for each in places if each.near_friend)
        for friend in friends
        if traits_fit(traits_of(friend), near)
        for model in friend.living
    ]
    return areas(shapely.union_all([*zones, *auras]))
