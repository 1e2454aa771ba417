"""How far a model, or the enemy's start, must shift to change a ruling."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from geometry.grids import Grid
from geometry.proof.prover import Focus
from geometry.shapes import Flags, Point
from rules.core.terrain import Terrain
from rules.w40k.analysis.exposure.grounds import starts_on_table
from rules.w40k.analysis.exposure.lookouts import Lookout, Vantage
from rules.w40k.analysis.exposure.proof import shots, unsafe_nodes
from rules.w40k.analysis.next_turn import Way
from rules.w40k.rulings.placement import standing, turns_freely
from rules.w40k.rulings.sight.visibility import Party
from rules.w40k.state.units import Model, Unit

_STEP = 1 / 64
_SLACK = 0.3 * _STEP
_ROUGH_STEP = 0.2
_FINEST = 0.04
_DIRECTIONS = 12


def safe_margin(
    terrain: Terrain, lookouts: Sequence[Lookout], them: Party, widest: float
) -> tuple[float, int]:
    """How far one of these safe models, or the enemy's start, may shift; and the first model to be seen."""
    margin, nearest = _enemy_margin(terrain, lookouts, them, widest, widest)
    for index in range(len(them.models)):
        if (own := own_margin(terrain, lookouts, them, index, min(margin, widest))) < margin:
            margin, nearest = own, index
    return margin, nearest


def own_margin(
    terrain: Terrain, lookouts: Sequence[Lookout], them: Party, index: int, widest: float
) -> float:
    """How far one safe model may stray and stay safe. Infinite beyond `widest`."""
    return _nearest(terrain, lookouts, them, index, Focus(them.models[index].at, widest, safe=False))


def to_safety(terrain: Terrain, lookouts: Sequence[Lookout], them: Party, index: int, widest: float) -> float:
    """How far one model that is seen must go to be safe. Infinite beyond `widest`."""
    # Against several units that could be anywhere, the exact figure takes minutes.
    if len({each.way.unit.id for each in lookouts if "deploy" in each.way.kinds}) > 1:
        return _roughly_to_safety(terrain, lookouts, them.unit, them.models[index], widest)
    return _nearest(terrain, lookouts, them, index, Focus(them.models[index].at, widest, safe=True))


def _roughly_to_safety(
    terrain: Terrain, lookouts: Sequence[Lookout], unit: Unit, model: Model, widest: float
) -> float:
    """To the nearest safe node of a coarse grid."""
    (x, y), (width, depth), count = model.at, terrain.table, math.ceil(widest / _ROUGH_STEP)
    grid = Grid(x - count * _ROUGH_STEP, y - count * _ROUGH_STEP, _ROUGH_STEP, 2 * count + 1, 2 * count + 1)
    xs, ys = np.meshgrid(grid.xs, grid.ys)
    apart = np.hypot(xs - x, ys - y)
    safe = (apart > _STEP) & (apart <= widest) & (xs >= 0) & (xs <= width) & (ys >= 0) & (ys <= depth)
    units: dict[str, list[Lookout]] = {}
    # Round models are the quickest to rule on, and may leave nothing to ask of the rest.
    for each in sorted(lookouts, key=lambda each: not turns_freely(each.models[0])):
        units.setdefault(each.way.unit.id, []).append(each)
    for vantage in units.values():
        if safe.any():
            safe &= ~unsafe_nodes(terrain, vantage, unit, model, grid, safe, finest=_ROUGH_STEP / 2)
    return float(apart[safe].min(initial=math.inf))


def _nearest(terrain: Terrain, lookouts: Sequence[Lookout], them: Party, index: int, focus: Focus) -> float:
    widest, (x, y), (width, depth) = focus.inches, focus.at, terrain.table
    count = 2 ** math.ceil(math.log2(max(widest / _STEP, 1)))
    out = (count - 0.5) * _STEP
    grid = Grid(x - out, y - out, _STEP, 2 * count, 2 * count)
    on_table = np.outer((grid.ys >= 0) & (grid.ys <= depth), (grid.xs >= 0) & (grid.xs <= width))
    others = them.models[:index] + them.models[index + 1 :]
    ranged = others and (them.lone or any(math.isfinite(each.range) for each in lookouts))
    unsafe_nodes(
        terrain, lookouts, them.unit, them.models[index], grid, on_table,
        filled=True, slack=_SLACK, companions=them if ranged else None, but=index, focus=focus,
    )  # fmt: skip
    return focus.inches if focus.inches < widest else math.inf


