"""The review step: what a list was read as, and the place to put it right."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHBoxLayout, QTreeWidgetItem, QWidget

from desktop.setup.armies.datasheet_search import DatasheetSearch
from desktop.setup.armies.rule_page.keepers import Pending, ReviewKeeper
from desktop.setup.armies.unit_editor import UnitEditor
from desktop.setup.armies.widgets import choose_row, current_row, side_box, table_of
from desktop.shell import theme
from desktop.shell.fields import combo, fill, text_box, tick_box
from desktop.shell.form import Form
from desktop.shell.layout import add_rows, add_widgets, column, form_of, row, scrolling, stack
from desktop.shell.session import Session
from desktop.shell.widgets import button, label, tip
from desktop.shell.worker import Worker
from rules.core.stored import InputError, Side
from rules.record.reading import naming
from rules.record.writing import fingerprint
from rules.w40k.catalogue.armies import GUESS, new_entry, rematched
from rules.w40k.catalogue.army import Army, Entry, base_name, loadout_lines, may_join
from rules.w40k.catalogue.data import DATA_NOTE
from rules.w40k.catalogue.datasheets import Heading
from rules.w40k.catalogue.editing import blank_unit
from rules.w40k.catalogue.library import keep_army
from rules.w40k.catalogue.names import stem
from rules.w40k.catalogue.own_rules import remember_corrections
from rules.w40k.catalogue.personal import Match, Measurements, load_measurements, measured, remember_matches
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

T = TypeVar("T")
SEARCH = "?"
Reviewed = Callable[[Army, Side], object]


def join_choices(guards: dict[T, str], allowed: Callable[[T], bool]) -> dict[T, str]:
    """The units that a leader may join, and after them the others, marked."""
    legal = {key: title for key, title in guards.items() if allowed(key)}
    return legal | {key: f"{title} (not allowed)" for key, title in guards.items() if key not in legal}


class ArmyReview(Form):
    def __init__(
        self,
        session: Session[Position],
        worker: Worker,
        parent: QWidget,
        army: Army,
        done: Reviewed,
        side: Side | None = None,
        kept: Path | None = None,
    ) -> None:
        """With a `side`, it asks which player the army is for. `kept` is its file in the library."""
        super().__init__(
            worker, parent, "Review the army", "Use this army", "Take the army as it is shown here"
        )
        self.army, self._done, self._kept, self._seen = army, done, kept, fingerprint(kept)
        self._chosen: dict[str, str] = {}
        self._corrections: Pending = {}
        self.name = text_box("The army's name", army.name)
        warning = f"color: {theme.WARNING}"
        self.summary, self.notes = label(role="muted"), label(style=warning)
        headings = ("Unit", "Models", "Base (mm)", "Points", "Attached to", "Problems")
        self.table = table_of("The list's units. ≈ marks an estimate", headings, (280, 58, 140, 54, 190))
        self.datasheet = combo("Which datasheet this is. Your choice is remembered for later lists")
        self.joins = combo("The unit that this leader or support unit is attached to")
        self.agree = button("Confirm", "This is the right datasheet: remember it", self._datasheet_chosen)
        self.problems, self.loadouts = label(style=warning), label()
        self.match_all = button(
            "Take the likeliest matches", "Match each stand-in to its first suggestion", self._match_all
        )
        self.rules = button("Rules…", "Read, switch off or correct the army’s rules", self._open_rules)
        self.keep = tick_box(
            "Update in My Armies" if kept else "Keep in My Armies",
            "Save it, to choose again later",
            kept is not None,
        )
        self.side = side_box(session, side or "attacker")
        self._lay_out(side is not None)
        self.table.currentItemChanged.connect(self._show_entry)
        self.table.itemDoubleClicked.connect(self.edit_unit)
        self.datasheet.activated.connect(self._datasheet_chosen)
        self.joins.activated.connect(
            lambda: self._change(replace(self.entry, joins=self.joins.currentData()))
        )
        self._show(army, next((i for i, entry in enumerate(army.entries) if army.problems_of(entry)), 0))
        self.present()
        self.table.setFocus()

    def _lay_out(self, with_side: bool) -> None:
        self.name.setFixedWidth(200)
        tooltip = "Change its size, bases, profile, weapons, keywords and abilities"
        edit = button("Edit…", tooltip, self.edit_unit)
        form = form_of(None, ("Datasheet", row(self.datasheet, self.agree, grow=self.datasheet)))
        remove = button("Remove", "Take this unit out of the army", self._remove)
        add_rows(form, ("Attached to", self.joins), row(edit, remove))
        stack(choices := QWidget(), form, label(DATA_NOTE, role="muted")).addStretch(1)
        self._details = QWidget()
        details = QHBoxLayout(self._details)
        details.setContentsMargins(0, 4, 0, 0)
        details.addWidget(choices, 2)
        details.addWidget(scrolling(column(self.problems, self.loadouts)), 3)
        self._details.setFixedHeight(132)
        self.table.setMinimumHeight(70)
        add_widgets(
            self.body,
            row(self.name, self.summary, self.match_all, self.rules, grow=self.summary),
            self.notes,
            self.table,
            self._details,
        )
        self.body.setStretchFactor(self.table, 1)
        self.footer.addWidget(button("Add a unit…", "Search the datasheets", self._ask_to_add))
        self.footer.addWidget(button("New unit…", "Make a unit from nothing", self._make_unit))
        self.footer.addWidget(self.keep)
        self.footer.addWidget(whose := row(label("Plays as", role="muted", wrap=False), self.side))
        whose.setHidden(not with_side)
        self.resize(1120, 690)

    @property
    def entry(self) -> Entry:
        return self.army.entries[current_row(self.table)]

    def _show(self, army: Army, chosen: int | None = None) -> None:
        chosen = current_row(self.table) if chosen is None else chosen
        self.table.clear()
        self.army, self._titles = army, army.titles
        for index, entry in enumerate(army.entries):
            unit, title, problems = entry.unit, self._titles[index], army.problems_of(entry)
            name = title if stem(entry.name) == stem(unit.title) else f"{entry.name} → {title}"
            guard = "" if entry.joins is None else self._titles[entry.joins]
            bases = ", ".join(dict.fromkeys(map(base_name, unit.models)))
            cells = [name, str(len(unit.models)), bases, str(unit.points), guard, " ".join(problems)]
            item = QTreeWidgetItem(self.table, cells)
            ink = theme.FAULT if not entry.resolved else theme.WARNING if problems else theme.GOOD
            item.setIcon(0, theme.icon("alert-circle-outline" if problems else "check", ink))
            item.setForeground(5, QColor(ink))
            item.setToolTip(5, tip("\n".join(problems)))
        troubled = sum(bool(army.problems_of(entry)) for entry in army.entries)
        facts = [army.faction, *army.detachments, army.disposition_name, f"{army.points:,} points"]
        facts += [f"{army.models} models", f"{troubled} unit{'s' * (troubled > 1)} to check" * bool(troubled)]
        self.summary.setText("  ·  ".join(filter(None, facts))[:150])
        rules = {*army.rules, *(rule for entry in army.entries for rule in entry.unit.parts[0].rules)}
        missing = sum(rule.status == "missing" for rule in rules)
        self.rules.setText(f"Rules: {len(rules) - missing} known{f', {missing} missing' * bool(missing)}…")
        self.notes.setText("\n".join(army.notes))
        self.notes.setVisible(bool(army.notes))
        self.match_all.setVisible(any(not e.resolved and e.suggestions for e in army.entries))
        self._details.setVisible(bool(army.entries))
        choose_row(self.table, chosen)

    def _show_entry(self, item: QTreeWidgetItem | None) -> None:
        if item is None:
            return
        index, entries = self.table.indexOfTopLevelItem(item), self.army.entries
        entry, part = entries[index], entries[index].unit.parts[0]
        sheets = {part.datasheet: part.name} if part.datasheet else {"": "None: keep the stand-in"}
        sheets |= {each.key: f"{each.name} ({each.armies[0]})" for each in entry.suggestions}
        sheets |= {SEARCH: "Search the datasheets…"}
        sheets.setdefault("", "None: use a stand-in")
        fill(self.datasheet, sheets, part.datasheet)
        free = {i: self._titles[i] for i, other in enumerate(entries) if i != index and other.joins is None}
        guards = join_choices(free, lambda i: may_join(entry.bodyguards, *self.army.joined(i, entry)))
        leaders = ", ".join(self._titles[i] for i, other in enumerate(entries) if other.joins == index)
        fill(self.joins, {None: f"Joined by {leaders}" if leaders else "Nobody"} | guards, entry.joins)
        self.joins.setEnabled(not leaders)
        self.agree.setVisible(GUESS in entry.problems)
        self.problems.setText("\n".join(self.army.problems_of(entry)))
        self.problems.setVisible(bool(self.problems.text()))
        self.loadouts.setText("\n".join(loadout_lines(entry.unit)))

    def _change(self, entry: Entry) -> None:
        self._show(self.army.with_entry(current_row(self.table), entry))

    def _remove(self) -> None:
        self._show(self.army.without(current_row(self.table)))

    def _datasheet_chosen(self) -> None:
        key, name = self.datasheet.currentData(), self.entry.name
        if key == SEARCH:
            self._show_entry(self.table.currentItem())
            DatasheetSearch(
                self._worker, self, self.army.faction, lambda found, _: self._match({name: found.key}), name
            )
        elif key != self.entry.unit.parts[0].datasheet or (key and self.entry.suggestions):
            self._match({name: key})

    def _match_all(self) -> None:
        """Guesses are marked, and are not remembered until the player confirms them."""
        keys = {e.name: e.suggestions[0].key for e in self.army.entries if not e.resolved and e.suggestions}
        self.ask(rematched, self.army, keys, load_measurements(quietly=True), True, done=self._show)

    def _match(self, keys: dict[str, str]) -> None:
        self._chosen |= keys
        self.ask(rematched, self.army, keys, load_measurements(quietly=True), done=self._show)

    def edit_unit(self) -> None:
        index, entry = current_row(self.table), self.entry

        def edited(unit: Unit, sizes: Measurements) -> None:
            problems = entry.problems if unit.parts[0].stand_in or unit == entry.unit else ()
            army = self.army.with_entry(index, replace(entry, unit=unit, problems=problems))
            self._show(
                replace(army, entries=tuple(replace(e, unit=measured(e.unit, sizes)) for e in army.entries))
            )

        UnitEditor(self._worker, self, entry.unit, edited)

    def _open_rules(self) -> None:
        from desktop.setup.armies.rule_page.page import RulesPage

        def changed() -> None:
            self._corrections = keeper.pending
            self._show(keeper.army)

        keeper = ReviewKeeper(self, self.army, self._corrections)
        keeper.changed.connect(changed)
        RulesPage(self._worker, self, keeper, "attacker")

    def _append(self, entry: Entry) -> None:
        self._show(self.army.with_entry(len(self.army.entries), entry), len(self.army.entries))

    def _ask_to_add(self) -> None:
        def add(found: Heading, size: int) -> None:
            self.ask(new_entry, found.key, size, load_measurements(quietly=True), done=self._append)

        DatasheetSearch(self._worker, self, self.army.faction, add)

    def _make_unit(self) -> None:
        UnitEditor(self._worker, self, blank_unit(), lambda unit, _: self._append(Entry(unit)))

    def finish(self) -> None:
        if not self.army.entries:
            raise InputError("The army has no units.")
        army = replace(self.army, name=self.name.text().strip() or self.army.name)
        chosen, self._chosen = self._chosen, {}
        if chosen:
            remember_matches([Match(army.faction, name, key) for name, key in chosen.items()])
        corrections, self._corrections = self._corrections, {}
        if corrections:
            with naming("Your changes to its rules are not remembered for later games"):
                remember_corrections(corrections)
        if self.keep.isChecked():
            # If another window has changed the library's copy meanwhile, both are kept.
            keep_army(army, self._kept if fingerprint(self._kept) == self._seen else None)
        self.accept()
        self._done(army, self.side.currentData())
