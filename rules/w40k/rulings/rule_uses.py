"""Which rules may be used at a moment, on whom and at what cost."""

from collections.abc import Collection, Iterator
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from geometry.distance import within
from rules.core.pieces import Violation
from rules.core.stored import Side, Stored
from rules.w40k.abilities.attacks import named_in
from rules.w40k.abilities.condition_wording import so_many
from rules.w40k.abilities.grants import (
    end_of,
    in_phase,
)
from rules.w40k.abilities.in_force import allows, effects_of, forbidding, model_named
from rules.w40k.abilities.sense import is_armys
from rules.w40k.rulings.conditions import Judge, measured_from
from rules.w40k.rulings.holders import Holding, own_holdings, reached
from rules.w40k.rulings.objectives import objectives
from rules.w40k.rulings.ranges import unit_distance
from rules.w40k.state.conditions import ALWAYS
from rules.w40k.state.position import Player, Position
from rules.w40k.state.rules import PICKED, TIMES, Clause, Moment, Period, Rule, Splash
from rules.w40k.state.turn import RuleUse, Turn
from rules.w40k.state.units import Part, Unit


class Happened(Stored, frozen=True):
    at: Moment
    subject: str = ""
    others: tuple[str, ...] = ()
    hits: tuple[tuple[str, str], ...] = ()
    """After attacks, each unit that was hit, with the name of a weapon that hit it."""
    models: tuple[str, ...] = ()
    """Those that have just been destroyed."""
    stratagem: str = ""
    paid: int = 0
    splashed: tuple[tuple[str, str], ...] = ()
    """After attacks, each unit that a splash reached as the targets were chosen, with its rule's name."""


class Usable(Struct, frozen=True):
    """A clause with a moment, and its holder."""

    holding: Holding
    index: int
    subject: str = ""
    other: str = ""

    @property
    def clause(self) -> Clause:
        return self.holding.rule.clauses[self.index]

    @property
    def costs(self) -> bool:
        return self.holding.rule.costs(self.clause)

    @property
    def automatic(self) -> bool:
        """It is free, has no drawback and leaves nothing to choose."""
        clause = self.clause
        chosen = clause.may or clause.modes or clause.to in PICKED or clause.is_voluntary
        return clause.acts and not (self.costs or chosen)

    def use(self, turn: Turn, targets: tuple[str, ...] = (), modes: tuple[str, ...] = ()) -> RuleUse:
        rule, side, unit = self.holding.rule, self.holding.side, self.holding.unit
        holder = unit.id if unit else ""
        return RuleUse(
            rule.name, side, self.index, holder, targets, self.subject, self.other, modes, made=turn.tick
        )


@lru_cache(maxsize=64)
def _rules_in(attacker: Player, defender: Player, parts: tuple[tuple[Part, ...], ...]) -> tuple[Rule, ...]:
    every = (
        *attacker.rules,
        *defender.rules,
        *(rule for own in parts for part in own for rule in part.rules),
    )
    return tuple(dict.fromkeys(rule for rule in every if not rule.off))


def rules_in(position: Position) -> tuple[Rule, ...]:
    """Both sides' that are switched on."""
    return _rules_in(position.attacker, position.defender, tuple(unit.parts for unit in position.units))


@lru_cache(maxsize=256)
def moments_of(rules: tuple[Rule, ...]) -> frozenset[Moment]:
    return frozenset(clause.at for rule in rules for clause in rule.clauses if clause.at)


def usables(position: Position, side: Side, at: Moment | None = None) -> Iterator[Usable]:
    """The side's clauses with this moment, or any, each with every unit that might hold it, unjudged."""
    units = [unit for unit in position.units if unit.side == side]
    for rule, index in _shared(position.player(side), at):
        for unit in [None] if is_armys(rule, rule.clauses[index]) else units:
            yield Usable(Holding(rule, side, unit), index)
    for unit in units:
        yield from _own(unit).get(at, ())


@lru_cache(maxsize=512)
def _shared(player: Player, at: Moment | None) -> tuple[tuple[Rule, int], ...]:
    clauses = ((rule, *each) for rule in player.rules if not rule.off for each in enumerate(rule.clauses))
    return tuple((rule, index) for rule, index, clause in clauses if clause.at and at in (None, clause.at))


