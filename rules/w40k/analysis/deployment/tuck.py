"""Moving one unit to the nearest ground that is proved safe, or else finding its least exposed place.

Before the battle that is anywhere, and in its zone while it is deploying. In the battle it is within a
normal move.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.grids import Grid, grown
from geometry.shapes import Flags, Floats, Point
from rules.core.pieces import Pose
from rules.core.stored import opponent
from rules.core.terrain import Zones
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.checklist import Check, Checking
from rules.w40k.analysis.deployment.ground import DEPLOY, STEP, TAPE_SLACK
from rules.w40k.analysis.deployment.loss import Reckoning
from rules.w40k.analysis.deployment.verdict import priced
from rules.w40k.analysis.deployment.wounded_ground import piled_into_nodes, wounded_nodes
from rules.w40k.analysis.exposure.proof import unsafe_nodes
from rules.w40k.analysis.exposure.threat import all_spending, as_target, opposed
from rules.w40k.analysis.exposure.vantages import Vantage, vantages
from rules.w40k.analysis.threats.charges import charge_chance_at
from rules.w40k.rulings.coherency import coherent
from rules.w40k.rulings.moves.formation import Formation, Rows, Sheet
from rules.w40k.rulings.moves.room import Room, end_violations, largest_first
from rules.w40k.rulings.moves.spec import Move, allowance
from rules.w40k.rulings.placement import blank, is_deploying, turns_freely
from rules.w40k.rulings.ranges import measured
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model

Poses = dict[str, Pose]
SPARES = (0.12, 0.5, 1.2)
"""Inches beyond the tolerance, tried in turn: a small shift of the enemy can swing a line a long way."""
FINEST = 0.06
ROUGH = 4
"""Spots along a side of each square of the map of how much can shoot there."""
MOST_SEEDS, SEED_SPACING = 40, 1.5
MOST_FORMATIONS, MOST_JUDGED = 6, 3
RISK_INCHES = 200.0
"""How far the unit would go to be out of the whole enemy army's fire."""
STAIRS = 2.0
"""What an inch of height costs, in inches along the ground."""


class Tuck(Struct, frozen=True):
    poses: Poses
    """Empty if no place is better than where it stands."""
    check: Check
    """The verdict on it there."""


