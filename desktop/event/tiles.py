"""One layout in the grid: its picture, and a button for each of its cells."""

from collections.abc import Sequence

from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPalette
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QSizePolicy, QVBoxLayout

from desktop.canvas.thumbnails import Thumbnail, Thumbnails
from desktop.shell import theme
from desktop.shell.layout import add_widgets, row, stack
from desktop.shell.widgets import label, tip
from rules.core.terrain import Terrain
from rules.w40k.analysis.deployment.plans import unplaced
from rules.w40k.event.departures import departures
from rules.w40k.event.event import Event, Key, Score, enemy_is_placed

PICTURE = QSize(104, 78)
GAP, PADDING = 8, 9
LONGEST = Score(1888, 1888, 8)
INKS = {"To do": theme.WARNING, "Suggested": theme.MUTED, "Mine": theme.ACCENT}


def tile_width() -> int:
    """The least that has room for any scores, in this system's font."""
    figures = QFontMetrics(theme.font(13, bold=True)).horizontalAdvance(str(LONGEST))
    return PICTURE.width() + GAP + 2 * PADDING + figures


def _ink(text: QLabel, ink: str) -> None:
    """A style sheet for each of a grid's hundreds of labels would take far longer."""
    palette = text.palette()
    palette.setColor(text.foregroundRole(), QColor(ink))
    text.setPalette(palette)


def line(text: str = "", pixels: int = 12, ink: str = theme.TEXT, *, bold: bool = False) -> QLabel:
    """One line, which long words cannot widen."""
    made = label(text, wrap=False)
    made.setForegroundRole(QPalette.ColorRole.WindowText)
    _ink(made, ink)
    made.setFont(theme.font(pixels, bold=bold))
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    made.setToolTip(tip(text))
    return made


def cautions(event: Event, key: Key) -> list[str]:
    cell, plan = event.cells[key], event.cells[key].plan
    if not plan:
        return []
    waiting, layout = len(unplaced(plan, key.side)), event.layouts[key.layout]
    parts = {
        f"{waiting} unit{'s' * (waiting > 1)} to place": waiting,
        "list changed": cell.notes,
        "differs from the list": departures(plan, event.matchup(key)),
        "terrain changed": replace(plan.terrain, source=layout.source) != layout,
        "enemy as placed": enemy_is_placed(plan, key.side),
    }
    return [text for text, applies in parts.items() if applies]


class CellButton(QPushButton):
    def __init__(self, key: Key) -> None:
        super().__init__()
        self.key = key
        self._shown: object = None
        self.zone, self.whose, self.caution = (
            line(ink=theme.MUTED),
            label(wrap=False),
            line(ink=theme.WARNING),
        )
        self.figures = line(pixels=13, bold=True)
        self.whose.setFont(theme.font(12, bold=True))
        parts = row(self.zone, self.whose, grow=self.zone), self.figures, self.caution
        stack(self, *parts, spacing=0).setContentsMargins(PADDING, 4, PADDING, 4)
        for part in parts:
            part.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    def show_cell(self, event: Event, doing: str, problem: str) -> None:
        key, cell = self.key, event.cells[self.key]
        shown, self._shown = self._shown, (cell, event.matchup(key), doing, problem)
        if shown == self._shown:
            return
        whose, ink = cell.whose, INKS[cell.whose]
        if score := cell.score:
            figures = str(score)
            told = (
                f"If they go first, expect to lose {score.loss:,.0f} points.\n"
                f"If you do, expect to take {score.damage:,.0f}, with {score.objectives} objectives in reach."
            )
        else:
            figures = told = "No scores" if problem else "Scoring…" if cell.game else "No plan yet"
        warned = " · ".join(filter(None, (problem, *cautions(event, key))))
        self.zone.setText(event.zone_name(key).capitalize())
        self.whose.setText(whose)
        _ink(self.whose, ink)
        self.figures.setText(doing or figures)
        self.figures.setFont(theme.font(13, bold=bool(score)))
        _ink(self.figures, theme.TEXT if score else theme.MUTED)
        self.caution.setText(f"▲ {warned}")
        self.caution.setVisible(bool(warned))
        self.setFixedHeight(10 + (self.figures.fontMetrics().height() + 1) * (2 + bool(warned)))
        self.setAccessibleName(f"{event.name_of(key)}: {whose}")
        self.setToolTip(tip("\n".join(filter(None, (event.name_of(key), told, warned, *cell.notes)))))


def layout_tile(name: str, terrain: Terrain, buttons: Sequence[CellButton], pictures: Thumbnails) -> QFrame:
    tile, cells = QFrame(), QVBoxLayout()
    cells.setSpacing(4)
    add_widgets(cells, *buttons)
    cells.addStretch(1)
    body = row(picture := Thumbnail(pictures, terrain), cells, spacing=GAP, grow=cells)
    if layout := body.layout():
        layout.setAlignment(picture, Qt.AlignmentFlag.AlignTop)
    title = " · ".join(filter(None, (name, terrain.source.deployment)))
    stack(tile, line(title, ink=theme.MUTED), body, spacing=4, grow=body)
    return tile
