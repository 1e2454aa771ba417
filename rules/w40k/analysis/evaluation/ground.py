"""Who will hold each objective when it is next scored, and what hangs on that."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache

import numpy as np
import shapely
from msgspec.structs import replace

from geometry.caches import per_table
from geometry.shapes import Floats
from rules.core.stored import SIDES, Side, opponent
from rules.core.terrain import Terrain
from rules.w40k.analysis.evaluation.intentions import Intentions, yet_to_move
from rules.w40k.analysis.evaluation.lead import Lead, Presence
from rules.w40k.analysis.evaluation.strikes import oc_of, pace_of, worth
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.stations import base_radius, spots_of
from rules.w40k.engine.missions.awards import BATTLE_CAPS, ROUND_CAP, is_due, lines_in_use
from rules.w40k.engine.missions.facts import Facts
from rules.w40k.rulings.objectives import models_in_range, objective_control, objectives
from rules.w40k.rulings.regions import places
from rules.w40k.state.missions import Card, Condition, Moment, ScoringLine, Things
from rules.w40k.state.position import Position, transport_of
from rules.w40k.state.turn import ROUNDS, Turn
from rules.w40k.state.units import Unit

DASH = 4.0
"""What an advance or a charge adds to a move, more often than not."""
SAMPLES = 64
_HOLDER = {"controlled": 1, "enemy_controlled": -1}
_STILL_OPEN = {*_HOLDER, "guarded"}
Scoring = tuple[Turn, Side, Moment]


@per_table(lru_cache(512))
def _gaps(terrain: Terrain, unit: Unit) -> Floats:
    """From each model to each objective's range."""
    return gaps_from(terrain, spots_of(unit)) - base_radius(unit)


def gaps_from(terrain: Terrain, spots: Floats) -> Floats:
    return _gaps_from(terrain, spots.astype(float).tobytes())


@per_table(lru_cache(256))
def _gaps_from(terrain: Terrain, packed: bytes) -> Floats:
    goals, spots = objectives(terrain), np.frombuffer(packed).reshape(-1, 2)
    apart = shapely.distance(shapely.points(spots[:, None]), np.array([o.region for o in goals], object))
    return np.asarray(apart - np.array([each.radius + each.range for each in goals]))


@per_table(lru_cache(1024))
def _within(terrain: Terrain, unit: Unit, inches: float) -> tuple[int, ...]:
    ocs = np.array([objective_control(unit, model) for model in unit.living])
    return tuple((ocs @ (_gaps(terrain, unit) <= inches)).tolist())


def oc_held(terrain: Terrain, unit: Unit) -> dict[str, int]:
    reached = models_in_range(terrain, unit)
    return {name: sum(objective_control(unit, m) for m in models) for name, models in reached.items()}


def following(turn: Turn) -> Turn:
    return replace(turn, side=opponent(turn.side), round=turn.round + (turn.side != turn.first))


def _scorings(turn: Turn) -> list[Scoring]:
    """All that is scored from the table as that turn leaves it."""
    then = following(turn)
    ends: list[Scoring] = [(turn, side, "turn_end") for side in SIDES if turn.round <= ROUNDS]
    if then.round <= ROUNDS:
        return [*ends, (then, then.side, "command_end")]
    return [*ends, *((turn, side, "battle_end") for side in SIDES if ends)]


@lru_cache(maxsize=8)
def even_draws(count: int) -> Floats:
    """Evenly spread chances, in another order for each objective."""
    evenly = np.tile((np.arange(SAMPLES) + 0.5) / SAMPLES, (count, 1))
    return np.random.default_rng(0).permuted(evenly, axis=1).T


