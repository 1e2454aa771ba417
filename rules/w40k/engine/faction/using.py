"""A faction rule's moment, step by step: what acts unasked, what is offered, and the use of a rule."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from msgspec.structs import replace

from rules.core.notation import dice_of
from rules.core.stored import Side, opponent
from rules.w40k.abilities.condition_wording import so_many
from rules.w40k.abilities.grants import holds_sets, lines_of
from rules.w40k.abilities.in_force import roll_bonus, rolled_again
from rules.w40k.engine.decisions import PASS, Choice, Decision, DiceToRoll, Option
from rules.w40k.engine.faction.acts import DoAct, add_tokens
from rules.w40k.engine.faction.offers import (
    Offer,
    cost_violations,
    cost_words,
    is_automatic,
    is_reminder,
    name_of,
    offers_among,
    offers_at,
    price_of,
    rolls_first,
    targets_of_stratagem,
    usable_now,
    way_words,
)
from rules.w40k.engine.phases.command import leadership
from rules.w40k.engine.steps import Ask, Event, Flow, OptionalThrow, Step
from rules.w40k.engine.stratagems import pay
from rules.w40k.rulings.conditions import Judge
from rules.w40k.rulings.holders import holding_of
from rules.w40k.rulings.questions import (
    QuestioningJudge,
    asks_of,
    open_questions,
    questions_in,
    told,
    with_answer,
)
from rules.w40k.rulings.rule_results import deeds_of, with_use
from rules.w40k.rulings.rule_uses import Happened, Usable, is_held, open_modes, rules_in
from rules.w40k.state.position import Position
from rules.w40k.state.rules import TIMES, Clause, Moment
from rules.w40k.state.turn import RuleUse
from rules.w40k.state.units import Unit

_AT_ONCE: tuple[Moment, ...] = ("targeted", "falling_back", "declared_charge", "destroyed", "shock_step")
"""What follows these depends on the answer, so their offers cannot wait."""
_WORDS: dict[Moment, str] = {
    "muster": "The armies muster",
    "formations": "The armies are about to deploy",
    "deployed": "Both armies have deployed",
    "battle_start": "The battle begins",
    "round_start": "The round begins",
    "round_end": "The round ends",
    "turn_start": "The turn begins",
    "turn_end": "The turn ends",
    "start": "The {phase} phase begins",
    "during": "It is the {phase} phase",
    "end": "The {phase} phase ends",
    "shock_step": "Battle-shock is about to be rolled",
    "selected": "{unit} is chosen",
    "moved": "{unit} has moved",
    "ended_move": "{unit} has moved",
    "moved_over": "{unit} has moved over {other}",
    "falling_back": "{unit} is about to fall back",
    "fell_back": "{unit} has fallen back",
    "arrived": "{unit} has arrived",
    "disembarked": "{unit} has got out",
    "declared_charge": "{unit} declares a charge",
    "charged": "{unit} has charged",
    "attacked": "{unit} has attacked",
    "killed_model": "{unit} has destroyed models of {other}",
    "killed_character": "{unit} has destroyed a character of {other}",
    "halved_unit": "{unit} has taken {other} below half strength",
    "killed_unit": "{unit} has destroyed {other}",
    "targeted": "{other} targets {unit}",
    "was_attacked": "{other} has attacked {unit}",
    "lost_wounds": "{unit} has lost wounds",
    "lost_models": "{unit} has lost models",
    "destroyed": "{unit} has lost a model for good",
    "passed_shock": "{unit} has passed its battle-shock roll",
    "failed_shock": "{unit} has failed its battle-shock roll",
    "stratagem": "{unit} has had a stratagem",
}


def faction_steps(position: Position, happened: tuple[Happened, ...]) -> Iterator[Step]:
    """Whatever acts unasked comes first, and each time the player whose turn it is goes first."""
    side = position.turn.side if position.turn.round else position.turn.first
    sides = (side, opponent(side)) if happened else ()
    if all(each.at in TIMES for each in happened) and questions_in(rules_in(position)):
        yield RuleQuestions()
    yield from (Unasked(each, moment) for moment in happened for each in sides)
    yield from (OfferRules(each, happened) for each in sides)


def moment_words(position: Position, happened: Happened) -> str:
    others = " and ".join(name_of(position, each) for each in happened.others)
    words = _WORDS[happened.at]
    if happened.at == "destroyed" and not position.unit(happened.subject).living:
        words = "{unit} is destroyed"
    return words.format(
        unit=name_of(position, happened.subject), other=others, phase=position.turn.phase.capitalize()
    )


def offer_words(position: Position, offer: Offer, use: RuleUse) -> str:
    cost, holder = cost_words(position, offer.usable, use), offer.usable.holding.unit
    who = ", ".join(filter(None, (holder.title if holder else "", way_words(position, offer.usable, use))))
    proviso = f", if {' and '.join(offer.provided)}" * bool(offer.provided)
    return offer.title + f" ({cost})" * bool(cost) + f": {who}" * bool(who) + proviso


def _usable(position: Position, use: RuleUse) -> Usable | None:
    """None if the player has switched the rule off, or taken a unit out of the game."""
    holding, known = holding_of(position, use), {"", *(unit.id for unit in position.units)}
    return (
        Usable(holding, use.clause, use.subject, use.other)
        if holding and {use.subject, use.other} <= known
        else None
    )


class Unasked(Event, frozen=True):
    """Tells the reminders, and uses whatever leaves nothing to choose."""

    side: Side
    happened: Happened

    def run(self, flow: Flow) -> None:
        position, holders = flow.position, dict[tuple[str, str], set[str]]()
        found = list(usable_now(position, self.side, self.happened))
        # A rule for writing the list is no news once the battle is about to start.
        for usable, _ in found if self.happened.at != "muster" else ():
            if is_reminder(usable):
                text = ". ".join(each.reminder.rstrip(".") for each in usable.clause.every() if each.reminder)
                whose = holders.setdefault((usable.holding.rule.name, text), set())
                whose.add(usable.holding.unit.title if usable.holding.unit else "")
        for (name, text), whose in holders.items():
            who = (min(whose) if len(whose) == 1 else "") or position.name_of(self.side)
            flow.say(f"Reminder for {who}, {name}: {text}", "rule")
        sure = [each for each in found if is_automatic(*each)]
        offers = offers_among(position, self.happened, sure)
        flow.then(*(UseRule(each.default, self.happened, unasked=True) for each in offers))


class OfferRules(Ask, frozen=True):
    """All of one player's offers at a moment. It stays on the agenda while they take any."""

    side: Side
    happened: tuple[Happened, ...]

    def decision(self, position: Position) -> Decision | None:
        offers = offers_at(position, self.side, self.happened)
        # One that is open all phase, and may not even apply, waits beside the player's next choice.
        if all(each.provided and each.happened.at == "during" for each in offers):
            return None
        options = [
            Option(offer_words(position, o, o.default), Choice("rule", use=o.default), o.default.unit)
            for o in offers
        ]
        timed = [each for each in offers if each.happened.at != "during"]
        pressing = {o.name for o in timed if o.free_choice or o.happened.at in _AT_ONCE}
        default = next((Choice("rule", use=o.default) for o in timed if o.free_choice and o.harmless), PASS)
        moment = (timed or offers)[0].happened
        own = moment.subject and position.unit(moment.subject).side == self.side
        return Decision(
            "rules",
            self.side,
            f"{moment_words(position, moment)}. Use a rule?",
            "",
            (*options, Option("Go on", PASS)),
            default,
            moment.subject if own and position.unit(moment.subject).living else "",
            joins=bool(moment.subject),
            lingers=tuple(dict.fromkeys(each.name for each in offers if each.name not in pressing)),
            recurs=tuple(dict.fromkeys(each.name for each in offers if each.recurs)),
        )

    def decide(self, flow: Flow, choice: Choice) -> None:
        later = (each for each in self.happened if each.at not in (*_AT_ONCE, "during"))
        flow.open = tuple(dict.fromkeys((*flow.open, *later)))


