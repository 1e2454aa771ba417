"""What a real table could change about a ruling on sight, and by how little."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import product

from msgspec.structs import replace

from geometry import lines
from geometry.shapes import EPSILON, Outline, corners
from geometry.sight.scene import EVERY_KIND
from rules.core.landmarks import feature_name
from rules.core.notation import shape_of
from rules.core.terrain import Feature, Terrain, polygon
from rules.w40k.rulings.sight import blockers
from rules.w40k.rulings.sight.blockers import Obstacle, Scenery
from rules.w40k.rulings.sight.visibility import Crowd, Party, Sightlines, new_party
from rules.w40k.rulings.wording import UNPROVED, short_of
from rules.w40k.state.units import Model

DIRECTIONS, MOST_CAUSES = 12, 2
STEP = 0.05
"""A shift is told to this many inches."""
HEIGHT_ERROR = 0.25
SIZE_ERROR = 0.15
"""The shares by which an estimated height, and an estimated base or silhouette, may be out."""

Reading = Callable[[Sightlines], str]
_BECOMING = {
    ("seen", "unseen"): "being out of sight",
    ("cover", "unseen"): "being out of sight",
    ("seen", "cover"): "having cover",
    ("cover", "seen"): "losing its cover",
}


def seen_or_not(seen: Sightlines) -> str:
    return "seen" if seen.visible.any() else "unseen"


def seen_or_cover(seen: Sightlines) -> str:
    """What matters in play: whether the unit can be shot, and whether with cover."""
    return "unseen" if not seen.visible.any() else "seen" if (seen.open_shots >= 0).any() else "cover"


def sight_doubt(terrain: Terrain, seen: Sightlines, tolerance: float, reading: Reading) -> str:
    """What would change the `reading` of one party's look at another, or ""."""
    trial = _Trial(terrain, seen, reading)
    causes = [trial.shift(tolerance)]
    if rests_on := [*trial.screens(), *trial.walls(), *trial.sizes()]:
        causes.append(f"depends on {' and '.join(rests_on[:MOST_CAUSES])}")
    if not seen.visible.any() and seen.maybe_visible.any():
        causes.append(UNPROVED)
    return "; ".join(filter(None, causes))


class _Trial:
    def __init__(self, terrain: Terrain, seen: Sightlines, reading: Reading) -> None:
        self._terrain, self._scenery, self._reading = terrain, seen.scenery, reading
        self._ends = seen.observers.parties[0], seen.targets.parties[0]
        self._answer = reading(seen)
        self._prisms = (*seen.observers.prisms.each, *seen.targets.prisms.each)

    def _read(self, observer: Party, target: Party, scenery: Scenery | None = None) -> str:
        return self._reading(Sightlines(scenery or self._scenery, Crowd([observer]), Crowd([target])))

    def _changed(self, change: Callable[[Model], Model], *which: int) -> str:
        """The reading, with the observer (0), the target (1) or both changed."""
        observer, target = (
            new_party(self._terrain, each.unit.with_models(change), tuple(map(change, each.models)))
            if end in which
            else each
            for end, each in enumerate(self._ends)
        )
        return self._read(observer, target)

    def shift(self, tolerance: float) -> str:
        """The least shift of either party that changes it."""
        (ax, ay), (bx, by) = (each.models[0].at for each in self._ends)
        said, inches = "", tolerance
        for turn, end in product(range(DIRECTIONS), (0, 1)):
            angle = math.atan2(by - ay, bx - ax) + math.tau * turn / DIRECTIONS
            while inches > EPSILON and (other := self._changed(_mover(inches, angle), end)) != self._answer:
                said = short_of(inches, _BECOMING.get((self._answer, other), "being seen"))
                inches = STEP * math.ceil(inches / STEP - 1 - EPSILON)
        return said

    def _flips(self, resize: Callable[[Model, int], Model], *which: int) -> bool:
        return any(self._changed(_resizer(resize, way), *which) != self._answer for way in (1, -1))

    def sizes(self) -> list[str]:
        found = []
        for end, each in enumerate(self._ends):
            guessed = [m.height for m in each.models if "height" in m.estimated]
            if guessed and self._flips(_taller, end):
                found.append(f'the estimated {max(guessed):g}" height of {each.unit.title}')
            if any(map(_has_estimated_outline, each.models)) and self._flips(_wider, end):
                found.append(f"the estimated outline of {each.unit.title}")
        unsure = not found and any(model.estimated for each in self._ends for model in each.models)
        if unsure and self._flips(lambda model, way: _wider(_taller(model, way), way), 0, 1):
            found.append("the models' estimated sizes, taken together")
        return found

    def _rests_on(self, *walls: Feature) -> bool:
        near = [
            self._scenery.obstacles[i]
            for i in lines.between(self._scenery.scene, EVERY_KIND, self._prisms, STEP)
        ]
        sceneries = (_rebuilt(self._terrain, near, walls, way) for way in (1, -1))
        return any(self._read(*self._ends, scenery) != self._answer for scenery in sceneries)

    def walls(self) -> list[str]:
        among = lines.hull_of(self._prisms)
        walls = [f for f in self._terrain.features if f.estimated and polygon(f.outline).intersects(among)]
        if not walls or not self._rests_on(*walls):
            return []
        named = [
            f'the estimated {wall.height:g}" height of {feature_name(self._terrain, wall)}'
            for wall in walls
            if self._rests_on(wall)
        ]
        return named[:1] or ["the estimated heights of the walls"]

    def screens(self) -> Iterator[str]:
        """A real hull has gaps round and under it."""
        bare = blockers.terrain_scenery(self._terrain)
        if self._scenery.screens and self._answer == "unseen" != self._read(*self._ends, bare):
            yield "a hull that no line passes under or through"


def _mover(inches: float, angle: float) -> Callable[[Model], Model]:
    dx, dy = inches * math.cos(angle), inches * math.sin(angle)
    return lambda model: replace(model, at=(model.at[0] + dx, model.at[1] + dy))


def _resizer(resize: Callable[[Model, int], Model], way: int) -> Callable[[Model], Model]:
    return lambda model: resize(model, way)


def _taller(model: Model, way: int) -> Model:
    """With an estimated height greater (`way` 1) or less (-1)."""
    return replace(model, height=model.height * (1 + way * HEIGHT_ERROR * ("height" in model.estimated)))


def _has_estimated_outline(model: Model) -> bool:
    return "silhouette" in model.estimated or ("base" in model.estimated and not model.silhouette)


def _wider(model: Model, way: int) -> Model:
    if not _has_estimated_outline(model):
        return model
    return replace(model, silhouette=_scaled(model.silhouette or model.base, 1 + way * SIZE_ERROR))


@lru_cache(maxsize=256)
def _scaled(written: str | Outline, factor: float) -> Outline:
    return tuple((x, y) for x, y in (corners(shape_of(written)) * factor).tolist())


def _rebuilt(terrain: Terrain, near: list[Obstacle], walls: tuple[Feature, ...], way: int) -> Scenery:
    """Just these obstacles, with the walls among them higher or lower."""
    regions = [polygon(wall.outline) for wall in walls]
    hulls = [each for each in near if each[0].kind == blockers.HULL]
    kept = [
        (blocker, why)
        for blocker, why in near
        if blocker.kind != blockers.HULL and not (blockers.is_feature(blocker) and blocker.region in regions)
    ]
    for wall in walls:
        kept += blockers.feature_obstacles(terrain, wall, wall.height * (1 + way * HEIGHT_ERROR))
    return Scenery(hulls, Scenery(kept)) if hulls else Scenery(kept)
