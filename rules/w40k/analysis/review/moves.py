"""Deployments and moves: screened on the evaluation's lattice, and confirmed by the exact rulings."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from geometry.shapes import Floats, Indices
from rules.core.stored import Side
from rules.w40k.analysis.deployment.aims import USUAL_AIMS
from rules.w40k.analysis.deployment.tuck import tuck
from rules.w40k.analysis.evaluation.outlook import Outlook, Prospect
from rules.w40k.analysis.evaluation.strikes import blows
from rules.w40k.analysis.review.charges import PLAINLY, besides
from rules.w40k.analysis.review.comparison import compared, evidence
from rules.w40k.analysis.review.findings import Mistake
from rules.w40k.analysis.review.names import called, whereabouts
from rules.w40k.analysis.review.stands import DOUBTED, GOING_SECOND, Gain, Stand, Table, at_its_best, gain
from rules.w40k.analysis.review.turns import NUDGE, Shift, Step, in_phase, shifted
from rules.w40k.analysis.stations import centre, spots_of
from rules.w40k.rulings.moves.check import check_move
from rules.w40k.rulings.moves.proposals import propose
from rules.w40k.rulings.moves.room import Room, largest_first
from rules.w40k.rulings.moves.spec import Move, Paths, allowance, arrived, furthest
from rules.w40k.rulings.permissions import advances_of, having_moved, move_types
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position
from rules.w40k.state.turn import Activity
from rules.w40k.state.units import Unit

STAY, WALK = Move("normal", 0.0), Move("normal")
WARY = 3.0
"""The lattice makes light of danger, so one spot is also tried with danger counted so many times."""
APART = 2.5
MOST_GOALS = 3
SURE_ROLL, FAIR_ROLL = 2, 4
"""An advance that was not rolled is counted on for the first. One below the second is bad luck."""


class Option(Struct, frozen=True):
    move: Move
    paths: Paths


def _as_moved(shift: Shift, now: Unit) -> Unit:
    """Where its move left it, and with none of the losses that came later."""
    poses, done = {model.id: model.pose for model in shift.end.models}, shift.end.activity
    unit = now.with_models(lambda model: model.posed(poses.get(model.id, model.pose)))
    if done.move in ("none", "stationary") and shift.inches > NUDGE:
        done = Activity("normal", min(shift.inches, 99.0), set_up=not shift.start.on_table)
    return replace(
        unit,
        place=shift.end.place,
        aboard=shift.end.aboard,
        activity=replace(done, shot=False, this_phase=()),
    )


def table_after(turn: Sequence[Step], side: Side, moved: Sequence[Shift]) -> Position:
    """The table as the first unit set off, with every move made."""
    first = min((each.first for each in moved), key=turn.index).before
    units = {unit.id: unit for unit in first.army(side)}
    ended = (_as_moved(each, units[each.end.id]) for each in moved if each.end.id in units)
    return in_phase(first.with_units(*ended), side, "shooting")


class Case:
    """One unit's deployment or move."""

    def __init__(self, table: Table, shift: Shift) -> None:
        self.table, self.shift = table, shift
        self.done = table.position.unit(shift.end.id)
        self.deploying = not table.position.turn.round
        poses = {model.id: model.pose for model in shift.start.models}
        start = self.done.with_models(lambda model: model.posed(poses.get(model.id, model.pose)))
        start = replace(start, place=shift.start.place, aboard=shift.start.aboard, activity=Activity())
        self.position = resolve(table.position.with_units(start))
        self.start = self.position.unit(start.id)
        self._hopes = cache(self._hoping)

    @cached_property
    def outlook(self) -> Outlook:
        evaluation = self.table.evaluation
        return Outlook(evaluation.position, self.done if self.deploying else self.start, evaluation)

    @cached_property
    def moves(self) -> list[Move]:
        if self.deploying:
            return [Move("deploy")] if self.position.terrain.zones.of(self.done.side) else []
        allowed = [
            kind for kind, violations in move_types(self.position, self.start).items() if not violations
        ]
        run = self._advance(self._rolled or SURE_ROLL)
        return [each for each in (WALK, run, Move("ingress")) if each.kind in allowed]

    @cached_property
    def _rolled(self) -> int:
        faces = (face for r in self.shift.rolls if r.name.startswith("advance") for face in r.faces)
        return min(6, max(0, [0, *faces][-1]))

    def _advance(self, face: int) -> Move:
        return Move("advance", bonus=advances_of(self.start)[face - 1])

    @cached_property
    def _bad_luck(self) -> float:
        """What a short advance roll cost it, which the choice to advance could not know."""
        if not 0 < self._rolled < FAIR_ROLL:
            return 0.0
        hopes = (self._hopes(self._advance(face)) for face in (FAIR_ROLL, self._rolled))
        fair, short = ((prospect.total + reach).max() for prospect, reach in hopes)
        return float(fair - short) if np.isfinite(short) else 0.0

    def _hoping(self, move: Move) -> tuple[Prospect, Floats]:
        """The lattice's prospect, and minus infinity at the stations that the move cannot reach."""
        outlook, unit, stations = self.outlook, self.start, self.outlook.stations
        inches = np.inf if move.sets_up else min(allowance(unit, model, move) for model in unit.living)
        oc = outlook.oc_within(spots_of(unit), inches)
        prospect = outlook.prospect(oc, move.kind == "advance", attacks=not self.deploying)
        if move.sets_up:
            near = Room(self.position, unit, move, largest_first(unit.living)[0]).holds(stations.at)
        else:
            near = stations.distances(np.array([centre(unit)])) <= inches + 0.7
            near |= (prospect.holding > 0) & (stations.distances(spots_of(unit)) <= inches + APART)
        return prospect, np.where(near, 0.0, -np.inf)

    @cached_property
    def _goals(self) -> list[tuple[float, Move, int]]:
        """The stations worth trying, each with its total on the lattice."""
        goals: list[tuple[float, Move, int]] = []
        for move in self.moves:
            prospect, reach = self._hopes(move)
            total = prospect.total + reach
            for wariness in (0.0, WARY - 1):
                station = int((total - prospect.later / 2 - wariness * prospect.danger).argmax())
                fresh = all(self.outlook.stations.apart[station, other] > APART for _, _, other in goals)
                if fresh and np.isfinite(total[station]):
                    goals.append((float(total[station]), move, station))
        return sorted(goals, key=lambda each: -each[0])[:MOST_GOALS]

    @cached_property
    def suspicion(self) -> float:
        """What the lattice thinks that it cost. As in `gain`, later turns never fault it."""
        outlook, under = self.outlook, self.outlook.stations.under
        plain = made = self._hopes(self.moves[0] if self.moves else STAY)[0]
        if self.done.activity.move == "advance":
            made = self._hopes(self._advance(self._rolled or SURE_ROLL))[0]
        hopes = [(total, self._hopes(move)[0], np.array([at])) for total, move, at in self._goals]
        if self.start.on_table:
            hopes.append((outlook.value_of(self.start, plain), plain, under(self.start)))
        done, there = outlook.value_of(self.done, made), under(self.done)
        later, danger = (made.later + made.screening)[there].mean(), made.danger[there].mean()

        def gained(total: float, prospect: Prospect, at: Indices) -> float:
            guessed = max(0.0, (prospect.later + prospect.screening)[at].mean() - later)
            # The lattice makes light of danger, so what is spared counts twice.
            return float(total - done - guessed + max(0.0, danger - prospect.danger[at].mean()))

        return max((gained(*each) for each in hopes), default=0.0)

    def _accepted(self, move: Move, paths: Paths) -> bool:
        """Both when it moved, and once its friends had."""
        then = self.shift.first.before
        tables = ((then, then.unit(self.start.id)), (self.position, self.start))
        return not any(check_move(position, unit, move, paths) for position, unit in tables)

    def _options(self) -> Iterator[Option]:
        if self.start.on_table and shifted(self.start, self.done) > NUDGE:
            back = {model.id: (model.pose,) for model in self.start.living}
            if not self.deploying:
                yield Option(STAY, {})
            elif not self.moves or self._accepted(self.moves[0], back):
                yield Option(Move("deploy"), back)
        then = self.shift.first.before
        for _, move, station in self._goals:
            for position in (self.position, then):
                paths = propose(
                    position, position.unit(self.start.id), move, self.outlook.stations.point(station)
                )
                if paths and self._accepted(move, paths):
                    yield Option(move, paths)
                    break

    def _tucked(self) -> Iterator[Option]:
        """A pocket of safe ground may lie between the stations."""
        move = Move("deploy") if self.deploying else WALK
        if move in self.moves:
            position = self.table.position if self.deploying else self.position
            poses = tuck(position, self.start.id, USUAL_AIMS).poses
            if (paths := {name: (pose,) for name, pose in poses.items()}) and self._accepted(move, paths):
                yield Option(move, paths)

    def _stand(self, option: Option) -> Stand:
        unit = arrived(self.start, option.move, option.paths)
        if option.move != STAY and not self.deploying:
            unit = having_moved(unit, option.move)
            inches = furthest(self.start, option.move, option.paths)
            unit = replace(unit, activity=replace(unit.activity, furthest=inches))
        return at_its_best(self.table, self.outlook, unit)

    @cached_property
    def stand(self) -> Stand:
        return at_its_best(self.table, self.outlook, self.done)

    @cached_property
    def _tried(self) -> list[tuple[Option, Stand]]:
        return [(option, self._stand(option)) for option in self._options()]

    @property
    def _courted(self) -> float:
        stayed = (stand for option, stand in self._tried if option.move == STAY)
        return max(0.0, self.stand.at_worst - next(stayed, self.stand).at_worst)

    @property
    def unsheltered(self) -> float:
        """The least that it stood to lose, wherever it was tried."""
        return min(each.at_worst for each in (self.stand, *(stand for _, stand in self._tried)))

    def try_tucking(self, least: float) -> None:
        """The search is slow, so it is spared where even perfect safety would show no mistake."""
        done = self.stand
        if self.deploying and GOING_SECOND * (done.at_stake - done.friends_at_stake) < least:
            return
        self._tried += [(option, self._stand(option)) for option in self._tucked()]

    def judged(self, least: float) -> Mistake | None:
        done = self.stand
        hopeful = (each for each in self._tried if gain(done, each[1], at_most=True).total >= least)
        gains = ((gain(done, better, courted=self._courted), option, better) for option, better in hopeful)
        costs = ((g.total - self._bad_luck * (o.move.kind != "advance"), g, o, b) for g, o, b in gains)
        # Of the options that show it wrong, the advice is the best for the turns to come as well.
        ranked = sorted(costs, key=lambda each: each[1].later - each[0] - DOUBTED * each[3].later)
        for cost, gained, option, better in ranked:
            if cost >= least and (words := compared(done, better, gained)):
                return Mistake(
                    self.shift.last.node,
                    self.shift.first.parent,
                    self.done.side,
                    self.done.id,
                    "deployment" if self.deploying else "move",
                    cost,
                    f"{called(self.done)} {self._did()}. That {words[0]}.",
                    f"{self._instead(option, better)}, it {words[1]}.{self._stakes(better, gained)}",
                    {model.id: model.pose for model in better.unit.living},
                    evidence(self.start, done, better),
                    None if option.move == STAY else option.move,
                    dict(option.paths),
                )
        return None

    def _stakes(self, better: Stand, gained: Gain) -> str:
        unit, evaluation = better.unit, self.table.evaluation
        if charge := better.charge:
            return besides(
                evaluation, charge.worth / PLAINLY, blows(unit, charge.target), unit, charge.target
            )
        if shot := better.shot:
            return besides(evaluation, gained.deeds, shot.estimate.points, unit, shot.target, fight=False)
        return ""

    def _did(self) -> str:
        where = whereabouts(self.table.position, self.done)
        if self.deploying or not self.start.on_table:
            return f"{'deployed' if self.deploying else 'arrived'} {where}"
        if self.shift.inches <= NUDGE:
            return f"stayed {where}"
        verb = "advanced" if self.done.activity.move == "advance" else "moved"
        return f'{verb} {self.shift.inches:.0f}" to stand {where}'

    def _instead(self, option: Option, better: Stand) -> str:
        where = whereabouts(better.position, better.unit)
        alike = where == whereabouts(self.table.position, self.done)
        if option.move == STAY:
            return f"Staying {'where it was' if alike else where}"
        if alike:
            where = f'{max(1.0, shifted(self.done, better.unit)):.0f}" from there'
        if option.move.sets_up:
            return f"Set up {where}"
        if option.move.kind == "advance":
            return (
                f"Advancing {'on the same roll' if self._rolled else f'on a {SURE_ROLL}+'} to stand {where}"
            )
        return f"With a normal move to stand {where}"
