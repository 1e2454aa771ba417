"""One enemy's shot at a unit, with the legal moves that lead to it, for the window to draw."""

from msgspec.structs import replace

from rules.w40k.analysis.exposure.sightings import Sighting, sightings
from rules.w40k.analysis.exposure.threat import Threat
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position


def witness(position: Position, unit_id: str, threat: Threat, enemy: str = "") -> Sighting | None:
    """The nearest shot that is borne out, by that `enemy` if one is named. None if nothing shoots the unit.

    Its `legs` are moves that the ruling accepts, and an arrival among them keeps away from all of the unit's
    army. If none is borne out, it is the nearest that could not be ruled out, and is `undecided`.
    """
    position = resolve(position)
    unit = position.unit(unit_id)
    threat = replace(threat, shot=True, units=(enemy,) if enemy else threat.units)
    found, pickets = sightings(position, unit, threat).sightings, position.on_table(unit.side)
    for each in sorted(found, key=lambda each: each.undecided):
        alone = replace(threat, units=(each.unit,), pickets=pickets)
        for moved in sightings(position, unit, alone, moves=True).sightings:
            if not moved.undecided:
                return moved
    return replace(found[0], line=None) if found else None
