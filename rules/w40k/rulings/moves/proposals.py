"""Finding a whole legal move or set-up."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, islice

import numpy as np
import shapely
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.clearance import apart, lattice
from geometry.shapes import Floats, Point, turned
from rules.core.pieces import Pose
from rules.core.terrain import Terrain
from rules.w40k.rulings.coherency import LINK, coherent
from rules.w40k.rulings.moves.check import declaration_violations, plain_violations
from rules.w40k.rulings.moves.closing import Closing
from rules.w40k.rulings.moves.formation import Formation, Rows, Score, Sheet
from rules.w40k.rulings.moves.passage import gait_of, terrain_barriers
from rules.w40k.rulings.moves.room import Room, largest_first
from rules.w40k.rulings.moves.routes import long_way
from rules.w40k.rulings.moves.spec import (
    DISEMBARKS,
    FALL_BACKS,
    Move,
    Paths,
    arrived,
    without_returning,
)
from rules.w40k.rulings.placement import turns_freely
from rules.w40k.rulings.ranges import engaged_with, measured
from rules.w40k.state.position import Position, hull_of, transport_of
from rules.w40k.state.turn import Turn
from rules.w40k.state.units import Model, Unit

_ANCHORS = 12
"""How many places a set-up is tried at."""
_POLISHES = 8


def propose(position: Position, unit: Unit, move: Move, goal: Point | None = None) -> Paths | None:
    """A legal way to make the move, or None if none is found.

    A move with targets or an objective goes at those. Any other ends as near to `goal` as it can.
    With no goal, a fall back goes away from the enemy, and other moves only mend coherency.
    """
    able = unit.living and (move.sets_up or unit.on_table)
    if not able or any(declaration_violations(position, unit, move)):
        return None
    formation = Formation(position, unit, move)
    if formation.aim:
        drafts = _bailing_out(formation) if move.sets_up else _closing(formation, formation.aim)
    else:
        heights = [0.0, *(model.elevation for model in without_returning(unit, move).living if unit.on_table)]
        formation = Formation(position, unit, move, heights=heights)
        search = _returning if move.kind == "return" else _set_ups if move.sets_up else _marches
        drafts = search(formation, goal)
    return next((dict(formation.paths) for _ in drafts if _legal(formation)), None)


def _legal(formation: Formation) -> bool:
    """Whether the draft is legal, once every model that must do better has."""
    position, unit, move = formation.position, formation.unit, formation.move
    if plain_violations(position, unit, move, formation.paths):
        return False
    for polish in range(_POLISHES):
        before = dict(formation.paths)
        for model, path in formation.obliged():
            formation.put(model, path)
        if formation.paths == before:
            return polish == 0 or not plain_violations(position, unit, move, formation.paths)
    return False


def middle_of(models: Sequence[Model]) -> Point:
    x, y = np.mean([model.at for model in models], axis=0).tolist()
    return x, y


def nearest_to(goal: Point) -> Score:
    return lambda model, sheet, rows: sheet.distances(goal, rows)


def outward_from(first: Model, models: Sequence[Model]) -> list[Model]:
    """The models, each next to one that comes before it."""
    between = apart(*[np.array([model.at for model in models])] * 2)
    order = [models.index(first)]
    nearest = between[order[0]].copy()
    while len(order) < len(models):
        nearest[order] = np.inf
        order.append(int(nearest.argmin()))
        nearest = np.minimum(nearest, between[order[-1]])
    return [models[index] for index in order]


def _fill(formation: Formation, order: Sequence[Model], score: Score, fixed: Callable[[Model], bool]) -> bool:
    """Puts every model down. One that finds no spot gets a second go after the rest."""
    for model in filter(fixed, order):
        formation.put(model, ())
    waiting = []
    for model in order:
        if not fixed(model) and not formation.place(model, score):
            waiting.append(model)
            if len(waiting) > 3:
                return False
    return all(formation.place(model, score) for model in waiting)


def _marches(formation: Formation, goal: Point | None) -> Iterator[None]:
    position, unit, models = formation.position, formation.unit, formation.models
    middle = middle_of(models)
    budget = max(map(formation.budget, models))
    retreat = formation.move.kind in FALL_BACKS and engaged_with(position, unit)
    if goal is None and retreat:
        threat = middle_of([model for enemy in retreat for model in enemy.living])
        scale = 2 * budget / max(math.dist(middle, threat), 0.01)
        goal = middle[0] + (middle[0] - threat[0]) * scale, middle[1] + (middle[1] - threat[1]) * scale
    if goal is None:
        formation.adopt({})
        yield
        goal = middle
    goal = _round_walls(formation, goal)
    runs = [formation.run(model, Pose(goal, elevation=model.elevation)) for model in models]
    formation.use_points(np.vstack([formation.spots_in_reach(), runs]))
    others = [turned((middle[0] + budget, middle[1]), angle, middle) for angle in range(0, 360, 60)]
    others.sort(key=lambda point: math.dist(point, goal))
    for aim in (goal, middle, *(others if retreat or not coherent(unit) else ())):
        # The hindmost goes first, since the others can always wait for it.
        behind = sorted(models, key=lambda model: formation.budget(model) - math.dist(model.at, aim))
        for first in dict.fromkeys((behind[0], behind[-1])):
            formation.clear(keep_places=False)
            if _fill(formation, outward_from(first, models), nearest_to(aim), lambda m: not m.profile.M):
                yield
    formation.adopt({})
    yield


def _round_walls(formation: Formation, goal: Point) -> Point:
    """A nearer goal on the way to one that lies behind terrain, so that the unit does not drive at a wall."""
    model, terrain = formation.models[0], formation.position.terrain
    gait = gait_of(formation.unit, model, formation.move)
    if not terrain_barriers(terrain, gait, 0.0) or not (way := long_way(terrain, gait, model, goal)):
        return goal
    ahead = shapely.LineString(way).interpolate(formation.budget(model) + 1.0)
    return goal if len(way) == 2 else (ahead.x, ahead.y)


def _closing(formation: Formation, aim: Closing) -> Iterator[None]:
    models = formation.models
    by_distance = sorted(models, key=lambda model: float(aim.start(model).apart.min()))

    def fixed(model: Model) -> bool:
        return aim.frozen(model) or not model.profile.M

    if not aim.every_model and coherent(formation.unit):
        formation.adopt({})
        for model in by_distance:
            if not fixed(model) and (path := formation.first_keeping_order(model, formation.aimed)):
                formation.put(model, path)
        yield
    for first, eager in ((0, True), (0, False), (-1, True), (len(models) // 2, True)):
        formation.clear(keep_places=not aim.every_model)
        score = _spreading(formation, aim, eager)
        if _fill(formation, outward_from(by_distance[first], models), score, fixed):
            yield
        elif not any(formation.settled):
            break
    formation.adopt({})
    yield


def _spreading(formation: Formation, aim: Closing, eager: bool) -> Score:
    """Aims at whichever targets the unit has yet to reach. Unless `eager`, by the shortest walk."""

    def score(model: Model, sheet: Sheet, rows: Rows) -> Floats:
        scores, ends = formation.aimed(model, sheet, rows), sheet.gaps.rows(rows)
        if not eager:
            walk = sheet.distances(model.at, rows)
            scores = np.where(np.isfinite(scores), walk + 20 * ~ends.reached.any(axis=1), np.inf)
        if aim.needs_all and ends.apart.shape[1] > 1:
            placed = [model for model in compress(formation.standing, formation.settled) if model]
            open_ = ~aim.gaps(placed).reached.any(axis=0) if placed else np.ones(ends.apart.shape[1], bool)
            short = np.where(ends.reached, 0.0, 1 + ends.apart)[:, open_]
            if short.size:
                scores = scores + 100 * short.min(axis=1) + 10 * short.sum(axis=1)
        return scores

    return score


def _bailing_out(formation: Formation) -> Iterator[None]:
    """Every model that has room, the largest first. A start on another side of the wreck may save more."""
    order = largest_first(formation.models)
    drafts = []
    for opening in (formation.aimed, *map(nearest_to, _round_transport(formation))):
        formation.clear(keep_places=False)
        for model in order:
            formation.place(model, formation.aimed if formation.paths else opening)
        drafts.append(dict(formation.paths))
        if len(formation.paths) == len(order):
            yield
    for draft in sorted(drafts, key=len, reverse=True):
        formation.adopt(draft)
        yield


def _round_transport(formation: Formation) -> list[Point]:
    hull = hull_of(transport_of(formation.position, formation.unit) or formation.unit)
    out = hull.at[0] + measured(hull).shape.reach, hull.at[1]
    return [turned(out, hull.facing + angle, hull.at) for angle in (180, 90, 270, 0)]


def _set_ups(formation: Formation, goal: Point | None) -> Iterator[None]:
    position, unit, move = formation.position, formation.unit, formation.move
    width, depth = position.terrain.table
    transport = transport_of(position, unit) if move.kind in DISEMBARKS else None
    ahead = hull_of(transport).facing if transport else 0.0
    goal = goal or (width / 2, depth / 2)
    largest = largest_first(formation.models)[0]
    round_ = all(turns_freely(model) for model in formation.models)
    facings = [(ahead + turn) % 360 for turn in ((0,) if round_ else (0, 90, 45, 135))]
    formation.facings = lambda model: facings[:1] if turns_freely(model) else facings
    rooms = [Room(position, unit, move, largest.posed(Pose(goal, facing))).region() for facing in facings]
    for anchor in islice(anchors(shapely.union_all(rooms), goal), _ANCHORS):
        if gather(formation, anchor):
            yield


def anchors(room: BaseGeometry, goal: Point) -> Iterator[Point]:
    """Spots in the room from the goal outward, ever further apart."""
    room, spacing = room.buffer(-0.002, quad_segs=1), 1.5
    while not room.is_empty:
        x, y = shapely.get_coordinates(shapely.shortest_line(room, shapely.Point(goal)))[0].tolist()
        yield x, y
        room = room.difference(shapely.Point(x, y).buffer(spacing, quad_segs=4))
        spacing *= 1.3


def gather(formation: Formation, anchor: Point) -> bool:
    """Sets the unit up as tightly as it goes round a point, its largest model first."""
    order = largest_first(formation.models)
    size = order[0].footprint.shape.reach
    out = min(11.0, LINK + 2.5 * size * math.sqrt(len(order))) if len(order) > 1 else 0.5
    box = -out, -out, out, out
    formation.use_points(np.vstack([lattice(box, max(0.2, out / 22)), (0.0, 0.0)]) + anchor)
    formation.clear(keep_places=False)
    return all(formation.place(model, nearest_to(anchor)) for model in order)


def _returning(formation: Formation, goal: Point | None) -> Iterator[None]:
    old = without_returning(formation.unit, formation.move).living
    new = [model for model in formation.models if model.id in formation.move.models]
    if not new:
        return
    spots = np.array([model.at for model in old or new])
    out = LINK + 2 * max(measured(model).shape.reach for model in formation.models)
    formation.use_points(lattice((*(spots.min(axis=0) - out), *(spots.max(axis=0) + out)), 0.3))
    near = nearest_to(goal or middle_of(old or new))
    are_old = np.array([model in old for model in formation.models])

    def beside_the_old(model: Model, sheet: Sheet, rows: Rows) -> Floats:
        linked = sheet.linked[are_old][:, rows].any(axis=0) if old else True
        return np.where(linked, near(model, sheet, rows), np.inf)

    formation.clear(keep_places=False)
    for model in old:
        formation.put(model, ())
    if all(formation.place(model, beside_the_old) for model in largest_first(new)):
        yield


def set_down_by(position: Position, unit: Unit, models: tuple[str, ...], mate: Model) -> Unit:
    """With these models that join it beside `mate`, or with no room on top of it, which shows as illegal."""
    move, piled = Move("return", models=models), dict.fromkeys(models, (mate.pose,))
    unit = arrived(unit, move, piled)
    return arrived(unit, move, propose(position.with_units(unit), unit, move, mate.at) or {})


def suggested(position: Position, unit: Unit, move: Move) -> Paths | None:
    """A legal way to make the move, remembered because choosing a move and making it both ask."""
    return _suggested(position.terrain, position.units, position.turn.round, unit, move)


@lru_cache(maxsize=256)
def _suggested(terrain: Terrain, units: tuple[Unit, ...], round: int, unit: Unit, move: Move) -> Paths | None:
    position = Position(terrain, units, turn=Turn(round))
    paths = propose(position, unit, move)
    if paths is not None or move.kind != "charge" or move.distance is None or move.distance < 1:
        return paths
    # The search can miss a narrow way that it found for a shorter roll, and a better roll must never fail.
    if (
        shorter := _suggested(terrain, units, round, unit, replace(move, distance=move.distance - 1))
    ) is None:
        return None
    formation = Formation(position, unit, move)
    formation.adopt(shorter)
    return dict(formation.paths) if _legal(formation) else None
