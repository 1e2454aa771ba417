"""The coach: it judges each decision of a line of play by what it cost on average."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from itertools import islice
from typing import Any

from msgspec.structs import replace

from rules.core.stored import SIDES, Side
from rules.record.game import Game
from rules.record.story.log import counted
from rules.w40k.analysis.evaluation.strikes import worth
from rules.w40k.analysis.evaluation.table import Evaluation, scale_of
from rules.w40k.analysis.evaluation.weights import WEIGHTS
from rules.w40k.analysis.review import charges, stratagems, targets, transports, turns
from rules.w40k.analysis.review.fights import Fight
from rules.w40k.analysis.review.findings import Debrief, MissedVp, Mistake
from rules.w40k.analysis.review.ledger import ledger
from rules.w40k.analysis.review.missed import missed_vp
from rules.w40k.analysis.review.moves import Case, table_after
from rules.w40k.analysis.review.names import listed
from rules.w40k.analysis.review.stands import Table
from rules.w40k.analysis.review.summary import LEADING
from rules.w40k.analysis.review.swings import swings
from rules.w40k.analysis.review.turns import Shift, Step
from rules.w40k.engine.driver import seldom_collected
from rules.w40k.rulings.objectives import objectives
from rules.w40k.rulings.ranges import engaged_with
from rules.w40k.state.position import Position

LEAST_SHARE, LEAST_POINTS = 0.02, 15.0
"""A mistake costs at least this share of its army, and this many points."""
MOST_DOUBTFUL = 7
"""So many of a side's moves go to the exact rulings first."""
MAULED = 3.0
"""So does a move after which the unit lost so many times the least. That picks it, and never faults it."""
FEW_UNITS = 5
"""The search for safe ground is slow. In a game of more units, it is run for one deployment a side."""


