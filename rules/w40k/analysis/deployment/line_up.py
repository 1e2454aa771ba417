"""A legal deployment with no thought for the enemy, for an army or for those who join a table later."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from geometry.shapes import Floats, corners, turned
from rules.core.pieces import Pose
from rules.core.stored import SIDES, InputError, Side
from rules.core.terrain import Terrain
from rules.record.reading import MOST_MODELS
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.analysis.deployment.ground import BULKY, DEPLOY, STEP, Cell, ground_of, is_legal
from rules.w40k.catalogue.army import Army, Entry
from rules.w40k.catalogue.fielding import army_units, attached, ids_in, told_apart, with_army, without_units
from rules.w40k.catalogue.missions import with_missions
from rules.w40k.rulings.coherency import coherent
from rules.w40k.rulings.limits import SHY
from rules.w40k.rulings.moves.proposals import propose, set_down_by
from rules.w40k.rulings.moves.room import largest_first
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

SPACINGS = (0.75, 0.0)
"""Units stand apart while there is room, so that they can be told from each other."""


def lined_up(terrain: Terrain, attacker: Army | None, defender: Army | None) -> Position:
    """Both armies deployed plainly, with their missions. A side with no army starts empty."""
    position = with_missions(Position(terrain))
    for side, army in zip(SIDES, (attacker, defender), strict=True):
        if army:
            position = deploy_plainly(with_army(position, army, side), side)
    return position


def deploy_plainly(position: Position, side: Side) -> Position:
    """Sets up the side's units afresh, as provisional, unless they are pinned, embarked or in reserves.

    Aircraft go to reserves (23.01), as does a unit for which the zone has no room.
    """
    mine = [u for u in position.units if u.side == side and u.living and u.place in ("table", "undeployed")]
    waiting = sorted((unit for unit in mine if not (unit.pinned and unit.on_table)), key=_turn_to_choose)
    cleared = position.with_units(*(replace(unit, place="reserves") for unit in waiting))
    waiting = [unit for unit in waiting if not has_keyword(unit, "Aircraft")]
    attempts = []
    for spacing in SPACINGS:
        attempt, left_out = cleared, 0
        for unit in waiting:
            poses = plain_poses(attempt, unit, spacing)
            attempt = _lined_up(attempt, unit, poses) if poses else attempt
            left_out += poses is None
        if not left_out:
            return attempt
        attempts.append((left_out, attempt))
    return min(attempts, key=lambda each: each[0])[1]


def _lined_up(position: Position, unit: Unit, poses: dict[str, Pose]) -> Position:
    placed = position.placed(poses).unit(unit.id)
    return position.with_units(replace(placed, provisional=not position.turn.round))


def _turn_to_choose(unit: Unit) -> tuple[float, int]:
    reach = max(model.footprint.shape.reach for model in unit.living)
    return -reach if reach >= BULKY else 0.0, -len(unit.living)


def plain_poses(position: Position, unit: Unit, spacing: float = SPACINGS[0]) -> dict[str, Pose] | None:
    """Where each of the unit's models goes, given all else on the table. None if there is no room."""
    with_unit = position.with_units(unit)
    tries = _tries(position, unit, spacing) if unit.living else ()
    return next((poses for poses in tries if is_legal(with_unit.placed(poses), unit.id)), None)


def _tries(position: Position, unit: Unit, spacing: float) -> Iterator[dict[str, Pose]]:
    ground = ground_of(position.terrain, unit.side)
    width, depth = position.terrain.table
    cost = ground.depth + 0.04 * np.hypot(ground.x - width / 2, ground.y - depth / 2)
    for apart in dict.fromkeys((spacing, 0.0)) if cost.size else ():
        for facing in ground.facings(unit.living):
            models = [model.posed(Pose(model.at, facing)) for model in largest_first(unit.living)]
            rooms = ground.rooms(position, unit, models, apart)
            costs = {model: np.where(room, cost, np.inf) for model, room in zip(models, rooms, strict=True)}
            grown = ground.grown(position, unit, costs, ground.seeds(costs[models[0]], 60, 1.5))
            for cells in chain(_blocks(costs, facing), grown):
                yield {m.id: Pose(ground.spot(*cell), facing) for m, cell in zip(models, cells, strict=True)}
    # A model too large for the zone stands off the grid, against the table's edge or overhanging.
    middle = ground.zone.centroid
    if len(unit.living) == 1 and (paths := propose(position, unit, DEPLOY, (middle.x, middle.y))):
        yield {name: path[-1] for name, path in paths.items()}


