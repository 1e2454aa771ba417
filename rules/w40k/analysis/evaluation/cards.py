"""The VP that one deed adds to a player's cards: a kill, an action, or a unit's standing somewhere."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.shapes import Flags, Floats
from rules.core.stored import Side
from rules.core.terrain import table_region
from rules.w40k.analysis.evaluation.ground import room_left, things_of
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.stations import spread, stations_of
from rules.w40k.engine.missions.actions import operations
from rules.w40k.engine.missions.awards import lines_in_use
from rules.w40k.engine.missions.facts import Facts, Thing
from rules.w40k.rulings import regions
from rules.w40k.state.missions import Card, Condition, Operation, ScoringLine, Things
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS
from rules.w40k.state.units import Unit

MOST_STEPS = 4
_KILLS = {"destroyed", "left"}
Adds = Callable[[Things], Floats | int]
"""How many more of these things a deed makes: one number, or one for each station."""


def _is_about_standing(things: Things) -> bool:
    return things.of in ("friend", "quarter", "opposite_edges") or "occupied" in things.where


class Cards:
    def __init__(self, position: Position, side: Side, only: Card | None = None) -> None:
        self.position, self.side, self.only = position, side, only
        self.facts, self.round = Facts(position, side), max(1, position.turn.round)
        self.cards = (only,) if only else position.missions.in_play(side)
        self._counts: dict[Things, int] = {}
        self._victims: dict[Things, list[str]] = {}
        self._bounties: dict[str, float] = {}

    def without(self, unit: Unit) -> "Cards":
        return Cards(self.position.with_units(replace(unit, place="reserves")), self.side, self.only)

    def count(self, things: Things) -> int:
        if things not in self._counts:
            self._counts[things] = len(self.facts.candidates(things))
        return self._counts[things]

    def _lines(self, card: Card, lasting: bool) -> Iterator[tuple[str, ScoringLine, float]]:
        """Each line that the deed could serve, with its tier and how often it would pay."""
        for index, line in lines_in_use(self.position.missions, self.side, card):
            first, last = (ROUNDS, ROUNDS) if line.moment == "battle_end" else line.rounds
            times = float(first <= self.round <= last)
            if lasting and all(things.of != "action" for things in things_of(line)):
                times += WEIGHTS.lasting * max(0, last - max(first - 1, self.round))
            if times:
                yield line.tier or str(index), line, times * (WEIGHTS.standing if line.turn == "enemy" else 1)

    def worth(self, adds: Adds, lasting: bool = False, begun: int = 0) -> Floats:
        """A step toward a higher tier earns a share of it. `begun` like deeds are already under way."""
        total = np.zeros(())
        for card in self.cards:
            lines = list(self._lines(card, lasting))
            asked = dict.fromkeys(things for _, line, _ in lines for things in things_of(line))
            more = {things: count for things in asked if np.count_nonzero(count := adds(things))}
            if not (lines := [each for each in lines if not more.keys().isdisjoint(things_of(each[1]))]):
                continue
            paid = []
            for steps in range(begun, begun + MOST_STEPS + 1):
                tiers: dict[str, Floats] = {}
                for tier, line, times in lines:
                    tiers[tier] = np.maximum(tiers.get(tier, 0.0), times * self._pay(line, more, steps))
                paid.append(sum(tiers.values(), np.zeros(())))
            hope = WEIGHTS.lasting if lasting else WEIGHTS.hope
            shares = [(paid[n] - paid[0]) / n * hope ** (n - 1) for n in range(1, MOST_STEPS + 1)]
            total = total + room_left(self.position, self.side, card) * np.max(shares, axis=0).clip(0)
        return total

    def _pay(self, line: ScoringLine, more: dict[Things, Floats | int], steps: int) -> Floats:
        def count(things: Things) -> Floats:
            return np.asarray(self.count(things) + steps * more.get(things, 0))

        def met(each: Condition) -> Floats:
            least = max(each.least, self.count(each.more_than) + 1 if each.more_than else 0)
            holds = (count(each.count) >= least) & (each.most is None or count(each.count) <= each.most)
            return np.where(holds, 1.0, 0.0 if each.count in more else WEIGHTS.unmet)

        paid = np.minimum(line.vp * (count(line.per) if line.per else 1.0), line.most or np.inf)
        for each in line.needs:
            paid = paid * met(each)
        either = [met(each) for each in line.needs_one if each.count in more]
        return np.asarray(paid * np.max(either, axis=0) if either else paid)

    def bounty(self, enemy: Unit) -> float:
        """For destroying it."""

        def adds(things: Things) -> int:
            if _KILLS.isdisjoint(things.where):
                return 0
            if things not in self._victims:
                rest = Things(things.of, tuple(test for test in things.where if test not in _KILLS))
                alive = (t for t in self.facts.candidates(rest) if not (t.model and t.model.destroyed))
                self._victims[things] = [thing.unit.id for thing in alive if thing.unit]
            return self._victims[things].count(enemy.id)

        if enemy.id not in self._bounties:
            self._bounties[enemy.id] = float(self.worth(adds))
        return self._bounties[enemy.id]

    def actions(self) -> Iterator[tuple[Operation, Thing]]:
        """Each action that could be started in this turn, with its target."""
        for card, operation in operations(self.position.missions, self.side, "shooting"):
            allowed = all(self.count(each.count) >= each.least for each in operation.needs)
            if allowed and card in self.cards and self.round >= operation.first_round:
                yield from ((operation, thing) for thing in self.facts.candidates(operation.target))

    def action(self, operation: Operation, target: Thing, begun: int = 0) -> float:
        signs = {f"is:{operation.id}", f"tagged:{operation.tag}"}

        def adds(things: Things) -> int:
            if things.of == operation.removes:
                return -(not things.where)
            if signs.isdisjoint(things.where) and not (operation.marker and things.of == "own_marker"):
                return 0
            tests = (test for test in things.where if test not in {*signs, "controlled"})
            return all(self._passes(target, test) for test in tests)

        lasting = operation.lasts == "battle" and bool(operation.tag or operation.removes)
        return float(self.worth(adds, lasting, begun))

    def _passes(self, thing: Thing, test: str) -> bool:
        try:
            return self.facts.passes(thing, test)
        except regions.Undecided:
            return False

    @cached_property
    def pay_for_standing(self) -> bool:
        lines = (line for card in self.cards for _, line, _ in self._lines(card, False))
        return any(_is_about_standing(things) for line in lines for things in things_of(line))

    def standing(self, unit: Unit) -> float:
        """For this unit, which is missing from the position, just where it stands."""
        there = Cards(self.position.with_units(unit), self.side)
        return float(self.worth(lambda t: there.count(t) - self.count(t) if _is_about_standing(t) else 0))

    def standing_at_stations(self, unit: Unit) -> Floats:
        def adds(things: Things) -> Floats | int:
            try:
                return self._counts_at(unit, things).astype(np.float64) if _is_about_standing(things) else 0
            except (regions.Undecided, ValueError):
                return 0

        return self.worth(adds)

    def _counts_at(self, unit: Unit, things: Things) -> Flags:
        terrain, stations = self.position.terrain, stations_of(self.position.terrain)
        found = np.zeros(len(stations.at), bool)
        if things.of == "friend":
            return np.asarray(np.all([~found, *(self._passes_at(unit, test) for test in things.where)], 0))
        counted, inches = (
            {each.id for each in self.facts.candidates(things)},
            "".join(things.where).rpartition(":")[2],
        )
        if things.of == "quarter":
            for name, quarter in regions.quarters(terrain).items():
                found |= (name not in counted) & self._inside(quarter, spread(unit))
            return found & self._passes_at(unit, f"not near_centre:{inches}")
        if things.of == "opposite_edges":
            for edges in () if counted else regions.opposite_edges(terrain).values():
                for edge, other in (edges, edges[::-1]):
                    if any(
                        regions.unit_within(each, other, float(inches)) for each in self.facts.fit_friends
                    ):
                        found |= stations.gaps(edge) <= float(inches)
            return found & self._passes_at(unit, "not in:own_territory")
        for thing in self.facts.candidates(Things(things.of, tuple(set(things.where) - {"occupied"}))):
            found |= thing.place is not None and thing.id not in counted and self._inside(thing.place.region)
        return found

    def _inside(self, region: BaseGeometry, margin: float = 0.0) -> Flags:
        stations = stations_of(self.position.terrain)
        inner = region.boundary.difference(table_region(stations.terrain).exterior.buffer(0.01))
        return (stations.gaps(region) <= 0) & ~(stations.gaps(inner) < margin)

    def _passes_at(self, unit: Unit, test: str) -> Flags:
        terrain, stations = self.position.terrain, stations_of(self.position.terrain)
        name, _, argument = test.removeprefix("not ").partition(":")
        if name == "wholly_in":
            return self._inside(regions.region(terrain, self.side, argument), spread(unit))
        if name == "in":
            gaps = stations.gaps(regions.region(terrain, self.side, argument))
        elif name in ("near_centre", "near_edge"):
            mark = regions.centre(terrain) if name == "near_centre" else table_region(terrain).exterior
            gaps = stations.gaps(mark) - float(argument)
        else:
            placed = Thing(unit.id, unit.title, unit=replace(unit, place="table"))
            return np.full(len(stations.at), self.facts.passes(placed, test))
        return gaps > spread(unit) if test.startswith("not ") else gaps <= 0