def _least(
    flips: Callable[[float, Flags], Flags], asked: Flags, widest: float, under: float
) -> tuple[float, float, Flags]:
    """Inches at which nothing that is `asked` flips, and a little more at which these do, if `under` some.

    It halves from `widest`, so that the same few distances are asked about every time.
    """
    low, high = 0.0, widest
    while high / 2 >= max(under, _FINEST):
        high /= 2
    if not (asked := flips(high, asked)).any():
        return math.inf, math.inf, asked
    while high - low > _FINEST and low < under:
        middle = (low + high) / 2
        nearer = flips(middle, asked)
        low, high, asked = (low, middle, nearer) if nearer.any() else (middle, high, asked)
    return (low, high, asked) if low < under else (math.inf, math.inf, asked)


def _enemy_margin(
    terrain: Terrain, lookouts: Sequence[Lookout], them: Party, widest: float, under: float
) -> tuple[float, int]:
    """How far the enemy may shift its start and see none of these models, and the first to be seen.

    Those that are set up have no start to shift. But a model that is seen is shot once another comes in
    range.
    """
    shifting = [starts_on_table(each.way) for each in lookouts]
    ranging = [len(them.models) > 1 and math.isfinite(each.range) for each in lookouts]

    def flips(slack: float, asked: Flags) -> Flags:
        nearer = [
            [each if shifts else replace(each, range=each.range + slack)]
            for each, shifts in zip(lookouts, shifting, strict=True)
        ]
        return shots(terrain, nearer, them, slack=slack, asked=asked, hasty=True)[0]

    asked = np.outer(np.logical_or(shifting, ranging), np.ones(len(them.models), dtype=bool))
    inches, _, first = _least(flips, asked, widest, under)
    return inches, int(first.any(axis=0).argmax())


def indirect_margin(terrain: Terrain, lookouts: Sequence[Lookout], them: Party, widest: float) -> float:
    """How far the models stand beyond the reach of indirect fire. Infinite beyond `widest`."""
    lobbing = [each for each in lookouts if each.indirect >= 0]

    def flips(slack: float, asked: Flags) -> Flags:
        longer = [[replace(each, indirect=each.indirect + slack)] for each in lobbing]
        lone = them.lone and them.lone + slack
        return shots(terrain, longer, replace(them, lone=lone), indirect=True, asked=asked, hasty=True)[0]

    low, high, _ = _least(flips, np.ones((len(lobbing), len(them.models)), dtype=bool), widest, widest)
    return (low + high) / 2


def retreat_margin(terrain: Terrain, vantage: Vantage, them: Party, widest: float, under: float) -> float:
    """How far the one unit that sees these models would have to start from where it stands not to."""
    if not all(starts_on_table(each.way) for each in vantage):
        return math.inf

    def shifts(inches: float, asked: Flags) -> Iterator[bool]:
        for turn, wanted in enumerate(asked.tolist()):
            by = (
                inches * math.cos(math.tau * turn / _DIRECTIONS),
                inches * math.sin(math.tau * turn / _DIRECTIONS),
            )
            start = _shifted_unit(vantage[0].way.start, by)
            if not wanted or standing(terrain, start, *start.living):
                yield False
                continue
            moved = [
                replace(e, way=_shifted(e.way, by), models=_shifted_models(e.models, by)) for e in vantage
            ]
            yield not shots(terrain, [moved], them, hasty=True)[0].any()

    everywhere = np.ones(_DIRECTIONS, dtype=bool)
    return _least(lambda inches, asked: np.array([*shifts(inches, asked)]), everywhere, widest, under)[1]


def _shifted_models(models: tuple[Model, ...], by: Point) -> tuple[Model, ...]:
    return tuple(replace(model, at=(model.at[0] + by[0], model.at[1] + by[1])) for model in models)


def _shifted_unit(unit: Unit, by: Point) -> Unit:
    return replace(unit, models=_shifted_models(unit.models, by))


def _shifted(way: Way, by: Point) -> Way:
    before = _shifted(way.before, by) if way.before else None
    return replace(way, unit=_shifted_unit(way.unit, by), acting=_shifted_unit(way.acting, by), before=before)
