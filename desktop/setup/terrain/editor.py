"""The terrain editor. It works on a copy, in a window of its own: terrain is locked everywhere else."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QCloseEvent, QIcon, QPainter
from PySide6.QtWidgets import (
    QInputDialog,
    QListWidget,
    QListWidgetItem,
    QMainWindow,
    QScrollArea,
    QSlider,
    QWidget,
)

from desktop.canvas.controls import NUDGES, view_entries
from desktop.canvas.picture import view_fitting
from desktop.canvas.sketch import Sketch, clear_pixmap, outline_path
from desktop.canvas.view import Canvas
from desktop.setup.terrain.draft import TerrainDraft
from desktop.setup.terrain.fairness import FairnessReport
from desktop.setup.terrain.picker import export_layout
from desktop.setup.terrain.properties import Properties
from desktop.setup.terrain.tools import ArrangeTool, Drawing, EditTool, OutlineTool, PlaceTool
from desktop.setup.terrain.tracing import PICTURES, ScaleTool, Tracing
from desktop.shell import theme
from desktop.shell.actions import Actions, Entry
from desktop.shell.banner import Banner, reporting
from desktop.shell.files import Files
from desktop.shell.layout import column, scrolling, three_panes
from desktop.shell.prompts import agreed
from desktop.shell.widgets import button, label, tip
from desktop.shell.worker import Worker
from rules.core import terrain_edits as edits
from rules.core.terrain import Marker, Source, Terrain
from rules.w40k.catalogue.event_layouts import deployment_patterns
from rules.w40k.catalogue.layouts import PREFIX, is_taken, keep_layout, measured_pieces

DRAWINGS: tuple[tuple[Drawing, str, str, str, str], ...] = (
    ("area", "Area", "Draw a terrain area's footprint", "R", "vector-polygon"),
    ("wall", "Wall", "Draw a wall along a line, half an inch thick", "L", "wall"),
    ("block", "Block", "Draw a solid feature, such as a crate or a building", "B", "cube-outline"),
    ("floor", "Floor", "Draw an upper floor", "U", "stairs-up"),
    ("attacker", "Attacker", "Draw the attacker's deployment zone", "Z", "sword"),
    ("defender", "Defender", "Draw the defender's deployment zone", "X", "shield-outline"),
    ("territory", "Territory", "Draw the territory round a deployment zone", "T", "flag-outline"),
)


class TerrainEditor(QMainWindow):
    def __init__(
        self,
        worker: Worker,
        files: Files,
        parent: QWidget,
        terrain: Terrain,
        use: Callable[[Terrain], object],
        print_map: Callable[[Banner, Terrain], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Terrain editor")
        self._worker, self._files, self._use, self._kept = worker, files, use, terrain
        self._print_map = print_map
        self.draft = TerrainDraft(terrain)
        self.draft.setParent(self)
        self.canvas = Canvas(self.draft.session)
        self.banner = self.canvas.banner
        self.tracing = self.canvas.add_overlay(Tracing(self.draft, self.canvas))
        self.fairness = self.canvas.add_overlay(FairnessReport(self.draft, self.canvas, worker))
        self.arrange = ArrangeTool(self.draft, self.canvas)
        self.form = Properties(self.draft)
        self.pieces = QListWidget()
        self._pieces: dict[str, Terrain] = {}
        self._fade = QSlider(Qt.Orientation.Horizontal)
        self._fade.setValue(round(100 * self.tracing.opacity))
        self.action_table = Actions(self, self.draft.session)
        self.action_table.add(*self._file_entries(), *self._edit_entries(), *self._tool_entries())
        self.action_table.build()
        self._lay_out()
        self.setGeometry(parent.geometry().adjusted(20, 20, -20, -10))
        self.draft.changed.connect(self.action_table.refresh)
        self.draft.changed.connect(self.canvas.redraw)
        self.draft.refused.connect(self.banner.complain)
        self.canvas.tool_changed.connect(self._tool_changed)
        self.canvas.start_with(self.arrange)
        worker.run("terrain.pieces", measured_pieces, done=self._offer, failed=self.banner.complain)

    @property
    def tool(self) -> EditTool:
        return self.canvas.tool if isinstance(self.canvas.tool, EditTool) else self.arrange

    def _lay_out(self) -> None:
        self.pieces.setToolTip(tip("The event set's footprints and parts. Pick one, then click the table."))
        self.pieces.setIconSize(QSize(40, 28))
        self.pieces.itemClicked.connect(self._pick)
        self.pieces.itemActivated.connect(self._pick)
        self._fade.setToolTip(tip("How strongly the picture shows"))
        self._fade.valueChanged.connect(lambda percent: self.tracing.fade(percent / 100))
        self._fade.hide()
        trace = button(
            "Trace a picture…", "Lay an event's map over the table", self._trace, icon="image-outline"
        )
        save = button("Save as my layout…", "Keep this terrain for other games", self._save)
        use = button(
            "Use this terrain", "Close the editor and play on this terrain", self._finish, primary=True
        )
        heading, report = label("Standard pieces", "heading"), self.fairness.panel
        left = QScrollArea(widgetResizable=True)
        left.setWidget(column(heading, self.pieces, trace, self._fade, report, margin=8, grow=self.pieces))
        right = column(scrolling(self.form), column(save, use, margin=10))
        self.setCentralWidget(panes := three_panes(left, self.canvas, right, 250, 800, 250))
        panes.setChildrenCollapsible(False)
        self.canvas.setFocus()

    def _file_entries(self) -> list[Entry]:
        def pictured() -> bool:
            return self.tracing.image is not None

        return [
            Entry("clear", "Clear the Table", "File", self._clear, "Start from a bare table", ("Ctrl+N",),
                  order=1),
            Entry("save", "Save as My Layout…", "File", self._save, "Keep this terrain for other games",
                  ("Ctrl+S",), order=2),
            Entry("export", "Export…", "File", self._export, "Write this terrain to a file", order=3),
            Entry("print", "Print Terrain Map…", "File", self._print, "A PDF to build this table from",
                  ("Ctrl+P",), order=4),
            Entry("trace", "Trace a Picture…", "File", self._trace, "Lay an event's map over the table",
                  order=10),
            Entry("scale", "Scale the Picture", "File", self._scale, ScaleTool.hint, order=11,
                  enabled=pictured),
            Entry("untrace", "Remove the Picture", "File", self._untrace, "Take the picture away", order=12,
                  enabled=pictured),
            Entry("use", "Use This Terrain", "File", self._finish,
                  "Close the editor and play on this terrain", ("Ctrl+Return",), order=20),
            Entry("close", "Close", "File", self.close, "Leave the editor", ("Ctrl+W",), order=21),
        ]  # fmt: skip

    def _edit_entries(self) -> list[Entry]:
        draft = self.draft

        def some() -> bool:
            return bool(draft.selected)

        entries = [
            *view_entries(draft.session, self.canvas),
            Entry("mirror", "Mirror", "Edit", lambda: self.tool.mirror(), "Turn it over, left to right",
                  ("H",), "flip-horizontal", 24, "view"),
            Entry("copy", "Duplicate", "Edit", draft.duplicate, "Add a copy of the selection", ("Ctrl+D",),
                  order=30, enabled=some),
            Entry("across", "Copy to the Other Half", "Edit", draft.copy_across,
                  "Give the selection, or with none everything, a twin across the centre", ("Shift+Y",),
                  order=31),
            Entry("delete", "Delete", "Edit", draft.delete, "Remove the selection and what stands on it",
                  ("Del", "Backspace"), "delete-outline", 32, "view", enabled=some),
            Entry("all", "Select All", "Edit", lambda: draft.select(draft.things), "Select everything",
                  ("Ctrl+A",), order=40),
            Entry("next", "Select Next", "Edit", partial(draft.select_next, 1), "Select the next thing",
                  ("]",), order=41),
            Entry("previous", "Select Previous", "Edit", partial(draft.select_next, -1),
                  "Select the thing before", ("[",), order=42),
            Entry("escape", "Cancel", "Edit", self._escape, "End the gesture, or the selection", ("Esc",),
                  order=43),
        ]  # fmt: skip
        for name, key, sign in (("Left", "Q", -1), ("Right", "E", 1)):
            for modifier, degrees in (("", 15), ("Shift+", 1), ("Ctrl+", 90)):
                text, quarter = f"{name} {degrees}°", degrees == 90
                keys = (f"Ctrl+{name[0]}",) if quarter else (modifier + key,)
                entries.append(
                    Entry(f"turn.{name}.{degrees}", text, "Edit/Rotate", partial(self._rotate,
                          sign * degrees),
                          f"Rotate {text.lower()}", keys, f"rotate-{name.lower()}", 20,
                          "view" if quarter and sign > 0 else None)
                )  # fmt: skip
        for name, key, dx, dy in NUDGES:
            for modifier, far in (("", 1.0), ("Shift+", 0.1)):
                text = f'{name} {far:g}"'
                entries.append(
                    Entry(f"nudge.{name}.{far:g}", text, "Edit/Nudge", partial(draft.nudge, (dx * far,
                          dy * far)),
                          f"Move {text.lower()}", (modifier + key,), order=21, enabled=some)
                )  # fmt: skip
        return entries

    def _tool_entries(self) -> list[Entry]:
        draft, canvas = self.draft, self.canvas
        marker = PlaceTool(draft, canvas, {("markers", "new"): Marker("new", (0, 0))})

        def tool(made: EditTool, text: str, tooltip: str, key: str, icon: str) -> Entry:
            return Entry(f"tool.{text.lower()}", text, "Tools", partial(canvas.use, made), tooltip, (key,),
                         icon, 10, "tools", checked=lambda: canvas.tool is made)  # fmt: skip

        def switch(field: str, text: str, tooltip: str, key: str, icon: str) -> Entry:
            return Entry(field, text, "Tools", lambda: setattr(draft, field, not getattr(draft, field)),
                         tooltip, (key,), icon, 20, "switches", checked=lambda: getattr(draft,
                         field))  # fmt: skip

        return [
            tool(self.arrange, "Select", "Select, move and reshape", "V", "cursor-default-outline"),
            *(tool(OutlineTool(draft, canvas, drawing), *words) for drawing, *words in DRAWINGS),
            tool(marker, "Marker", "Place a 40 mm objective marker", "O", "rhombus-outline"),
            switch("snapping", "Snap", "Snap to corners and quarter inches", "G", "magnet"),
            switch("symmetric", "Symmetry", "Repeat each change across the table's centre", "Y", "yin-yang"),
            Entry("fairness", "Fairness", "View", self.fairness.switch, "Compare the two sides as you edit",
                  ("J",), "scale-balance", 20, "switches", checked=lambda: self.fairness.on),
            Entry("fit", "Fit the Table", "View", canvas.fit, "Show the whole table", ("0",), order=10),
        ]  # fmt: skip

    def _tool_changed(self) -> None:
        self.statusBar().showMessage(self.tool.hint)
        self.action_table.refresh()
        self.canvas.setFocus()
        if not isinstance(self.tool, PlaceTool):
            self.pieces.clearSelection()

    def _rotate(self, degrees: float) -> None:
        self.tool.rotate(degrees)
        self.canvas.redraw()

    def _escape(self) -> None:
        if not self.tool.cancel():
            self.draft.select(()) if self.tool is self.arrange else self.canvas.use(self.arrange)
        self.canvas.redraw()

    def _offer(self, pieces: dict[str, Terrain]) -> None:
        self._pieces = pieces
        for name, piece in pieces.items():
            self.pieces.addItem(QListWidgetItem(_icon_of(piece), name))
        self._worker.run("terrain.pieces", deployment_patterns, done=self.form.offer)

    def _pick(self, item: QListWidgetItem) -> None:
        self.canvas.use(PlaceTool(self.draft, self.canvas, edits.things_of(self._pieces[item.text()])))

    def _clear(self) -> None:
        self.draft.set_terrain(Terrain(self.draft.terrain.table))

    def _trace(self) -> None:
        if path := self._files.ask_to_read("Trace a picture", PICTURES):
            with reporting(self.banner.complain):
                self.tracing.load(path)
                self._fade.show()
                self._scale()

    def _scale(self) -> None:
        self.canvas.use(ScaleTool(self.draft, self.tracing, partial(self.canvas.use, self.arrange)))
        self.banner.tell(ScaleTool.hint)

    def _untrace(self) -> None:
        self.tracing.remove()
        self._fade.hide()
        self.canvas.use(self.arrange)

    def _result(self) -> Terrain:
        """Once changed, it no longer passes for the layout that it came from."""
        terrain = self.draft.terrain
        if replace(terrain, source=self._kept.source) == self._kept:
            return self._kept
        cleared = terrain.source == Source(deployment=terrain.source.deployment)
        source = terrain.source if cleared else self._kept.source
        name = f"{source.name.removesuffix(' (edited)')} (edited)" if source.name else ""
        return replace(
            terrain, source=replace(source, layout="", name=name, deployment=terrain.source.deployment)
        )

    def _export(self) -> None:
        export_layout(self._files, self._result(), self.banner.complain)

    def _print(self) -> None:
        self._print_map(self.banner, self._result())

    def _save(self) -> None:
        source = self._kept.source
        offered = source.name if source.layout.startswith(PREFIX) else self._result().source.name
        name, given = QInputDialog.getText(self, "Save as my layout", "Name:", text=offered)
        with reporting(self.banner.complain, "Not saved: {}"):
            if given and (not is_taken(name) or agreed(self, f"Replace your layout {name}?")):
                self._kept = keep_layout(self._result(), name)
                self.banner.tell(f"Saved. {name} is now among your layouts in File > New.")

    def _finish(self) -> None:
        self._kept = self._result()
        self.close()
        self._use(self._kept)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._result() != self._kept and not agreed(self, "Discard your changes to the terrain?"):
            event.ignore()
        else:
            self._worker.cancel("terrain.pieces")
            self.fairness.query.drop()


def _icon_of(piece: Terrain) -> QIcon:
    (left, top), (right, bottom) = edits.bounds_of(edits.things_of(piece).values())
    pixmap = clear_pixmap(QSize(80, 56), 1)
    size = max(right - left, 8.0), max(bottom - top, 5.6)
    view = view_fitting(size, QRectF(2, 2, 76, 52)).translate(
        (size[0] - left - right) / 2, (size[1] - top - bottom) / 2
    )
    with QPainter(pixmap) as painter:
        sketch = Sketch(painter, view, QRectF(pixmap.rect()))
        for area in piece.areas:
            sketch.draw(outline_path(area.outline), theme.DENSE, theme.DENSE_EDGE, 2)
        for floor in piece.floors:
            sketch.draw(outline_path(floor.outline), theme.colour(theme.WALL, 0.25))
        for part in piece.features:
            sketch.draw(
                outline_path(part.outline), theme.WALL if part.category == "dense" else theme.BARRICADE
            )
    return QIcon(pixmap)
