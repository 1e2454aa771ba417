"""One unit's verdict, with what it stands to lose, its margin, and the shots that show it."""

import math
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from rules.core.stored import Side, opponent
from rules.w40k.abilities.in_force import profile_of
from rules.w40k.analysis.deployment.aims import Aims
from rules.w40k.analysis.deployment.check import Check
from rules.w40k.analysis.deployment.checking import Checking
from rules.w40k.analysis.deployment.loss import Loss, Reckoning
from rules.w40k.analysis.exposure.sightings import WIDEST_MARGIN, Exposure, Sighting, sightings, unit_exposure
from rules.w40k.analysis.exposure.threat import opposed
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


def _priced_in_wounds(unit: Unit) -> Unit:
    return replace(unit, points=sum(profile_of(unit, model).W for model in unit.models))


def priced(position: Position, side: Side, unit: str = "") -> tuple[Position, str]:
    """The table on which to reckon a loss, and what it is counted in: wounds, where there are no points.

    That is judged by one unit, or else by the whole army.
    """
    army = [each for each in position.units if each.side == side]
    if any(each.points for each in army if unit in ("", each.id)):
        return position, "points"
    return position.with_units(*map(_priced_in_wounds, army)), "wounds"


class UnitVerdict(Struct, frozen=True):
    check: Check
    loss: Loss | None = None
    """If all that can attack it does. This and `exposure` are None until they are worked out."""
    exposure: Exposure | None = None

    @property
    def headline(self) -> str:
        check = self.check
        if (
            check.threats
            or check.if_they_spend
            or check.reminders
            or check.piled_into_by
            or self.exposure is None
        ):
            return check.headline
        if check.margin is None:
            return f'Safe by over {WIDEST_MARGIN:g}"'
        return f"Safe by {'only ' * check.close}{_tenths(check.margin)}"

    def warning(self, tolerance: float) -> str:
        """What is too close to trust, if that could change the headline."""
        check, exposure = self.check, self.exposure
        if exposure is None:
            return ""
        if check.close and (check.margin is None or check.margin >= tolerance):
            return f'If they spend, it has less than {tolerance:g}" to spare.'
        if check.close and exposure.margin is not None and exposure.margin < tolerance:
            return f"{exposure.culprit or 'It'} is that near to being shot: measure it."
        if check.close:
            return "It is that near to a charge, indirect fire or mortal wounds: measure it."
        if exposure.exposed and all(each.undecided for each in exposure.sightings):
            return "No line was found, but none could be ruled out, so it counts as seen."
        if exposure.exposed and exposure.margin is not None and exposure.margin < tolerance:
            return f"Only just: a shift of {_tenths(exposure.margin)} takes the shot away."
        return ""


def _tenths(inches: float) -> str:
    """Rounded down, so that a margin is never overstated."""
    return f'{math.floor(inches * 10 + 1e-6) / 10:.1f}"' if inches >= 0.1 else 'under 0.1"'


def unit_verdict(
    position: Position, unit_id: str, aims: Aims, progress: Callable[..., object] = lambda *_: None
) -> UnitVerdict:
    """The checklist's verdict. `progress` gets it as soon as it is known, and again with the loss."""
    position, threat = resolve(position), aims.shooting
    unit = position.unit(unit_id)
    checking = Checking(position, unit, threat)
    found = UnitVerdict(check := checking.check(aims.tolerance))
    progress(0.4, found)
    reckoning = Reckoning(opposed(position, unit.side, threat), opponent(unit.side))
    found = replace(found, loss=reckoning.loss(checking.attacks(), threat.spends))
    progress(0.6, found)
    if not check.threats:
        check = checking.check(aims.tolerance, WIDEST_MARGIN)
    # Of a unit that is not shot, it is only to name the model that nearly is.
    widest = WIDEST_MARGIN if check.threats.shot_by else aims.tolerance
    exposure = unit_exposure(position, unit, threat, aims.tolerance, widest)
    return replace(found, check=check, exposure=exposure)


def shots_at(position: Position, unit_id: str, aims: Aims, enemies: Sequence[str]) -> dict[str, Sighting]:
    """For those of these enemies that can shoot the unit: where from, along which line, and the way there."""
    position = resolve(position)
    unit, threat = position.unit(unit_id), replace(aims.shooting, units=tuple(enemies))
    # An arrival is drawn only where it is legal as the table stands, even if a screen may die first.
    found = sightings(position, unit, replace(threat, pickets=position.on_table(unit.side)), moves=True)
    shown = {each.unit: each for each in (*found.indirect, *found.sightings)}
    rest = sightings(position, unit, replace(threat, units=tuple(e for e in enemies if e not in shown)))
    return shown | {each.unit: replace(each, line=None) for each in (*rest.indirect, *rest.sightings)}
