"""An army: the entries of its list, each a unit of its own until it goes into a game."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from rules.w40k.catalogue.corrections import correction
from rules.w40k.catalogue.datasheets import Heading
from rules.w40k.catalogue.lists.listed import Listed
from rules.w40k.state.rules import Rule
from rules.w40k.state.units import Hint, Model, Part, Unit


def weapon_names(model: Model) -> list[str]:
    """A name for each weapon that it carries, however many profiles the weapon has."""
    chosen = {(w.choice, w.melee): w for w in model.weapons if w.choice}
    single = [*chosen.values(), *(weapon for weapon in model.weapons if not weapon.choice)]
    ranged, melee = (
        Counter(re.split(" [-–] ", w.name)[0] for w in single if w.melee == fights)
        for fights in (False, True)
    )
    return sorted((ranged | melee).elements())


def loadout_lines(unit: Unit) -> list[str]:
    """A line for each group of like models, with their base and weapons."""

    def described(model: Model) -> str:
        arms = (f"{n} × {name}" if n > 1 else name for name, n in Counter(weapon_names(model)).items())
        return f"{model.name} ({base_name(model)} mm): {', '.join(arms) or 'unarmed'}"

    return [f"{many} × {line}" for line, many in Counter(map(described, unit.models)).items()]


def base_name(model: Model) -> str:
    return "≈ " * ("base" in model.estimated) + (model.base if isinstance(model.base, str) else "outline")


def next_title(name: str, taken: Container[str], least: int = 1) -> str:
    return next(title for number in count(least) if (title := f"{name} {number}") not in taken)


class Bodyguards(Struct, frozen=True):
    """Whom a leader or support may join (19.01). Asking it loads no datasheets."""

    leader: Part
    datasheets: frozenset[str]

    def fit(self, parts: Sequence[Part]) -> bool:
        """Cryptothralls join a unit for the sake of its leader. A unit with no datasheet may be any."""
        keys = [part.datasheet for part in parts] or [""]
        return not self.datasheets.isdisjoint(keys) or (bool(self.datasheets) and not keys[0])

    def have_room(self, parts: Sequence[Part]) -> bool:
        """One leader and one support, unless a datasheet allows another, which is then never its twin."""
        rivals = [part.datasheet for part in parts[1:] if part.role == self.leader.role]
        further = sum(correction(part.datasheet).doubles for part in (self.leader, *parts))
        return len(rivals) <= further and self.leader.datasheet not in rivals


def may_join(bodyguards: Bodyguards | None, *units: Unit) -> bool:
    """Whether it may join the attached unit that these make up, the bodyguard first."""
    parts = [part for unit in units for part in unit.parts]
    return bodyguards is None or (bodyguards.fit(parts) and bodyguards.have_room(parts))


class Entry(Struct, frozen=True):
    unit: Unit
    """It has one part."""
    joins: int | None = None
    """The place in the army of the bodyguard that it is attached to."""
    problems: tuple[str, ...] = ()
    suggestions: tuple[Heading, ...] = ()
    """Datasheets that it may be."""
    listed: Listed | None = None
    """As the list wrote it, so that it can be matched again."""
    bodyguards: Bodyguards | None = None
    """None where it has no datasheet."""

    @property
    def name(self) -> str:
        return self.listed.name if self.listed else self.unit.title

    @property
    def resolved(self) -> bool:
        return not self.unit.parts[0].stand_in


class Army(Struct, frozen=True):
    name: str = ""
    entries: tuple[Entry, ...] = ()
    faction: str = ""
    """As printed."""
    detachments: tuple[str, ...] = ()
    disposition: str = ""
    """wh40kdc's id of the force disposition that the list names."""
    points_limit: int = 2000
    hints: tuple[Hint, ...] = ()
    rules: tuple[Rule, ...] = ()
    """Its army and detachment rules, and its stratagems."""
    notes: tuple[str, ...] = ()
    """Problems of the list as a whole."""

    @property
    def points(self) -> int:
        return sum(entry.unit.points for entry in self.entries)

    @property
    def disposition_name(self) -> str:
        return self.disposition.replace("-", " ").title().replace(" And ", " and ").replace(" The ", " the ")

    @property
    def models(self) -> int:
        return sum(len(entry.unit.models) for entry in self.entries)

    @property
    def titles(self) -> list[str]:
        """A name for each entry that no other has: copies are numbered."""
        given = [entry.unit.title for entry in self.entries]
        copies, titles = Counter(given), list[str]()
        for title in given:
            titles.append(next_title(title, {*given, *titles}) if copies[title] > 1 else title)
        return titles

    def joined(self, index: int, but: Entry) -> list[Unit]:
        """The bodyguard at this place, and its other leaders."""
        leaders = (each for each in self.entries if each.joins == index and each is not but)
        return [each.unit for each in (self.entries[index], *leaders)]

    def problems_of(self, entry: Entry) -> tuple[str, ...]:
        if entry.joins is None or entry.bodyguards is None:
            return entry.problems
        units = self.joined(entry.joins, entry)
        parts = [part for unit in units for part in unit.parts]
        if not entry.bodyguards.fit(parts):
            return (*entry.problems, f"Its datasheet does not let it join {units[0].title}.")
        if not entry.bodyguards.have_room(parts):
            return (*entry.problems, f"{units[0].title} has more leaders or supports than it may take.")
        return entry.problems

    @property
    def problems(self) -> tuple[str, ...]:
        own = (f"{entry.name}: {problem}" for entry in self.entries for problem in self.problems_of(entry))
        return (*self.notes, *own)

    def with_entry(self, index: int, entry: Entry) -> "Army":
        """At the end, if `index` is one past the last."""
        return replace(self, entries=(*self.entries[:index], entry, *self.entries[index + 1 :]))

    def without(self, index: int) -> "Army":
        def moved(joins: int | None) -> int | None:
            return None if joins is None or joins == index else joins - (joins > index)

        kept = (entry for i, entry in enumerate(self.entries) if i != index)
        return replace(self, entries=tuple(replace(entry, joins=moved(entry.joins)) for entry in kept))
