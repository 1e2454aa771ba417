"""The rules behind one attack's odds: those that changed them, those that could, and those left out."""

from collections.abc import Iterator
from functools import cached_property
from itertools import compress

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import SIDES, Side
from rules.w40k.abilities.grants import in_phase
from rules.w40k.abilities.in_force import effects_of, in_force
from rules.w40k.abilities.rule_wording import cost_of, rule_words
from rules.w40k.abilities.sense import conditions_of
from rules.w40k.analysis.attack_clauses import clauses_for_attacks, has_costs, may_matter
from rules.w40k.analysis.choices import Chosen, Made
from rules.w40k.analysis.odds.outcomes import Odds, chosen_for, odds_when
from rules.w40k.analysis.situation import Situation, SituationJudge, Spend
from rules.w40k.rulings.holders import own_holdings
from rules.w40k.rulings.resolve import resolve
from rules.w40k.rulings.rule_results import is_live
from rules.w40k.state.conditions import ALWAYS
from rules.w40k.state.position import Position
from rules.w40k.state.rules import TIMES, Clause, Rule
from rules.w40k.state.turn import Told
from rules.w40k.state.units import Unit

_SAME = 1e-9


class Counted(Struct, frozen=True):
    side: Side
    rule: Rule
    note: str = ""
    """What was chosen for its player, and its chance."""

    @property
    def title(self) -> str:
        return f"{self.rule.name} ({self.note})" if self.note else self.rule.name


class Tick(Struct, frozen=True):
    """An optional rule, or an open question, that changes the attack."""

    side: Side
    title: str
    cost: str
    words: str
    on: bool
    adds: float
    """The mean wounds with it, less those without."""
    clicked: Situation


class Explained(Struct, frozen=True):
    counted: tuple[tuple[str, str], ...]
    """Each rule's title and words."""
    ticks: tuple[Tick, ...]
    not_counted: tuple[tuple[str, str], ...]


def rules_in(position: Position) -> list[tuple[Side, Rule]]:
    shared = ((side, rule) for side in SIDES for rule in position.player(side).rules)
    own = ((unit.side, rule) for unit in position.units for part in unit.parts for rule in part.rules)
    return list(dict.fromkeys((*shared, *own)))


def open_questions(position: Position, side: Side, rule: Rule) -> list[Told]:
    """What the rule asks that its player has not answered, each with a yes."""
    answered = {each.question for each in position.turn.told if each.side == side}
    asked = (c.ask for clause in rule.clauses for each in clause.every() for c in conditions_of(each))
    return [Told(side, each, True) for each in dict.fromkeys(asked) if each and each not in answered]


