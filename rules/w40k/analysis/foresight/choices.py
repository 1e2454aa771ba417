"""The choices that an army could yet make to get or shoot further, and the uses that would make them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import opponent
from rules.w40k.abilities.grants import lines_of, recipients_of
from rules.w40k.abilities.rule_wording import cost_of
from rules.w40k.abilities.sense import conditions_in
from rules.w40k.analysis.foresight.horizon import Horizon
from rules.w40k.analysis.foresight.stages import exposes, stages_of
from rules.w40k.rulings.conditions import Judge
from rules.w40k.rulings.rule_uses import Usable, candidates, is_held, open_modes, usables, use_violations
from rules.w40k.state.conditions import ALWAYS, Condition
from rules.w40k.state.effects import Effect
from rules.w40k.state.rules import BEFORE_BATTLE, TIMES, ActKind, Clause, Rule
from rules.w40k.state.turn import Phase, RuleUse, Turn
from rules.w40k.state.units import Unit

MOVING: tuple[ActKind, ...] = (
    "move", "surge", "fall_back", "disembark", "reserves", "ingress", "teleport", "redeploy", "charge",
    "embark", "heal", "revive", "reinforce",
)  # fmt: skip
"""The acts that put models somewhere new."""
AT_HOME = ("unit", "model", "led_unit")
Line = tuple[Clause, ...]


class Choice(Struct, frozen=True, cache_hash=True, dict=True):
    """One clause, with one of its modes and one result of its roll."""

    rule: Rule
    index: int
    mode: Clause | None = None
    rolled: int | None = None

    @property
    def clause(self) -> Clause:
        return self.rule.clauses[self.index]

    @property
    def modes(self) -> tuple[str, ...]:
        return (self.mode.name,) if self.mode else ()

    @cached_property
    def lines(self) -> list[Line]:
        return list(lines_of(self.clause, self.modes, self.rolled))

    @property
    def title(self) -> str:
        return f"{self.rule.name}: {self.mode.name}" if self.mode else self.rule.name

    @cached_property
    def cost(self) -> str:
        """In words. Empty if it is free."""
        mode, chosen_once = self.mode, self.clause.at in BEFORE_BATTLE
        own = mode and (mode.cp or mode.spend or (mode.limit == "battle" and not chosen_once))
        if not (own or self.rule.costs(self.clause)):
            return ""
        return ", ".join(filter(None, (cost_of(self.rule, each) for each in (self.clause, mode) if each)))

    @property
    def cp(self) -> int:
        return self.rule.cp_of(self.clause) + (self.mode.cp if self.mode else 0)

    @cached_property
    def marks(self) -> frozenset[str]:
        return frozenset(e.subject for line in self.lines for e in line[-1].effects if e.kind == "mark")

    @property
    def asked(self) -> frozenset[str]:
        """The marks that could open it, or add to what it does. One that only bars it does neither."""
        tops = (top for line in self.lines for top in _conditions(line, *line[-1].effects))
        return frozenset(mark for top in tops for mark in _marks_wanted(top))

    @cached_property
    def moves(self) -> bool:
        return any(act.kind in MOVING for line in self.lines for act in line[-1].do)

    @cached_property
    def reaches_one_set(self) -> bool:
        """Whether those who gain by it are those who bear its drawbacks."""
        return (
            len({recipients_of(line, True)[0] for line in self.lines if line[-1].effects or line[-1].do}) < 2
        )


def _conditions(line: Line, *effects: Effect) -> Iterator[Condition]:
    yield from (each for effect in effects for each in effect.when)
    yield from (each for c in line for each in (c.who, c.among, c.subject, c.other, *c.when) if each)


def _marks_asked(line: Line, *effects: Effect) -> Iterator[str]:
    for each in (each for top in _conditions(line, *effects) for each in conditions_in(top)):
        yield from filter(None, (*each.marked, *each.unmarked, each.own_mark))


def _marks_wanted(asked: Condition, met: bool = True) -> Iterator[str]:
    """Those that help it to be met or, if it is not to be, to fail."""
    yield from filter(None, (*asked.marked, asked.own_mark) if met else asked.unmarked)
    for each in filter(None, (*asked.any, asked.near_friend, asked.near_enemy, asked.carrying, asked.foe)):
        yield from _marks_wanted(each, met)
    for each in asked.none:
        yield from _marks_wanted(each, not met)


def needed_in(line: Line, effect: Effect) -> tuple[Phase, ...]:
    """When an effect of the line's last clause must be in force, to add to its army's reach or sight."""
    if exposes(effect):
        return ("shooting",)
    to, whose = recipients_of(line, True)[0], line[0].whose
    on_the_enemy = to in ("enemy", "enemies") or (to, whose) == ("subject", "enemy")
    on_its_foe = to == "other" and whose != "enemy" and line[0].at != "disembarked"
    return () if on_the_enemy or on_its_foe else stages_of(effect)


@lru_cache(maxsize=16)
def _stages_by_mark(rules: tuple[Rule, ...]) -> dict[str, set[Phase]]:
    """The marks under which a standing effect changes reach, and when they must be in force for that."""
    found: dict[str, set[Phase]] = {}
    for clause in (each for rule in rules for each in rule.clauses if not each.at):
        for line in lines_of(clause, (), None):
            for effect in line[-1].effects:
                for mark in _marks_asked(line, effect):
                    found.setdefault(mark, set()).update(needed_in(line, effect))
    return found


@lru_cache(maxsize=2048)
def stages_in(choice: Choice, rules: tuple[Rule, ...]) -> frozenset[Phase]:
    """Those in which it can change anything."""
    by_mark = _stages_by_mark(rules)
    direct = (stage for line in choice.lines for each in line[-1].effects for stage in needed_in(line, each))
    marked = (stage for mark in choice.marks for stage in by_mark.get(mark, ()))
    return frozenset((*direct, *marked))


def results_of(clause: Clause) -> Sequence[int | None]:
    """One result of its roll for each thing that the roll can lead to."""
    least = sorted({each.on[0] for each in clause.every() if each.on})
    return least if least else [None]


@lru_cache(maxsize=16)
def every_choice(rules: tuple[Rule, ...]) -> list[Choice]:
    return [
        Choice(rule, index, mode, rolled)
        for rule in rules
        for index, clause in enumerate(rule.clauses)
        if clause.at
        for mode in clause.modes or [None]
        for rolled in results_of(clause)
    ]


@lru_cache(maxsize=16)
def attempts(rules: tuple[Rule, ...]) -> tuple[tuple[Choice, ...], ...]:
    """Each choice that can change reach, and then each after one whose mark it turns on. One may cost."""
    every = every_choice(rules)
    useful = [each for each in every if each.moves or stages_in(each, rules)]
    givers = [(each, each.marks) for each in every if each.marks]
    pairs = [
        (first, second)
        for second in useful
        if (asked := second.asked)
        for first, marks in givers
        if marks & asked and first.clause is not second.clause and not (first.cost and second.cost)
    ]
    return *((each,) for each in useful), *pairs


@lru_cache(maxsize=16)
def holders(horizon: Horizon) -> dict[tuple[Rule, int], list[Usable]]:
    found: dict[tuple[Rule, int], list[Usable]] = {}
    for key, each in groupby(usables(horizon.at(0), horizon.side), lambda u: (u.holding.rule, u.index)):
        found.setdefault(key, []).extend(each)
    return found


def uses_of(judge: Judge, army: Mapping[str, Unit], horizon: Horizon, choice: Choice) -> tuple[RuleUse, ...]:
    """By everyone who could use it at the judge's time, on everyone who could be picked."""
    position, found = judge.position, list[RuleUse]()
    for holder in holders(horizon).get((choice.rule, choice.index), ()):
        usable = as_usable(judge, army, choice, holder)
        if usable and not _made_since(horizon, usable, position.turn):
            use = usable.use(position.turn, tuple(candidates(judge, usable, choice.modes)), choice.modes)
            found += _answering(judge, usable, replace(use, rolled=choice.rolled))
    return tuple(found)


