"""Which faction rules a player may use at a moment, in which ways, and at what price."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from msgspec import Struct
from msgspec.structs import replace

from rules.core.pieces import Violation
from rules.core.stored import InputError, Side
from rules.w40k.abilities.condition_wording import so_many
from rules.w40k.abilities.grants import lines_of
from rules.w40k.abilities.sense import conditions_in, conditions_of
from rules.w40k.engine.faction.acts import can_do
from rules.w40k.engine.stratagems import Price, is_discount, price
from rules.w40k.rulings.conditions import Judge
from rules.w40k.rulings.holders import holding_of
from rules.w40k.rulings.objectives import control, models_in_range
from rules.w40k.rulings.questions import QuestioningJudge
from rules.w40k.rulings.ranges import in_the_fight
from rules.w40k.rulings.regions import told_places
from rules.w40k.rulings.rule_results import deeds_of
from rules.w40k.rulings.rule_uses import (
    Happened,
    Usable,
    candidates_at,
    cp_cost,
    moments_of,
    open_modes,
    picker_of,
    rules_in,
    stratagem_bars,
    usable_at,
    use_violations,
)
from rules.w40k.state.position import Position
from rules.w40k.state.rules import PICKED, TIMES, Clause
from rules.w40k.state.turn import RuleUse
from rules.w40k.state.units import Unit


class Offer(Struct, frozen=True):
    """A clause that is legal and affordable now, for one holder."""

    usable: Usable
    happened: Happened
    default: RuleUse
    """A sensible way to use it."""
    provided: tuple[str, ...] = ()
    """Open questions. By using it, the player says that they are so this time."""

    @property
    def name(self) -> str:
        return self.usable.holding.rule.name

    @property
    def title(self) -> str:
        """Its clause's own name, if it has one."""
        return self.usable.clause.name or self.name

    @property
    def free_choice(self) -> bool:
        """It costs nothing and waits only for a pick or a mode, so a player would not want to miss it."""
        clause = self.usable.clause
        return not self.usable.costs and not self.provided and bool(clause.modes or clause.to in PICKED)

    @property
    def recurs(self) -> bool:
        """It is offered again at the end of every phase."""
        return self.happened.at == "end" and not self.usable.clause.phase

    @property
    def harmless(self) -> bool:
        """Its default costs nothing, risks nothing and moves nothing."""
        clause = self.usable.clause
        chosen = [line[-1] for line in lines_of(clause, self.default.modes, None)]
        paid = any(each.cp or each.spend or each.may for each in chosen)
        return not (paid or clause.is_voluntary or self.provided or (self.usable.costs and not clause.modes))


def rolls_first(clause: Clause) -> bool:
    """Its modes are chosen once the dice show which of them can be."""
    return any(mode.needs for mode in clause.modes)


def is_automatic(usable: Usable, provided: tuple[str, ...]) -> bool:
    rolled = rolls_first(usable.clause) and not (
        usable.costs or usable.clause.may or usable.clause.to in PICKED
    )
    return (usable.automatic or rolled) and not provided


def is_reminder(usable: Usable) -> bool:
    return not usable.clause.acts and not usable.costs


def usable_now(
    position: Position, side: Side, happened: Happened
) -> Iterator[tuple[Usable, tuple[str, ...]]]:
    """Each with the open questions that it hangs on."""
    known = {unit.id for unit in position.units}
    subjects = {"", *known} if happened.at in TIMES else known
    if happened.at not in moments_of(rules_in(position)) or happened.subject not in subjects:
        return
    happened = replace(happened, others=tuple(each for each in happened.others if each in known))
    judge = QuestioningJudge(position)
    sure = list(usable_at(judge, side, happened))
    yield from ((usable, ()) for usable in sure)
    if judge.open:
        hopeful = QuestioningJudge(position, supposed=True)
        for usable in [each for each in usable_at(hopeful, side, happened) if each not in sure]:
            asked = (each.ask for each in conditions_of(usable.clause) if (side, each.ask) in hopeful.open)
            yield usable, tuple(dict.fromkeys(asked))


def offers_at(position: Position, side: Side, happened: Sequence[Happened], rule: str = "") -> list[Offer]:
    """Those that are left to the player, or only those of one rule."""
    offers: list[Offer] = []
    for moment in happened:
        found = (each for each in usable_now(position, side, moment) if not is_automatic(*each))
        offers += offers_among(position, moment, (e for e in found if rule in ("", e[0].holding.rule.name)))
    return offers


