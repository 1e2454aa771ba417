"""`warboard checklist`."""

from typing import Annotated

import typer

from desktop.commands.common import (
    AsJson,
    FromZone,
    GameFile,
    Tolerance,
    game_in,
    position_for,
    say,
    side_named,
)
from rules.record.reading import naming


def command(
    file: GameFile,
    side: Annotated[str, typer.Option(help="attacker or defender.", show_default=False)],
    tolerance: Tolerance = 0.25,
    from_zone: FromZone = None,
    as_json: AsJson = False,
) -> None:
    """What the other side can do to each of this side's units in its next turn."""
    from rules.w40k.analysis.deployment.aims import Aims
    from rules.w40k.analysis.deployment.report import checklist_report
    from rules.w40k.analysis.exposure.threat import usual

    own, game = side_named(side), game_in(file)
    with naming(file):
        position = position_for("the checklist", game)
        report = checklist_report(position, own, Aims(tolerance=tolerance, threat=usual(from_zone)))
    say(report.data, report.text, as_json)