class Ground:
    """The objectives for one side: `now` is as this turn ends, and `after` as the next does."""

    def __init__(self, position: Position, side: Side, intentions: Intentions) -> None:
        self.position, self.side, self._intentions = position, side, intentions
        self.names = [each.id for each in objectives(position.terrain)]
        turn = position.turn
        self.turn = turn if turn.round else replace(turn, round=1, side=side, first=side)
        self._secured = {hold.id: 1 if hold.side == side else -1 for hold in turn.holds if hold.secured}
        self._facts = {each: Facts(position, each) for each in SIDES}
        self._counted: dict[tuple[Side, Things], Floats] = {}

    def lead(self, name: str, presences: Iterable[Presence]) -> Lead:
        return Lead(presences, self._secured.get(name, 0))

    @cached_property
    def now(self) -> dict[str, list[Presence]]:
        return self._presences(after=False)

    @cached_property
    def after(self) -> dict[str, list[Presence]]:
        return self._presences(after=True)

    @cached_property
    def later(self) -> dict[str, list[Presence]]:
        """Once we have moved and attacked again."""
        worn = 2 * WEIGHTS.attrition
        found = {
            name: [replace(each, lost=worn + (1 - worn) * each.lost) for each in there if each.oc < 0]
            for name, there in self.after.items()
        }
        for unit in self.position.army(self.side):
            for name, oc, chance in self._moves(unit):
                found[name] += [Presence(unit, oc, chance, WEIGHTS.attrition)] * bool(oc)
        return found

    def _presences(self, after: bool) -> dict[str, list[Presence]]:
        position, found = self.position, {name: list[Presence]() for name in self.names}
        for unit in (each for each in position.units if each.living):
            ours = unit.side == self.side
            moves = yet_to_move(position, unit) or (after and unit.side != self.turn.side)
            lost = WEIGHTS.attrition * after if ours else self._intentions.share_lost(unit)
            held = oc_held(position.terrain, unit)
            for name, oc, chance in self._moves(unit) if moves else ((*each, 1.0) for each in held.items()):
                found[name] += [Presence(unit, oc if ours else -oc, chance, lost)] * bool(oc)
        return found

    def _moves(self, unit: Unit) -> Iterator[tuple[str, int, float]]:
        """Each objective that it may go to, with the Objective Control that it would bring and the chance."""
        terrain, ride = self.position.terrain, transport_of(self.position, unit)
        if unit.place == "undeployed":
            homes = (name for name in self.names if places(terrain)[name].home == unit.side)
            yield from ((name, oc_of(unit), WEIGHTS.stays) for name in homes)
        if not (start := unit if unit.on_table else ride) or not start.on_table or not self.names:
            return
        pace, there = pace_of(unit) + 2.0 * bool(ride), models_in_range(terrain, unit)
        if ride:
            walking, dashing = (oc_of(unit) * (_gaps(terrain, ride)[0] <= n) for n in (pace, pace + DASH))
        else:
            walking, dashing = (np.array(_within(terrain, unit, n)) for n in (pace - 0.5, pace + DASH))
        goes = WEIGHTS.contest / max(1, int(np.count_nonzero(dashing))) ** 0.5 * (0.6 if there else 1.0)
        for name, near, far in zip(self.names, walking.tolist(), dashing.tolist(), strict=True):
            yield name, near or far, WEIGHTS.stays if name in there else goes if near else goes / 2

    @cached_property
    def stakes_now(self) -> dict[str, Floats]:
        """For each objective, the points that hang on its being ours, and on its not being theirs."""
        due: list[Scoring] = [(self.turn, self.turn.side, "command_end")] * (self.turn.phase == "command")
        return self._stakes(self._states(self.now), due + _scorings(self.turn), 0.0)

    @cached_property
    def stakes_after(self) -> dict[str, Floats]:
        due = _scorings(following(self.turn))
        return self._stakes(self._states_after, due, WEIGHTS.unseen_cards * bool(due))

    @cached_property
    def stakes_later(self) -> dict[str, Floats]:
        """For the round after that, with a share of what the battle's end pays."""
        then = following(following(self.turn))
        due = _scorings(then) + _scorings(following(then))
        if then.round == ROUNDS - 1:
            due += [(then, side, "battle_end") for side in SIDES]
        return self._stakes(self._states_after, due, 2 * WEIGHTS.unseen_cards * bool(due))

    @cached_property
    def _states_after(self) -> Floats:
        return self._states(self.after)

    def _states(self, presences: dict[str, list[Presence]]) -> Floats:
        """Samples of who holds each: 1 for us, and -1 for them."""
        chances = np.array([self.lead(name, presences[name]).holders() for name in self.names]).reshape(-1, 2)
        ours, theirs = (0.05 + 0.85 * chances).T
        draws = even_draws(len(self.names))
        return np.asarray(1.0 * (draws < ours) - (draws > 1 - theirs))

    def _stakes(self, states: Floats, due: list[Scoring], unseen: float) -> dict[str, Floats]:
        count = len(self.names)
        tried = np.tile(states, (count, 3, 1, 1))
        for column in range(count):
            tried[column, :, :, column] = np.array([[1], [0], [-1]])
        lead = np.zeros(tried.shape[:-1])
        for scoring in due:
            side = scoring[1]
            for card in self.position.missions.in_play(side):
                share = 1.0 if side == self.side else -WEIGHTS.denial
                lead += share * room_left(self.position, side, card) * self._pay(card, scoring, tried)
        stakes = WEIGHTS.vp * (np.maximum(-np.diff(lead.mean(axis=-1)), 0.0) + unseen + WEIGHTS.foothold)
        return dict(zip(self.names, stakes, strict=True))

    def expected(self, card: Card) -> float:
        """The VP that objectives should earn from this card of ours, in the best of three turns."""
        now = self._pay(card, (self.turn, self.side, "turn_end"), self._states(self.now))
        after = self._pay(card, (following(self.turn), self.side, "turn_end"), self._states_after)
        again = following(following(self.turn))
        later = WEIGHTS.kept_card * self._pay(card, (again, self.side, "turn_end"), self._states(self.later))
        return float(max(now.mean(), after.mean(), later.mean()))

    def _pay(self, card: Card, scoring: Scoring, states: Floats) -> Floats:
        turn, side, moment = scoring
        total = np.zeros(states.shape[:-1])
        for _, line in lines_in_use(self.position.missions, side, card):
            tests = {test for things in things_of(line) for test in things.where}
            stale = "not held_at_start" in tests and turn is not self.turn
            if tests & _HOLDER.keys() and is_due(line, turn, side, moment) and not stale:
                total += self._line(side, line, states)
        return np.minimum(total, ROUND_CAP)

    def _line(self, side: Side, line: ScoringLine, states: Floats) -> Floats:
        def count(things: Things) -> Floats:
            counted = self._counts(side, things)
            holder = sum(_HOLDER.get(test, 0) for test in things.where) * (1 if side == self.side else -1)
            return np.asarray((states == holder) @ counted[:-1] if holder else counted.sum())

        return line_pay(line, count)

    def _counts(self, side: Side, things: Things) -> Floats:
        """How many there are on each objective, whoever holds it, and lastly anywhere else."""
        if (side, things) not in self._counted:
            rest = Things(things.of, tuple(test for test in things.where if test not in _STILL_OPEN))
            found = [each.id for each in self._facts[side].candidates(rest)]
            on = [found.count(name) for name in self.names]
            self._counted[side, things] = np.array([*on, len(found) - sum(on)], float)
        return self._counted[side, things]

    def held_by(self, enemy: Unit) -> float:
        """What the objectives would gain us if this enemy were gone."""
        gain = 0.0
        for name in models_in_range(self.position.terrain, enemy):
            for there, stake in (self.now, self.stakes_now), (self.after, self.stakes_after):
                rest = [each for each in there[name] if each.unit.id != enemy.id]
                whole = [replace(each, lost=0.0) for each in there[name] if each.unit.id == enemy.id]
                gain += self.lead(name, rest).worth(stake[name])
                gain -= self.lead(name, rest + whole).worth(stake[name])
        return gain

    def others(self, presences: list[Presence], unit: Unit) -> list[Presence]:
        """Without the unit. It leaves a job to a cheaper friend that may yet move, but not a dearer."""

        def counted_on(friend: Presence) -> float:
            if worth(friend.unit) >= worth(unit):
                return friend.chance * WEIGHTS.dearer
            return 1 - (1 - friend.chance) ** 2 if friend.chance >= WEIGHTS.contest else friend.chance

        rest = (each for each in presences if each.unit.id != unit.id)
        return [replace(e, chance=counted_on(e)) if e.oc > 0 and e.chance < 1 else e for e in rest]


