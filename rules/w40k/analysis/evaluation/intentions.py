"""The harm that a side's units can still do in this turn, and to whom they are likely to do it."""

from functools import cached_property, lru_cache

import numpy as np
from msgspec.structs import replace

from geometry.caches import per_table
from geometry.shapes import Floats
from rules.core.stored import Side, opponent
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.analysis.evaluation.strikes import blows, charge_odds, fire, pace_of, share_taken
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.stations import Stations, base_radius, bearing, spots_of, station_of, stations_of
from rules.w40k.rulings.ranges import engaged, engaged_with
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Activity
from rules.w40k.state.units import Unit


def yet_to_move(position: Position, unit: Unit) -> bool:
    turn = position.turn
    if not turn.round:
        return unit.place == "undeployed"
    return turn.side == unit.side and turn.phase in ("command", "movement") and unit.activity.move == "none"


def is_large(unit: Unit) -> bool:
    return has_keyword(unit, "Monster", "Vehicle")


@per_table(lru_cache(4096))
def _could_take(stations: Stations, unit: Unit, enemy: Unit, moves: bool) -> tuple[float, float]:
    """By shooting, and by a charge or the fight that it is in."""
    if engaged(unit, enemy):
        return 0.0, blows(unit, enemy)
    apart = np.linalg.norm(spots_of(unit)[:, None] - spots_of(enemy), axis=2).min()
    gap = np.array([max(1.0, apart - base_radius(unit) - base_radius(enemy) - moves * pace_of(unit))])
    seen = 1.0 if bearing(stations, enemy).seen[station_of(stations, unit)] else 0.4 * moves
    charger = replace(unit, activity=replace(unit.activity, move="normal")) if moves else unit
    odds = float(charge_odds(charger, gap)[0]) if gap[0] <= 9 else 0.0
    return seen and WEIGHTS.cover * seen * float(fire(unit, enemy, gap)[0]), odds and odds * blows(
        unit, enemy
    )


class Intentions:
    def __init__(self, position: Position, side: Side) -> None:
        self.position, self.side = position, side
        self._enemies = position.on_table(opponent(side))

    @cached_property
    def _could(self) -> dict[str, Floats]:
        """By friend, the points that its shots and its blows could take off each enemy."""
        position, turn, found = self.position, self.position.turn, dict[str, Floats]()
        if turn.side != self.side or not turn.round or not self._enemies:
            return found
        stations = stations_of(position.terrain)
        open_to_fire = np.array(
            [is_large(each) or not engaged_with(position, each) for each in self._enemies]
        )
        for unit in position.on_table(self.side):
            moves, foes = yet_to_move(position, unit), engaged_with(position, unit)
            shoots, strikes = _attacks_left(turn.phase, unit.activity, bool(foes))
            if shoots or strikes:
                harm = np.array([_could_take(stations, unit, enemy, moves) for enemy in self._enemies])
                harm[:, 0] *= open_to_fire * (shoots and (not foes or is_large(unit)))
                harm[:, 1] *= [strikes and (not foes or enemy in foes) for enemy in self._enemies]
                found[unit.id] = harm
        return found

    @cached_property
    def _aimed(self) -> dict[str, dict[str, float]]:
        """By enemy, the points that each friend is expected to take off it."""
        found: dict[str, dict[str, float]] = {enemy.id: {} for enemy in self._enemies}
        for name, harm in self._could.items():
            sure = WEIGHTS.focus if yet_to_move(self.position, self.position.unit(name)) else 1.0
            shared = sure * (harm**3 / ((harm**2).sum(axis=0) + 1e-9)).sum(axis=1)
            for enemy, points in zip(self._enemies, shared.tolist(), strict=True):
                found[enemy.id][name] = points
        return found

    def most_harm_to(self, enemy: Unit) -> float:
        row = [each.id == enemy.id for each in self._enemies]
        return sum(float(harm[row].sum()) for harm in self._could.values())

    def harm_to(self, enemy: Unit, besides: Unit | None = None) -> float:
        aimed = self._aimed.get(enemy.id, {})
        return sum(aimed.values()) - (aimed.get(besides.id, 0.0) if besides else 0.0)

    def share_lost(self, enemy: Unit, besides: Unit | None = None) -> float:
        return float(share_taken(enemy, self.harm_to(enemy, besides)))

    def aim_of(self, unit: Unit) -> dict[str, float]:
        """By enemy, the points that this friend is expected to take off it."""
        return {enemy: aimed.get(unit.id, 0.0) for enemy, aimed in self._aimed.items()}

    def choosiness(self, unit: Unit) -> float:
        """How much of its harm goes to one enemy: 1 if it has no other target."""
        harm = self.aim_of(unit).values()
        return max(harm, default=0.0) / (sum(harm) + 1e-9)


def _attacks_left(phase: str, did: Activity, in_a_fight: bool) -> tuple[bool, bool]:
    """Whether it has yet to shoot, and to charge or fight."""
    selected, early = "selected" in did.this_phase, phase in ("command", "movement")
    shoots = (early or (phase == "shooting" and not selected)) and did.move != "fall_back" and not did.action
    charges = early or phase == "shooting" or (phase == "charge" and not selected)
    return shoots, (in_a_fight and not did.fought) or charges
