"""Choosing a layout from thumbnails: by the two force dispositions, or among them all."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from desktop.canvas.thumbnails import Thumbnail, Thumbnails
from desktop.shell import theme
from desktop.shell.banner import reporting
from desktop.shell.fields import tipped
from desktop.shell.files import KEPT, Files
from desktop.shell.layout import add_widgets, column, row, scrolling, stack
from desktop.shell.live_query import LiveQuery
from desktop.shell.prompts import agreed
from desktop.shell.session import Session
from desktop.shell.widgets import ID, button, label, tip
from desktop.shell.worker import Worker
from rules.core.stored import SIDES
from rules.core.terrain import Source, Terrain, whole_areas
from rules.record.writing import SUFFIX
from rules.w40k.catalogue.layouts import (
    PREFIX,
    Gallery,
    forget_layout,
    gallery,
    import_layout,
    is_for,
    layout_terrain,
    personal_layouts,
    write_layout,
)
from rules.w40k.catalogue.names import slug
from rules.w40k.state.position import Position

LAYOUTS = f"Layouts and games (*{SUFFIX})"


def export_layout(files: Files, terrain: Terrain, complain: Callable[[str], object]) -> None:
    if path := files.ask_to_write("Export layout", LAYOUTS, (slug(terrain.source.name) or "layout") + SUFFIX):
        with reporting(complain):
            if write_layout(terrain, path):
                complain(KEPT)


ESTIMATES = "Heights, floors and windows are estimates. Give yours in Table > Terrain Measurements."


def layout_notes(terrain: Terrain) -> list[str]:
    source = terrain.source
    doubts = source.doubts + (ESTIMATES,) * any(feature.estimated for feature in terrain.features)
    notes = {"To check": " ".join(doubts), "Corrected": " ".join(source.corrections), "Source": source.credit}
    return [f"{heading}: {text}" for heading, text in notes.items() if text]


CARD = QSize(172, 162)
PICTURE, PREVIEW = QSize(160, 118), QSize(300, 220)


class _Cards(QStyledItemDelegate):
    def __init__(self, picker: "LayoutPicker") -> None:
        super().__init__(picker)
        self._picker = picker
        self._pictures = Thumbnails(picker, PICTURE)
        self._pictures.painted.connect(picker.cards.viewport().update)

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return CARD

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        terrain, card = self._picker.terrains[index.data(ID)], option.rect.adjusted(2, 2, -2, -2)
        chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(theme.colour(theme.ACCENT if chosen else theme.LINE))
        painter.setBrush(theme.colour("#35585a" if chosen else theme.PANEL))
        painter.drawRoundedRect(card, 5, 5)
        painter.drawPixmap(card.x() + 4, card.y() + 4, self._pictures.of(terrain))
        lines = (
            (terrain.source.name, theme.TEXT, 12),
            (terrain.source.deployment or "My layout", theme.MUTED, 11),
        )
        for line, (text, tint, pixels) in enumerate(lines):
            painter.setFont(theme.font(pixels, bold=not line))
            painter.setPen(theme.colour(tint))
            shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, PICTURE.width() - 4)
            painter.drawText(card.x() + 7, card.y() + PICTURE.height() + 19 + 14 * line, shown)
        painter.restore()


class LayoutPicker(QWidget):
    changed = Signal()
    activated = Signal()

    def __init__(
        self, session: Session[Position], worker: Worker, files: Files, layouts: LiveQuery[Gallery]
    ) -> None:
        super().__init__()
        self._worker, self._files = worker, files
        self._gallery = Gallery((), {}, {})
        self._wanted = session.board.terrain.source.layout
        self.terrains: dict[str, Terrain] = {}
        self.dispositions = {side: QComboBox() for side in SIDES}
        self.cards = tipped(QListWidget(), "The layouts. Choose one with a click or the arrow keys.")
        self.cards.setUniformItemSizes(True)
        self.cards.setViewMode(QListWidget.ViewMode.IconMode)
        self.cards.setMovement(QListWidget.Movement.Static)
        self.cards.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.cards.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.cards.setItemDelegate(_Cards(self))
        self._count, self.problem = label("Loading…", "muted", wrap=False), label("", "error")
        self._preview = Thumbnail(Thumbnails(self, PREVIEW))
        self._name, self._notes = label("", "title"), label("", "muted")
        self._missions = {side: label(style=f"QLabel {{ color: {theme.SIDE[side]} }}") for side in SIDES}
        self._export = button("Export…", "Write this layout to a file, to pass round", self._export_chosen)
        self._delete = button("Delete", "Remove this layout of yours", self._delete_chosen)
        self._lay_out()
        self.cards.currentItemChanged.connect(self._show_chosen)
        self.cards.itemActivated.connect(self.activated)
        self._fetched = layouts
        if layouts.problem:
            layouts.drop()
        self._fetched.changed.connect(self._fill)
        self._fetched.ask(gallery)
        self._fill()
        self.destroyed.connect(partial(worker.cancel, "layouts.export"))

    def _lay_out(self) -> None:
        for side, box in self.dispositions.items():
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.addItem(f"{side.capitalize()}: any disposition", "")
            box.setToolTip(tip(f"The {side}'s force disposition. The two together leave three layouts."))
            box.currentIndexChanged.connect(self._list)
        self.problem.hide()
        add = button("Import…", "Add a layout from a file to your own", self._import)
        details = scrolling(column(self._preview, self._name, *self._missions.values(), self._notes))
        details.setFixedWidth(332)
        self._filters = QHBoxLayout()
        add_widgets(self._filters, *self.dispositions.values(), self._count)
        self._filters.setStretchFactor(self._count, 1)
        self._count.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        add_widgets(self._filters, add, self._export, self._delete)
        panes = row(self.cards, details, grow=self.cards)
        stack(self, self._filters, panes, self.problem, grow=panes)

    def put_first(self, heading: QWidget) -> None:
        self._filters.insertWidget(0, heading)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.cards.doItemsLayout()
        self.cards.scrollTo(self.cards.currentIndex(), QListWidget.ScrollHint.PositionAtCenter)

    @property
    def chosen(self) -> Source | None:
        item = self.cards.currentItem()
        return self.terrains[item.data(ID)].source if item else None

    @property
    def pair(self) -> tuple[str, ...]:
        """The attacker's and the defender's dispositions: those asked for, and else the layout's."""
        asked = [box.currentData() for box in self.dispositions.values()]
        own = self.chosen.dispositions if self.chosen else ()
        if not any(asked) or (len(own) != 2 and not all(asked)):
            return own
        rest = list(own)
        for each in asked:
            if each in rest:
                rest.remove(each)
        return tuple(each or rest[0] for each in asked)

    def choose(self, layout: str) -> None:
        self._wanted = layout
        self.cards.setCurrentRow(-1)
        self._list()

    def _complain(self, text: str) -> None:
        self.problem.setText(text)
        self.problem.setVisible(bool(text))

    def _fill(self) -> None:
        if found := self._fetched.answer:
            self._gallery = found
            for side, box in self.dispositions.items():
                for disposition, name in found.dispositions.items():
                    box.addItem(f"{side.capitalize()}: {name}", disposition)
        self.choose(self._wanted)
        if self._fetched.problem:
            self._complain(self._fetched.problem)

    def _list(self) -> None:
        wanted, shelf = self.chosen.layout if self.chosen else self._wanted, personal_layouts()
        asked = [disposition for box in self.dispositions.values() if (disposition := box.currentData())]
        events = [terrain for terrain in self._gallery.layouts if is_for(terrain.source, asked)]
        self.cards.setCurrentRow(-1)
        self.cards.clear()
        shown = [*events, *shelf.layouts] if asked else [*shelf.layouts, *events]
        self.terrains = {terrain.source.layout: terrain for terrain in shown}
        for layout, terrain in self.terrains.items():
            item = QListWidgetItem(terrain.source.name, self.cards)
            item.setData(ID, layout)
        self.cards.setCurrentRow(list(self.terrains).index(wanted) if wanted in self.terrains else 0)
        if self._gallery.layouts:
            self._count.setText(f"{len(shown)} layouts")
        self._complain("\n".join(shelf.problems[:3]))
        self._show_chosen()

    def _show_chosen(self) -> None:
        source, pair = self.chosen, self.pair
        terrain = self._preview.terrain = self.terrains[source.layout] if source else None
        self._preview.update()
        self._name.setText(source.name if source else "")
        for side, (own, other) in zip(
            SIDES, (pair, pair[::-1]) if len(pair) == 2 else [("", "")] * 2, strict=True
        ):
            name, text = self._gallery.primaries.get((own, other), ("", ""))
            self._missions[side].setText(
                f"{side.capitalize()}: {name} ({self._gallery.dispositions.get(own)})"
            )
            self._missions[side].setToolTip(tip(text))
            self._missions[side].setVisible(bool(name))
        notes = []
        if terrain:
            objectives = sum(area.objective for area in whole_areas(terrain)) + len(terrain.markers)
            facts = (
                terrain.source.deployment,
                '{:g}" × {:g}"'.format(*terrain.table),
                f"{objectives} objectives",
            )
            notes = [" · ".join(filter(None, facts)), *layout_notes(terrain)]
        self._notes.setText("\n\n".join(notes))
        self._export.setEnabled(source is not None)
        self._delete.setEnabled(source is not None and source.layout.startswith(PREFIX))
        self.changed.emit()

    def _import(self) -> None:
        if path := self._files.ask_to_read("Import a layout", LAYOUTS):
            with reporting(self._complain):
                self.choose(import_layout(path).source.layout)

    def _export_chosen(self) -> None:
        if source := self.chosen:
            write = partial(export_layout, self._files, complain=self._complain)
            self._worker.run(
                "layouts.export", layout_terrain, source.layout, done=write, failed=self._complain
            )

    def _delete_chosen(self) -> None:
        if (source := self.chosen) and agreed(self, f"Delete your layout {source.name}?"):
            with reporting(self._complain):
                forget_layout(source.layout)
                self._list()
