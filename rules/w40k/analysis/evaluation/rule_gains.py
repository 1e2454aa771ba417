"""What one use of a faction rule is worth, in points."""

import numpy as np
from msgspec.structs import replace

from rules.core.notation import dice_of
from rules.w40k.abilities.grants import lines_of
from rules.w40k.abilities.in_force import profile_of
from rules.w40k.analysis.evaluation.gains import best_shot, charge_gain, mortals_worth
from rules.w40k.analysis.evaluation.strikes import blows, brawl, fire, pace_of, worth, wound_price
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.likely_rolls import likely_roll
from rules.w40k.analysis.situation import turn_at
from rules.w40k.engine.faction.acts import amount_of, can_do, dice_for
from rules.w40k.engine.faction.offers import Offer
from rules.w40k.rulings.attacks.modifiers import Amount, chances
from rules.w40k.rulings.attacks.pools import hazard_cost, wounds_left
from rules.w40k.rulings.attacks.weapons import shooting_violations
from rules.w40k.rulings.conditions import Judge
from rules.w40k.rulings.permissions import charge_chance, charge_restrictions
from rules.w40k.rulings.ranges import engaged, engaged_with, nearest_enemy, unit_distance
from rules.w40k.rulings.resolve import resolve
from rules.w40k.rulings.rule_results import Deed, deeds_of, is_live, with_use
from rules.w40k.rulings.rule_uses import Happened
from rules.w40k.rulings.sight.visibility import lone_operative, unit_visible
from rules.w40k.state.position import Position
from rules.w40k.state.rules import Clause
from rules.w40k.state.turn import ROUNDS, TURN_PHASES, Activity, RuleUse
from rules.w40k.state.units import Unit

MOST_TRIED = 4
"""Holders of one rule, picks for one holder, and enemies of one unit."""
PLAIN_LEADERSHIP = 7
PASSES = 21 / 36
NOT_SURE = 0.4
"""The share of a gain that counts where the attacker may yet choose another target."""


def rule_gain(evaluation: Evaluation, offer: Offer, use: RuleUse) -> float:
    """Its effects and its deeds, before its price."""
    position, clause = evaluation.position, offer.usable.clause
    rolled, chance = likely_roll(clause, use.modes, PLAIN_LEADERSHIP)
    gain = chance * effects_gain(evaluation, replace(use, rolled=rolled), offer.happened)
    for result, share in _results(clause, use):
        tried = replace(use, rolled=result)
        deeds = (d for d in deeds_of(Judge(position), tried) if can_do(position, tried, d, offer.happened))
        gain += share * sum(_deed_gain(evaluation, tried, deed) for deed in deeds)
    return gain


def _results(clause: Clause, use: RuleUse) -> list[tuple[int | None, float]]:
    """One roll for each set of clauses that would act, with its chance."""
    if not clause.roll:
        return [(None, 1.0)]
    shares = (
        (1 - PASSES, PASSES) if clause.roll.endswith("leadership") else chances(Amount(dice_of(clause.roll)))
    )
    found: dict[object, tuple[int | None, float]] = {}
    for result, share in enumerate(shares):
        acting = tuple(lines_of(clause, use.modes, result))
        found[acting] = result, share + found.get(acting, (None, 0.0))[1]
    return list(found.values())


def effects_gain(evaluation: Evaluation, use: RuleUse, happened: Happened) -> float:
    """What it changes in the attacks of the coming two turns, for as long as it lasts."""
    position, gain = evaluation.position, 0.0
    now = position.turn
    for tick in range(max(1, now.tick), max(1, now.tick) + 2 * len(TURN_PHASES)):
        turn = turn_at(now, tick)
        if turn.phase in ("shooting", "charge", "fight") and turn.round <= ROUNDS:
            then = replace(position, turn=turn)
            if not is_live(then, use):
                break
            # A charge is weighed by the blows that it leads to, so once is enough.
            if turn.phase != "charge" or not is_live(replace(position, turn=turn_at(now, tick + 1)), use):
                before = resolve(then)
                gain += _attacks_gain(evaluation, before, with_use(before, use), happened)
    return gain


def _attacks_gain(evaluation: Evaluation, before: Position, after: Position, happened: Happened) -> float:
    changed = {
        new.id for old, new in zip(before.units, after.units, strict=True) if old != new and new.on_table
    }
    now, turn, gain = evaluation.position, before.turn, 0.0
    for unit in before.on_table(None if turn.phase == "fight" else turn.side) if changed else ():
        aim = evaluation.intentions.aim_of(unit) if turn.tick == now.turn.tick else {}
        enemies = sorted(
            now.enemies(unit), key=lambda e: (-aim.get(e.id, 0.0), unit_distance(now.unit(unit.id), e))
        )
        declared = happened.at == "targeted" and turn.tick == now.turn.tick and unit.id in happened.others
        if declared:
            targets, share = [each for each in enemies if each.id == happened.subject], 1.0
        elif unit.id in changed:
            targets, share = enemies[: MOST_TRIED - 1], 1.0 if unit.side == evaluation.side else NOT_SURE
        else:
            targets, share = [each for each in enemies if each.id in changed][:MOST_TRIED], NOT_SURE
            if targets and any(aim.values()):
                share = max(NOT_SURE / 4, aim[targets[0].id] / sum(aim.values()))
        acting = declared or (happened.at == "selected" and happened.subject == unit.id)
        harm = {target.id: _harm(evaluation, before, unit.id, target.id, acting) for target in targets}
        # A rule seldom changes which targets are the best, and each new estimate is slow.
        likeliest = sorted(harm, key=lambda name: -harm[name])[:2]
        old = max(harm.values(), default=0.0)
        new = max((_harm(evaluation, after, unit.id, name, acting) for name in likeliest), default=0.0)
        gain += share * (new - old) * (1 if unit.side == evaluation.side else -1)
    return gain


