"""How good a position is for a side, in army points: material at risk, damage threatened and VP in reach.

`Evaluation` prices the table for one side, and `Outlook` each station for one of its units.
"""

from collections import Counter
from functools import cached_property, lru_cache

import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Floats
from rules.core.stored import Side, opponent
from rules.w40k.abilities.attacks import Target, longest_shot, target_of
from rules.w40k.abilities.in_force import detection_change, has_keyword, profile_of
from rules.w40k.analysis.next_turn import Way, after_moving, chances_by_inches, furthest_ways, next_turn
from rules.w40k.analysis.stations import base_radius, bearing, spots_of, spread, station_of, stations_of
from rules.w40k.engine.missions.wants import Want, wants
from rules.w40k.rulings.attacks.pools import wound_worth, wounds_left
from rules.w40k.rulings.attacks.weapons import supposed, usable_weapons
from rules.w40k.rulings.moves.aims import opponents
from rules.w40k.rulings.moves.spec import FALL_BACKS, Move
from rules.w40k.rulings.objectives import Objective, control, models_in_range, objective_control, objectives
from rules.w40k.rulings.permissions import advances_of, charge_restrictions
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.rulings.sight.visibility import SMALL, detection_range
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.turn import ROUNDS, Activity
from rules.w40k.state.units import Unit


class Weights(Struct, frozen=True):
    """Every judgement of taste, for the computer and the suggested deployment alike."""

    vp: float = 22.0
    """The points that one victory point is worth."""
    cp: float = 30.0
    """The points that a command point must bring when it is the only one."""
    token: float = 6.0
    """One of an army's own tokens."""
    once: float = 30.0
    """What a once-a-battle rule must bring in the first round. It falls to nothing by the last."""
    hindrance: float = 15.0
    """Securing an objective, or battle-shock in a unit."""
    unpriced_wound: float = 12.0
    strength: tuple[float, ...] = (1.0, 1.0, 1.0, 0.9, 0.65, 0.3)
    """By round: killing pays for the turns that are left."""
    denial: float = 0.6
    """The enemy's score, beside its own."""
    bounty: float = 0.4
    """The share of the VP that an enemy holds or gives up which attacking it earns."""
    standing: float = 0.7
    """The share of a card's VP that standing in the right place earns."""
    patience: float = 0.55
    """A gain, for each further turn that it takes to reach."""
    later_ground: float = 0.8
    later_attacks: float = 0.9
    """Objectives, and enemies, that are still out of reach."""
    contest: float = 0.4
    """The share of the enemy's OC in reach of an objective that goes there."""
    fear: float = 0.4
    """The share of what could strike a unit that does."""
    decoy: float = 0.5
    """How much each other target near an enemy draws its attacks away."""
    engaged: float = 0.4
    must_move: float = 0.7
    hidden: float = 0.4
    cover: float = 0.8
    """What is left of an attack if its unit is engaged or must move to see, or its target is so protected."""
    cargo: float = 0.3
    """The share of its passengers that is lost with a transport."""

    # The rest are for deploying, where a point of expected loss costs 1.
    guessed: float = 0.65
    """What it costs against an enemy that could be anywhere, and so counts in all its best places."""
    exposed: float = 0.25
    singled_out: float = 0.35
    """Beside the army's loss: the share of a unit that a plain move can get at, and of all that it brings."""
    certain: float = 0.35
    """What is added to the first if the enemy has been placed, and so no guess is made."""
    remote: float = 0.15
    """What is left of these for the worst that the enemy could do."""
    pinned: float = 0.1
    """The least share of a unit that being charged costs."""
    stranded: float = 0.5
    """The share of its passengers that a transport stakes: they are left on foot, and in the open."""
    opening: float = 0.8
    """The share of an objective's worth that reaching it in the first turn earns."""
    next_turn: float = 0.6
    support: float = 0.5
    """What is left of that for a unit that falls short, and for each further unit."""
    delay: float = 0.15
    """A unit's share that is lost for each further move to the nearest objective, and to the mean one."""
    askew: float = 0.03
    """The same, for a vehicle or monster whose lane runs sideways."""
    first_blood: float = 0.5
    """The share that counts of what a unit could strike, since its side may not go first."""
    shown: float = 0.5
    """The chance that a slice of their zone will show it a target."""
    lane: float = 0.3
    """The share of a gunner that is earned by having every forward objective under its guns."""
    screened: float = 0.2
    """The share of the enemy's arrivals that is earned by denying them the whole back field."""
    deep_strike: float = 0.25
    walk_on: float = 0.55
    """The share of a unit that waiting in reserves costs, by how it will arrive."""
    unhidden: float = 0.25
    """It is held back only if its risk on the table is this share of it."""
    held_back: float = 0.3
    """The most of an army that a cautious plan holds back. A bold one holds half that."""
    cramped: float = 80.0
    out_of_role: float = 300.0
    boxed_in: float = 1500.0


