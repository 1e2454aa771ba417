"""The ruling behind the map: who sees or shoots a model or a unit, from where, and by what margin."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import EPSILON, Point
from geometry.sight.scene import Line
from rules.core.ruleset import Report
from rules.core.terrain import Terrain
from rules.w40k.analysis.exposure import margins
from rules.w40k.analysis.exposure.lookouts import How, Vantage, how
from rules.w40k.analysis.exposure.proof import Shot, posed, shots
from rules.w40k.analysis.exposure.threat import (
    Threat,
    as_target,
    flagged,
    gives,
    left_out,
    loosened,
    opposed,
    rule_doubts,
    stated,
)
from rules.w40k.analysis.exposure.vantages import vantages
from rules.w40k.analysis.exposure.witnesses import Leg, legs_to
from rules.w40k.rulings.sight.blockers import terrain_scenery
from rules.w40k.rulings.sight.spots import stood_at
from rules.w40k.rulings.sight.visibility import Crowd, Party, Sightlines, new_party, party
from rules.w40k.rulings.wording import TOLERANCE, UNPROVED, model_label
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

WIDEST_MARGIN = 2.0
_ATTEMPTS = (
    (0.5, 0.3, 0.15), (2.0, 100.0, 0.15), (0.08, 100.0, 0.02), (1.0, 100.0, 0.05), (0.25, 100.0, 0.02),
    (0.025, 100.0, 0.004), (0.01, 100.0, 0.002), (0.0, 100.0, 0.004),
)  # fmt: skip
"""To seek another witness: the inches that its moves spare, and how precisely it and they are sought."""
_MOST_WITNESSES, _FEW_WITNESSES, _FEW_UNITS = 12, 2, 3
Moves = Literal["none", "few", "all"]
"""Whose moves are sought. "few" is the nearest units', and then others' until one has some."""
_HOWS: dict[How, str] = {
    "standing": "from where it stands",
    "deployed": "from its zone",
    "moved": "after a move",
    "disembarked": "after its transport moves",
    "advanced": "after an advance",
    "arrived": "after arriving",
}


class Sighting(Struct, frozen=True):
    """One enemy unit's best shot."""

    shooter: Unit
    """With the moves that get it there noted."""
    lenders: tuple[Model, ...]
    observer: Model
    """One of its models, on the spot that it sees from."""
    how: How
    target: str
    """The id of a model that it sees."""
    line: Line | None
    """None for indirect fire, and where a line could be neither found nor ruled out."""
    inches: float
    indirect: bool = False
    legs: tuple[Leg, ...] = ()
    """The moves that get it there, if those were asked for."""

    @property
    def undecided(self) -> bool:
        return not (self.line or self.indirect)

    @property
    def unit(self) -> str:
        return self.shooter.id

    def __str__(self) -> str:
        where = f"{_HOWS[self.how]}, at {self.observer.at[0]:.1f}, {self.observer.at[1]:.1f}"
        notes = {
            ", upstairs": self.observer.elevation > 0,
            ", by indirect fire": self.indirect,
            ", perhaps": self.undecided,
        }
        return f'{self.shooter.title} {where} ({self.inches:.1f}")' + "".join(
            note for note in notes if notes[note]
        )


class Exposure(Struct, frozen=True):
    """The ruling on one model or unit. Indirect fire is shown apart, and does not make it `exposed`."""

    threat: Threat
    sightings: tuple[Sighting, ...]
    indirect: tuple[Sighting, ...] = ()
    margin: float | None = None
    """The smaller of how far a model, and how far the enemy's start, must shift to change the answer.

    None if that was not asked, and infinite beyond `widest`.
    """
    culprit: str = ""
    """In a unit of several, the model that exposes it to most units, or the one with the least margin."""
    seen: tuple[str, ...] = ()
    """The ids of all its models that are seen."""
    doubt: str = ""
    left_out: tuple[str, ...] = ()
    widest: float = WIDEST_MARGIN
    indirect_margin: float = math.inf
    """How far it stands beyond the reach of indirect fire, if it is safe and its margin was asked for."""
    to_safety: float = math.inf
    """How far its own models must go, if it is exposed and its margin was asked for."""

    @property
    def exposed(self) -> bool:
        return bool(self.sightings)

    @property
    def headline(self) -> str:
        margin, count = self.margin, len(self.sightings)
        if not count:
            if margin is None:
                return "Safe"
            spare = f'more than {self.widest:g}"' if math.isinf(margin) else _inches(margin)
            return f"Safe by {spare}"
        said = f"{self.threat.verb.capitalize()} by {count} unit{'s' * (count > 1)}"
        return said if math.isinf(self.to_safety) else f"{said}, {_inches(self.to_safety)} from safety"


