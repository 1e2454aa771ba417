"""Reading an army list, and fielding it in a game."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from msgspec.structs import replace

import assets
from rules.board.stored import InputError, Side
from rules.catalogue.army import Army, Entry, attached, free_id, numbered
from rules.catalogue.datasheets import Datasheet, datasheet
from rules.catalogue.factions import detachments_named, disposition_named, faction_name
from rules.catalogue.lists.attachments import attachments
from rules.catalogue.lists.building import Draft, draft
from rules.catalogue.lists.listed import Listed, Roster
from rules.catalogue.lists.matching import candidates, faction_of, match, suggestions
from rules.catalogue.lists.text import read_text
from rules.catalogue.names import slug
from rules.record.reading import decode_text
from rules.table.units import Part, Unit

__all__ = ["SAMPLES", "Army", "army_units", "read_army", "sample_army"]

SAMPLES = ("space-marines", "necrons", "horde", "knights", "transports", "gunline")


def read_army(data: bytes) -> Army:
    roster = read_text(decode_text(data), lambda name: bool(candidates(name)))
    if not roster.units:
        raise InputError("is not an army list")
    faction = faction_of(roster)
    found = [match(unit.name, faction)[0] for unit in roster.units]
    sheets = [datasheet(heading.key) if heading else None for heading in found]
    drafts = [draft(unit, sheet, faction) for unit, sheet in zip(roster.units, sheets, strict=True)]
    abridged = 5 * sum(each.terse for each in drafts) > len(drafts)
    entries = [_entry(*each, faction, abridged) for each in zip(roster.units, sheets, drafts, strict=True)]
    joins = attachments(roster.units, [entry.unit.has_keyword("Character") for entry in entries])
    return Army(
        name=roster.name or faction_name(faction),
        entries=tuple(replace(entry, joins=joins.get(index)) for index, entry in enumerate(entries)),
        faction=faction_name(faction),
        detachments=detachments_named(roster.heading, faction),
        disposition=disposition_named(roster.heading),
        points_limit=roster.limit or 2000,
        notes=_notes(roster),
    )


def _notes(roster: Roster) -> tuple[str, ...]:
    total = sum(unit.points or 0 for unit in roster.units)
    return (f"{roster.points} != {total}",) if roster.points not in (None, total) else ()


def _entry(listed: Listed, sheet: Datasheet | None, made: Draft, faction: str, abridged: bool) -> Entry:
    models = made.models(abridged)
    name = sheet.heading.name if sheet else listed.name
    points = listed.points or (sheet.heading.points(len(models)) if sheet else 0)
    role = listed.role or (sheet.role if sheet else "bodyguard")
    part = Part(name, role, sheet.heading.key if sheet else "", points, stand_in=sheet is None)
    unit = Unit(
        "-",
        "attacker",
        models,
        name,
        points,
        (part,),
        "undeployed",
        capacity=sheet.capacity if sheet else None,
    )
    problems = list(made.problems)
    if not sheet:
        problems.append("No datasheet has this name.")
    elif made.armoury.unknown or made.armoury.borrowed:
        problems.append(f"Unknown wargear {list(made.armoury.unknown)} {list(made.armoury.borrowed)}")
    likely = () if sheet else suggestions(listed, len(models), made.gear_names, faction)
    return Entry(numbered(unit, slug(name) or "unit"), None, tuple(problems), likely, listed)


def army_units(army: Army, side: Side, taken: Iterable[str] = ()) -> tuple[Unit, ...]:
    """The army's units, not yet deployed, with leaders and support joined to their bodyguards.

    Ids start with the side's letter ("a-boyz", "d-boyz-2") and avoid those that are `taken`.
    """
    used = set(taken)
    copies = Counter(entry.unit.title for entry in army.entries if entry.joins is None)
    seen: Counter[str] = Counter()
    units = []
    for index, entry in enumerate(army.entries):
        if entry.joins is not None:
            continue
        title = entry.unit.title
        seen[title] += 1
        named = replace(entry.unit, name=f"{title} {seen[title]}" if copies[title] > 1 else title)
        unit = attached(named, [other.unit for other in army.entries if other.joins == index])
        unit_id = free_id(f"{side[0]}-{slug(title) or 'unit'}", used)
        used.add(unit_id)
        units.append(numbered(replace(unit, side=side, place="undeployed"), unit_id))
    return tuple(units)


@cache
def sample_army(name: str) -> Army:
    """One of `SAMPLES`."""
    return read_army(assets.read(f"armies/{name}.txt"))
