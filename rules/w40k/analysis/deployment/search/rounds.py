"""Deployments of some boldness, from one survey: quickly, and then better."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, cycle

from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.declarations import declared
from rules.w40k.analysis.deployment.ground import ground_of, is_legal
from rules.w40k.analysis.deployment.lanes import boxed_in
from rules.w40k.analysis.deployment.line_up import plain_poses
from rules.w40k.analysis.deployment.search.fitting import Place
from rules.w40k.analysis.deployment.search.floors import upstairs
from rules.w40k.analysis.deployment.search.options import Survey
from rules.w40k.analysis.deployment.search.packing import Packing
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position

STARTS, MOST_STARTS = 3, 12
ROUNDS = 4
"""A round has as many steps for each unit as there are rounds."""
RETRIES = 12
SURVEYING = 0.4
"""About how much of the time goes on the maps."""


def searched(
    position: Position,
    side: Side,
    aims: Aims,
    units: Collection[str],
    tempers: Sequence[float],
    progress: Callable[[float, int, Position | None], object],
    rounds: int = ROUNDS,
) -> list[Position]:
    """One for each boldness, from the least. `progress` gets the share done, and any that is bettered.

    With no `rounds` they are only drafts, from rough maps.
    """
    return next(searches(position, side, aims, units, tempers, progress, rounds))


def searches(
    position: Position,
    side: Side,
    aims: Aims,
    units: Collection[str],
    tempers: Sequence[float],
    progress: Callable[[float, int, Position | None], object],
    rounds: int = ROUNDS,
) -> Iterator[list[Position]]:
    """The same, and then the best after each further run of the rounds, without end."""
    progress(0.0, 0, None)
    start = declared(position, side, units) if aims.formations else position
    for unit in map(start.unit, units):
        if unit.place == "undeployed" and has_keyword(unit, "Aircraft"):
            start = start.with_units(replace(unit, place="reserves"))
    movers = [u.id for u in start.army(side) if u.id in units and u.place in ("table", "undeployed")]
    if not (movers and ground_of(position.terrain, side).x.size):
        yield [start] * len(tempers)
        return
    lifted = resolve(start).with_units(*(replace(resolve(start).unit(u), place="undeployed") for u in movers))
    survey = Survey(resolve(position), lifted, side, aims, movers, rough=not rounds)
    packings = [Packing(survey, boldness, aims.formations) for boldness in tempers]
    found, attempts = [start] * len(tempers), [0] * len(tempers)
    for turn in chain([0], cycle(range(1, rounds + 1))):
        for index, packing in enumerate(packings):
            known, done = packing.best, (turn + (index + 1) / len(packings)) / (rounds + 1)
            while attempts[index] < (MOST_STARTS if packing.flawed and rounds else STARTS if turn else 1):
                packing.start(attempts[index])
                attempts[index] += 1
            if index == 0 and len(packings) > 1 and 1 < turn < rounds:
                # A bolder search may have stumbled on a safer plan.
                packing.learn_from(packings[1])
            for _ in range(rounds * len(movers) * bool(turn)):
                packing.improve(heat=(rounds - turn) / rounds)
            if fresh := packing.best is not known or turn in (0, rounds):
                found[index] = _set_down(survey, packing, start, last=0 < turn == rounds)
            progress(SURVEYING + (1 - SURVEYING) * done, index, found[index] if fresh else None)
        if turn == rounds:
            yield list(found)


def _set_down(survey: Survey, packing: Packing, start: Position, last: bool) -> Position:
    """The rulings have the last word. If a unit that stood legally would have no place, nothing moves."""
    for _ in range(RETRIES):
        position = _picked(survey, packing, start)
        if wrong := [unit for unit in packing.best if not is_legal(position, unit)]:
            packing.forbid(wrong[0])
        elif not (last and packing.unbox(boxed_in(position, survey.side))):
            break
    else:
        wrong = [unit for unit in survey.options if not is_legal(position, unit)]
        position = position.with_units(*(replace(position.unit(u), place="undeployed") for u in wrong))
    for unit in map(position.unit, survey.options):
        if unit.place == "undeployed" and (poses := plain_poses(position, unit)):
            position = position.placed(poses)
        elif unit.place == "undeployed" and start.unit(unit.id).on_table:
            placed = (start.unit(each) for each in survey.options)
            return start.with_units(*(replace(each, provisional=False) for each in placed))
    for unit in map(position.unit, survey.options if last else ()):
        if unit.on_table and survey.roles[unit.id] in ("shoot", "hold_home"):
            position = upstairs(survey, position, unit)
    return position


def _picked(survey: Survey, packing: Packing, start: Position) -> Position:
    position = start.with_units(*(replace(start.unit(u), place="undeployed") for u in survey.options))
    for unit, pick in packing.best.items():
        if pick == "reserves":
            position = position.with_units(replace(start.unit(unit), place="reserves", provisional=False))
        elif isinstance(pick, Place) and (options := survey.options[unit]):
            position = position.placed(pick.stance.poses(options.spots[pick.rows]))
    return position
