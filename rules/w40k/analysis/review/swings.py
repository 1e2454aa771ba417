"""The attacker's chance of winning after each turn, and how much of each change was decisions and luck.

What was expected is no swing. Each roll is set against its own odds, and what then remains of a turn's
change is what the players chose.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import opponent
from rules.w40k.analysis.evaluation.cards import Cards
from rules.w40k.analysis.evaluation.result import Expected, expected_result
from rules.w40k.analysis.evaluation.strikes import blows, brawl, worth, wound_price
from rules.w40k.analysis.evaluation.table import scale_of
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.review.findings import Mistake, Swing
from rules.w40k.analysis.review.ledger import Blow
from rules.w40k.analysis.review.turns import Step
from rules.w40k.rulings.permissions import chargeable
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


class Throw(Struct, frozen=True):
    """What some dice added to the attacker's lead beyond their mean, in VP, and their variance."""

    luck: float = 0.0
    variance: float = 0.0


class _Stakes:
    """What harm to each unit does to the attacker's lead, priced before any attack of the turn is rolled."""

    def __init__(self, position: Position, expected: Expected) -> None:
        self._units, self._prices = {unit.id: unit for unit in position.units}, expected.prices

    def point(self, unit: Unit) -> float:
        return -self._prices[unit.id] / worth(self._units[unit.id]) if unit.id in self._prices else 0.0

    def attack(self, position: Position, blow: Blow) -> Throw:
        assert blow.odds
        target, chances = position.unit(blow.target.id), np.array(blow.odds.wounds)
        whole, last = self.point(target) * worth(target), WEIGHTS.finish / (1 + (len(target.living) > 1))
        bounty = WEIGHTS.bounty * Cards(position, opponent(target.side)).bounty(target)
        wounds = np.arange(len(chances))
        gains = (1 - last) * self.point(target) * wound_price(target) * wounds
        slain = wounds * wound_price(target) >= worth(target) - 1e-6
        gains += slain * (last * whole + (bounty if target.side == "defender" else -bounty))
        mean = chances @ gains
        return Throw(gains[min(blow.toll.wounds, len(gains) - 1)] - mean, chances @ (gains - mean) ** 2)

    def charge(self, step: Step) -> Iterator[Throw]:
        """Each roll is set against its chance, at the worth of an average fight with the best target."""
        position = step.before
        unit = next((each for each in position.on_table() if each.id == step.action.unit), None)
        if not (unit and (enemies := chargeable(position, unit))):
            return
        enemy = max(enemies, key=lambda each: brawl(unit, each))
        dealt = blows(unit, enemy)
        stake = dealt * self.point(enemy) + (dealt - brawl(unit, enemy)) * self.point(unit)
        for roll in step.action.rolls:
            if roll.name.startswith("charge") and roll.passed is not None and roll.chance:
                yield Throw((roll.passed - roll.chance) * stake, roll.chance * (1 - roll.chance) * stake**2)


def _before_the_battle(turn: Sequence[Step], before: Expected, after: Expected) -> Swing:
    """The roll for the first turn is the only luck."""
    deployed = expected_result(turn[-1].before).chance if turn[-1].after.turn.tick else after.chance
    return Swing(turn[-1].node, after.chance, deployed - before.chance, after.chance - deployed)


def _recorded(turn: Sequence[Step], before: Expected, after: Expected, mistakes: Sequence[Mistake]) -> Swing:
    """With no dice to go by, only the mistakes that were found can be told from the rest."""
    nodes, given = {step.node for step in turn}, 0.0
    for each in (each for each in mistakes if each.node in nodes):
        vp = each.cost * scale_of(turn[0].before, each.side) / WEIGHTS.vp
        given += vp if each.side == "defender" else -vp
    decisions = replace(before, lead=before.lead + given).chance - before.chance
    return Swing(turn[-1].node, after.chance, decisions, 0.0, after.chance - before.chance - decisions)


def _played(turn: Sequence[Step], before: Expected, after: Expected, struck: Sequence[Blow]) -> Swing:
    """Nothing is chosen in the Command phase that weighs beside its cards and its battle-shock rolls."""
    command = [step for step in turn if step.before.turn.phase == "command"]
    position = command[-1].after if command else turn[0].before
    begun = expected_result(position) if command else before
    shocks = (s for s in command if s.action.kind == "shock" and any(r.passed == 0 for r in s.action.rolls))
    shocked = sum(expected_result(s.after).chance - expected_result(s.before).chance for s in shocks)
    stakes, positions = _Stakes(position, begun), {step.parent: step.before for step in turn}
    throws = [stakes.attack(positions[b.before], b) for b in struck if b.odds and b.before in positions]
    throws += (each for step in turn if step.action.kind == "charge" for each in stakes.charge(step))
    unrolled = Expected(
        after.lead - sum(each.luck for each in throws),
        math.sqrt(after.spread**2 + sum(each.variance for each in throws)),
    ).chance
    return Swing(
        turn[-1].node,
        after.chance,
        by_decisions=unrolled - begun.chance,
        by_dice=after.chance - unrolled + shocked,
        by_cards=begun.chance - before.chance - shocked,
    )


def swings(
    turns: Sequence[Sequence[Step]], struck: Sequence[Blow], mistakes: Sequence[Mistake]
) -> Iterator[Swing]:
    """The first is the start."""
    after = expected_result(turns[0][0].before)
    yield Swing(turns[0][0].parent, after.chance, 0.0, 0.0)
    for turn in turns:
        before, after = after, expected_result(turn[-1].after)
        if not turn[0].before.turn.round:
            yield _before_the_battle(turn, before, after)
        elif turn[0].refereed:
            yield _played(turn, before, after, struck)
        else:
            yield _recorded(turn, before, after, mistakes)
