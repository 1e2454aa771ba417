"""A target for each of a unit's weapons, or for each model's."""

from collections import Counter
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QSizePolicy, QSpinBox, QWidget

from desktop.shell.fields import combo, tick_box
from desktop.shell.layout import clear, row, stack
from desktop.shell.widgets import label, tip
from rules.w40k.rulings.attacks.declarations import Aim, Attacker, Declaration
from rules.w40k.state.units import Model, Weapon

Carried = tuple[Model, int]


def _profile(weapon: Weapon) -> str:
    reach = "Melee" if weapon.melee else f'{weapon.inches:g}"'
    skill = f"{weapon.skill}+" if weapon.skill else "–"
    figures = f"{reach}, A{weapon.A}, {skill}, S{weapon.S}, AP{weapon.AP}, D{weapon.D}"
    return f"{weapon.name}\n{figures}\n{', '.join(weapon.abilities)}".strip()


class WeaponRows(QWidget):
    edited = Signal(object)
    """With the new Declaration."""

    def __init__(self, attacker: Attacker) -> None:
        super().__init__()
        self._attacker = attacker
        self._declaration = Declaration(attacker.manners[0])
        self._rows: list[tuple[list[Carried], QComboBox]] = []
        self.shares: dict[tuple[str, int], dict[str, QSpinBox]] = {}
        """For a model's melee weapon, how many of its attacks go at each unit that it reaches."""
        text = "Model by model" + ", and split attacks" * (attacker.occasion == "fight")
        self.by_model = tick_box(text, "Give each model's weapons their own targets, and split melee attacks")
        tooltip = "Indirect Fire weapons need no sight, but hit far worse (10.07)"
        self._indirect = tick_box("Indirect fire", tooltip, run=self._set_manner)
        self.by_model.toggled.connect(self._build)
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(3)
        for index in (0, 1):
            self._grid.setColumnStretch(index, 1)
        stack(self, row(self.by_model, self._indirect), self._grid)
        self._indirect.setVisible("indirect" in attacker.manners)
        self._build()

    def _build(self) -> None:
        clear(self._grid)
        attacker, singly = self._attacker, self.by_model.isChecked()
        alike: dict[object, list[Carried]] = {}
        for model, index in attacker.weapons:
            key = (model.id, index) if singly else (model.weapons[index], model in attacker.lenders)
            alike.setdefault(key, []).append((model, index))
        self._rows, self.shares = [], {}
        for members in alike.values():
            model, index = members[0]
            name = model.weapons[index].name + (" (passenger)" if model in attacker.lenders else "")
            title = label(
                f"{attacker.name_of(model)}: {name}" if singly else f"{len(members)} × {name}",
                style="font-size: 12px",
            )
            title.setToolTip(tip(_profile(model.weapons[index])))
            box = combo(f"The target for {name}")
            box.activated.connect(partial(self._aim, len(self._rows)))
            line = self._grid.rowCount()
            self._grid.addWidget(title, line, 0)
            self._grid.addWidget(box, line, 1)
            if singly and attacker.occasion == "fight":
                self._add_shares(members[0])
            self._rows.append((members, box))
        self.show_declaration(self._declaration)

    def _add_shares(self, carried: Carried) -> None:
        (model, index), offers = carried, self._attacker.offers()
        reached = [offer.target for offer in offers if self._able([carried], offer.target.id)]
        if len(reached) < 2:
            return
        self.shares[model.id, index] = {}
        for target in reached:
            spin = QSpinBox(prefix="but ", suffix=f" at {target.title}")
            spin.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            spin.setToolTip(tip(f"How many of its attacks go at {target.title} instead (04.03.02)"))
            spin.valueChanged.connect(partial(self._aim, len(self._rows)))
            self._grid.addWidget(spin, self._grid.rowCount(), 0, 1, 2)
            self.shares[model.id, index][target.id] = spin

    def _able(self, members: list[Carried], target: str) -> list[Carried]:
        aiming = self._attacker.aiming(self._attacker.position.unit(target), self._declaration.manner)
        return [each for each in members if aiming.refusal(*each) is None]

    def show_declaration(self, declaration: Declaration) -> None:
        self._declaration = declaration
        self._indirect.setChecked(declaration.manner == "indirect")
        whole = {(aim.model, aim.weapon): aim.target for aim in declaration.aims if not aim.attacks}
        targets = [o.target for o in self._attacker.offers() if o.shots or o.target.id in declaration.targets]
        for members, box in self._rows:
            used = Counter(whole[model.id, index] for model, index in members if (model.id, index) in whole)
            box.clear()
            box.addItem("Not used", "")
            for target in targets:
                count = used[target.id] or len(self._able(members, target.id))
                some = f"{count} at " if 0 < count < len(members) else ""
                box.addItem(f"{some}{target.title}" if count else f"✕ {target.title}", target.id)
            if len(used) > 1:
                box.addItem("Several targets", None)
            box.setCurrentIndex(box.count() - 1 if len(used) > 1 else box.findData(next(iter(used), "")))
            box.view().setMinimumWidth(box.view().sizeHintForColumn(0))
        for weapon, spins in self.shares.items():
            self._show_shares(weapon, spins, whole.get(weapon))

    def _show_shares(self, weapon: tuple[str, int], spins: dict[str, QSpinBox], main: str | None) -> None:
        """The main target has the rest, and keeps at least one."""
        given = {
            aim.target: aim.attacks for aim in self._declaration.aims if (aim.model, aim.weapon) == weapon
        }
        spare = self._attacker.attacks(Aim(*weapon, main)).least - 1 - sum(given.values()) if main else 0
        for target, spin in spins.items():
            spin.setVisible(main not in (None, target))
            with QSignalBlocker(spin):
                spin.setMaximum(given.get(target, 0) + max(0, spare))
                spin.setValue(given.get(target, 0))

    def _set_manner(self, indirect: bool) -> None:
        self.edited.emit(replace(self._declaration, manner="indirect" if indirect else "normal"))

    def _aim(self, number: int, _: int) -> None:
        """Weapons that cannot be used with the chosen ones are put away."""
        (members, box), manner = self._rows[number], self._declaration.manner
        if (target := box.currentData()) is None:
            return
        chosen = (self._able(members, target) or members) if target else []
        new = [Aim(model.id, index, target) for model, index in chosen]
        if new and (shares := self.shares.get((new[0].model, new[0].weapon))):
            others = ((other, spin.value()) for other, spin in shares.items() if other != target)
            new += [replace(new[0], target=other, attacks=share) for other, share in others if share]
        replaced = {(model.id, index) for model, index in members}
        kept = (
            aim
            for aim in self._declaration.aims
            if (aim.model, aim.weapon) not in replaced
            and not any(self._attacker.clash(aim, other, manner) for other in new)
        )
        self.edited.emit(Declaration(manner, (*kept, *new)))
