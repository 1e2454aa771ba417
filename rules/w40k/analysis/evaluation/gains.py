"""What an attack, a charge or a core stratagem is worth, in points."""

from rules.w40k.abilities.in_force import profile_of
from rules.w40k.analysis.evaluation.intentions import Intentions
from rules.w40k.analysis.evaluation.outlook import Outlook
from rules.w40k.analysis.evaluation.strikes import blows, brawl, worth, wound_price
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.rulings.attacks.declarations import Attacker, Offer
from rules.w40k.rulings.attacks.pools import volley_wounds, wounds_left
from rules.w40k.rulings.attacks.weapons import Occasion
from rules.w40k.rulings.charges import charge_need
from rules.w40k.rulings.permissions import ChargeMode, charge_chance, chargeable
from rules.w40k.rulings.ranges import engaged_with, unit_distance
from rules.w40k.rulings.sight.visibility import party
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


def offer_worth(evaluation: Evaluation, offer: Offer, by: Unit | None = None) -> float:
    """Finishing a unit is worth more than scratching it. `by` counts on that unit's friends as well."""
    points = volley_wounds(offer.target, offer.shots) * wound_price(offer.target)
    return float(evaluation.harm_worth(offer.target, points, by)) if points else 0.0


def best_shot(evaluation: Evaluation, unit: Unit, occasion: Occasion) -> float:
    found = Attacker(evaluation.position, unit, occasion).offers()
    return max((offer_worth(evaluation, offer) for offer in found), default=0.0)


def mortals_worth(evaluation: Evaluation, target: Unit, wounds: float) -> float:
    return float(evaluation.harm_worth(target, wounds * wound_price(target))) if wounds_left(target) else 0.0


def melee_gain(evaluation: Evaluation, unit: Unit, enemy: Unit) -> float:
    """What reaching the enemy is worth, beside staying: the blows, the ground, the guns and the danger."""
    outlook = Outlook(evaluation.position, unit, evaluation)
    return outlook.in_a_fight(enemy) - outlook.in_place()


def charge_gain(evaluation: Evaluation, unit: Unit, mode: ChargeMode = "", best: float = 0.0) -> float:
    """The best charge, or `best` if none beats that. The roll that it really needs is slow to find."""
    position = evaluation.position
    odds = [(charge_chance(unit, unit_distance(unit, e), mode), e) for e in chargeable(position, unit, mode)]
    if not (odds := [each for each in odds if each[0] >= WEIGHTS.long_odds]):
        return best
    outlook = Outlook(position, unit, evaluation)
    staying = outlook.in_place()
    hopes = [(hope, outlook.in_a_fight(enemy) - staying, enemy.id) for hope, enemy in odds]
    for hope, gain, name in sorted(hopes, key=lambda each: -each[0] * each[1]):
        if hope * gain > max(best, WEIGHTS.worthwhile):
            least = max(WEIGHTS.long_odds, best / gain)
            best = max(best, gain * charge_need(position, unit, mode=mode, only=name, least=least).chance)
    return best


def ingress_gain(position: Position, unit: Unit) -> float:
    """Arriving early lets it move before it charges."""
    return max((brawl(unit, enemy) for enemy in position.enemies(unit)), default=0.0) / 2


def smoke_gain(evaluation: Evaluation, theirs: Intentions, unit: Unit) -> float:
    covered = all(party(evaluation.position.terrain, unit).sheltered)
    loss = worth(unit) * theirs.share_lost(unit)
    return float(evaluation.cost(unit, loss) - evaluation.cost(unit, WEIGHTS.cover * loss)) * (not covered)


def impact_gain(evaluation: Evaluation, unit: Unit, enemy: Unit) -> float:
    dice = max(profile_of(unit, model).T for model in unit.living)
    return mortals_worth(evaluation, enemy, dice / 3) - dice / 6 * wound_price(unit)


def first_strike_gain(position: Position, unit: Unit) -> float:
    """The blows that it forestalls, and those that it would not have lived to strike."""
    foes = [foe for foe in engaged_with(position, unit) if not foe.activity.fought]
    gains = (blows(unit, foe) * blows(foe, unit) * (1 / worth(foe) + 1 / worth(unit)) for foe in foes)
    return max(gains, default=0.0)
