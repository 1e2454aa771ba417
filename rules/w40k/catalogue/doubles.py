"""Hand-made effects that would count twice beside the rules which an army has just gained.

Such an effect was ticked from a hint, has a gained rule's name and changes the same thing, or is what a
gained rule gives that unit at no cost.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from rules.core.stored import SIDES, Side
from rules.w40k.abilities.grants import Grant, grants_of
from rules.w40k.abilities.in_force import NUMBERED, traits_fit, traits_of
from rules.w40k.abilities.printed import core_ability_of
from rules.w40k.abilities.wording import described
from rules.w40k.catalogue.factions import enhancement_key
from rules.w40k.rulings.holders import Holding, own_holdings
from rules.w40k.state.conditions import ALWAYS, Condition, only
from rules.w40k.state.effects import Effect
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit, folded


def _gist(effect: Effect) -> tuple[str, str, int]:
    """The same for each way of writing one effect."""
    if name := NUMBERED.get(effect.kind):
        return name, effect.subject, effect.value
    if effect.kind == "ability" and (core := core_ability_of(effect.subject)):
        return core.name, "mortal" if core.mortal else "psychic" * core.psychic, core.number or 0
    if effect.subject in ("D", "damage") and effect.kind in ("roll", "characteristic"):
        return "characteristic", "D", effect.value
    return effect.kind, folded(effect.subject), effect.value


def _holdings(position: Position) -> Iterator[Holding]:
    for unit in position.units:
        yield from own_holdings(unit)
        yield from (
            Holding(rule, unit.side, unit) for rule in position.player(unit.side).rules if not rule.off
        )


def _fits(unit: Unit, conditions: tuple[Condition, ...]) -> bool:
    """By its keywords alone: it may be moved into an aura, or into any state."""
    return all(traits_fit(traits_of(unit), only(each, "has", "lacks")) for each in conditions)


def _reaches(holding: Holding, grant: Grant, unit: Unit, effect: Effect) -> bool:
    holder = holding.unit
    if holder is None or not (_fits(holder, grant.of_holder) and _fits(unit, grant.of_recipient)):
        return False
    if grant.to in ("friends", "enemies"):
        return (unit.side == holder.side) == (grant.to == "friends")
    alone = len(unit.parts) < 2
    homes = {"unit": True, "led_unit": not alone, "model": alone or holding.part in (None, effect.part)}
    return holder.id == unit.id and homes.get(grant.to, False)


def _does_the_same(holding: Holding, unit: Unit, effect: Effect) -> bool:
    rule = holding.rule
    named = enhancement_key(effect.name) == enhancement_key(rule.name)
    for index, clause in enumerate(rule.clauses):
        if named and any(_gist(e)[:2] == _gist(effect)[:2] for each in clause.every() for e in each.effects):
            return True
        held = holding.unit is not None and _fits(holding.unit, (clause.who or ALWAYS,))
        if held and rule.status == "applied" and not rule.costs(clause):
            for grant in grants_of(rule, index, holding.side):
                given = grant.effect
                overlap = "all" in (given.scope, effect.scope) or given.scope == effect.scope
                same = (_gist(given), given.against) == (_gist(effect), effect.against) and overlap
                if same and _reaches(holding, grant, unit, effect):
                    return True
    return False


def _is_from_hint(position: Position, unit: Unit, effect: Effect) -> bool:
    hints = (*position.player(unit.side).hints, *(hint for part in unit.parts for hint in part.hints))
    return any((e.name, _gist(e)) == (effect.name, _gist(effect)) for hint in hints for e in hint.effects)


def without_doubles(old: Position, new: Position) -> Position:
    """They are switched off, and not removed, so that the player can overrule this."""
    if not any(effect.on for unit in new.units for effect in unit.effects):
        return new
    had = {(each.side, each.rule.name) for each in _holdings(old)}
    gained = [each for each in _holdings(new) if (each.side, each.rule.name) not in had]
    sides = {side for side in SIDES if any(each.side == side for each in gained)}

    def checked(unit: Unit, effect: Effect) -> Effect:
        hinted = unit.side in sides and _is_from_hint(new, unit, effect)
        doubled = effect.on and (hinted or any(_does_the_same(each, unit, effect) for each in gained))
        return replace(effect, on=False) if doubled else effect

    units = (replace(unit, effects=tuple(checked(unit, e) for e in unit.effects)) for unit in new.units)
    return replace(new, units=tuple(units))


def switched_off(old: Position, new: Position, side: Side) -> Iterator[str]:
    for was, now in zip(old.units, new.units, strict=True):
        for before, after in zip(was.effects, now.effects, strict=True):
            if was.side == side and before.on != after.on:
                name = before.name or described(before)
                yield f"{was.title}: your effect “{name}” is switched off, as the rule book takes its place."
