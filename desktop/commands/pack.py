"""`warboard pack`."""

from pathlib import Path
from typing import Annotated

import typer

from desktop.commands.common import AsJson, Output, progress_bar, say, say_kept, sources
from desktop.commands.deploy import Boldness, FromZone, Tolerance, side_named
from rules.core.stored import InputError
from rules.record.writing import SUFFIX, check_output


def command(
    army: Annotated[Path, typer.Argument(metavar="LIST", help="Your army list.", show_default=False)],
    output: Output,
    against: Annotated[
        Path | None, typer.Option(metavar="LIST", help="The enemy's list. By default a sample gunline.")
    ] = None,
    layout: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Repeat it for several. By default your disposition's."),
    ] = None,
    disposition: Annotated[str, typer.Option(help="Such as take-and-hold. By default your list's.")] = "",
    side: Annotated[str, typer.Option(help="attacker or defender.")] = "attacker",
    games: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also save each plan here as a game.")
    ] = None,
    boldness: Boldness = 0.25,
    tolerance: Tolerance = 0.25,
    from_zone: FromZone = None,
    as_json: AsJson = False,
) -> None:
    """Prepare an army on many layouts, and print the set-up sheets as one PDF."""
    from desktop.export.sheet import save_pack
    from rules.games import save_game
    from rules.record.game import Game
    from rules.w40k.analysis.deployment.aims import Aims
    from rules.w40k.analysis.deployment.pack import event_pack, pack_terrains
    from rules.w40k.analysis.exposure.threat import usual
    from rules.w40k.catalogue.armies import open_army, sample_army
    from rules.w40k.ruleset import RULESET

    if output.suffix.lower() != ".pdf":
        raise InputError(f"{output}: an event pack's name should end in .pdf")
    for folder in (output.resolve().parent, games):
        if folder and not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder")
    own, mine = side_named(side), open_army(army)
    enemy = open_army(against) if against else sample_army("gunline")
    terrains = pack_terrains(layout or (), disposition or mine.disposition, own)
    names = [terrain.source.layout for terrain in terrains]
    spared = sources([army, against], names)
    files = {name: games / f"{name}{SUFFIX}" for name in names} if games else {}
    for path in (output, *files.values()):
        check_output(path, spared)
        spared.append((f"also written as {path}", path))
    with progress_bar(f"Deploying on {len(terrains)} layouts") as progress:
        plans = event_pack(mine, enemy, own, terrains, Aims(boldness, tolerance, usual(from_zone)), progress)
    for title, position, _ in plans if games else ():
        path = files[position.terrain.source.layout]
        say_kept(path, save_game(Game(RULESET, position, title), path))
    say_kept(output, save_pack(output, plans))
    data = [
        {
            "layout": position.terrain.source.layout,
            "exposed": checks.exposed,
            "expected_loss": round(checks.loss.points, 1),
        }
        for _, position, checks in plans
    ]
    lines = [f"{title:24} {checks.headline}. {checks.safety}." for title, _, checks in plans]
    lines.append(f"{plans[0][2].assumed}.")
    say(
        {"file": str(output), "plans": data, "problems": mine.problems},
        "\n".join([*mine.problems, *lines, f"Wrote {output}"]),
        as_json,
    )
