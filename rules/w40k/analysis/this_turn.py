"""What is left of an army's turn once it is past its Movement phase."""

from msgspec.structs import replace

from rules.core.stored import Side
from rules.w40k.analysis.foresight.prospects import Prospect, prospects
from rules.w40k.analysis.own_ways import of_all, starting, with_extra_moves
from rules.w40k.analysis.ways import Table, Way
from rules.w40k.rulings.attacks.weapons import lenders
from rules.w40k.rulings.resolve import resolve
from rules.w40k.state.position import Position


def rest_of_turn(
    position: Position, side: Side, spending: bool, together: frozenset[str]
) -> dict[str, tuple[Way, ...]]:
    """The ways of each unit on the table. One that has shot or tried a charge counts until the phase ends."""
    position, phase = resolve(position), position.turn.phase
    table = Table(position.terrain, position.turn.round)
    army = prospects(position, side, table.round, spending=spending, together=together)

    def ways(prospect: Prospect) -> list[Way]:
        unit = position.unit(prospect.unit.id)
        start, done = starting(table, prospect, tuple(lenders(position, unit))), unit.activity
        done = replace(
            done,
            no_shooting=done.no_shooting if phase == "shooting" else "10.02",
            no_charge="11.02" if phase == "fight" or done.charged else done.no_charge,
        )
        start = replace(start, acting=replace(start.acting, activity=done))
        return with_extra_moves([start], prospect.extras)

    return {unit.id: of_all(list(map(ways, army[unit.id]))) for unit in position.on_table(side)}
