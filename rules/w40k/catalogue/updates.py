"""Bringing a saved game up to the corrected layouts and datasheets, and the rule book.

A value is replaced only if a release of Warboard gave it, which its digest in assets/released.json tells.
Any other value is the player's own, or their roster's, and stays.
"""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import chain

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, fields, replace

import assets
from rules.core.landmarks import area_name
from rules.core.stored import SIDES, InputError
from rules.core.terrain import Area, Feature, Floor, Terrain, polygon, whole_areas
from rules.record.game import Game
from rules.record.node import ROOT
from rules.w40k.catalogue.data import REVISION, older_data
from rules.w40k.catalogue.datasheets import Datasheet, Kind, datasheet, headings
from rules.w40k.catalogue.doubles import switched_off
from rules.w40k.catalogue.event_layouts import event_records, event_terrain
from rules.w40k.catalogue.factions import faction_id, family
from rules.w40k.catalogue.lists.matching import match
from rules.w40k.catalogue.names import nearest, stem
from rules.w40k.catalogue.own_rules import Corrections, load_corrections
from rules.w40k.catalogue.personal import SIZES
from rules.w40k.catalogue.rule_updates import gains, with_book
from rules.w40k.catalogue.weapons import carried_profiles, gear_name, gear_of
from rules.w40k.state.missions import Missions
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Part, Unit, Weapon

TRAITS = (*SIZES, "profile", "keywords", "abilities", "space")
STAND_IN = "stand-in"
"""Where released.json keeps what was guessed for units without a datasheet."""
_LABELS = {"InSv": "invulnerable save", "InSv_ranged": "ranged invulnerable save", "skill": "BS or WS"}
_LABELS |= {"InSv_melee": "melee invulnerable save", "space": "room in a transport"}


class Findings(Struct, frozen=True):
    layouts: dict[str, list[str]]
    """What differs, by each layout's name."""
    units: dict[str, list[str]]
    illegal: list[str]
    """The units that the update leaves standing illegally, and why."""
    rules: dict[str, list[str]]
    """What each army gains from the rule book, by its name."""
    doubled: list[str]
    """The hand-made effects that are switched off."""


class Update(Findings, frozen=True):
    game: Game[Position]


def digest(*values: object) -> str:
    return f"{zlib.crc32(msgspec.json.encode(list(map(_bare, values)))) % 16**5:05x}"


def _bare(value: object) -> object:
    """Without defaults, so that a new optional field changes no digest, and with 6.0 the same as 6."""
    if not isinstance(value, Struct):
        return value
    given = ((field, getattr(value, field.name)) for field in fields(value))
    return {field.name: _shown(each) for field, each in given if each != field.default}


def trait_digest(model: Model, trait: str) -> str:
    """An estimate that the player has confirmed is theirs."""
    return digest(model.name, trait, getattr(model, trait), trait in model.estimated)


def weapon_digest(weapon: Weapon) -> str:
    return digest(replace(weapon, choice=""))


def layout_digest(terrain: Terrain) -> str:
    """Of all but the heights, which the player may have measured."""
    zones = (each.of(side) for each in (terrain.zones, terrain.territories) for side in SIDES)
    pieces: tuple[Area | Feature | Floor, ...] = (*terrain.areas, *terrain.features, *terrain.floors)
    outlines = (*(each.outline for each in pieces), *zones)
    bounds = [round(edge * 10 + 0.123) for each in outlines if each for edge in polygon(each).bounds]
    return digest(bounds, [(area.id, area.category, area.objective, area.group) for area in terrain.areas])


@cache
def _released() -> dict[str, str]:
    return msgspec.json.decode(assets.read("released.json"), type=dict[str, str])


def _gave(key: str, value: str) -> bool:
    return value in _released().get(key, "").split()


def outdated(game: Game[Position], shown: int) -> set[str]:
    """The layouts and units that come from older data, at any moment that the player keeps."""
    marked = (at for at, node in game.nodes.items() if node.name or node.terrain)
    return {each for at in (ROOT, shown, *marked) for each in older_data(game.position(at))}


