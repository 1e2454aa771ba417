"""What one enemy could take off one unit in its next turn."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.caches import per_table
from geometry.shapes import Flags, Floats
from rules.core.terrain import polygon
from rules.w40k.abilities.in_force import detection_change, has_keyword
from rules.w40k.analysis.evaluation.approaches import Approach
from rules.w40k.analysis.evaluation.strikes import (
    anywhere,
    as_target,
    blows,
    charge_odds,
    fire,
    pace_of,
    prefers_shooting,
    worth,
)
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.stations import (
    Stations,
    base_radius,
    bearing,
    spread,
)
from rules.w40k.rulings.ranges import unit_distance
from rules.w40k.rulings.sight.visibility import SMALL, detection_range, lone_operative, party
from rules.w40k.state.turn import Activity
from rules.w40k.state.units import Unit

FURTHEST_CHARGE = 24.0
"""With an advance before it, and any bonus."""


class Peril(Struct, frozen=True):
    """The points that one enemy could take off one unit, at each station."""

    shots: Floats
    if_hidden: Floats
    """Its shots, if the unit holds its own fire."""
    charge: Floats


class Spots(Struct, frozen=True):
    """How a unit would stand toward one enemy, at each of some places."""

    gap: Floats
    clear: Flags
    """Whether the enemy has a line to it without moving."""
    line_after: Callable[[float], Floats]
    sheltered: Flags
    hidden: Flags


def _shots(enemy: Unit, unit: Unit, line: Floats, sheltered: Flags, hidden: Flags) -> tuple[Floats, Floats]:
    small = has_keyword(unit, *SMALL)
    harm = fire(enemy, unit, np.where(line > (lone_operative(unit) or np.inf), np.inf, line))
    harm *= np.where(sheltered & small, WEIGHTS.cover, 1.0)
    change = detection_change(enemy, enemy.living[0], looking=True)
    detected = detection_range(change + detection_change(unit, unit.living[0], looking=False))
    return harm, harm * np.where(hidden & small & (line > detected), WEIGHTS.hidden, 1.0)


def _tied_up(unit: Unit, enemy: Unit) -> float:
    """A gunner that a brawler charges loses a turn's shooting as well. A large one fires on (10.06)."""
    if not prefers_shooting(unit) or prefers_shooting(anywhere(enemy)):
        return 0.0
    return WEIGHTS.gunfire * worth(unit) * (0.5 if has_keyword(unit, "Monster", "Vehicle") else 1.0)


def _peril_on(approach: Approach, unit: Unit, spots: Spots) -> Peril:
    enemy, nearest = approach.unit, spots.gap.min()
    shots = hidden = charge = np.zeros(len(spots.gap))
    for way in approach.strides:
        if way.shoots and np.isfinite(line := spots.line_after(way.inches + way.run)).any():
            loud, quiet = _shots(way.acting, unit, line, spots.sheltered, spots.hidden)
            shots, hidden = np.maximum(shots, loud), np.maximum(hidden, quiet)
        if (
            nearest <= way.inches + FURTHEST_CHARGE
            and (odds := charge_odds(way.acting, spots.gap - way.inches)).any()
        ):
            deterred = WEIGHTS.daring * (0.5 if blows(unit, enemy) > 2 * blows(enemy, unit) else 1.0)
            charge = np.maximum(charge, odds * deterred * (blows(enemy, unit) + _tied_up(unit, enemy)))
    ready = np.where(spots.clear, 1.0, WEIGHTS.must_move)
    return Peril(shots * ready, hidden * ready, charge)


@per_table(lru_cache(384))
def peril_at_stations(stations: Stations, approach: Approach, unit: Unit) -> Peril:
    seen, radius, crowd = bearing(stations, approach.start), spread(unit), stations.crowd
    spots = Spots(
        seen.gap - radius,
        seen.clear,
        lambda n: seen.line_after(n) - radius / 2,
        crowd.sheltered,
        crowd.hidden,
    )
    found = _peril_on(approach, unit, spots)
    return Peril(
        stations.blurred(found.shots, radius), stations.blurred(found.if_hidden, radius), found.charge
    )


@per_table(lru_cache(1024))
def peril_where_it_stands(stations: Stations, approach: Approach, unit: Unit) -> Peril:
    """By the lines to its own models, which the station nearest to it may not share."""
    enemy = approach.start
    ours, theirs, own = (
        bearing(stations, unit),
        bearing(stations, enemy),
        party(stations.terrain, unfired(unit)),
    )

    def line_after(inches: float) -> Floats:
        return np.array(
            [ours.gap[theirs.starts(inches) & ours.clear].min(initial=np.inf) - base_radius(enemy)]
        )

    gap, clear = np.array([unit_distance(unit, enemy)]), np.isfinite(line_after(0.0))
    spots = Spots(gap, clear, line_after, np.array([all(own.sheltered)]), np.array([all(own.hidden)]))
    return _peril_on(approach, as_target(unit), spots)


def unfired(unit: Unit) -> Unit:
    """As it will be in the enemy's turn, if it holds its fire in this one."""
    return replace(unit, fired=False, activity=Activity())


@per_table(lru_cache(512))
def peril_from_zone(stations: Stations, enemy: Unit, unit: Unit) -> Peril:
    """From an enemy that has yet to be placed."""
    gap = stations.gaps(polygon(stations.terrain.zones.of(enemy.side))) - pace_of(enemy)
    shown = np.minimum(1.0, 4 * stations.clear[gap <= 0].mean(axis=0)) * WEIGHTS.guessed
    shots, hidden = _shots(
        enemy, unit, np.maximum(gap, 0.0) + 4, stations.crowd.sheltered, stations.crowd.hidden
    )
    charge = charge_odds(enemy, gap - spread(unit)) * blows(enemy, unit) * WEIGHTS.guessed / 2
    return Peril(shots * shown, hidden * shown, charge)
