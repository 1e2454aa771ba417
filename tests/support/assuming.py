"""What a test assumes of the enemy."""

from msgspec.structs import replace

from rules.w40k.analysis.exposure.threat import USUAL, reach_spends
from rules.w40k.analysis.foresight.provocations import is_provoked


def assuming(position, side="attacker", spending=False, **changes):
    """The usual, and with `spending`, every optional rule that could take the enemy of that side further."""
    threat = replace(USUAL, **changes)
    spends = reach_spends(position, side, threat) if spending else ()
    return replace(threat, spends=tuple(e for e in spends if not is_provoked(e))) if spending else threat
