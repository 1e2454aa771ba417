"""Roughly what a unit stands to gain from each node, if its side goes first."""

import math

import numpy as np
import shapely

from geometry.clearance import apart, lattice
from geometry.rasters import NEVER, Steps
from geometry.shapes import Flags, Floats, Footprint, Indices, Shape, waist
from rules.core.stored import Side, opponent
from rules.w40k.abilities.attacks import equipped_by, weapon_abilities
from rules.w40k.abilities.in_force import profile_of, scout_distance
from rules.w40k.analysis.deployment.ground import zone_of
from rules.w40k.analysis.deployment.roles import arrivals_of, homes
from rules.w40k.analysis.deployment.search.chart import ON_FOOT, Chart, walker_of
from rules.w40k.analysis.deployment.search.comings import SECTORS, sector_of
from rules.w40k.analysis.deployment.search.firepower import melee, volley
from rules.w40k.analysis.evaluation.strikes import charge_odds, worth, wound_price
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.rulings.moves.spec import arrival_distance
from rules.w40k.rulings.objectives import objectives
from rules.w40k.rulings.ranges import measured
from rules.w40k.rulings.sight.visibility import DETECTION, party
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

TURNS = 48
EYE = 3.5
WINDING = 0.6
"""The share of its move that a vehicle is taken to gain toward a firing spot."""


def lobs(unit: Unit) -> bool:
    """Whether its longest gun needs no line."""
    guns = [(weapon, model) for model in unit.living for weapon in model.weapons if not weapon.melee]
    longest = max((weapon.inches for weapon, _ in guns), default=0.0)
    return any(weapon_abilities(equipped_by(unit, m, w)).indirect for w, m in guns if w.inches == longest)


def stride(unit: Unit) -> float:
    return min(profile_of(unit, model).M for model in unit.living)


