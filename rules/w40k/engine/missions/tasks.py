"""When missions have business, and in what order it is done.

`begin` queues a moment's tasks in the position. `pending` says what the next one asks, and `answer` does it.
"""

from collections.abc import Callable

from msgspec.structs import replace

from rules.core.stored import SIDES, InputError, Side, opponent
from rules.record.node import Action
from rules.w40k.engine import clock
from rules.w40k.engine.missions import hands, questions
from rules.w40k.engine.missions.actions import completed, offers, operations, start_action
from rules.w40k.engine.missions.awards import Verdict, add_award, verdicts, with_verdicts
from rules.w40k.engine.missions.facts import Facts, stand_of
from rules.w40k.engine.missions.questions import Business, Outcome, Question, one_of
from rules.w40k.state.missions import Award, Kill, Moment, Task, TaskKind, Things
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Hold

MOST_COUNTED = 10
Say = Callable[[Question], tuple[str, ...] | None]
"""Gives the player's answer, or None if they have none."""


def _settled(position: Position) -> bool:
    """The engine settles who holds each objective. Without it, they are held as the models stand."""
    return position.agenda is not None


def begin(position: Position, moment: Moment) -> Position:
    return _queued(*_business(position, moment)) if position.missions.cards else position


def _business(position: Position, moment: Moment) -> tuple[Position, tuple[Task, ...]]:
    active = position.turn.side
    both = active, opponent(active)
    tasks: list[Task] = []
    match moment:
        case "muster":
            tasks = [Task("approach", side) for side in SIDES]
        case "battle_start":
            tasks = [Task("approach", side) for side in SIDES]
            tasks += [task for side in SIDES for task in _choices(position, side, moment)]
        case "turn_start":
            position = new_turn(position)
            tasks = [Task("approach", active), *_choices(position, active, moment)]
        case "command_start":
            tasks = [Task("draw", active)] * hands.DRAWN_CARDS
        case "command_end":
            tasks = [*_scorings(position, active, moment), Task("swap", active)]
        case "turn_end":
            position, tasks = completed(position, settled=_settled(position))
            tasks += _choices(position, active, moment)
            tasks += [task for side in both for task in _scorings(position, side, moment)]
            tasks.append(Task("discard", active))
        case "battle_end":
            tasks = [task for side in SIDES for task in _scorings(position, side, moment)]
    return position, tuple(tasks)


def next_phase(position: Position, say: Say = lambda _: None) -> Position:
    """The next phase of a game that is planned or recorded, with no engine to stop and ask.

    The phase that ends is scored. The draws and choices of a turn that begins are left pending, and are
    put to `say` as its Command phase ends.
    """
    if not position.missions.cards or position.turn.finished:
        return clock.next_phase(position)
    ending = position.turn.phase
    position = _queued(replace(position, agenda=None), position.missions.tasks * (position.agenda is None))
    while ending == "command" and (ask := pending(position)) and (chosen := say(ask)) is not None:
        position, _ = answer(position, chosen)
    waiting = position.missions.tasks
    if ending == "command":
        position = _unattended(begin(position, "command_end"), say)
    elif ending == "end":
        position = _unattended(begin(_with_actions(position, say), "turn_end"), say)
    position = clock.next_phase(position)
    if position.turn.finished:
        return _unattended(begin(position, "battle_end"), say)
    if position.turn.phase == "command":
        waiting = ()
        moments: tuple[Moment, ...] = ("battle_start", "turn_start", "command_start")
        for moment in moments[ending != "deployment" :]:
            position, tasks = _business(position, moment)
            waiting += tasks
    return _queued(position, waiting)


