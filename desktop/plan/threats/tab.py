"""The Threats tab: the controls of the three maps, each with its findings in words."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from desktop.canvas.view import Canvas
from desktop.plan.assumptions import Assumed
from desktop.plan.threats.maps import Captions, Charges, GapMap, Reserves, T, ThreatMap
from desktop.plan.verdicts import flag, lead
from desktop.shell import theme
from desktop.shell.actions import IN_40K, Actions, Entry, Where
from desktop.shell.fields import K, combo, fill, tick_box
from desktop.shell.layout import column, scrolling, stack
from desktop.shell.panels import Panels
from desktop.shell.session import AnySession, selected_unit
from desktop.shell.widgets import RulingLabel, linked
from desktop.shell.worker import Worker
from rules.core.notation import retyped
from rules.core.stored import InputError, opponent
from rules.w40k.rulings.moves.spec import KEEP_AWAY
from rules.w40k.rulings.wording import CLOSE, percent
from rules.w40k.state.turn import ROUNDS

SMALL_BASES = ("25", "32", "40", "50", "60", "80", "100", "130", "160", "120x92", "170x109")
LARGE_BASES = ("60", "80", "90", "100", "130", "160", "105x70", "120x92", "170x109", "hull 117x78",
               "hull 170x100")  # fmt: skip
MOST_CHARGERS = 5
AnyMap = Charges | Reserves | GapMap
M = TypeVar("M", bound=AnyMap)


class MapSection(QWidget, Generic[M]):
    """A switch, and under it while the map is on, its findings and choices."""

    def __init__(self, map: M, title: str, tooltip: str) -> None:
        super().__init__()
        self._map, self._problem = map, ""
        self.switch = tick_box(title, tooltip, run=map.switch)
        self.switch.setStyleSheet("font-weight: 600")
        self._body, self.findings = QWidget(), RulingLabel(map.session)
        self._form = QFormLayout(self._body)
        self._form.setContentsMargins(20, 0, 0, 6)
        stack(self, self.switch, self._body)
        self._form.addRow(self.findings)
        self.build()
        map.changed.connect(self.refresh)
        self.refresh()

    def build(self) -> None:
        raise NotImplementedError

    def lines(self) -> list[str]:
        """Brings the choices up to date, and gives the findings as markup."""
        raise NotImplementedError

    def refresh(self) -> None:
        self.switch.setChecked(self._map.on)
        self._body.setVisible(self._map.on)
        if self._map.on and self._map.where.holds(self._map.session):
            problem = [linked(self._problem, theme.DANGER)] * bool(self._problem)
            self.findings.setText("<br>".join([*problem, *self.lines()]))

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
        self._form.addRow(box)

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
        self._form.addRow(name, box)
        return box

    def list_enemies(self, box: QComboBox, first: str, chosen: str) -> None:
        enemies = [u for u in self._map.session.position.units if u.side != self._map.side and u.living]
        items = {"": first} | {u.id: u.title + " (reserves)" * (u.place == "reserves") for u in enemies}
        with QSignalBlocker(box):
            if items != {box.itemData(row): box.itemText(row) for row in range(box.count())}:
                fill(box, items)
            box.setCurrentIndex(max(0, box.findData(chosen)))

    def whose(self) -> str:
        names, side = self._map.session.board.names, self._map.side
        return linked(f"From {names[opponent(side)]}, against {names[side]}.", theme.MUTED)


class ChargeSection(MapSection[Charges]):
    def __init__(self, map: Charges) -> None:
        super().__init__(map, "Charge threat", "The chance of being charged in the enemy's next turn (C)")

    def build(self) -> None:
        self.enemy = self.menu("From", "The whole enemy army, or one of its units", "only")

    def lines(self) -> list[str]:
        map, lines = self._map, list[str]()
        self.list_enemies(self.enemy, "The whole army", map.only)
        if (found := map.query.answer) is None:
            return [map.query.waiting("Working…"), self.whose()]
        if (unit := selected_unit(map.session)) and unit.id in found.chances:
            chances = found.chances[unit.id]
            if chances:
                lines += (
                    lead(f"{percent(max(chances.values()))} chance of a charge", theme.WARNING),
                    linked(f"{unit.title} can be charged by"),
                )
            else:
                lines.append(lead(f"{unit.title} cannot be charged", theme.GOOD))
            lines += _likeliest(chances, found.names)
            if (margin := found.margins.get(unit.id)) is not None:
                close = margin < map.session.tolerance
                lines.append(linked(f'Safe by {margin:.1f}"' + f"; {CLOSE}" * close, theme.WARNING * close))
            lines += flag(found.unsure[unit.id])
        note = "A base that touches a band has that chance. Their free choices count at their worst for you."
        return [*lines, self.whose(), linked(note, theme.MUTED)]


def _likeliest(
    chances: Mapping[str, float], names: Mapping[str, str], most: int = MOST_CHARGERS
) -> list[str]:
    ranked = sorted(chances.items(), key=lambda each: -each[1])
    lines = [linked(f"{percent(chance)}  {names[name]}") for name, chance in ranked[:most]]
    return lines + [f"and {len(ranked) - most} more"] * (len(ranked) > most)


class ReserveSection(MapSection[Reserves]):
    def __init__(self, map: Reserves) -> None:
        super().__init__(map, "Where reserves can land", "Where the enemy's reserves can still be set up (G)")

    def build(self) -> None:
        self.unit = self.menu("Unit", "One model, or a whole enemy unit in coherency", "unit")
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
        self._form.setRowVisible(self.base, self.unit.currentIndex() == 0)
        if (found := map.query.answer) is None:
            return [*lines, map.query.waiting("Working…")]
        when = f"In round {map.arriving()[1]}"
        if found.ground.is_empty:
            return [linked(f"{when} there is nowhere to land (20.04).", theme.GOOD), self.whose()]
        if found.behind.is_empty:
            lines.append(linked(f"{when} nothing can land in your deployment zone (20.04).", theme.GOOD))
        else:
            lines.append(linked(f"{when} it can land in your deployment zone (20.04).", theme.DANGER))
        if count := len(found.holes):
            lines.append(
                linked(f"{count} small {'gap is' if count == 1 else 'gaps are'} marked.", theme.WARNING)
            )
        if found.inches < KEEP_AWAY:
            who = found.like or "It"
            lines.append(linked(f'{who} may land just over {found.inches:g}" away.', theme.WARNING))
        titles = {each.id: each.title for each in map.session.position.units}
        lines.append("From there it can charge:" if found.charges else "It can charge nothing from there.")
        lines += _likeliest(found.charges, titles, 3)
        if found.rapid:
            lines += "With Rapid Ingress (1 CP) it moves first:", *_likeliest(found.rapid, titles, 3)
        return [*lines, self.whose()]


class GapSection(MapSection[GapMap]):
    def __init__(self, map: GapMap) -> None:
        super().__init__(
            map, "Gaps for a large base", "Which gaps a monster or vehicle fits through (Shift+G)"
        )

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
        counts = f'It is {found.width:.2f}" wide. {tight} of the {len(found.gaps)} marked gaps are too tight.'
        return [linked(counts), linked("Terrain that it can step over is left out (13.06).", theme.MUTED)]


def add_threats(
    session: AnySession, canvas: Canvas, worker: Worker, actions: Actions, panels: Panels, assumed: Assumed
) -> None:
    charges, reserves, gaps = (
        Charges(canvas, worker, assumed),
        Reserves(canvas, worker),
        GapMap(canvas, worker),
    )
    tab = scrolling(column(ChargeSection(charges), ReserveSection(reserves), GapSection(gaps)))
    panels.add("Threats", tab, "Charges, reserves and gaps", 30, Where(IN_40K.rulesets, ("plan", "play")))

    def add(map: ThreatMap[T], name: str, text: str, tip: str, key: str, icon: str = "") -> None:
        def toggle() -> None:
            map.switch(not map.on)
            if map.on and session.mode == "plan":
                panels.setCurrentWidget(tab)

        canvas.add_overlay(map)
        canvas.add_overlay(Captions(map))
        map.changed.connect(lambda: actions[f"threats.{name}"].setChecked(map.on))
        actions.add(
            Entry(f"threats.{name}", text, "View", toggle, tip, (key,), icon, 28,
                  "overlays", where=IN_40K, checked=lambda: map.on, short=name.capitalize())
        )  # fmt: skip

    add(charges, "charges", "Charges", "Shade the chance of being charged next turn", "C", "sword-cross")
    add(reserves, "reserves", "Where Reserves Can Land", "Shade where enemy reserves can be set up", "G")
    add(
        gaps, "gaps", "Gaps for a Large Base", "Mark the gaps that the selected model fits through", "Shift+G"
    )
