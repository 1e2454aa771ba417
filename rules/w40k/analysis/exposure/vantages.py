"""The lookouts that a threat is made of."""

from collections.abc import Sequence

from rules.w40k.abilities.attacks import target_of
from rules.w40k.analysis.exposure.lookouts import Vantage, vantage_of
from rules.w40k.analysis.exposure.threat import Threat, as_target, enemy_ways
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

__all__ = ["Vantage", "vantages"]


def vantages(position: Position, units: Sequence[Unit], threat: Threat) -> list[Vantage]:
    """One for each enemy that could threaten any of these units, the cheapest to ask first."""
    targets = (
        tuple(dict.fromkeys(target_of(as_target(position, u, threat)) for u in units))
        if threat.shot
        else None
    )
    army = enemy_ways(position, units[0], threat).values()
    ordered = sorted(army, key=lambda each: max(model.outline.shape.reach for model in each[0].unit.living))
    return [found for ways in ordered if (found := vantage_of(ways, targets))]
