"""What comes of using a rule: the position with it in force, its deeds, and how long the use is kept."""

from collections.abc import Iterator

from msgspec.structs import replace

from rules.core.stored import Side, Stored
from rules.w40k.abilities.grants import (
    in_phase,
    lasts,
    lines_of,
    models_named_by,
    recipients_of,
    since_recipient,
    span_of,
)
from rules.w40k.abilities.in_force import model_named
from rules.w40k.rulings.conditions import Judge
from rules.w40k.rulings.holders import Holding, holding_of, reached
from rules.w40k.rulings.resolve import resolve
from rules.w40k.rulings.rule_uses import is_personal, judged_holder, still_in
from rules.w40k.state.position import Position
from rules.w40k.state.rules import BEFORE_BATTLE, Act, Clause
from rules.w40k.state.turn import RuleUse, Tokens
from rules.w40k.state.units import Unit

_THE_ARMYS = ("cp", "discount", "gain", "gain_dice", "discard", "end")
"""The acts that have no recipient."""


def with_use(position: Position, use: RuleUse) -> Position:
    """With its effects in force. Nothing is paid, rolled or done, so a plan may suppose it."""
    return resolve(replace(position, turn=replace(position.turn, uses=(*position.turn.uses, use))))


def without_use(position: Position, use: RuleUse) -> Position:
    uses = tuple(each for each in position.turn.uses if each != use)
    return resolve(replace(position, turn=replace(position.turn, uses=uses)))


def with_tokens(
    position: Position, side: Side, name: str, count: int, dice: tuple[int, ...] = ()
) -> Position:
    turn = position.turn
    others = (each for each in turn.tokens if (each.side, each.name) != (side, name))
    pool = Tokens(side, name, min(999, max(0, count)), dice)
    tokens = tuple(sorted((*others, pool), key=lambda each: (each.side, each.name)))
    return replace(position, turn=replace(turn, tokens=tokens))


class Deed(Stored, frozen=True):
    act: Act
    recipient: str = ""
    """The id of a unit or an objective, or none where the act is the army's."""
    models: tuple[str, ...] = ()
    """Which of the unit's models, if not all."""


def _models_meant(holding: Holding, line: tuple[Clause, ...], unit: Unit) -> tuple[str, ...] | None:
    """None if the unit has no such model."""
    own, (names, barred) = since_recipient(line), models_named_by(line)
    mourned = line[0].at == "destroyed" and own[0].to in (None, "unit") and is_personal(holding)
    bearers = holding.bearers if own[0].to == "model" or (mourned and line[0].whose == "own") else ()
    if not (names or barred or bearers):
        return ()
    meant = (m for m in unit.models if (not bearers or m.id in bearers) and not model_named(unit, m, barred))
    return tuple(m.id for m in meant if not names or model_named(unit, m, names)) or None


def deeds_of(judge: Judge, use: RuleUse) -> Iterator[Deed]:
    position = judge.position
    if (holding := holding_of(position, use)) is None:
        return
    top = holding.rule.clauses[use.clause]
    for line in (line for line in lines_of(top, use.modes, use.rolled) if line[-1].do):
        inner = [each for each in line[1:] if each not in top.modes]
        to, among = recipients_of(line, used=True)
        origin = holding.origin(any(each.from_unit for each in line))
        units = [
            u
            for u in reached(judge, holding, to, use)
            if all(judge.meets(c, u, use.side, origin) for c in among)
        ]
        asked = [condition for each in inner for condition in each.when]
        if holder := judged_holder(holding, top):
            units = units if all(judge.meets(each, holder, use.side) for each in asked) else []
        else:
            units = [unit for unit in units if all(judge.meets(each, unit, use.side) for each in asked)]
        if not all(in_phase(each.phase, position.turn, use.side) for each in inner):
            continue
        for act in line[-1].do:
            if act.kind in _THE_ARMYS:
                met = all(judge.meets(each, holder, use.side) for each in asked)
                yield from [Deed(act)] * met
            elif to == "objective":
                yield from (Deed(act, each) for each in use.targets)
            else:
                meant = ((unit.id, _models_meant(holding, line, unit)) for unit in units)
                yield from (Deed(act, name, models) for name, models in meant if models is not None)


def is_live(position: Position, use: RuleUse) -> bool:
    """Whether any of its effects still lasts."""
    if (holding := holding_of(position, use)) is None:
        return False
    lines = lines_of(holding.rule.clauses[use.clause], use.modes, use.rolled)
    giving = (line for line in lines if line[-1].effects or line[-1].to == "objective")
    return any(lasts(use, span_of(line), position.turn) for line in giving)


def is_supposed(position: Position, use: RuleUse) -> bool:
    """Whether a plan took it as used before the battle, so that nobody has paid for it."""
    holding = None if use.made else holding_of(position, use)
    return holding is not None and holding.rule.clauses[use.clause].at not in BEFORE_BATTLE


def uses_kept(position: Position) -> tuple[RuleUse, ...]:
    """Those that still act, or count against a limit."""

    def counts(use: RuleUse) -> bool:
        holding = holding_of(position, use)
        # A rule that is switched off may be switched on again.
        clauses = holding.rule.clauses[use.clause].every() if holding else [Clause(limit="battle")]
        return any(still_in(each.limit or "phase", use, position.turn) for each in clauses)

    made = (use for use in position.turn.uses if not (position.turn.tick and is_supposed(position, use)))
    return tuple(use for use in made if counts(use) or is_live(position, use))
