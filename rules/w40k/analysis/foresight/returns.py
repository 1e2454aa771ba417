"""The destroyed units and characters that a rule will have brought back by their side's next turn."""

from collections.abc import Iterator

from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.analysis.foresight.choices import Choice, results_of
from rules.w40k.engine.moving import to_reserves
from rules.w40k.engine.steps import open_moments
from rules.w40k.rulings.conditions import Judge
from rules.w40k.rulings.holders import holding_of
from rules.w40k.rulings.resolve import resolve
from rules.w40k.rulings.rule_results import deeds_of, with_use
from rules.w40k.rulings.rule_uses import Happened, open_modes, usable_at, use_violations
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Activity, RuleUse


def returned(position: Position, side: Side) -> Position:
    """With those that come back as this phase ends, by a rule that has been used or that costs nothing."""
    for use in (use for use in position.turn.uses if use.side == side and use.made == position.turn.tick):
        holding = holding_of(position, use)
        if holding and (clause := holding.rule.clauses[use.clause]).at == "destroyed":
            rolled = results_of(clause)[-1] if use.rolled is None else use.rolled
            position = _after(position, replace(use, rolled=rolled))
    for spend, use in list(_offers(position, side)):
        position = position if spend else _using(position, use)
    return position


def paid_returns(position: Position, side: Side) -> Iterator[tuple[str, str, Position]]:
    """Each return that they could still pay for: the rule with its cost, the unit, and the table after it."""
    for spend, use in _offers(position, side):
        if spend and (back := _using(position, use)) is not position:
            yield spend, use.subject, back


def deaths(position: Position) -> tuple[Happened, ...]:
    """Those that a rule may still answer. On a table written by hand, any may have just happened."""
    if position.agenda is not None:
        return tuple(each for each in open_moments(position) if each.at == "destroyed")
    fallen = ((u.id, tuple(m.id for m in u.models if m.destroyed)) for u in position.units)
    return tuple(Happened("destroyed", unit, models=models) for unit, models in fallen if models)


def _offers(position: Position, side: Side) -> Iterator[tuple[str, RuleUse]]:
    judge = Judge(position)
    for usable in (each for death in deaths(position) for each in usable_at(judge, side, death)):
        for mode in open_modes(judge, usable) if usable.clause.modes else [None]:
            choice = Choice(usable.holding.rule, usable.index, mode, results_of(usable.clause)[-1])
            if not use_violations(position, usable, choice.modes):
                use = replace(usable.use(position.turn, modes=choice.modes), rolled=choice.rolled)
                yield f"{choice.title} ({choice.cost})" if choice.cost else "", use


def _using(position: Position, use: RuleUse) -> Position:
    if (back := _after(position, use)) is position:
        return position
    return with_use(back, use)


def _after(position: Position, use: RuleUse) -> Position:
    """They stand where they fell, or wait in reserves."""
    for deed in list(deeds_of(Judge(position), use)):
        if deed.act.kind in ("resurrect", "reinforce"):
            unit = position.unit(deed.recipient)
            back = {m.id for m in unit.models if m.destroyed and (not deed.models or m.id in deed.models)}
            if back and not (deed.act.kind == "reinforce" and unit.living):
                models = (
                    replace(m, destroyed=False, wounds_lost=0) if m.id in back else m for m in unit.models
                )
                unit = replace(unit, models=tuple(models), activity=Activity())
                unit = to_reserves(unit) if deed.act.kind == "reinforce" else unit
                position = resolve(position.with_units(unit))
    return position
