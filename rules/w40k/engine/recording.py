"""Writing down what happened on a real table. Nothing is checked or rolled."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

import msgspec
from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.stored import Side, Stored
from rules.record.changes import plain
from rules.record.node import Action
from rules.record.story.log import counted
from rules.w40k.abilities.in_force import profile_of, wounds_of
from rules.w40k.engine import clock
from rules.w40k.engine.missions import tasks
from rules.w40k.engine.missions.actions import observe
from rules.w40k.engine.missions.grid import with_grid
from rules.w40k.engine.missions.questions import Question
from rules.w40k.rulings.attacks.allocation import defence_of, free_choice, least_missed, next_mortal
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.state.position import Position
from rules.w40k.state.turn import TURN_PHASES, Phase
from rules.w40k.state.units import Model, Unit

Recorded = tuple[Action, Position]
Strike = Literal["shoot", "charge", "fight"]
VERBS: dict[Strike, str] = {"shoot": "shoots at", "charge": "charges", "fight": "fights"}
Said = tuple[str, tuple[str, ...] | None]
"""A question's text and its answer, or None where the player does not know."""
ALL = 10_000
"""More wounds or models than any unit has."""


class Losses(Stored, frozen=True):
    """So many models, or so many wounds, taken in the order in which their owner would give them up."""

    models: int = 0
    wounds: int = 0


class Note(Stored, frozen=True):
    """A recorded action's `detail`: what `redone` needs."""

    recorded: Literal["phase", "turn", "move", "wounds", Strike]
    scored: bool = False
    to: Phase | None = None
    said: tuple[Said, ...] = ()
    losses: Losses = Losses()


def note_of(action: Action) -> Note | None:
    try:
        return msgspec.convert(action.detail, Note)
    except msgspec.ValidationError:
        return None


