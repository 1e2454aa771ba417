"""An army's rules by status, and the chosen one in full."""

from functools import lru_cache, partial

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from desktop.setup.armies.rule_page.editor import RuleEditor
from desktop.setup.armies.rule_page.keepers import Keeper
from desktop.setup.armies.widgets import table_of
from desktop.shell import theme
from desktop.shell.fields import combo, fill, text_box
from desktop.shell.layout import column, row, scrolling, stack
from desktop.shell.widgets import ID, button, label, tip
from desktop.shell.worker import Worker
from rules.core.stored import Side
from rules.w40k.abilities.rule_wording import cost_of, rule_words
from rules.w40k.catalogue.names import stem
from rules.w40k.catalogue.own_rules import place_of
from rules.w40k.catalogue.rule_edits import Held, owners_in, rules_held, with_rule
from rules.w40k.catalogue.rule_options import RuleOptions
from rules.w40k.state.rules import Rule, Status
from rules.w40k.state.units import folded

STATUSES: dict[Status, tuple[str, str]] = {
    "missing": ("Not in the rule book", "Nothing counts these until you write them"),
    "applied": ("Applied", "Counted wherever their conditions hold"),
    "optional": ("Optional", "They have a cost, and count once they are used"),
    "reminder": ("Reminders", "Shown at their moment, and left to you"),
}
_words = lru_cache(maxsize=1024)(rule_words)


def whose(held: Held) -> str:
    if len(held.owners) > 1:
        return f"{held.owners[0].part.name} ×{len(held.owners)}"
    return held.owners[0].title if held.owners else held.rule.detachment or "The army"


def _cost(rule: Rule) -> str:
    return next(filter(None, (cost_of(rule, clause) for clause in rule.clauses)), "")


def _identity(held: Held) -> object:
    return held.rule.name, held.rule.kind, held.ids[:1]


