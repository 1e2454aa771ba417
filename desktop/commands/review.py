"""`warboard review`."""

from desktop.commands.common import AsJson, GameFile, game_in, progress_bar, say
from rules.record.reading import naming


def command(file: GameFile, as_json: AsJson = False) -> None:
    """Name the costliest decisions of the main line, and the better options."""
    from rules.w40k.analysis.review.debrief import debrief
    from rules.w40k.analysis.review.report import review_report

    game = game_in(file)
    with naming(file), progress_bar("Judging decisions") as progress:
        report = review_report(game, debrief(game, game.line(), progress))
    say(report.data, report.text, as_json)
