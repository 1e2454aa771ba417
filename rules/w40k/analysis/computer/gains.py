"""What an attack or a charge is worth to the sparring partner, in points."""

import numpy as np

from rules.w40k.analysis.evaluation.strikes import blows, fire, oc_of, worth, wound_price
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.rulings.attacks.declarations import Attacker, Offer
from rules.w40k.rulings.attacks.pools import wounds_left
from rules.w40k.rulings.attacks.weapons import Occasion
from rules.w40k.rulings.charges import charge_need
from rules.w40k.rulings.objectives import models_in_range
from rules.w40k.rulings.permissions import ChargeMode, charge_chance, chargeable
from rules.w40k.rulings.ranges import unit_distance
from rules.w40k.state.units import Unit

POOR_ODDS = 0.25


def offer_worth(evaluation: Evaluation, offer: Offer) -> float:
    """Finishing a unit is worth more than scratching it."""
    estimate, target = offer.estimate, offer.target
    return estimate.wounds * wound_price(target) * evaluation.priority(target) * (0.8 + 0.4 * estimate.share)


def best_shot(evaluation: Evaluation, unit: Unit, occasion: Occasion) -> float:
    found = Attacker(evaluation.position, unit, occasion).offers()
    return max((offer_worth(evaluation, offer) for offer in found), default=0.0)


def mortals_worth(evaluation: Evaluation, target: Unit, wounds: float) -> float:
    return min(wounds, wounds_left(target)) * wound_price(target) * evaluation.priority(target)


def melee_gain(evaluation: Evaluation, unit: Unit, enemy: Unit) -> float:
    """What reaching the enemy is worth: the blows, the ground, and the guns silenced on both sides."""
    position, close = evaluation.position, np.array([12.0])
    gain = evaluation.charge_gain(unit, enemy)
    survives = 1 - blows(unit, enemy) / worth(enemy)
    gain += 0.3 * survives * float(fire(enemy, unit, close)[0] - fire(unit, enemy, close)[0])
    here, there = (models_in_range(position.terrain, each) for each in (unit, enemy))
    for name, held in evaluation.control.items():
        ours, theirs = held.level(unit.side), held.level(enemy.side)
        if name in there and name not in here and ours <= theirs < ours + oc_of(unit):
            gain += 0.5 * evaluation.objective[name]
        alone = sum(position.unit(each).side == unit.side for each in held.units) == 1
        if name in here and name not in there and alone:
            gain -= 0.6 * evaluation.objective[name]
    return gain


def charge_gain(evaluation: Evaluation, unit: Unit, mode: ChargeMode = "") -> float:
    """The best charge, by the roll that it really needs. That is slow to find, and open ground bounds it."""
    position, best = evaluation.position, 0.0
    odds = ((e, charge_chance(unit, unit_distance(unit, e), mode)) for e in chargeable(position, unit, mode))
    hopes = [(p, melee_gain(evaluation, unit, enemy), enemy.id) for enemy, p in odds if p >= POOR_ODDS]
    for hope, gain, enemy in sorted(hopes, key=lambda each: -each[0] * each[1]):
        if hope * gain > best:
            chance = charge_need(position, unit, mode=mode, only=enemy).chance
            best = max(best, gain * chance * (chance >= POOR_ODDS))
    return best
