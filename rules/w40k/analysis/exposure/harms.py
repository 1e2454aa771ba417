"""Which units a harm reaches, and by what margin the others escape it."""

import cmath
import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec.structs import replace

from geometry.distance import within
from rules.core.terrain import Terrain
from rules.w40k.abilities.attacks import Target, target_of
from rules.w40k.abilities.in_force import effects_of, own_state_fits, wounds_of
from rules.w40k.analysis.exposure import margins
from rules.w40k.analysis.exposure.lookouts import Lookout, Vantage, vantage_of
from rules.w40k.analysis.exposure.proof import shots
from rules.w40k.analysis.foresight.extras import moves_asked
from rules.w40k.analysis.foresight.harms import Harm
from rules.w40k.analysis.foresight.judge import Foresight
from rules.w40k.analysis.ways import Way
from rules.w40k.rulings.ranges import unit_distance
from rules.w40k.rulings.sight.visibility import party
from rules.w40k.state.units import Unit

Army = Mapping[str, tuple[Way, ...]]
_DIRECTIONS, _STEPS = 12, 32


def ways_of(harm: Harm, army: Army) -> tuple[Way, ...]:
    """Its holder's ways that leave it on the table, and free to use the rule, when the time comes."""
    ways = army.get(harm.holding.unit.id, ()) if harm.holding.unit else ()
    if harm.stage == "before":
        return tuple(way for way in ways if way.move is None or way.acting.activity.move == "none")
    asked = moves_asked(harm.choice.clause)
    return tuple(way for way in ways if own_state_fits(way.acting, asked))


@lru_cache(maxsize=4096)
def may_pick(harm: Harm, unit: Unit) -> bool:
    """Whether the unit could meet all that the rule asks of it, but for distance and sight."""
    if not harm.aim.asks:
        return True
    table = harm.horizon.at(harm.tick).with_units(unit)
    judge, origin = Foresight(table, harm.horizon, hopeful=True, placed=True), harm.holding.origin()
    return all(judge.meets(each, unit, harm.holding.side, origin) for each in harm.aim.asks)


def is_ranged(harm: Harm) -> bool:
    return harm.aim.inches is not None and harm.holding.unit is not None


def is_by_place(harm: Harm) -> bool:
    """Such as a bombardment of a deployment zone."""
    aim = harm.aim
    placed = any(each.state or each.from_enemy_zone for each in aim.asks)
    return placed and aim.means == "wounds" and not (is_ranged(harm) or aim.splash)


def place_margin(harm: Harm, unit: Unit, widest: float) -> float:
    """How far the unit must shift into the place that it hits. Infinite beyond `widest`."""

    def is_hit(inches: float) -> bool:
        # The corners of a polygon that holds the whole circle.
        far = inches / math.cos(math.pi / _DIRECTIONS)
        shifts = (cmath.rect(far, math.tau * each / _DIRECTIONS) for each in range(_DIRECTIONS))
        return any(may_pick(harm, _shifted(unit, each.real, each.imag)) for each in shifts)

    if not is_hit(widest):
        return math.inf
    return (
        bisect_left(range(1, _STEPS), True, key=lambda step: is_hit(widest * step / _STEPS)) * widest / _STEPS
    )


def _shifted(unit: Unit, dx: float, dy: float) -> Unit:
    return unit.with_models(lambda model: replace(model, at=(model.at[0] + dx, model.at[1] + dy)))


def aimed_at(harm: Harm, unit: Unit, friends: Iterable[Unit], slack: float = 0.0) -> list[Unit]:
    """Whom it must reach to hurt the unit: that one or, for a splash, a neighbour. The nearest is first."""
    if not harm.aim.splash:
        return [unit]
    near = (each for each in friends if each.id != unit.id and within(beyond_splash(harm, unit, each), slack))
    return sorted(near, key=lambda each: unit_distance(unit, each))


def beyond_splash(harm: Harm, unit: Unit, aimed: Unit) -> float:
    return max(0.0, unit_distance(unit, aimed) - harm.aim.splash.within) if harm.aim.splash else 0.0


