"""The player's saved armies, and passing them round as files."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QCompleter, QPushButton, QTreeWidgetItem, QWidget

from desktop.setup.armies.list_input import ARMIES, ask_for_list
from desktop.setup.armies.saved_things import SavedThings
from desktop.setup.armies.widgets import choose_row, current_row, table_of
from desktop.shell.fields import text_box, tipped
from desktop.shell.files import Files
from desktop.shell.form import Form
from desktop.shell.layout import add_widgets
from desktop.shell.widgets import button, label
from desktop.shell.worker import Worker
from rules.core.stored import InputError
from rules.record.writing import ARMY_SUFFIX, kept_copies, name_of_copy, unused, write_atomically
from rules.w40k.catalogue.armies import kept_army, open_army, recall
from rules.w40k.catalogue.army import Army
from rules.w40k.catalogue.library import (
    checked_title,
    keep_army,
    library,
    load_army,
    rename_army,
    saved_as,
    update_army,
    write_army,
)


class ArmyLibrary(SavedThings):
    def __init__(
        self, worker: Worker, files: Files, parent: QWidget, review: Callable[[Army, Path], object]
    ) -> None:
        self._review = review
        columns = {"Army": 250, "Faction": 170, "Points": 70, "Models": 70, "Saved": 90}
        super().__init__(
            worker, parent, "My armies", "Review and use…", "Open it in the review step", columns
        )
        self._files = files
        self.table.itemDoubleClicked.connect(self.confirm.click)

    def top_buttons(self) -> list[QPushButton]:
        return [button("Earlier versions…", "Bring back an army that was written over", self._earlier)]

    def more_buttons(self) -> list[QPushButton]:
        return [button("Rename…", "Give the chosen army another name", self._rename)]

    def _show(self, path: Path) -> None:
        self.refresh()
        choose_row(self.table, self._paths.index(path))

    def _rename(self) -> None:
        RenameArmy(self._worker, self, self._paths[current_row(self.table)], self._show)

    def _earlier(self) -> None:
        EarlierVersions(self._worker, self, self._show)

    def rows(self) -> list[list[str]]:
        self._paths = library()
        self.confirm.setEnabled(bool(self._paths))
        empty = 'Nothing here yet. Tick "Keep in My Armies" when you review a list, or import one.'
        self.about.setText("Each keeps its edits and lasting effects." if self._paths else empty)
        return [[path.stem, *_facts(path)] for path in self._paths]

    def delete(self, index: int) -> Callable[[], object]:
        path = self._paths[index]
        try:
            data = path.read_bytes()
            path.unlink()
        except OSError as error:
            raise InputError(f"{path}: cannot be deleted: {error.strerror or error}") from error
        return lambda: write_atomically(unused(path), data)

    def export(self) -> None:
        source = self._paths[current_row(self.table)]
        if path := self._files.ask_to_write("Export the army", ARMIES, source.name):
            write_army(load_army(source), path)

    def take_in(self) -> None:
        def keep(army: Army) -> None:
            self.attempt(lambda: keep_army(army))
            self.refresh()

        if path := ask_for_list(self._files):
            self.ask(open_army, path, recall(), done=keep)

    def finish(self) -> None:
        if not self._paths:
            raise InputError("There is no army here to use.")
        path = self._paths[current_row(self.table)]

        def read(army: Army) -> None:
            self.accept()
            self._review(army, path)

        self.ask(kept_army, path, done=read)


class RenameArmy(Form):
    def __init__(self, worker: Worker, parent: QWidget, path: Path, done: Callable[[Path], object]) -> None:
        super().__init__(worker, parent, "Rename the army", "Rename", "Keep it under this name")
        self._path, self._done = path, done
        self.name = text_box("The army’s name", path.stem)
        self.name.selectAll()
        self.body.addWidget(self.name)
        self.setMinimumWidth(380)
        self.present()

    def finish(self) -> None:
        path = rename_army(self._path, self.name.text())
        self.accept()
        self._done(path)


class SaveArmy(Form):
    """Saves under a new name, or updates the saved army that has the name."""

    def __init__(self, worker: Worker, parent: QWidget, army: Army, tell: Callable[[str], object]) -> None:
        super().__init__(worker, parent, "Save to My Armies", "Save", "Keep the army under this name")
        self._army, self._tell = army, tell
        self.name = tipped(QComboBox(editable=True), "Type a new name, or choose a saved army to update")
        self.name.setCompleter(QCompleter(self))  # Completing a new name to an old one would update it.
        self.name.addItems([path.stem for path in library()])
        self.name.setEditText(army.name)
        self.about = label(role="muted")
        add_widgets(self.body, label("Name"), self.name, self.about)
        self.name.editTextChanged.connect(self._follow)
        self._follow()
        self.resize(440, 190)
        self.present()

    def _follow(self) -> None:
        saved = saved_as(self.name.currentText())
        self.confirm.setText("Update" if saved else "Save")
        self.about.setText(
            "You have an army of this name, which this updates. Its earlier version is kept."
            if saved
            else "It keeps its edits and lasting effects."
        )

    def finish(self) -> None:
        army = replace(self._army, name=checked_title(self.name.currentText()))
        if saved := saved_as(army.name):
            self._tell(f"Updated {update_army(army, saved).stem}. My Armies keeps its earlier version.")
        else:
            self._tell(f"Saved to My Armies as {keep_army(army).stem}.")
        self.accept()


class EarlierVersions(Form):
    def __init__(self, worker: Worker, parent: QWidget, done: Callable[[Path], object]) -> None:
        super().__init__(worker, parent, "Earlier versions", "Bring it back", "Add it to your armies")
        self._paths, self._done = kept_copies(ARMY_SUFFIX), done
        columns = ("Army", "Faction", "Points", "Models", "Written over")
        self.table = table_of("Armies that were written over", columns, (230, 150, 70, 70))
        for path in self._paths:
            QTreeWidgetItem(self.table, [name_of_copy(path), *_facts(path)])
        choose_row(self.table, 0)
        about = "One that you bring back stands beside the newer one."
        add_widgets(self.body, label(about if self._paths else "No army has been written over.", "muted"))
        self.body.addWidget(self.table)
        self.confirm.setEnabled(bool(self._paths))
        self.resize(720, 380)
        self.present()

    def finish(self) -> None:
        path = keep_army(load_army(self._paths[current_row(self.table)]))
        self.accept()
        self._done(path)


def _facts(path: Path) -> list[str]:
    try:
        army = load_army(path)
    except InputError:
        return ["cannot be read"]
    return [
        army.faction,
        f"{army.points:,}",
        str(army.models),
        datetime.fromtimestamp(path.stat().st_mtime).isoformat(" ", "minutes"),
    ]