class _Map:
    """The risk to one kind of model, at one level and facing, on each spot of a grid."""

    def __init__(self, search: "_Search", model: Model) -> None:
        self._search, self._model, grid = search, model, search.grid
        room = Room(search.room_in, search.unit, search.move, model).holds(grid.points())
        self.room: Flags = room.reshape(grid.shape)

    def _shot(self, enemy: Vantage, grid: Grid, among: Flags, finest: float, indirect: bool = False) -> Flags:
        terrain, target = self._search.position.terrain, self._search.target
        if not among.any():
            return among
        return unsafe_nodes(
            terrain, enemy, target, self._model, grid, among, finest=finest, indirect=indirect
        )

    @cached_property
    def _layers(self) -> tuple[Flags, Flags, Floats]:
        """Where it may be shot directly, where reached in a lesser way, and its chance of being charged."""
        search, grid = self._search, self._search.grid
        near = grown(grid, self.room, search.aims.tolerance + SPARES[0])
        enemy = tuple(each for vantage in search.enemies for each in vantage)
        direct, charge = self._shot(enemy, grid, near, FINEST), np.zeros(grid.shape)
        spots, radius = grid.points(np.flatnonzero(near)), measured(self._model).shape.reach
        if len(spots):
            charge[near] = charge_chance_at(search.position, search.unit.side, spots, radius, search.threat)
        indirect = self._shot(enemy, grid, near & ~direct, FINEST, indirect=True)
        asked, left = (search.position, search.unit, self._model), near & ~direct & ~indirect
        wounded = wounded_nodes(*asked, search.threat, grid, left, FINEST)
        # As in a verdict, nothing more is spent on a pile-in.
        assumed = replace(search.aims.shooting, settled=True)
        piled_into = piled_into_nodes(*asked, assumed, grid, left & ~wounded & (charge == 0))
        return direct, indirect | wounded | piled_into, charge

    def safety(self, spare: float) -> Floats:
        """Nothing where it is safe with this much to spare, and infinite elsewhere."""
        direct, indirect, charge = self._layers
        unsafe = grown(
            self._search.grid, direct | indirect | (charge > 0), self._search.aims.tolerance + spare
        )
        return np.where(self.room & ~unsafe, 0.0, np.inf)

    @cached_property
    def risk(self) -> Floats:
        """In inches. It is rough, and only ranks the spots."""
        (direct, indirect, charge), grid, enemies = self._layers, self._search.grid, self._search.enemies
        middle, shape = (ROUGH - 1) * STEP / 2, (math.ceil(size / ROUGH) for size in grid.shape)
        rough = Grid(grid.left + middle, grid.top + middle, ROUGH * STEP, *shape)
        rows, columns = np.indices(grid.shape) // ROUGH
        asked, share = np.zeros(rough.shape, dtype=bool), np.zeros(rough.shape)
        asked[rows[direct & self.room], columns[direct & self.room]] = True
        worth = [each[0].way.unit.points or 1 for each in enemies]
        for enemy, points in zip(enemies, worth, strict=True):
            # A square counts as clear only if those round it are, as it was asked at its middle alone.
            seen = grown(rough, self._shot(enemy, rough, asked, rough.step / 2), 1.5 * rough.step)
            share += seen * points / sum(worth)
        shot = grown(grid, direct, self._search.aims.tolerance + SPARES[0])
        risk = shot * (0.3 + share[rows, columns]) + 0.05 * indirect + 0.3 * charge
        return np.where(self.room, RISK_INCHES * risk, np.inf)


