"""The mortal wounds that rules deal, with an attack or without one, and those of Deadly Demise."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, reduce

import numpy as np
from msgspec.structs import replace

from geometry.distance import within
from geometry.shapes import Floats
from rules.core.notation import Dice, dice_of
from rules.w40k.abilities.grants import in_phase
from rules.w40k.abilities.in_force import profile_of
from rules.w40k.analysis.attack_clauses import has_costs
from rules.w40k.analysis.deployment.attacks import Attack
from rules.w40k.analysis.foresight.harms import CORE, Harm
from rules.w40k.analysis.situation import Situation, SituationJudge, Spend, when_it_attacks
from rules.w40k.engine.attacks.harm import DEMISE_REACH, explodes_on
from rules.w40k.engine.faction.acts import amount_of
from rules.w40k.rulings.attacks.allocation import deadly_demise, defence_of, next_mortal
from rules.w40k.rulings.attacks.modifiers import Amount, chances
from rules.w40k.rulings.holders import Holding, own_holdings
from rules.w40k.rulings.ranges import ENGAGEMENT, distances
from rules.w40k.rulings.rule_results import deeds_of
from rules.w40k.rulings.rule_uses import Happened, Usable, answering, is_held, is_set_off, picks, used_up
from rules.w40k.state.position import Position
from rules.w40k.state.rules import TIMES, Act, Clause, Moment, Rule
from rules.w40k.state.turn import Phase
from rules.w40k.state.units import Unit

_MOMENTS: dict[Moment | None, tuple[Phase, ...]] = {
    **dict.fromkeys(("moved", "moved_over", "ended_move", "arrived"), ("movement",)),
    **dict.fromkeys(("declared_charge", "charged"), ("charge",)),
    **dict.fromkeys(("selected", "attacked"), ("shooting", "fight")),
    **dict.fromkeys(("start", "during", "end"), ("shooting", "fight", "movement", "charge")),
}
"""The phases of a unit's own turn, once it has set off, in which each can come."""
NOTHING = np.ones(1)


@lru_cache(maxsize=2048)
def wounding_clauses(rule: Rule) -> tuple[int, ...]:
    """Those by which their holder may deal mortal wounds to an enemy in its own turn."""

    def wounds(clause: Clause) -> bool:
        aimed = any(each.to in ("enemy", "enemies", "other") for each in clause.every())
        return aimed and any(act.kind == "mortal" for each in clause.every() for act in each.do)

    timely = (each for each in enumerate(rule.clauses) if each[1].at in _MOMENTS and each[1].whose == "own")
    return () if rule.off else tuple(index for index, clause in timely if wounds(clause))


def rule_wounds(position: Position, attack: Attack, fight: bool, using: Sequence[Spend]) -> Floats:
    """The chance of each number that the target loses to the attacker's rules, as it shoots or fights."""
    dealt = (chances for _, chances in rules_dealt(position, attack, fight, using))
    lost = reduce(np.convolve, dealt, NOTHING)
    return lost if lost is NOTHING else _past_feel_no_pain(attack.approach.target, lost)


def rules_dealt(
    position: Position, attack: Attack, fight: bool, using: Sequence[Spend]
) -> Iterator[tuple[Clause, Floats]]:
    """Each of those clauses, with the chance of each number that it deals."""
    unit, target = attack.approach.way.acting, attack.approach.target
    shared = (Holding(rule, unit.side, unit) for rule in position.player(unit.side).rules)
    usables = [
        Usable(holding, index)
        for holding in (*shared, *own_holdings(unit))
        for index in wounding_clauses(holding.rule)
        if Spend(unit.side, holding.rule.name) in using
        or not has_costs(holding.rule, holding.rule.clauses[index])
    ]
    if not usables:
        return
    situation = attack.situation(fight)
    position = when_it_attacks(position, unit, target, situation)
    weapons = {shot.weapon.name for shot in attack.shots(unit, target, fight)}
    for usable in usables:
        splash = usable.clause.splash
        if (phase := _phase_of(position, attack, usable.clause, fight)) and (
            not splash or is_set_off(splash, weapons)
        ):
            then = replace(position, turn=replace(position.turn, phase=phase))
            judge = SituationJudge(then, unit, target, situation)
            yield usable.clause, _dealt(judge, usable, unit, target, weapons)


def harm_wounds(position: Position, harm: Harm, unit: Unit, target: Unit) -> Floats:
    """The chance of each number that the target loses to a harm that reaches it."""
    rule, holding, then = harm.choice.rule, harm.holding, harm.horizon.at(harm.tick).turn
    position = replace(position.with_units(unit, target), turn=then)
    if rule in CORE:
        position = replace(position, **{holding.side: replace(position.player(holding.side), rules=(rule,))})
    usable = Usable(replace(holding, unit=holding.unit and unit), harm.choice.index)
    judge = SituationJudge(position, unit, target, Situation(supposed=True, inches=0.0, hopeful=True))
    weapons = {weapon.name for model in unit.living for weapon in model.weapons}
    return _past_feel_no_pain(target, _dealt(judge, usable, unit, target, weapons))


