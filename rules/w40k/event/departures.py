"""Where the armies on a cell's table depart from the event's lists, because the player edited them there."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from msgspec.structs import replace

from rules.core.stored import Side, opponent
from rules.w40k.catalogue.army import Army
from rules.w40k.catalogue.editing import pattern_of
from rules.w40k.catalogue.fielding import effect_owner, parts_of
from rules.w40k.event.event import Matchup
from rules.w40k.state.effects import Effect
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


@lru_cache(maxsize=1024)
def _make(unit: Unit) -> tuple[tuple[str, object], ...]:
    """Each model and lasting effect, by its part's name. Splitting or joining units changes none."""
    parts = parts_of(unit)
    models = (
        (part.name, (part.rules, replace(pattern_of(model), part=0)))
        for index, part in enumerate(parts)
        for model in unit.models
        if model.part == index
    )
    effects = (
        (part.name, replace(effect, part=None, source=None))
        for index, part in enumerate(parts)
        for effect in unit.effects
        if effect.until == "always" and index == effect_owner(effect)
    )
    return *models, *effects


def _by_name(units: Iterable[Unit]) -> dict[str, Counter[object]]:
    found: dict[str, Counter[object]] = defaultdict(Counter)
    for unit in units:
        for name, each in _make(unit):
            # Each half of a split unit has its effects.
            found[name][each] = 1 if isinstance(each, Effect) else found[name][each] + 1
    return found


@lru_cache(maxsize=512)
def _unlike(some: tuple[Unit, ...], others: tuple[Unit, ...]) -> tuple[str, ...]:
    here, listed = _by_name(some), _by_name(others)
    return tuple(name for name in here | listed if here.get(name) != listed.get(name))


def edited_parts(plan: Position, side: Side, army: Army) -> list[str]:
    """The names of the list's entries that the plan has otherwise, lacks or adds."""
    return list(_unlike(tuple(plan.army(side)), tuple(entry.unit for entry in army.entries)))


def departures(plan: Position, matchup: Matchup) -> dict[Side, list[str]]:
    """What differs, for each side of which anything does."""
    found = {}
    for side, entrant in ((matchup.side, matchup.me), (opponent(matchup.side), matchup.them)):
        rules = ["the army’s rules"] * (plan.player(side).rules != entrant.army.rules)
        points = ["the points"] * (sum(unit.points for unit in plan.army(side)) != entrant.army.points)
        found[side] = (edited_parts(plan, side, entrant.army) or points) + rules
    return {side: names for side, names in found.items() if names}
