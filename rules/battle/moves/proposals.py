"""Legal moves, found for the player and the computer."""

import math

from geometry.shapes import Point
from rules.battle.moves.check import check_move
from rules.battle.moves.spec import Move, Paths, allowance
from rules.battle.moves.targets import targets_of
from rules.board.pieces import Pose
from rules.table.position import Position
from rules.table.units import Unit


def propose(position: Position, unit: Unit, move: Move, goal: Point | None = None) -> Paths | None:
    first = unit.living[0]
    tries: list[Paths] = []
    if move.sets_up:
        step = 2 * max(m.footprint.shape.reach for m in unit.living) + 0.1
        spots = [(x, y) for x in range(2, 60, 3) for y in range(2, 44, 3)]
        for x, y in sorted(spots, key=lambda spot: math.dist(spot, goal or (30, 22))):
            tries.append(
                {m.id: (Pose((x + i % 5 * step, y + i // 5 * step)),) for i, m in enumerate(unit.living)}
            )
    else:
        aim = next((t.living[0].at for t in targets_of(position, unit, move)), goal or (30, 22))
        way = max(math.dist(first.at, aim), 0.01)
        for share in range(10, -1, -1):
            part = min(1, allowance(unit, first, move) / way) * share / 10
            dx, dy = (aim[0] - first.at[0]) * part, (aim[1] - first.at[1]) * part
            tries.append({m.id: (Pose((m.at[0] + dx, m.at[1] + dy), m.facing),) for m in unit.living})
    return next((paths for paths in tries if not check_move(position, unit, move, paths)), None)
