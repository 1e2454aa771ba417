"""Where a model may end a move or be set up: the limits that the move adds, and the room left."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.clearance import Clearance
from geometry.distance import furthest, within
from geometry.shapes import Box, Flags, Floats, Footprint, turned
from rules.core.pieces import Violation
from rules.core.stored import opponent
from rules.core.terrain import outline_of, polygon, table_region
from rules.w40k.abilities.in_force import all_have, allows, distances_given, has_keyword
from rules.w40k.rulings.limits import (
    SHY,
    Apart,
    AtEdge,
    Beside,
    Inside,
    Limit,
    Outside,
    areas,
    more_than,
    trimmed,
)
from rules.w40k.rulings.moves.aims import barred_enemies
from rules.w40k.rulings.moves.closer import closer_limits
from rules.w40k.rulings.moves.spec import (
    DISEMBARKS,
    KEEP_AWAY,
    Move,
    arrival_distance,
    arrival_round,
    arrives_anywhere,
    keeping_its_charge,
    maximum,
)
from rules.w40k.rulings.placement import (
    away_from,
    base_limits,
    blank,
    broken,
    footing,
    infiltration_limits,
    off_bases,
    part_within,
    placement,
    zone_limits,
)
from rules.w40k.rulings.ranges import ENGAGEMENT, VERTICAL_REACH, bounds, measured, near, vertical
from rules.w40k.state.position import Position, hull_of, transport_of, wreck_of
from rules.w40k.state.units import Model, Unit

OPEN_ZONE_ROUND = 3
"""From this round, reserves may arrive in the enemy's deployment zone."""
BESIDE = 1.0
"""A model too large to disembark wholly within the distance stands this near its transport (03.02.02)."""


def end_violations(position: Position, unit: Unit, move: Move, after: Unit) -> list[Violation]:
    """What is wrong with where the models end, coherency apart. `unit` is as it stood beforehand."""
    found = placement(position, after, zone=move.kind == "deploy")
    return found + broken(after.living, lambda model: Room(position, unit, move, model).limits(bounds(after)))


def outside_zone(position: Position, unit: Unit, rule: str = "", text: str = "") -> list[Violation]:
    """For each model that is not wholly in its own zone. On a table with no zones, none."""
    return broken(unit.living, lambda model: _wholly_in_zone(position, unit, model, rule, text))


def _wholly_in_zone(position: Position, unit: Unit, model: Model, rule: str, text: str) -> Iterator[Limit]:
    if outline := position.terrain.zones.of(unit.side):
        yield Inside(rule, text, measured(model).shape, polygon(outline))


def oversized(position: Position, unit: Unit, move: Move) -> bool:
    """Whether the set-up costs the unit its moves and shooting for the turn (03.02.02)."""
    models, limits = map(blank, unit.living), list[Limit]()
    if move.kind == "ingress" and not has_keyword(unit, "Aircraft"):
        limits = [limit for model in models for limit in Room(position, unit, move, model).bounds()]
    elif move.kind == "deploy" and not all_have(unit, "Infiltrators"):
        limits = [limit for model in models for limit in zone_limits(position.terrain, unit.side, model)]
    return any(isinstance(limit, AtEdge) for limit in limits)


def forfeits_charge(position: Position, unit: Unit, move: Move, after: Unit) -> bool:
    """Whether it has arrived where only a rule that costs it its charge lets it."""
    if move.kind != "ingress" or (usual := keeping_its_charge(unit)) is unit:
        return False
    return bool(broken(after.living, lambda model: Room(position, usual, move, model).limits(bounds(after))))


def largest_first(models: Sequence[Model]) -> list[Model]:
    return sorted(models, key=lambda model: -model.footprint.shape.length * model.footprint.shape.width)


