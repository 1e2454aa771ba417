"""What each of the three maps brings into the card while it is on: its answer, and its few controls."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from desktop.canvas.view import Canvas
from desktop.plan.assumptions import Assumed
from desktop.plan.threats.maps import Captions, Charges, GapMap, Reserves, T, ThreatMap
from desktop.plan.verdicts import OVERLAY_ORDER, flag, lead
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.bars import Shelf
from desktop.shell.fields import K, combo, fill, tick_box
from desktop.shell.inspector import Inspector
from desktop.shell.layout import stack
from desktop.shell.names import short_name
from desktop.shell.session import selected_unit
from desktop.shell.widgets import RulingLabel, linked
from desktop.shell.worker import Worker
from rules.core.notation import retyped
from rules.core.stored import InputError
from rules.w40k.analysis.exposure.threat import few
from rules.w40k.rulings.moves.spec import KEEP_AWAY
from rules.w40k.rulings.wording import percent
from rules.w40k.state.turn import ROUNDS

SMALL_BASES = ("25", "32", "40", "50", "60", "80", "100", "130", "160", "120x92", "170x109")
LARGE_BASES = ("60", "80", "90", "100", "130", "160", "105x70", "120x92", "170x109", "hull 117x78",
               "hull 170x100")  # fmt: skip
AnyMap = Charges | Reserves | GapMap
M = TypeVar("M", bound=AnyMap)


class MapSection(QWidget, Generic[M]):
    def __init__(self, map: M) -> None:
        super().__init__()
        self._map, self._problem = map, ""
        self.findings, self._grid = RulingLabel(map.session), QGridLayout()
        self._grid.setSpacing(4)
        stack(self, self.findings, self._grid, spacing=4)
        self.build()
        map.changed.connect(self.refresh)

    def build(self) -> None:
        raise NotImplementedError

    def lines(self) -> list[str]:
        """Brings the choices up to date, and gives the findings as markup."""
        raise NotImplementedError

    def refresh(self) -> bool:
        if shown := self._map.on and self._map.where.holds(self._map.session):
            problem = [linked(self._problem, theme.FAULT)] * bool(self._problem)
            self.findings.setText("<br>".join([*problem, *self.lines()]))
        self.setVisible(shown)
        return shown

    def _place(self, control: QWidget) -> None:
        """Two to a line."""
        row, column = divmod(self._grid.count(), 2)
        self._grid.addWidget(control, row, column)
        self._grid.setColumnStretch(column, 1)

    def _applying(self, change: Callable[[], object]) -> None:
        try:
            change()
            self._problem = ""
        except InputError as error:
            self._problem = str(error)
        self._map.refresh()

    def tick(self, text: str, tooltip: str, change: Callable[[bool], object]) -> None:
        box = tick_box(text, tooltip)
        box.toggled.connect(lambda on: self._applying(lambda: change(on)))
        self._map.session.opened.connect(lambda: box.setChecked(False))
        self._place(box)

    def menu(
        self, name: str, tooltip: str, setting: str, options: Mapping[K, str] | None = None
    ) -> QComboBox:
        """A choice that sets one of the map's attributes."""
        box = self._combo(name, tooltip)
        fill(box, options or {})
        self._map.session.opened.connect(lambda: box.setCurrentIndex(0))
        box.currentIndexChanged.connect(
            lambda: self._applying(lambda: setattr(self._map, setting, box.currentData()))
        )
        return box

    def bases(
        self, tooltip: str, sizes: Sequence[str], first: str, change: Callable[[str], object]
    ) -> QComboBox:
        """A base size, chosen or typed. A first entry that is not a size stands for none."""
        box = self._combo(
            "Base", tooltip + '. Type millimetres, such as "32", "oval 170x109" or "hull 152x102"'
        )
        box.setEditable(True)
        box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        box.addItems(sizes if first in sizes else [first, *sizes])
        box.setCurrentText(first)
        taken = first

        def take() -> None:
            nonlocal taken
            text = box.currentText()
            if text != taken and box.findText(text) < 0:
                box.setEditText(text := retyped(text, taken))
            taken = text
            change("" if text == first and first not in sizes else text)

        def reset() -> None:
            box.setCurrentIndex(box.findText(first))
            box.setEditText(first)
            self._applying(take)

        self._map.session.opened.connect(reset)
        box.currentIndexChanged.connect(lambda: self._applying(take))
        if editor := box.lineEdit():
            editor.editingFinished.connect(lambda: self._applying(take))
        return box

    def _combo(self, name: str, tooltip: str) -> QComboBox:
        box = combo(tooltip)
        box.setAccessibleName(name)
        self._place(box)
        return box

    def list_enemies(self, box: QComboBox, first: str, chosen: str) -> None:
        enemies = [u for u in self._map.session.position.units if u.side != self._map.side and u.living]
        items = {"": first} | {u.id: u.title + " (reserves)" * (u.place == "reserves") for u in enemies}
        with QSignalBlocker(box):
            if items != {box.itemData(row): box.itemText(row) for row in range(box.count())}:
                fill(box, items)
            box.setCurrentIndex(max(0, box.findData(chosen)))


