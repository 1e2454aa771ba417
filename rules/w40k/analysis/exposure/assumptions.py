"""What is assumed of the enemy's next turn: one value, for the maps, the checklist and the suggestion."""

from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from typing import Concatenate, Literal, ParamSpec, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from rules.core.notation import shape_of
from rules.core.stored import Side, opponent
from rules.w40k.analysis.foresight.defences import as_attacked
from rules.w40k.analysis.foresight.horizon import (
    has_next_turn,
    has_turn_left,
    is_attacking,
)
from rules.w40k.analysis.foresight.returns import deaths, returned
from rules.w40k.analysis.next_turn import Way, next_round
from rules.w40k.rulings.moves.spec import MoveKind
from rules.w40k.state.effects import Effect
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Agenda
from rules.w40k.state.units import Model, Unit, Weapon, estimated_height

P = ParamSpec("P")
R = TypeVar("R")
Moving = Literal["none", "normal", "advance"]
_UNUSUAL: frozenset[MoveKind] = frozenset({"advance", "ingress"})
_SCOUTING: frozenset[MoveKind] = frozenset({"scout", "scout_set_up"})
_MOVING: dict[Moving, str] = {"none": "no move", "normal": "a normal move", "advance": "any move"}


class Threat(Struct, frozen=True):
    move: Moving = "none"
    """The most that the enemy does first. "advance" is anything that it may, and so arriving too."""
    shot: bool = False
    """It counts only those that also have a weapon in range, which they may fire after that move."""
    units: tuple[str, ...] | None = None
    """The enemy units that count, or None for all."""
    zone: bool | None = None
    """Whether they start anywhere that they could set up. With None, only provisional units do."""
    scouts: bool = False
    """Scouts make their scout move before the move."""
    fired: bool = False
    """The exposed unit has just shot, so it is not Hidden."""
    spends: tuple[str, ...] = ()
    """The optional rules that they may use, as `Way.spends` names them. One unit may use several."""
    screens: bool = False
    """The threatened side's models stay where they are, and get in a charger's way."""
    run_and_charge: bool = False
    """Every enemy unit may charge after advancing."""
    settled: bool = False
    """The threatened side's models stay where they stand until then, as they do not for a map.

    So they keep arrivals away, and set off only the moves that answer a unit so near.
    """
    pickets: tuple[Unit, ...] = ()
    """Units of the threatened side that keep arrivals away, whether or not it is `settled`."""
    give: float = 0.0
    """The inches by which any that keep arrivals away may stand elsewhere."""

    @property
    def verb(self) -> str:
        return "shot" if self.shot else "seen"

    @property
    def when(self) -> str:
        after = "" if self.move == "none" else f"after {_MOVING[self.move]}"
        return " ".join(filter(None, ("from the enemy zone" * bool(self.zone), after))) or "now"

    @property
    def walking(self) -> "Threat":
        """With no more than a normal move, and nothing spent."""
        return replace(self, move="none" if self.move == "none" else "normal", scouts=False, spends=())

    def allows(self, way: Way) -> bool:
        """Whether it assumes as much as this way of acting takes."""
        moves = way.kinds - {"deploy"}
        unusual = moves & _UNUSUAL or way.loose
        moved = self.move == "advance" or not (unusual if self.move == "normal" else moves)
        return moved and (self.scouts or not moves & _SCOUTING) and set(way.spends) <= set(self.spends)


USUAL = Threat("advance", shot=True, scouts=True)
"""The enemy as they could really play, with nothing spent."""


def usual(zone: bool | None) -> Threat:
    return replace(USUAL, zone=zone)


def remembered(
    most: int,
) -> Callable[[Callable[Concatenate[Position, P], R]], Callable[Concatenate[Position, P], R]]:
    """Caches a question about a position. Its agenda cannot be hashed, and only its deaths matter."""

    def decorate(function: Callable[Concatenate[Position, P], R]) -> Callable[Concatenate[Position, P], R]:
        cached: Callable[..., R] = lru_cache(most)(function)

        @wraps(function)
        def ask(position: Position, /, *args: P.args, **keys: P.kwargs) -> R:
            agenda = position.agenda and Agenda(0, open=deaths(position))
            return cached(replace(position, agenda=agenda), *args, **keys)

        return ask

    return decorate


def stand_in(side: Side, base: str = "32", infantry: bool = True) -> Unit:
    """A unit of one model that is in no army, at the default height for its base."""
    keywords = ("Infantry",) if infantry else ()
    height = estimated_height(keywords, shape_of(base))
    model = Model("", (0.0, 0.0), base=base, height=height, keywords=keywords, estimated=("height",))
    return Unit("", side, (model,), f"A {base} mm {'infantry ' * infantry}model", place="undeployed")


