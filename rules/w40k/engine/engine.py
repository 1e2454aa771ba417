"""The engine's three questions: what is pending, is this choice legal, and what does it lead to."""

from collections import deque

from msgspec import Struct
from msgspec.structs import replace

from rules.core.pieces import Violation
from rules.core.stored import SIDES, InputError, Side
from rules.record.changes import plain
from rules.record.node import Action
from rules.w40k.engine.attacks.harm import harms_in
from rules.w40k.engine.decisions import PASS, BattleOver, Choice, Decision, DecisionKind, DiceToRoll, Pending
from rules.w40k.engine.faction.miracles import act_of_faith
from rules.w40k.engine.faction.offers import Offer, choice_violations, offers_at
from rules.w40k.engine.faction.using import OfferRules, Reopen, UseRule
from rules.w40k.engine.missions.actions import observe
from rules.w40k.engine.rolls import check_faces, land
from rules.w40k.engine.steps import (
    VERSION,
    Ask,
    Event,
    Flow,
    Step,
    Throw,
    Timing,
    open_moments,
    step_from,
    stored,
)
from rules.w40k.engine.triggers import triggered
from rules.w40k.rulings.rule_uses import Happened
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Agenda, RuleUse

MOST_DICE = 100_000


class IllegalChoice(InputError):
    def __init__(self, violations: list[Violation]) -> None:
        super().__init__(violations)
        self.violations = violations

    def __str__(self) -> str:
        return "; ".join(map(str, self.violations))


class _Waiting(Struct, frozen=True):
    """A position whose agenda has run as far as it can unaided, and the account of that run."""

    position: Position
    action: Action
    step: Step | None
    pending: Pending


_BETWEEN_ACTS: tuple[DecisionKind, ...] = (
    "command", "select_move", "move_type", "select_shoot", "shoot", "select_charge", "pile_in",
    "select_fight", "fight", "consolidate",
)  # fmt: skip
"""The decisions beside which a rule that is used at any time in the phase is offered."""
_recent: deque[tuple[Position, _Waiting]] = deque(maxlen=8)
"""Decisions are costly to describe, and each is asked for several times. Positions cannot be hashed."""
_applied: deque[tuple[Position, Choice, tuple[Position, Action]]] = deque(maxlen=4)
"""The driver looks past a player's offers before it passes them."""


def running(position: Position) -> bool:
    """Whether the position has an agenda that this version can follow."""
    agenda = position.agenda
    if agenda is None or agenda.version != VERSION or agenda.moment != position.turn.moment:
        return False
    try:
        open_moments(position)
        for step in agenda.steps:
            step_from(step)
    except ValueError:
        return False
    return bool(agenda.steps)


def pending(position: Position) -> Pending:
    return _waiting(position).pending


def offered(position: Position, side: Side) -> list[Offer]:
    """The faction rules that the side may use before it answers what is pending, with `Choice(use=...)`."""
    waiting = _waiting(position)
    return offers_at(waiting.position, side, _moments(waiting))


def _moments(waiting: _Waiting) -> tuple[Happened, ...]:
    if not isinstance(asked := waiting.pending, Decision):
        return ()
    own = waiting.step.happened if isinstance(waiting.step, OfferRules) else ()
    lasting = (Happened("during"),) * (asked.kind in _BETWEEN_ACTS)
    return tuple(dict.fromkeys((*own, *open_moments(waiting.position), *lasting)))


def check(position: Position, choice: Choice) -> list[Violation]:
    """The rules that the choice breaks. Raises InputError if it is no answer to what is pending."""
    waiting = _waiting(position)
    if choice.use:
        return choice_violations(waiting.position, _offer_of(waiting, choice.use), choice.use)
    match waiting.step, waiting.pending:
        case Ask() as step, Decision() as decision:
            return step.check(waiting.position, decision, choice)
        case _, DiceToRoll() as dice:
            check_faces(dice, choice.faces)
            return []
    raise InputError("The battle is over")


def _offer_of(waiting: _Waiting, use: RuleUse) -> Offer:
    for offer in offers_at(waiting.position, use.side, _moments(waiting), use.rule):
        if offer.usable.use(waiting.position.turn, use.targets, use.modes) == use:
            return offer
    raise InputError(f"{use.rule} cannot be used now")