def _inches(margin: float) -> str:
    return f'{math.floor(margin * 10 + 1e-6) / 10:.1f}"' if margin >= 0.1 else 'less than 0.1"'


def sightings(
    position: Position,
    unit: Unit,
    threat: Threat,
    models: Sequence[Model] | None = None,
    *,
    moves: bool = False,
) -> Exposure:
    """Who sees or shoots the unit, or these models of it wherever they stand. It works out no margin.

    With `moves` each sighting comes with its legal moves, or else is undecided.
    """
    return _sightings(
        position.terrain, *_parties(position, unit, threat, models), threat, "all" if moves else "none"
    )


def _parties(
    position: Position, unit: Unit, threat: Threat, models: Sequence[Model] | None
) -> tuple[list[Vantage], Party]:
    them = party(
        position.terrain, as_target(position, unit, threat), None if models is None else tuple(models)
    )
    if models is not None:
        # Lone Operative is measured to the unit, which here is just these models.
        them = replace(them, unit=replace(them.unit, models=them.models))
    return vantages(position, [unit], _screening(unit, threat, models)) if them.models else [], them


def _screening(unit: Unit, threat: Threat, models: Sequence[Model] | None) -> Threat:
    """Where it stands, its army keeps arrivals away. One model that is tried elsewhere does so alone."""
    if models is None:
        return replace(threat, settled=True)
    alone = replace(unit, models=tuple(models), place="table", aboard=None)
    return replace(threat, pickets=(alone,)) if len(models) == 1 else threat


def _sightings(
    terrain: Terrain, enemies: list[Vantage], them: Party, threat: Threat, moves: Moves
) -> Exposure:
    seen, best = shots(terrain, enemies, them)
    seeing = [(vantage, shot) for vantage, shot in zip(enemies, best, strict=True) if shot]
    direct = _ruled(terrain, [shot for _, shot in seeing], them)

    def with_moves(index: int, most: int) -> Sighting:
        return _with_moves(terrain, *seeing[index], them, direct[index], most)

    nearest = sorted(range(len(direct)), key=lambda index: direct[index].inches)
    tried = {index: with_moves(index, _FEW_WITNESSES) for index in nearest[: _FEW_UNITS * (moves == "few")]}
    for index in range(len(direct)):
        if moves == "all" or (moves == "few" and all(each.undecided for each in tried.values())):
            tried[index] = with_moves(index, _MOST_WITNESSES)
    ranked = sorted(tried.values(), key=lambda each: (moves == "few" and each.undecided, each.inches))
    ranked += (direct[index] for index in nearest if index not in tried)
    blind = [vantage for vantage, shot in zip(enemies, best, strict=True) if not shot]
    lobbed = _ruled(terrain, [shot for shot in shots(terrain, blind, them, indirect=True)[1] if shot], them)
    seen_by = seen.sum(axis=0)
    return Exposure(
        threat,
        tuple(ranked),
        tuple(replace(each, line=None, indirect=True) for each in lobbed),
        culprit=model_label(them.unit, them.models[seen_by.argmax()]) if len(seen_by) > 1 and direct else "",
        seen=tuple(model.id for model, count in zip(them.models, seen_by, strict=True) if count),
    )


def _ruled(terrain: Terrain, found: Sequence[Shot], them: Party) -> list[Sighting]:
    """Each witness as the plain ruling on sight has it. One that it does not bear out gets no line."""
    if not found:
        return []
    observers = [_observer(shot) for shot in found]
    parties = (new_party(terrain, s.lookout.way.acting, (m,)) for s, m in zip(found, observers, strict=True))
    seen = Sightlines(terrain_scenery(terrain), Crowd(parties), Crowd([them]))
    ruled = []
    for row, (shot, observer) in enumerate(zip(found, observers, strict=True)):
        way, gaps = shot.lookout.way, seen.distance[row]
        visible = seen.visible[row] & shot.shown & (gaps.min() <= shot.lookout.range + EPSILON)
        column = int(np.where(visible, gaps, np.inf).argmin()) if visible.any() else shot.target
        line = seen.line(row, column) if visible.any() else None
        target = them.models[column].id
        ruled.append(Sighting(way.acting, way.lenders, observer, how(way), target, line, float(gaps[column])))
    return ruled