class _Coach:
    def __init__(self, game: Game[Position], steps: Sequence[Step], sides: Sequence[Side]) -> None:
        self._game, self._sides = game, sides
        self._keeps_time = any(s.action.kind == "phase" and not (s.refereed or s.after.agenda) for s in steps)
        """A record that never ends a turn has each unit's move taken for one in its own."""
        self.passed = Counter[tuple[str, str]]()
        """What was not judged: a noun, and why."""
        self.unpriced = list[str]()
        """Each use of a stratagem that has no estimate."""
        self.found = list[Mistake | None]()
        """The verdicts on fights and transports."""
        self.scale = {side: scale_of(steps[-1].after, side) for side in SIDES}
        """What the evaluation gives for one army point."""
        armies = {side: max(sum(map(worth, step.after.army(side))) for step in steps) for side in SIDES}
        self.least = {
            side: self.scale[side] * max(LEAST_POINTS, LEAST_SHARE * armies[side]) for side in SIDES
        }

    def _priced(self, position: Position) -> Position:
        """Objectives are worth something even in a record that names no mission."""
        return self._game.ruleset.ready_for_battle(position) if objectives(position.terrain) else position

    def cases(self, turn: Sequence[Step], side: Side) -> Iterator[Case]:
        if not turn[0].before.turn.round:
            if shifts := turns.deployments(turn, side):
                last = next(s for s in reversed(turn) if any(turns.deployments([s], each) for each in SIDES))
                table = Table(self._priced(replace(last.after, agenda=None)), side)
                there = {unit.id for unit in table.position.on_table(side)}
                yield from (Case(table, each) for each in shifts if each.end.id in there)
            return
        if side != turn[0].before.turn.side and (self._keeps_time or turn[0].refereed):
            return
        moved, attempts = turns.moves(turn, side), turn[-1].before.missions.attempts
        if shifts := [*moved, *turns.stays(turn, side, moved)]:
            table = Table(self._priced(table_after(turn, side, shifts)), side, attempts)
            there = {unit.id for unit in table.position.army(side)}
            for shift in (each for each in shifts if each.end.id in there):
                if self._plain(turn, table, shift, moved):
                    yield Case(table, shift)
            for stay in transports.stays_aboard(turn, side, moved):
                self.found.append(transports.stayed_aboard(table, stay, moved, self.least[side]))

    def _plain(self, turn: Sequence[Step], table: Table, shift: Shift, moved: Sequence[Shift]) -> bool:
        """Any other is judged here."""
        start, end, least = shift.start, shift.end, self.least[table.side]
        let_out = [
            each for each in moved if each.start.aboard == start.id and each.first.node > shift.first.node
        ]
        rides = {unit.id for unit in shift.last.after.on_table()} & {u.id for u in table.position.on_table()}
        if start.on_table and end.on_table and engaged_with(shift.first.before, start):
            acts = (u.activity for s in turn for u in s.after.units if u.id == start.id)
            attacked = any(each.shot or each.charged for each in acts)
            fight = Fight(self._priced(shift.first.before), table.position, shift, attacked)
            self.found.append(fight.judged(least))
        elif start.aboard in rides and end.on_table:
            self.found.append(transports.got_out(table, shift, least))
        elif end.aboard in rides and start.on_table and not engaged_with(shift.first.before, start):
            self.found.append(transports.got_in(table, shift, least))
        elif start.place == "embarked" or not end.on_table:
            self.passed["move", "off the table, out of a wreck, or from a fight into a transport"] += 1
        elif let_out:
            self.found.append(transports.drive(table, shift, let_out, least))
        else:
            return True
        return False

    def others(self, step: Step) -> Iterator[Mistake | None]:
        position, action = step.before, step.action
        if not position.turn.round:
            return
        units, active = {unit.id: unit for unit in position.on_table()}, position.turn.side

        def evaluation(side: Side) -> Evaluation:
            return Evaluation(self._priced(position), side)

        if (attacker := targets.attacker_of(step)) and attacker.unit.side in self._sides:
            side = attacker.unit.side
            if any(each in units and attacker.can_attack(units[each]) for each in action.targets):
                yield targets.wrong_target(step, attacker, evaluation(side), self.least[side])
            else:
                self.passed["attack", "on a unit that was out of reach as the models were recorded"] += 1
        judged = active in self._sides
        if judged and action.kind == "charge" and (unit := units.get(action.unit)) and unit.side == active:
            yield charges.bad_charge(step, unit, evaluation(active), self.least[active])
        if judged and step.ends("shooting"):
            yield from targets.held_fire(step, position, evaluation(active), self.least[active])
        if judged and step.ends("charge"):
            yield from charges.missed_charges(step, evaluation(active), self.least[active])
        for use in stratagems.uses_in(step):
            if use.side in self._sides and stratagems.paid(step, use.side) > 0:
                arriving = position.army(use.side) if use.name == "Rapid Ingress" else units.values()
                prices, unit = evaluation(use.side), next((u for u in arriving if u.id == use.unit), None)
                if unit and (gain := stratagems.bought(step, use, unit, prices)) is not None:
                    yield from stratagems.wasted(step, use, unit, prices, gain)
                else:
                    self.unpriced.append(use.name)


def _lost(case: Case, reply: Sequence[Step]) -> float:
    """The points that its unit lost in that turn."""
    before, after = (
        sum(worth(unit) for unit in position.army(case.done.side) if unit.id == case.done.id)
        for position in (reply[0].before, reply[-1].after)
    )
    return before - after


def _confirmed(
    cases: dict[Case, float], least: float, others: list[float], progress: Callable[..., object]
) -> dict[Case, Mistake | None]:
    """`cases` has what each unit lost in the next turn, and `others` the costs of the side's other mistakes.

    None is left out that the lattice would put among the side's leading mistakes.
    """
    doubtful = sorted(cases, key=lambda each: -each.suspicion)
    floor = least / 2 if len(cases) > MOST_DOUBTFUL else -math.inf
    first = [each for each in doubtful[:MOST_DOUBTFUL] if each.suspicion >= floor]
    # In the order of play, as the cases of one turn share most of their work.
    suspects = [case for case, lost in cases.items() if case in first or lost >= MAULED * least]
    found: dict[Case, Mistake | None] = {}
    for case in suspects:
        progress(0.8 * len(found) / len(suspects))
        found[case] = case.judged(least)
    for case in (each for each in doubtful if each not in found):
        costs = [*others, *(each.cost for each in found.values() if each), *[least] * LEADING]
        if case.suspicion < nlargest(LEADING, costs)[-1]:
            break
        progress(0.8)
        found[case] = case.judged(least)
    exposed = (c for c in doubtful if c in found and (c.deploying or len(c.position.units) <= FEW_UNITS))
    for case in islice((each for each in exposed if each.unsheltered >= 2 * least), 1):
        progress(0.9)
        case.try_tucking(least)
        found[case] = case.judged(least)
    return found


