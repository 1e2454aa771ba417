"""Who shoots or does an action next, and what each weapon attacks."""

import math
from collections import defaultdict

from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.analysis.computer.choosing import best_option, keyed
from rules.w40k.analysis.evaluation.gains import best_shot, charge_gain, mortals_worth, offer_worth
from rules.w40k.analysis.evaluation.outlook import HIDDEN, SHOWN, Outlook
from rules.w40k.analysis.evaluation.peril import unfired
from rules.w40k.analysis.evaluation.strikes import worth, wound_price
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.engine.decisions import DONE, Choice, Decision, Option
from rules.w40k.engine.driver import Answer
from rules.w40k.rulings.attacks.declarations import Aim, Attacker, Declaration, Offer
from rules.w40k.rulings.attacks.pools import Shot, is_big, shot_wounds
from rules.w40k.rulings.sight.visibility import party
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

LOYALTY = 1.1
"""A weapon leaves the unit's main target only for so many times the gain."""


def select_shooter(position: Position, decision: Decision) -> Answer:
    evaluation, shooters = Evaluation(position, decision.side), keyed(decision, "select")

    # Shots may yet clear an objective, so a unit that has some to fire is asked only when its turn comes.
    def urgency(option: Option) -> float:
        unit = position.unit(option.unit)
        return evaluation.intentions.choosiness(unit) * math.sqrt(worth(unit))

    actions = keyed(decision, "action")
    busy = {option.unit for option in actions}
    free = [option for option in shooters if option.unit not in busy]
    grenades = best_option(
        keyed(decision, "explosives"),
        lambda option: mortals_worth(evaluation, position.unit(option.choice.targets[0]), 3.0),
        evaluation.cp_price(),
        "Explosives should do {}",
    )
    # Those with the fewest targets go first, so that the rest can finish what they leave.
    return (
        grenades
        or best_option(free, urgency, -1.0, "")
        or _action(evaluation, actions)
        or best_option(shooters, urgency, -1.0, "")
        or Answer(DONE)
    )


def _action(evaluation: Evaluation, options: list[Option]) -> Answer | None:
    position, forgone = evaluation.position, {}
    for unit in map(position.unit, {option.unit for option in options}):
        shots = 0.0 if has_keyword(unit, "Titanic") else best_shot(evaluation, unit, "shoot")
        forgone[unit.id] = shots + max(0.0, charge_gain(evaluation, unit))
    open_ = {
        f"{operation.id}:{target.id}": (operation, target) for operation, target in evaluation.cards.actions()
    }

    def gain(option: Option) -> float:
        if option.choice.action not in open_:
            return 0.0
        operation, target = open_[option.choice.action]
        begun = sum((a.operation, a.state) == (operation.id, "started") for a in position.missions.attempts)
        chance = 1.0
        if operation.completes == "controlled" and target.id in evaluation.ground.now:
            chance = evaluation.ground.lead(target.id, evaluation.ground.now[target.id]).holders()[0]
        elif operation.completes == "uncontested":
            chance = float(not evaluation.cards.facts.passes(target, "contested"))
        return WEIGHTS.vp * chance * evaluation.cards.action(operation, target, begun) - forgone[option.unit]

    return best_option(options, gain, 0.0, "The action pays more than its attacks would")


def declare(position: Position, decision: Decision) -> Answer | None:
    attacker = decision.attacker
    assert attacker
    evaluation, unit = Evaluation(position, decision.side), attacker.unit
    if not (offers := [offer for offer in attacker.offers() if offer.shots]):
        return None
    gains = {offer.target.id: offer_worth(evaluation, offer, unit) for offer in offers}
    best = max(offers, key=lambda offer: gains[offer.target.id])
    if decision.kind == "shoot" and attacker.occasion == "shoot":
        if gains[best.target.id] < _hiding_worth(evaluation, unit):
            return Answer(Choice("hold"), "Staying Hidden is worth more than these shots")
        split = _split(evaluation, attacker, best, [each for each in offers if each.manner == best.manner])
        if len(split.targets) > 1 and not attacker.violations(split):
            return Answer(Choice("attack", declaration=split), "Each weapon takes the target that it suits")
    why = f"It expects to take {best.estimate.wounds:.1f} wounds off {best.target.title}, its best target"
    return Answer(Choice("attack", targets=(best.target.id,)), why)


def _hiding_worth(evaluation: Evaluation, unit: Unit) -> float:
    position = evaluation.position
    if position.turn.side != unit.side or not all(party(position.terrain, unfired(unit)).hidden):
        return 0.0
    outlook = Outlook(position, unit, evaluation)
    return outlook.in_place(HIDDEN) - outlook.in_place(SHOWN)


def _split(evaluation: Evaluation, attacker: Attacker, first: Offer, offers: list[Offer]) -> Declaration:
    """From everything at the first target, each gun in turn goes where it adds most.

    A trooper's weapons stay together, as it must choose between its pistols and the rest (24.07).
    """
    unit, targets = attacker.unit, {offer.target.id: offer.target for offer in offers}
    guns: dict[tuple[str, str | int], dict[str, list[Shot]]] = {}
    for offer in offers:
        for shot in offer.shots:
            apart = is_big(unit, shot.model) and shot.model not in attacker.lenders
            key = shot.model.id, (shot.weapon.choice or shot.index) if apart else ""
            guns.setdefault(key, {}).setdefault(offer.target.id, []).append(shot)
    harm = {
        key: {
            name: wound_price(targets[name]) * sum(shot_wounds(targets[name], s) for s in shots)
            for name, shots in at.items()
        }
        for key, at in guns.items()
    }
    aimed = {
        key: first.target.id if first.target.id in at else max(at, key=at.__getitem__)
        for key, at in harm.items()
    }
    dealt: dict[str, float] = defaultdict(float)
    for key, name in aimed.items():
        dealt[name] += harm[key][name]

    def adds(name: str, points: float) -> float:
        before, after = (
            evaluation.harm_worth(targets[name], max(0.0, dealt[name]) + n, unit) for n in (0, points)
        )
        return float(after - before)

    for key in sorted(harm, key=lambda key: harm[key][aimed[key]] / (max(harm[key].values()) + 1e-9)):
        dealt[aimed[key]] -= harm[key][aimed[key]]
        gains = {name: adds(name, points) for name, points in harm[key].items()}
        gains[aimed[key]] *= LOYALTY
        aimed[key] = max(gains, key=gains.__getitem__)
        dealt[aimed[key]] += harm[key][aimed[key]]
    aims = (Aim(shot.model.id, shot.index, name) for key, name in aimed.items() for shot in guns[key][name])
    return Declaration(first.manner, tuple(aims))