WEIGHTS = Weights()
ON_OBJECTIVE = 0.3
"""A station this near an objective's range counts as within it."""


def wound_price(unit: Unit) -> float:
    return wound_worth(unit) or WEIGHTS.unpriced_wound


def worth(unit: Unit) -> float:
    return wound_price(unit) * max(1, wounds_left(unit))


def oc_of(unit: Unit) -> int:
    return sum(objective_control(unit, model) for model in unit.living)


def deployment_risk(worst: Floats, likely: Floats, placed: float) -> Floats:
    """The share of a unit at stake, from the shares that are struck at worst and in each likely case.

    `placed` is the share of the enemy whose places are known.
    """
    exposed = WEIGHTS.exposed + WEIGHTS.certain * placed

    def stake(struck: Floats) -> Floats:
        return np.asarray(exposed * (struck > 0) + WEIGHTS.singled_out * (1 - np.exp(-struck)))

    return np.asarray(WEIGHTS.remote * stake(worst) + stake(likely).mean(axis=0))


def zeal(boldness: float) -> float:
    """What a point of gain counts for in a deployment, beside a point lost: a quarter by default."""
    return 0.04 + 2.75 * boldness**2 + 2.4 * boldness**3


@lru_cache(maxsize=2048)
def anywhere(unit: Unit) -> Unit:
    """The unit without its place, so that estimates outlive its moves. Equal ones are one object."""
    models = tuple(replace(model, at=(0.0, 0.0), facing=0.0, elevation=0.0) for model in unit.models)
    moved = Activity("advance" if unit.activity.move == "advance" else "normal", set_up=True)
    return _shared(replace(unit, models=models, activity=moved, fired=False, place="table", aboard=None))


@lru_cache(maxsize=2048)
def _shared(unit: Unit) -> Unit:
    return unit


@lru_cache(maxsize=8192)
def _bands(unit: Unit, target: Target) -> tuple[float, ...]:
    """Up to three ranges at which its firepower changes: the longest, the shortest and the commonest."""
    ranges = Counter(longest_shot(each, target) for _, _, each in usable_weapons(unit, unit.living, target))
    return tuple(sorted({max(ranges), min(ranges), ranges.most_common(1)[0][0]})) if ranges else ()


@lru_cache(maxsize=16384)
def _harm(unit: Unit, target: Unit, inches: float | None) -> float:
    return supposed(unit, target, inches).wounds * wound_price(target)


def fire(unit: Unit, target: Unit, inches: Floats) -> Floats:
    """What the unit's shooting would take off the target from each of these distances, once it has moved."""
    unit, target = anywhere(unit), anywhere(target)
    bands, nearest = _bands(unit, target_of(target)), float(inches.min())
    harm = [_harm(unit, target, band) if band >= nearest else 0.0 for band in bands]
    found: Floats = np.array([*harm, 0.0])[np.searchsorted(bands, inches)]
    return found


def blows(unit: Unit, target: Unit) -> float:
    """What the unit would take off the target in a fight."""
    return _harm(anywhere(unit), anywhere(target), None)


def brawl(unit: Unit, target: Unit) -> float:
    """What charging gains, less what the survivors strike back."""
    dealt = blows(unit, target)
    return dealt - blows(target, unit) * (1 - dealt / worth(target))


def charge_odds(unit: Unit, inches: Floats) -> Floats:
    """For a unit that has just moved, and has so far still to go."""
    chances = chances_by_inches(unit)
    found: Floats = np.array(chances)[np.clip(np.ceil(inches), 0, len(chances) - 1).astype(int)]
    return found


