"""The sizes of the player's own models."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from desktop.setup.armies.saved_things import SavedThings
from desktop.shell.files import Files
from desktop.shell.worker import Worker
from rules.w40k.catalogue.personal import (
    load_measurements,
    read_measurements,
    remember_measurements,
    write_measurements,
)

MEASUREMENTS = "Warboard measurements (*.json)"


class MyMeasurements(SavedThings):
    def __init__(self, worker: Worker, files: Files, parent: QWidget) -> None:
        columns = {"Model": 280, "Base (mm)": 130, "Height": 80, "Silhouette (mm)": 130}
        super().__init__(worker, parent, "My measurements", "Done", "Close this", columns)
        self._files = files
        self.about.setText(
            "These take the place of Warboard's estimates in every army that you bring in. "
            "To add one, edit a unit and type what you measured."
        )
        self.cancel.hide()

    def rows(self) -> list[list[str]]:
        def shape(size: object) -> str:
            return "" if size is None else size if isinstance(size, str) else "outline"

        self._sizes = load_measurements()
        return [
            [m.model or m.datasheet, shape(m.base), f'{m.height:g}"' if m.height else "", shape(m.silhouette)]
            for m in self._sizes.values()
        ]

    def delete(self, index: int) -> Callable[[], object]:
        kit, gone = list(self._sizes.items())[index]
        # Read again, as another window may have added to them.
        write_measurements({key: size for key, size in load_measurements().items() if key != kit})
        return lambda: remember_measurements([gone])

    def export(self) -> None:
        if path := self._files.ask_to_write("Export measurements", MEASUREMENTS, "measurements.json"):
            write_measurements(self._sizes, path)

    def take_in(self) -> None:
        if path := self._files.ask_to_read("Import measurements", MEASUREMENTS):
            remember_measurements(read_measurements(path).values())
