"""A suggested deployment, with the rulings on it and on the one that it would replace."""

from collections.abc import Callable, Collection, Mapping

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import InputError, Side
from rules.record.node import Action
from rules.w40k.analysis.deployment.aims import TEMPERS, Aims
from rules.w40k.analysis.deployment.checklist import Checklist, checklist
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.lanes import boxed_in
from rules.w40k.analysis.deployment.roles import holds_home
from rules.w40k.analysis.deployment.search.rounds import searched
from rules.w40k.state.position import Position

CAREFUL = 0.5
"""Up to this boldness, a suggestion never loses or exposes more than a sound start."""
SEARCHING = 0.5
"""About how much of the time goes on the search."""


class Draft(Struct, frozen=True):
    """A legal deployment that has not been put to the checklist: a search's best so far, or a reply."""

    position: Position
    action: Action
    name: str = ""
    """One of `TEMPERS`, if several plans were asked for."""


class Suggestion(Struct, frozen=True):
    position: Position
    before: Checklist
    after: Checklist
    action: Action
    name: str = ""


def before_battle(position: Position) -> None:
    if position.turn.round:
        raise InputError("the battle has begun, so there is nothing to deploy")


def suggest(
    position: Position,
    side: Side,
    aims: Aims,
    units: Collection[str] | None = None,
    progress: Callable[..., object] = lambda *_: None,
) -> Suggestion:
    """Moves these units, by default all of the side's on the table that are not pinned.

    `progress` gets the share that is done and, when there is a better one, a `Draft`.
    The search only proposes. All that is said of the result is the checklist's.
    """
    return _suggested(position, side, aims, units, {"": aims.boldness}, progress)[0]


def suggestions(
    position: Position,
    side: Side,
    aims: Aims,
    units: Collection[str] | None = None,
    progress: Callable[..., object] = lambda *_: None,
) -> list[Suggestion]:
    """A cautious, a balanced and a bold plan. `progress` also gets each one's `Draft`s, a rough one first."""
    return _suggested(position, side, aims, units, TEMPERS, progress)


def _suggested(
    position: Position,
    side: Side,
    aims: Aims,
    units: Collection[str] | None,
    tempers: Mapping[str, float],
    progress: Callable[..., object],
) -> list[Suggestion]:
    before_battle(position)
    names = list(tempers)
    alone = units is not None and len(units) == 1
    asked = replace(aims, formations=aims.formations and not alone)
    movers = movers_of(position, side, asked, units)

    def report(part: float, index: int, best: Position | None) -> None:
        action = Action("place", "Suggested: the best so far", side)
        progress(SEARCHING * part, best and Draft(best, action, names[index]))

    if len(tempers) > 1:
        searched(
            position, side, asked, movers, list(tempers.values()), lambda _, *best: report(0.0, *best), 0
        )
    plans = searched(position, side, asked, movers, list(tempers.values()), report)
    checked: list[Checklist] = []

    def checking(part: float, _: object) -> None:
        progress(SEARCHING + (1 - SEARCHING) * (len(checked) + part) / (len(plans) + 1))

    for plan in (position, *plans):
        checked.append(checklist(plan, side, aims, checking, brief=True))
    before, found = checked[0], []
    for name, plan, after in zip(names, plans, checked[1:], strict=True):
        if tempers[name] <= CAREFUL and is_worse(after, before) and _would_do(position, plan, side, movers):
            plan = position.with_units(*(replace(position.unit(each), provisional=False) for each in movers))
            after = before
        found.append(Suggestion(plan, before, after, _told(side, movers, before, after), name))
    return found


def movers_of(position: Position, side: Side, aims: Aims, units: Collection[str] | None) -> list[str]:
    """With `formations`, a role can also bring a unit out of reserves or a transport."""
    movers = [u.id for u in position.on_table(side) if not u.pinned] if units is None else list(units)
    if aims.formations:
        movers += (u.id for u in position.army(side) if u.role and not u.on_table and u.id not in movers)
    return movers


def _told(side: Side, movers: list[str], before: Checklist, after: Checklist) -> Action:
    if check := next((each for each in after.units if [each.unit] == movers), None):
        return Action("place", f"{check.title} is placed. {check.headline}", side, check.unit)
    text = f"Suggested: expect to lose {after.loss.points:,.0f} points, from {before.loss.points:,.0f}"
    return Action("place", f"{text}. {after.safety}", side)


def is_worse(after: Checklist, before: Checklist) -> bool:
    return round(after.loss.points) > round(before.loss.points) or after.exposed > before.exposed


def _would_do(start: Position, plan: Position, side: Side, movers: list[str]) -> bool:
    """Whether the deployment on the table is legal, and does all that was asked of the search."""
    units = [start.unit(each) for each in movers]
    if any(unit.role or not unit.on_table or not is_legal(start, unit.id) for unit in units):
        return False
    return holds_home(start, side) >= holds_home(plan, side) and set(boxed_in(start, side)) <= set(
        boxed_in(plan, side)
    )
