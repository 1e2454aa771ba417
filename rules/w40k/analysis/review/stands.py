"""What it is worth to a unit to stand in one place: the evaluation's prices, on the exact rulings."""

from collections import Counter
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
from rules.w40k.analysis.review.charges import Charge, best_charge
from rules.w40k.analysis.stations import station_of
from rules.w40k.engine.clock import having_shot
from rules.w40k.engine.missions import actions
from rules.w40k.engine.missions.tasks import forecast
from rules.w40k.rulings.attacks.declarations import Attacker, Offer
from rules.w40k.rulings.attacks.weapons import shooting_violations
from rules.w40k.rulings.objectives import control
from rules.w40k.rulings.resolve import resolve
from rules.w40k.rulings.sight.visibility import party
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

THREAT = replace(USUAL_AIMS.shooting, settled=True)
GOING_SECOND = 0.5
DOUBTED = 0.5
"""The share that counts of what only the lattice shows."""


class Stand(Struct, frozen=True):
    """A unit in one place, with its friends where their moves ended."""

    position: Position
    unit: Unit
    checking: Checking
    loss: Loss
    """The whole army's, in the enemy's next turn."""
    at_stake: float
    held: frozenset[str]
    """The objectives that its side controls."""
    ground: float
    vp: int
    """What the cards pay as the turn ends."""
    later: float
    shot: Offer | None = None
    charge: Charge | None = None
    action: actions.ActionOffer | None = None
    deeds: float = 0.0
    """What its attacks, or else its action, are worth."""
    holds_fire: bool = False

    @property
    def own_loss(self) -> Loss:
        return Loss(tuple(each for each in self.loss.shares if each.target == self.unit.id))


class Gain(Struct, frozen=True):
    """One stand beside another, in points."""

    safety: float
    scoring: float
    deeds: float
    later: float

    @property
    def total(self) -> float:
        return self.safety + self.scoring + self.deeds + self.later


def gain(done: Stand, better: Stand) -> Gain:
    """What it may go on to do in later turns is a guess, so that can excuse a move but never fault one."""
    ground, cards = better.ground - done.ground, WEIGHTS.vp * (better.vp - done.vp)
    if ground > 0 and not better.held - done.held:
        ground *= DOUBTED
    # An objective's worth already counts the cards that pay for it.
    scoring = max(ground, cards, key=abs) if ground * cards > 0 else ground + cards
    safety, later = done.at_stake - better.at_stake, DOUBTED * min(0.0, better.later - done.later)
    if not done.position.turn.round:
        return Gain(GOING_SECOND * safety, DOUBTED * min(0.0, ground), 0.0, later)
    return Gain(safety, scoring, better.deeds - done.deeds, later)


def _best_shot(evaluation: Evaluation, position: Position, unit: Unit) -> Offer | None:
    if not position.turn.round or shooting_violations(position, unit):
        return None
    offers = (each for each in Attacker(position, unit, "shoot").offers() if each.shots)
    return max(offers, key=lambda offer: offer_worth(evaluation, offer), default=None)


class Table:
    """One side's turn once all its units have moved, and before any has attacked."""

    def __init__(self, position: Position, side: Side) -> None:
        self.position, self.side = resolve(position), side
        self.evaluation = Evaluation(self.position, side)

    @cached_property
    def _shots(self) -> dict[str, Offer]:
        units = self.position.on_table(self.side)
        return {u.id: shot for u in units if (shot := _best_shot(self.evaluation, self.position, u))}

    @cached_property
    def _fired(self) -> Position:
        return self.position.with_units(*(having_shot(self.position.unit(each)) for each in self._shots))

    @cached_property
    def _attacks(self) -> dict[str, list[Attack]]:
        position = resolve(self._fired)
        return {unit.id: Checking(position, unit, THREAT).attacks() for unit in position.on_table(self.side)}

    @cached_property
    def _reckoning(self) -> Reckoning:
        return Reckoning(opposed(resolve(self._fired), self.side, THREAT), opponent(self.side))

    def stand(self, outlook: Outlook, unit: Unit) -> Stand:
        """With the better of shooting and staying Hidden."""
        position = resolve(self.position.with_units(unit))
        shot = _best_shot(self.evaluation, position, unit := position.unit(unit.id))
        found = self._stand(outlook, position, unit, shot)
        if shot and found.own_loss.points and all(party(position.terrain, unit).hidden):
            quiet = replace(self._stand(outlook, position, unit, None), holds_fire=True)
            return quiet if gain(found, quiet).total > 0 else found
        return found

    def _stand(self, outlook: Outlook, position: Position, unit: Unit, shot: Offer | None) -> Stand:
        charge = best_charge(position, self.evaluation, unit) if position.turn.round else None
        deeds = (offer_worth(self.evaluation, shot) if shot else 0.0) + (charge.worth if charge else 0.0)
        offered = (each for each in actions.offers(position, unit.id) if not each.violations)
        action = max(offered, key=lambda each: each.vp, default=None) if position.turn.round else None
        if action and WEIGHTS.vp * action.vp > deeds:
            shot, charge, deeds = None, None, WEIGHTS.vp * action.vp
        else:
            action = None
        exposed = resolve(self._fired.with_units(having_shot(unit) if shot else unit))
        checking = Checking(exposed, exposed.unit(unit.id), THREAT)
        attacks = {**self._attacks, unit.id: checking.attacks()}
        loss = self._reckoning.loss([each for on_one in attacks.values() for each in on_one])
        left = self._left({**self._shots, unit.id: shot})
        army = sum(each.points * left.get(each.enemy, 1.0) for each in loss.shares)
        own = sum(each.points * left.get(each.enemy, 1.0) for each in loss.shares if each.target == unit.id)
        # The army's loss alone would excuse each of several exposed units by the others.
        at_stake = (army + own) / 2 - (own * charge.chance if charge else 0.0)
        keeps = 1 - 0.5 * min(1.0, own / worth(unit))
        return Stand(
            exposed,
            exposed.unit(unit.id),
            checking,
            loss,
            self.evaluation.strength * at_stake,
            frozenset(name for name, each in control(position).items() if each.side == self.side),
            keeps * outlook.ground_held(unit),
            sum(award.vp for award in forecast(position, self.side)),
            float(outlook.prospect({}, attacks=False).later[station_of(outlook.stations, unit)]),
            shot,
            charge,
            action,
            deeds,
        )

    def _left(self, shots: dict[str, Offer | None]) -> dict[str, float]:
        """The share of each enemy's attacks that this turn's shooting leaves it, on average."""
        lost = Counter[Unit]()
        for shot in filter(None, shots.values()):
            lost[shot.target] += round(100 * shot.estimate.share)
        # A lone model attacks at full strength until it dies.
        return {u.id: 1 - min(1.0, n / 100) ** (1 + (len(u.living) == 1)) for u, n in lost.items()}
