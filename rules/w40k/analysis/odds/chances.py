"""The chance of every state that a unit can be left in: exact, or by simulation where that is too slow."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from geometry.shapes import Floats
from rules.w40k.abilities.attacks import Target, target_of
from rules.w40k.rulings.attacks.allocation import (
    Body,
    Wounds,
    defence_of,
    group_order,
    next_mortal,
    next_struck,
    precision_pick,
    under_fire,
)
from rules.w40k.rulings.attacks.modifiers import (
    NEVER,
    Amount,
    Attack,
    Once,
    Test,
    chances,
    damage_chances,
    save_test,
)
from rules.w40k.rulings.attacks.pools import Pool, felt, loss_chances, suffering, wound_chances
from rules.w40k.state.units import Unit

Spent = frozenset[str]
"""The rolls whose `Once` has been used."""
NOTHING: Spent = frozenset()
State = tuple[Wounds, Spent]
Waves = NDArray[np.complex128]


class Resolution(Struct, frozen=True):
    """How one pool is resolved: its numbers, and both players' default choices."""

    attack: Attack
    order: tuple[int, ...]
    picked: int | None
    """The character that Precision has picked."""


class Standing:
    """What a target is to the next pool, given its wounds left as a tuple in the order of `bodies`."""

    def __init__(self, unit: Unit, target: Unit, melee: bool) -> None:
        self._unit, self._target = unit, under_fire(target)
        defence = defence_of(target, melee)
        self.models, self.bodies, self.start = defence.models, defence.bodies, defence.wounds
        self._kinds = [hash((m.profile.T, m.keywords, m.part)) for m in self.models]
        self._targets: dict[frozenset[int], Target] = {}

    def plan(self, pool: Pool, wounds: Wounds, spent: Spent = NOTHING) -> Resolution | None:
        """None if the unit is already destroyed."""
        if not any(wounds):
            return None
        attack = pool.attack(self._unit, self._as_target(wounds)).without_once(spent)
        order, picked = group_order(self.bodies, wounds), None
        if attack.precision:
            seen = [index for index, model in enumerate(self.models) if model.id in pool.seen]
            picked = precision_pick(self.bodies, wounds, seen)
        if picked is not None:
            order = tuple(dict.fromkeys((self.bodies[picked].group, *order)))
        return Resolution(attack, order, picked)

    def _as_target(self, wounds: Wounds) -> Target:
        """Toughness and keywords change as kinds of model die out."""
        kinds = frozenset(kind for kind, left in zip(self._kinds, wounds, strict=True) if left)
        if kinds not in self._targets:
            living = tuple(model for model, left in zip(self.models, wounds, strict=True) if left)
            self._targets[kinds] = target_of(replace(self._target, models=living))
        return self._targets[kinds]

    def saves(self, plan: Resolution) -> dict[int, Test]:
        """Each group's save, in order. Saves are re-rolled against the first."""
        bodies = {body.group: body for body in self.bodies}
        return {group: save_test(plan.attack, bodies[group].Sv, bodies[group].InSv) for group in plan.order}


NEGLIGIBLE = 1e-14


def _room(attacks: int, mean: float, most: int) -> int:
    """How many values a count over these attacks can take, each adding `mean` on average and `most` at most.

    By Bernstein's inequality, those left out have less than a negligible chance in all.
    """
    log = -math.log(NEGLIGIBLE)
    bound = attacks * mean + 2 * most * log / 3 + math.sqrt(2 * log * attacks * mean * most)
    return 1 + min(attacks * most, math.ceil(bound)) if mean else 1


def count_shape(attack: Attack, fixed: int, random: tuple[Amount, ...]) -> tuple[int, int]:
    attacks = fixed + sum(len(chances(amount)) - 1 for amount in random)
    most = len(chances(Amount(attack.sustained)))
    normal, apart = wound_chances(attack)
    changed = (most + 1) * any(each.roll in ("hit", "wound") for each in attack.once)
    return _room(attacks, normal, most) + changed, _room(attacks, apart, most) + changed * bool(apart)


