"""The moments at which a game turned."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from rules.core.stored import SIDES, Side, opponent
from rules.record.game import Game
from rules.record.story.log import counted
from rules.w40k.analysis.review.ledger import Blow
from rules.w40k.rulings.attacks.pools import wound_worth
from rules.w40k.state.position import Position

HEAVIEST_BLOWS = 3
UPSETS = 2
UNLIKELY = 0.1
"""An attack is an upset if a result so far from its mean had at most this chance."""
LIKELY = 0.5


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


def _scores(game: Game[Position], line: Sequence[int]) -> Iterator[TurningPoint]:
    scores = {node: game.position(node).turn.vp for node in line}
    end = game.position(line[-1])
    leader = max(SIDES, key=end.turn.vp.of)
    ahead = None
    for node in reversed(line):
        if scores[node].of(leader) <= scores[node].of(opponent(leader)):
            break
        ahead = node
    if ahead is not None and ahead != line[0]:
        score = f"{scores[ahead].of(leader)} to {scores[ahead].of(opponent(leader))}"
        text = f"{end.name_of(leader)} goes ahead, {score}, and stays there"
        yield TurningPoint(ahead, leader, "The lead changes for good", text)
    gains = [(scores[b].of(side) - scores[a].of(side), b, side) for a, b in pairwise(line) for side in SIDES]
    gain, node, side = max(gains, key=lambda each: each[0], default=(0, line[0], leader))
    if gain > 0 and node != ahead:
        yield TurningPoint(node, side, "The biggest score", f"{end.name_of(side)} scores {gain} VP")


def _failed_charge(game: Game[Position], line: Sequence[int]) -> Iterator[TurningPoint]:
    """The likeliest charge that fell short."""
    failed = []
    for node in line:
        action = game.nodes[node].action
        charges = [roll for roll in action.rolls if roll.name.startswith("charge")]
        if charges and charges[-1].passed == 0 and (charges[0].chance or 0) >= LIKELY and charges[0].side:
            text = f"{action.text} (its chance was {charges[0].chance:.0%})"
            point = TurningPoint(node, opponent(charges[0].side), "A failed charge", text)
            failed.append((charges[0].chance or 0, point))
    if failed:
        yield max(failed, key=lambda each: each[0])[1]


def turning_points(game: Game[Position], line: Sequence[int], blows: Sequence[Blow]) -> list[TurningPoint]:
    """In the order that they happened."""
    found = (*_blows(game, blows), *_scores(game, line), *_failed_charge(game, line))
    return sorted(found, key=lambda point: line.index(point.node))
