"""Which place each unit takes. Units are set down, a few are lifted, and what is about as good is kept."""

import math
from typing import Literal

import numpy as np
from msgspec.structs import replace

from geometry.clearance import apart
from geometry.shapes import Floats, turned
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.analysis.deployment.search.fitting import Fitting, Market, Place, Taken
from rules.w40k.analysis.deployment.search.options import Options, Survey
from rules.w40k.analysis.deployment.search.stances import body_of, lanes_of, room_taken
from rules.w40k.analysis.evaluation.strikes import pace_of, prefers_shooting, worth
from rules.w40k.analysis.evaluation.weights import WEIGHTS, wariness, zeal
from rules.w40k.engine.phases.muster import reserves_room
from rules.w40k.rulings.moves.spec import arrives_anywhere

UNPLACED = 10_000.0
TILT, TIDY = 0.006, 12.0
"""The most that an inch to one side costs, as a share of a unit; and in points, when all must just fit in."""
HEAT = 0.012
"""The share of the army by which a step may at first be for the worse."""
WALKING = 6.0
MENDING = 120
"""The most steps that are spent on freeing a unit which has turned out to be boxed in."""

Picks = dict[str, Place | Literal["reserves", "undeployed"]]


class Packing:
    def __init__(self, survey: Survey, boldness: float, reserves: bool) -> None:
        self._survey, self._luck, self._daring = survey, np.random.default_rng(0), zeal(boldness)
        self._zeal = self._daring * (1 + WEIGHTS.overstated * (1 - survey.danger.placed))
        nearness = wariness(boldness) * (1 - survey.gains.to_enemy / max(survey.position.terrain.table))
        self._options = {
            unit: replace(
                each, risk=each.risk + each.stake * nearness[each.nodes], faults=_faults(each, boldness)
            )
            for unit, each in survey.options.items()
            if each
        }
        position, side = survey.position, survey.side
        self._army = sum(map(worth, position.army(side)))
        held = sum(worth(unit) for unit in position.army(side) if unit.place == "reserves")
        share = WEIGHTS.held_back * (1 - boldness / 2) * self._army
        self._reserves = min(share - held, reserves_room(position, side)) if reserves else 0.0
        stakes = {unit: survey.stake(unit) for unit in position.on_table(side)}
        self._fixed = [(survey.danger.to_models(u, u.living) * s / worth(u), s) for u, s in stakes.items()]
        self._taken = [
            Taken(
                np.max([body_of(model) for model in unit.living], axis=0)[None],
                np.concatenate([lanes_of(unit, model, [model.facing]) for model in unit.living]),
            )
            for unit in stakes
        ]
        self._wishes = {u: e.risk + e.faults - self._zeal * e.gain for u, e in self._options.items()}
        self.best: Picks = {}
        self._picks: Picks = {}
        self._least = self._total = np.inf

    @property
    def flawed(self) -> bool:
        """Whether a unit has no place, or one that leaves some unit no lane."""
        return any(map(_is_flawed, self.best.values()))

    def start(self, attempt: int) -> None:
        """Afresh: holders first, then by size or stake. After a flaw, it only tries to fit all in."""
        tidy = bool(attempt) and self.flawed

        def rank(unit: str) -> tuple[bool, float]:
            each, luck = self._options[unit], self._luck.uniform(0.7, 1.4) if attempt > 2 else 1
            size = max(model.footprint.shape.reach for model in each.unit.living)
            weight = (size, each.stake, each.stake / room_taken(each.unit))[0 if tidy else attempt % 3]
            return each.role != "hold_home", -weight * luck

        self._try({}, sorted(self._options, key=rank), tidy)

    def improve(self, heat: float) -> None:
        """One unit is lifted with those near a place that it would like, and chooses first."""
        if not self._picks:
            return
        picks, luck = self._picks, self._luck
        ids = list(picks)
        drawing = self._fire_drawn(self._standing(picks))
        regrets = np.array([self._own(u, picks[u]) - self._wishes[u].min() for u in ids]).clip(0, 300) + 15
        regrets += [2 * drawing.get(u, 0.0) + WEIGHTS.boxed_in * _is_flawed(picks[u]) for u in ids]
        first = ids[luck.choice(len(ids), p=regrets / regrets.sum())]
        wishes = self._wishes[first]
        drawn = luck.integers(len(wishes), size=luck.choice((3, 30, 300)))
        wish = self._options[first].spots[drawn[wishes[drawn].argmin()]]
        near = {
            unit: np.hypot(*(self._options[unit].spots[pick.rows] - wish).T).min()
            for unit, pick in self._standing(picks).items()
            if unit != first
        }
        others = sorted(near, key=lambda unit: near[unit])[: luck.integers(1, 5)]
        others += [u for u in ids if u not in near and u != first and luck.random() < 0.25]
        lifted = [first, *(others[n] for n in luck.permutation(len(others)))]
        tidy = _is_flawed(picks[first]) and luck.random() < 0.5
        leeway = HEAT * self._army * heat * luck.exponential()
        self._try({unit: pick for unit, pick in picks.items() if unit not in lifted}, lifted, tidy, leeway)

    def learn_from(self, other: "Packing") -> None:
        """Takes its places, if they are better by this one's own prices."""
        places = self._standing(other.best)
        own = {u: replace(e, risk=float(self._options[u].risk[e.rows].max())) for u, e in places.items()}
        self._try(other.best | own, [])

    def forbid(self, unit: str) -> None:
        """Its place has turned out not to be legal."""
        place = self._standing(self.best)[unit]
        self._options[unit].faults[place.rows[0]] = np.inf
        self._move(unit)

    def unbox(self, units: list[str]) -> bool:
        """These have turned out to have no lane. Returns whether that is news, and so one has moved."""
        places = self._standing(self.best)
        if not (unit := next((u for u in units if u in places and not _is_flawed(places[u])), None)):
            return False
        each = self._options[unit]
        each.lanes[(apart(each.spots, each.spots[places[unit].rows]) <= 1).any(axis=1)] = 0
        self._move(unit)
        # In a full zone, others must make room for it.
        for _ in range(MENDING):
            if self.flawed:
                self.improve(heat=1.0)
        return True

    def _move(self, unit: str) -> None:
        self._least = self._total = np.inf
        self._try({each: pick for each, pick in self.best.items() if each != unit}, [unit])

    def _try(self, picks: Picks, lifted: list[str], tidy: bool = False, leeway: float = 0.0) -> None:
        """A `tidy` try fills the zone from one end: lanes in front, and close ranks behind."""
        heading, end = self._luck.uniform(0, 360), self._luck.choice((TIDY, -TIDY))
        for unit in lifted:
            each = self._options[unit]
            if tidy:
                tilt = turned((-2 * TIDY if each.lanes.any() else TIDY, end), self._survey.ground.facing)
            else:
                tilt = turned((TILT * each.stake * self._luck.random() ** 2, 0.0), heading)
            picks[unit] = self._pick(unit, picks, np.array(tilt) * (len(self._options) > 1), tidy)
        total = self._price(picks)
        if total < self._total + leeway:
            self._picks, self._total = picks, total
        if total < self._least - 1e-6:
            self.best, self._least = picks, total

    @staticmethod
    def _standing(picks: Picks) -> dict[str, Place]:
        return {unit: pick for unit, pick in picks.items() if isinstance(pick, Place)}

    def _takings(self, places: dict[str, Place]) -> Floats:
        """What each enemy unit takes from its best target, the strongest choosing first."""
        targets = [*self._fixed, *((place.harm, self._options[u].stake) for u, place in places.items())]
        found = np.zeros(self._survey.danger.count, np.float32)
        if targets:
            harm, left = np.array([each for each, _ in targets]).T, [stake for _, stake in targets]
            for enemy in (-harm.max(axis=1)).argsort(kind="stable").tolist():
                taken = list(map(min, harm[enemy].tolist(), left))
                found[enemy] = most = max(taken)
                left[taken.index(most)] -= most
        return np.asarray(found)

    def _fire_drawn(self, places: dict[str, Place]) -> dict[str, float]:
        """Each one's part in the army's loss. Of targets that are about as good, all have a part."""
        if not places:
            return {}
        lure = np.array([place.harm for place in places.values()]) ** 4
        parts = lure / (lure.sum(axis=0) + 1e-9) @ self._takings(places)
        return dict(zip(places, parts.tolist(), strict=True))

    def _market(self, picks: Picks) -> tuple[Market, float]:
        """With what the objectives in reach and the screens are worth. Each further unit adds less."""
        places, gains = self._standing(picks), self._survey.gains
        left, earned = (self._zeal * gains.prizes).tolist(), 0.0
        # Those with least choice go first.
        for reach in sorted((e.reach for e in places.values() if e.reach), key=lambda e: (-max(e), sum(e))):
            most, goal = max((share * left[goal], goal) for goal, share in enumerate(reach))
            earned += most
            left[goal] -= most * (1 - WEIGHTS.support)
        screening = np.full(len(gains.back_field), gains.screening)
        for denied in (each.denied for each in places.values() if each.denied is not None):
            earned += screening[denied].sum()
            screening[denied] = 0.0
        return Market(self._zeal, self._takings(places), np.array(left), screening), earned

    def _own(self, unit: str, pick: Place | str) -> float:
        """The part of its price that does not depend on the other units."""
        if isinstance(pick, Place):
            return pick.risk + pick.fault + pick.awkward - self._zeal * pick.gain
        return self._absence(self._options[unit]) if pick == "reserves" else UNPLACED

    def _price(self, picks: Picks) -> float:
        market, earned = self._market(picks)
        return sum(self._own(*each) for each in picks.items()) + float(market.takings.sum()) - earned

    def _pick(
        self, unit: str, picks: Picks, tilt: Floats, tidy: bool
    ) -> Place | Literal["reserves", "undeployed"]:
        each, former = self._options[unit], self._standing(self._picks).get(unit)
        taken = Taken.joined([*self._taken, *(place.taken for place in self._standing(picks).values())])
        found = Fitting(self._survey, each, taken, self._market(picks)[0], tilt, self._luck).best(
            former, tidy
        )
        price, place = found or (UNPLACED, None)
        hidden = place and not place.awkward and place.risk <= WEIGHTS.unhidden * each.stake
        if not hidden and self._may_wait(each, picks) and self._absence(each) < price:
            return "reserves"
        return place or "undeployed"

    def _may_wait(self, each: Options, picks: Picks) -> bool:
        unit, held = each.unit, (self._options[u].unit for u, pick in picks.items() if pick == "reserves")
        needed = unit.role or unit.capacity or each.role not in ("stage", "shoot") or each.lobs
        fits = sum(map(worth, (unit, *held))) <= self._reserves
        # From the table's edge, a slow unit with no guns would not reach a fight in time.
        trudges = pace_of(unit) <= WALKING and not (prefers_shooting(unit) or arrives_anywhere(unit))
        return fits and not (needed or trudges or has_keyword(unit, "Titanic", "Fortification"))

    def _absence(self, each: Options) -> float:
        """The price of its missing the first turn."""
        share = WEIGHTS.deep_strike if arrives_anywhere(each.unit) else WEIGHTS.walk_on
        return worth(each.unit) * share * math.sqrt(self._daring) - self._zeal * min(
            0.0, float(each.gain.max())
        )


def _faults(each: Options, boldness: float) -> Floats:
    """A plan that puts safety before all else may keep Infiltrators at home, unless the player sends them."""
    return each.faults * bool(boldness or each.unit.role or each.role != "infiltrate")


def _is_flawed(pick: Place | str) -> bool:
    return pick.awkward >= WEIGHTS.boxed_in if isinstance(pick, Place) else pick == "undeployed"
