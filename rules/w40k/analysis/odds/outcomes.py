"""The distribution of wounds lost and models slain when one unit shoots or fights another."""

import math
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from rules.w40k.abilities.attacks import weapon_abilities
from rules.w40k.abilities.in_force import UNCHANGED, model_is
from rules.w40k.analysis.choices import Chosen, at_best
from rules.w40k.analysis.odds.chances import NOTHING, Outcomes, Standing, TooCostlyError, after_pool, sampled
from rules.w40k.analysis.situation import Situation
from rules.w40k.rulings.attacks.allocation import Wounds
from rules.w40k.rulings.attacks.declarations import Attacker
from rules.w40k.rulings.attacks.modifiers import NEVER, mean_of
from rules.w40k.rulings.attacks.pools import Pool, Shot, pools_of, wound_worth
from rules.w40k.rulings.attacks.weapons import HEAVY_MOVE, shooting_violations, supposed_shots
from rules.w40k.rulings.wording import model_label
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


class PoolNumbers(Struct, frozen=True):
    """One pool's numbers, against the target as it starts."""

    title: str
    attacks: float
    hit: str
    wound: str
    save: str
    damage: str
    why: str


class Odds(Struct, frozen=True):
    slain: tuple[float, ...]
    """The chance of each number of models, from none to all."""
    wounds: tuple[float, ...]
    """The chance of each number of wounds lost, from none to all."""
    characters: tuple[tuple[str, float], ...] = ()
    """In a unit of several models, each character's chance of being slain."""
    trials: int = 0
    """0 where the answer is exact."""
    lines: tuple[PoolNumbers, ...] = ()
    attackers: int = 0
    """How many models take part."""
    refusal: str = ""
    """Why none does."""
    left_out: tuple[str, ...] = ()
    """Weapon abilities that are not core rules."""
    points: float = 0.0
    """The mean wounds lost, as their share of the target's points."""

    @property
    def mean_slain(self) -> float:
        return _mean(self.slain)

    @property
    def mean_wounds(self) -> float:
        return _mean(self.wounds)

    def error(self, chances: Sequence[float]) -> float:
        """Half the width of a 95% interval round the mean of `slain` or `wounds`."""
        spread = sum(chance * (value - _mean(chances)) ** 2 for value, chance in enumerate(chances))
        return 1.96 * math.sqrt(spread / self.trials) if self.trials else 0.0


def _mean(chances: Sequence[float]) -> float:
    return sum(value * chance for value, chance in enumerate(chances))


def odds(position: Position, unit: Unit, target: Unit, situation: Situation) -> Odds:
    """With everything that can attack the target doing so, and both sides' rules as `at_best` has them."""
    return odds_when(chosen_for(position, unit, target, situation), situation)


def chosen_for(position: Position, unit: Unit, target: Unit, situation: Situation) -> Chosen:
    if situation.moved and unit.activity.move in ("none", "stationary"):
        unit = replace(unit, activity=replace(unit.activity, move="normal", furthest=2 * HEAVY_MOVE))
        position = position.with_units(unit)
    return at_best(position, unit, target, situation)


def odds_when(chosen: Chosen, situation: Situation) -> Odds:
    shots, pools, refusal = declared(chosen, situation)
    unknown = (name for shot in shots for name in weapon_abilities(shot.equipped).unknown)
    return replace(
        odds_of(chosen.unit, chosen.target, pools),
        attackers=len({shot.model.id for shot in shots}),
        refusal=refusal,
        left_out=tuple(dict.fromkeys(unknown)),
    )


_Declared = tuple[Sequence[Shot], list[Pool], str]


def declared(chosen: Chosen, situation: Situation) -> _Declared:
    """The shots, their pools, and why there are none, if so."""
    if situation.supposed:
        return _supposed(chosen.unit, chosen.target, situation)
    return _as_they_stand(chosen.position, chosen.unit, chosen.target, situation.fight)


def _supposed(unit: Unit, target: Unit, situation: Situation) -> _Declared:
    inches = None if situation.fight else situation.inches
    shots = supposed_shots(unit, target, inches, cover=situation.cover) if target.standing else []
    characters = tuple(model.id for model in target.living if model_is(target, model, "Character"))
    refusal = f"{unit.title} has no weapon that can attack {target.title} " + (
        "in a fight" if situation.fight else f'from {situation.inches:g}"'
    )
    return shots, pools_of(unit, target, shots, lambda _: characters), "" if shots else refusal


