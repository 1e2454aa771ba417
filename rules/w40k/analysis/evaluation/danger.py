"""What the enemy's next turn would take off a unit at each station, and where a unit would shield others."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from msgspec.structs import astuple

from geometry.shapes import Floats
from rules.core.stored import Side, opponent
from rules.core.terrain import polygon, table_region
from rules.w40k.abilities.in_force import all_have, has_keyword
from rules.w40k.analysis.evaluation.approaches import Approach, approaches_to
from rules.w40k.analysis.evaluation.intentions import Intentions, is_large, yet_to_move
from rules.w40k.analysis.evaluation.peril import (
    Peril,
    peril_at_stations,
    peril_from_zone,
    peril_where_it_stands,
)
from rules.w40k.analysis.evaluation.strikes import (
    anywhere,
    as_target,
    flames,
    share_taken,
    worth,
)
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.stations import (
    bearing,
    centre,
    spread,
    station_of,
    stations_of,
)
from rules.w40k.rulings.moves.spec import INGRESS_BAND, KEEP_AWAY
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS
from rules.w40k.state.units import Unit


class Danger:
    def __init__(self, position: Position, side: Side, intentions: Intentions) -> None:
        self.position, self.side, self._intentions = position, side, intentions
        self.stations, turn = stations_of(position.terrain), position.turn
        self.over = turn.round >= ROUNDS and side == turn.side != turn.first

    @cached_property
    def threats(self) -> list[Approach]:
        """How each enemy unit could come nearer in its next turn."""
        return [] if self.over else approaches_to(self.position, self.side)

    @cached_property
    def _free(self) -> dict[str, float]:
        """The share of each enemy's attacks that a fight leaves it."""
        held = (each for each in self.position.on_table(opponent(self.side)))
        held = (each for each in held if engaged_with(self.position, each))
        return {each.id: WEIGHTS.must_move if is_large(each) else WEIGHTS.engaged for each in held}

    def perils(self, unit: Unit, just_there: bool = False) -> dict[str, Peril]:
        """By enemy: at each station, or `just_there` where the unit's models are."""
        position, stations, found = self.position, self.stations, {}
        for approach in self.threats:
            found[approach.unit.id] = (
                peril_where_it_stands(stations, approach, unit)
                if just_there
                else peril_at_stations(stations, approach, as_target(unit))
            )
        for enemy in position.army(opponent(self.side)):
            unplaced = enemy.place == "undeployed" or position.could_be_anywhere(enemy)
            if unplaced and position.terrain.zones.of(enemy.side):
                peril = peril_from_zone(stations, anywhere(enemy), as_target(unit))
                if just_there:
                    peril = Peril(*(each[stations.under(unit)].max(keepdims=True) for each in astuple(peril)))
                found[enemy.id] = peril
        return found

    @cached_property
    def _offered(self) -> dict[str, dict[str, tuple[float, float]]]:
        """By friend and then enemy, the points that shots and a charge would take where the friend stands."""
        found = {}
        for unit in self.position.on_table(self.side):
            at = station_of(self.stations, unit)
            shot = is_large(unit) or not engaged_with(self.position, unit)
            perils = self.perils(unit).items()
            found[unit.id] = {
                name: (shot * each.shots.item(at), each.charge.item(at)) for name, each in perils
            }
        return found

    def _rivals(self, unit: Unit) -> dict[str, float]:
        """By enemy, the draw of its other targets."""
        found: dict[str, float] = {}
        for friend, offered in self._offered.items():
            for enemy, (shots, charge) in offered.items() if friend != unit.id else ():
                found[enemy] = found.get(enemy, 0.0) + (shots + charge) ** 2
        return {enemy: WEIGHTS.decoy * squares**0.5 for enemy, squares in found.items()}

    def threats_to(self, unit: Unit, just_there: bool = False) -> dict[str, Floats]:
        """By enemy, the points at risk in three rows: having shot, hidden, and safe from shots in a fight.

        An enemy strikes only one unit, and the better its other targets, the less likely this one.
        """
        found, rivals = {}, self._rivals(unit)
        for name, peril in self.perils(unit, just_there).items():
            harm = np.array([peril.shots, peril.if_hidden, peril.shots * is_large(unit)]) + peril.charge
            left = self._free.get(name, 1.0) * (
                1 - self._intentions.share_lost(self.position.unit(name), unit)
            )
            found[name] = left * harm**2 / (harm + rivals.get(name, 0.0) + 1e-9)
        return found

    def loss(self, unit: Unit, threats: Mapping[str, Floats]) -> Floats:
        threat = sum(threats.values(), np.zeros((3, 1)))
        fear = WEIGHTS.fear * (1.0 if self.position.turn.round else WEIGHTS.going_second)
        return worth(unit) * share_taken(unit, fear * threat)

    def share_lost(self, unit: Unit) -> float:
        """Where it stands."""
        rivals, threat = self._rivals(unit), 0.0
        for name, (shots, charge) in self._offered.get(unit.id, {}).items():
            left = self._free.get(name, 1.0) * (1 - self._intentions.share_lost(self.position.unit(name)))
            threat += left * (shots + charge) ** 2 / (shots + charge + rivals.get(name, 0.0) + 1e-9)
        return float(share_taken(unit, WEIGHTS.fear * threat))

    def overwatch(self, unit: Unit) -> Floats:
        """The share of the unit that flamers should take at each station, before it can attack (15.08)."""
        position, stations, worst = self.position, self.stations, np.zeros(len(self.stations.at))
        turn = position.turn
        if (turn.side, turn.phase) != (self.side, "movement") or not turn.cp.of(opponent(self.side)):
            return worst
        for enemy in position.enemies(unit):
            armed = any(w.skill is None and not w.melee for model in enemy.living for w in model.weapons)
            if armed and enemy.id not in self._free and not has_keyword(enemy, "Titanic"):
                seen = bearing(stations, enemy)
                line = np.where(seen.clear, seen.gap - spread(unit), np.inf)
                worst = np.maximum(worst, flames(enemy, unit, line))
        return np.asarray(WEIGHTS.watched * share_taken(unit, worst) * (worst > WEIGHTS.cp / 2))

    def screening(self, unit: Unit) -> Floats:
        """The points that the unit saves its friends at each station."""
        return self._charges_blocked(unit) + self._arrivals_denied(unit)

    def _charges_blocked(self, unit: Unit) -> Floats:
        """It stands in the way of a charge at a friend that has more to lose."""
        position, at, saved = self.position, self.stations.at, np.zeros(len(self.stations.at))
        for name in self._offered.get(unit.id, ()):
            enemy = position.unit(name)
            friends = (each for each in position.on_table(self.side) if not yet_to_move(position, each))
            friend = max(friends, key=lambda each: self._offered[each.id][name][1], default=unit)
            charge = self._offered[friend.id][name][1]
            if worth(unit) < charge and enemy.on_table and not has_keyword(enemy, "Fly"):
                start, end = np.array(centre(enemy)), np.array(centre(friend))
                length = float(np.linalg.norm(end - start)) + 1e-9
                dx, dy = (end - start) / length
                along, aside = (at - start) @ (dx, dy), np.abs((at - start) @ (dy, -dx))
                between = (along > 0) & (along < length - spread(friend) - 2) & (aside <= spread(unit) + 1)
                saved += between * WEIGHTS.blocked * charge * self._free.get(name, 1.0)
        return saved

    def _arrivals_denied(self, unit: Unit) -> Floats:
        """Its share of our own territory that is still open to their reserves."""
        position, stations = self.position, self.stations
        waiting = [each for each in position.army(opponent(self.side)) if each.place == "reserves"]
        ours = position.terrain.territories.of(self.side) or position.terrain.zones.of(self.side)
        coming = position.turn.round + (self.side != position.turn.first) >= 2
        if not (waiting and ours and coming):
            return np.zeros(len(stations.at))
        open_ = stations.gaps(polygon(ours)) <= 0
        if not any(all_have(each, "Deep Strike") for each in waiting):
            open_ &= stations.gaps(table_region(position.terrain).exterior) <= INGRESS_BAND
        whole = max(1, int(open_.sum()))
        for friend in position.on_table(self.side):
            if friend.id != unit.id and not yet_to_move(position, friend):
                open_ &= stations.apart[station_of(stations, friend)] > KEEP_AWAY + spread(friend)
        denied = (stations.apart[open_] <= KEEP_AWAY + spread(unit)).sum(axis=0) / whole
        return np.asarray(WEIGHTS.denied * sum(map(worth, waiting)) * denied)
