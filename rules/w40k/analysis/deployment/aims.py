"""What a player asks of a deployment."""

from msgspec import Struct
from msgspec.structs import replace

from rules.w40k.analysis.exposure.threat import USUAL, Threat
from rules.w40k.rulings.wording import TOLERANCE

FINGER = 0.4
"""The inches that a suggestion keeps between bases, and from the edge of safety."""
USUAL_BOLDNESS = 0.25
TEMPERS = {"Cautious": 0.0, "Balanced": USUAL_BOLDNESS, "Bold": 1.0}
"""The boldness of each plan that is offered."""


class Aims(Struct, frozen=True):
    boldness: float = USUAL_BOLDNESS
    """From 0, which puts safety before all else, to 1, which takes risks to reach the objectives."""
    tolerance: float = TOLERANCE
    """A unit counts as safe only with this many inches to spare."""
    threat: Threat = USUAL
    formations: bool = False
    """Whether a suggestion may put units into reserves and transports, and out as their roles ask."""

    @property
    def shooting(self) -> Threat:
        """A deployment is judged by what can be shot, whatever a map is asked."""
        return replace(self.threat, shot=True)


USUAL_AIMS = Aims()
