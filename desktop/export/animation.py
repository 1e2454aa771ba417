"""A turn or a whole game as an animated GIF, small enough to post in a chat."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace
from PIL import GifImagePlugin, Image, ImageColor
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter

from desktop.canvas.picture import paint_board
from desktop.export.still import image_of, picture_size
from desktop.review.recording.photo import photo_layers
from desktop.review.replay.frames import paint_frame
from desktop.shell import theme
from rules.core.ruleset import State
from rules.core.stored import SIDES
from rules.record.game import Game
from rules.record.story.chapters import deeds, phases, turns
from rules.record.story.log import headline, keeps_score
from rules.record.story.motion import Frame, Motion, picture

MOST_BYTES = 10_000_000
MOST_FRAMES = 360
CLEAR = 255
"""The colour of a pixel that stays as it was. The palette stops short of it."""
IN_BETWEEN = (0.17, 0.34, 0.5, 0.66, 0.83)
STEP_MS = 80
HEADING, CAPTION = 34, 40


@dataclass(frozen=True)
class _Shot:
    frame: Frame
    heading: str
    caption: str
    milliseconds: int


def animation(game: Game[State], nodes: Sequence[int], progress: Callable[[float], object]) -> bytes:
    """Deed by deed if that makes few enough frames, or else phase by phase, or turn by turn."""
    by_phase = [phase.nodes for phase in phases(game, nodes)]
    by_deed = [deed for phase in by_phase for deed in deeds(game, phase)]
    for stretches in (by_deed, by_phase, [turn.nodes for turn in turns(game, nodes)]):
        shots = list(_shots(game, stretches, whole=stretches is not by_deed))
        if len(shots) <= MOST_FRAMES:
            break
    shots, sharpness = shots[:: 1 + (len(shots) - 1) // MOST_FRAMES], 1.0
    while len(data := _encoded(game, shots, sharpness, progress)) > MOST_BYTES:
        sharpness *= 0.9 * (MOST_BYTES / len(data)) ** 0.5
    return data


def _shots(game: Game[State], stretches: list[tuple[int, ...]], whole: bool) -> Iterator[_Shot]:
    for stretch in stretches:
        motion, last = Motion.of(game, *stretch), game.nodes[stretch[-1]]
        heading = phases(game, stretch)[-1].title(motion.after.names)
        notes = " ".join(" ".join(game.nodes[node].note for node in stretch).split())
        caption = notes or ("" if whole else headline(motion.action))
        end = picture(game, stretch) if whole else motion.at(1)
        first, final = stretch is stretches[0], stretch is stretches[-1]
        scored = motion.before.status.vp != motion.after.status.vp
        if motion.routes or motion.gone or (motion.arrows and not whole):
            for share in IN_BETWEEN:
                frame = motion.at(share)
                frame = replace(frame, marks=end.marks if motion.gone else (), rolls=()) if whole else frame
                yield _Shot(frame, heading, caption, STEP_MS)
        if motion.shows or end.marks or notes or last.marks or scored or first or final:
            end = replace(end, marks=(*end.marks, *last.action.marks, *last.marks, *game.pins))
            hold = 3000 if final else 1100 if whole or end.rolls or first else 450
            yield _Shot(end, heading, caption, hold + min(4000, 35 * len(notes)))


def _encoded(
    game: Game[State], shots: list[_Shot], sharpness: float, progress: Callable[[float], object]
) -> bytes:
    size = picture_size(shots[0].frame.board, 780) + QSize(0, HEADING + CAPTION)

    def drawn(shot: _Shot) -> Image.Image:
        image = image_of(partial(_paint, game, shot), size, sharpness).convertToFormat(
            QImage.Format.Format_RGB888
        )
        pixels = bytes(image.constBits())
        return Image.frombytes(
            "RGB", (image.width(), image.height()), pixels, "raw", "RGB", image.bytesPerLine()
        )

    # One palette for all, and no dithering, so that pixels which stay the same cost nothing.
    palette = _palette([drawn(shot) for shot in shots[:: 1 + len(shots) // 5]])

    # Pillow's `save` would hold every frame until the last.
    sheet = Image.new("P", drawn(shots[0]).size)
    sheet.putpalette(bytes(palette.getpalette() or []).ljust(3 * 256, b"\0"))
    written, last = GifImagePlugin.getheader(sheet, info={"loop": 0})[0], np.full(sheet.size[::-1], CLEAR)
    for index, shot in enumerate(shots):
        progress(index / len(shots))
        pixels = np.asarray(drawn(shot).quantize(palette=palette, dither=Image.Dither.NONE))
        changes = Image.fromarray(np.where(pixels == last, np.uint8(CLEAR), pixels))
        box = Image.fromarray(pixels != last).getbbox() or (0, 0, 1, 1)
        written += GifImagePlugin.getdata(
            changes.crop(box), box[:2], duration=shot.milliseconds, transparency=CLEAR, disposal=1
        )
        last = pixels
    return b"".join(written) + b";"


def _palette(samples: list[Image.Image]) -> Image.Image:
    """The inks and the commonest colours exactly, and the rest spread to cover the soft edges."""
    sheet = Image.fromarray(np.vstack([np.asarray(sample) for sample in samples]))
    counts = sorted(sheet.getcolors(sheet.width * sheet.height) or [], reverse=True)
    inks = [ImageColor.getrgb(ink) for ink in theme.INK.values()]
    exact = np.array([*inks, *(colour for _, colour in counts[:94])])
    spread = sheet.quantize(150, Image.Quantize.MAXCOVERAGE).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette([*exact.ravel().tolist(), *spread[: 3 * 150]][: 3 * CLEAR])
    return palette


def _paint(game: Game[State], shot: _Shot, painter: QPainter, whole: QRectF) -> None:
    board = shot.frame.board
    painter.fillRect(whole, theme.colour(theme.PANEL))
    table = whole.adjusted(0, HEADING, 0, -CAPTION)
    painter.save()
    painter.setClipRect(table)
    paint_board(
        painter, table, board, ground=photo_layers(game), top=[partial(paint_frame, frame=shot.frame)]
    )
    painter.restore()
    top, align = QRectF(14, 0, whole.width() - 28, HEADING), Qt.AlignmentFlag
    painter.setFont(theme.font(14, bold=True))
    for side, edge in zip(SIDES, (align.AlignLeft, align.AlignRight), strict=True):
        painter.setPen(theme.colour(theme.SIDE[side]))
        if keeps_score(board.status):
            painter.drawText(top, edge | align.AlignVCenter, f"{board.status.vp.of(side)} VP")
    painter.setPen(theme.colour(theme.TEXT))
    painter.drawText(top.adjusted(60, 0, -60, 0), align.AlignCenter, shot.heading)
    painter.setFont(theme.font(13))
    bottom = QRectF(14, table.bottom(), whole.width() - 28, CAPTION)
    caption = painter.fontMetrics().elidedText(
        shot.caption, Qt.TextElideMode.ElideRight, int(1.85 * top.width())
    )
    painter.drawText(bottom, align.AlignCenter | Qt.TextFlag.TextWordWrap, caption)
