"""`warboard pack`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from desktop.commands.common import (
    AsJson,
    Boldness,
    FromZone,
    Output,
    Tolerance,
    progress_bar,
    say,
    say_kept,
    side_named,
    sources,
)
from desktop.commands.event import Source, event_in
from rules.core.stored import InputError
from rules.record.writing import SUFFIX, check_output

if TYPE_CHECKING:
    from rules.w40k.event.event import Event, Key


def _chosen(event: "Event", opponents: list[str], layouts: list[str], side: str | None) -> list["Key"]:
    names = {number: event.opponent_name(number).casefold() for number in event.opponents}
    whom, where = ([each.strip().casefold() for each in given] for given in (opponents, layouts))
    for option, given, known in (("opponent", whom, [*names.values()]), ("layout", where, [*event.layouts])):
        if unknown := [each for each in given if each not in known]:
            raise InputError(
                f'--{option}: the event has no "{unknown[0][:60]}"; it has {", ".join(known) or "none"}'
            )
    keys = [
        key
        for key in event.in_order
        if names[key.opponent] in (whom or names.values())
        and key.layout in (where or event.layouts)
        and (not side or side_named(side) == key.side or event.cells[key].either_zone)
    ]
    if not keys:
        raise InputError(
            "the event has no cell of these opponents, layouts and zones"
            if event.cells
            else "the event has no opponents"
        )
    return keys


def _game_name(event: "Event", key: "Key") -> str:
    from rules.w40k.catalogue.names import slug

    parts = slug(event.opponent_name(key.opponent))[:40], slug(key.layout)[:60], key.side
    return "-".join(filter(None, (str(key.opponent), *parts)))


def command(
    army: Source,
    output: Output,
    against: Annotated[
        Path | None, typer.Option(metavar="LIST", help="The enemy's list. By default a sample gunline.")
    ] = None,
    opponent: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Of an event. Repeat it. By default all.")
    ] = None,
    layout: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID", help="Repeat it for several. By default your disposition's, or the event's."
        ),
    ] = None,
    disposition: Annotated[str, typer.Option(help="Such as take-and-hold. By default your list's.")] = "",
    side: Annotated[
        str | None, typer.Option(help="attacker or defender. By default the attacker, or in an event both.")
    ] = None,
    games: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also save each plan here as a game.")
    ] = None,
    boldness: Boldness = 0.25,
    tolerance: Tolerance = 0.25,
    from_zone: FromZone = None,
    as_json: AsJson = False,
) -> None:
    """Print a list on many layouts, or an event, as one PDF or one page for a phone."""
    from msgspec.structs import replace

    from desktop.export.event_pack import SUFFIXES, briefings, save_pack
    from rules.documents import is_document
    from rules.games import save_game
    from rules.record.game import Game
    from rules.w40k.analysis.deployment.aims import Aims
    from rules.w40k.analysis.exposure.threat import usual
    from rules.w40k.catalogue.armies import open_army, sample_army
    from rules.w40k.event.edits import event_of_list
    from rules.w40k.event.work import wanted_of
    from rules.w40k.ruleset import RULESET

    if output.suffix.lower() not in SUFFIXES:
        raise InputError(f"{output}: an event pack's name should end in .pdf, or in .html for a phone")
    for folder in (output.resolve().parent, games):
        if folder and not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder")
    if saved := is_document(army):
        if against or disposition:
            raise InputError(f"{army}: it has its own lists, so leave out --against and --disposition")
        event = event_in(army, side or "attacker")
        keys = _chosen(event, opponent or [], layout or [], side)
        wanted, names = [wanted_of(event, key) for key in keys], [_game_name(event, key) for key in keys]
        spared: list[tuple[str, Path | None]] = [("the event that is read", army)]
    elif opponent:
        raise InputError(f"--opponent chooses among an event's, and {army} is no event")
    else:
        own, mine = side_named(side or "attacker"), open_army(army)
        enemy = open_army(against) if against else sample_army("gunline")
        event = event_of_list(mine, enemy, layout or (), disposition, own)
        keys = event.in_order
        wanted = [replace(wanted_of(event, key), title=event.layout_name(key)) for key in keys]
        spared = sources([army, against], names := [key.layout for key in keys])
    files = [games / f"{name}{SUFFIX}" for name in names] if games else []
    for path in (output, *files):
        check_output(path, spared)
        spared.append((f"also written as {path}", path))
    with progress_bar(f"Preparing {len(keys)} plans") as progress:
        plans = briefings(wanted, Aims(boldness, tolerance, usual(from_zone), formations=saved), progress)
    for key, path, plan in zip(keys, files, plans, strict=False):
        say_kept(path, save_game(event.cells[key].game or Game(RULESET, plan.position, plan.title), path))
    say_kept(output, save_pack(output, event.title or army.stem, wanted, plans))
    data = [
        {
            "layout": key.layout,
            "opponent": event.opponent_name(key.opponent),
            "side": key.side,
            "exposed": plan.checklist.exposed,
            "expected_loss": round(plan.checklist.loss.points, 1),
        }
        for key, plan in zip(keys, plans, strict=True)
    ]
    problems = event.me.army.problems
    lines = [f"{plan.title:24} {plan.checklist.headline}. {plan.checklist.safety}." for plan in plans]
    lines += dict.fromkeys(f"{plan.checklist.assumed}." for plan in plans)
    say(
        {"file": str(output), "plans": data, "problems": problems},
        "\n".join([*problems, *lines, f"Wrote {output}"]),
        as_json,
    )
