"""What the cards would pay for one table, beside another."""

from rules.core.stored import Side
from rules.w40k.analysis.review.names import listed
from rules.w40k.analysis.review.turns import in_phase
from rules.w40k.engine.missions.awards import next_command_phase
from rules.w40k.engine.missions.tasks import forecast
from rules.w40k.state.position import Position


def _pay(position: Position, side: Side) -> dict[str, int]:
    """By card: as the turn ends, and at the next Command phase if nothing moves."""
    position, pay = in_phase(position, side, "end"), dict[str, int]()
    later = next_command_phase(position, side)
    for award in (*forecast(position, side), *(forecast(later, side, "command_end") if later else ())):
        pay[award.card] = pay.get(award.card, 0) + award.vp
    return pay


def more_vp(position: Position, instead: Position, side: Side) -> tuple[int, str]:
    """With the names of the cards that pay more."""
    was, would = _pay(position, side), _pay(instead, side)
    cards = [position.missions.card(card).name for card, vp in would.items() if vp > was.get(card, 0)]
    return sum(would.values()) - sum(was.values()), listed(cards)
