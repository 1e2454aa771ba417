"""A side's units as they will be when the enemy next shoots."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from rules.core.stored import Side, opponent
from rules.w40k.abilities.in_force import hinders
from rules.w40k.abilities.lasting import expired
from rules.w40k.analysis.foresight.caveats import unanswered
from rules.w40k.analysis.foresight.choices import every_choice, uses_of
from rules.w40k.analysis.foresight.horizon import (
    Horizon,
    clauses_in,
    has_next_turn,
    has_rules,
    horizon_of,
    is_attacking,
    next_round,
)
from rules.w40k.analysis.foresight.judge import Foresight
from rules.w40k.analysis.foresight.openings import outlook
from rules.w40k.analysis.foresight.stages import exposes
from rules.w40k.rulings.conditions import Judge, Origin
from rules.w40k.rulings.resolve import resolved_by, unresolved
from rules.w40k.state.conditions import Condition
from rules.w40k.state.effects import PERIODS, Effect
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Phase, RuleUse, Told, Turn
from rules.w40k.state.units import Unit


def as_attacked(
    position: Position, unit: Unit, *, zone: bool = False, spending: bool | Collection[str] = False
) -> Unit:
    """The unit in the enemy's next Shooting phase, standing where it is given.

    It has lost what will have ended, and gains nothing by a question that has not been answered. It bears the
    enemy's auras that could reach it, and their choices that make it easier to see: with `spending`, even
    those that cost, or those of them that it names. A stand-in has no rules, and bears the choices that
    could be aimed at any unit of its side. In their Shooting phase it is at its worst of that and the next.
    """
    turn, enemy = position.turn, opponent(unit.side)
    later = _shot_in(position, _by_their_turn(unit, turn), next_round(turn, enemy), zone, spending)
    if not (is_attacking(turn, enemy) and turn.phase == "shooting"):
        return later
    now = _shot_in(position, unit, turn.round, zone, spending)
    if not has_next_turn(turn, enemy):
        return now
    return replace(
        later, effects=_worse(now.effects, later.effects), conferred=_worse(now.conferred, later.conferred)
    )


def _shot_in(
    position: Position, unit: Unit, round: int, zone: bool, spending: bool | Collection[str]
) -> Unit:
    if not has_rules(position):
        return unit
    turn, enemy = position.turn, opponent(unit.side)
    horizon = horizon_of(position, enemy, round, zone)
    if fielded := any(each.id == unit.id for each in position.units):
        placed = unresolved(position.with_units(unit)).units
        unit = replace(unit, conferred=_conferred(horizon, placed, turn, "shooting")[unit.id])
    seen = outlook(horizon)
    like = [unit] if fielded else position.army(unit.side)
    paid = (each for one in like for each in seen.openings(True)[one.id]) if spending else ()
    named = (each for each in paid if isinstance(spending, bool) or each.spend in spending)
    openings = (*(each for one in like for each in seen.openings(False)[one.id]), *named)
    revealing = dict.fromkeys(effect for each in openings for effect in each.effects)
    return replace(unit, conferred=(*unit.conferred, *revealing)) if revealing else unit


def _by_their_turn(unit: Unit, turn: Turn) -> Unit:
    same_round = next_round(turn, opponent(unit.side)) == turn.round
    ended = PERIODS[: 3 - same_round - (same_round and turn.side != unit.side)]
    return expired(unit, ended) if turn.round else unit


def as_pickets(position: Position, horizon: Horizon, units: Sequence[Unit]) -> tuple[Unit, ...]:
    """As arrivals will find them: with the denial that is sure to last, and each mark they could bear."""
    units = [_by_their_turn(each, position.turn) for each in units]
    if not has_rules(position):
        return tuple(units)
    placed, now = unresolved(position.with_units(*units)).units, position.turn
    then = _conferred(horizon, placed, now, "movement", _marking(horizon, placed))

    def kept(unit: Unit) -> Iterator[Effect]:
        yield from (e for e in (*unit.conferred, *then[unit.id]) if e.kind in ("mark", "keyword"))
        yield from (e for e in unit.conferred if e.subject == "denial" and e in then[unit.id])

    return tuple(replace(each, conferred=tuple(dict.fromkeys(kept(each)))) for each in units)


def _marking(horizon: Horizon, units: tuple[Unit, ...]) -> tuple[RuleUse, ...]:
    """The uses that could, by their Movement phase, give a mark that lets an arrival come closer."""
    places = (e.where for each in clauses_in(horizon.rules) for e in each.effects if e.where)
    wanted = {mark for each in places if each.near_enemy for mark in each.near_enemy.marked}
    found: list[RuleUse] = []
    for choice in (each for each in every_choice(horizon.rules) if each.marks & wanted) if wanted else ():
        for tick in (t for t in horizon.ticks_for(choice.clause) if t <= horizon.tick_of("movement")):
            judge = Foresight(replace(horizon.at(tick), units=units), horizon, hopeful=True, placed=True)
            found += uses_of(judge, {unit.id: unit for unit in resolved_by(judge)}, horizon, choice)
    return tuple(found)


def revealing_spends(position: Position, side: Side, zone: bool = False) -> set[str]:
    """The enemy's optional rules that make some unit of the side easier to see."""
    return _paid_for(position, side, zone, position.army(side))


