"""What the table is worth to one side: its objectives, its targets, and the danger at each station."""

from functools import cached_property

import numpy as np

from geometry.shapes import Floats
from rules.core.stored import Side, opponent
from rules.w40k.analysis.evaluation.cards import Cards
from rules.w40k.analysis.evaluation.danger import Danger
from rules.w40k.analysis.evaluation.ground import Ground
from rules.w40k.analysis.evaluation.intentions import Intentions, is_large
from rules.w40k.analysis.evaluation.strikes import (
    blows,
    fire,
    kill_chance,
    prefers_shooting,
    share_taken,
    worth,
)
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.engine.missions.wants import Want, wants
from rules.w40k.rulings.objectives import Control, control, objectives
from rules.w40k.state.position import Position, passengers
from rules.w40k.state.turn import ROUNDS
from rules.w40k.state.units import Unit

_CLOSE = np.array([12.0])


def scale_of(position: Position, side: Side) -> float:
    """A point of a small army is a larger share of all that it can do."""
    return float((WEIGHTS.usual_army / np.clip(position.player(side).points_limit, 500, 3000)) ** 0.3)


class Evaluation:
    """What the table is worth to one side."""

    def __init__(self, position: Position, side: Side) -> None:
        self.position, self.side = position, side
        self.intentions = Intentions(position, side)
        self.cards, self.their_cards = Cards(position, side), Cards(position, opponent(side))
        self.ground = Ground(position, side, self.intentions)
        self.danger = Danger(position, side, self.intentions)
        turn = self.ground.turn
        left = max(0, ROUNDS - turn.round)
        scale = scale_of(position, side)
        self.strength = float(scale * WEIGHTS.strength[left + (turn.side != side != turn.first)])
        """What a point of its own army is worth, by the turns that it has left."""
        self._their_strength = float(scale * WEIGHTS.strength[left + (turn.side == side == turn.first)])
        self._prizes: dict[str, tuple[float, float]] = {}

    @cached_property
    def wants(self) -> list[Want]:
        return wants(self.position, self.side)

    @cached_property
    def control(self) -> dict[str, Control]:
        return control(self.position)

    @cached_property
    def objective(self) -> dict[str, float]:
        """What each is worth in a round, whoever holds the rest."""
        vp = {objective.id: 1.0 for objective in objectives(self.position.terrain)}
        for share, listed in (
            (1.0, self.wants),
            (WEIGHTS.their_wants, wants(self.position, opponent(self.side))),
        ):
            for want in listed:
                if want.objective in vp and not want.action:
                    vp[want.objective] += share * want.vp
        # Many lines pay for the first objective or for the most, not for each, so large sums are damped.
        return {name: WEIGHTS.vp * min(each, 3 + each / 2) for name, each in vp.items()}

    def _prize(self, enemy: Unit) -> tuple[float, float]:
        """What wearing the enemy down is worth, and what its last wound adds."""
        if enemy.id not in self._prizes:
            whole = self._their_strength * worth(enemy) + WEIGHTS.cleared * self.ground.held_by(enemy)
            last = WEIGHTS.finish if len(enemy.living) == 1 else WEIGHTS.finish / 2
            bounty = WEIGHTS.bounty * WEIGHTS.vp * self.cards.bounty(enemy)
            bounty += (
                WEIGHTS.cargo / 2 * self._their_strength * sum(map(worth, passengers(self.position, enemy)))
            )
            self._prizes[enemy.id] = (1 - last) * whole, last * whole + bounty
        return self._prizes[enemy.id]

    def harm_worth(self, enemy: Unit, points: Floats | float, by: Unit | None = None) -> Floats:
        """What a mean harm of so many points is worth. `by` adds it to what the unit's friends will do."""
        wear, last = self._prize(enemy)
        rest = WEIGHTS.teamwork * self.intentions.harm_to(enemy, by) if by else 0.0
        worn = share_taken(enemy, rest + points) - share_taken(enemy, rest)
        return wear * worn + last * (kill_chance(enemy, rest + points) - kill_chance(enemy, rest))

    def priority(self, enemy: Unit) -> float:
        """What a point of harm to this enemy is worth, over the whole of it."""
        return sum(self._prize(enemy)) / worth(enemy)

    def cost(self, unit: Unit, loss: Floats | float) -> Floats:
        """What it costs to lose so many points of its own unit, with what that gives their cards."""
        share = np.asarray(loss) / worth(unit)
        cargo = WEIGHTS.cargo * self.strength * sum(map(worth, passengers(self.position, unit)))
        bounty = WEIGHTS.given_up * WEIGHTS.vp * self.their_cards.bounty(unit)
        return np.asarray(self.strength * loss + (cargo + bounty) * share**2)

    def risk(self, unit: Unit, loss: Floats | float) -> Floats:
        """The same for a loss in their next turn, part of which hiding would only put off or pass on."""
        return WEIGHTS.avoidable * self.cost(unit, loss)

    def charge_gain(self, unit: Unit, enemy: Unit) -> float:
        """What the fight is worth: the blows both ways, and the guns that it silences on both sides."""
        dealt, rest = blows(unit, enemy, capped=False), self.intentions.harm_to(enemy, unit)
        survives = 1 - float(share_taken(enemy, dealt + WEIGHTS.teamwork * rest))
        taken = worth(unit) * share_taken(unit, survives * blows(enemy, unit))
        ours, theirs = (
            float(fire(one, other, _CLOSE)[0]) * (0.25 if is_large(one) else 1.0)
            for one, other in ((unit, enemy), (enemy, unit))
        )
        silenced = survives * (WEIGHTS.silenced * theirs * self._their_strength - ours * self.strength)
        wasted = WEIGHTS.gunfire * self.strength * worth(unit) * prefers_shooting(unit)
        return float(self.harm_worth(enemy, dealt, unit) - self.cost(unit, taken) + silenced - wasted)

    def cp_price(self) -> float:
        """CP are cheaper in plenty, and in the last round."""
        turn = self.position.turn
        return WEIGHTS.cp / (1 + 0.4 * (turn.cp.of(self.side) - 1)) / (3 if turn.round == ROUNDS else 1)

    def loss(self, unit: Unit) -> Floats:
        """What the unit expects to lose at each station in the enemy's next turn."""
        found = self.danger.loss(unit, self.danger.threats_to(unit))[0]
        return np.broadcast_to(found, len(self.danger.stations.at))
