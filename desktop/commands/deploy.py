"""`warboard deploy`."""

from pathlib import Path
from typing import Annotated

import typer

from desktop.commands.common import (
    AsJson,
    Boldness,
    FromZone,
    GameFile,
    Output,
    Tolerance,
    game_in,
    position_for,
    progress_bar,
    say,
    say_kept,
    side_named,
)
from rules.record.reading import naming
from rules.record.writing import check_output


def command(
    file: GameFile,
    side: Annotated[str, typer.Option(help="attacker or defender.", show_default=False)],
    output: Output,
    boldness: Boldness = 0.25,
    tolerance: Tolerance = 0.25,
    from_zone: FromZone = None,
    formations: Annotated[
        bool, typer.Option("--formations", help="Also fill transports, and hold back what cannot be hidden.")
    ] = False,
    sheet: Annotated[Path | None, typer.Option(metavar="PDF", help="Also print the set-up sheet.")] = None,
    as_json: AsJson = False,
) -> None:
    """Search for a deployment that keeps points safe from the enemy's first turn."""
    from rules.games import save_game
    from rules.w40k.analysis.deployment.aims import Aims
    from rules.w40k.analysis.deployment.plans import free_name
    from rules.w40k.analysis.deployment.suggestion import suggest
    from rules.w40k.analysis.exposure.threat import flagged, usual

    own, game = side_named(side), game_in(file)
    check_output(output)
    if sheet:
        check_output(sheet, [("the game that is read", file), ("also where the game is written", output)])
    aims = Aims(boldness, tolerance, usual(from_zone), formations)
    with naming(file), progress_bar("Searching") as progress:
        position = position_for("a deployment", game)
        found = suggest(position, own, aims, progress=progress)
    if found.position != position:
        game.annotate(
            game.play(game.end, found.action, found.position, main=True), name=free_name(game, "Suggestion")
        )
    if sheet:
        from desktop.export.sheet import score_and_save

        with progress_bar("Printing") as progress:
            kept = score_and_save(sheet, game.title or file.stem, found.position, own, aims, progress)
        say_kept(sheet, kept)
    say_kept(output, save_game(game, output))
    before, after = found.before, found.after
    exposed = [check for check in after.units if check.shot_after_a_move]
    data = {
        "exposed_before": before.exposed,
        "exposed_after": after.exposed,
        "objectives_before": len(before.objectives),
        "objectives_after": len(after.objectives),
        "still_exposed": [check.unit for check in exposed],
        "expected_loss_before": round(before.loss.points, 1),
        "expected_loss_after": round(after.loss.points, 1),
        "left_out": after.left_out,
    }
    lines = [
        f"{after.headline}, from {before.loss.points:,.0f}. {after.safety}.",
        f"{after.assumed}.",
        *filter(None, [flagged(after.unsure)]),
        f"Points that can be shot after a normal move: {after.exposed:,}, from {before.exposed:,}",
        *(f"  {unit.title} ({unit.points})" for unit in exposed),
        f"Objectives in reach: {len(after.objectives)}, from {len(before.objectives)}",
    ]
    say(data, "\n".join([*lines, *after.left_out, f"Wrote {output}"]), as_json)
