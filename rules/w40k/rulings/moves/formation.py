"""A unit's move under construction: models are put down one at a time, each on the best spot left to it."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from geometry.clearance import Clearance, apart, lattice
from geometry.shapes import EPSILON, Flags, Floats, Footprint, Point
from geometry.sweeps import turn_between
from rules.core.pieces import Pose
from rules.w40k.rulings.coherency import LINK, SPAN, coherent
from rules.w40k.rulings.limits import SHY
from rules.w40k.rulings.moves.closing import BETTER, Closing, Gaps, aim_of
from rules.w40k.rulings.moves.room import Room
from rules.w40k.rulings.moves.routes import Routes, levels
from rules.w40k.rulings.moves.spec import Move, Path, Paths, allowance, arrived, flies, maximum, path_length
from rules.w40k.rulings.placement import blank, stacked, turns_freely
from rules.w40k.rulings.ranges import VERTICAL_REACH, measured, vertical
from rules.w40k.state.position import Position, hull_of, transport_of
from rules.w40k.state.units import Model, Unit

Rows = NDArray[np.intp]

_SPOTS = 1400
"""About how many spots a unit's whole reach is covered with."""
_FINEST = 0.25
_BATCHES = (1, 24, 200, 2000)
"""Spots are tested for a route in batches that end at these counts, the best first."""
_TRIES = 6
DECIMALS = 4
"""Spots are rounded, to keep saved games short."""


class Sheet:
    """The legal spots for models like `model` at its level and facing, and how each suits its mates."""

    def __init__(self, formation: "Formation", model: Model, points: Floats) -> None:
        self.model, self.points, self._aim, self._slack = model, points, formation.aim, formation.slack
        (self._x, self._y), self._whole = points.T.copy(), measured(model)
        shape = len(formation.models), len(points)
        self.clash, self.linked, self.spanned = (np.zeros(shape, dtype=bool) for _ in range(3))
        self._noted: list[Model | None] = [None] * shape[0]

    @cached_property
    def gaps(self) -> Gaps:
        assert self._aim is not None
        return self._aim.gaps_at(self.model, self.points)

    def distances(self, to: Point, rows: Rows | slice = slice(None)) -> Floats:
        x, y = self._x[rows] - to[0], self._y[rows] - to[1]
        return np.asarray(np.sqrt(x * x + y * y))

    def note(self, standing: Sequence[Model | None]) -> None:
        for index, mate in enumerate(standing):
            if mate is not None and mate is not self._noted[index]:
                self._noted[index] = mate
                least, most = self._gaps_to(measured(mate))
                level = vertical(self.model, mate) <= VERTICAL_REACH
                self.clash[index] = not stacked(self.model, mate) and least < SHY
                self.linked[index] = level and most <= LINK - self._slack
                self.spanned[index] = level and most <= SPAN - self._slack

    def _gaps_to(self, mate: Footprint) -> tuple[Floats, Floats]:
        """The least and the most that the gap can be, from each spot."""
        if mate.radius and self._whole.radius:
            return (exact := self.distances(mate.at) - (mate.radius + self._whole.radius)), exact
        clearance = Clearance([mate], self._whole)
        gaps = clearance.gaps(self.points, SPAN)
        return gaps[:, 0], clearance.at_most(gaps)[:, 0]


Score = Callable[[Model, Sheet, Rows], Floats]
"""How bad each spot is for the model. Infinity rules it out."""