class Reopen(Event, frozen=True):
    """Using one rule, whatever it leads to, leaves the others of its moment on offer."""

    happened: tuple[Happened, ...] = ()

    def run(self, flow: Flow) -> None:
        flow.open = tuple(dict.fromkeys((*self.happened, *flow.open)))


class UseRule(Event, frozen=True):
    """Pays for it, and goes on to its roll and its acts."""

    use: RuleUse
    happened: Happened
    unasked: bool = False

    def run(self, flow: Flow) -> None:
        position, use = flow.position, self.use
        if (usable := _usable(position, use)) is None:
            return
        if self.unasked and (cost_violations(position, usable, use) or not is_held(Judge(position), usable)):
            return
        clause, holder, cost = usable.clause, usable.holding.unit, price_of(position, usable, use)
        chosen = clause.with_modes(use.modes)
        paid = [so_many(each.spend, each.token) for each in chosen if each.spend]
        for each in (each for each in chosen if each.spend):
            add_tokens(flow, use, each.token, -each.spend)
        if stratagem := usable.holding.rule.is_stratagem(clause):
            on = [unit.id for unit in targets_of_stratagem(position, usable, use)]
            paid.insert(0, pay(flow, use.rule, use.side, cost, on))
        elif cp := min(cost.cp, position.turn.cp.of(use.side)):
            flow.set_turn(cp=position.turn.cp.plus(use.side, -cp))
            paid.insert(0, f"{cp} CP")
        player, way = position.name_of(use.side), way_words(position, usable, use)
        text = f"{holder.title if holder else player} uses {clause.name or use.rule}"
        if stratagem and holder:
            text = f"{player} uses {use.rule} on {holder.title}"
        text += f" ({way})" * bool(way) + f" for {' and '.join(paid)}" * bool(paid)
        flow.say(text, "stratagem" if stratagem else "rule", "" if self.unasked else use.unit, side=use.side)
        flow.then(RuleRoll(use, self.happened) if clause.roll else Enact(use, self.happened))


