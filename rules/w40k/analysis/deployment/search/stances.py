"""The ways that a unit may face, and how near each other its models may then stand."""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
from msgspec.structs import replace

from geometry.huddles import (
    ALLOWED,
    BARRED,
    LINKED,
    NORMALS,
    SNUG,
    Bits,
    extent,
    gaps_round,
    mirrored,
    spiral,
)
from geometry.shapes import Floats, Footprint, Indices, corners, turned
from rules.core.pieces import Pose
from rules.w40k.abilities.in_force import model_is
from rules.w40k.analysis.deployment.aims import FINGER
from rules.w40k.analysis.deployment.ground import TAPE_SLACK
from rules.w40k.analysis.deployment.lanes import lane_length
from rules.w40k.rulings.coherency import LINK, SPAN
from rules.w40k.rulings.moves.room import largest_first
from rules.w40k.rulings.placement import turns_freely
from rules.w40k.rulings.ranges import measured
from rules.w40k.rulings.sight.visibility import SMALL
from rules.w40k.state.units import Model, Unit

HEADINGS = (0, 45, -45, 90, -90)
"""Of a lane, from straight ahead."""
TROOPER = 1.0
"""What overhangs a base up to this radius can be turned out of its neighbours' way."""
CLOSE, LOOSE = 0.05, 1.3
"""The gaps in a unit that has no room for a finger's width, and in a screen."""


def _parts(model: Model) -> tuple[Footprint, ...]:
    return (model.footprint, model.outline) if model.footprint.shape.reach > TROOPER else (model.footprint,)


def _extent(parts: tuple[Footprint, ...]) -> Floats:
    every = [extent(np.array([e.at])) + e.radius if e.radius else extent(e.ring) for e in parts]
    return np.asarray(np.max(every, axis=0))


def body_of(model: Model) -> Floats:
    return _extent(_parts(model))


def lanes_of(unit: Unit, model: Model, headings: list[float]) -> Floats:
    """The ground that its base sweeps down each. It has no rows if the model needs no lane."""
    length = lane_length(unit, model)
    runs = np.reshape([turned((length, 0.0), each) for each in headings if length], (-1, 2))
    return np.asarray(_extent((model.footprint,)) + np.maximum(runs @ NORMALS, 0.0))


def room_taken(unit: Unit) -> float:
    """In square inches, with a finger's width round each model."""
    sizes = (np.ptp(np.vstack([corners(part.shape) for part in _parts(m)]), axis=0) for m in unit.living)
    return sum(float(np.prod(each + FINGER)) for each in sizes)


class Stance:
    """A unit with all its models facing one way. Those of one size and build are of one kind."""

    def __init__(self, unit: Unit, ahead: float, turn: float, step: float) -> None:
        self.turn, self._step = turn, step
        self.models = [m.posed(Pose((0.0, 0.0), (ahead + turn) % 360)) for m in largest_first(unit.living)]
        builds = [
            (m.base, m.silhouette, model_is(unit, m, *SMALL), lane_length(unit, m)) for m in self.models
        ]
        distinct = list(dict.fromkeys(builds))
        self.kind_of: Indices = np.array([distinct.index(each) for each in builds])
        alike = ([m for m, build in zip(self.models, builds, strict=True) if build == e] for e in distinct)
        self.kinds = [max(each, key=lambda model: model.height) for each in alike]
        self.bodies = np.array([body_of(each) for each in self.kinds])
        self.lanes = [lanes_of(unit, each, [ahead + turn for turn in HEADINGS]) for each in self.kinds]
        self._out = math.ceil((min(SPAN, 2 * LINK * len(builds)) + 2 * self.bodies.max()) / step)
        self._pairs: dict[float, Bits] = {}

    def pairs(self, gap: float) -> Bits:
        """Where one kind may stand from another, with this gap between them and in coherency."""
        if gap not in self._pairs:
            self._pairs[gap] = np.array([[self._pair(a, b, gap) for b in self.kinds] for a in self.kinds])
        return self._pairs[gap]

    def _pair(self, one: Model, other: Model, gap: float) -> Bits:
        between = _gaps(_parts(one), _parts(other), self._step, self._out)
        taped = _gaps((measured(one),), (measured(other),), self._step, self._out) + TAPE_SLACK
        cases = (between < gap) | (taped > SPAN), taped > LINK, between > gap + 0.6 * self._step
        return np.select(cases, (BARRED, ALLOWED, LINKED), SNUG).astype(np.uint8)

    @cached_property
    def around(self) -> Indices:
        """Where the rest may be from the first."""
        return spiral(math.ceil(0.75 * self._out))

    @cached_property
    def sample(self) -> Floats:
        """Offsets in inches at which about twice its models could stand."""
        offsets = spiral(math.ceil(math.sqrt(len(self.models))) + 1)[: 2 * len(self.models) + 1]
        return np.asarray(offsets * (2 * self.bodies[self.kind_of].mean() + FINGER))

    def poses(self, spots: Floats) -> dict[str, Pose]:
        placed = zip(self.models, spots.tolist(), strict=True)
        return {model.id: replace(model.pose, at=(x, y)) for model, (x, y) in placed}


@lru_cache(maxsize=128)
def _gaps(one: tuple[Footprint, ...], other: tuple[Footprint, ...], step: float, out: int) -> Floats:
    return gaps_round(_extent(one) + mirrored(_extent(other)), step, out)


def stances(unit: Unit, ahead: float, step: float) -> Iterator[Stance]:
    """A hull or an oval may hide only when it is turned."""
    turning = [m for m in unit.living if not turns_freely(m) and m.footprint.shape.reach > TROOPER]
    turns = (0, 90, 45, -45) if 2 * len(turning) >= len(unit.living) else (0,)
    return (Stance(unit, ahead, turn, step) for turn in turns[: 2 if len(unit.living) > 2 else 4])
