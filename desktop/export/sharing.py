"""Writing a game out in whichever form a file's name asks for. Needs no display."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from desktop.canvas.picture import paint_board
from desktop.export.still import picture_size, save_still
from desktop.replay.frames import paint_frame
from rules.board.stored import InputError
from rules.games import game_from
from rules.record.game import Game
from rules.record.game_file import encode_game
from rules.record.story.log import board_at
from rules.record.story.motion import Frame, picture
from rules.record.writing import write_atomically

Progress = Callable[[float], object]
SUFFIXES = (".png", ".svg", ".pdf", ".gif", ".html", ".warboard")


def check_suffix(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{path}: its name should end in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}")
    return suffix


def export(
    game: Game[Any], path: Path, nodes: Sequence[int] = (), progress: Progress = lambda _: None
) -> None:
    """`nodes` is the stretch of a line that a GIF plays, or that a still draws with arrows.

    By default a GIF plays the main line, and a still shows its end. The file is written last.
    """
    suffix = check_suffix(path)
    if suffix in (".png", ".svg"):
        node = game.nodes[nodes[-1] if nodes else game.end]
        frame = picture(game, nodes) if nodes[1:] else Frame(board_at(game, node.id))
        marks = (*node.action.marks, *node.marks, *game.pins)
        painting = partial(
            paint_board, board=frame.board, marks=marks, top=[partial(paint_frame, frame=frame)]
        )
        save_still(path, painting, picture_size(frame.board.terrain.table))
        return
    if suffix == ".gif":
        from desktop.export.animation import animation

        data = animation(game, nodes or game.line(), progress)
    elif suffix == ".pdf":
        from desktop.export.battle_report import battle_report

        data = battle_report(game, progress)
    elif suffix == ".html":
        from desktop.export.web_page import web_page

        data = web_page(game, progress)
    else:
        data = encode_game(game)
    progress(1.0)
    write_atomically(path, data)


def export_saved(saved: bytes, path: Path, nodes: Sequence[int], progress: Progress) -> Path:
    """For the worker: a game's file is much quicker to hand over than all its positions."""
    export(game_from(saved), path, nodes, progress)
    return path
