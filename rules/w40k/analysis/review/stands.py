"""What it is worth to a unit to stand in one place: the evaluation's prices, on the exact rulings."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import Side, opponent
from rules.w40k.analysis.deployment.aims import USUAL_AIMS
from rules.w40k.analysis.deployment.attacks import Attack
from rules.w40k.analysis.deployment.checklist import Checking
from rules.w40k.analysis.deployment.loss import Loss, Reckoning
from rules.w40k.analysis.evaluation.outlook import Outlook
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.exposure.assumptions import has_no_enemy
from rules.w40k.analysis.exposure.threat import opposed
from rules.w40k.analysis.review.charges import PLAINLY, best_charge
from rules.w40k.analysis.review.pay import more_vp
from rules.w40k.analysis.review.targets import exactly, shot_worth
from rules.w40k.engine.clock import having_shot
from rules.w40k.engine.missions import actions
from rules.w40k.engine.missions.tasks import forecast
from rules.w40k.rulings.attacks.declarations import Attacker, Offer, can_shoot
from rules.w40k.rulings.attacks.weapons import shooting_violations
from rules.w40k.rulings.objectives import control
from rules.w40k.rulings.resolve import resolve
from rules.w40k.rulings.sight.visibility import party
from rules.w40k.state.missions import Attempt
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

THREAT = replace(USUAL_AIMS.shooting, settled=True)
GOING_SECOND = 0.5
DOUBTED = 0.5
"""The share that counts of what only the lattice shows."""
TEMPTING = 0.3
"""The least share that counts of a new risk, even if the enemy has better targets."""
COURTED = 0.5
"""The same, of a risk that the unit did walk into."""


class Table:
    """One side's turn once all its units have moved, and before any has attacked."""

    def __init__(self, position: Position, side: Side, attempts: Sequence[Attempt] = ()) -> None:
        self.position, self.side = resolve(position), side
        self.evaluation = Evaluation(self.position.as_placed(), side)
        """The lattice knows no enemy that could be anywhere, so it takes them as they are lined up."""
        self.attempts = attempts
        """The actions that its units went on to start."""

    def best_shot(self, position: Position, unit: Unit) -> Offer | None:
        if not position.turn.round or shooting_violations(position, unit):
            return None
        offers = (each for each in Attacker(position, unit, "shoot").offers() if each.shots)
        return max(offers, key=lambda offer: shot_worth(self.evaluation, unit, offer), default=None)

    @cached_property
    def fired(self) -> Position:
        """With every unit that has a target giving itself away (13.09), but for those at an action."""
        position, busy = self.position, {each.unit for each in self.attempts}
        free = (u for u in position.on_table(self.side) if position.turn.round and u.id not in busy)
        firing = (u for u in free if not shooting_violations(position, u) and can_shoot(position, u))
        return resolve(position.with_units(*map(having_shot, firing)))

    @cached_property
    def attacks(self) -> dict[str, list[Attack]]:
        return {
            u.id: self.attacks_in(Checking(self.fired, u, THREAT)) for u in self.fired.on_table(self.side)
        }

    def attacks_in(self, checking: Checking) -> list[Attack]:
        """The planner's stand-in for a missing army was never in the game."""
        return [] if has_no_enemy(self.position, self.side) else checking.attacks()

    @cached_property
    def reckoning(self) -> Reckoning:
        return Reckoning(opposed(self.fired, self.side, THREAT), opponent(self.side))


