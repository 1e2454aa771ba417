"""What each station is worth to one unit."""

import math
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Flags, Floats
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.analysis.evaluation.errands import Errands
from rules.w40k.analysis.evaluation.ground import gaps_from, oc_held
from rules.w40k.analysis.evaluation.intentions import is_large
from rules.w40k.analysis.evaluation.later import Later
from rules.w40k.analysis.evaluation.lead import Lead, surviving
from rules.w40k.analysis.evaluation.strikes import (
    blows,
    charge_odds,
    fire,
    oc_of,
    pace_of,
    prefers_shooting,
    share_taken,
    steadiness,
    worth,
)
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.next_turn import after_moving
from rules.w40k.analysis.stations import base_radius, bearing, centre, spots_of, spread, stations_of
from rules.w40k.rulings.attacks.weapons import HEAVY_MOVE, is_steady
from rules.w40k.rulings.moves.aims import opponents
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.objectives import Objective, objective_control, objectives
from rules.w40k.rulings.permissions import charge_restrictions
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.turn import Activity
from rules.w40k.state.units import Unit

ON_OBJECTIVE = 0.3
"""A station this near an objective's range counts as within it."""
SHOWN, HIDDEN, LOCKED = range(3)
"""The rows of a loss: having shot, having held its fire, and in a fight."""


class Prospect(Struct, frozen=True):
    """Points at each station, by their cause."""

    holding: Floats
    missions: Floats
    attacks: Floats
    """Less what Overwatch would cost it."""
    later: Floats
    danger: Floats
    screening: Floats
    standing: Floats
    """The part of `missions` that needs no action."""
    lost: Floats
    """The share of the unit that is expected to be destroyed."""
    quiet: Flags
    """Where it would hold its fire."""

    @property
    def total(self) -> Floats:
        return self.holding + self.missions + self.attacks + self.later + self.screening - self.danger


