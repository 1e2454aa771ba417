"""Bases and silhouettes: a shape round its own centre, and that shape set down on the table.

The origin is the table's top left, y runs down, and angles run clockwise from +x, in degrees.
"""

import math
from functools import lru_cache
from typing import Literal, cast

import numpy as np
import shapely
from msgspec import Struct
from numpy.typing import NDArray

MM = 1 / 25.4
EPSILON = 1e-6
"""Slack that makes "within" inclusive."""
OUTLINE_ERROR = 0.001
"""The furthest that a polygon may stray from the curve that it stands for."""

Point = tuple[float, float]
Outline = tuple[Point, ...]
Box = tuple[float, float, float, float]
"""Left, top, right, bottom."""
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]


class Shape(Struct, frozen=True, cache_hash=True):
    """A shape about the origin, facing +x. `length` lies along the facing."""

    kind: Literal["round", "oval", "rectangle", "outline"]
    length: float
    width: float
    points: Outline = ()

    @staticmethod
    def round(diameter: float) -> "Shape":
        return Shape("round", diameter, diameter)

    @staticmethod
    def oval(length: float, width: float) -> "Shape":
        return Shape("round" if length == width else "oval", length, width)

    @staticmethod
    def rectangle(length: float, width: float) -> "Shape":
        return Shape("rectangle", length, width)

    @staticmethod
    def outline(points: Outline) -> "Shape":
        length, width = np.ptp(np.array(points, dtype=float), axis=0)
        return Shape("outline", float(length), float(width), points)

    @property
    def reach(self) -> float:
        """The radius of the smallest circle about the centre that holds the shape."""
        if self.kind == "rectangle":
            return math.hypot(self.length, self.width) / 2
        if self.kind == "outline":
            return max(math.hypot(x, y) for x, y in self.points)
        return max(self.length, self.width) / 2


@lru_cache(maxsize=1024)
def corners(shape: Shape) -> Floats:
    """The shape as a polygon about the origin. Points of a curve lie on it. Read-only."""
    a, b = shape.length / 2, shape.width / 2
    if shape.kind == "outline":
        ring = np.array(shape.points, dtype=float)
    elif shape.kind == "rectangle":
        ring = np.array([(a, b), (-a, b), (-a, -b), (a, -b)], dtype=float)
    else:
        sides = math.pi / math.acos(max(0.0, 1 - OUTLINE_ERROR / max(a, b)))
        angles = np.linspace(0, math.tau, 4 * math.ceil(sides / 4), endpoint=False)
        ring = np.column_stack([a * np.cos(angles), b * np.sin(angles)])
    ring.flags.writeable = False
    return ring


def turned(point: Point, degrees: float, about: Point = (0.0, 0.0)) -> Point:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    x, y = point[0] - about[0], point[1] - about[1]
    return about[0] + x * cos - y * sin, about[1] + x * sin + y * cos


class Footprint(Struct, frozen=True, cache_hash=True):
    """A shape on the table: every point within `radius` of `core`, so that circles stay true."""

    shape: Shape
    at: Point
    facing: float = 0.0

    @property
    def radius(self) -> float:
        return self.shape.length / 2 if self.shape.kind == "round" else 0.0

    @property
    def core(self) -> shapely.Point | shapely.Polygon:
        return _core(self)

    @property
    def ring(self) -> Floats:
        """The outline's points on the table."""
        cos, sin = math.cos(math.radians(self.facing)), math.sin(math.radians(self.facing))
        placed: Floats = corners(self.shape) @ np.array([[cos, sin], [-sin, cos]]) + self.at
        return placed

    def grown(self, by: float = 0.0) -> shapely.Polygon:
        """All within `by` of the footprint, for drawing and regions. Rulings use distances."""
        if self.radius + by == 0:
            return shapely.Polygon(self.ring)
        return self.core.buffer(self.radius + by, quad_segs=32)


@lru_cache(maxsize=8192)
def _core(footprint: Footprint) -> shapely.Point | shapely.Polygon:
    if footprint.shape.kind == "round":
        return shapely.points(*footprint.at)
    return cast(shapely.Polygon, shapely.polygons(footprint.ring))


@lru_cache(maxsize=1024)
def inradius(shape: Shape) -> float:
    """That of the widest circle about the origin that the shape holds, or 0 if the origin is outside it."""
    if shape.kind == "round":
        return shape.reach
    outline, origin = shapely.Polygon(corners(shape)), shapely.Point(0, 0)
    return float(outline.exterior.distance(origin)) if outline.contains(origin) else 0.0


@lru_cache(maxsize=256)
def waist(shape: Shape) -> Footprint:
    """The widest circle about the centre that fits in the shape, or a speck if none does."""
    across = max(2 * inradius(shape), 0.01) if shape.kind == "outline" else min(shape.length, shape.width)
    return Footprint(Shape.round(across), (0.0, 0.0))