def updated(game: Game[Position], shown: int) -> Update | None:
    """The game with every node corrected, unless nothing differs. `shown` is the node on the table."""
    try:
        known, unread = load_corrections(), []
    except InputError as error:
        known, unread = {}, [f"Your corrections were not used. {error}"]
    new = game.rewritten(partial(_position, known=known))
    update = Update({}, {}, [], {}, [], new)
    terrains: dict[Terrain, None] = {}
    units: dict[str, tuple[Unit, Unit, str]] = {}
    for at in game.walk():
        old = game.position(at)
        terrains[old.terrain] = None
        for was, now in zip(old.units, new.position(at).units, strict=True):
            units.setdefault(f"{was.id} {was.title}", (was, now, old.name_of(was.side)))
        for side in SIDES:
            army = f"The rules of {old.player(side).army_title or old.name_of(side)}"
            if army not in update.rules and (lines := list(gains(old, new.position(at), side))):
                update.rules[army] = lines + unread
            doubled = dict.fromkeys(switched_off(old, new.position(at), side))
            update.doubled.extend([each for each in doubled if each not in update.doubled])
    for terrain in terrains:
        if lines := list(_terrain_differences(terrain, _terrain(terrain))):
            update.layouts[terrain.source.name] = lines
    for was, now, army in units.values():
        if lines := list(dict.fromkeys(_unit_differences(was, now))):
            update.units[f"{was.title} ({army})"] = lines
    for at in dict.fromkeys((shown, *filter(game.is_plan, game.nodes))):
        where = "" if at == shown else f" in {game.nodes[at].name}"
        for unit in game.position(at).on_table():
            before, found = (game.ruleset.violations(each.position(at), [unit.id]) for each in (game, new))
            fresh = [v for v in found if (v.rule, v.models) not in [(k.rule, k.models) for k in before]]
            update.illegal.extend(f"{unit.title}{where}: {violation}" for violation in fresh[:1])
    return update if update.layouts or update.units or update.rules else None


def _position(position: Position, known: Corrections) -> Position:
    terrain, units = _terrain(position.terrain), []
    for unit in position.units:
        faction = faction_id(position.player(unit.side).faction)
        units.append(_unit(unit, faction, _prices(position, unit, faction)))
    missions = _with_joins(position.missions, position.terrain, terrain)
    return with_book(
        replace(position, terrain=terrain, units=tuple(units), missions=missions), known, position
    )


@lru_cache(maxsize=64)
def _terrain(old: Terrain) -> Terrain:
    layout = old.source.layout
    if (
        old.source.revision >= REVISION
        or layout not in event_records()
        or not _gave(layout, layout_digest(old))
    ):
        return old
    new = event_terrain(layout)
    features, floors = ({each.id: each.outline for each in pieces} for pieces in (new.features, new.floors))
    return replace(
        new,
        features=tuple(replace(each, outline=features.get(each.id, each.outline)) for each in old.features),
        floors=tuple(replace(each, outline=floors.get(each.id, each.outline)) for each in old.floors),
        markers=old.markers,
        source=replace(new.source, dispositions=old.source.dispositions),
    )


def _with_joins(missions: Missions, old: Terrain, new: Terrain) -> Missions:
    """What the missions noted about a footprint now holds for the area that it has joined."""
    names = {
        was.id: now.group
        for was, now in zip(old.areas, new.areas, strict=True)
        if now.group and not was.group
    }

    def joined(place: str) -> str:
        return names.get(place, place)

    return replace(
        missions,
        tags=tuple(replace(tag, on=joined(tag.on)) for tag in missions.tags),
        attempts=tuple(replace(each, target=joined(each.target)) for each in missions.attempts),
        stands=tuple(replace(s, areas=tuple(dict.fromkeys(map(joined, s.areas)))) for s in missions.stands),
        tasks=tuple(replace(task, subject=joined(task.subject)) for task in missions.tasks),
    )


def _prices(position: Position, unit: Unit, faction: str) -> tuple[int, ...]:
    """Each part's points. Where any copy of a datasheet has a price of the list's own, all keep theirs."""

    def size(owner: Unit, index: int) -> int:
        return sum(model.part == index for model in owner.models)

    def price(index: int, part: Part) -> int:
        key, army = part.datasheet, (each for each in position.units if each.side == unit.side)
        if part.revision >= REVISION or key not in headings():
            return part.points
        copies = [(u, i) for u in army for i, other in enumerate(u.parts) if other.datasheet == key]
        if not all(_gave(key, digest(size(u, i), u.parts[i].points)) for u, i in copies):
            return part.points
        gear = [key for m in unit.models if m.part == index for key in gear_of(m.weapons)]
        copy = [(u.id, i) for u, i in copies].index((unit.id, index)) + 1
        return datasheet(key).points(size(unit, index), gear, copy, faction) or part.points

    return tuple(price(index, part) for index, part in enumerate(unit.parts))


