"""Picking among a decision's options."""

from collections.abc import Callable

from rules.record.story.log import counted
from rules.w40k.engine.decisions import Decision, Option, legal
from rules.w40k.engine.driver import Answer


def keyed(decision: Decision, key: str) -> list[Option]:
    return [each for each in legal(decision.options) if each.choice.key == key and not each.choice.move]


def best_option(
    options: list[Option], value: Callable[[Option], float], least: float, why: str
) -> Answer | None:
    """The best option, if it is worth that much. `why` may show its value as `{}`."""
    points, index = max(((value(option), -n) for n, option in enumerate(options)), default=(least, 0))
    why = why.format(f"about {counted(round(points), 'point')}")
    return Answer(options[-index].choice, why) if points > least else None