@lru_cache(maxsize=256)
def wound_counts(attack: Attack, fixed: int, random: tuple[Amount, ...]) -> dict[Spent, Floats]:
    """The chance of each number of ordinary wounds (rows) with each of criticals resolved apart (columns).

    The counts' generating function is evaluated at the roots of unity, and a Fourier transform reads it off.
    A failure counts as 1 there. Taking away those that a `Once` could change leaves the rolls where it is
    not spent, and all the others gain its die.
    """
    rows, columns = count_shape(attack, fixed, random)
    ordinary = np.exp(-2j * np.pi * np.arange(rows) / rows)[:, None]
    apart = np.exp(-2j * np.pi * np.arange(columns // 2 + 1) / columns)[None, :]

    def one_hit(test: Test) -> Waves:
        critical = test.critical_chance if attack.criticals_apart else 0.0
        return np.asarray(1 - test.chance + (test.chance - critical) * ordinary + critical * apart)

    def one_attack(test: Test | None, hit: Waves) -> Waves:
        if test is None:
            return hit
        critical = (ordinary if attack.lethal else hit) * np.polyval(
            chances(Amount(attack.sustained))[::-1], hit
        )
        return np.asarray(1 - test.chance + test.chance * hit + test.critical_chance * (critical - hit))

    def pool(each: Waves) -> Waves:
        rolled = (np.polyval(chances(a)[::-1], each) ** copies for a, copies in Counter(random).items())
        return np.asarray(math.prod(rolled, start=each**fixed))

    def hit_rolls(hit: Waves) -> dict[Spent, Waves]:
        each = one_attack(attack.hit, hit)
        if not (attack.hit and (once := attack.once_for("hit"))):
            return {NOTHING: pool(each)}
        unspent = pool(each - once.chance(attack.hit))
        return {
            NOTHING: unspent,
            frozenset({"hit"}): (pool(each) - unspent) * one_attack(once.changed(attack.hit), hit),
        }

    waves = hit_rolls(one_hit(attack.wound))
    if once := attack.once_for("wound"):
        unspent, die = (
            hit_rolls(one_hit(attack.wound) - once.chance(attack.wound)),
            one_hit(once.changed(attack.wound)),
        )
        waves = unspent | {spent | {"wound"}: (waves[spent] - unspent[spent]) * die for spent in waves}
    counts = {}
    for spent, wave in waves.items():
        found = np.fft.irfft2(wave, (rows, columns))
        found[found < NEGLIGIBLE] = 0.0
        if found.any():
            used = np.argwhere(found).max(axis=0) + 1
            counts[spent] = found[: used[0], : used[1]]
    return counts


Outcomes = dict[State, float]

MOST_STATES = 1200
MOST_COUNTS = 400_000
MOST_REPOOLED = 4000
MOST_WORK = 4e9
"""Multiplications for one pool."""


class TooCostlyError(Exception):
    pass


def after_pool(standing: Standing, before: Outcomes, pool: Pool, criticals: int | None = None) -> Outcomes:
    """With a number of `criticals`, the pool is just those wounds. Raises TooCostlyError if too slow."""
    alike: dict[Resolution | None, Outcomes] = {}
    for (wounds, spent), chance in before.items():
        alike.setdefault(standing.plan(pool, wounds, spent), {})[wounds, spent] = chance
    after = alike.pop(None, {})
    for plan, starts in alike.items():
        assert plan is not None
        every, chain = _counts(plan.attack, pool, criticals), _Chain(standing, plan, starts)
        for used, counts in every.items():
            for number, row in enumerate(_by_criticals(standing, chain, counts, starts).tolist()):
                ends = {
                    (wounds, spent | used): chance
                    for (wounds, spent), chance in zip(chain.states, row, strict=True)
                    if chance > NEGLIGIBLE
                }
                if number:
                    ends = after_pool(standing, ends, pool.criticals, number)
                for state, chance in ends.items():
                    after[state] = after.get(state, 0.0) + chance
    return after


def _by_criticals(standing: Standing, chain: "_Chain", counts: Floats, starts: Outcomes) -> Floats:
    """After the saves and any devastating wounds. Each later row has one more critical still to resolve."""
    found = _after_saves(standing, chain, counts, starts)
    if not chain.plan.attack.critical:
        final = found[-1]
        for fewer in found[-2::-1]:
            final = final @ chain.devastating + fewer
        found = final[None, :]
    if found.size > MOST_REPOOLED:
        raise TooCostlyError
    return found


def _counts(attack: Attack, pool: Pool, criticals: int | None) -> dict[Spent, Floats]:
    if criticals is not None:
        certain = np.zeros((1, criticals + 1) if attack.devastating else (criticals + 1, 1))
        certain[-1, -1] = 1.0
        return {NOTHING: certain}
    rows, columns = count_shape(attack, pool.fixed, pool.random)
    if rows * max(rows, columns) > MOST_COUNTS:
        raise TooCostlyError
    return wound_counts(attack, pool.fixed, pool.random)


def _blow(
    attack: Attack, body: Body, struck: int, state: State, need: int | None
) -> Iterator[tuple[State, float]]:
    """What may come of a failed save that had that `need`, or with None, of a devastating wound."""
    (wounds, spent), attack = state, attack.without_once(state[1])
    if need and attack.once and (once := attack.sparing(need)):
        state, spared = (wounds, spent | {once.roll}), once.spares(need)
        yield state, spared
        if spared < 1:
            yield from ((end, p * (1 - spared)) for end, p in _blow(attack, body, struck, state, need))
        return
    damage, feel_no_pain = suffering(attack, body, need is None)
    losses = {spent: loss_chances(damage, feel_no_pain)}
    if attack.once and (once := attack.once_for("damage")):
        kept, changed = damage_chances(damage, once, wounds[struck])
        losses = {spent: felt(kept, feel_no_pain), spent | {"damage"}: felt(changed, feel_no_pain)}
    for used, loss in losses.items():
        for lost, chance in enumerate(loss):
            if chance > NEGLIGIBLE:
                yield ((*wounds[:struck], max(0, wounds[struck] - lost), *wounds[struck + 1 :]), used), chance


class _Chain:
    """Every state that one pool can lead to, and the matrices of one blow's effect on them."""

    def __init__(self, standing: Standing, plan: Resolution, starts: Outcomes) -> None:
        self.bodies, self.plan, self._saves = standing.bodies, plan, standing.saves(plan)
        self.states = list(starts)
        self._rows = {state: row for row, state in enumerate(self.states)}
        self._struck: list[int | None] = []
        saveable, devastating = [], []
        # The list grows as the loop finds new states.
        for row, (wounds, _) in enumerate(self.states):
            self._struck.append(next_struck(self.bodies, wounds, plan.order))
            saveable += self._entries(row, self._struck[row], False)
            if plan.attack.devastating:
                devastating += self._entries(row, next_mortal(self.bodies, wounds, plan.picked), True)
            if len(self.states) > MOST_STATES:
                raise TooCostlyError
        self._saveable, self.devastating = self._matrix(saveable), self._matrix(devastating)

    def _entries(self, row: int, struck: int | None, mortal: bool) -> list[tuple[int, int, float]]:
        if struck is None:
            return [(row, row, 1.0)]
        body, found = self.bodies[struck], []
        need = None if mortal else self._saves[body.group].need
        for after, chance in _blow(self.plan.attack, body, struck, self.states[row], need):
            if after not in self._rows:
                self._rows[after] = len(self.states)
                self.states.append(after)
            found.append((row, self._rows[after], chance))
        return found

    def _matrix(self, entries: list[tuple[int, int, float]]) -> Floats:
        matrix = np.zeros((len(self.states), len(self.states)))
        if entries:
            rows, columns, chances = zip(*entries, strict=True)
            np.add.at(matrix, (rows, columns), chances)
        return matrix

    def save_die(self, fails: Callable[[int], bool]) -> Floats:
        """The effect of a save die that fails for these groups."""
        hurt = np.array([struck is not None and fails(self.bodies[struck].group) for struck in self._struck])
        return np.where(hurt[:, None], self._saveable, np.eye(len(hurt)))


def _after_saves(standing: Standing, chain: _Chain, counts: Floats, starts: Outcomes) -> Floats:
    """The chance of each state (columns) with each number of criticals still to resolve (rows)."""
    plan = chain.plan
    saves = standing.saves(plan)
    faces = saves[plan.order[0]].faces()
    # Faces between two groups' save numbers all do the same, and those from the worst save up do nothing.
    limits = sorted({1, *(min(NEVER, save.need) for save in saves.values())})
    size = len(chain.states)
    if (len(limits) - 2) * len(counts) ** 2 * size**2 / 2 > MOST_WORK:
        raise TooCostlyError

    # Row n of `left` is the state after n dice, given that all lie in the bands of faces taken so far.
    left = np.zeros((len(counts), size))
    left[0, : len(starts)] = list(starts.values())
    covered = 0.0
    for low, high in pairwise(limits):
        band = sum(faces[low - 1 : high - 1])
        die = chain.save_die(lambda group, low=low: low < saves[group].need)  # type: ignore[misc]
        if covered:
            left = _then(left, die, _binomials(len(left), band / (covered + band)))
        else:
            for dice in range(1, len(left)):
                left[dice] = left[dice - 1] @ die
        covered += band

    found: Floats = counts.T @ _binomials(len(left), min(1.0, covered)) @ left
    return found


def _then(left: Floats, die: Floats, split: Floats) -> Floats:
    """Adds a band of higher faces, whose dice are taken after all the lower ones (05.04)."""
    after = np.zeros_like(left)
    for higher in range(len(left)):
        after[higher:] += split[higher:, higher, None] * left
        left = left[:-1] @ die
    return after


@lru_cache(maxsize=64)
def _binomials(size: int, chance: float) -> Floats:
    """The chance of k successes (columns) in n tries (rows)."""
    table = np.zeros((size, size))
    table[0, 0] = 1.0
    for tries in range(1, size):
        table[tries] = table[tries - 1] * (1 - chance)
        table[tries, 1:] += table[tries - 1, :-1] * chance
    return table


MOST_TRIALS, FEWEST_TRIALS = 4000, 200
STEPS = 60_000
"""Trials stop once they have resolved about this many pools and blows."""


class _Trials:
    def __init__(self, standing: Standing) -> None:
        self.standing = standing
        self.random = np.random.default_rng(0)
        self.steps = 0
        self.spent = NOTHING

    def total(self, amount: Amount, copies: int) -> int:
        spread = chances(amount)
        return int(self.random.multinomial(copies, spread) @ np.arange(len(spread)))

    def rolls(self, test: Test, count: int, once: Once | None) -> tuple[int, int]:
        """The successes, and the criticals among them."""
        faces = self.random.multinomial(count, test.faces()).tolist()
        passed, critical = sum(faces[test.need - 1 :]), sum(faces[test.critical - 1 :])
        if once and self.random.binomial(count - passed, min(1.0, once.chance(test) / (1 - test.chance))):
            self.spent |= {once.roll}
            more = self.rolls(once.changed(test), 1, None)
            return passed + more[0], critical + more[1]
        return passed, critical

    def wounds_made(self, attack: Attack, pool: Pool) -> tuple[int, int]:
        """Ordinary ones, and criticals that are resolved apart."""
        hits = pool.fixed + sum(self.total(*each) for each in Counter(pool.random).items())
        automatic = 0
        if attack.hit:
            hits, critical = self.rolls(attack.hit, hits, attack.once_for("hit"))
            automatic = critical if attack.lethal else 0
            hits += self.total(Amount(attack.sustained), critical) - automatic
        wounds, critical = self.rolls(attack.wound, hits, attack.once_for("wound"))
        apart = critical if attack.criticals_apart else 0
        return wounds + automatic - apart, apart

    def after_pool(self, plan: Resolution, pool: Pool, wounds: Wounds) -> Wounds:
        ordinary, apart = self.wounds_made(plan.attack, pool)
        if not plan.attack.critical:
            return self.after_wounds(plan, wounds, ordinary, apart)
        wounds = self.after_wounds(plan, wounds, ordinary, 0)
        if not (second := self.standing.plan(pool.criticals, wounds, self.spent)):
            return wounds
        return self.after_wounds(second, wounds, *((0, apart) if plan.attack.devastating else (apart, 0)))

    def after_wounds(self, plan: Resolution, wounds: Wounds, saveable: int, devastating: int) -> Wounds:
        bodies, saves = self.standing.bodies, self.standing.saves(plan)
        faces = self.random.multinomial(saveable, saves[plan.order[0]].faces()).tolist()
        order, picked = plan.order, plan.picked
        self.steps += 5
        for face, count in chain(enumerate(faces, 1), [(0, devastating)]):
            for _ in range(count):
                struck = next_struck(bodies, wounds, order) if face else next_mortal(bodies, wounds, picked)
                if struck is None or (face and face >= saves[bodies[struck].group].need):
                    break
                need = saves[bodies[struck].group].need if face else None
                ends, shares = zip(
                    *_blow(plan.attack, bodies[struck], struck, (wounds, self.spent), need), strict=True
                )
                wounds, self.spent = ends[int(self.random.multinomial(1, shares).argmax())]
                self.steps += 1
        return wounds


def sampled(standing: Standing, starts: Outcomes, pools: Sequence[Pool]) -> Counter[Wounds]:
    """How many trials ended in each state. The same attacks always give the same answer."""
    trials = _Trials(standing)
    ended: Counter[Wounds] = Counter()
    states, shares = list(starts), np.array(list(starts.values()))
    drawn = np.random.default_rng(1).choice(len(states), MOST_TRIALS, p=shares / shares.sum())
    for done, start in enumerate(drawn.tolist()):
        if done >= FEWEST_TRIALS and trials.steps > STEPS:
            break
        wounds, trials.spent = states[start]
        for pool in pools:
            if plan := standing.plan(pool, wounds, trials.spent):
                wounds = trials.after_pool(plan, pool, wounds)
        ended[wounds] += 1
    return ended