def offers_among(
    position: Position, happened: Happened, found: Iterable[tuple[Usable, tuple[str, ...]]]
) -> Iterator[Offer]:
    """Those that can be paid for, and would come to something."""
    judge = QuestioningJudge(position, supposed=True)
    for usable, provided in found:
        clause, side = usable.clause, usable.holding.side
        if is_reminder(usable) or _stowed(usable) or (clause.at == "stratagem" and is_discount(clause)):
            continue
        judge.open.clear()
        if use := next(_uses(judge, usable, happened), None):
            picker = picker_of(clause, use.modes)
            asked = (
                each.ask
                for each in conditions_in(picker.among if picker else None)
                if (side, each.ask) in judge.open
            )
            yield Offer(usable, happened, use, tuple(dict.fromkeys((*provided, *asked))))


def _stowed(usable: Usable) -> bool:
    """A unit in a transport takes no stratagem but one that is meant for passengers (18.02)."""
    unit, clause = usable.holding.unit, usable.clause
    if unit is None or unit.place != "embarked" or not usable.holding.rule.is_stratagem(clause):
        return False
    meant = any("embarked" in each.state for each in conditions_of(clause))
    return not meant and not any(act.kind == "disembark" for each in clause.every() for act in each.do)


def targets_of_stratagem(position: Position, usable: Usable, use: RuleUse) -> list[Unit]:
    """Its player's units that it is used on: its holder first, then any picks that are targets."""
    holder = usable.holding.unit
    picked = [unit for unit in position.units if unit.id in use.targets and unit.side == use.side]
    if holder is None:
        return picked
    return [holder, *(unit for unit in picked if usable.holding.rule.targets_picks and unit.id != holder.id)]


def price_of(position: Position, usable: Usable, use: RuleUse) -> Price:
    cp = cp_cost(usable, use.modes)
    if not usable.holding.rule.is_stratagem(usable.clause):
        return Price(cp)
    return price(position, use.rule, cp, next(iter(targets_of_stratagem(position, usable, use)), None))


def cost_violations(position: Position, usable: Usable, use: RuleUse) -> list[Violation]:
    found = use_violations(position, usable, use.modes, price_of(position, usable, use).cp)
    if usable.holding.rule.is_stratagem(usable.clause):
        for unit in targets_of_stratagem(position, usable, use):
            found += stratagem_bars(position, use.rule, 0, use.side, unit)
    return list(dict.fromkeys(found))


def _for_no_fight(position: Position, clause: Clause) -> bool:
    """It only lasts through a Fight phase in which nobody fights."""
    # A mark that outlasts it only notes that it has been used.
    notes = (each for each in clause.plus if not each.do and all(e.kind == "mark" for e in each.effects))
    acting = set(clause.every()) - set(notes if clause.effects else ())
    brief = all(each.until in (None, "phase", "attacks") and not each.do for each in acting)
    if position.turn.phase != "fight" or clause.at not in ("start", "during") or not brief:
        return False
    return not any(unit.on_table and in_the_fight(position, unit) for unit in position.units)


def _comes_to_something(judge: Judge, usable: Usable, use: RuleUse, happened: Happened) -> bool:
    clause = usable.clause
    if not clause.acts or rolls_first(clause):
        return True
    if _for_no_fight(judge.position, clause):
        return False
    for rolled in dict.fromkeys(each.on[0] if each.on else None for each in clause.every()):
        acting = [line[-1] for line in lines_of(clause, use.modes, rolled)]
        idle = any(mode.name in use.modes and not mode.acts for mode in clause.modes)
        if idle or any(each.effects or (each.to == "objective" and not each.do) for each in acting):
            return True
        tried = replace(use, rolled=rolled)
        if any(can_do(judge.position, tried, deed, happened) for deed in deeds_of(judge, tried)):
            return True
    return False


def _picks(judge: Judge, usable: Usable, modes: tuple[str, ...], happened: Happened) -> Iterator[str]:
    """What it may pick to some purpose: the dearest unit first, or the objective that it stands on."""
    position, holder = judge.position, usable.holding.unit
    units = {unit.id: unit for unit in position.units}

    def rank(name: str) -> tuple[bool, float]:
        if unit := units.get(name):
            return unit.on_table, unit.points * len(unit.living) / len(unit.models)
        held = control(position)[name]
        return bool(holder and name in models_in_range(position.terrain, holder)), len(held.units)

    for name in sorted(candidates_at(judge, usable, modes, happened), key=rank, reverse=True):
        use = usable.use(position.turn, (name,), modes)
        if not cost_violations(position, usable, use) and _comes_to_something(judge, usable, use, happened):
            yield name