@lru_cache(maxsize=256)
def _approaches(ways: tuple[Way, ...]) -> tuple[Way, ...]:
    """The longest way that leaves it each set of permissions. Arrivals threaten every station alike."""
    near = (way for way in ways if not way.kinds & {"ingress", "deploy", "scout_set_up", *FALL_BACKS})
    by_length = sorted(furthest_ways(list(near)), key=lambda way: way.inches)
    longest = {(way.acting.activity.move, way.chances, way.shoots): way for way in by_length}
    return tuple(longest.values())


class Evaluation:
    """What the table is worth to one side."""

    def __init__(self, position: Position, side: Side) -> None:
        self.position, self.side = position, side
        self.wants: list[Want] = wants(position, side)
        self.control = control(position)
        self.strength = WEIGHTS.strength[min(position.turn.round, ROUNDS)]
        vp = {objective.id: 1.0 for objective in objectives(position.terrain)}
        for share, listed in ((1.0, self.wants), (WEIGHTS.denial, wants(position, opponent(side)))):
            for want in listed:
                if want.objective in vp and not want.action:
                    vp[want.objective] += share * want.vp
        # Many lines pay for the first objective or for the most, not for each, so large sums are damped.
        self.objective = {name: WEIGHTS.vp * min(each, 3 + each / 2) for name, each in vp.items()}

    def priority(self, enemy: Unit) -> float:
        """What a point of harm to this enemy is worth."""
        bounty = WEIGHTS.vp * sum(want.vp for want in self.wants if enemy.id in want.targets)
        held = sum(self.objective[name] for name in models_in_range(self.position.terrain, enemy))
        return self.strength + WEIGHTS.bounty * (bounty + held) / max(worth(enemy), 60.0)

    def charge_gain(self, unit: Unit, enemy: Unit) -> float:
        return brawl(unit, enemy) + (self.priority(enemy) - 1) * blows(unit, enemy)

    def cp_price(self) -> float:
        """CP are cheaper in plenty, and in the last round."""
        turn = self.position.turn
        return WEIGHTS.cp / (1 + 0.4 * (turn.cp.of(self.side) - 1)) / (3 if turn.round == ROUNDS else 1)

    @cached_property
    def threats(self) -> list[tuple[Way, ...]]:
        """How each enemy unit could come nearer in its next turn."""
        return list(filter(None, map(_approaches, next_turn(self.position, opponent(self.side)).values())))

    def loss(self, unit: Unit) -> Floats:
        """What the unit expects to lose at each station in the enemy's next turn."""
        position, stations = self.position, stations_of(self.position.terrain)
        threat, radius, whole = np.zeros(len(stations.at)), spread(unit), worth(unit)
        if position.turn.round >= ROUNDS and unit.side != position.turn.first:
            return threat
        small = has_keyword(unit, *SMALL)
        others = [station_of(stations, each) for each in position.on_table(unit.side) if each.id != unit.id]
        protected = np.where(stations.crowd.sheltered & small, WEIGHTS.cover, 1.0)
        for ways in self.threats:
            enemy, seen, worst = ways[0].unit, bearing(stations, ways[0].start), np.zeros_like(threat)
            change = detection_change(enemy, enemy.living[0], looking=True)
            detected = detection_range(change + detection_change(unit, unit.living[0], looking=False))
            for way in ways:
                run = sum(advances_of(enemy)) / 6 if way.acting.activity.move == "advance" else 0.0
                line = seen.line_after(way.inches + run) - radius / 2
                harm = fire(way.acting, unit, line) * protected * np.where(seen.clear, 1.0, WEIGHTS.must_move)
                harm *= np.where(stations.crowd.hidden & small & (line > detected), WEIGHTS.hidden, 1.0)
                if (odds := charge_odds(way.acting, seen.gap - radius - way.inches)).any():
                    harm += odds * max(brawl(enemy, unit), 0.0)
                worst = np.maximum(worst, harm)
            # It can strike only one unit, and the more that it has to choose from, the less likely this one.
            decoys = int((seen.line_after(ways[0].inches)[others] <= 18).sum())
            free = WEIGHTS.engaged if engaged_with(position, enemy) else 1.0
            threat += free * worst / (1 + WEIGHTS.decoy * decoys)
        loss: Floats = whole * (1 - np.exp(-WEIGHTS.fear * threat / whole))
        return loss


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
