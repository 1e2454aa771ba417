"""Every place that a unit could take if it had the zone to itself, with what it risks and gains there."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.rasters import Steps
from geometry.shapes import Flags, Floats, Footprint, Indices, waist
from geometry.sweeps import turn_between
from rules.core.stored import Side, opponent
from rules.w40k.abilities.in_force import all_have, has_keyword
from rules.w40k.analysis.deployment.aims import FINGER, Aims
from rules.w40k.analysis.deployment.ground import DEPLOY, ground_of, zone_of
from rules.w40k.analysis.deployment.roles import roles
from rules.w40k.analysis.deployment.search.blocks import Block, blocks_of, room_taken
from rules.w40k.analysis.deployment.search.chart import chart_of, walker_of
from rules.w40k.analysis.deployment.search.danger import Danger
from rules.w40k.analysis.deployment.search.gains import Gains, lobs
from rules.w40k.analysis.evaluation.strikes import oc_of, worth
from rules.w40k.analysis.evaluation.weights import WEIGHTS, deployment_risk
from rules.w40k.rulings.moves.passage import gait_of, terrain_barriers
from rules.w40k.rulings.moves.room import Room
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.placement import INFILTRATION, blank, turns_freely
from rules.w40k.rulings.sight.visibility import SMALL
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.units import Model, Unit, UnitRole

ENOUGH = 400
"""With this many places that suit its role and have a lane, a unit looks at no others."""
FEW = 3
"""So few units are tried on every node, and more on every other."""
CROWDED = 0.5
"""An army that takes this share of its zone may have to close its ranks."""
FORWARD = 5.0
"""Infiltrators stand this far out of their zone, or on an objective."""
STANDING = 5.0
"""The maps cover this much round a model that stays where it is."""
_HASTE: dict[UnitRole, float] = {"hold_home": 0.0, "screen": 0.15, "shoot": 0.5}
_Places = tuple[Block, Indices, Floats]
"""A block, the nodes at which it has room, and its faults at each."""


class Options(Struct, frozen=True):
    """The last axis of each array has a row for each place. Those of one block lie together."""

    unit: Unit
    role: UnitRole
    stake: float
    blocks: list[Block]
    starts: list[int]
    """The first row of each block, and then the count of rows."""
    nodes: Indices
    harm: Floats
    """What each enemy unit would take from it."""
    risk: Floats
    """What it stands to lose if it is singled out."""
    faults: Floats
    """The price of being out of its role, or of having no lane."""
    gain: Floats
    """What it can strike, less the price of its delay."""
    reach: Floats
    """For each forward objective: 1 if it can be there in its first turn, and less if it falls short."""
    denied: Flags | None
    """For each spot of the back field, if it is a unit that stays there."""

    def block(self, row: int) -> Block:
        return self.blocks[int(np.searchsorted(self.starts, row, side="right")) - 1]


class Survey:
    """The maps for one side on one table. The `movers` are off it, and the rest stay as they are."""

    def __init__(
        self, asked: Position, position: Position, side: Side, aims: Aims, movers: list[str]
    ) -> None:
        """The enemy's next turn is that of the table `asked` about, which the checklist shares."""
        self.position, self.side = position, side
        self.chart = chart = chart_of(position.terrain)
        self._ground, self.roles = ground_of(position.terrain, side), roles(position, side)
        self._from_zone = chart.walk(chart.paint(self._ground.zone))
        wanted = self._from_zone <= FINGER + aims.tolerance + 1
        for unit in position.on_table(side):
            wanted |= chart.walk(chart.spots(m.at for m in unit.living)) <= STANDING
        if any(all_have(position.unit(each), "Infiltrators") for each in movers):
            wanted |= chart.table & ~chart.paint(
                zone_of(position.terrain, opponent(side)).buffer(INFILTRATION - 1)
            )
        self.danger, self.gains = Danger(asked, side, aims, chart, wanted), Gains(position, side, chart)
        starting = (unit for unit in position.army(side) if unit.on_table or unit.id in movers)
        self._crowded = sum(map(room_taken, starting)) > CROWDED * self._ground.zone.area
        self._others = replace(position, units=position.on_table(opponent(side)))
        self._rooms: dict[object, Flags] = {}
        self._runs: dict[object, Flags] = {}
        self._anchors = np.zeros(chart.grid.shape, dtype=bool)
        stride = 1 if len(movers) <= FEW else 2
        self._anchors[::stride, ::stride] = True
        self.options = {each: self._options(position.unit(each)) for each in movers}

    def stake(self, unit: Unit) -> float:
        """What its loss would count for, with its cargo's share."""
        caution = WEIGHTS.guessed + (1 - WEIGHTS.guessed) * self.danger.placed
        return caution * (worth(unit) + WEIGHTS.stranded * sum(map(worth, passengers(self.position, unit))))

    def room(self, unit: Unit, model: Model) -> Flags:
        """Where the terrain, its zone and the enemy let it stand."""
        infiltrates = all_have(unit, "Infiltrators")
        even = model.outline.shape.kind != "outline" and model.footprint.shape.kind != "outline"
        key = blank(model), 0.0 if turns_freely(model) else model.facing % (180 if even else 360), infiltrates
        if key not in self._rooms:
            within = None if infiltrates else self._ground.zone
            self._rooms[key] = self.chart.paint(
                Room(self._others, unit, DEPLOY, model).region(within)
            ).ravel()
        return self._rooms[key]

    def _has_lane(self, unit: Unit, block: Block, nodes: Indices) -> Flags:
        """Whether no wall is in its lane, and that leads toward the objectives."""
        chart, found = self.chart, np.ones(len(nodes), dtype=bool)
        run = chart.shifts(np.outer(np.linspace(0.2, 1, 5), block.lane))
        for model, shift in zip(block.models, block.shifts, strict=True) if any(block.lane) else ():
            barriers = terrain_barriers(chart.terrain, gait_of(unit, model, Move("normal")), 0.0)
            shape, facing = model.footprint.shape, model.facing * (not model.footprint.radius)
            if (key := (barriers, shape, facing)) not in self._runs:
                free: Steps = (~chart.barred(barriers)).astype(np.uint8)
                self._runs[key] = chart.under(free, Footprint(shape, (0.0, 0.0), facing), 0.1).ravel() > 0
            found &= self._runs[key].take(nodes + shift + run[:, None], mode="clip").all(axis=0)
            ways = chart.to_objectives(walker_of(chart.terrain, unit, model))[self.gains.forward]
            here, there = (ways.take(nodes + shift + each, axis=1, mode="clip") for each in (0, run[-1]))
            found &= (there < here - np.hypot(*block.lane) / 3).any(axis=0) | (not self.gains.forward)
        return found

    def _to_go(self, unit: Unit, block: Block, nodes: Indices) -> Floats:
        each = zip(block.models, block.shifts, strict=True)
        return np.asarray(np.min([self.gains.to_go(unit, m, nodes + shift) for m, shift in each], axis=0))

    def _faults(self, unit: Unit, block: Block, nodes: Indices) -> Floats:
        found = WEIGHTS.boxed_in * ~self._has_lane(unit, block, nodes)
        if self.roles[unit.id] == "infiltrate":
            out = self._from_zone.take(nodes)
            on_objective = (self.chart.to_objectives()[self.gains.forward].take(nodes, axis=1) == 0).any(
                axis=0
            )
            found += WEIGHTS.out_of_role * ((out == 0) | ((out < FORWARD) & ~on_objective))
        if self.roles[unit.id] == "hold_home" and (home := self._home(unit)):
            centres = self.chart.to_objectives()[home].min(axis=0)
            toes = zip((waist(m.footprint.shape).radius for m in block.models), block.shifts, strict=True)
            on_it = np.sum(
                [centres.take(nodes + shift) <= max(0.0, toe - 0.75) for toe, shift in toes], axis=0
            )
            found += WEIGHTS.out_of_role * (3 * (on_it == 0) + (3 * on_it < len(block.models)))
        return np.asarray(found)

    def _home(self, unit: Unit) -> list[int]:
        """Where there are several, each holder has its own."""
        holders, homes = [each for each, role in self.roles.items() if role == "hold_home"], self.gains.homes
        return homes and [homes[holders.index(unit.id) % len(homes)]]

    def _places(self, unit: Unit) -> list[_Places]:
        found, anchors = [], np.flatnonzero(self._anchors & self.chart.table)
        loose = self.roles[unit.id] == "screen" and not self._crowded
        for block in blocks_of(self.chart, unit, self._ground.facing, loose, self._crowded):
            nodes = anchors
            for model in block.models:
                room = self.room(unit, model)
                for shift in self.chart.shifts_round(model.at):
                    nodes = nodes[room.take(nodes + shift, mode="clip")]
            found.append((block, nodes, self._faults(unit, block, nodes)))
        if sum(int((faults == 0).sum()) for _, _, faults in found) >= ENOUGH:
            found = [(block, nodes[faults == 0], faults[faults == 0]) for block, nodes, faults in found]
        return [(b, nodes, faults + WEIGHTS.cramped * b.close) for b, nodes, faults in found if len(nodes)]

    def _dangers(self, unit: Unit, places: Sequence[_Places]) -> tuple[Floats, Floats]:
        """The shares of it that each enemy unit would take, and that are at stake."""
        layers, covered = [], []
        for block, nodes, _ in places:
            models = [(model, nodes + shift) for model, shift in zip(block.models, block.shifts, strict=True)]
            layers.append(np.min([self.danger.layers(unit, *each) for each in models], axis=0))
            covered.append(np.all([self.danger.sheltered(*each) for each in models], axis=0))
        in_cover, every = np.concatenate(covered) & has_keyword(unit, *SMALL), np.vstack(layers).T.copy()
        share = np.where(in_cover, WEIGHTS.cover, 1.0) / worth(unit)
        worst, likely = self.danger.harm(unit, every) * share, self.danger.likely_harm(unit, every) * share
        return worst, deployment_risk(worst.sum(axis=0), likely, self.danger.placed)

    def _prospects(self, unit: Unit, places: Sequence[_Places]) -> tuple[Floats, Floats]:
        """Its gain and its reach."""
        role, party = self.roles[unit.id], (unit, *passengers(self.position, unit))
        short = self.gains.turns_short(unit, np.hstack([self._to_go(unit, b, each) for b, each, _ in places]))
        haste = 0.0 if role == "shoot" and lobs(unit) else _HASTE.get(role, 1.0)
        delay = WEIGHTS.delay * haste * sum(map(worth, party)) * (short.min(axis=0) + short.mean(axis=0))
        turns = [
            abs(turn_between(b.models[0].facing, self._ground.facing)) * any(b.lane) for b, _, _ in places
        ]
        askew = WEIGHTS.askew * worth(unit) * np.repeat(turns, [len(each) for _, each, _ in places]) / 90
        strikes = self.gains.strikes(unit, role == "shoot").take(np.concatenate([e for _, e, _ in places]))
        scoring = haste > 0 and any(map(oc_of, party))
        reach = np.where(short > 0, WEIGHTS.next_turn * WEIGHTS.patience**short, 1.0) * scoring
        return strikes - delay - askew, reach[: len(self.gains.forward)]

    def _options(self, unit: Unit) -> Options | None:
        if not (places := self._places(unit)):
            return None
        role, stake = self.roles[unit.id], self.stake(unit)
        (shares, risk), (gain, reach) = self._dangers(unit, places), self._prospects(unit, places)
        stays = role in ("screen", "hold_home") and self.gains.screening
        return Options(
            unit,
            role,
            stake,
            blocks=[block for block, _, _ in places],
            starts=np.cumsum([0, *(len(each) for _, each, _ in places)]).tolist(),
            nodes=np.concatenate([each for _, each, _ in places]),
            harm=(stake * shares).astype(np.float32),
            risk=stake * risk,
            faults=np.concatenate([faults for _, _, faults in places]),
            gain=gain,
            reach=reach,
            denied=np.hstack([self.gains.denied(each, b.radius) for b, each, _ in places]) if stays else None,
        )