def _blocks(costs: dict[Model, Floats], facing: float) -> Iterator[list[Cell]]:
    """The cheapest place for a block of each width that looks neat, the best first."""
    count, found = len(costs), []
    if facing % 90:
        return
    neat = count if count <= 3 else 5 if 9 < count <= 25 else math.ceil(math.sqrt(count))
    for files in range(max(1, neat - 2), min(count, neat + 1) + 1):
        offsets = _ranks(list(costs)[::-1], files, facing)[::-1]
        rows, columns = next(iter(costs.values())).shape - offsets.max(axis=0)
        if min(rows, columns) > 0:
            total = np.zeros((rows, columns))
            for (row, column), cost in zip(offsets, costs.values(), strict=True):
                total += cost[row : row + rows, column : column + columns]
            cells = [(row, column) for row, column in offsets + np.unravel_index(total.argmin(), total.shape)]
            found.append((total.min() / count + 0.6 * abs(files - neat), cells))
    yield from (cells for price, cells in sorted(found) if np.isfinite(price))


def _ranks(models: Sequence[Model], files: int, facing: float) -> NDArray[np.intp]:
    """Each model's row and column on the grid, in ranks of `files` from the front."""
    sizes = [2 * np.abs(corners(model.footprint.shape)).max(axis=0) for model in models]
    ranks = [np.array(sizes[start : start + files]) for start in range(0, len(sizes), files)]
    offsets = []
    for rank, behind in zip(ranks, _in_a_row([rank[:, 0].max() for rank in ranks]), strict=True):
        cells = _in_a_row(rank[:, 1].tolist())
        offsets += [turned((-behind, along - cells[-1] // 2), facing)[::-1] for along in cells]
    found: NDArray[np.intp] = np.rint(offsets - np.min(offsets, axis=0)).astype(np.intp)
    return found


def _in_a_row(sizes: Sequence[float]) -> list[int]:
    """The cells at which things of these sizes stand side by side, from 0."""
    return list(accumulate((math.ceil(((a + b) / 2 + SHY) / STEP) for a, b in pairwise(sizes)), initial=0))


def _within_limit(position: Position) -> Position:
    if sum(len(unit.models) for unit in position.units) > MOST_MODELS:
        raise InputError(f"That would make more than {MOST_MODELS:,} models, which is a game's limit.")
    return position


def with_army_deployed(position: Position, army: Army, side: Side) -> tuple[Position, str]:
    """The army in place of the side's own, and no unit's id. The other side does not move."""
    return deploy_plainly(_within_limit(with_army(position, army, side)), side), ""


def with_unit_added(position: Position, unit: Unit, side: Side) -> tuple[Position, Unit]:
    """With the unit in that side's army, yet to be deployed."""
    (new,) = army_units(Army(entries=(Entry(unit),)), side, ids_in(position))
    new = told_apart(position, new)
    position = _within_limit(position.with_units(new))
    return position, new


def with_unit_deployed(position: Position, unit: Unit, side: Side) -> tuple[Position, str]:
    """The position and the unit's id. It stands in its own zone, or is in reserves if there is no room."""
    position, new = with_unit_added(position, unit, side)
    poses = plain_poses(position, new)
    if poses:
        return _lined_up(position, new, poses), new.id
    return position.with_units(replace(new, place="reserves")), new.id


def with_leader(position: Position, leader: Unit, guard: Unit) -> Position:
    """The leader goes wherever its bodyguard is."""
    position, joined = without_units(position, [leader.id]), attached(guard, [leader])
    if guard.on_table and not (leader.on_table and coherent(joined)):
        joined = set_down_by(position, joined, tuple(m.id for m in leader.living), guard.living[-1])
    return position.with_units(joined)
