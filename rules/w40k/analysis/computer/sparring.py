"""The sparring partner: it weighs objectives, targets and danger in points, one decision at a time."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from rules.core.stored import opponent
from rules.w40k.abilities.in_force import effects_of
from rules.w40k.analysis.computer import faction_rules, manoeuvres, missions, targets
from rules.w40k.analysis.computer.choosing import best_option, keyed
from rules.w40k.analysis.evaluation.gains import (
    best_shot,
    charge_gain,
    first_strike_gain,
    impact_gain,
    ingress_gain,
    melee_gain,
    smoke_gain,
)
from rules.w40k.analysis.evaluation.intentions import Intentions
from rules.w40k.analysis.evaluation.outlook import Outlook
from rules.w40k.analysis.evaluation.strikes import blows, worth
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.engine.decisions import Choice, Decision, DecisionKind, Option, Stratagem
from rules.w40k.engine.driver import Answer
from rules.w40k.engine.stratagems import core_price
from rules.w40k.rulings.moves.proposals import suggested
from rules.w40k.rulings.permissions import ChargeMode
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


def sparring(position: Position, decision: Decision) -> Answer:
    thinking = _THINKING.get(decision.stratagem or decision.kind)
    return (thinking and thinking(position, decision)) or Answer(decision.default)


def _spend(
    evaluation: Evaluation, decision: Decision, gain: Callable[[Unit], float], why: str
) -> Answer | None:
    """The stratagem on the unit that gains most by it, if that is worth its CP."""
    position = evaluation.position
    worthwhile = [
        option
        for option in keyed(decision, "use")
        if gain(position.unit(option.unit)) > _price(evaluation, decision, decision.unit or option.unit)
    ]
    return best_option(worthwhile, lambda option: gain(position.unit(option.unit)), 0.0, why)


def _price(evaluation: Evaluation, decision: Decision, unit: str) -> float:
    assert decision.stratagem
    position = evaluation.position
    return evaluation.cp_price() * core_price(position, decision.stratagem, position.unit(unit))


def _select_charger(position: Position, decision: Decision) -> Answer | None:
    if not (options := keyed(decision, "select")):
        return None
    evaluation, best = Evaluation(position, decision.side), WEIGHTS.worthwhile

    def best_so_far(option: Option) -> float:
        """A way in is searched for only with the rolls that would beat the units before it."""
        nonlocal best
        best = charge_gain(evaluation, position.unit(option.unit), best=best)
        return best

    return best_option(options, best_so_far, WEIGHTS.worthwhile, "The charge should gain {}")


def _charge_targets(position: Position, decision: Decision) -> Answer | None:
    evaluation, unit = Evaluation(position, decision.side), position.unit(decision.unit)
    assert decision.charge
    singles = [option for option in keyed(decision, "charge") if option.unit]
    gains = {option.unit: melee_gain(evaluation, unit, position.unit(option.unit)) for option in singles}
    for option in sorted(singles, key=lambda option: -gains[option.unit]):
        move = replace(decision.charge, targets=(option.unit,))
        if gains[option.unit] > 0 and suggested(position, unit, move) is not None:
            return Answer(option.choice)
    if max(gains.values(), default=0.0) > 0 and len(decision.default.targets) != 1:
        return None
    return Answer(Choice("pass"), "The roll does not reach the unit that it wanted to fight")


def _at_stake(position: Position, unit: Unit) -> float:
    """What the unit would deal by fighting now, and save by it."""
    foes = engaged_with(position, unit)
    return max((blows(unit, foe) * (1 + blows(foe, unit) / worth(foe)) for foe in foes), default=0.0)


def _select_fighter(position: Position, decision: Decision) -> Answer | None:
    return best_option(
        keyed(decision, "select"), lambda o: _at_stake(position, position.unit(o.unit)), 0.0, ""
    )


def _command_reroll(position: Position, decision: Decision) -> Answer | None:
    assert decision.rolled
    dice, faces = decision.rolled
    lowest, cp = decision.options[0].choice, position.turn.cp.of(decision.side)
    if dice.name == "charge" and sum(faces) not in (dice.good or ()) and dice.need and dice.need <= 8:
        unit = position.unit(decision.unit)
        if charge_gain(evaluation := Evaluation(position, decision.side), unit) > evaluation.cp_price():
            return Answer(lowest, "The charge is worth a second try")
    if dice.name == "damage" and dice.sides == 6 and min(faces) <= 2 and cp >= 2:
        return Answer(lowest, "That damage roll can hardly get worse")
    if dice.name in ("wound", "save") and dice.count <= 2 and len(dice.good or ()) >= 3 and cp >= 4:
        return Answer(lowest, "It has CP to spare")
    return None


def _insane_bravery(position: Position, decision: Decision) -> Answer | None:
    unit = position.unit(decision.unit)
    at_risk = 0.35 * Outlook(position, unit).ground_held(unit, 0.5)
    return best_option(
        keyed(decision, "use"), lambda _: at_risk, WEIGHTS.cp, "Failing would lose an objective"
    )


def _overwatch(position: Position, decision: Decision) -> Answer | None:
    evaluation = Evaluation(position, decision.side)

    def harm(option: Option) -> float:
        return best_shot(evaluation, position.unit(option.unit), "snap")

    def promise(option: Option) -> tuple[float, bool, int]:
        unit = position.unit(option.unit)
        flamers = any(w.skill is None for model in unit.living for w in model.weapons)
        return (
            -_price(evaluation, decision, unit.id),
            flamers or any(effects_of(unit, "overwatch")),
            unit.points,
        )

    likeliest = sorted(keyed(decision, "use"), key=promise, reverse=True)[:2]
    worthwhile = [option for option in likeliest if harm(option) > _price(evaluation, decision, option.unit)]
    return best_option(worthwhile, harm, 0.0, "Overwatch should do {}")


def _rapid_ingress(position: Position, decision: Decision) -> Answer | None:
    why = "Arriving now lets it move before it charges"
    return _spend(Evaluation(position, decision.side), decision, partial(ingress_gain, position), why)


def _smokescreen(position: Position, decision: Decision) -> Answer | None:
    if decision.minor:
        return None
    evaluation, theirs = Evaluation(position, decision.side), Intentions(position, opponent(decision.side))

    return _spend(evaluation, decision, partial(smoke_gain, evaluation, theirs), "Smoke should save {}")


def _crushing_impact(position: Position, decision: Decision) -> Answer | None:
    evaluation, unit = Evaluation(position, decision.side), position.unit(decision.unit)
    return _spend(evaluation, decision, partial(impact_gain, evaluation, unit), "The impact should gain {}")


def _heroic_intervention(position: Position, decision: Decision) -> Answer | None:
    evaluation = Evaluation(position, decision.side)

    def gain_for_each_cp(option: Option) -> float:
        mode: ChargeMode = "fray" if option.choice.key == "fray" else "leap"
        return charge_gain(evaluation, position.unit(option.unit), mode) / (1 + (mode == "fray"))

    options = keyed(decision, "leap") + keyed(decision, "fray")
    return best_option(options, gain_for_each_cp, evaluation.cp_price(), "Stepping in should gain {} a CP")


def _counteroffensive(position: Position, decision: Decision) -> Answer | None:
    if decision.minor:
        return None
    why = "Striking first gains {}"
    return _spend(Evaluation(position, decision.side), decision, partial(first_strike_gain, position), why)


def _epic_challenge(position: Position, decision: Decision) -> Answer | None:
    if decision.minor or position.turn.cp.of(decision.side) < 3:
        return None
    return Answer(keyed(decision, "use")[0].choice, "It goes for the enemy's leader")


_THINKING: dict[DecisionKind | Stratagem, Callable[[Position, Decision], Answer | None]] = {
    "mission": missions.answer,
    "straggler": lambda _, decision: Answer(decision.default, "That model is the one cut off"),
    "formations": manoeuvres.formations,
    "select_scout": manoeuvres.next_mover,
    "select_move": manoeuvres.next_mover,
    "move_type": manoeuvres.move_type,
    "move": manoeuvres.move,
    "select_shoot": targets.select_shooter,
    "shoot": targets.declare,
    "select_charge": _select_charger,
    "charge_targets": _charge_targets,
    "select_fight": _select_fighter,
    "fight": targets.declare,
    "rules": faction_rules.offers,
    "rule_modes": faction_rules.rolled_modes,
    "miracle": faction_rules.miracle,
    "Command Re-roll": _command_reroll,
    "Insane Bravery": _insane_bravery,
    "Fire Overwatch": _overwatch,
    "Rapid Ingress": _rapid_ingress,
    "Smokescreen": _smokescreen,
    "Crushing Impact": _crushing_impact,
    "Heroic Intervention": _heroic_intervention,
    "Counteroffensive": _counteroffensive,
    "Epic Challenge": _epic_challenge,
}
