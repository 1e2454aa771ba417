"""Going on with a search whose plans have been offered."""

from collections.abc import Callable, Collection, Mapping

from rules.core.stored import Side
from rules.record.node import Action
from rules.w40k.analysis.deployment.aims import TEMPERS, Aims
from rules.w40k.analysis.deployment.checklist import checklist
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

    A plan gives way only to one that the search prefers and that, by the checklist, loses less.
    `progress` then gets every `Suggestion`, so that whoever stops it has them all.
    """
    before = {name: checklist(plan, side, aims, brief=True) for name, plan in plans.items()}
    best, after, tried = dict(plans), dict(before), list(plans.values())
    found, fruitless = list[Suggestion](), 0

    def told(name: str) -> Suggestion:
        text = f"After a longer search, expect to lose {after[name].loss.points:,.0f} points"
        text += f", from {before[name].loss.points:,.0f}. {after[name].safety}"
        return Suggestion(best[name], before[name], after[name], Action("place", text, side), name)

    def report(*_: object) -> None:
        progress(fruitless / FRUITLESS)

    movers, tempers = movers_of(position, side, aims, units), [TEMPERS[name] for name in plans]
    for run in searches(position, side, aims, movers, tempers, report):
        fruitless += 1
        for name, plan in zip(plans, run, strict=True):
            if plan not in tried:
                tried.append(plan)
                checked = checklist(plan, side, aims, report, brief=True)
                if is_worse(after[name], checked) and not is_worse(checked, after[name]):
                    best[name], after[name], fruitless = plan, checked, 0
        if not fruitless:
            for each in (found := [*map(told, plans)]):
                progress(0.0, each)
        if fruitless == FRUITLESS:
            break
    return found
