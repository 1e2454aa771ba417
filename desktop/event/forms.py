"""The dialogs of an event: my list, an opponent's, and which plans to take along."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from desktop.event.tiles import cautions
from desktop.setup.armies.picker import ArmyPicker
from desktop.setup.players import name_box
from desktop.shell.fields import TickList, combo, fill, text_box
from desktop.shell.form import Form
from desktop.shell.layout import add_rows, add_widgets, form_of
from desktop.shell.live_query import LiveQuery
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker
from rules.core.stored import InputError
from rules.w40k.catalogue.army import Army
from rules.w40k.catalogue.layouts import Gallery, gallery, personal_layouts
from rules.w40k.event.event import Entrant, Event, Key
from rules.w40k.event.tables import allowed

Given = Army | Path | str | None
KINDS = {".pdf": "One PDF, to print", ".html": "One page for a phone, which works offline"}


class ListForm(Form):
    """A player's name, list and force disposition. `take` acts on the form, and closes it."""

    def __init__(
        self,
        worker: Worker,
        parent: QWidget,
        words: tuple[str, str],
        picker: ArmyPicker,
        layouts: LiveQuery[Gallery],
    ) -> None:
        super().__init__(worker, parent, *words, words[0])
        self.picker, self._gallery = picker, layouts
        self.take: Callable[[], object] = self.accept
        self._followed: Army | None = None
        self.player = name_box("", "Optional")
        self.disposition = combo("The two lists’ dispositions set the layouts and the primary missions")
        self.fields = form_of(
            None, ("Player", self.player), ("List", picker), ("Disposition", self.disposition)
        )
        self.body.addLayout(self.fields)
        self.setMinimumWidth(600)
        QShortcut(QKeySequence.StandardKey.Paste, self).activated.connect(picker.paste)
        for signal in (picker.changed, layouts.changed):
            signal.connect(self._follow)

    def begin(self, name: str, given: Given) -> None:
        self.player.setText(name)
        self._gallery.ask(gallery)
        if given:
            self.picker.give(given)
        self._follow()
        self.present()
        self.picker.paste_button.setFocus()

    def _follow(self) -> None:
        """A list that names no disposition keeps the one that is chosen."""
        army, known = self.picker.army, self._gallery.answer
        if known and (not self.disposition.count() or army is not self._followed):
            chosen = (army and army.disposition) or self.disposition.currentData()
            self._followed = army
            fill(self.disposition, {"": "Not known"} | known.dispositions, chosen)
            self.disposition_changed()
        self.confirm.setEnabled(bool(army and known) and not self.picker.busy)

    def disposition_changed(self) -> None:
        pass

    @property
    def entrant(self) -> Entrant:
        if not (self.picker.army and self.picker.army.entries):
            raise InputError("Paste, open or choose a list with at least one unit.")
        army = replace(self.picker.army, disposition=self.disposition.currentData())
        return Entrant(army, " ".join(self.player.text().split()))

    def finish(self) -> None:
        self.take()


class MyListForm(ListForm):
    def __init__(
        self,
        worker: Worker,
        parent: QWidget,
        picker: ArmyPicker,
        layouts: LiveQuery[Gallery],
        event: Event | None,
    ) -> None:
        words = ("Change my list", "Change") if event else ("New event: my list", "Create")
        super().__init__(worker, parent, words, picker, layouts)
        self.title = text_box(
            "What the grid and the file are called", event.title if event else "", "Optional"
        )
        self.fields.insertRow(0, "Event", self.title)
        about = "Every plan keeps the units that still fit, and says what it could not keep."
        self.body.addWidget(label(about if event else "Your opponents’ lists come next.", "muted"))


class OpponentForm(ListForm):
    def __init__(
        self, worker: Worker, parent: QWidget, picker: ArmyPicker, layouts: LiveQuery[Gallery], event: Event,
        number: int | None,
    ) -> None:  # fmt: skip
        words = ("Add an opponent", "Add") if number is None else ("Change an opponent", "Change")
        super().__init__(worker, parent, words, picker, layouts)
        self._event, self._number = event, number
        self._pairing: str | None = None
        self.layouts = TickList[str]("Tick the layouts on which you may meet")
        self._count = label(role="muted")
        add_rows(self.fields, ("Layouts", self.layouts), ("", self._count))
        self.disposition.activated.connect(self.disposition_changed)
        self.layouts.changed.connect(self._count_ticks)
        self.resize(640, 470)

    def disposition_changed(self) -> None:
        """The pairing's layouts come first. One with a plan is unticked only by the player."""
        known, event, chosen = self._gallery.answer, self._event, self.disposition.currentData()
        if not (known and self.picker.army) or chosen == self._pairing:
            return
        self._pairing, them = chosen, event.opponents.get(self._number or 0)
        sources = {each.source.layout: each.source for each in (*known.layouts, *personal_layouts().layouts)}
        sources |= {name: each.source for name, each in event.layouts.items()}
        ticked = allowed(sources.values(), event.me.army, Army(disposition=chosen))
        if them and them.army.disposition == chosen:
            ticked = event.layouts_of(self._number or 0)
        else:
            ticked += (key.layout for key in event.planned if key.opponent == self._number)
        names = {
            name: " · ".join(filter(None, (sources[name].name or name, sources[name].deployment)))
            for name in (*ticked, *sources)
        }
        self.layouts.show_rows(names, ticked)
        self._count_ticks()

    def _count_ticks(self) -> None:
        count, sure = len(self.layouts.ticked), self._pairing and self._event.me.army.disposition
        self._count.setText(
            f"{count} ticked." + " With both dispositions known, a pairing has three." * (not sure)
        )


class ExportForm(Form):
    def __init__(
        self, worker: Worker, parent: QWidget, event: Event, write: Callable[[list[Key], str], bool]
    ) -> None:
        super().__init__(worker, parent, "PDF or phone page", "Write…", "Choose a file, and write the sheets")
        self._write = write
        self.kind, self.plans = combo("What to write", KINDS), TickList[Key]("Tick the plans to take along")
        rows = {
            key: " · ".join((event.name_of(key), event.cells[key].whose, *cautions(event, key)))
            for key in event.planned
        }
        self.plans.show_rows(rows, rows)
        add_widgets(self.body, self.kind, self.plans)
        if count := len(event.empty):
            self.body.addWidget(label(f"Left out, with no plan: {count} cell{'s' * (count > 1)}.", "muted"))
        self.footer.addWidget(button("All", "Tick every plan", lambda: self.plans.tick(rows)))
        self.footer.addWidget(button("None", "Untick every plan", lambda: self.plans.tick(())))
        self.resize(620, 440)
        self.present()

    def finish(self) -> None:
        if not self.plans.ticked:
            raise InputError("Tick at least one plan.")
        if self._write(self.plans.ticked, self.kind.currentData()):
            self.accept()
