"""Puts an enemy's lookouts to the proof, against models where they stand or one model on a whole grid."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely
from msgspec import Struct
from msgspec.structs import replace

from geometry.grids import Grid
from geometry.proof.ground import Ground
from geometry.proof.prover import Focus, Targets
from geometry.proof.settling import BEYOND, BLIND, DETECTS, FINEST, RANGE, RANGES, SEEN, SURELY
from geometry.proof.shading import UNSAFE, UNWANTED, WANTED
from geometry.shapes import EPSILON, Flags, Floats, inradius
from geometry.sight.scene import Prism
from geometry.traced import grown
from rules.core.pieces import Pose
from rules.core.terrain import Terrain, whole_areas
from rules.w40k.analysis.exposure.grounds import strides
from rules.w40k.analysis.exposure.lookouts import Lookout
from rules.w40k.rulings.placement import surface_at, turns_freely
from rules.w40k.rulings.ranges import measured, measured_span
from rules.w40k.rulings.sight.blockers import BLOCKS
from rules.w40k.rulings.sight.spots import at_origin, terrain_prover
from rules.w40k.rulings.sight.visibility import Party, detection_range, going_to_ground, party_in
from rules.w40k.state.units import Model, Unit


class Shot(Struct, frozen=True):
    """A pose that sees a target, or if it is not `shown`, about where one could not be ruled out."""

    lookout: Lookout
    pose: Pose
    target: int
    shown: bool


def _targets(them: Party, indirect: bool = False) -> Targets:
    bases = [Prism(measured(model), *measured_span(model)) for model in them.models]
    return Targets(them.prisms, bases, [hidden and not indirect for hidden in them.hidden])


def _ranges(lookouts: Sequence[Lookout], them: Party, indirect: bool) -> Floats:
    """For each target and lookout: the range to its unit, and those that Hidden sets."""
    guns = np.array([each.indirect if indirect else each.range for each in lookouts], dtype=float)
    change = np.add.outer(them.detection, [each.spotting for each in lookouts])
    found = np.zeros((*change.shape, RANGES))
    found[..., RANGE] = np.minimum(guns, [(each.heeds_lone and them.lone) or np.inf for each in lookouts])
    found[..., DETECTS], found[..., SURELY] = (
        detection_range(change),
        detection_range(change - going_to_ground(them.unit)),
    )
    return found


def shots(
    terrain: Terrain,
    enemies: Sequence[Sequence[Lookout]],
    them: Party,
    *,
    indirect: bool = False,
    slack: float = 0.0,
    asked: Flags | None = None,
    hasty: bool = False,
    precision: float = 0.1,
) -> tuple[Flags, list[Shot | None]]:
    """Which models each group of lookouts is not proved blind to, and about its nearest shot of least effort.

    The model that is seen and the one that is in range need not be the same (04.02). Indirect fire needs no
    line, and ignores Hidden (10.07). Only the pairs that are `asked` are worked out. A `hasty` answer has no
    use for its shots. The others' are the nearest to about twice the `precision`.
    """
    asked = np.ones((len(enemies), len(them.models)), dtype=bool) if asked is None else asked
    watchers: list[tuple[Lookout, Ground]] = []
    teams: dict[tuple[int, int], tuple[int, int, int]] = {}
    for owner in np.flatnonzero(asked.any(axis=1)).tolist():
        for each in (each for each in enemies[owner] if not indirect or each.indirect >= 0):
            first = teams.get((owner, each.effort), (owner, len(watchers)))[1]
            watchers += ((each, ground) for ground in each.grounds(slack))
            teams[owner, each.effort] = owner, first, len(watchers)
    if not watchers:
        return np.zeros_like(asked), [None] * len(enemies)
    lookouts, grounds = zip(*watchers, strict=True)
    verdicts, best = terrain_prover(terrain).shots(
        grounds, list(teams.values()), _ranges(lookouts, them, indirect), _targets(them, indirect),
        0 if indirect else BLOCKS, asked, 0.0 if hasty else precision,
    )  # fmt: skip
    return verdicts > BLIND, [
        Shot(lookouts[s.watcher], Pose(s.at, s.facing, grounds[s.watcher].foot), s.target, s.verdict == SEEN)
        if s.verdict != BLIND
        else None
        for s in best
    ]


def nearest_pose(terrain: Terrain, grounds: Sequence[Ground], them: Party, precision: float) -> Pose | None:
    """Of all that these grounds hold, to about twice the `precision`, if any is found."""
    if not grounds:
        return None
    ranges, asked = np.zeros((1, len(grounds), RANGES)), np.ones((1, 1), dtype=bool)
    ranges[..., :BEYOND] = np.inf
    (shot,) = terrain_prover(terrain).shots(
        grounds, [(0, 0, len(grounds))], ranges, _targets(them, indirect=True), 0, asked, precision
    )[1]
    return Pose(shot.at, shot.facing, grounds[shot.watcher].foot) if shot.verdict == SEEN else None


def posed(model: Model, pose: Pose) -> Model:
    return model.posed(replace(pose, facing=model.facing) if turns_freely(model) else pose)


def unsafe_nodes(
    terrain: Terrain,
    lookouts: Sequence[Lookout],
    unit: Unit,
    model: Model,
    grid: Grid,
    among: Flags | None = None,
    *,
    filled: bool = False,
    finest: float = FINEST,
    slack: float = 0.0,
    indirect: bool = False,
    companions: Party | None = None,
    but: int = 0,
    focus: Focus | None = None,
) -> Flags:
    """The nodes at which the model is not proved safe, `among` some. It keeps its level where it can.

    A `filled` node stands for its whole square. A range may also be taken to its `companions`, `but` one.
    Without a `focus`, it keeps arrivals away wherever it stands.
    """
    found = np.zeros(grid.shape, dtype=bool)
    among = ~found if among is None else among
    lookouts = [each for each in lookouts if each.indirect >= 0] if indirect else _unbeaten(lookouts)
    # Lookouts of different units may share a ground, and then the longest range is all that matters.
    watchers: dict[tuple[Ground, int, bool, float], Lookout] = {}
    for each in lookouts:
        away = each.way.nearest if each.way.arrives and not each.way.late else 0.0
        for key in ((ground, each.spotting, each.heeds_lone, away) for ground in each.grounds()):
            watchers[key] = max(
                watchers.get(key, each), each, key=lambda e: e.indirect if indirect else e.range
            )
    # Models that stand still are quicker to rule out square by square.
    slack *= any(ground.keeps for ground, *_ in watchers)
    for level, wanted in _levels(terrain, model.elevation, grid, among, filled) if watchers else ():
        them = _anywhere(terrain, unit, replace(at_origin(model), elevation=level))
        ranges, waist = _ranges(list(watchers.values()), them, indirect)[0], inradius(measured(model).shape)
        aways = [away + waist - EPSILON if away and waist else 0.0 for *_, away in watchers]
        # An arrival's distance can use up the proof's effort, so it is tried only on what is left without it.
        for beyond in (0.0, aways) if any(aways) and not focus else (0.0,):
            ranges[:, BEYOND] = beyond
            nodes = terrain_prover(terrain).shade(
                [ground for ground, *_ in watchers], ranges,
                _targets(them, indirect), 0 if indirect else BLOCKS,
                grid, np.where(wanted, np.int8(WANTED), np.int8(UNWANTED)),
                filled=filled, finest=finest, slack=slack,
                companions=_targets(companions) if companions else None, but=but, focus=focus,
            )  # fmt: skip
            wanted = nodes == UNSAFE
        found |= wanted
    return found


def _unbeaten(lookouts: Sequence[Lookout]) -> list[Lookout]:
    """Without those that are set up, and may then move as little as they like and lose nothing by it."""
    onward = {(strides(e.way)[0], e.models, e.spotting, e.heeds_lone): -1.0 for e in lookouts}
    for each in (each for each in lookouts if strides(each.way)[1]):
        key = strides(each.way)[0], each.models, each.spotting, each.heeds_lone
        onward[key] = max(onward[key], each.range)
    return [
        each
        for each in lookouts
        if not each.way.move
        or onward.get((each.way, each.models, each.spotting, each.heeds_lone), -1.0) < each.range
    ]


def _levels(
    terrain: Terrain, level: float, grid: Grid, among: Flags, filled: bool
) -> list[tuple[float, Flags]]:
    """Where it is on the ground, and where on its own level. A square at the edge of a floor is both."""
    if not level:
        return [(0.0, among)]
    floor, radius = surface_at(terrain, level), grid.step / math.sqrt(2) * filled
    x, y = np.meshgrid(grid.xs, grid.ys)
    some, all_ = (shapely.intersects_xy(grown(floor, by) if by else floor, x, y) for by in (radius, -radius))
    return [(0.0, among & ~all_), (level, among & some)]


@lru_cache(maxsize=64)
def _anywhere(terrain: Terrain, unit: Unit, model: Model) -> Party:
    """The model as it is in an obscuring area."""
    return party_in(unit, (model,), [[a for a in whole_areas(terrain) if a.category != "exposed"][:1]])
