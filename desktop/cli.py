"""The `warboard` command."""

import io
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from desktop import commands
from desktop.commands.common import printable
from rules.board.stored import InputError

COMMANDS = tuple(module.name for module in pkgutil.iter_modules(commands.__path__) if module.name != "common")


def _open(file: Annotated[Path | None, typer.Argument(help="A .warboard file.")] = None) -> None:
    """Open the window. `warboard [FILE]` does the same."""
    from desktop.launch import launch

    raise typer.Exit(launch(file))


def _app(wanted: tuple[str, ...]) -> typer.Typer:
    app = typer.Typer(
        help="An analysis board for Warhammer 40,000. `warboard [FILE]` opens the window.",
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(lambda: None)
    app.command("open")(_open)
    for name in wanted:
        app.command(name.replace("_", "-"))(import_module(f"desktop.commands.{name}").command)
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    first = arguments[0] if arguments else ""
    wanted = tuple(name for name in COMMANDS if name.replace("_", "-") == first)
    if first == "--version":
        from importlib.metadata import version

        print(f"Warboard {version('warboard')}")
        return
    if not wanted and first != "open":
        if not first or (not first.startswith("-") and (Path(first).suffix or os.path.exists(first))):  # noqa: PTH110
            arguments = ["open", *arguments]
        else:
            wanted = COMMANDS
    try:
        _app(wanted)(arguments, prog_name="warboard")
    except InputError as error:
        print(printable(f"warboard: {error}"), file=sys.stderr)
        sys.exit(2)
    except ImportError as error:
        if "PySide6" not in (error.path or "") and ".so" not in str(error):
            raise
        from desktop.launch import missing_library

        print(f"warboard: {missing_library(error)}", file=sys.stderr)
        sys.exit(2)
