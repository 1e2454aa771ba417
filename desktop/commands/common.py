"""What the commands share: their usual arguments and how they print."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from desktop.commands.terminal import printable
from rules.core.stored import home
from rules.record.writing import SUFFIX, kept_notice

if TYPE_CHECKING:
    from rules.record.game import Game

GameFile = Annotated[Path, typer.Argument(metavar="FILE", help="A .warboard file.", show_default=False)]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


def say(data: object, text: str, as_json: bool) -> None:
    print(json.dumps(data, allow_nan=False) if as_json else printable(text))


def game_in(file: Path) -> "Game[Any]":
    """The saved game. Standard error says if its terrain or datasheets may have been corrected since."""
    from rules.games import load_game
    from rules.w40k.catalogue.data import older_data
    from rules.w40k.state.position import Position

    game = load_game(file)
    if isinstance(position := game.position(game.end), Position) and older_data(position):
        say_older(file, "Update Game")
    return game


def say_older(file: Path, entry: str) -> None:
    notice = f"made with older terrain or datasheets; File > {entry} in the window corrects them"
    print(printable(f"warboard: {file}: {notice}"), file=sys.stderr)


def sources(lists: list[Path | None], layouts: list[str]) -> list[tuple[str, Path | None]]:
    """The files that armies and layouts are read from, for `check_output` to spare."""
    own = (home() / "layouts" / f"{layout.strip().casefold()}{SUFFIX}" for layout in layouts)
    return [
        *(("an army list that is read", path) for path in lists),
        *(("a layout that is read", path) for path in own),
    ]


def say_kept(path: Path, kept: Path | None) -> None:
    """Tells where the game that `path` held has gone: on standard error, which leaves the JSON alone."""
    if kept:
        print(printable(f"warboard: {kept_notice(path, kept)}"), file=sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., object]]:
    """On standard error, and only at a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=1)
        yield lambda fraction, _=None: bar.update(task, completed=fraction)
