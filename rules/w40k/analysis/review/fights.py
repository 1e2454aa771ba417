"""Falling back, against staying in a fight."""

from itertools import cycle

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from rules.core.landmarks import objective_name
from rules.core.pieces import Mark
from rules.w40k.analysis.evaluation.hopes import (
    best_apart,
    breaking_off_gain,
    escape_loss,
    freed,
    move_hopes,
    opened_to_fire,
)
from rules.w40k.analysis.evaluation.outlook import Outlook
from rules.w40k.analysis.evaluation.strikes import blows, share_taken, worth
from rules.w40k.analysis.evaluation.table import scale_of
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.review.charges import PLAINLY
from rules.w40k.analysis.review.findings import Mistake
from rules.w40k.analysis.review.names import called, foe, in_points, listed, whereabouts
from rules.w40k.analysis.review.turns import NUDGE, Shift, in_phase
from rules.w40k.analysis.stations import centre
from rules.w40k.rulings.moves.check import check_move
from rules.w40k.rulings.moves.proposals import propose
from rules.w40k.rulings.moves.spec import FALL_BACKS, Move, arrived
from rules.w40k.rulings.objectives import control
from rules.w40k.rulings.permissions import move_types
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Activity
from rules.w40k.state.units import Unit


class Lot(Struct, frozen=True):
    """What one choice comes to, in the figures that a player can check."""

    dealt: float
    lost: float
    held: frozenset[str]
    later: float


class Fight:
    """An engaged unit's choice, on the table as it made it."""

    def __init__(self, position: Position, moved: Position, shift: Shift, attacked: bool) -> None:
        """`moved` has every move of the turn made. `attacked` is whether it went on to shoot or charge."""
        self.shift, self.unit = shift, replace(position.unit(shift.start.id), activity=Activity())
        self.position = position = in_phase(position.with_units(self.unit), self.unit.side, "movement")
        self.foes, allowed = engaged_with(position, self.unit), move_types(position, self.unit)
        self.way = next((Move(kind) for kind in FALL_BACKS if allowed.get(kind) == []), None)
        self.staying, self.leaving = Outlook(position, self.unit), freed(position, self.unit)
        self._moved, self._attacked = moved, attacked

    def _held(self, unit: Unit) -> frozenset[str]:
        """By its side, so that an objective which a friend saw to is held either way."""
        held = control(self._moved.with_units(unit))
        return frozenset(name for name, each in held.items() if each.side == unit.side)

    def _later(self, outlook: Outlook, unit: Unit) -> float:
        prospect = outlook.prospect({}, attacks=False)
        return float((prospect.later + prospect.screening)[outlook.stations.under(unit)].mean())

    def _stay(self) -> Lot:
        unit = self.unit
        taken = min(worth(unit), sum(blows(each, unit) for each in self.foes))
        later = WEIGHTS.must_move * self._later(self.staying, unit)
        return Lot(max(blows(unit, each) for each in self.foes), taken, self._held(unit), later)

    def _leave(self, there: Unit, way: Move) -> tuple[float, Lot]:
        """With its gain over staying."""
        leaving, prospect = self.leaving, move_hopes(self.leaving, way)[0]
        reached = leaving.value_of(there, prospect)
        if self._attacked:
            reached = max(reached, leaving.value_of(there, leaving.prospect(leaving.oc_held(there))))
        opened = sum(
            worth(e) * float(share_taken(e, n)) for e, n in opened_to_fire(self.staying, leaving).items()
        )
        lost = worth(there) * float(prospect.lost[leaving.stations.under(there)].mean())
        lost = min(worth(there), lost + escape_loss(self.unit, way))
        lot = Lot(opened, lost, self._held(there), self._later(leaving, there))
        return breaking_off_gain(self.staying, leaving, way, reached), lot

    def _cost(self, gain: float, done: Lot, better: Lot) -> float:
        """Later turns never fault a choice. With no objective to gain, it costs no more than its figures."""
        gain -= max(0.0, better.later - done.later)
        trade = (better.dealt - done.dealt) + (done.lost - better.lost)
        trade *= scale_of(self.position, self.unit.side)
        return gain if len(better.held) > len(done.held) else min(gain, trade)

    def _holding(self, lot: Lot, other: Lot) -> list[str]:
        names = sorted(objective_name(self.position.terrain, each) for each in lot.held - other.held)
        return [f"held {listed(names)}"] * bool(names)

    def _words(self, stay: Lot, leave: Lot) -> tuple[str, str]:
        fighting = f"stood to deal about {in_points(stay.dealt)} for a loss of up to {stay.lost:.0f}"
        out = [f"stood to lose about {in_points(leave.lost)}"]
        out += [f"let its friends attack for {leave.dealt:.0f} more"] * (leave.dealt >= 1)
        return listed([fighting, *self._holding(stay, leave)]), listed(out + self._holding(leave, stay))

    def _mistake(self, cost: float, did: str, better: str, there: Unit) -> Mistake:
        unit, shift, ghost = self.unit, self.shift, {model.id: model.pose for model in there.living}
        return Mistake(
            shift.last.node, shift.first.parent, unit.side, unit.id, "move", cost, did, better, ghost
        )

    def judged(self, least: float) -> Mistake | None:
        if self.way is None or not self.foes:
            return None
        judge = self._fell_back if self.shift.inches > NUDGE else self._stayed
        return judge(self.way, PLAINLY * least, listed([foe(self.position, each) for each in self.foes]))

    def _fell_back(self, way: Move, least: float, foes: str) -> Mistake | None:
        # Models that the dice took on the way out are counted with the rest.
        poses, spare = {m.id: m.pose for m in self.shift.end.living}, cycle(self.shift.end.living)
        there = self.unit.with_models(lambda model: model.posed(poses.get(model.id) or next(spare).pose))
        stay, (gain, leave) = self._stay(), self._leave(there, way)
        if (cost := self._cost(-gain, leave, stay)) < least:
            return None
        staying, leaving = self._words(stay, leave)
        where = whereabouts(self.position, there)
        did = f"{called(there)} fell back from {foes} to stand {where}. It {leaving}."
        return self._mistake(cost, did, f"Staying in the fight, it {staying}.", self.unit)

    def _stayed(self, way: Move, least: float, foes: str) -> Mistake | None:
        unit, then, hopes = self.unit, self.shift.first.before, move_hopes(self.leaving, way)[1]
        if breaking_off_gain(self.staying, self.leaving, way, hopes.max(initial=-np.inf)) < least:
            return None
        stay, found = self._stay(), []
        for station in best_apart(self.leaving, hopes):
            paths = propose(self.position, unit, way, self.leaving.stations.point(station))
            if paths and not check_move(then, then.unit(unit.id), way, paths):
                gain, leave = self._leave(there := arrived(unit, way, paths), way)
                found.append((self._cost(gain, stay, leave), leave, there, paths))
        if not found or (best := max(found, key=lambda each: each[0]))[0] < least:
            return None
        cost, leave, there, paths = best
        staying, leaving = self._words(stay, leave)
        did = f"{called(unit)} stayed in the fight with {foes}. It {staying}."
        better = f"Falling back to stand {whereabouts(self.position, there)}, it {leaving}."
        marks = (Mark("arrow", (centre(unit), centre(there)), "green"),)
        return replace(self._mistake(cost, did, better, there), marks=marks, move=way, paths=dict(paths))
