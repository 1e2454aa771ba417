import math
from typing import Annotated

import typer

from desktop.commands.common import AsJson, FromZone, GameFile, game_in, position_for, say, side_named
from rules.core.stored import InputError
from rules.record.reading import naming


def command(
    file: GameFile,
    side: Annotated[str, typer.Option(help="The model's side: attacker or defender.", show_default=False)],
    base: Annotated[str, typer.Option(help='Its base in millimetres: "32", "170x109", "hull 152x102".')],
    at: Annotated[list[str], typer.Option(metavar="X,Y", help="A spot for its centre. Repeat for more.")],
    infantry: Annotated[bool, typer.Option("--infantry", help="It is Infantry, so it can hide.")] = False,
    after_move: Annotated[bool, typer.Option("--after-move", help="The enemy may move first.")] = False,
    from_zone: FromZone = None,
    as_json: AsJson = False,
) -> None:
    """Which enemy units would see a model at each of some spots."""
    from rules.w40k.analysis.exposure.report import exposure_report
    from rules.w40k.analysis.exposure.threat import Threat, stand_in

    own, spots = side_named(side), [_spot(written) for written in at]
    try:
        unit = stand_in(own, base, infantry)
    except InputError as error:
        raise InputError(f"--base: {error}") from error
    game = game_in(file)
    with naming(file):
        position = position_for("exposure", game)
        # With no move, the question is who sees it now.
        threat = Threat("normal", zone=from_zone) if after_move else Threat(zone=bool(from_zone))
        report = exposure_report(position, unit, spots, threat)
    say(report.data, report.text, as_json)


def _spot(written: str) -> tuple[float, float]:
    try:
        x, y = map(float, written.split(","))
    except ValueError:
        x = y = math.nan
    if not (abs(x) <= 1000 and abs(y) <= 1000):
        raise InputError(f'--at: "{written[:40]}" is not a spot; write inches from the top left as 22.5,13')
    return x, y