class Stand:
    """A unit in one place on that table. Each costly part is worked out when it is first asked for."""

    def __init__(self, table: Table, outlook: Outlook, unit: Unit, holds_fire: bool = False) -> None:
        self.table, self._outlook, self.holds_fire = table, outlook, holds_fire
        self.position = position = resolve(table.position.with_units(unit))
        self.unit = unit = position.unit(unit.id)
        self.held = frozenset(name for name, each in control(position).items() if each.side == unit.side)
        self.vp = sum(award.vp for award in forecast(position, unit.side))
        prospect, under = outlook.prospect({}, attacks=False), outlook.stations.under(unit)
        self.later = float((prospect.later + prospect.screening)[under].mean())
        shot = None if holds_fire else table.best_shot(position, unit)
        self.shot = shot and exactly(Attacker(position, unit, "shoot"), shot)
        self.charge = best_charge(outlook, position, unit)
        self.deeds = shot_worth(table.evaluation, unit, self.shot) if self.shot else 0.0
        self.deeds += self.charge.worth / PLAINLY if self.charge else 0.0
        self.action = max(self._actions(), key=lambda each: each.vp, default=None)
        if self.action:
            self.shot, self.charge, self.deeds = None, None, WEIGHTS.vp * self.action.vp

    def _actions(self) -> Iterator[actions.ActionOffer]:
        """Those that pay more than its attacks, and that no friend saw to. Its own is taken at its word."""
        position, unit, attempts = self.position, self.unit, self.table.attempts
        for offer in actions.offers(position, unit.id) if position.turn.round else ():
            doers = [each.unit for each in attempts if each.operation == offer.operation]
            if not offer.violations and (unit.id in doers or not doers):
                acting = actions.start_action(position, unit.id, offer.id)[0]
                vp = offer.vp if doers else more_vp(position, acting, unit.side)[0]
                if WEIGHTS.vp * vp > self.deeds:
                    yield replace(offer, vp=vp)

    @cached_property
    def ground(self) -> float:
        """What its hold on objectives is worth, and the places that the cards want."""
        lost = min(1.0, DOUBTED * self._felt(self.loss, self.unit.id) / worth(self.unit))
        return self._outlook.ground_held(self.unit, lost) + self._outlook.errands.standing_at(self.unit)

    @cached_property
    def exposed(self) -> Position:
        """The table that the enemy's turn would start from, if no die were rolled."""
        return resolve(self.table.fired.with_units(having_shot(self.unit) if self.shot else self.unit))

    @cached_property
    def checking(self) -> Checking:
        return Checking(self.exposed, self.exposed.unit(self.unit.id), THREAT)

    @cached_property
    def loss(self) -> Loss:
        """If all that can attack it does, as its card in the window says."""
        return self.table.reckoning.loss(self.table.attacks_in(self.checking))

    def _left(self, name: str) -> float:
        """The share of an enemy's attacks that this turn leaves it, on average."""
        enemy, shot = self.position.unit(name), self.shot
        share = self.table.evaluation.intentions.share_lost(enemy, self.unit) if enemy.on_table else 0.0
        share = min(1.0, share + (shot.estimate.share if shot and shot.target.id == name else 0.0))
        # A lone model attacks at full strength until it dies.
        return 1 - (share**2 if len(enemy.living) == 1 else share)

    def _felt(self, loss: Loss, target: str = "") -> float:
        return sum(s.points * self._left(s.enemy) for s in loss.shares if target in ("", s.target))

    @cached_property
    def at_worst(self) -> float:
        return float(self.table.evaluation.cost(self.unit, self._felt(self.loss, self.unit.id)))

    @cached_property
    def at_stake(self) -> float:
        """With each enemy on its best target. Friends count half, lest each exposed unit excuse the rest."""
        attacks, evaluation = (
            {**self.table.attacks, self.unit.id: self.table.attacks_in(self.checking)},
            self.table.evaluation,
        )
        loss = self.table.reckoning.loss([attack for each in attacks.values() for attack in each])
        own = self._felt(loss, self.unit.id)
        return float(evaluation.cost(self.unit, own)) + evaluation.strength * (self._felt(loss) - own) / 2

    @property
    def friends_at_stake(self) -> float:
        """The same, if nothing could attack this unit."""
        table = self.table
        attacks = [attack for name, each in table.attacks.items() if name != self.unit.id for attack in each]
        return table.evaluation.strength * self._felt(table.reckoning.loss(attacks)) / 2


class Gain(Struct, frozen=True):
    """One stand beside another, in points."""

    safety: float
    scoring: float
    deeds: float
    later: float

    @property
    def total(self) -> float:
        return self.safety + self.scoring + self.deeds + self.later


def gain(done: Stand, better: Stand, *, at_most: bool = False, courted: float = 0.0) -> Gain:
    """With `at_most`, the enemy's other targets are left out, which is far quicker.

    `courted` is the risk that the move added to that of staying. Other targets excuse only part of it.

    What the unit may go on to do in later turns is a guess, so that can excuse a move but never fault one.
    """
    spared = done.at_worst - better.at_worst
    safety = max(spared, TEMPTING * spared)
    if abs(spared) >= 1 and not at_most:
        unexcused = COURTED * min(spared, courted) if spared > 0 else spared
        safety = max(min(safety, done.at_stake - better.at_stake), unexcused)
    ground, cards = better.ground - done.ground, WEIGHTS.vp * (better.vp - done.vp)
    if ground > 0 and cards <= 0 and not better.held - done.held:
        ground *= DOUBTED
    later = DOUBTED * min(0.0, better.later - done.later)
    if not done.position.turn.round:
        return Gain(GOING_SECOND * safety, DOUBTED * min(0.0, ground), 0.0, later)
    # The worth of ground already counts some of the cards that pay for it.
    scoring = max(ground, cards, key=abs) if ground * cards > 0 else ground + cards
    return Gain(safety, scoring, better.deeds - done.deeds, later)


def at_its_best(table: Table, outlook: Outlook, unit: Unit) -> Stand:
    """With the better of shooting and staying Hidden."""
    loud = Stand(table, outlook, unit)
    if loud.shot and all(party(table.position.terrain, loud.unit).hidden) and loud.at_worst > loud.deeds:
        quiet = Stand(table, outlook, unit, holds_fire=True)
        if gain(loud, quiet, at_most=True).total > 0 and gain(loud, quiet).total > 0:
            return quiet
    return loud