class RuleList(QWidget):
    def __init__(self, worker: Worker, keeper: Keeper) -> None:
        super().__init__()
        self._worker, self._keeper = worker, keeper
        self._side: Side = "attacker"
        self._options = RuleOptions()
        self._every: list[Held] = []
        self._wanted: object = None
        self.search = text_box(
            "Part of a rule’s name, unit or words", placeholder="Search by name, unit or what it does"
        )
        self.search.setClearButtonEnabled(True)
        self.make = combo("A rule of your own, in the rule book’s vocabulary")
        self.make.setMinimumContentsLength(16)
        self.make.setMaxVisibleItems(24)
        self.table = table_of(
            "The army’s rules. Clear a tick to switch one off",
            ("Rule", "Whose", "Cost", "What it does"),
            (255, 165, 96),
        )
        self.table.setIndentation(0)
        self.name, self.about, self.words = label(role="title"), label(role="muted"), label()
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.correct = button("Correct…", "Change what it does", self._correct)
        self.put_back = button(
            "Put back", "Use the rule book’s again, here and in later games", self._put_back
        )
        self.remove = button("Remove", "Take your rule out of the army", lambda: self._put(self.held, None))
        text = scrolling(column(self.name, self.about, self.words))
        self._details = column(text, row(self.correct, self.put_back, self.remove), grow=text)
        self._details.setFixedWidth(300)
        both = row(self.table, self._details, grow=self.table)
        stack(
            self, row(self.search, self.make, grow=self.search), both, margin=0, grow=both
        ).setContentsMargins(0, 6, 0, 0)
        self.search.textChanged.connect(self._fill)
        self.make.activated.connect(self._make)
        self.table.currentItemChanged.connect(self._follow)
        self.table.itemChanged.connect(self._ticked)
        self.table.itemDoubleClicked.connect(self._correct)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """On a narrow screen, what a rule does is left to the pane beside the table."""
        self.table.setColumnHidden(3, self.width() < 1000)

    @property
    def held(self) -> Held | None:
        item = self.table.currentItem()
        return self._every[item.data(0, ID)] if item and item.data(0, ID) is not None else None

    def refresh(self, side: Side, options: RuleOptions) -> None:
        self._wanted = self._wanted or (self.held and _identity(self.held))
        self._side, self._options = side, options
        self._owners = list(owners_in(self._keeper.position, side))
        owners = {index: f"For {owner.title}" for index, owner in enumerate(self._owners)}
        fill(
            self.make, {"": "Make a rule…", "army": "For the whole army", "stratagem": "A stratagem"} | owners
        )
        with QSignalBlocker(self.table):
            self.table.setCurrentIndex(self.table.rootIndex())
        self._every = rules_held(self._keeper.position, side)
        self._fill()

    def _matches(self, held: Held) -> bool:
        rule = held.rule
        facts = (
            rule.name,
            rule.kind,
            rule.status,
            whose(held),
            *(o.title for o in held.owners),
            _words(rule),
        )
        text = " ".join((*facts, "yours" * rule.own, "switched off" * rule.off))
        return all(word in f"{folded(text)} {stem(text)}" for word in folded(self.search.text()).split())

    def _fill(self) -> None:
        wanted, self._wanted = self._wanted or (self.held and _identity(self.held)), None
        scrolled, items = self.table.verticalScrollBar().value(), dict[object, QTreeWidgetItem]()
        with QSignalBlocker(self.table):
            self.table.clear()
            for status, (title, meaning) in STATUSES.items():
                found = [
                    (i, h) for i, h in enumerate(self._every) if h.rule.status == status and self._matches(h)
                ]
                if found:
                    group = QTreeWidgetItem(self.table, [f"{title} ({len(found)})  ·  {meaning}"])
                    group.setFlags(Qt.ItemFlag.ItemIsEnabled)
                    group.setFont(0, theme.font(13, bold=True))
                    group.setForeground(0, QColor(theme.WARNING if status == "missing" else theme.ACCENT))
                    group.setFirstColumnSpanned(True)
                    items |= {_identity(held): self._item(group, index, held) for index, held in found}
            self.table.expandAll()
            self.table.doItemsLayout()
            self.table.verticalScrollBar().setValue(scrolled)
            if items:
                self.table.setCurrentItem(items.get(wanted) or next(iter(items.values())))
        self._follow()

    @staticmethod
    def _item(group: QTreeWidgetItem, index: int, held: Held) -> QTreeWidgetItem:
        rule = held.rule
        words = "" if rule.status == "missing" else _words(rule)
        brief = words.removeprefix(f"{_cost(rule)[:1].upper()}{_cost(rule)[1:]}. ").replace("\n", " ")
        item = QTreeWidgetItem(group, [rule.name + " (yours)" * rule.own, whose(held), _cost(rule), brief])
        item.setData(0, ID, index)
        item.setCheckState(0, Qt.CheckState.Unchecked if rule.off else Qt.CheckState.Checked)
        for at in range(4):
            item.setForeground(at, QColor(theme.FAINT if rule.off else theme.MUTED if at else theme.TEXT))
            item.setToolTip(at, tip(words if at == 3 else item.text(at)))
        return item

    def _follow(self) -> None:
        held = self.held
        book = held and self._options.in_book(held)
        self.correct.setVisible(held is not None)
        self.put_back.setVisible(bool(held and book and replace(held.rule, off=False) != book))
        self.remove.setVisible(bool(held and held.rule.own and not book))
        if held is None:
            self.name.setText(
                "" if self.table.topLevelItemCount() else "No rule matches" if self._every else "No rules"
            )
            self.about.clear()
            self.words.clear()
            return
        rule = held.rule
        kind = rule.kind.capitalize() + " rule" * (rule.kind in ("army", "detachment", "datasheet"))
        own = ("Corrected by you" if book else "Made by you") * rule.own
        self.name.setText(rule.name)
        self.about.setText(" · ".join(filter(None, (kind, whose(held), own, "Switched off" * rule.off))))
        self.words.setText(_words(rule).replace("\n", "\n\n"))
        self.correct.setText("Write it…" if rule.status == "missing" else "Correct…" if book else "Change…")

    def _ticked(self, item: QTreeWidgetItem) -> None:
        held, off = self._every[item.data(0, ID)], item.checkState(0) != Qt.CheckState.Checked
        self.table.setCurrentItem(item)
        # The edit refills the table, which must not lose the item that it is still telling of.
        QTimer.singleShot(0, self, partial(self._put, held, replace(held.rule, off=off)))

    def _put(self, held: Held | None, new: Rule | None) -> None:
        if held and new != held.rule:
            faction = self._keeper.position.player(self._side).faction
            place = place_of(held.rule, faction, held.datasheet) if self._options.in_book(held) else None
            self._wanted = new and _identity(Held(new, held.owners))
            edit = partial(with_rule, side=self._side, ids=held.ids, old=held.rule, new=new)
            self._keeper.edit(self._side, edit, place)

    def _put_back(self) -> None:
        if held := self.held:
            self._put(held, self._options.in_book(held))

    def _taken(self) -> set[str]:
        """A use knows its rule only by name."""
        return {held.rule.name for held in self._every}

    def _correct(self) -> None:
        if (held := self.held) is None:
            return
        book = self._options.in_book(held)

        def done(rule: Rule) -> None:
            if rule != held.rule:
                self._put(held, replace(rule, own=replace(rule, own=False, off=False) != book))

        RuleEditor(
            self._worker,
            self,
            held.rule,
            whose(held),
            done,
            None if book else self._taken() - {held.rule.name},
        )

    def _make(self) -> None:
        key, side = self.make.currentData(), self._side
        self.make.setCurrentIndex(0)
        if key == "":
            return
        blanks = {
            "army": Rule(kind="army", own=True),
            "stratagem": Rule(kind="stratagem", cp=1, at="selected", own=True),
        }
        new = Held(blanks[key]) if key in blanks else Held(Rule(own=True), (self._owners[key],))

        def done(rule: Rule) -> None:
            self.search.clear()
            self._wanted = _identity(replace(new, rule=rule))
            self._keeper.edit(side, partial(with_rule, side=side, ids=new.ids, old=None, new=rule))

        RuleEditor(self._worker, self, new.rule, whose(new), done, self._taken())
