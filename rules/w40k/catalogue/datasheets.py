"""Datasheets: wh40kdc's units with our corrections, as the models that they field."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz import fuzz

from rules.core.notation import shape_of
from rules.w40k.abilities.wording import capitalised
from rules.w40k.catalogue.corrections import (
    Correction,
    KindEdit,
    Kit,
    ModelEdit,
    Prices,
    Wargear,
    WargearOption,
    bonuses,
    corrected,
    correction,
    edited,
    kits,
)
from rules.w40k.catalogue.data import dataset
from rules.w40k.catalogue.factions import enhancement_key, factions, family
from rules.w40k.catalogue.names import likeness, nearest, stem
from rules.w40k.catalogue.personal import SIZES
from rules.w40k.catalogue.weapons import Arms, amended, profiles_of, weapon_record
from rules.w40k.state.units import Capacity, Model, Profile, Role, estimated_height

_CORE = {
    r"deep-strike": "Deep Strike",
    r"infiltrators": "Infiltrators",
    r"stealth": "Stealth",
    r"lone-operative": "Lone Operative",
    r"fights-first": "Fights First",
    r"hover": "Hover",
    r"super-heavy-walker": "Super-heavy Walker",
    r"scouts-(\d+)": 'Scouts {}"',
    r"feel-no-pain-(\d)(?:-plus)?": "Feel No Pain {}+",
    r"firing-deck-(\d+)": "Firing Deck {}",
    r"deadly-demise-(\d?d\d|\d)": "Deadly Demise {}",
    r"deadly-demise-(d\d)-(?:plus-)?(\d)(?:-.*)?": "Deadly Demise {}+{}",
}
_COMPANION = ModelEdit(keywords=("-Character", "-Epic Hero"))


class Heading(Struct, frozen=True):
    """What is needed to find a datasheet, without the cost of building it."""

    key: str
    """wh40kdc's faction id and unit id: "orks/boyz"."""
    name: str
    faction: str
    armies: tuple[str, ...]
    """The printed names of its faction, and then of that faction's chapters."""
    keywords: tuple[str, ...]
    prices: tuple[tuple[int, int, int], ...]
    """The least and most models of each size, and its points."""

    def points(self, models: int) -> int:
        fitting = [cost for _, most, cost in self.prices if models <= most]
        return min(fitting) if fitting else max((cost for _, _, cost in self.prices), default=0)


class Kind(Struct, frozen=True):
    """One line of a unit's composition."""

    model: Model
    """Unarmed."""
    least: int
    most: int
    gear: tuple[str, ...]
    """The stems of its default wargear."""
    variants: dict[str, tuple[str, ...]] = {}
    """The wargear of each variant that list builders name, by the name's stem."""
    options: frozenset[str] = frozenset()
    """The wargear that it may take."""


