"""Whether a rule's condition holds on the table."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache

import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace

from geometry.caches import per_table
from geometry.distance import furthest, within
from rules.core.stored import Side, opponent
from rules.core.terrain import Terrain, polygon, table_region
from rules.w40k.abilities.attacks import target_of, wielded
from rules.w40k.abilities.grants import lasts
from rules.w40k.abilities.in_force import (
    mark_by,
    mark_trait,
    model_named,
    own_state_fits,
    traits_fit,
    traits_of,
)
from rules.w40k.rulings.attacks.weapons import shooting_violations
from rules.w40k.rulings.objectives import control, models_in_range, objectives
from rules.w40k.rulings.ranges import engaged_with, in_the_fight, may_be_within, measured, unit_distance
from rules.w40k.rulings.regions import areas_holding, region, unit_wholly_in, unit_within
from rules.w40k.rulings.sight.visibility import party, sees
from rules.w40k.state.conditions import ALWAYS, Condition, State, keys_of, parted
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.units import Unit

_ZONES = {"your_zone": "own_zone", "enemy_zone": "enemy_zone", "no_mans_land": "no_mans_land"}
_TRAITS = frozenset(
    ("has", "lacks", "marked", "unmarked", "count", "least_tokens", "from_bearer", "to_models")
)


class Origin(Struct, frozen=True):
    """Where a rule's distances are taken from."""

    unit: Unit
    """With only the models that they are taken from."""
    further: float = 0.0
    """What other rules add to them."""


@per_table(lru_cache(2048))
def _in_zone(terrain: Terrain, unit: Unit, side: Side, state: State) -> bool:
    if not (unit.on_table and terrain.zones.attacker and terrain.zones.defender):
        return False
    zone = region(terrain, side, next(name for key, name in _ZONES.items() if state.endswith(key)))
    if state.startswith("wholly_in"):
        return unit_wholly_in(unit, zone)
    return unit_within(unit, zone) != state.startswith("wholly_outside")


@lru_cache(maxsize=4096)
def _furthest_part(unit: Unit, origin: Unit) -> float:
    """How far the unit reaches from those models, each of its own being measured to the nearest."""
    return max(min(furthest(measured(m), measured(each)) for each in origin.living) for m in unit.living)


@lru_cache(maxsize=4096)
def _parts(condition: Condition) -> tuple[Condition, Condition | None, tuple[str, ...], bool]:
    """What it asks of the table and of the unit alone, the table's keys, and whether it asks for traits."""
    table, own, _ = parted(condition)
    keys = keys_of(table)
    return (
        table,
        None if own == ALWAYS else own,
        tuple(k for k in keys if k not in _TRAITS),
        not _TRAITS.isdisjoint(keys),
    )


