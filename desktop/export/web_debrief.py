"""The debrief of a game's main line, as the web replay's script reads it."""

from typing import cast

from desktop.export.debrief_page import account_rows
from desktop.export.web_story import Story, drawn, pose
from desktop.review.coach.ghost import better_ghost
from desktop.shell.names import short_name
from rules.core.pieces import Mark
from rules.core.ruleset import State
from rules.core.stored import SIDES
from rules.record.game import Game
from rules.record.story.log import board_at
from rules.record.story.motion import centre
from rules.w40k.analysis.review import summary as words
from rules.w40k.analysis.review.ledger import ledger
from rules.w40k.analysis.review.summary import ToldMistake
from rules.w40k.state.position import Position


def web_debrief(any_game: Game[State], story: Story, found: words.Summary) -> dict[str, object]:
    game, order = cast("Game[Position]", any_game), story.order
    accounts = ledger(game, game.line())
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
                        "text": story.brief(each.text),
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
                "change": round(each.swing.change, 3),
                "decisions": round(each.swing.by_decisions, 3),
                "dice": round(each.swing.by_dice, 3),
                "round": each.round,
                "when": each.when,
                "text": each.text,
            }
            for each in found.swings
        ],
        "accounts": [(side, *each) for side in SIDES for each in account_rows(accounts, side)],
        "unjudged": found.unjudged,
        "leading": words.LEADING,
        "none": words.NO_MISTAKES,
        "cost": words.COST,
    }


def _mistake(game: Game[Position], story: Story, told: ToldMistake) -> dict[str, object]:
    mistake = told.mistake
    board, ghost = board_at(game, mistake.node), better_ghost(game, mistake)
    target = board.squad(mistake.target)
    label, pieces = ("Better target", target.pieces) if target and not ghost else ("Better", ghost)
    marks = [*mistake.marks, *([Mark("text", (centre(pieces),), "green", label)] if pieces else [])]
    return {
        "node": story.order[mistake.node],
        "units": [story.unit(board, unit) for unit in (mistake.unit, mistake.target) if unit],
        "ghosts": [(story.piece(board, piece), pose(piece)) for piece in ghost],
        "marks": list(drawn(board, marks)),
        "title": short_name(told.unit),
        "did": story.brief(told.did),
        "better": story.brief(told.better),
        **{key: getattr(told, key) for key in ("number", "when", "cost")},
    }