def apply(position: Position, choice: Choice, *, override: bool = False) -> tuple[Position, Action]:
    """The position after the choice and all that follows from it unaided. Raises IllegalChoice.

    The action has no text where nothing worth telling happened, as when a stratagem is declined.
    """
    for known, made, result in _applied:
        if known is position and made is choice:
            return result
    violations = check(position, choice)
    if violations and not override:
        raise IllegalChoice(violations)
    waiting = _waiting(position)
    flow = Flow(waiting.position)
    flow.record(waiting.action)
    passed, asked = flow.open, waiting.pending
    if not isinstance(asked, Decision) or not (asked.routine or asked.minor or choice == PASS):
        flow.open = ()
    if not choice.use:
        flow.steps.pop()
    match waiting.step, asked:
        case _ if choice.use:
            flow.then(UseRule(choice.use, _offer_of(waiting, choice.use).happened), Reopen(passed))
        case Ask() as step, _:
            step.decide(flow, choice)
        case Throw() as step, DiceToRoll() as dice:
            land(flow, step, dice, choice.faces)
    if violations:
        flow.record(Action("", f"Overridden: {'; '.join(map(str, violations))}", override=True))
    result = _finished(position, flow)
    if choice is PASS and not violations:
        _applied.append((position, choice, result))
    return result


def interpose(position: Position, *steps: Step) -> tuple[Position, Action]:
    """Puts steps ahead of all that is waiting, and runs on. With no battle running, only they are played."""
    flow = Flow(position if running(position) else replace(position, agenda=None))
    flow.then(*steps)
    return _finished(position, flow)


def _finished(before: Position, flow: Flow) -> tuple[Position, Action]:
    waiting = _run(flow)
    after = waiting.position
    for noted in harms_in(waiting.action):
        if noted.slain and not after.unit(noted.harm).living:
            after = observe(replace(before, units=(before.unit(noted.harm),)), after, noted.by or noted.harm)
    _recent.append((after, replace(waiting, position=after, action=Action("", ""))))
    return after, waiting.action


def _waiting(position: Position) -> _Waiting:
    for known, waiting in tuple(_recent)[::-1]:
        # The record keeps an equal position of its own, not the one that it was given.
        if known is position or (known.agenda == position.agenda and known == position):
            return waiting
    flow = Flow(
        position if running(position) and not position.turn.finished else replace(position, agenda=None)
    )
    waiting = _run(flow)
    _recent.append((position, waiting))
    return waiting


def _run(flow: Flow) -> _Waiting:
    while flow.steps:
        step = step_from(flow.steps.pop())
        if _outlived(step, flow.position):
            continue
        asked: Decision | DiceToRoll | None
        if isinstance(step, Timing):
            flow.then(*triggered(flow.position, step))
            continue
        if isinstance(step, Event):
            step.run(flow)
            continue
        if isinstance(step, Ask):
            asked = step.decision(flow.position)
        else:
            assert isinstance(step, Throw)
            dice = step.dice(flow.position)
            if dice and not 0 <= dice.count <= MOST_DICE:
                raise InputError(f"{dice.count:,} dice cannot be rolled; the limit is {MOST_DICE:,}")
            if dice and (miracle := act_of_faith(flow.position, step, dice)):
                flow.then(miracle)
                continue
            asked = dice if dice and dice.count else None
        if asked is None:
            step.skip(flow)
            continue
        steps = tuple(map(stored, (*flow.steps, step)))
        agenda = Agenda(VERSION, steps, flow.position.turn.moment, tuple(map(plain, flow.open)))
        return _Waiting(replace(flow.position, agenda=agenda), flow.action, step, asked)
    return _Waiting(
        replace(flow.position, agenda=None), flow.action, None, BattleOver(_result(flow.position))
    )


def _outlived(step: Step, position: Position) -> bool:
    """Whether the step names a unit that the player has since taken out of the game."""
    if hasattr(step, "of") and _outlived(step_from(step.of), position):
        return True
    named = (getattr(step, "unit", ""), getattr(step, "target", ""), *getattr(step, "targets", ()))
    ids = {each for each in named if each and isinstance(each, str)}
    return bool(ids) and not ids <= {unit.id for unit in position.units}


def _result(position: Position) -> str:
    low, high = sorted(SIDES, key=position.turn.vp.of)
    most, least = position.turn.vp.of(high), position.turn.vp.of(low)
    return f"A draw, {most} all" if most == least else f"{position.name_of(high)} wins, {most} to {least}"
