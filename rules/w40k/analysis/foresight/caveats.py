"""What a plan against an army's next turn assumes of the rule book, or cannot count."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from rules.core.stored import Side, opponent
from rules.w40k.abilities.sense import conditions_of
from rules.w40k.analysis.foresight.choices import MOVING, Line, needed_in
from rules.w40k.analysis.foresight.horizon import Horizon, clauses_in, horizon_of, next_round, rules_of
from rules.w40k.analysis.foresight.stages import shelters
from rules.w40k.rulings.holders import own_holdings
from rules.w40k.state.position import Position
from rules.w40k.state.rules import BEFORE_BATTLE, Clause, Rule


class Caveat(Struct, frozen=True):
    kind: Literal["assumed", "reminder", "missing"]
    side: Side
    rule: str
    text: str
    """One plain sentence, which names the rule."""
    units: tuple[str, ...] = ()
    """The ids of those that have it. None are listed for a rule of the whole army."""
    question: str = ""
    """What was assumed, as the rule asks it."""


def caveats(position: Position, side: Side, *, spending: bool = False) -> tuple[Caveat, ...]:
    """For the next turn of `side`: its rules that may change reach or sight, then the other side's."""
    horizon = horizon_of(position, side, next_round(position.turn, side))
    return tuple(
        caveat
        for whose in (side, opponent(side))
        for rule, units in _held(position, whose).items()
        if (rule.kind != "stratagem" and rule.status != "optional") or (spending and whose == side)
        for caveat in dict.fromkeys(_of_rule(position, horizon, rule, whose, units))
    )


def unanswered(position: Position, side: Side) -> list[str]:
    """The questions that the side's rules ask, and its player has not answered."""
    clauses = clauses_in(rules_of(position.player(side), position.army(side)))
    return list(dict.fromkeys(question for each in clauses for question in _open(position, side, each)))


def _open(position: Position, side: Side, clause: Clause) -> Iterator[str]:
    told = {each.question for each in position.turn.told if each.side == side}
    return (each.ask for each in conditions_of(clause) if each.ask and each.ask not in told)


def _held(position: Position, side: Side) -> dict[Rule, tuple[str, ...]]:
    found: dict[Rule, tuple[str, ...]] = {rule: () for rule in position.player(side).rules if not rule.off}
    for unit in (each for each in position.units if each.side == side):
        for rule in dict.fromkeys(each.rule for each in own_holdings(unit) if each.alive):
            if unit.living or any(map(_follows_death, rule.clauses)):
                found[rule] = (*found.get(rule, ()), unit.id)
    return found


def _follows_death(clause: Clause) -> bool:
    return (clause.at, clause.whose) == ("destroyed", "own")


def _may_yet_act(position: Position, horizon: Horizon, clause: Clause, units: tuple[str, ...]) -> bool:
    """Whether its moment can come by the end of their turn, or its effect may last from an earlier one."""
    if _follows_death(clause):
        return not (units and all(position.unit(each).living for each in units))
    if clause.at is None or clause.at in BEFORE_BATTLE:
        return True
    rounds = {horizon.at(tick).turn.round for tick in horizon.ticks_for(clause)}
    return any(all(not each.round or round in each.round for each in clause.when) for round in rounds)


def _of_rule(
    position: Position, horizon: Horizon, rule: Rule, side: Side, units: tuple[str, ...]
) -> Iterator[Caveat]:
    moving = side == horizon.side
    # Whatever a missing rule of the waiting side does, the plan is no less safe for it.
    if rule.status == "missing" and moving:
        yield Caveat("missing", side, rule.name, f"{rule.name} is not in the rule book.", units)
    for line in (line for top in rule.clauses for line in _lines(top)):
        clause, reaching = line[-1], moving and _may_add_reach(line[0])
        reaching = reaching and "reach" in clause.changes and _may_yet_act(position, horizon, line[0], units)
        if clause.reminder and ("sight" in clause.changes or reaching):
            text = f"{rule.name} is not counted in full: {clause.reminder.rstrip('.')}."
            yield Caveat("reminder", side, rule.name, text, units)
        for question in _open(position, side, clause) if _matters(line, moving) else ():
            text = f"{rule.name}: taken as {'true' if moving else 'false'} that {question}."
            yield Caveat("assumed", side, rule.name, text, units, question)


def _lines(clause: Clause, *outer: Clause) -> Iterator[Line]:
    yield (*outer, clause)
    for each in (*clause.plus, *clause.modes):
        yield from _lines(each, *outer, clause)


def _may_add_reach(clause: Clause) -> bool:
    """Not one whose encoded part only hampers the enemy."""
    return not clause.acts or clause.whose != "enemy" or _matters((clause,), True)


def _matters(line: Line, moving: bool) -> bool:
    lines = list(_lines(line[-1], *line[:-1]))
    if not moving:
        return any(shelters(effect) for each in lines for effect in each[-1].effects)
    moves = any(act.kind in MOVING for each in lines for act in each[-1].do)
    wounds = "wounds" in line[-1].changes
    return moves or wounds or any(needed_in(each, effect) for each in lines for effect in each[-1].effects)
