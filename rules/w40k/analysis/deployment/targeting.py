"""Which attack each enemy unit makes, so that together they take the most, by the quick estimates."""

from collections.abc import Iterable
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
        used = {spend for each in self._taken.values() for spend in each.limited}
        best: tuple[float, _Option | None] = -1.0, None
        for each in self._options[enemy]:
            lost, worth = self._lost[each.target], self._stakes[each.target][1]
            gain = self._lost_after(each.target, lost, (each,)) * worth - lost * worth
            if gain > best[0] + _GAIN and used.isdisjoint(each.limited):
                best = gain, each
        return best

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
def best_attacks(attacks: tuple[Attack, ...]) -> list[Attack]:
    """Passengers either lend their guns to a Firing Deck or get out, so each transport is tried both ways."""
    ways = {each.approach.way for each in attacks}
    riders = {model.id: way.unit.aboard for way in ways if way.unit.aboard for model in way.unit.living}
    decks = {way.unit.id for way in ways if any(riders.get(m.id) == way.unit.id for m in way.lenders)}

    def planned(emptied: set[str]) -> tuple[float, list[Attack]]:
        gone = {model for model, ride in riders.items() if ride in emptied}
        kept = (each for each in attacks if each.approach.way.unit.aboard not in decks - emptied)
        plan = _Plan(_estimated(_without_lenders(each, gone)) for each in kept)
        chosen = plan.best()
        return plan.total(), chosen

    emptied, best = decks, planned(decks)
    for deck in sorted(decks):
        if (other := planned(emptied - {deck}))[0] > best[0]:
            emptied, best = emptied - {deck}, other
    return best[1]


def _without_lenders(attack: Attack, gone: set[str]) -> Attack:
    way = attack.approach.way
    if len(left := tuple(each for each in way.lenders if each.id not in gone)) == len(way.lenders):
        return attack
    return replace(attack, approach=replace(attack.approach, way=replace(way, lenders=left)))
