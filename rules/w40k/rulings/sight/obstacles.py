"""Which things account for a ruling: what stops the best line, and what gives the cover."""

from collections.abc import Sequence

import numpy as np
import shapely
from msgspec import Struct

from geometry import lines
from geometry.sight.scene import Line
from rules.w40k.rulings.sight.blockers import BLOCKS, GIVES_COVER, OBSCURING, Reason, Scenery
from rules.w40k.rulings.sight.visibility import Sightlines


class FailedLine(Struct, frozen=True):
    row: int
    column: int
    line: Line
    stoppers: tuple[int, ...]
    """Places in the scenery, in order along the line."""
    stopped: float
    """The share of the line before the first."""
    reason: Reason


def best_failed_line(seen: Sightlines) -> FailedLine:
    """Where no pair has a clear line, the one that comes nearest."""
    scene, eyes, targets = seen.scenery.scene, seen.observers.eyes.each, seen.targets.prisms.each
    miss = lines.nearest_miss(scene, BLOCKS, eyes, targets)
    pair = eyes[miss.observer], targets[miss.target]
    near = (i for i in lines.between(scene, BLOCKS, pair) if lines.counts(scene, i, *pair))
    stops = sorted((lines.stop_on(lines.solid_of(scene, i), miss.line), i) for i in near)
    met = [i for share, i in stops if share <= 1]
    areas = [scene.regions[i] for i in met if scene.blockers[i].kind == OBSCURING]
    # A wall adds nothing to the area that it stands in.
    stoppers = tuple(
        i
        for i in met
        if i == met[0]
        or scene.blockers[i].kind == OBSCURING
        or not shapely.intersects(areas, scene.regions[i]).any()
    )
    reason = seen.scenery.denials[met[0] if met else -1]
    return FailedLine(miss.observer, miss.target, miss.line, stoppers, stops[0][0] if met else 1.0, reason)


def nearest_to_detection(seen: Sightlines) -> tuple[int, int]:
    """Where only a range saves the targets, the pair with a clear line that is least beyond it."""
    row, column = min(np.argwhere(seen.clear).tolist(), key=lambda at: seen.to_close(*at).margin or 0)
    return row, column


def cover_givers(seen: Sightlines) -> list[int]:
    """Just enough of the scenery to keep one observer from a full view of any of the targets."""
    scenery, prisms = seen.scenery, (*seen.observers.eyes.each, *seen.targets.prisms.each)

    def suffice(some: Sequence[int]) -> bool:
        alone = Scenery([scenery.obstacles[i] for i in some])
        return not Sightlines(alone, seen.observers, seen.targets).fully_visible(GIVES_COVER).any()

    kept = lines.between(scenery.scene, GIVES_COVER, prisms)
    for index in kept[::-1]:
        if suffice(rest := [i for i in kept if i != index]):
            kept = rest
    return kept
