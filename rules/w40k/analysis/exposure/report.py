"""The ruling on some spots, as the command gives it."""

import math
from collections.abc import Sequence

from geometry.shapes import Point
from rules.core.ruleset import Report
from rules.w40k.analysis.exposure.doubts import left_out, rule_doubts
from rules.w40k.analysis.exposure.evidence import Sighting
from rules.w40k.analysis.exposure.sightings import exposure_at
from rules.w40k.analysis.exposure.threat import Threat, flagged, opposed, stated
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


def exposure_report(position: Position, unit: Unit, spots: Sequence[Point], threat: Threat) -> Report:
    order = [each.id for each in opposed(position, unit.side, threat).units]
    data, lines = [], []
    for spot in spots:
        found = exposure_at(position, unit, unit.living[0], spot, threat, moves="all")
        margin = math.inf if found.margin is None else found.margin
        data.append(
            {
                "at": list(spot),
                "seen_by": sorted((each.unit for each in found.sightings), key=order.index),
                "undecided": sorted((e.unit for e in found.sightings if e.undecided), key=order.index),
                "margin": round(margin, 2) if math.isfinite(margin) else None,
                "sightings": [_entry(each) for each in found.sightings],
            }
        )
        lines.append(
            f"{spot[0]:g}, {spot[1]:g}: {found.headline}" + (f"; {found.doubt}" if found.doubt else "")
        )
        lines += (f"  {each}" for each in found.sightings)
    doubts = flagged([each.rule for each in rule_doubts(position, unit, threat)])
    notes = filter(
        None, (f"{stated(position, unit.side, threat)}.", doubts, *left_out(position, unit, threat))
    )
    return Report(data, "\n".join((*lines, "", *notes)))


def _entry(sighting: Sighting) -> dict[str, object]:
    model = sighting.observer
    stands = {"at": list(model.at), "facing": model.facing, "elevation": model.elevation}
    moves = [
        {"unit": leg.unit, "move": leg.move.kind, "path": [[*p.at, p.elevation, p.facing] for p in leg.path]}
        for leg in sighting.legs
    ]
    return {"unit": sighting.unit, "model": model.id, **stands, "line": sighting.line, "moves": moves}