def _with_actions(position: Position, say: Say) -> Position:
    """No position shows an action, so the player is asked while any unit could have started one."""
    side = position.turn.side
    while True:
        idle = (unit for unit in position.on_table(side) if not unit.activity.charged)
        open_to = {
            f"{unit.id} {offer.id}": (unit, offer)
            for unit in idle
            for offer in offers(position, unit.id)
            if not offer.violations
        }
        options = {key: f"{offer.label}, by {unit.title}" for key, (unit, offer) in open_to.items()}
        which = "other action" if position.missions.attempts else "action"
        ask = Question("choose", side, f"Which {which} did you start in this turn, if any?", options, 0, 1)
        if not options or not (chosen := say(ask)):
            return position
        unit, offer = open_to[chosen[0]]
        position, _ = start_action(position, unit.id, offer.id)


def _unattended(position: Position, say: Say) -> Position:
    """Nothing is swapped or discarded. A line that nobody can judge goes on the sheet, to be changed."""
    while ask := pending(position):
        chosen = say(ask) if ask.kind in ("doubt", "choose", "remove") else None
        if ask.kind == "doubt" and chosen is None:
            task = position.missions.tasks[0]
            when = 0 if task.moment == "battle_end" else position.turn.round
            group = position.missions.card(task.card).kind
            position = add_award(position, Award("new", ask.side, group, task.card, when, why=ask.text))
        usual = () if ask.kind in ("swap", "discard") else ask.suggested
        position, _ = answer(position, usual if chosen is None else chosen)
    return position


def pending(position: Position) -> Question | None:
    _, question = _next(position, position.missions.tasks)
    return question.ask if question else None


def answer(position: Position, chosen: tuple[str, ...]) -> tuple[Position, Action]:
    tasks, question = _next(position, position.missions.tasks)
    if question is None:
        raise InputError("the missions are not waiting for anything")
    ask, chosen = question.ask, tuple(dict.fromkeys(chosen))
    if unknown := set(chosen) - ask.options.keys():
        raise InputError(f'"{min(unknown)}" is not one of the choices')
    if not ask.least <= len(chosen) <= ask.most:
        wanted = ask.least if ask.least == ask.most else f"from {ask.least} to {ask.most}"
        raise InputError(f"choose {wanted}, not {len(chosen)}")
    outcome = question.resolve(chosen)
    kind = "score" if outcome.position.missions.awards != position.missions.awards else "mission"
    action = Action(kind, f"{position.name_of(ask.side)} {outcome.text}", ask.side)
    return _queued(outcome.position, outcome.then + tasks[1:]), action


def take_card(position: Position, side: Side, card: str) -> Position:
    """Puts a secondary straight into a hand. Any choice that it calls for is then pending."""
    position, tasks = hands.in_hand(position, side, card)
    return _queued(position, tasks + position.missions.tasks)


def forecast(position: Position, side: Side, moment: Moment = "turn_end") -> list[Award]:
    """What the player would score, within the caps, if that moment came with the models where they are.

    Before the battle, the turn is taken to be their first. A line that would ask them is worth 0.
    """
    if position.turn.round == 0:
        position = replace(position, turn=replace(position.turn, round=1, side=side))
    if moment == "turn_end":
        position, tasks = completed(position, settled=False)
        position = _queued(position, (*tasks, *_choices(position, position.turn.side, moment)))
        while ask := pending(position):
            position, _ = answer(position, ask.suggested)
    facts, earlier = Facts(position, side), len(position.missions.awards)
    for card in position.missions.in_play(side):
        position = with_verdicts(position, side, card, moment, verdicts(facts, card, moment, {}))
    return list(position.missions.awards[earlier:])


def _choices(position: Position, side: Side, moment: Moment) -> list[Task]:
    due = operations(position.missions, side, moment)
    return [task for card, each in due for task in questions.choice_tasks(position, side, card, each)]


def _scorings(position: Position, side: Side, moment: Moment) -> list[Task]:
    return [Task("score", side, card.id, moment=moment) for card in position.missions.in_play(side)]