def _as_they_stand(position: Position, unit: Unit, target: Unit, fight: bool) -> _Declared:
    if absent := [each for each in (unit, target) if not each.on_table]:
        return (), [], f"{absent[0].title} is not on the table"
    if not fight and (bars := shooting_violations(position, unit)):
        return (), [], str(bars[0])
    attacker = Attacker(position, unit, "fight" if fight else "shoot")
    offer = attacker.offer(target)
    pools = attacker.pools(target, offer.manner, offer.shots)
    return offer.shots, pools, "; ".join(map(str, offer.violations))


def odds_of(unit: Unit, target: Unit, pools: Sequence[Pool]) -> Odds:
    standing = Standing(unit, target, melee=any(pool.weapon.melee for pool in pools))
    found = summed_up(target, standing, *after_pools(standing, {(standing.start, NOTHING): 1.0}, pools))
    return replace(found, lines=tuple(_line(standing, pool) for pool in pools if standing.bodies))


def odds_of_each(unit: Unit, attacks: list[tuple[Unit, list[Pool]]]) -> dict[str, Odds]:
    return {target.id: odds_of(unit, target, pools) for target, pools in attacks}


def after_pools(
    standing: Standing, starts: Outcomes, pools: Sequence[Pool]
) -> tuple[dict[Wounds, float], int]:
    """The chance of each state after one unit's attacks, and the number of trials if that is simulated."""
    states, outcomes = starts, dict[Wounds, float]()
    try:
        for pool in pools:
            states = after_pool(standing, states, pool)
    except TooCostlyError:
        ended = sampled(standing, starts, pools)
        share = sum(starts.values()) / ended.total()
        return {wounds: count * share for wounds, count in ended.items()}, ended.total()
    for (wounds, _), chance in states.items():
        outcomes[wounds] = outcomes.get(wounds, 0.0) + chance
    return outcomes, 0


def summed_up(target: Unit, standing: Standing, outcomes: dict[Wounds, float], trials: int) -> Odds:
    whole, start = sum(outcomes.values()), sum(standing.start)
    slain, lost = [0.0] * (len(standing.bodies) + 1), [0.0] * (start + 1)
    for wounds, chance in outcomes.items():
        slain[wounds.count(0)] += chance / whole
        lost[start - sum(wounds)] += chance / whole
    characters = tuple(
        (model_label(target, model), sum(p for wounds, p in outcomes.items() if not wounds[i]) / whole)
        for i, model in enumerate(standing.models)
        if standing.bodies[i].character and len(standing.models) > 1
    )
    return Odds(tuple(slain), tuple(lost), characters, trials, points=_mean(lost) * wound_worth(target))


def _line(standing: Standing, pool: Pool) -> PoolNumbers:
    plan = standing.plan(pool, standing.start)
    assert plan is not None
    attack, save = plan.attack, standing.saves(plan)[plan.order[0]]
    extras = (
        (pool.why, pool.why),
        (attack.lethal, "Lethal Hits (24.23)"),
        (attack.sustained.mean, f"Sustained Hits {attack.sustained} (24.36)"),
        (attack.devastating, "Devastating Wounds (24.10)"),
        (plan.picked is not None, "Precision (24.28)"),
        *((True, str(once)) for once in attack.once),
    )
    why = (
        f"Hit: {attack.hit.why if attack.hit else 'automatic (24.37)'}",
        f"Wound: {attack.wound.why}",
        f"Save: {save.why}",
        attack.damage_why if attack.D.change != UNCHANGED else "",
        f"Critical wounds: AP {crit.AP}, damage {crit.D} (05.03.02)" if (crit := attack.critical) else "",
        ", ".join(text for applies, text in extras if applies),
    )
    return PoolNumbers(
        pool.title,
        pool.fixed + sum(map(mean_of, pool.random)),
        f"{attack.hit.need}+" if attack.hit else "auto",
        f"{attack.wound.need}+",
        f"{save.need}+" if save.need < NEVER else "none",
        str(attack.D),
        "\n".join(filter(None, why)),
    )


def matchups(
    position: Position,
    mine: Sequence[str],
    theirs: Sequence[str],
    situation: Situation,
    progress: Callable[[float], object] = lambda fraction: None,
) -> list[list[Odds]]:
    """A row for each of my units, with its odds against each of theirs."""
    rows: list[list[Odds]] = []
    for unit in map(position.unit, mine):
        progress(len(rows) / len(mine))
        rows.append([odds(position, unit, target, situation) for target in map(position.unit, theirs)])
    return rows
