"""Each unit as it will be in its side's next turn, and what each choice that is still open would give it."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rules.w40k.abilities.grants import end_of, recipients_of
from rules.w40k.abilities.in_force import allows, forbidding, has_keyword
from rules.w40k.abilities.lasting import is_arrival, shortens, unhindered
from rules.w40k.abilities.sense import bears_on_attacks
from rules.w40k.analysis.foresight.choices import (
    AT_HOME,
    MOVING,
    Choice,
    attempts,
    holders,
    stages_in,
    uses_of,
)
from rules.w40k.analysis.foresight.extras import (
    Extra,
    early_charge,
    extra_of,
    fight_moves,
    fights_of,
    needs_of,
)
from rules.w40k.analysis.foresight.horizon import Horizon, clauses_in
from rules.w40k.analysis.foresight.judge import Foresight
from rules.w40k.analysis.foresight.stages import STAGES, exposes, stages_of
from rules.w40k.engine.faction.miracles import ACTS_OF_FAITH
from rules.w40k.rulings.moves.aims import CHARGE_RANGE
from rules.w40k.rulings.permissions import FRAY, ingress_violations
from rules.w40k.rulings.resolve import resolved_by
from rules.w40k.rulings.rule_results import deeds_of
from rules.w40k.rulings.rule_uses import stratagem_bars
from rules.w40k.state.conditions import ALWAYS, Condition
from rules.w40k.state.effects import Effect
from rules.w40k.state.rules import Clause, PhaseName
from rules.w40k.state.turn import Phase, RuleUse
from rules.w40k.state.units import Unit

Uses = tuple[RuleUse, ...]
IF_HURT = "after your attacks"
"""Stands for the cost of a free rule that acts only once some of its unit's models are destroyed."""
_INTERVENTIONS = ((1, CHARGE_RANGE, Condition(state=("charged",))), (2, float(FRAY), ALWAYS))
"""Each mode of Heroic Intervention: its CP, its range, and the units that it may charge (15.11)."""


class Opening(Struct, frozen=True):
    """What one choice gives one unit."""

    title: str
    cost: str = ""
    effects: tuple[Effect, ...] = ()
    drawbacks: tuple[Effect, ...] = ()
    lifted: tuple[Effect, ...] = ()
    extras: tuple[Extra, ...] = ()
    group: str = ""
    """It can have only one of the choices that share this."""
    cp: int = 0
    phase: int | None = None
    """For a stratagem on the unit itself, the one tick at which it can be used, if it has only one."""

    @property
    def spend(self) -> str:
        return f"{self.title} ({self.cost})"


