"""How far the screens against arrivals may stand elsewhere, for a margin."""

import math
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.analysis.exposure.assumptions import (
    Threat,
)
from rules.w40k.analysis.exposure.threat import any_arrives, ways_against
from rules.w40k.state.position import Position


def loosened(
    position: Position, side: Side, threat: Threat, safe: Callable[[Threat], bool], inches: Sequence[float]
) -> tuple[Threat, float]:
    """For a margin, as a model that shifts takes its screen with it: the threat, and the most that it proves.

    Its screens give by the first of these `inches` at which the answer is still `safe`, or else not at all.
    """
    if not any_arrives(ways_against(position, side, threat)):
        return threat, math.inf
    give = next((each for each in inches if safe(replace(threat, give=each))), 0.0)
    return replace(threat, give=give), math.inf if give == inches[0] else give


def gives(widest: float, tolerance: float) -> list[float]:
    """Those that are tried for a margin, the widest first."""
    return sorted({widest, widest / 2, widest / 4, min(tolerance, widest)}, reverse=True)