@lru_cache(maxsize=1024)
def _unit(unit: Unit, faction: str, prices: tuple[int, ...]) -> Unit:
    parts, models, capacity = list(unit.parts), {model.id: model for model in unit.models}, unit.capacity
    for index, part in enumerate(unit.parts):
        if part.revision >= REVISION or not (sheet := _sheet_for(part, faction)):
            continue
        own = [model for model in unit.models if model.part == index]
        kinds = {stem(kind.model.name): kind for kind in sheet.kinds}
        usual = [kind for kind, n in zip(sheet.kinds, sheet.counts(len(own)), strict=True) for _ in range(n)]
        for model, default in zip(own, usual, strict=True):
            kind = kinds.get(nearest(model.name, kinds, 85) or "", default)
            models[model.id] = (
                _for_stand_in(model, kind, sheet)
                if part.stand_in
                else _model(model, part.datasheet, kind, sheet)
            )
        if index == 0 and (_gave(part.datasheet, digest(capacity)) or (part.stand_in and not capacity)):
            capacity = sheet.capacity
        part = replace(part, points=prices[index], revision=REVISION)
        if part.datasheet != sheet.heading.key:
            rules = tuple(rule for rule in part.rules if rule.own or rule.kind == "enhancement")
            part = replace(part, datasheet=sheet.heading.key, stand_in=False, rules=rules)
        parts[index] = part
    points = max(0, unit.points + sum(prices) - sum(part.points for part in unit.parts))
    return replace(unit, parts=tuple(parts), models=tuple(models.values()), capacity=capacity, points=points)


def _sheet_for(part: Part, faction: str) -> Datasheet | None:
    """Its own, unless it had none or another army's, and its name now finds a better one."""
    had = headings().get(part.datasheet)
    if part.stand_in or (had and had.faction not in family(faction)):
        found, exact = match(part.name, faction)
        # A stand-in for a datasheet that was already known by that name is the player's choice.
        if (
            found
            and exact
            and (found.faction in family(faction) if had else not _gave(found.key, digest(stem(part.name))))
        ):
            return datasheet(found.key)
    return datasheet(had.key) if had else None


def _successor(name: str, melee: bool, carried: Collection[str], kind: Kind, sheet: Datasheet) -> str | None:
    """What a weapon is called today. One that has gone gives way to a namesake, or if need be a default."""
    if sheet.gear.get(key := sheet.renamed.get(name, name)):
        return key
    sort = [key for key, arms in sheet.gear.items() if melee in [weapon.melee for weapon in arms]]
    words = set(name.split())
    alike = (
        key for key in sort if key not in carried and (words < set(key.split()) or words > set(key.split()))
    )
    usual = (key for key in kind.gear if key in sort and set(sort).isdisjoint(carried))
    return next(chain(alike, usual), None)


def _equipped(kind: Kind, weapons: Iterable[Weapon], sheet: Datasheet) -> Model:
    """A game holds no wargear but weapons. With the default ones, a model has the rest of the default."""
    gear = gear_of(weapons)
    return sheet.equipped(kind.model, kind.gear if set(gear) <= set(kind.gear) else gear)


def _model(model: Model, source: str, kind: Kind, sheet: Datasheet) -> Model:
    """`source` is the datasheet that the model came from."""
    pieces: dict[str, list[Weapon]] = {}
    for weapon in model.weapons:
        pieces.setdefault(stem(gear_name(weapon)), []).append(weapon)
    weapons: list[Weapon] = []
    for name, old in pieces.items():
        key = _successor(name, old[0].melee, {*pieces, *gear_of(weapons)}, kind, sheet)
        given = all(_gave(source, weapon_digest(each)) for each in old)
        weapons += carried_profiles([key] * len(gear_of(old)), sheet.gear) if key and given else old
    ours = [trait for trait in TRAITS if _gave(source, trait_digest(model, trait))]
    same = Counter(weapons) == Counter(model.weapons)
    return _with_traits(
        model, _equipped(kind, weapons, sheet), ours, model.weapons if same else tuple(weapons)
    )