def _leadership_need(unit: Unit) -> int:
    return leadership(unit) - roll_bonus(unit, "leadership")


class RuleRoll(OptionalThrow, frozen=True):
    use: RuleUse
    happened: Happened

    def _tested(self, position: Position, clause: Clause) -> Unit | None:
        """The unit whose Leadership is rolled against."""
        use = self.use
        theirs = (*use.targets, *([use.other] if clause.to == "other" else []), use.subject, use.other)
        names = (use.unit, *use.targets, use.subject) if clause.roll == "leadership" else theirs
        units = {unit.id: unit for unit in position.units if unit.living}
        return next((units[name] for name in names if name in units), None)

    def dice(self, position: Position) -> DiceToRoll | None:
        if (usable := _usable(position, self.use)) is None:
            return None
        clause, name = usable.clause, self.use.rule
        if not clause.roll.endswith("leadership"):
            dice = dice_of(clause.roll)
            need = clause.on[0] - dice.plus if len(clause.on) == 1 and dice.count == 1 else None
            why, summed = f"{name}, {dice}", not rolls_first(clause)
            return DiceToRoll(
                "rule", self.use.side, dice.count, name, "", "", dice.sides, summed, need, why, joins=True
            )
        if (unit := self._tested(position, clause)) is None:
            return None
        need, prompt = _leadership_need(unit), f"{name}: Leadership roll for {unit.title}"
        roll = DiceToRoll("leadership", unit.side, 2, prompt, "01.06", summed=True, need=need, joins=True)
        good, bonus = tuple(range(max(2, need), 13)), roll_bonus(unit, "leadership")
        why = f"{name}: Ld {leadership(unit)}+" + (f", {bonus:+} to the roll" if bonus else "")
        return replace(roll, why=why, good=good, reroll=rolled_again(unit, "leadership", range(2, 13), good))

    def rolled(self, flow: Flow, faces: tuple[int, ...]) -> None:
        if (usable := _usable(flow.position, self.use)) is None:
            return
        clause = usable.clause
        if clause.roll.endswith("leadership"):
            unit = self._tested(flow.position, clause)
            result = int(unit is not None and sum(faces) >= _leadership_need(unit))
            flow.say(f"The Leadership roll {'passes' if result else 'fails'}")
        else:
            result = sum(faces) + dice_of(clause.roll).plus
            flow.say(f"It rolls {', '.join(map(str, sorted(faces))) if rolls_first(clause) else result}")
        use = replace(self.use, rolled=result)
        flow.then(PickModes(use, self.happened, faces) if rolls_first(clause) else Enact(use, self.happened))


