"""What differs from wh40kdc in each faction's newest datasheets, and each kit's size: assets/datasheets.

A faction's file is a `Faction`, under wh40kdc's ids. The figures are those of the publisher's release 995.
Bases are the Base Size Guide's, except where a codex or the app is newer, as for the Red Corsairs. A FRAME
skimmer has its hull in place of its flying base. What a codex dropped stays, so that older lists read.
"""

from collections.abc import Iterable
from functools import cache
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

import assets
from rules.w40k.catalogue.names import stem
from rules.w40k.state.units import Capacity, Model, Profile, Role, Weapon, folded

Figures = dict[Literal["M", "T", "Sv", "W", "Ld", "OC", "InSv", "InSv_ranged", "InSv_melee"], int]
WeaponFigures = dict[Literal["range", "A", "skill", "S", "AP", "D"], int | str]
Prices = dict[int, int]
"""The points of a unit of up to so many models."""


def edited(names: Iterable[str], edits: Iterable[str]) -> tuple[str, ...]:
    """Each edit adds a name, or removes one if it starts with a minus."""
    gone = {folded(edit) for edit in edits if edit.startswith("-")}
    return (*(name for name in names if folded(name) not in gone), *(e for e in edits if e[0] != "-"))


class _Strict(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class WeaponRow(_Strict, frozen=True, array_like=True):
    """One profile of a weapon, in the order printed. A skill of 0 is none."""

    range: float | Literal["melee"]
    A: int | str
    skill: int
    S: int
    AP: int
    D: int | str
    abilities: str = ""
    mode: str = ""


class WargearOption(_Strict, frozen=True):
    """One of a datasheet's wargear options. In a `Datasheet`, wargear is named by its stem."""

    choices: tuple[tuple[str, ...], ...]
    """All the wargear of one of these is gained."""
    lost: tuple[str, ...] = ()
    """All of this is given up."""
    model: str = ""
    """The name of the kind that may take it, or none for any."""


class ModelEdit(_Strict, frozen=True):
    """To a model. Lists of names are edits, and an invulnerable save of 0 is none."""

    profile: Figures = {}
    base: str = ""
    keywords: tuple[str, ...] = ()
    abilities: tuple[str, ...] = ()

    def applied(self, model: Model) -> Model:
        figures = {name: value or None if "InSv" in name else value for name, value in self.profile.items()}
        return replace(
            model,
            profile=msgspec.convert(asdict(model.profile) | figures, Profile) if figures else model.profile,
            base=self.base or model.base,
            keywords=tuple(dict.fromkeys(edited(model.keywords, self.keywords))),
            abilities=tuple(dict.fromkeys(edited(model.abilities, self.abilities))),
        )


class Wargear(ModelEdit, frozen=True):
    """What a piece of wargear does for its bearer."""

    wounds: int = 0
    """Added for each one carried."""
    weapon: Weapon | None = None


class KindEdit(ModelEdit, frozen=True):
    """To one line of a unit's composition, or a further line if it has a `count` and a new name."""

    count: tuple[int, int] | None = None
    gear: tuple[str, ...] = ()
    space: int = 0
    """The room that each model takes in a transport."""


class Correction(KindEdit, frozen=True):
    """To a datasheet. What it has as a `KindEdit` holds for all its models."""

    name: str = ""
    """The old name still finds it."""
    whole: bool = False
    """It is all given here, and nothing is taken from wh40kdc."""
    like: str = ""
    """The key of the datasheet that it starts as a copy of, where wh40kdc lacks it."""
    points: Prices = {}
    later: tuple[int, int] | None = None
    """From which copy of the unit it costs more, and by how much."""
    allied: dict[str, Prices] | None = None
    """Its points in other armies, by their faction or its keyword."""
    costs: dict[str, int] = {}
    """The points for each piece of wargear."""
    role: Role | None = None
    leads: tuple[str, ...] = ()
    doubles: bool = False
    """A unit that it is part of may have one more leader or support."""
    capacity: Capacity | None = None
    models: dict[str, KindEdit] = {}
    renamed: dict[str, str] = {}
    """Wargear, from its old name to its new."""
    weapons: dict[str, WeaponFigures | tuple[WeaponRow, ...]] = {}
    """Some figures of all a weapon's profiles, or the profiles in full. None at all removes it."""
    wargear: dict[str, Wargear] = {}
    options: tuple[WargearOption, ...] = ()
    """Further ones."""


class Faction(_Strict, frozen=True):
    detachments: dict[str, dict[str, int]] = {}
    """Each one's enhancements, with their points."""
    wargear: dict[str, Wargear] = {}
    """What any of its datasheets may carry."""
    misspelt: dict[str, str] = {}
    """Enhancements as wh40kdc and some lists write them, with their printed names."""
    granted: dict[str, Weapon] = {}
    """The weapon that each of these enhancements gives its bearer."""
    strays: tuple[str, ...] = ()
    """Rules that wh40kdc gives its datasheets by mistake."""
    datasheets: dict[str, Correction] = {}


class Kit(_Strict, frozen=True):
    datasheets: tuple[str, ...] = ()
    base: str | None = None
    height: float | None = None
    silhouette: str | None = None


class _Kits(_Strict, frozen=True):
    about: str
    kits: tuple[Kit, ...]


@cache
def corrected() -> dict[str, Faction]:
    """By wh40kdc's id of the faction."""
    return {
        name.removesuffix(".toml"): msgspec.toml.decode(assets.read(f"datasheets/{name}"), type=Faction)
        for name in assets.names("datasheets")
        if name.endswith(".toml")
    }


def correction(key: str) -> Correction:
    """That of the datasheet with this key, such as "orks/boyz"."""
    faction, _, unit = key.partition("/")
    return corrected().get(faction, Faction()).datasheets.get(unit, Correction())


@cache
def kits() -> dict[str, Kit]:
    every = msgspec.json.decode(assets.read("datasheets/kits.json"), type=_Kits).kits
    return {key: kit for kit in every for key in kit.datasheets}


@cache
def bonuses() -> dict[str, Wargear]:
    """The wargear that any datasheet of a faction may carry, by the stem of its name."""
    return {stem(name): each for faction in corrected().values() for name, each in faction.wargear.items()}
