"""Between an army and a game: joining and parting attached units, and giving units their ids."""

import json
import re
from collections.abc import Callable, Iterable, Sequence

import msgspec
from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.catalogue.army import Army, Entry, next_title
from rules.w40k.catalogue.editing import pattern_of
from rules.w40k.catalogue.names import slug
from rules.w40k.catalogue.personal import load_measurements, measured
from rules.w40k.rulings.holders import own_holdings
from rules.w40k.state.effects import Effect
from rules.w40k.state.position import Player, Position
from rules.w40k.state.turn import Agenda
from rules.w40k.state.units import Part, Unit


def numbered(unit: Unit, unit_id: str) -> Unit:
    models = tuple(replace(model, id=f"{unit_id}.{index}") for index, model in enumerate(unit.models))
    return replace(unit, id=unit_id, models=models)


def free_id(name: str, side: Side, taken: Iterable[str]) -> str:
    """Such as "a-boyz" and "d-boyz-2"."""
    wanted, used = f"{side[0]}-{slug(name) or 'unit'}", set(taken)
    ids = (f"{wanted}-{n}" if n > 1 else wanted for n in range(1, len(used) + 2))
    return next(each for each in ids if each not in used)


def ids_in(position: Position) -> set[str]:
    """Also those of units that have since been attached, whose models keep them."""
    return {each for u in position.units for each in (u.id, *(m.id.rpartition(".")[0] for m in u.models))}


def parts_of(unit: Unit) -> tuple[Part, ...]:
    """A unit written by hand has no parts, and counts as one."""
    return unit.parts or (Part(unit.title, points=unit.points),)


def effect_owner(effect: Effect) -> int:
    """The part that takes the effect with it when a unit is parted."""
    return (effect.source or 0) if effect.part is None else effect.part


def _renumbered(effect: Effect, number: Callable[[int], int]) -> Effect:
    part, source = (None if each is None else number(each) for each in (effect.part, effect.source))
    return replace(effect, part=part, source=source)


def attached(bodyguard: Unit, others: Sequence[Unit]) -> Unit:
    """One unit of them all (19.01). Models keep their ids."""
    unit = bodyguard
    for other in others:
        first = len(parts_of(unit))
        joining = (replace(p, role="leader") if p.role == "bodyguard" else p for p in parts_of(other))
        own = parts_of(unit)
        effects = (_renumbered(effect, first.__add__) for effect in other.effects)
        unit = replace(
            unit,
            name=f"{unit.title} + {other.title}",
            points=unit.points + other.points,
            parts=(replace(own[0], role="bodyguard"), *own[1:], *joining),
            models=unit.models + tuple(replace(model, part=model.part + first) for model in other.models),
            effects=tuple(dict.fromkeys((*unit.effects, *effects))),
        )
    return unit


def _keeping(unit: Unit, kept: Sequence[int]) -> Unit:
    parts, titles = parts_of(unit), unit.title.split(" + ")
    names = titles if len(titles) == len(parts) else [part.name for part in parts]
    effects = (e for e in unit.effects if effect_owner(e) in kept and e.source in (None, *kept))
    return replace(
        unit,
        name=" + ".join(names[index] for index in kept),
        points=sum(parts[index].points for index in kept) if len(kept) < len(parts) else unit.points,
        parts=tuple(parts[index] for index in kept),
        models=tuple(replace(m, part=kept.index(m.part)) for m in unit.models if m.part in kept),
        effects=tuple(_renumbered(effect, kept.index) for effect in effects),
        capacity=unit.capacity if 0 in kept else None,
    )


def detached(unit: Unit, part: int, taken: Iterable[str]) -> tuple[Unit, Unit]:
    """The unit without one of its leaders, and that leader as a unit of its own."""
    leader = _keeping(unit, [part])
    rest = _keeping(unit, [index for index in range(len(unit.parts)) if index != part])
    return rest, replace(leader, id=free_id(leader.title, unit.side, taken))


def army_units(army: Army, side: Side, taken: Iterable[str] = ()) -> tuple[Unit, ...]:
    """The army's units, not yet deployed, with leaders joined to their bodyguards, and ids not `taken`."""
    sizes = load_measurements(quietly=True)
    used = set(taken)
    named = [replace(e.unit, name=title) for e, title in zip(army.entries, army.titles, strict=True)]
    units = []
    for index, entry in enumerate(army.entries):
        if entry.joins is not None:
            continue
        unit = attached(named[index], [named[i] for i, e in enumerate(army.entries) if e.joins == index])
        unit = numbered(replace(unit, side=side, place="undeployed"), free_id(entry.unit.title, side, used))
        used.add(unit.id)
        units.append(measured(unit, sizes, only_estimates=True))
    return tuple(units)