def as_usable(judge: Judge, army: Mapping[str, Unit], choice: Choice, usable: Usable) -> Usable | None:
    """With its holder as it may be at the judge's time, if it could then make this choice and pay for it."""
    if unit := usable.holding.unit:
        # It may have rallied by then, and another rule may let it pick from further off.
        longer = tuple(each for each in army[unit.id].conferred if each.kind == "aura")
        unit = replace(unit, battle_shocked=False, conferred=longer)
        usable = replace(usable, holding=replace(usable.holding, unit=unit))
    if not is_held(judge, usable) or (choice.mode and choice.mode not in open_modes(judge, usable)):
        return None
    return None if use_violations(judge.position, usable, choice.modes) else usable


def _made_since(horizon: Horizon, usable: Usable, then: Turn) -> bool:
    """Whether a choice that fell due before now has been made, and so stands."""
    own = usable.use(then)
    same = (u for u in horizon.turn.uses if (u.rule, u.side, u.clause) == (own.rule, own.side, own.clause))
    mine = (use for use in same if usable.clause.per_army or use.unit == own.unit)
    return then.tick < horizon.turn.tick and any(use.made >= then.tick for use in mine)


def _answering(judge: Judge, usable: Usable, use: RuleUse) -> Iterator[RuleUse]:
    """Once for each unit of a happening that it could reach."""
    clause, holding = usable.clause, usable.holding
    if clause.at in TIMES:
        yield use
        return
    side, origin, reached = holding.side, holding.origin(clause.from_unit), {c.to for c in clause.every()}
    whose = opponent(side) if clause.whose == "enemy" else side
    asked = (clause.subject or ALWAYS, (clause.to == "subject" and clause.among) or ALWAYS)
    subjects = [
        unit.id
        for unit in judge.armies[whose]
        if clause.whose != "own" or unit.id == use.unit
        if all(judge.meets(each, unit, side, origin) for each in asked)
    ]
    asked = (clause.other or ALWAYS, (clause.to == "other" and clause.among) or ALWAYS)
    among = judge.armies[whose if clause.at == "disembarked" else opponent(whose)] if subjects else ()
    others = (unit.id for unit in among if all(judge.meets(each, unit, side, origin) for each in asked))
    if "other" in reached:
        yield from (replace(use, subject=subjects[0], other=each) for each in others)
    elif clause.other and clause.at == "disembarked" and not any(others):
        return
    yield from (replace(use, subject=each) for each in subjects[: None if "subject" in reached else 1])
