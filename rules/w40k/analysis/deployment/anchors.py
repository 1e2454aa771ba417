"""Where a unit stands, as its player would find the spot: from one corner of named terrain.

Left, right, forward and back are those of a player behind their own zone, and run along the table's edges.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import shapely
from msgspec import Struct
from shapely.geometry.base import BaseGeometry

from geometry.caches import TABLES
from geometry.shapes import Floats, Point, turned
from rules.core.landmarks import feature_name, landmarks
from rules.core.stored import Side, opponent
from rules.core.terrain import Terrain, polygon, table_edges, table_region
from rules.w40k.analysis.deployment.ground import zone_of
from rules.w40k.rulings.wording import TOLERANCE
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

CORNERS = {
    "far left": (-1, 1),
    "far right": (1, 1),
    "near left": (-1, -1),
    "near right": (1, -1),
    "leftmost": (-1, 0),
    "rightmost": (1, 0),
    "farthest": (0, 1),
    "nearest": (0, -1),
}
"""Each is the point that lies furthest this way: to the right, and forward."""
_PLAIN = ((0.15, 0.45), (0.75, 2.3))
"""A corner is plain to the eye if all that lags it by under the first lies within the second of it."""
_RAGGED = 0.75
"""A far left corner is also as far, and as far left, as any other point, give or take these inches."""
_SEATS = {"bottom": 0, "left": 270, "top": 180, "right": 90}
_TABLE_COST, _COVERED_COST, _LEADER_GAIN, _ROUNDING_COST = 3.0, 2.0, 1.5, 10.0
"""In inches of tape. Terrain is what a plan hides behind, and may stand a little off the map."""
AT_THE_LINE = 0.35
"""Rounding may move a base so far."""


class Seat(Struct, frozen=True):
    """The table edge that a player stands at."""

    edge: str
    """As on the screen: bottom, left, top or right."""

    @property
    def turn(self) -> int:
        """The degrees, clockwise, that bring this edge to the bottom."""
        return _SEATS[self.edge]

    def seen(self, point: Sequence[float]) -> Point:
        """How far to the right it is, and how far forward, of the table's origin."""
        x, y = turned((point[0], point[1]), self.turn)
        return x, -y


def seat_of(terrain: Terrain, side: Side) -> Seat:
    """The edge that most of the zone lies along. Of two alike, the further from the enemy."""
    zone, theirs = zone_of(terrain, side), zone_of(terrain, opponent(side)).centroid
    edges = dict(zip(("top", "right", "bottom", "left"), table_edges(terrain), strict=True))

    def claim(name: str) -> tuple[float, float]:
        return round((edges[name] & zone.buffer(0.01)).length), edges[name].distance(theirs)

    return Seat(max(edges, key=claim))


def spoken(inches: float) -> str:
    """To the quarter inch: 2½"."""
    whole, quarters = divmod(round(4 * abs(inches)), 4)
    return f'{whole if whole or not quarters else ""}{("", "¼", "½", "¾")[quarters]}"'


def _steps(*steps: tuple[float, str, str]) -> list[str]:
    return [f"{spoken(far)} {more if far > 0 else less}" for far, less, more in steps if far]


def _offset(right: float, forward: float) -> str:
    return ", ".join(_steps((right, "left", "right"), (forward, "back", "forward")))


def stance(floor: float, angle: int | None) -> str:
    turn = f"turned {abs(angle)}° {'right' if angle > 0 else 'left'}" if angle else ""
    facing = {0: "pointing ahead", 90: "side-on", 180: "pointing back", None: ""}.get(angle, turn)
    return ", ".join(filter(None, (f'on the {floor:g}" floor' * bool(floor), facing)))


class Corner(Struct, frozen=True):
    """Something on the table to hook a tape on."""

    landmark: str
    """Such as "ruin C", or "table"."""
    part: str
    """Its "footprint" or its "tall walls". Empty for the table and for a marker."""
    which: str
    """One of `CORNERS`, or "centre"."""
    at: Point

    def __str__(self) -> str:
        name = f"{self.landmark[0].upper()}{self.landmark[1:]} {self.part}".strip()
        return f"{name}, {self.which}" + " corner" * (self.which in CORNERS)


class Anchor(Struct, frozen=True):
    """The centre of one model's base, to the half inch or, rarely, the quarter."""

    model: str
    corner: Corner
    right: float
    forward: float
    floor: float
    """Its height. The ground is 0."""
    angle: int | None
    """Degrees to the right of straight ahead, to the nearest 5. None for a round model."""

    @property
    def offset(self) -> str:
        return _offset(self.right, self.forward) or "on that spot"

    def __str__(self) -> str:
        return ", ".join(filter(None, (f"{self.corner}: {self.offset}", stance(self.floor, self.angle))))


def _plain_corners(region: BaseGeometry, seat: Seat) -> Iterator[tuple[str, Point]]:
    points = shapely.get_coordinates(shapely.segmentize(region.convex_hull, 0.1))
    seen = np.array([seat.seen(point) for point in points.tolist()])
    for name, way in CORNERS.items():
        along = seen @ way / math.hypot(*way)
        lag, apart = along.max() - along, np.hypot(*(seen - seen[along.argmax()]).T)
        outermost = ((seen * way).max(axis=0) - seen[along.argmax()] * way).max() <= _RAGGED
        if outermost and all(apart[lag < behind].max() <= within for behind, within in _PLAIN):
            x, y = points[along.argmax()].tolist()
            yield name, (x, y)


