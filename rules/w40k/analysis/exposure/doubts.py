"""What an answer about a threat does not count, or only estimates."""

from rules.core.stored import Side, opponent
from rules.w40k.analysis.exposure.assumptions import (
    Threat,
    few,
    has_no_enemy,
    remembered,
)
from rules.w40k.analysis.exposure.threat import enemy_ways
from rules.w40k.analysis.foresight.caveats import Caveat, caveats
from rules.w40k.analysis.foresight.horizon import (
    has_turn_left,
)
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit


def rule_doubts(position: Position, unit: Unit, threat: Threat, spending: bool = False) -> tuple[Caveat, ...]:
    """The rules that may change whether the unit is reached or seen, and that are not counted in full."""
    enemy, counted = opponent(unit.side), enemy_ways(position, unit, threat)
    if threat.move != "none" and not has_turn_left(position.turn, enemy):
        return ()

    def bears(caveat: Caveat, holder: str) -> bool:
        """A reminder may bring in a unit that has no way of its own."""
        asked = caveat.side == enemy and threat.move == "advance" and holder in (threat.units or (holder,))
        return holder == unit.id or holder in counted or (caveat.kind == "reminder" and asked)

    return tuple(
        each
        for each in _caveats(position, enemy, spending or bool(threat.spends))
        if each.kind != "assumed"
        if not each.units or any(bears(each, holder) for holder in each.units)
    )


@remembered(8)
def _caveats(position: Position, side: Side, spending: bool) -> tuple[Caveat, ...]:
    return caveats(position, side, spending=spending)


def left_out(position: Position, unit: Unit, threat: Threat) -> tuple[str, ...]:
    """The units that an answer does not count, and what it only estimates."""
    enemy = opponent(unit.side)
    army = position.army(enemy)
    counted = [ways[0].unit for ways in enemy_ways(position, unit, threat).values()]
    ids, notes = {each.id for each in counted}, []
    unplaced = threat.zone or (threat.zone is None and any(each.provisional for each in army))
    if (unplaced or has_no_enemy(position, unit.side)) and not position.terrain.zones.of(enemy):
        notes.append("This table gives the enemy no zone, so its units count where they stand.")
    absent = [each.title for each in army if each.id not in ids]
    if absent and has_turn_left(position.turn, enemy):
        notes.append(f"Not counted: {few(absent)}.")
    sizes = {size for each in (unit, *counted) for model in each.living for size in model.estimated}
    guesses = {
        "model heights": "height" in sizes,
        "hull sizes": bool(sizes - {"height"}),
        "terrain heights": any(feature.estimated for feature in position.terrain.features),
    }
    if guessed := [what for what, is_guessed in guesses.items() if is_guessed]:
        notes.append(f"Estimated: {', '.join(guessed)}.")
    return (*notes, "No model counts as a screen against shooting.")
