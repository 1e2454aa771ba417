"""Changing who is in an event, their lists and their layouts."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from rules.core.stored import SIDES, InputError, Side, opponent
from rules.core.terrain import Terrain
from rules.record.game import Game
from rules.record.node import ROOT, Action
from rules.record.players import checked_names, with_players_named
from rules.w40k.analysis.deployment.plans import turned_round, unplaced
from rules.w40k.analysis.deployment.what_ifs import plan_at
from rules.w40k.catalogue.army import Army
from rules.w40k.catalogue.fielding import army_of
from rules.w40k.catalogue.layouts import layout_terrain, layouts
from rules.w40k.catalogue.missions import dispositions, with_missions
from rules.w40k.event.departures import departures
from rules.w40k.event.event import (
    Cell,
    Entrant,
    Event,
    Key,
    Matchup,
    Score,
    enemy_is_placed,
    plan_node,
    plan_of,
)
from rules.w40k.event.refit import LINED_UP, refitted
from rules.w40k.event.tables import allowed, dispositions_of, names_of, same_from_both_ends, title_of
from rules.w40k.ruleset import RULESET
from rules.w40k.state.position import Position

OWN_TABLE = "own-table"
THEIRS = "Their list: "


def check_names(me: Entrant, them: Entrant) -> None:
    """Either may have either zone."""
    for sides in (SIDES, SIDES[::-1]):
        checked_names(dict(zip(sides, (me.name, them.name), strict=True)))


def with_row(event: Event, number: int, terrains: Mapping[str, Terrain]) -> Event:
    """The opponent is met on just these layouts. Cells that were there keep their plans."""
    cells = {key: cell for key, cell in event.cells.items() if key.opponent != number}
    for name, terrain in terrains.items():
        both = [Key(number, name, side) for side in SIDES]
        either = same_from_both_ends(terrain)
        wanted = ([key for key in both if key in event.cells] or both[:1]) if either else both
        cells |= {key: replace(event.cells.get(key, Cell()), either_zone=len(wanted) == 1) for key in wanted}
    known = event.layouts | dict(terrains)
    return replace(event, cells=cells, layouts={key.layout: known[key.layout] for key in cells})


def _terrains(event: Event, names: Sequence[str]) -> dict[str, Terrain]:
    ids = (name if name in event.layouts else name.strip().casefold() for name in names)
    return {name: event.layouts.get(name) or layout_terrain(name) for name in ids}


def without_opponent(event: Event, number: int) -> Event:
    others = {each: them for each, them in event.opponents.items() if each != number}
    return replace(with_row(event, number, {}), opponents=others)


def with_opponent(event: Event, them: Entrant, names: Sequence[str], number: int | None = None) -> Event:
    """A new opponent on these layouts, or with `number`, a change to one."""
    check_names(event.me, them)
    if not names:
        raise InputError("Choose at least one layout.")
    number = max(event.opponents, default=0) + 1 if number is None else number
    after = replace(event, opponents=event.opponents | {number: them})
    return _carried_over(event, with_row(after, number, _terrains(event, names)))


def with_me(event: Event, me: Entrant) -> Event:
    """A new disposition brings each pairing's layouts in place of the old ones that have no plan."""
    after, sources = replace(event, me=me), layouts()
    for number, them in event.opponents.items():
        check_names(me, them)
        old, new = (allowed(sources, each.army, them.army) for each in (event.me, me))
        if old != new and set(old) <= set(own := event.layouts_of(number)):
            planned = {key.layout for key in event.planned if key.opponent == number}
            names = [*new, *(name for name in own if name in planned or name not in old)]
            after = with_row(after, number, _terrains(event, names))
    return _carried_over(event, after)


def _carried_over(before: Event, after: Event) -> Event:
    for key in after.planned:
        if (old := before.matchup(key)) != (new := after.matchup(key)):
            after = after.with_cell(key, carried(after.cells[key], old, new))
    return after


def _differ(old: Entrant, new: Entrant) -> bool:
    """In what they field."""
    return replace(old.army, disposition=new.army.disposition) != new.army


def _moved(position: Position, old: Matchup, new: Matchup) -> tuple[Position, list[str]]:
    """Their units are worth a note only where the player has placed some."""
    side, notes = new.side, list[str]()
    if old.side != side:
        position = turned_round(position)
    if _differ(old.them, new.them):
        placed = enemy_is_placed(position, side)
        position, theirs = refitted(position, opponent(side), old.them.army, new.them.army)
        notes += [THEIRS + note for note in theirs if placed]
    if _differ(old.me, new.me):
        position, mine = refitted(position, side, old.me.army, new.me.army)
        notes += mine
    if (pair := dispositions_of(new)) != dispositions_of(old):
        position = with_missions(position, pair)
    return RULESET.named(position, names_of(new)), notes


