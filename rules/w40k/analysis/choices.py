"""The rules that both players would use in one attack. `at_best` is the one way in.

A free choice stands as its player has set it, or else is made at its best for them, by the quick estimates.
One with a cost is made only if the situation names it. Choices are made in the order of their moments.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, groupby

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import BySide, Side
from rules.w40k.abilities.in_force import profile_of
from rules.w40k.abilities.rule_wording import clause_words, moment_of
from rules.w40k.abilities.sense import is_armys
from rules.w40k.analysis.attack_clauses import (
    IN_ORDER,
    clauses_for_attacks,
    last_chance,
    may_last,
    may_matter,
    mode_costs,
)
from rules.w40k.analysis.likely_rolls import EVEN, likely_roll
from rules.w40k.analysis.situation import Situation, SituationJudge, Spend, when_it_attacks
from rules.w40k.rulings.attacks.declarations import Attacker
from rules.w40k.rulings.attacks.pools import Estimate, estimate_of, volley_wounds
from rules.w40k.rulings.attacks.weapons import shooting_violations, supposed_shots
from rules.w40k.rulings.holders import Holding, own_holdings
from rules.w40k.rulings.objectives import models_in_range
from rules.w40k.rulings.resolve import resolved_by, unresolved
from rules.w40k.rulings.rule_results import is_live, with_tokens
from rules.w40k.rulings.rule_uses import (
    Happened,
    Usable,
    answering,
    is_held,
    open_modes,
    picker_of,
    picks,
    use_violations,
)
from rules.w40k.state.position import Position
from rules.w40k.state.rules import PICKED, Moment, Rule
from rules.w40k.state.turn import Phase, RuleUse, Turn, Use
from rules.w40k.state.units import Unit

_PLENTY = 99
_NO_GAIN = 1e-9
_IDLE = "paying for it gains nothing that counts in this attack"


class Made(Struct, frozen=True):
    """A use that the players have not set, and are taken to make."""

    use: RuleUse
    chance: float = 1.0
    """That its dice allow it."""
    stratagem: bool = False
    paid: bool = False


class Chosen(Struct, frozen=True):
    position: Position
    """In the attack's phase. Resolving it again would undo what the situation supposes."""
    unit: Unit
    target: Unit
    wounds: float
    """The estimate, for a target that does not run out of them."""
    made: tuple[Made, ...] = ()
    refused: tuple[tuple[Spend, str], ...] = ()
    """What the situation names that cannot be used, and why."""

    @property
    def estimate(self) -> Estimate:
        return estimate_of(self.target, [self.wounds])


Tried = dict[object, dict[tuple[Made, ...], "_State"]]
"""What each set of choices has come to. Questions about one position may share it."""


def at_best(
    position: Position, unit: Unit, target: Unit, situation: Situation, tried: Tried | None = None
) -> Chosen:
    """The two units with their rules as they would stand in this attack."""
    players = position.attacker.rules or position.defender.rules
    if players or any(part.rules for each in position.units for part in each.parts):
        return _Choosing(position, unit, target, situation, {} if tried is None else tried).chosen()
    return Chosen(position, unit, target, _wounds(position, unit, target, situation))


def _wounds(position: Position, unit: Unit, target: Unit, situation: Situation) -> float:
    if situation.supposed:
        return _supposed_wounds(unit, target, None if situation.fight else situation.inches, situation.cover)
    if not (unit.on_table and target.on_table) or (
        not situation.fight and shooting_violations(position, unit)
    ):
        return 0.0
    attacker = Attacker(position, unit, "fight" if situation.fight else "shoot")
    return max(volley_wounds(target, attacker.offer_in(target, each).shots) for each in attacker.manners)


@lru_cache(maxsize=4096)
def _supposed_wounds(unit: Unit, target: Unit, inches: float | None, cover: bool) -> float:
    return (
        volley_wounds(target, supposed_shots(unit, target, inches, cover=cover)) if target.standing else 0.0
    )


class _State(Struct):
    made: tuple[Made, ...]
    judge: SituationJudge
    wounds: float


