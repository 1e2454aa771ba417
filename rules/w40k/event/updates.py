"""Bringing a whole event up to the corrected layouts and datasheets: its lists, layouts and plans."""

from collections.abc import Callable

from msgspec.structs import replace

from rules.record.game import Game
from rules.record.node import ROOT
from rules.w40k.catalogue.data import is_older, older_data
from rules.w40k.catalogue.fielding import army_of, with_army
from rules.w40k.catalogue.updates import Findings, outdated, updated
from rules.w40k.event.edits import with_row
from rules.w40k.event.event import Entrant, Event, plan_node
from rules.w40k.ruleset import RULESET
from rules.w40k.state.position import Player, Position


class EventUpdate(Findings, frozen=True):
    event: Event


def outdated_in(event: Event) -> set[str]:
    entries = (entry for each in (event.me, *event.opponents.values()) for entry in each.army.entries)
    games = (cell.game for cell in event.cells.values() if cell.game)
    return {p.datasheet or p.name for entry in entries for p in entry.unit.parts if is_older(p)}.union(
        *(older_data(Position(terrain)) for terrain in event.layouts.values()),
        *(outdated(game, plan_node(game)) for game in games),
    )


def updated_event(event: Event, progress: Callable[..., object] = lambda *_: None) -> EventUpdate | None:
    """None if nothing differs. A plan that is corrected is to be scored again."""
    found = EventUpdate({}, {}, [], {}, [], event)

    def corrected(game: Game[Position], where: str = "") -> Game[Position] | None:
        if not (outdated(game, shown := plan_node(game)) and (update := updated(game, shown))):
            return None
        found.layouts.update(update.layouts)
        found.rules.update(update.rules)
        # A unit is named with its side, which differs from cell to cell.
        found.units.update(
            {k: lines for k, lines in update.units.items() if lines not in found.units.values()}
        )
        found.illegal.extend(f"{where}: {each}" for each in update.illegal)
        found.doubled.extend([each for each in update.doubled if each not in found.doubled])
        return update.game

    def relisted(entrant: Entrant) -> Entrant:
        fielded = with_army(Position(attacker=Player(entrant.title)), entrant.army, "attacker")
        if not (game := corrected(Game(RULESET, fielded))):
            return entrant
        army = army_of(game.position(ROOT), "attacker")
        return replace(entrant, army=replace(army, disposition=entrant.army.disposition))

    me, opponents = relisted(event.me), {number: relisted(them) for number, them in event.opponents.items()}
    after, layouts = replace(event, me=me, opponents=opponents), dict(event.layouts)
    for name, terrain in event.layouts.items():
        if game := corrected(Game(RULESET, Position(terrain))):
            layouts[name] = game.start.terrain
    for index, (key, cell) in enumerate(event.cells.items()):
        progress(index / len(event.cells))
        if cell.game and (game := corrected(cell.game, event.name_of(key))):
            after = after.with_cell(key, replace(cell, game=game, score=None))
    if not (found.layouts or found.units or found.rules):
        return None
    for number in opponents:
        after = with_row(after, number, {name: layouts[name] for name in event.layouts_of(number)})
    return replace(found, event=after)
