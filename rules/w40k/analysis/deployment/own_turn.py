"""What can hurt a unit in its own side's turn, though it stays where it stands and makes no attack.

An enemy that could shoot or charge it then can nearly always do so in its own turn too. So this is asked
only of a unit that nothing else reaches, and mostly matters in the battle's last turn.
"""

from collections.abc import Iterator
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import opponent
from rules.w40k.analysis.exposure.harms import Army, aimed_at, beyond_splash, harm_margin, may_pick, ways_of
from rules.w40k.analysis.exposure.threat import Threat, as_target, horizon_against, rule_of
from rules.w40k.analysis.foresight.choices import Choice
from rules.w40k.analysis.foresight.extras import fights_of
from rules.w40k.analysis.foresight.harms import Harm, harms, wounds_by
from rules.w40k.analysis.foresight.horizon import has_next_turn, next_round
from rules.w40k.analysis.foresight.prospects import Prospect, prospects
from rules.w40k.analysis.foresight.provocations import staying_put
from rules.w40k.analysis.foresight.stages import shelters
from rules.w40k.analysis.own_ways import moved_early, starting
from rules.w40k.analysis.ways import Table, Way, swing
from rules.w40k.engine.phases.command import must_roll_for_shock
from rules.w40k.rulings.attacks.weapons import lenders
from rules.w40k.rulings.conditions import Judge
from rules.w40k.rulings.ranges import ENGAGEMENT, unit_distance
from rules.w40k.rulings.resolve import resolve
from rules.w40k.rulings.rule_uses import Happened, usable_at
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


class Reaction(Struct, frozen=True):
    rule: str
    spends: tuple[str, ...]
    """The optional rules that it needs, beyond those that are assumed."""
    margin: float = 0.0
    """By how much the unit escapes it, if it does."""


def reactions(position: Position, unit: Unit, threat: Threat, widest: float) -> list[Reaction]:
    """Those that it escapes by less than `widest`, if at all. None spends more than it needs to."""
    turn = position.turn
    if threat.move == "none" or turn.finished or not turn.round:
        return []
    found = list(_failed_shock(position, unit))
    if turn.side == unit.side:
        army = _early_ways(position, unit, threat)
        found += (*_fights(unit, army), *_harms(position, unit, threat, army, widest))
    unpaid = (replace(e, spends=tuple(s for s in e.spends if s not in threat.spends)) for e in found)
    near = dict.fromkeys(each for each in unpaid if each.margin <= widest)
    return [
        each
        for each in sorted(near, key=attrgetter("margin"))
        if not any(set(other.spends) < set(each.spends) and other.margin <= each.margin for other in near)
    ]


def _failed_shock(position: Position, unit: Unit) -> Iterator[Reaction]:
    """The rules that wound it if it fails the roll in its Command phase (08.03)."""
    turn, enemy = position.turn, opponent(unit.side)
    comes_first = has_next_turn(turn, enemy) and next_round(turn, enemy) > turn.round
    due = turn.phase == "command" and "selected" not in unit.activity.this_phase
    if must_roll_for_shock(unit) and (due if turn.side == unit.side else comes_first):
        then = replace(position, turn=replace(turn, side=unit.side, phase="command"))
        for usable in usable_at(Judge(then), enemy, Happened("failed_shock", unit.id)):
            if wounds_by(usable.clause):
                choice = Choice(usable.holding.rule, usable.index)
                yield Reaction(choice.title, (f"{choice.title} ({choice.cost})",) * bool(choice.cost))


def _early_ways(position: Position, unit: Unit, threat: Threat) -> Army:
    """Where each enemy stands, and where it could get by a reactive move, a charge or a fight."""
    enemy, position = opponent(unit.side), staying_put(resolve(position), unit)
    table = Table(position.terrain, position.turn.round)
    army = prospects(position, enemy, next_round(position.turn, enemy), spending=True)

    def ways(prospect: Prospect) -> tuple[Way, ...]:
        extras = tuple(e for e in prospect.extras if (e.loose or e.near) and not e.revives)
        # A surge may end in a fight.
        extras += (fights_of(prospect.unit),) * any(each.loose for each in extras)
        start = starting(table, replace(prospect, extras=extras), tuple(lenders(position, prospect.unit)))
        return *[start] * (not prospect.spends), *moved_early(start, extras)

    asked = (e.id for e in position.on_table(enemy) if threat.units is None or e.id in threat.units)
    return {each: tuple(way for prospect in army[each] for way in ways(prospect)) for each in asked}


def _fights(unit: Unit, army: Army) -> Iterator[Reaction]:
    """Only a move that is just bounded can end engaged: a charge, a surge, or one in a fight."""
    for way in (way for ways in army.values() for way in ways if way.loose):
        short = unit_distance(way.unit, unit) - way.inches - swing(way.unit) - ENGAGEMENT
        rule = rule_of(way.spends[-1]) if way.spends else way.chosen[-1]
        yield Reaction(rule, way.spends, max(0.0, short))


def _harms(position: Position, unit: Unit, threat: Threat, army: Army, widest: float) -> Iterator[Reaction]:
    """Overwatch and the like, unless their own turn gives them all that those would."""
    later = as_target(position, unit, threat)
    sheltered = any(shelters(each) and each not in unit.conferred for each in later.conferred)
    last = not has_next_turn(position.turn, opponent(unit.side))
    horizon, friends = horizon_against(position, unit.side, threat), position.on_table(unit.side)
    unit = replace(unit, fired=unit.fired or threat.fired)
    for harm in (*harms(horizon, False), *harms(horizon, True)) if last or sheltered else ():
        if harm.stage == "before" and harm.aim.means != "charge" and not _answers_it(harm):
            fought = horizon.at(harm.tick).turn.phase not in ("command", "movement")
            ways = tuple(way for way in ways_of(harm, army) if fought or not way.loose)
            for aimed in (each for each in aimed_at(harm, unit, friends, widest) if may_pick(harm, each)):
                for paid in dict.fromkeys(((), *(way.spends for way in ways))):
                    these = tuple(way for way in ways if way.spends == paid)
                    margin = harm_margin(position.terrain, harm, these, aimed, widest)
                    margin = max(margin, beyond_splash(harm, unit, aimed))
                    yield Reaction(harm.title, (*paid, *harm.spends), margin)


def _answers_it(harm: Harm) -> bool:
    """Whether it hurts only a unit that has moved, attacked or failed a roll."""
    clause = harm.choice.clause
    only_at_it = any(act.of == ("other",) for each in clause.every() for act in each.do)
    return only_at_it or (harm.aim.means == "wounds" and clause.whose == "enemy")