class ChargeSection(MapSection[Charges]):
    def build(self) -> None:
        self.enemy = self.menu("From", "The whole enemy army, or one of its units", "only")

    def lines(self) -> list[str]:
        map = self._map
        self.list_enemies(self.enemy, "From the whole army", map.only)
        if (found := map.query.answer) is None:
            return [linked(map.query.waiting("Working out the charges…"), theme.MUTED)]
        if not ((unit := selected_unit(map.session)) and unit.id in found.chances):
            count = sum(bool(each) for each in found.chances.values())
            return [lead(f"{count or 'None'} of {len(found.chances)} units can be charged")]
        if chances := found.chances[unit.id]:
            return [
                lead(f"{percent(max(chances.values()))} chance of a charge"),
                linked(_likeliest(chances, found.names, 3), theme.MUTED),
            ]
        margin = found.margins.get(unit.id)
        close = margin is not None and margin < map.session.tolerance
        by = "" if margin is None else f', by only {margin:.2f}"' if close else f', by {margin:.1f}"'
        return [
            lead(f"It cannot be charged{by}", theme.WARNING if close else theme.GOOD),
            *flag(found.unsure[unit.id]),
        ]


def _likeliest(chances: Mapping[str, float], names: Mapping[str, str], most: int) -> str:
    ranked = sorted(chances.items(), key=lambda each: -each[1])
    return few([f"{short_name(names[name])} {percent(chance)}" for name, chance in ranked], most)


class ReserveSection(MapSection[Reserves]):
    def build(self) -> None:
        self.unit = self.menu("Unit", "One model, or a whole enemy unit in coherency (20.04)", "unit")
        self.base = self.bases(
            "The model's base", SMALL_BASES, "32", lambda base: setattr(self._map, "base", base)
        )
        ways = {None: "Deep Strike, if it can", True: "Deep Strike", False: "A table edge"}
        self.way = self.menu(
            "By", 'Deep Strike lands anywhere; other reserves within 6" of an edge', "deep_strike", ways
        )
        rounds = {0: "Its next chance"} | {number: f"Round {number}" for number in range(2, ROUNDS + 1)}
        self.round = self.menu(
            "When", "From round 3, an edge in your deployment zone is open too", "round", rounds
        )

    def lines(self) -> list[str]:
        map, lines = self._map, list[str]()
        self.list_enemies(self.unit, "Any one model", map.unit)
        self.base.setEnabled(self.unit.currentIndex() == 0)
        if (found := map.query.answer) is None:
            return [linked(map.query.waiting("Working out the landings…"), theme.MUTED)]
        when = f"In round {map.arriving()[1]}"
        if found.ground.is_empty:
            return [lead(f"{when} there is nowhere to land", theme.GOOD)]
        if found.behind.is_empty:
            lines.append(lead(f"{when} nothing can land in your zone", theme.GOOD))
        else:
            lines.append(lead(f"{when} it can land in your zone", theme.DANGER))
        if count := len(found.holes):
            lines.append(
                linked(f"{count} small {'gap is' if count == 1 else 'gaps are'} marked.", theme.WARNING)
            )
        if found.inches < KEEP_AWAY:
            who = found.like or "It"
            lines.append(linked(f'{who} may land just over {found.inches:g}" away.', theme.WARNING))
        titles = {each.id: each.title for each in map.session.position.units}
        best = (
            f"Its best charge: {_likeliest(found.charges, titles, 1)}."
            if found.charges
            else "It can charge nothing."
        )
        rapid = f" By Rapid Ingress (1 CP): {_likeliest(found.rapid, titles, 1)}." * bool(found.rapid)
        return [*lines, f'<span style="font-size:12px">{linked(best + rapid, theme.MUTED)}</span>']


class GapSection(MapSection[GapMap]):
    def build(self) -> None:
        tooltip = "The selected model, or a vehicle on this base"
        self.base = self.bases(
            tooltip, LARGE_BASES, "Selected model", lambda base: setattr(self._map, "base", base)
        )
        tooltip = "Count the models that it cannot move through, as well as the terrain"
        self.tick("Models block too", tooltip, lambda on: setattr(self._map, "models", on))

    def lines(self) -> list[str]:
        if self._map.mover() is None:
            return ["Select a model, or choose a base."]
        if (found := self._map.query.answer) is None:
            return [self._map.query.waiting("Working…")]
        if not found.blocked:
            return [linked("Nothing here stands in its way (13.06).")]
        tight = sum(not gap.fits for gap in found.gaps)
        note = f'It is {found.width:.2f}" wide. Terrain that it can step over is left out (13.06).'
        return [
            lead(f"{tight or 'None'} of {len(found.gaps)} marked gaps too tight"),
            linked(note, theme.MUTED),
        ]


def add_threats(
    canvas: Canvas, worker: Worker, actions: Actions, inspector: Inspector, assumed: Assumed
) -> None:
    def add(map: ThreatMap[T], name: str, text: str, tip: str, key: str, icon: str, shelf: Shelf) -> None:
        canvas.add_overlay(map)
        canvas.add_overlay(Captions(map))
        map.changed.connect(lambda: actions[f"threats.{name}"].setChecked(map.on))
        actions.add(
            Entry(f"threats.{name}", text, "View", lambda: map.switch(not map.on), tip, (key,), icon, 28,
                  shelf, where=IN_40K, checked=lambda: map.on, short=name.capitalize())
        )  # fmt: skip

    given = canvas, worker, assumed
    charges, reserves, gaps = Charges(*given), Reserves(*given), GapMap(*given)
    for section in (ChargeSection(charges), ReserveSection(reserves), GapSection(gaps)):
        inspector.add("", section, section.refresh, OVERLAY_ORDER, IN_40K)
    add(charges, "charges", "Charges", "Shade the chance of being charged next turn", "C", "sword-cross",
        "overlays")  # fmt: skip
    add(reserves, "reserves", "Where Reserves Can Land", "Shade where enemy reserves can be set up", "G", "",
        "overlays")  # fmt: skip
    add(gaps, "gaps", "Gaps for a Large Base", "Mark the gaps that the selected model fits through",
        "Shift+G", "arrow-collapse-horizontal", "view")  # fmt: skip
