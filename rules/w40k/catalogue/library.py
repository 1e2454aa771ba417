"""Army files, which hold every edit and effect, and the player's library of them."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from rules.core.stored import InputError, Stored, home
from rules.record.reading import check_format, naming, parse_json, read_bytes, typed
from rules.record.writing import ARMY_SUFFIX, same_file, unused
from rules.w40k.catalogue.army import Army, Entry
from rules.w40k.catalogue.fielding import numbered, parts_of
from rules.w40k.catalogue.names import stem
from rules.w40k.catalogue.personal import FORMAT, write_own
from rules.w40k.state.rules import Rule
from rules.w40k.state.units import Count, Hint
from rules.w40k.state.units_file import read_units, write_unit

_HEADING = ("name", "faction", "detachments", "disposition", "points_limit", "hints", "rules")


class _Written(Stored, frozen=True):
    units: list[Any]
    name: str = ""
    faction: str = ""
    detachments: tuple[str, ...] = ()
    disposition: str = ""
    points_limit: Count = 2000
    hints: tuple[Hint, ...] = ()
    rules: tuple[Rule, ...] = ()
    attached: dict[str, str] = {}
    """The id of each attached leader, and that of its bodyguard."""


def write_army(army: Army, path: Path) -> None:
    write_own(path, "army", written_army(army))


def written_army(army: Army) -> Stored:
    ids = [f"unit-{index + 1}" for index in range(len(army.entries))]
    return _Written(
        [write_unit(numbered(entry.unit, own)) for entry, own in zip(army.entries, ids, strict=True)],
        attached={ids[i]: ids[each.joins] for i, each in enumerate(army.entries) if each.joins is not None},
        **{name: getattr(army, name) for name in _HEADING},
    )


def decode_army(data: dict[str, Any]) -> Army:
    check_format(data, FORMAT)
    return army_from(data.get("army"))


def army_from(given: object) -> Army:
    written = typed(given, _Written, "army")
    units = read_units(written.units)
    places = {unit.id: index for index, unit in enumerate(units)}
    for leader, guard in written.attached.items():
        if leader not in places or guard not in places or guard in written.attached:
            raise InputError(f'army.attached: "{leader[:40]}" cannot be attached to "{guard[:40]}"')
    entries = tuple(
        Entry(
            msgspec.structs.replace(unit, parts=parts_of(unit), place="undeployed", aboard=None),
            places.get(written.attached.get(unit.id, "")),
            ("It is a stand-in: check its base, profile and weapons.",) * parts_of(unit)[0].stand_in,
        )
        for unit in units
    )
    return Army(entries=entries, **{name: getattr(written, name) for name in _HEADING})


def load_army(path: Path) -> Army:
    with naming(path):
        return decode_army(parse_json(read_bytes(path)))


def library() -> list[Path]:
    return sorted((home() / "armies").glob(f"*{ARMY_SUFFIX}"), key=lambda path: path.name.casefold())


def file_name(army: Army) -> str:
    plain = "".join(c if c.isalnum() or c in " -_'’&+," else " " for c in army.name)
    return (" ".join(plain.split())[:60].strip() if stem(army.name) else "Army") + ARMY_SUFFIX


def keep_army(army: Army, path: Path | None = None) -> Path:
    """Saves to the library: over `path`, which takes up a new name, or else beside any army of that name."""
    if path is None:
        write_army(army, path := unused(home() / "armies" / file_name(army)))
        return path
    renamed = _name_in(path) not in (army.name, None)
    write_army(army, path)
    return _filed_under(path, army) if renamed else path


def _filed_under(path: Path, army: Army) -> Path:
    wanted = path.with_name(file_name(army))
    try:
        return path.rename(wanted if same_file(path, wanted) else unused(wanted))
    except OSError as error:
        raise InputError(f"{path}: cannot be renamed: {error.strerror or error}") from error


def _name_in(path: Path) -> str | None:
    try:
        return load_army(path).name
    except InputError:
        return None


def saved_as(name: str) -> Path | None:
    """The library's army that goes by this name."""
    wanted = file_name(Army(name)).casefold()
    return next((path for path in library() if path.name.casefold() == wanted), None)


def checked_title(name: str) -> str:
    if not stem(name):
        raise InputError("An army’s name needs a letter or a digit.")
    return " ".join(name.split())


def rename_army(path: Path, name: str) -> Path:
    name = checked_title(name)
    if saved_as(name) not in (None, path):
        raise InputError(f"You already have an army called {name}.")
    write_army(army := msgspec.structs.replace(load_army(path), name=name), path)
    return _filed_under(path, army)


def update_army(army: Army, path: Path) -> Path:
    """Over a saved army, with one from the table, which does not know its list's disposition."""
    with suppress(InputError):
        army = msgspec.structs.replace(army, disposition=army.disposition or load_army(path).disposition)
    return keep_army(army, path)
