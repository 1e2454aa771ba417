"""The dialog in which a player replaces our estimates of the terrain parts with their own measurements."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QGridLayout, QWidget

from desktop.shell.banner import reporting
from desktop.shell.fields import inch_box, tick_box
from desktop.shell.files import Files
from desktop.shell.layout import DIALOG_MARGIN, Dialog, column, row, scrolling, stack
from desktop.shell.session import Session
from desktop.shell.widgets import button, label
from rules.core.stored import InputError
from rules.core.terrain import Terrain
from rules.w40k.catalogue import terrain_parts
from rules.w40k.catalogue.terrain_parts import PartSize
from rules.w40k.state.position import Position

FILES = "Terrain measurements (*.json)"


class _PartRow:
    def __init__(self, estimate: PartSize) -> None:
        self.estimate = estimate
        self.height = inch_box(f"{estimate.kind}: from the table to its top", 0.1, 60)
        self.floor = inch_box(f"{estimate.kind}: from the table to its upper floor", 0.1, 60)
        self.windows = tick_box("", f'{estimate.kind}: models can see through it above 3"')
        self.measured = tick_box(
            "", f"{estimate.kind}: these are your figures. Clear this to go back to ours."
        )
        self.show(estimate)
        for signal in (self.height.valueChanged, self.floor.valueChanged, self.windows.clicked):
            signal.connect(lambda: self.measured.setChecked(True))
        self.measured.clicked.connect(lambda on: None if on else self.show(estimate))

    def show(self, size: PartSize) -> None:
        self.height.setValue(size.height)
        self.floor.setValue(size.floor or self.estimate.floor or 0)
        self.windows.setChecked(size.windows)
        self.measured.setChecked(not size.estimated)

    @property
    def size(self) -> PartSize:
        if not self.measured.isChecked():
            return self.estimate
        floor = self.estimate.floor and self.floor.value()
        return PartSize(self.estimate.kind, self.height.value(), self.windows.isChecked(), floor)


class MeasurementsDialog(Dialog):
    def __init__(self, session: Session[Position], files: Files, parent: QWidget) -> None:
        super().__init__(parent, "Terrain measurements")
        self._session, self._files = session, files
        self.lines = {kind: _PartRow(estimate) for kind, estimate in terrain_parts.estimates().items()}
        self.problem = label("", "error")
        grid = QGridLayout()
        for index, text in enumerate(("Part", "Height", "Upper floor", "Windows", "Measured")):
            grid.addWidget(label(text, "heading"), 0, index)
        for index, (kind, line) in enumerate(self.lines.items(), 1):
            for at, widget in enumerate((label(kind), line.height, line.floor, line.windows, line.measured)):
                grid.addWidget(widget, index, at)
            line.floor.setVisible(line.estimate.floor is not None)
        layout = stack(self, margin=DIALOG_MARGIN)
        about = "These start as estimates. Your measurements apply to this game and to every new one."
        layout.addWidget(label(about, "muted"))
        layout.addWidget(scrolling(column(grid), (0, 0, 0, 0)), 1)
        self.resize(480, 500)
        layout.addWidget(self.problem)
        layout.addWidget(
            row(
                button("Import…", "Read a teammate's measurements", partial(self._try, self._import)),
                button("Export…", "Write your measurements to a file", partial(self._try, self._export)),
                button("Cancel", "Change nothing", self.reject),
                button("Save", "Keep these measurements", partial(self._try, self._save), primary=True),
            )
        )
        self._try(lambda: self._show(terrain_parts.measurements()))
        self._before = {kind: line.size for kind, line in self.lines.items()}

    def _try(self, run: Callable[[], object]) -> None:
        self.problem.clear()
        with reporting(self.problem.setText):
            run()

    def _show(self, sizes: dict[str, PartSize]) -> None:
        for kind in sizes.keys() & self.lines.keys():
            self.lines[kind].show(replace(sizes[kind], estimated=False))
        if unknown := sorted(sizes.keys() - self.lines.keys()):
            raise InputError(f"Left out, as no part has the name: {', '.join(unknown)[:200]}")

    def _measured(self) -> list[PartSize]:
        return [line.size for line in self.lines.values() if not line.size.estimated]

    def _import(self) -> None:
        if path := self._files.ask_to_read("Import terrain measurements", FILES):
            self._show(terrain_parts.read_measurements(path))

    def _export(self) -> None:
        if path := self._files.ask_to_write(
            "Export terrain measurements", FILES, "terrain-measurements.json"
        ):
            terrain_parts.write_measurements(self._measured(), path)

    def _save(self) -> None:
        changed = {kind: line.size for kind, line in self.lines.items() if line.size != self._before[kind]}
        try:
            sizes = terrain_parts.measurements() | changed  # Another window may have measured other parts.
        except InputError:
            sizes = {size.kind: size for size in self._measured()}
        terrain_parts.keep_measurements(size for size in sizes.values() if not size.estimated)
        session = self._session

        def measured(terrain: Terrain) -> Terrain:
            return terrain_parts.with_measurements(terrain_parts.with_sizes(terrain, changed))

        if changed or measured(session.board.terrain) != session.board.terrain:
            with session.editing() as game:
                game.remeasure(measured)
        self.accept()
