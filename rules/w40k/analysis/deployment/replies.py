"""The enemy's deployment against a plan: all at once, or one unit at a time as players alternate."""

from collections.abc import Callable

from msgspec.structs import replace

from rules.core.stored import InputError, Side, opponent
from rules.record.node import Action
from rules.w40k.analysis.deployment.aims import USUAL_AIMS, Aims
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.line_up import plain_poses
from rules.w40k.analysis.deployment.roles import drop_order
from rules.w40k.analysis.deployment.search.rounds import searched
from rules.w40k.analysis.deployment.suggestion import Draft, before_battle
from rules.w40k.analysis.exposure.threat import usual
from rules.w40k.state.position import Position

ROUNDS = 2
"""Fewer than for a suggestion, since every score against a provisional enemy waits for a reply."""


def to_drop(position: Position, side: Side) -> list[str]:
    """The side's units that no player has placed, in their order of drops."""
    waiting = (position.unit(each) for each in drop_order(position, side))
    return [u.id for u in waiting if u.place == "undeployed" or (u.provisional and not u.pinned)]


def _planned(
    position: Position, side: Side, aims: Aims, units: list[str], progress: Callable[..., object]
) -> Position:
    return searched(position, side, aims, units, [aims.boldness], lambda part, *_: progress(part), ROUNDS)[0]


def reply(
    position: Position, side: Side, aims: Aims = USUAL_AIMS, progress: Callable[..., object] = lambda *_: None
) -> Draft:
    """The enemy's best deployment against `side` as it stands, knowing all of it.

    It moves their units that no player has placed or, if there are none, all that are not pinned.
    """
    before_battle(position)
    enemy = opponent(side)
    units = to_drop(position, enemy) or [unit.id for unit in position.on_table(enemy) if not unit.pinned]
    found = _planned(
        position, enemy, Aims(tolerance=aims.tolerance, threat=usual(False), formations=True), units, progress
    )
    return Draft(found, Action("place", f"{position.name_of(enemy)} deploys against this plan", enemy))


def next_drop(
    position: Position, side: Side, aims: Aims = USUAL_AIMS, progress: Callable[..., object] = lambda *_: None
) -> Draft:
    """The enemy's one next unit. Those of `side` that are yet to be placed could still be anywhere."""
    before_battle(position)
    enemy = opponent(side)
    if not (units := to_drop(position, enemy)):
        raise InputError(f"{position.name_of(enemy)} has no unit left to deploy")
    planned = _planned(position, enemy, Aims(tolerance=aims.tolerance), units, progress)
    unit = planned.unit(units[0])
    found = position.with_units(unit)
    for other in (found.unit(each) for each in units[1:]):
        if not is_legal(found, other.id):
            poses = plain_poses(found, other)
            moved = found.placed(poses).unit(other.id) if poses else replace(other, place="undeployed")
            found = found.with_units(replace(moved, provisional=bool(poses)))
    return Draft(found, Action("place", f"{position.name_of(enemy)} sets up {unit.title}", enemy, unit.id))
