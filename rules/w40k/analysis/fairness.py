"""Whether a table treats its two sides alike: hidden ground, fire lanes, objectives and a Knight's way."""

import math
from collections.abc import Callable

import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.grids import Grid, region_of
from geometry.shapes import Flags, Floats, Point
from rules.core.landmarks import objective_letter
from rules.core.stored import SIDES, InputError, Side, opponent
from rules.core.terrain import Terrain, polygon, table_region
from rules.w40k.analysis.exposure.proof import unsafe_nodes
from rules.w40k.analysis.exposure.threat import Threat, stand_in
from rules.w40k.analysis.exposure.vantages import vantages
from rules.w40k.analysis.threats.gaps import Gap, gaps_for, walkable
from rules.w40k.rulings.limits import areas
from rules.w40k.rulings.objectives import objectives
from rules.w40k.rulings.placement import footing
from rules.w40k.rulings.sight.blockers import terrain_scenery
from rules.w40k.rulings.sight.visibility import Crowd, Sightlines, new_party
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

HIDING_STEP, LANE_STEP = 0.5, 2.0
"""Inches between the spots that are tried on a usual table. A larger one has no more of them."""
USUAL_AREA = 60 * 44
MOST_LANES, LANES_APART = 3, 10.0
TELLING_SHARE, TELLING_LANE, TELLING_DISTANCE = 0.05, 6.0, 1.0
"""Smaller differences between the sides are called even."""
KNIGHT = Model(
    "knight", (0.0, 0.0), base="170x109", height=7.0, keywords=("Vehicle", "Titanic"),
    abilities=("Super-heavy Walker",),
)  # fmt: skip


class Hiding(Struct, frozen=True):
    """Of the ground in a zone on which a model can be set up, what no enemy in the other zone can see."""

    share: float
    region: BaseGeometry


class Lane(Struct, frozen=True):
    ends: tuple[Point, Point]
    """The centres of two troopers who see each other, the first in the zone."""
    inches: float
    """Between their bases."""


class Half(Struct, frozen=True):
    """What the table gives one side."""

    infantry: Hiding
    tank: Hiding
    lanes: tuple[Lane, ...]
    """From its zone to anywhere outside it, the longest first."""
    objectives: dict[str, float]
    """By letter, the inches from its zone until a base is in range."""
    tight: tuple[Gap, ...]
    """The gaps in its half that a Knight just fails to pass."""
    barred: tuple[str, ...]
    """The objectives that a Knight cannot walk to from its zone."""

    @property
    def longest(self) -> float:
        return self.lanes[0].inches if self.lanes else 0.0

    def advantages(self, other: "Half") -> list[str]:
        """Objectives are compared in turn: the nearest with the nearest, and so on."""
        ranked = zip(sorted(self.objectives.values()), sorted(other.objectives.values()), strict=True)
        shares = {
            "infantry": self.infantry.share - other.infantry.share,
            "tanks": self.tank.share - other.tank.share,
        }
        hides = " and ".join(who for who, more in shares.items() if more > TELLING_SHARE)
        lane = self.longest - other.longest
        nearer = round(max((theirs - mine for mine, theirs in ranked), default=0.0), 1)
        found = {
            f"more hiding for {hides}": hides,
            f'a fire lane {lane:.0f}" longer': lane > TELLING_LANE,
            f'an objective {nearer:g}" nearer': nearer > TELLING_DISTANCE,
            "more room for a Knight": len(self.barred) < len(other.barred),
        }
        return [text for text, applies in found.items() if applies]


class Fairness(Struct, frozen=True):
    sides: dict[Side, Half]
    cramped: BaseGeometry
    """Open ground that a Knight's base cannot cover."""
    method: str

    @property
    def even(self) -> bool:
        return not self._better

    @property
    def _better(self) -> dict[Side, str]:
        found = {side: self.sides[side].advantages(self.sides[opponent(side)]) for side in SIDES}
        return {side: ", ".join(each) for side, each in found.items() if each}

    @property
    def verdict(self) -> str:
        if len(better := self._better) == 2:
            return "Uneven: " + "; ".join(f"the {side} has {what}" for side, what in better.items())
        return next((f"Favours the {side}: {what}" for side, what in better.items()), "Even for both sides")


def _zone(terrain: Terrain, side: Side) -> BaseGeometry:
    outline = terrain.zones.of(side)
    if not outline or (zone := areas(polygon(outline) & table_region(terrain))).is_empty:
        raise InputError(f"Give the {side} a deployment zone, and the two sides are compared.")
    return zone


def _grid(terrain: Terrain, step: float) -> Grid:
    """About the table's centre, so that a symmetric table has the same spots for both sides."""
    width, depth = terrain.table
    step *= max(1, math.ceil(2 * math.sqrt(width * depth / USUAL_AREA) - 0.01) / 2)
    columns, rows = max(1, int(width / step)), max(1, int(depth / step))
    return Grid((width - step * (columns - 1)) / 2, (depth - step * (rows - 1)) / 2, step, rows, columns)


