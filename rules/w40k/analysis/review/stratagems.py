"""CP that bought far less than a CP is worth."""

from collections.abc import Iterator

import numpy as np

from rules.core.stored import Side, opponent
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.analysis.evaluation.gains import (
    best_shot,
    charge_gain,
    first_strike_gain,
    impact_gain,
    ingress_gain,
    mortals_worth,
    smoke_gain,
)
from rules.w40k.analysis.evaluation.intentions import Intentions
from rules.w40k.analysis.evaluation.outlook import Outlook
from rules.w40k.analysis.evaluation.strikes import blows, fire, oc_of, worth
from rules.w40k.analysis.evaluation.table import Evaluation, scale_of
from rules.w40k.analysis.review.faction_stratagems import faction_gain, with_its_ground
from rules.w40k.analysis.review.findings import Mistake
from rules.w40k.analysis.review.names import called, in_points
from rules.w40k.analysis.review.rerolls import reroll_gain
from rules.w40k.analysis.review.turns import Step
from rules.w40k.engine.phases.sequence import LAST_ARRIVAL
from rules.w40k.rulings.moves.aims import PILE_IN_RANGE
from rules.w40k.rulings.ranges import engaged, engaged_with, unit_distance
from rules.w40k.rulings.sight.cover import screened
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
        case "Command Re-roll":
            return reroll_gain(step, unit, evaluation)
        case "Smokescreen":
            return _smoke(unit, evaluation)
        case "Crushing Impact":
            # The record does not say which of them it rammed.
            foes = (e for e in position.enemies(unit) if e.id in action.targets or engaged(unit, e))
            return max((impact_gain(evaluation, unit, each) for each in foes), default=None)
        case "Heroic Intervention":
            return max(charge_gain(evaluation, unit, "leap"), charge_gain(evaluation, unit, "fray"))
        case "Counteroffensive" if engaged_with(position, unit):
            return _first_strike(unit, evaluation)
        case "Epic Challenge":
            near = (e for e in position.enemies(unit) if unit_distance(unit, e) <= PILE_IN_RANGE)
            # The evaluation has no price for a leader, apart from its unit.
            return None if any(has_keyword(e, "Character") and len(e.living) > 1 for e in near) else 0.0
        case "Rapid Ingress":
            return _early_arrival(unit, evaluation)
    return faction_gain(step, use, unit, evaluation)


def _smoke(unit: Unit, evaluation: Evaluation) -> float:
    """To itself, and to the friends behind it."""
    position = evaluation.position
    theirs, total = Intentions(position, opponent(unit.side)), 0.0
    for friend in position.on_table(unit.side):
        saved = smoke_gain(evaluation, theirs, friend)
        if saved >= 1 and any(any(screened(position, e, friend, unit)) for e in position.enemies(unit)):
            total += with_its_ground(evaluation, friend, saved)
    return total


def _first_strike(unit: Unit, evaluation: Evaluation) -> float:
    """For itself, or for a friend that its foe has yet to strike."""
    position = evaluation.position
    foes = (each for each in engaged_with(position, unit) if not each.activity.fought)
    spared = (
        blows(unit, e) / worth(e) * blows(e, friend) for e in foes for friend in engaged_with(position, e)
    )
    return with_its_ground(evaluation, unit, max([first_strike_gain(position, unit), *spared]))


def _early_arrival(unit: Unit, evaluation: Evaluation) -> float:
    """It may have come for its guns or for an objective, as well as for a charge, or to be in time at all."""
    position, outlook = evaluation.position, Outlook(evaluation.position, unit, evaluation)
    if position.turn.round >= LAST_ARRIVAL and unit.side == position.turn.first:
        return evaluation.strength * worth(unit)
    shots = (float(fire(unit, enemy, np.array([1.0]))[0]) / 2 for enemy in position.enemies(unit))
    ground = (outlook.gain(name, oc_of(unit)) / 2 for name in evaluation.ground.names)
    return max([ingress_gain(position, unit), *shots, *ground])


def wasted(step: Step, use: Use, unit: Unit, evaluation: Evaluation, gain: float) -> Iterator[Mistake]:
    cp = paid(step, use.side) if sum(each.side == use.side for each in uses_in(step)) == 1 else 1
    price = cp * evaluation.cp_price()
    scale = scale_of(step.before, use.side)
    if gain < WASTED * price and price - gain >= LEAST:
        worth = max(gain, 0) / scale
        did = f"{use.name} on {called(unit)} cost {cp} CP, and was worth {in_points(worth)} on average."
        better = f"Keeping the CP for later was worth about {in_points(price / scale)}."
        yield Mistake(step.node, step.parent, use.side, unit.id, "cp", price - max(gain, 0), did, better)