class Gains:
    def __init__(self, position: Position, side: Side, chart: Chart) -> None:
        terrain, enemy = position.terrain, opponent(side)
        self._position, self._chart = position, chart
        goals, own = objectives(terrain), homes(position, side)
        self.homes = [row for row, goal in enumerate(goals) if goal.id in own]
        self.forward = [row for row, goal in enumerate(goals) if goal.id not in own + homes(position, enemy)]
        prices = Evaluation(position, side).objective
        self.prizes = np.array([WEIGHTS.opening * prices[goals[row].id] for row in self.forward])
        self.to_enemy = chart.walk(chart.paint(zone_of(terrain, enemy))).ravel()
        self._enemies = [each for each in position.on_table(enemy) if not position.could_be_anywhere(each)]
        bodies = [shapely.union_all([m.outline.grown(chart.blur) for m in e.living]) for e in self._enemies]
        marks = [*map(chart.paint, bodies)]
        self._gaps = [chart.walk(each).ravel() for each in marks]
        unplaced = [
            u for u in position.army(enemy) if u.place == "undeployed" or position.could_be_anywhere(u)
        ]
        self._typical = sorted(unplaced, key=wound_price)[
            len(unplaced) // 6 :: max(1, -(-len(unplaced) // 3))
        ]
        self._unplaced = len(unplaced) / max(1, len(unplaced) + len(self._enemies))
        marks += [sector_of(chart, enemy, each) for each in range(SECTORS * bool(unplaced))]
        marks += [chart.to_objectives()[row].reshape(chart.grid.shape) == 0 for row in self.forward]
        eyes = [max(m.elevation + m.height for m in each.living) for each in self._enemies]
        lines = chart.sight(marks, eyes + [2.0] * (len(marks) - len(eyes)), [EYE], chart.table, TURNS)[0]
        self._lines, self._sectors, self._lanes = np.split(
            np.moveaxis(lines, -1, 0).copy(), (len(eyes), len(marks) - len(self.forward))
        )

        coming, zone = arrivals_of(position, enemy), zone_of(terrain, side)
        field = lattice(zone.bounds, max(3.0, math.sqrt(zone.area) / 10))
        self.back_field = field[shapely.contains_xy(zone, *field.T) & bool(coming)]
        self._kept_off = min(map(arrival_distance, coming), default=0.0)
        landing = min(sum(map(worth, coming)), sum(map(worth, position.army(enemy))) / 4)
        self.screening = WEIGHTS.screened * landing / max(1, len(self.back_field))
        """The worth of each spot of the back field that is denied."""

    def to_go(self, unit: Unit, model: Model, nodes: Indices) -> Floats:
        """From each node to each objective and, last, to the enemy's zone."""
        chart = self._chart
        inches = chart.to_objectives(walker_of(chart.terrain, unit, model)).take(nodes, axis=1)
        return np.vstack([inches, self.to_enemy.take(nodes)]) - waist(measured(model).shape).radius

    def turns_short(self, unit: Unit, to_go: Floats) -> Floats:
        """For each forward objective, the further moves that it needs after its first turn."""
        columns = to_go[self.forward or [-1]] + self._chart.blur
        pace = max(stride(unit), 1.0)
        return np.clip((columns - stride(unit) - scout_distance(unit)) / pace, 0.0, 6.0)

    def strikes(self, unit: Unit, gunner: bool) -> Floats:
        """By node, what it could do to the enemy after a move, and down its lanes."""
        chart, model, inches = self._chart, unit.living[0], stride(unit) + scout_distance(unit)
        walled = walker_of(chart.terrain, unit, model) != ON_FOOT
        shots = self._within(self._shots(unit, gunner), inches * (WINDING if walled else 1.0)).ravel()

        def charge(gap: Floats, points: float) -> Floats:
            return points * charge_odds(unit, np.minimum(gap, 99) - inches - measured(model).shape.reach)

        gaps = zip(self._enemies, self._gaps, strict=True)
        charges = [charge(gap, min(melee(unit, each), worth(each))) for each, gap in gaps]
        return np.asarray(WEIGHTS.first_blood * (shots + np.max([np.zeros_like(shots), *charges], axis=0)))

    def _shots(self, unit: Unit, gunner: bool) -> Floats:
        """From where it has moved to. An enemy that is yet to be placed may show in any sector."""
        chart, best = self._chart, np.zeros(self._chart.grid.shape)
        for enemy, lines in zip(self._enemies, self._lines, strict=True):
            direct = np.minimum(volley(unit, enemy, chart.step)[0], worth(enemy))
            if all(party(chart.terrain, enemy).hidden):
                direct[int(DETECTION / chart.step) :] = 0.0
            best = np.maximum(best, direct.take(lines))
        if self._typical:
            direct = np.mean([volley(unit, each, chart.step)[0] for each in self._typical], axis=0)
            shown = 1 - (1 - WEIGHTS.shown * self._unplaced) ** (direct.take(self._sectors) > 0).sum(axis=0)
            best = np.maximum(best, shown * direct.take(self._sectors.min(axis=0)))
        if gunner and self.forward and not lobs(unit):
            longest = max((w.inches for m in unit.living for w in m.weapons), default=0.0) / chart.step
            best += WEIGHTS.lane * worth(unit) * (self._lanes <= min(longest, NEVER - 1)).mean(axis=0)
        return best

    def _within(self, points: Floats, inches: float) -> Floats:
        """The most within so many inches of each node."""
        if not (most := float(points.max())):
            return points
        lack: Steps = (NEVER * (1 - points / most)).astype(np.uint8)
        return most * (1 - self._chart.under(lack, Footprint(Shape.round(0.1), (0.0, 0.0)), inches) / NEVER)

    def denied(self, nodes: Indices) -> Flags:
        """Whether a model on each node denies each spot of the back field."""
        parts = np.array_split(self._chart.grid.points(nodes), 8)  # The distances take 30 times the room.
        return np.vstack([apart(each, self.back_field) <= self._kept_off + 1 for each in parts])
