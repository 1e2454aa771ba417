"""The exposure map: for one model set down anywhere, which enemy units would see or shoot it."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace
from shapely.geometry.base import BaseGeometry

from geometry.grids import Grid, region_of
from geometry.proof.outline import region_within
from geometry.proof.settling import FINEST
from geometry.shapes import Flags, Floats, Indices
from rules.core.terrain import Terrain, table_region
from rules.w40k.analysis.exposure.damage import wounds_from
from rules.w40k.analysis.exposure.doubts import left_out, rule_doubts
from rules.w40k.analysis.exposure.lookouts import Vantage
from rules.w40k.analysis.exposure.proof import unsafe_nodes
from rules.w40k.analysis.exposure.threat import Threat, as_target
from rules.w40k.analysis.exposure.vantages import vantages
from rules.w40k.rulings.attacks.pools import wounds_left
from rules.w40k.rulings.limits import areas
from rules.w40k.rulings.placement import footing
from rules.w40k.rulings.sight.spots import table_grid
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

SQUARE, MOVING_SQUARE = 0.06, 0.04
"""The side of the smallest square that is proved safe from models that stand, and from those that move."""
_SLACK = 0.035
"""Against those, the proof is far quicker with a little slack. With a square's diagonal it is under 0.1"."""
MOST_SQUARES = 3_000_000
_BLOCK = 4


class ExposureMap(Struct, frozen=True):
    """Each node stands for the centre of the model's base."""

    grid: Grid
    units: tuple[str, ...]
    layers: Flags
    """For each of `units`, where it sees the model, or where it shoots it if that was the question."""
    wounds: Floats | None = None
    """What its unit would lose on average, if that was asked for."""

    @property
    def counts(self) -> Indices:
        return np.asarray(self.layers.sum(axis=0))


def exposure_map(
    terrain: Terrain,
    enemies: list[Vantage],
    target: Unit,
    model: Model,
    threat: Threat,
    grid: Grid,
    among: Flags,
    damage: bool,
    rough: bool = False,
    progress: Callable[[float], object] = lambda _: None,
) -> ExposureMap:
    """A `rough` one splits no cell finer than its grid, and leaves a node once it is in the last band."""
    layers = np.zeros((len(enemies), *grid.shape), dtype=bool)
    wounds, finest = np.zeros(grid.shape), grid.step if rough else FINEST
    for index, vantage in enumerate(enemies):
        progress(index / len(enemies))
        if rough:
            among = among & (wounds < wounds_left(target) if damage else layers.sum(axis=0) < MOST_UNITS)
        layers[index] = layer = unsafe_nodes(terrain, vantage, target, model, grid, among, finest=finest)
        if damage and layer.any():
            wounds[layer] += wounds_from(terrain, vantage, target, model, grid, layer)
    units, lost = tuple(each[0].way.unit.id for each in enemies), wounds.clip(0, wounds_left(target))
    return ExposureMap(grid, units, layers, lost if damage else None)


ROUGH_STEP = 0.8
"""How far apart the nodes are for the depths of red."""
MOST_UNITS = 4
_SHARES = (0.25, 0.5, 0.9)
Bands = tuple[tuple[str, BaseGeometry], ...]


class Shading(Struct, frozen=True):
    bands: Bands
    """Each with its legend, and each inside the one before."""
    safe: BaseGeometry
    """Where the model can stand, and is proved unseen or beyond direct fire."""
    left_out: tuple[str, ...] = ()
    lobbing: tuple[str, ...] = ()
    """The titles of the units with indirect fire, if that reaches any of the safe ground."""
    unsure: tuple[str, ...] = ()
    """The rules that may change the map, and are not counted."""


def _squares(terrain: Terrain, side: float) -> Grid:
    """Nodes in the middles of squares that tile the table. Those of a very large table are larger."""
    width, depth = terrain.table
    side = max(side, math.sqrt(width * depth / MOST_SQUARES))
    return Grid(side / 2, side / 2, side, math.ceil(depth / side), math.ceil(width / side))


def shading(
    position: Position,
    unit: Unit,
    model: Model,
    threat: Threat,
    damage: bool = False,
    counts: bool = False,
    progress: Callable[..., object] = lambda *_: None,
) -> Shading:
    """Only what is proved is safe. The rest is one band, unless `damage` or `counts` are asked for."""
    progress(0.0)
    terrain, target = position.terrain, as_target(position, unit, threat)
    enemies = vantages(position, [unit], threat)
    lookouts = [each for vantage in enemies for each in vantage]
    squares = _squares(terrain, MOVING_SQUARE if any(each.way.move for each in lookouts) else SQUARE)
    unsafe = partial(unsafe_nodes, terrain, lookouts, target, model, squares, filled=True, slack=_SLACK)
    room = shapely.union_all(
        [footing(terrain, replace(model, elevation=each)) for each in {0.0, model.elevation}]
    )
    fits = _near(squares, room)
    unseen = fits & ~unsafe(fits)
    progress(0.6)
    lobbed = unsafe(unseen, indirect=True)
    safe = areas(region_within(squares, unseen) & room)
    bands: Bands = ((threat.verb.capitalize(), areas(room - safe)),)
    if damage or counts:
        grid = table_grid(terrain, max(ROUGH_STEP, squares.step))
        rows, columns = ((each / squares.step).astype(int) for each in (grid.ys, grid.xs))
        among = ~unseen[np.ix_(rows.clip(max=squares.rows - 1), columns.clip(max=squares.columns - 1))]
        found = exposure_map(
            terrain, enemies, target, model, threat, grid, among, damage, True,
            lambda part: progress(0.6 + 0.4 * part),
        )  # fmt: skip
        # Where the base does not fit, nothing is promised, so the rough map will do.
        seen = areas((areas(region_of(grid, found.counts > 0) & table_region(terrain)) | room) - safe)
        bands = _bands(found, unit, threat, seen)
    return Shading(
        bands,
        safe,
        left_out(position, unit, threat),
        lobbing=tuple(dict.fromkeys(e.way.unit.title for e in lookouts if e.indirect >= 0 and lobbed.any())),
        unsure=tuple(each.rule for each in rule_doubts(position, unit, threat)),
    )


def _near(squares: Grid, region: BaseGeometry) -> Flags:
    """All the squares that meet the region, and some more beside them."""
    xs, ys = (each[::_BLOCK] + (_BLOCK - 1) * squares.step / 2 for each in (squares.xs, squares.ys))
    wider = region.simplify(0.02).buffer(0.75 * _BLOCK * squares.step + 0.02, quad_segs=4)
    blocks = shapely.intersects_xy(wider, *np.meshgrid(xs, ys))
    return blocks.repeat(_BLOCK, axis=0).repeat(_BLOCK, axis=1)[: squares.rows, : squares.columns]


def _bands(found: ExposureMap, unit: Unit, threat: Threat, seen: BaseGeometry) -> Bands:
    if found.wounds is None:
        first, counts = f"{threat.verb.capitalize()} by 1 unit", found.counts
        depths = [
            (f"{n} {'or more' if n == MOST_UNITS else 'units'}", counts >= n)
            for n in range(2, MOST_UNITS + 1)
        ]
    else:
        steps = sorted({math.ceil(share * wounds_left(unit)) for share in _SHARES})
        first = f"Loses under {steps[0]} wound{'s' * (steps[0] > 1)}"
        depths = [(f"{step} or more", found.wounds >= step - 1e-9) for step in steps]
    return (first, seen), *((text, areas(region_of(found.grid, marked) & seen)) for text, marked in depths)
