from desktop.commands.common import AsJson, GameFile, say


def command(file: GameFile, as_json: AsJson = False) -> None:
    """Tell the game turn by turn."""
    from rules.games import load_game
    from rules.record.story.log import report

    told = report(load_game(file))
    say(told.data, told.text, as_json)
