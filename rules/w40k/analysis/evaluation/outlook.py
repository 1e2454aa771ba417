"""What each station is worth to one unit."""

import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Floats
from rules.core.stored import opponent
from rules.w40k.abilities.in_force import has_keyword, profile_of
from rules.w40k.analysis.evaluation.strikes import brawl, charge_odds, fire, oc_of, worth
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.next_turn import after_moving
from rules.w40k.analysis.stations import base_radius, bearing, spots_of, spread, station_of, stations_of
from rules.w40k.engine.missions.wants import Want
from rules.w40k.rulings.moves.aims import opponents
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.objectives import Objective, models_in_range, objective_control, objectives
from rules.w40k.rulings.permissions import charge_restrictions
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.turn import ROUNDS, Activity
from rules.w40k.state.units import Unit

ON_OBJECTIVE = 0.3
"""A station this near an objective's range counts as within it."""


class Prospect(Struct, frozen=True):
    """Points at each station, by their cause."""

    holding: Floats
    missions: Floats
    attacks: Floats
    later: Floats
    danger: Floats

    @property
    def total(self) -> Floats:
        return self.holding + self.missions + self.attacks + self.later - self.danger


def _grip(ours: float, theirs: float, coming: float) -> float:
    """Roughly the chance that an objective counts as ours when it is scored."""
    lead = 0.55 if ours > theirs else 0.25 if ours == theirs > 0 else 0.0
    return lead + 0.45 * ours / (ours + theirs + coming + 0.1)


