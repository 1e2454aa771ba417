"""The core rules, searched by number or word."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QListWidget,
    QWidget,
)

from desktop.shell.actions import IN_40K, Actions, Entry
from desktop.shell.fields import text_box, tipped
from desktop.shell.layout import DIALOG_MARGIN, stack
from desktop.shell.session import AnySession
from desktop.shell.widgets import RulingLabel, label
from rules.w40k.catalogue.core_rules import CoreRule, rule_numbered, search_rules


class Rulebook(QDialog):
    def __init__(self, session: AnySession, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Rules")
        self._found: list[CoreRule] = []
        self.search = text_box("Such as 13.09, hidden or deep strike", "", "Search by number or word")
        self._list = tipped(QListWidget(), "The rules that match")
        self.title, self.statement = label(role="title"), RulingLabel(session)
        self.search.setClearButtonEnabled(True)
        self.statement.setMinimumHeight(150)
        self.statement.setAlignment(Qt.AlignmentFlag.AlignTop)
        note = label("An unofficial summary. The published rules have the last word.", "muted")
        stack(self, self.title, self.statement, self.search, self._list, note, margin=DIALOG_MARGIN)
        self.search.textChanged.connect(self._find)
        self._list.currentRowChanged.connect(self._show_rule)
        self.resize(420, 520)
        self.move(parent.geometry().topLeft())
        self._find("")

    def _find(self, query: str) -> None:
        self._found = search_rules(query)
        self._list.clear()
        self._list.addItems([f"{rule.number}  {rule.title}" for rule in self._found])
        self._list.setCurrentRow(0)

    def _show_rule(self, row: int) -> None:
        rule = self._found[row] if 0 <= row < len(self._found) else None
        self.title.setText(f"{rule.number}  {rule.title}" if rule else "No rule matches")
        self.statement.say(rule.text if rule else "")

    def look_up(self, number: str) -> None:
        self.search.clear()
        if rule := rule_numbered(number):
            self._list.setCurrentRow(self._found.index(rule))
        else:
            self.search.setText(number)
        self.show()
        self.search.setFocus()


def add_rulebook(session: AnySession, actions: Actions, parent: QWidget) -> None:
    book = cache(lambda: Rulebook(session, parent))
    session.rule_asked.connect(lambda number: book().look_up(number))
    actions.add(
        Entry("help.rules", "Rules", "Help", lambda: book().look_up(""), "Search the core rules", ("F2",),
              order=2, where=IN_40K)
    )  # fmt: skip
