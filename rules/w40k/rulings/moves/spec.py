"""What a move is: its type and limits, and the paths that its models take."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Literal, get_args

from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.stored import Stored
from rules.w40k.abilities.in_force import (
    all_have,
    allows,
    distances_given,
    model_is,
    profile_of,
    scout_distance,
    shared_distance,
)
from rules.w40k.abilities.lasting import without_distances
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

FallBack = Literal["ordered_retreat", "desperate_escape"]
Consolidation = Literal["ongoing_consolidation", "engaging_consolidation", "objective_consolidation"]
Disembark = Literal[
    "rapid_disembark",
    "tactical_disembark",
    "combat_disembark",
    "emergency_disembark",
    "assault_disembark",
    "shock_disembark",
]
SetUp = Literal["deploy", "scout_set_up", "ingress", Disembark, "return"]
MoveKind = Literal[
    "normal", "advance", FallBack, "scout", "surge", "charge", "pile_in", Consolidation, "extra", SetUp
]

FALL_BACKS: tuple[MoveKind, ...] = get_args(FallBack)
DISEMBARKS: tuple[MoveKind, ...] = get_args(Disembark)
SET_UPS: tuple[MoveKind, ...] = get_args(SetUp)
FIGHT_MOVES: tuple[MoveKind, ...] = ("pile_in", *get_args(Consolidation))
STRIDES: tuple[MoveKind, ...] = ("normal", "advance", *FALL_BACKS)
"""The moves in which Super-heavy Walker applies (24.35)."""
FLIGHTS: tuple[MoveKind, ...] = (*STRIDES, "charge")
"""The moves for which a unit may take to the skies (21.03)."""
TARGETED: tuple[MoveKind, ...] = ("charge", "surge", *FIGHT_MOVES[:3])
"""The moves that are made toward enemy units."""
RULES: dict[MoveKind, str] = {
    "normal": "09.05",
    "advance": "09.06",
    **dict.fromkeys(FALL_BACKS, "09.07"),
    "scout": "24.32",
    "surge": "21.02",
    "charge": "11.04",
    "pile_in": "12.03",
    **dict.fromkeys(get_args(Consolidation), "12.08"),
    "extra": "03.01",
    "deploy": "03.02",
    "scout_set_up": "24.31",
    "ingress": "20.04",
    **dict.fromkeys(DISEMBARKS[:3], "18.04"),
    "emergency_disembark": "18.05",
    "assault_disembark": "18.06",
    "shock_disembark": "18.07",
    "return": "01.02.03",
}

FIGHT_MOVE = 3.0
FLIGHT_COST = 2.0
INGRESS_BAND = 6.0
KEEP_AWAY = 8.0
"""Ingress and scout moves end further than this from every enemy."""

Path = tuple[Pose, ...]
"""The poses that a model passes through, without the one that it starts in. A set-up has just one.

On each leg the model turns on the spot, the shorter way, and then goes straight. A leg that changes height
is travelled at its lower end's level: the model goes down first, or up last.
"""
Paths = Mapping[str, Path]
"""By model id. A model that is left out stays where it is."""


class Move(Stored, frozen=True):
    """A move or set-up that a unit has been given. Whether it may be given one is the engine's question."""

    kind: MoveKind
    distance: float | None = None
    """The charge roll, or the distance that a rule grants. None is the type's own: M, Scouts X, 3" or 6"."""
    bonus: float = 0.0
    """Added to the distance: the advance roll."""
    targets: tuple[str, ...] = ()
    """The enemy units of a charge, pile-in, consolidation or surge. Leave out those that the rule forces."""
    objective: str = ""
    flying: bool = False
    """The unit takes to the skies. The 2" come off in `allowance`, not in `distance`."""
    mobile: bool = False
    """A Super-heavy Walker takes MOBILE."""
    models: tuple[str, ...] = ()
    """The models that return. They are already alive in the unit."""
    beside: str = ""
    """The model that a rule lets it arrive wholly within `distance` of, however near the enemy."""

    @property
    def sets_up(self) -> bool:
        return self.kind in SET_UPS

    @property
    def rule(self) -> str:
        return RULES[self.kind]


