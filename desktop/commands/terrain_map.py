"""`warboard terrain-map`."""

from pathlib import Path
from typing import Annotated

import typer

from desktop.commands.common import AsJson, Output, game_in, say, say_kept, sources
from rules.core.stored import InputError
from rules.record.writing import check_output


def command(
    output: Output,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A game or an exported layout.")
    ] = None,
    layout: Annotated[str | None, typer.Option(metavar="ID", help="One of `warboard layouts`.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a table's terrain as a PDF, with corner measurements, heights and a list of pieces."""
    from desktop.export.terrain_map import save_terrain_map
    from rules.core.survey import placings, stock
    from rules.w40k.catalogue.layouts import layout_terrain

    if (file is None) == (layout is None):
        raise InputError("a terrain map needs either a FILE or --layout, and not both")
    if output.suffix.lower() != ".pdf":
        raise InputError(f"{output}: a terrain map's name should end in .pdf")
    check_output(output, [("the game that is read", file), *sources([], [layout] if layout else [])])
    game = game_in(file) if file else None
    terrain = game.position(game.end).terrain if game else layout_terrain(layout or "")
    say_kept(output, save_terrain_map(output, terrain))
    data = {
        "file": str(output),
        "footprints": [{"letter": e.letter, "kind": e.kind, "corners": e.corners} for e in placings(terrain)],
        "pieces": [
            {"kind": e.kind, "count": e.count, "height": e.height, "estimated": e.estimated}
            for e in stock(terrain)
        ],
    }
    say(data, f"Wrote {output}", as_json)