def _phase_of(position: Position, attack: Attack, clause: Clause, fight: bool) -> Phase | None:
    """When the approach lets it be used. What is done from a distance goes with the shooting."""
    near, turn = attack.approach, position.turn
    phases = (
        each for each in _MOMENTS[clause.at] if in_phase(clause.phase, replace(turn, phase=each), turn.side)
    )
    phase = next(phases, None)
    if phase in ("charge", "fight"):
        return phase if fight and not (near.locked and phase == "charge") else None
    happens = {
        "arrived": "ingress" in near.way.kinds,
        "moved": near.way.last in ("normal", "advance"),
        "ended_move": near.way.move is not None,
        "moved_over": near.way.last in ("normal", "advance") and within(near.inches or 99, ENGAGEMENT),
    }
    aimed = not near.indirect or clause.picks_the_splashed
    return phase if not fight and aimed and happens.get(clause.at or "", True) else None


def _dealt(
    judge: SituationJudge, usable: Usable, unit: Unit, target: Unit, weapons: Collection[str]
) -> Floats:
    """By its best mode, if weapons of these names hit the target."""
    clause, turn = usable.clause, judge.position.turn
    found = [usable] if clause.at in TIMES else []
    if clause.at and clause.at not in TIMES:
        hits = tuple((target.id, name) for name in weapons)
        found = answering(judge, usable, Happened(clause.at, unit.id, (target.id,), hits))
    if not (found and is_held(judge, usable := found[0])):
        return NOTHING
    best = [NOTHING]
    for modes in ((mode.name,) if mode else () for mode in clause.modes or [None]):
        if not used_up(judge.position, usable, clause):
            use, lost = (
                usable.use(turn, (target.id,) * picks(judge, usable, modes, target), modes),
                np.zeros(1),
            )
            for rolled, chance in _results(clause, unit, target).items():
                these = NOTHING
                for deed in deeds_of(judge, replace(use, rolled=rolled)):
                    if (deed.act.kind, deed.recipient) == ("mortal", target.id):
                        these = np.convolve(these, _amounts(deed.act, unit, target))
                lost = _sum(lost, chance * these)
            best.append(lost)
    return max(best, key=lambda each: float(each @ np.arange(len(each))))


def _results(clause: Clause, unit: Unit, target: Unit) -> dict[int | None, float]:
    if not clause.roll.endswith("leadership"):
        return dict(enumerate(_rolled(dice_of(clause.roll)).tolist())) if clause.roll else {None: 1.0}
    tested = unit if clause.roll == "leadership" else target
    passes = float(_rolled(Dice(2, 6, 0))[min(profile_of(tested, m).Ld for m in tested.living) :].sum())
    return {0: 1 - passes, 1: passes}


def _rolled(dice: Dice) -> Floats:
    return np.array(chances(Amount(dice)))


def _sum(first: Floats, second: Floats) -> Floats:
    size = max(len(first), len(second))
    return np.pad(first, (0, size - len(first))) + np.pad(second, (0, size - len(second)))


def _amounts(act: Act, unit: Unit, target: Unit) -> Floats:
    """All of its models are taken to be engaged."""
    lost = once = _rolled(amount) if (amount := amount_of(act)) else NOTHING
    if act.dice is not None:
        share, lost = (7 - act.on) / 6, NOTHING
        rolling = target if act.dice == "their_models" else unit
        for _ in range(act.dice if isinstance(act.dice, int) else len(rolling.living)):
            lost = np.convolve(lost, _sum(share * once, np.array([1 - share])))
    return np.append(lost[: act.most], lost[act.most :].sum()) if act.most else lost


def _past_feel_no_pain(unit: Unit, dealt: Floats) -> Floats:
    """With the roll of the model that takes the first."""
    defence = defence_of(unit)
    first = next_mortal(defence.bodies, defence.wounds)
    if first is None or not (need := defence.bodies[first].feel_no_pain(True, False)):
        return dealt
    lost, taken = np.zeros(1), NOTHING
    for chance in dealt:
        lost, taken = _sum(lost, chance * taken), np.convolve(taken, ((7 - need) / 6, (need - 1) / 6))
    return lost


def blasts(position: Position, unit: Unit, lost: Floats) -> Iterator[tuple[Unit, Floats]]:
    """Each friend that its Deadly Demise may catch, with what that loses, given its own chances of loss."""
    wounds = 0
    for model in sorted(unit.standing, key=lambda each: -each.wounds_lost):
        wounds += profile_of(unit, model).W - model.wounds_lost
        chance = float(lost[wounds:].sum()) * (7 - explodes_on(unit)) / 6
        if chance and (blast := deadly_demise(unit, model)):
            for friend in (each for each in position.on_table(unit.side) if each.id != unit.id):
                if within(distances([model], friend.living).min(), DEMISE_REACH):
                    caught = chance * _past_feel_no_pain(friend, _rolled(blast))
                    yield friend, _sum(caught, np.array([1 - chance]))
