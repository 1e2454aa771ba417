"""The stations that a move can reach, and what each is worth."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from geometry.shapes import Flags, Floats
from rules.core.pieces import Pose
from rules.w40k.analysis.evaluation.outlook import Outlook, Prospect
from rules.w40k.analysis.evaluation.strikes import wound_price
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.stations import base_radius, centre, spots_of
from rules.w40k.rulings.attacks.pools import hazard_cost
from rules.w40k.rulings.moves.room import Room, largest_first
from rules.w40k.rulings.moves.spec import (
    FALL_BACKS,
    Move,
    allowance,
)
from rules.w40k.rulings.placement import turns_freely
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

TRIES = 3
_STEPS = np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)])


def _in_reach(outlook: Outlook, spots: Floats, inches: float, prospect: Prospect) -> Flags:
    stations = outlook.stations
    middle = stations.distances(spots.mean(axis=0, keepdims=True))
    near = np.argsort(middle, kind="stable")[:4]
    detour = (stations.walks(outlook.unit)[near] - stations.apart[near]).min(axis=0)
    # Its foremost models can be on an objective that its middle cannot reach.
    stretching = (prospect.holding > 0) & (stations.distances(spots) + detour <= inches + 2.5)
    return with_room(outlook, Move("normal"), (middle + detour <= inches + 0.7) | stretching)


def with_room(outlook: Outlook, spec: Move, among: Flags, spacing: float = 0.0) -> Flags:
    """Which of these stations have room for the unit's largest model, on them or a short step away."""
    unit, found = outlook.unit, np.zeros_like(among)
    model = largest_first(unit.living)[0]
    spots = outlook.stations.at[among, None] + _STEPS * (0.4 + 0.4 * base_radius(unit))
    for facing in (0.0,) if turns_freely(model) else (0.0, 90.0):
        room = Room(outlook.position, unit, spec, model.posed(Pose(model.at, facing)), spacing)
        found[among] |= room.holds(spots.reshape(-1, 2)).reshape(-1, len(_STEPS)).any(axis=1)
    return found


def hopes_within(
    outlook: Outlook, spots: Floats, inches: float, advanced: bool, attacks: bool = True
) -> tuple[Prospect, Floats]:
    """The prospect of a move, and its total at the stations in reach."""
    prospect = outlook.prospect(outlook.oc_within(spots, inches), advanced, attacks)
    return prospect, np.where(_in_reach(outlook, spots, inches, prospect), prospect.total, -np.inf)


def move_hopes(outlook: Outlook, spec: Move) -> tuple[Prospect, Floats]:
    unit = outlook.unit
    inches = min(allowance(unit, model, spec) for model in unit.living)
    return hopes_within(
        outlook,
        spots_of(unit),
        inches,
        spec.kind == "advance",
        attacks=spec.kind not in ("scout", *FALL_BACKS),
    )


def disembark_hopes(outlook: Outlook, transport: Unit, kind: str) -> tuple[Prospect, Floats]:
    inches = base_radius(transport) + 2 + outlook.pace * (kind == "tactical_disembark")
    spots = np.array([centre(transport)] * len(outlook.unit.living))
    prospect = outlook.prospect(outlook.oc_within(spots, inches), charges=kind != "rapid_disembark")
    return prospect, np.where(_in_reach(outlook, spots, inches, prospect), prospect.total, -np.inf)


def freed(position: Position, unit: Unit) -> Outlook:
    """Its view once it has left its fight, and so freed the enemy to act and to be shot."""
    return Outlook(position.with_units(replace(unit, place="reserves")), unit)


def best_apart(outlook: Outlook, hopes: Floats) -> Iterator[int]:
    left = hopes.copy()
    for _ in range(TRIES):
        station = int(left.argmax())
        if not np.isfinite(left[station]):
            return
        yield station
        left[outlook.stations.apart[station] < 3.0] = -np.inf


def opened_to_fire(staying: Outlook, leaving: Outlook) -> dict[Unit, float]:
    """The points that its friends would take off each of its foes, once it was out of their way."""
    unit, free, held = staying.unit, leaving.evaluation.intentions, staying.evaluation.intentions
    foes = engaged_with(staying.position, unit)
    return {foe: max(0.0, free.harm_to(foe, unit) - held.harm_to(foe, unit)) for foe in foes}


def escape_loss(unit: Unit, way: Move) -> float:
    return (way.kind == "desperate_escape") * len(unit.living) * hazard_cost(unit) / 3 * wound_price(unit)


def breaking_off_gain(staying: Outlook, leaving: Outlook, way: Move, reached: float) -> float:
    """Falling back to a place that is worth `reached`, beside staying in the fight."""
    gain = reached - staying.in_its_fight()
    for foe, points in opened_to_fire(staying, leaving).items():
        gain += WEIGHTS.teamwork * float(staying.evaluation.harm_worth(foe, points))
    return gain - escape_loss(staying.unit, way)
