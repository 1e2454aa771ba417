"""Getting into a transport, getting out or staying aboard, and the drive that lets passengers out."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from rules.core.pieces import Pose
from rules.core.stored import Side
from rules.w40k.analysis.deployment.loss import Loss
from rules.w40k.analysis.evaluation.hopes import best_apart, disembark_hopes
from rules.w40k.analysis.evaluation.outlook import Outlook
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.analysis.evaluation.table import scale_of
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.review.charges import PLAINLY
from rules.w40k.analysis.review.comparison import compared, evidence
from rules.w40k.analysis.review.findings import Mistake
from rules.w40k.analysis.review.moves import Case
from rules.w40k.analysis.review.names import called, in_points, whereabouts
from rules.w40k.analysis.review.stands import Stand, Table, at_its_best, gain
from rules.w40k.analysis.review.turns import Shift, Step
from rules.w40k.engine.missions.tasks import forecast
from rules.w40k.rulings.attacks.weapons import firing_deck
from rules.w40k.rulings.moves.check import check_move
from rules.w40k.rulings.moves.proposals import propose
from rules.w40k.rulings.moves.spec import Move, MoveKind, arrived
from rules.w40k.rulings.objectives import control
from rules.w40k.rulings.permissions import disembark_modes, having_moved
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import transport_of
from rules.w40k.state.turn import Activity
from rules.w40k.state.units import Unit

WAYS_OUT: tuple[MoveKind, ...] = ("assault_disembark", "tactical_disembark", "rapid_disembark")
"""Those that risk nothing, the best first."""


class Aboard(Stand):
    """A passenger holds nothing, and shares its transport's danger and its place for the turns to come."""

    def __init__(self, table: Table, outlook: Outlook, unit: Unit, ride: Unit) -> None:
        self.table, self._outlook, self.holds_fire, self.ride = table, outlook, False, ride
        self.unit = unit = replace(unit, place="embarked", aboard=ride.id, activity=Activity())
        self.position = resolve(table.position.with_units(unit))
        self.held = frozenset(name for name, each in control(self.position).items() if each.side == unit.side)
        self.vp = sum(award.vp for award in forecast(self.position, unit.side))
        self.later = float(outlook.prospect({}, attacks=False).later[outlook.stations.under(ride)].mean())
        self.shot, self.charge, self.action, self.deeds = None, None, None, 0.0
        self.ground, self.loss = 0.0, Loss()
        evaluation = table.evaluation
        wrecked = evaluation.danger.share_lost(ride) ** 2
        self.at_worst = WEIGHTS.cargo * evaluation.strength * worth(unit) * wrecked

    @cached_property
    def at_stake(self) -> float:
        return self.at_worst + self.friends_at_stake


def _outlook(table: Table, unit: Unit) -> Outlook:
    return Outlook(table.evaluation.position, unit, table.evaluation)


def _set_beside(done: Stand, better: Stand, least: float) -> tuple[float, str, str] | None:
    """The cost, what the one allowed, and what the other would have done."""
    if gain(done, better, at_most=True).total < PLAINLY * least:
        return None
    gained = gain(done, better)
    if isinstance(done, Aboard) and firing_deck(done.ride):
        gained = replace(gained, deeds=0.0)  # It may have shot from within.
    words = compared(done, better, gained) if gained.total >= PLAINLY * least else None
    return (gained.total, *words) if words else None


def _poses(stand: Stand) -> dict[str, Pose]:
    return {model.id: model.pose for model in stand.unit.living}


def _both_ways(table: Table, shift: Shift) -> tuple[Stand, Aboard]:
    """On its feet where its move began or ended, and aboard."""
    position, got_out = table.position, shift.end.on_table
    unit, ride = position.unit(shift.end.id), position.unit(shift.start.aboard or shift.end.aboard or "")
    if not got_out:
        unit = replace(shift.start, activity=Activity())
    outlook = _outlook(table, unit)
    return at_its_best(table, outlook, unit), Aboard(table, outlook, unit, ride)


