"""The debrief of a game's main line, as the web replay's script reads it."""

from collections.abc import Callable
from typing import cast

from desktop.export.web_story import Story, drawn
from desktop.shell.names import short_name
from rules.core.pieces import Mark
from rules.core.ruleset import State
from rules.core.stored import SIDES
from rules.record.game import Game
from rules.record.story.log import board_at
from rules.w40k.analysis.review import summary as words
from rules.w40k.analysis.review.debrief import debrief
from rules.w40k.analysis.review.ledger import ledger
from rules.w40k.analysis.review.summary import ToldMistake
from rules.w40k.state.position import Position


def has_debrief(game: Game[State]) -> bool:
    return isinstance(game.start, Position) and game.in_battle(game.end)


def web_debrief(
    any_game: Game[State], story: Story, progress: Callable[[float], object]
) -> dict[str, object]:
    game, order = cast("Game[Position]", any_game), story.order
    line = game.line()
    found = words.summary(game, line, debrief(game, line, progress))
    return {
        "result": found.result,
        "headline": found.headline,
        "because": found.because,
        "node": None if found.node is None else order[found.node],
        "sides": [
            {
                "side": side.side,
                "name": side.name,
                "total": side.total,
                "mistakes": [_mistake(game, story, each) for each in side.mistakes],
                "missed": [
                    {
                        "node": order[each.missed.node],
                        "vp": each.missed.vp,
                        "when": each.when,
                        "text": each.text,
                    }
                    for each in side.missed
                ],
            }
            for side in found.sides
        ],
        "swings": [
            {
                "node": order[each.swing.node],
                "chance": round(each.swing.chance, 3),
                "decisions": round(each.swing.by_decisions, 3),
                "dice": round(each.swing.by_dice, 3),
                "round": each.round,
                "when": each.when,
                "text": each.text,
            }
            for each in found.swings
        ],
        "accounts": _accounts(game, line),
        "unjudged": found.unjudged,
        "leading": words.LEADING,
        "none": words.NO_MISTAKES,
        "cost": words.COST,
    }


def _mistake(game: Game[Position], story: Story, told: ToldMistake) -> dict[str, object]:
    mistake = told.mistake
    boards = [board_at(game, node) for node in (mistake.before, mistake.node)]
    pieces = {piece.id: story.piece(board, piece) for board in boards for piece in board.pieces()}
    ghosts = [
        (pieces[model], (round(pose.at[0], 2), round(pose.at[1], 2), round(pose.facing), 0, 0))
        for model, pose in mistake.ghost.items()
        if model in pieces
    ]
    label = [Mark("text", (ghosts[0][1][:2],), "green", "Better")] if ghosts else []
    return {
        "node": story.order[mistake.node],
        "unit": story.unit(boards[-1], mistake.unit),
        "ghosts": ghosts,
        "marks": [*drawn(boards[-1], mistake.marks), *label],
        "title": short_name(told.unit),
        **{key: getattr(told, key) for key in ("number", "when", "cost", "did", "better")},
    }


def _accounts(game: Game[Position], line: list[int]) -> list[tuple[object, ...]]:
    """Side, name, and the points that it costs, dealt and took, and its VP."""
    accounts = ledger(game, line).accounts
    return [
        (
            each.unit.side,
            "† " * (not each.unit.living) + short_name(each.unit.title),
            *map(round, (each.unit.points, each.dealt.points, each.taken.points, each.scored)),
        )
        for each in sorted(accounts, key=lambda each: (SIDES.index(each.unit.side), -each.dealt.points))
    ]