class Outlook:
    """One unit's view of the table."""

    def __init__(self, position: Position, unit: Unit) -> None:
        self.position, self.unit = position, unit
        self.stations = stations_of(position.terrain)
        self.evaluation = Evaluation(position, unit.side)
        self.enemies = [(enemy, bearing(self.stations, enemy)) for enemy in position.enemies(unit)]
        self.friends = [each for each in position.on_table(unit.side) if each.id != unit.id]
        self.riders = passengers(position, unit)
        self.pace = min(profile_of(unit, model).M for model in unit.living)
        self.radius = spread(unit)
        self.nothing: Floats = np.zeros(len(self.stations.at))
        self.last_turn = position.turn.round >= ROUNDS
        self.loss = self.evaluation.loss(unit)
        self._pressure = {each.id: self._coming(each) for each in objectives(position.terrain)}
        self._later = self._later_gains()

    def prospect(self, oc: dict[str, int], advanced: bool = False, attacks: bool = True) -> Prospect:
        """`oc` is how much Objective Control the unit can bring to each objective."""
        holding = self.nothing.copy()
        for objective in objectives(self.position.terrain):
            on_it = self.gaps_to(objective) <= ON_OBJECTIVE
            holding += self.gain(objective.id, oc.get(objective.id, 0)) * on_it
        whole = worth(self.unit)
        missions, actions = self._missions()
        strikes = self._attacks(advanced) if attacks else self.nothing
        if attacks and not advanced:
            missions = missions + np.maximum(actions - strikes, 0.0)
        cargo = WEIGHTS.cargo * sum(map(worth, self.riders)) / whole
        danger = self.loss * self.evaluation.strength * (1 + cargo)
        return Prospect(holding * (1 - 0.5 * self.loss / whole), missions, strikes, self._later, danger)

    def gaps_to(self, objective: Objective) -> Floats:
        return np.maximum(self.stations.gaps(objective.region) - objective.radius - objective.range, 0.0)

    def oc_held(self, unit: Unit) -> dict[str, int]:
        reached = models_in_range(self.position.terrain, unit)
        return {name: sum(objective_control(unit, m) for m in models) for name, models in reached.items()}

    def gain(self, name: str, oc: float) -> float:
        """What adding this much Objective Control to the rest of the army's is worth."""
        held, side = self.evaluation.control[name], self.unit.side
        others = held.level(side) - self.oc_held(self.unit).get(name, 0)
        theirs, coming = held.level(opponent(side)), self._pressure[name]
        firmer = _grip(others + oc, theirs, coming) - _grip(others, theirs, coming)
        return self.evaluation.objective[name] * firmer

    def ground_held(self, unit: Unit) -> float:
        """What the unit's hold on objectives is worth, just where it stands."""
        return sum(self.gain(*each) for each in self.oc_held(unit).items())

    def _coming(self, objective: Objective) -> float:
        on_it = self.gaps_to(objective) <= ON_OBJECTIVE
        there = self.evaluation.control[objective.id].units
        return WEIGHTS.contest * sum(
            oc_of(ways[0].unit)
            for ways in self.evaluation.threats
            if ways[0].unit.id not in there
            and bearing(self.stations, ways[0].start).gap[on_it].min() <= ways[0].inches + 2
        )

    def _attacks(self, advanced: bool) -> Floats:
        unit, shots, charges = self.unit, self.nothing, self.nothing
        moved = after_moving(replace(unit, activity=Activity()), Move("advance" if advanced else "normal"))
        # A station is where it stands once the advance has been rolled.
        charger = replace(moved, activity=Activity("normal")) if not charge_restrictions(moved) else None
        for enemy, seen in self.enemies:
            priority = self.evaluation.priority(enemy)
            if has_keyword(enemy, "Monster", "Vehicle") or not engaged_with(self.position, enemy):
                line = np.where(seen.seen, seen.gap - base_radius(unit), np.inf)
                shots = np.maximum(shots, WEIGHTS.cover * priority * fire(moved, enemy, line))
            if charger and enemy in opponents(self.position, unit):
                gain = self.evaluation.charge_gain(unit, enemy)
                charges = np.maximum(charges, gain * charge_odds(charger, seen.gap - self.radius))
        return shots + charges

    def _missions(self) -> tuple[Floats, Floats]:
        """What standing at each station earns from the cards, and what an action there would."""
        standing, actions = self.nothing.copy(), self.nothing
        for want in self.evaluation.wants:
            if want.region is None or (want.objective and not want.action):
                continue
            if (want.units and self.unit.id not in want.units) or self._already_there(want):
                continue
            gaps = self.stations.gaps(want.region)
            there = gaps <= 0
            if want.wholly:
                there &= self.stations.gaps(want.region.boundary) >= self.radius
            if want.action:
                actions = np.maximum(actions, WEIGHTS.vp * want.vp * there * bool(oc_of(self.unit)))
            else:
                standing += WEIGHTS.standing * WEIGHTS.vp * want.vp * there
        return standing, actions

    def _already_there(self, want: Want) -> bool:
        assert want.region is not None
        inside = self.stations.gaps(want.region) <= 0
        done = (each for each in self.friends if each.activity.move in ("normal", "stationary", "ingress"))
        return any(inside[station_of(self.stations, each)] for each in done)

    def _later_gains(self) -> Floats:
        """The best that it could go on to do from each station."""
        if self.last_turn:
            return self.nothing
        stride, ground, strikes = self.pace + 2.0, self.nothing, self.nothing
        oc = oc_of(self.unit) + sum(map(oc_of, self.riders))
        here = station_of(self.stations, self.unit)
        theirs = [station_of(self.stations, each) for each in self.friends if oc_of(each)]
        for objective in objectives(self.position.terrain):
            gaps = self.gaps_to(objective)
            ahead = (gaps[theirs] < gaps[here]) & (gaps[theirs] > ON_OBJECTIVE)
            nearer = int(ahead.sum()) if self.unit.on_table else 0
            gain = max(self.gain(objective.id, oc), 0.0) / (1 + 0.3 * nearer)
            ground = np.maximum(ground, gain * WEIGHTS.patience ** (gaps / stride))
        for enemy, seen in self.enemies:
            priority = self.evaluation.priority(enemy)
            for fighter in (self.unit, *self.riders):
                shot = float(fire(fighter, enemy, np.array([12.0]))[0])
                for harm, inches in ((brawl(fighter, enemy), 5), (shot, 18)):
                    turns = np.maximum(seen.gap - inches, 0.0) / stride
                    strikes = np.maximum(strikes, priority * harm * WEIGHTS.patience**turns)
        return WEIGHTS.later_ground * ground + WEIGHTS.later_attacks * strikes

    def oc_within(self, spots: Floats, inches: float) -> dict[str, int]:
        """The Objective Control that could reach each objective from these spots, one for each model."""
        unit, found = self.unit, {}
        ocs = np.array([objective_control(unit, model) for model in unit.living])
        points = shapely.points(spots)
        for each in objectives(self.position.terrain):
            gaps = shapely.distance(points, each.region) - each.radius - each.range - base_radius(unit)
            found[each.id] = int(ocs[gaps <= inches].sum())
        return found

    def value_of(self, unit: Unit, prospect: Prospect) -> float:
        """The worth of the unit's standing just where it does."""
        under = np.linalg.norm(spots_of(unit)[:, None] - self.stations.at, axis=2).argmin(axis=1)
        rest = prospect.total - prospect.holding
        keeps = 1 - 0.5 * float(self.loss[under].mean()) / worth(unit)
        return float(rest[under].mean()) + keeps * self.ground_held(unit)
