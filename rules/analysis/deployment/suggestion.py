"""A suggested deployment, with the rulings on it and on the one that it would replace."""

from collections.abc import Callable, Collection

from msgspec import Struct
from msgspec.structs import replace

from rules.analysis.deployment.aims import Aims
from rules.analysis.deployment.checklist import Checklist, checklist
from rules.analysis.deployment.search import Search
from rules.analysis.plain_deployment import plain_poses
from rules.board.stored import InputError, Side
from rules.record.node import Action
from rules.table.position import Position

CAREFUL = 0.5
"""Up to this boldness, a suggestion never exposes more than the legal deployment that it started from."""


class Suggestion(Struct, frozen=True):
    position: Position
    before: Checklist
    after: Checklist
    action: Action


def suggest(
    position: Position,
    side: Side,
    aims: Aims,
    units: Collection[str] | None = None,
    progress: Callable[[float], object] = lambda _: None,
) -> Suggestion:
    """Moves these units, by default all of the side's on the table that are not pinned."""
    if position.turn.round:
        raise InputError("the battle has begun, so there is nothing to deploy")
    before = checklist(position, side, aims, lambda part: progress(0.2 * part))
    start = position
    for unit in map(position.unit, units or ()):
        if unit.place == "undeployed" and unit.has_keyword("Aircraft"):
            start = start.with_units(replace(unit, place="reserves"))
        elif unit.place == "undeployed":
            start = start.placed(plain_poses(start, unit) or {})
    movers = [u.id for u in start.on_table(side) if (not u.pinned if units is None else u.id in units)]
    found = Search(start, side, aims).best(movers, lambda part: progress(0.2 + 0.7 * part))
    after = checklist(found, side, aims, lambda part: progress(0.9 + 0.1 * part))
    was_sound = start == position and not any(check.faults for check in before.units if check.unit in movers)
    if was_sound and aims.boldness <= CAREFUL and after.exposed > before.exposed:
        found, after = position, before
    if len(movers) == 1:
        (check,) = (each for each in after.units if each.unit in movers)
        return Suggestion(
            found, before, after, Action("place", f"{check.title}: {check.summary}", side, check.unit)
        )
    text = f"Suggested: {after.exposed:,} of {after.points:,} points exposed, from {before.exposed:,}"
    return Suggestion(found, before, after, Action("place", text, side))
