"""The step in which a unit's models are moved or set up. Each phase adds what follows its own moves."""

from collections.abc import Iterator
from typing import ClassVar, get_args

import shapely
from msgspec.structs import replace

from geometry.distance import gap_to
from rules.core.pieces import Violation
from rules.core.stored import InputError
from rules.record.node import Path
from rules.w40k.engine.decisions import Choice, Decision, Option
from rules.w40k.engine.missions.actions import markers_cleared, observe
from rules.w40k.engine.moments import happen
from rules.w40k.engine.steps import Ask, Flow
from rules.w40k.rulings.moves.check import check_move
from rules.w40k.rulings.moves.proposals import suggested
from rules.w40k.rulings.moves.room import forfeits_charge, oversized
from rules.w40k.rulings.moves.spec import (
    DISEMBARKS,
    FALL_BACKS,
    FIGHT_MOVES,
    STRIDES,
    Consolidation,
    Move,
    MoveKind,
    Paths,
    furthest,
    make_move,
    maximum,
)
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.rulings.rule_uses import Happened, moments_of, rules_in
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

STAY = Choice("stay")

_VERBS: dict[MoveKind, tuple[str, str]] = {
    "normal": ("Move", "moves"),
    "advance": ("Advance", "advances"),
    "ordered_retreat": ("Fall back with", "falls back"),
    "desperate_escape": ("Fall back with", "makes a desperate escape of"),
    "scout": ("Scout with", "scouts"),
    "surge": ("Surge with", "surges"),
    "charge": ("Charge with", "charges"),
    "pile_in": ("Pile in with", "piles in"),
    **dict.fromkeys(get_args(Consolidation), ("Consolidate", "consolidates")),
    "extra": ("Move", "makes an extra move of"),
    "deploy": ("Deploy", "deploys"),
    "scout_set_up": ("Set up", "sets up in its own zone"),
    "ingress": ("Set up", "arrives from reserves"),
    "rapid_disembark": ("Set up", "makes a rapid disembark"),
    "tactical_disembark": ("Set up", "disembarks"),
    "combat_disembark": ("Set up", "makes a combat disembark"),
    "emergency_disembark": ("Set up", "makes an emergency disembark"),
    "assault_disembark": ("Set up", "makes an assault disembark"),
    "shock_disembark": ("Set up", "makes a shock disembark"),
    "return": ("Place the returning models of", "has its returning models placed"),
}
_FREE: tuple[MoveKind, ...] = ("normal", "advance", "scout", "extra")
"""The moves that have no aim of their own, so that there is nothing to suggest."""


def along(paths: Paths) -> Choice:
    return Choice("move", paths=dict(paths))


