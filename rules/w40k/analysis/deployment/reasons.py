"""A line of reason for each unit's place, in any plan."""

import shapely
from msgspec import Struct

from rules.core.landmarks import Landmark, landmarks, objective_name
from rules.core.stored import opponent
from rules.w40k.abilities.condition_wording import either
from rules.w40k.abilities.in_force import scout_distance
from rules.w40k.analysis.deployment.checklist import Check, Checklist
from rules.w40k.analysis.deployment.ground import zone_of
from rules.w40k.analysis.deployment.lanes import boxed_in
from rules.w40k.analysis.deployment.roles import (
    ROLE_NAMES,
    arrivals_of,
    homes,
    possible_roles,
    role_of,
    roles,
    with_role,
)
from rules.w40k.analysis.deployment.scores import LIKELY, FirstTurn, Opening
from rules.w40k.analysis.exposure.threat import few
from rules.w40k.analysis.stations import centre
from rules.w40k.rulings.moves.spec import arrives_anywhere
from rules.w40k.rulings.objectives import models_in_range
from rules.w40k.rulings.regions import areas_holding
from rules.w40k.rulings.wording import percent
from rules.w40k.state.position import Position, passengers, transport_of
from rules.w40k.state.units import Unit, UnitRole

NEAR = 6.0


def reasons(position: Position, found: Checklist, first: FirstTurn | None = None) -> dict[str, str]:
    """By unit, for the checklist's side. With `first`, each also says what it can do if it goes first."""
    boxed = boxed_in(position, found.side)
    checks, lines = {check.unit: check for check in found.units}, {}
    for unit_id, role in roles(position, found.side).items():
        unit, check = position.unit(unit_id), checks.get(unit_id)
        opening = first.units.get(unit_id) if first else None
        opening = opening or Opening(objectives=check.objectives if check else ())
        stuck = "It has no lane out" * (unit_id in boxed)
        parts = (
            _purpose(position, unit, role),
            stuck,
            _danger(check, found),
            _prospect(position, unit, opening),
        )
        lines[unit_id] = " ".join(f"{part}." for part in parts if part)
    return lines


class Purpose(Struct, frozen=True):
    choices: dict[UnitRole | None, str]
    """The roles that the player may give the unit, by name. None leaves the choice to Warboard."""
    chosen: UnitRole | None
    reason: str


def purpose_of(position: Position, unit_id: str, first: FirstTurn | None) -> Purpose:
    """One unit's role and line of reason, without the danger that its verdict tells."""
    unit = position.unit(unit_id)
    role, usual = role_of(position, unit), role_of(with_role(position, unit, None), unit)
    choices: dict[UnitRole | None, str] = {None: f"{ROLE_NAMES[usual]} (automatic)"}
    choices |= {each: ROLE_NAMES[each] for each in (*possible_roles(position, unit), role)}
    opening = first.units.get(unit_id) if first else None
    parts = [_purpose(position, unit, role), _prospect(position, unit, opening or Opening())]
    if unit.on_table and role in ("ride", "reserve"):
        parts = [f"Still on the table. A suggestion puts it {'aboard' if role == 'ride' else 'in reserves'}"]
    return Purpose(choices, unit.role, " ".join(f"{part}." for part in parts if part))


def whereabouts(position: Position, unit: Unit) -> str:
    """Such as "upstairs in ruin C" or "behind ruin A"."""
    terrain, here = position.terrain, shapely.Point(centre(unit))
    marks = sorted(landmarks(terrain), key=lambda each: each.region.distance(here))
    if within := next((each for each in marks if each.id in areas_holding(terrain, unit)), None):
        upstairs = 2 * sum(model.elevation > 0 for model in unit.living) >= len(unit.living)
        return f"{'upstairs ' * upstairs}in {within.name}"
    near = [
        each for each in marks if each.region.distance(here) <= NEAR + unit.living[0].footprint.shape.reach
    ]
    to_them = shapely.LineString([here, zone_of(terrain, opponent(unit.side)).centroid])

    def shields(mark: Landmark) -> bool:
        return mark.region.intersects(to_them) and not mark.name.startswith("objective")

    if shield := next(filter(shields, near), None):
        return f"behind {shield.name}"
    return f"beside {near[0].name}" if near else "in the open"


def _purpose(position: Position, unit: Unit, role: UnitRole) -> str:
    if unit.place == "embarked" and (transport := transport_of(position, unit)):
        return f"Rides in {transport.title}"
    if unit.place == "reserves":
        how = "by Deep Strike" if arrives_anywhere(unit) else "from a table edge"
        return f"Waits out of harm's way, to arrive {how}"
    if not unit.on_table:
        return "Not yet placed"
    where, held = whereabouts(position, unit), models_in_range(position.terrain, unit)
    home = [objective_name(position.terrain, each) for each in homes(position, unit.side) if each in held]
    if role == "hold_home":
        return f"Holds {few(home)}" if home else f"Stands {where}, off the home objective"
    if role == "screen":
        coming = list(dict.fromkeys(each.title for each in arrivals_of(position, opponent(unit.side))))
        return f"Screens {where}" + f", against {few(coming, 1)}" * bool(coming)
    if role == "infiltrate" and not zone_of(position.terrain, unit.side).covers(shapely.Point(centre(unit))):
        return f"Infiltrates {where}"
    if riders := passengers(position, unit):
        return f"Carries {few([each.title for each in riders], 2)}, {where}"
    return f"{'Waits for a lane' if role == 'shoot' else 'Stages'} {where}"


def _danger(check: Check | None, found: Checklist) -> str:
    if check is None:
        return ""
    lost = found.loss.of(check.unit)
    return check.headline + f", for about {lost:.0f} points" * bool(round(lost))


def _prospect(position: Position, unit: Unit, opening: Opening) -> str:
    letters = opening.objectives
    aims = {
        f"reach objective {either(letters)}": letters
        and len(letters) > len(models_in_range(position.terrain, unit)),
        f"shoot {few(list(dict.fromkeys(opening.shoots)), 1)}": opening.shoots,
        f"charge ({percent(opening.charge)})": opening.charge > LIKELY / 2,
    }
    can = ", or ".join(text for text, applies in aims.items() if applies)
    return can and f"Going first it can {'scout, then ' * bool(unit.on_table and scout_distance(unit))}{can}"