def new_turn(position: Position) -> Position:
    """With what the cards must remember of how the turn began."""
    missions, turn = position.missions, position.turn
    facts = Facts(position, turn.side, settled=_settled(position))
    known = {kill.id: kill for kill in missions.kills}
    lost = [t.id for whose in ("friend", "enemy") for t in facts.find(Things(whose, ("destroyed",)))]
    opening = turn.round <= 1 and turn.side == turn.first  # Every objective begins uncontrolled (14.02).
    ended = ("turn",), ("turn", "round")
    missions = replace(
        missions,
        tags=tuple(tag for tag in missions.tags if tag.lasts not in ended[tag.side == turn.side]),
        attempts=(),
        stands=tuple(stand_of(position.terrain, unit) for unit in position.units),
        held=tuple(Hold(name, side) for name, side in facts.holders.items() if side and not opening),
        kills=(),
        last_kills=tuple(known.get(unit, Kill(unit)) for unit in lost if missions.stands),
    )
    return replace(position, missions=missions)


def _score(position: Position, task: Task) -> Business | None:
    missions, side = position.missions, task.side
    card = missions.card(task.card)
    if card not in missions.in_play(side):
        return None
    facts = Facts(position, side, settled=_settled(position))
    found = verdicts(facts, card, task.moment, dict(task.answers))
    if doubtful := next((verdict for verdict in found if verdict.doubt), None):
        return _put_to_player(position, task, doubtful)
    if not found:
        return None
    scored = with_verdicts(position, side, card, task.moment, found)
    earned, vp = sum(each.vp for each in found), scored.turn.vp.of(side) - position.turn.vp.of(side)
    worth = f"{vp} VP for {card.name}" + (f" ({earned - vp} more are over a cap)" if vp < earned else "")
    why = " ".join(each.why for each in found)
    if card.kind == "primary" or missions.hand(side).approach != "tactical":
        return Business(
            Question("score", side, f"Score {worth}. {why}"), lambda _: Outcome(scored, f"scores {worth}")
        )

    def resolve(chosen: tuple[str, ...]) -> Outcome:
        if chosen == ("keep",):
            return Outcome(position, f"keeps {card.name} for later")
        return Outcome(hands.discarded(scored, side, (card.id,)), f"scores {worth}")

    options = {"score": "Score and discard", "keep": "Keep it for later"}
    return Business(
        one_of("achieve", side, f"Score {worth}? {why}", options, "score" if vp else "keep"), resolve
    )


def _put_to_player(position: Position, task: Task, verdict: Verdict) -> Business:
    line, name = verdict.line, position.missions.card(task.card).name
    labels = [str(count) for count in range(MOST_COUNTED + 1)] if line.per else ["No", "Yes"]
    options = {str(count): label for count, label in enumerate(labels)}
    asked = f"how many count? {line.vp} VP for {line.text}." if line.per else f"is it true that {line.text}?"
    text = f"{name}: {asked} Warboard cannot tell, as {verdict.doubt}."

    def resolve(chosen: tuple[str, ...]) -> Outcome:
        again = replace(task, answers=(*task.answers, (str(verdict.index), int(chosen[0]))))
        return Outcome(position, f'answers {labels[int(chosen[0])]} to "{line.text}"', (again,))

    return Business(one_of("doubt", task.side, text, options), resolve)


_QUESTIONS: dict[TaskKind, Callable[[Position, Task], Business | None]] = {
    "approach": hands.choose_approach,
    "fixed": hands.choose_fixed,
    "draw": hands.draw,
    "replace": hands.replace_drawn,
    "swap": hands.swap,
    "discard": hands.discard,
    "choose": questions.choose,
    "remove": questions.remove_marker,
    "score": _score,
}


def _next(position: Position, tasks: tuple[Task, ...]) -> tuple[tuple[Task, ...], Business | None]:
    """The tasks from the first that has something to do, and its question."""
    for index, task in enumerate(tasks):
        if question := _QUESTIONS[task.kind](position, task):
            return tasks[index:], question
    return (), None


def _queued(position: Position, tasks: tuple[Task, ...]) -> Position:
    return replace(position, missions=replace(position.missions, tasks=_next(position, tasks)[0]))