def paid_rules(position: Position, side: Side, zone: bool = False) -> set[str]:
    """Those, and the ones that do anything for the reach of its own units."""
    return _paid_for(position, side, zone, position.units)


def _paid_for(position: Position, side: Side, zone: bool, units: Collection[Unit]) -> set[str]:
    if not has_rules(position):
        return set()
    enemy = opponent(side)
    paid = outlook(horizon_of(position, enemy, next_round(position.turn, enemy), zone)).openings(True)
    return {each.spend for unit in units for each in paid[unit.id]}


class _Waiting(Judge):
    """The waiting side's conditions hold as they do now, and the mover's if they could."""

    def __init__(self, position: Position, horizon: Horizon) -> None:
        super().__init__(position)
        self._sight = Foresight(position, horizon, hopeful=True, placed=True)

    def meets(
        self, condition: Condition, unit: Unit | None, side: Side, origin: Origin | None = None
    ) -> bool:
        if side != self._sight.horizon.side:
            return super().meets(condition, unit, side, origin)
        self._sight.traits = self.traits
        return self._sight.meets(condition, unit, side, origin)


@lru_cache(maxsize=16)
def _conferred(
    horizon: Horizon, units: tuple[Unit, ...], now: Turn, phase: Phase, uses: tuple[RuleUse, ...] = ()
) -> dict[str, tuple[Effect, ...]]:
    then = horizon.at(horizon.tick_of(phase))
    then = replace(then, turn=replace(then.turn, uses=(*then.turn.uses, *uses)))
    side: Side = opponent(horizon.side)
    then, waiting = replace(then, units=units, turn=replace(then.turn, holds=now.holds)), _ids(units, side)
    asked = tuple(Told(side, question, True) for question in unanswered(then, side))
    answered = replace(then, turn=replace(then.turn, told=(*now.told, *asked)))
    no = {unit.id: unit.conferred for unit in resolved_by(_Waiting(then, horizon), waiting)}
    if not asked:
        return no
    return {u.id: _worse(no[u.id], u.conferred) for u in resolved_by(_Waiting(answered, horizon), waiting)}


def _worse(these: Sequence[Effect], those: Sequence[Effect]) -> tuple[Effect, ...]:
    """What helps if both have it, and what harms if either does."""
    one, other = Counter(these), Counter(those)
    harmful = Counter({each: count for each, count in (one | other).items() if _harms(each)})
    return tuple(((one & other) | harmful).elements())


def _ids(units: tuple[Unit, ...], side: Side) -> set[str]:
    return {unit.id for unit in units if unit.side == side}


def _harms(effect: Effect) -> bool:
    """What helps an attack on the unit, or hinders the unit."""
    return exposes(effect) or effect.kind == "forbid" or hinders(effect) != effect.against
