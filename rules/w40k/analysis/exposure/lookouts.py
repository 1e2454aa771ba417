"""Everywhere that an enemy unit could look and shoot from."""

import math
import operator
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from geometry.proof.ground import Ground
from rules.w40k.abilities.attacks import Target, bearer_of
from rules.w40k.abilities.in_force import detection_change
from rules.w40k.analysis.exposure.grounds import alike, grounds
from rules.w40k.analysis.next_turn import Way, furthest_ways
from rules.w40k.rulings.attacks.weapons import must_assault
from rules.w40k.rulings.moves.passage import gait_of
from rules.w40k.rulings.moves.spec import FALL_BACKS, allowance
from rules.w40k.rulings.sight.visibility import heeds_lone
from rules.w40k.state.units import Model

How = Literal["standing", "deployed", "moved", "disembarked", "advanced", "arrived"]
"""The least that gets a model to a spot. "disembarked" is from a transport that has moved."""


class Lookout(Struct, frozen=True, cache_hash=True):
    """Models of one unit that are alike and have the same guns, and one way for them to act."""

    way: Way
    models: tuple[Model, ...]
    range: float
    """How far they then threaten: without limit where being seen is the question."""
    indirect: float
    """Negative for no indirect fire."""
    spotting: int
    heeds_lone: bool
    effort: int
    """The place of its `how` among all."""

    def grounds(self, slack: float = 0.0) -> tuple[Ground, ...]:
        return grounds(self.way, self.models, slack)


Vantage = tuple[Lookout, ...]
"""The lookouts of one unit, those that take the least effort first."""


@lru_cache(maxsize=1024)
def how(way: Way) -> How:
    kinds = way.kinds - {"deploy"}
    if kinds & {"ingress", "advance"}:
        return "arrived" if "ingress" in kinds else "advanced"
    if kinds & {"rapid_disembark", "assault_disembark"}:
        return "disembarked"
    return "moved" if kinds else "deployed" if way.move else "standing"


@lru_cache(maxsize=1024)
def vantage_of(ways: tuple[Way, ...], targets: tuple[Target, ...] | None) -> Vantage:
    """With no `targets`, being seen is the question."""
    groups: dict[tuple[Way, float, float], list[Model]] = {}
    kinds = _kinds(ways)
    armed = {kind: list(_armed(ways, kind, targets)) for kind in dict.fromkeys(kinds)}
    for model, kind in zip(ways[0].unit.living, kinds, strict=True):
        for key in armed[kind]:
            groups.setdefault(key, []).append(model)
    found = (
        Lookout(
            way, group, direct, indirect,
            detection_change(way.acting, group[0], looking=True), heeds_lone(way.acting),
            get_args(How).index(how(way)),
        )
        for (way, direct, indirect), models in groups.items()
        for group in alike(way, models)
    )  # fmt: skip
    return tuple(sorted(found, key=lambda each: each.effort))


@lru_cache(maxsize=512)
def _kinds(ways: tuple[Way, ...]) -> tuple[Model, ...]:
    """For each model, the first that is armed and moves as it does."""
    states, first = {unit for way in ways for unit in (way.unit, way.acting)}, dict[Model, Model]()

    def kind(model: Model) -> Model:
        singled_out = any(bearer_of(unit, model) for unit in states)
        return model if singled_out else replace(model, id="", at=(0.0, 0.0), facing=0.0, elevation=0.0)

    return tuple(first.setdefault(kind(model), model) for model in ways[0].unit.living)


def _armed(
    ways: tuple[Way, ...], model: Model, targets: tuple[Target, ...] | None
) -> Iterator[tuple[Way, float, float]]:
    """The ways that leave the model a shot, with its longest shot and its longest indirect one."""

    def guns(way: Way) -> tuple[float, float]:
        ranges = [way.ranges(model, target) for target in targets] if targets else [(math.inf, -1.0)]
        return max(each[0] for each in ranges), max(each[1] for each in ranges)

    standing = (way for way in ways if way.move is None)
    armed = {way: guns(way) for way in dict.fromkeys((ways[0], *standing, *furthest_ways(ways)))}

    def figures(way: Way) -> tuple[float, ...]:
        assert way.move is not None
        gait, spotting = gait_of(way.unit, model, way.move), detection_change(way.acting, model, looking=True)
        return *armed[way], allowance(way.unit, model, way.move), gait.step, gait.flying, spotting

    def covers(other: Way, way: Way) -> bool:
        # No model is in the way, so falling back may add nothing to a normal move. An advance covers the
        # ground of that, which then adds nothing unless it frees other guns.
        running = (way.last, other.last) == ("normal", "advance") and not (
            targets and must_assault(other.acting)
        )
        sorts = running or (way.last in FALL_BACKS and other.last == "normal")
        return sorts and way.before == other.before and all(map(operator.le, figures(way), figures(other)))

    for way, (direct, indirect) in armed.items():
        if direct >= 0 and not any(covers(other, way) for other in armed):
            yield way, direct, indirect
