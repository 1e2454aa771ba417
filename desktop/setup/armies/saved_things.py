"""What the lists of a player's armies and measurements share."""

from collections.abc import Callable

from PySide6.QtWidgets import QPushButton, QTreeWidgetItem, QWidget

from desktop.setup.armies.widgets import choose_row, current_row, table_of
from desktop.shell.form import Form
from desktop.shell.layout import add_widgets, row
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker


class SavedThings(Form):
    """A table of saved things, with import, export and a delete that can be taken back."""

    def __init__(
        self, worker: Worker, parent: QWidget, title: str, verb: str, tooltip: str, columns: dict[str, int]
    ) -> None:
        super().__init__(worker, parent, title, verb, tooltip)
        self.cancel.setText("Close")
        self.about = label(role="muted")
        self.table = table_of(title, list(columns), list(columns.values()))
        self._restore: Callable[[], object] | None = None
        self.undo = self._button("Undo delete", "Put back what was last deleted", self._undo)
        self._chosen_only = [
            *self.more_buttons(),
            self._button("Export…", "Write a file to pass on", self.export),
            self._button("Delete", "Delete the chosen row", self._delete),
        ]
        add_widgets(self.body, row(self.about, *self.top_buttons(), grow=self.about), self.table)
        self.footer.addWidget(
            row(self._button("Import…", "Take in a file", self.take_in), *self._chosen_only, self.undo)
        )
        self.resize(780, 440)
        self.attempt(self.refresh)
        self.present()

    def _button(self, text: str, tooltip: str, run: Callable[[], object]) -> QPushButton:
        return button(text, tooltip, lambda: self.attempt(run) and self.attempt(self.refresh))

    def refresh(self) -> None:
        chosen = current_row(self.table)
        self.table.clear()
        self.undo.setVisible(self._restore is not None)
        try:
            for cells in self.rows():
                QTreeWidgetItem(self.table, cells)
        finally:
            choose_row(self.table, chosen)
            for each in self._chosen_only:
                each.setEnabled(self.table.topLevelItemCount() > 0)

    def _delete(self) -> None:
        self._restore = self.delete(current_row(self.table))

    def _undo(self) -> None:
        if self._restore:
            self._restore()
        self._restore = None

    def top_buttons(self) -> list[QPushButton]:
        return []

    def more_buttons(self) -> list[QPushButton]:
        """Those that act on the chosen row."""
        return []

    def rows(self) -> list[list[str]]:
        raise NotImplementedError

    def delete(self, index: int) -> Callable[[], object]:
        """Returns what would put it back."""
        raise NotImplementedError

    def export(self) -> None:
        raise NotImplementedError

    def take_in(self) -> None:
        raise NotImplementedError
