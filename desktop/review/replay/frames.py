"""Painting what a replay adds to a board: trails, ghosts, arrows and dice."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSizeF, Qt

from desktop.canvas.marks import paint_marks
from desktop.canvas.pieces import paint_pieces
from desktop.canvas.sketch import Sketch, tag_size
from desktop.shell import theme
from desktop.shell.widgets import plate, write
from geometry.shapes import Point
from rules.record.story.log import DiceRow, by_aim
from rules.record.story.motion import Frame

MOST_LINES = 9
LONGEST = 72
MOST_DICE = 10
DIE = 15


def paint_frame(sketch: Sketch, frame: Frame) -> None:
    for trail in frame.trails:
        sketch.line(trail.points, theme.colour(theme.INK[trail.ink], 0.5), 1.3)
    with sketch.faded(frame.opacity):
        paint_pieces(sketch, frame.faded)
    paint_marks(sketch, frame.board, frame.marks)
    if frame.rolls:
        _paint_dice(sketch, _lines(frame.rolls), frame.rolls_at)


def _lines(rolls: Sequence[DiceRow]) -> list[tuple[str, DiceRow | None]]:
    """The dice of one weapon and target, or where there are more, a line of counts for each."""
    groups = by_aim([row for row in rolls if row.tested] or rolls)
    lines: list[tuple[str, DiceRow | None]] = []
    for aim, rows in groups:
        if groups[1:]:
            counts = " · ".join(f"{row.heading}: {row.tally}" for row in rows)
            lines += [(text[:LONGEST], None) for text in (aim, "   " * bool(aim) + counts) if text]
        else:
            lines += [(aim[:LONGEST], None)] * bool(aim) + [(_heading(row), row) for row in rows]
    return [*lines[: MOST_LINES - 1], ("…", None)] if lines[MOST_LINES:] else lines


def _paint_dice(sketch: Sketch, lines: Sequence[tuple[str, DiceRow | None]], near: Point) -> None:
    indent = max((tag_size(text).width() for text, roll in lines if roll), default=0) + 4
    longest = min(MOST_DICE, max((len(roll.faces) for _, roll in lines if roll), default=0))
    width = max(indent + longest * (DIE + 2), *(tag_size(text).width() for text, _ in lines))
    size, words = QSizeF(width + 4, len(lines) * (DIE + 3) + 7), "\n".join(text for text, _ in lines)
    box = sketch.make_room(QRectF(sketch.pixel(near), QSizeF(0, 0)), words, size, theme.MUTED)
    with sketch.in_pixels() as painter:
        plate(painter, box, theme.colour(theme.BACKDROP, 0.92), 5, theme.LINE)
        for index, (text, roll) in enumerate(lines):
            row = QRectF(box.left() + 6, box.top() + 5 + index * (DIE + 3), width, DIE)
            painter.setFont(theme.font(11, bold=True))
            write(painter, row, text, theme.MUTED if roll or text.startswith(" ") else theme.TEXT)
            for place, (face, miss) in enumerate(_sample(roll) if roll else ()):
                die = QRectF(box.left() + indent + place * (DIE + 2), row.top(), DIE, DIE)
                passed = bool(roll and roll.tested) and not miss
                plate(painter, die, theme.TEXT if passed else theme.LINE, 3)
                ink = theme.BACKDROP if passed else theme.MUTED if miss else theme.TEXT
                write(painter, die, face, ink, Qt.AlignmentFlag.AlignCenter)


def _heading(row: DiceRow) -> str:
    return row.heading[:24] + (f": {row.tally}" if row.faces[MOST_DICE:] else "")


def _sample(row: DiceRow) -> list[tuple[str, bool]]:
    dice = [(str(face), miss) for face, miss in zip(row.faces, row.missed, strict=True)]
    return dice if len(dice) <= MOST_DICE else [*dice[: MOST_DICE - 1], ("…", True)]
