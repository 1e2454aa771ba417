"""The best place for one unit among the others. Its models gather in the shape of the cover."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from geometry.huddles import NORMALS, SIDES, Bits, huddles, marked, mirrored
from geometry.shapes import Flags, Floats, Indices
from rules.w40k.analysis.deployment.aims import FINGER
from rules.w40k.analysis.deployment.search.options import Options, Survey
from rules.w40k.analysis.deployment.search.stances import CLOSE, HEADINGS, LOOSE, Stance
from rules.w40k.analysis.evaluation.weights import WEIGHTS

LARGE = 10
"""The models in a squad that gains much room by closing its ranks."""
SAMPLED = 80
"""So many spots are drawn from the best, and as many from all."""
SEEDS, FEWEST_SEEDS = 48, 4
"""A squad gathers round its share of these, among the units that are to be placed."""
_OVERLAPS, _NEAR, _IN_A_LANE = (1 << len(HEADINGS) + n for n in range(3))
"""Why a spot is barred or dear. The lower bits are for the model's own lanes, which other units block."""
_LANES = 1 << np.arange(len(HEADINGS))
_FULL = 1e6


class Taken(Struct, frozen=True):
    """The ground that some units keep others off: a hull round each, and the lanes."""

    bodies: Floats
    lanes: Floats

    @staticmethod
    def joined(every: Sequence["Taken"]) -> "Taken":
        none = np.zeros((0, SIDES))
        bodies, lanes = [none, *(e.bodies for e in every)], [none, *(e.lanes for e in every)]
        return Taken(np.concatenate(bodies), np.concatenate(lanes))


class Place(Struct, frozen=True):
    """Where a unit stands, and what its `Options` say of that for the whole unit."""

    stance: Stance
    rows: Indices
    """For each model."""
    taken: Taken
    awkward: float
    """The price of its standing too close, or among others, or leaving some unit no lane."""
    harm: Floats
    risk: float
    fault: float
    gain: float
    reach: list[float]
    denied: Flags | None


class Market(Struct, frozen=True):
    """What the rest of the army has left to lose and to gain."""

    zeal: float
    takings: Floats
    """What each enemy unit takes from the best of them."""
    prizes: Floats
    """What is left of each objective's worth."""
    screening: Floats
    """The worth of each spot of the back field, or 0 if it is denied."""

    def danger(self, each: Options, harm: Floats, risk: Floats) -> Floats:
        """An enemy adds to the army's loss if it would change target, and a little if it nearly would."""
        soft_most = np.sqrt(np.sqrt(np.square(np.square(harm)) + self.takings**4))
        more = soft_most @ np.ones_like(self.takings) - self.takings.sum()
        return np.asarray(risk + np.minimum(more, each.stake))

    def use(self, each: Options, groups: Indices) -> Floats:
        """For each group of the unit's rows. Its first model answers for its role."""
        found = self.zeal * each.gain[groups].mean(axis=1) - each.faults[groups[:, 0]]
        found += (each.reach[groups].max(axis=1) * self.prizes).max(axis=1, initial=0)
        return np.asarray(
            found if each.denied is None else found + each.denied[groups].any(axis=1) @ self.screening
        )


class _Free(Struct, frozen=True):
    """The rows that are left to each kind of model in one stance, and what each costs in danger."""

    stance: Stance
    rows: list[Indices]
    costs: list[Floats]


class _Offer(Struct, frozen=True):
    rank: float
    price: float
    stance: Stance
    rows: Indices
    awkward: float


