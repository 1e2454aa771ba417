"""Every ruling on a position at once, as the `measure` command gives it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import shapely
from msgspec.structs import replace

from geometry.shapes import Floats, Indices
from rules.core.landmarks import objective_name
from rules.core.ruleset import Entry, Measurement
from rules.core.stored import SIDES, opponent
from rules.w40k.rulings.coherency import coherency
from rules.w40k.rulings.objectives import control
from rules.w40k.rulings.placement import placement
from rules.w40k.rulings.ranges import ENGAGEMENT, VERTICAL_REACH, bounds, engaged
from rules.w40k.rulings.sight.visibility import Sightlines, party, sightlines
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

BATCH = 60_000
"""About how many pairs of models are ruled on at once."""


def measure(position: Position) -> Measurement:
    violations, every = {}, position.on_table()
    index = shapely.STRtree([shapely.box(*bounds(unit)) for unit in every])
    for unit, box in zip(every, index.geometries, strict=True):
        nearby = replace(position, units=tuple(every[n] for n in sorted(index.query(box))))
        violations[unit.id] = [str(each) for each in (*coherency(unit), *placement(nearby, unit, zone=False))]
    units: dict[str, Entry] = {
        unit.id: {
            "side": unit.side,
            "coherent": not coherency(unit),
            "hidden": list(party(position.terrain, unit).hidden),
            "faults": violations[unit.id],
            "models": [
                {"at": list(m.at), "elevation": m.elevation, "base": m.base, "facing": m.facing}
                for m in unit.living
            ],
        }
        for unit in position.on_table()
    }
    objectives: dict[str, Entry] = {
        name: {"attacker": held.attacker, "defender": held.defender, "control": held.side}
        for name, held in control(position).items()
    }
    return Measurement(units, objectives, partial(_pairs, position), partial(_lines, position, violations))


def _rows(position: Position) -> Iterator[tuple[Unit, Sightlines, slice]]:
    """Each unit in turn, with sightlines to all its enemies and its own rows of them."""
    armies = {side: position.on_table(side) for side in SIDES}
    most = BATCH // max(1, *(sum(len(unit.living) for unit in army) for army in armies.values()))
    batches: list[list[Unit]] = [[]]
    size = 0
    for unit in position.on_table():
        if (size := size + len(unit.living)) > most and batches[-1]:
            batches, size = [*batches, []], len(unit.living)
        batches[-1].append(unit)
    for batch in batches:
        mine = {side: [unit for unit in batch if unit.side == side] for side in SIDES}
        seen = {side: sightlines(position, mine[side], armies[opponent(side)]) for side in SIDES}
        if len(batches) == 1:
            seen["defender"] = seen["attacker"].reversed()
        slices = {side: iter(seen[side].observers.slices) for side in SIDES}
        yield from ((unit, seen[unit.side], next(slices[unit.side])) for unit in batch)


def _engaged(unit: Unit, target: Unit, inches: float) -> bool:
    return inches < ENGAGEMENT + VERTICAL_REACH and engaged(unit, target)


def _pairs(position: Position) -> Iterator[Entry]:
    for unit, seen, rows in _rows(position):
        targets, visible, apart = seen.targets, seen.visible[rows], seen.distance[rows].round(6)
        lines = iter(seen.lines[rows][visible].round(9).tolist())
        reasons = map(str, seen.denials(np.argwhere(~visible) + np.array([rows.start, 0])))
        places = [(j, n) for j, each in enumerate(targets.parties) for n in range(len(each.models))]
        models: list[list[Entry]] = [[] for _ in targets.parties]
        for i, row in enumerate(zip(apart.tolist(), visible.tolist(), strict=True)):
            for (j, n), inches, sees in zip(places, *row, strict=True):
                models[j].append(
                    {"from": i, "to": n, "distance": inches, "visible": True, "line": next(lines)}
                    if sees
                    else {"from": i, "to": n, "distance": inches, "visible": False, "reason": next(reasons)}
                )
        for i, column in np.argwhere(seen.maybe_visible[rows] & ~visible).tolist():
            j, n = places[column]
            models[j][i * len(targets.parties[j].models) + n]["doubtful"] = True
        nearest = apart[_nearest(seen, apart)].tolist()
        sighted, cover = seen.by_party(visible).sum(axis=0).tolist(), seen.cover[rows].T.tolist()
        for j, target in enumerate(each.unit for each in targets.parties):
            yield {
                "from": unit.id,
                "to": target.id,
                "distance": nearest[j],
                "engaged": _engaged(unit, target, nearest[j]),
                "visible": sighted[j] > 0,
                "cover": cover[j],
                "models": models[j],
            }


def _nearest(seen: Sightlines, apart: Floats) -> tuple[Indices, Indices]:
    """For each target unit, the row and column of the first of its nearest pairs."""
    rows = apart.argmin(axis=0)
    columns = np.lexsort((rows, apart.min(axis=0), seen.targets.party_of))[seen.targets.starts[:-1]]
    return rows[columns], columns


def _lines(position: Position, violations: dict[str, list[str]]) -> Iterator[str]:
    for unit, seen, rows in _rows(position):
        size, hidden = len(unit.living), sum(seen.observers.hidden[rows])
        facts = [unit.side, f"{size} model{'s' * (size != 1)}", *[f"{hidden} hidden"] * bool(hidden)]
        yield f"{unit.title} ({', '.join(facts)})"
        yield from (f"  ! {each}" for each in violations[unit.id])
        targets, apart = [each.unit for each in seen.targets.parties], seen.distance[rows].round(6)
        seeing, nearest = seen.by_party(seen.visible[rows]), _nearest(seen, apart)
        counts, covered = seeing.sum(axis=0).tolist(), (seeing & seen.cover[rows]).sum(axis=0).tolist()
        cells = np.column_stack([nearest[0] + rows.start, nearest[1]])
        denials = iter(seen.denials(cells[~seeing.any(axis=0)]))
        width, gaps, told = max((len(t.title) for t in targets), default=0), apart[nearest].tolist(), []
        for target, inches, count, cover in zip(targets, gaps, counts, covered, strict=True):
            if count:
                shelter = {count: "in cover", 0: "no cover"}.get(cover, f"cover against {cover}")
                sight = f"visible to {count} of {size}, {shelter}"
            else:
                sight = f"not visible: {next(denials)}"
            prefix = "engaged; " * _engaged(unit, target, inches)
            told.append((inches, f'  {target.title:{width}}  {inches:6.2f}"  {prefix}{sight}'))
        yield from (line for _, line in sorted(told, key=lambda each: each[0]))
    if not violations:
        yield "No units are on the table."
    if objectives := control(position):
        yield "Objectives"
    for name, held in objectives.items():
        holder = f"held by the {held.side}" if held.side else "held by nobody"
        totals = f"attacker {held.attacker}, defender {held.defender}"
        yield f"  {objective_name(position.terrain, name)}: {holder} ({totals})"
