"""What a moving model may pass through, and the ruling on a path along its whole length."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import shapely
from msgspec import Struct
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.clearance import convex_parts
from geometry.distance import gap_to, within
from geometry.shapes import EPSILON, Footprint
from geometry.sweeps import Obstacles, Sweep, turn_between
from geometry.traced import grown
from rules.core.pieces import Pose, Violation
from rules.core.terrain import Feature, Floor, Terrain, polygon
from rules.w40k.abilities.in_force import (
    allows,
    copies_of,
    distances_given,
    forbidding,
    has_keyword,
    model_is,
)
from rules.w40k.rulings.limits import LEVEL
from rules.w40k.rulings.moves.spec import FIGHT_MOVES, STRIDES, Move, Path, flies, ignores_height
from rules.w40k.rulings.placement import solids, stacked
from rules.w40k.state.effects import Permission
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

STEP_OVER = 2.0
WALKER_STEP_OVER = 4.0
HANDHOLD = 0.5
"""A climbing model stays this near the terrain."""
_ANY_HEIGHT = 1e9
_LARGE = ("Monster", "Vehicle")
_THROUGH: tuple[tuple[Permission, Permission], ...] = (
    ("through_models", "charge_through_models"),
    ("through_terrain", "charge_through_terrain"),
)


class Gait(Struct, frozen=True):
    """How one model gets about in one move."""

    height: float
    step: float
    """It goes sideways through dense terrain up to this tall (13.06, 24.35)."""
    through_floors: bool = False
    flying: bool = False
    """Height costs it nothing, and so no terrain stops it."""
    large: bool = False
    """It crosses all but monsters and vehicles, of either side (17.01)."""
    striding: bool = False
    """It crosses all but TITANIC models (24.35)."""
    escaping: bool = False
    """It crosses every model (09.07, 21.03)."""
    among_friends: bool = False
    """It crosses every model of its own side."""


def gait_of(unit: Unit, model: Model, move: Move) -> Gait:
    flying, charging = ignores_height(unit, model, move), move.kind == "charge"
    walking = not charging and move.kind not in FIGHT_MOVES
    through_models, through_terrain = (
        (walking and allows(unit, moving, model)) or (charging and allows(unit, in_a_charge, model))
        for moving, in_a_charge in _THROUGH
    )
    nimble = flying or model_is(unit, model, "Infantry", "Beast", "Swarm")
    striding = move.kind in STRIDES and bool(copies_of(unit, model, "Super-heavy Walker"))
    mobile = nimble or through_terrain or model_is(unit, model, "Mobile") or (striding and move.mobile)
    step = max([WALKER_STEP_OVER if striding else STEP_OVER, *distances_given(unit, "step_over", model)])
    short_of_titans = through_models and bool(forbidding(unit, "through_titanic"))
    through_models = through_models and not short_of_titans
    return Gait(
        model.height,
        _ANY_HEIGHT if mobile else step,
        through_floors=nimble,
        flying=flying,
        large=move.kind in ("normal", "advance", "extra") and model_is(unit, model, *_LARGE),
        striding=striding or short_of_titans,
        among_friends=walking and allows(unit, "through_friends", model),
        escaping=move.kind == "desperate_escape" or through_models or flies(unit, model, move),
    )


class Barrier(Struct, frozen=True):
    footprint: Footprint
    rule: str
    name: str


@lru_cache(maxsize=256)
def terrain_barriers(terrain: Terrain, gait: Gait, level: float) -> tuple[Barrier, ...]:
    """The dense terrain that stops a model that goes sideways at this level."""
    lowest = max(gait.step, level) + LEVEL
    walls = [f for f in terrain.features if f.category == "dense" and f.height > lowest]
    floors = [f for f in terrain.floors if lowest < f.height < level + gait.height - LEVEL]
    stoppers: list[Feature | Floor] = [*walls, *floors]
    return tuple(
        Barrier(part, "13.06", f'{"a floor" if isinstance(s, Floor) else "dense terrain"} {s.height:g}" high')
        for s in stoppers
        for part in convex_parts(s.outline)
    )


def _model_barriers(position: Position, unit: Unit, gait: Gait, level: float) -> Iterator[Barrier]:
    if gait.escaping:
        return
    mover = replace(unit.models[0], elevation=level, height=gait.height)
    rule = "24.35" if gait.striding else "17.01" if gait.large else "03.01"
    kinds = ("Titanic",) if gait.striding else _LARGE if gait.large else ()
    for other in position.on_table():
        heeded = other.id != unit.id and (other.side != unit.side or (gait.large and not gait.among_friends))
        if heeded and not has_keyword(other, "Aircraft"):
            for model in other.living:
                if not stacked(mover, model) and (not kinds or model_is(other, model, *kinds)):
                    yield Barrier(model.footprint, rule, other.title)


@lru_cache(maxsize=128)
def handholds(terrain: Terrain, level: float) -> BaseGeometry:
    """The terrain that reaches up to this level."""
    return shapely.union_all([polygon(s.outline) for s in solids(terrain) if s.height >= level - LEVEL])


@lru_cache(maxsize=256)
def ledge(terrain: Terrain, level: float, reach: float) -> BaseGeometry:
    """Where the centre of a base with this radius can be while it is up at this level."""
    found = grown(handholds(terrain, level), reach + HANDHOLD + 0.01)
    shapely.prepare(found)
    return found


class Passage:
    """What stands in the way of one unit in one move."""

    def __init__(self, position: Position, unit: Unit, move: Move) -> None:
        self.position, self.unit, self.move = position, unit, move
        self._levels: dict[tuple[Gait, float], tuple[list[Barrier], Obstacles]] = {}

    def barriers(self, gait: Gait, level: float) -> tuple[list[Barrier], Obstacles]:
        if (gait, level) not in self._levels:
            found = [
                *terrain_barriers(self.position.terrain, gait, level),
                *_model_barriers(self.position, self.unit, gait, level),
            ]
            self._levels[gait, level] = found, Obstacles([barrier.footprint for barrier in found])
        return self._levels[gait, level]

    def violations(self, model: Model, path: Path) -> Iterator[Violation]:
        """What the model runs into on its way. Its length and its end are judged elsewhere."""
        gait = gait_of(self.unit, model, self.move)
        for start, end in pairwise((model.pose, *path)):
            yield from self.leg_violations(model, gait, start, end)

    def leg_violations(self, model: Model, gait: Gait, start: Pose, end: Pose) -> Iterator[Violation]:
        shape, level = model.footprint.shape, min(start.elevation, end.elevation)
        base = Footprint(shape, start.at, end.facing)
        if shape.kind != "round" and abs(turn_between(start.facing, end.facing)) > EPSILON:
            turn = Sweep.turn(Footprint(shape, start.at, start.facing), end.facing)
            yield from self._hits(model, gait, turn, start.elevation, "Turns into")
        yield from self._hits(model, gait, Sweep(base, end.at), level, "Passes through")
        if flies(self.unit, model, self.move):
            return
        if abs(start.elevation - end.elevation) > LEVEL:
            foot = base if start.elevation > end.elevation else Footprint(shape, end.at, end.facing)
            yield from self._climb(model, gait, foot, level, max(start.elevation, end.elevation))
        if level > LEVEL and start.at != end.at:
            track = shapely.LineString([start.at, end.at])
            if not ledge(self.position.terrain, level, shape.reach).covers(track):
                yield Violation("13.06", f'Crosses open air {level:g}" up', (model.id,))

    def _hits(self, model: Model, gait: Gait, sweep: Sweep, level: float, verb: str) -> Iterator[Violation]:
        # A model that the player has left in a wall, on a base or over the edge can still get away.
        table = self.position.terrain.table
        over = sweep.beyond(*table)
        if over > EPSILON and Sweep(model.footprint, model.at).beyond(*table) <= EPSILON:
            yield Violation("03.01", "Crosses the table's edge", (model.id,), over)
        barriers, obstacles = self.barriers(gait, level)
        if hit := obstacles.hit_by(sweep):
            stuck = obstacles.under(model.footprint) if level == model.elevation else []
            for index in hit:
                if index not in stuck:
                    yield Violation(barriers[index].rule, f"{verb} {barriers[index].name}", (model.id,))

    def _climb(
        self, model: Model, gait: Gait, base: Footprint, low: float, high: float
    ) -> Iterator[Violation]:
        terrain = self.position.terrain
        holds = handholds(terrain, high)
        if holds.is_empty or not within(gap_to(base, holds), HANDHOLD):
            yield Violation("13.06", f'Nothing to climb to {high:g}" within half an inch', (model.id,))
        if not gait.through_floors:
            crossed = (f for f in terrain.floors if low + LEVEL < f.height < high + gait.height - LEVEL)
            floors = Obstacles([part for floor in crossed for part in convex_parts(floor.outline)])
            if floors.under(base):
                yield Violation("13.06", "Only infantry, beasts and swarms pass through floors", (model.id,))


def may_take_mobile(unit: Unit) -> bool:
    """24.35"""
    return any(copies_of(unit, model, "Super-heavy Walker") for model in unit.living)
