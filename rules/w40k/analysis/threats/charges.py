"""The chance of being charged in the enemy's next turn: it moves or advances, and then rolls 2D6.

A target must be within the roll in a straight line, and the charger needs a way into engagement range that is
no longer than the roll (11.04). Coherency and room to turn are left out, so errors are on the safe side.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry
from shapely.ops import substring

from geometry.caches import bytes_of, weighed
from geometry.distance import gap_to, within
from geometry.shapes import Floats
from rules.core.stored import Side, opponent
from rules.core.terrain import table_region
from rules.w40k.abilities.in_force import allows, has_keyword
from rules.w40k.analysis.arrivals import denied, kept_from
from rules.w40k.analysis.exposure import grounds
from rules.w40k.analysis.exposure.doubts import rule_doubts
from rules.w40k.analysis.exposure.gives import gives, loosened
from rules.w40k.analysis.exposure.lookouts import Lookout
from rules.w40k.analysis.exposure.proof import shots
from rules.w40k.analysis.exposure.threat import USUAL, Threat, ways_against
from rules.w40k.analysis.next_turn import Way, furthest_ways, next_turn
from rules.w40k.analysis.reachable import covered, spared, starts, widened
from rules.w40k.analysis.ways import ground_of
from rules.w40k.rulings.moves.passage import gait_of
from rules.w40k.rulings.moves.reach import alike, journeys_of
from rules.w40k.rulings.moves.routes import Routes
from rules.w40k.rulings.moves.spec import maximum
from rules.w40k.rulings.objectives import objectives
from rules.w40k.rulings.ranges import ENGAGEMENT, measured
from rules.w40k.rulings.sight.visibility import new_party
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

LEVELS = (0.0, 0.25, 0.5, 0.75, 0.9)
"""The contours: any chance at all, and then at least each of these."""
_ROUNDING = 0.2
"""More than the outline of a unit's ground adds to it."""


class Band(Struct, frozen=True):
    """A base that touches `region` is charged with at least this chance."""

    chance: float
    region: BaseGeometry


class _Charger:
    """The ground that one way of moving lets a unit charge, whatever its chance. It is found when asked."""

    def __init__(self, way: Way, longest: int) -> None:
        self._way, self._longest = way, longest
        self._gaps = lru_cache(maxsize=64)(lambda unit: _gap(unit, self._moved))
        self._least_gaps = lru_cache(maxsize=64)(self._least_gap)
        self._lanes = lru_cache(maxsize=64)(self._has_lane)
        self._ends: dict[int, BaseGeometry | None] = {}

    @cached_property
    def _moved(self) -> BaseGeometry:
        way = self._way
        # The proof's bound is far quicker to find, but knows no screens.
        moved = covered(way) if way.table.screens or way.move is None else grounds.outer_cover(way)
        return moved - denied(way) if way.table.pickets else moved

    def _least_gap(self, unit: Unit) -> float:
        """No more than its gap, and found without its ground."""
        first, moves = grounds.strides(self._way)
        if first.move is not None:
            return 0.0
        models = first.unit.living
        inches = sum(max(maximum(each.unit, m, each.move) for m in models) for each in moves if each.move)
        reach = max(measured(model).shape.reach for model in models)
        nearest = min(math.dist(a.at, b.at) - measured(b).shape.reach for a in models for b in unit.living)
        return nearest - spared(inches + reach) - _ROUNDING

    @cached_property
    def _walked(self) -> Callable[[int], BaseGeometry] | None:
        return _walks(self._way, self._longest) if self._walls else None

    def _engaged(self, inches: int) -> BaseGeometry | None:
        if inches not in self._ends:
            self._ends[inches] = self._walked(inches) if self._walked else None
        return self._ends[inches]

    def region(self, inches: int, walls: bool) -> BaseGeometry:
        region = widened(self._moved, inches).intersection(table_region(self._way.table.terrain))
        ends = self._engaged(inches) if walls else None
        return region if ends is None else region.intersection(ends)

    @cached_property
    def _walls(self) -> list[BaseGeometry]:
        return _obstacles(self._way)

    def chance(self, unit: Unit, rolls: dict[float, int]) -> float:
        """The surest of these chances whose inches reach the unit."""
        if self._way.table.screens:
            return next((odds for odds in rolls if within(self.short_by(unit, rolls[odds], 0), 0)), 0.0)
        least, kept = self._least_gaps(unit), kept_from(self._way, unit)
        straight = [
            odds
            for odds, inches in rolls.items()
            if least <= spared(inches) and inches > kept and within(self._gaps(unit), spared(inches))
        ]

        def gets_round(odds: float) -> bool:
            return _gets_round(self._way, unit.living, rolls[odds])

        if not straight or not self._walls or self._lanes(unit) or gets_round(straight[0]):
            return straight[0] if straight else 0.0
        # One question to the proof is far quicker than a region, and a longer roll never does worse.
        found = bisect_left(straight, True, lo=1, key=gets_round)
        return straight[found] if found < len(straight) else 0.0

    def _has_lane(self, unit: Unit) -> bool:
        """Whether nothing stands between its ground and engagement range of the nearest model."""
        target = min(map(measured, unit.living), key=lambda each: gap_to(each, self._moved))
        line = shapely.shortest_line(self._moved, target.core)
        way_in = substring(line, 0.0, max(0.0, line.length - target.radius - ENGAGEMENT))
        width = max(measured(model).shape.reach for model in self._way.unit.living)
        return not shapely.dwithin(way_in, self._walls, width).any()

    def short_by(self, unit: Unit, inches: int, enough: float) -> float:
        """How far the unit stands beyond a roll of so many inches. Past `enough` it may be further still."""
        if inches <= kept_from(self._way, unit) or self._least_gaps(unit) - spared(inches) > enough:
            return math.inf
        straight = self._gaps(unit) - spared(inches)
        if straight > enough or (ends := self._engaged(inches)) is None:
            return straight
        return max(straight, _gap(unit, ends))


