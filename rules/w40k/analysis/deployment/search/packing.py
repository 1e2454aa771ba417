"""Which of its options each unit takes. Units are set down, a few are lifted, and what is better is kept."""

import math
import random
from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Flags, Floats, Indices, turned
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.analysis.deployment.aims import FINGER
from rules.w40k.analysis.deployment.ground import ground_of
from rules.w40k.analysis.deployment.lanes import lane_length
from rules.w40k.analysis.deployment.search.blocks import NOTICED, Block, Stamp
from rules.w40k.analysis.deployment.search.options import Options, Survey
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.analysis.evaluation.weights import WEIGHTS, zeal
from rules.w40k.engine.phases.muster import reserves_room
from rules.w40k.rulings.moves.spec import arrives_anywhere

APART = FINGER + 0.1
RESERVES = -1
NOWHERE = -2
UNPLACED = 5000.0
TIDY = 8.0
"""What an inch costs in a start that only tries to fit everything in."""


class Pick(Struct, frozen=True):
    row: int
    """Of the unit's options, or `RESERVES` or `NOWHERE`."""
    cost: float
    """The part that does not depend on the other units."""
    goal: int = -1
    """The objective that it makes for."""


Picks = dict[str, Pick]


class Packing:
    def __init__(self, survey: Survey, boldness: float, reserves: bool) -> None:
        self._survey, self._zeal, self._random = survey, zeal(boldness), random.Random(0)
        self._options = {unit: each for unit, each in survey.options.items() if each}
        self._costs = {u: e.risk + e.faults - self._zeal * e.gain for u, e in self._options.items()}
        position, side = survey.position, survey.side
        share = WEIGHTS.held_back * (1 - boldness / 2) * sum(map(worth, position.army(side)))
        held = sum(worth(unit) for unit in position.army(side) if unit.place == "reserves")
        self._reserves = min(share - held, reserves_room(position, side)) if reserves else 0.0
        stakes = {unit: survey.stake(unit) for unit in position.on_table(side)}
        self._fixed = [(survey.danger.to_models(u, u.living) * s / worth(u), s) for u, s in stakes.items()]
        self._bodies, self._lanes = (np.full(survey.chart.grid.shape, NOTICED) for _ in range(2))
        for unit in stakes:
            lane = turned((lane_length(unit, unit.living[0]), 0.0), unit.living[0].facing)
            _occupy(
                self._bodies, self._lanes, Block(survey.chart, unit.living, lane), survey.chart.node((0, 0))
            )
        self.best: Picks = {}
        self._total = np.inf

    @property
    def flawed(self) -> bool:
        """Whether a unit has no place, or one that leaves some unit no lane."""
        extra = (pick.cost - self._costs[unit][pick.row] for unit, pick in self.best.items() if pick.row >= 0)
        return (
            any(pick.row == NOWHERE for pick in self.best.values())
            or max(extra, default=0) > WEIGHTS.cramped + 1
        )

    def start(self, attempt: int) -> None:
        """Afresh: holders first, then by size or stake. After a flaw, it only tries to fit all in."""
        tidy = (1, -1)[attempt % 2] if attempt and self.flawed else 0

        def rank(unit: str) -> tuple[bool, bool, float]:
            each, luck = self._options[unit], self._random.uniform(0.7, 1.4) if attempt > 2 else 1
            size = max(model.footprint.shape.reach for model in each.unit.living)
            weight = (size, each.stake, each.blocks[0].radius)[2 if tidy else attempt % 3]
            return each.role != "hold_home", bool(tidy) and not any(each.blocks[0].lane), -weight * luck

        self._try({}, sorted(self._options, key=rank), tidy)

    def improve(self) -> None:
        """One unit takes a place that it would like, and those that were there find others."""
        if not self.best:
            return
        ids, luck = list(self.best), self._random
        regrets = [self.best[unit].cost - self._costs[unit].min() + 10 for unit in ids]
        (first,) = luck.choices(ids, np.clip(regrets, 10, 300).tolist())
        costs, grid = self._costs[first], self._survey.chart.grid
        drawn = [luck.randrange(len(costs)) for _ in range(luck.choice((3, 30, 300)))]
        wish = self._options[first].nodes[min(drawn, key=lambda row: costs[row])]
        standing = [unit for unit in ids if unit != first and self.best[unit].row >= 0]
        nodes = np.array([wish, *(self._options[unit].nodes[self.best[unit].row] for unit in standing)])
        spots = grid.points(nodes)
        near = [standing[i] for i in np.hypot(*(spots[1:] - spots[0]).T).argsort(kind="stable")]
        others = near[: luck.randint(1, 3)]
        others += [u for u in ids if self.best[u].row < 0 and u != first and luck.random() < 0.3]
        luck.shuffle(others)
        lifted = [first, *others]
        self._try(
            {unit: pick for unit, pick in self.best.items() if unit not in lifted},
            lifted,
            luck.choice((0, 1, -1)) if self.flawed else 0,
        )

    def learn_from(self, other: "Packing") -> None:
        """Takes its places, if they are better by this one's own prices."""
        picks: Picks = {}
        for unit, pick in other.best.items():
            if pick.row == RESERVES:
                pick = replace(pick, cost=self._absence(self._options[unit], picks))
            elif pick.row >= 0:
                pick = replace(
                    pick, cost=pick.cost + self._costs[unit][pick.row] - other._costs[unit][pick.row]
                )
            picks[unit] = pick
        self._try(picks, [])

    def forbid(self, unit: str) -> None:
        """Its place has turned out not to be legal."""
        self._costs[unit][self.best[unit].row] = np.inf
        self._total = np.inf
        self._try({each: pick for each, pick in self.best.items() if each != unit}, [unit])

    def _try(self, picks: Picks, lifted: list[str], tidy: int = 0) -> None:
        bodies, lanes = self._bodies.copy(), self._lanes.copy()
        for unit in [*picks, *lifted]:
            if unit not in picks:
                picks[unit] = self._pick(unit, picks, bodies.ravel(), lanes.ravel(), tidy)
            if (row := picks[unit].row) >= 0:
                _occupy(bodies, lanes, self._options[unit].block(row), int(self._options[unit].nodes[row]))
        if (total := self._price(picks)) < self._total - 1e-6:
            self.best, self._total = picks, total

    def _standing(self, picks: Picks) -> Iterator[tuple[Options, Pick]]:
        return ((self._options[unit], pick) for unit, pick in picks.items() if pick.row >= 0)

    def _takings(self, picks: Picks) -> Floats:
        """What each enemy unit takes from its best target, the strongest choosing first."""
        targets = [
            *self._fixed,
            *((each.harm[:, pick.row], each.stake) for each, pick in self._standing(picks)),
        ]
        found = np.zeros(self._survey.danger.count, np.float32)
        if targets:
            harm, left = np.array([each for each, _ in targets]).T, [stake for _, stake in targets]
            for enemy in (-harm.max(axis=1)).argsort(kind="stable").tolist():
                taken = list(map(min, harm[enemy].tolist(), left))
                found[enemy] = most = max(taken)
                left[taken.index(most)] -= most
        return np.asarray(found)

    def _claims(self, picks: Picks) -> tuple[float, Floats]:
        """What the objectives in reach are worth, and what is left of each. Each further unit adds less."""
        left, claimed = self._zeal * self._survey.gains.prizes, 0.0
        reaching = ((float(e.reach[p.goal, p.row]), p.goal) for e, p in self._standing(picks) if p.goal >= 0)
        for reach, goal in sorted(reaching, reverse=True):
            claimed += reach * left[goal]
            left[goal] *= 1 - reach * (1 - WEIGHTS.support)
        return claimed, left

    def _denied(self, picks: Picks) -> Flags:
        rows = [each.denied[:, pick.row] for each, pick in self._standing(picks) if each.denied is not None]
        return np.asarray(np.any(rows, axis=0) if rows else np.zeros(1, dtype=bool))

    def _price(self, picks: Picks) -> float:
        own = sum(pick.cost for pick in picks.values()) + float(self._takings(picks).sum())
        return own - self._claims(picks)[0] - self._survey.gains.screening * float(self._denied(picks).sum())

    def _pick(self, unit: str, picks: Picks, bodies: Floats, lanes: Floats, tidy: int) -> Pick:
        """Where there is no room to spare, it stands close to others, and at last heeds no lanes."""
        each, found, cost = self._options[unit], Pick(NOWHERE, UNPLACED), UNPLACED
        takings, prizes, denied = self._takings(picks), self._claims(picks)[1], self._denied(picks)
        for penalty, apart in ((0.0, APART), (WEIGHTS.cramped, 0.0), (WEIGHTS.boxed_in, None))[bool(tidy) :]:
            room, others = (bodies, None) if apart is None else (np.minimum(bodies - apart, lanes), bodies)
            rows = self._passing(each, np.arange(len(each.nodes)), room, None, slice(4))
            costs = self._marginal(unit, rows, takings, prizes, denied)
            ranks = 0.05 * costs + self._tidiness(each, rows, tidy) if tidy else costs
            if (at := self._best_free(each, rows, ranks, room, others)) is not None:
                row, cost = int(rows[at]), costs[at] + penalty
                goal = int((each.reach[:, row] * prizes).argmax()) if len(prizes) else -1
                found = Pick(row, float(self._costs[unit][row]) + penalty, goal)
                break
        unhidden = found.row < 0 or each.risk[found.row] > WEIGHTS.unhidden * each.stake
        absent = self._absence(each, picks)
        return Pick(RESERVES, absent) if absent < cost and (unhidden or penalty) else found

    def _best_free(
        self, each: Options, rows: Indices, costs: Floats, room: Floats, bodies: Floats | None
    ) -> int | None:
        """The best mostly has room, so the rest are tested late."""
        tested = ~np.isfinite(costs)
        for count in (30, 600, len(rows)):
            some = ~tested & (costs <= np.partition(costs, count)[count] if count < len(rows) else True)
            if len(free := rows.searchsorted(self._passing(each, rows[some], room, bodies, slice(None)))):
                return int(free[costs[free].argmin()])
            tested |= some
        return None

    def _tidiness(self, each: Options, rows: Indices, end: int) -> Floats:
        """From one end of the zone: lanes at the front, where they take no room, and close ranks behind."""
        chart, nodes = self._survey.chart, each.nodes[rows]
        along = chart.grid.points(nodes)[:, int(ground_of(chart.terrain, each.unit.side).facing % 180 == 0)]
        behind = self._survey.gains.to_enemy.take(nodes) * (2 if any(each.blocks[0].lane) else -1)
        close = np.repeat([block.close for block in each.blocks], np.diff(each.starts))[rows]
        return np.asarray(TIDY * (end * along + behind) + each.faults[rows] - 3 * WEIGHTS.cramped * close)

    def _passing(
        self, each: Options, rows: Indices, room: Floats, bodies: Floats | None, some: slice
    ) -> Indices:
        """Of these rising rows, those at which `some` of its probes have room, and its lane is clear."""
        kept, ends = [], rows.searchsorted(each.starts)
        for block, first, end in zip(each.blocks, ends, ends[1:], strict=False):
            own = rows[first:end]
            if len(own):
                own = own[_clear(room, each.nodes[own], block.probes[0][some], block.probes[1][some])]
            if len(own) and bodies is not None and any(block.lane):
                own = own[_clear(bodies, each.nodes[own], *block.lane_probes)]
            kept.append(own)
        return np.concatenate(kept)

    def _marginal(self, unit: str, rows: Indices, takings: Floats, prizes: Floats, denied: Flags) -> Floats:
        """What each row adds to the price. An enemy counts only if it would change target."""
        each = self._options[unit]
        harm = each.harm.take(rows, axis=1)
        turning = harm > takings[:, None]
        dealt, given_up = (harm * turning).sum(axis=0), (takings[:, None] * turning).sum(axis=0)
        costs = self._costs[unit][rows] + (dealt - given_up) * each.stake / np.maximum(dealt, each.stake)
        costs -= (each.reach.take(rows, axis=1) * prizes[:, None]).max(axis=0, initial=0)
        if each.denied is not None:
            costs -= self._survey.gains.screening * (each.denied.take(rows, axis=1) & ~denied[:, None]).sum(
                axis=0
            )
        return np.asarray(costs)

    def _absence(self, each: Options, picks: Picks) -> float:
        """The price of its missing the first turn. Infinite if it may not."""
        unit, held = each.unit, (self._options[u].unit for u, pick in picks.items() if pick.row == RESERVES)
        needed = unit.role or unit.capacity or each.role not in ("stage", "shoot")
        if needed or has_keyword(unit, "Titanic", "Fortification"):
            return np.inf
        if sum(map(worth, (unit, *held))) > self._reserves:
            return np.inf
        share = WEIGHTS.deep_strike if arrives_anywhere(unit) else WEIGHTS.walk_on
        return worth(unit) * share * math.sqrt(self._zeal) - self._zeal * min(0.0, float(each.gain.max()))


def _clear(room: Floats, nodes: Indices, shifts: Indices, needs: Floats) -> Flags:
    return np.asarray((room.take(shifts[:, None] + nodes, mode="clip") >= needs[:, None]).all(axis=0))


def _occupy(bodies: Floats, lanes: Floats, block: Block, node: int) -> None:
    _press(bodies, node, block.body)
    if any(block.lane):
        _press(lanes, node, block.way_out)


def _press(distances: Floats, node: int, stamp: Stamp) -> None:
    top, left = np.add(divmod(node, distances.shape[1]), stamp[:2]).tolist()
    patch = stamp[2][max(0, -top) :, max(0, -left) :]
    under = distances[max(0, top) :, max(0, left) :][: len(patch), : patch.shape[1]]
    np.minimum(under, patch[: len(under), : under.shape[1]], out=under)