class Room:
    """The spots for `model` at its level and facing, `spacing` from other units. Its own unit is left out."""

    def __init__(
        self, position: Position, unit: Unit, move: Move, model: Model, spacing: float = 0.0
    ) -> None:
        self.position, self.unit, self.move, self.spacing = position, unit, move, spacing
        self.model, self.facing = blank(model), model.facing
        self._transport = transport_of(position, unit) if move.kind in DISEMBARKS else None

    def holds(self, points: Floats) -> Flags:
        found = shapely.intersects_xy(self._ground(), points[:, 0], points[:, 1])
        if found.any():
            for obstacles, inches in self._clearances((*points[found].min(0), *points[found].max(0))):
                found[found] = obstacles.free(points[found], inches)
        return found

    def region(self, within: BaseGeometry | None = None) -> BaseGeometry:
        found = self._ground(None if within is None else areas(within))
        for obstacles, inches in () if found.is_empty else self._clearances(found.bounds):
            shapely.prepare(found)
            close = shapely.dwithin(found, shapely.points(obstacles.centres), obstacles.reach + inches)
            found = found.difference(obstacles.only(np.asarray(close)).region(inches))
        return areas(found)

    def limits(self, box: Box) -> list[Limit]:
        """Those that the move adds to `placement`'s, for a model within the box."""
        return [*self._shunned(box), *self.bounds()]

    def neighbours(self, centres: Box) -> list[Apart]:
        """All the models that it must keep from, while its centre is within the box."""
        out = max(self.model.footprint.shape.reach, measured(self.model).shape.reach) + SHY
        box = centres[0] - out, centres[1] - out, centres[2] + out, centres[3] + out
        return [*base_limits(self.position, self.unit, self.model, box, self.spacing), *self._shunned(box)]

    def _clearances(self, centres: Box) -> Iterator[tuple[Clearance, float]]:
        alike: dict[tuple[Footprint, float], list[Footprint]] = {}
        for limit in self.neighbours(centres):
            alike.setdefault((limit.part(self.facing), limit.inches), []).extend(limit.others)
        for (part, inches), others in alike.items():
            yield Clearance(others, part), inches + SHY

    def _ground(self, within: BaseGeometry | None = None) -> BaseGeometry:
        position, unit, model, facing = self.position, self.unit, self.model, self.facing
        found = footing(position.terrain, replace(model, facing=facing), within)
        found = trimmed(found, [*self.bounds()], facing)
        if self.move.kind != "deploy":
            return found
        own = trimmed(found, zone_limits(position.terrain, unit.side, model), facing)
        if not all_have(unit, "Infiltrators"):
            return own
        return own | trimmed(found, [*infiltration_limits(position, unit, model)], facing)

    @cached_property
    def _ingress(self) -> tuple[Unit, Move] | None:
        """The ingress whose limits bind this set-up: the unit's own, or its transport's (18.04)."""
        if self.move.kind == "ingress":
            return None if self.move.beside else (self.unit, self.move)
        ride = self._transport
        if ride and ride.activity.move == "ingress" and self.move.kind != "emergency_disembark":
            return wreck_of(ride), Move("ingress")
        return None

    def _shunned(self, box: Box) -> Iterator[Apart]:
        position, unit, move, model = self.position, self.unit, self.move, self.model
        if self._transport and hull_of(self._transport).destroyed:
            # Passengers get out before a wreck is removed, so `placement` no longer sees it but they do.
            yield off_bases(wreck_of(self._transport), model, 0.0)
        if self._ingress or move.kind == "scout":
            rule = self._ingress[1].rule if self._ingress else move.rule
            rule = "24.09" if self._ingress and all_have(self._ingress[0], "Deep Strike") else rule
            inches = arrival_distance(self._ingress[0]) if self._ingress else KEEP_AWAY
            for enemy in near(position.enemies(unit), box, inches):
                text = f'Must be more than {inches:g}" from {enemy.title}'
                yield away_from(enemy.living, model, inches, rule, text)
            if self._ingress and not allows(self._ingress[0], "ignore_denial"):
                yield from self._denied(box, rule)
            return
        unwieldy = move.kind == "combat_disembark" and self.too_large_to_disembark()
        barred = position.enemies(unit) if unwieldy else barred_enemies(position, unit, move)
        for enemy in near(barred, box, ENGAGEMENT):
            level = (each for each in enemy.living if within(vertical(model, each), VERTICAL_REACH))
            yield away_from(level, model, ENGAGEMENT, move.rule, f"Ends engaged with {enemy.title}")

    def _denied(self, box: Box, rule: str) -> Iterator[Apart]:
        for enemy in self.position.enemies(self.unit):
            for inches in set(distances_given(enemy, "denial")):
                if near([enemy], box, inches):
                    deniers = (
                        each for each in enemy.living if inches in distances_given(enemy, "denial", each)
                    )
                    text = f'{enemy.title} keeps reserves more than {inches}" away'
                    yield away_from(deniers, self.model, inches, rule, text)

    def bounds(self) -> Iterator[Limit]:
        """The ground that a set-up is held to."""
        position, unit, move, model = self.position, self.unit, self.move, self.model
        if move.kind == "scout_set_up":
            yield from _wholly_in_zone(position, unit, model, move.rule, "Outside its deployment zone")
        if move.kind in DISEMBARKS:
            yield self._beside_transport()
        if move.beside:
            yield from self._beside_host()
        if self._ingress and not arrives_anywhere(self._ingress[0]):
            yield from self._near_an_edge(*self._ingress)
        if self._ingress:
            yield from closer_limits(position, self._ingress[0], model)

    def _beside_host(self) -> Iterator[Limit]:
        model, move = self.model, self.move
        inches, part = maximum(self.unit, model, move), measured(model).shape
        for host in (m for unit in self.position.on_table() for m in unit.living if m.id == move.beside):
            text = f'Not wholly within {inches:g}" of {host.name or host.id}'
            yield Beside(move.rule, text, part, measured(host), vertical(model, host), inches, wholly=True)

    def _near_an_edge(self, arriving: Unit, ingress: Move) -> Iterator[Limit]:
        terrain, model = self.position.terrain, self.model
        band = maximum(arriving, model, ingress)
        table, zone = table_region(terrain), terrain.zones.of(opponent(self.unit.side))
        if (part := part_within(model, band)) is None:
            text = f'Too large for the {band:g}" band, so it must touch a table edge'
            yield AtEdge("03.02.02", text, model.footprint.shape, terrain.table, table.boundary)
        elif middle := outline_of(table.buffer(-band)):
            yield Outside("20.04", f'Not wholly within {band:g}" of a table edge', part, (middle,))
        early = arrival_round(arriving, self.position.turn.round) < OPEN_ZONE_ROUND
        if zone and early and not allows(arriving, "arrive_in_enemy_zone"):
            text = f"In the enemy deployment zone before round {OPEN_ZONE_ROUND}"
            yield Outside("20.04", text, measured(model).shape, (zone,), more_than(0.0))

    def _beside_transport(self) -> Limit:
        transport, model, rule = self._transport, self.model, self.move.rule
        if transport is None or transport.place != "table":
            text = "It is not in a transport on the table"
            return Inside(rule, text, model.footprint.shape, shapely.Polygon())
        hull, inches = hull_of(transport), self._from_transport
        to, up = measured(hull), vertical(model, hull)
        if self.too_large_to_disembark():
            text = f'Too large to fit, so it must be within {BESIDE:g}" of {transport.title}'
            return Beside("03.02.02", text, model.footprint.shape, to, up, BESIDE, wholly=False)
        text = f'Not wholly within {inches:g}" of {transport.title}'
        return Beside(rule, text, measured(model).shape, to, up, inches, wholly=True)

    def too_large_to_disembark(self) -> bool:
        """Whether even flank to flank with the transport, it is not wholly within the distance."""
        mine, hull = measured(self.model).shape, measured(hull_of(self._transport or self.unit))
        facing = hull.facing + (90 if hull.shape.width > hull.shape.length else 0)
        out = (min(mine.length, mine.width) + min(hull.shape.length, hull.shape.width)) / 2
        at = turned((hull.at[0], hull.at[1] + out), facing, hull.at)
        flank = Footprint(mine, at, facing + (90 if mine.width > mine.length else 0))
        return not within(furthest(flank, hull), self._from_transport)

    @cached_property
    def _from_transport(self) -> float:
        """Like models share their limits, so a distance counts if the whole unit has it."""
        return min(maximum(self.unit, each, self.move) for each in self.unit.living or self.unit.models)