@lru_cache(maxsize=2048)
def _gets_round(way: Way, models: tuple[Model, ...], inches: int) -> bool:
    """Whether its move and so many inches more may end in engagement range, on whatever level they stand."""
    assert way.move is not None
    further, terrain = replace(way, move=replace(way.move, bonus=inches)), way.table.terrain
    groups = grounds.alike(further, way.unit.living)
    lookouts = [Lookout(further, group, 0.0, spared(ENGAGEMENT), 0, False, 0) for group in groups]
    levels = {ground.foot for each in lookouts for ground in each.grounds()}
    level_with_it = tuple(replace(model, elevation=level) for level in levels for model in models)
    them = new_party(terrain, Unit("", opponent(way.unit.side), ()), level_with_it or models)
    return bool(shots(terrain, [lookouts], them, indirect=True, hasty=True)[0].any())


def _gap(unit: Unit, region: BaseGeometry) -> float:
    return math.inf if region.is_empty else min(gap_to(measured(model), region) for model in unit.living)


_charger = lru_cache(maxsize=256)(_Charger)


@lru_cache(maxsize=1024)
def _rolls(way: Way) -> dict[float, int]:
    """Each chance, the surest first, with the most inches that it covers."""
    return {round(chance, 12): inches for inches, chance in enumerate(way.chances) if chance}


@lru_cache(maxsize=512)
def _chargers(ways: tuple[Way, ...]) -> tuple[tuple[Way, Way, int], ...]:
    """Each way that can end in a charge, with the first that has its ground, and its longest roll."""
    first: dict[object, Way] = {}
    found = []
    for way in (each for each in furthest_ways(ways) if each.chances[0]):
        twin = first.setdefault(ground_of(way.unrolled), way.unrolled)
        found.append((way, twin, max(_rolls(way).values())))
    return tuple(found)