def told_apart(position: Position, unit: Unit) -> Unit:
    """With a number after its name, where another unit of its side, or a part of one, has that name."""
    friends = (each for each in position.units if each.side == unit.side and each.id != unit.id)
    taken = {name for each in friends for name in each.title.split(" + ")}
    own, plus, leaders = unit.title.partition(" + ")
    copies = {name for name in taken if re.fullmatch(rf"{re.escape(own)}( \d+)?( [AB])*", name)}
    if not copies:
        return unit
    plain = re.sub(r" \d+$", "", own)
    whole = {re.sub(r"( [AB])+$", "", name) for name in taken}
    return replace(unit, name=next_title(plain, whole, 2) + plus + leaders)


def army_player(army: Army, name: str = "") -> Player:
    title = army.name or army.faction
    return Player(name, army.faction, army.points_limit, army.hints, army.detachments, army.rules, title)


def army_of(position: Position, side: Side) -> Army:
    """A side's units as they were before the battle, with the effects that last."""
    entries: list[Entry] = []
    for unit in position.units:
        if unit.side != side:
            continue
        lasting = tuple(effect for effect in unit.effects if effect.until == "always")
        models = tuple(map(pattern_of, unit.models))
        whole = Unit(unit.id, side, models, unit.name, unit.points, parts_of(unit), "undeployed")
        whole = replace(whole, capacity=unit.capacity, effects=lasting)
        present = sorted({model.part for model in models if model.part < len(whole.parts)})
        first = len(entries)
        for index in present:
            own = _keeping(whole, [index])
            if own.title.rstrip("0123456789") == f"{own.parts[0].name} ":
                own = replace(own, name=own.parts[0].name)
            entries.append(Entry(numbered(own, "unit"), None if len(entries) == first else first))
    player = position.player(side)
    name = player.army_title or player.faction or side.title()
    return Army(
        name,
        tuple(entries),
        player.faction,
        player.detachments,
        "",
        player.points_limit,
        player.hints,
        player.rules,
    )


def without_units(position: Position, gone: Iterable[str]) -> Position:
    """Passengers of a transport that goes wait to be deployed."""
    ids = set(gone)
    kept = (unit for unit in position.units if unit.id not in ids)
    units = (replace(unit, place="undeployed", aboard=None) if unit.aboard in ids else unit for unit in kept)
    return replace(position, units=tuple(units))


def with_uses_following(before: Position, after: Position) -> Position:
    """Rules' uses name units. Each follows its models to the unit that they are now in, or else goes."""
    homes = {model.id: unit.id for unit in after.units for model in unit.models}
    units = {unit.id: unit for unit in before.units}

    def now(unit_id: str, rule: str = "") -> str:
        """A rule that one part holds goes with that part. An objective stays as it is."""
        if (unit := units.get(unit_id)) is None:
            return unit_id
        bearers = [each for held in own_holdings(unit) if held.rule.name == rule for each in held.bearers]
        found = [homes[each] for each in bearers or [model.id for model in unit.models] if each in homes]
        return unit_id if unit_id in found else next(iter(found), "")

    uses = []
    for use in after.turn.uses:
        holder, targets = now(use.unit, use.rule), tuple(dict.fromkeys(filter(None, map(now, use.targets))))
        if (holder or not use.unit) and (targets or not use.targets):
            uses.append(
                replace(use, unit=holder, targets=targets, subject=now(use.subject), other=now(use.other))
            )
    return replace(after, turn=replace(after.turn, uses=tuple(uses)))


def reorganised(before: Position, after: Position) -> Position:
    """After units have been joined, parted or removed by hand.

    If the engine's steps name what is gone, it takes up play again at the next choice of unit.
    """
    after = with_uses_following(before, after)
    if after.agenda and _names_what_is_gone(after.agenda, before, after):
        return replace(after, agenda=Agenda(version=0))
    return after


def _names_what_is_gone(agenda: Agenda, before: Position, after: Position) -> bool:
    casts = {(unit.id, *(model.id for model in unit.models)) for unit in after.units}
    changed = (u for u in before.units if (u.id, *(model.id for model in u.models)) not in casts)
    steps = json.dumps(msgspec.to_builtins(agenda.steps))
    ids = (each for unit in changed for each in (unit.id, *(model.id for model in unit.models)))
    return any(json.dumps(each) in steps for each in ids)


def with_player(position: Position, side: Side, player: Player) -> Position:
    return replace(position, attacker=player) if side == "attacker" else replace(position, defender=player)


def with_army(position: Position, army: Army, side: Side) -> Position:
    """The army, not yet deployed, in place of the side's units. The other side stays as it stands."""
    cleared = without_units(position, (unit.id for unit in position.units if unit.side == side))
    turn = with_uses_following(position, cleared).turn
    turn = replace(
        turn,
        uses=tuple(each for each in turn.uses if each.side != side),
        tokens=tuple(each for each in turn.tokens if each.side != side),
        told=tuple(each for each in turn.told if each.side != side),
    )
    fielded = replace(cleared, turn=turn).with_units(*army_units(army, side, ids_in(cleared)))
    before = position.player(side)
    only_a_title = before.army_title and not before.army
    return with_player(fielded, side, army_player(army, "" if only_a_title else before.name))
