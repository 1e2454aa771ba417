"""CP that bought far less than a CP is worth."""

from collections.abc import Iterator

from rules.core.stored import Side
from rules.w40k.abilities.sense import bears_on_attacks
from rules.w40k.analysis.evaluation.gains import best_shot, charge_gain, mortals_worth
from rules.w40k.analysis.evaluation.outlook import Outlook
from rules.w40k.analysis.evaluation.rule_gains import effects_gain
from rules.w40k.analysis.evaluation.strikes import blows
from rules.w40k.analysis.evaluation.table import Evaluation, scale_of
from rules.w40k.analysis.review.findings import Mistake
from rules.w40k.analysis.review.names import called, in_points
from rules.w40k.analysis.review.turns import Step
from rules.w40k.engine.engine import offered
from rules.w40k.rulings.charges import charge_need
from rules.w40k.rulings.permissions import chargeable
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Use
from rules.w40k.state.units import Unit

WASTED = 1 / 3
"""CP are wasted if they bring less than this share of their price."""
LEAST = 15.0
FAILS_BATTLE_SHOCK = 0.4


def uses_in(step: Step) -> list[Use]:
    """One for each stratagem, whatever units it names."""
    fresh = (each for each in step.after.turn.stratagems if each not in step.before.turn.stratagems)
    return list({(each.name, each.side): each for each in fresh}.values())


def paid(step: Step, side: Side) -> int:
    return step.before.turn.cp.of(side) - step.after.turn.cp.of(side)


def bought(step: Step, use: Use, unit: Unit, evaluation: Evaluation) -> float | None:
    """What it was worth on average, or None if that cannot be told."""
    position, action = step.before, step.action
    match use.name:
        case "Fire Overwatch":
            return best_shot(evaluation, unit, "snap")
        case "Explosives" if action.targets:
            return mortals_worth(evaluation, position.unit(action.targets[0]), 3.0)
        case "Insane Bravery":
            return FAILS_BATTLE_SHOCK * Outlook(position, unit, evaluation).ground_held(unit)
        case "Command Re-roll" if action.kind == "charge" and unit.side == position.turn.side:
            return _second_try(position, unit, evaluation)
    return _by_its_effects(step, use, evaluation)


def _second_try(position: Position, unit: Unit, evaluation: Evaluation) -> float:
    """Whether the fight was worth having is the charge's question, so its blows alone will do."""
    chance = charge_need(position, unit).chance
    dealt = max((evaluation.priority(e) * blows(unit, e) for e in chargeable(position, unit)), default=0.0)
    return max(chance * dealt, charge_gain(evaluation, unit))


def _by_its_effects(step: Step, use: Use, evaluation: Evaluation) -> float | None:
    """A faction's stratagem is priced only if all that it does is to change attacks."""
    made = [
        each for each in step.after.turn.uses if each.rule == use.name and each not in step.before.turn.uses
    ]
    for offer in offered(step.before, use.side) if made and step.refereed else ():
        clauses = list(offer.usable.clause.every())
        plain = not any(each.do or each.reminder or each.roll or each.built_in for each in clauses)
        effects = [effect for each in clauses for effect in each.effects]
        same = (offer.name, offer.usable.use(step.before.turn, made[0].targets, made[0].modes)) == (
            use.name,
            made[0],
        )
        if same and plain and effects and all(map(bears_on_attacks, effects)):
            return effects_gain(evaluation, made[0], offer.happened)
    return None


def wasted(step: Step, use: Use, unit: Unit, evaluation: Evaluation, gain: float) -> Iterator[Mistake]:
    cp = paid(step, use.side) if sum(each.side == use.side for each in uses_in(step)) == 1 else 1
    price = cp * evaluation.cp_price()
    scale = scale_of(step.before, use.side)
    if gain < WASTED * price and price - gain >= LEAST:
        worth = max(gain, 0) / scale
        did = f"{use.name} on {called(unit)} cost {cp} CP, and was worth {in_points(worth)} on average."
        better = f"Keeping the CP for later was worth about {in_points(price / scale)}."
        yield Mistake(step.node, step.parent, use.side, unit.id, "cp", price - max(gain, 0), did, better)
