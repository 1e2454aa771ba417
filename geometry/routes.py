"""Shortest routes round obstacles, and the region that they reach.

A shortest route bends only at obstacles' corners, and grazes each one that it bends at. So the corners,
joined where a leg grazes both, make a small graph that holds every shortest route.
"""

import heapq
import math
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from geometry.clearance import Clearance, Flags, apart
from geometry.shapes import Floats, Point

Indices = NDArray[np.intp]
Box = tuple[float, float, float, float]

_SPARE = 1e-9
_NEXT_DOOR = 0.6
"""Ends this near a corner may lie in a grown shape's excess, where grazing cannot be judged."""
_ARC = np.linspace(0, math.tau, 128, endpoint=False)
_WIDEST_BEND = math.radians(35)
_OVERLAP = math.radians(0.5)


class Roadmap:
    """The ways among obstacles for a centre that stays in `box`, and in `bounds` if that is given.

    It is good for routes up to `limit` long from any of `around`.
    """

    def __init__(
        self, obstacles: Clearance, box: Box, around: Floats, limit: float, bounds: BaseGeometry | None = None
    ) -> None:
        self.obstacles, self.box, self.bounds = obstacles, box, bounds
        self._around, self._limit = around, limit

    def inside(self, points: Floats) -> Flags:
        low, high = np.array(self.box[:2]) - 1e-7, np.array(self.box[2:]) + 1e-7
        return np.asarray(((points >= low) & (points <= high)).all(axis=1))

    def passable(self, starts: Floats, ends: Floats) -> Flags:
        clear = self.obstacles.passable(starts, ends)
        if self.bounds is not None and clear.any():
            legs = shapely.linestrings(np.stack([starts[clear], ends[clear] + _SPARE], axis=1))
            clear[clear] = shapely.covers(self.bounds, legs)
        return clear

    @cached_property
    def bends(self) -> tuple[Floats, Floats, Floats, Indices]:
        """The corners that a route can use, the directions of the sides at each, and whose it is."""
        rings = self.obstacles.corners
        owners = np.repeat(np.arange(len(rings)), rings.shape[1])
        sides = np.roll(rings, -1, axis=1) - rings
        lengths = np.hypot(sides[..., 0], sides[..., 1]).ravel()
        real = lengths > 1e-6
        points, after, owners = rings.reshape(-1, 2)[real], sides.reshape(-1, 2)[real], owners[real]
        after /= lengths[real, None]
        previous = np.arange(len(points)) - 1
        first = np.flatnonzero(owners != np.roll(owners, 1)) if len(rings) > 1 else np.arange(len(rings))
        previous[first] = np.roll(first, -1) - 1
        keep = np.flatnonzero(self.inside(points) & (apart(points, self._around) <= self._limit).any(axis=1))
        keep = keep[self.obstacles.free(points[keep])]
        return points[keep], after[previous[keep]], after[keep], owners[keep]

    def grazes(self, points: Floats, bends: Indices | slice = slice(None)) -> Flags:
        """Whether the line from each point (rows) to each bend (columns) only grazes that bend."""
        at, before, after, _ = (each[bends] for each in self.bends)

        def across(sides: Floats) -> Floats:
            normals = sides[:, ::-1] * (1, -1)
            found: Floats = points @ normals.T - (at * normals).sum(axis=1)
            return found

        return np.asarray(across(before) * across(after) <= 1e-7)

    @cached_property
    def legs(self) -> list[list[tuple[int, float]]]:
        """From each bend, the others that a shortest route may go on to, and how far they are."""
        at = self.bends[0]
        grazing = self.grazes(at)
        rows, columns = np.nonzero(np.triu(grazing & grazing.T, 1))
        lengths = np.hypot(*(at[rows] - at[columns]).T)
        good = lengths <= self._limit
        good[good] = self.passable(at[rows[good]], at[columns[good]])
        found: list[list[tuple[int, float]]] = [[] for _ in at]
        for a, b, length in zip(*(each[good].tolist() for each in (rows, columns, lengths)), strict=True):
            found[a].append((b, length))
            found[b].append((a, length))
        return found


