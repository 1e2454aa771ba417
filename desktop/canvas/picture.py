"""A whole board in one picture, for the exports and thumbnails."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QTransform

from desktop.canvas.marks import paint_marks
from desktop.canvas.pieces import keep_labels_off, paint_labels, paint_pieces
from desktop.canvas.sketch import Sketch, tag_size
from desktop.canvas.terrain import Legend, paint_objectives, paint_terrain, terrain_legend
from desktop.shell import theme
from rules.core.pieces import Board, Mark
from rules.core.stored import SIDES

Layer = Callable[[Sketch], None]
MARGIN = 26
LEGEND_ROW = 20


def fitted(table: tuple[float, float], into: QRectF, turned: bool = False) -> QTransform:
    """Takes inches to the largest table that fits, centred."""
    scale = max(0.05, min(into.width() / table[0], into.height() / table[1]))
    view = QTransform().translate(into.center().x(), into.center().y()).scale(scale, scale)
    return view.rotate(180 if turned else 0).translate(-table[0] / 2, -table[1] / 2)


def paint_board(
    painter: QPainter,
    frame: QRectF,
    board: Board,
    marks: Iterable[Mark] = (),
    *,
    ground: Sequence[Layer] = (),
    top: Sequence[Layer] = (),
    legend: Legend | None = None,
    turned: bool = False,
    bare: bool = False,
) -> None:
    """`bare` leaves out the margins and the legend, for a thumbnail."""
    painter.fillRect(frame, QColor(theme.BACKDROP))
    room = frame if bare else frame.adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN - LEGEND_ROW / 2)
    sketch = Sketch(painter, fitted(board.terrain.table, room, turned), frame)
    keep_labels_off(sketch, board.squads)
    paint_terrain(sketch, board.terrain, board.measuring)
    paint_objectives(sketch, board.terrain, board.control)
    for layer in ground:
        layer(sketch)
    paint_pieces(sketch, board.pieces())
    paint_labels(sketch, board.squads)
    paint_marks(sketch, board, (*board.marks, *marks))
    for layer in top:
        layer(sketch)
    if not bare:
        sides = [(theme.SIDE[side], board.names[side][:30]) for side in SIDES]
        paint_legend(sketch, legend or [], sides + terrain_legend(board.terrain))
    sketch.finish()


def paint_legend(sketch: Sketch, *legends: Legend) -> None:
    """Along the bottom of the frame, each legend on rows of its own."""
    rows: list[list[tuple[str, str, float]]] = []
    for legend in legends:
        used = float("inf")
        for tint, text in legend:
            width = tag_size(text, 11, False).width() + 16
            if used + width > sketch.frame.width() - 16:
                rows.append([])
                used = 0
            rows[-1].append((tint, text, width))
            used += width
    for index, items in enumerate(rows):
        total = sum(width for _, _, width in items)
        x = sketch.frame.center().x() - total / 2
        y = sketch.frame.bottom() - (len(rows) - index - 0.4) * LEGEND_ROW
        with sketch.in_pixels() as painter:
            painter.fillRect(QRectF(x - 6, y - 10, total + 6, LEGEND_ROW), theme.colour(theme.BACKDROP, 0.85))
        for tint, text, width in items:
            with sketch.in_pixels() as painter:
                painter.fillRect(QRectF(x, y - 5, 10, 10), QColor(tint or "transparent"))
            sketch.tag(QPointF(x + 2 + width / 2, y), text, theme.MUTED, None, bold=False)
            x += width
