"""Writing a game out in whichever form a file's name asks for. Needs no display.

Qt is imported only once the review has given its memory back.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from desktop.review.coach.judging import judged
from desktop.shell.worker_process import forget
from rules.core.ruleset import State
from rules.core.stored import InputError
from rules.games import game_from
from rules.record.game import Game
from rules.record.game_file import encode_game
from rules.record.writing import write_atomically
from rules.w40k.state.position import Position

if TYPE_CHECKING:
    from rules.w40k.analysis.review.summary import Summary

Progress = Callable[[float], object]
STILLS = (".png", ".svg")
SUFFIXES = (*STILLS, ".pdf", ".gif", ".html", ".warboard")
DEBRIEF = "debrief.pdf"
"""The one form that its suffix does not name."""
DEBRIEFED = (".pdf", ".html")
JUDGING = 0.8
"""The review's share of the work."""


def check_suffix(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{path}: its name should end in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}")
    return suffix


def export(
    game: Game[State],
    path: Path,
    nodes: Sequence[int] = (),
    progress: Progress = lambda _: None,
    form: str = "",
    debrief: bool = True,
) -> tuple[Path | None, list[str]]:
    """`nodes` is the stretch of a line that a GIF plays, or that a still draws with arrows.

    By default a GIF plays the main line, and a still shows its end. A `DEBRIEF` is of the line to its end.
    Returns what `write_atomically` does, and what had to be left out.
    """
    data, left_out = _written(game, form or check_suffix(path), nodes, progress, debrief)
    return write_atomically(path, data), left_out


def exported(
    saved: bytes, suffix: str, nodes: Sequence[int], debrief: "Summary | bool", progress: Progress
) -> tuple[bytes, list[str]]:
    """For the worker, which may be stopped at any moment, and so leaves the writing to the window.

    A game's file is much quicker to hand over than all its positions. A summary spares judging it again.
    """
    return _written(game_from(saved), suffix, nodes, progress, debrief)


def has_debrief(game: Game[State], line: Sequence[int]) -> bool:
    return isinstance(game.start, Position) and game.in_battle(line[-1])


def _written(
    game: Game[State], suffix: str, nodes: Sequence[int], progress: Progress, debrief: "Summary | bool"
) -> tuple[bytes, list[str]]:
    line = list(game.ancestors(nodes[-1]))[::-1] if nodes and suffix == DEBRIEF else game.line()

    def reviewed() -> "Summary":
        if not isinstance(debrief, bool):
            return debrief
        found = judged(cast("Game[Position]", game), line, lambda done: progress(JUDGING * done))
        forget()
        return found

    if suffix == DEBRIEF:
        if not has_debrief(game, line):
            raise InputError("A debrief needs a battle of Warhammer 40,000, played or recorded")
        found = reviewed()
        from desktop.export.debrief_page import debrief_pdf

        return debrief_pdf(game, line, found), []
    left_out = []
    if suffix in DEBRIEFED and debrief and has_debrief(game, line):
        try:
            found = reviewed()
            return _drawn(game, suffix, nodes, lambda f: progress(JUDGING + (1 - JUDGING) * f), found), []
        except Exception as error:  # No fault of the coach's may keep a game from being shared.
            left_out = [f"the debrief, as the review failed ({error!r})"]
    return _drawn(game, suffix, nodes, progress), left_out


def _drawn(
    game: Game[State], suffix: str, nodes: Sequence[int], progress: Progress, found: "Summary | None" = None
) -> bytes:
    if suffix in STILLS:
        from desktop.export.still import still_of

        return still_of(game, suffix, nodes)
    if suffix == ".gif":
        from desktop.export.animation import animation

        return animation(game, nodes or game.line(), progress)
    if suffix == ".pdf":
        from desktop.export.battle_report import battle_report

        return battle_report(game, progress, found)
    if suffix == ".html":
        from desktop.export.web_page import web_page

        return web_page(game, progress, found)
    return encode_game(game)
