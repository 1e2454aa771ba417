"""VP that one unit's other move, or an action that it left undone, would have scored."""

import math
from collections.abc import Iterator, Sequence

import shapely
from shapely.ops import nearest_points

from geometry.shapes import Point
from rules.core.pieces import Pose
from rules.w40k.analysis.evaluation.table import Evaluation
from rules.w40k.analysis.review.findings import MissedVp
from rules.w40k.analysis.review.moves import WALK, Case
from rules.w40k.analysis.review.names import called, errand, whereabouts
from rules.w40k.analysis.review.pay import more_vp
from rules.w40k.analysis.review.turns import Step
from rules.w40k.analysis.stations import base_radius, centre, spread
from rules.w40k.engine.missions import actions
from rules.w40k.rulings.moves.proposals import propose
from rules.w40k.rulings.moves.spec import allowance, arrived
from rules.w40k.rulings.objectives import MARKER_RANGE
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

MOST_TRIED = 3


def _goals(evaluation: Evaluation, unit: Unit) -> Iterator[Point]:
    """Where it stood, and where a normal move takes it towards each place that the cards want."""
    (x, y), pace = centre(unit), min(allowance(unit, model, WALK) for model in unit.living)
    yield x, y
    places = ((each.region, each.wholly) for each in evaluation.wants if each.region and not each.action)
    for region, wholly in dict.fromkeys(places):
        inner = region.buffer(-spread(unit) - base_radius(unit)) if wholly else region
        models = shapely.MultiPoint([(x, y)] if wholly else [model.at for model in unit.living])
        if 0 < (gap := inner.distance(models)) <= pace + base_radius(unit) + MARKER_RANGE:
            (there, here), share = nearest_points(inner, models), min(gap + 1, pace) / gap
            yield x + (there.x - here.x) * share, y + (there.y - here.y) * share


def _put(position: Position, start: Unit, goal: Point) -> Position:
    """Slid there, legal or not."""
    (x, y), there = centre(start), {m.id for m in position.unit(start.id).living}
    slid = {m.id: Pose((m.at[0] + goal[0] - x, m.at[1] + goal[1] - y), m.facing) for m in start.living}
    return position.placed({name: pose for name, pose in slid.items() if name in there})


def _by_moving(cases: Sequence[Case], end: Position) -> Iterator[MissedVp]:
    """They must pay before the dice, and still on the table as the turn left it."""
    hopes = []
    for case in (each for each in cases if each.start.on_table and WALK in each.moves):
        table, side = case.table.position, case.done.side
        for goal in _goals(case.table.evaluation, case.start):
            vp = more_vp(table, _put(table, case.start, goal), side)[0]
            if vp > 0 and any(each.id == case.done.id for each in end.on_table(side)):
                hopes.append((min(vp, more_vp(end, _put(end, case.start, goal), side)[0]), case, goal))
    for vp, case, goal in sorted(hopes, key=lambda each: (-each[0], each[1].done.points))[:MOST_TRIED]:
        stays = math.dist(goal, centre(case.start)) == 0
        paths = {} if stays else propose(case.position, case.start, WALK, goal)
        if vp > 0 and paths is not None:
            unit = arrived(case.start, WALK, paths)
            poses, side = {model.id: model.pose for model in unit.living}, unit.side
            vp, cards = min(more_vp(each, each.placed(poses), side) for each in (case.table.position, end))
            if vp > 0:
                how = f"{'stayed' if stays else 'moved to stand'} {whereabouts(case.position, unit)}"
                yield MissedVp(
                    case.shift.last.node, side, vp, f"{called(unit)} could have {how}, for {cards}."
                )


def _by_acting(turn: Sequence[Step], end: Position) -> Iterator[MissedVp]:
    """Only the engine's record tells which actions were started."""
    side = end.turn.side
    shooting = next((s for s in turn if s.refereed and s.before.turn.phase == "shooting"), None)
    for unit in sorted(shooting.before.on_table(side), key=lambda each: each.points) if shooting else ():
        assert shooting
        for offer in actions.offers(shooting.before, unit.id):
            done = (each for each in end.missions.attempts if each.operation == offer.operation)
            if not (offer.violations or any(done)):
                acting = actions.start_action(shooting.before, unit.id, offer.id)[0]
                if (vp := more_vp(shooting.before, acting, side)[0]) > 0:
                    text = f"{called(unit)} could have started {errand(offer)}."
                    yield MissedVp(shooting.parent, side, vp, text)


def missed_vp(turn: Sequence[Step], cases: Sequence[Case]) -> MissedVp | None:
    """The most that one change to the turn would have scored."""
    now = turn[0].before.turn
    end = next((s.before for s in turn if s.before.turn.phase == "end"), None)
    if end is None:
        same = (turn[-1].after.turn.round, turn[-1].after.turn.side) == (now.round, now.side)
        end = turn[-1].after if same and not turn[-1].after.turn.finished else turn[-1].before
    if not (now.round and end.missions.in_play(now.side)):
        return None
    own = [each for each in cases if each.done.side == now.side]
    return max((*_by_moving(own, end), *_by_acting(turn, end)), key=lambda each: each.vp, default=None)
