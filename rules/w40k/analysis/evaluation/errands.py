"""What the cards would pay one unit for standing at each station, or for an action there."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from geometry.shapes import Flags, Floats
from rules.w40k.analysis.evaluation.cards import Cards
from rules.w40k.analysis.evaluation.strikes import oc_of, worth
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.stations import bearing, stations_of
from rules.w40k.engine.missions.actions import offers
from rules.w40k.engine.missions.facts import Thing
from rules.w40k.state.missions import Operation
from rules.w40k.state.units import Unit


class Errands:
    """In points. With `cards`, for those alone."""

    def __init__(self, evaluation: Evaluation, unit: Unit, cards: Cards | None = None) -> None:
        self.position, self.unit, self.cards = evaluation.position, unit, cards or evaluation.cards
        self.stations = stations_of(self.position.terrain)
        self._nothing: Floats = np.zeros(len(self.stations.at))

    @cached_property
    def _rest(self) -> Cards:
        return self.cards.without(self.unit)

    @cached_property
    def standing(self) -> Floats:
        if not self.cards.pay_for_standing:
            return self._nothing
        return self._nothing + WEIGHTS.vp * self._rest.standing_at_stations(self.unit)

    def standing_at(self, unit: Unit) -> float:
        """Just where its models are."""
        return WEIGHTS.vp * self._rest.standing(unit) if self.cards.pay_for_standing else 0.0

    def actions(self, control: Mapping[str, float]) -> Floats:
        """`control` is the chance of holding each objective with the unit on it."""
        best = self._nothing
        for operation, target, points, taken in self._actions:
            chance = control.get(target.id, 0.0) if operation.completes == "controlled" else 1.0
            best = np.maximum(best, points * chance * (not taken) * self._in_place(operation, target))
        return best

    @cached_property
    def later(self) -> Floats:
        """What should still be on offer in its next turn."""
        best = self._nothing
        for operation, target, points, taken in self._actions:
            best = np.maximum(best, points * (0.3 if taken else 1.0) * self._in_place(operation, target))
        return WEIGHTS.later_errands * (best + self.standing)

    @cached_property
    def _actions(self) -> list[tuple[Operation, Thing, float, bool]]:
        """Each with its worth, and whether a friend will see to it."""
        if not oc_of(self.unit) or not (every := list(self.cards.actions())):
            return []
        claims, found = dict(self._claims()), []
        for operation, target in every:
            begun = {thing for (name, thing) in claims if name == operation.id}
            taken = target.id in begun or len(begun) >= (operation.most or np.inf)
            vp = self.cards.action(operation, target, 0 if taken else len(begun))
            if operation.completes == "uncontested" and target.place:
                vp *= 0.3 if self.cards.facts.passes(target, "contested") else 1.0
            found.append((operation, target, WEIGHTS.vp * vp, taken))
        return found

    def _claims(self) -> Iterator[tuple[tuple[str, str], str]]:
        """The action that each friend has moved into place for, unless it has more to give up by it."""
        seen = set()
        for friend in self.position.on_table(self.unit.side):
            moved = friend.activity.move != "none" and friend.id != self.unit.id
            if moved and worth(friend) <= 1.5 * worth(self.unit):
                free = ((o.operation, o.target) for o in offers(self.position, friend.id) if not o.violations)
                if claim := next((each for each in free if each not in seen), None):
                    seen.add(claim)
                    yield claim, friend.id

    def _in_place(self, operation: Operation, target: Thing) -> Flags:
        if target.unit:
            seen = bearing(self.stations, target.unit)
            return seen.seen & (seen.gap <= operation.reach)
        if not target.place:
            return self._nothing > 0
        return self.stations.gaps(target.place.region) <= 0