def got_out(table: Table, shift: Shift, least: float) -> Mistake | None:
    out, aboard = _both_ways(table, shift)
    if not (found := _set_beside(out, aboard, least)):
        return None
    (cost, fault, merit), unit, ride = found, out.unit, called(aboard.ride)
    did = f"{called(unit)} got out of {ride} to stand {whereabouts(table.position, unit)}. That {fault}."
    better = f"Staying aboard, it {merit or 'kept out of the way'}."
    marks = tuple(each for each in evidence(unit, out, aboard) if each.ink == "red")
    return Mistake(
        shift.last.node, shift.first.parent, unit.side, unit.id, "move", cost, did, better, marks=marks
    )


def got_in(table: Table, shift: Shift, least: float) -> Mistake | None:
    out, aboard = _both_ways(table, shift)
    if not (found := _set_beside(aboard, out, least)):
        return None
    (cost, fault, merit), unit = found, out.unit
    did = f"{called(unit)} got into {called(aboard.ride)}. That {fault}."
    better = f"Staying {whereabouts(out.position, unit)}, it {merit}."
    return Mistake(
        shift.last.node, shift.first.parent, unit.side, unit.id, "move", cost, did, better, _poses(out)
    )


def _way_out(step: Step, name: str) -> Move | None:
    modes = disembark_modes(step.before, step.before.unit(name))
    return next((Move(kind) for kind in WAYS_OUT if modes.get(kind) == []), None)


def stayed_aboard(table: Table, stay: Shift, moved: Sequence[Shift], least: float) -> Mistake | None:
    """Beside getting out then, or if its transport had gone too fast for that, before it set off."""
    unit = table.position.unit(stay.end.id)
    if not (ride := transport_of(table.position, unit)) or not ride.on_table:
        return None
    steps = (stay.first, *(each.first for each in moved if each.end.id == ride.id))
    step, move = next(((s, way) for s in steps if (way := _way_out(s, unit.id))), (stay.first, None))
    if move is None:
        return None
    then, outlook = step.before, _outlook(table, unit)
    start, aboard = then.unit(unit.id), Aboard(table, outlook, unit, ride)
    hopes = disembark_hopes(outlook, then.unit(ride.id), move.kind)[1]
    for station in best_apart(outlook, hopes):
        if hopes[station] - aboard.later + aboard.at_worst < least:
            break
        paths = propose(then, start, move, outlook.stations.point(station))
        if not paths or check_move(then, start, move, paths):
            continue
        out = at_its_best(table, outlook, having_moved(arrived(unit, move, paths), move))
        if found := _set_beside(aboard, out, least):
            cost, fault, merit = found
            did = f"{called(unit)} stayed aboard {called(ride)}. That {fault}."
            first = " before the drive," * (step is not stay.first)
            better = f"Getting out{first} to stand {whereabouts(out.position, out.unit)}, it {merit}."
            return Mistake(
                stay.last.node, step.parent, unit.side, unit.id, "move", cost, did, better,
                _poses(out), evidence(out.unit, aboard, out), move, dict(paths),
            )  # fmt: skip
    return None


def drive(table: Table, shift: Shift, let_out: Sequence[Shift], least: float) -> Mistake | None:
    """It is judged as any move is, less what its passengers gained by getting out where it stopped."""
    case = Case(table, shift)
    if case.suspicion < least:
        return None
    pairs = (_both_ways(table, each) for each in let_out if each.end.on_table)
    excuse = sum(max(0.0, gain(aboard, out).total) for out, aboard in pairs)
    if not (found := case.judged(PLAINLY * least + excuse)):
        return None
    points = excuse / scale_of(table.position, table.side)
    gained = f" Its passengers gained only {in_points(points)} by getting out there." * (points >= 1)
    return replace(found, cost=found.cost - excuse, did=found.did + gained)


def stays_aboard(turn: Sequence[Step], side: Side, moved: Sequence[Shift]) -> Iterator[Shift]:
    """Only the engine's record tells that a passenger let its chance go by."""
    ending = next((step for step in turn if step.ends("movement")), None)
    if ending is None or ending.before.turn.side != side:
        return
    changed = {
        each.end.id for each in moved if each.start.place != each.end.place or each.end.activity.disembarked
    }
    for unit in ending.before.army(side):
        if unit.place == "embarked" and unit.id not in changed:
            own = (
                s
                for s in turn
                if (s.action.kind, s.action.unit, s.before.turn.phase) == ("move", unit.id, "movement")
            )
            step = next(own, ending)
            yield Shift(step, step, unit, unit)
