from typing import Annotated

import typer

from desktop.commands.common import AsJson, GameFile, Output, progress_bar, say, say_kept
from rules.core.ruleset import S
from rules.core.stored import InputError
from rules.record.game import Game
from rules.record.reading import naming
from rules.record.story.chapters import turns
from rules.record.variations import line_on_show, same_deployment, shared, variations, worth_sharing
from rules.record.writing import check_output


def command(
    file: GameFile,
    output: Output,
    turn: Annotated[
        int | None, typer.Option(help="For a GIF or a picture: only this turn. 1 is the first, 0 deployment.")
    ] = None,
    node: Annotated[
        int | None, typer.Option(help="For a picture: the moment with this id in the file.")
    ] = None,
    plan: Annotated[
        str | None, typer.Option(help="Share the kept plan with this name, in place of the main line.")
    ] = None,
    variation: Annotated[
        list[str] | None,
        typer.Option(help="Keep only the variation or plan with this name. May be repeated."),
    ] = None,
    variations: Annotated[
        bool, typer.Option(help="Include the battle's named or annotated variations.")
    ] = True,
    notes: Annotated[bool, typer.Option(help="Include the notes, drawings and pins.")] = True,
    photo: Annotated[bool, typer.Option("--photo", help="Include the photo of the table.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Include every plan, variation and undone move, and the photo.")
    ] = False,
    debrief: Annotated[
        bool | None,
        typer.Option(help="Write only the coach's one-page PDF; or leave it out of a PDF or web replay."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Draw a game as .png, .svg, .pdf, .gif or .html, or copy a part of it as .warboard."""
    from desktop.export.sharing import DEBRIEF, check_suffix, export
    from rules.games import load_game

    if check_suffix(output) not in (".png", ".svg", ".gif") and (turn, node) != (None, None):
        raise InputError(f"{output}: --turn and --node are for .png, .svg and .gif")
    if debrief and check_suffix(output) != ".pdf":
        raise InputError(f"{output}: --debrief is for .pdf")
    if node is not None and (turn, plan) != (None, None):
        raise InputError("give --node without --turn or --plan")
    if everything and (plan or variation or not variations):
        raise InputError("give --all without --plan, --variation or --no-variations")
    check_output(output, [("the game's own file", file)])
    game = load_game(file)
    with naming(file):
        line, more = _chosen(game, node, plan, variation if variation and variations else [])
        if everything:
            more = set(game.nodes)
        elif variations and not variation and node is None:
            more = worth_sharing(game, line)
        game, left_out = shared(game, line, more, game.nodes if notes else (), notes, photo or everything)
        nodes = (line[-1],) if node is not None else _turn(game, line[-1], turn)
    with progress_bar("Exporting") as progress:
        kept, failed = export(game, output, nodes, progress, DEBRIEF * bool(debrief), debrief is not False)
    say_kept(output, kept)
    plans = [game.nodes[at].name for at in game.walk() if game.is_plan(at)]
    text = f"Wrote {output}." + f" Plans in it: {', '.join(plans)}." * bool(plans)
    text += f" Left out: {', '.join(left_out + failed)}." * bool(left_out or failed)
    text += " --all keeps everything." * bool(left_out and not everything)
    text += " --plan NAME shares another plan." * any("other plan" in each for each in left_out)
    say({"output": str(output), "plans": plans, "left_out": left_out + failed}, text, as_json)


def _chosen(
    game: Game[S], node: int | None, plan: str | None, names: list[str]
) -> tuple[list[int], set[int]]:
    """The line to share, and the nodes of the named variations.

    Whoever names only lines with another deployment does not mean to send the main line's.
    """
    if node is not None:
        if node not in game.nodes:
            raise InputError(f"has no node {node}")
        return list(game.ancestors(node))[::-1], set()
    plans = [(game.nodes[at].name, at) for at in game.walk() if game.is_plan(at)]
    starts = plans + [(each.name, each.node) for each in variations(game)]
    named = {at: line_on_show(game, game.line(at), at) for at in _called(names, starts, "variation")}
    line = game.line()
    if plan is not None:
        at = _called([plan], plans, "plan")[-1]
        line = line_on_show(game, game.line(at), at)
    elif named and not any(same_deployment(game, line, other) for other in named.values()):
        line = next(iter(named.values()))
    return line, {node for at, other in named.items() for node in other[other.index(at) :]}


def _called(names: list[str], known: list[tuple[str, int]], kind: str) -> list[int]:
    if unknown := set(names) - dict(known).keys():
        listed = ", ".join(f'"{name}"' for name in list(dict(known))[:12]) or "none"
        raise InputError(f'no {kind} is named "{min(unknown)}"; it has {listed}')
    return [at for wanted in names for name, at in known if name == wanted]


def _turn(game: Game[S], end: int, turn: int | None) -> tuple[int, ...]:
    if turn is None:
        return ()
    found = turns(game, game.line(end))
    numbered = dict(enumerate(found, 1 if found[0].round else 0))
    if turn not in numbered:
        raise InputError(f"has no turn {turn}; its turns are {min(numbered)} to {max(numbered)}")
    return numbered[turn].nodes