def all_anywhere(position: Position, side: Side, threat: Threat) -> bool:
    """On a table that gives the enemy no zone, it starts where it stands."""
    return bool(threat.zone and position.terrain.zones.of(opponent(side)))


def counts_undeployed(position: Position, side: Side, threat: Threat) -> bool:
    """Taken as placed, a unit that has no place is left out, unless its whole army has none."""
    waiting = threat.move != "none" and not position.on_table(opponent(side))
    return threat.zone is not False or threat.move == "advance" or waiting


def has_no_enemy(position: Position, side: Side) -> bool:
    return all(unit.side == side for unit in position.units)


def opposed(position: Position, side: Side, threat: Threat) -> Position:
    """The table with the enemy of `side` as it is assumed to be. Plain troopers stand in for no army."""
    enemy = opponent(side)
    position = position.as_placed() if threat.zone is False else position
    position = position if threat.move == "none" else returned(position, enemy)
    if has_no_enemy(position, side) and position.terrain.zones.of(enemy):
        taken = {unit.id for unit in position.units}
        name = next(
            name for count in range(len(taken) + 1) if (name := "troopers" + "+" * count) not in taken
        )
        trooper = Model(f"{name}.0", (0.0, 0.0), keywords=("Infantry",), weapons=(Weapon("Rifle", 24.0),))
        position = position.with_units(Unit(name, enemy, (trooper,), "Plain troopers", place="undeployed"))
    if threat.run_and_charge:
        allowed = Effect("charge_after_advance")
        position = position.with_units(
            *(replace(u, effects=(*u.effects, allowed)) for u in position.army(enemy))
        )
    return position


def as_target(position: Position, unit: Unit, threat: Threat) -> Unit:
    """An enemy that moves first does so in its own turn, when some of the unit's effects will have ended."""
    move: Moving = "none" if threat.move == "none" else "normal"
    asked = Threat(move, zone=threat.zone, fired=threat.fired, spends=threat.spends)
    return _as_target(position, unit, asked)


@remembered(512)
def _as_target(position: Position, unit: Unit, threat: Threat) -> Unit:
    if threat.move != "none":
        table, zone = opposed(position, unit.side, threat), all_anywhere(position, unit.side, threat)
        unit = as_attacked(table, unit, zone=zone, spending=threat.spends)
    return replace(unit, fired=True) if threat.fired else unit


def rule_of(spend: str) -> str:
    """The name in "Name: mode (cost)", with its mode."""
    return spend.rpartition(" (")[0]


def stated(position: Position, side: Side, threat: Threat) -> str:
    """All that is assumed of the enemy of `side`, in one line."""
    enemy = opponent(side)
    if threat.move != "none" and not has_turn_left(position.turn, enemy):
        return "The enemy has no turn left"
    army, zoned = position.army(enemy), bool(position.terrain.zones.of(enemy))
    standing = position.on_table(enemy)
    waiting = sum(u.place == "undeployed" for u in army) * counts_undeployed(position, side, threat)
    loose = waiting + sum(map(position.could_be_anywhere, standing)) * (threat.zone is None)
    if has_no_enemy(position, side):
        counted = zoned and counts_undeployed(position, side, threat)
        start = (
            'No enemy army: infantry with 24" guns, anywhere in their zone' if counted else "No enemy army"
        )
    elif all_anywhere(position, side, threat) or (loose and loose == waiting + len(standing)):
        start = "Enemy anywhere they could set up"
    else:
        start = f"Enemy as placed, but {loose} anywhere" if loose else "Enemy as placed"
    counted_units = len(army) if threat.units is None else sum(unit.id in threat.units for unit in army)
    before_battle = not position.turn.round and threat.move != "none"
    parts = {
        start: True,
        f"only {counted_units} of {len(army)} units": counted_units < len(army),
        "the rest of this turn": is_attacking(position.turn, enemy) and threat.move != "none",
        _MOVING[threat.move] + f" in round {next_round(position.turn, enemy)}" * bool(position.turn.round): (
            has_next_turn(position.turn, enemy) or threat.move == "none"
        ),
        "no scout move": before_battle and not threat.scouts,
        "advance and charge": threat.run_and_charge,
        f"using {few([*map(rule_of, threat.spends)], 2)}" if threat.spends else "nothing spent": True,
        "after you shoot": threat.fired,
        "your models screen charges": threat.screens,
    }
    return " · ".join(text for text, applies in parts.items() if applies)


def flagged(rules: Sequence[str]) -> str:
    return f"Not counted, and may change this: {few(list(dict.fromkeys(rules)))}." if rules else ""


def few(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