def carried(cell: Cell, old: Matchup, new: Matchup) -> Cell:
    """The plan, and each moment with a name, a note or a drawing, for other lists or the other zone.

    The steps between them are left behind, so that Undo cannot bring the old list back.
    """
    if not (game := cell.game):
        return cell
    if (old.me.army, old.them.army, old.side) == (new.me.army, new.them.army, new.side):
        renamed = with_players_named(game, names_of(new))
        renamed.title = title_of(new)
        return replace(cell, game=renamed)
    last, start = plan_node(game), _moved(game.start, old, new)[0]
    made, notes = Game(RULESET, start, title_of(new), game.seed), list[str]()
    upright = old.side == new.side
    made.pins, made.photo = (game.pins, game.photo) if upright else ((), "")
    worded = (n for n in game.walk() if game.nodes[n].has_words and not game.in_battle(n) and n != last)
    for number in (*worded, last):
        node, at = game.nodes[number], ROOT
        position, found = _moved(plan_at(game, number), old, new)
        if number != ROOT:
            step = Action("edit", f"Carried over: {node.name or node.action.text}", detail=number)
            at = made.play(ROOT, step, position, main=True)
            if position.terrain != start.terrain:
                made.set_terrain(position.terrain, at)
        made.annotate(at, name=node.name, note=node.note, marks=node.marks if upright else ())
        notes = found
    made.stand_at(at)
    return Cell(cell.either_zone, made, cell.suggested, None, tuple(dict.fromkeys((*cell.notes, *notes))))


def finished(cell: Cell, game: Game[Position], score: Score) -> Cell:
    """With a game in which my lined-up units are placed, and the notes that are still true."""
    notes = (note for note in cell.notes if note.startswith(THEIRS) or not note.endswith(f"{LINED_UP}."))
    return replace(cell, game=game, score=score, notes=tuple(notes))


def copied(event: Event, source: Key, to: Key) -> Cell:
    """One cell's plan as the start of another's, on the same layout."""
    made = carried(event.cells[source], event.matchup(source), event.matchup(to))
    return Cell(event.cells[to].either_zone, made.game)


def _as_on_the_table(event: Event, key: Key) -> Matchup:
    """With the lists that the cell's plan has, where they depart from the event's."""
    matchup, plan = event.matchup(key), event.cells[key].plan
    assert plan
    edited = departures(plan, matchup)
    me, them = (
        replace(each, army=replace(army_of(plan, side), disposition=each.army.disposition))
        if side in edited
        else each
        for side, each in ((key.side, matchup.me), (opponent(key.side), matchup.them))
    )
    return replace(matchup, me=me, them=them)


def with_edits_shared(event: Event, key: Key) -> Event:
    """The cell's edits become the lists', and so reach every plan."""
    edited = _as_on_the_table(event, key)
    after = replace(event, me=edited.me, opponents=event.opponents | {key.opponent: edited.them})
    return _carried_over(event, after).with_cell(key, event.cells[key])


def with_edits_dropped(event: Event, key: Key) -> Event:
    """The cell's units follow the lists again, where they stand."""
    return event.with_cell(key, carried(event.cells[key], _as_on_the_table(event, key), event.matchup(key)))


def event_of_list(army: Army, enemy: Army, names: Sequence[str], disposition: str, side: Side) -> Event:
    """One zone of these layouts or, with none, of every one that my disposition can meet.

    Each layout says which disposition the enemy has.
    """
    if disposition and disposition not in dispositions():
        known = ", ".join(dispositions())
        raise InputError(f'"{disposition[:40]}" is not a force disposition; it may be {known}')
    army = replace(army, disposition=disposition or army.disposition)
    terrains = {each.source.layout: each for each in map(layout_terrain, names or allowed(layouts(), army))}
    cells = {Key(1, name, side): Cell(same_from_both_ends(each)) for name, each in terrains.items()}
    return Event(Entrant(army), "", {1: Entrant(replace(enemy, disposition=""))}, terrains, cells)


def event_from(game: Game[Position], side: Side) -> Event:
    """The game's two lists on their pairing's layouts, with its deployment as the plan for its own."""
    game = game.copy()
    game.stand_at(plan_node(game))
    for node in list(game.walk()):
        if node != ROOT and node in game.nodes and game.in_battle(node):
            game.delete(node)
    plan = plan_of(game)
    if game.in_battle(ROOT):
        raise InputError("this game starts in mid-battle, so it has no deployment")
    if not all(map(plan.army, SIDES)):
        raise InputError("an event starts from a game with both armies")
    pair = plan.missions.dispositions or plan.terrain.source.dispositions or ("", "")
    me, them = (
        Entrant(replace(army_of(plan, each), disposition=pair[SIDES.index(each)]), plan.player(each).name)
        for each in (side, opponent(side))
    )
    event, own = Event(me, opponents={1: them}), plan.terrain.source.layout or OWN_TABLE
    others = allowed(layouts(), me.army, them.army) if all(pair) and plan.terrain.source.credit else []
    if len(unplaced(plan, side)) < len(plan.on_table(side)) or len(game.nodes) > 1:
        event = event.with_cell(Key(1, own, side), Cell(same_from_both_ends(plan.terrain), game))
    return with_row(event, 1, _terrains(event, others) | {own: plan.terrain})
