"""One enemy unit's shot as it is shown: a line by the plain ruling on sight, and legal moves to it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import EPSILON
from geometry.sight.scene import Line
from rules.core.terrain import Terrain
from rules.w40k.analysis.exposure.lookouts import How, Vantage, how
from rules.w40k.analysis.exposure.proof import Shot, posed, shots
from rules.w40k.analysis.exposure.witnesses import Leg, legs_to
from rules.w40k.rulings.sight.blockers import terrain_scenery
from rules.w40k.rulings.sight.visibility import Crowd, Party, Sightlines, new_party
from rules.w40k.state.units import Model, Unit

_ATTEMPTS = (
    (0.5, 0.3, 0.15), (2.0, 100.0, 0.15), (0.08, 100.0, 0.02), (1.0, 100.0, 0.05), (0.25, 100.0, 0.02),
    (0.025, 100.0, 0.004), (0.01, 100.0, 0.002), (0.0, 100.0, 0.004),
)  # fmt: skip
"""To seek another witness: the inches that its moves spare, and how precisely it and they are sought."""
_HOWS: dict[How, str] = {
    "standing": "from where it stands",
    "deployed": "from its zone",
    "moved": "after a move",
    "disembarked": "after its transport moves",
    "advanced": "after an advance",
    "arrived": "after arriving",
}


class Sighting(Struct, frozen=True):
    """One enemy unit's best shot."""

    shooter: Unit
    """With the moves that get it there noted."""
    lenders: tuple[Model, ...]
    observer: Model
    """One of its models, on the spot that it sees from."""
    how: How
    target: str
    """The id of a model that it sees."""
    line: Line | None
    """None for indirect fire, and where a line could be neither found nor ruled out."""
    inches: float
    indirect: bool = False
    legs: tuple[Leg, ...] = ()
    """The moves that get it there, if those were asked for."""

    @property
    def undecided(self) -> bool:
        return not (self.line or self.indirect)

    @property
    def unit(self) -> str:
        return self.shooter.id

    def __str__(self) -> str:
        where = f"{_HOWS[self.how]}, at {self.observer.at[0]:.1f}, {self.observer.at[1]:.1f}"
        notes = {
            ", upstairs": self.observer.elevation > 0,
            ", by indirect fire": self.indirect,
            ", perhaps": self.undecided,
        }
        return f'{self.shooter.title} {where} ({self.inches:.1f}")' + "".join(
            note for note in notes if notes[note]
        )


def ruled(terrain: Terrain, found: Sequence[Shot], them: Party) -> list[Sighting]:
    """Each witness as the plain ruling on sight has it. One that it does not bear out gets no line."""
    if not found:
        return []
    observers = [_observer(shot) for shot in found]
    parties = (new_party(terrain, s.lookout.way.acting, (m,)) for s, m in zip(found, observers, strict=True))
    seen = Sightlines(terrain_scenery(terrain), Crowd(parties), Crowd([them]))
    sightings = []
    for row, (shot, observer) in enumerate(zip(found, observers, strict=True)):
        way, gaps = shot.lookout.way, seen.distance[row]
        visible = seen.visible[row] & shot.shown & (gaps.min() <= shot.lookout.range + EPSILON)
        column = int(np.where(visible, gaps, np.inf).argmin()) if visible.any() else shot.target
        line = seen.line(row, column) if visible.any() else None
        target = them.models[column].id
        sightings.append(
            Sighting(way.acting, way.lenders, observer, how(way), target, line, float(gaps[column]))
        )
    return sightings


def _observer(shot: Shot) -> Model:
    at, level = shot.pose.at, shot.pose.elevation
    model = min(shot.lookout.models, key=lambda each: math.dist(each.at, at) + abs(each.elevation - level))
    return posed(model, shot.pose) if shot.lookout.way.move else model


def with_legal_moves(
    terrain: Terrain, vantage: Vantage, first: Shot, them: Party, found: Sighting, most: int
) -> Sighting:
    """The proof's reach is a little too large, so a witness at its edge may give way to an easier one."""

    def candidates() -> Iterator[tuple[Shot | None, float]]:
        way = first.lookout.way
        if not (way.before and way.before.move):
            yield first, 0.0
        for spare, nearness, precision in _ATTEMPTS:
            for lookout in vantage:
                yield shots(terrain, [[lookout]], them, slack=-spare, precision=nearness)[1][0], precision

    tried = set[tuple[Shot, float]]()
    for shot, precision in candidates() if first.shown else ():
        if shot and shot.shown and (shot, precision) not in tried:
            tried.add((shot, precision))
            (sighting,) = [found] if shot is first else ruled(terrain, [shot], them)
            way, models = shot.lookout.way, shot.lookout.models
            if sighting.line and (got := legs_to(way, models, sighting.observer.pose, precision)):
                return replace(sighting, observer=got[0], legs=got[1])
            if len(tried) == most:
                break
    return replace(found, line=None)