class Unanswered(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


class Scorer:
    """Has the cards scored as phases end, with the player's answers. Each serves once.

    If one is missing it raises Unanswered, so that the player can be asked and the step tried again.
    """

    def __init__(self, said: Iterable[Said] = (), *, asks: bool = True) -> None:
        self._left, self._asks = list(said), asks
        self.used: list[Said] = []

    def __call__(self, question: Question) -> tuple[str, ...] | None:
        for text, chosen in self._left:
            if text == question.text and (chosen is None or question.takes(chosen)):
                self._left.remove((text, chosen))
                self.used.append((text, chosen))
                return chosen
        if self._asks:
            raise Unanswered(question)
        return None


def _next_phase(position: Position, scorer: Scorer | None) -> Position:
    if scorer and position.missions.cards:
        position = tasks.next_phase(position, scorer)
    elif (position := clock.next_phase(position)).turn.phase == "command":
        position = tasks.new_turn(position)
    return with_grid(position, position.turn)


def advanced(position: Position, to: Phase | None = None, scorer: Scorer | None = None) -> Recorded:
    """On to the next phase, or to the next with this name."""
    answered = len(scorer.used) if scorer else 0
    position = _next_phase(position, scorer)
    for _ in TURN_PHASES if to else ():
        if position.turn.phase != to and not position.turn.finished:
            position = _next_phase(position, scorer)
    turn = position.turn
    phase = "End of the turn" if turn.phase == "end" else f"{turn.phase.capitalize()} phase"
    text = (
        f"Round {turn.round}: the turn of {position.name_of(turn.side)}" if turn.phase == "command" else phase
    )
    said = tuple(scorer.used[answered:]) if scorer else ()
    detail = plain(Note("phase", scorer is not None, "command" if turn.finished else turn.phase, said))
    return Action("phase", "The battle ends" if turn.finished else text, turn.side, detail=detail), position


def moved(position: Position, unit_id: str, poses: Mapping[str, Pose], phase: Phase) -> Recorded:
    """A unit ends a move of this phase there. Places are rough, so no move is taken for an advance."""
    was, after = position.unit(unit_id), position.placed(poses)
    unit, done, foes = after.unit(unit_id), was.activity, engaged_with(after, after.unit(unit_id))
    action = Action("move", "moves", unit.side, unit.id, detail=plain(Note("move")))
    if not was.on_table:
        way: Literal["disembark", "ingress"] = "disembark" if was.aboard else "ingress"
        done = replace(done, move=way, set_up=True, disembarked=bool(was.aboard))
        action = replace(action, text="disembarks" if was.aboard else "arrives")
    elif phase == "fight":
        action = replace(action, text="consolidates" if done.fought else "piles in")
    elif phase == "charge":
        done, names = replace(done, charged=True), " and ".join(foe.title for foe in foes)
        action = replace(action, kind="charge", text=f"charges {names}", targets=tuple(f.id for f in foes))
    elif phase == "movement" and unit.side == position.turn.side:
        fled = bool(engaged_with(position, was)) and not foes
        way_of = done.move if done.move not in ("none", "stationary") else "fall_back" if fled else "normal"
        inches = max(math.dist(old.at, new.at) for old, new in zip(was.living, unit.living, strict=True))
        done = replace(done, move=way_of, furthest=round(done.furthest + inches, 6))
        action = replace(action, text="falls back" if fled else "moves")
    after = observe(position, after.with_units(replace(unit, activity=done)), unit_id, phase != "fight")
    return replace(action, text=f"{unit.title} {action.text}".strip()), after


def struck(
    position: Position, kind: Strike, unit_id: str, target_id: str, losses: Losses | None = None
) -> Recorded:
    """One unit shot at, charged or fought another. Shooting costs it Hidden (13.09)."""
    unit, target, losses = position.unit(unit_id), position.unit(target_id), losses or Losses()
    if kind == "shoot":
        unit = clock.having_shot(unit)
    else:
        done = (
            replace(unit.activity, charged=True) if kind == "charge" else replace(unit.activity, fought=True)
        )
        unit = replace(unit, activity=done)
    text = f"{unit.title} {VERBS[kind]} {target.title}"
    action = Action(kind, text, unit.side, unit.id, (target.id,), detail=plain(Note(kind, losses=losses)))
    return action, observe(position, position.with_units(unit, _having_lost(target, losses)), unit_id)


def _having_lost(unit: Unit, losses: Losses) -> Unit:
    """Wounded models go first and characters last (06.02), and the rest keep coherency if they can."""
    if losses == Losses():
        return unit
    defence = defence_of(unit)
    left, models, wounds = list(defence.wounds), losses.models, losses.wounds
    while (models > 0 or wounds > 0) and (first := next_mortal(defence.bodies, tuple(left))) is not None:
        choices = [first] if models >= len(left) else free_choice(defence, left, first, mortal=True)
        index = least_missed(unit, defence, left, choices)
        taken = left[index] if models > 0 else min(wounds, left[index])
        left[index], wounds, models = left[index] - taken, wounds - taken * (models <= 0), models - 1
    return _left_with(unit, {model.id: each for model, each in zip(defence.models, left, strict=True)})


def _left_with(unit: Unit, wounds: Mapping[str, int]) -> Unit:
    def hurt(model: Model) -> Model:
        if model.id not in wounds:
            return model
        most = profile_of(unit, model).W
        left = min(most, max(0, wounds[model.id]))
        return replace(model, wounds_lost=most - left, destroyed=not left)

    return unit.with_models(hurt)


def losses_on_offer(unit: Unit) -> dict[Losses, str]:
    """What an attack may have cost it short of its last model. Wounds are those that one model survives."""
    defence = defence_of(unit)
    first = next_mortal(defence.bodies, defence.wounds)
    wounds = range(1, 1 if first is None else defence.wounds[first])
    killed = {Losses(models=n): f"Killed {counted(n, 'model')}" for n in range(1, len(unit.living))}
    return killed | {Losses(wounds=n): f"Took {counted(n, 'wound')} off" for n in wounds}


def wounded(position: Position, unit_id: str, models: Collection[str], wounds: int) -> Recorded:
    """Each model loses this many wounds, or regains them if it is negative."""
    unit = position.unit(unit_id)
    left = {model.id: wounds_of(unit, model) - wounds for model in unit.models if model.id in models}
    text = f"{unit.title} {'takes damage' if wounds > 0 else 'recovers'}"
    return Action("damage", text, unit.side, unit.id), position.with_units(_left_with(unit, left))


def wounded_by(
    position: Position, kind: Strike, by: str, unit_id: str, models: Collection[str], wounds: int
) -> Recorded:
    """As `wounded`, to the credit of the unit that shot or fought."""
    action, after = struck(position, kind, by, unit_id)
    _, after = wounded(after, unit_id, models, wounds)
    return replace(action, detail=plain(Note("wounds"))), observe(position, after, by)


def last_fallen(unit: Unit) -> Model | None:
    return next((model for model in reversed(unit.models) if model.destroyed), None)


def with_cp(position: Position, side: Side, total: int) -> Recorded:
    turn = replace(position.turn, cp=position.turn.cp.plus(side, total - position.turn.cp.of(side)))
    return Action("edit", f"{position.name_of(side)} has {total} CP", side), replace(position, turn=turn)


def going_first(position: Position, side: Side) -> Recorded:
    action = Action("edit", f"{position.name_of(side)} has the first turn", side)
    return action, replace(position, turn=replace(position.turn, first=side))


def redone(position: Position, action: Action) -> Position | None:
    """A recorded action again, after a correction, so that what it did follows from the corrected past."""
    note = note_of(action)
    if note is None or note.recorded == "move" or note.recorded == "wounds":
        return None
    if note.recorded == "phase" or note.recorded == "turn":
        to = "command" if note.recorded == "turn" else note.to
        if to == position.turn.phase and to != "command":
            return position
        return advanced(position, to, Scorer(note.said, asks=False) if note.scored else None)[1]
    known = action.targets and {action.unit, action.targets[0]} <= {unit.id for unit in position.units}
    return struck(position, note.recorded, action.unit, action.targets[0], note.losses)[1] if known else None