def _held_for_good(position: Position, usable: Usable, mode: Clause) -> bool:
    """The whole army has that mode for the battle already, by this rule or another."""
    clause = usable.clause
    if (clause.to, clause.until) != ("friends", "battle") or mode.do:
        return False
    uses = (use for use in position.turn.uses if use.side == usable.holding.side and mode.name in use.modes)
    given = (
        held.rule.clauses[use.clause] for use in uses if not use.ended and (held := holding_of(position, use))
    )
    return any(
        (c.to, c.until, c.among) == ("friends", "battle", clause.among) and mode in c.modes for c in given
    )


def _uses(judge: Judge, usable: Usable, happened: Happened) -> Iterator[RuleUse]:
    """One for each mode, or for the clause, with as many picks and further modes as it may have."""
    position, clause = judge.position, usable.clause
    if use_violations(position, usable, price=0):
        return
    modes_left = () if rolls_first(clause) else open_modes(judge, usable)
    names = [mode.name for mode in modes_left if not _held_for_good(position, usable, mode)]
    sets: Iterator[tuple[str, ...]] = iter([()])
    if clause.modes and not rolls_first(clause):
        sets = (
            each
            for size in range(min(clause.choose, len(names)), 0, -1)
            for each in combinations(names, size)
        )
    for modes in sets:
        if picker := picker_of(clause, modes):
            picks = _picks(judge, usable, modes, happened)
            if targets := tuple(name for _, name in zip(range(picker.count), picks, strict=False)):
                yield usable.use(position.turn, targets, modes)
        elif not cost_violations(position, usable, use := usable.use(position.turn, (), modes)):
            yield from [use] * _comes_to_something(judge, usable, use, happened)


def ways_of(position: Position, offer: Offer) -> list[RuleUse]:
    """Each legal set of modes with its default picks, the default first."""
    return list(_uses(QuestioningJudge(position, supposed=True), offer.usable, offer.happened))


def picks_of(position: Position, offer: Offer, modes: tuple[str, ...]) -> list[str]:
    return list(_picks(QuestioningJudge(position, supposed=True), offer.usable, modes, offer.happened))


def choice_violations(position: Position, offer: Offer, use: RuleUse) -> list[Violation]:
    """What is wrong with its modes and picks. Raises InputError for those that mean nothing."""
    usable, judge = offer.usable, QuestioningJudge(position, supposed=True)
    clause, found = usable.clause, cost_violations(position, offer.usable, use)
    most = 0 if rolls_first(clause) else min(clause.choose, len(clause.modes))
    if not set(use.modes) <= {mode.name for mode in clause.modes} or bool(use.modes) != bool(most):
        raise InputError(f"That is not a way to use {use.rule}")
    if len(use.modes) > most or not set(use.modes) <= {mode.name for mode in open_modes(judge, usable)}:
        found.append(Violation("", f"{use.rule} cannot be used in that way now"))
    picker, known = picker_of(clause, use.modes), {*control(position), *(unit.id for unit in position.units)}
    if bool(picker) != bool(use.targets) or not set(use.targets) <= known:
        raise InputError(f"That is not a pick for {use.rule}")
    if picker and len(use.targets) > picker.count:
        found.append(Violation("", f"{use.rule} picks at most {picker.count}"))
    allowed = candidates_at(judge, usable, use.modes, offer.happened)
    barred = (name_of(position, each) for each in use.targets if each not in allowed)
    return found + [Violation("", f"{use.rule} cannot pick {each}") for each in barred]


def name_of(position: Position, pick: str) -> str:
    titles = (unit.title for unit in position.units if unit.id == pick)
    return next(titles, "") or (place.name if (place := told_places(position).get(pick)) else pick)


def cost_words(position: Position, usable: Usable, use: RuleUse) -> str:
    """Such as "1 CP" or "once a battle". Nothing if it is free."""
    clause, cp = usable.clause, price_of(position, usable, use).cp
    chosen = clause.with_modes(use.modes)
    words = [f"{cp} CP"] * bool(cp or usable.holding.rule.is_stratagem(clause))
    words += (so_many(each.spend, each.token) for each in chosen if each.spend)
    few = [each for each in chosen if each.limit == "battle" and position.turn.round]
    return ", ".join(words + ["once a battle" if each.times == 1 else "limited uses" for each in few[:1]])


def way_words(position: Position, usable: Usable, use: RuleUse) -> str:
    """Its modes and whom it is aimed at, apart from its holder."""
    reach = {each.to for each in usable.clause.every()}
    answered = (getattr(use, key) for key in ("subject", "other") if key in reach)
    named = (
        name_of(position, each)
        for each in (*use.targets, *answered)
        if each and (use.targets or each != use.unit)
    )
    return ", ".join(dict.fromkeys((*use.modes, *named)))