def _dice_suffice(modes: Sequence[Clause], faces: tuple[int, ...]) -> bool:
    return holds_sets(Counter(faces), tuple(mode.needs for mode in modes if mode.needs))


class PickModes(Ask, frozen=True):
    """The modes that a roll of several dice allows. An option's `targets` are their names."""

    use: RuleUse
    happened: Happened
    faces: tuple[int, ...]

    def decision(self, position: Position) -> Decision | None:
        if (usable := _usable(position, self.use)) is None:
            return None
        modes = open_modes(Judge(position), usable)
        sets = (each for size in range(usable.clause.choose, 0, -1) for each in combinations(modes, size))
        met = [tuple(mode.name for mode in each) for each in sets if _dice_suffice(each, self.faces)]
        # Nobody takes fewer than the dice allow.
        fullest = [each for each in met if not any(set(each) < set(other) for other in met)]
        if not fullest:
            return None
        options = tuple(Option(" and ".join(each), Choice("modes", targets=each)) for each in fullest)
        prompt = f"{self.use.rule}: rolled {', '.join(map(str, sorted(self.faces)))}. Choose what they give"
        return Decision("rule_modes", self.use.side, prompt, "", options, options[0].choice, use=self.use)

    def decide(self, flow: Flow, choice: Choice) -> None:
        flow.say(f"{self.use.rule}: {' and '.join(choice.targets)}", "rule", side=self.use.side)
        flow.then(Enact(replace(self.use, modes=choice.targets), self.happened))

    def skip(self, flow: Flow) -> None:
        flow.say(f"The dice give nothing for {self.use.rule}")
        flow.then(Enact(self.use, self.happened))


class Enact(Event, frozen=True):
    """Puts its effects in force, and then does its acts in order."""

    use: RuleUse
    happened: Happened

    def run(self, flow: Flow) -> None:
        use = self.use
        if (usable := _usable(flow.position, use)) is None:
            return
        after = with_use(flow.position, use)
        deeds = list(deeds_of(judge := QuestioningJudge(after), use))
        if judge.open:
            flow.then(RuleQuestion(*next(iter(judge.open))), self)
            return
        flow.position = after
        for line in lines_of(usable.clause, use.modes, use.rolled):
            if line[-1].reminder:
                flow.say(f"Left to you: {line[-1].reminder.rstrip('.')}")
        flow.then(*(DoAct(use, deed, self.happened) for deed in deeds))
        if any(asks_of(usable.clause)):
            flow.then(RuleQuestions())


class RuleQuestions(Event, frozen=True):
    """Asks each open question on which an effect now hangs."""

    def run(self, flow: Flow) -> None:
        flow.then(*(RuleQuestion(*each) for each in open_questions(flow.position)))


class RuleQuestion(Ask, frozen=True):
    side: Side
    question: str

    def decision(self, position: Position) -> Decision | None:
        if told(position, self.side, self.question) is not None:
            return None
        rule = questions_in(rules_in(position)).get(self.question, "A rule")
        options = Option("No", Choice("no")), Option("Yes", Choice("yes"))
        prompt = f"{rule} asks: is it so that {self.question}? You can change your answer at any time"
        return Decision("rule_question", self.side, prompt, "", options, options[0].choice, joins=True)

    def decide(self, flow: Flow, choice: Choice) -> None:
        flow.then(Tell(self.side, self.question, choice.key == "yes"))


class Tell(Event, frozen=True):
    """Gives or changes an answer, or with None, takes it back."""

    side: Side
    question: str
    yes: bool | None

    def run(self, flow: Flow) -> None:
        flow.position = with_answer(flow.position, self.side, self.question, self.yes)
        answer = {True: "says that", False: "denies that", None: "leaves it open whether"}[self.yes]
        flow.say(f"{flow.position.name_of(self.side)} {answer} {self.question}", "rule", side=self.side)
