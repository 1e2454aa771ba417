"""Tape measurements between models, terrain, table edges and bare points."""

import math
from collections.abc import Sequence
from itertools import chain, pairwise, repeat

import shapely
from msgspec import Struct
from shapely.geometry.base import BaseGeometry

from geometry.distance import gap_to, shortest_line
from geometry.shapes import Footprint, Point
from rules.core.pieces import Board, Mark, Piece
from rules.core.stored import SIDES
from rules.core.terrain import Terrain, polygon, table_edges, whole_areas


class End(Struct, frozen=True):
    """One end of a tape. On a model or an edge, it slides to the point nearest the other end."""

    at: Point
    piece: Piece | None = None
    edge: BaseGeometry | None = None

    @property
    def core(self) -> BaseGeometry:
        if self.piece:
            return self.piece.base.core
        return shapely.Point(self.at) if self.edge is None else self.edge


class Tape(Struct, frozen=True):
    start: Point
    end: Point
    rise: float = 0.0

    @property
    def across(self) -> float:
        return math.dist(self.start, self.end)

    @property
    def length(self) -> float:
        return math.hypot(self.across, self.rise)


class Link(Struct, frozen=True):
    """The gap between two models of a unit."""

    tape: Tape
    fault: str = ""
    """How it is too long, if it is."""


class Route(Struct, frozen=True):
    """The way that a model's centre would take, and what it would cost of its move."""

    points: tuple[Point, ...]
    length: float
    end: Footprint
    flying: bool = False
    problem: str = ""
    """Why it cannot go there. The length is then that of the way as far as it goes, and straight on."""


def tapes_of(board: Board, ruler: Mark) -> list[Tape]:
    """A pinned ruler's legs. It has none once a model that it follows has left the table."""
    pieces = {piece.id: piece for piece in board.pieces() if piece.id in ruler.pieces}
    if not all(name in pieces for name in ruler.pieces if name):
        return []
    ends = map(End, ruler.points, chain(map(pieces.get, ruler.pieces), repeat(None)))
    return [tape(start, end) for start, end in pairwise(ends)]


def tape(a: End, b: End) -> Tape:
    radii = [end.piece.base.radius if end.piece else 0.0 for end in (a, b)]
    cores = [a.core, b.core]
    if a.edge and b.edge and (a.edge.intersects(b.edge) or shapely.get_num_coordinates(a.edge) == 2):
        # Parallel or meeting edges have no one nearest pair, so the tape starts where it was put.
        cores[0] = shapely.Point(a.at)
    start, end = shortest_line(cores[0], radii[0], cores[1], radii[1])
    return Tape(start, end, abs(a.piece.elevation - b.piece.elevation) if a.piece and b.piece else 0.0)


def piece_at(pieces: Sequence[Piece], at: Point, slack: float = 0.0) -> Piece | None:
    """The model under a point: the highest, and then the smallest."""
    near = [p for p in pieces if math.dist(p.base.at, at) <= p.base.shape.reach + slack]
    gaps = {piece.id: gap_to(piece.base, shapely.Point(at)) for piece in near}
    under = [piece for piece in near if gaps[piece.id] <= slack]
    return min(under, key=lambda p: (gaps[p.id], -p.elevation, p.base.shape.reach), default=None)


def snapped(board: Board, at: Point, slack: float) -> End:
    """The end of a tape put down here: on a base if there is one within `slack`, or else on an edge."""
    if piece := piece_at(list(board.pieces()), at, slack):
        return End(at, piece)
    point, edges = shapely.Point(at), _edges(board.terrain)
    apart = shapely.distance(point, edges)
    if apart.min() > slack:
        return End(at)
    edge = edges[int(apart.argmin())]
    return End(shortest_line(point, 0, edge, 0)[1], edge=edge)


def _edges(terrain: Terrain) -> list[BaseGeometry]:
    regions = [
        *(area.region for area in whole_areas(terrain)),
        *(polygon(feature.outline) for feature in terrain.features),
        *(marker.footprint.grown() for marker in terrain.markers),
        *(polygon(terrain.zones.of(side)) for side in SIDES if terrain.zones.of(side)),
    ]
    return [*table_edges(terrain), *(r.boundary for r in regions)]
