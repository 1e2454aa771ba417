"""Scores typed in by round, for a recorded game.

Every position holds the whole grid. A cell becomes an award once the game reaches its moment.
"""

from collections.abc import Callable

from msgspec.structs import replace

from rules.core.stored import SIDES, BySide, InputError, Side
from rules.record.game import Game
from rules.w40k.engine.missions.awards import BATTLE_CAPS, ROUND_CAP, with_awards
from rules.w40k.state.missions import TYPED, Award, Cell, Group
from rules.w40k.state.position import Position
from rules.w40k.state.turn import ROUNDS, Phase, Turn


def phase_of(cell: Cell) -> Phase:
    """The first in which it counts. Most primaries pay as the Command phase ends, in rounds 2 to 4."""
    return "movement" if cell.group == "primary" and 1 < cell.round < ROUNDS else "end"


def counts(cell: Cell, turn: Turn) -> bool:
    due = replace(turn, round=cell.round, side=cell.side, phase=phase_of(cell))
    return turn.finished or 0 < due.tick <= turn.tick


def with_grid(position: Position, turn: Turn) -> Position:
    """With an award for each cell that counts by this turn, and for no other."""
    missions = position.missions
    typed = (
        Award(f"{TYPED}{c.side}-{c.group}-{c.round}", c.side, c.group, round=c.round, earned=c.vp)
        for c in missions.grid
        if counts(c, turn)
    )
    awards = (*(award for award in missions.awards if not award.typed), *typed)
    return with_awards(position, awards) if awards or missions.awards else position


def filled(grid: tuple[Cell, ...], side: Side, group: Group, when: int, vp: int | None) -> tuple[Cell, ...]:
    """With one cell set, or with None left to the cards."""
    most = ROUND_CAP if when else BATTLE_CAPS[group]
    if vp is not None and not 0 <= vp <= most:
        rest = " Points for the end of the battle go under End." * (group == "primary" and when == ROUNDS)
        raise InputError(f"A {'round' if when else 'battle'} gives from 0 to {most} {group} VP.{rest}")
    cells = [cell for cell in grid if (cell.side, cell.group, cell.round) != (side, group, when)]
    cells += [] if vp is None else [Cell(side, group, when, vp)]
    return tuple(sorted(cells, key=lambda cell: (cell.round or ROUNDS + 1, cell.side, cell.group)))


def rescored(game: Game[Position], grid: tuple[Cell, ...], real: Callable[[int], bool]) -> Game[Position]:
    """A copy whose score follows this grid at every moment. A typed round replaces a total entered in it.

    A what-if, whose nodes are not `real`, gets only what had been scored when it began.
    """
    typed = {(cell.side, cell.round) for cell in grid}
    turns: dict[int, Turn] = {}
    replaced: dict[int, dict[Side, int]] = {}
    for node in game.walk():
        position, parent = game.position(node), game.nodes[node].parent
        turns[node] = position.turn if parent is None or real(node) else turns[parent]
        replaced[node] = dict.fromkeys(SIDES, 0) if parent is None else dict(replaced[parent])
        for side in SIDES:
            if parent is not None and real(node) and (side, position.turn.round) in typed:
                replaced[node][side] += position.loose_vp(side) - game.position(parent).loose_vp(side)

    def scored(node: int) -> Position:
        position = game.position(node)
        position = with_grid(replace(position, missions=replace(position.missions, grid=grid)), turns[node])
        vp = BySide(*(max(0, position.turn.vp.of(side) - replaced[node][side]) for side in SIDES))
        return replace(position, turn=replace(position.turn, vp=vp))

    return game.restated(scored, resolved=True)  # No rule of a unit asks about the score.
