"""Roughly what each enemy unit would take from a model on each node, if they went first."""

import math
from collections.abc import Sequence

import numpy as np

from geometry.rasters import NEVER, Steps
from geometry.shapes import Flags, Floats, Indices, waist
from rules.core.stored import Side
from rules.w40k.abilities.in_force import detection_change, model_is
from rules.w40k.analysis.choices import Tried
from rules.w40k.analysis.deployment.aims import FINGER, Aims
from rules.w40k.analysis.deployment.search.chart import Chart
from rules.w40k.analysis.deployment.search.comings import SECTORS, Reach, gaps_to, gone, likely, worst
from rules.w40k.analysis.deployment.search.firepower import boost, melee, volley
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.analysis.evaluation.weights import WEIGHTS, deployment_risk
from rules.w40k.analysis.exposure.threat import opposed, ways_against
from rules.w40k.analysis.next_turn import Way
from rules.w40k.rulings.attacks.weapons import must_assault
from rules.w40k.rulings.placement import turns_freely
from rules.w40k.rulings.ranges import measured
from rules.w40k.rulings.sight.visibility import SMALL, detection_range, lone_operative, may_hide
from rules.w40k.state.position import Position
from rules.w40k.state.units import Model, Unit

TURNS = 120
"""The directions in which lines are tried."""
BARE = 0.15
"""The margin of a model that is only just out of sight."""
TOPS = (1.7, 2.3, 2.9, 3.9, 5.5, 99.0)
"""Heights are rounded up to one of these."""
_LOBBED, _CHARGED = 2, 3
_AT_ONCE = 8000
"""Nodes. Each takes 2 kB while its shares are worked out."""