class MakeMove(Ask, frozen=True):
    """Answered with `along(paths)`, or with `STAY` to make no move."""

    unit: str
    move: Move
    unasked: bool = False
    """The player has already agreed to the suggested move."""
    staying: ClassVar[str] = "Do not move"

    def moved(self, flow: Flow) -> None:
        pass

    def stayed(self, flow: Flow) -> None:
        pass

    def decision(self, position: Position) -> Decision | None:
        unit, move = position.unit(self.unit), self.move
        if not unit.living or not (move.sets_up or unit.on_table):
            return None
        paths = None if move.kind in _FREE else suggested(position, unit, move)
        if self.unasked and not paths:
            return None
        options = [Option("Use the suggestion", along(paths), unit.id)] if paths is not None else []
        options.append(Option(self.staying, STAY))
        prompt = f"{_VERBS[move.kind][0]} {unit.title}"
        if not move.sets_up:
            prompt += f', up to {max(maximum(unit, model, move) for model in unit.living):g}"'
        if paths is None and move.kind not in _FREE:
            prompt += ". No legal way was found, but you may try by hand"
        asked = Decision("move", unit.side, prompt, move.rule, tuple(options), options[0].choice, unit.id)
        return replace(asked, move=move, routine=self.unasked, joins=not self.unasked)

    def check(self, position: Position, decision: Decision, choice: Choice) -> list[Violation]:
        if choice.key != "move":
            return super().check(position, decision, choice)
        if choice is decision.default:
            return []
        unit = position.unit(self.unit)
        if strangers := set(choice.paths) - {model.id for model in unit.living}:
            raise InputError(f"{min(strangers)} is not a living model of {unit.title}")
        return check_move(position, unit, self.move, choice.paths)

    def decide(self, flow: Flow, choice: Choice) -> None:
        if choice.key != "move":
            self.stayed(flow)
            return
        before, unit, move, paths = flow.position, flow.unit(self.unit), self.move, choice.paths
        flow.position = make_move(before, unit, move, paths)
        self._tell(flow, unit, paths)
        if move.kind in FIGHT_MOVES:
            flow.position = markers_cleared(flow.position, unit.id)
        elif move.kind != "return" and before.turn.phase != "deployment":
            flow.position = observe(before, flow.position, unit.id, moved=True)
            # Height flown does not count against Heavy, and `furthest` leaves it out.
            inches = round(unit.activity.furthest + furthest(unit, move, paths), 6)
            flow.did(unit.id, "moved", furthest=inches, set_up=unit.activity.set_up or move.sets_up)
            if move.kind == "extra":
                flow.did(unit.id, "extra_move")
            if oversized(before, unit, move):
                flow.did(unit.id, no_move="03.02.02", no_charge="03.02.02", no_shooting="03.02.02")
            elif forfeits_charge(before, unit, move, flow.unit(unit.id)):
                flow.did(unit.id, no_charge=move.rule)
                flow.say("It has used its closer arrival, so it cannot charge in this turn")
        self.moved(flow)
        if moments_of(rules_in(before)):
            happen(flow, *_happenings(before, flow.position, unit, move, paths))

    def _tell(self, flow: Flow, unit: Unit, paths: Paths) -> None:
        move, verb = self.move, _VERBS[self.move.kind][1]
        if move.sets_up:
            flow.say(f"{unit.title} {verb}", "place", unit.id)
            return
        inches = furthest(unit, move, paths)
        text = f'{unit.title} {verb} {inches:.1f}"' if inches >= 0.05 else f"{unit.title} barely moves"
        targets = engaged_with(flow.position, flow.unit(unit.id)) if move.kind in ("charge", "surge") else ()
        if targets:
            text += f" into {' and '.join(target.title for target in targets)}"
        if move.flying:
            text += ", flying"
        bends: dict[str, Path] = {
            model: tuple((round(p.at[0], 2), round(p.at[1], 2), p.elevation) for p in path)
            for model, path in paths.items()
            if len(path) > 1
        }
        kind = "charge" if move.kind == "charge" else "move"
        flow.say(text, kind, unit.id, tuple(target.id for target in targets), bends)


def _happenings(
    before: Position, after: Position, unit: Unit, move: Move, paths: Paths
) -> Iterator[Happened]:
    """`unit` is as it stood beforehand."""
    if move.kind in STRIDES:
        yield Happened("moved", unit.id)
        if "moved_over" in moments_of(rules_in(before)) and (crossed := _crossed(before, unit, paths)):
            yield Happened("moved_over", unit.id, crossed)
    if move.kind in FALL_BACKS:
        yield Happened("fell_back", unit.id, tuple(enemy.id for enemy in engaged_with(before, unit)))
    elif move.kind == "charge":
        yield Happened("charged", unit.id, tuple(e.id for e in engaged_with(after, after.unit(unit.id))))
    elif move.kind == "ingress":
        yield Happened("arrived", unit.id)
    elif move.kind in DISEMBARKS:
        yield Happened("disembarked", unit.id, (unit.aboard,) if unit.aboard else ())
    if move.kind in (*STRIDES, "ingress", *DISEMBARKS):
        yield Happened("ended_move", unit.id)


def _crossed(position: Position, unit: Unit, paths: Paths) -> tuple[str, ...]:
    """The enemy units that a base has passed over. One that is not round sweeps its narrower width."""
    sweeps = [
        (shapely.LineString([model.at, *(pose.at for pose in path)]), min(shape.length, shape.width) / 2)
        for model in unit.living
        if (path := paths.get(model.id)) and (shape := model.footprint.shape)
    ]
    return tuple(
        enemy.id
        for enemy in position.enemies(unit)
        if any(gap_to(model.footprint, line) < radius for line, radius in sweeps for model in enemy.living)
    )


def to_reserves(unit: Unit) -> Unit:
    return replace(unit, place="reserves", aboard=None)


def embarked(unit: Unit, transport: str) -> Unit:
    return replace(unit, place="embarked", aboard=transport)