@lru_cache(maxsize=2048)
def _own(unit: Unit) -> dict[Moment | None, list[Usable]]:
    """By moment, and under None, all of them. Read-only."""
    found: dict[Moment | None, list[Usable]] = {}
    for holding in own_holdings(unit):
        for index, clause in enumerate(holding.rule.clauses):
            for at in (None, clause.at) if clause.at else ():
                found.setdefault(at, []).append(Usable(holding, index))
    return found


def is_held(judge: Judge, usable: Usable) -> bool:
    """Whether its holder meets its conditions now. Its moment and its costs are other questions."""
    holding, clause = usable.holding, usable.clause
    unit, own_death = holding.unit, clause.at == "destroyed" and clause.whose == "own"
    if not own_death and not (holding.alive and (unit is None or unit.living)):
        return False
    if clause.to == "led_unit" and not any(reached(judge, holding, "led_unit")):
        return False
    asked = (clause.who or ALWAYS, *clause.when)
    unit = unit and _fallen(judged_holder(holding, clause) or unit)
    return all(judge.meets(each, unit, holding.side, holding.origin()) for each in asked)


def fallen_bearers(holding: Holding, unit: Unit) -> tuple[str, ...]:
    """The unit's destroyed models that an army's rule or a stratagem names as its `bearer`."""
    names = holding.rule.bearer if holding.part is None else ()
    return tuple(m.id for m in unit.models if names and m.destroyed and model_named(unit, m, names))


def judged_holder(holding: Holding, clause: Clause) -> Unit | None:
    """A rule for one model's death asks about that model, whose keywords its unit has lost."""
    unit = holding.unit
    if (
        unit
        and clause.at == "destroyed"
        and clause.whose == "own"
        and (dead := fallen_bearers(holding, unit))
    ):
        return measured_from(unit, dead)
    return unit


def usable_at(judge: Judge, side: Side, happened: Happened) -> Iterator[Usable]:
    """Those that the moment opens, once for each other unit that they could answer. Costs are not counted."""
    position = judge.position
    for usable in usables(position, side, happened.at):
        if in_phase(usable.clause.phase, position.turn, side):
            found = [usable] if happened.at in TIMES else answering(judge, usable, happened)
            yield from (each for each in found if is_held(judge, each))


def is_personal(holding: Holding) -> bool:
    """Whether it is a character's own rule, or a bearer's."""
    unit, rule = holding.unit, holding.rule
    if unit is None or holding.part is None:
        return False
    return bool(rule.bearer) or rule.kind != "datasheet" or unit.parts[holding.part].role != "bodyguard"


def _awaits_death_of(usable: Usable, subject: Unit, models: tuple[str, ...]) -> bool:
    """Whether the destruction of these models is the one that the clause waits for."""
    holding, models = usable.holding, models or tuple(model.id for model in subject.models)
    if holding.part is None and holding.rule.bearer:
        return not set(fallen_bearers(holding, subject)).isdisjoint(models)
    if usable.clause.whose == "own" and is_personal(holding):
        return not set(holding.bearers).isdisjoint(models)
    return not subject.living


def answering(judge: Judge, usable: Usable, happened: Happened) -> list[Usable]:
    holding, clause, subject = usable.holding, usable.clause, judge.position.unit(happened.subject)
    whose = {
        "own": holding.unit is not None and holding.unit.id == subject.id,
        "friend": subject.side == holding.side,
        "enemy": subject.side != holding.side,
    }
    if not whose[clause.whose] or (
        happened.at == "destroyed" and not _awaits_death_of(usable, subject, happened.models)
    ):
        return []
    origin = holding.origin(clause.from_unit)
    if happened.at == "destroyed" and (dead := fallen_bearers(holding, subject)):
        subject = measured_from(subject, dead)
    if not judge.meets(clause.subject or ALWAYS, _fallen(subject), holding.side, origin):
        return []
    usable = replace(usable, subject=subject.id)
    # Where the happening has no other unit, an act that is aimed at one is aimed at the subject.
    aimed = happened.others and any(act.of == ("other",) for each in clause.every() for act in each.do)
    named = aimed or any(each.to == "other" for each in clause.every())
    if not (named or clause.other or clause.hit_with):
        return [replace(usable, other=next(iter(happened.others), ""))]
    asked = (clause.other or ALWAYS, (clause.to == "other" and clause.among) or ALWAYS)
    found = [
        replace(usable, other=other.id)
        for other in map(judge.position.unit, happened.others)
        if all(judge.meets(each, _fallen(other), holding.side, origin) for each in asked)
        if not clause.hit_with
        or any(hit == other.id and named_in(name, clause.hit_with) for hit, name in happened.hits)
    ]
    return found if named else found[:1]


