"""The ruling behind the map: who sees or shoots a model or a unit, from where, and by what margin."""

import math
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Point
from rules.core.terrain import Terrain
from rules.w40k.analysis.exposure import margins
from rules.w40k.analysis.exposure.doubts import left_out
from rules.w40k.analysis.exposure.evidence import Sighting, ruled, with_legal_moves
from rules.w40k.analysis.exposure.gives import gives, loosened
from rules.w40k.analysis.exposure.lookouts import Vantage
from rules.w40k.analysis.exposure.proof import shots
from rules.w40k.analysis.exposure.threat import Threat, as_target
from rules.w40k.analysis.exposure.vantages import vantages
from rules.w40k.rulings.sight.spots import stood_at
from rules.w40k.rulings.sight.visibility import Party, party
from rules.w40k.rulings.wording import TOLERANCE, UNPROVED, model_label
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

__all__ = ["Exposure", "Sighting", "exposure_at", "sightings", "unit_exposure"]

WIDEST_MARGIN = 2.0
_MOST_WITNESSES, _FEW_WITNESSES, _FEW_UNITS = 12, 2, 3
Moves = Literal["none", "few", "all"]
"""Whose moves are sought. "few" is the nearest units', and then others' until one has some."""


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
    direct = ruled(terrain, [shot for _, shot in seeing], them)

    def with_moves(index: int, most: int) -> Sighting:
        return with_legal_moves(terrain, *seeing[index], them, direct[index], most)

    nearest = sorted(range(len(direct)), key=lambda index: direct[index].inches)
    tried = {index: with_moves(index, _FEW_WITNESSES) for index in nearest[: _FEW_UNITS * (moves == "few")]}
    for index in range(len(direct)):
        if moves == "all" or (moves == "few" and all(each.undecided for each in tried.values())):
            tried[index] = with_moves(index, _MOST_WITNESSES)
    ranked = sorted(tried.values(), key=lambda each: (moves == "few" and each.undecided, each.inches))
    ranked += (direct[index] for index in nearest if index not in tried)
    blind = [vantage for vantage, shot in zip(enemies, best, strict=True) if not shot]
    lobbed = ruled(terrain, [shot for shot in shots(terrain, blind, them, indirect=True)[1] if shot], them)
    seen_by = seen.sum(axis=0)
    return Exposure(
        threat,
        tuple(ranked),
        tuple(replace(each, line=None, indirect=True) for each in lobbed),
        culprit=model_label(them.unit, them.models[seen_by.argmax()]) if len(seen_by) > 1 and direct else "",
        seen=tuple(model.id for model, count in zip(them.models, seen_by, strict=True) if count),
    )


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