class Spread:
    """The shortest routes from some starts, each with its own distance to spend."""

    def __init__(self, roadmap: Roadmap, starts: Floats, budgets: Floats) -> None:
        self.roadmap, self.starts, self.budgets = roadmap, starts, budgets

    def _best_leg(self, origins: Floats, left: Floats, goals: Floats) -> tuple[Floats, Indices]:
        """For each goal (rows of `left`), the clear leg from an origin (columns) that leaves the most."""
        rows, columns = np.nonzero(left >= -_SPARE)
        left = np.where(left >= -_SPARE, left, -np.inf)
        blocked = ~self.roadmap.passable(origins[columns], goals[rows])
        left[rows[blocked], columns[blocked]] = -np.inf
        return left.max(axis=1), left.argmax(axis=1)

    @cached_property
    def _tree(self) -> tuple[Floats, list[int]]:
        """What is left at each bend, and what comes before it: a bend, or start `i` written as `~i`."""
        at = self.roadmap.bends[0]
        lengths = apart(at, self.starts)
        useful = self.roadmap.grazes(self.starts).T | (lengths < _NEXT_DOOR)
        direct, source = self._best_leg(self.starts, np.where(useful, self.budgets - lengths, -1.0), at)
        left, before = direct.tolist(), (~source).tolist()
        queue = [(-spare, bend) for bend, spare in enumerate(left) if spare > 0]
        heapq.heapify(queue)
        while queue:
            spare, bend = heapq.heappop(queue)
            if -spare == left[bend]:
                for onward, length in self.roadmap.legs[bend]:
                    if (rest := -spare - length) > 0 and rest > left[onward] + _SPARE:
                        left[onward], before[onward] = rest, bend
                        heapq.heappush(queue, (-rest, onward))
        return np.array(left), before

    def _arrivals(self, goals: Floats) -> tuple[Floats, Indices]:
        straight = self.budgets - apart(goals, self.starts)
        straight[~self.roadmap.inside(goals)] = -np.inf
        left, source = self._best_leg(self.starts, straight, goals)
        before = ~source
        hidden = np.flatnonzero((left < straight.max(axis=1)) & (straight.max(axis=1) > 0))
        if len(hidden) and len(reached := np.flatnonzero(self._tree[0] > 0)):
            at = self.roadmap.bends[0][reached]
            lengths = apart(goals[hidden], at)
            useful = self.roadmap.grazes(goals[hidden], reached) | (lengths < _NEXT_DOOR)
            rest, bend = self._best_leg(
                at, np.where(useful, self._tree[0][reached] - lengths, -1.0), goals[hidden]
            )
            better = rest > left[hidden]
            left[hidden[better]], before[hidden[better]] = rest[better], reached[bend[better]]
        return left, before

    def left_at(self, goals: Floats) -> Floats:
        """The distance still to spend at each goal. Minus infinity where it is out of reach."""
        return self._arrivals(goals)[0]

    def way_to(self, goal: Point) -> list[Point] | None:
        """The route's start, its bends and the goal."""
        left, before = self._arrivals(np.array([goal]))
        if left[0] < -_SPARE:
            return None
        way, step = [goal], int(before[0])
        while step >= 0:
            way.append(_point(self.roadmap.bends[0][step]))
            step = self._tree[1][step]
        return [_point(self.starts[~step]), *reversed(way)]

    def region(self) -> BaseGeometry:
        """Every point in reach: what each start sees, and the slice that opens up behind each bend."""
        obstacles = self.roadmap.obstacles
        fans = []
        for start, budget in zip(self.starts, self.budgets.tolist(), strict=True):
            if budget > 0:
                eye = obstacles.pushed_out(start)
                radius = budget - math.dist(eye, start)
                fans.append(self._lit(eye, radius, _ARC, -1) if radius > 0 else shapely.Polygon())
        if obstacles.obstacles:
            fans += self._slices()
        found = shapely.union_all(fans).intersection(shapely.box(*self.roadmap.box))
        if obstacles.obstacles:
            found = found.difference(obstacles.region())
        return found if self.roadmap.bounds is None else found.intersection(self.roadmap.bounds)

    def _slices(self) -> list[BaseGeometry]:
        at, before, after, owners = self.roadmap.bends
        left, previous = self._tree
        slices = []
        for bend in np.flatnonzero(left > 0.01).tolist():
            x, y = at[bend] - (at[previous[bend]] if previous[bend] >= 0 else self.starts[~previous[bend]])
            heading = math.atan2(y, x)
            sides = (math.atan2(*after[bend, ::-1]), math.atan2(*-before[bend, ::-1]))
            turn = min(((side - heading + math.pi) % math.tau - math.pi for side in sides), key=abs)
            if abs(turn) < _WIDEST_BEND:
                angles = heading + np.linspace(-math.copysign(_OVERLAP, turn), turn, 6)
                # Just off the corner, which a neighbouring obstacle may share.
                eye = at[bend] + after[bend, ::-1] * (1e-6, -1e-6) + before[bend, ::-1] * (1e-6, -1e-6)
                slices.append(self._lit(eye, float(left[bend]), angles, int(owners[bend])))
        return slices

    def _lit(self, eye: Floats, radius: float, angles: Floats, owner: int) -> BaseGeometry:
        """A disc, or a slice from a corner of `owner`, less the shadows that obstacles cast from `eye`."""
        obstacles = self.roadmap.obstacles
        rim = eye + radius * np.column_stack([np.cos(angles), np.sin(angles)])
        fan = shapely.polygons(rim if owner < 0 else np.vstack([eye, rim]))
        near = apart(eye[None], obstacles.centres)[0] < radius + obstacles.reach
        if owner >= 0:
            near[owner] = False
        if not near.any():
            return fan
        shadows = _shadows(eye, obstacles.corners[near], 2 * radius)
        shadows = shadows[shapely.intersects(fan, shadows)]
        return fan.difference(shapely.union_all(shadows)) if len(shadows) else fan


def _shadows(eye: Floats, rings: Floats, depth: float) -> NDArray[np.object_]:
    """What each convex ring hides from the eye, from its two outermost corners to `depth` or more."""
    corners = (rings[..., 0] - eye[0]) + 1j * (rings[..., 1] - eye[1])
    ahead = corners.mean(axis=1)
    angles = np.angle(corners / ahead[:, None])
    rows = np.arange(len(rings))
    low, high = corners[rows, angles.argmin(axis=1)], corners[rows, angles.argmax(axis=1)]
    middle = ahead * np.exp(0.5j * (angles.min(axis=1) + angles.max(axis=1)))
    far = depth + 2 * np.abs(corners).max(axis=1)
    outline = np.column_stack([low, high, *(each / np.abs(each) * far for each in (high, middle, low))])
    points = np.stack([outline.real, outline.imag], axis=-1) + eye
    return np.asarray(shapely.convex_hull(shapely.linestrings(points)))


def _point(row: Floats) -> Point:
    return float(row[0]), float(row[1])