def _fallen(unit: Unit) -> Unit:
    """One that has just been destroyed is judged where it fell."""
    return unit if unit.living else measured_from(unit, ())


def picker_of(clause: Clause, modes: tuple[str, ...]) -> Clause | None:
    """The clause or chosen mode that picks units or objectives."""
    return next((each for each in clause.with_modes(modes) if each.to in PICKED), None)


def candidates(judge: Judge, usable: Usable, modes: tuple[str, ...] = ()) -> list[str]:
    """The ids of what it may pick."""
    if (picker := picker_of(usable.clause, modes)) is None:
        return []
    if picker.to == "objective":
        return [each.id for each in objectives(judge.position.terrain)]
    return [unit.id for unit in judge.position.units if picks(judge, usable, modes, unit)]


def picks(judge: Judge, usable: Usable, modes: tuple[str, ...], unit: Unit) -> bool:
    """Whether it may pick this unit."""
    holding, picker = usable.holding, picker_of(usable.clause, modes)
    if not (picker and unit.living and picker.to == ("friend" if unit.side == holding.side else "enemy")):
        return False
    auras = effects_of(holding.unit, "aura") if holding.unit else ()
    further = sum(each.value for each in auras if each.subject == holding.rule.name)
    origin = holding.origin(picker.from_unit or usable.clause.from_unit, further)
    return judge.meets(picker.among or ALWAYS, unit, holding.side, origin)


def splashed(position: Position, target: Unit, weapons: Collection[str]) -> Iterator[tuple[str, str]]:
    """For `Happened.splashed`, as weapons of these names are aimed at the target."""
    for rule in rules_in(position):
        for splash in filter(None, (each.splash for each in rule.clauses if each.picks_the_splashed)):
            if is_set_off(splash, weapons):
                near = (
                    e
                    for e in position.on_table(target.side)
                    if within(unit_distance(e, target), splash.within)
                )
                yield from ((each.id, rule.name) for each in near)


def is_set_off(splash: Splash, weapons: Collection[str]) -> bool:
    return not splash.weapon or any(named_in(each, splash.weapon) for each in weapons)


def candidates_at(judge: Judge, usable: Usable, modes: tuple[str, ...], happened: Happened) -> list[str]:
    """As `candidates`, but none that its splash did not reach."""
    name, anyone = usable.holding.rule.name, not usable.clause.picks_the_splashed
    return [each for each in candidates(judge, usable, modes) if anyone or (each, name) in happened.splashed]


def open_modes(judge: Judge, usable: Usable) -> list[Clause]:
    """Those whose conditions hold, and that are not used up."""
    holding, position = usable.holding, judge.position
    return [
        mode
        for mode in usable.clause.modes
        if in_phase(mode.phase, position.turn, holding.side)
        and all(judge.meets(each, judged_holder(holding, usable.clause), holding.side) for each in mode.when)
        and not used_up(position, usable, mode)
    ]


def still_in(period: Period, use: RuleUse, turn: Turn) -> bool:
    return use.made <= turn.tick < end_of(period, use.made, use.side == turn.first)


