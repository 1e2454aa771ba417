"""Which attack each enemy unit makes, so that together they take the most, by the quick estimates."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from itertools import combinations

from msgspec import Struct
from msgspec.structs import replace

from rules.w40k.analysis.deployment.attacks import Attack
from rules.w40k.analysis.deployment.mortals import wounding_clauses
from rules.w40k.analysis.deployment.spending import for_one_unit
from rules.w40k.rulings.attacks.pools import volley_wounds, wound_worth, wounds_left
from rules.w40k.rulings.holders import own_holdings
from rules.w40k.state.units import Unit

_GAIN = 1e-9
_PASSES = 4


class _Option(Struct, frozen=True, eq=False):
    """An attack by its estimates, in wounds."""

    attack: Attack
    enemy: str
    target: str
    shooting: float
    fighting: float
    chance: float
    limited: frozenset[str]


@lru_cache(maxsize=8192)
def _estimated(attack: Attack) -> _Option:
    near, wounds = attack.approach, {False: 0.0, True: 0.0}
    for fight in attack.phases():
        wounds[fight] = _quick(attack.essence(fight), near.way.acting, fight)
    limited = frozenset(filter(for_one_unit, near.spends))
    return _Option(attack, near.enemy, near.target.id, wounds[False], wounds[True], attack.fights, limited)


@lru_cache(maxsize=8192)
def _quick(attack: Attack, unit: Unit, fight: bool) -> float:
    target = attack.approach.target
    return volley_wounds(target, attack.shots(unit, target, fight)) if target.standing else 0.0


class _Plan:
    """Which option each enemy unit takes. It is bettered one unit, and then two, at a time."""

    def __init__(self, options: Iterable[_Option]) -> None:
        self._options: dict[str, list[_Option]] = {}
        self._stakes: dict[str, tuple[int, float]] = {}
        for each in sorted(options, key=_promise):
            kept = self._options.setdefault(each.enemy, [])
            if not any(_beats(other, each) for other in kept):
                kept.append(each)
                target = each.attack.approach.target
                self._stakes[each.target] = wounds_left(target), wound_worth(target)
        self._on: dict[str, dict[str, _Option]] = {target: {} for target in self._stakes}
        self._lost = dict.fromkeys(self._stakes, 0.0)
        self._taken: dict[str, _Option] = {}

    def best(self) -> list[Attack]:
        waiting = sorted(self._options)
        while waiting:
            waiting.remove(enemy := max(waiting, key=lambda each: self._pick(each)[0]))
            self._take(enemy, self._pick(enemy)[1])
        groups = [*((each,) for each in self._options), *combinations(self._options, 2)]
        for _ in range(_PASSES):
            if not sum(self._bettered(each) or self._bettered(each[::-1]) for each in groups):
                break
        return [each.attack for each in self._taken.values()]

    def _lost_after(self, target: str, lost: float, options: Iterable[_Option]) -> float:
        left = self._stakes[target][0]
        for each in options:
            shot = min(left - lost, each.shooting)
            lost += shot + each.chance * min(left - lost - shot, each.fighting)
        return lost

    def total(self) -> float:
        return sum(lost * self._stakes[target][1] for target, lost in self._lost.items())

    def _pick(self, enemy: str) -> tuple[float, _Option | None]:
        best: tuple[float, _Option | None] = -1.0, None
        for each in self._options[enemy]:
            lost, worth = self._lost[each.target], self._stakes[each.target][1]
            gain = self._lost_after(each.target, lost, (each,)) * worth - lost * worth
            if gain > best[0] + _GAIN and not (each.limited and self._is_spent(each.limited)):
                best = gain, each
        return best

    def _is_spent(self, limited: frozenset[str]) -> bool:
        return any(each.limited & limited for each in self._taken.values())

    def _take(self, enemy: str, option: _Option | None) -> None:
        if old := self._taken.pop(enemy, None):
            del self._on[old.target][enemy]
        if option:
            self._taken[enemy] = self._on[option.target][enemy] = option
        for target in {each.target for each in (old, option) if each}:
            self._lost[target] = self._lost_after(target, 0.0, self._on[target].values())

    def _bettered(self, enemies: tuple[str, ...]) -> bool:
        """The first takes the other's target, or with no other its best, and the other picks again."""
        old, before = [self._taken.get(each) for each in enemies], self.total()
        wanted = old[-1].target if len(enemies) > 1 and old[-1] else None
        if len(enemies) > 1 and (wanted is None or (old[0] and old[0].target == wanted)):
            return False
        every = self._options[enemies[0]]
        aimed = [each for each in every if wanted in (None, each.target)]
        # If it cannot, the other gains only a stratagem that it gives up.
        if not (aimed or (old[0] and old[0].limited)):
            return False
        for each in enemies:
            self._take(each, None)
        self._options[enemies[0]] = aimed
        for each in enemies:
            self._take(each, self._pick(each)[1])
        self._options[enemies[0]] = every
        if self.total() > before + 1e-6:
            return True
        for each, option in zip(enemies, old, strict=True):
            self._take(each, option)
        return False


