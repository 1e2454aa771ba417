"""Where models may go: checking moves and set-ups, proposing them, and the ground that a model can reach."""

from rules.battle.moves.check import cautions, check_move, oversized
from rules.battle.moves.proposals import propose
from rules.battle.moves.reach import Reach, reach, route
from rules.battle.moves.spec import (
    Move,
    MoveKind,
    Path,
    Paths,
    allowance,
    furthest,
    make_move,
    path_length,
    scout_distance,
)
from rules.battle.moves.targets import consolidation, near_objectives, possible_targets

__all__ = [
    "Move",
    "MoveKind",
    "Path",
    "Paths",
    "Reach",
    "allowance",
    "cautions",
    "check_move",
    "consolidation",
    "furthest",
    "make_move",
    "near_objectives",
    "oversized",
    "path_length",
    "possible_targets",
    "propose",
    "reach",
    "route",
    "scout_distance",
]
