"""How each enemy unit could come nearer in its next turn."""

from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import BySide, Side, opponent
from rules.w40k.analysis.next_turn import Way, furthest_ways, next_turn
from rules.w40k.rulings.moves.spec import FALL_BACKS
from rules.w40k.rulings.permissions import advances_of
from rules.w40k.rulings.rule_results import is_live
from rules.w40k.state.position import Position, transport_of
from rules.w40k.state.turn import Activity
from rules.w40k.state.units import Unit


class Stride(Struct, frozen=True, cache_hash=True):
    """A way to move, without the place that it starts from."""

    acting: Unit
    inches: float
    run: float
    """What an advance adds on average."""
    shoots: bool


class Approach(Struct, frozen=True, cache_hash=True):
    unit: Unit
    start: Unit
    """The unit itself, or the transport that it is in."""
    strides: tuple[Stride, ...]


def approaches_to(position: Position, side: Side) -> list[Approach]:
    """Foresight is slow, so it is asked of a table that changes only with the turn or the loss of a part."""
    turn = replace(position.turn, cp=BySide(), vp=BySide(), stratagems=(), spent=(), arrived=(), holds=())
    if turn.round and (turn.side == side or turn.phase not in ("command", "movement")):
        turn = replace(turn, phase="end")
    then = replace(position, turn=turn)
    turn = replace(turn, uses=tuple(use for use in turn.uses if is_live(then, use)))
    units = tuple(_huddled(unit, unit.side == side) for unit in position.units)
    table = Position(position.terrain, units, position.attacker, position.defender, turn)
    strides = _strides(replace(table, agenda=without_steps(position).agenda), opponent(side))
    starts = ((unit, transport_of(position, unit) or unit) for unit in position.army(opponent(side)))
    return [
        _approach(unit, start, strides[unit.id])
        for unit, start in starts
        if start.on_table and strides.get(unit.id) and not position.could_be_anywhere(start)
    ]


def without_steps(position: Position) -> Position:
    """It can then be hashed, and still shows that the engine is running."""
    agenda = position.agenda
    return replace(position, agenda=agenda and replace(agenda, steps=(), moment="", open=()))


@lru_cache(maxsize=512)
def _huddled(unit: Unit, ours: bool) -> Unit:
    """At full strength in each part that lives. Theirs share one spot, and so have every aura."""
    parts = {model.part for model in unit.living} if not ours else {model.part for model in unit.models}
    models = tuple(
        replace(m, at=(0.0, 0.0), facing=0.0, elevation=0.0, wounds_lost=0, dying="", spent=(),
                destroyed=m.part not in parts)
        for m in unit.models
    )  # fmt: skip
    plain = Unit(unit.id, unit.side, models, unit.name, unit.points, unit.parts, capacity=unit.capacity)
    if ours:
        return replace(plain, place="reserves")
    place = "table" if unit.place == "undeployed" else unit.place
    return replace(plain, place=place, aboard=unit.aboard, effects=unit.effects)


@lru_cache(maxsize=16)
def _strides(position: Position, side: Side) -> dict[str, tuple[Stride, ...]]:
    return {name: _longest(ways) for name, ways in next_turn(position, side).items()}


@lru_cache(maxsize=256)
def _longest(ways: tuple[Way, ...]) -> tuple[Stride, ...]:
    """The longest way that leaves it each set of permissions. Arrivals threaten every station alike."""
    near = (way for way in ways if not way.kinds & {"ingress", "deploy", "scout_set_up", *FALL_BACKS})
    by_length = sorted(furthest_ways(list(near)), key=lambda way: way.inches)
    longest = {(way.acting.activity.move, way.chances, way.shoots): way for way in by_length}
    return tuple(
        Stride(way.acting, way.inches, sum(advances_of(way.unit)) / 6 * (move == "advance"), way.shoots)
        for (move, _, _), way in longest.items()
    )


@lru_cache(maxsize=512)
def _approach(unit: Unit, start: Unit, strides: tuple[Stride, ...]) -> Approach:
    """With the models that it really has. Equal ones are one object, which perils are cached by."""
    real = tuple(replace(each, acting=replace(each.acting, models=unit.models)) for each in strides)
    own = replace(real[0].acting, activity=Activity())
    return _shared(Approach(own, own if start.id == unit.id else replace(start, conferred=()), real))


@lru_cache(maxsize=512)
def _shared(approach: Approach) -> Approach:
    return approach
