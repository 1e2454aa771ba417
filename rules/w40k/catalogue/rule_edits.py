"""Listing and changing the rules that an army has in a game.

A part is known by its models' ids, which stay the same when it is attached, detached or split.
"""

from collections.abc import Callable, Collection, Iterator
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import Side
from rules.record.game import Game
from rules.w40k.catalogue.army import Army
from rules.w40k.catalogue.fielding import army_player, numbered, parts_of, with_player
from rules.w40k.catalogue.granted_weapons import rearmed
from rules.w40k.state.position import Position
from rules.w40k.state.rules import Rule
from rules.w40k.state.units import Model, Part, Unit

Edit = Callable[[Position], Position]


class Owner(Struct, frozen=True):
    """One part of a unit."""

    title: str
    part: Part
    models: tuple[Model, ...]

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(model.id for model in self.models)


class Held(Struct, frozen=True):
    """A rule, and the copies of one datasheet that have it. With none, it is the army's."""

    rule: Rule
    owners: tuple[Owner, ...] = ()

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(chain.from_iterable(owner.ids for owner in self.owners))

    @property
    def datasheet(self) -> str:
        return self.owners[0].part.datasheet if self.owners else ""


def owners_in(position: Position, side: Side) -> Iterator[Owner]:
    for unit in (each for each in position.units if each.side == side):
        parts, titles = parts_of(unit), unit.title.split(" + ")
        for index, part in enumerate(parts):
            title = titles[index] if len(titles) == len(parts) else part.name
            if models := tuple(model for model in unit.models if model.part == index):
                yield Owner(title, part, models)


def rules_held(position: Position, side: Side) -> list[Held]:
    found: dict[tuple[Rule, str], list[Owner]] = {}
    for owner in owners_in(position, side):
        for rule in owner.part.rules:
            found.setdefault((rule, owner.part.datasheet or owner.part.name), []).append(owner)
    own = (Held(rule, tuple(owners)) for (rule, _), owners in found.items())
    return [*map(Held, position.player(side).rules), *own]


def _swapped(rules: tuple[Rule, ...], old: Rule | None, new: Rule | None) -> tuple[Rule, ...]:
    if old is None:
        return rules if new is None or new.name in [rule.name for rule in rules] else (*rules, new)
    same = [(rule.name, rule.kind) == (old.name, old.kind) for rule in rules]
    return tuple(filter(None, (new if found else rule for rule, found in zip(rules, same, strict=True))))


def _with_parts(position: Position, ids: Collection[str], change: Callable[[Part], Part]) -> Position:
    def changed(unit: Unit) -> Unit:
        chosen = {model.part for model in unit.models if model.id in ids}
        old = parts_of(unit)
        parts = tuple(change(part) if index in chosen else part for index, part in enumerate(old))
        more = sum(part.points for part in parts) - sum(part.points for part in old)
        return rearmed(replace(unit, parts=parts, points=max(0, unit.points + more)), old) if chosen else unit

    return replace(position, units=tuple(map(changed, position.units)))


def _without_misfits(
    position: Position, side: Side, units: Collection[str], old: Rule, new: Rule | None
) -> Position:
    """Uses name a clause by its number and modes by their names, which a change may give to others."""

    def outline(rule: Rule | None, index: int) -> object:
        clause = rule.clauses[index] if rule and index < len(rule.clauses) else None
        return rule and clause and (rule.name, clause.at, clause.to, [(m.name, m.to) for m in clause.modes])

    uses = (
        use
        for use in position.turn.uses
        if (use.side, use.rule) != (side, old.name)
        or (units and use.unit not in units)
        or outline(old, use.clause) == outline(new, use.clause)
    )
    return replace(position, turn=replace(position.turn, uses=tuple(uses)))


def with_rule(
    position: Position, side: Side, ids: tuple[str, ...], old: Rule | None, new: Rule | None, points: int = 0
) -> Position:
    """Adds, replaces or removes a rule of the parts with these models or, with none, of the army."""
    if ids:
        position = _with_parts(
            position,
            ids,
            lambda part: replace(
                part, rules=_swapped(part.rules, old, new), points=max(0, part.points + points)
            ),
        )
    else:
        player = position.player(side)
        position = with_player(position, side, replace(player, rules=_swapped(player.rules, old, new)))
    units = [unit.id for unit in position.units if any(model.id in ids for model in unit.models)]
    return _without_misfits(position, side, units, old, new) if old and (units or not ids) else position


def with_bearers(
    position: Position, side: Side, ids: tuple[str, ...], rule: Rule, bearers: tuple[str, ...]
) -> Position:
    """Of the models in `ids`, just these carry the wargear."""

    def equipped(model: Model) -> Model:
        if model.id not in ids or (rule.name in model.wargear) == (model.id in bearers):
            return model
        others = tuple(name for name in model.wargear if name != rule.name)
        return replace(model, wargear=(*others, rule.name) if model.id in bearers else others)

    position = replace(position, units=tuple(unit.with_models(equipped) for unit in position.units))
    for owner in list(owners_in(position, side)):
        if not set(owner.ids).isdisjoint(ids):
            borne = any(rule.name in model.wargear for model in owner.models)
            position = with_rule(position, side, owner.ids, *((None, rule) if borne else (rule, None)))
    return position


def with_detachments(
    position: Position, side: Side, faction: str, names: tuple[str, ...], rules: tuple[Rule, ...]
) -> Position:
    """`rules` are the book's for such an army. Those that it has already stay as they are."""
    wanted = {(rule.kind, rule.detachment, rule.name): rule for rule in rules}
    for rule in position.player(side).rules:
        if (key := (rule.kind, rule.detachment, rule.name)) in wanted or not rule.detachment:
            wanted[key] = rule
        else:
            position = with_rule(position, side, (), rule, None)
    player = replace(position.player(side), faction=faction, detachments=names, rules=tuple(wanted.values()))
    return with_player(position, side, player)


def edited_throughout(game: Game[Position], shown: int, side: Side, edit: Edit) -> Game[Position]:
    """A copy with the edit made in every plan and at every moment in which that army plays."""

    def army(position: Position) -> object:
        player = position.player(side)
        return player.army_title, player.faction, player.detachments

    meant = army(game.position(shown))
    return game.rewritten(lambda position: edit(position) if army(position) == meant else position)


def on_parade(army: Army) -> Position:
    """An army that is in no game yet, as the attacker of an empty table, with a unit for each entry."""
    units = (numbered(entry.unit, f"unit-{index}") for index, entry in enumerate(army.entries))
    return Position(units=tuple(replace(unit, side="attacker") for unit in units), attacker=army_player(army))


def from_parade(army: Army, position: Position) -> Army:
    entries = (
        replace(entry, unit=numbered(unit, entry.unit.id))
        for entry, unit in zip(army.entries, position.units, strict=True)
    )
    player = position.attacker
    return replace(
        army,
        entries=tuple(entries),
        faction=player.faction,
        detachments=player.detachments,
        rules=player.rules,
    )
