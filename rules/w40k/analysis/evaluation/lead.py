"""The odds of holding one objective, from the units that may be on it."""

from collections.abc import Iterable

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
        chances, lowest = np.ones(1), 0
        for each in presences:
            size, (whole, half) = abs(each.oc), surviving(each.unit, each.lost)
            own = np.zeros(size + 1)
            own[size] = each.chance * whole
            own[(size + 1) // 2] += each.chance * half
            own[0] += 1 - own.sum()
            chances = np.convolve(chances, own if each.oc > 0 else own[::-1])
            lowest += min(each.oc, 0)
        self._chances, self._leads = chances, np.arange(len(chances)) + lowest + secured / 2

    def holders(self, more: int = 0) -> tuple[float, float]:
        """The chances that it is ours, and theirs, with so much more of ours on it."""
        return float(self._chances[self._leads > -more].sum()), float(
            self._chances[self._leads < -more].sum()
        )

    def worth(self, stake: Floats, more: int = 0) -> float:
        ours, theirs = self.holders(more)
        return float(stake[0] * ours + stake[1] * (1 - theirs))
