"""What the agenda is made of.

A step is a frozen struct of plain values, stored under its class's name. Three sorts do work:

- an `Event` just happens, in `run`;
- an `Ask` describes a `Decision`, `check`s a `Choice` and carries it out in `decide`;
- a `Throw` describes its `DiceToRoll`, and is given their final faces, after all re-rolls, in `rolled`.

Each works on a `Flow`: it changes the position, says what happened, and puts further steps next in line.
A step that is to come round again puts itself back. The player may edit the table between any two steps, so
a step holds ids, not units; one whose `unit`, `target` or `targets` has left the game is dropped.
"""

from collections.abc import Iterator
from typing import Any, Literal, TypeVar, cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from rules.core.pieces import Violation
from rules.core.stored import InputError, Side
from rules.record.changes import plain
from rules.record.node import Action, Path
from rules.w40k.engine.decisions import Choice, Decision, DiceToRoll, option_for
from rules.w40k.rulings.resolve import resolve
from rules.w40k.rulings.rule_uses import Happened
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Deed
from rules.w40k.state.units import Unit

VERSION = 1
"""Raise it when a stored step changes its name, fields or meaning."""


_STEPS: dict[str, type["Step"]] = {}
S = TypeVar("S", bound="Step")


class Step(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="step", tag=True):
    def __init_subclass__(cls) -> None:
        known = _STEPS.setdefault(cls.__name__, cls)
        if known.__module__ != cls.__module__:
            raise TypeError(f"{known.__module__} already has a step named {cls.__name__}")

    def aim(self) -> tuple[str, str]:
        """The weapon that its dice are rolled for, and the id of the unit that they may harm."""
        return "", ""


class Timing(Step, frozen=True):
    """A moment at which rules may act. The engine puts in its place whatever `triggers` finds for it."""

    timing: Literal[
        "before_battle", "phase_start", "command", "phase_end",
        "charged", "selected_to_fight", "fought", "struck_down", "destroyed", "rules",
    ]  # fmt: skip
    unit: str = ""
    models: tuple[str, ...] = ()
    happened: tuple[Happened, ...] = ()
    """For "rules", the faction rules' moments that fall together here."""


class Event(Step, frozen=True):
    def run(self, flow: "Flow") -> None:
        raise NotImplementedError


class Ask(Step, frozen=True):
    def decision(self, position: Position) -> Decision | None:
        """None when there is nothing to ask, and `skip` runs instead."""
        raise NotImplementedError

    def check(self, position: Position, decision: Decision, choice: Choice) -> list[Violation]:
        """By default, the violations of the option chosen. Raises InputError if no override could help."""
        if option := option_for(decision, choice):
            return list(option.violations)
        raise InputError(f"That is not one of the choices now. {decision.prompt}")

    def decide(self, flow: "Flow", choice: Choice) -> None:
        """Carries out the choice, which may be an overridden one."""
        raise NotImplementedError

    def skip(self, flow: "Flow") -> None:
        pass


class Throw(Step, frozen=True):
    def dice(self, position: Position) -> DiceToRoll | None:
        """None, or no dice, when there is nothing to roll, and `skip` runs instead."""
        raise NotImplementedError

    def rolled(self, flow: "Flow", faces: tuple[int, ...]) -> None:
        """The faces are already in the record."""
        raise NotImplementedError

    def skip(self, flow: "Flow") -> None:
        pass


class OptionalThrow(Throw, frozen=True):
    """A throw that goes on even when it has no dice."""

    def skip(self, flow: "Flow") -> None:
        self.rolled(flow, ())


def step_from(stored: Any) -> Step:
    """Raises ValueError for a step that this version does not know."""
    if isinstance(stored, Step):
        return stored
    name = stored.get("step") if isinstance(stored, dict) else None
    if not isinstance(name, str) or name not in _STEPS:
        raise ValueError(f"unknown step {name!r}")
    step = msgspec.convert(stored, _STEPS[name])
    if hasattr(step, "of"):
        step_from(step.of)
    return step


def stored(step: Step | dict[str, Any]) -> Any:
    return plain(step) if isinstance(step, Step) else step


def open_moments(position: Position) -> tuple[Happened, ...]:
    """Raises ValueError for one that this version does not know."""
    agenda = position.agenda
    return msgspec.convert(agenda.open, tuple[Happened, ...]) if agenda and agenda.open else ()


class Flow:
    """The position and the agenda while steps run, and the account of what they did."""

    def __init__(self, position: Position) -> None:
        self.position = position
        self.steps: list[Any] = list(position.agenda.steps) if position.agenda else []
        self.open = open_moments(position)
        self.action = Action("", "")

    @property
    def position(self) -> Position:
        return self._position

    @position.setter
    def position(self, position: Position) -> None:
        self._position = resolve(position)

    def unit(self, unit_id: str) -> Unit:
        return self.position.unit(unit_id)

    def then(self, *steps: Step) -> None:
        """These come next, in this order, before all that is already waiting."""
        self.steps.extend(reversed(steps))

    def waiting(self, kind: type[S]) -> Iterator[tuple[int, S]]:
        """The steps of this kind that are still to come, the next first, each with its place in `steps`."""
        for index in reversed(range(len(self.steps))):
            each = self.steps[index]
            if (each["step"] if isinstance(each, dict) else type(each).__name__) == kind.__name__:
                yield index, cast(S, step_from(each))

    def put(self, *units: Unit) -> None:
        self.position = self.position.with_units(*units)

    def set_turn(self, **changes: Any) -> None:
        self.position = replace(self.position, turn=replace(self.position.turn, **changes))

    def did(self, unit_id: str, *deeds: Deed, **changes: Any) -> None:
        """Notes deeds of this phase, and changes to the rest of the unit's activity."""
        unit = self.unit(unit_id)
        this_phase = tuple(dict.fromkeys((*unit.activity.this_phase, *deeds)))
        self.put(replace(unit, activity=replace(unit.activity, this_phase=this_phase, **changes)))

    def say(
        self,
        text: str,
        kind: str = "",
        unit: str = "",
        targets: tuple[str, ...] = (),
        paths: dict[str, Path] | None = None,
        side: Side | None = None,
        detail: list[object] | None = None,
    ) -> None:
        """Adds a sentence to the account. The first kind, unit and side that are given stand."""
        side = side or (self.unit(unit).side if unit else None)
        self.record(Action(kind, text, side, unit, targets, paths or {}, detail=detail))

    def record(self, action: Action) -> None:
        self.action = joined(self.action, action)


def joined(first: Action, second: Action) -> Action:
    """Two accounts as one. Where both have a `detail` list, the lists are joined."""
    lists = isinstance(first.detail, list) and isinstance(second.detail, list)
    return Action(
        first.kind or second.kind,
        f"{first.text.removesuffix('.')}. {second.text}"
        if first.text and second.text
        else first.text or second.text,
        first.side or second.side,
        first.unit or second.unit,
        tuple(dict.fromkeys(first.targets + second.targets)),
        first.paths | second.paths,
        first.rolls + second.rolls,
        first.marks + second.marks,
        first.override or second.override,
        first.why or second.why,
        first.detail + second.detail if lists else first.detail or second.detail,
    )