class _Search:
    def __init__(self, position: Position, unit_id: str, aims: Aims, *, spending: bool) -> None:
        self._start, self.position, self.aims = position, resolve(position), aims
        self.unit = unit = self.position.unit(unit_id)
        self.move = Move("normal") if position.turn.round else DEPLOY
        self.room_in = self.position
        """The table on which its places are judged."""
        if not (position.turn.round or position.agenda or is_deploying(position, unit.side)):
            self.room_in = replace(self.position, terrain=replace(position.terrain, zones=Zones()))
        threat = replace(aims.shooting, settled=True)
        self.threat = all_spending(self.position, unit.side, threat) if spending else threat
        self.target = as_target(self.position, unit, self.threat)
        self.enemies = vantages(self.position, [unit], self.threat)
        spots = np.array([model.at for model in unit.living])
        self._middle, table = spots.mean(axis=0), np.array(position.terrain.table)
        reach = math.inf if self.move.sets_up else max(allowance(unit, m, self.move) for m in unit.living) + 1
        low, high = (spots.min(axis=0) - reach).clip(0, table), (spots.max(axis=0) + reach).clip(0, table)
        self.grid = Grid.over([*(np.floor(low / STEP) * STEP).tolist(), *high.tolist()], STEP)
        self._maps: dict[tuple[Model, float], _Map] = {}

    def _map(self, model: Model) -> _Map:
        key = blank(model), 0.0 if turns_freely(model) else model.facing
        if key not in self._maps:
            self._maps[key] = _Map(self, model)
        return self._maps[key]

    def formations(self, cost_of: Callable[[_Map], Floats]) -> list[Poses]:
        """A few legal ways to stand where the cost is finite, the cheapest and nearest first."""
        formation = Formation(self.room_in, self.unit, self.move, slack=TAPE_SLACK)
        known: dict[_Map, Floats] = {}

        def costs(model: Model) -> Floats:
            if (each := self._map(model)) not in known:
                known[each] = cost_of(each).ravel() + STAIRS * model.elevation
            return known[each]

        def spots(model: Model) -> Floats:
            return self.grid.points(np.flatnonzero(np.isfinite(costs(model))))

        def score(seed: Point | None, model: Model, sheet: Sheet, rows: Rows) -> Floats:
            cost, walk = costs(sheet.model), sheet.distances(model.at, rows)
            pull = walk if seed is None else sheet.distances(seed, rows) + 0.1 * walk
            return cost[np.isfinite(cost)][rows] + pull

        def packed() -> Iterator[tuple[float, Poses]]:
            for seed in self._seeds(formation, costs):
                formation.clear(keep_places=False)
                if all(formation.place(model, partial(score, seed)) for model in models):
                    poses = {key: path[-1] for key, path in formation.paths.items()}
                    if self._is_legal(poses):
                        ends = [model.posed(poses[model.id]) for model in models]
                        risk = max(costs(e).reshape(self.grid.shape)[self.grid.nearest(e.at)] for e in ends)
                        walked = np.mean([math.dist(model.at, poses[model.id].at) for model in models])
                        yield float(risk + walked), poses

        models = largest_first(self.unit.living)
        formation.use_spots(spots)
        return [poses for _, poses in sorted(islice(packed(), MOST_FORMATIONS), key=lambda each: each[0])]

    def _seeds(self, formation: Formation, costs: Callable[[Model], Floats]) -> Iterator[Point | None]:
        """None lets each model take its own nearest spot. Then come spots for the unit to gather round."""
        yield None
        first, points = largest_first(self.unit.living)[0], self.grid.points()
        posed = (first.posed(Pose(first.at, facing)) for facing in formation.facings(first))
        left = np.min([costs(each) for each in posed], axis=0) + np.hypot(*(points - self._middle).T)
        for _ in range(MOST_SEEDS):
            if np.isfinite(left.min()):
                x, y = points[left.argmin()].tolist()
                yield x, y
                left[np.hypot(*(points - (x, y)).T) < SEED_SPACING] = np.inf

    def _is_legal(self, poses: Poses) -> bool:
        after = self.position.placed(poses).unit(self.unit.id)
        return coherent(after) and not end_violations(self.room_in, self.unit, self.move, after)

    def judged(self, poses: Poses) -> tuple[tuple[bool, int, int], Tuck]:
        """With its rank: the lower the better."""
        side, threat = self.unit.side, self.aims.shooting
        position = resolve(priced(self._start.placed(poses), side, self.unit.id)[0])
        unit = position.unit(self.unit.id)
        checking = Checking(position, unit, threat)
        check = checking.check(self.aims.tolerance, brief=True)
        loss = Reckoning(opposed(position, side, threat), opponent(side)).loss(
            checking.attacks(), threat.spends
        )
        # Tenths, so that a loss in wounds still ranks them.
        rank = (
            bool(check.violations),
            ("safe", "at_risk", "exposed").index(check.verdict),
            round(10 * loss.points),
        )
        return rank, Tuck(poses, check)


def tuck(
    position: Position, unit_id: str, aims: Aims, progress: Callable[[float], object] = lambda _: None
) -> Tuck:
    """The maps only propose. What is said of the place is the checklist's verdict."""
    # Only what is beyond all that they could spend is safe. But one stratagem may reach the whole table,
    # so the least exposed place is sought against what is assumed, as the map on show is.
    wary = plain = _Search(position, unit_id, aims, spending=True)
    costs: list[tuple[_Search, Callable[[_Map], Floats]]]
    costs = [(wary, partial(_Map.safety, spare=spare)) for spare in SPARES]
    if set(wary.threat.spends) != set(aims.shooting.spends):
        plain = _Search(position, unit_id, aims, spending=False)
    costs.append((plain, lambda each: each.risk))
    tried = [wary.judged({})]
    for index, (search, cost_of) in enumerate(costs):
        if tried[-1][1].check.safe:
            break
        progress(index / len(costs))
        for poses in search.formations(cost_of)[:MOST_JUDGED]:
            progress((index + 0.5) / len(costs))
            tried.append(search.judged(poses))
            if tried[-1][1].check.safe:
                break
    return min(tried, key=lambda each: each[0])[1]
