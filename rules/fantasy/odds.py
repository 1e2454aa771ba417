"""The exact chances of a shot, as the number of the target's models that it kills."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import product

from msgspec.structs import replace

from rules.board.dice import dice_of
from rules.board.stored import InputError
from rules.fantasy import artillery, templates, volley
from rules.fantasy.dice import chance
from rules.fantasy.phase import breath_aim, unfit
from rules.fantasy.position import Position
from rules.fantasy.templates import Touch, along, bearing
from rules.fantasy.units import Kind, Unit
from rules.fantasy.wounds import Blow, blow_of, pool_of, pools, save_need, shielded, spread, wound_need

State = tuple[int, ...]
"""The wounds that each of the target's pools has lost."""
Chances = dict[State, float]
Takers = list[tuple[float, int | None]]
"""The chance that a hit goes to each pool, or to none."""


class _Target:
    def __init__(self, position: Position, unit: Unit) -> None:
        self.position, self.unit, self.pools = position, unit, pools(unit)
        self.start: Chances = {tuple(pool.lost for pool in self.pools): 1.0}
        faces = spread(position.numbers, unit)
        self.spread: Takers = [(faces.count(pool) / len(faces), pool) for pool in dict.fromkeys(faces)]
        self._spills = position.house_rules.excess_hits_reach_characters and shielded(unit)

    def takers(self, state: State) -> Takers:
        """Of a hit on the unit as a whole."""
        if not self._spills:
            return self.spread
        left = [index for index, pool in enumerate(self.pools) if not pool.spent(state[index])]
        left = [0] if 0 in left and self.unit.of_role("trooper") else left
        return [(1 / len(left), index) for index in left] or [(1.0, None)]

    def hit(self, before: Chances, blow: Blow, takers: Callable[[State], Takers]) -> Chances:
        numbers, damage = self.position.numbers, dice_of(blow.wounds)
        totals = [damage.plus + sum(way) for way in product(range(1, damage.sides + 1), repeat=damage.count)]
        after: Chances = defaultdict(float)
        for state, odds in before.items():
            after[state] += odds
            for share, index in takers(state):
                if index is None:
                    continue
                pool = self.pools[index]
                model = pool.models[0]
                hurts = chance(wound_need(numbers, blow, model)) * (
                    1 - chance(save_need(numbers, blow, model))
                )
                for wounds in totals:
                    moved = odds * share * hurts / len(totals)
                    after[state] -= moved
                    after[(*state[:index], pool.hurt(state[index], wounds), *state[index + 1 :])] += moved
        return after

    def dead(self, state: State) -> int:
        return sum(lost // pool.each for lost, pool in zip(state, self.pools, strict=True))

    def slain(self, chances: Chances) -> list[float]:
        counts = [0.0] * (len(self.unit.living) + 1)
        for state, odds in chances.items():
            counts[self.dead(state)] += max(0.0, odds)
        return counts


def _mixed(parts: Iterable[tuple[float, Chances]]) -> Chances:
    mixed: Chances = defaultdict(float)
    for weight, chances in parts:
        for state, odds in chances.items():
            mixed[state] += weight * odds
    return mixed


def mean(slain: Sequence[float]) -> float:
    return sum(count * odds for count, odds in enumerate(slain))


def volley_odds(position: Position, target: Unit, fired: Sequence[volley.Shot]) -> list[float]:
    model = _Target(position, target)
    chances = model.start
    for blow, group in volley.by_blow(fired).items():
        hits = [1.0]
        for odds in (volley.hit_chance(position, shot.need) for shot in group for _ in range(shot.count)):
            hits = [
                same * (1 - odds) + more * odds for same, more in zip([*hits, 0], [0, *hits], strict=True)
            ]
        if position.opponents(target):
            halved = [0.0] * len(hits)
            for count, odds in enumerate(hits):
                halved[count // 2] += odds / 2
                halved[(count + 1) // 2] += odds / 2
            hits = halved
        parts = []
        for odds in hits:
            parts.append((odds, chances))
            chances = model.hit(chances, blow, model.takers)
        chances = _mixed(parts)
    return model.slain(chances)


def bolt_odds(position: Position, unit: Unit, target: Unit) -> list[float]:
    model, shot = _Target(position, target), volley.shots(position, unit, target, "bolt")[0]
    if not shot.count:
        return model.slain(model.start)
    hits = volley.hit_chance(position, shot.need) / (2 if position.opponents(target) else 1)
    blow, flying = blow_of(shot.model, shot.weapon), model.start
    parts = [(1 - hits, model.start)]
    for rank in range(volley.bolt_line(position, unit, target)[1]):
        after = model.hit(flying, replace(blow, S=blow.S - rank), model.takers)
        flying = {state: odds for state, odds in after.items() if model.dead(state) > rank}
        parts.append((hits, {state: odds for state, odds in after.items() if state not in flying}))
    return model.slain(_mixed([*parts, (hits, flying)]))


def template_odds(
    position: Position, target: Unit, falls: Iterable[tuple[float, Sequence[Touch]]]
) -> list[float]:
    """`falls` gives the chance of each way that the template can come down. Any other is a miss."""
    if position.opponents(target):
        raise InputError(f"{target.title} is in melee, and there are no exact odds for a template on a melee")
    model, numbers = _Target(position, target), position.numbers
    alike: dict[tuple[tuple[Blow, tuple[tuple[float, int | None], ...]], ...], float] = defaultdict(float)
    for weight, touches in falls:
        strikes = []
        for touch in (each for each in touches if each.need and each.unit.id == target.id):
            takers: Takers = (
                model.spread if templates.ridden(touch) else [(1.0, pool_of(target, touch.model))]
            )
            if templates.guarded(touch):
                takers = [(chance(numbers.look_out_sir), takers[0][1]), (1 - chance(numbers.look_out_sir), 0)]
            strikes.append(
                (touch.blow, tuple((odds * chance(touch.need or 1), pool) for odds, pool in takers))
            )
        alike[tuple(strikes)] += weight
    parts = [(1 - sum(alike.values()), model.start)]
    for way, weight in alike.items():
        chances = model.start
        for blow, shares in way:
            chances = model.hit(chances, blow, lambda _, shares=shares: list(shares))  # type: ignore[misc]
        parts.append((weight, chances))
    return model.slain(_mixed(parts))


def _guess_odds(position: Position, unit: Unit, target: Unit) -> tuple[list[float], str]:
    (machine, weapon), numbers = artillery.machine_of(unit), position.numbers
    if weapon.kind == "diver":
        raise InputError("a Doom Diver has no exact odds: they depend on how it is steered")
    if (spot := artillery.aim_point(position, unit, target)) is None:
        return template_odds(position, target, ()), "it cannot see the target (F3)"
    aim, alone = bearing(machine.at, spot), replace(position, units=(target,))
    machine = machine.moved(machine.at, aim)
    inches = math.dist(machine.front, spot)

    def cannon(guess: int) -> list[float]:
        starts = [along(machine.front, aim, guess + face) for face in numbers.artillery_die]
        paths = (
            (s, along(s, aim, face) if face else s) for s in starts for face in (*numbers.artillery_die, 0)
        )
        return template_odds(
            position, target, ((1 / 36, templates.ball(alone, *p, machine, weapon)) for p in paths)
        )

    if weapon.kind == "cannon":
        last = max(1, min(math.ceil(inches), int(weapon.range)))
        tried = {
            guess: cannon(guess) for guess in range(max(1, last - 2 * max(numbers.artillery_die)), last + 1)
        }
        best = max(tried, key=lambda guess: mean(tried[guess]))
        return tried[best], f'with the best whole guess, {best}"'
    inches = min(inches, weapon.range)
    spot = along(machine.front, aim, inches)
    landings = [(numbers.scatter_hits / 6 * 5 / 6, spot)] + [
        ((1 - numbers.scatter_hits / 6) / 6 / 360, along(spot, arrow, face))
        for face in numbers.artillery_die
        for arrow in range(360)
    ]
    falls = ((odds, templates.stone(alone, at, machine, weapon)) for odds, at in landings)
    return template_odds(position, target, falls), f'with a perfect guess of {inches:.1f}"'


def best_breath(position: Position, unit: Unit, target: Unit) -> float:
    """The aim, of those at one of its models, that covers most of the target and fewest friends."""
    (model, weapon), *_ = unit.armed("breath")

    def worth(aim: float) -> int:
        touches = (each for each in templates.breath(position, model, weapon, aim) if each.need)
        return sum((each.unit.id == target.id) - (each.unit.side == unit.side) for each in touches)

    return max((breath_aim(unit, bearing(model.front, each.at)) for each in target.bodies), key=worth)


def odds_of(position: Position, unit: Unit, target: Unit, kind: Kind) -> tuple[list[float], str]:
    """The chance of each number slain, and what it assumes or why it is none."""
    if why := unfit(position, unit, kind):
        return volley_odds(position, target, ()), f"{unit.title} {why}"
    if kind == "breath":
        (model, weapon), *_ = unit.armed(kind)
        touches = templates.breath(position, model, weapon, best_breath(position, unit, target))
        return template_odds(position, target, [(1.0, touches)]), "with the best aim"
    if kind not in ("missile", "bolt"):
        return _guess_odds(position, unit, target)
    fired = volley.shots(position, unit, target, kind)
    slain = bolt_odds(position, unit, target) if kind == "bolt" else volley_odds(position, target, fired)
    return slain, volley.summary(fired)
