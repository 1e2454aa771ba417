"""Charges that were made, and those that were plainly missed. Declaring one risks nothing (11.02)."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from rules.core.landmarks import objective_name
from rules.core.pieces import Mark
from rules.w40k.analysis.evaluation.outlook import Outlook
from rules.w40k.analysis.evaluation.strikes import blows, worth
from rules.w40k.analysis.evaluation.table import Evaluation, scale_of
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.review.findings import Mistake
from rules.w40k.analysis.review.names import called, foe, in_points, listed
from rules.w40k.analysis.review.turns import Step
from rules.w40k.analysis.stations import centre
from rules.w40k.engine.decisions import Decision
from rules.w40k.engine.engine import pending
from rules.w40k.rulings.charges import charge_need
from rules.w40k.rulings.moves.proposals import suggested
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.objectives import models_in_range
from rules.w40k.rulings.permissions import charge_chance, charge_violations, chargeable, rolled_charge
from rules.w40k.rulings.ranges import unit_distance
from rules.w40k.rulings.wording import percent
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

LIKELY = 0.5
PLAINLY = 1.5
"""A fight is only estimated, so a mistake in a charge must cost so many times the least."""


class Charge(Struct, frozen=True):
    target: Unit
    chance: float
    gain: float

    @property
    def worth(self) -> float:
        return self.chance * self.gain


def best_charge(outlook: Outlook, position: Position, unit: Unit) -> Charge | None:
    """From where it stands there, by the roll that a legal move needs. None unless one gains something."""
    if not position.turn.round or charge_violations(position, unit):
        return None
    odds = {each: charge_chance(unit, unit_distance(unit, each)) for each in chargeable(position, unit)}
    loss = float(outlook.loss[outlook.stations.under(unit)].mean())
    staying = outlook.ground_held(unit, loss / worth(unit)) + outlook.errands.standing_at(unit)
    staying -= float(outlook.evaluation.cost(unit, loss))
    hopes = (Charge(e, p, outlook.in_a_fight(e) - staying) for e, p in odds.items() if p >= WEIGHTS.long_odds)
    best = max(hopes, key=lambda each: each.worth, default=None)
    if best is None or best.gain <= 0:
        return None
    chance = charge_need(position, unit, only=best.target.id).chance
    return replace(best, chance=chance) if chance >= WEIGHTS.long_odds else None


def _trade(unit: Unit, enemy: Unit) -> str:
    return f"deals about {in_points(blows(unit, enemy))}, against up to {blows(enemy, unit):.0f} in return"


def besides(
    evaluation: Evaluation, cost: float, traded: float, unit: Unit, *enemies: Unit, fight: bool = True
) -> str:
    """What else is at stake, where the harm alone would not bear out the cost."""
    position = evaluation.position
    if cost / scale_of(position, unit.side) <= PLAINLY * traded:
        return ""
    held = {name for each in (*[unit] * fight, *enemies) for name in models_in_range(position.terrain, each)}
    stakes = sorted(objective_name(position.terrain, name) for name in held)
    stakes += ["VP for a kill"] * any(evaluation.cards.bounty(each) >= 1 for each in enemies)
    stakes += ["the shooting that a fight stops or invites"] * fight
    return f" The cost also counts {listed(stakes)}." * bool(stakes)


def _net(unit: Unit, enemy: Unit) -> float:
    return blows(unit, enemy) - blows(enemy, unit)


def _arrow(unit: Unit, enemy: Unit) -> tuple[Mark, ...]:
    return (Mark("arrow", (centre(unit), centre(enemy)), "green"),)


def bad_charge(step: Step, unit: Unit, evaluation: Evaluation, least: float) -> Mistake | None:
    """Beside not charging, and beside any other target that the same roll reached."""
    position = step.before
    if not (charged := [each for each in position.enemies(unit) if each.id in step.action.targets]):
        return None
    outlook = Outlook(position, unit, evaluation)
    near = dict.fromkeys((*charged, *chargeable(position, unit)))
    others = {enemy: outlook.in_a_fight(enemy) - outlook.in_place() for enemy in near}
    done = others[target := max(charged, key=others.__getitem__)]
    rolls = [each for each in step.action.rolls if each.name.startswith("charge")]
    move = rolled_charge(unit, sum(rolls[-1].faces)) if rolls else Move("charge", unit_distance(unit, target))
    if step.refereed and not rolls and isinstance(asked := pending(position), Decision):
        move = asked.move or asked.charge or move  # The roll was an action of its own.
    did = f"{called(unit)} charged {foe(position, target)}, where it {_trade(unit, target)}."
    for enemy in sorted(others, key=lambda each: -others[each]):
        if others[enemy] > max(0.0, done + PLAINLY * least) and enemy not in charged:
            aimed = Move("charge", move.distance, targets=(enemy.id,))
            if paths := suggested(position, unit, aimed):
                better = f"The same roll reached {foe(position, enemy)}, where it {_trade(unit, enemy)}."
                traded = _net(unit, enemy) - _net(unit, target)
                better += besides(evaluation, others[enemy] - done, traded, unit, enemy, target)
                ghost = {name: path[-1] for name, path in paths.items() if path}
                return Mistake(
                    step.node, step.parent, unit.side, unit.id, "charge", others[enemy] - done, did, better,
                    ghost, _arrow(unit, enemy), aimed, dict(paths), enemy.id,
                )  # fmt: skip
    if -done < PLAINLY * least or blows(target, unit) <= blows(unit, target):
        return None
    better, ghost = "Not charging kept it out of that fight.", {m.id: m.pose for m in unit.living}
    better += besides(evaluation, -done, -_net(unit, target), unit)
    return Mistake(step.node, step.parent, unit.side, unit.id, "charge", -done, did, better, ghost)


def missed_charges(step: Step, evaluation: Evaluation, least: float) -> Iterator[Mistake]:
    """As the Charge phase ends."""
    position = step.before
    for unit in position.on_table(position.turn.side):
        if "selected" in unit.activity.this_phase or unit.activity.charged:
            continue
        if charge_violations(position, unit):
            continue
        best = best_charge(Outlook(position, unit, evaluation), position, unit)
        if best and best.chance >= LIKELY and best.worth >= PLAINLY * least:
            enemy, did = best.target, f"{called(unit)} did not charge."
            better = f"Charging {foe(position, enemy)} ({percent(best.chance)}), it {_trade(unit, enemy)}."
            better += besides(evaluation, best.worth, blows(unit, enemy), unit, enemy)
            found = Mistake(step.node, step.parent, unit.side, unit.id, "charge", best.worth, did, better)
            yield replace(found, marks=_arrow(unit, enemy), target=enemy.id)