def _observer(shot: Shot) -> Model:
    at, level = shot.pose.at, shot.pose.elevation
    model = min(shot.lookout.models, key=lambda each: math.dist(each.at, at) + abs(each.elevation - level))
    return posed(model, shot.pose) if shot.lookout.way.move else model


def _with_moves(
    terrain: Terrain, vantage: Vantage, first: Shot, them: Party, found: Sighting, most: int
) -> Sighting:
    """The proof's reach is a little too large, so a witness at its edge may give way to an easier one."""

    def candidates() -> Iterator[tuple[Shot | None, float]]:
        way = first.lookout.way
        if not (way.before and way.before.move):
            yield first, 0.0
        for spare, nearness, precision in _ATTEMPTS:
            for lookout in vantage:
                yield shots(terrain, [[lookout]], them, slack=-spare, precision=nearness)[1][0], precision

    tried = set[tuple[Shot, float]]()
    for shot, precision in candidates() if first.shown else ():
        if shot and shot.shown and (shot, precision) not in tried:
            tried.add((shot, precision))
            (sighting,) = [found] if shot is first else _ruled(terrain, [shot], them)
            way, models = shot.lookout.way, shot.lookout.models
            if sighting.line and (got := legs_to(way, models, sighting.observer.pose, precision)):
                return replace(sighting, observer=got[0], legs=got[1])
            if len(tried) == most:
                break
    return replace(found, line=None)


def exposure_at(
    position: Position,
    unit: Unit,
    model: Model,
    spot: Point,
    threat: Threat,
    tolerance: float = TOLERANCE,
    *,
    moves: Moves = "few",
) -> Exposure:
    """The ruling on the model alone if it stood there, with its margin and the enemy's moves."""
    enemies, them = _parties(position, unit, threat, [stood_at(position.terrain, model, spot)])
    found = _sightings(position.terrain, enemies, them, threat, moves)
    return _with_margin(position, unit, _screening(unit, threat, them.models), them, found, tolerance)


def unit_exposure(
    position: Position,
    unit: Unit,
    threat: Threat,
    tolerance: float = TOLERANCE,
    widest: float = WIDEST_MARGIN,
) -> Exposure:
    """The ruling on the unit where it stands. One seen model exposes it.

    A margin beyond `widest` comes back infinite, and none is sought for an exposed unit unless that is wide.
    """
    enemies, them = _parties(position, unit, threat, None)
    found = replace(_sightings(position.terrain, enemies, them, threat, "none"), widest=widest)
    if found.exposed and widest <= tolerance:
        return _finished(position, unit, found, tolerance)
    return _with_margin(position, unit, _screening(unit, threat, None), them, found, tolerance)


def _with_margin(
    position: Position, unit: Unit, threat: Threat, them: Party, found: Exposure, tolerance: float
) -> Exposure:
    terrain, widest = position.terrain, found.widest

    def stands(asked: Threat) -> bool:
        return (
            found.exposed or not shots(terrain, vantages(position, [unit], asked), them, hasty=True)[0].any()
        )

    threat, most = loosened(position, unit.side, threat, stands, gives(widest, tolerance))
    enemies = vantages(position, [unit], threat)
    lookouts = [each for vantage in enemies for each in vantage]
    if found.exposed:
        own = 0.0
        for index in (index for index, model in enumerate(them.models) if model.id in found.seen):
            own = max(own, margins.to_safety(terrain, lookouts, them, index, widest)) if own < widest else own
        seeing = [each for each in enemies if any(each[0].way.unit.id == s.unit for s in found.sightings)]
        theirs = (
            margins.retreat_margin(terrain, seeing[0], them, widest, own) if len(seeing) == 1 else math.inf
        )
        return _finished(position, unit, replace(found, margin=min(own, theirs), to_safety=own), tolerance)
    margin, nearest = margins.safe_margin(terrain, lookouts, them, widest)
    found = replace(
        found,
        margin=min(margin, most),
        culprit=model_label(unit, them.models[nearest]) if len(them.models) > 1 and margin < math.inf else "",
        indirect_margin=0.0 if found.indirect else margins.indirect_margin(terrain, lookouts, them, widest),
    )
    return _finished(position, unit, found, tolerance)


def _finished(position: Position, unit: Unit, found: Exposure, tolerance: float) -> Exposure:
    near = found.margin is not None and found.margin < tolerance
    unsure = found.exposed and all(each.undecided for each in found.sightings)
    doubt = "; ".join(filter(None, (f'a shift of under {tolerance:g}" changes it' * near, UNPROVED * unsure)))
    return replace(found, doubt=doubt, left_out=left_out(position, unit, found.threat))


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
