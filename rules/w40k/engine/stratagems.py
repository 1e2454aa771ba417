"""Stratagems: what one costs and paying for it, and who may use a core one, in what window (15.01)."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from rules.core.pieces import Violation
from rules.core.stored import Side, opponent
from rules.w40k.abilities.in_force import effects_of
from rules.w40k.engine.decisions import PASS, Decision, Option, Stratagem, legal, unit_option
from rules.w40k.engine.moments import happen
from rules.w40k.engine.steps import Flow
from rules.w40k.rulings.conditions import Judge
from rules.w40k.rulings.rule_results import deeds_of
from rules.w40k.rulings.rule_uses import (
    Happened,
    moments_of,
    rules_in,
    stratagem_bars,
    usable_at,
    use_violations,
)
from rules.w40k.state.position import Position
from rules.w40k.state.rules import PICKED, Act, Clause
from rules.w40k.state.turn import RuleUse, Use
from rules.w40k.state.units import Unit, folded

STRATAGEMS: dict[Stratagem, tuple[str, int]] = {
    "Command Re-roll": ("15.02", 1),
    "Epic Challenge": ("15.03", 1),
    "Insane Bravery": ("15.04", 1),
    "Explosives": ("15.05", 1),
    "Crushing Impact": ("15.06", 1),
    "Rapid Ingress": ("15.07", 1),
    "Fire Overwatch": ("15.08", 1),
    "Smokescreen": ("15.10", 1),
    "Heroic Intervention": ("15.11", 1),
    "Counteroffensive": ("15.12", 2),
}
"""Each core stratagem's rule and cost."""
ONCE_A_BATTLE = ("Insane Bravery",)


class Price(Struct, frozen=True):
    cp: int
    discounts: tuple[RuleUse, ...] = ()
    """The rules that have changed it."""


def is_discount(clause: Clause) -> bool:
    """Whether all that it does is to change a stratagem's cost, with no roll or choice."""
    acts = [act for each in clause.every() for act in each.do]
    plain = bool(acts) and all(act.kind == "discount" and not act.dice for act in acts)
    return plain and not (clause.roll or clause.modes or clause.cp or clause.spend or clause.to in PICKED)


def reduction(act: Act, name: str, cp: int) -> int:
    """What a discount takes off that stratagem's cost."""
    if act.of and folded(name) not in map(folded, act.of):
        return 0
    return min(cp, cp if isinstance(act.amount, str) else act.amount or 1)


def price(position: Position, name: str, cp: int, unit: Unit | None) -> Price:
    """Its cost on this unit: raised first, and then lowered while there is a cost (15.01.01).

    Rules together raise it by 1 at most (02.02.01), unless one of them asks for more by itself.
    """
    if unit is None:
        return Price(cp)
    effects = effects_of(unit, "stratagem_cost")
    changes = [each.value for each in effects if folded(each.subject) in ("", folded(name))]
    most = cp + max([1, *changes])
    cp, used = max(0, cp + sum(changes)), list[RuleUse]()
    if "stratagem" not in moments_of(rules_in(position)):
        return Price(min(cp, most))
    judge, happened = Judge(position), Happened("stratagem", unit.id, stratagem=name)
    for side in (opponent(unit.side), unit.side):
        found = (each for each in usable_at(judge, side, happened) if is_discount(each.clause))
        # A rule with few uses in the battle is kept for last.
        for usable in sorted(found, key=lambda each: each.costs):
            use = usable.use(position.turn)
            change = sum(reduction(deed.act, name, cp) for deed in deeds_of(judge, use))
            again = any((each.rule, each.side) == (use.rule, side) for each in used)
            if change and not again and not use_violations(position, usable):
                cp, used = max(0, cp - change), [*used, use]
    return Price(min(cp, most), tuple(used))


def core_price(position: Position, name: Stratagem, unit: Unit, extra: int = 0) -> int:
    return price(position, name, STRATAGEMS[name][1] + extra, unit).cp


def may_afford(position: Position, side: Side) -> bool:
    """False only if the side can pay for no stratagem at all."""
    return bool(position.turn.cp.of(side) or rules_in(position))


def pay(flow: Flow, name: str, side: Side, cost: Price, units: Sequence[str], model: str = "") -> str:
    """Pays for a stratagem on these units, and says what it cost. What it sets off comes next."""
    turn = flow.position.turn
    cp = min(cost.cp, turn.cp.of(side))
    flow.set_turn(
        cp=turn.cp.plus(side, -cp),
        stratagems=(*turn.stratagems, *(Use(name, side, unit, model) for unit in units or ("",))),
        uses=(*turn.uses, *cost.discounts),
    )
    happen(flow, *(Happened("stratagem", unit, stratagem=name, paid=cp) for unit in units))
    return f"{cp} CP" + f" ({', '.join(use.rule for use in cost.discounts)})" * bool(cost.discounts)


def stratagem_violations(position: Position, name: Stratagem, unit: Unit, extra: int = 0) -> list[Violation]:
    """Why the unit's owner cannot use the stratagem on it, leaving aside the stratagem's own terms."""
    violations = stratagem_bars(position, name, core_price(position, name, unit, extra), unit.side, unit)
    if Use(name, unit.side) in position.turn.spent:
        violations.append(Violation(STRATAGEMS[name][0], f"{name} can be used once a battle"))
    return violations


def stratagem_option(position: Position, name: Stratagem, unit: Unit, *barred: Violation) -> Option:
    cp = core_price(position, name, unit)
    changed = f"{cp} CP" * (cp != STRATAGEMS[name][1])
    return unit_option(unit, "use", (*stratagem_violations(position, name, unit), *barred), changed)


def use_stratagem(
    flow: Flow, name: Stratagem, unit_id: str, kind: str = "", extra: int = 0, model: str = ""
) -> None:
    """With a `kind` of action, the entry in the record is the unit's."""
    turn, unit = flow.position.turn, flow.unit(unit_id)
    cost = price(flow.position, name, STRATAGEMS[name][1] + extra, unit)
    paid = pay(flow, name, unit.side, cost, (unit.id,), model)
    if name in ONCE_A_BATTLE:
        flow.set_turn(spent=(*turn.spent, Use(name, unit.side)))
    flow.say(
        f"{flow.position.name_of(unit.side)} uses {name} on {unit.title} for {paid}",
        kind,
        unit.id if kind else "",
    )


def window(
    name: Stratagem, side: Side, prompt: str, options: Iterable[Option], unit: str = "", minor: bool = False
) -> Decision | None:
    """A stratagem's window, if any of the options can be taken."""
    options = tuple(options)
    if not legal(options):
        return None
    rule, cost = STRATAGEMS[name]
    prompt, options = f"{name} ({cost} CP): {prompt}", (*options, Option("Do not use it", PASS))
    return Decision("stratagem", side, prompt, rule, options, PASS, unit, name, minor=minor, joins=bool(unit))
