"""Asks the proof's kernels, and keeps the cells that they have made for one table."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar
from weakref import WeakSet

import numpy as np
import shapely
from msgspec import Struct
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from geometry import compiled
from geometry.grids import Grid
from geometry.proof import cells, settling, squares
from geometry.proof.cells import Tree
from geometry.proof.convex import FIRST_FREE
from geometry.proof.detours import cover
from geometry.proof.ground import Ground, Rows, Trip, bounds
from geometry.proof.seams import sealed
from geometry.proof.settling import NOT_ASKED, Question, settle_marks
from geometry.proof.shading import SAFE, UNSAFE, WANTED, shade
from geometry.proof.squares import Map
from geometry.proof.veils import MARK_COLUMNS
from geometry.shapes import Floats, Footprint, Indices, Point, Shape
from geometry.sight.packed import BODY_COLUMNS, FAR, HIGH, IGNORED, LOW, RING
from geometry.sight.queries import field_of
from geometry.sight.scene import Prism, Prisms, Scene, group_number

T = TypeVar("T")
Nodes = NDArray[np.int8]

MOST_CELLS = 120_000
_KEPT_BYTES, _KEPT_AT_REST = 28_000_000, 16_000_000
"""From one question to the next, which is enough for a usual army's checklist; and after `rest`."""
_LARGEST_SQUARE = 5.0
_MOST_SIZES = 12
_ROOM = 40_000
_SPLITS = 4
"""Over the size of the finest cell, the most that may be split for one node."""
_PATIENCE = 24
"""After so many undecided nodes, a map spends half as much on each."""
_SECONDS_A_LOOK = 1.5e-3
"""Without the kernels, on a plain table."""


class Targets(Struct, frozen=True):
    """Prisms, with what distances are taken to, and whether each is hidden."""

    silhouettes: Prisms
    bases: Sequence[Prism]
    hidden: Sequence[bool]


class Shot(Struct, frozen=True):
    """A witness; or for an undecided question, the middle of a cell that is still open."""

    verdict: int
    watcher: int
    target: int
    at: Point
    facing: float


class Focus(Struct):
    """A map is needed only within `inches` of a point. Those shrink to the nearest node of one verdict."""

    at: Point
    inches: float
    safe: bool