@lru_cache(maxsize=TABLES)
def corners_of(terrain: Terrain, seat: Seat) -> tuple[Corner, ...]:
    """Those that their names leave in no doubt. The table's own are always among them."""
    table, markers = table_region(terrain), {marker.id for marker in terrain.markers}
    found = [Corner("table", "", *each) for each in _plain_corners(table, seat)]
    named, reachable = Counter(mark.name for mark in landmarks(terrain)), table.buffer(0.01)
    for mark in (each for each in landmarks(terrain) if named[each.name] == 1):
        if mark.id in markers:
            found.append(Corner(mark.name, "", "centre", mark.at))
            continue
        walls = [
            polygon(each.outline)
            for each in terrain.features
            if feature_name(terrain, each) == f"the wall of {mark.name}"
        ]
        for part, region in (("footprint", mark.region), ("tall walls", shapely.union_all(walls))):
            if not region.is_empty:
                found += (Corner(mark.name, part, *each) for each in _plain_corners(region, seat))
    return tuple(each for each in found if shapely.intersects_xy(reachable, *each.at))


def leaders(unit: Unit) -> list[Model]:
    """A leader's own retinue, whose models share a name, does not count."""
    alike = Counter((model.part, model.name) for model in unit.models)
    return [m for m in unit.living if unit.part_role(m) != "bodyguard" and alike[m.part, m.name] == 1]


def _centres(seat: Seat, unit: Unit) -> Floats:
    return np.array([seat.seen(model.at) for model in unit.living])


def anchor_of(position: Position, seat: Seat, unit: Unit, hiding: bool = False) -> Anchor:
    """A leader, or a model at a corner of the unit: whichever needs least tape and least rounding.

    A `hiding` unit is safe only to the table tolerance, so it gets quarter inches where halves miss that.
    """
    corners, centres, led = corners_of(position.terrain, seat), _centres(seat, unit), leaders(unit)
    outer = set((centres @ np.array(list(CORNERS.values())[:4]).T).argmax(axis=0).tolist())
    offsets = centres[:, None] - np.array([seat.seen(each.at) for each in corners])
    costs = np.abs(offsets).sum(axis=2)
    errors = np.linalg.norm(offsets - np.round(2 * offsets) / 2, axis=2)
    costs += _ROUNDING_COST * (errors + (errors > TOLERANCE) / 2)
    costs += [_TABLE_COST * (each.landmark == "table" and not each.part) for each in corners]
    bases = shapely.STRtree([m.footprint.grown() for u in position.on_table(unit.side) for m in u.living])
    costs[:, bases.query(shapely.points([each.at for each in corners]), "intersects")[0]] += _COVERED_COST
    for index, model in enumerate(unit.living):
        costs[index] += -_LEADER_GAIN if model in led else 0 if index in outer else math.inf
    index, corner = divmod(int(costs.round(6).argmin()), len(corners))
    parts = 4 if hiding and errors[index, corner] > TOLERANCE else 2
    model, (right, forward) = unit.living[index], (np.round(parts * offsets[index, corner]) / parts).tolist()
    return Anchor(model.id, corners[corner], right, forward, model.elevation, angle_of(seat, model))


def is_round(model: Model) -> bool:
    return {model.footprint.shape.kind, model.outline.shape.kind} == {"round"}


def angle_of(seat: Seat, model: Model, step: int = 5) -> int | None:
    """An oval or a box is the same either way round."""
    if is_round(model):
        return None
    half = 180 if "outline" in (model.footprint.shape.kind, model.outline.shape.kind) else 90
    return half - (half - step * round((model.facing + seat.turn + 90) / step)) % (2 * half)


def the_rest(terrain: Terrain, seat: Seat, unit: Unit, anchor: Anchor) -> str:
    """How the unit stands round its anchor, such as "The other 9 within 5" right, 2" back"."""
    first, led = unit.model(anchor.model), leaders(unit)
    rounded = np.round(2 * (_centres(seat, unit) - seat.seen(first.at))) / 2
    offsets = dict(zip(unit.living, rounded.tolist(), strict=True))
    others = [model for model in unit.living if model != first and model not in led]
    parts = [f"measure to {first.name or 'the leader'}"] if first in led and len(offsets) > 1 else []

    def placed(name: str, model: Model) -> str:
        level = f', on the {model.elevation:g}" floor' if model.elevation else ", on the ground"
        return f"{name} {_offset(*offsets[model]) or 'there too'}" + level * (model.elevation != anchor.floor)

    parts += (placed(model.name or "a leader", model) for model in led if model != first)
    if len(others) == 1:
        parts.append(placed("the other", others[0]))
    elif others:
        spread = np.array([(0.0, 0.0), *(offsets[model] for model in others)])
        (left, back), (right, forward) = spread.min(axis=0).tolist(), spread.max(axis=0).tolist()
        across = _steps((left, "left", ""), (right, "", "right"))
        along = _steps((back, "back", ""), (forward, "", "forward"))
        parts.append(f"{len(others)} more out to {', '.join((*across, *along)) or 'there'}")
        levels = Counter(model.elevation for model in others)
        if set(levels) != {anchor.floor}:
            parts += (
                f"{count} of them on the " + (f'{level:g}" floor' if level else "ground")
                for level, count in sorted(levels.items())
                if level != anchor.floor
            )
    if _is_at_the_line(terrain, unit):
        parts.append("up to the zone's line, not over")
    text = "; ".join(parts)
    return text[:1].upper() + text[1:]


def _is_at_the_line(terrain: Terrain, unit: Unit) -> bool:
    if not terrain.zones.of(unit.side):
        return False
    zone = zone_of(terrain, unit.side)
    line = zone.boundary - table_region(terrain).boundary.buffer(0.01)
    bases = shapely.union_all([model.footprint.grown() for model in unit.living])
    return bool(zone.buffer(0.01).covers(bases) and bases.dwithin(line, AT_THE_LINE))
