"""`warboard event`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from desktop.commands.common import (
    AsJson,
    position_for,
    progress_bar,
    say,
    say_kept,
    say_older,
    side_named,
    sources,
)
from rules.core.stored import SIDES, InputError
from rules.record.reading import naming
from rules.record.writing import check_output

if TYPE_CHECKING:
    from rules.w40k.event.event import Event, Key

Source = Annotated[
    Path, typer.Argument(metavar="LIST", help="Your army list, an event, or a game.", show_default=False)
]


def event_in(file: Path, side: str) -> "Event":
    """A game gives an event of its two lists, in which `side` is mine."""
    from rules.documents import load_document
    from rules.record.game import Game
    from rules.w40k.event.edits import event_from
    from rules.w40k.event.updates import outdated_in

    if isinstance(found := load_document(file), Game):
        mine = side_named(side)
        with naming(file):
            position_for("an event", found)
            found = event_from(found, mine)
    if outdated_in(found):
        say_older(file, "Update Event")
    return found


def _cell(event: "Event", key: "Key") -> dict[str, object]:
    cell = event.cells[key]
    return {
        "opponent": event.opponent_name(key.opponent),
        "layout": key.layout,
        "side": "either" if cell.either_zone else key.side,
        "plan": cell.game and ("suggested" if cell.suggested else "mine"),
        "expected_loss": cell.score and round(cell.score.loss, 1),
        "expected_damage": cell.score and round(cell.score.damage, 1),
        "objectives": cell.score and cell.score.objectives,
        "notes": cell.notes,
    }


def _line(event: "Event", key: "Key") -> str:
    cell = event.cells[key]
    figures = f" {cell.score}" if cell.score else ""
    return "\n  ".join((f"{event.name_of(key)}: {cell.whose}.{figures}", *cell.notes))


def command(
    source: Source,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The event file to write.")] = None,
    against: Annotated[
        list[Path] | None,
        typer.Option(metavar="LIST", help="Add an opponent, named after the file. Repeat it."),
    ] = None,
    layout: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="For those added, in place of their pairings' layouts."),
    ] = None,
    mine: Annotated[Path | None, typer.Option(metavar="LIST", help="Change your list to this one.")] = None,
    side: Annotated[str, typer.Option(help="Yours, if LIST is a game.")] = "attacker",
    suggest: Annotated[bool, typer.Option("--suggest", help="Suggest for all the empty cells.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make or change an event, and list its plans with their scores."""
    from msgspec.structs import replace

    from rules.documents import is_document, save_document
    from rules.w40k.catalogue.armies import open_army
    from rules.w40k.catalogue.layouts import layouts
    from rules.w40k.event.cores import all_answers
    from rules.w40k.event.edits import with_me, with_opponent
    from rules.w40k.event.event import Cell, Entrant, Event
    from rules.w40k.event.tables import allowed
    from rules.w40k.event.work import scored, suggested_and_scored

    saved = is_document(source)
    if (against or mine or suggest) and not output:
        raise InputError("give --output, or the change would be lost; it may be the event that is read")
    if layout and not against:
        raise InputError("--layout is for the opponents that --against adds")
    if output:
        check_output(output, sources([None if saved else source, mine, *(against or ())], layout or []))
    event = event_in(source, side) if saved else Event(Entrant(open_army(source)))
    if mine:
        event = with_me(event, replace(event.me, army=open_army(mine)))
    problems = [*event.me.army.problems] if mine or not saved else []
    for path in against or ():
        them = Entrant(open_army(path), "" if path.stem.casefold() in SIDES else path.stem)
        problems += (f"{path.name}: {problem}" for problem in them.army.problems)
        event = with_opponent(event, them, layout or allowed(layouts(), event.me.army, them.army))
    empty = event.to_suggest if suggest else []
    unscored = [key for key in event.planned if not (event.cells[key].score or key in empty)]
    with progress_bar("Suggesting and scoring") as progress:
        found = all_answers(suggested_and_scored, [*map(event.matchup, empty)], progress)
        scores = all_answers(scored, [(event.cells[key].plan, key.side) for key in unscored], progress)
    for key, (game, score) in zip(empty, found, strict=True):
        event = event.with_cell(key, Cell(event.cells[key].either_zone, game, True, score))
    for key, score in zip(unscored, scores, strict=True):
        event = event.with_cell(key, replace(event.cells[key], score=score))
    if output:
        say_kept(output, save_document(event, output))
    lines = [*problems, *map(partial(_line, event), event.in_order), f"{event.progress}."]
    say(
        {"cells": [_cell(event, key) for key in event.in_order], "problems": problems},
        "\n".join([*lines, *[f"Wrote {output}"] * bool(output)]),
        as_json,
    )
