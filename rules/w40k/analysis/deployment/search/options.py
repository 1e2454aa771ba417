"""Every spot that a unit's models could take if it had the zone to itself, with the risk and gain there."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.huddles import Bits
from geometry.shapes import Flags, Floats, Footprint, Indices, turned, waist
from rules.core.stored import Side, opponent
from rules.w40k.abilities.in_force import all_have, model_is
from rules.w40k.analysis.deployment.aims import FINGER, Aims
from rules.w40k.analysis.deployment.ground import DEPLOY, ground_of, zone_of
from rules.w40k.analysis.deployment.lanes import lane_length
from rules.w40k.analysis.deployment.roles import roles
from rules.w40k.analysis.deployment.search.chart import chart_of, walker_of
from rules.w40k.analysis.deployment.search.danger import Danger
from rules.w40k.analysis.deployment.search.gains import Gains, lobs
from rules.w40k.analysis.deployment.search.stances import HEADINGS, Stance, room_taken, stances
from rules.w40k.analysis.evaluation.strikes import oc_of, worth
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.rulings.moves.passage import gait_of, terrain_barriers
from rules.w40k.rulings.moves.room import Room
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.placement import INFILTRATION, blank, turns_freely
from rules.w40k.rulings.sight.visibility import SMALL
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.units import Model, Unit, UnitRole

ENOUGH = 400
"""With this many spots that have a lane, a model looks at no others."""
CROWDED = 0.5
"""An army that takes this share of its zone has no room to spread a screen."""
FORWARD = 5.0
"""Infiltrators stand this far out of their zone, or on an objective."""
STANDING = 5.0
"""The maps cover this much round a model that stays where it is."""
_HASTE: dict[UnitRole, float] = {"hold_home": 0.0, "screen": 0.15, "shoot": 0.5}


class _Spots(Struct, frozen=True):
    """Where one kind of model has room, in one stance."""

    stance: Stance
    model: Model
    nodes: Indices
    lanes: Bits


class Options(Struct, frozen=True):
    """Each array has a row for each spot. A unit is in as much danger as its worst placed model."""

    unit: Unit
    role: UnitRole
    lobs: bool
    """It shoots from where it stands, with no line."""
    stake: float
    rows: dict[Stance, list[slice]]
    """For each of its kinds of model, in the order of their nodes."""
    nodes: Indices
    spots: Floats
    lanes: Bits
    """A bit for each of the `HEADINGS` that the terrain leaves it."""
    harm: Floats
    """What each enemy unit would take from it."""
    risk: Floats
    """What it stands to lose if it is singled out."""
    faults: Floats
    """The price of being out of its role."""
    gain: Floats
    """What it can strike, less the price of its delay."""
    reach: Floats
    """For each forward objective: 1 if it can be there in its first turn, and less if it falls short."""
    denied: Flags | None
    """For each spot of the back field, if it is a unit that stays there."""


class Survey:
    """The maps for one side on one table. The `movers` are off it, and the rest stay as they are."""

    def __init__(
        self, asked: Position, position: Position, side: Side, aims: Aims, movers: list[str], rough: bool
    ) -> None:
        """The enemy's next turn is that of the table `asked` about, which the checklist shares."""
        self.position, self.side = position, side
        self.chart = chart = chart_of(position.terrain, rough)
        self.ground, self.roles = ground_of(position.terrain, side), roles(position, side)
        self._from_zone = chart.walk(chart.paint(self.ground.zone))
        wanted = self._from_zone <= FINGER + aims.tolerance + 1
        for unit in position.on_table(side):
            wanted |= chart.walk(chart.spots(m.at for m in unit.living)) <= STANDING
        if any(all_have(position.unit(each), "Infiltrators") for each in movers):
            wanted |= chart.table & ~chart.paint(
                zone_of(position.terrain, opponent(side)).buffer(INFILTRATION - 1)
            )
        self.danger, self.gains = Danger(asked, side, aims, chart, wanted), Gains(position, side, chart)
        starting = (unit for unit in position.army(side) if unit.on_table or unit.id in movers)
        self.crowded = sum(map(room_taken, starting)) > CROWDED * self.ground.zone.area
        self._others = replace(position, units=position.on_table(opponent(side)))
        self._rooms: dict[object, Flags] = {}
        self._runs: dict[object, Flags] = {}
        self.options = {each: self._options(position.unit(each)) for each in movers}

    def stake(self, unit: Unit) -> float:
        """What its loss would count for, with its cargo's share."""
        return worth(unit) + WEIGHTS.stranded * sum(map(worth, passengers(self.position, unit)))

    def room(self, unit: Unit, model: Model) -> Flags:
        """Where the terrain, its zone and the enemy let it stand."""
        infiltrates = all_have(unit, "Infiltrators")
        key = blank(model), 0.0 if turns_freely(model) else model.facing, infiltrates
        if key not in self._rooms:
            within = None if infiltrates else self.ground.zone
            self._rooms[key] = self.chart.paint(
                Room(self._others, unit, DEPLOY, model).region(within)
            ).ravel()
        return self._rooms[key]

    def _lanes(self, unit: Unit, model: Model, nodes: Indices) -> Bits:
        """Those that have no wall in them, and lead toward the objectives."""
        chart, found, length = self.chart, np.zeros(len(nodes), np.uint8), lane_length(unit, model)
        barriers = terrain_barriers(chart.terrain, gait_of(unit, model, Move("normal")), 0.0)
        base = Footprint(model.footprint.shape, (0.0, 0.0), model.facing * (not model.footprint.radius))
        if (barriers, base) not in self._runs:
            free = (~chart.barred(barriers)).astype(np.uint8)
            self._runs[barriers, base] = chart.under(free, base, 0.1).ravel() > 0
        ways = chart.to_objectives(walker_of(chart.terrain, unit, model))[self.gains.forward]
        nearer = ways.take(nodes, axis=1) - length / 3
        for bit, turn in enumerate(HEADINGS):
            lane = turned((length, 0.0), self.ground.facing + turn)
            run = nodes + chart.shifts(np.outer(np.linspace(0.1, 1, 12), lane))[:, None]
            leads = (ways.take(run[-1], axis=1, mode="clip") < nearer).any(axis=0) | (not len(ways))
            found[leads & self._runs[barriers, base].take(run, mode="clip").all(axis=0)] |= 1 << bit
        return found

    def _spots(self, unit: Unit, stance: Stance, model: Model) -> _Spots:
        nodes = np.flatnonzero(self.room(unit, model))
        if not lane_length(unit, model):
            return _Spots(stance, model, nodes, np.zeros(len(nodes), np.uint8))
        lanes = self._lanes(unit, model, nodes)
        kept = (lanes > 0) | (np.count_nonzero(lanes) < ENOUGH or self.roles[unit.id] == "hold_home")
        return _Spots(stance, model, nodes[kept], lanes[kept])

    def _faults(self, unit: Unit, spots: _Spots) -> Floats:
        goals, role, nodes = self.chart.to_objectives(), self.roles[unit.id], spots.nodes
        toe = max(0.0, waist(spots.model.footprint.shape).radius - FINGER - self.chart.blur)
        if role == "infiltrate":
            out, on_one = (
                self._from_zone.take(nodes),
                (goals[self.gains.forward][:, nodes] <= toe).any(axis=0),
            )
            return np.asarray(WEIGHTS.out_of_role * ((out == 0) | ((out < FORWARD) & ~on_one)))
        if role == "hold_home" and (homes := self.gains.homes):
            # Where there are several, each holder has its own.
            holders = [each for each, given in self.roles.items() if given == role]
            home = homes[holders.index(unit.id) % len(homes)]
            return np.asarray(WEIGHTS.off_home * (goals[home, nodes] > toe))
        return np.zeros(len(nodes))

    def _dangers(self, unit: Unit, spots: _Spots) -> tuple[Floats, Floats]:
        """The shares of it that each enemy unit would take, and that are at stake."""
        shares, risk = self.danger.shares(unit, spots.model, spots.nodes)
        if model_is(unit, spots.model, *SMALL):
            sheltered = self.danger.sheltered(unit, spots.model, spots.nodes)
            bare = WEIGHTS.in_the_open if self.roles[unit.id] == "infiltrate" else 1.0
            risk *= np.where(sheltered, WEIGHTS.cover, bare)
        return shares, risk

    def _prospects(self, unit: Unit, every: Sequence[_Spots]) -> tuple[Floats, Floats]:
        """Its gain and its reach."""
        role, party = self.roles[unit.id], (unit, *passengers(self.position, unit))
        short = self.gains.turns_short(
            unit, np.hstack([self.gains.to_go(unit, e.model, e.nodes) for e in every])
        )
        haste = 0.0 if role == "shoot" and lobs(unit) else _HASTE.get(role, 1.0)
        nodes = np.concatenate([each.nodes for each in every])
        out = np.hypot(*(self.chart.grid.points(nodes) - np.array(self.position.terrain.table) / 2).T)
        late = WEIGHTS.delay * (short.min(axis=0) + short.mean(axis=0)) + WEIGHTS.aloof * (out - out.min())
        delay = haste * sum(map(worth, party)) * late
        turns = np.repeat([abs(each.stance.turn) / 90 for each in every], [len(each.nodes) for each in every])
        strikes = self.gains.strikes(unit, role == "shoot").take(nodes)
        scoring = haste > 0 and any(map(oc_of, party))
        reach = np.where(short > 0, WEIGHTS.next_turn * WEIGHTS.patience**short, 1.0) * scoring
        return strikes - delay - WEIGHTS.askew * worth(unit) * turns, reach[: len(self.gains.forward)]

    def _options(self, unit: Unit) -> Options | None:
        tried = stances(unit, self.ground.facing, self.chart.step)
        groups = ([self._spots(unit, stance, model) for model in stance.kinds] for stance in tried)
        if not (every := [spots for group in groups if all(len(e.nodes) for e in group) for spots in group]):
            return None
        rows: dict[Stance, list[slice]] = {}
        for spots, ends in zip(
            every, pairwise(accumulate((len(e.nodes) for e in every), initial=0)), strict=True
        ):
            rows.setdefault(spots.stance, []).append(slice(*ends))
        role, stake, nodes = self.roles[unit.id], self.stake(unit), np.concatenate([e.nodes for e in every])
        shares, risk = map(np.concatenate, zip(*(self._dangers(unit, each) for each in every), strict=True))
        gain, reach = self._prospects(unit, every)
        return Options(
            unit,
            role,
            role == "shoot" and lobs(unit),
            stake,
            rows,
            nodes,
            self.chart.grid.points(nodes),
            lanes=np.concatenate([each.lanes for each in every]),
            harm=np.ascontiguousarray(stake * shares, np.float32),
            risk=stake * risk,
            faults=np.concatenate([self._faults(unit, each) for each in every]),
            gain=gain,
            reach=np.ascontiguousarray(reach.T),
            denied=self.gains.denied(nodes)
            if role in ("screen", "hold_home") and self.gains.screening
            else None,
        )
