"""Finding a datasheet by name."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QTreeWidgetItem, QWidget

from desktop.setup.armies.widgets import choose_row, current_row, table_of
from desktop.shell.fields import number_box, text_box
from desktop.shell.form import Form
from desktop.shell.layout import add_widgets
from desktop.shell.widgets import label
from desktop.shell.worker import Worker
from rules.w40k.catalogue.datasheets import Heading, headings, search

_STEPS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class DatasheetSearch(Form):
    def __init__(
        self,
        worker: Worker,
        parent: QWidget,
        faction: str,
        done: Callable[[Heading, int], object],
        matching: str = "",
    ) -> None:
        """With `matching`, it looks for that unit's datasheet, and so does not ask for a size."""
        verb = "Match" if matching else "Add"
        super().__init__(worker, parent, f"{verb} a unit", verb, "Use the chosen datasheet")
        self._faction, self._done = faction, done
        self._every: list[Heading] = []
        self.found: list[Heading] = []
        self.text = text_box("Part of a unit's or a faction's name", matching, "Search the datasheets")
        self.table = table_of("Datasheets", ("Datasheet", "Faction", "Models and points"), (280, 170))
        self.models = number_box("How many models the unit has", 1, 99, 1)
        add_widgets(self.body, self.text, self.table)
        for each in (label("Models"), self.models):
            self.footer.addWidget(each)
            each.setHidden(bool(matching))
        self.text.textChanged.connect(self._search)
        self.text.installEventFilter(self)
        self.table.currentItemChanged.connect(self._follow)
        self.table.itemDoubleClicked.connect(self.confirm.click)
        self.resize(680, 480)
        self.present()
        self.ask(headings, done=self._loaded)

    def _loaded(self, every: dict[str, Heading]) -> None:
        self._every = list(every.values())
        self.text.setFocus()
        self.text.selectAll()
        self._search()

    def _search(self) -> None:
        self.table.clear()
        self.found = search(self._every, self.text.text(), self._faction, most=250)
        for each in self.found:
            sizes = sorted({most for _, most, _ in each.prices})
            prices = ",  ".join(f"{size} for {each.points(size)}" for size in sizes)
            QTreeWidgetItem(self.table, [each.name, each.armies[0], prices])
        choose_row(self.table, 0)

    def _follow(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            prices = self.found[self.table.indexOfTopLevelItem(item)].prices
            self.models.setValue(min((least for least, _, _ in prices), default=1))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and event.key() in _STEPS:
            return QApplication.sendEvent(self.table, event)
        return False

    def finish(self) -> None:
        if self.found:
            self.accept()
            self._done(self.found[current_row(self.table)], self.models.value())
