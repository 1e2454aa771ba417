"""Drawing dragged bases into contact with a wall, an edge or another base."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from geometry.distance import Footprints
from geometry.shapes import Floats, Footprint, Point
from rules.core.pieces import Board, Piece
from rules.core.terrain import polygon, table_edges

HAIR = 0.002
"""Left between a base and what it snaps to, so that rounding never puts it through."""
LEAST_CORNER = 0.3
"""The sine of the sharpest angle at which two contacts are both kept."""


class Snap:
    """Made as a drag begins, for the pieces in hand."""

    def __init__(self, board: Board, held: Sequence[Piece]) -> None:
        ids, terrain, lowest = {piece.id for piece in held}, board.terrain, min(p.elevation for p in held)
        levels, sides = {piece.elevation for piece in held}, {piece.side for piece in held}
        bases = [p.base for p in board.pieces() if p.id not in ids and p.elevation in levels]
        walls = [f.outline for f in terrain.features if f.category != "exposed" and f.height > lowest]
        zones = filter(None, map(terrain.zones.of, sides)) if not board.status.round else ()
        floors = [floor.outline for floor in terrain.floors if floor.height in levels]
        rims = [polygon(outline).exterior for outline in (*zones, *floors)]
        solids: list[BaseGeometry] = [*(base.core for base in bases), *map(polygon, walls)]
        self._things = np.array([*solids, *rims, *table_edges(terrain)])
        self._radii = np.zeros(len(self._things))
        self._radii[: len(bases)] = [base.radius for base in bases]
        self._tree = shapely.STRtree(self._things)

    def shift(self, bases: Sequence[Footprint], slack: float) -> Point:
        """What brings the bases, moved as one, against the nearest thing within `slack`, or into a corner."""
        held = Footprints.of(bases)
        cores, radii = held.cores(), held.circles[:, 2]
        mine, theirs = self._tree.query(cores, "dwithin", radii + self._radii.max() + slack)
        ends = shapely.get_coordinates(shapely.shortest_line(cores[mine], self._things[theirs]))
        ways = ends[1::2] - ends[::2]
        lengths = np.hypot(*ways.T)
        gaps = lengths - radii[mine] - self._radii[theirs] - HAIR
        close = (np.abs(gaps) <= slack) & (lengths > 0)
        x, y = _meeting(ways[close] / lengths[close, None], gaps[close], slack).tolist()
        return x, y


def _meeting(ways: Floats, gaps: Floats, slack: float) -> Floats:
    if not len(gaps):
        return np.zeros(2)
    first = gaps.argmin()
    alone: Floats = ways[first] * gaps[first]
    sines = np.abs(ways[:, 0] * ways[first, 1] - ways[:, 1] * ways[first, 0])
    if not (across := np.flatnonzero(sines > LEAST_CORNER)).size:
        return alone
    pair = [first, across[gaps[across].argmin()]]
    both = np.asarray(np.linalg.solve(ways[pair], gaps[pair]), dtype=float)
    return both if np.hypot(*both) <= 2 * slack else alone