@weighed(256, lambda bands: sum(bytes_of(band.region) for band in bands))
def _threat(ways: tuple[Way, ...], walls: bool = True) -> tuple[Band, ...]:
    """The ground that one unit threatens, from the surest charge to the longest."""
    furthest: dict[tuple[float, Way], tuple[int, int]] = {}
    for way, twin, longest in _chargers(ways):
        for chance, inches in _rolls(way).items():
            furthest[chance, twin] = max(furthest.get((chance, twin), (0, 0)), (inches, longest))
    bands: list[Band] = []
    for chance in sorted({chance for chance, _ in furthest}, reverse=True):
        regions = [
            _charger(twin, longest).region(inches, walls)
            for (each, twin), (inches, longest) in furthest.items()
            if each == chance
        ]
        surer = [bands[-1].region] if bands and len(_chargers(ways)) > 1 else []
        bands.append(Band(chance, shapely.union_all([*surer, *regions])))
        shapely.prepare(bands[-1].region)
    return tuple(bands)


def _obstacles(way: Way) -> list[BaseGeometry]:
    """Whatever may lengthen its way. One that may start anywhere is taken to find a lane."""
    unit, move = way.unit, way.move
    # Whatever a wall costs on foot, flying over it costs 2" at most, which engagement range makes up.
    if move is None or move.sets_up or has_keyword(unit, "Fly") or "deploy" in way.kinds:
        return []
    if allows(way.acting, "charge_through_terrain") or allows(way.acting, "charge_through_models"):
        return []
    passage = Routes(way.table.holding(unit), unit, move).passage
    gaits = {gait_of(unit, each[0], move) for each in alike(unit, move, unit.living)}
    return [barrier.footprint.core for gait in gaits for barrier in passage.barriers(gait, 0.0)[0]]


def _walks(way: Way, longest: int) -> Callable[[int], BaseGeometry]:
    """The ground in engagement range after the move and so many inches more."""
    assert way.move is not None
    unit, move = way.unit, replace(way.move, bonus=longest)
    routes, groups = Routes(way.table.holding(unit), unit, move), alike(unit, move, unit.living)
    # Engagement range reaches down, so a charger that starts upstairs may save itself the descent.
    begun = starts(way, unit.living)
    journeys = [
        (max(measured(model).shape.reach for model in group), journey, level)
        for group in groups
        for journey in journeys_of(routes, group, begun)
        for level in {0.0, group[0].elevation, *(each.elevation for each in begun)}
    ]

    def walked(inches: int) -> BaseGeometry:
        ends = [
            widened(each.region(level, longest - inches), span + ENGAGEMENT) for span, each, level in journeys
        ]
        # Journeys set off from the edge of where it may begin, and may not get back to the middle.
        return shapely.union_all([*ends, *(each.region for each in begun)])

    return walked


def _able(ways: tuple[Way, ...], unit: Unit) -> Iterator[tuple[Way, _Charger]]:
    if unit.on_table and (has_keyword(ways[0].unit, "Fly") or not has_keyword(unit, "Aircraft")):
        yield from ((way, _charger(twin, longest)) for way, twin, longest in _chargers(ways))


def chances_by_way(ways: tuple[Way, ...], unit: Unit, spend: str | None = None) -> dict[Way, float]:
    """The chance of charging this unit from each of one enemy's ways that has any, and needs the `spend`."""
    asked = (each for each in _able(ways, unit) if spend is None or spend in each[0].spends)
    found = ((way, charger.chance(unit, _rolls(way))) for way, charger in asked)
    return {way: chance for way, chance in found if chance}


def charge_chances(position: Position, unit: Unit, threat: Threat = USUAL) -> dict[str, float]:
    """For each enemy unit that could charge this one in its next turn, its best chance."""
    army = ways_against(position, unit.side, replace(threat, settled=True))
    found = {enemy: chances_by_way(ways, unit) for enemy, ways in army.items()}
    return {enemy: max(chances.values()) for enemy, chances in found.items() if chances}


def beyond_charges(ways: tuple[Way, ...], unit: Unit, enough: float) -> float:
    """How far the unit stands outside one enemy's longest charge. Past `enough` it may be further still."""
    gaps = (charger.short_by(unit, max(_rolls(way).values()), enough) for way, charger in _able(ways, unit))
    return min(gaps, default=math.inf)


