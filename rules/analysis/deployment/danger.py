"""What the enemy's first turn could do to a model on each spot of its zone."""

import math
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from geometry.shadows import Grid
from geometry.shapes import Floats
from rules.analysis.deployment.aims import Aims
from rules.analysis.deployment.ground import STEP, ground_of
from rules.analysis.exposure.maps import exposure_map
from rules.analysis.exposure.threat import Threat
from rules.analysis.threats.charges import charge_chance_at
from rules.board.stored import Side, opponent
from rules.table.position import Position
from rules.table.ranges import measured
from rules.table.units import Model, Unit
from rules.table.visibility import lone_operative

DIAGONAL = 0.45 * STEP
"""Added to the tolerance, since a spot's diagonal neighbours are further off than a step."""


def first_turn(position: Position, side: Side, aims: Aims) -> tuple[Threat, Threat]:
    """The enemy's shooting after a normal move; and at its furthest, after scouting and advancing."""
    walking = Threat("normal", shot=True, zone=aims.zone or not position.on_table(opponent(side)))
    return walking, replace(walking, move="advance", scouts=position.turn.round == 0)


@dataclass(frozen=True, eq=False)
class Hazard:
    guns: Floats
    """The share of the enemy's units that can shoot there after a normal move."""
    rushes: Floats
    """The same, at their furthest."""
    charge: Floats
    """The best chance that one of them has of charging."""


class Danger:
    def __init__(self, position: Position, side: Side, aims: Aims) -> None:
        self._position, self._threats = position, first_turn(position, side, aims)
        self._ground = ground = ground_of(position.terrain, side)
        self._margin = aims.tolerance + DIAGONAL * (aims.tolerance > 0)
        self._border = border = int(self._margin / STEP) + 1
        left, top = ground.xs[0] - border * STEP, ground.ys[0] - border * STEP
        self._grid = Grid.over(
            (left, top, ground.xs[-1] + border * STEP, ground.ys[-1] + border * STEP), STEP
        )
        self._tolerance = aims.tolerance
        self._charges: dict[int, Floats] = {}
        self._known: dict[object, Hazard] = {}
        self._kinds: dict[object, Hazard] = {}

    def hazard(self, unit: Unit, model: Model, facing: float) -> Hazard:
        if (model.id, facing) not in self._known:
            turned = {model.footprint.shape.kind, model.outline.shape.kind} != {"round"}
            hiding = [unit.model_is(model, word) for word in ("Infantry", "Beast", "Swarm", "Frame")]
            status = (*hiding, lone_operative(unit), unit.fired, unit.effects)
            kind = (model.base, model.silhouette, model.height, facing * turned, status)
            if kind not in self._kinds:
                self._kinds[kind] = self._map(unit, replace(model, facing=facing, elevation=0.0))
            self._known[model.id, facing] = self._kinds[kind]
        return self._known[model.id, facing]

    def _map(self, unit: Unit, model: Model) -> Hazard:
        rows, columns = (slice(self._border, self._border + size) for size in self._ground.x.shape)
        shares = []
        for threat in self._threats:
            found = exposure_map(self._position, unit, model, threat, self._grid).with_margin(self._margin)
            shares.append(found.counts[rows, columns] / max(1, len(found.units)))
        return Hazard(shares[0], shares[1], self._charge(unit.side, measured(model).shape.reach))

    def _charge(self, side: Side, radius: float) -> Floats:
        """Bases are rounded up to whole steps, so that those of a like size share the work."""
        ground, steps = self._ground, math.ceil((radius + self._tolerance) / STEP)
        if steps not in self._charges:
            spots = np.column_stack([ground.x[ground.inside], ground.y[ground.inside]])
            self._charges[steps] = np.zeros(ground.x.shape)
            self._charges[steps][ground.inside] = charge_chance_at(self._position, side, spots, steps * STEP)
        return self._charges[steps]
