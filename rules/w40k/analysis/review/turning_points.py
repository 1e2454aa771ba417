"""The moments at which a game turned."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from msgspec import Struct

from rules.core.stored import SIDES, Side, opponent
from rules.record.game import Game
from rules.record.story.log import counted
from rules.w40k.analysis.evaluation import strikes
from rules.w40k.analysis.review.ledger import Blow
from rules.w40k.rulings.attacks.pools import wound_worth, wounds_left
from rules.w40k.rulings.permissions import chargeable
from rules.w40k.state.position import Position

HEAVIEST_BLOWS = 3
UPSETS = 2
UNLIKELY = 0.1
"""An attack is an upset if a result so far from its mean had at most this chance."""
LIKELY = 0.5
HEAVY_ROUND, TELLING_CHARGE = 0.15, 0.03
"""As shares of an army."""


class TurningPoint(Struct, frozen=True):
    node: int
    side: Side
    """Whom it favoured."""
    title: str
    text: str


def _told(game: Game[Position], blow: Blow) -> str:
    after = next((unit for unit in game.position(blow.node).units if unit.id == blow.target.id), blow.target)
    if blow.toll.models and not after.living:
        told = f"{blow.by.title} destroys {blow.target.title}"
    elif blow.toll.models:
        told = f"{blow.by.title} slays {counted(blow.toll.models, 'model')} of {blow.target.title}"
    else:
        told = f"{blow.by.title} deals {counted(blow.toll.wounds, 'wound')} to {blow.target.title}"
    if blow.odds is None:
        return told
    dealt = f"{counted(blow.toll.wounds, 'wound')}, " if blow.toll.models else ""
    return f"{told} ({dealt}{blow.odds.mean_wounds:.1f} expected)"


def _blows(game: Game[Position], blows: Sequence[Blow]) -> Iterator[TurningPoint]:
    upsets = [blow for blow in blows if blow.chance <= UNLIKELY]
    upsets = sorted(upsets, key=lambda blow: -abs(blow.surprise) * (wound_worth(blow.target) or 1))[:UPSETS]
    for blow in upsets:
        side, title = (blow.by.side, "Hot dice") if blow.surprise > 0 else (blow.target.side, "Cold dice")
        how = "well" if blow.surprise > 0 else "badly"
        rarity = f"About 1 in {1 / max(blow.chance, 1e-6):,.0f} goes so {how}"
        yield TurningPoint(blow.node, side, title, f"{_told(game, blow)}. {rarity}")
    for blow in sorted(blows, key=lambda blow: (-blow.toll.points, -blow.toll.wounds))[:HEAVIEST_BLOWS]:
        if blow.toll.wounds and not any(blow is upset for upset in upsets):
            title = f"{blow.toll.points:.0f} points destroyed" if blow.toll.points else "A heavy blow"
            yield TurningPoint(blow.node, blow.by.side, title, _told(game, blow))


def _round_ends(game: Game[Position], line: Sequence[int]) -> dict[int, int]:
    """The last node of each round, of one that is under way too."""
    return {game.position(parent).turn.round: node for parent, node in pairwise(line)}


def _lead(game: Game[Position], line: Sequence[int]) -> Iterator[TurningPoint]:
    """Only whole rounds count, as one side scores before the other. A tie is nobody's lead."""
    end, ends = game.position(line[-1]), _round_ends(game, line)
    awards = end.missions.awards
    on_the_sheet = all(sum(a.vp for a in awards if a.side == side) == end.turn.vp.of(side) for side in SIDES)

    def score(number: int, side: Side) -> int:
        if on_the_sheet and number < max(ends):
            return sum(each.vp for each in awards if each.side == side and 0 < each.round <= number)
        return game.position(ends[number]).turn.vp.of(side)

    leader: Side | None = None
    change = None
    for number in (each for each in ends if each and (each < end.turn.round or end.turn.finished)):
        low, high = sorted(SIDES, key=partial(score, number))
        if score(number, high) > score(number, low):
            told = f"{score(number, high)} to {score(number, low)}"
            text = f"{end.name_of(high)} ends round {number} ahead, {told}, and is not passed again"
            if leader == low:
                change = TurningPoint(ends[number], high, "The lead changes for good", text)
            leader = high
    if change:
        yield change


def _biggest_score(game: Game[Position], line: Sequence[int]) -> Iterator[TurningPoint]:
    scores = {node: game.position(node).turn.vp for node in line}
    gains = [(scores[b].of(side) - scores[a].of(side), b, side) for a, b in pairwise(line) for side in SIDES]
    gain, node, side = max(gains, key=lambda each: each[0], default=(0, line[0], SIDES[0]))
    if gain > 0:
        text = f"{game.position(node).name_of(side)} scores {gain} VP"
        yield TurningPoint(node, side, "The biggest score", text)


def _points_left(position: Position, side: Side) -> float:
    return sum(wound_worth(unit) * wounds_left(unit) for unit in position.army(side))


def _heavy_rounds(game: Game[Position], line: Sequence[int]) -> Iterator[TurningPoint]:
    """By what left the table, whether or not the record says who did it."""
    ends, start = _round_ends(game, line), line[0]
    for number, node in ends.items():
        before, after, start = game.position(start), game.position(node), node
        lost = {side: max(0.0, _points_left(before, side) - _points_left(after, side)) for side in SIDES}
        side, other = sorted(SIDES, key=lambda each: -lost[each])
        if number and lost[side] > HEAVY_ROUND * sum(
            unit.points for unit in after.units if unit.side == side
        ):
            text = (
                f"{after.name_of(side)} loses {lost[side]:.0f}, and {after.name_of(other)} {lost[other]:.0f}"
            )
            yield TurningPoint(node, other, f"{lost[side]:.0f} points lost in round {number}", text)


def _failed_charge(game: Game[Position], line: Sequence[int]) -> Iterator[TurningPoint]:
    """Of the likely charges that fell short, the one whose blows would have been heaviest."""
    failed = []
    for parent, node in pairwise(line):
        action, position = game.nodes[node].action, game.position(parent)
        charges = [roll for roll in action.rolls if roll.name.startswith("charge")]
        unit = next((each for each in position.on_table() if each.id == action.unit), None)
        if unit and charges and charges[-1].passed == 0 and (chance := charges[0].chance or 0) >= LIKELY:
            points = max(
                (strikes.blows(unit, enemy) for enemy in chargeable(position, unit)[:1]), default=0.0
            )
            if points > TELLING_CHARGE * sum(
                each.points for each in position.units if each.side != unit.side
            ):
                text = (
                    f"{action.text} (its chance was {chance:.0%}, with about {points:.0f} points to destroy)"
                )
                failed.append((points, TurningPoint(node, opponent(unit.side), "A failed charge", text)))
    if failed:
        yield max(failed, key=lambda each: each[0])[1]


def turning_points(game: Game[Position], line: Sequence[int], blows: Sequence[Blow]) -> list[TurningPoint]:
    """In the order that they happened."""
    kinds = (_heavy_rounds, _biggest_score, _lead, _failed_charge)
    found = (*_blows(game, blows), *(point for kind in kinds for point in kind(game, line)))
    return sorted(found, key=lambda point: line.index(point.node))
