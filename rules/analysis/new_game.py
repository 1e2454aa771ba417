"""A game ready to plan: a layout, two armies deployed plainly, and their missions."""

from msgspec.structs import replace

from rules.analysis.deployment.ground import is_legal
from rules.analysis.plain_deployment import deploy_plainly
from rules.board.stored import SIDES
from rules.board.terrain import Terrain
from rules.catalogue.army import Army
from rules.catalogue.fielding import with_army
from rules.catalogue.layouts import layout_terrain
from rules.catalogue.missions import with_missions
from rules.record.game import Game
from rules.ruleset_40k import RULESET
from rules.table.position import Position


def new_game(terrain: Terrain, attacker: Army | None, defender: Army | None) -> Game[Position]:
    """A side with no army starts empty."""
    armies = dict(zip(SIDES, (attacker, defender), strict=True))
    position = with_missions(Position(terrain))
    for side, army in armies.items():
        if army:
            position = deploy_plainly(with_army(position, army, side), side)
    names = " vs ".join(army.faction or army.name for army in armies.values() if army)
    return Game(RULESET, position, " on ".join(filter(None, (names, terrain.source.name))))


def game_on(
    layout: str, dispositions: tuple[str, ...], attacker: Army | None, defender: Army | None
) -> Game[Position]:
    return new_game(layout_terrain(layout, dispositions), attacker, defender)


def left_out(position: Position) -> list[str]:
    """A line for each unit of a plain deployment that found no room."""
    waiting = (
        unit for unit in position.units if unit.place == "reserves" and not unit.has_keyword("Aircraft")
    )
    return [
        f"{unit.title} has no room in the {unit.side}'s zone, and starts in reserves." for unit in waiting
    ]


def on_layout(position: Position, layout: str, dispositions: tuple[str, ...] = ()) -> Position:
    """The same armies on another layout, which sets their missions. A side that does not fit redeploys.

    Once the battle has begun, only the terrain changes.
    """
    terrain = layout_terrain(layout, dispositions)
    moved = replace(position, terrain=terrain)
    if position.turn.round:
        return moved
    moved = with_missions(moved, terrain.source.dispositions)
    for side in SIDES:
        if not all(is_legal(moved, unit.id) for unit in moved.on_table(side)):
            unpinned = (
                replace(unit, pinned=False) for unit in moved.on_table(side) if not is_legal(moved, unit.id)
            )
            moved = deploy_plainly(moved.with_units(*unpinned), side)
    return moved