def _promise(option: _Option) -> tuple[float, float, float]:
    """The best first. Of equals, a unit that deals mortal wounds takes the nearest."""
    near = option.attack.approach
    closing = any(wounding_clauses(each.rule) for each in own_holdings(near.way.unit))
    return -option.shooting, -option.chance * option.fighting, (near.inches or 0.0) * closing


def _beats(one: _Option, other: _Option) -> bool:
    melee = not other.chance or (one.chance >= other.chance and one.fighting >= other.fighting)
    return (
        one.target == other.target
        and one.limited <= other.limited
        and one.shooting >= other.shooting
        and melee
    )


@lru_cache(maxsize=16)
def best_attacks(attacks: tuple[Attack, ...], army: tuple[Unit, ...]) -> list[Attack]:
    """A unit lends its guns to one Firing Deck or attacks by itself (24.14). Each deck tries some loads."""
    owners = {model.id: unit.id for unit in army for model in unit.living}
    decks: dict[str, list[Attack]] = {}
    for each in attacks:
        if any(
            owners.get(m.id, each.approach.enemy) != each.approach.enemy for m in each.approach.way.lenders
        ):
            decks.setdefault(each.approach.enemy, []).append(each)

    def carrying(attack: Attack, load: Collection[str]) -> _Option:
        return _estimated(_with_lenders(attack, owners, {attack.approach.enemy, *load}))

    def planned(loads: dict[str, set[str]]) -> tuple[float, list[Attack]]:
        lent = {unit for load in loads.values() for unit in load}
        kept = (each for each in attacks if each.approach.enemy not in lent)
        plan = _Plan(carrying(each, loads.get(each.approach.enemy, ())) for each in kept)
        chosen = plan.best()
        return plan.total(), chosen

    def wanted(deck: str, among: set[str]) -> set[str]:
        """Those whose guns it would fire in its best attack."""
        options = (carrying(each, among) for each in decks[deck] if each.approach.inches is not None)
        top = max(options, key=lambda e: e.shooting * wound_worth(e.attack.approach.target), default=None)
        shots = (
            top.attack.shots(top.attack.approach.way.acting, top.attack.approach.target, False) if top else ()
        )
        return among & {owners.get(each.model.id, deck) for each in shots}

    loads: dict[str, set[str]] = {}
    best = planned(loads)
    for deck in sorted(decks):
        free = set(owners.values()).difference(decks, *loads.values())
        idle = free - {each.approach.enemy for each in best[1] if _is_useful(_estimated(each))}
        aboard = {unit.id for unit in army if unit.aboard == deck} & free
        tried = dict.fromkeys(
            frozenset(wanted(deck, among)) for among in (idle, aboard | idle, free) if among
        )
        for load in filter(None, tried):
            if (other := planned({**loads, deck: set(load)}))[0] > best[0] + _GAIN:
                loads[deck], best = set(load), other
    return best[1]


def _is_useful(option: _Option) -> bool:
    return bool(option.shooting or option.chance * option.fighting)


def _with_lenders(attack: Attack, owners: Mapping[str, str], units: Collection[str]) -> Attack:
    """With only the guns of these units. A model that has no owner is one of its own, returning."""
    way = attack.approach.way
    left = tuple(each for each in way.lenders if each.id not in owners or owners[each.id] in units)
    if len(left) == len(way.lenders):
        return attack
    return replace(attack, approach=replace(attack.approach, way=replace(way, lenders=left)))
