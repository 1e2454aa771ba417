"""What the commands share: their usual arguments and how they print."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from desktop.commands.terminal import printable
from rules.core.stored import SIDES, InputError, Side, home
from rules.record.writing import SUFFIX, kept_notice

if TYPE_CHECKING:
    from rules.record.game import Game
    from rules.w40k.state.position import Position

GameFile = Annotated[Path, typer.Argument(metavar="FILE", help="A .warboard file.", show_default=False)]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Boldness = Annotated[float, typer.Option(min=0, max=1, help="From 0, cautious, to 1, bold.")]
Tolerance = Annotated[float, typer.Option(min=0, max=3, help="The inches by which a unit must be safe.")]
FromZone = Annotated[
    bool | None,
    typer.Option(
        "--from-zone/--as-placed",
        help="Every enemy unit starts anywhere that it could set up, or where it stands. "
        "By default only provisional ones start anywhere.",
        show_default=False,
    ),
]


def side_named(name: str) -> Side:
    for side in SIDES:
        if side == name.casefold():
            return side
    raise InputError(f'--side: "{name[:40]}" is not a side; it may be attacker or defender')


def position_for(what: str, game: "Game[Any]") -> "Position":
    """The end of the main line, for something that only Warhammer 40,000 has."""
    from rules.w40k.state.position import Position

    if not isinstance(position := game.position(game.end), Position):
        raise InputError(f"{what} is for Warhammer 40,000 (40k-11), and this is {game.ruleset.title}")
    return position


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
