"""Kernel parts that rule out the cells which are too near the target itself for the watcher to stand in."""

import math

from geometry.compiled import inner
from geometry.proof.cells import BASE_SHAPE, FACING, GROUND, MIDDLE, RADIUS, TURN, Tree
from geometry.proof.convex import BODY, FILLED, TWIST, WAIST, set_down, stance_of
from geometry.proof.veils import CENTRE, SPREAD
from geometry.shapes import Floats
from geometry.sight.outlines import nearest
from geometry.sight.packed import REACH, Body


@inner
def crowds(tree: Tree, cell: int, marks: Floats, mark: int, inches: float) -> bool:
    """Whether every pose's base is within `inches` of every centre of the mark, seen from above. Uses BODY.

    A base that is not convex counts as the widest circle in it.
    """
    data, cells = tree.data, tree.cells
    shape, spare = int(data[int(cells[cell, GROUND]), BASE_SHAPE]), inches - cells[cell, RADIUS]
    x, y = marks[mark, CENTRE] - cells[cell, MIDDLE], marks[mark, CENTRE + 1] - cells[cell, MIDDLE + 1]
    spare, apart, reach = spare - marks[mark, SPREAD], math.hypot(x, y), data[shape, REACH]
    if data[shape, WAIST] > 0 and apart - data[shape, WAIST] < spare:
        return True
    spare -= reach * cells[cell, TURN]
    if data[shape, TWIST] == 0 or not data[shape, FILLED] or apart - reach >= spare:
        return False
    sides = set_down(data, tree.rings, stance_of(shape, cells[cell, FACING], 0.0, 1.0, 0.0), 0.0, 0.0, 1)
    near_x, near_y = nearest(tree.rings, Body(0.0, 0.0, reach, 0.0, 0.0, BODY, BODY + sides, 0, 0), x, y)
    return bool(math.hypot(x - near_x, y - near_y) < spare)
