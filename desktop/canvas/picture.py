"""A whole board in one picture, for the exports and thumbnails."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QTransform

from desktop.canvas.marks import paint_marks
from desktop.canvas.pieces import paint_squads
from desktop.canvas.signs import paint_badges, paint_letters
from desktop.canvas.sketch import Sketch, tag_size
from desktop.canvas.terrain import Legend, paint_objectives, paint_terrain, terrain_legend
from desktop.shell import theme
from desktop.shell.names import short_name
from rules.core.monograms import monograms
from rules.core.pieces import Board, Mark
from rules.core.stored import SIDES

Layer = Callable[[Sketch], None]
MARGIN = 26
KEY_ROW = 17
MOST_ROWS = 10
"""Of one army in the key, so that there is always room for the table."""


def view_fitting(table: tuple[float, float], into: QRectF, turned: bool = False) -> QTransform:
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
    """`bare` leaves out the margins and the key, for a thumbnail."""
    painter.fillRect(frame, QColor(theme.BACKDROP))
    rows = [] if bare else _rows([*(_Entry(*each) for each in legend or ())], frame.width())
    rows += [] if bare else _key(board, frame.width())
    room = frame if bare else frame.adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN / 2 - len(rows) * KEY_ROW)
    above_key = frame.adjusted(0, 0, 0, -len(rows) * KEY_ROW)
    sketch = Sketch(painter, view_fitting(board.terrain.table, room, turned), above_key)
    sketch.keep_clear(piece.base for piece in board.pieces())
    paint_terrain(sketch, board.terrain, board.measuring)
    paint_objectives(sketch, board.terrain, board.control)
    for layer in ground:
        layer(sketch)
    paint_squads(sketch, board.squads, monograms(board.squads))
    paint_badges(sketch, board)
    paint_letters(sketch, board.terrain)
    paint_marks(sketch, board, (*board.marks, *marks))
    for layer in top:
        layer(sketch)
    _paint_key(sketch, rows)
    sketch.finish()


def key_height(board: Board, width: float) -> int:
    """Of the key under a picture, which says what the monograms and the terrain's colours stand for."""
    return KEY_ROW * len(_key(board, width))


class _Entry(NamedTuple):
    tint: str
    text: str
    lead: str = ""
    """Words in that colour, in place of a swatch."""

    @property
    def indent(self) -> float:
        return tag_size(self.lead).width() - 3 if self.lead else 14

    @property
    def width(self) -> float:
        return self.indent + tag_size(self.text, 11, False).width() + 4


def _key(board: Board, width: float) -> list[list[_Entry]]:
    letters, rows = monograms(board.squads), []
    for side in SIDES:
        tint, squads = theme.SIDE[side], [squad for squad in board.squads if squad.side == side]
        units = (_Entry(tint, short_name(squad.name), letters[squad.id]) for squad in squads)
        rows += _rows([_Entry(tint, "", " ".join(board.names[side][:30].split())), *units], width)[:MOST_ROWS]
    return rows + _rows([_Entry(*each) for each in terrain_legend(board.terrain)], width)


def _rows(entries: list[_Entry], width: float) -> list[list[_Entry]]:
    rows: list[list[_Entry]] = []
    for entry in entries:
        if not rows or sum(each.width for each in rows[-1]) + entry.width > width - 2 * MARGIN:
            rows.append([])
        rows[-1].append(entry)
    return rows


def _paint_key(sketch: Sketch, rows: list[list[_Entry]]) -> None:
    for index, row in enumerate(rows):
        x, y = sketch.frame.left() + MARGIN, sketch.frame.bottom() + index * KEY_ROW - 5
        sketch.plate(QRectF(x - MARGIN, y, sketch.frame.width(), KEY_ROW + 5), theme.BACKDROP, 0)
        for each in row:
            if each.lead:
                sketch.words(QRectF(x, y, each.indent - 5, KEY_ROW), each.lead, each.tint)
            elif each.tint:
                sketch.plate(QRectF(x, y + KEY_ROW / 2 - 5, 10, 10), each.tint, 2)
            words = QRectF(x + each.indent, y, each.width - each.indent - 12, KEY_ROW)
            sketch.words(words, each.text, theme.MUTED, bold=False)
            x += each.width
