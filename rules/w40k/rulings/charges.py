"""The roll that a charge really needs: a target within it, and a legal move no longer than it (11.04)."""

from collections.abc import Sequence
from itertools import combinations

from msgspec import Struct
from msgspec.structs import replace

from rules.w40k.rulings.moves.aims import possible_targets
from rules.w40k.rulings.moves.proposals import suggested
from rules.w40k.rulings.moves.spec import Move
from rules.w40k.rulings.permissions import ChargeMode, chance_of_rolling, chargeable, rolled_charge
from rules.w40k.rulings.ranges import ENGAGEMENT, measured, unit_distance
from rules.w40k.state.position import Position
from rules.w40k.state.units import Unit

Targets = tuple[Unit, ...]


class Need(Struct, frozen=True):
    good: tuple[int, ...] = ()
    """The unmodified rolls that are enough."""
    targets: Targets = ()
    """Those that the least of them reaches."""
    chance: float = 0.0
    """With the unit's own re-rolls."""


def within_roll(position: Position, unit: Unit, move: Move, mode: ChargeMode = "", only: str = "") -> Targets:
    """The enemies that it may pick, the nearest first. `only` is the one to which it is limited."""
    allowed = [each for each in chargeable(position, unit, mode) if only in ("", each.id)]
    return tuple(enemy for enemy in possible_targets(position, unit, move) if enemy in allowed)


def groups_of(enemies: Targets) -> list[Targets]:
    return [(enemy,) for enemy in enemies] + [g for n in (2, 3) for g in combinations(enemies[:3], n)]


def way_in(position: Position, unit: Unit, move: Move, enemies: Targets) -> Targets:
    """The first of these, alone or together, for which a legal move is found."""
    # Two targets are easier than either alone only if one base can be engaged with both.
    span = 2 * (ENGAGEMENT + max(measured(model).shape.reach for model in unit.living))
    for group in groups_of(enemies):
        close = all(unit_distance(*pair) <= span for pair in combinations(group, 2))
        aimed = replace(move, targets=tuple(enemy.id for enemy in group))
        if close and suggested(position, unit, aimed) is not None:
            return group
    return ()


def charge_need(
    position: Position,
    unit: Unit,
    flying: bool = False,
    mode: ChargeMode = "",
    only: str = "",
    least: float = 0.0,
) -> Need:
    """Rolls with less than the `least` chance are not searched."""
    for total in range(2, 13):
        if least and chance_of_rolling(unit, tuple(range(total, 13))) < least:
            break
        move = rolled_charge(unit, total, flying, mode)
        if targets := way_in(position, unit, move, within_roll(position, unit, move, mode, only)):
            good = tuple(range(total, 13))
            return Need(good, targets, chance_of_rolling(unit, good))
    return Need()


def hindrance(position: Position, unit: Unit, move: Move, target: Unit) -> str:
    """Why no legal move reaches a target that is within the roll."""

    def gets_there(others: Sequence[Unit]) -> bool:
        return bool(way_in(replace(position, units=(unit, target, *others)), unit, move, (target,)))

    if gets_there([each for each in position.on_table(unit.side) if each.id != unit.id]):
        return "another enemy unit is in the way"
    return "its own side's models are in the way" if gets_there(()) else "terrain is in the way"
