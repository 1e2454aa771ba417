"""A debrief as the `review` command prints it."""

from typing import Any

from msgspec.structs import asdict

from rules.core.ruleset import Report
from rules.core.stored import SIDES
from rules.record.game import Game
from rules.w40k.analysis.review.findings import Debrief
from rules.w40k.analysis.review.summary import summary

_KEYS = ("node", "side", "unit", "kind", "did", "better")


def _when(game: Game[Any], node: int) -> str:
    number = game.ruleset.status(game.position(game.nodes[node].parent or 0)).round
    return f"Round {number}" if number else "Deployment"


def review_report(game: Game[Any], found: Debrief) -> Report:
    data: dict[str, object] = {
        "headline": "",
        "mistakes": [
            {key: getattr(each, key) for key in _KEYS} | {"cost": round(each.cost, 1)}
            for each in found.mistakes
        ],
        "swings": [*map(asdict, found.swings)],
        "missed": [*map(asdict, found.missed)],
        "unjudged": found.unjudged,
    }
    names, lines = game.ruleset.names(game.position(game.end)), []
    for side in SIDES if found.swings or found.mistakes else ():
        own = [each for each in found.mistakes if each.side == side]
        lines.append(f"{names[side]}: {'the costliest first' if own else 'no mistake was found'}")
        for each in own:
            lines += [f"  {_when(game, each.node)}, {each.cost:.0f} points. {each.did}", f"    {each.better}"]
        lines += (
            f"  {_when(game, m.node)}, {m.vp} VP missed. {m.text}" for m in found.missed if m.side == side
        )
    if found.swings:
        told = summary(game, game.line(), found)
        data["headline"] = told.headline
        lines.insert(0, f"{told.result}. {told.headline} {told.because}".strip())
    lines += ["Not judged:"] * bool(found.unjudged and lines) + [
        "  " * bool(lines) + each for each in found.unjudged
    ]
    return Report(data, "\n".join(lines))
