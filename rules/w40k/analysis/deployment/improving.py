"""Going on with a search whose plans have been offered."""

from collections.abc import Callable, Collection, Mapping

from rules.core.stored import Side
from rules.record.node import Action
from rules.w40k.analysis.deployment.aims import TEMPERS, Aims
from rules.w40k.analysis.deployment.checklist import Checklist, checklist
from rules.w40k.analysis.deployment.scores import Scores, first_turn
from rules.w40k.analysis.deployment.search.rounds import searches
from rules.w40k.analysis.deployment.suggestion import Suggestion, is_worse, movers_of
from rules.w40k.state.position import Position

FRUITLESS = 12
"""So many runs in a row that better no plan end it."""


def improved(
    position: Position,
    side: Side,
    aims: Aims,
    units: Collection[str],
    plans: Mapping[str, Position],
    progress: Callable[..., object] = lambda *_: None,
) -> list[Suggestion]:
    """The `plans` that were suggested from this position, by temper, or nothing if none was bettered.

    A plan gives way only to one that loses less, and does not give up more than that if it goes first.
    `progress` then gets every `Suggestion`, so that whoever stops it has them all.
    """
    before = {name: checklist(plan, side, aims, brief=True) for name, plan in plans.items()}
    best, after, tried = dict(plans), dict(before), list(plans.items())
    found, fruitless = list[Suggestion](), 0

    def told(name: str) -> Suggestion:
        text = f"After a longer search, expect to lose {after[name].loss.points:,.0f} points"
        text += f", from {before[name].loss.points:,.0f}. {after[name].safety}"
        return Suggestion(best[name], before[name], after[name], Action("place", text, side), name)

    def report(*_: object) -> None:
        progress(fruitless / FRUITLESS)

    def balance(plan: Position, checked: Checklist) -> float:
        return Scores(checked, first_turn(plan, side, aims, report)).balance

    movers, tempers = movers_of(position, side, aims, units), [TEMPERS[name] for name in plans]
    for run in searches(position, side, aims, movers, tempers, report):
        fruitless += 1
        for name, plan in zip(plans, run, strict=True):
            if (name, plan) not in tried:
                tried.append((name, plan))
                checked = checklist(plan, side, aims, report, brief=True)
                safer = is_worse(after[name], checked) and not is_worse(checked, after[name])
                if safer and balance(plan, checked) >= balance(best[name], after[name]):
                    best[name], after[name], fruitless = plan, checked, 0
        if not fruitless:
            for each in (found := [*map(told, plans)]):
                progress(0.0, each)
        if fruitless == FRUITLESS:
            break
    return found
