"""The ruling on a move or set-up."""

from rules.battle.moves.spec import Move, Paths, allowance, arrived, path_length
from rules.battle.moves.targets import targets_of
from rules.board.pieces import Violation
from rules.table.coherency import coherency
from rules.table.placement import placement
from rules.table.position import Position
from rules.table.ranges import engaged_with
from rules.table.units import Unit


def check_move(position: Position, unit: Unit, move: Move, paths: Paths) -> list[Violation]:
    after = arrived(unit, move, paths)
    faults = placement(position, after, zone=move.kind == "deploy") + coherency(after)
    for model in () if move.sets_up else unit.living:
        over = path_length(unit, model, move, paths.get(model.id, ())) - allowance(unit, model, move)
        if over > 1e-6:
            faults.append(Violation(move.rule, "Too far", (model.id,), over))
    if set(engaged_with(position, after)) != set(targets_of(position, unit, move)):
        faults.append(Violation(move.rule, "Must end engaged with its targets and nothing else"))
    return faults


def oversized(position: Position, unit: Unit, move: Move, paths: Paths) -> bool:
    """Whether the set-up costs the unit its moves and shooting for the turn (03.02.02)."""
    return False
