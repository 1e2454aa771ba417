"""Gathers the commands: each other module here that has a `command`."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module, metadata
from pathlib import Path
from typing import Annotated

import typer

from desktop import commands
from desktop.launch import launch

COMMANDS = {
    module.name.replace("_", "-"): module.name
    for module in pkgutil.iter_modules(commands.__path__)
    if module.name not in ("app", "common", "terminal")
}


def _version(asked: bool) -> None:
    if asked:
        print(f"Warboard {metadata.version('warboard')}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """An analysis board for Warhammer 40,000. With no command, or only a file, it opens the window."""


def application(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in names:
        app.command(name)(import_module(f"desktop.commands.{COMMANDS[name]}").command)
    return app


def run(arguments: list[str]) -> None:
    if len(arguments) == 1 and arguments[0] not in COMMANDS and Path(arguments[0]).is_file():
        raise SystemExit(launch(Path(arguments[0])))
    application([arguments[0]] if arguments[0] in COMMANDS else COMMANDS)(arguments, prog_name="warboard")