def charge_margin(position: Position, unit: Unit, threat: Threat, widest: float = math.inf) -> float:
    """How far the unit stands outside the longest charge. Infinite beyond `widest`."""
    army = ways_against(position, unit.side, replace(threat, settled=True)).values()
    gaps = (beyond_charges(ways, unit, widest) for ways in army)
    return max(0.0, min((gap for gap in gaps if gap < widest), default=math.inf))


def proved_charge_margin(
    position: Position, unit: Unit, threat: Threat, widest: float, tolerance: float
) -> float:
    """The same, if its army's screens against arrivals may stand that much elsewhere too."""
    tried = gives(widest, tolerance)
    threat, most = loosened(
        position, unit.side, threat, lambda e: not charge_chances(position, unit, e), tried
    )
    return min(most, charge_margin(position, unit, threat, widest))


def charge_chance_at(
    position: Position, side: Side, centres: Floats, radius: float, threat: Threat = USUAL
) -> Floats:
    """The enemy's best chance of charging a round base of this side at each centre, in a straight line."""
    best = np.zeros(len(centres))
    for bands in (_threat(ways, False) for ways in ways_against(position, side, threat).values()):
        rows = np.arange(len(centres))
        for band in reversed(bands):
            rows = rows[shapely.intersects_xy(widened(band.region, radius), *centres[rows].T)]
            best[rows] = np.maximum(best[rows], band.chance)
    return best


def contours(threats: Sequence[Sequence[Band]]) -> tuple[Band, ...]:
    """For each of `LEVELS`, where the likeliest of these threats is at least that likely."""
    found = []
    for level in LEVELS:
        widest = ([band.region for band in bands if band.chance >= level][-1:] for bands in threats)
        found.append(Band(level, shapely.union_all([region for each in widest for region in each])))
    return tuple(found)


class ChargeMap(Struct, frozen=True):
    contours: tuple[Band, ...]
    chances: dict[str, dict[str, float]]
    """For each of the side's units on the table, who could charge it, and how likely."""
    margins: dict[str, float]
    """How far each that cannot be charged stands outside the longest charge, if the enemy has any."""
    names: dict[str, str]
    """The enemy units' titles."""
    unsure: dict[str, tuple[str, ...]]
    """For each unit, the rules that may change its chances and are not counted."""


def charge_map(position: Position, side: Side, threat: Threat = USUAL, only: str = "") -> ChargeMap:
    """The threat to a side from the whole enemy army, or from its unit called `only`."""
    if any(unit.id == only for unit in position.army(opponent(side))):
        threat = replace(threat, units=(only,))
    army, ours = ways_against(position, side, threat), position.on_table(side)
    chances = {unit.id: charge_chances(position, unit, threat) for unit in ours}
    gaps = {unit.id: charge_margin(position, unit, threat) for unit in ours if not chances[unit.id]}
    return ChargeMap(
        contours([_threat(ways) for ways in army.values()]),
        chances,
        {unit: gap for unit, gap in gaps.items() if math.isfinite(gap)},
        {enemy: ways[0].unit.title for enemy, ways in army.items()},
        {unit.id: tuple(each.rule for each in rule_doubts(position, unit, threat)) for unit in ours},
    )


def objectives_in_reach(position: Position, unit: Unit, *, advance: bool = False) -> tuple[str, ...]:
    """The objectives that the unit can be in range of after a move, or its longest advance, if unopposed."""
    kinds = (None, "normal", "advance") if advance else (None, "normal")
    party = (each for each in position.units if unit.id in (each.id, each.aboard) or each.id == unit.aboard)
    alone = replace(position, units=tuple(party)).as_placed()
    ways = next_turn(alone, unit.side).get(unit.id, ()) if unit.on_table or unit.aboard else ()
    reached = shapely.union_all([covered(way) for way in furthest_ways(ways) if way.last in kinds])
    return tuple(
        objective.id
        for objective in objectives(position.terrain)
        if within(reached.distance(objective.region), objective.radius + objective.range)
        and not reached.is_empty
    )
