"""A game ready to plan: a layout, two armies deployed plainly, and their missions."""

from msgspec.structs import replace

from rules.core.stored import SIDES
from rules.core.terrain import Terrain
from rules.record.game import Game
from rules.w40k.abilities.in_force import has_keyword
from rules.w40k.analysis.deployment.ground import is_legal
from rules.w40k.analysis.deployment.line_up import deploy_plainly, lined_up
from rules.w40k.catalogue.army import Army
from rules.w40k.catalogue.layouts import layout_terrain
from rules.w40k.catalogue.missions import with_missions
from rules.w40k.ruleset import RULESET
from rules.w40k.state.position import Position


def new_game(terrain: Terrain, attacker: Army | None, defender: Army | None) -> Game[Position]:
    position = lined_up(terrain, attacker, defender)
    names = " vs ".join(army.faction or army.name for army in (attacker, defender) if army)
    return Game(RULESET, position, " on ".join(filter(None, (names, terrain.source.name))))


def game_on(
    layout: str, dispositions: tuple[str, ...], attacker: Army | None, defender: Army | None
) -> Game[Position]:
    return new_game(layout_terrain(layout, dispositions), attacker, defender)


def left_out(position: Position) -> list[str]:
    """A line for each unit of a plain deployment that found no room."""
    waiting = (
        unit for unit in position.units if unit.place == "reserves" and not has_keyword(unit, "Aircraft")
    )
    return [
        f"{position.name_of(unit.side)}: {unit.title} has no room in its zone, and starts in reserves."
        for unit in waiting
    ]


def on_layout(position: Position, layout: str, dispositions: tuple[str, ...] = ()) -> Position:
    """The same armies on another layout, which sets their missions. A side that does not fit redeploys.

    Once the battle has begun, or if the player has said that nobody is deploying, the models stay.
    """
    terrain = layout_terrain(layout, dispositions)
    moved = replace(position, terrain=terrain)
    if position.turn.round:
        return moved
    moved = with_missions(moved, terrain.source.dispositions)
    for side in SIDES if position.turn.deploying is not False else ():
        if not all(is_legal(moved, unit.id) for unit in moved.on_table(side)):
            unpinned = (
                replace(unit, pinned=False) for unit in moved.on_table(side) if not is_legal(moved, unit.id)
            )
            moved = deploy_plainly(moved.with_units(*unpinned), side)
    return moved
