"""Each unit with each set of choices that its player could make for it."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from geometry.distance import within
from rules.core.stored import Side
from rules.w40k.abilities.in_force import own_state_fits
from rules.w40k.analysis.foresight.extras import Extra
from rules.w40k.analysis.foresight.horizon import horizon_of
from rules.w40k.analysis.foresight.openings import Opening, outlook
from rules.w40k.analysis.foresight.provocations import IF_PROVOKED, may_provoke
from rules.w40k.rulings.ranges import unit_distance
from rules.w40k.state.effects import Effect
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

_MOST = 8
"""Beyond so many sets of free choices for one unit, it is given several rival ones at once."""
_MOST_JOINT = 16
"""Beyond so many sets of optional rules for one unit, it is given them all at once, whatever they cost."""


class Prospect(Struct, frozen=True, cache_hash=True):
    unit: Unit
    extras: tuple[Extra, ...] = ()
    chosen: tuple[str, ...] = ()
    spends: tuple[str, ...] = ()


def prospects(
    position: Position, side: Side, round: int, *, zone: bool = False, spending: bool = False,
    together: Collection[str] = (), settled: bool = True,
) -> dict[str, tuple[Prospect, ...]]:  # fmt: skip
    """For each living unit, in the side's turn of that round. Those that spend nothing come first.

    With `spending` it may use any one optional rule, or as many of those named `together` as can be paid for.
    Unless the other side is `settled` where it stands, it may come near enough to set off any move.
    """
    seen = outlook(horizon_of(position, side, round, zone))
    found, cp = {}, seen.horizon.at(seen.horizon.tick_of("charge")).turn.cp.of(side) if together else 0
    for unit in seen.units.values():
        free_ones, anywhere = seen.openings(False)[unit.id], zone or not settled
        free, paid = tuple(_set_off(free_ones, position, anywhere)), list[Opening]()
        if spending:
            paid += _set_off(bought := seen.openings(True)[unit.id], position, anywhere)
            paid += _provoked((*free_ones, *bought), position, anywhere)
        singly = ((each,) for each in sorted(paid, key=lambda each: each.cost))
        jointly = _jointly([each for each in paid if each.spend in together], cp)
        found[unit.id] = _prospects(unit, free, (*singly, *jointly))
    return found


def _jointly(paid: Sequence[Opening], cp: int) -> list[tuple[Opening, ...]]:
    """The sets of two or more that can be paid for."""
    sets: list[tuple[Opening, ...]] = [()]
    for opening in paid:
        sets += [more for some in sets if _can_pay(more := (*some, opening), cp)]
        if sum(len(each) > 1 for each in sets) > _MOST_JOINT:
            return [tuple(replace(each, drawbacks=()) for each in paid)]
    return [each for each in sets if len(each) > 1]


def _can_pay(some: Sequence[Opening], cp: int) -> bool:
    """A unit has one stratagem in a phase (15.01), and one mode of a rule."""
    keys = [key for each in some for key in (each.title, each.group or None, each.phase) if key is not None]
    return sum(each.cp for each in some) <= cp and len(set(keys)) == len(keys)


def _is_set_off(extra: Extra, position: Position, anywhere: bool) -> bool:
    """Not a move that answers an enemy, if none stands near enough."""
    if extra.answers == "fight":
        return False
    if anywhere or extra.near is None or not (holder := position.unit(extra.holder)).on_table:
        return True
    near = (each for each in position.enemies(holder) if own_state_fits(each, extra.after))
    return position.could_be_anywhere(holder) or any(
        within(unit_distance(holder, each), extra.near) for each in near
    )


def _set_off(openings: Sequence[Opening], position: Position, anywhere: bool) -> Iterator[Opening]:
    for each in openings:
        extras = tuple(extra for extra in each.extras if _is_set_off(extra, position, anywhere))
        if extras or each.effects or each.lifted:
            yield each if extras == each.extras else replace(each, extras=extras)


def _provoked(openings: Sequence[Opening], position: Position, anywhere: bool) -> Iterator[Opening]:
    """The moves that the other side could yet set off. That is its own choice, so they count apart."""
    for each in openings:
        waiting = (e for e in each.extras if e.answers and not _is_set_off(e, position, anywhere))
        if extras := tuple(extra for extra in waiting if may_provoke(position, extra)):
            yield replace(each, cost=", ".join(filter(None, (each.cost, IF_PROVOKED))), extras=extras)


@lru_cache(maxsize=1024)
def _prospects(
    unit: Unit, free: tuple[Opening, ...], paid: tuple[tuple[Opening, ...], ...]
) -> tuple[Prospect, ...]:
    groups: dict[str | int, list[Opening]] = {}
    for index, each in enumerate(free):
        groups.setdefault(each.group or index, []).append(each)
    # A choice with no drawback is always as good as none.
    options: list[list[tuple[Opening, ...]]] = [
        [()] * all(each.drawbacks for each in group) + [(each,) for each in sorted(group, key=_has_drawback)]
        for group in groups.values()
    ]
    while math.prod(map(len, options)) > _MOST:
        most = max(options, key=len)
        most[:] = [tuple(replace(each, drawbacks=()) for chosen in most for each in chosen)]
    sets = [[each for chosen in picked for each in chosen] for picked in product(*options)]
    sets += [[*each, *bought] for bought in paid for each in sets[:]]
    return tuple(dict.fromkeys(_with(unit, each) for each in sets))


def _has_drawback(opening: Opening) -> bool:
    return bool(opening.drawbacks)


def _with(unit: Unit, openings: Sequence[Opening]) -> Prospect:
    added = Counter[Effect]()
    for each in openings:
        added |= Counter((*each.effects, *each.drawbacks))
    kept = (effect for effect in unit.conferred if not any(effect in each.lifted for each in openings))
    return Prospect(
        replace(unit, conferred=(*kept, *added.elements())) if openings else unit,
        tuple(dict.fromkeys(extra for each in openings for extra in each.extras)),
        tuple(dict.fromkeys(e.title for e in openings if not e.cost and (e.effects or e.lifted))),
        tuple(dict.fromkeys(each.spend for each in openings if each.cost)),
    )
