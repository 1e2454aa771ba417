"""The odds of holding one objective, from the units that may be on it."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import Struct

from geometry.shapes import Floats
from rules.w40k.state.units import Unit


class Presence(Struct, frozen=True):
    """A unit that may be on an objective. The enemy's `oc` is negative."""

    unit: Unit
    oc: int
    chance: float
    lost: float = 0.0
    """The share of it that is expected to be destroyed by then."""


def surviving(unit: Unit, lost: Floats | float) -> tuple[Floats | float, Floats | float]:
    """The chances that all of its Objective Control is left, and that half is."""
    return (1 - lost**2, 0.0) if len(unit.living) == 1 else ((1 - lost) ** 2, 2 * lost * (1 - lost))


class Lead:
    """The chance of each lead in Objective Control, ours less theirs."""

    def __init__(self, presences: Iterable[Presence], secured: int = 0) -> None:
        self._below, self._lowest = _chances_below(
            tuple((each.oc, each.chance, *map(float, surviving(each.unit, each.lost))) for each in presences)
        )
        self._secured = secured

    def holders(self, more: int = 0) -> tuple[float, float]:
        """The chances that it is ours, and theirs, with so much more of ours on it."""
        level, below = -more - self._lowest, self._below
        theirs, not_ours = (
            below[min(max(level + ties, 0), len(below) - 1)]
            for ties in (self._secured < 0, self._secured <= 0)
        )
        return below[-1] - not_ours, theirs

    def worth(self, stake: Floats, more: int = 0) -> float:
        ours, theirs = self.holders(more)
        return float(stake[0] * ours + stake[1] * (1 - theirs))


@lru_cache(maxsize=2048)
def _chances_below(presences: tuple[tuple[Any, ...], ...]) -> tuple[list[float], int]:
    """The chance of a lead below each, from the lowest that is possible, and that lowest."""
    chances, lowest = np.ones(1), 0
    for oc, chance, whole, half in presences:
        size = abs(oc)
        own = [0.0] * (size + 1)
        own[size] = chance * whole
        own[(size + 1) // 2] += chance * half
        own[0] += 1 - sum(own)
        chances = np.convolve(chances, own if oc > 0 else own[::-1])
        lowest += min(oc, 0)
    return [0.0, *chances.cumsum().tolist()], lowest
