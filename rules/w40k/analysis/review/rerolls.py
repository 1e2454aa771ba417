"""What a Command Re-roll was worth, by the die as it lay before it was rolled again."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from rules.w40k.abilities.attacks import target_of
from rules.w40k.analysis.evaluation.gains import charge_gain, mortals_worth
from rules.w40k.analysis.evaluation.hopes import move_hopes
from rules.w40k.analysis.evaluation.outlook import Outlook
from rules.w40k.analysis.evaluation.strikes import blows, kill_chance, wound_price
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.review.turns import Step
from rules.w40k.engine.attacks.damage import OfPool
from rules.w40k.engine.attacks.declaring import AttackOn
from rules.w40k.engine.attacks.harm import harms_in
from rules.w40k.engine.engine import running
from rules.w40k.engine.rolls import CommandReroll
from rules.w40k.engine.steps import step_from
from rules.w40k.rulings.attacks.modifiers import Amount, chances, save_test
from rules.w40k.rulings.attacks.pools import attack_wounds, hazard_cost, typical_target
from rules.w40k.rulings.charges import charge_need
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.permissions import advances_of, chargeable
from rules.w40k.state.units import Unit

PASSES_HAZARD = 2 / 3


class Die(Struct, frozen=True):
    name: str
    faces: tuple[int, ...]
    """The roll that it was one of."""
    of: OfPool | None = None


def _dice(step: Step, unit: Unit) -> Iterator[Die]:
    """Each that it may have been, as the record does not tell it from the re-rolls that rules give."""
    if step.before.agenda and running(step.before):
        asked = step_from(step.before.agenda.steps[-1])
        if isinstance(asked, CommandReroll) and asked.first.unit == unit.id:
            of = step_from(asked.of)
            of = OfPool(of.unit, of.target, of.pools[0]) if isinstance(of, AttackOn) else of
            yield Die(asked.first.name, asked.faces, of if isinstance(of, OfPool) else None)
    pools = {(p.title, h.harm): OfPool(h.by, h.harm, p) for h in harms_in(step.action) for p in h.pools}
    last: dict[str, tuple[int, ...]] = {}
    for roll in (each for each in step.action.rolls if each.side == unit.side):
        name = roll.name.removesuffix(" re-roll")
        if name == roll.name:
            last[name] = roll.faces
        elif name in last and (len(roll.faces) == 1 or name == "charge"):
            yield Die(name, last[name], pools.get((roll.weapon, roll.target)))


def reroll_gain(step: Step, unit: Unit, evaluation: Evaluation) -> float | None:
    gains = [_gain(die, unit, evaluation) for die in _dice(step, unit)]
    if not gains and step.action.kind == "charge":
        return _second_try(unit, evaluation)
    return None if None in gains else max((each or 0.0 for each in gains), default=None)


def _gain(die: Die, unit: Unit, evaluation: Evaluation) -> float | None:
    match die.name:
        case "charge":
            return _second_try(unit, evaluation)
        case "advance":
            outlook = Outlook(evaluation.position, unit, evaluation)
            hopes = [
                move_hopes(outlook, Move("advance", bonus=n))[1].max(initial=0.0) for n in advances_of(unit)
            ]
            return float(sum(hopes) / 6 - hopes[min(6, *die.faces) - 1])
        case "hazard":
            return PASSES_HAZARD * _spared(unit, hazard_cost(unit), evaluation)
    return _in_an_attack(die, die.of, evaluation) if die.of else None


def _second_try(unit: Unit, evaluation: Evaluation) -> float:
    """Whether the fight was worth having is the charge's question, so its blows alone will do."""
    position = evaluation.position
    chance = charge_need(position, unit).chance
    dealt = max((evaluation.priority(e) * blows(unit, e) for e in chargeable(position, unit)), default=0.0)
    return max(chance * dealt, charge_gain(evaluation, unit))


def _spared(unit: Unit, wounds: float, evaluation: Evaluation) -> float:
    """With the ground that it holds, if those would be its last."""
    loss, ground = (
        wounds * wound_price(unit),
        Outlook(evaluation.position, unit, evaluation).ground_held(unit),
    )
    return float(evaluation.cost(unit, loss) + kill_chance(unit, loss) * ground)


def _capped(amount: Amount, most: int) -> float:
    return sum(min(n, most) * chance for n, chance in enumerate(chances(amount)))


def _in_an_attack(die: Die, of: OfPool, evaluation: Evaluation) -> float | None:
    units = {each.id: each for each in evaluation.position.units}
    unit, target = units.get(of.unit), units.get(of.target)
    if not (unit and target and (typical := typical_target(target, of.pool.weapon.melee))):
        return None
    attack, body = of.pool.attack(unit, target_of(target)), typical.body
    blow = _capped(attack.D, body.W)
    match die.name:
        case "save":
            return save_test(attack, body.Sv, body.InSv).chance * _spared(target, blow, evaluation)
        case "damage":
            gained = blow - min(body.W, attack.D.modified(sum(die.faces) + attack.D.dice.plus))
            gained = max(gained, _one_die(attack.D, die) if len(die.faces) > 1 else 0.0)
        case "attacks" if of.pool.random:
            gained = _one_die(of.pool.random[0], die) * attack_wounds(attack, body)
        case "hit" | "wound":
            gained = attack_wounds(attack if die.name == "hit" else replace(attack, hit=None), body)
        case _:
            return None
    # The wounds come as whole blows, and one of those may be the last that the target needs.
    return gained / blow * mortals_worth(evaluation, target, blow) if blow else 0.0


def _one_die(amount: Amount, die: Die) -> float:
    return (amount.dice.sides + 1) / 2 - min(die.faces)