class Judge:
    """Of one position. A question that its player has not answered is taken as no."""

    def __init__(self, position: Position, traits: Mapping[str, frozenset[str]] | None = None) -> None:
        self.position = position
        self.traits = traits or {}
        """Those of units whose rules are still being resolved."""
        self.ranges: dict[object, list[Unit]] = {}
        """Who is within each aura, which holds for as long as the models stand still."""

    def traits_of(self, unit: Unit) -> frozenset[str]:
        return self.traits.get(unit.id) or traits_of(unit)

    def meets(
        self, condition: Condition, unit: Unit | None, side: Side, origin: Origin | None = None
    ) -> bool:
        """`side` is the rule's player. With no unit, only what it asks of the battle counts."""
        table, own, keys, names = _parts(condition)
        if unit and (
            (names and not traits_fit(self.traits_of(unit), condition))
            or (own and not own_state_fits(unit, own))
        ):
            return False
        for key in keys:  # noqa: SIM110  A generator would double the cost of a drag's commonest call.
            if not self._holds(key, table, unit, side, origin):
                return False
        return True

    def _holds(
        self, key: str, asked: Condition, unit: Unit | None, side: Side, origin: Origin | None
    ) -> bool:
        turn = self.position.turn
        match key:
            case "within" if unit and origin:
                return self.reaches(key, asked, unit, origin)
            case "any" | "none":
                return any(self.meets(each, unit, side, origin) for each in getattr(asked, key)) == (
                    key == "any"
                )
            case "round":
                return max(1, turn.round) in asked.round
            case "army_has":
                mine = (each for each in self.position.units if each.side == side)
                return any(traits_fit(self.traits_of(each), Condition(asked.army_has)) for each in mine)
            case "holds_half" | "holds":
                return self._holds_objectives(getattr(asked, key), side)
            case "token":
                return turn.tokens_of(side, asked.token).count >= asked.least_tokens
            case "ask":
                return self.answer(side, asked.ask)
        if unit is None:
            return True
        match key:
            case "state":
                return all(self.is_in(unit, state, side) for state in asked.state)
            case "not_state":
                return not any(self.is_in(unit, state, side) for state in asked.not_state)
            case "other":
                return origin is None or origin.unit.id != unit.id
            case "itself":
                return origin is not None and origin.unit.id == unit.id
            case "own_mark":
                mark = mark_by(asked.own_mark, origin.unit.id if origin else "")
                return mark_trait(mark) in self.traits_of(unit)
            case "objective":
                return not self._picked(side, asked.objective).isdisjoint(
                    models_in_range(self.position.terrain, unit)
                )
            case "carrying" if asked.carrying:
                return any(self.meets(asked.carrying, each, side) for each in passengers(self.position, unit))
            case "wields" | "least_wielded":
                return any(wielded(each, asked.wields) >= asked.least_wielded for each in unit.living)
            case "least_toughness" | "most_toughness":
                toughness = target_of(unit).T
                return (asked.least_toughness or 0) <= toughness <= (asked.most_toughness or toughness)
            case "from_edge":
                return unit_within(unit, table_region(self.position.terrain).boundary, asked.from_edge or 0.0)
            case "from_enemy_zone":
                zone = self.position.terrain.zones.of(opponent(side))
                return bool(zone) and unit_within(unit, polygon(zone), asked.from_enemy_zone or 0.0)
            case "near_friend" | "near_enemy":
                near, whose = getattr(asked, key), side if key == "near_friend" else opponent(side)
                bearer = origin.unit if near.from_bearer and origin and origin.unit.id == unit.id else unit
                found = self.meeting(near, whose, side, Origin(bearer))
                return all(next(found, None) for _ in range(near.count))
        return origin is not None and self.reaches(key, asked, unit, origin)

    def meeting(self, condition: Condition, whose: Side, side: Side, origin: Origin | None) -> Iterator[Unit]:
        return (unit for unit in self.armies[whose] if self.meets(condition, unit, side, origin))

    def answer(self, side: Side, question: str) -> bool:
        return any(
            each.yes for each in self.position.turn.told if (each.side, each.question) == (side, question)
        )

    def reaches(self, key: str, asked: Condition, unit: Unit, origin: Origin) -> bool:
        """For the keys that ask a distance or a line of sight. What is off the table is near nothing."""
        source = origin.unit
        if not (unit.on_table and source.on_table):
            return False
        if asked.to_models:
            models = tuple(model.id for model in unit.living if model_named(unit, model, asked.has))
            unit = measured_from(unit, models)
        if key == "visible":
            return source.id == unit.id or bool(np.any(sees(self.position, source, unit)))
        inches: float = getattr(asked, key) + origin.further * (key != "beyond")
        near = may_be_within(unit, source, inches) and within(unit_distance(unit, source), inches)
        if key == "wholly_within":
            return near and within(_furthest_part(unit, source), inches)
        return near == (key == "within")

    def is_in(self, unit: Unit, state: State, side: Side) -> bool:
        """For the states that the table decides."""
        position, terrain = self.position, self.position.terrain
        match state:
            case "on_table":
                return unit.place == "table"
            case "in_reserves" | "embarked":
                return unit.place == state.removeprefix("in_")
            case "carrying":
                return bool(passengers(position, unit))
            case "engaged":
                return bool(engaged_with(position, unit))
            case "in_fight":
                return in_the_fight(position, unit)
            case "can_shoot":
                return not shooting_violations(position, unit)
            case "hidden":
                return unit.on_table and any(party(terrain, unit).hidden)  # 01.02.07
            case "in_terrain":
                return bool(areas_holding(terrain, unit))
            case "on_objective":
                return bool(models_in_range(terrain, unit))
            case "on_forward_objective":
                return any(
                    not self._lies_in(each, side, "own_zone") for each in models_in_range(terrain, unit)
                )
            case "on_your_objective" | "on_enemy_objective":
                whose = side if state == "on_your_objective" else opponent(side)
                return any(self._holders.get(each) == whose for each in models_in_range(terrain, unit))
        return _in_zone(terrain, unit, side, state)

    @cached_property
    def armies(self) -> dict[Side, tuple[Unit, ...]]:
        return {"attacker": self.position.army("attacker"), "defender": self.position.army("defender")}

    @cached_property
    def _holders(self) -> dict[str, Side | None]:
        """In a battle, control is settled only as a phase ends (14.02)."""
        turn = self.position.turn
        if turn.holds:
            return {hold.id: hold.side for hold in turn.holds}
        return {name: held.side for name, held in control(self.position).items()}

    def _picked(self, side: Side, name: str) -> set[str]:
        """The objectives that live uses of the rule have picked."""
        position = self.position
        rules = (
            *position.player(side).rules,
            *(r for u in position.units for part in u.parts for r in part.rules),
        )
        clauses = next((rule.clauses for rule in rules if rule.name == name), ())
        uses = (
            use
            for use in position.turn.uses
            if (use.side, use.rule) == (side, name) and use.clause < len(clauses)
        )
        live = (use for use in uses if lasts(use, clauses[use.clause].until or "phase", position.turn))
        return {target for use in live for target in use.targets}

    def _lies_in(self, objective: str, side: Side, zone: str) -> bool:
        terrain = self.position.terrain
        if not (terrain.zones.attacker and terrain.zones.defender):
            return zone == "no_mans_land"
        if zone == "no_mans_land":
            return not any(self._lies_in(objective, side, each) for each in ("own_zone", "enemy_zone"))
        at = next(each.at for each in objectives(terrain) if each.id == objective)
        return bool(shapely.intersects_xy(region(terrain, side, zone), *at))

    def _holds_objectives(self, which: str, side: Side) -> bool:
        every = [each.id for each in objectives(self.position.terrain)]
        mine = [each for each in every if self._holders.get(each) == side]
        if which == "more":
            return len(mine) > sum(self._holders.get(each) == opponent(side) for each in every)
        if which in ("no_mans_land", "enemy_zone"):
            there = [each for each in every if self._lies_in(each, side, which)]
            return bool(there) and 2 * len(set(there) & set(mine)) >= len(there)
        home = sum(self._lies_in(each, side, "own_zone") for each in mine)
        return home > 0 if which == "home" else len(mine) - home >= (1 if which == "one_forward" else 2)


@lru_cache(maxsize=4096)
def measured_from(unit: Unit, models: tuple[str, ...]) -> Unit:
    """The unit with only these models, which stay where they fell if they are all destroyed."""
    kept = [model for model in unit.models if not models or model.id in models]
    if all(model.destroyed for model in kept):
        kept = [replace(model, destroyed=False) for model in kept]
    return unit if tuple(kept) == unit.models else replace(unit, models=tuple(kept))
