"""What the table is worth to one side: its objectives, its targets, and the danger at each station."""

from functools import cached_property, lru_cache

import numpy as np

from geometry.shapes import Floats
from rules.core.stored import Side, opponent
from rules.w40k.abilities.in_force import detection_change, has_keyword
from rules.w40k.analysis.evaluation.strikes import blows, brawl, charge_odds, fire, worth
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.next_turn import Way, furthest_ways, next_turn
from rules.w40k.analysis.stations import bearing, spread, station_of, stations_of
from rules.w40k.engine.missions.wants import Want, wants
from rules.w40k.rulings.moves.spec import FALL_BACKS
from rules.w40k.rulings.objectives import control, models_in_range, objectives
from rules.w40k.rulings.permissions import advances_of
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.rulings.sight.visibility import SMALL, detection_range
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS
from rules.w40k.state.units import Unit


@lru_cache(maxsize=256)
def _approaches(ways: tuple[Way, ...]) -> tuple[Way, ...]:
    """The longest way that leaves it each set of permissions. Arrivals threaten every station alike."""
    near = (way for way in ways if not way.kinds & {"ingress", "deploy", "scout_set_up", *FALL_BACKS})
    by_length = sorted(furthest_ways(list(near)), key=lambda way: way.inches)
    longest = {(way.acting.activity.move, way.chances, way.shoots): way for way in by_length}
    return tuple(longest.values())


class Evaluation:
    """What the table is worth to one side."""

    def __init__(self, position: Position, side: Side) -> None:
        self.position, self.side = position, side
        self.wants: list[Want] = wants(position, side)
        self.control = control(position)
        self.strength = WEIGHTS.strength[min(position.turn.round, ROUNDS)]
        vp = {objective.id: 1.0 for objective in objectives(position.terrain)}
        for share, listed in ((1.0, self.wants), (WEIGHTS.denial, wants(position, opponent(side)))):
            for want in listed:
                if want.objective in vp and not want.action:
                    vp[want.objective] += share * want.vp
        # Many lines pay for the first objective or for the most, not for each, so large sums are damped.
        self.objective = {name: WEIGHTS.vp * min(each, 3 + each / 2) for name, each in vp.items()}

    def priority(self, enemy: Unit) -> float:
        """What a point of harm to this enemy is worth."""
        bounty = WEIGHTS.vp * sum(want.vp for want in self.wants if enemy.id in want.targets)
        held = sum(self.objective[name] for name in models_in_range(self.position.terrain, enemy))
        return self.strength + WEIGHTS.bounty * (bounty + held) / max(worth(enemy), 60.0)

    def charge_gain(self, unit: Unit, enemy: Unit) -> float:
        return brawl(unit, enemy) + (self.priority(enemy) - 1) * blows(unit, enemy)

    def cp_price(self) -> float:
        """CP are cheaper in plenty, and in the last round."""
        turn = self.position.turn
        return WEIGHTS.cp / (1 + 0.4 * (turn.cp.of(self.side) - 1)) / (3 if turn.round == ROUNDS else 1)

    @cached_property
    def threats(self) -> list[tuple[Way, ...]]:
        """How each enemy unit could come nearer in its next turn."""
        return list(filter(None, map(_approaches, next_turn(self.position, opponent(self.side)).values())))

    def loss(self, unit: Unit) -> Floats:
        """What the unit expects to lose at each station in the enemy's next turn."""
        position, stations = self.position, stations_of(self.position.terrain)
        threat, radius, whole = np.zeros(len(stations.at)), spread(unit), worth(unit)
        if position.turn.round >= ROUNDS and unit.side != position.turn.first:
            return threat
        small = has_keyword(unit, *SMALL)
        others = [station_of(stations, each) for each in position.on_table(unit.side) if each.id != unit.id]
        protected = np.where(stations.crowd.sheltered & small, WEIGHTS.cover, 1.0)
        for ways in self.threats:
            enemy, seen, worst = ways[0].unit, bearing(stations, ways[0].start), np.zeros_like(threat)
            change = detection_change(enemy, enemy.living[0], looking=True)
            detected = detection_range(change + detection_change(unit, unit.living[0], looking=False))
            for way in ways:
                run = sum(advances_of(enemy)) / 6 if way.acting.activity.move == "advance" else 0.0
                line = seen.line_after(way.inches + run) - radius / 2
                harm = fire(way.acting, unit, line) * protected * np.where(seen.clear, 1.0, WEIGHTS.must_move)
                harm *= np.where(stations.crowd.hidden & small & (line > detected), WEIGHTS.hidden, 1.0)
                if (odds := charge_odds(way.acting, seen.gap - radius - way.inches)).any():
                    harm += odds * max(brawl(enemy, unit), 0.0)
                worst = np.maximum(worst, harm)
            # It can strike only one unit, and the more that it has to choose from, the less likely this one.
            decoys = int((seen.line_after(ways[0].inches)[others] <= 18).sum())
            free = WEIGHTS.engaged if engaged_with(position, enemy) else 1.0
            threat += free * worst / (1 + WEIGHTS.decoy * decoys)
        loss: Floats = whole * (1 - np.exp(-WEIGHTS.fear * threat / whole))
        return loss