def _standing(terrain: Terrain, model: Model, grid: Grid, centres: BaseGeometry) -> Flags:
    nodes = np.meshgrid(grid.xs, grid.ys)
    return np.asarray(
        shapely.intersects_xy(centres, *nodes) & shapely.intersects_xy(footing(terrain, model), *nodes)
    )


def _hiding(terrain: Terrain, unit: Unit) -> Hiding:
    """Each spot is proved against every place and floor of the other zone, as Safe ground is."""
    model, grid = unit.models[0], _grid(terrain, HIDING_STEP)
    inside = _zone(terrain, unit.side).buffer(-model.footprint.radius)
    fits = _standing(terrain, model, grid, inside)
    enemies = vantages(Position(terrain), [unit], Threat(zone=True))
    unseen = fits & ~unsafe_nodes(terrain, [each for v in enemies for each in v], unit, model, grid, fits)
    return Hiding(float(unseen.sum() / max(1, fits.sum())), areas(region_of(grid, unseen) & inside))


def _troopers(terrain: Terrain, side: Side, spots: Floats) -> Crowd:
    unit = stand_in(side)
    models = tuple(replace(unit.models[0], at=(x, y)) for x, y in spots.tolist())
    return Crowd([new_party(terrain, unit, models)])


def _lanes(terrain: Terrain, side: Side) -> tuple[Lane, ...]:
    """Hidden is left out: a lane is a matter of what is in the way."""
    zone, grid, model = _zone(terrain, side), _grid(terrain, LANE_STEP), stand_in(side).models[0]
    starts, ends = (
        grid.points()[_standing(terrain, model, grid, centres).ravel()]
        for centres in (zone.buffer(-model.footprint.radius), table_region(terrain) - zone)
    )
    if not (len(starts) and len(ends)):
        return ()
    crowds = _troopers(terrain, side, starts), _troopers(terrain, opponent(side), ends)
    apart = (
        np.linalg.norm(starts[:, None] - ends, axis=2) * Sightlines(terrain_scenery(terrain), *crowds).clear
    )
    found: list[Lane] = []
    while len(found) < MOST_LANES and apart.any():
        row, column = divmod(int(apart.argmax()), len(ends))
        (x0, y0), (x1, y1) = starts[row].tolist(), ends[column].tolist()
        found.append(Lane(((x0, y0), (x1, y1)), float(apart[row, column]) - 2 * model.footprint.radius))
        line = shapely.LineString(found[-1].ends)
        along = (shapely.dwithin(line, shapely.points(each), LANES_APART) for each in (starts, ends))
        apart[np.ix_(*along)] = 0
    return tuple(found)


def fairness(terrain: Terrain, progress: Callable[..., object] = lambda *_: None) -> Fairness:
    zones, position = {side: _zone(terrain, side) for side in SIDES}, Position(terrain)
    knight = Unit("knight", "attacker", (KNIGHT,))
    survey, grounds = gaps_for(position, knight, KNIGHT), walkable(position, knight, KNIGHT)
    radius, sides = survey.width / 2, dict[Side, Half]()

    def gaps_to_objectives(region: BaseGeometry) -> dict[str, float]:
        return {
            objective_letter(terrain, each.id): max(
                0.0, region.distance(each.region) - each.radius - each.range
            )
            for each in objectives(terrain)
        }

    def is_nearer(side: Side, gap: Gap) -> bool:
        middle = shapely.MultiPoint(gap.ends).centroid
        return zones[side].distance(middle) <= zones[opponent(side)].distance(middle) + 0.01

    for index, side in enumerate(SIDES):
        hiding = []
        for step, unit in enumerate((stand_in(side), stand_in(side, "100", infantry=False))):
            progress((3 * index + step) / 6)
            hiding.append(_hiding(terrain, unit))
        progress((3 * index + 2) / 6)
        starts = zones[side].buffer(-radius)
        walked = [gaps_to_objectives(each) for each in grounds if each.intersects(starts)]
        distances = dict(sorted(gaps_to_objectives(zones[side]).items()))
        sides[side] = Half(
            hiding[0],
            hiding[1],
            _lanes(terrain, side),
            distances,
            tuple(gap for gap in survey.gaps if not gap.fits and is_nearer(side, gap)),
            tuple(letter for letter in distances if all(each[letter] > radius for each in walked)),
        )
    return Fairness(sides, survey.cramped, _method(terrain))


def _method(terrain: Terrain) -> str:
    hiding, lanes = (_grid(terrain, step).step for step in (HIDING_STEP, LANE_STEP))
    return (
        f'Hidden: the share of ground-floor spots, {hiding:g}" apart, where the model fits in its zone '
        "and is proved unseen by infantry anywhere in the other zone, upstairs too, before any move. "
        "Infantry has a 32 mm base and the Hidden rule; a tank has a round 100 mm base.\n"
        f'Lanes: clear lines between 32 mm bases on the ground, tried {lanes:g}" apart, so a narrow one '
        "may be missed.\nObjectives: in a straight line from the zone.\n"
        'Knight: a 170 × 109 mm base, turned the narrow way, that steps over 4" and does not take MOBILE.'
    )