class Datasheet(Struct, frozen=True):
    heading: Heading
    kinds: tuple[Kind, ...]
    sizes: tuple[int, int]
    gear: dict[str, Arms]
    """All its wargear, by the stem of its name. What is no weapon has no profiles."""
    renamed: dict[str, str]
    """The stem of each one's name today, by that of a name which older lists give it."""
    options: tuple[WargearOption, ...]
    wargear: dict[str, Wargear]
    """That which changes its bearer."""
    costs: dict[str, int]
    role: Role
    capacity: Capacity | None
    rules: tuple[str, ...]
    """The ids of its abilities that are not core ones."""

    def equipped(self, model: Model, gear: Sequence[str]) -> Model:
        """The model with the base, profile, keywords and core abilities that its wargear gives it."""
        for each in filter(None, (self.wargear.get(key) or bonuses().get(key) for key in gear)):
            model = each.applied(
                replace(model, profile=replace(model.profile, W=model.profile.W + each.wounds))
            )
        return model

    def points(self, models: int, gear: Iterable[str] = (), copy: int = 1, army: str = "") -> int:
        """The cost of the faction `army`'s first, second or later such unit, with all its models' gear."""
        from wh40kdc.data.pricing import host_unit_points

        price: int = host_unit_points(_records()[self.heading.key], models, copy, factions().get(army))
        # An older list may have more models than any price is for.
        price = max(price, price * models // self.sizes[1])
        return price + sum(self.costs.get(key, 0) for key in gear)

    def may_join(self, bodyguard: Heading, enhancements: Iterable[str] = ()) -> bool:
        """Whether it may lead or support that unit. A few enhancements allow more."""
        ids, wanted = _bodyguards(self.heading.key, tuple(enhancements))
        return _id(bodyguard.key) in ids or any(map({*bodyguard.keywords, bodyguard.name}.issuperset, wanted))

    def counts(self, models: int) -> list[int]:
        """How many of each kind a unit of this size has."""
        counts = [0] * len(self.kinds)
        commonest = sorted(range(len(counts)), key=lambda i: (not self.kinds[i].least, -self.kinds[i].most))
        for i in sorted(commonest, key=lambda i: self.kinds[i].least):
            counts[i] = min(self.kinds[i].least, models - sum(counts))
        for i in commonest:
            counts[i] += max(0, min(self.kinds[i].most - counts[i], models - sum(counts)))
        counts[commonest[0]] += models - sum(counts)
        return counts


def _id(key: str) -> str:
    return key.partition("/")[2]


def _tiers(prices: Prices, later: tuple[int, int] | None, host: str = "") -> list[dict[str, object]]:
    """As wh40kdc's pricing reads them."""
    bands = [(1, later[0] - 1, 0), (later[0], None, later[1])] if later else [(1, None, 0)]
    leasts = [min(prices), *(most + 1 for most in prices)]
    return [
        {"models": least, "models_max": most, "cost": cost + extra}
        | {"unit_count_min": first, "unit_count_max": last, "host_faction": host}
        for first, last, extra in bands
        for least, (most, cost) in zip(leasts, prices.items(), strict=False)
    ]


@cache
def _records() -> dict[str, Any]:
    """wh40kdc's units and those that it lacks, with their names, keywords and points corrected."""
    units = (unit.raw for unit in dataset().units.all if unit.raw.get("game_modes") != ["combat-patrol"])
    given = {f"{raw['faction_id']}/{raw['id']}": raw for raw in units}
    records = dict(given)
    for faction, fixes in corrected().items():
        for unit, fix in fixes.datasheets.items():
            old = given.get(key := f"{faction}/{unit}", {})
            blank = {"id": "", "keywords": (), "faction_keywords": (), "profiles": (), "weapon_ids": ()}
            raw = records[key] = dict(blank if fix.whole else given[fix.like or key])
            raw["source"] = {name: raw.get(name) for name in ("id", "faction_id")}
            raw |= {"faction_id": faction, "name": fix.name or raw["name"]}
            raw["aliases"] = [*old.get("aliases", ()), old.get("name", raw["name"])]
            raw["keywords"] = edited(raw["keywords"], fix.keywords)
            if fix.points:
                raw["points"] = _tiers(fix.points, fix.later)
            if fix.allied is not None:
                raw["allied_points"] = [
                    t for host, p in fix.allied.items() for t in _tiers(p, fix.later, host)
                ]
    return records


@cache
def headings() -> dict[str, Heading]:
    chapters_last = sorted(factions(), key=lambda key: len(family(key)))
    armies = {f: tuple(factions()[k]["name"] for k in chapters_last if f in family(k)) for f in factions()}

    def prices(raw: Any) -> tuple[tuple[int, int, int], ...]:
        return tuple(
            (p["models"], p.get("models_max") or p["models"], p["cost"]) for p in raw.get("points", ())
        )

    return {
        key: Heading(
            key,
            raw["name"],
            raw["faction_id"],
            armies[raw["faction_id"]],
            tuple(raw["keywords"]),
            prices(raw),
        )
        for key, raw in _records().items()
    }


@cache
def _by_name() -> dict[str, list[Heading]]:
    found: dict[str, list[Heading]] = {}
    for key, raw in _records().items():
        for name in {stem(name) for name in (raw["name"], *raw.get("aliases", ()))}:
            found.setdefault(name, []).append(headings()[key])
    return found


def named(name: str) -> list[Heading]:
    """Every faction's datasheet of this name."""
    return _by_name().get(stem(name), [])


def search(among: Iterable[Heading], text: str, faction: str = "", most: int = 60) -> list[Heading]:
    """Those whose names are most like the text, and among equals the printed faction's own. Needs no data."""
    wanted = stem(text)

    def score(heading: Heading) -> float:
        name = stem(f"{heading.name} {heading.armies[0]}")
        holds = all(word in name for word in wanted.split())
        own = stem(heading.name)
        return (
            200 * holds
            + fuzz.WRatio(wanted, own)
            + 10 * own.startswith(wanted)
            + 25 * (faction in heading.armies)
        )

    ranked = sorted(
        ((score(heading), heading) for heading in among), key=lambda each: (-each[0], each[1].name)
    )
    # Names that are only like the text are for typing mistakes, so they go when any name holds it.
    least = 200 if ranked and ranked[0][0] >= 200 else 0
    return [heading for points, heading in ranked[:most] if points >= least]


def core_ability(key: str) -> str | None:
    for pattern, printed in _CORE.items():
        if match := re.fullmatch(pattern, key):
            return printed.format(*(value.upper() for value in match.groups()))
    return None


class _Gatherer:
    """Gathers a datasheet's wargear, as wh40kdc names it by id, under the stems of its newest names."""

    def __init__(self, source: Any, fix: Correction) -> None:
        self.source = source
        self.renamed = {stem(old): stem(new) for old, new in fix.renamed.items()}
        self.gone = {stem(name) for name, rows in fix.weapons.items() if not rows}
        self.gear: dict[str, Arms] = {}

    def of_ids(self, ids: Iterable[str]) -> tuple[str, ...]:
        found = []
        for each in ids:
            weapon = weapon_record(each, self.source["faction_id"])
            key = stem(weapon["name"] if weapon else each.removesuffix(f"-{self.source['id']}"))
            if (key := self.renamed.get(key, key)) not in self.gone:
                self.gear.setdefault(key, profiles_of(weapon) if weapon else ())
                found.append(key)
        return tuple(found)

    def of_names(self, names: Iterable[str]) -> tuple[str, ...]:
        """Edits keep their minus."""
        for name in names:
            self.gear.setdefault(stem(name), ())
        return tuple("-" * name.startswith("-") + stem(name) for name in names)

    def options(self, further: Iterable[WargearOption]) -> list[WargearOption]:
        given = [
            WargearOption(
                tuple(
                    filter(None, map(self.of_ids, each.get("replacement_choice") or [each["replacement"]]))
                ),
                self.of_ids(each.get("replaces", ())),
                each["model_constraint"].get("model_name", ""),
            )
            for each in dataset().wargear_options_of(self.source)
        ]
        return [each for each in given if each.choices] + [
            replace(each, choices=tuple(map(self.of_names, each.choices)), lost=self.of_names(each.lost))
            for each in further
        ]


@lru_cache(maxsize=256)
def _bodyguards(key: str, enhancements: tuple[str, ...]) -> tuple[set[str], list[list[str]]]:
    """The ids of the units that it may join, and the sets of keywords that let it join others."""
    fix, taken = correction(key), set(map(enhancement_key, enhancements))
    rules = [r for r in dataset().leader_attachments if r["leader_id"] == _id(key) and not fix.whole]
    ids = {*edited(chain(*(rule["eligible_bodyguard_ids"] for rule in rules)), fix.leads)}
    for each in dataset().enhancements.all if taken else ():
        if "attachment_bodyguard_ids" in each and enhancement_key(each["name"]) in taken:
            ids.update(each["attachment_bodyguard_ids"])
    return ids, list(filter(None, (rule.get("eligible_bodyguard_keywords") for rule in rules)))


@cache
def datasheet(key: str) -> Datasheet:
    raw, fix = _records()[key], correction(key)
    source = raw.get("source", raw)
    armoury = _Gatherer(source, fix)
    every, options = armoury.of_ids(raw["weapon_ids"]), armoury.options(fix.options)
    optional = {key for option in options for key in chain(*option.choices)}
    ids = [each for each in raw.get("ability_ids", ()) if each not in corrected()[raw["faction_id"]].strays]
    lines = {stem(name): line for name, line in fix.models.items()}
    rows = _composition(raw, source, fix)
    models = list(_models(key, rows, tuple(filter(None, map(core_ability, ids)))))
    names = {stem(model.name): model.name for model in models}
    options = [replace(each, model=names.get(stem(each.model), "")) for each in options]
    kinds = []
    for row, model in zip(rows, models, strict=True):
        line = lines.get(stem(row["name"]), KindEdit())
        listed = row.get("default_weapon_ids")
        usual = [key for key in every if key not in optional] if listed is None else armoury.of_ids(listed)
        own = (each for each in options if each.model in ("", model.name))
        least, most = line.count or fix.count or (row["min"], row["max"])
        kinds.append(
            Kind(
                model,
                least,
                most,
                edited(usual, armoury.of_names((*fix.gear, *line.gear))),
                {stem(v["name"]): armoury.of_ids(v["weapon_ids"]) for v in row.get("loadout_variants", ())},
                frozenset(key for option in own for key in chain(*option.choices)),
            )
        )
    costs = {
        key: each["cost"]
        for each in raw.get("wargear_costs", ())
        for key in armoury.of_ids([each["item_id"]])
    }
    costs |= zip(armoury.of_names(fix.costs), fix.costs.values(), strict=True)
    wargear = dict(zip(armoury.of_names(fix.wargear), fix.wargear.values(), strict=True))
    gear = armoury.gear
    gear |= {
        stem(name): amended(name, gear.get(stem(name), ()), new) for name, new in fix.weapons.items() if new
    }
    sizes = [size for price in headings()[key].prices for size in price[:2]]
    if not fix.points:
        sizes += raw["model_count"].values()
    given = raw.get("transport_capacity")
    return Datasheet(
        heading=headings()[key],
        kinds=tuple(replace(kind, gear=_with_melee(kind.gear, gear)) for kind in kinds),
        sizes=(min(sizes), max(sizes)),
        gear=gear,
        renamed=armoury.renamed,
        options=tuple(options),
        wargear=wargear,
        costs=costs,
        role=fix.role or raw.get("attachment_role") or "bodyguard",
        capacity=fix.capacity
        or (given and Capacity(given["capacity"], bars=tuple(given.get("exclusion_keywords", ())))),
        rules=tuple(
            r
            for r in ids
            if not core_ability(r) and r not in ("leader", "support") and stem(r) not in wargear
        ),
    )


def weapons_of(keys: Iterable[str]) -> list[Arms]:
    """Every weapon of those of these datasheets that the data still has."""
    found = {arms: None for key in keys if key in headings() for arms in datasheet(key).gear.values() if arms}
    return sorted(found, key=lambda arms: (arms[0].melee, arms[0].name))


def _composition(raw: Any, source: Any, fix: Correction) -> list[Any]:
    rows = list((dataset().unit_composition_of(source) or {}).get("models", ()))
    if not rows and not fix.whole:
        rows = [{"name": raw["profiles"][0]["name"], **raw["model_count"]}]
    # Some profiles have no line in the composition, but lists from other printings field them.
    names = [each["name"] for each in raw["profiles"]]
    fielded = [_profile_for(row, raw["profiles"]) for row in rows]
    spare = [name for name in names if _profile_for({"name": name}, raw["profiles"]) not in fielded]
    for name in (*spare, *(name for name, line in fix.models.items() if line.count)):
        if all(stem(name) != stem(row["name"]) for row in rows):
            rows.append({"name": name, "min": 0, "max": 0, "default_weapon_ids": ()})
    # wh40kdc takes some wargear for a model.
    return [row for row in rows if stem(row["name"]) not in map(stem, fix.wargear)]


def _with_melee(defaults: tuple[str, ...], gear: dict[str, Arms]) -> tuple[str, ...]:
    """A few compositions forget the melee weapon. The plainest on the datasheet stands for it."""
    melee = [key for key, arms in gear.items() if any(weapon.melee for weapon in arms)]
    if not melee or set(melee) & set(defaults):
        return defaults
    return (*defaults, min(melee, key=lambda key: (gear[key][0].S, -gear[key][0].AP)))


def _profile_for(row: Any, profiles: Any) -> Profile:
    if not profiles:
        return Profile()
    by_name = {stem(each["name"]): each for each in profiles}
    name = row.get("profile_name") or row["name"]
    raw = by_name.get(nearest(name, by_name, 90) or "") or max(
        profiles,
        key=lambda each: (fuzz.token_set_ratio(stem(name), stem(each["name"])), likeness(name, each["name"])),
    )
    return Profile(
        float(raw["M"]),
        *(raw[stat] for stat in ("T", "Sv", "W", "Ld", "OC")),
        *(raw.get(save) for save in ("invuln_sv", "invuln_sv_ranged", "invuln_sv_melee")),
    )


def _base(size: Any) -> str | None:
    if size and size["shape"] == "round":
        return f"{size['diameter']:g}"
    if size and size["shape"] == "oval":
        return f"{size['width']:g}x{size['length']:g}"
    return None


def _models(key: str, rows: Sequence[Any], abilities: tuple[str, ...]) -> Iterator[Model]:
    """The data gives keywords for the whole unit, but a character's companions are not characters."""
    raw, fix, kit = _records()[key], correction(key), kits().get(_id(key), Kit())
    lines = {stem(name): line for name, line in fix.models.items()}
    profiles = [_profile_for(row, raw["profiles"]) for row in rows]
    namesakes = [stem(row["name"]) == stem(raw["name"]) for row in rows]
    toughest = [max(each.W for each in profiles) == profile.W for profile in profiles]
    if "Epic Hero" not in raw["keywords"]:
        toughest = [index == toughest.index(True) for index in range(len(rows))]
    for row, profile, foremost in zip(rows, profiles, namesakes if any(namesakes) else toughest, strict=True):
        line, name = lines.get(stem(row["name"]), KindEdit()), capitalised(row["name"])
        printed = line.base or fix.base or _base(row.get("base_size_mm")) or _base(raw.get("base_size_mm"))
        keywords = (*raw["keywords"], *raw["faction_keywords"])
        model = fix.applied(
            Model("-", (0.0, 0.0), name=name, profile=profile, keywords=keywords, abilities=abilities)
        )
        model = line.applied(model if foremost else _COMPANION.applied(model))
        base = kit.base or printed or "32"
        estimates = {"base": base != printed, "height": True, "silhouette": kit.silhouette}
        yield replace(
            model,
            base=base,
            silhouette=kit.silhouette,
            height=kit.height or estimated_height(model.keywords, shape_of(base)),
            estimated=tuple(size for size in SIZES if estimates[size]),
            space=line.space or fix.space or 1,
        )