def _switched_off(position: Position, side: Side, gone: Rule) -> Position:
    def off(rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
        return tuple(replace(r, off=True) if (r.name, r.kind) == (gone.name, gone.kind) else r for r in rules)

    units = (
        replace(unit, parts=tuple(replace(part, rules=off(part.rules)) for part in unit.parts))
        for unit in position.units
        if unit.side == side and any(rule.name == gone.name for part in unit.parts for rule in part.rules)
    )
    player = replace(position.player(side), rules=off(position.player(side).rules))
    return resolve(replace(position.with_units(*units), **{side: player}))


def _differ(one: Odds, other: Odds) -> bool:
    first, second = ((*o.wounds, *o.slain, *(chance for _, chance in o.characters)) for o in (one, other))
    return len(first) != len(second) or any(abs(a - b) > _SAME for a, b in zip(first, second, strict=True))


class Reasons:
    """Each answer comes from working the odds out again, with one thing changed."""

    def __init__(self, position: Position, unit: str, target: str, situation: Situation) -> None:
        self._position, self._ids, self._situation = position, (unit, target), situation
        self._known: dict[tuple[Unit, Unit], Odds] = {}
        self.chosen = self._choose(position, situation)
        self.odds = self._odds(self.chosen)
        self._pair = self.chosen.unit, self.chosen.target
        held = ((unit.side, each.rule) for unit in self._pair for each in own_holdings(unit))
        alike = {(side, r.name, r.kind): (side, r) for side, r in (*rules_in(position), *held) if not r.off}
        self._rules = list(alike.values())

    def _choose(self, position: Position, situation: Situation) -> Chosen:
        return chosen_for(position, position.unit(self._ids[0]), position.unit(self._ids[1]), situation)

    def _odds(self, chosen: Chosen) -> Odds:
        if (key := (chosen.unit, chosen.target)) not in self._known:
            self._known[key] = odds_when(chosen, self._situation)
        return self._known[key]

    @cached_property
    def counted(self) -> list[Counted]:
        """The rules without which the odds would differ."""
        position = self.chosen.position
        uses = [use for use in position.turn.uses if is_live(position, use)]
        givers = (*self._pair, *(position.unit(use.unit) for use in uses if use.unit))
        names = {effect.name for unit in givers for effect in in_force(unit) if may_matter(effect)}
        names |= {effect.name for unit in position.units for effect in effects_of(unit, "aura")}
        names |= {use.rule for use in uses}
        acting = [(side, rule) for side, rule in self._rules if rule.name in names]
        without = (self._choose(_switched_off(self._position, *each), self._situation) for each in acting)
        changed = compress(acting, (_differ(self.odds, self._odds(each)) for each in without))
        return [Counted(side, rule, self._note(side, rule)) for side, rule in changed]

    def _made(self, chosen: Chosen, side: Side, rule: Rule) -> list[Made]:
        own = (each for each in chosen.made if (each.use.side, each.use.rule) == (side, rule.name))
        return [
            each for each in own if each.use.clause < len(rule.clauses) and rule.clauses[each.use.clause].at
        ]

    def _note(self, side: Side, rule: Rule) -> str:
        notes: list[str] = []
        for made in self._made(self.chosen, side, rule):
            use = made.use
            notes += [rule.clauses[use.clause].name] * bool(use.clause) + list(use.modes)
            if use.unit and use.unit not in self._ids:
                notes.append(f"by {self._position.unit(use.unit).title}")
            if made.chance < 1 - _SAME:
                notes.append(f"if its roll succeeds: {min(made.chance, 0.99):.0%}")
        return ", ".join(dict.fromkeys(filter(None, notes)))

    @cached_property
    def not_counted(self) -> list[Rule]:
        """The missing rules of both units and armies, and the reminders that may change this damage."""
        position, found = self.chosen.position, {}
        judge = SituationJudge(position, *self._pair, self._situation)
        named = {(each.side, each.rule) for each in self._situation.using}
        for unit in () if self.odds.refusal else self._pair:
            own = (each.rule for each in own_holdings(unit) if each.alive)
            for rule in (each for each in (*own, *position.player(unit.side).rules) if not each.off):
                unspent = rule.status == "optional" and (unit.side, rule.name) not in named
                reminds = not unspent and any(self._reminds(judge, unit, each) for each in rule.clauses)
                if reminds or rule.status == "missing":
                    found[rule.name] = rule
        return sorted(found.values(), key=lambda rule: rule.kind == "stratagem")

    def _reminds(self, judge: SituationJudge, unit: Unit, clause: Clause) -> bool:
        taken = {mode for use in judge.position.turn.uses if use.side == unit.side for mode in use.modes}
        untaken = {
            inner
            for mode in clause.modes
            if mode.effects and mode.name not in taken
            for inner in mode.every()
        }
        if not any("damage" in each.changes for each in clause.every() if each not in untaken):
            return False
        attacking = unit.id == self._ids[0]
        moments = ("selected", "attacked", "charged") if attacking else ("targeted", "was_attacked")
        kind = "melee" if self._situation.fight else "ranged"
        return (
            clause.at in (None, *TIMES, *moments)
            and (bool(clause.until) or in_phase(clause.phase, judge.position.turn, unit.side))
            and all(each.attack in (None, kind) for each in clause.when)
            and all(judge.meets(each, unit, unit.side) for each in (clause.who or ALWAYS, *clause.when))
        )

    def ticks(self) -> Iterator[Tick]:
        questions: dict[Told, Rule] = {}
        for side, rule in self._rules:
            if any(has_costs(rule, rule.clauses[index]) for index, _ in clauses_for_attacks(rule)):
                yield from self._spending(Spend(side, rule.name), rule)
            effects = (
                effect for clause in rule.clauses for each in clause.every() for effect in each.effects
            )
            if any(map(may_matter, effects)):
                questions = dict.fromkeys(open_questions(self._position, side, rule), rule) | questions
        for told, rule in questions.items():
            yield from self._answering(told, rule)

    def _spending(self, spend: Spend, rule: Rule) -> Iterator[Tick]:
        on = spend in self._situation.using
        rest = tuple(each for each in self._situation.using if each != spend)
        for clicked in [replace(self._situation, using=rest)] if on else self._ways_to(spend, rule):
            other = self._choose(self._position, clicked)
            uses = [m.use for m in self._made(self.chosen if on else other, spend.side, rule) if m.paid]
            ousted = {each for each, _ in other.refused} - {each for each, _ in self.chosen.refused}
            if uses and (on or (not ousted and self._gains(spend, clicked, other))):
                used = [each for use in uses for each in _used_by(rule.clauses[use.clause], use.modes)]
                cost = ", ".join(dict.fromkeys(filter(None, (cost_of(rule, each) for each in used))))
                modes = ", ".join(mode for use in uses for mode in use.modes)
                title = f"{rule.name}: {modes}" if modes else rule.name
                title += "".join(
                    f", if {each.question}" for each in clicked.told[len(self._situation.told) :]
                )
                yield Tick(spend.side, title, cost, rule_words(rule), on, self._adds(other, on), clicked)
                return

    def _gains(self, spend: Spend, clicked: Situation, chosen: Chosen) -> bool:
        without = replace(clicked, using=tuple(each for each in clicked.using if each != spend))
        before = self.chosen if without == self._situation else self._choose(self._position, without)
        return _differ(self._odds(before), self._odds(chosen))

    def _ways_to(self, spend: Spend, rule: Rule) -> Iterator[Situation]:
        """Beside what is ticked, or else in place of its side's; and as a last resort, with its questions."""
        now = self._situation
        asked = (each for each in open_questions(self._position, spend.side, rule) if each not in now.told)
        for told in dict.fromkeys((now.told, (*now.told, *asked))):
            others = tuple(each for each in now.using if each.side != spend.side)
            for using in dict.fromkeys((now.using, others)):
                yield replace(now, using=(*using, spend), told=told)

    def _answering(self, told: Told, rule: Rule) -> Iterator[Tick]:
        on, rest = told in self._situation.told, tuple(each for each in self._situation.told if each != told)
        clicked = replace(self._situation, told=rest if on else (*rest, told))
        if _differ(self.odds, self._odds(other := self._choose(self._position, clicked))):
            words = f"{rule.name}. {rule_words(rule)}"
            yield Tick(told.side, f"If {told.question}", "", words, on, self._adds(other, on), clicked)

    def _adds(self, other: Chosen, on: bool) -> float:
        return (self._odds(other).mean_wounds - self.odds.mean_wounds) * (-1 if on else 1)


def _used_by(clause: Clause, modes: tuple[str, ...]) -> list[Clause]:
    return [clause, *(mode for mode in clause.modes if mode.name in modes)]


def explained(position: Position, unit: str, target: str, situation: Situation) -> Explained:
    reasons = Reasons(position, unit, target, situation)
    mine = position.unit(unit).side
    return Explained(
        tuple((each.title, rule_words(each.rule)) for each in reasons.counted),
        tuple(sorted(reasons.ticks(), key=lambda tick: (tick.side != mine, not tick.cost, tick.title))),
        tuple((rule.name, rule_words(rule)) for rule in reasons.not_counted),
    )
