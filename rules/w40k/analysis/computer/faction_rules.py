"""Which of its army's rules the sparring partner uses: the one that gains most beyond its price."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, groupby, islice, zip_longest

import numpy as np
from msgspec.structs import replace

from rules.w40k.analysis.computer.orders import Orders, is_order
from rules.w40k.analysis.evaluation.rule_gains import MOST_TRIED, effects_gain, rule_gain
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.engine.decisions import PASS, Choice, Decision
from rules.w40k.engine.driver import Answer
from rules.w40k.engine.engine import offered
from rules.w40k.engine.faction.offers import Offer, picks_of, price_of, ways_of
from rules.w40k.rulings.ranges import nearest_enemy
from rules.w40k.rulings.rule_uses import Happened
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS, RuleUse

SLIGHT = 0.5
"""What is free and harmless is worth this, even where no estimate shows it."""


def offers(position: Position, decision: Decision) -> Answer:
    """It uses no rule that hangs on a question which only the players can answer."""
    trials = _Trials(Evaluation(position, decision.side))
    sure = [each for each in offered(position, decision.side) if not each.provided]
    for _, alike in groupby(sure, lambda offer: (offer.name, offer.usable.index)):
        _try_holders(trials, list(alike))
    why = f"That should gain about {trials.most:.0f} points beyond its cost"
    return Answer(trials.best, why * (trials.most >= 2))


class _Trials:
    """The best use so far."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation, self.best, self.most = evaluation, PASS, 0.0
        self._orders = Orders(evaluation)

    def weigh(self, offer: Offer, use: RuleUse, forgone: float) -> float:
        """Its gain beyond its price."""
        price = _price(self.evaluation, offer, use) + forgone
        if is_order(offer.usable.clause):
            gain = self._orders.gain(offer, use, price) - price
        else:
            gain = rule_gain(self.evaluation, offer, use) - price
        if gain > self.most:
            self.best, self.most = Choice("rule", use=use), gain
        return gain


def _try_holders(trials: _Trials, alike: list[Offer]) -> None:
    """Weighs the uses of one rule. A target is marked by the weakest guns that it pays to use."""
    evaluation = trials.evaluation

    def guns(offer: Offer) -> float:
        unit = offer.usable.holding.unit
        return sum(evaluation.intentions.aim_of(unit).values()) if unit else 0.0

    spots = _spots_for_others(alike[0])
    for offer in sorted(alike, key=guns if spots else partial(_remoteness, evaluation.position))[:MOST_TRIED]:
        forgone = WEIGHTS.spotting * guns(offer) if spots else 0.0
        gains = [trials.weigh(offer, use, forgone) for use in _ways(evaluation, offer)]
        if spots and any(gain > 0 for gain in gains):
            return


def _spots_for_others(offer: Offer) -> bool:
    """It is free and marks both an enemy and its holder, which the mark may then leave out."""
    clause = offer.usable.clause
    marked = {each.to for each in clause.every() if any(effect.kind == "mark" for effect in each.effects)}
    return not clause.cp and {"enemy", "unit"} <= marked


def rolled_modes(position: Position, decision: Decision) -> Answer:
    use, evaluation = decision.use, Evaluation(position, decision.side)
    assert use

    def gain(choice: Choice) -> float:
        return effects_gain(evaluation, replace(use, modes=choice.targets), Happened("start"))

    return Answer(max((option.choice for option in decision.options), key=gain))


def miracle(position: Position, decision: Decision) -> Answer:
    """High dice go to damage and to long charges, and the lowest that will do to a single save or wound."""
    assert decision.rolled
    dice, choices = (
        decision.rolled[0],
        [option.choice for option in decision.options if option.choice != PASS],
    )
    if dice.name in ("charge", "battle-shock") and dice.need:
        enough = [each for each in choices if 4 <= each.number >= dice.need - 4 and dice.need >= 6]
        choices = enough[:1]
    elif dice.name == "damage":
        choices = [each for each in choices[-1:] if each.number >= 5]
    elif decision.minor or dice.name == "advance" or (dice.need or 0) < 4:
        choices = []
    return Answer(choices[0], "The roll matters, and that die helps") if choices else Answer(PASS)


def _remoteness(position: Position, offer: Offer) -> float:
    """Dear units that are near the enemy are tried first."""
    unit = offer.usable.holding.unit
    near = nearest_enemy(position, unit) if unit else None
    return (near[1] + 6) / worth(unit) if unit and near else np.inf


def _ways(evaluation: Evaluation, offer: Offer) -> Iterator[RuleUse]:
    """Every mode for its likeliest pick, then every mode for its next."""
    position = evaluation.position

    def aimed(use: RuleUse) -> list[RuleUse]:
        if len(use.targets) != 1:
            return [use]
        picks = _likeliest(evaluation, picks_of(position, offer, use.modes))
        return [replace(use, targets=(pick,)) for pick in picks]

    return filter(None, chain(*zip_longest(*map(aimed, islice(ways_of(position, offer), 2 * MOST_TRIED)))))


def _likeliest(evaluation: Evaluation, picks: list[str]) -> list[str]:
    """The dearest, then the enemies that its army is about to attack, and those nearest to the fighting."""
    position, harm_to = evaluation.position, evaluation.intentions.harm_to
    units = {unit.id: nearest_enemy(position, unit) for unit in position.units if unit.id in picks}
    gaps = {name: (-harm_to(position.unit(name)), near[1]) for name, near in units.items() if near}
    return list(dict.fromkeys((picks[0], *sorted(gaps, key=gaps.__getitem__))))[:MOST_TRIED]


def _price(evaluation: Evaluation, offer: Offer, use: RuleUse) -> float:
    position, clause = evaluation.position, offer.usable.clause
    chosen = (clause, *(mode for mode in clause.modes if mode.name in use.modes))
    cost = evaluation.cp_price() * price_of(position, offer.usable, use).cp
    cost += WEIGHTS.token * sum(each.spend for each in chosen)
    if position.turn.round and any(each.limit == "battle" for each in chosen):
        # A choice among several such modes comes round again, so it need not be hoarded as one rule is.
        cost += WEIGHTS.once * (ROUNDS - position.turn.round) / (ROUNDS - 1) / max(1, len(clause.modes))
    return cost - SLIGHT * (-1 if cost or clause.cp or any(each.may for each in chosen) else clause.acts)
