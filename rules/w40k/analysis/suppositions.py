"""What a plan may choose before the battle, or suppose to be used, without the engine."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.abilities.in_force import profile_of, traits_fit, traits_of
from rules.w40k.analysis.likely_rolls import likely_roll
from rules.w40k.rulings.conditions import Judge, Origin
from rules.w40k.rulings.rule_results import is_live, with_use, without_use
from rules.w40k.rulings.rule_uses import Usable, is_held, picker_of, picks, usables
from rules.w40k.state.conditions import ALWAYS, Condition, only
from rules.w40k.state.position import Position
from rules.w40k.state.rules import BEFORE_BATTLE, Clause
from rules.w40k.state.turn import RuleUse
from rules.w40k.state.units import Unit


def uses_of(position: Position, usable: Usable) -> list[RuleUse]:
    own = usable.use(position.turn)
    key = own.rule, own.side, own.clause, own.unit
    return [use for use in position.turn.uses if (use.rule, use.side, use.clause, use.unit) == key]


def _lasts(clause: Clause) -> bool:
    return any(each.effects or each.to == "objective" for each in clause.every())


def _needs_the_engine(usable: Usable) -> bool:
    """Play passes over a choice that is already stored, so it would never roll, pay or do this."""
    return any(each.roll or each.do or each.cp or each.spend for each in usable.clause.every())


def choices_before_battle(position: Position, side: Side) -> list[Usable]:
    """Those that only put something in force."""
    judge = Judge(position)
    return [
        usable
        for usable in usables(position, side)
        if usable.clause.at in BEFORE_BATTLE and _lasts(usable.clause) and not usable.automatic
        if not (usable.costs or _needs_the_engine(usable))
        if uses_of(position, usable) or is_held(judge, usable)
    ]


class _Seeing(Judge):
    """A plan may suppose that the holder will have found a line of sight."""

    def reaches(self, key: str, asked: Condition, unit: Unit, origin: Origin) -> bool:
        return key == "visible" or super().reaches(key, asked, unit, origin)


class Supposition(Struct, frozen=True):
    usable: Usable
    mode: Clause | None
    use: RuleUse
    made: bool
    """The position has it already, perhaps as part of a use with more modes or picks."""


def _modes_for(
    judge: Judge, usable: Usable, unit: Unit, live: list[RuleUse]
) -> Iterator[tuple[Clause | None, tuple[str, ...]]]:
    """Each way of using it that the unit has a part in, with whom it would pick."""
    clause, holder = usable.clause, usable.holding.unit
    for mode in clause.modes or (None,):
        modes = (mode.name,) if mode else ()
        acting = [each for each in (replace(clause, modes=()), mode) if each]
        if not any(map(_lasts, acting)):
            continue
        if picker_of(clause, modes):
            # Its own mark may be what now bars it, and the use must still be there to take back.
            picked = any(_includes(use, modes, (unit.id,)) for use in live)
            if picked or picks(judge, usable, modes, unit):
                yield mode, (unit.id,)
        elif holder.id == unit.id if holder else unit.side == usable.holding.side:
            # What befalls the other unit in a happening cannot be supposed without naming it.
            inner = (each for outer in acting for each in outer.every() if each.effects)
            if any((each.to or clause.to) not in ("subject", "other") for each in inner):
                yield mode, ()


def _may_hold(usable: Usable) -> bool:
    """By keywords alone: a plan may suppose that the unit will have charged, or been targeted."""
    holding, clause = usable.holding, usable.clause
    if (holder := holding.unit) is None:
        return True
    asked = (only(each, "has", "lacks") for each in (clause.who or ALWAYS, *clause.when))
    leads = clause.to != "led_unit" or len(holder.parts) > 1
    return (
        bool(holder.living)
        and holding.alive
        and leads
        and all(traits_fit(traits_of(holder), c) for c in asked)
    )


def _includes(use: RuleUse, modes: tuple[str, ...], targets: tuple[str, ...]) -> bool:
    return set(modes) <= set(use.modes) and set(targets) <= set(use.targets)


def suppositions(position: Position, unit: Unit) -> list[Supposition]:
    """The uses of its own side's rules that it would hold or be picked for, and the enemy's picks of it."""
    judge, found = _Seeing(position), dict[object, Supposition]()
    for usable in (each for side in ("attacker", "defender") for each in usables(position, side)):
        clause, holder = usable.clause, usable.holding.unit
        if clause.at in BEFORE_BATTLE or usable.automatic or not _may_hold(usable):
            continue
        live = [use for use in uses_of(position, usable) if is_live(position, use)]
        for mode, targets in _modes_for(judge, usable, unit, live):
            modes = (mode.name,) if mode else ()
            made = any(_includes(each, modes, targets) for each in live)
            tested = unit if clause.roll == "their_leadership" else holder or unit
            leadership = min((profile_of(tested, model).Ld for model in tested.living), default=7)
            use = replace(
                usable.use(position.turn, targets, modes), rolled=likely_roll(clause, modes, leadership)[0]
            )
            # Of several units that could pick it, one will do.
            key = use.side, use.rule, use.clause, modes
            if made or (key not in found and is_live(position, use)):
                found[key] = Supposition(usable, mode, use, made)
    return list(found.values())


def toggled(position: Position, offer: Supposition) -> Position:
    """Where the holder has no use to spare, the new mode or pick takes the place of the earliest."""
    clause, new = offer.usable.clause, offer.use
    live = [use for use in uses_of(position, offer.usable) if is_live(position, use)]
    picker = picker_of(clause, new.modes)
    if offer.made:
        for old in (use for use in live if _includes(use, new.modes, new.targets)):
            key = "targets" if len(old.targets) > 1 and new.targets else "modes"
            rest = tuple(each for each in getattr(old, key) if each not in getattr(new, key))
            position = without_use(position, old)
            position = with_use(position, replace(old, **{key: rest})) if rest else position
        return position
    if len(live) < clause.times:
        return with_use(position, new)
    old = live[0]
    modes = tuple(dict.fromkeys((*old.modes, *new.modes)))[-clause.choose :]
    if picker_of(clause, modes) != picker_of(clause, old.modes):
        return with_use(without_use(position, old), new)
    targets = tuple(dict.fromkeys((*old.targets, *new.targets)))[-(picker.count if picker else 0) :]
    return with_use(without_use(position, old), replace(new, modes=modes, targets=targets))
