"""What a faction's stratagem was worth, where all that it does is to change attacks or wounds."""

from collections.abc import Iterator

from rules.w40k.abilities.sense import bears_on_attacks
from rules.w40k.analysis.evaluation.outlook import Outlook
from rules.w40k.analysis.evaluation.rule_gains import rule_gain
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.review.turns import Step
from rules.w40k.engine.engine import offered
from rules.w40k.engine.faction.offers import Offer, offers_at
from rules.w40k.rulings.rule_uses import Happened
from rules.w40k.state.effects import Effect
from rules.w40k.state.rules import ActKind
from rules.w40k.state.turn import RuleUse, Use
from rules.w40k.state.units import Unit

HEALING: tuple[ActKind, ...] = ("heal", "mend", "revive")
PRICED: tuple[ActKind, ...] = (*HEALING, "mortal", "hazard", "shoot", "snap_shoot")
"""The evaluation gives the other deeds a flat guess, which is too rough to fault anyone by."""


def with_its_ground(evaluation: Evaluation, unit: Unit, saved: float) -> float:
    """Saving a share of a unit saves that share of its hold on objectives."""
    ground = Outlook(evaluation.position, unit, evaluation).ground_held(unit) if unit.on_table else 0.0
    return saved + ground * min(1.0, max(0.0, saved) / (evaluation.strength * worth(unit)))


def _offers(step: Step, use: Use) -> list[Offer]:
    """One that answers an attack may be in the same entry of the record as its declaration."""
    position, actor = step.before, step.action.unit
    if found := [each for each in offered(position, use.side) if each.name == use.name]:
        return found
    there = {unit.id for unit in position.on_table()}
    if step.action.kind not in ("shoot", "fight") or not {actor, use.unit} <= there:
        return []
    moment = Happened("selected", actor) if use.unit == actor else Happened("targeted", use.unit, (actor,))
    return offers_at(position, use.side, [moment], use.name)


def _ways(step: Step, use: Use) -> Iterator[tuple[Offer, RuleUse]]:
    """A use that has run its course is off the list, and is known by its unit if it left no choice."""
    turn = step.before.turn
    made = [each for each in step.after.turn.uses if each.rule == use.name and each not in turn.uses]
    for offer in _offers(step, use):
        way = offer.usable.use(turn, made[0].targets, made[0].modes) if made else offer.default
        if made:
            same = (way.clause, way.unit, way.subject) == (made[0].clause, made[0].unit, made[0].subject)
        else:
            same = use.unit in (way.unit, way.subject) and not (way.targets or way.modes)
        if same:
            yield offer, way


def _in_attacks(effect: Effect) -> bool:
    return bears_on_attacks(effect) or (effect.kind, effect.subject) == ("ability", "Stealth")


def faction_gain(step: Step, use: Use, unit: Unit, evaluation: Evaluation) -> float | None:
    for offer, way in _ways(step, use) if step.refereed else ():
        clauses = list(offer.usable.clause.every())
        effects = [effect for each in clauses for effect in each.effects]
        acts = [act.kind for each in clauses for act in each.do]
        plain = not (offer.provided or any(each.reminder or each.built_in for each in clauses))
        if plain and (effects or acts) and all(map(_in_attacks, effects)) and set(acts) <= set(PRICED):
            gain = rule_gain(evaluation, offer, way)
            saves = offer.happened.at == "targeted" or set(acts) & set(HEALING)
            return with_its_ground(evaluation, unit, gain) if saves else gain
    return None
