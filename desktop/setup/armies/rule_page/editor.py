"""Correcting a rule, or making one. The form and the shorthand are two views of the one rule."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from desktop.setup.armies.rule_page.clause_form import ClauseForm
from desktop.shell import theme
from desktop.shell.fields import combo, fill, text_box, tipped
from desktop.shell.form import Form
from desktop.shell.layout import add_widgets, clear, row, scrolling, stack
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker
from rules.core.stored import InputError
from rules.record.changes import plain
from rules.record.reading import typed
from rules.w40k.abilities.rule_wording import moment_of, rule_words
from rules.w40k.abilities.sense import faults
from rules.w40k.abilities.wording import capitalised
from rules.w40k.catalogue.shorthand import rewritten, shorthand_of
from rules.w40k.state.rules import Clause, Rule

C = TypeVar("C", bound=Clause)
Way = tuple[tuple[str, int], ...]
"""From a rule to a clause within it: the key and the place at each step."""
_NOTHING = "It does nothing yet. Add an effect, something done or a reminder."
_MORE = {
    "": "Add a part…",
    "also": "A separate part, with its own moment",
    "plus": "More that happens with this part",
    "modes": "An option to choose in this part",
}


def _line(rule: Rule, way: Way) -> tuple[Clause, ...]:
    line: list[Clause] = [rule]
    for key, index in way:
        line = [*line * (key != "also"), getattr(line[-1], key)[index]]
    return tuple(line)


def _with(clause: C, way: Way, new: Clause | None) -> C:
    (key, index), old = way[0], getattr(clause, way[0][0])
    inner = _with(old[index], way[1:], new) if way[1:] else new
    return replace(clause, **{key: (*old[:index], *([inner] if inner else ()), *old[index + 1 :])})


def _parts(clause: Clause, way: Way, name: str) -> Iterator[tuple[Way, str]]:
    yield way, name
    for index, each in enumerate(clause.plus):
        yield from _parts(each, (*way, ("plus", index)), f"{name} · and with it ({index + 1})")
    for index, each in enumerate(clause.modes):
        yield from _parts(each, (*way, ("modes", index)), f"{name} · option: {each.name}")


class RuleEditor(Form):
    def __init__(
        self,
        worker: Worker,
        parent: QWidget,
        rule: Rule,
        whose: str,
        done: Callable[[Rule], object],
        taken: Collection[str] | None = None,
    ) -> None:
        """With the names that are `taken`, the rule is the player's own, and they name it."""
        title = "Correct a rule" if taken is None else "Your own rule"
        super().__init__(worker, parent, title, "Save", "Use the rule as it reads here")
        self.rule, self._done, self._taken = rule, done, taken
        self._way: Way = ()
        self._unread = ""
        """What is wrong with the shorthand as it is typed."""
        self.name = text_box("The rule’s name", rule.name, "Its name")
        self.name.setReadOnly(taken is None)
        self.parts, self.more = (
            combo("Which part of the rule the form shows"),
            combo("For a rule that does several things", _MORE),
        )
        self.more.setMinimumContentsLength(12)
        self.drop = button("Remove this part", "Take it out of the rule", self._remove_part)
        self._holder = stack(page := QWidget())
        self._chooser = row(self.parts, self.more, self.drop, grow=self.parts)
        self._form_area = scrolling(page)
        self.shorthand = tipped(
            QPlainTextEdit(), "Every key of the rule. “Write a faction rule”, in the manual, explains them"
        )
        self.shorthand.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.shorthand.setTabChangesFocus(True)
        self.shorthand.setMaximumHeight(130)
        self.shorthand.hide()
        self.fold = button("▸ Shorthand", "Rarer keys are here, as the rule book writes them", self._fold)
        self.words = label(style=f"color: {theme.ACCENT}")
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        reading = scrolling(self.words)
        reading.setMaximumHeight(100)
        add_widgets(
            self.body, row(self.name, label(whose, "muted", wrap=False), grow=self.name), self._chooser
        )
        self.body.addWidget(self._form_area, 3)
        add_widgets(self.body, self.shorthand, label("Warboard will compute", "heading"), reading)
        for each in (self.shorthand, reading):
            self.body.setStretchFactor(each, 1)
        self.footer.addWidget(self.fold)
        self.parts.activated.connect(lambda index: self._show(self._ways[index]))
        self.more.activated.connect(self._add_part)
        self.shorthand.textChanged.connect(self._read_shorthand)
        self._show(())
        self._write_shorthand()
        self.resize(880, 690)
        self.present()

    def _show(self, way: Way) -> None:
        self._way = way
        clear(self._holder)
        shared = self.rule.kind in ("army", "detachment", "stratagem")
        self.form = ClauseForm(self._worker, _line(self.rule, way), shared, self._read_form)
        self._holder.addWidget(self.form)
        self._follow()

    def _follow(self) -> None:
        names: dict[Way, str] = {}
        for index, clause in enumerate(self.rule.clauses):
            name = f"Part {index + 1}: {moment_of(clause) or 'all the time'}"
            names |= _parts(clause, (("also", index - 1),) if index else (), name)
        self._ways = list(names)
        fill(self.parts, dict(enumerate(names.values())), self._ways.index(self._way))
        self.parts.setEnabled(len(names) > 1)
        self.drop.setVisible(bool(self._way))
        self.words.setText(_NOTHING if self.rule.status == "missing" else rule_words(self.rule))
        # So that nothing overwrites shorthand that is half typed.
        for each in (self._form_area, self._chooser):
            each.setEnabled(not self._unread)
        self.complain(self._fault())

    def _fault(self) -> str:
        return (
            self._unread or self.form.fault or " ".join(f"{capitalised(each)}." for each in faults(self.rule))
        )

    def _read_form(self) -> None:
        clause = self.form.clause
        self.rule = _with(self.rule, self._way, clause) if self._way else typed(plain(clause), Rule)
        self._write_shorthand()
        self._follow()

    def _write_shorthand(self) -> None:
        with QSignalBlocker(self.shorthand):
            self.shorthand.setPlainText(shorthand_of(self.rule))

    def _read_shorthand(self) -> None:
        try:
            self.rule, self._unread = rewritten(self.rule, self.shorthand.toPlainText()), ""
        except InputError as error:
            self._unread = f"The shorthand cannot be read: {error}"
            self._follow()
        else:
            self._show(())

    def _fold(self) -> None:
        self.shorthand.setVisible(self.shorthand.isHidden() or bool(self._unread))
        self.fold.setText(f"{'▸' if self.shorthand.isHidden() else '▾'} Shorthand")

    def _add_part(self) -> None:
        key = self.more.currentData()
        self.more.setCurrentIndex(0)
        if key:
            top: Way = tuple(step for step in self._way if step[0] == "also")
            outer = {"also": (), "modes": top}.get(key, self._way)
            count = len(getattr(_line(self.rule, outer)[-1], key))
            way = (*outer, (key, count))
            self.rule = _with(self.rule, way, Clause(f"Option {count + 1}" * (key == "modes")))
            self._write_shorthand()
            self._show(way)

    def _remove_part(self) -> None:
        self.rule = _with(self.rule, self._way, None)
        self._write_shorthand()
        self._show(self._way[:-1])

    def finish(self) -> None:
        name = self.rule.name if self._taken is None else self.name.text().strip()
        if fault := self._fault() or _NOTHING * (self.rule.status == "missing"):
            raise InputError(fault)
        if not name or name in (self._taken or ()):
            raise InputError(f"There is a rule called {name} already." if name else "Give it a name.")
        rule = typed(plain(replace(self.rule, name=name)), Rule)
        self.accept()
        self._done(rule)