def line_pay(line: ScoringLine, count: Callable[[Things], Floats]) -> Floats:
    """In each of many supposed cases, given how many of each thing it has."""

    def met(each: Condition) -> Floats:
        found = count(each.count)
        least = count(each.more_than) + 1 if each.more_than else count(each.all_of) if each.all_of else 0
        most = np.inf if each.most is None else each.most
        return np.asarray((found >= np.maximum(each.least, least)) & (found <= most))

    paid = np.minimum(line.vp * (count(line.per) if line.per else 1.0), line.most or ROUND_CAP)
    for each in line.needs:
        paid = paid * met(each)
    return np.asarray(paid * (sum(map(met, line.needs_one)) > 0) if line.needs_one else paid)


def things_of(line: ScoringLine) -> list[Things]:
    return [each.count for each in (*line.needs, *line.needs_one)] + ([line.per] if line.per else [])


def room_left(position: Position, side: Side, card: Card) -> float:
    """What a VP from this card counts for: less, if the battle's cap will be reached anyway."""
    scored = sum(each.vp for each in position.missions.awards if (each.side, each.group) == (side, card.kind))
    likely = WEIGHTS.usual_score * (ROUNDS + 1 - min(position.turn.round, ROUNDS))
    return min(1.0, max(0, BATTLE_CAPS[card.kind] - scored) / likely)
