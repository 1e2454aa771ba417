"""The optional rules that an enemy could spend on, by the names that `Threat.spends` holds."""

from collections.abc import Iterator

from rules.core.stored import Side, opponent
from rules.w40k.abilities.rule_wording import cost_of
from rules.w40k.analysis.attack_clauses import clauses_for_attacks, has_costs
from rules.w40k.analysis.deployment.mortals import wounding_clauses
from rules.w40k.analysis.exposure.threat import Threat, reach_spends, rule_of
from rules.w40k.analysis.foresight.horizon import has_turn_left
from rules.w40k.analysis.odds.reasons import rules_in
from rules.w40k.state.position import Position
from rules.w40k.state.rules import Rule


def optional_rules(position: Position, side: Side, threat: Threat) -> list[str]:
    """All that the enemy of `side` could spend on, to get further or to hit harder."""
    enemy, reaching = opponent(side), reach_spends(position, side, threat)
    if not has_turn_left(position.turn, enemy):
        return []
    known = {rule.name for each in reaching if (rule := rule_named(position, enemy, each))}
    harder = (each for each in _damage_spends(position, enemy) if rule_of(each) not in known)
    return list(dict.fromkeys((*reaching, *harder, *threat.spends)))


def for_one_unit(spend: str) -> bool:
    """A stratagem is used once in a phase (15.01). Other rules serve each unit that has them."""
    return " CP" in spend.rpartition(" (")[2]


def _damage_spends(position: Position, side: Side) -> Iterator[str]:
    """The side's optional rules that may change an attack, named as `Way.spends` names the rest."""
    for rule in (rule for whose, rule in rules_in(position) if whose == side):
        clauses = (
            rule.clauses[index] for index in (*dict(clauses_for_attacks(rule)), *wounding_clauses(rule))
        )
        attacking = (each for each in clauses if each.at != "targeted")
        if paid := next((each for each in attacking if has_costs(rule, each)), None):
            costs = filter(None, (cost_of(rule, each) for each in (paid, *paid.modes)))
            yield f"{rule.name} ({next(costs, 'limited')})"


def rule_named(position: Position, side: Side, spend: str) -> Rule | None:
    """None for a core stratagem."""
    own = (rule for whose, rule in rules_in(position) if whose == side)
    return next((rule for rule in own if f"{rule_of(spend)}: ".startswith(f"{rule.name}: ")), None)