def _gaps(steps: Sequence[Step], every: Sequence[Sequence[Step]]) -> list[str]:
    """What the record does not hold."""
    battle = [turn for turn in every if turn[0].before.turn.round]
    by_hand = [turn for turn in battle if not turn[0].refereed and turn[-1].after.agenda is None]
    unmoved = sum(not turns.moves(turn, turn[0].before.turn.side) for turn in by_hand)
    deployed = any(turns.deployments(t, side) for t in every if not t[0].before.turn.round for side in SIDES)
    gaps = {
        "The deployment, as no unit was placed by a player.": not steps[0].before.turn.round and not deployed,
        f"{counted(unmoved, 'turn')} with no moves recorded.": unmoved,
        "Shots, charges and stratagems that were not written down.": by_hand,
        "Luck in the turns recorded by hand, as they hold no dice.": by_hand,
        "VP in reach, as the game names no mission cards.": by_hand and not steps[-1].after.missions.cards,
    }
    return [text for text, applies in gaps.items() if applies]


@seldom_collected()
def debrief(
    game: Game[Any],
    line: Sequence[int],
    progress: Callable[[float], object] = lambda _: None,
    sides: Sequence[Side] = SIDES,
) -> Debrief:
    """Only the decisions of `sides` are judged."""
    if not isinstance(game.start, Position):
        return Debrief(
            (), (), (), (f"Decisions are judged only in Warhammer 40,000, not {game.ruleset.title}.",)
        )
    if not (steps := turns.steps_of(game, line)):
        return Debrief((), (), (), ("Nothing has been played yet.",))
    coach, found, cases = _Coach(game, steps, sides), list[Mistake | None](), dict[Case, float]()
    every, missed = turns.turns_of(steps), list[MissedVp]()
    for index, turn in enumerate(every):
        progress(0.4 * index / len(every))
        found += (mistake for step in turn for mistake in coach.others(step))
        own = sorted((c for side in sides for c in coach.cases(turn, side)), key=lambda c: c.suspicion)
        cases |= {each: _lost(each, every[index + 1]) if every[index + 1 :] else 0.0 for each in own}
        missed += filter(None, [missed_vp(turn, own)] if turn[0].before.turn.side in sides else [])
    found, screened = found + coach.found, list[float]()
    for half, side in enumerate(sides):
        moves = {case: lost for case, lost in cases.items() if case.done.side == side}
        others = [each.cost for each in found if each and each.side == side]
        judged = _confirmed(
            moves, coach.least[side], others, lambda done, half=half: progress(0.4 + 0.3 * (half + done))
        )
        found += judged.values()
        screened += (case.suspicion / coach.scale[side] for case in moves if case not in judged)
    in_points = (replace(each, cost=each.cost / coach.scale[each.side]) for each in found if each)
    mistakes = sorted(in_points, key=lambda each: -each.cost)
    unjudged = [f"{counted(count, noun)} {why}." for (noun, why), count in coach.passed.items()]
    if uses := coach.unpriced:
        names = listed(sorted(set(uses)))
        unjudged.append(f"{counted(len(uses), 'use')} of a stratagem that has no estimate: {names}.")
    if screened:
        unjudged.append(
            f"{counted(len(screened), 'move')} had only a rough check, "
            f"by which none cost over {counted(max(1, math.ceil(max(screened))), 'point')}."
        )
    unjudged += _gaps(steps, every)
    if any(not unit.points for unit in game.position(line[-1]).units):
        unjudged.append(
            f"The worth of units with no points: each wound counts as {WEIGHTS.unpriced_wound:g}."
        )
    chart = swings(every, ledger(game, line).blows, mistakes)
    return Debrief(tuple(mistakes), tuple(chart), tuple(missed), tuple(unjudged))
