"""What the inspector shows while nothing is selected: how to start."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QGridLayout, QWidget

from desktop.frame.widgets import button, column, label

if TYPE_CHECKING:
    from desktop.window import Window

STARTS = ("file.new", "file.open", "file.sample", "help.keys")
BASICS = (
    ("Click", "a unit to see who sees it"),
    ("Drag", "it, and watch the rulings change"),
    ("Hover", "over an enemy for the line of sight"),
    ("Right-drag", "to draw out a formation"),
    ("Q  E", "turn it; W A S D nudge it"),
    ("M", "measures; L shades what is seen"),
    ("Wheel", "zooms; Space-drag pans; 0 fits"),
)


def install(window: "Window") -> None:
    basics = QWidget()
    grid = QGridLayout(basics)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setColumnStretch(1, 1)
    for row, (key, what) in enumerate(BASICS):
        grid.addWidget(name := label(key), row, 0)
        name.setWordWrap(False)
        grid.addWidget(label(what, "muted"), row, 1)
    title, source, starts = label(role="title"), label(role="muted"), column()

    def refresh() -> bool:
        if (layout := starts.layout()) is not None and not layout.count():
            for entry in filter(None, map(window.table.entries.get, STARTS)):
                run = window.table[entry.id].trigger
                layout.addWidget(button(entry.text, entry.tip, run, primary=entry.id == STARTS[0]))
        terrain = window.session.board.terrain
        title.setText(terrain.source.name or window.session.game.title or "Your table")
        source.setText('{:g}" × {:g}"'.format(*terrain.table))
        return window.session.unit_id is None

    box = column(title, source, label("The basics", "heading"), basics, label("Start", "heading"), starts)
    window.inspector.add("", box, refresh, order=0)
