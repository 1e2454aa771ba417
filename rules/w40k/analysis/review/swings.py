"""The attacker's chance of winning after each turn, and how much of each change was mistakes and dice."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from rules.core.stored import opponent
from rules.w40k.abilities.in_force import wounds_of
from rules.w40k.analysis.evaluation.result import chance_of_winning
from rules.w40k.analysis.evaluation.strikes import blows, brawl, wound_price
from rules.w40k.analysis.evaluation.table import scale_of
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.review.findings import Mistake, Swing
from rules.w40k.analysis.review.ledger import Blow
from rules.w40k.analysis.review.turns import Step
from rules.w40k.rulings.permissions import chargeable
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

RARE = 0.002


def _chance(position: Position) -> float:
    return chance_of_winning(position, "attacker")


def _after_losing(unit: Unit, wounds: int) -> Unit:
    """Its leaders fall last."""
    hurt = {}
    for model in sorted(unit.living, key=lambda each: unit.part_role(each) != "bodyguard"):
        if lost := min(wounds, left := wounds_of(unit, model)):
            hurt[model.id] = replace(model, wounds_lost=model.wounds_lost + lost, destroyed=lost == left)
            wounds -= lost
    return unit.with_models(lambda model: hurt.get(model.id, model))


def _luck_of_attack(position: Position, blow: Blow) -> float:
    """The chance after what it dealt, less the mean over all that it might have."""
    assert blow.odds
    target = position.unit(blow.target.id)

    def after(wounds: int) -> float:
        return _chance(position.with_units(_after_losing(target, wounds)))

    likely = {wounds: chance for wounds, chance in enumerate(blow.odds.wounds) if chance > RARE}
    mean = sum(chance * after(wounds) for wounds, chance in likely.items()) / sum(likely.values())
    return after(blow.toll.wounds) - mean


def _luck_of_charge(step: Step) -> float:
    """Each roll is set against its chance, at the worth of an average fight with the best target."""
    position = step.before
    unit = next((each for each in position.on_table() if each.id == step.action.unit), None)
    rolls = (each for each in step.action.rolls if each.name.startswith("charge"))
    surprise = sum(each.passed - each.chance for each in rolls if each.passed is not None and each.chance)
    if not (surprise and unit and (enemies := chargeable(position, unit))):
        return 0.0
    enemy = max(enemies, key=lambda each: (each.id in step.action.targets, brawl(unit, each)))
    dealt = blows(unit, enemy)
    losses = ((enemy, dealt), (unit, dealt - brawl(unit, enemy)))
    fought = (_after_losing(each, max(0, round(points / wound_price(each)))) for each, points in losses)
    return surprise * (_chance(position.with_units(*fought)) - _chance(position))


def _given_away(position: Position, mistakes: Sequence[Mistake]) -> float:
    """Each is priced as so many VP to the other side."""
    vp = position.turn.vp
    for each in mistakes:
        given = each.cost * scale_of(position, each.side) / WEIGHTS.vp
        vp = vp.plus(opponent(each.side), max(1, round(given)))
    return _chance(replace(position, turn=replace(position.turn, vp=vp))) - _chance(position)


def swings(
    turns: Sequence[Sequence[Step]], struck: Sequence[Blow], mistakes: Sequence[Mistake]
) -> Iterator[Swing]:
    """The first is the start."""
    chance = _chance(turns[0][0].before)
    yield Swing(turns[0][0].parent, chance, 0.0, 0.0)
    for turn in turns:
        positions = {step.parent: step.before for step in turn}
        rolled = (blow for blow in struck if blow.odds and blow.before in positions)
        dice = sum(_luck_of_attack(positions[blow.before], blow) for blow in rolled)
        dice += sum(_luck_of_charge(step) for step in turn if step.action.kind == "charge")
        dice += sum(_chance(s.after) - _chance(s.before) for s in turn if s.action.kind == "shock")
        before, chance = chance, _chance(turn[-1].after)
        dice = min(chance, max(chance - 1, dice))  # What was expected before the dice is a chance too.
        made = [each for each in mistakes if each.node in {step.node for step in turn}]
        decisions = _given_away(turn[0].before, made)
        yield Swing(turn[-1].node, chance, decisions, dice, chance - before - decisions - dice)
