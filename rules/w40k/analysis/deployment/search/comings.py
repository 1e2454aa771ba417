"""The few ways of each enemy unit that a search heeds, and the ground that each takes it to."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from geometry.shapes import Flags, Floats, Point, waist
from rules.core.stored import Side, opponent
from rules.w40k.abilities.in_force import all_have
from rules.w40k.analysis.deployment.ground import ground_of, zone_of
from rules.w40k.analysis.deployment.search.chart import ON_FOOT, Chart, Walker, walker_of
from rules.w40k.analysis.exposure.threat import Threat
from rules.w40k.analysis.next_turn import Way
from rules.w40k.rulings.attacks.weapons import must_assault
from rules.w40k.rulings.moves.spec import DISEMBARKS, allowance, maximum
from rules.w40k.rulings.placement import INFILTRATION, may_climb
from rules.w40k.rulings.ranges import measured

SECTORS = 4
"""A unit that could be anywhere is as likely to be in one slice of its zone as another."""
SLOW, FAST = 4.0, 9.0
"""How far it is then likely to get beyond its line, since it too starts behind cover."""


class Reach(Struct, frozen=True):
    """Where some enemies can get to."""

    start: Side | tuple[Point, ...]
    """A zone, or some models' centres."""
    inches: float
    eye: float
    walker: Walker = ON_FOOT
    out: float = 0.0
    """From the centres to the furthest part of a model."""
    infiltrates: bool = False
    sector: int | None = None
    climbs: bool = False


def gone(way: Way) -> float:
    """The most inches from its start, with its best rolls."""
    move = way.move
    if move is None or (move.sets_up and move.kind not in DISEMBARKS):
        return 0.0
    own = max((maximum if move.sets_up else allowance)(way.unit, model, move) for model in way.unit.living)
    return own + (gone(way.before) if way.before else 0.0)


def _sets_up(way: Way) -> bool:
    return bool(way.kinds & {"deploy", "scout_set_up"})


def _infiltrates(way: Way) -> bool:
    return "deploy" in way.kinds and all_have(way.start, "Infiltrators")


def _attacking(ways: Sequence[Way]) -> list[Way]:
    """The shortest first. Arrivals threaten every node alike."""
    return sorted((w for w in ways if "ingress" not in w.kinds and (w.shoots or w.chances[0])), key=gone)


def worst(ways: Sequence[Way]) -> list[tuple[Way, Reach]]:
    """The longest for each thing that it may then do."""
    near = _attacking(ways)
    shooting = {(must_assault(way.acting), _infiltrates(way)): way for way in near if way.shoots}
    charging = {(way.chances, _infiltrates(way)): way for way in near if way.chances[0]}
    return [(way, _reach(way)) for way in dict.fromkeys((*shooting.values(), *charging.values()))]


def likely(ways: Sequence[Way], threat: Threat) -> Iterator[tuple[Way, Reach]]:
    """A plain move: from where it stands, or from each sector and with no lift."""
    plain = [way for way in _attacking(ways) if threat.walking.allows(way)]
    if placed := [way for way in plain if not _sets_up(way)]:
        yield placed[-1], _reach(placed[-1])
    elif own := [way for way in plain if way.start.id == way.unit.id] or plain:
        way, inches = own[-1], FAST if gone(own[-1]) > FAST else min(SLOW, gone(own[-1]))
        yield from ((way, Reach(way.unit.side, inches, 4.0, sector=each)) for each in range(SECTORS))


def _reach(way: Way) -> Reach:
    start, terrain = way.start, way.table.terrain
    model = max(start.living, key=lambda each: each.outline.shape.reach)
    walker = ON_FOOT if start.id != way.unit.id or not gone(way) else walker_of(terrain, start, model)
    climbs = any(may_climb(way.unit, m) and measured(m).shape.reach < 1 for m in way.unit.living)
    eye = max(each.height for each in way.unit.living) + max(m.elevation for m in start.living) * (
        not _sets_up(way)
    )
    # One that may set up anywhere has its centre inside the line.
    inches, out = gone(way) - waist(measured(model).shape).radius * _sets_up(way), model.outline.shape.reach
    if walker == ON_FOOT:
        inches, out = inches + out, 0.0
    where = start.side if _sets_up(way) else tuple(each.at for each in start.living)
    inches, out = (math.ceil(4 * each - 1e-6) / 4 for each in (inches, out))
    return Reach(where, inches, math.ceil(2 * eye) / 2, walker, out, _infiltrates(way), climbs=climbs)


def gaps_to(chart: Chart, reaches: Sequence[Reach]) -> Iterator[Floats]:
    """From each to every node. It is 0 or less within."""
    walks: dict[object, Floats] = {}
    for each in reaches:
        if (key := (each.start, each.infiltrates, each.sector, each.walker)) not in walks:
            walks[key] = _walk(chart, each)
        if each.walker == ON_FOOT:
            yield walks[key] - each.inches
        else:
            yield chart.walk(walks[key] <= max(0.0, each.inches)) - each.out


def sector_of(chart: Chart, side: Side, sector: int) -> Flags:
    zone = chart.paint(zone_of(chart.terrain, side))
    along = np.indices(zone.shape)[int(ground_of(chart.terrain, side).facing % 180 > 0)]
    shares = np.searchsorted(np.sort(along[zone]), along) / max(1, int(zone.sum()))
    return np.asarray(zone & (np.floor(shares * SECTORS) == sector))


def _walk(chart: Chart, reach: Reach) -> Floats:
    if isinstance(reach.start, tuple):
        starts = chart.spots(reach.start)
    elif reach.sector is not None:
        starts = sector_of(chart, reach.start, reach.sector)
    else:
        starts = chart.paint(zone_of(chart.terrain, reach.start))
        if reach.infiltrates:
            shunned = zone_of(chart.terrain, opponent(reach.start)).buffer(INFILTRATION)
            starts |= chart.table & ~chart.paint(shunned)
    return chart.walk(starts, reach.walker)
