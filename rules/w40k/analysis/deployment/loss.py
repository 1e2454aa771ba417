"""The points that an army loses on average, when each enemy unit acts once against its best target.

Targets are chosen by the quick estimates. What each chosen attack then does is its exact odds, with both
sides' free choices at their best, as if all the unit's models attacked from its nearest spot.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct

from geometry.shapes import Floats
from rules.core.stored import Side
from rules.w40k.abilities.in_force import model_is
from rules.w40k.analysis.attack_clauses import clauses_for_attacks
from rules.w40k.analysis.choices import Tried, at_best
from rules.w40k.analysis.deployment.approaches import Approach
from rules.w40k.analysis.deployment.attacks import Attack
from rules.w40k.analysis.deployment.mortals import (
    NOTHING,
    blasts,
    harm_wounds,
    rule_wounds,
    rules_dealt,
    wounding_clauses,
)
from rules.w40k.analysis.deployment.spending import for_one_unit, rule_named
from rules.w40k.analysis.deployment.targeting import best_attacks
from rules.w40k.analysis.foresight.harms import Harm
from rules.w40k.analysis.odds.outcomes import odds_of
from rules.w40k.analysis.situation import Spend
from rules.w40k.rulings.attacks.pools import hazard_cost, pools_of, wound_worth, wounds_left
from rules.w40k.rulings.wording import percent
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.rules import Clause
from rules.w40k.state.units import Unit

_GAIN, _FAINT = 1e-9, 1e-6


class Blow(Struct, frozen=True):
    """What one enemy unit takes from its target."""

    attack: Attack
    points: float
    using: tuple[Spend, ...] = ()

    @property
    def enemy(self) -> str:
        return self.attack.approach.enemy


class Share(Struct, frozen=True):
    """A blow, as a list gives it."""

    enemy: str
    target: str
    points: float
    how: str


class Loss(Struct, frozen=True):
    shares: tuple[Share, ...] = ()
    """The heaviest first."""

    @property
    def points(self) -> float:
        return sum(each.points for each in self.shares)

    def of(self, target: str) -> float:
        return sum(each.points for each in self.shares if each.target == target)

    def by_enemy(self) -> dict[str, "Loss"]:
        """The costliest first. One unit may have several shares."""
        enemies = dict.fromkeys(each.enemy for each in self.shares)
        parts = {enemy: Loss(tuple(s for s in self.shares if s.enemy == enemy)) for enemy in enemies}
        return dict(sorted(parts.items(), key=lambda each: -each[1].points))


def _how(near: Approach) -> str:
    parts = {
        "shoots": near.direct,
        "fires indirectly": near.indirect,
        f"charges ({percent(near.charge)})": near.charge,
        "fights": near.locked,
    }
    return " and ".join(text for text, applies in parts.items() if applies)


@lru_cache(maxsize=2048)
def _wounds(attack: Attack, unit: Unit, target: Unit, fight: bool) -> Floats:
    """The chance of each number of wounds lost."""
    characters = tuple(model.id for model in target.living if model_is(target, model, "Character"))
    shots = attack.shots(unit, target, fight) if target.standing else []
    return np.array(odds_of(unit, target, pools_of(unit, target, shots, lambda _: characters)).wounds)


def _together(first: Floats, second: Floats, most: int) -> Floats:
    both = np.convolve(first, second)
    return np.append(both[:most], both[most:].sum())


def _mean(chances: Floats) -> float:
    return float(chances @ np.arange(len(chances)))


def _gain(lost: Mapping[str, Floats], unit: Unit, more: Floats) -> float:
    """The points that more wounds add to those that a unit has `lost`."""
    before = lost.get(unit.id, NOTHING)
    return (_mean(_together(before, more, wounds_left(unit))) - _mean(before)) * wound_worth(unit)


def _take(lost: dict[str, Floats], unit: Unit, more: Floats) -> float:
    """The same, and they join those."""
    points = _gain(lost, unit, more)
    lost[unit.id] = _together(lost.get(unit.id, NOTHING), more, wounds_left(unit))
    return points


def _lost_getting_out(unit: Unit) -> float:
    """The points that a passenger loses with its transport: a hazard roll for each model (18.05)."""
    roll, lost = np.zeros(hazard_cost(unit) + 1), np.ones(1)
    roll[0], roll[-1] = 2 / 3, 1 / 3
    for _ in unit.living:
        lost = _together(lost, roll, wounds_left(unit))
    return _mean(lost) * wound_worth(unit)


class Reckoning:
    """Prices attacks on one table. `position` has the enemy as it is assumed to be."""

    def __init__(self, position: Position, enemy: Side) -> None:
        self._position, self._enemy = position, enemy
        self._known: dict[tuple[Attack, tuple[Spend, ...]], Floats] = {}
        self._tried: Tried = {}
        self._counted: dict[tuple[Attack, tuple[Spend, ...]], list[Clause]] = {}
        self._harms_known: dict[tuple[Harm, Unit], Floats] = {}

    def loss(self, attacks: Sequence[Attack], spends: Sequence[str] = ()) -> Loss:
        blows = list(self.blows(attacks, spends))
        shares = (
            Share(b.enemy, b.attack.approach.target.id, b.points, _how(b.attack.approach)) for b in blows
        )
        on: dict[str, list[Blow]] = {}
        for each in sorted(blows, key=lambda each: -each.points):
            on.setdefault(each.attack.approach.target.id, []).append(each)
        shot = {target: self._lost({each.attack: each.using for each in on[target]}) for target in on}
        lost = dict(shot)
        more = (*self._harms(attacks, blows, lost), *self._blasts(on, shot, lost))
        return Loss(tuple(sorted((*shares, *more), key=lambda each: -each.points)))

    def _harms(
        self, attacks: Sequence[Attack], blows: Sequence[Blow], lost: dict[str, Floats]
    ) -> Iterator[Share]:
        """Each rule takes its best target, or all in reach if it needs no move. It adds to the `lost`."""
        uses: dict[tuple[Clause, str], list[tuple[Harm, Approach]]] = {}
        for near in (each.approach for each in attacks):
            if near.harm and near.harm.is_their_choice and not near.by_a_neighbour:
                uses.setdefault((near.harm.choice.clause, near.harm.user), []).append((near.harm, near))
        for (clause, user), found in uses.items():
            if any(clause in self._clauses_in(each) for each in blows if user in ("", each.enemy)):
                continue
            hit: set[str] = set()
            for harm, near in sorted(found, key=lambda e: -_gain(lost, e[1].target, self._harmed(*e))):
                if not hit or (harm.hits_all and near.target.id not in hit):
                    hit.add(near.target.id)
                    if (points := _take(lost, near.target, self._harmed(harm, near))) > _GAIN:
                        yield Share(near.enemy, near.target.id, points, f"uses {harm.title}")

    def _clauses_in(self, blow: Blow) -> list[Clause]:
        """Those whose mortal wounds it already counts."""
        if (key := (blow.attack, blow.using)) not in self._counted:
            dealt = (
                rules_dealt(self._position, blow.attack, each, blow.using) for each in blow.attack.phases()
            )
            self._counted[key] = [clause for each in dealt for clause, chances in each if _mean(chances)]
        return self._counted[key]

    def _harmed(self, harm: Harm, near: Approach) -> Floats:
        if (key := (harm, near.target)) not in self._harms_known:
            self._harms_known[key] = harm_wounds(self._position, harm, near.way.acting, near.target)
        return self._harms_known[key]

    def _blasts(
        self, on: Mapping[str, list[Blow]], shot: Mapping[str, Floats], lost: dict[str, Floats]
    ) -> Iterator[Share]:
        """What Deadly Demise adds to its neighbours' losses is put down to its heaviest attacker."""
        for name, (heaviest, *_) in on.items():
            target = heaviest.attack.approach.target
            for friend, more in blasts(self._position, target, shot[name]):
                if (points := _take(lost, friend, more)) > _GAIN:
                    yield Share(heaviest.enemy, friend.id, points, f"blows up {target.title}")

    def could_take(self, attacks: Sequence[Attack], wounds: int, spends: Sequence[str]) -> bool:
        """Whether these attacks on one unit have more than a faint chance of costing it so many wounds."""
        harms = filter(None, (each.approach.harm for each in attacks))
        sure = sum({(each.choice.clause, each.user): each.most for each in harms}.values())
        if sure >= wounds:
            return True
        made, lost = tuple(each for each in attacks if not each.approach.harm), NOTHING
        for attack, using in self._using(
            best_attacks(made, self._position.army(self._enemy)), spends
        ).items():
            lost = _together(lost, self._outcome(attack, using), wounds)
            if lost[wounds - int(sure) :].sum() > _FAINT:
                return True
        return False

    def blows(self, attacks: Sequence[Attack], spends: Sequence[str] = ()) -> Iterator[Blow]:
        """Where several attack one unit, what it loses is shared in proportion to what each would do."""
        made = tuple(each for each in attacks if not each.approach.harm)
        using = self._using(best_attacks(made, self._position.army(self._enemy)), spends)
        for target in dict.fromkeys(each.approach.target.id for each in using):
            on = {each: spent for each, spent in using.items() if each.approach.target.id == target}
            points, alone = self._points(on), {each: _mean(self._outcome(each, on[each])) for each in on}
            for each in (each for each in on if alone[each] * points > _GAIN):
                yield Blow(each, points * alone[each] / sum(alone.values()), on[each])

    def _using(self, chosen: list[Attack], spends: Sequence[str]) -> dict[Attack, tuple[Spend, ...]]:
        """A stratagem goes to the attack that has moved by it, or else to the one that gains most."""
        using: dict[Attack, tuple[Spend, ...]] = dict.fromkeys(chosen, ())

        def gain(attack: Attack, spend: Spend) -> float:
            on = {e: u for e, u in using.items() if e.approach.target.id == attack.approach.target.id}
            return self._points({**on, attack: (*on[attack], spend)}) - self._points(on)

        for name in spends if chosen else ():
            rule = rule_named(self._position, self._enemy, name)
            if rule and (clauses_for_attacks(rule) or wounding_clauses(rule)):
                spend, users = Spend(self._enemy, rule.name), chosen
                if for_one_unit(name):
                    moved = [each for each in chosen if name in each.approach.spends]
                    users = moved or [max(chosen, key=lambda each: gain(each, spend))]
                using |= {each: (*using[each], spend) for each in users if gain(each, spend) > _GAIN}
        return using

    def _lost(self, on: Mapping[Attack, tuple[Spend, ...]]) -> Floats:
        lost = NOTHING
        for attack, using in on.items():
            lost = _together(lost, self._outcome(attack, using), wounds_left(attack.approach.target))
        return lost

    def _points(self, on: Mapping[Attack, tuple[Spend, ...]]) -> float:
        target, lost = next(iter(on)).approach.target, self._lost(on)
        destroyed = lost[wounds_left(target) :].sum()
        hurt = sum(map(_lost_getting_out, passengers(self._position, target)))
        return _mean(lost) * wound_worth(target) + float(destroyed) * hurt

    def _outcome(self, attack: Attack, using: tuple[Spend, ...]) -> Floats:
        if (attack, using) not in self._known:
            lost = np.ones(1)
            for fight in attack.phases():
                chances = _wounds(attack.essence(fight), *self.pair(attack, fight, using), fight)
                chances = np.convolve(chances, rule_wounds(self._position, attack, fight, using))
                if fight:
                    chances = chances * attack.fights
                    chances[0] += 1 - attack.fights
                lost = _together(lost, chances, wounds_left(attack.approach.target))
            self._known[attack, using] = lost
        return self._known[attack, using]

    def pair(self, attack: Attack, fight: bool, using: tuple[Spend, ...]) -> tuple[Unit, Unit]:
        """With both sides' choices made, unless that loses a gun that only its way of moving gives it."""
        plain = attack.approach.way.acting, attack.approach.target
        if not any(
            each.melee == fight
            for model in (*plain[0].living, *attack.approach.way.lenders)
            for each in model.weapons
        ):
            return plain
        chosen = at_best(self._position, *plain, attack.situation(fight, using), self._tried)
        fewer = len(attack.shots(chosen.unit, chosen.target, fight)) < len(attack.shots(*plain, fight))
        return plain if fewer else (chosen.unit, chosen.target)
