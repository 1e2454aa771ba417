"""What it is worth to a unit to stand in one place: the evaluation's prices, on the exact rulings."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import Side, opponent
from rules.w40k.analysis.computer.gains import offer_worth
from rules.w40k.analysis.deployment.aims import USUAL_AIMS
from rules.w40k.analysis.deployment.attacks import Attack
from rules.w40k.analysis.deployment.checklist import Checking
from rules.w40k.analysis.deployment.loss import Loss, Reckoning
from rules.w40k.analysis.evaluation.outlook import Outlook
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.exposure.threat import opposed
from rules.w40k.analysis.review.charges import PLAINLY, best_charge
from rules.w40k.analysis.review.targets import exactly
from rules.w40k.analysis.stations import station_of
from rules.w40k.engine.clock import having_shot
from rules.w40k.engine.missions import actions
from rules.w40k.engine.missions.tasks import forecast
from rules.w40k.rulings.attacks.declarations import Attacker, Offer
from rules.w40k.rulings.attacks.weapons import shooting_violations
from rules.w40k.rulings.objectives import control
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.missions import Attempt
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

THREAT = replace(USUAL_AIMS.shooting, settled=True)
GOING_SECOND = 0.5
DOUBTED = 0.5
"""The share that counts of what only the lattice shows."""
TEMPTING = 0.3
"""The least share that counts of a new risk, even if the enemy has better targets."""


class Table:
    """One side's turn once all its units have moved, and before any has attacked."""

    def __init__(self, position: Position, side: Side, attempts: Sequence[Attempt] = ()) -> None:
        self.position, self.side = resolve(position), side
        self.evaluation = Evaluation(self.position, side)
        self.attempts = attempts
        """The actions that its units went on to start."""

    def best_shot(self, position: Position, unit: Unit) -> Offer | None:
        if not position.turn.round or shooting_violations(position, unit):
            return None
        offers = (each for each in Attacker(position, unit, "shoot").offers() if each.shots)
        return max(offers, key=lambda offer: offer_worth(self.evaluation, offer), default=None)

    @cached_property
    def shots(self) -> dict[str, Offer]:
        units = self.position.on_table(self.side)
        return {unit.id: shot for unit in units if (shot := self.best_shot(self.position, unit))}

    @cached_property
    def fired(self) -> Position:
        """With every unit that has a target giving itself away (13.09)."""
        return resolve(self.position.with_units(*(having_shot(self.position.unit(u)) for u in self.shots)))

    @cached_property
    def attacks(self) -> dict[str, list[Attack]]:
        return {u.id: Checking(self.fired, u, THREAT).attacks() for u in self.fired.on_table(self.side)}

    @cached_property
    def reckoning(self) -> Reckoning:
        return Reckoning(opposed(self.fired, self.side, THREAT), opponent(self.side))


class Stand:
    """A unit in one place on that table. Each costly part is worked out when it is first asked for."""

    def __init__(self, table: Table, outlook: Outlook, unit: Unit, holds_fire: bool = False) -> None:
        self.table, self.holds_fire = table, holds_fire
        self.position = position = resolve(table.position.with_units(unit))
        self.unit = unit = position.unit(unit.id)
        self.held = frozenset(name for name, each in control(position).items() if each.side == unit.side)
        self.ground = outlook.ground_held(unit)
        self.vp = sum(award.vp for award in forecast(position, unit.side))
        self.later = float(outlook.prospect({}, attacks=False).later[station_of(outlook.stations, unit)])
        shot = None if holds_fire else table.best_shot(position, unit)
        self.shot = shot and exactly(Attacker(position, unit, "shoot"), shot)
        self.charge = best_charge(position, table.evaluation, unit) if position.turn.round else None
        self.deeds = offer_worth(table.evaluation, self.shot) if self.shot else 0.0
        self.deeds += self.charge.worth / PLAINLY if self.charge else 0.0
        self.action = self._better_action()
        if self.action:
            self.shot, self.charge, self.deeds = None, None, WEIGHTS.vp * self.action.vp

    def _better_action(self) -> actions.ActionOffer | None:
        """One that pays more than its attacks, and that no friend saw to."""
        taken = {each.operation for each in self.table.attempts if each.unit != self.unit.id}
        taken -= {each.operation for each in self.table.attempts if each.unit == self.unit.id}
        offers = actions.offers(self.position, self.unit.id) if self.position.turn.round else ()
        free = (each for each in offers if not each.violations and each.operation not in taken)
        return max(
            (each for each in free if WEIGHTS.vp * each.vp > self.deeds), key=lambda o: o.vp, default=None
        )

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
        return self.table.reckoning.loss(self.checking.attacks())

    @cached_property
    def _left(self) -> dict[str, float]:
        """The share of each enemy's attacks that this turn's shooting leaves it, on average."""
        lost: dict[Unit, float] = {}
        for shot in filter(None, {**self.table.shots, self.unit.id: self.shot}.values()):
            lost[shot.target] = min(1.0, lost.get(shot.target, 0.0) + shot.estimate.share)
        # A lone model attacks at full strength until it dies.
        return {unit.id: 1 - share ** (1 + (len(unit.living) == 1)) for unit, share in lost.items()}

    def _felt(self, loss: Loss, friends: float = 1.0) -> float:
        """A unit that has charged is taken to be out of the way, as its fight is counted already."""
        own = 1 - self.charge.chance if self.charge else 1.0
        return self.table.evaluation.strength * sum(
            each.points * self._left.get(each.enemy, 1.0) * (own if each.target == self.unit.id else friends)
            for each in loss.shares
        )

    @cached_property
    def at_worst(self) -> float:
        return self._felt(self.loss)

    @cached_property
    def at_stake(self) -> float:
        """With each enemy on its best target. Friends count half, lest each exposed unit excuse the rest."""
        attacks = {**self.table.attacks, self.unit.id: self.checking.attacks()}
        return self._felt(self.table.reckoning.loss([a for each in attacks.values() for a in each]), 0.5)


class Gain(Struct, frozen=True):
    """One stand beside another, in points."""

    safety: float
    scoring: float
    deeds: float
    later: float

    @property
    def total(self) -> float:
        return self.safety + self.scoring + self.deeds + self.later


def gain(done: Stand, better: Stand, *, at_most: bool = False) -> Gain:
    """With `at_most`, the enemy's other targets are left out, which is far quicker.

    What the unit may go on to do in later turns is a guess, so that can excuse a move but never fault one.
    """
    spared = done.at_worst - better.at_worst
    safety = max(spared, TEMPTING * spared)
    if abs(spared) >= 1 and not at_most:
        safety = max(min(safety, done.at_stake - better.at_stake), min(0.0, spared))
    grounds = (
        each.ground * (1 - 0.5 * min(1.0, each.at_worst / worth(each.unit))) for each in (done, better)
    )
    ground, cards = -next(grounds) + next(grounds), WEIGHTS.vp * (better.vp - done.vp)
    if ground > 0 and not better.held - done.held:
        ground *= DOUBTED
    later = DOUBTED * min(0.0, better.later - done.later)
    if not done.position.turn.round:
        return Gain(GOING_SECOND * safety, DOUBTED * min(0.0, ground), 0.0, later)
    # An objective's worth already counts the cards that pay for it.
    scoring = max(ground, cards, key=abs) if ground * cards > 0 else ground + cards
    return Gain(safety, scoring, better.deeds - done.deeds, later)