def maximum(unit: Unit, model: Model, move: Move) -> float:
    """The move's maximum distance for this model; for a set-up, how far from the transport or the edge."""
    if move.distance is not None:
        inches = move.distance
    elif move.kind in DISEMBARKS:
        usual = 6.0 if move.kind in ("combat_disembark", "emergency_disembark") else 3.0
        inches = max([usual, *distances_given(unit, "disembark", model)])
    elif move.kind in FIGHT_MOVES:
        given = distances_given(unit, "pile_in" if move.kind == "pile_in" else "consolidate", model)
        inches = max(given, default=FIGHT_MOVE)
    elif move.kind == "ingress":
        inches = INGRESS_BAND
    elif move.kind == "scout":
        inches = scout_distance(unit)
    else:
        inches = profile_of(unit, model).M
    drag = FLIGHT_COST if move.flying and not all_have(unit, "Hover") else 0.0
    return max(0.0, inches + move.bonus - drag)


def allowance(unit: Unit, model: Model, move: Move) -> float:
    """How far the model may go. One with no Move characteristic never moves (02.02)."""
    return maximum(unit, model, move) if model.profile.M else 0.0


def flies(unit: Unit, model: Model, move: Move) -> bool:
    return move.flying and model_is(unit, model, "Fly")


def ignores_height(unit: Unit, model: Model, move: Move) -> bool:
    return flies(unit, model, move) or (move.kind not in FIGHT_MOVES and allows(unit, "ignore_height", model))


def arrival_distance(unit: Unit) -> float:
    """It arrives from reserves further than this from every enemy, perhaps at the price of its charge."""
    return float(shared_distance(unit, "arrival", "arrival_without_charge") or KEEP_AWAY)


def arrives_anywhere(unit: Unit) -> bool:
    """Whether it is free of the table's edges (24.09)."""
    return all_have(unit, "Deep Strike") or bool(shared_distance(unit, "arrival", "arrival_without_charge"))


def keeping_its_charge(unit: Unit) -> Unit:
    """Without the closer arrival that would cost it its charge."""
    return without_distances(unit, "arrival_without_charge")


def arrival_round(unit: Unit, round: int) -> int:
    """The round whose limits bind its arrival in this one."""
    return round + allows(unit, "early_arrival")


def path_length(unit: Unit, model: Model, move: Move, path: Path) -> float:
    """Turning is free. Height gained and height lost both count, except in flight (03.01, 13.06, 21.03)."""
    legs = list(pairwise((model.pose, *path)))
    climbed = (
        0.0 if ignores_height(unit, model, move) else sum(abs(a.elevation - b.elevation) for a, b in legs)
    )
    return sum(math.dist(a.at, b.at) for a, b in legs) + climbed


def furthest(unit: Unit, move: Move, paths: Paths) -> float:
    """The longest way that any model goes, from where `unit` stands before the move. 0 for a set-up."""
    if move.sets_up:
        return 0.0
    return max((path_length(unit, m, move, paths.get(m.id, ())) for m in unit.living), default=0.0)


def arrived(unit: Unit, move: Move, paths: Paths) -> Unit:
    """The unit on the table at its paths' ends. Models left out of an emergency disembark are destroyed."""

    def ended(model: Model) -> Model:
        if path := paths.get(model.id):
            return model.posed(path[-1])
        return replace(model, destroyed=True) if move.kind == "emergency_disembark" else model

    return replace(unit, models=tuple(map(ended, unit.models)), place="table", aboard=None)


def without_returning(unit: Unit, move: Move) -> Unit:
    """The unit without the models that are returning."""
    return replace(unit, models=tuple(model for model in unit.models if model.id not in move.models))


def make_move(position: Position, unit: Unit, move: Move, paths: Paths) -> Position:
    """The position after the move, legal or not. The unit's `activity` is left as it was."""
    return position.with_units(arrived(unit, move, paths))
