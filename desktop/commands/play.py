from typing import Annotated

import typer

from desktop.commands.common import AsJson, GameFile, Output, naming, say


def command(
    file: GameFile,
    output: Output,
    seed: Annotated[
        int, typer.Option(min=-(2**63), max=2**63 - 1, help="The same seed gives the same game.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Let the computer play both sides to the end."""
    from rules.games import load_game, save_game
    from rules.record.story.log import report

    game = load_game(file)
    with naming(file):
        game.ruleset.play(game, seed)
    save_game(game, output)
    told = report(game).data
    score = ", ".join(f"{side} {points}" for side, points in told["score"].items())
    say(told, f"Wrote {output}: {told['actions']} actions; {score}.", as_json)