class Outlook:
    def __init__(self, horizon: Horizon) -> None:
        self.horizon = horizon
        self._resolved: dict[tuple[int, Uses, bool], tuple[Foresight, dict[str, Unit]]] = {}
        self._uses: dict[tuple[Choice, int, Uses], Uses] = {}
        self._openings: dict[bool, dict[str, list[Opening]]] = {}
        self._attempted: dict[bool, list[tuple[str, Opening]]] = {}
        self._ticks = {phase: horizon.tick_of(phase) for phase in (*STAGES, "fight")}
        revealing = any(exposes(effect) for each in clauses_in(horizon.rules) for effect in each.effects)
        self._touched = {unit.id: unit for unit in horizon.units if revealing or unit.side == horizon.side}

    def at(self, tick: int, uses: Uses = (), hopeful: bool = True) -> tuple[Foresight, dict[str, Unit]]:
        """A judge of that time, and the units as it finds them."""
        if (key := (tick, uses, hopeful)) not in self._resolved:
            position = self.horizon.at(tick)
            turn = replace(position.turn, uses=(*position.turn.uses, *uses))
            judge = Foresight(replace(position, turn=turn), self.horizon, hopeful)
            self._resolved[key] = judge, {unit.id: unit for unit in resolved_by(judge, self._touched)}
        return self._resolved[key]

    def friends_at(self, tick: int) -> list[Unit]:
        """With all that they could have then."""
        return [unit for unit in self.at(tick)[1].values() if unit.side == self.horizon.side and unit.living]

    def _conferred(self, unit: Unit, phase: Phase, uses: Uses) -> tuple[Effect, ...]:
        return self.at(self._ticks[phase], uses)[1][unit.id].conferred

    def _given(self, unit: Unit, phase: Phase, uses: Uses = ()) -> Counter[Effect]:
        """What could help it in that phase, and what is sure to hinder it."""
        tick, could = self._ticks[phase], self._conferred(unit, phase, uses)
        doubted = [each for each in could if unit.side == self.horizon.side and shortens(unit, each)]
        sure = self.at(tick, uses, False)[1][unit.id].conferred if doubted else ()
        return Counter(each for each in could if each not in doubted or each in sure)

    @cached_property
    def units(self) -> dict[str, Unit]:
        """The side's own, with each effect as it is in the phase where it matters."""
        return {
            u.id: self._foreseen(u) for u in self.horizon.units if u.side == self.horizon.side and u.living
        }

    def _foreseen(self, unit: Unit) -> Unit:
        given = Counter[Effect]()
        for stage in STAGES:
            given |= _for_stage(self._given(unit, stage), stage)
        shooting, fighting = (
            Counter({e: n for e, n in self._given(unit, phase).items() if not stages_of(e)})
            for phase in ("shooting", "fight")
        )
        effects = [*map(_at_any_target, given.elements()), *(shooting & fighting).elements()]
        effects += _scoped(shooting - fighting, "ranged") + _scoped(fighting - shooting, "melee")
        return replace(unhindered(unit), conferred=tuple(effects))

    def openings(self, paid: bool) -> dict[str, list[Opening]]:
        """The free ones, or the others, by unit. The other side's units have those that expose them."""
        if paid not in self._openings:
            found: dict[str, list[Opening]] = {unit.id: [] for unit in self.horizon.units}
            for unit_id, opening in (*self._every(False), *(self._every(True) if paid else ())):
                if bool(opening.cost) == paid and opening not in found[unit_id]:
                    found[unit_id].append(opening)
            for unit in self.units.values():
                found[unit.id] += (
                    (*self._core_stratagems(unit), *self._miracles(unit)) if paid else self._fighting(unit)
                )
            self._openings[paid] = found
        return self._openings[paid]

    def _every(self, paid: bool) -> list[tuple[str, Opening]]:
        if paid not in self._attempted:
            asked = (a for a in attempts(self.horizon.rules) if any(each.cost for each in a) == paid)
            self._attempted[paid] = [each for attempt in asked for each in self._tried(attempt)]
        return self._attempted[paid]

    def _fighting(self, unit: Unit) -> Iterator[Opening]:
        horizon = self.horizon
        inches, moves = horizon.fights * fight_moves(unit), fights_of(unit, horizon.fights)
        if unit.id in horizon.charging:
            moves = replace(moves, rule="A charge in this turn", inches=CHARGE_RANGE + inches)
        elif unit.id not in horizon.engaged:
            moves = replace(moves, holder=unit.id, answers="fight")
        if moves.inches:
            yield Opening(moves.rule, extras=(moves,))

    def _miracles(self, unit: Unit) -> Iterator[Opening]:
        if allows(unit, "miracle_dice") and (face := self.horizon.best_die):
            given = Effect("allow", "miracle_dice", face, ACTS_OF_FAITH)
            yield Opening(ACTS_OF_FAITH, f"a Miracle die of {face}", (given,))

    def _core_stratagems(self, unit: Unit) -> Iterator[Opening]:
        horizon, side = self.horizon, self.horizon.side
        if forbidding(unit, "stratagems"):
            return
        if not stratagem_bars(horizon.at(horizon.tick_of("charge")), "Command Re-roll", 1, side, None):
            again = Effect("reroll", "charge", name="Command Re-roll")
            yield Opening("Command Re-roll", "1 CP", (again,), cp=1)
        if has_keyword(unit, "Aircraft"):
            return
        for tick in self._affording("Rapid Ingress", 1, "enemy_movement") if unit.place == "reserves" else ():
            if not ingress_violations(then := horizon.at(tick)):
                extra = Extra("Rapid Ingress", "arrival", "before", round=then.turn.round)
                yield Opening(extra.rule, "1 CP", extras=(self._set_up(extra, unit, tick, ()),), cp=1)
        hero = not has_keyword(unit, "Vehicle") or any(has_keyword(unit, e) for e in ("Character", "Walker"))
        for cp, inches, provoker in _INTERVENTIONS if hero and unit.on_table else ():
            if self._affording("Heroic Intervention", cp, "enemy_charge"):
                extra = replace(early_charge("Heroic Intervention", unit, inches), after=provoker)
                yield Opening(extra.rule, f"{cp} CP", extras=(extra,), cp=cp)

    def _affording(self, name: str, cp: int, phase: PhaseName) -> list[int]:
        """When they can pay for a core stratagem that is used as this phase ends."""
        horizon = self.horizon
        ticks = horizon.ticks_for(Clause(at="end", phase=(phase,)))
        return [tick for tick in ticks if not stratagem_bars(horizon.at(tick), name, cp, horizon.side, None)]

    def _set_up(self, extra: Extra, unit: Unit, tick: int, uses: Uses) -> Extra:
        """With what it has then and lacks in its own turn, and each distance at which it may then arrive."""
        given = Counter(self.at(tick, uses)[1][unit.id].conferred)
        more = _for_stage(given - Counter(e for e in unit.conferred if not is_arrival(e)), "movement")
        return replace(extra, effects=tuple(each for each in more if not shortens(unit, each)))

    def _made(self, choice: Choice, tick: int, earlier: Uses) -> Uses:
        if (key := (choice, tick, earlier)) not in self._uses:
            self._uses[key] = uses_of(*self.at(tick, earlier), self.horizon, choice)
        return self._uses[key]

    def _in_force(self, attempt: tuple[Choice, ...], tick: int) -> Uses:
        """Each choice, made as late as it can be. Empty unless all can be, and the last still acts then."""
        horizon, uses = self.horizon, Uses()
        for choice in attempt:
            spans = {each.until or "phase" for line in choice.lines for each in line}
            first = horizon.side == horizon.turn.first
            due = horizon.missed(choice.clause) * (not choice.cost) + horizon.ticks_for(choice.clause)
            ticks = (
                made
                for made in reversed(due)
                if made <= tick
                and (choice is not attempt[-1] or any(tick < end_of(span, made, first) for span in spans))
            )
            if not (made := next(filter(None, (self._made(choice, each, uses) for each in ticks)), ())):
                return ()
            uses += made
        return uses

    def _tried(self, attempt: tuple[Choice, ...]) -> Iterator[tuple[str, Opening]]:
        horizon, last = self.horizon, attempt[-1]
        stages = {stage for each in attempt for stage in stages_in(each, horizon.rules)}
        made = {
            s: uses for s in STAGES if s in stages and (uses := self._in_force(attempt, horizon.tick_of(s)))
        }
        extras = list(dict.fromkeys(self._extras(attempt))) if last.moves else []
        named = next((each for each in attempt if each.cost), last)
        if not (made or extras):
            return
        group, phase = self._group(attempt[0]), self._only_phase(named)
        for unit in self._touched.values():
            gained, lost = Counter[Effect](), Counter[Effect]()
            own = [extra for unit_id, extra in extras if unit_id == unit.id]
            if hurt := tuple(extra for extra in own if extra.if_hurt and not named.cost):
                yield unit.id, Opening(named.title, IF_HURT, extras=hurt)
            for stage, uses in made.items():
                if self._conferred(unit, stage, uses) == self._conferred(unit, stage, ()):
                    continue
                before, after = self._given(unit, stage), self._given(unit, stage, uses)
                if unit.side != horizon.side:
                    gained |= Counter(filter(exposes, (after - before).elements()))
                    continue
                needs = needs_of(last, uses[-1].made > horizon.tick_of("movement"))
                more = _for_stage(after - before, stage).elements()
                gained |= Counter(_once(each, needs, unit) if stage in STAGES[2:] else each for each in more)
                lost |= _for_stage(before - after, stage)
            if not (gained or lost or own):
                continue
            bad = tuple(each for each in gained.elements() if shortens(unit, each) and not exposes(each))
            opening = Opening(
                named.title,
                named.cost,
                tuple(_at_any_target(each) for each in gained.elements() if each not in bad),
                bad if all(each.reaches_one_set for each in attempt) else (),
                tuple(each for each in lost if shortens(unit, each)),
                tuple(extra for extra in own if extra not in hurt),
                group,
                named.cp,
                phase,
            )
            if opening.effects or opening.lifted or opening.extras:
                yield unit.id, opening

    def _only_phase(self, choice: Choice) -> int | None:
        at_home = all(recipients_of(line, True)[0] in AT_HOME for line in choice.lines)
        ticks = self.horizon.ticks_for(choice.clause)
        return ticks[0] if at_home and len(ticks) == 1 and choice.rule.is_stratagem(choice.clause) else None

    def _group(self, choice: Choice) -> str:
        """Several holders could each give a unit another of the modes."""
        clause, users = choice.clause, holders(self.horizon).get((choice.rule, choice.index), ())
        at_home = all(recipients_of(line, True)[0] in AT_HOME for line in choice.lines)
        more = any(e.kind == "extra_uses" for unit in self.units.values() for e in unit.conferred)
        one = clause.choose == clause.times == 1 and not more and (at_home or len(users) == 1)
        return f"{choice.rule.name} {choice.index}" if one and (clause.modes or clause.roll) else ""

    def _extras(self, attempt: tuple[Choice, ...]) -> Iterator[tuple[str, Extra]]:
        *first, choice = attempt
        for tick in self.horizon.ticks_for(choice.clause):
            earlier = self._in_force(tuple(first), tick)
            uses = self._made(choice, tick, earlier) if earlier or not first else ()
            for use in uses:
                for deed in deeds_of(self.at(tick, earlier)[0], use):
                    unit = self.units.get(deed.recipient) if deed.act.kind in MOVING else None
                    if unit and (extra := extra_of(self.horizon, choice, use, deed, unit)):
                        placed = extra.kind in ("arrival", "get_out") and extra.time == "before"
                        yield unit.id, self._set_up(extra, unit, tick, earlier + uses) if placed else extra


@lru_cache(maxsize=8)
def outlook(horizon: Horizon) -> Outlook:
    return Outlook(horizon)


def _for_stage(effects: Counter[Effect], stage: Phase) -> Counter[Effect]:
    return Counter({each: count for each, count in effects.items() if stage in stages_of(each)})


def _scoped(effects: Counter[Effect], scope: Literal["ranged", "melee"]) -> list[Effect]:
    """What it has in one phase only counts in that phase's attacks."""
    return [
        replace(each, scope=scope) if bears_on_attacks(each) else each
        for each in effects.elements()
        if each.scope in ("all", scope)
    ]


def _at_any_target(effect: Effect) -> Effect:
    """Whichever unit it shoots at could have been marked by then."""
    when = (replace(c, foe=replace(c.foe, marked=(), unmarked=())) if c.foe else c for c in effect.when)
    return replace(effect, when=tuple(when))


def _once(effect: Effect, needs: Condition, unit: Unit) -> Effect:
    plain = needs == ALWAYS or shortens(unit, effect)
    return effect if plain else replace(effect, when=(needs, *effect.when))