def used_up(position: Position, usable: Usable, limited: Clause) -> bool:
    """For the clause itself, or one of its modes. A mode with no limit is never used up."""
    turn, own, is_mode = position.turn, usable.use(position.turn), limited is not usable.clause
    if is_mode and not limited.limit:
        return False
    made = [
        use
        for use in turn.uses
        if (use.rule, use.side) == (own.rule, own.side)
        and (use.clause == own.clause or usable.holding.rule.one_limit)
        and (limited.per_army or use.unit == own.unit)
        and still_in(limited.limit or "phase", use, turn)
        and (limited.limit or _same_happening(usable.clause, use, own))
    ]
    units = [usable.holding.unit] if usable.holding.unit else position.army(own.side)
    more = {effect for unit in units for effect in effects_of(unit, "extra_uses")}

    def further(name: str) -> int:
        return sum(effect.value for effect in more if effect.subject == name)

    def beyond(mode: Clause) -> int:
        return sum(mode.name in use.modes for use in made) - mode.times - further(mode.name)

    if not is_mode:
        return len(made) >= _times(usable) + further(own.rule) * (not any(m.limit for m in limited.modes))
    # Further uses of a rule whose modes are limited may go to any of them.
    spare = further(own.rule) - sum(max(0, beyond(mode)) for mode in usable.clause.modes if mode.limit)
    return beyond(limited) >= 0 and spare <= 0


def _times(usable: Usable) -> int:
    """A use names only its unit, so two characters there with rules of one name pool their uses."""
    holding, index = usable.holding, usable.index
    if holding.unit is None or holding.part is None or usable.clause.per_army or not usable.clause.limit:
        return usable.clause.times
    others = (each for each in own_holdings(holding.unit) if each.part != holding.part and each.alive)
    alike = (each.rule.clauses[index : index + 1] for each in others if each.rule.name == holding.rule.name)
    return usable.clause.times + sum(clause.times for clauses in alike for clause in clauses)


def _same_happening(clause: Clause, use: RuleUse, other: RuleUse) -> bool:
    """Each attacker, and each unit destroyed, is a happening of its own. A unit's own attacks are one."""
    each_other = clause.at in ("targeted", "was_attacked", "lost_wounds", "lost_models", "killed_unit")
    return use.subject == other.subject and (use.other == other.other or not each_other)


def stratagem_bars(
    position: Position, name: str, cost: int, side: Side, unit: Unit | None
) -> list[Violation]:
    """What keeps the side from using any stratagem of this name and cost on the unit (15.01)."""
    used, violations = [use for use in position.turn.stratagems if use.side == side], []
    if (held := position.turn.cp.of(side)) < cost:
        violations.append(Violation("15.01", f"It costs {cost} CP and you have {held}"))
    if any(use.name == name for use in used):
        violations.append(Violation("15.01", f"You have already used {name} in this phase"))
    elif unit and any(use.unit == unit.id for use in used):
        violations.append(Violation("15.01", f"{unit.title} has already had a stratagem in this phase"))
    if unit and unit.battle_shocked and not allows(unit, "stratagems_while_shocked"):
        violations.append(Violation("01.07", f"{unit.title} is battle-shocked"))
    if unit and (rule := forbidding(unit, "stratagems")):
        violations.append(Violation("15.01", f"{rule} bars stratagems on {unit.title}"))
    return violations


def cp_cost(usable: Usable, modes: tuple[str, ...] = ()) -> int:
    clause, *chosen = usable.clause.with_modes(modes)
    return usable.holding.rule.cp_of(clause) + sum(mode.cp for mode in chosen)


def use_violations(
    position: Position, usable: Usable, modes: tuple[str, ...] = (), price: int | None = None
) -> list[Violation]:
    """Why it cannot be paid for, or has been used too often. The `price` is its CP after any discount."""
    rule, side, clause = usable.holding.rule, usable.holding.side, usable.clause
    cost, violations = cp_cost(usable, modes) if price is None else price, []
    if rule.is_stratagem(clause):
        violations += stratagem_bars(position, rule.name, cost, side, usable.holding.unit)
    elif (held := position.turn.cp.of(side)) < cost:
        violations.append(Violation("", f"It costs {cost} CP and you have {held}"))
    for each in clause.with_modes(modes):
        if (held := position.turn.tokens_of(side, each.token).count) < each.spend:
            violations.append(
                Violation("", f"It costs {so_many(each.spend, each.token)} and you have {held}")
            )
        if used_up(position, usable, each):
            violations.append(Violation("", f"{each.name or rule.name} has been used up for now"))
    return violations