def _harm(evaluation: Evaluation, then: Position, name: str, foe: str, acting: bool) -> float:
    """What one unit could take off another in that position's phase, moving first if it still may."""
    table = evaluation.position
    now, turn, unit, target = table.turn, then.turn, then.unit(name), then.unit(foe)
    this_turn = (now.round, now.side) == (turn.round, turn.side)
    if not this_turn:
        unit = replace(unit, activity=Activity())
    if turn.tick == now.tick and "selected" in unit.activity.this_phase and not acting:
        return 0.0
    moves = unit.side == turn.side and (not this_turn or now.phase in ("command", "movement"))
    moves = moves and unit.activity.move == "none"
    inches = unit_distance(table.unit(name), table.unit(foe)) - moves * pace_of(unit)
    priority = evaluation.priority(target) if unit.side == evaluation.side else evaluation.strength
    if turn.phase == "shooting":
        # Sight is asked of the table as it is, which every rule that is weighed has in common.
        seen = 1.0 if unit_visible(table, table.unit(name), table.unit(foe)) else WEIGHTS.must_move * moves
        seen *= inches <= (lone_operative(target) or np.inf)
        if not seen or (not acting and shooting_violations(then, unit)):
            return 0.0
        return priority * seen * float(fire(unit, target, np.array([max(1.0, inches)]))[0])
    if engaged(unit, target):
        return priority * blows(unit, target) * (turn.phase == "fight")
    charges = unit.side == turn.side and not (this_turn and now.phase == "fight") and inches <= 12
    if not charges or charge_restrictions(unit) or engaged_with(then, unit):
        return 0.0
    return priority * blows(unit, target) * charge_chance(unit, max(2.0, inches))


def _mean(position: Position, use: RuleUse, deed: Deed, whole: float) -> float:
    act, amount = deed.act, amount_of(deed.act)
    each = amount.mean if amount else whole if act.amount == "all" else whole / 2
    times = dice_for(position, use, deed) * (7 - act.on) / 6 if act.dice else 1.0
    return min(each * times, act.most or np.inf)


def _deed_gain(evaluation: Evaluation, use: RuleUse, deed: Deed) -> float:
    position, kind = evaluation.position, deed.act.kind
    match kind:
        case "cp" | "discount":
            return evaluation.cp_price() * min(1.0, abs(_mean(position, use, deed, 1)))
        case "gain" | "gain_dice" | "discard":
            return WEIGHTS.token * _mean(position, use, deed, 1) * (-1 if kind == "discard" else 1)
        case "secure":
            return WEIGHTS.hindrance
        case "end":
            return 0.0
    unit = position.unit(deed.recipient)
    return _gain_to(evaluation, use, deed, unit) * (1 if unit.side == evaluation.side else -1)


def _gain_to(evaluation: Evaluation, use: RuleUse, deed: Deed, unit: Unit) -> float:
    """To the unit's own side. It has no plan for leaving the table or a fight, so it never chooses to."""
    position, kind, price = evaluation.position, deed.act.kind, wound_price(unit)
    whole = sum(profile_of(unit, model).W for model in unit.models)
    each, lost = whole / len(unit.models), whole - wounds_left(unit)
    match kind:
        case "mortal" | "hazard" | "destroy":
            wounds = {"mortal": 1.0, "hazard": hazard_cost(unit) / 3, "destroy": each}[kind]
            wounds *= _mean(position, use, deed, wounds_left(unit) if kind == "mortal" else len(unit.living))
            return -(
                price * wounds if unit.side == evaluation.side else mortals_worth(evaluation, unit, wounds)
            )
        case "heal" | "mend" | "revive":
            return price * min(lost, _mean(position, use, deed, lost) * (each if kind == "revive" else 1))
        case "resurrect":
            return WEIGHTS.hindrance + price * (_mean(position, use, deed, each) if deed.act.amount else each)
        case "reinforce":
            return price * lost * (ROUNDS - position.turn.round) / ROUNDS
        case "shock" | "rally" | "shock_test":
            return WEIGHTS.hindrance * {"shock": -1.0, "rally": 1.0, "shock_test": PASSES - 1}[kind]
        case "shoot" | "snap_shoot" | "fight" if not unit.living:
            return price * each * NOT_SURE
        case "shoot" | "snap_shoot":
            return best_shot(evaluation, unit, "shoot" if kind == "shoot" else "snap")
        case "fight":
            return max((blows(unit, foe) for foe in engaged_with(position, unit)), default=0.0)
        case "charge":
            return charge_gain(evaluation, unit)
        case "surge":
            near = nearest_enemy(position, unit)
            return NOT_SURE * brawl(unit, near[0]) * (near[1] <= 12) if near else 0.0
        case "move" | "ingress" | "disembark":
            return worth(unit) * (0.15 if kind == "ingress" else 0.05)
    return -WEIGHTS.hindrance
