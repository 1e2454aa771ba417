"""One army's rules page."""

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QTabWidget, QWidget

from desktop.setup.armies.rule_page.before_battle import BeforeTheBattle
from desktop.setup.armies.rule_page.equipment import Equipment
from desktop.setup.armies.rule_page.keepers import GameKeeper, Keeper
from desktop.setup.armies.rule_page.rule_list import RuleList
from desktop.setup.armies.widgets import side_box
from desktop.shell import theme
from desktop.shell.form import Form
from desktop.shell.layout import add_widgets, row, scrolling
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker
from rules.core.stored import Side
from rules.w40k.catalogue.data import is_older
from rules.w40k.catalogue.own_rules import load_corrections
from rules.w40k.catalogue.rule_edits import owners_in
from rules.w40k.catalogue.rule_options import RuleOptions, rule_options

OLD = "This army is from before the rule book. File > Update Game gives it its rules."
_REMEMBERED = "What you correct or switch off is remembered for later games."


class RulesPage(Form):
    def __init__(self, worker: Worker, parent: QWidget, keeper: Keeper, side: Side) -> None:
        super().__init__(worker, parent, "Army rules", "Done", "Close this page")
        self._keeper, self._side = keeper, side
        self._options: RuleOptions | None = None
        self._shown: object = None
        keeper.edits = 0
        self.summary, self.old = label(role="muted"), label(OLD, style=f"color: {theme.WARNING}")
        self.rules, self.equipment = RuleList(worker, keeper), Equipment(keeper)
        self.choices = BeforeTheBattle(keeper) if isinstance(keeper, GameKeeper) else None
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.addTab(self.rules, "Rules")
        if self.choices:
            self.tabs.addTab(scrolling(self.choices), "Before the battle")
        self.tabs.addTab(scrolling(self.equipment), "Detachments, enhancements and wargear")
        self.undo = button("Undo", "Take back the last change on this page (Ctrl+Z)", keeper.undo)
        QShortcut(QKeySequence.StandardKey.Undo, self).activated.connect(self.undo.click)
        if isinstance(keeper, GameKeeper):
            self.side = side_box(keeper.session, side)
            self.side.activated.connect(lambda: self._look_up(self.side.currentData()))
            add_widgets(self.body, row(self.side, self.summary, grow=self.summary))
        else:
            add_widgets(self.body, self.summary)
        add_widgets(self.body, self.old, self.tabs)
        add_widgets(self.footer, self.undo, label(_REMEMBERED, "muted", wrap=False))
        keeper.changed.connect(self._refresh)
        keeper.failed.connect(self.complain)
        self.resize(1240, 690)
        self.present()
        self.cancel.hide()
        # Enter in the search box must not close the page.
        self.confirm.setDefault(False)
        self.attempt(load_corrections)
        self._look_up(side)

    def _look_up(self, side: Side) -> None:
        def found(options: RuleOptions) -> None:
            self._options = options
            self._refresh()
            self.rules.search.setFocus()

        self._side, self._options = side, None
        self._refresh()
        self.ask(rule_options, self._keeper.position, side, done=found)

    def _refresh(self) -> None:
        keeper, side = self._keeper, self._side
        position, ready = keeper.position, self._options is not None and not keeper.busy
        self.undo.setEnabled(ready and keeper.edits > 0)
        if self._options is not None:
            self.tabs.setEnabled(ready)
        if keeper.busy:
            self._shown = None
        elif (shown := (position, side, self._options is None)) != self._shown:
            self._shown, player = shown, position.player(side)
            self.summary.setText(
                "  ·  ".join(filter(None, (player.faction, *(player.detachments or ("No detachment",)))))
            )
            parts = [owner.part for owner in owners_in(position, side)]
            self.old.setVisible(any(map(is_older, parts)) and not any(part.rules for part in parts))
            self.rules.refresh(side, self._options or RuleOptions())
            self.equipment.refresh(side, self._options or RuleOptions())
            if self.choices:
                self.choices.refresh(side)
                self.tabs.setTabText(
                    1, "Before the battle" + f" ({self.choices.open} to choose)" * bool(self.choices.open)
                )
            if ready and not self.focusWidget():
                self.rules.table.setFocus()