class Fitting:
    """`tilt` prices each inch across and down, and so packs a unit to one side of the ground that suits."""

    def __init__(
        self,
        survey: Survey,
        each: Options,
        taken: Taken,
        market: Market,
        tilt: Floats,
        luck: np.random.Generator,
    ) -> None:
        self._survey, self._each, self._taken, self._market = survey, each, taken, market
        self._grid, self._tilt, self._luck = survey.chart.grid, tilt, luck
        self._marks, self._awkward = np.zeros(len(each.nodes), np.uint8), np.zeros(len(each.nodes))

    def best(self, former: Place | None, tight: bool) -> tuple[float, Place] | None:
        """With what it adds to the army's price. If room is `tight`, a large squad closes its ranks."""
        each, stances = self._each, list(self._each.rows)
        if former and not former.awkward:
            stances = list(dict.fromkeys((former.stance, stances[self._luck.integers(len(stances))])))
        offers = (
            o for free in filter(None, map(self._free, stances)) for o in self._offers(free, former, tight)
        )
        if not (offer := min(offers, key=lambda offer: offer.rank, default=None)):
            return None
        rows = offer.rows
        return offer.price, Place(
            offer.stance,
            rows,
            self._ground(offer.stance, rows),
            offer.awkward,
            each.harm[rows].max(axis=0),
            float(each.risk[rows].max()),
            float(each.faults[rows[0]]),
            float(each.gain[rows].mean()),
            each.reach[rows].max(axis=0).tolist(),
            None if each.denied is None else np.asarray(each.denied[rows].any(axis=0)),
        )

    def _marked(self, stance: Stance, kind: int) -> Bits:
        bodies, lanes = self._taken.bodies + CLOSE, self._taken.lanes + CLOSE
        body, runs = mirrored(stance.bodies[kind]), mirrored(stance.lanes[kind])
        layers = [
            *(bodies + run for run in runs),
            bodies + body,
            bodies + body + FINGER - CLOSE,
            lanes + body,
        ]
        bits = np.array([*_LANES[: len(runs)], _OVERLAPS, _NEAR, _IN_A_LANE], np.uint8)
        return marked(self._grid, np.concatenate(layers), bits.repeat([len(each) for each in layers]))

    def _free(self, stance: Stance) -> _Free | None:
        each, found = self._each, _Free(stance, [], [])
        for kind, span in enumerate(each.rows[stance]):
            self._marks[span] = marks = self._marked(stance, kind).take(each.nodes[span])
            rows = span.start + np.flatnonzero(((marks & _OVERLAPS) == 0) & np.isfinite(each.faults[span]))
            if not len(rows):
                return None
            marks = self._marks[rows]
            boxed = (marks & _IN_A_LANE) > 0
            if len(stance.lanes[kind]):
                boxed |= (each.lanes[rows] & ~marks) == 0
            self._awkward[rows] = awkward = WEIGHTS.cramped * ((marks & _NEAR) > 0) + WEIGHTS.boxed_in * boxed
            found.rows.append(rows)
            found.costs.append(
                self._market.danger(each, each.harm.take(rows, axis=0), each.risk[rows]) + awkward
            )
        return found

    def _drawn(self, free: _Free) -> Indices:
        """Of the first model's free rows: the best at a glance, some that are good, and some of any sort."""
        each, rows, luck = self._each, free.rows[0], self._luck
        glance = free.costs[0] + each.faults[rows] - self._market.zeal * each.gain[rows]
        glance += each.spots.take(rows, axis=0) @ self._tilt
        good = np.argpartition(glance, best := len(rows) // luck.choice((8, 40)))[: best + 1]
        drawn = good[luck.integers(len(good), size=SAMPLED)], luck.integers(len(rows), size=SAMPLED)
        return np.unique(np.concatenate([[glance.argmin()], *drawn]))

    def _offers(self, free: _Free, former: Place | None, tight: bool) -> Iterator[_Offer]:
        each, stance, drawn = self._each, free.stance, self._drawn(free)
        if former and former.stance is stance:
            drawn = np.append(np.flatnonzero(free.rows[0] == former.rows[0]), drawn)
        rows, costs = free.rows[0][drawn], free.costs[0][drawn]
        use, tilts = self._market.use(each, rows[:, None]), each.spots[rows] @ self._tilt
        if len(stance.models) == 1:
            at = int((costs - use + tilts).argmin())
            price = costs[at] - use[at]
            yield _Offer(price + tilts[at], price, stance, rows[at : at + 1], self._awkward[rows[at]])
            return
        maps = np.full((len(free.rows), self._grid.rows * self._grid.columns), np.inf)
        for kind, own in enumerate(free.rows):
            maps[kind, each.nodes[own]] = free.costs[kind]
        # A seed is as good as the ground round it that the whole squad would need.
        near = maps[-1].take(each.nodes[rows, None] + self._survey.chart.shifts(stance.sample), mode="clip")
        needed = np.sort(near, axis=1)[:, : len(stance.models)][:, -3:].clip(max=_FULL)
        ranks = (costs + np.maximum(costs[:, None], needed).sum(axis=1)) / (1 + needed.shape[1]) - use + tilts
        count = max(FEWEST_SEEDS, SEEDS // len(self._survey.options))
        seeds = each.nodes[rows[np.append(ranks.argsort(kind="stable")[:count], 0)]]
        spreads, least = each.role == "screen" and not self._survey.crowded, np.inf
        for gap in (CLOSE,) if tight and len(stance.models) > LARGE else (LOOSE,) * spreads + (FINGER, CLOSE):
            if (gap != CLOSE or least >= WEIGHTS.cramped) and (
                offer := self._gathered(stance, maps, seeds, gap)
            ):
                least = min(least, offer.awkward)
                yield offer

    def _gathered(self, stance: Stance, maps: Floats, seeds: Indices, gap: float) -> _Offer | None:
        each, grid, pull = self._each, self._grid, WEIGHTS.straggling * self._each.stake
        costs = maps.reshape(-1, *grid.shape)
        nodes = huddles(costs, stance.kind_of, stance.pairs(gap), seeds, stance.around, pull * grid.step)
        if not len(nodes):
            return None
        groups = np.empty_like(nodes)
        for kind, span in enumerate(each.rows[stance]):
            alike = stance.kind_of == kind
            groups[:, alike] = span.start + each.nodes[span].searchsorted(nodes[:, alike])
        spots = each.spots[groups]
        hulls = (spots @ NORMALS + stance.bodies[stance.kind_of]).max(axis=1)
        mingling = (mirrored(hulls)[:, None] + self._taken.bodies).min(axis=-1).clip(min=0)
        awkward = self._awkward[groups].max(axis=1) + WEIGHTS.cramped * (
            (gap == CLOSE) + mingling.sum(axis=1)
        )
        danger = self._market.danger(each, each.harm[groups].max(axis=1), each.risk[groups].max(axis=1))
        prices, middles = danger + awkward - self._market.use(each, groups), spots.mean(axis=1)
        spread = np.linalg.norm(spots - middles[:, None], axis=-1).mean(axis=1) * (each.denied is None)
        at = int((ranks := prices + middles @ self._tilt + pull * spread).argmin())
        return _Offer(ranks[at], prices[at], stance, groups[at], awkward[at])

    def _ground(self, stance: Stance, rows: Indices) -> Taken:
        """Each model that needs a lane keeps the straightest that it has."""
        at, clear = self._each.spots[rows] @ NORMALS, self._each.lanes[rows] & ~self._marks[rows]
        lanes = [
            spot + stance.lanes[kind][(bits & _LANES > 0).argmax()]
            for spot, bits, kind in zip(at, clear, stance.kind_of, strict=True)
            if len(stance.lanes[kind])
        ]
        return Taken((at + stance.bodies[stance.kind_of]).max(axis=0)[None], np.reshape(lanes, (-1, SIDES)))