class _Choosing:
    def __init__(
        self, position: Position, unit: Unit, target: Unit, situation: Situation, tried: Tried
    ) -> None:
        # What is named only allows more choices, unless it replaces a mode that has been set.
        alike = replace(situation, using=tuple(each for each in situation.using if each.mode))
        self._states = tried.setdefault((unit, target, alike), {})
        self._now, self._situation = position.turn.tick, situation
        self._position = when_it_attacks(position, unit, target, situation)
        self._bare = unresolved(self._position)
        self._unit, self._target = self._position.unit(unit.id), self._position.unit(target.id)
        self._ranges: dict[object, list[Unit]] = {}
        self._used: set[Spend] = set()
        self._refusals: dict[Spend, str] = {}

    def chosen(self) -> Chosen:
        state = self._with(())
        for _, alike in groupby(sorted(self._openings(), key=_order), _order):
            state = self._after(state, list(alike))
        position, unused = (
            state.judge.position,
            (each for each in self._situation.using if each not in self._used),
        )
        refused = tuple((each, self._refusals.get(each, _IDLE)) for each in unused)
        unit, target = position.unit(self._unit.id), position.unit(self._target.id)
        return Chosen(position, unit, target, state.wounds, state.made, refused)

    def _after(self, state: _State, openings: list[tuple[int, Usable]]) -> _State:
        """One rule's clauses at one moment. The best goes first, since it may rule out the others."""
        options: dict[object, list[tuple[Usable, Made]]] = {}
        for tick, usable in openings:
            if not options.get(kind := self._kind_of_holder(state.judge, usable)):
                options[kind] = list(self._options(state, usable, tick))
        every = [each for found in options.values() for each in found]
        if not every or (best := self._best(state, every)) is state:
            return state
        taken = {each.use.clause for each in best.made[len(state.made) :]}
        return self._after(best, [each for each in openings if each[1].index not in taken])

    def _kind_of_holder(self, judge: SituationJudge, usable: Usable) -> object:
        """Third units that pick the same unit, and add the same to that, need only be tried once."""
        holder, clause = usable.holding.unit, usable.clause
        if holder in (self._unit, self._target) or clause.to not in PICKED or clause.roll == "leadership":
            return usable
        if holder is None:
            return clause
        asked = (condition for inner in tuple(clause.every())[1:] for condition in inner.when)
        return clause, *(judge.meets(each, holder, holder.side) for each in asked)

    def _with(self, made: tuple[Made, ...]) -> _State:
        if made not in self._states:
            self._states[made] = self._resolved(made)
        return self._states[made]

    def _resolved(self, made: tuple[Made, ...]) -> _State:
        turn = replace(self._bare.turn, uses=(*self._bare.turn.uses, *(each.use for each in made)))
        bare = SituationJudge(replace(self._bare, turn=turn), self._unit, self._target, self._situation)
        bare.ranges = self._ranges
        pair = {self._unit.id, self._target.id}
        found = {each.side: each for each in resolved_by(bare, pair) if each.id in pair}
        position = replace(self._position.with_units(*found.values()), turn=turn)
        unit, target = found[self._unit.side], found[self._target.side]
        judge = SituationJudge(position, unit, target, self._situation)
        judge.traits = bare.traits
        return _State(made, judge, _wounds(position, unit, target, self._situation))

    def _best(self, state: _State, options: list[tuple[Usable, Made]]) -> _State:
        usable = options[0][0]
        rule, side = usable.holding.rule, usable.holding.side
        if usable.automatic:
            return self._with((*state.made, *(made for _, made in options)))
        sign = 1 if side == self._unit.side else -1
        tried = [self._with((*state.made, made)) for _, made in options]
        best = max(tried, key=lambda each: (round(sign * each.wounds, 9), each.made[-1].paid))
        named = self._named(side, rule)
        made = best.made[-1]
        wanted = [each for each in named if each.mode in made.use.modes or (made.paid and not each.mode)]
        self._used.update(wanted)
        # What is paid for may only open the way for a later rule.
        return best if wanted or sign * (best.wounds - state.wounds) > _NO_GAIN else state

    def _named(self, side: Side, rule: Rule) -> list[Spend]:
        return [each for each in self._situation.using if (each.side, each.rule) == (side, rule.name)]

    def _refuse(self, usable: Usable, why: str, final: bool = False) -> None:
        for spend in self._named(usable.holding.side, usable.holding.rule):
            if final or spend not in self._refusals:
                self._refusals[spend] = why

    def _usables(self, own: Unit) -> Iterator[Usable]:
        """The side's that could reach its unit in the attack, or the other. That unit's own come first."""
        side = own.side
        army = [own, *(each for each in self._position.army(side) if each.id != own.id)]
        for rule in self._position.player(side).rules:
            for index, abroad in clauses_for_attacks(rule):
                if self._named(side, rule) or not rule.costs(rule.clauses[index]):
                    holders = [None] if is_armys(rule, rule.clauses[index]) else army if abroad else [own]
                    yield from (Usable(Holding(rule, side, each), index) for each in holders)
        for holding in (each for unit in army for each in own_holdings(unit)):
            for index, abroad in clauses_for_attacks(holding.rule):
                usable = Usable(holding, index)
                if (abroad or holding.unit == own) and (self._named(side, holding.rule) or not usable.costs):
                    yield usable

    def _happenings(self, at: Moment | None) -> tuple[Phase, Happened] | None:
        """What the attack itself, and the unit's turn so far, make happen."""
        unit, target, done, phase = self._unit, self._target, self._unit.activity, self._position.turn.phase
        moves: dict[Moment | None, bool] = {
            "moved": done.move in ("normal", "advance", "fall_back"),
            "ended_move": done.move not in ("none", "stationary"),
            "fell_back": done.move == "fall_back",
            "arrived": done.move == "ingress",
            "disembarked": done.disembarked,
        }
        if at == "selected":
            return phase, Happened(at, unit.id)
        if at == "targeted":
            return phase, Happened(at, target.id, (unit.id,))
        if at in ("declared_charge", "charged") and at and done.charged:
            return "charge", Happened(at, unit.id, (target.id,))
        return ("movement", Happened(at, unit.id)) if at and moves.get(at) else None

    def _openings(self) -> Iterator[tuple[int, Usable]]:
        """Each usable whose moment comes before the attack, with that moment's tick."""
        turn = self._position.turn
        attack = Turn(turn.round, turn.side, turn.phase, turn.first)
        for usable in (*self._usables(self._unit), *self._usables(self._target)):
            clause, side = usable.clause, usable.holding.side
            happening = self._happenings(clause.at)
            tick = last_chance(clause, side, attack, happening[0] if happening else None)
            if tick is None or not may_last(clause, tick, side, attack):
                if self._named(side, usable.holding.rule):
                    self._refuse(usable, f"it is used {moment_of(clause)}, which does not fit this attack")
            elif not (
                self._situation.hopeful and side == self._target.side and self._is_doubtful(usable, tick)
            ):
                yield tick, usable

    def _is_doubtful(self, usable: Usable, tick: int) -> bool:
        """Whether the target cannot count on it: its moment has passed, or it may go to another unit."""
        picking = any(
            picker_of(usable.clause, (mode.name,)) for mode in (usable.clause, *usable.clause.modes)
        )
        return not usable.costs and (picking or (tick < self._now and not usable.automatic))

    def _options(self, state: _State, usable: Usable, tick: int) -> Iterator[tuple[Usable, Made]]:
        judge, rule, side = state.judge, usable.holding.rule, usable.holding.side
        happening = self._happenings(usable.clause.at)
        found = answering(judge, usable, happening[1]) if happening else [usable]
        if found and self._is_set(found[0]):
            self._used.update(self._named(side, rule) if usable.costs else ())
            return
        if found and is_held(judge, usable := found[0]):
            for modes in self._mode_sets(judge, usable):
                for targets in self._picks(judge, usable, modes):
                    use = replace(usable.use(judge.position.turn, targets, modes), made=tick)
                    if made := self._if_allowed(state, usable, use):
                        yield usable, made
        if self._named(side, rule):
            self._refuse(
                usable, f"this attack does not meet its conditions. {clause_words(rule, usable.clause)}"
            )

    def _is_set(self, usable: Usable) -> bool:
        position, clause = self._position, usable.clause
        own = usable.use(position.turn)
        made = (
            use
            for use in position.turn.uses
            if (use.rule, use.side, use.clause) == (own.rule, own.side, own.clause)
            and (clause.per_army or use.unit == own.unit)
            and use.subject in ("", own.subject)
            and (use.made == position.turn.tick or is_live(position, use))
            and not use.ended
        )
        return sum(1 for _ in made) >= clause.times

    def _mode_sets(self, judge: SituationJudge, usable: Usable) -> list[tuple[str, ...]]:
        clause, named = usable.clause, self._named(usable.holding.side, usable.holding.rule)
        if not clause.modes:
            return [()]
        modes = [mode for mode in open_modes(judge, usable) if named or not mode_costs(clause, mode)]
        wanted = {each.mode for each in named} & {mode.name for mode in clause.modes}
        useful = [
            mode.name
            for mode in modes
            if mode.name in wanted or any(may_matter(e) for each in mode.every() for e in each.effects)
        ] or [mode.name for mode in modes[:1]]
        sets = (each for size in range(1, clause.choose + 1) for each in combinations(useful, size))
        return [each for each in sets if wanted <= set(each)]

    def _picks(self, judge: SituationJudge, usable: Usable, modes: tuple[str, ...]) -> list[tuple[str, ...]]:
        picker, pair = picker_of(usable.clause, modes), (self._unit, self._target)
        if picker is None:
            return [()]
        if picker.to == "objective":
            held = (name for each in pair for name in models_in_range(judge.position.terrain, each))
            return [(name,) for name in dict.fromkeys(held)]
        return [(each.id,) for each in pair if picks(judge, usable, modes, each)]

    def _if_allowed(self, state: _State, usable: Usable, use: RuleUse) -> Made | None:
        position, clause, holder = state.judge.position, usable.clause, usable.holding.unit
        tested = (
            position.unit(use.targets[0]) if clause.roll == "their_leadership" and use.targets else holder
        )
        leadership = min(profile_of(tested, m).Ld for m in tested.living) if tested and clause.roll else 7
        rolled, chance = likely_roll(clause, use.modes, leadership)
        use = replace(use, rolled=rolled)
        if chance <= EVEN or not is_live(position, use):
            unlikely = chance <= EVEN or (clause.roll and rolled is None)
            self._refuse(
                usable, "its roll is not likelier than not" if unlikely else "it ends before this attack"
            )
        elif violations := use_violations(_rich(position, state.made, usable, use), usable, use.modes):
            self._refuse(usable, str(violations[0]), final=True)
        else:
            paid = usable.costs or any(
                mode_costs(clause, each) for each in clause.modes if each.name in use.modes
            )
            return Made(use, chance, usable.holding.rule.is_stratagem(clause), paid)
        return None


def _order(opening: tuple[int, Usable]) -> tuple[int, int, bool, bool, Side, str]:
    """At one moment, what is certain comes first, then what is paid for, and free choices suit both."""
    tick, usable = opening
    holding, moment = usable.holding, IN_ORDER.index(usable.clause.at)
    return tick, moment, not usable.automatic, not usable.costs, holding.side, holding.rule.name


def _rich(position: Position, made: tuple[Made, ...], usable: Usable, use: RuleUse) -> Position:
    """With all that the use could cost, and the stratagems of its own phase."""
    turn = position.turn
    same = (m.use for m in made if m.stratagem and m.use.made == use.made)
    earlier = turn.stratagems if use.made == turn.tick else ()
    stratagems = (*earlier, *(Use(each.rule, each.side, each.unit) for each in same))
    position = replace(position, turn=replace(turn, cp=BySide(_PLENTY, _PLENTY), stratagems=stratagems))
    for token in {each.token for each in usable.clause.every() if each.token}:
        position = with_tokens(position, use.side, token, _PLENTY)
    return position
