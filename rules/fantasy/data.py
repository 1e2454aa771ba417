"""The editable data file: the rules' numbers, the weapons and the troops."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import assets
from rules.core.stored import InputError, Stored, home
from rules.fantasy.position import Numbers, Weapon
from rules.record.reading import MEGABYTE, check_format, naming, parse_json, read_bytes, refuse_unknown, typed
from rules.record.writing import make_folder, write_atomically

FORMAT = 1
NAME = "fantasy.json"


class Data(Stored, frozen=True):
    numbers: Numbers
    weapons: tuple[Weapon, ...]
    troops: tuple[dict[str, Any], ...]
    """Each is written as a game's file writes a unit."""
    about: str = ""
    unconfirmed: tuple[str, ...] = ()
    meanings: tuple[str, ...] = ()

    def weapon(self, name: str, place: str) -> Weapon:
        return self.weapons[_index([each.name for each in self.weapons], name, place, "weapon")]

    def troop(self, name: str, place: str) -> dict[str, Any]:
        return self.troops[_index(self.troop_names, name, place, "troop")]

    @property
    def troop_names(self) -> list[str]:
        return [str(each.get("name", "")) for each in self.troops]


def _index(names: list[str], name: str, place: str, noun: str) -> int:
    for index, each in enumerate(names):
        if each.casefold() == name.strip().casefold():
            return index
    raise InputError(str(refuse_unknown(name, names, place)).replace(" key ", f" {noun} "))


def data() -> Data:
    """The player's own copy, if they have one."""
    path = home() / NAME
    with naming(path):
        return _read(read_bytes(path, MEGABYTE) if path.exists() else assets.read(NAME))


def own_copy() -> Path:
    """Makes the player's copy, unless it is there already."""
    path = home() / NAME
    if not path.exists():
        make_folder(path.parent)
        write_atomically(path, assets.read(NAME))
    return path


@lru_cache(maxsize=2)
def _read(written: bytes) -> Data:
    table = parse_json(written)
    check_format(table, FORMAT)
    return typed(table, Data)
