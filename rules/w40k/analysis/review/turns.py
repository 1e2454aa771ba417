"""A line of play cut into turns, and where each unit went in one, however that was written down."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import Side
from rules.record.game import Game
from rules.record.node import Action, Roll
from rules.w40k.abilities.in_force import profile_of
from rules.w40k.analysis.evaluation.strikes import wound_price
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Phase
from rules.w40k.state.units import Unit

NUDGE = 0.05


class Step(Struct, frozen=True):
    """One action, between its two positions."""

    parent: int
    node: int
    action: Action
    before: Position
    after: Position

    @property
    def refereed(self) -> bool:
        return self.before.agenda is not None

    def ends(self, phase: Phase) -> bool:
        """Whether the engine's phase ends here."""
        return self.refereed and self.before.turn.phase == phase != self.after.turn.phase


class Shift(Struct, frozen=True):
    """A unit's deployment or move, which may have taken several actions, or none."""

    first: Step
    last: Step
    start: Unit
    end: Unit
    rolls: tuple[Roll, ...] = ()

    @property
    def inches(self) -> float:
        return shifted(self.start, self.end)


def shifted(start: Unit, end: Unit) -> float:
    """How far the furthest of its models is from where it was. Infinite if it has come on or gone off."""
    if start.place != end.place:
        return math.inf
    was = {model.id: (*model.at, model.elevation) for model in start.living}
    return max((math.dist(was[m.id], (*m.at, m.elevation)) for m in end.living if m.id in was), default=0.0)


@lru_cache(maxsize=512)
def _with_points(unit: Unit) -> Unit:
    return replace(unit, points=round(wound_price(unit) * sum(profile_of(unit, m).W for m in unit.models)))


def steps_of(game: Game[Position], line: Sequence[int]) -> list[Step]:
    """A unit that has no points is given the evaluation's price."""
    positions = {node: game.position(node) for node in line}
    for node, position in positions.items():
        if unpriced := [_with_points(unit) for unit in position.units if not unit.points]:
            positions[node] = position.with_units(*unpriced)
    return [Step(a, b, game.nodes[b].action, positions[a], positions[b]) for a, b in pairwise(line)]


def turns_of(steps: Sequence[Step]) -> list[list[Step]]:
    """All that comes before the battle is one turn. Another begins where the engine takes over."""

    def turn(step: Step) -> object:
        now = step.before.turn
        return now.round and (now.round, now.side, step.refereed)

    return [list(each) for _, each in groupby(steps, turn)]


def in_phase(position: Position, side: Side, phase: Phase) -> Position:
    """A recorded game may leave a whole turn in any phase."""
    return replace(position, turn=replace(position.turn, side=side, phase=phase), agenda=None)


def _moved_in(step: Step, side: Side) -> Iterator[tuple[Unit, Unit]]:
    earlier = {unit.id: unit for unit in step.before.army(side)}
    for unit in step.after.army(side):
        old = earlier.get(unit.id, unit)
        if old is not unit and (shifted(old, unit) > NUDGE or old.provisional > unit.provisional):
            yield old, unit


def deployments(turn: Sequence[Step], side: Side) -> list[Shift]:
    """Where a player last put each unit."""
    found: dict[str, Shift] = {}
    for step in turn:
        by_hand = step.action.kind == "move" and not step.refereed
        if step.action.kind == "place" or by_hand:
            found |= {new.id: Shift(step, step, old, new) for old, new in _moved_in(step, side)}
    return [each for each in found.values() if each.end.on_table and not each.end.provisional]


def _begins(step: Step, unit: Unit) -> bool:
    """A player's selecting it, choosing how it moves and rolling may each be an action."""
    after = next((each for each in step.after.units if each.id == unit.id), None)
    chosen = after is not None and "selected" in after.activity.this_phase and after.activity.furthest == 0
    own = step.action.unit == unit.id or (not step.action.unit and bool(step.action.rolls))
    return chosen and own and step.before.turn.phase == "movement"


def moves(turn: Sequence[Step], side: Side) -> list[Shift]:
    """Those of the Movement phase. What is moved by hand counts until the unit is in a fight."""
    found: dict[str, Shift] = {}
    for index, step in enumerate(turn):
        now, kind = step.before.turn, step.action.kind
        ruled = step.refereed and not step.action.override
        by_hand = kind in ("place", "edit") or (kind == "move" and now.phase not in ("charge", "fight"))
        if not ((now.side, now.phase) == (side, "movement") if ruled else by_hand):
            continue
        for old, new in _moved_in(step, side):
            fighting = old.activity.charged or old.activity.fought
            if ruled or not (fighting or (new.on_table and engaged_with(step.after, new))):
                own = [each for each in turn[:index] if ruled and _begins(each, new)]
                begun = found.get(new.id, Shift((*own, step)[0], step, old, new))
                rolls = tuple(roll for each in (*own, step) for roll in each.action.rolls)
                found[new.id] = replace(begun, last=step, end=new, rolls=rolls)
    return list(found.values())


def stays(turn: Sequence[Step], side: Side, moved: Sequence[Shift]) -> list[Shift]:
    """The units that let their move pass. A record by hand shows that only of a whole turn with moves."""
    now, then = turn[0].before.turn, turn[-1].after.turn
    if turn[0].refereed:
        ending = next((step for step in turn if step.ends("movement")), None)
        told = {
            s.action.unit: s for s in turn if s.action.kind == "move" and s.before.turn.phase == "movement"
        }
    else:
        over = then.finished or (now.round, now.side) != (then.round, then.side)
        whole = over and now.phase in ("command", "movement") and moved
        last = max((turn.index(each.last) for each in moved), default=0) + 1
        ending, told = turn[min(last, len(turn) - 1)] if whole else None, {}
    if now.side != side or ending is None:
        return []
    # In a record by hand, one drag into a fight stands for both the move and the charge.
    chargers = {step.action.unit for step in turn if step.action.kind == "charge" and not step.refereed}
    gone = chargers | {each.end.id for each in moved}
    still = ((told.get(unit.id, ending), unit.id) for unit in turn[0].before.on_table(side))
    return [
        Shift(step, step, unit, unit)
        for step, name in still
        for unit in step.before.on_table(side)
        if unit.id == name and name not in gone and not unit.activity.charged
    ]
