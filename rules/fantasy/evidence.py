"""One unit's look at another, with the line and what stops it or gives cover."""

import shapely

from rules.core.evidence import Evidence, Figure, Word
from rules.fantasy.position import Model, Position, Unit
from rules.fantasy.sight import OUT_OF_ARC, OWN_RANKS, sightlines


def _figure(unit: Unit, model: Model) -> Figure:
    return Figure(model.id, unit.id, unit.side, model.footprint)


def evidence(position: Position, unit: Unit, target: Unit) -> Evidence:
    """Of the model with the best view: the nearest with no cover to face, or with any line, or in arc."""
    kind = next(iter(unit.kinds), None)
    lookers = [unit.body(model) for model, _ in unit.armed(kind)] if kind else unit.bodies
    seen = [(model, sightlines(position).nearest(unit, model, target)) for model in lookers]
    ranked = (
        (s.reason == OWN_RANKS, s.reason == OUT_OF_ARC, not s.line, bool(s.cover), s.distance)
        for _, s in seen
    )
    model, best = seen[min((rank, place) for place, rank in enumerate(ranked))[1]]
    start, end = (
        best.line
        or best.tried
        or shapely.shortest_line(model.footprint.core, best.model.footprint.core).coords
    )
    word: Word = "obscured" if best.reason else "cover" if best.cover else "seen"
    why, stopped = best.reason[:1].upper() + best.reason[1:], 1.0
    if best.line:
        why = (
            f"Seen by {sum(bool(each.line) for _, each in seen)} of {len(seen)} models"
            if seen[1:]
            else "In sight"
        )
        why += f"; {best.cover} cover from {' and '.join(o.name for o in best.obstacles)}" * bool(best.cover)
    else:
        line = shapely.LineString([start, end])
        met = (line & each.region for each in best.obstacles)
        stopped = min((shapely.Point(start).distance(each) for each in met if not each.is_empty), default=0.0)
        stopped /= line.length or 1.0
    return Evidence(
        word, _figure(unit, model), _figure(target, best.model), (unit.title, target.title),
        ((start[0], start[1], 0.0), (end[0], end[1], 0.0)), best.distance, why, best.obstacles, stopped,
    )  # fmt: skip


def evidence_for(position: Position, looks: list[tuple[str, str]]) -> list[Evidence]:
    """Each look is the ids of two units."""
    return [evidence(position, *map(position.unit, look)) for look in looks]