class Danger:
    """A model's layers have two columns for each reach: the shortest line from it, and the gap to it."""

    def __init__(self, position: Position, side: Side, aims: Aims, chart: Chart, wanted: Flags) -> None:
        self._chart, self._margin = chart, max(aims.tolerance + chart.blur, FINGER)
        army = ways_against(position, side, aims.shooting).values()
        self._worst = [found for ways in army if (found := worst(ways))]
        self._likely = [each for ways in army for each in likely(ways, aims.shooting)]
        guessed = sum(reach.sector == 0 for _, reach in self._likely)
        self.placed = 1 - guessed / max(1, len(self._worst))
        reaches = list(dict.fromkeys(reach for ways in (*self._worst, self._likely) for _, reach in ways))
        self._reaches = reaches
        gaps = list(gaps_to(chart, reaches))
        self._gaps = (
            np.array([*map(chart.steps, gaps)], np.uint8).reshape(len(gaps), chart.table.size).T.copy()
        )
        heights = {model.height for unit in position.army(side) for model in unit.living} or {1.0}
        heights |= {min(heights) + floor.height for floor in position.terrain.floors}
        self._tops = sorted({next((top for top in TOPS if top >= each), TOPS[-1]) for each in heights})
        self._lines = self._sight(reaches, gaps, wanted)
        rows, columns = (np.flatnonzero(wanted.any(axis=axis)) for axis in (1, 0))
        self._window = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        self._under: dict[object, Steps] = {}
        self._tables: dict[tuple[Way, Unit], Floats] = {}
        self._boosts = {} if chart.rough else self._boosted(opposed(position, side, aims.shooting), side)

    def _boosted(self, position: Position, side: Side) -> dict[str, float]:
        """Orders and the like may double a unit's fire, and so change which enemy is best hidden from."""
        tried: Tried = {}
        shooters = {way.unit.id: way.acting for ways in self._worst for way, _ in ways[::-1] if way.shoots}
        return {
            id: boost(position, unit, position.army(side), self._chart.step, tried)
            for id, unit in shooters.items()
        }

    def _sight(self, reaches: list[Reach], gaps: list[Floats], wanted: Flags) -> Steps:
        """From the ground, and from the floors that are left in reach after the climb."""
        chart, climbers = (
            self._chart,
            [n for n, each in enumerate(reaches) if each.climbs and self._chart.floors],
        )
        sources, eyes = [gap <= 0 for gap in gaps], [each.eye for each in reaches]
        for n in climbers:
            # One that is yet to be set up may start on a floor.
            start = 0.0 if isinstance(reaches[n].start, tuple) else reaches[n].inches
            perches = {up: on & (gaps[n] <= -min(up, start or up)) for up, on in chart.floors.items()}
            sources.append(np.any(list(perches.values()), axis=0))
            eyes.append(eyes[n] + max((up for up, on in perches.items() if on.any()), default=0.0))
        lines = chart.sight(sources, eyes, self._tops, wanted, TURNS // (1 + chart.rough))
        found = lines[..., : len(reaches)].copy()
        found[..., climbers] = np.minimum(found[..., climbers], lines[..., len(reaches) :])
        return found

    @property
    def count(self) -> int:
        """Of the enemy units that can attack."""
        return len(self._worst)

    def _layers(self, unit: Unit, model: Model, nodes: Indices, bare: bool = False) -> Steps:
        """With the model's centre on each of these nodes, and unless it is `bare` a margin all round."""
        chart, base, margin = self._chart, measured(model).shape, BARE if bare else self._margin
        top = min(int(np.searchsorted(self._tops, model.elevation + model.height)), len(self._tops) - 1)
        key = top, model.outline.shape, 0.0 if turns_freely(model) else model.facing, margin
        if key not in self._under:
            if len(self._under) > 6:
                self._under.clear()
            under = np.full_like(self._lines[top], NEVER)
            under[self._window] = chart.under(self._lines[top][self._window], model.outline, margin)
            self._under[key] = under.reshape(chart.table.size, len(self._reaches))
        lines = self._under[key].take(nodes, axis=0)
        if may_hide(unit):
            limit = int(detection_range(detection_change(unit, model, looking=False)) / chart.step)
            lines |= (self.sheltered(unit, model, nodes)[:, None] & (lines > limit)) * np.uint8(NEVER)
        if lone := lone_operative(unit):
            lines |= (lines > lone / chart.step) * np.uint8(NEVER)
        out = np.uint8(min(NEVER, math.ceil((base.reach + margin) / chart.step)))
        return np.hstack([lines, np.maximum(self._gaps.take(nodes, axis=0), out) - out])

    def sheltered(self, unit: Unit, model: Model, nodes: Indices) -> Flags:
        """Whether it is small, and well within an area."""
        within = self._chart.to_area.take(nodes) <= max(0.0, waist(model.footprint.shape).radius - FINGER / 2)
        return within & model_is(unit, model, *SMALL)

    def _by_steps(self, way: Way, unit: Unit) -> Floats:
        """The points for each length of line, open and into cover; and for each gap, lobbed and charging."""
        if (way, unit) not in self._tables:
            inches, whole = self._chart.step * np.arange(NEVER + 1), worth(unit)
            found = self._tables[way, unit] = np.zeros((4, NEVER + 1), np.float32)
            if way.shoots:
                found[:3] = volley(way.acting, unit, self._chart.step, way.lenders)
                found *= self._boosts.get(way.unit.id, 1.0)
                found[_LOBBED] *= (inches <= (lone_operative(unit) or math.inf)) * (
                    not must_assault(way.acting)
                )
            if way.chances[0]:
                left = np.ceil(inches + gone(way) - gone(way.unrolled)).astype(int)
                blow = np.clip(melee(way.unit, unit), WEIGHTS.pinned * whole, whole)
                found[_CHARGED] = blow * np.take(way.chances, left, mode="clip")
        return self._tables[way, unit]

    def _looked_up(self, layers: Steps, covered: Flags) -> dict[Reach, tuple[Indices, Indices]]:
        """For each reach, where in a flattened table to find each place's direct fire, and its gap."""
        lines, gaps = np.split(layers.T.astype(np.intp, order="C"), 2)
        lines += covered * (NEVER + 1)
        return dict(zip(self._reaches, zip(lines, gaps, strict=True), strict=True))

    def _harm(self, unit: Unit, places: dict[Reach, tuple[Indices, Indices]], count: int) -> Floats:
        found = np.zeros((self.count, count), np.float32)
        for row, ways in zip(found, self._worst, strict=True):
            for way, reach in ways:
                table, (line, gap) = self._by_steps(way, unit), places[reach]
                harm = table.take(line)
                if table[_LOBBED].any():
                    np.maximum(harm, table[_LOBBED].take(gap), out=harm)
                np.maximum(row, harm + table[_CHARGED].take(gap) if way.chances[0] else harm, out=row)
        return np.minimum(found, worth(unit))

    def _likely_harm(
        self, unit: Unit, places: dict[Reach, tuple[Indices, Indices]], count: int
    ) -> tuple[Flags, Floats]:
        """For each sector and place, whether it is shot after plain moves, and what their army takes."""
        tables: dict[Reach, Floats] = {}
        for way, reach in self._likely:
            tables[reach] = tables.get(reach, 0.0) + self._by_steps(way, unit)
        shot, struck = np.zeros((2, SECTORS if self.placed < 1 else 1, count), np.float32)
        for reach, table in tables.items():
            (line, gap), sectors = places[reach], slice(None) if reach.sector is None else reach.sector
            shot[sectors] += table.take(line)
            struck[sectors] += table[_CHARGED].take(gap)
        return shot > 0, np.asarray(shot + struck)

    def harm(self, unit: Unit, model: Model, nodes: Indices) -> Floats:
        """By node, the most that each enemy unit takes."""
        places = self._looked_up(self._layers(unit, model, nodes), self.sheltered(unit, model, nodes))
        return self._harm(unit, places, len(nodes)).T

    def shares(self, unit: Unit, model: Model, nodes: Indices) -> tuple[Floats, Floats]:
        """By node, the share of the unit that each enemy unit would take, and the share that is at stake."""
        if len(nodes) > _AT_ONCE:
            halves = (self.shares(unit, model, half) for half in np.array_split(nodes, 2))
            shares, risk = map(np.concatenate, zip(*halves, strict=True))
            return shares, risk
        layers = np.vstack([self._layers(unit, model, nodes, bare) for bare in (True, False)])
        places = self._looked_up(layers, np.tile(self.sheltered(unit, model, nodes), 2))
        worst = self._harm(unit, places, len(layers)) / worth(unit)
        shot, likely = self._likely_harm(unit, places, len(layers))
        risk = deployment_risk(worst.sum(axis=0), shot, likely / worth(unit), self.placed)

        def blended(both: Floats) -> Floats:
            return np.asarray(
                (1 - WEIGHTS.narrowly) * both[: len(nodes)] + WEIGHTS.narrowly * both[len(nodes) :]
            )

        return blended(worst.T), blended(risk)

    def to_models(self, unit: Unit, models: Sequence[Model]) -> Floats:
        """What each enemy unit would take from these, where they stand."""
        every = [self.harm(unit, model, np.array([self._chart.node(model.at)]))[0] for model in models]
        return np.asarray(np.max(every, axis=0))
