"""An army: the entries of its list, each a unit of its own until it goes into a game."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from rules.catalogue.lists.listed import Listed
from rules.table.units import Unit


class Entry(Struct, frozen=True):
    unit: Unit
    """It has one part."""
    joins: int | None = None
    """The place in the army of the bodyguard that it is attached to."""
    problems: tuple[str, ...] = ()
    suggestions: tuple[str, ...] = ()
    """The keys of datasheets that it may be."""
    listed: Listed | None = None
    """As the list wrote it, so that it can be matched again."""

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
    notes: tuple[str, ...] = ()
    """Problems of the list as a whole."""

    @property
    def points(self) -> int:
        return sum(entry.unit.points for entry in self.entries)

    @property
    def models(self) -> int:
        return sum(len(entry.unit.models) for entry in self.entries)

    @property
    def problems(self) -> tuple[str, ...]:
        own = (f"{entry.name}: {problem}" for entry in self.entries for problem in entry.problems)
        return (*self.notes, *own)

    def with_entry(self, index: int, entry: Entry) -> "Army":
        """At the end, if `index` is one past the last."""
        return replace(self, entries=(*self.entries[:index], entry, *self.entries[index + 1 :]))

    def without(self, index: int) -> "Army":
        def moved(joins: int | None) -> int | None:
            return None if joins is None or joins == index else joins - (joins > index)

        kept = (entry for i, entry in enumerate(self.entries) if i != index)
        return replace(self, entries=tuple(replace(entry, joins=moved(entry.joins)) for entry in kept))


def numbered(unit: Unit, unit_id: str) -> Unit:
    models = tuple(replace(model, id=f"{unit_id}.{index}") for index, model in enumerate(unit.models))
    return replace(unit, id=unit_id, models=models)


def free_id(wanted: str, taken: Iterable[str]) -> str:
    used = set(taken)
    return next(
        each for n in range(1, len(used) + 2) if (each := f"{wanted}-{n}" if n > 1 else wanted) not in used
    )


def attached(bodyguard: Unit, others: Sequence[Unit]) -> Unit:
    """One unit of them all (19.01). Models keep their ids."""
    unit = bodyguard
    for other in others:
        parts = tuple(
            replace(part, role="leader") if part.role == "bodyguard" else part for part in other.parts
        )
        unit = replace(
            unit,
            name=f"{unit.title} + {other.title}",
            points=unit.points + other.points,
            parts=unit.parts + parts,
            models=unit.models + tuple(replace(m, part=m.part + len(unit.parts)) for m in other.models),
            effects=tuple(dict.fromkeys(unit.effects + other.effects)),
        )
    return unit