def _for_stand_in(model: Model, kind: Kind, sheet: Datasheet) -> Model:
    """A profile that is no guess of ours was typed in or came with a roster, and so did its weapons."""
    ours = [*model.estimated, *["silhouette"] * ("base" in model.estimated and not model.silhouette), "space"]
    if not _gave(STAND_IN, digest(model.profile)):
        return _with_traits(model, kind.model, ours, model.weapons)
    own = [w for w in model.weapons if not _gave(STAND_IN, weapon_digest(w))]
    gear = [key for key in gear_of(own) if sheet.gear.get(key)]
    own = [weapon for weapon in own if stem(gear_name(weapon)) not in gear]
    carried = {weapon.melee for weapon in (*own, *carried_profiles(gear, sheet.gear))}
    gear += [key for key in kind.gear if any(weapon.melee not in carried for weapon in sheet.gear[key])]
    weapons = (*carried_profiles(gear, sheet.gear), *own)
    return _with_traits(
        model, _equipped(kind, weapons, sheet), [*ours, "profile", "keywords", "abilities"], weapons
    )


def _with_traits(model: Model, new: Model, traits: Sequence[str], weapons: tuple[Weapon, ...]) -> Model:
    made = replace(model, **{trait: getattr(new, trait) for trait in traits})
    spent = {(each.name, each.choice) for index, each in enumerate(model.weapons) if index in model.spent}
    if made.profile.W < model.profile.W:
        made = replace(made, wounds_lost=min(model.wounds_lost, made.profile.W - (not model.destroyed)))
    if [each.name for each in weapons] != [each.name for each in model.weapons]:
        made = replace(made, spent=tuple(i for i, w in enumerate(weapons) if (w.name, w.choice) in spent))
    estimated = tuple(size for size in SIZES if size in (new if size in traits else model).estimated)
    return replace(made, weapons=weapons, estimated=estimated)


def _terrain_differences(old: Terrain, new: Terrain) -> Iterator[str]:
    for area in whole_areas(new):
        if len({was.group or was.id for was in old.areas if was.id in [part.id for part in area.parts]}) > 1:
            yield f"The footprints of {area_name(new, area.id)} are one area, and not two."
    for was, now in zip(old.areas, new.areas, strict=True):
        before, after = polygon(was.outline), polygon(now.outline)
        if (far := before.hausdorff_distance(after)) >= 0.05:
            yield f'The footprint of {area_name(new, now.group or now.id)} was up to {far:.1f}" out.'
    if old.territories != new.territories:
        yield "The line between the territories was not where it is printed."


def _shown(value: object) -> str:
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _figures(old: Struct, new: Struct) -> Iterator[str]:
    """Such as "T 4 → 5" and "gains Fly"."""
    for (name, was), now in zip(asdict(old).items(), asdict(new).values(), strict=True):
        if name in ("keywords", "abilities"):
            yield from (f"gains {each}" for each in now if each not in was)
            yield from (f"loses {each}" for each in was if each not in now)
        elif name == "profile":
            yield from _figures(was, now)
        elif was != now and not isinstance(now, tuple) and name not in ("choice", "name", "wounds_lost"):
            measure = {"base": " mm", "silhouette": " mm", "height": '"', "M": '"', "range": '"'}.get(
                name, ""
            )
            yield f"{_LABELS.get(name, name)} {_shown(was)} → {_shown(now)}{measure * (now is not None)}"


def _unit_differences(old: Unit, new: Unit) -> Iterator[str]:
    for had, has in zip(old.parts, new.parts, strict=True):
        if had.datasheet != has.datasheet:
            former = "a stand-in" if had.stand_in else "another army's"
            yield f"{had.name} was {former}, and now has its own datasheet. Check its wargear."
    for was, now in zip(old.models, new.models, strict=True):
        if figures := ", ".join(_figures(was, now)):
            yield f"{was.name}: {figures}."
        before, after = ({(stem(w.name), w.melee): w for w in each.weapons} for each in (was, now))
        for key, weapon in (before | after).items():
            if key not in before or key not in after:
                yield f"{was.name} {'gains' if key in after else 'loses'} {weapon.name}."
            elif figures := ", ".join(_figures(before[key], weapon)):
                twofold = (key[0], not weapon.melee) in after
                yield f"{weapon.name}{(' (melee)' if weapon.melee else ' (ranged)') * twofold}: {figures}."
    if old.capacity != new.capacity:
        yield "What it may carry has changed."
    if old.points != new.points:
        yield f"Points: {old.points} → {new.points}."