def reaching(terrain: Terrain, harm: Harm, ways: tuple[Way, ...], unit: Unit) -> Way | None:
    """One of these ways from which it is not proved to be out of range or sight."""
    vantage = harm_vantage(harm, ways, unit)
    way = _reaching(terrain, vantage, unit, harm.aim.visible)
    return way or (_reaching(terrain, vantage, unit, False) if _may_lob(harm) else None)


def _may_lob(harm: Harm) -> bool:
    return harm.needs_a_gun and bool(harm.aim.splash)


@lru_cache(maxsize=2048)
def _reaching(terrain: Terrain, vantage: Vantage, unit: Unit, visible: bool) -> Way | None:
    groups = [[each] for each in vantage]
    seen = shots(terrain, groups, party(terrain, unit), indirect=not visible, hasty=True)[0]
    return next((each.way for each, row in zip(vantage, seen, strict=True) if row.any()), None)


def harm_vantage(harm: Harm, ways: tuple[Way, ...], unit: Unit) -> Vantage:
    return _bearers(harm, ways, (target_of(unit),) if harm.needs_a_gun else None) if ways else ()


@lru_cache(maxsize=1024)
def _bearers(harm: Harm, ways: tuple[Way, ...], targets: tuple[Target, ...] | None) -> Vantage:
    """The models that it is measured from, with its range for theirs."""
    aim, clause = harm.aim, harm.choice.clause
    if aim.splash and targets:
        return tuple(_gunners(vantage_of(ways, targets), targets[0], aim.splash.weapon))
    origin = harm.holding.origin(aim.means != "wounds" or any(each.from_unit for each in clause.every()))
    assert origin and aim.inches
    ids, found = {model.id for model in origin.unit.models}, []
    reach = aim.inches + sum(e.value for e in effects_of(origin.unit, "aura") if e.subject == harm.title)
    for each in vantage_of(ways, targets):
        models, inches = tuple(m for m in each.models if m.id in ids), min(each.range, reach)
        if models and inches > each.way.nearest:
            lone = each.heeds_lone and aim.visible
            found.append(replace(each, models=models, range=inches, indirect=inches, heeds_lone=lone))
    return tuple(found)


def _gunners(vantage: Vantage, target: Target, names: tuple[str, ...]) -> Iterator[Lookout]:
    """The models with a gun of such a name, and its range."""
    for each in vantage:
        ranges = {model: each.way.longest(model, target, names) for model in each.models}
        for direct, indirect in (pair for pair in dict.fromkeys(ranges.values()) if pair[0] >= 0):
            models = tuple(model for model in each.models if ranges[model] == (direct, indirect))
            yield replace(each, models=models, range=direct, indirect=indirect)


def harm_margin(terrain: Terrain, harm: Harm, ways: tuple[Way, ...], unit: Unit, widest: float) -> float:
    """How far a unit, or the holder, must shift for it to reach. Infinite beyond `widest`."""
    if not is_ranged(harm) or reaching(terrain, harm, ways, unit):
        return 0.0
    them, lookouts = party(terrain, unit), harm_vantage(harm, ways, unit)
    blind = tuple(replace(each, indirect=each.range + widest, heeds_lone=False) for each in lookouts)
    if not (widest and _reaching(terrain, blind, unit, False)):
        return math.inf
    needs_no_line = _may_lob(harm) or not harm.aim.visible
    return min(
        margins.indirect_margin(terrain, lookouts, them, widest) if needs_no_line else math.inf,
        margins.safe_margin(terrain, lookouts, them, widest)[0] if harm.aim.visible else math.inf,
    )


def is_unhurt(
    terrain: Terrain, harms: Sequence[Harm], army: Army, unit: Unit, friends: Sequence[Unit]
) -> bool:
    """Whether the unit cannot lose a model to these harms."""
    hurting = {
        (harm.choice, harm.holding, harm.aim.means): harm.most
        for harm in harms
        for aimed in aimed_at(harm, unit, friends)
        if may_pick(harm, aimed)
        if not is_ranged(harm) or reaching(terrain, harm, ways_of(harm, army), aimed)
    }
    return sum(hurting.values()) < min(wounds_of(unit, model) for model in unit.living)