class Prover:
    """A watcher is a ground and the ranges of `settling`. Each area is a group and its region."""

    def __init__(
        self,
        scene: Scene,
        areas: Sequence[tuple[str, BaseGeometry]],
        table: tuple[float, float],
        veiling: int,
    ) -> None:
        self._scene, self._regions, self._table, self._veiling = sealed(scene), areas, table, veiling
        self._lock = threading.RLock()
        self._start()
        _provers.add(self)

    def _start(self) -> None:
        self._rows, self._roots = Rows(self._table), dict[tuple[Ground, bool], int]()
        rows = [(*self._rows.region_row(region), group_number(group)) for group, region in self._regions]
        self._areas, count = self._rows.add(rows), len(rows)
        # Untouched memory costs nothing.
        self._cells, self._rings = np.empty((MOST_CELLS, cells.COLUMNS)), np.empty((25 * MOST_CELLS, 2))
        self._groups = np.empty(8 * MOST_CELLS + 2 * _MOST_SIZES * count)
        self._lists = np.empty(len(self._groups), np.int64)
        self._every = _MOST_SIZES * count
        self._lists[self._every : self._every + count] = range(*self._areas)
        self._used = np.array([1, FIRST_FREE, self._every + count, 0, 0])
        self._field = field_of(
            self._scene, Prisms((), np.zeros((0, BODY_COLUMNS)), self._rings, self._groups)
        )
        self._queue, self._points = (
            np.empty(((4 * _MOST_SIZES + 1) * _ROOM, 2), np.int64),
            np.empty((32768, 2)),
        )

    @property
    def _tree(self) -> Tree:
        return Tree(self._rows.data, self._cells, self._rings, self._groups, self._lists, self._used)

    @property
    def work(self) -> tuple[int, int]:
        """For the benchmarks: how many cells it holds, and how many times it has looked from one."""
        return int(self._used[cells.CELLS_USED]), int(self._used[cells.ASKED])

    def keep_to(self, most: int) -> None:
        """Starts afresh if it holds more bytes than that."""
        with self._lock:
            held = 8 * (self._used[:3] @ (cells.COLUMNS, 2, 2) + len(self._rows) * self._rows.data.shape[1])
            sizes = len(self._cells), len(self._rings), len(self._lists)
            if held > most or (self._used[:3] > np.multiply(sizes, 0.8)).any():
                self._start()

    def _with_room(self, work: Callable[[], T]) -> T:
        """A cell that there is no room to split stays open, so work that fills the tree starts it afresh."""
        with self._lock:
            self.keep_to(_KEPT_BYTES)
            fresh, found = not self._roots, work()
            if self._used[cells.OVERFLOWED]:
                self._start()
                return found if fresh else work()
            return found

    def _root(self, ground: Ground, areas: bool = True) -> int:
        if (ground, areas) not in self._roots:
            used, row, count = self._used, self._rows.ground(ground), len(self._regions)
            cell, at = int(used[cells.CELLS_USED]), int(used[cells.RINGS_USED])
            own, box = self._cells[cell], bounds(ground)
            own[:] = 0
            own[cells.GROUND], own[cells.SIZE] = row, FAR
            own[cells.TOUCHED : cells.AREAS_END + 1] = self._every + np.array([0, 0, count, count]) * areas
            if box:
                self._rings[at : at + 4] = shapely.get_coordinates(shapely.box(*box))[:4]
                own[cells.CORNERS : cells.CORNERS + 2] = at, 4
            if ground.facing is not None:
                own[cells.FACING] = math.radians(ground.facing)
            elif self._rows.data[row, cells.SWING]:
                shapes = ground.silhouette, ground.base, *(keep.shape for keep in ground.keeps)
                own[cells.TURN] = math.pi if any(s.kind == "outline" for s in shapes) else math.pi / 2
            used[cells.CELLS_USED], used[cells.RINGS_USED] = cell + 1, at + 4
            self._roots[ground, areas] = cell
        return self._roots[ground, areas]

    def _bodies(self, prisms: Prisms) -> Floats:
        """Their rows, once their outlines and lists are in the tree."""
        bodies, (ring, area) = prisms.bodies.copy(), self._used[cells.RINGS_USED : cells.AREAS_USED + 1]
        self._rings[ring : ring + len(prisms.rings)] = prisms.rings
        self._groups[area : area + len(prisms.ignored)] = prisms.ignored
        bodies[:, RING : RING + 2] += ring
        bodies[:, IGNORED:] += area
        self._used[cells.RINGS_USED : cells.AREAS_USED + 1] += len(prisms.rings), len(prisms.ignored)
        return bodies

    def _marks(self, targets: Targets) -> Floats:
        eyes, bases = self._bodies(targets.silhouettes), self._bodies(Prisms.of(targets.bases))
        bases[:, LOW : HIGH + 1] = [(each.low, each.high) for each in targets.bases]
        centres = np.reshape([each.outline.at for each in targets.bases], (-1, 2))
        return np.column_stack([eyes, bases, eyes, targets.hidden, np.zeros((len(eyes), 3)), centres])

    def _question(self, marks: Floats, companions: int, blocking: int) -> Question:
        spines = np.full(1, -1, np.int64)
        return Question(marks, companions, blocking, self._veiling, self._queue, self._points, spines)

    def _expect(self, looks: float) -> None:
        compiled.expect(looks * _SECONDS_A_LOOK * max(1, len(self._scene.arrays[2]) / 400))

    def _looks(self, grounds: Sequence[Ground]) -> int:
        """About what one target costs."""
        turning = (g.facing is None and {g.silhouette.kind, g.base.kind} != {"round"} for g in grounds)
        return sum(
            1 if not g.keeps else 200 if turns else 40 for g, turns in zip(grounds, turning, strict=True)
        )

    def shots(
        self,
        grounds: Sequence[Ground],
        teams: Sequence[tuple[int, int, int]],
        ranges: Floats,
        targets: Targets,
        blocking: int,
        asked: NDArray[np.bool_],
        precision: float,
    ) -> tuple[Indices, list[Shot]]:
        """Each owner's verdict on each target, and its best shot. See `settle_marks`.

        Any target's base will do for the first of the ranges.
        """
        owners, count = asked.shape

        def work() -> tuple[Indices, list[Shot]]:
            self._expect(self._looks(grounds) * count)
            roots = np.array([self._root(ground) for ground in grounds], np.int64)
            verdicts, best = np.zeros((owners, count), np.int64), np.zeros((owners, 4), np.int64)
            verdicts[~asked] = NOT_ASKED
            question = self._question(self._marks(targets), count * (count > 1), blocking)
            table, slices = (
                np.ascontiguousarray(ranges.clip(max=FAR)),
                np.array(teams, np.int64).reshape(-1, 3),
            )
            settle_marks(self._field, self._tree, question, roots, slices, table, precision, verdicts, best)
            poses = self._cells[best[:, 1]][:, [cells.MIDDLE, cells.MIDDLE + 1, cells.FACING]].tolist()
            return verdicts, [
                Shot(verdict, watcher, target, (x, y), math.degrees(facing) % 360 if verdict else 0.0)
                for (verdict, _, watcher, target), (x, y, facing) in zip(best.tolist(), poses, strict=True)
            ]

        return self._with_room(work)

    def shade(
        self,
        grounds: Sequence[Ground],
        ranges: Floats,
        model: Targets,
        blocking: int,
        grid: Grid,
        nodes: Nodes,
        *,
        filled: bool,
        finest: float = settling.FINEST,
        slack: float = 0.0,
        companions: Targets | None = None,
        but: int = 0,
        focus: Focus | None = None,
    ) -> Nodes:
        """With each WANTED node made SAFE or UNSAFE, for a model that is given at the origin.

        A `filled` node is safe only if its whole square is. The model is hidden only while it touches an
        area. Any of its `companions`, `but` one, will do for the first of the ranges.
        See `Map` for the `slack`.
        """
        top = min(max(0, math.floor(math.log2(_LARGEST_SQUARE / grid.step))), _MOST_SIZES - 2)
        outline, base = model.silhouettes.each[0].outline, model.bases[0].outline
        aim = (*focus.at, focus.inches, SAFE if focus.safe else UNSAFE) if focus else (0.0, 0.0, FAR, WANTED)

        def work() -> tuple[Nodes, float]:
            wanted = 40 if focus else np.count_nonzero(nodes == WANTED) ** 0.5 * 20
            # Even a few nodes split a moving watcher's cells many times over.
            self._expect(10 * self._looks(grounds) + wanted * min(len(grounds), 5))
            self._queue[: len(grounds)] = [(self._root(each), i) for i, each in enumerate(grounds)]
            spare = np.zeros((squares.MODELS * (top + 1) + 2, MARK_COLUMNS))
            others = [np.delete(self._marks(companions), but, axis=0)] if companions else []
            marks = np.concatenate([*others, self._marks(model), spare])
            shapes = self._rows.shape(outline.shape), self._rows.shape(base.shape)
            sheet = Map(
                float(grid.left), float(grid.top), float(grid.step), grid.step / 2 * filled, float(slack),
                finest, round(_SPLITS / finest), _PATIENCE,
                *shapes, math.radians(outline.facing), bool(model.hidden[0]), *self._areas, _ROOM,
            )  # fmt: skip
            question = self._question(marks, sum(map(len, others)), blocking)
            stack, found, near = (
                np.zeros((top + 2 + squares.KNOWN, squares.STACK_COLUMNS), np.int64),
                nodes.copy(),
                np.array(aim, float),
            )
            table = np.ascontiguousarray(ranges.clip(max=FAR))
            shade(self._field, self._tree, question, table, sheet, stack, near, found)
            return found, float(near[2])

        found, inches = self._with_room(work)
        if focus:
            focus.inches = inches
        return found

    def centres(self, ground: Ground) -> BaseGeometry:
        """A region round the centres of a ground whose shapes are round."""

        def work() -> BaseGeometry:
            self._expect(4000)
            found = np.empty(MOST_CELLS // 4, np.int64)
            root = self._root(ground, areas=False)
            listed = self._cells[found[: cover(self._tree, root, 2.0, 0.45, found)]]
            first, sizes = (
                listed[listed[:, cells.CORNERS + 1] > 0, cells.CORNERS : cells.CORNERS + 2].astype(int).T
            )
            if not len(sizes):
                return shapely.Polygon()
            owners = np.repeat(np.arange(len(sizes)), sizes)
            corners = self._rings[(first - np.cumsum(sizes) + sizes)[owners] + np.arange(len(owners))]
            # Neighbours overlap by a hair, so that no cracks are left between them.
            points = (corners[:, None] + 1e-5 * np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])).reshape(-1, 2)
            return shapely.union_all(
                shapely.convex_hull(shapely.linestrings(points, indices=owners.repeat(4)))
            )

        return self._with_room(work)


_provers: WeakSet[Prover] = WeakSet()


def rest() -> None:
    """For a process that has no more questions for now."""
    for each in _provers:
        each.keep_to(_KEPT_AT_REST)


def rehearse() -> None:
    shape, prover = Shape.round(1), Prover(Scene([], 0.0), [], (4.0, 4.0), 0)
    post = Prism(Footprint(shape, (0.0, 0.0)))
    trip = Trip(shapely.Point(1, 1), 0.1, (Footprint(Shape.rectangle(1, 1), (3.0, 3.0)),), 0.5)
    ground, target = Ground(shape, shape, 0.0, 1.0, 0.0, (trip,)), Targets(Prisms.of([post]), [post], [False])
    ranges = np.ones((1, 1, settling.RANGES))
    prover.shots([ground], [(0, 0, 1)], ranges, target, 1, np.ones((1, 1), dtype=bool), 0.1)
    prover.shade([ground], ranges[0], target, 1, Grid(0, 0, 1, 1, 1), np.zeros((1, 1), np.int8), filled=True)
    prover.centres(ground)
