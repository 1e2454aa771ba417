"""The ground that models can reach."""

from collections.abc import Sequence

import shapely
from msgspec import Struct
from shapely.geometry.base import BaseGeometry

from rules.battle.moves.spec import Move, allowance
from rules.table.position import Position
from rules.table.units import Model, Unit


class Reach(Struct, frozen=True):
    """Where the centre of one of `models` can end, at one level and facing."""

    models: tuple[Model, ...]
    elevation: float
    facing: float
    region: BaseGeometry


def reach(
    position: Position, unit: Unit, move: Move, models: Sequence[Model] | None = None, *, alone: bool = False
) -> tuple[Reach, ...]:
    return tuple(
        Reach((m,), 0.0, m.facing, shapely.Point(m.at).buffer(allowance(unit, m, move)))
        for m in models or unit.living
    )
