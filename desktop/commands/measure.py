from desktop.commands.common import AsJson, GameFile, say
from rules.record.reading import naming


def command(file: GameFile, as_json: AsJson = False) -> None:
    """Rule on a position: distances, sight, cover, Hidden, coherency and objectives."""
    from rules.games import load_game

    game = load_game(file)
    with naming(file):
        report = game.ruleset.measure(game.position(game.end))
    say(report.data, report.text, as_json)