class Outlook:
    """One unit's view of the table."""

    def __init__(self, position: Position, unit: Unit, evaluation: Evaluation | None = None) -> None:
        self.position, self.unit = position, unit
        self.stations = stations_of(position.terrain)
        self.evaluation = evaluation or Evaluation(position, unit.side)
        self.enemies = [(enemy, bearing(self.stations, enemy)) for enemy in position.enemies(unit)]
        self.riders = passengers(position, unit)
        self.pace, self.radius = pace_of(unit), spread(unit)
        self.nothing: Floats = np.zeros(len(self.stations.at))
        self.errands = Errands(self.evaluation, unit)
        self._on = {o.id: self.gaps_to(o) <= ON_OBJECTIVE for o in objectives(position.terrain)}
        self._leads: dict[str, tuple[Lead, Lead]] = {}
        self._fights: dict[str, float] = {}
        self._prospects: dict[object, Prospect] = {}

    @cached_property
    def _threats(self) -> dict[str, Floats]:
        return self.evaluation.danger.threats_to(self.unit)

    @cached_property
    def losses(self) -> Floats:
        return self.nothing + self.evaluation.danger.loss(self.unit, self._threats)

    @cached_property
    def loss(self) -> Floats:
        return np.asarray(self.losses[SHOWN])

    def prospect(
        self, oc: dict[str, int], advanced: bool = False, attacks: bool = True, charges: bool = True
    ) -> Prospect:
        """`oc` is how much Objective Control the unit can bring to each objective."""
        if (key := (*oc.items(), advanced, attacks, charges)) not in self._prospects:
            self._prospects[key] = self._prospect(oc, advanced, attacks, charges)
        return self._prospects[key]

    def _prospect(self, oc: dict[str, int], advanced: bool, attacks: bool, charges: bool) -> Prospect:
        unit, evaluation, standing = self.unit, self.evaluation, self.errands.standing
        moved = after_moving(replace(unit, activity=Activity()), Move("advance" if advanced else "normal"))
        shots, spared = self._shots(moved) if attacks else (self.nothing, self.nothing)
        actions = self.nothing
        if attacks and not advanced:
            control = {name: self._lead(name)[0].holders(oc.get(name, oc_of(unit)))[0] for name in self._on}
            actions = self.errands.actions(control)
        both = actions * has_keyword(unit, "Titanic")  # 16.01
        actions = actions - both
        # It either shoots, or stays Hidden and perhaps does an action.
        losses = np.array([np.maximum(self.loss - spared, 0.0), self.losses[HIDDEN]])
        held, costs = self._holding(oc, losses / worth(unit)), evaluation.risk(unit, losses)
        quiet = actions + held[1] - costs[1] > shots + held[0] - costs[0]
        holding, danger, loss = (np.where(quiet, each[1], each[0]) for each in (held, costs, losses))
        shots, actions = shots * ~quiet, actions * quiet
        if attacks and charges and not charge_restrictions(moved):
            more = self._charges(holding + standing + actions - danger)
            shots, actions = shots + more + actions * (more > 0), actions * (more <= 0)
        missions, lost = standing + actions + both, loss / worth(unit)
        burnt = evaluation.danger.overwatch(unit) * attacks
        shots = shots * (1 - burnt) - evaluation.risk(unit, burnt * worth(unit)) * (1 - lost)
        # A brawler must run risks to get anywhere, but a gunner gains nothing by a place that it dies in.
        later = self._later * (1 - lost * prefers_shooting(unit))
        return Prospect(holding, missions, shots, later, danger, self._screening, standing, lost, quiet)

    def gaps_to(self, objective: Objective) -> Floats:
        return np.maximum(self.stations.gaps(objective.region) - objective.radius - objective.range, 0.0)

    def oc_held(self, unit: Unit) -> dict[str, int]:
        return oc_held(self.position.terrain, unit)

    def oc_within(self, spots: Floats, inches: float) -> dict[str, int]:
        """The Objective Control that could reach each objective from these spots, one for each model."""
        ocs = np.array([objective_control(self.unit, model) for model in self.unit.living])
        near = gaps_from(self.position.terrain, spots) - base_radius(self.unit) <= inches
        return dict(zip(self._on, (ocs @ near).tolist(), strict=True))

    def _lead(self, name: str) -> tuple[Lead, Lead]:
        """The rest of the army's, as this turn ends and as the next does."""
        if name not in self._leads:
            ground, danger = self.evaluation.ground, self.evaluation.danger
            now, after = (ground.others(each[name], self.unit) for each in (ground.now, ground.after))
            after = [
                replace(each, lost=max(0.03, danger.share_lost(each.unit)))
                if each.oc > 0 and each.unit.on_table and name in self.oc_held(each.unit)
                else each
                for each in after
            ]
            self._leads[name] = ground.lead(name, now), ground.lead(name, after)
        return self._leads[name]

    def _gain(self, name: str, oc: int, lost: Floats | float) -> Floats:
        ground, (now, after) = self.evaluation.ground, self._lead(name)
        soon, stake = ground.stakes_now[name], ground.stakes_after[name]
        none, half, whole = (after.worth(stake, each) for each in (0, (oc + 1) // 2, oc))
        all_left, half_left = surviving(self.unit, lost)
        kept = all_left * (whole - none) + half_left * (half - none)
        return np.asarray(now.worth(soon, oc) - now.worth(soon) + kept)

    def gain(self, name: str, oc: int, lost: float = 0.0) -> float:
        """What adding this much Objective Control to the rest of the army's is worth."""
        return float(self._gain(name, oc, lost))

    def _holding(self, oc: dict[str, int], lost: Floats) -> Floats:
        return sum((self._gain(name, n, lost) * self._on[name] for name, n in oc.items() if n), 0 * lost)

    def ground_held(self, unit: Unit, lost: float = 0.0) -> float:
        """What the unit's hold on objectives is worth, just where it stands."""
        return sum(self.gain(name, oc, lost) for name, oc in self.oc_held(unit).items())

    def _shots(self, moved: Unit) -> tuple[Floats, Floats]:
        """The worth of its best shot from each station, and the loss that this spares it."""
        best, spared = self.nothing, self.nothing
        threat = sum((each[SHOWN] for each in self._threats.values()), self.nothing + 1e-9)
        for enemy, seen in self.enemies:
            if is_large(enemy) or all(each.id == moved.id for each in engaged_with(self.position, enemy)):
                line = np.where(seen.seen, seen.gap - base_radius(moved), np.inf)
                harm = WEIGHTS.cover * fire(moved, enemy, line, capped=False)
                if harm.any():
                    gain = self.evaluation.harm_worth(enemy, harm, self.unit)
                    theirs = self._threats[enemy.id][SHOWN] / threat if enemy.id in self._threats else 0.0
                    spared = np.where(gain > best, self.loss * theirs * share_taken(enemy, harm), spared)
                    best = np.maximum(best, gain)
        return best, spared

    def _charges(self, staying: Floats) -> Floats:
        """What its best charge from each station adds to staying there."""
        best, charger = self.nothing, replace(self.unit, activity=Activity("normal"))
        able = opponents(self.position, self.unit)
        reach = self.stations.distances(spots_of(self.unit)) <= self.pace + 8 if self.unit.on_table else True
        for enemy, seen in self.enemies:
            odds = charge_odds(charger, seen.gap - self.radius / 2) * reach
            if enemy in able and odds.max() >= WEIGHTS.poor_odds:
                gain = self.in_a_fight(enemy) - staying - WEIGHTS.worthwhile
                best = np.maximum(best, odds * (odds >= WEIGHTS.poor_odds) * gain)
        return best

    def in_a_fight(self, enemy: Unit) -> float:
        """The worth of having charged this enemy: the fight, and the ground on which it leaves the unit."""
        if enemy.id not in self._fights:
            unit, evaluation, seen = self.unit, self.evaluation, bearing(self.stations, enemy)
            way = self.stations.distances(np.array([centre(unit)])) if unit.on_table else 0.0
            at = int((np.abs(seen.gap - 1) + 0.3 * way).argmin())
            dealt = blows(unit, enemy, capped=False) + evaluation.intentions.harm_to(enemy, unit) / 2
            freed = float(share_taken(enemy, dealt))
            back = (1 - freed) * blows(enemy, unit)
            others = (each[:, at] for name, each in self._threats.items() if name != enemy.id)
            threat = WEIGHTS.fear * sum(each[SHOWN] * freed + each[LOCKED] * (1 - freed) for each in others)
            again = 0.0 if evaluation.danger.over else max(0.0, back - (1 - freed) * blows(unit, enemy)) / 2
            loss = worth(unit) * float(share_taken(unit, threat + again))
            lost = float(share_taken(unit, threat + again + back))
            oc = round(oc_of(unit) * (1 - float(share_taken(unit, back))) * 0.8)
            held = self.oc_held(unit)
            shares = {
                name: 1.0 if name in held else WEIGHTS.cleared for name, on in self._on.items() if on[at]
            }
            ground = sum(share * self.gain(name, oc, lost) for name, share in shares.items())
            place = ground + self.errands.standing[at] - evaluation.risk(unit, loss)
            self._fights[enemy.id] = evaluation.charge_gain(unit, enemy) + float(place)
        return self._fights[enemy.id]

    def in_its_fight(self) -> float:
        """The worth of staying engaged."""
        unit, evaluation, foes = self.unit, self.evaluation, engaged_with(self.position, self.unit)
        taken = sum(self._blows_from(foe) * (1 - evaluation.intentions.share_lost(foe) / 2) for foe in foes)
        lost = float(share_taken(unit, taken))
        dealt = max(
            evaluation.harm_worth(foe, blows(unit, foe, False) * (1 - lost / 2), unit) for foe in foes
        )
        under = self.stations.under(unit)
        shots = WEIGHTS.must_move * self._shots(unit)[0] if is_large(unit) else self.nothing
        loss = lost + (1 - lost) * float(self.losses[LOCKED][under].mean()) / worth(unit)
        ground = (1 - lost**2) * (self.ground_held(unit, loss) + self.errands.standing_at(unit))
        rest = (shots + self._later * WEIGHTS.must_move)[under].mean()
        return float(dealt + rest + ground - evaluation.cost(unit, loss * worth(unit)))

    def _blows_from(self, foe: Unit) -> float:
        """A foe that is engaged with its friends too cannot strike them all in full."""
        own = blows(foe, self.unit)
        return own**2 / (sum(blows(foe, each) for each in engaged_with(self.position, foe)) + 1e-9)

    def _losses_of(self, unit: Unit) -> Floats:
        """Just where its models are."""
        danger = self.evaluation.danger
        return danger.loss(unit, danger.threats_to(unit, just_there=True))[:, 0]

    def in_place(self, row: int | None = None) -> float:
        """The worth of staying just where it is, apart from its attacks and all that comes later."""
        unit = self.unit
        row = row if row is not None else SHOWN if unit.activity.shot else HIDDEN
        loss = float(self._losses_of(unit)[row])
        ground = self.ground_held(unit, loss / worth(unit)) + self.errands.standing_at(unit)
        return ground - float(self.evaluation.risk(unit, loss))

    @cached_property
    def _screening(self) -> Floats:
        return self.evaluation.danger.screening(self.unit) * self.evaluation.strength

    @cached_property
    def _later(self) -> Floats:
        return Later(self.evaluation, self.unit).gains(self._on, self.errands.later)

    def value_of(self, unit: Unit, prospect: Prospect) -> float:
        """The worth of the unit's standing just where it does."""
        under = self.stations.under(unit)
        row = HIDDEN if prospect.quiet[under].mean() > 0.5 else SHOWN
        # The stations tell how much of the danger its own shots remove, and its models how much there is.
        left = (prospect.lost[under].mean() * worth(unit) + 1) / (self.losses[row][under].mean() + 1)
        loss = float(self._losses_of(unit)[row] * min(1.0, left))
        rest = prospect.total - prospect.holding - prospect.standing + prospect.danger
        ground = self.ground_held(unit, loss / worth(unit)) - float(self.evaluation.risk(unit, loss))
        if self.unit.on_table and is_steady(self.unit) and self._has_barely_moved(unit):
            rest = rest + prospect.attacks.clip(0) * steadiness(unit)
        return float(rest[under].mean()) + ground + self.errands.standing_at(unit)

    def _has_barely_moved(self, unit: Unit) -> bool:
        pairs = zip(self.unit.living, unit.living, strict=False)
        return all(math.dist(before.at, after.at) <= HEAVY_MOVE for before, after in pairs)
