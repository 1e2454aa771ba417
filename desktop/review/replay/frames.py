"""Painting what a replay adds to a board: trails, ghosts, arrows and dice."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSizeF, Qt

from desktop.canvas.marks import paint_marks
from desktop.canvas.pieces import paint_pieces
from desktop.canvas.sketch import Sketch, tag_size
from desktop.shell import theme
from desktop.shell.widgets import plate, write
from geometry.shapes import Point
from rules.record.story.log import DiceRow
from rules.record.story.motion import Frame

MOST_ROLLS = 6
MOST_DICE = 10
DIE = 15


def paint_frame(sketch: Sketch, frame: Frame) -> None:
    for trail in frame.trails:
        sketch.line(trail.points, theme.colour(theme.INK[trail.ink], 0.5), 1.3)
    with sketch.faded(frame.opacity):
        paint_pieces(sketch, frame.faded)
    paint_marks(sketch, frame.board, frame.marks)
    if frame.rolls:
        rows = [row for row in frame.rolls if row.tested] or frame.rolls
        _paint_dice(sketch, rows[:MOST_ROLLS], frame.rolls_at)


def _paint_dice(sketch: Sketch, rolls: Sequence[DiceRow], near: Point) -> None:
    headings = [_heading(roll) for roll in rolls]
    indent = max(tag_size(heading).width() for heading in headings) + 4
    longest = min(MOST_DICE, max(len(roll.faces) for roll in rolls))
    size = QSizeF(indent + longest * (DIE + 2) + 4, len(rolls) * (DIE + 3) + 7)
    box = sketch.make_room(QRectF(sketch.pixel(near), QSizeF(0, 0)), "\n".join(headings), size, theme.MUTED)
    with sketch.in_pixels() as painter:
        plate(painter, box, theme.colour(theme.BACKDROP, 0.92), 5, theme.LINE)
        for index, (roll, heading) in enumerate(zip(rolls, headings, strict=True)):
            row = QRectF(box.left() + 6, box.top() + 5 + index * (DIE + 3), indent, DIE)
            painter.setFont(theme.font(11, bold=True))
            write(painter, row, heading, theme.MUTED)
            for place, (face, miss) in enumerate(_sample(roll)):
                die = QRectF(box.left() + indent + place * (DIE + 2), row.top(), DIE, DIE)
                plate(painter, die, theme.LINE if miss else theme.TEXT, 3)
                write(
                    painter, die, face, theme.MUTED if miss else theme.BACKDROP, Qt.AlignmentFlag.AlignCenter
                )


def _heading(row: DiceRow) -> str:
    return row.heading[:24] + (f": {row.tally}" if row.faces[MOST_DICE:] else "")


def _sample(row: DiceRow) -> list[tuple[str, bool]]:
    dice = [(str(face), miss) for face, miss in zip(row.faces, row.missed, strict=True)]
    return dice if len(dice) <= MOST_DICE else [*dice[: MOST_DICE - 1], ("…", True)]