class Formation:
    """`so_far` is what the models have already travelled of this move. `heights` limits the levels tried.

    `slack` is kept in hand on coherency.
    """

    def __init__(
        self,
        position: Position,
        unit: Unit,
        move: Move,
        *,
        so_far: Paths | None = None,
        heights: Sequence[float] | None = None,
        routes: Routes | None = None,
        slack: float = 0.0,
    ) -> None:
        self.position, self.unit, self.move, self.slack = position, unit, move, slack
        self.aim: Closing | None = aim_of(position, unit, move)
        self.routes = routes or Routes(position, unit, move, thorough=False)
        self.models = unit.living
        self._so_far, self._heights = dict(so_far or {}), heights
        self._index = {model.id: index for index, model in enumerate(self.models)}
        self._starts = [m.posed(self._so_far[m.id][-1]) if self._so_far.get(m.id) else m for m in self.models]
        self._budgets = [
            allowance(unit, m, move) - path_length(unit, m, move, self._so_far.get(m.id, ()))
            for m in self.models
        ]
        self._sheets: dict[object, Sheet] = {}
        self._spots: Callable[[Model], Floats] | None = None
        self.facings: Callable[[Model], Sequence[float]] = self._quarters
        self.paths: dict[str, Path] = {}
        self.standing: list[Model | None] = [None] * len(self.models)
        self.settled = np.zeros(len(self.models), dtype=bool)

    def start(self, model: Model) -> Model:
        return self._starts[self._index[model.id]]

    def budget(self, model: Model) -> float:
        return max(0.0, self._budgets[self._index[model.id]])

    def _climb(self, model: Model, level: float) -> float:
        return 0.0 if flies(self.unit, model, self.move) else abs(level - self.start(model).elevation)

    def run(self, model: Model, goal: Pose) -> Floats:
        """As far as the model's distance takes it straight toward the goal."""
        way = np.subtract(goal.at, at := self.start(model).at)
        left = max(0.0, self.budget(model) - self._climb(model, goal.elevation) - 1e-4)
        found: Floats = at + way * min(1.0, left / max(math.hypot(*way), EPSILON))
        return found

    def clear(self, *, keep_places: bool) -> None:
        """Starts again. With `keep_places`, models that are yet to move keep others off their spots."""
        self.paths = {}
        self.standing = list(self._starts) if keep_places else [None] * len(self.models)
        self.settled[:] = False

    def put(self, model: Model, path: Path) -> None:
        """Settles the model at the end of `path`, which goes on from its start and may be empty."""
        index = self._index[model.id]
        self.standing[index] = model.posed(path[-1]) if path else self._starts[index]
        self.settled[index] = True
        if whole := path if self.move.sets_up else (*self._so_far.get(model.id, ()), *path):
            self.paths[model.id] = whole

    def adopt(self, paths: Paths) -> None:
        self.clear(keep_places=False)
        for model in self.models:
            if model.id in paths or not self.move.sets_up:
                self.put(model, paths.get(model.id, ()))

    def use_points(self, points: Floats) -> None:
        """Tries those of these points that have room."""
        points = points.round(DECIMALS)
        self.use_spots(lambda model: points[Room(self.position, self.unit, self.move, model).holds(points)])

    def use_spots(self, spots: Callable[[Model], Floats]) -> None:
        """Tries these, for a caller that already knows where a model has room."""
        self._spots = spots
        self._sheets.clear()

    def spots_in_reach(self, count: int = _SPOTS) -> Floats:
        """A grid over all that the unit could reach with nothing in its way."""
        if self.move.sets_up:
            transport = transport_of(self.position, self.unit)
            hull = hull_of(transport or self.unit)
            reach = maximum(self.unit, self.models[0], self.move) + measured(hull).shape.reach
            starts, budgets = np.array([hull.at]), np.array([reach])
        else:
            starts = np.array([model.at for model in self._starts])
            budgets = np.maximum(self._budgets, 0.0)
        low, high = (starts - budgets[:, None]).min(axis=0), (starts + budgets[:, None]).max(axis=0)
        points = lattice((*low, *high), max(_FINEST, round(math.sqrt(np.prod(high - low) / count), 1)))
        return np.vstack([points[(apart(points, starts) <= budgets).any(axis=1)], starts])

    def _aimed_points(self) -> Floats:
        """A grid that is fine where the aim is met, and each model's straight run at each thing aimed at."""
        points = self.spots_in_reach()
        if self.aim is None or self.move.sets_up:
            return points
        near = points[self.aim.gaps_at(self.models[0], points).apart.min(axis=1) < 2.5]
        runs = [self.aim.runs(model, self.budget(model)) for model in self._starts]
        if len(near):
            low, high = near.min(axis=0) - 0.5, near.max(axis=0) + 0.5
            fine = lattice((*low, *high), max(0.3, round(math.sqrt(np.prod(high - low) / _SPOTS), 1)))
            starts = np.array([model.at for model in self._starts])
            runs.append(fine[(apart(fine, starts) <= self._budgets).any(axis=1)])
        return np.vstack([points, *runs])

    def _quarters(self, model: Model) -> list[float]:
        if turns_freely(model):
            return [model.facing]
        first = next(each for each in self._starts if each.base == model.base).facing
        return [(first + turn) % 360 for turn in (0, 90, 45, 135)]

    @cached_property
    def _kinds(self) -> dict[str, tuple[Model, bool, tuple[float, ...]]]:
        """For each model, what it shares sheets by, whether it turns freely, and its levels."""
        terrain, grounded = self.position.terrain, (replace(m, elevation=0.0) for m in self.models)
        return {m.id: (blank(m), turns_freely(m), levels(terrain, self.unit, m)) for m in grounded}

    def _sheets_for(self, model: Model) -> Iterator[Sheet]:
        if self._spots is None:
            self.use_points(self._aimed_points())
        assert self._spots is not None
        kind, round_, tried = self._kinds[model.id]
        for level in (each for each in tried if not self._heights or each in self._heights):
            for facing in self.facings(self.start(model)):
                key = kind, level, 0.0 if round_ else facing
                if key not in self._sheets:
                    posed = model.posed(Pose(model.at, facing, level))
                    self._sheets[key] = Sheet(self, posed, self._spots(posed))
                yield self._sheets[key]

    def _open_rows(self, model: Model, sheet: Sheet, in_coherency: bool) -> Rows:
        """The sheet's spots that are near enough, free of the unit's other models and in coherency."""
        index, start = self._index[model.id], self.start(model)
        good = np.ones(len(sheet.points), dtype=bool)
        if not self.move.sets_up:
            left = self.budget(model) - self._climb(model, sheet.model.elevation)
            good = sheet.distances(start.at) <= left + EPSILON / 2
        if not good.any():
            return np.flatnonzero(good)
        sheet.note(self.standing)
        others = np.array([mate is not None for mate in self.standing])
        others[index] = False
        good &= ~sheet.clash[others].any(axis=0)
        if in_coherency and (mates := others & self.settled).any():
            good &= sheet.linked[mates].any(axis=0) & sheet.spanned[mates].all(axis=0)
        return np.flatnonzero(good)

    def options(self, model: Model, score: Score, *, in_coherency: bool = True) -> Iterator[Path]:
        """Paths to a few of the model's best spots, the best first."""
        start = self.start(model)
        parts = [
            (sheet, rows)
            for sheet in self._sheets_for(model)
            if len(rows := self._open_rows(model, sheet, in_coherency))
        ]
        if not parts:
            return
        sheets, tries = [sheet for sheet, _ in parts], 0
        turning = [abs(turn_between(start.facing, self._facing(start, sheet))) for sheet in sheets]
        scores = np.concatenate([score(model, sheet, rows) for sheet, rows in parts])
        which = np.repeat(np.arange(len(parts)), [len(rows) for _, rows in parts])
        points = np.concatenate([sheet.points.take(rows, axis=0) for sheet, rows in parts])
        for later, batch in enumerate(_best_first(scores + np.take(turning, which) * 1e-3)):
            if later and not self.move.sets_up:
                heights = np.array([sheet.model.elevation for sheet in sheets])[which[batch]]
                batch = batch[self._in_reach(start, points[batch], heights)]
            # A base that must turn on the way may fail at many spots that lie together.
            failed = np.zeros((0, 2))
            for spot in batch:
                x, y = points[spot].tolist()
                if len(failed) and apart(np.array([(x, y)]), failed).min() < 0.2 * tries:
                    continue
                sheet = sheets[which[spot]]
                end = Pose((x, y), self._facing(start, sheet), sheet.model.elevation)
                if path := (end,) if self.move.sets_up else self.routes.route(start, self.budget(model), end):
                    yield path
                failed = np.vstack([failed, (x, y)])
                if (tries := tries + 1) > _TRIES:
                    return

    @staticmethod
    def _facing(start: Model, sheet: Sheet) -> float:
        return start.facing if turns_freely(start) else sheet.model.facing

    def _in_reach(self, start: Model, points: Floats, heights: Floats) -> Flags:
        found = np.zeros(len(points), dtype=bool)
        journey = self.routes.journey(start, self.budget(start))
        for level in set(heights.tolist()):
            found[heights == level] = journey.left_at(points[heights == level], level) >= 0
        return found

    def place(self, model: Model, score: Score, *, in_coherency: bool = True) -> bool:
        path = next(self.options(model, score, in_coherency=in_coherency), None)
        if path:
            self.put(model, path)
        return path is not None

    def aimed(self, model: Model, sheet: Sheet, rows: Rows) -> Floats:
        """A score: the best rank, then near what is aimed at without a long walk."""
        assert self.aim is not None
        ends = sheet.gaps.rows(rows)
        scores: Floats = 20 * self.aim.rank(model, ends) + ends.apart.min(axis=1)
        if not self.move.sets_up:
            start = self.start(model)
            scores += 0.2 * sheet.distances(start.at, rows)
            scores += 0.2 * abs(sheet.model.elevation - start.elevation)
        for met, _ in self.aim.demands(model, ends):
            scores[~met] = np.inf
        return scores

    def first_keeping_order(self, model: Model, score: Score) -> Path | None:
        """The model's best path that leaves the whole unit coherent, and as engaged as it must be."""
        assert self.aim is not None
        for path in self.options(model, score):
            after = arrived(self.unit, self.move, {**self.paths, model.id: path})
            if coherent(after) and not any(self.aim.unit_violations(after)):
                return path
        return None

    def obliged(self) -> Iterator[tuple[Model, Path]]:
        """Each model that could end better than it has, the others staying put, with the path that does."""
        if (aim := self.aim) is None:
            return
        gaps = aim.gaps([placed or model for placed, model in zip(self.standing, self.models, strict=True)])
        for row, (model, placed) in enumerate(zip(self.models, self.standing, strict=True)):
            if not (aim.every_model or has_moved(model, self.paths.get(model.id, ()))):
                continue
            rank = float(aim.rank(model, gaps.rows(np.array([row])))[0]) if placed else math.inf
            if rank >= BETTER and (path := self.first_keeping_order(model, self._beating(aim, rank))):
                yield model, path

    def _beating(self, aim: Closing, rank: float) -> Score:
        def score(model: Model, sheet: Sheet, rows: Rows) -> Floats:
            better = aim.rank(model, sheet.gaps.rows(rows)) <= rank - BETTER
            return np.where(better, self.aimed(model, sheet, rows) if better.any() else 0.0, np.inf)

        return score


def _best_first(scores: Floats) -> Iterator[Rows]:
    """The places of the finite scores, in batches. The best mostly serves, so the rest are sorted late."""
    if np.isfinite(scores.min()):
        yield np.array([scores.argmin()])
        yield from np.split(np.argsort(scores, kind="stable")[: np.isfinite(scores).sum()], _BATCHES)[1:-1]


def has_moved(model: Model, path: Path) -> bool:
    """Whether the path changes where the base lies. Spinning a round base on the spot does not."""
    if turns_freely(model):
        path = tuple(replace(pose, facing=model.facing) for pose in path)
    return any(pose != model.pose for pose in path)
