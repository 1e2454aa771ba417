"""Choices of target, each beside the best that the unit had as it declared."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from rules.core.pieces import Mark
from rules.w40k.analysis.evaluation.strikes import wound_price
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.odds.outcomes import odds_of
from rules.w40k.analysis.review.findings import Mistake
from rules.w40k.analysis.review.names import called, foe, in_points, listed
from rules.w40k.analysis.review.turns import Step, in_phase
from rules.w40k.analysis.stations import centre
from rules.w40k.engine.attacks.declaring import attacker_in
from rules.w40k.engine.attacks.harm import harms_in
from rules.w40k.rulings.attacks.declarations import Attacker, Offer
from rules.w40k.rulings.attacks.pools import estimate_of
from rules.w40k.rulings.attacks.weapons import shooting_violations
from rules.w40k.rulings.objectives import models_in_range
from rules.w40k.rulings.sight.visibility import party
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

CLEARLY = 1.3
"""The better target must be worth so many times the chosen one."""


def attacker_of(step: Step) -> Attacker | None:
    """The unit as it declared the attacks of this action, if they are its ordinary ones."""
    position, action = step.before, step.action
    unit = next((each for each in position.on_table() if each.id == action.unit), None)
    if unit is None or not action.targets or action.kind not in ("shoot", "fight") or not position.turn.round:
        return None
    if action.kind == "fight":
        return None if unit.activity.fought else attacker_in(position, unit.id, "fight")
    if unit.activity.shot or unit.side != position.turn.side:
        return None
    if not step.refereed:
        position = in_phase(position, unit.side, "shooting")
    return attacker_in(position, unit.id, "shoot") if position.turn.phase == "shooting" else None


def exactly(attacker: Attacker, offer: Offer) -> Offer:
    """With its odds in place of the quick estimate, which counts damage that would be wasted."""
    pools = attacker.pools(offer.target, offer.manner, offer.shots)
    wounds = odds_of(attacker.unit, offer.target, pools).mean_wounds
    return replace(offer, estimate=estimate_of(offer.target, [wounds]))


def shot_worth(evaluation: Evaluation, unit: Unit, offer: Offer) -> float:
    """By its estimate, beside what the unit's friends have yet to do."""
    return float(evaluation.harm_worth(offer.target, offer.estimate.wounds * wound_price(offer.target), unit))


def _chosen(step: Step, attacker: Attacker, offers: list[Offer]) -> list[Offer]:
    """Split fire is known by its pools. A record by hand has none, so each target is given every weapon."""
    pools = {
        each.harm: each.pools for each in harms_in(step.action) if each.pools and each.by == attacker.unit.id
    }
    chosen = [each for each in offers if each.target.id in step.action.targets]
    if len(chosen) == 1 or not all(each.target.id in pools for each in chosen):
        return [exactly(attacker, each) for each in chosen]
    wounds = (odds_of(attacker.unit, each.target, pools[each.target.id]).mean_wounds for each in chosen)
    return [replace(o, estimate=estimate_of(o.target, [n])) for o, n in zip(chosen, wounds, strict=True)]


def _mistake(
    step: Step, evaluation: Evaluation, attacker: Attacker, best: Offer, cost: float, did: str
) -> Mistake:
    unit, verb = attacker.unit, "Fighting" if attacker.occasion == "fight" else "Shooting"
    position, target = attacker.position, best.target
    better = f"{verb} {foe(position, target)} would take {in_points(best.estimate.points)} on average"
    prizes = {
        "the cards paid for its death": evaluation.cards.bounty(target) >= 1,
        "it stood on an objective": models_in_range(position.terrain, target),
    }
    better += next((f", and {text}." for text, holds in prizes.items() if holds), ".")
    marks = (Mark("arrow", (centre(unit), centre(best.target)), "green"),)
    found = Mistake(step.node, step.parent, unit.side, unit.id, "target", cost, did, better, marks=marks)
    return replace(found, target=best.target.id)


def wrong_target(step: Step, attacker: Attacker, evaluation: Evaluation, least: float) -> Mistake | None:
    offers = [each for each in attacker.offers() if each.shots]
    price = partial(shot_worth, evaluation, attacker.unit)
    others = [each for each in offers if (each.target.id,) != step.action.targets]
    others = [each for each in others if price(each) >= least]
    if not others or not (chosen := _chosen(step, attacker, offers)):
        return None
    done = sum(map(price, chosen))
    best = max((exactly(attacker, o) for o in others if price(o) >= done + least), key=price, default=None)
    if best is None or (value := price(best)) < max(done + least, CLEARLY * done):
        return None
    points = sum(each.estimate.points for each in chosen)
    # A bounty is a guess at VP, so it alone makes no mistake.
    if best.estimate.points < points + least / 2:
        return None
    verb, names = (
        "fought" if attacker.occasion == "fight" else "shot",
        [foe(attacker.position, each.target) for each in chosen],
    )
    did = f"{called(attacker.unit)} {verb} {listed(names)}, for {in_points(points)} on average."
    return _mistake(step, evaluation, attacker, best, value - done, did)


def held_fire(step: Step, position: Position, evaluation: Evaluation, least: float) -> Iterator[Mistake]:
    """As the Shooting phase ends. To stay Hidden is a reason not to shoot."""
    for unit in position.on_table(position.turn.side):
        busy = unit.activity.shot or unit.activity.action or shooting_violations(position, unit)
        if not busy and not any(party(position.terrain, unit).hidden):
            attacker = attacker_in(position, unit.id, "shoot")
            offers = (exactly(attacker, each) for each in attacker.offers() if each.shots)
            best = max(offers, key=(price := partial(shot_worth, evaluation, unit)), default=None)
            if best and (cost := price(best)) >= least:
                yield _mistake(step, evaluation, attacker, best, cost, f"{called(unit)} did not shoot.")
