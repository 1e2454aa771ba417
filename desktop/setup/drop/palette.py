"""Choosing what the drop tool drops."""

from functools import partial

from PySide6.QtCore import QStringListModel
from PySide6.QtWidgets import QButtonGroup, QCompleter, QPushButton, QWidget

from desktop.setup.drop.tool import DropTool
from desktop.shell import theme
from desktop.shell.actions import Actions
from desktop.shell.fields import combo, number_box, text_box
from desktop.shell.layout import row, stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker
from rules.core.notation import retyped
from rules.core.stored import SIDES, InputError
from rules.w40k.catalogue.armies import new_entry
from rules.w40k.catalogue.army import Entry
from rules.w40k.catalogue.bare import KINDS, bare_unit, likely_kind
from rules.w40k.catalogue.datasheets import Heading, headings, search
from rules.w40k.catalogue.personal import load_measurements

SIZES = {size: size for size in ("25", "28", "32", "40", "50", "60", "90")}
SHAPES = {"Bike": "75x42", "Knight": "170x109", "Tank": "hull 117x78", "Big tank": "hull 170x100"}
MOST_FOUND = 8


class Palette(QWidget):
    def __init__(self, tool: DropTool, worker: Worker, actions: Actions) -> None:
        super().__init__()
        self._tool = tool
        self._chosen: str | Heading = "32"
        self._headings = LiveQuery[dict[str, Heading]](self, worker, "Loading the datasheets")
        self._entry = LiveQuery[Entry](self, worker)
        self._found: dict[str, Heading] = {}
        self._entered = False
        """Enter came before the datasheets did."""
        self.text = text_box("A datasheet, or a base in millimetres", placeholder="A unit's name, or 105x70")
        self.count = number_box("How many models", 1, 40, 1)
        self.count.setPrefix("× ")
        self.kind = combo("What a bare base counts as", {kind: kind for kind in KINDS})
        self.side = combo(
            "Whose it is. A right-click drops it for the other side", {s: s.title() for s in SIDES}
        )
        self._said, self._names, self._chips = label(), QStringListModel(self), QButtonGroup(self)
        completer = QCompleter(self._names, self)
        completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.text.setCompleter(completer)
        terrain = actions.button("table.layout", "Layout…"), actions.button("table.terrain", "Terrain…")
        done = button("Done", "Go back to selecting (Esc)", tool.canvas.put_down_tool)
        chips = (row(*map(self._chip, each, each.values()), spacing=3) for each in (SIZES, SHAPES))
        fields = row(self.side, self.kind, self.count)
        stack(self, self._said, *chips, self.text, fields, row(*terrain, done))
        self.text.textEdited.connect(self._search)
        self.text.returnPressed.connect(self._enter)
        completer.activated.connect(lambda name: self._choose(self._found.get(name, self._chosen)))
        self.count.valueChanged.connect(self._make)
        self.kind.activated.connect(self._make)
        self.side.activated.connect(lambda: setattr(tool, "side", self.side.currentData()))
        self._headings.changed.connect(self._search)
        self._entry.changed.connect(self._hold)
        self._choose(self._chosen)

    def _chip(self, text: str, base: str) -> QPushButton:
        made = button(text, f"{base} mm", partial(self._choose, base))
        made.setCheckable(True)
        made.setProperty("base", base)
        made.setStyleSheet("padding: 4px 2px")
        self._chips.addButton(made)
        return made

    @property
    def _is_size(self) -> bool:
        return self.text.text().lower().removeprefix("hull").removeprefix("oval").strip()[:1].isdigit()

    def _search(self) -> None:
        if not self.text.text().strip() or self._is_size:
            self._found = {}
        elif (every := self._headings.answer) is None:
            self._headings.ask(headings)
            return
        else:
            found = search(every.values(), self.text.text(), most=MOST_FOUND)
            self._found = {f"{each.name} · {each.armies[0]}": each for each in found}
        self._names.setStringList(list(self._found))
        if self._entered:
            self._enter()
        elif self._found and self.text.hasFocus():
            self.text.completer().complete()

    def _enter(self) -> None:
        typed = self.text.text().strip()
        self._entered = bool(typed) and self._headings.busy and not self._is_size
        if self._is_size:
            try:
                self._choose(retyped(typed, ""))
            except InputError as error:
                self._say(f"✕ {error}", theme.FAULT)
        elif self._found:
            self._choose(self._found.get(typed) or next(iter(self._found.values())))

    def _choose(self, what: str | Heading) -> None:
        self._chosen = what
        self._chips.setExclusive(False)
        for chip in self._chips.buttons():
            chip.setChecked(chip.property("base") == what)
        self.kind.setVisible(isinstance(what, str))
        if isinstance(what, str):
            self.kind.setCurrentIndex(self.kind.findData(likely_kind(what)))
        self.count.setValue(1 if isinstance(what, str) else min((p[0] for p in what.prices), default=1))
        self._make()
        if popup := self.text.completer().popup():
            popup.hide()
        self._tool.canvas.setFocus()

    def _make(self) -> None:
        if isinstance(self._chosen, str):
            self._entry.drop()
        else:
            self._entry.ask(new_entry, self._chosen.key, self.count.value(), load_measurements(quietly=True))
        self._hold()

    def _hold(self) -> None:
        tool, entry = self._tool, self._entry.answer
        if isinstance(self._chosen, str):
            tool.unit = bare_unit(self._chosen, self.kind.currentData(), self.count.value())
        else:
            tool.unit = entry.unit if entry else None
        self._say(f"Click to drop {tool.unit.title}" if tool.unit else self._entry.waiting("Reading it…"))
        tool.update()

    def _say(self, text: str, ink: str = theme.TEXT) -> None:
        self._said.setText(text)
        self._said.setStyleSheet(f"color: {ink}; font-size: 16px; font-weight: 600")
