"""A model's weapons, as a table to type in."""

import re
from collections import Counter
from collections.abc import Iterable

from PySide6.QtWidgets import (
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
)

from desktop.setup.armies.widgets import listed
from desktop.shell.widgets import tip
from rules.core.stored import InputError
from rules.record.reading import typed
from rules.w40k.state.units import Weapon

COLUMNS = {
    "×": (30, "How many each model carries"),
    "Weapon": (190, "Its name"),
    "Range": (54, 'Inches, or "melee"'),
    "A": (48, "Attacks: a number, or dice such as D6+1"),
    "Skill": (44, "BS or WS; empty for a weapon that hits automatically"),
    "S": (34, "Strength"),
    "AP": (36, "Armour Penetration"),
    "D": (48, "Damage: a number, or dice"),
    "Abilities": (150, "With commas between, such as: Rapid Fire 1, Anti-Vehicle 4+"),
    "Profile of": (90, "Rows with the same word here are one weapon, which uses one of them at a time"),
}


class WeaponTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__(0, len(COLUMNS))
        self.setToolTip("Each model's weapons. Type in a cell to change it")
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(24)
        self.horizontalHeader().setMinimumSectionSize(24)
        for index, (name, (width, tooltip)) in enumerate(COLUMNS.items()):
            self.setHorizontalHeaderItem(index, heading := QTableWidgetItem(name))
            heading.setToolTip(tip(tooltip))
            self.setColumnWidth(index, width)
        self.horizontalHeader().setSectionResizeMode(8, QHeaderView.ResizeMode.Stretch)
        self._shown: tuple[Weapon, ...] = ()

    def show_weapons(self, weapons: tuple[Weapon, ...]) -> None:
        self._shown = weapons
        self.setRowCount(0)
        self.add(weapons)

    def add(self, weapons: Iterable[Weapon]) -> None:
        for w, count in Counter(weapons).items():
            row = self.rowCount()
            self.insertRow(row)
            reach, skill = "melee" if w.melee else f"{w.inches:g}", f"{w.skill}+" if w.skill else ""
            cells = (count, w.name, reach, w.A, skill, w.S, w.AP, w.D, ", ".join(w.abilities), w.choice)
            for place, cell in enumerate(cells):
                self.setItem(row, place, QTableWidgetItem(str(cell)))

    def weapons(self) -> tuple[Weapon, ...]:
        read = tuple(weapon for row in range(self.rowCount()) for weapon in self._read(row))
        return self._shown if Counter(read) == Counter(self._shown) else read

    def _read(self, row: int) -> list[Weapon]:
        cells = (self.item(row, place) for place in range(len(COLUMNS)))
        count, name, reach, a, skill, s, ap, d, abilities, choice = (
            c.text().strip() if c else "" for c in cells
        )
        piercing = _figure(ap or "0")
        written = {
            "name": name or "Weapon",
            "range": "melee" if reach.lower() in ("melee", "") else _figure(reach),
            "A": _figure(a),
            "skill": None if skill.lower() in ("", "-", "–", "n/a") else _figure(skill),
            "S": _figure(s),
            "AP": -abs(piercing) if isinstance(piercing, int) else piercing,
            "D": _figure(d),
            "abilities": listed(abilities),
            "choice": choice,
        }
        try:
            copies = _figure(count or "1")
            if not isinstance(copies, int) or not 0 <= copies <= 99:
                raise InputError("the number carried must be from 0 to 99")
            return [typed(written, Weapon)] * copies
        except InputError as error:
            self.setCurrentCell(row, 1)
            raise InputError(f"{written['name']}: {error}") from error


def _figure(text: str) -> int | float | str:
    """As a datasheet prints it: 24", 3+ or D6+1."""
    plain = text.rstrip('+"”″').replace(",", ".").replace("−", "-")
    if re.fullmatch(r"-?[0-9]{1,6}", plain):
        return int(plain)
    return float(plain) if re.fullmatch(r"[0-9]{0,6}\.[0-9]{1,6}", plain) else text.upper()
